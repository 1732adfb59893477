/* The section of `diff` on the mix of a server's steps. */
#include "diff_steps.h"

#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"
#include "triage_parts.h"

enum {
    TOP_ROWS = 10,
    LEAST_COMPARED_PERCENT = 90 /* of a side's GPU time, or there is a warning */
};

static const struct tr_column row_columns[] = {
    {"phase", "Phase", TR_NAME, "As in triage"},
    {"requests", "Requests", TR_COUNTED, "In each step; null for a whole phase"},
    {"tokens", "Tokens", TR_COUNTED, "Likewise"},
    {"base_steps", "Base steps", TR_COUNTED, "Complete steps before"},
    {"new_steps", "New steps", TR_COUNTED, "Likewise after"},
    {"base_us", "Base", TR_TIME, "GPU time in one such step before"},
    {"new_us", "New", TR_TIME, "Likewise after"},
    {"change_percent", "%", TR_PERCENT_CHANGE, "Of the base"},
    {"base_kv_length", NULL, TR_REAL, "The mean KV length before"},
    {"new_kv_length", NULL, TR_REAL, "Likewise after"},
    {NULL, "KV length", TR_WORDS, "The mean on each side"},
    {"compared", "Compared", TR_WORDS, "equal_batch, whole_phase or no"},
};

static const struct tr_column mix_columns[] = {
    {"differs", NULL, TR_FLAG, "Whether some kind of step has another share of the steps"},
    {"base_compared_percent", NULL, TR_PERCENT,
     "The compared steps' share of the GPU time of the base's steps"},
    {"new_compared_percent", NULL, TR_PERCENT, "Likewise after"},
};

static const struct tr_column fields[] = {
    {"mix", NULL, TR_RECORD,
     "How a server's steps compare; null unless both sides tell their batches",
     TR_COLUMNS_OF(mix_columns)},
    {"batches", NULL, TR_TABLE, "Each kind of step, the most GPU time first",
     TR_COLUMNS_OF(row_columns)},
};
const struct tr_columns tr_mix_fields = TR_COLUMNS(fields);

static double compared_percent(const struct tr_mix_diff *mix, size_t side) {
    return mix->all[side].gpu_time > 0
               ? 100 * mix->compared[side].gpu_time / mix->all[side].gpu_time
               : 100;
}

void tr_warn_of_mix(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_mix_diff *mix = view->mix;
    double least = TR_MIN(compared_percent(mix, TR_BASE), compared_percent(mix, TR_NEW));
    bool one_has_kinds =
        view->sides[TR_BASE].mix.kinds.count > 1 || view->sides[TR_NEW].mix.kinds.count > 1;
    report->failed |=
        !tr_warn(&report->warnings, "mix_differs", mix->differs && !view->per_step,
                 "the two ran another mix of steps; --per-step compares their GPU time like with "
                 "like") ||
        !tr_warn(
            &report->warnings, "mix_unknown", one_has_kinds && !mix->is_known,
            "one side does not tell its steps' batches, so a change may come from another mix of "
            "steps; 'tracer triage --json' saves them") ||
        !tr_warn(&report->warnings, "batches_differ", mix->is_loose,
                 "the two have no batch size in common, so a change may come from the sizes") ||
        !tr_warn(&report->warnings, "steps_not_compared", least < LEAST_COMPARED_PERCENT,
                 "steps with %.0f%% of one side's GPU time have no like on the other side, and are "
                 "not compared",
                 100 - least);
}

static struct tr_value step_time(const struct tr_mix_side *side) {
    return side->steps > 0 ? tr_integer_value(tr_rounded(side->gpu_time / side->steps)) : TR_NULL;
}

static void add_row(struct tr_report *report, struct tr_table *table, const struct tr_pool *texts,
                    const struct tr_mix_row *row) {
    static const char *const matches[] = {"no", "equal_batch", "whole_phase"};
    const struct tr_mix_side *base = &row->sides[TR_BASE], *new = &row->sides[TR_NEW];
    struct tr_value before = step_time(base), after = step_time(new),
                    kv_before = tr_ratio_value(base->kv_length, base->kv_steps),
                    kv_after = tr_ratio_value(new->kv_length, new->kv_steps);
    TR_TABLE_ADD(
        report, table, tr_optional_text(tr_pool_text(texts, (uint32_t)row->kind.phase)),
        tr_known_value(row->kind.requests), tr_known_value(row->kind.tokens),
        tr_integer_value(tr_rounded(base->steps)), tr_integer_value(tr_rounded(new->steps)), before,
        after,
        row->match ? tr_percent_value(after.integer - before.integer, before.integer) : TR_NULL,
        kv_before, kv_after,
        kv_before.present && kv_after.present
            ? tr_text_value(tr_report_printf(report, "%.0f to %.0f", kv_before.real, kv_after.real))
            : TR_NULL,
        tr_words_value(matches[row->match]));
}

static int most_time_first(const void *rows, uint32_t a, uint32_t b) {
    const struct tr_mix_side *x = ((const struct tr_mix_row *)rows)[a].sides,
                             *y = ((const struct tr_mix_row *)rows)[b].sides;
    return TR_ORDER(y[TR_BASE].gpu_time + y[TR_NEW].gpu_time,
                    x[TR_BASE].gpu_time + x[TR_NEW].gpu_time);
}

static const struct tr_table *row_table(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_mix_diff *mix = view->mix;
    struct tr_table *table = TR_TABLE_NEW(report, row_columns);
    uint32_t *order = tr_sorted_indexes(mix->rows.count, most_time_first, mix->rows.items);
    report->failed |= !order;
    for (size_t i = 0; order && i < mix->rows.count; i++) {
        const struct tr_mix_row *row = &mix->rows.items[order[i]];
        if (order[i] < mix->batch_count ? row->match != TR_IN_PHASE_ROW
                                        : row->match == TR_SAME_PHASE)
            add_row(report, table, view->sides->texts, row);
    }
    free(order);
    return table;
}

/* "decode 9 to 8, prefill 1 to 2" */
static struct tr_str count_phases(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_mix_diff *mix = view->mix;
    struct tr_buf text = {0};
    for (size_t i = mix->batch_count; i < mix->rows.count; i++) {
        const struct tr_mix_row *row = &mix->rows.items[i];
        tr_buf_puts(&text, text.count ? ", " : "");
        tr_append_for_people(&text, TR_NAME,
                             tr_text_value(row->kind.phase ? tr_pool_text(view->sides->texts,
                                                                          (uint32_t)row->kind.phase)
                                                           : TR_STR("no phase")));
        tr_buf_printf(&text, " %.0f to %.0f", row->sides[TR_BASE].steps, row->sides[TR_NEW].steps);
    }
    return tr_report_take(report, &text);
}

static void explain_difference(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_mix_diff *mix = view->mix;
    tr_report_say(report, TR_NOTE, TR_STR("The mix differs. Steps of each phase: "),
                  count_phases(report, view));
    tr_report_note(report,
                   "%s only like steps, weighted as in the base. Those hold %.0f%% of the GPU time "
                   "of the base's "
                   "steps, and %.0f%% of the new side's.",
                   view->per_step ? "Step time and GPU time compare" : "Step time compares",
                   compared_percent(mix, TR_BASE), compared_percent(mix, TR_NEW));
    if (view->per_step &&
        (view->sides[TR_BASE].mix.has_only_ops || view->sides[TR_NEW].mix.has_only_ops))
        tr_report_note(report, "A saved report has only ops for each batch, so kernels and "
                               "variants are not compared.");
}

const struct tr_table *tr_view_mix(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_mix_diff *mix = view->mix;
    const struct tr_table *table = row_table(report, view);
    tr_report_field(report, &tr_mix_fields, "batches", tr_table_value(table));
    tr_report_field(report, &tr_mix_fields, "mix",
                    mix->is_known ? tr_table_value(TR_RECORD_NEW(
                                        report, mix_columns, tr_integer_value(mix->differs),
                                        tr_real_value(compared_percent(mix, TR_BASE)),
                                        tr_real_value(compared_percent(mix, TR_NEW))))
                                  : TR_NULL);
    if (!mix->is_known)
        return table;
    tr_report_heading(report, "GPU time in a step, by phase and batch");
    if (mix->differs)
        explain_difference(report, view);
    else
        tr_report_note(report, "Both sides ran the same mix of steps.");
    tr_show_top(report, table, TOP_ROWS, "row", "the JSON has all");
    return table;
}
