/* The timeline of a page. */
#include "tracer/analysis/drawn_lanes.h"
#include "triage_parts.h"

#include <inttypes.h>

/* charts.css has a colour for each cause, then a plain step's, each phase's of serving, and this.
 */
enum {
    HOST_ON_PATH_COLOUR = TR_CAUSES + 1 + TR_PHASES - TR_PREFILL_PHASE
};

static const struct tr_column piece_columns[] = {
    {NULL, "Gap", TR_TIME,
     "From the start of the slice before, or from 0; null for a further part"},
    {NULL, "Time", TR_TIME, "Of this part"},
    {NULL, "Kind", TR_NUMBER, "A row of the guide"},
    {NULL, "Name", TR_NAME, "Of the slice's longest piece"},
    {NULL, "Pieces", TR_COUNTED, "Of a summary"},
    {NULL, "Length", TR_TIME, "Of a summary"},
};

static const struct tr_column lane_columns[] = {
    {NULL, "Lane", TR_NAME, "What it shows"},
    {NULL, "Role", TR_WORDS, "steps, gpu, host or path"},
    {NULL, "Slices", TR_TABLE, "A row for each part of each slice", TR_COLUMNS_OF(piece_columns)},
};

static const struct tr_column kind_columns[] = {
    {NULL, "Kind", TR_WORDS, "What happens"},
    {NULL, "Colour", TR_NUMBER, "A cause's, or after those a phase's"},
};

/* The guide has TR_CAUSES rows for each kind of lane. */
static struct tr_table *kind_table(struct tr_report *report) {
    static const char *const on_path[TR_PATH_KINDS] = {"GPU work", "GPU work", "on the host",
                                                       "launched, and not yet started"};
    static const unsigned path_colours[TR_PATH_KINDS] = {TR_CAUSE_COMPUTE, TR_CAUSE_COMPUTE,
                                                         HOST_ON_PATH_COLOUR, TR_CAUSE_KERNEL_GAPS};
    struct tr_table *table = TR_TABLE_NEW(report, kind_columns);
    for (unsigned i = 0; i < TR_CAUSES; i++)
        TR_TABLE_ADD(
            report, table,
            tr_words_value(i >= TR_PREFILL_PHASE && i < TR_PHASES ? tr_phase_name((enum tr_phase)i)
                                                                  : "step"),
            tr_count_value(TR_CAUSES + (i < TR_PREFILL_PHASE ? 0 : i + 1 - TR_PREFILL_PHASE)));
    for (enum tr_cause cause = 0; cause < TR_CAUSES; cause++)
        TR_TABLE_ADD(report, table, tr_text_value(tr_cause_label(report, cause)),
                     tr_count_value(cause));
    for (enum tr_cause cause = 0; cause < TR_CAUSES; cause++)
        TR_TABLE_ADD(report, table, tr_words_value(tr_cause_title(cause)), tr_count_value(cause));
    for (size_t i = 0; i < TR_PATH_KINDS; i++)
        TR_TABLE_ADD(report, table, tr_words_value(on_path[i]), tr_count_value(path_colours[i]));
    return table;
}

static struct tr_value name_of(struct tr_report *report, const struct tr_study *study,
                               const struct tr_lane *lane, uint32_t name) {
    if (lane->kind != TR_STEP_LANE)
        return tr_optional_text(tr_text(&study->trace, name));
    return tr_text_value(
        tr_report_printf(report, "step %" PRId64, study->steps.items[name].number));
}

static struct tr_table *slice_table(struct tr_report *report, const struct tr_study *study,
                                    const struct tr_lane *lane) {
    struct tr_table *table = TR_TABLE_NEW(report, piece_columns);
    for (size_t i = 0; i < lane->slices.count; i++) {
        const struct tr_lane_slice *slice = &lane->slices.items[i];
        struct tr_value gap = tr_integer_value(slice->start - (i ? slice[-1].start : 0));
        for (size_t part = 0; part < TR_CAUSES; part++) {
            if (!slice->parts[part])
                continue;
            bool tells_summary = gap.present && slice->pieces > 1;
            TR_TABLE_ADD(report, table, gap, tr_integer_value(slice->parts[part]),
                         tr_count_value((size_t)lane->kind * TR_CAUSES + part),
                         gap.present ? name_of(report, study, lane, slice->name) : TR_NULL,
                         tells_summary ? tr_count_value(slice->pieces) : TR_NULL,
                         tells_summary ? tr_integer_value(slice->end - slice->start) : TR_NULL);
            gap = TR_NULL;
        }
    }
    return table;
}

static struct tr_str title_of(struct tr_report *report, const struct tr_triage *triage,
                              const struct tr_lane *lane) {
    const struct tr_trace *trace = &triage->study->trace;
    struct tr_str gpu = tr_name_gpu(report, trace, lane->gpu);
    if (lane->kind == TR_GPU_LANE)
        return tr_report_printf(report, "GPU %.*s", TR_STR_ARGS(gpu));
    if (lane->kind != TR_THREAD_LANE) {
        const char *what = lane->kind == TR_STEP_LANE ? "Steps" : "Critical path";
        return triage->wall.devices.count > 1
                   ? tr_report_printf(report, "%s of GPU %.*s", what, TR_STR_ARGS(gpu))
                   : tr_str_of(what);
    }
    int64_t id = tr_trace_thread(trace, lane->thread).tid;
    const char *task =
        triage->schedule.host.threads[lane->thread].runs_backward ? " (backward)" : "";
    return id < 0 ? tr_report_printf(report, "Host thread%s", task)
                  : tr_report_printf(report, "Host thread %" PRId64 "%s", id, task);
}

void tr_chart_timeline(struct tr_report *report, const struct tr_triage *triage) {
    static const char *const roles[] = {"steps", "gpu", "host", "path"};
    struct tr_table *table = TR_TABLE_NEW(report, lane_columns);
    tr_lanes lanes = {0};
    report->failed |= !tr_find_lanes(triage, &lanes);
    for (size_t i = 0; i < lanes.count; i++) {
        const struct tr_lane *lane = &lanes.items[i];
        if (lane->slices.count)
            TR_TABLE_ADD(report, table, tr_text_value(title_of(report, triage, lane)),
                         tr_words_value(roles[lane->kind]),
                         tr_table_value(slice_table(report, triage->study, lane)));
    }
    tr_lanes_free(&lanes);
    tr_report_heading(report, TR_TIMELINE_HEADING);
    tr_report_note(
        report,
        "The wall time above, in order. The GPU's lane shows what it does, or why it "
        "idles. The host's lanes show where each thread is, and the critical path is the "
        "chain that made each step as long as it was. Times count from the %s first "
        "event. Where events are too many, a column shows their shares.",
        triage->study->files.count ? "file's own" : "trace's");
    tr_report_chart(report, TR_TIMELINE, table, kind_table(report));
    if (triage->wall.devices.count > TR_MOST_DRAWN_DEVICES)
        tr_report_note(report, "Only the first %d devices are drawn; --device chooses others.",
                       TR_MOST_DRAWN_DEVICES);
}
