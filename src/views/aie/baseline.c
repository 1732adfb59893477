/* A unit against the same unit in a capture from before a change. */
#include "parts.h"

static const struct tr_column columns[] = {
    {"figure", NULL, TR_WORDS, "Its place in a unit's JSON, such as intervals.mean_cycles"},
    {NULL, "Figure", TR_WORDS, "What is compared"},
    {"before", "Before", TR_REAL, "In the baseline"},
    {"after", "After", TR_REAL, "In this capture"},
    {"change_percent", "Change", TR_PERCENT_CHANGE, "Of an amount; null for a share"},
};
const struct tr_columns tr_aie_baseline_columns = TR_COLUMNS(columns);

enum {
    AMOUNTS = 4,
    FIGURES = AMOUNTS + 2 * TR_AIE_ACTIVITIES
};

static const char *const names[FIGURES][2] = {
    {"intervals.mean_cycles", "Cycles of an interval, mean"},
    {"intervals.min_cycles", "Cycles of an interval, least"},
    {"intervals.count", "Intervals"},
    {"cycles", "Cycles of the whole trace"},
    {"intervals.activity.stall_percent", "Stalled in the intervals, %"},
    {"intervals.activity.vector_percent", "Vector use in the intervals, %"},
    {"intervals.activity.port_percent", "Ports running in the intervals, %"},
    {"activity.stall_percent", "Stalled in the whole trace, %"},
    {"activity.vector_percent", "Vector use in the whole trace, %"},
    {"activity.port_percent", "Ports running in the whole trace, %"},
};

static void list_figures(const struct tr_aie_unit *unit, struct tr_value *figures) {
    const struct tr_aie_intervals *intervals = tr_intervals_of_unit(unit);
    if (intervals) {
        figures[0] = tr_real_value((double)intervals->total.cycle / (double)intervals->count);
        figures[1] = tr_real_value((double)intervals->least);
        figures[2] = tr_real_value((double)intervals->count);
    }
    if (tr_cycles_of_unit(unit))
        figures[3] = tr_real_value((double)tr_cycles_of_unit(unit));
    for (unsigned i = 0; i < 2 * TR_AIE_ACTIVITIES; i++)
        figures[AMOUNTS + i] = tr_share_of_activity(
            unit, (enum tr_aie_activity)(i % TR_AIE_ACTIVITIES), i < TR_AIE_ACTIVITIES);
}

/* The events that a share unites, whatever their slots. */
static bool watches_the_same(const struct tr_aie_unit *a, const struct tr_aie_unit *b) {
    uint64_t sums[2] = {0};
    const struct tr_aie_unit *units[] = {a, b};
    for (size_t i = 0; i < 2; i++) {
        struct tr_aie_roles roles = tr_aie_roles_in(units[i]->setup);
        for (unsigned slot = 0; slot < TR_AIE_SLOTS; slot++) {
            if ((roles.activities[TR_AIE_STALLED] | roles.activities[TR_AIE_PORTS]) >> slot & 1)
                sums[i] += tr_hash(tr_aie_slot_name(units[i], slot));
        }
    }
    return sums[0] == sums[1];
}

struct tr_table *tr_view_aie_baseline(const struct tr_unit_page *page) {
    struct tr_report *report = page->report;
    struct tr_table *table = TR_TABLE_NEW(report, columns);
    if (!page->baseline || !(page->unit->frame_count || page->capture->is_timeline))
        return table;
    const struct tr_aie_unit *old = tr_aie_counterpart(page->baseline, page->capture, page->unit);
    struct tr_value before[FIGURES] = {{0}}, after[FIGURES] = {{0}};
    tr_report_say(report, TR_SUBHEADING, TR_STR("Against the baseline"), TR_STR(""));
    if (!old || old->mode != page->unit->mode) {
        tr_report_note(report, "The baseline has %s.",
                       old ? "this unit in another mode" : "no such unit");
        return table;
    }
    list_figures(old, before);
    list_figures(page->unit, after);
    for (size_t i = 0; i < FIGURES; i++) {
        bool has_change =
            i < AMOUNTS && before[i].present && after[i].present && before[i].real > 0;
        if (before[i].present || after[i].present)
            TR_TABLE_ADD(report, table, tr_words_value(names[i][0]), tr_words_value(names[i][1]),
                         before[i], after[i],
                         has_change ? tr_real_value(100 * (after[i].real / before[i].real - 1))
                                    : TR_NULL);
    }
    if (table && table->row_count)
        tr_report_rows(report, table, SIZE_MAX);
    else
        tr_report_note(report, "Neither capture has cycles or named events to compare.");
    if (!watches_the_same(old, page->unit))
        tr_report_note(report,
                       "The two watch different stalls or ports, so those shares do not compare.");
    return table;
}
