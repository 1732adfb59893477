/* The list of trace units, and the order of each one's sections. */
#include "parts.h"
#include "tracer/views/overview.h"

static const struct tr_column source_columns[] = {
    {"path", "File", TR_NAME, "As it was given"},
    {"format", NULL, TR_WORDS, "aie_text, aie_binary or aie_json"},
    {"words", "Words", TR_COUNTED, "In the buffer, with its unused part"},
    {"design", "Design", TR_NAME, "The MLIR file"},
    {"device", "Device", TR_NAME, "As the design names it"},
    {"column_shift", "Column shift", TR_NUMBER, "A physical column less the design's"},
    {"clock_mhz", "Clock, MHz", TR_REAL, "As given"},
    {"output", "Written", TR_NAME, "The Chrome trace"},
};

static const struct tr_column unit_columns[] = {
    {"label", "Unit", TR_WORDS, "Its type and tile, row first"},
    {"type", NULL, TR_WORDS, "core, mem, shim or memtile"},
    {"row", NULL, TR_NUMBER, "Of its tile"},
    {"column", NULL, TR_NUMBER, "The physical one"},
    {"pid", NULL, TR_NUMBER, "In the Chrome trace"},
    {"mode", "Mode", TR_NUMBER, "0 event-time, 1 event-PC, 2 execution"},
    {"packets", "Packets", TR_COUNTED, "That it sent"},
    {"frame_count", "Frames", TR_COUNTED, "Without filler, and with a Repeat as one"},
    {"cycles", "Cycles", TR_COUNTED,
     "In mode 0: up to its last event, and the idle ones that a Stop tells"},
    {"time_us", "Time", TR_TIME, "Those cycles at --clock-mhz"},
    {"samples", "Samples", TR_COUNTED, "In mode 1"},
    {"overruns", "Overruns", TR_COUNTED, "Restarts after it lost events"},
    {"start_timer", NULL, TR_NUMBER, "In its first Start; often from before the timer's reset"},
    {"events", NULL, TR_TABLE, "Each slot", &tr_aie_event_columns},
    {"activity", NULL, TR_RECORD, "Slots of one kind together, with overlaps counted once",
     &tr_aie_activity_columns},
    {"intervals", NULL, TR_RECORD, "From INSTR_EVENT_0 to INSTR_EVENT_1", &tr_aie_interval_columns},
    {"hot_pcs", NULL, TR_TABLE, "Mode 1: every sampled PC, the hottest first", &tr_aie_pc_columns},
    {"functions", NULL, TR_TABLE, "Mode 1 with --elf: samples by function",
     &tr_aie_function_columns},
    {"branches", NULL, TR_RECORD, "Mode 2: its commands, with repeats", &tr_aie_branch_columns},
    {"targets", NULL, TR_TABLE, "Mode 2: of indirect branches", &tr_aie_pc_columns},
    {"loops", NULL, TR_TABLE, "Mode 2: hardware loops by their count", &tr_aie_loop_columns},
    {"baseline", NULL, TR_TABLE, "Its figures against the same unit in --baseline",
     &tr_aie_baseline_columns},
};

/* In the order of their columns, which end the unit's row. */
static struct tr_table *(*const sections[])(const struct tr_unit_page *) = {
    tr_view_aie_events,  tr_view_aie_activity,  tr_view_aie_intervals,
    tr_view_aie_hot_pcs, tr_view_aie_functions, tr_view_aie_branches,
    tr_view_aie_targets, tr_view_aie_loops,     tr_view_aie_baseline};

static const struct tr_column fields[] = {
    {"sources", NULL, TR_TABLE, "The capture", TR_COLUMNS_OF(source_columns)},
    {"units", NULL, TR_TABLE, "Each trace unit that is set up or sent data",
     TR_COLUMNS_OF(unit_columns)},
    {"frames", NULL, TR_TABLE, "With --frames: each unit's, in order", &tr_aie_frame_columns},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_aie_outline = {
    .command = "aie",
    .always = TR_FIELD_GROUPS(&own_fields),
};

struct tr_str tr_unit_label(struct tr_report *report, const struct tr_aie_unit *unit) {
    return tr_report_printf(report, "%s of tile%d,%d", tr_aie_type_name(unit), unit->row,
                            unit->column);
}

static struct tr_value count_in_buffer(const struct tr_aie_capture *capture, uint64_t count) {
    return capture->is_timeline ? TR_NULL : tr_count_value(count);
}

static void view_unit(const struct tr_unit_page *page, struct tr_table *units) {
    static const char *const modes[TR_AIE_MODES] = {"event-time", "event-PC", "execution"};
    const struct tr_aie_unit *unit = page->unit;
    const struct tr_aie_tally *sampled = unit->tallies[TR_AIE_EVENT_PC];
    struct tr_str label = tr_unit_label(page->report, unit);
    bool has_time = unit->tallies[TR_AIE_EVENT_TIME];
    uint64_t cycles = tr_cycles_of_unit(unit);
    struct tr_value figures[] = {
        tr_text_value(label),
        tr_words_value(tr_aie_type_name(unit)),
        tr_integer_value(unit->row),
        tr_integer_value(unit->column),
        tr_integer_value(unit->pid),
        tr_integer_value(unit->mode),
        count_in_buffer(page->capture, unit->packet_count),
        count_in_buffer(page->capture, unit->frame_count),
        has_time ? tr_count_value(cycles) : TR_NULL,
        has_time ? tr_time_of_cycles(page->capture, (double)cycles) : TR_NULL,
        sampled ? tr_count_value(sampled->of_kind[TR_AIE_SAMPLE]) : TR_NULL,
        count_in_buffer(page->capture, unit->troubles[TR_AIE_OVERRUN].count),
        unit->has_start && unit->mode != TR_AIE_EXECUTION ? tr_count_value(unit->first_timer)
                                                          : TR_NULL};
    if (unit->frame_count || page->capture->is_timeline)
        tr_report_say(page->report, TR_HEADING,
                      tr_report_printf(page->report, "%s: mode %u, %s", label.data,
                                       (unsigned)unit->mode, modes[unit->mode]),
                      TR_STR(""));
    tr_show_aie_summary(page);
    struct tr_value tables[TR_COUNT(sections)];
    for (size_t i = 0; i < TR_COUNT(sections); i++)
        tables[i] = tr_table_value(sections[i](page));
    tr_table_add_joined(page->report, units, (struct tr_values){figures, TR_COUNT(figures)},
                        (struct tr_values){tables, TR_COUNT(tables)});
}

void tr_view_aie(struct tr_report *report, const struct tr_aie_capture *capture,
                 const struct tr_aie_capture *baseline, const char *written, bool lists_frames) {
    const struct tr_aie_design *design = &capture->design;
    struct tr_table *units = TR_TABLE_NEW(report, unit_columns),
                    *source = TR_RECORD_NEW(
                        report, source_columns, tr_words_value(capture->path),
                        tr_words_value(capture->is_timeline ? "aie_json"
                                       : capture->is_text   ? "aie_text"
                                                            : "aie_binary"),
                        count_in_buffer(capture, capture->words), tr_words_value(design->path),
                        tr_optional_text(design->device),
                        design->path ? tr_integer_value(capture->shift) : TR_NULL,
                        capture->clock_mhz > 0 ? tr_real_value(capture->clock_mhz) : TR_NULL,
                        tr_words_value(written));
    report->command = tr_aie_outline.command;
    if (capture->partial || (baseline && baseline->partial)) {
        report->status = TR_PARTIAL;
        report->reason = TR_STR("some of the buffer could not be decoded; the warnings say where");
    }
    tr_report_warn(report, &capture->warnings);
    if (baseline)
        tr_report_warn(report, &baseline->warnings);
    tr_report_say(report, TR_TITLE, TR_STR("tracer aie"), TR_STR(""));
    tr_report_facts(report, source);
    tr_view_status(report);
    tr_report_heading(report, "Trace units");
    tr_report_rows(report, units, SIZE_MAX);
    if (capture->is_timeline || (baseline && baseline->is_timeline))
        tr_report_note(report,
                       "A timeline does not say how long its last spans go on, so its whole "
                       "trace may be shorter than its buffer's. Intervals are exact.");
    if (!design->path && !capture->is_timeline)
        tr_report_note(report, "For the events' names, pass the design: --mlir FILE.");
    for (size_t i = 0; i < capture->units.count; i++)
        view_unit(&(struct tr_unit_page){report, capture, baseline, &capture->units.items[i]},
                  units);
    struct tr_table *frames = tr_view_aie_frames(report, capture, lists_frames);
    tr_report_field(report, &own_fields, "sources", tr_table_value(source));
    tr_report_field(report, &own_fields, "units", tr_table_value(units));
    tr_report_field(report, &own_fields, "frames", tr_table_value(frames));
    if (lists_frames)
        tr_report_sheet(report, "frames", frames);
    tr_report_nested_sheets(report, "units", units, "unit");
}
