#include "tracer/views/host.h"

#include "output.h"
#include "request.h"
#include "tracer/base/choice.h"
#include "tracer/views/flame.h"

static bool choose(struct tr_host_view *view, const char *typed, struct tr_error *error) {
    const tr_host_rows *ops = &view->time->ops;
    if (!typed || !ops->count)
        return true;
    struct tr_str *names = tr_array_new(ops->count, sizeof *names);
    if (!names)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < ops->count; i++)
        names[i] = tr_text(&view->time->study->trace, ops->items[i].name);
    size_t chosen = 0;
    bool found = tr_choose((struct tr_choices){"host event", names, ops->count}, tr_str_of(typed),
                           &chosen, error);
    view->chosen = found ? &ops->items[chosen] : NULL;
    free(names);
    return found;
}

static bool measure(struct tr_host_time *time, struct tr_host_view *view,
                    const struct tr_filter *filter, const char *op, struct tr_error *error) {
    return (tr_measure_host_time(time, filter, error) && choose(view, op, error)) ||
           tr_error_name_file(error, tr_input_name(time->study->path));
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tr_input input = {0};
    struct tr_outputs outputs;
    struct tr_host_time time = {.study = &input.study};
    struct tr_host_view view = {.time = &time,
                                .threshold = line->numbers[TR_OPT_THRESHOLD],
                                .stacks = line->values[TR_OPT_STACKS]};
    struct tr_flame flame = {0};
    struct tr_report report = {0};
    request->finds_capture = false; /* its ops did not run in this trace */
    request->load.needs = TR_NEED_HOST | (view.stacks ? TR_NEED_STACKS : 0);
    bool is_ready = tr_outputs_prepare_with_flame(&outputs, line, error);
    time.flame = is_ready && tr_outputs_draw(&outputs) ? &flame : NULL;
    if (is_ready && tr_read_trace(request, line->operands.items[0], &input, error) &&
        measure(&time, &view, &request->filter, line->values[TR_OPT_OP], error)) {
        tr_view_host(&report, &view);
        tr_view_flame(&report, &flame, "Host time, from each thread to its innermost calls",
                      outputs.reporter == &tr_folded_reporter);
        tr_outputs_write(&outputs, &report, error);
    }
    enum tr_exit code = tr_exit_for(input.survey.files.count, input.study.trace.partial);
    tr_report_free(&report);
    tr_flame_free(&flame);
    tr_host_time_free(&time);
    tr_input_free(&input);
    return code;
}

static const struct tr_option_group own_options = {
    "Ranking",
    (const enum tr_option_id[]){TR_OPT_OP, TR_OPT_STACKS, TR_OPT_THRESHOLD, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {
    &own_options, &tr_filter_options, &tr_plain_reading_options, &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Rank what the CPU did", "tracer host trace.json.gz"},
    {"One op, by thread and at every shape", "tracer host trace.json.gz --op addmm"},
    {"One step, with its Python functions", "tracer host trace.json.gz --step 5 --stacks"},
    {0},
};

const struct tr_command tr_host_command = {
    .name = "host",
    .operands = "PATH",
    .operand_count = 1,
    .summary = "where the CPU's time goes; it needs no GPU work",
    .description = "Ranks the ops, annotations and runtime calls of a trace by self time, with "
                   "their total time, threads and shapes, and marks waits for the GPU. --stacks "
                   "ranks Python functions too. The filters keep host events by where they start; "
                   "--device and --stream keep those that launch work there.",
    .outline = &tr_host_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
