#include "tracer/views/triage.h"

#include "output.h"
#include "request.h"

static bool choose(struct tr_input *input, const char *typed, const struct tr_group **chosen,
                   struct tr_error *error) {
    if (!typed || !input->study.ranking.groups.count)
        return true;
    struct tr_focus focus = {0};
    if (tr_focus_on_typed(&input->study, typed, &focus, error) && !focus.own)
        tr_fail(error, TR_NO_MATCH,
                "%s: '%s' launches nothing itself; go into a child, such as --op '%s'",
                input->study.path, tr_focus_group(&focus)->name.data,
                focus.children.groups.items[0].name.data);
    *chosen = focus.own;
    tr_focus_free(&focus);
    return !error->code;
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tr_input input = {0};
    struct tr_outputs outputs;
    struct tr_triage triage = {0};
    struct tr_report report = {0};
    const struct tr_group *chosen = NULL;
    bool is_ready = tr_outputs_prepare(&outputs, line, &tr_text_reporter, error) &&
                    tr_parse_triage_options(line, &triage.options, error);
    triage.options.is_drawn = is_ready && tr_outputs_draw(&outputs);
    request->load.needs = TR_NEED_HOST | TR_NEED_COMMS |
                          (line->values[TR_OPT_STACKS] ? TR_NEED_STACKS
                           : triage.options.is_drawn   ? TR_NEED_MODULES
                                                       : 0);
    if (is_ready && tr_read_trace(request, line->operands.items[0], &input, error) &&
        choose(&input, line->values[TR_OPT_OP], &chosen, error) &&
        tr_run_triage(request, &input.study, &triage, error)) {
        tr_view_triage(&report, &triage, chosen);
        tr_outputs_write(&outputs, &report, error);
    }
    enum tr_exit code = tr_exit_for(input.survey.files.count, input.study.trace.partial);
    tr_report_free(&report);
    tr_triage_free(&triage);
    tr_input_free(&input);
    return code;
}

static const struct tr_option_group own_options = {
    "Triage",
    (const enum tr_option_id[]){TR_OPT_OP, TR_OPT_STACKS, TR_OPT_GPU, TR_OPT_PEAKS, TR_OPT_MODELS,
                                TR_OPT_MODEL_CONFIG, TR_OPT_COMM_PATTERN, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {&own_options,       &tr_threshold_options,
                                                       &tr_filter_options, &tr_reading_options,
                                                       &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Find out why a step is slow", "tracer triage trace.json.gz"},
    {"All the ranks of a run", "tracer triage traces/"},
    {"One op at every shape, against a named device",
     "tracer triage trace.json.gz --op addmm --gpu MI300X"},
    {"The rooflines, for a spreadsheet",
     "tracer triage trace.json.gz --table variants -o rooflines.csv"},
    {0},
};

const struct tr_command tr_triage_command = {
    .name = "triage",
    .operands = "PATH",
    .operand_count = 1,
    .summary = "where a step's time goes, and what is worth optimizing first",
    .description = "Opens with the mean step, what limits it, the breakdown of wall time and a few "
                   "findings. Then come the steps, the longest gaps, the critical path, the host's "
                   "syncs, and each op at each shape against its roofline.",
    .outline = &tr_triage_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
