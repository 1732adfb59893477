/* What a unit's slots recorded. */
#include "parts.h"
#include "tracer/report/format.h"

#include <math.h>

static const struct tr_column event_columns[] = {
    {"slot", "Slot", TR_NUMBER, "From 0 to 7"},
    {"name", "Event", TR_NAME, "From the design, or else the slot's number"},
    {"count", "Count", TR_COUNTED, "Its spans in mode 0, and its samples in mode 1"},
    {"cycles", "Cycles", TR_COUNTED, "In which it was active; mode 1 has no time"},
    {"time_us", "Time", TR_TIME, "Those cycles at --clock-mhz"},
    {"percent", "Share", TR_PERCENT,
     "Of the unit's cycles in mode 0, and of its samples in mode 1"},
};
const struct tr_columns tr_aie_event_columns = TR_COLUMNS(event_columns);

static const struct tr_column activity_columns[] = {
    {"stall_percent", "Stalled", TR_PERCENT,
     "Any watched stall, starvation or backpressure is active"},
    {"vector_percent", "Vector use", TR_PERCENT, "INSTR_VECTOR is active"},
    {"port_percent", "Ports running", TR_PERCENT, "Any watched port moves data"},
};
const struct tr_columns tr_aie_activity_columns = TR_COLUMNS(activity_columns);

static const struct tr_column interval_columns[] = {
    {"count", "Intervals", TR_COUNTED, "From INSTR_EVENT_0 to the next INSTR_EVENT_1"},
    {"first_cycles", "First", TR_COUNTED, "In cycles"},
    {"min_cycles", "Min", TR_COUNTED, "In cycles"},
    {"mean_cycles", "Mean", TR_REAL, "In cycles"},
    {"max_cycles", "Max", TR_COUNTED, "In cycles"},
    {"total_cycles", "Total", TR_COUNTED, "In cycles"},
    {"mean_us", "Mean time", TR_TIME, "At --clock-mhz"},
    {"activity", NULL, TR_RECORD, "The shares of the cycles inside the intervals",
     &tr_aie_activity_columns},
};
const struct tr_columns tr_aie_interval_columns = TR_COLUMNS(interval_columns);

static const struct tr_column summary_columns[] = {
    {NULL, "Share of", TR_WORDS, "The cycles, or in mode 1 the samples, that the shares are of"},
    {NULL, "Stalled", TR_PERCENT, "Any watched stall, starvation or backpressure is active"},
    {NULL, "Vector use", TR_PERCENT, "INSTR_VECTOR is active"},
    {NULL, "Ports running", TR_PERCENT, "Any watched port moves data"},
};

struct tr_value tr_time_of_cycles(const struct tr_aie_capture *capture, double cycles) {
    double time = capture->clock_mhz > 0 ? 1e3 * cycles / capture->clock_mhz : -1;
    return time >= 0 && time < 9e18 ? tr_integer_value(llround(time)) : TR_NULL;
}

uint64_t tr_cycles_of_unit(const struct tr_aie_unit *unit) {
    const struct tr_aie_tally *tally = unit->tallies[TR_AIE_EVENT_TIME];
    return tally ? tally->clock.now + tally->idle_at_stops : 0;
}

static struct tr_value share_of_slots(const struct tr_aie_unit *unit, enum tr_aie_mode mode,
                                      unsigned slots) {
    const struct tr_aie_tally *tally = unit->tallies[mode];
    if (!slots || !tally || mode == TR_AIE_EXECUTION)
        return TR_NULL;
    return mode == TR_AIE_EVENT_TIME ? tr_percent_value((int64_t)tr_aie_sum(tally->cycles, slots),
                                                        (int64_t)tr_cycles_of_unit(unit))
                                     : tr_percent_value((int64_t)tr_aie_sum(tally->rises, slots),
                                                        (int64_t)tally->of_kind[TR_AIE_SAMPLE]);
}

struct tr_table *tr_view_aie_events(const struct tr_unit_page *page) {
    const struct tr_aie_unit *unit = page->unit;
    struct tr_table *table = TR_TABLE_NEW(page->report, event_columns);
    for (unsigned mode = 0; mode < TR_AIE_EXECUTION; mode++) {
        const struct tr_aie_tally *tally = unit->tallies[mode];
        for (unsigned slot = 0; tally && slot < TR_AIE_SLOTS; slot++) {
            struct tr_str name = tr_aie_slot_name(unit, slot);
            uint64_t count = tr_aie_sum(tally->rises, 1U << slot),
                     cycles = tr_aie_sum(tally->cycles, 1U << slot);
            bool has_time = mode == TR_AIE_EVENT_TIME;
            if (count || (unit->setup && !tr_str_is(name, "NONE")))
                TR_TABLE_ADD(page->report, table, tr_integer_value(slot), tr_text_value(name),
                             tr_count_value(count), has_time ? tr_count_value(cycles) : TR_NULL,
                             has_time ? tr_time_of_cycles(page->capture, (double)cycles) : TR_NULL,
                             share_of_slots(unit, (enum tr_aie_mode)mode, 1U << slot));
        }
    }
    if (!table || !table->row_count)
        return table;
    tr_report_say(page->report, TR_SUBHEADING, TR_STR("Events in the whole trace"), TR_STR(""));
    tr_report_rows(page->report, table, SIZE_MAX);
    return table;
}

const struct tr_aie_intervals *tr_intervals_of_unit(const struct tr_aie_unit *unit) {
    const struct tr_aie_tally *tally = unit->tallies[TR_AIE_EVENT_TIME];
    const struct tr_aie_intervals *found =
        tally ? tr_aie_intervals_for(tally, tr_aie_roles_in(unit->setup)) : NULL;
    return found && found->count ? found : NULL;
}

struct tr_value tr_share_of_activity(const struct tr_aie_unit *unit, enum tr_aie_activity activity,
                                     bool inside) {
    const struct tr_aie_intervals *intervals = tr_intervals_of_unit(unit);
    unsigned slots = tr_aie_roles_in(unit->setup).activities[activity];
    if (!inside)
        return share_of_slots(unit, unit->mode, slots);
    return slots && intervals ? tr_percent_value((int64_t)intervals->total.active[activity],
                                                 (int64_t)intervals->total.cycle)
                              : TR_NULL;
}

/* NULL if no activity is watched. */
static struct tr_table *activity_of(const struct tr_unit_page *page, bool inside) {
    struct tr_value shares[TR_AIE_ACTIVITIES];
    bool has_any = false;
    for (unsigned i = 0; i < TR_AIE_ACTIVITIES; i++) {
        shares[i] = tr_share_of_activity(page->unit, (enum tr_aie_activity)i, inside);
        has_any |= shares[i].present;
    }
    return has_any ? tr_record_new(page->report, activity_columns, TR_COUNT(activity_columns),
                                   shares, TR_COUNT(shares))
                   : NULL;
}

struct tr_table *tr_view_aie_activity(const struct tr_unit_page *page) {
    return activity_of(page, false);
}

struct tr_table *tr_view_aie_intervals(const struct tr_unit_page *page) {
    const struct tr_aie_intervals *found = tr_intervals_of_unit(page->unit);
    if (!found)
        return NULL;
    double mean = (double)found->total.cycle / (double)found->count;
    return TR_RECORD_NEW(page->report, interval_columns, tr_count_value(found->count),
                         tr_count_value(found->first), tr_count_value(found->least),
                         tr_real_value(mean), tr_count_value(found->most),
                         tr_count_value(found->total.cycle), tr_time_of_cycles(page->capture, mean),
                         tr_table_value(activity_of(page, true)));
}

static void add_shares(const struct tr_unit_page *page, struct tr_table *table, const char *words,
                       bool inside) {
    const struct tr_table *shares = activity_of(page, inside);
    if (shares && shares->row_count)
        tr_table_add_joined(page->report, table, TR_VALUES(tr_words_value(words)),
                            (struct tr_values){shares->cells, shares->column_count});
}

void tr_show_aie_summary(const struct tr_unit_page *page) {
    struct tr_report *report = page->report;
    const struct tr_aie_intervals *found = tr_intervals_of_unit(page->unit);
    struct tr_table *shares = TR_TABLE_NEW(report, summary_columns);
    add_shares(page, shares, "the kernel's intervals", true);
    add_shares(page, shares, "the whole trace", false);
    if (shares && shares->row_count)
        tr_report_rows(report, shares, SIZE_MAX);
    if (!found)
        return;
    tr_report_note(report, "The intervals take %s of the unit's cycles.",
                   tr_format_percent(tr_percent_value((int64_t)found->total.cycle,
                                                      (int64_t)tr_cycles_of_unit(page->unit)))
                       .text);
    tr_report_say(report, TR_SUBHEADING, TR_STR("Cycles from INSTR_EVENT_0 to INSTR_EVENT_1"),
                  TR_STR(""));
    tr_report_rows(report, tr_view_aie_intervals(page), 1);
}
