/* Levels 1 and 2: each op, its variants and their rooflines. */
#include "roofline_tables.h"
#include "tracer/analysis/categories.h"
#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/kernel_rows.h"
#include "tracer/views/op_rows.h"
#include "tracer/views/work_tables.h"
#include "triage_parts.h"

enum {
    TOP_OPS = 3,
    TOP_ROWS = 3
};

static const struct tr_column variant_columns[] = {
    {"calls", "Calls", TR_COUNTED, "Calls with these arguments that launched work"},
    {"launches", NULL, TR_COUNTED, "Their GPU events"},
    {"time_us", NULL, TR_TIME, "The sum of those events' durations"},
    {"mean_us", NULL, TR_TIME, "That over the calls"},
    {"kernel_us", "Kernel", TR_TIME, "For each call, the union of its work"},
    {"host_us", "Host", TR_TIME, "For each call, its time on the host less blocking waits"},
    {"verdict", "Verdict", TR_WORDS,
     "kernel_bound if kernel time exceeds host time, else host_bound"},
    {"input_dims", "Input Dims", TR_JSON, "As recorded"},
    {"input_type", "Input type", TR_JSON, "As recorded"},
    {"input_strides", NULL, TR_JSON, "As recorded"},
    {"concrete_inputs", NULL, TR_JSON, "As recorded"},
    TR_INFERRED_COLUMNS,
    TR_KERNEL_SETS_COLUMN,
    TR_ROOFLINE_COLUMNS,
};

static const struct tr_column op_columns[] = {
    {"name", "Op", TR_NAME, "The op, or the reason why its work has none"},
    {"percent", "Share", TR_PERCENT, "Its share of all GPU time"},
    {"time_us", "Total", TR_TIME, "The sum of the durations of its GPU events"},
    {"calls", NULL, TR_COUNTED, "Its calls that launched work"},
    {"launches", NULL, TR_COUNTED, "Its GPU events"},
    {"span_percent", "Of span", TR_PERCENT, "The union of its work over the devices' spans"},
    {"max_speedup", "Speed-up at most", TR_REAL,
     "Amdahl's bound: of the steps, or else the span, if the op took no time"},
    {"recoverable_us", "Recoverable", TR_TIME,
     "What its variants with a roofline would save at the achievable peak, or else at the roof"},
    {"modelled_us", NULL, TR_TIME, "The time of its variants with a model"},
    {"above_roof", NULL, TR_FLAG, "Whether any variant is above its roof"},
    TR_INFERRED_COLUMNS,
    {"inferred_us", NULL, TR_TIME, "The part of its time that a capture placed"},
    {"kernels", NULL, TR_TABLE, "Its kernels by time", &tr_kernel_columns},
    {"variants", NULL, TR_TABLE, "Its distinct arguments by time", TR_COLUMNS_OF(variant_columns)},
    {"recoverable_basis", NULL, TR_WORDS, "What most of that rests on: exact, estimate or bound"},
    {"recoverable_against", NULL, TR_WORDS, "achievable if such a peak counts for it, else roof"},
    {NULL, "Held against", TR_WORDS,
     "The peak, and whether the recoverable time is less than exact"},
};

static const struct tr_column source_columns[] = {
    {NULL, "Kernel", TR_NAME, "Its full name"},
    {NULL, "Total", TR_TIME, "The sum of its durations"},
    {NULL, "Source", TR_WORDS, "The library or compiler that its name shows"},
};

static const struct tr_column modelled_columns[] = {
    {"time_us", NULL, TR_TIME, "The time of the variants with a model"},
    {"percent", NULL, TR_PERCENT, "Its share of the attributed time"},
    {"gpu_percent", NULL, TR_PERCENT, "Its share of all GPU time"},
    {"exact_percent", NULL, TR_PERCENT, "The share of all GPU time with an exact model"},
    {"estimate_percent", NULL, TR_PERCENT, "The same with an estimate"},
    {"bound_percent", NULL, TR_PERCENT, "The same with a bound"},
};

static const struct tr_column utilization_columns[] = {
    {"flops_percent", NULL, TR_PERCENT,
     "The time that the matrix FLOPs take at their types' peaks, over time_us"},
    {"bandwidth_percent", NULL, TR_PERCENT, "The same for the bytes, at the peak bandwidth"},
    {"tflops", NULL, TR_REAL, "The matrix FLOPs over time_us"},
    {"gb_per_s", NULL, TR_REAL, "The bytes over time_us"},
    {"time_us", NULL, TR_TIME,
     "The wall time; or the devices' spans, if some work lies outside the steps"},
};

static const struct tr_column fields[] = {
    {"modelled", NULL, TR_RECORD, "The time that has a model", TR_COLUMNS_OF(modelled_columns)},
    {"utilization", NULL, TR_RECORD, "What the ops with a roofline use of the device",
     TR_COLUMNS_OF(utilization_columns)},
    {"ops", NULL, TR_TABLE, "The ops that own work", TR_COLUMNS_OF(op_columns)},
};
const struct tr_columns tr_triage_op_fields = TR_COLUMNS(fields);

/* An empty table that shows more columns, since a screen has room for more than a terminal. */
static const struct tr_table *wide_variant_table(struct tr_report *report) {
    struct tr_table *table = TR_TABLE_NEW(report, variant_columns);
    tr_table_retitle(report, table, "time_us", "Total");
    tr_table_retitle(report, table, "input_strides", "Input Strides");
    tr_table_retitle(report, table, "concrete_inputs", "Concrete Inputs");
    return table;
}

static struct tr_table *variant_table(struct tr_report *report, const struct tr_triage *triage,
                                      const struct tr_group *op) {
    struct tr_table *table = TR_TABLE_NEW(report, variant_columns);
    const struct tr_trace *trace = &triage->study->trace;
    for (size_t i = 0; i < op->variant_count; i++) {
        const struct tr_variant_row *row = &op->variants[i];
        const struct tr_variant_time *time = &tr_variant_times(triage, op)[i];
        const uint32_t *arrays = row->shapes.arrays;
        struct tr_roofline_values roofline =
            tr_roofline_values(report, &tr_variant_rooflines(triage, op)[i]);
        TR_TABLE_ADD(report, table, tr_count_value(row->calls), tr_count_value(row->tally.launches),
                     tr_integer_value(row->tally.time), tr_mean_value(row->tally.time, row->calls),
                     tr_mean_value(time->kernel_time, row->calls),
                     tr_mean_value(time->host_time, time->measured_calls),
                     tr_words_value(tr_verdict_name(tr_variant_verdict(time))),
                     tr_optional_text(tr_text(trace, arrays[TR_DIMS])),
                     tr_optional_text(tr_text(trace, arrays[TR_TYPES])),
                     tr_optional_text(tr_text(trace, arrays[TR_STRIDES])),
                     tr_optional_text(tr_text(trace, arrays[TR_SCALARS])),
                     TR_INFERRED_VALUES(&row->tally), tr_kernel_sets_value(report, row),
                     TR_ROOFLINE_VALUES(roofline));
    }
    return table;
}

static struct tr_value held_against(struct tr_report *report, const struct tr_op_time *time) {
    /* More work leaves less to recover. */
    const char *mark = tr_basis_words(time->basis == TR_AT_MOST    ? TR_AT_LEAST
                                      : time->basis == TR_AT_LEAST ? TR_AT_MOST
                                                                   : time->basis);
    const char *peak = time->against_achievable ? "achievable" : "roof";
    return !time->under_roof ? TR_NULL
           : mark            ? tr_text_value(tr_report_printf(report, "%s, %s", peak, mark))
                             : tr_words_value(peak);
}

static void add_op(struct tr_report *report, struct tr_table *table, const struct tr_triage *triage,
                   const struct tr_group *op, const struct tr_table *kernels,
                   const struct tr_table *variants) {
    const struct tr_op_time *time = &triage->ops[op - triage->study->ranking.groups.items];
    struct tr_value speedup = TR_NULL;
    bool is_op = op->reason == TR_ATTRIBUTED;
    if (is_op && time->covered < triage->whole)
        speedup = tr_real_value((double)triage->whole / (double)(triage->whole - time->covered));
    TR_TABLE_ADD(report, table, tr_text_value(tr_group_title(report, op)),
                 tr_share_value(triage->study, op->tally.time), tr_integer_value(op->tally.time),
                 is_op ? tr_count_value(op->calls) : TR_NULL, tr_count_value(op->tally.launches),
                 is_op ? tr_percent_value(time->covered, triage->span) : TR_NULL, speedup,
                 time->under_roof
                     ? tr_uncertain_if(time->basis != TR_EXACT, tr_integer_value(time->recoverable))
                     : TR_NULL,
                 tr_integer_value(time->modelled), tr_integer_value(time->above_roof),
                 TR_INFERRED_VALUES(&op->tally), tr_integer_value(op->tally.inferred_time),
                 tr_table_value(kernels), tr_table_value(variants),
                 tr_words_value(time->under_roof ? tr_basis_name(time->basis) : NULL),
                 tr_words_value(!time->under_roof          ? NULL
                                : time->against_achievable ? "achievable"
                                                           : "roof"),
                 held_against(report, time));
}

static void show_op(struct tr_report *report, const struct tr_triage *triage,
                    const struct tr_group *op, const struct tr_table *variants, size_t limit) {
    struct tr_table *sources = TR_TABLE_NEW(report, source_columns);
    for (size_t i = 0; i < op->kernel_count; i++) {
        struct tr_str name = tr_text(&triage->study->trace, op->kernels[i].name);
        TR_TABLE_ADD(report, sources, tr_text_value(name),
                     tr_integer_value(op->kernels[i].tally.time),
                     tr_words_value(tr_kernel_source(name)));
    }
    tr_report_say(report, TR_HEADING, TR_STR(""), op->name);
    tr_show_top(report, variants, limit, "variant", "--op shows all");
    tr_show_model_notes(report, variants, limit);
    if (limit == SIZE_MAX)
        tr_report_rows(report, sources, limit);
    else
        tr_show_kernels(report, sources, (struct tr_top){limit, "kernel", "--op shows all"});
}

static int most_recoverable_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_op_time *ops = context;
    return TR_ORDER(ops[b].recoverable, ops[a].recoverable);
}

static void show_ops(struct tr_report *report, const struct tr_triage *triage,
                     const struct tr_group *chosen) {
    const struct tr_ranking *ranking = &triage->study->ranking;
    struct tr_table *by_time = TR_TABLE_NEW(report, op_columns),
                    *by_gain = TR_TABLE_NEW(report, op_columns);
    uint32_t *order = tr_sorted_indexes(ranking->groups.count, most_recoverable_first, triage->ops);
    size_t folded = 0;
    report->failed |= !order;
    for (size_t i = 0; order && i < ranking->groups.count; i++) {
        const struct tr_group *op = &ranking->groups.items[i];
        bool large =
            100 * (double)op->tally.time >= triage->options.threshold * (double)ranking->total.time;
        if (op->reason == TR_ATTRIBUTED && (chosen ? op == chosen : large))
            add_op(report, by_time, triage, op, NULL, NULL);
        folded += op->reason == TR_ATTRIBUTED && !large && !chosen;
        if (i < TOP_OPS && triage->ops[order[i]].recoverable && !chosen)
            add_op(report, by_gain, triage, &ranking->groups.items[order[i]], NULL, NULL);
    }
    free(order);
    if (by_time && by_time->row_count)
        tr_report_rows(report, by_time, SIZE_MAX);
    if (folded)
        tr_report_note(report, "%zu more, each under %g%% of GPU time.", folded,
                       triage->options.threshold);
    if (by_gain && by_gain->row_count) {
        tr_report_heading(report, "Ops, by the time that reaching the roof would recover");
        tr_report_rows(report, by_gain, SIZE_MAX);
    }
}

static void view_modelled(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_study *study = triage->study;
    const int64_t *times = triage->modelled_by_basis;
    struct tr_value attributed = tr_percent_value(triage->modelled, study->ranking.attributed.time),
                    all = tr_share_value(study, triage->modelled),
                    exact = tr_share_value(study, times[TR_EXACT]),
                    estimate = tr_share_value(study, times[TR_ESTIMATE]),
                    bound = tr_share_value(study, times[TR_AT_MOST] + times[TR_AT_LEAST]);
    tr_report_field(
        report, &tr_triage_op_fields, "modelled",
        tr_table_value(TR_RECORD_NEW(report, modelled_columns, tr_integer_value(triage->modelled),
                                     attributed, all, exact, estimate, bound)));
    struct tr_str parts =
        times[TR_EXACT] == triage->modelled
            ? TR_STR("")
            : tr_report_printf(report, ": %s an exact one, %s an estimate and %s a bound",
                               tr_format_percent(exact).text, tr_format_percent(estimate).text,
                               tr_format_percent(bound).text);
    tr_report_note(report, "%s of the attributed time has a model. That is %s of all GPU time%.*s.",
                   tr_format_percent(attributed).text, tr_format_percent(all).text,
                   TR_STR_ARGS(parts));
    report->place.only = TR_ON_PAPER;
    tr_report_note(report, "A variant is kernel-bound if its kernel time exceeds its host time.");
    report->place.only = TR_ANYWHERE;
}

static void view_utilization(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_utilization *used = &triage->utilization;
    double time = (double)triage->whole;
    struct tr_table *record = NULL;
    if (used->bytes > 0 && time > 0) {
        struct tr_value flops = tr_real_value(100 * used->computing / time),
                        bytes = tr_real_value(100 * used->bytes / time /
                                              triage->options.roof.peaks[TR_BANDWIDTH]);
        record = TR_RECORD_NEW(report, utilization_columns, flops, bytes,
                               tr_real_value(used->matrix_flops / time / 1e3),
                               tr_real_value(used->bytes / time), tr_integer_value(triage->whole));
        tr_report_note(
            report, "Over %s, those ops%s use %s of the peak FLOP rate and %s of the bandwidth.",
            triage->whole_is_span ? "the span of the GPU work" : "the steps",
            triage->modelled < triage->study->ranking.total.time / 100 * 95 ? " alone" : "",
            tr_format_percent(flops).text, tr_format_percent(bytes).text);
    }
    tr_report_field(report, &tr_triage_op_fields, "utilization", tr_table_value(record));
}

void tr_view_triage_ops(struct tr_report *report, const struct tr_triage *triage,
                        const struct tr_group *chosen) {
    const struct tr_study *study = triage->study;
    size_t blocks = report->blocks.count;
    report->place = (struct tr_place){TR_ON_SCREEN, TR_ROOFLINE_ORDER};
    tr_report_heading(report, TR_ROOFLINE_HEADING);
    report->place.only = TR_ON_PAPER;
    tr_report_heading(report, "Ops, by Amdahl's bound");
    report->place.only = TR_ANYWHERE;
    view_modelled(report, triage);
    view_utilization(report, triage);
    if (triage->judgement.long_gaps)
        tr_report_note(report,
                       "Here the span includes the long gap; --step or --window leaves it out.");
    tr_view_roof(report, &triage->options.roof);
    report->place.only = TR_ON_SCREEN;
    if (triage->options.is_drawn)
        tr_chart_rooflines(report, triage, chosen);
    report->place.only = TR_ON_PAPER;
    show_ops(report, triage, chosen);
    if (!study->ranking.attributed.launches)
        report->blocks.count = blocks;
    /* The sheets and the chart have the unattributed rows too, so that they add up. */
    const struct tr_table *wide = wide_variant_table(report);
    struct tr_table *ops = TR_TABLE_NEW(report, op_columns);
    struct tr_table *all = TR_TABLE_NEW(report, op_columns);
    tr_table_retitle(report, all, "calls", "Calls");
    for (size_t i = 0, shown = 0; i < study->ranking.groups.count; i++) {
        const struct tr_group *op = &study->ranking.groups.items[i];
        if (chosen && op != chosen)
            continue;
        const struct tr_table *kernels = tr_kernel_table(report, study, op),
                              *narrow = variant_table(report, triage, op),
                              *variants = tr_table_titled_like(report, narrow, wide);
        add_op(report, all, triage, op, kernels, variants);
        if (op->reason != TR_ATTRIBUTED)
            continue;
        add_op(report, ops, triage, op, kernels, variants);
        if (shown++ < TOP_OPS)
            show_op(report, triage, op, narrow, chosen ? SIZE_MAX : TOP_ROWS);
    }
    report->place = (struct tr_place){TR_ON_SCREEN, TR_RANKING_ORDER};
    if (study->ranking.groups.count) {
        tr_report_heading(report, TR_RANKING_HEADING);
        tr_report_caption(report, "Each op owns the time of the kernels that it launched itself. "
                                  "Open a row for its kernels and shapes.");
    }
    tr_chart_ranking(report, study, all);
    tr_report_field(report, &tr_triage_op_fields, "ops", tr_table_value(ops));
    tr_report_field(report, &tr_unattributed_fields, "unattributed",
                    tr_table_value(tr_unattributed_table(report, study)));
    tr_report_sheet(report, "ops", all);
    tr_report_child_sheet(report, "kernels", all, "op", "kernels");
    tr_report_child_sheet(report, "variants", all, "op", "variants");
}
