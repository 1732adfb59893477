#include "tracer/views/diff.h"

#include "output.h"
#include "request.h"
#include "tracer/analysis/sum.h"
#include "tracer/base/choice.h"
#include "tracer/report/format.h"
#include "tracer/views/gate.h"

struct comparison {
    const struct tr_command_line *line;
    struct tr_pool texts;
    struct tr_op_totals sides[TR_SIDES];
    struct tr_diff diff;
    struct tr_group_diff groups;
    struct tr_mix_diff mix;
    struct tr_op_totals weighted[TR_SIDES]; /* in place of the sides, if the mix differs */
    struct tr_step_diff steps;
    struct tr_diff_view view;
    struct tr_report report;
    struct tr_gate gate;
    bool empty_folder;
};

static void pass_on_warnings(struct tr_report *report, const char *side,
                             const tr_warnings *warnings) {
    for (size_t i = 0; i < warnings->count; i++) {
        const struct tr_warning *warning = &warnings->items[i];
        report->failed |= !tr_warn(&report->warnings, warning->code, warning->count, "%s: %s", side,
                                   warning->message);
    }
}

/* Puts a sum's totals among the texts that both sides share. */
static bool copy_totals(const struct tr_op_totals *from, struct tr_op_totals *to,
                        struct tr_error *error) {
    struct tr_sum copy = {.totals = {.texts = to->texts}};
    bool done = tr_sum_add(&copy, from, error);
    copy.totals.path = to->path;
    *to = copy.totals;
    copy.totals = (struct tr_op_totals){0};
    tr_sum_free(&copy);
    return done;
}

static bool total_trace(const struct tr_request *request, struct tr_study *study,
                        struct tr_regrouping *regrouping, struct tr_op_totals *totals) {
    return (!regrouping ||
            (tr_study_find_parents(study) && tr_regroup(study, regrouping->by, regrouping))) &&
           tr_op_totals_of(study, regrouping, totals) &&
           tr_add_step_times(request, study, totals) && tr_add_memory_peak(request, study, totals);
}

/* One side is read and let go before the other, so a diff needs the memory of one trace. */
static bool read_side(struct comparison *comparison, const struct tr_request *request, size_t side,
                      struct tr_error *error) {
    struct tr_op_totals *totals = &comparison->sides[side];
    struct tr_input input = {0};
    struct tr_regrouping regrouping = {.by = comparison->groups.by},
                         *wanted = comparison->view.groups ? &regrouping : NULL;
    *totals = (struct tr_op_totals){.texts = &comparison->texts,
                                    .path = comparison->line->operands.items[side]};
    bool done = tr_read_sum(request, (struct tr_texts){&totals->path, 1}, wanted, &input, error) &&
                (!input.failures.count || tr_fail(error, TR_IO, "%s", input.failures.items[0])) &&
                (input.study.sum ? copy_totals(input.study.sum, totals, error)
                                 : total_trace(request, &input.study, wanted, totals) ||
                                       tr_out_of_memory(error));
    totals->saved = input.is_saved;
    totals->memory.is_wanted = request->load.needs & TR_NEED_MEMORY;
    if (!input.is_saved)
        pass_on_warnings(&comparison->report, side ? "new" : "base",
                         input.study.sum ? &input.study.trace.warnings : &totals->warnings);
    comparison->empty_folder |= !input.survey.files.count;
    tr_regrouping_free(&regrouping);
    tr_input_free(&input);
    return done;
}

static const char *selected(const struct comparison *comparison, size_t side, size_t which) {
    return tr_pool_text(&comparison->texts, comparison->sides[side].selection[which]).data;
}

/* Each side may have had a capture of its own, so only having one counts. */
static bool check_comparable(const struct comparison *comparison, struct tr_error *error) {

    const struct tr_op_totals *sides = comparison->sides;
    for (size_t i = TR_SELECTED_STEP; i < TR_SELECTIONS; i++) {
        const char *base = selected(comparison, TR_BASE, i), *new = selected(comparison, TR_NEW, i);

        if (i == TR_SELECTED_CAPTURE ? !*base != !*new : strcmp(base, new) != 0)
            return tr_fail(error, TR_NO_MATCH,
                           "the selections differ, so they are not compared: --%s is '%s' for %s "
                           "and '%s' for %s",
                           tr_selected_key(i), base, sides[TR_BASE].path, new, sides[TR_NEW].path);
    }
    for (size_t side = 0; side < TR_SIDES; side++) {

        if (comparison->view.per_step && sides[side].total.launches && !sides[side].steps)
            return tr_fail(error, TR_NO_MATCH, "%s: --per-step needs steps, and this marks none",
                           sides[side].path);
    }
    return true;
}

static bool choose(struct comparison *comparison, const char *typed, struct tr_error *error) {
    const struct tr_diff *diff = &comparison->diff;
    struct tr_str *names = tr_array_new(diff->changes.count, sizeof *names);
    struct tr_choices choices = {"op", names, 0};
    if (!names)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < diff->changes.count; i++) {
        if (diff->changes.items[i].key.kind == TR_OP_ENTRY)
            names[choices.count++] =
                tr_pool_text(&comparison->texts, diff->changes.items[i].key.op);
    }
    size_t index = 0;
    bool found = tr_choose(choices, tr_str_of(typed), &index, error);
    for (size_t i = 0; found && !comparison->view.chosen; i++) {
        if (diff->changes.items[i].key.kind == TR_OP_ENTRY && index-- == 0)
            comparison->view.chosen = &diff->changes.items[i];
    }
    free(names);
    return found;
}

/* A report that was saved with --op holds no other op, so only that one can be compared. */
static bool narrow(struct comparison *comparison, struct tr_error *error) {
    const char *typed = comparison->line->values[TR_OPT_OP];
    const char *base = selected(comparison, TR_BASE, TR_SELECTED_OP),
               *new = selected(comparison, TR_NEW, TR_SELECTED_OP);
    typed = !typed && *base && strcmp(base, new) == 0 ? base : typed;
    if (typed && comparison->diff.changes.count && !choose(comparison, typed, error))
        return false;
    for (size_t side = 0; side < TR_SIDES; side++) {
        uint32_t op = comparison->sides[side].selection[TR_SELECTED_OP];
        if (op && (!comparison->view.chosen || comparison->view.chosen->key.op != op))
            return tr_fail(
                error, TR_NO_MATCH,
                "the selections differ, so they are not compared: %s was saved with --op '%s'",
                comparison->sides[side].path, selected(comparison, side, TR_SELECTED_OP));
    }
    return true;
}

static bool is_within(const struct tr_change *change, double limit_percent) {
    int64_t growth = tr_time_change(change);
    struct tr_value percent = tr_percent_value(growth, change->time[TR_BASE]);
    return percent.present ? percent.real <= limit_percent : growth <= 0;
}

static void judge_step_time(struct comparison *comparison) {
    struct tr_report *report = &comparison->report;
    struct tr_gate *gate = &comparison->gate;
    struct tr_change change = tr_step_change(&comparison->steps);
    if (!comparison->steps.is_known) {
        gate->message =
            tr_report_printf(report, "There is no step time to hold against --fail-over: %s",
                             tr_describe_step_lack(report, &comparison->view).data);
        return;
    }
    gate->percent = tr_percent_value(tr_time_change(&change), change.time[TR_BASE]);
    gate->passed = is_within(&change, gate->limit_percent);
    struct tr_str figures = tr_describe_change(report, &change);
    gate->message = tr_report_printf(
        report, "The mean step went from %s, and --fail-over allows %g%% more. %s", figures.data,
        gate->limit_percent, tr_describe_noise(report, &comparison->steps).data);
}

static void judge_gpu_time(struct comparison *comparison) {
    const struct tr_change *change =
        comparison->view.chosen ? comparison->view.chosen : &comparison->diff.total;
    const bool *has_work = comparison->diff.total.present;
    struct tr_gate *gate = &comparison->gate;
    gate->percent = tr_percent_value(tr_time_change(change), change->time[TR_BASE]);
    gate->passed = has_work[TR_BASE] && has_work[TR_NEW] && is_within(change, gate->limit_percent);
    if (!has_work[TR_BASE] || !has_work[TR_NEW])
        gate->message = TR_STR("tracer read no GPU time to hold against --fail-over");
    else
        gate->message = tr_report_printf(
            &comparison->report, "%s went from %s, and --fail-over allows %g%% more",
            comparison->view.chosen ? tr_pool_text(&comparison->texts, change->key.op).data
                                    : "GPU time",
            tr_describe_change(&comparison->report, change).data, gate->limit_percent);
}

static void judge_memory(struct comparison *comparison) {
    struct tr_report *report = &comparison->report;
    struct tr_gate *gate = &comparison->gate;
    struct tr_str lack = tr_describe_peak_lack(report, comparison->sides);
    int64_t base = comparison->sides[TR_BASE].memory.bytes,
            new = comparison->sides[TR_NEW].memory.bytes;
    if (lack.size) {
        gate->message =
            tr_report_printf(report, "There is no peak to hold against --fail-over: %s", lack.data);
        return;
    }
    gate->percent = tr_percent_value(new - base, base);
    gate->passed = gate->percent.real <= gate->limit_percent;
    gate->message = tr_report_printf(
        report, "The peak of memory went from %s to %s (%+.2f%%), and --fail-over allows %g%% more",
        tr_format_bytes(base).text, tr_format_bytes(new).text, gate->percent.real,
        gate->limit_percent);
}

static enum tr_gate_metric metric_of(const struct tr_command_line *line) {
    return (enum tr_gate_metric)line->numbers[TR_OPT_METRIC];
}

static void judge(struct comparison *comparison) {
    struct tr_report *report = &comparison->report;
    struct tr_gate *gate = &comparison->gate;
    struct tr_change step = tr_step_change(&comparison->steps);
    gate->name = "fail_over";
    enum tr_gate_metric metric = metric_of(comparison->line);
    (metric == TR_GATE_ON_MEMORY ? judge_memory
     : metric == TR_GATE_ON_STEP ? judge_step_time
                                 : judge_gpu_time)(comparison);
    if (metric == TR_GATE_ON_GPU && gate->passed && !comparison->view.chosen &&
        comparison->steps.is_known && !is_within(&step, gate->limit_percent))
        report->failed |= !tr_warn(&report->warnings, "step_over_limit", 1,
                                   "GPU time is within --fail-over, but the mean step is not: it "
                                   "went from %s. --metric step gates on that",
                                   tr_describe_change(report, &step).data);
}

static bool check_usage(const struct tr_command_line *line, struct tr_error *error) {
    if (line->values[TR_OPT_PER_STEP] && (int)line->numbers[TR_OPT_BY] == TR_BY_STEP)
        return tr_fail(error, TR_USAGE,
                       "--by step compares single steps, so it cannot be used with --per-step");
    if (metric_of(line) == TR_GATE_ON_MEMORY &&
        (line->values[TR_OPT_OP] || line->values[TR_OPT_ANNOTATION] || line->values[TR_OPT_STREAM]))
        return tr_fail(error, TR_USAGE,
                       "--metric memory gates on a device's peak, so it cannot be used with --op, "
                       "--annotation or --stream");
    return metric_of(line) != TR_GATE_ON_STEP || !line->values[TR_OPT_OP] ||
           tr_fail(error, TR_USAGE,
                   "--metric step gates on the whole step, so it cannot be used with --op");
}

/* Work that fits no group is in rows such as "(no module)". */
static bool lacks_groups(const struct tr_op_totals *side) {
    for (size_t i = 0; i < side->groups.count; i++) {
        if (!tr_str_starts_with(tr_pool_text(side->texts, side->groups.items[i].key.op), "(no "))
            return false;
    }
    return side->groups.count > 0;
}

static bool compare_groups(struct comparison *comparison, const struct tr_op_totals *sides,
                           struct tr_error *error) {
    enum tr_view_by by = comparison->groups.by;
    for (size_t side = 0; side < TR_SIDES; side++)
        comparison->report.failed |= !tr_warn(
            &comparison->report.warnings, "groups_missing", lacks_groups(&comparison->sides[side]),
            "%s: no work has a known %s, so --by compares nothing%s", comparison->sides[side].path,
            tr_view_by_name(by), by == TR_BY_MODULE ? "; profile with with_stack=True" : "");
    return !comparison->view.groups ||
           tr_diff_groups(sides, comparison->view.per_step, &comparison->groups, error);
}

static bool compare(struct comparison *comparison, struct tr_error *error) {
    const struct tr_op_totals *sides = comparison->sides;
    struct tr_mix_diff *mix = &comparison->mix;
    if (sides[TR_BASE].lacks_ops || sides[TR_NEW].lacks_ops)
        comparison->sides[TR_BASE].entries.count = comparison->sides[TR_NEW].entries.count = 0;
    if (!tr_diff_mix(sides, mix) || !tr_diff_steps(sides, mix, &comparison->steps))
        return tr_out_of_memory(error);
    if (comparison->view.per_step && mix->differs) {
        if (mix->compared[TR_BASE].steps <= 0)
            return tr_fail(error, TR_NO_MATCH,
                           "--per-step compares like with like, and the steps of %s and %s have no "
                           "phase in common",
                           sides[TR_BASE].path, sides[TR_NEW].path);
        if (!tr_weigh_sides(sides, mix, comparison->weighted))
            return tr_out_of_memory(error);
        sides = comparison->weighted;
    }
    return (tr_diff(sides, comparison->view.per_step, &comparison->diff) ||
            tr_out_of_memory(error)) &&
           compare_groups(comparison, sides, error);
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct comparison comparison = {.line = line,
                                    .gate.limit_percent = line->numbers[TR_OPT_FAIL_OVER]};
    struct tr_outputs outputs;
    struct tr_report *report = &comparison.report;
    const struct tr_op_totals *sides = comparison.sides;
    comparison.view = (struct tr_diff_view){sides,
                                            &comparison.diff,
                                            &comparison.steps,
                                            NULL,
                                            line->values[TR_OPT_PER_STEP] != NULL,
                                            line->numbers[TR_OPT_THRESHOLD],
                                            line->values[TR_OPT_BY] ? &comparison.groups : NULL,
                                            &comparison.mix};
    comparison.groups.by = (enum tr_view_by)line->numbers[TR_OPT_BY];
    request->load.needs = TR_NEED_HOST | TR_NEED_STEP_TIMES;
    request->load.needs |= tr_view_needs_origins(comparison.groups.by) ? TR_NEED_MODULES : 0;
    request->load.needs |= metric_of(line) == TR_GATE_ON_MEMORY ? TR_NEED_MEMORY : 0;
    if (check_usage(line, error) && tr_parse_tree_shape(line, &comparison.groups.shape, error) &&
        tr_outputs_prepare(&outputs, line, &tr_text_reporter, error) &&
        read_side(&comparison, request, TR_BASE, error) &&
        read_side(&comparison, request, TR_NEW, error) && check_comparable(&comparison, error) &&
        compare(&comparison, error) && narrow(&comparison, error)) {
        report->failed |=
            !tr_warn(&report->warnings, "steps_differ",
                     !comparison.view.per_step && sides[TR_BASE].steps && sides[TR_NEW].steps &&
                         sides[TR_BASE].steps != sides[TR_NEW].steps,
                     "the two have different numbers of steps; --per-step makes them comparable");
        struct tr_str device = tr_device_other_than(&sides[TR_BASE], TR_STR("")),
                      other = tr_device_other_than(&sides[TR_NEW], TR_STR(""));
        report->failed |=
            !tr_warn(&report->warnings, "devices_differ",
                     device.size && other.size && !tr_str_equal(device, other),
                     "the two ran on different devices: %.*s and %.*s%s", TR_STR_ARGS(device),
                     TR_STR_ARGS(other),
                     comparison.view.groups
                         ? ""
                         : "; if their ops differ, compare --by module, root, phase or category");
        tr_warn_of_mix(report, &comparison.view);
        if (line->values[TR_OPT_FAIL_OVER])
            judge(&comparison);
        tr_view_diff(report, &comparison.view);
        tr_view_gate(report, &comparison.gate);
        tr_outputs_write(&outputs, report, error);
    }
    enum tr_exit code = tr_exit_for(!comparison.empty_folder, report->status == TR_PARTIAL);
    code = tr_gate_exit_code(&comparison.gate, code, error);
    tr_report_free(report);
    free(comparison.diff.changes.items);
    free(comparison.groups.diff.changes.items);
    tr_mix_diff_free(&comparison.mix);
    for (size_t side = 0; side < TR_SIDES; side++) {
        tr_op_totals_free(&comparison.sides[side]);
        tr_op_totals_free(&comparison.weighted[side]);
    }
    tr_pool_free(&comparison.texts);
    return code;
}

static const struct tr_option_group own_options = {
    "Comparing",
    (const enum tr_option_id[]){TR_OPT_OP, TR_OPT_BY, TR_OPT_DEPTH, TR_OPT_FOLD_LAYERS,
                                TR_OPT_PER_STEP, TR_OPT_FAIL_OVER, TR_OPT_METRIC,
                                TR_OPT_COMM_PATTERN, TR_OPT_THRESHOLD, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {
    &own_options, &tr_filter_options, &tr_reading_options, &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"See what got slower", "tracer diff before.json.gz after.json.gz"},
    {"Gate a pull request against a saved report",
     "tracer diff base.json new.json.gz --per-step --fail-over 5 -o comment.md"},
    {"Fail if the step got slower, whatever the cause",
     "tracer diff before.json.gz after.json.gz --metric step --fail-over 5"},
    {"One op over all its shapes", "tracer diff before.json.gz after.json.gz --op addmm"},
    {"Two GPUs, whose kernels and ops differ",
     "tracer diff h100.json.gz mi300.json.gz --by module --fold-layers"},
    {0},
};

const struct tr_command tr_diff_command = {
    .name = "diff",
    .operands = "BASE NEW",
    .operand_count = 2,
    .summary = "what got slower, and whether CI should fail",
    .description = "Compares two runs: their step time by cause, and their GPU time by op, kernel "
                   "and shape. BASE and NEW are traces, JSON that 'tracer triage' or 'tracer "
                   "analyze' saved, or folders of them.",
    .outline = &tr_diff_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
