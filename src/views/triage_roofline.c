/* The roofline plot, and the table under it. */
#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"
#include "triage_parts.h"

enum {
    MOST_POINTS = 400
};

static const struct tr_column point_columns[] = {
    {NULL, "Op", TR_NAME, "The op"},
    {NULL, "FLOPs per byte", TR_REAL, "By the model"},
    {NULL, "TFLOP/s", TR_REAL, "FLOPs over the op's own time"},
    {NULL, "Total", TR_TIME, "The variant's time"},
    {NULL, "Of roof", TR_PERCENT, "The least possible time over the measured one"},
    {NULL, "Input Dims", TR_JSON, "As recorded"},
    {NULL, "Input type", TR_JSON, "As recorded"},
    {NULL, "Basis", TR_WORDS, "What the model rests on: exact, estimate or bound"},
    {NULL, "Kernels", TR_TABLE, "What its calls ran", &tr_kernel_set_columns},
};

static const struct tr_column roof_columns[] = {
    {NULL, "Roof", TR_WORDS, "The peak"},
    {NULL, "TFLOP/s", TR_REAL, "Its height"},
    {NULL, "TB/s", TR_REAL, "Its slope"},
};

static bool is_plotted(const struct tr_roofline *roofline) {
    return roofline->cost.model && roofline->cost.flops > 0 && roofline->cost.bytes > 0 &&
           roofline->seconds > 0;
}

static int longest_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_triage *triage = context;
    const struct tr_variant_row *rows = triage->study->ranking.variants.items;
    int order = TR_ORDER(is_plotted(&triage->rooflines[b]), is_plotted(&triage->rooflines[a]));
    return order ? order : TR_ORDER(rows[b].tally.time, rows[a].tally.time);
}

/* The time from which a variant is among those that are drawn. */
static int64_t least_time(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_ranking *ranking = &triage->study->ranking;
    if (ranking->variants.count <= MOST_POINTS)
        return 0;
    uint32_t *order = tr_sorted_indexes(ranking->variants.count, longest_first, triage);
    report->failed |= !order;
    bool full = order && is_plotted(&triage->rooflines[order[MOST_POINTS]]);
    int64_t time = full ? ranking->variants.items[order[MOST_POINTS - 1]].tally.time : 0;
    free(order);
    return time;
}

static struct tr_table *roof_table(struct tr_report *report, const struct tr_roof *roof,
                                   const bool *used) {
    struct tr_table *table = TR_TABLE_NEW(report, roof_columns);
    for (unsigned peak = 0; peak < TR_BANDWIDTH; peak++) {
        bool drawn = false;
        for (unsigned other = 0; other < peak; other++)
            drawn |= used[other] && roof->peaks[other] == roof->peaks[peak];
        struct tr_str key = tr_str_of(tr_peak_key((enum tr_peak)peak));
        if (used[peak] && !drawn && roof->peaks[peak] > 0)
            TR_TABLE_ADD(
                report, table,
                tr_text_value(tr_report_printf(report, "%.*s: %g TFLOP/s, %g GB/s",
                                               (int)(strrchr(key.data, '_') - key.data), key.data,
                                               roof->peaks[peak], roof->peaks[TR_BANDWIDTH])),
                tr_real_value(roof->peaks[peak]), tr_real_value(roof->peaks[TR_BANDWIDTH] / 1000));
    }
    return table;
}

void tr_chart_rooflines(struct tr_report *report, const struct tr_triage *triage,
                        const struct tr_group *chosen) {
    const struct tr_study *study = triage->study;
    struct tr_table *points = TR_TABLE_NEW(report, point_columns);
    int64_t least = chosen ? 0 : least_time(report, triage);
    bool used[TR_PEAKS + 1] = {0};
    size_t all = 0;
    for (size_t i = 0; points && i < study->ranking.groups.count; i++) {
        const struct tr_group *op = &study->ranking.groups.items[i];
        for (size_t k = 0; (!chosen || op == chosen) && k < op->variant_count; k++) {
            const struct tr_roofline *roofline = &tr_variant_rooflines(triage, op)[k];
            const struct tr_variant_row *row = &op->variants[k];
            all += is_plotted(roofline);
            if (!is_plotted(roofline) || row->tally.time < least ||
                points->row_count == MOST_POINTS)
                continue;
            used[roofline->peak] |= roofline->bound != NULL;
            bool is_rough = roofline->cost.basis != TR_EXACT;
            TR_TABLE_ADD(
                report, points, tr_text_value(op->name),
                tr_uncertain_if(is_rough,
                                tr_real_value(roofline->cost.flops / roofline->cost.bytes)),
                tr_uncertain_if(is_rough,
                                tr_real_value(roofline->cost.flops / roofline->seconds / 1e12)),
                tr_integer_value(row->tally.time),
                roofline->bound ? tr_uncertain_if(is_rough, tr_real_value(100 * roofline->share))
                                : TR_NULL,
                tr_optional_text(tr_text(&study->trace, row->shapes.arrays[TR_DIMS])),
                tr_optional_text(tr_text(&study->trace, row->shapes.arrays[TR_TYPES])),
                tr_words_value(tr_basis_name(roofline->cost.basis)),
                tr_kernel_sets_value(report, row));
        }
    }
    if (!all)
        return;
    struct tr_table *roofs = roof_table(report, &triage->options.roof, used);
    tr_report_note(
        report,
        "Each circle is an op at one shape, sized by its GPU time.%s FLOPs and bytes are "
        "derived from the shapes, and a hollow circle rests on an estimate or a bound. "
        "Choose a circle or a row to see the other. %s of the %s shapes that do "
        "arithmetic and have a model are drawn.",
        roofs && roofs->row_count ? " The nearer it is to its line, the less there is to gain."
                                  : "",
        tr_format_count(points->row_count).text, tr_format_count(all).text);
    tr_report_chart(report, TR_ROOFLINE, points, roofs);
}
