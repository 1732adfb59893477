#include "tracer/views/analyze.h"

#include "output.h"
#include "request.h"
#include "terminal.h"
#include "tracer/base/choice.h"
#include "tracer/report/format.h"
#include "tracer/views/flame.h"
#include "tracer/views/gate.h"

struct analysis {
    struct tr_input input;
    struct tr_outputs outputs;
    struct tr_focus focus;
    struct tr_regrouping regrouping;
    struct tr_tree_shape shape;
    tr_module_tree modules;
    struct tr_ranking origins;
    struct tr_flame flame;
    struct tr_analyze_view view;
    struct tr_gate gate;
};

static bool read_inputs(struct analysis *analysis, const struct tr_command_line *line,
                        struct tr_request *request, struct tr_error *error) {
    struct tr_input *input = &analysis->input;
    bool stacks = line->values[TR_OPT_STACKS];
    bool needs_modules = tr_view_needs_origins(analysis->regrouping.by) ||
                         analysis->outputs.reporter == &tr_html_reporter;
    request->load.needs = stacks ? TR_NEED_STACKS : needs_modules ? TR_NEED_MODULES : 0;
    request->load.needs |= tr_filter_is_given(&request->filter) ? 0 : TR_NO_QUERIES;
    bool done = tr_read_sum(request, tr_operands(line),
                            line->values[TR_OPT_BY] ? &analysis->regrouping : NULL, input, error);
    for (size_t i = 1; i < input->failures.count; i++)
        tr_tell("error", "%s", input->failures.items[i]);
    return done && (!stacks || !input->study.sum ||
                    tr_fail(error, TR_USAGE, "--stacks takes one trace, and no saved report"));
}

/* A sum knows only each op's own work. Reports that were saved with --op hold no other op. */
static bool choose_in_sum(struct analysis *analysis, const char *typed, struct tr_error *error) {
    const struct tr_study *study = &analysis->input.study;
    struct tr_str saved = tr_text(&study->trace, study->sum->selection[TR_SELECTED_OP]);
    size_t count = study->ranking.groups.count, chosen = 0;
    if ((!typed && !saved.size) || !count)
        return true;
    struct tr_str *names = tr_array_new(count, sizeof *names);
    if (!names)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        names[i] = study->ranking.groups.items[i].name;
    bool found = tr_choose((struct tr_choices){"op with work of its own", names, count},
                           typed ? tr_str_of(typed) : saved, &chosen, error);
    analysis->view.reason = &study->ranking.groups.items[chosen];
    free(names);
    return found;
}

/* An unattributed row can be chosen too, by the exact name of its reason. */
static bool choose(struct analysis *analysis, const char *typed, struct tr_error *error) {
    const struct tr_ranking *ranking = &analysis->input.study.ranking;
    if (analysis->input.study.sum)
        return choose_in_sum(analysis, typed, error);
    if (!typed || !ranking->groups.count)
        return true;
    for (size_t i = 0; i < ranking->groups.count; i++) {
        if (ranking->groups.items[i].reason != TR_ATTRIBUTED &&
            tr_str_is(ranking->groups.items[i].name, typed)) {
            analysis->view.reason = &ranking->groups.items[i];
            return true;
        }
    }
    analysis->view.focus = &analysis->focus;
    return tr_focus_on_typed(&analysis->input.study, typed, &analysis->focus, error);
}

static bool regroup(struct analysis *analysis, const struct tr_command_line *line,
                    struct tr_error *error) {
    struct tr_study *study = &analysis->input.study;
    bool needs_parents =
        analysis->regrouping.by == TR_BY_ROOT || analysis->regrouping.by == TR_BY_ANNOTATION;
    analysis->view.regrouping = line->values[TR_OPT_BY] ? &analysis->regrouping : NULL;
    analysis->view.origins = line->values[TR_OPT_STACKS] ? &analysis->origins : NULL;
    return study->sum ||
           ((!needs_parents || tr_study_find_parents(study)) &&
            (!analysis->view.regrouping ||
             tr_regroup(study, analysis->regrouping.by, &analysis->regrouping)) &&
            (!analysis->view.origins || tr_rank_origins(study, &analysis->origins))) ||
           tr_out_of_memory(error);
}

static bool build_tree(struct analysis *analysis, struct tr_error *error) {
    if (analysis->regrouping.by != TR_BY_MODULE)
        return true;

    analysis->view.modules = &analysis->modules;
    return tr_build_module_tree(&analysis->regrouping.ranking, analysis->shape,
                                &analysis->modules) ||
           tr_out_of_memory(error);
}

static bool find_flame(struct analysis *analysis, struct tr_error *error) {
    const struct tr_analyze_view *view = &analysis->view;
    struct tr_flame_choice choice = {analysis->regrouping.by, view->origins != NULL,
                                     view->focus ? view->focus->calls : NULL, view->reason};
    if (analysis->outputs.reporter == &tr_html_reporter && !view->regrouping && !view->origins)
        choice.by = tr_flame_roots(view->study);
    return !tr_outputs_draw(&analysis->outputs) ||
           tr_find_gpu_flame(&analysis->input.study, choice, &analysis->flame) ||
           tr_out_of_memory(error);
}

/* Stand-in ops count as attributed, so one source of them would make a sum look better. */
static bool has_stand_in_ops(const struct tr_study *study) {
    bool found = study->trace.format && !study->trace.traits.has_framework_ops;
    for (size_t i = 0; study->sum && i < study->sum->sources.count; i++)
        found |= !study->sum->sources.items[i].traits.has_framework_ops;
    return found;
}

static void judge(struct tr_gate *gate, const struct tr_study *study, struct tr_report *report) {
    const struct tr_ranking *ranking = &study->ranking;
    gate->name = "min_attributed";
    if (has_stand_in_ops(study)) {
        gate->message = TR_STR("this format records no ops to hold against --min-attributed");
        return;
    }
    gate->percent = tr_percent_value(ranking->attributed.time, ranking->total.time);
    gate->passed = gate->percent.present && (ranking->attributed.time == ranking->total.time ||
                                             gate->percent.real >= gate->limit_percent);
    gate->message =
        gate->percent.present
            ? tr_report_printf(report,
                               "%s of GPU time found its op, and --min-attributed asks for %g%%",
                               tr_format_percent(gate->percent).text, gate->limit_percent)
            : TR_STR("tracer read no GPU time to hold against --min-attributed");
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct analysis analysis = {
        .regrouping.by = (enum tr_view_by)line->numbers[TR_OPT_BY],
        .view = {.study = &analysis.input.study, .threshold = line->numbers[TR_OPT_THRESHOLD]},
        .gate.limit_percent = line->numbers[TR_OPT_MIN_ATTRIBUTED]};
    const struct tr_input *input = &analysis.input;
    struct tr_report report = {0};
    if (tr_parse_tree_shape(line, &analysis.shape, error) &&
        tr_outputs_prepare_with_flame(&analysis.outputs, line, error) &&
        read_inputs(&analysis, line, request, error) &&
        choose(&analysis, line->values[TR_OPT_OP], error) && regroup(&analysis, line, error) &&
        build_tree(&analysis, error) && find_flame(&analysis, error)) {
        if (input->failures.count)
            analysis.view.failure =
                tr_report_printf(&report,
                                 "%zu of %zu inputs could not be read, and the figures lack them; "
                                 "the first is %s",
                                 input->failures.count, input->survey.files.count,
                                 input->failures.items[0])
                    .data;
        tr_view_analyze(&report, &analysis.view);
        tr_view_flame(&report, &analysis.flame, TR_GPU_FLAME,
                      analysis.outputs.reporter == &tr_folded_reporter);
        if (line->values[TR_OPT_MIN_ATTRIBUTED])
            judge(&analysis.gate, &analysis.input.study, &report);
        tr_view_gate(&report, &analysis.gate);
        tr_outputs_write(&analysis.outputs, &report, error);
        if (input->failures.count)
            tr_fail(error, TR_IO, "%s", input->failures.items[0]);
    }
    enum tr_exit code = tr_gate_exit_code(
        &analysis.gate, tr_exit_for(input->survey.files.count, input->study.trace.partial), error);
    tr_report_free(&report);
    tr_flame_free(&analysis.flame);
    tr_focus_free(&analysis.focus);
    tr_regrouping_free(&analysis.regrouping);
    free(analysis.modules.items);
    tr_ranking_free(&analysis.origins);
    tr_input_free(&analysis.input);
    return code;
}

static const struct tr_option_group own_options = {
    "Ranking", (const enum tr_option_id[]){TR_OPT_OP, TR_OPT_BY, TR_OPT_DEPTH, TR_OPT_FOLD_LAYERS,
                                           TR_OPT_STACKS, TR_OPT_THRESHOLD, TR_OPT_MIN_ATTRIBUTED,
                                           TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {
    &own_options, &tr_filter_options, &tr_reading_options, &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Rank the ops of a trace", "tracer analyze trace.json.gz"},
    {"Every kernel and shape of one op, saved as JSON too",
     "tracer analyze trace.json.gz --op addmm --json out.json"},
    {"One step, by nn.Module", "tracer analyze trace.json.gz --step 5 --by module"},
    {"Data, forward, backward and optimizer", "tracer analyze trace.json.gz --by phase"},
    {"Ops and shapes for graph replays", "tracer analyze decode.json.gz --capture capture_traces/"},
    {"All kernels, for a spreadsheet",
     "tracer analyze trace.json.gz --table kernels -o kernels.csv"},
    {"Stacks for flamegraph.pl or speedscope",
     "tracer analyze trace.json.gz --stacks -o gpu.folded"},
    {"Sum the reports that each rank saved", "tracer analyze rank*.json"},
    {"A smoke check in CI", "tracer analyze trace.json.gz --min-attributed 90"},
    {0},
};

const struct tr_command tr_analyze_command = {
    .name = "analyze",
    .operands = "TRACE...",
    .operand_count = 1,
    .takes_more = true,
    .summary = "which ops own the GPU time, through which kernels, at which shapes",
    .description =
        "Ranks the ops of a trace by the GPU time that they launched, with their kernels "
        "and shapes. Every GPU event is in exactly one row. TRACE is a profiler's JSON, SQLite "
        "database, XPlane or Perfetto trace, "
        "plain, gzip or zstd, or '-' for stdin. Several traces, folders and reports that --json "
        "saved are summed.",
    .outline = &tr_analyze_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
