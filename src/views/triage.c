/* Each device's time, its steps and its gaps, and the order of all sections. */
#include "tracer/analysis/exposure.h"
#include "tracer/analysis/filter.h"
#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/flame.h"
#include "tracer/views/overview.h"
#include "tracer/views/work_tables.h"
#include "triage_parts.h"

enum {
    MOST_STEPS = 8
};

static const struct {
    const char *key, *title;
} idle_words[TR_IDLE_CAUSES] = {{"python", "Python or untraced"},
                                {"op_dispatch", "op dispatch"},
                                {"launch_calls", "launch calls"},
                                {"sync", "waiting on a sync"},
                                {"kernel_gaps", "kernel-to-kernel gaps"},
                                {"unknown", "unknown, since no launch was recorded"},
                                {"unrecorded_work", "work that was not recorded"}};

#define UNION_COLUMNS                                                                              \
    {"span_us", "Span", TR_TIME, "From the first work's start to the last's end"},                 \
        {"busy_us", "Busy", TR_TIME, "The union of all work"},                                     \
        {"idle_us", "Idle", TR_TIME, "Span less busy"},                                            \
        {"compute_us", "Compute", TR_TIME,                                                         \
         "The union of kernels and memsets that are not communication"},                           \
        {"exposed_comm_us", "Exposed comm", TR_TIME, "Communication outside compute"},             \
        {"exposed_memcpy_us", "Exposed copy", TR_TIME, "Copies outside both"},                     \
        {"comm_us", NULL, TR_TIME, "The union of communication"},                                  \
        {"memcpy_us", NULL, TR_TIME, "The union of copies"}, {                                     \
        "comm_launches", NULL, TR_COUNTED, "Communication kernels"                                 \
    }
#define UNION_VALUES(u)                                                                            \
    tr_integer_value(tr_span_time(u)), tr_integer_value((u)->busy.length),                         \
        tr_integer_value(tr_idle_time(u)), tr_integer_value((u)->compute.length),                  \
        tr_integer_value(tr_exposed_comm(u)),                                                      \
        tr_integer_value((u)->busy.length - (u)->compute_or_comm.length),                          \
        tr_integer_value((u)->comm.length), tr_integer_value((u)->copies.length),                  \
        tr_count_value((u)->collectives)

#define PROCESS_COLUMNS                                                                            \
    {"rank", NULL, TR_NUMBER, "The rank of the device's process"}, {                               \
        "process", "Process", TR_NAME, "The device's process, if the study has several"            \
    }
#define PROCESS_VALUES(trace, gpu) rank_of(trace, gpu), process_name(trace, gpu)

static const struct tr_column idle_columns[] = {
    {"cause", NULL, TR_WORDS, "What the launching thread was doing"},
    {"percent", "Share", TR_PERCENT, "Of the idle time"},
    {"time_us", "Time", TR_TIME, "Idle time with this cause"},
    {NULL, "Cause", TR_WORDS, "What the launching thread was doing"},
};

static const struct tr_column device_columns[] = {
    {"device", "GPU", TR_NUMBER, "Its number in the trace"},
    UNION_COLUMNS,
    {"idle", NULL, TR_TABLE, "Its idle time by cause", TR_COLUMNS_OF(idle_columns)},
    PROCESS_COLUMNS,
};

static const struct tr_column step_columns[] = {
    {"device", "GPU", TR_NUMBER, "Its number in the trace"},
    {"step", "Step", TR_NUMBER, "As --step takes it"},
    UNION_COLUMNS,
    PROCESS_COLUMNS,
    {"wall_us", NULL, TR_TIME,
     "From the end of the step before to the end of its range and of its work"},
    {"critical_gpu_us", NULL, TR_TIME, "The GPU work on its critical path"},
    {"incomplete", NULL, TR_FLAG, "Whether the trace lacks some of its work"},
    {"outlier", NULL, TR_FLAG, "Whether it is far from the median step of its device and batch"},
    {"differs_in", NULL, TR_WORDS, "An outlier's cause that is furthest from its median"},
    {"difference_us", NULL, TR_TIME_CHANGE, "By how much"},
    {"breakdown", NULL, TR_TABLE, "Its wall time by cause", &tr_cause_columns},
    {"phase", NULL, TR_WORDS, "Of a server's step: prefill, decode, mixed, draft or empty"},
    {"requests", NULL, TR_COUNTED, "The requests in it"},
    {"tokens", NULL, TR_COUNTED, "Their new tokens"},
    {"kv_tokens", NULL, TR_COUNTED, "The sum of their KV lengths"},
    {"kv_length", NULL, TR_REAL, "Their mean KV length"},
};

static const struct tr_column shown_step_columns[] = {
    {NULL, "Process", TR_NAME, "The device's process, if the study has several"},
    {NULL, "GPU", TR_NUMBER, "Its number in the trace"},
    {NULL, "Step", TR_NUMBER, "As --step takes it"},
    {NULL, "Phase", TR_WORDS, "Of a server's step"},
    {NULL, "Tokens", TR_COUNTED, "The new tokens in it"},
    {NULL, "Wall", TR_TIME,
     "From the end of the step before to the end of its range and of its work"},
    {NULL, "Compute", TR_TIME, "The part in which the GPU computes"},
    {NULL, "Exposed comm", TR_TIME, "The part in which it only communicates"},
    {NULL, "Exposed copy", TR_TIME, "The part in which it only copies"},
    {NULL, "Idle", TR_TIME, "The rest"},
    {NULL, "Remark", TR_WORDS, "How it differs from the median step"},
};

static const struct tr_column gap_columns[] = {
    {"device", "GPU", TR_NUMBER, "Its number in the trace"},
    {"time_us", "Gap", TR_TIME, "Its length"},
    {"start_us", NULL, TR_TIME, "From the device's first work"},
    {NULL, "At", TR_TIME, "From the trace's first event, as --window counts"},
    {"cause", NULL, TR_WORDS, "The cause of most of it"},
    {NULL, "Mostly", TR_WORDS, "The cause of most of it"},
    {"host_op", NULL, TR_NAME, "The op that was open at its middle"},
    {"next_kernel", NULL, TR_NAME, "The work that ended it"},
    PROCESS_COLUMNS,
    {"wall_cause", NULL, TR_WORDS,
     "The cause of most of it, among those of the breakdown; null if it lies outside wall time"},
    {"range", "Under", TR_NAME, "The outermost range around the longest stretch with that cause"},
    {"op", "In", TR_NAME, "The innermost op or call there"},
    {"python_line", "Python", TR_NAME, "With --stacks, the Python line there"},
    {"window_us", NULL, TR_TIME, "Its start from the trace's first event, as --window counts"},
};

static const struct tr_column launch_columns[] = {
    {"median_latency_us", "Launch latency, median", TR_TIME,
     "To the work's start, from when it is launched and its stream is free"},
    {"p95_latency_us", "Launch latency, 95th percentile", TR_TIME, "Likewise"},
    {"mean_queue_depth", "Queue depth, mean", TR_REAL,
     "Work that is launched and not started, over time"},
    {"max_queue_depth", "Queue depth, most", TR_COUNTED, "On one device"},
    {"short_kernels", NULL, TR_COUNTED, "Kernels under the threshold"},
    {"short_kernel_us", NULL, TR_TIME, "The sum of their durations"},
    {"short_under_us", NULL, TR_TIME, "The threshold"},
    {NULL, "Short kernels", TR_WORDS, "Kernels under the threshold"},
};

static const struct tr_column copy_columns[] = {
    {"direction", "Direction", TR_WORDS, "HtoD, DtoH, DtoD, PtoP, HtoH or other"},
    {"launches", "Copies", TR_COUNTED, "Their number"},
    {"time_us", "Total", TR_TIME, "The sum of their durations"},
    {"bytes", "Bytes", TR_COUNTED, "Of those that record them"},
    {"gb_per_s", "GB/s", TR_REAL, "Those bytes over those copies' time"},
};

static const struct tr_column fields[] = {

    {"devices", NULL, TR_TABLE, "How each device's time divides", TR_COLUMNS_OF(device_columns)},
    {"steps", NULL, TR_TABLE, "The same for the work of each step", TR_COLUMNS_OF(step_columns)},
    {"idle", NULL, TR_TABLE, "The idle time of all devices by cause", TR_COLUMNS_OF(idle_columns)},
    {"gaps", NULL, TR_TABLE, "Each device's longest gaps", TR_COLUMNS_OF(gap_columns)},
    {"launch", NULL, TR_RECORD, "How work reaches the GPU", TR_COLUMNS_OF(launch_columns)},
    {"copies", NULL, TR_TABLE, "Copies by direction", TR_COLUMNS_OF(copy_columns)},
};
const struct tr_columns tr_timeline_fields = TR_COLUMNS(fields);

const struct tr_outline tr_triage_outline = {
    .command = "triage",
    .always = TR_FIELD_GROUPS(TR_TRIAGE_FIELDS),
};

static void add_table(struct tr_report *report, const char *key, const struct tr_table *table,
                      size_t limit) {
    tr_report_table(report, &tr_timeline_fields, key, table);
    if (table && table->row_count)
        tr_show_top(report, table, limit, "row", "the JSON has all");
}

static struct tr_table *idle_table(struct tr_report *report, const int64_t *idle, int64_t total) {
    struct tr_table *table = TR_TABLE_NEW(report, idle_columns);
    for (size_t cause = 0; cause < TR_IDLE_CAUSES; cause++) {
        if (cause < TR_IDLE_UNKNOWN || idle[cause])
            TR_TABLE_ADD(report, table, tr_words_value(idle_words[cause].key),
                         tr_percent_value(idle[cause], total), tr_integer_value(idle[cause]),
                         tr_words_value(idle_words[cause].title));
    }
    return table;
}

static struct tr_value rank_of(const struct tr_trace *trace, struct tr_gpu gpu) {
    int64_t rank = tr_trace_process(trace, gpu.process).rank;
    return tr_known_value(rank);
}

static struct tr_value process_name(const struct tr_trace *trace, struct tr_gpu gpu) {
    return tr_optional_text(tr_text(trace, tr_trace_process(trace, gpu.process).name));
}

static struct tr_value remark_on(struct tr_report *report, const struct tr_tile *tile) {
    if (!tile->is_outlier && tile->causes[TR_CAUSE_NO_REQUESTS])
        return tr_text_value(
            tr_report_printf(report, "waits %s for requests",
                             tr_format_time(tile->causes[TR_CAUSE_NO_REQUESTS]).text));
    if (!tile->is_outlier)
        return tr_words_value(tile->is_incomplete ? "incomplete"
                              : tile->is_fragment ? "cut by the filter"
                                                  : NULL);
    return tr_text_value(tr_report_printf(
        report, "outlier: %s %s of %s", tr_format_time(llabs(tile->difference)).text,
        tile->difference < 0 ? "less" : "more", tr_cause_title(tile->differs_in)));
}

static struct tr_value phase_value(const struct tr_batch *batch) {
    return tr_words_value(batch->phase ? tr_phase_name(batch->phase) : NULL);
}

static void show_step(struct tr_report *report, struct tr_table *table,
                      const struct tr_triage *triage, const struct tr_tile *tile) {
    const int64_t *causes = tile->causes;
    const struct tr_step *step = &triage->study->steps.items[tile->step];
    int64_t length = tile->end - tile->start;
    struct tr_gpu gpu = triage->wall.devices.items[tile->device].all->gpu;
    TR_TABLE_ADD(report, table, process_name(&triage->study->trace, gpu),
                 tr_integer_value(gpu.number), tr_integer_value(step->number),
                 phase_value(&step->batch), tr_known_value(step->batch.tokens),
                 tr_integer_value(length), tr_integer_value(causes[TR_CAUSE_COMPUTE]),
                 tr_integer_value(causes[TR_CAUSE_COMMUNICATION]),
                 tr_integer_value(causes[TR_CAUSE_COPY]),
                 tr_integer_value(length - causes[TR_CAUSE_COMPUTE] -
                                  causes[TR_CAUSE_COMMUNICATION] - causes[TR_CAUSE_COPY]),
                 remark_on(report, tile));
}

static void add_steps(struct tr_report *report, const struct tr_triage *triage) {
    static const struct tr_unions no_work;
    const struct tr_wall_time *wall = &triage->wall;
    struct tr_table *steps = TR_TABLE_NEW(report, step_columns),
                    *shown = TR_TABLE_NEW(report, shown_step_columns),
                    *later_outliers = TR_TABLE_NEW(report, shown_step_columns);
    for (size_t i = 0, count = 0; i < wall->tiles.count; i++) {
        const struct tr_tile *tile = &wall->tiles.items[i];
        const struct tr_unions *unions = tile->launched ? tile->launched : &no_work;
        if (tile->step == TR_NONE)
            continue;
        struct tr_gpu gpu = wall->devices.items[tile->device].all->gpu;
        const struct tr_batch *batch = &triage->study->steps.items[tile->step].batch;
        TR_TABLE_ADD(
            report, steps, tr_integer_value(gpu.number),
            tr_integer_value(triage->study->steps.items[tile->step].number), UNION_VALUES(unions),
            PROCESS_VALUES(&triage->study->trace, gpu), tr_integer_value(tile->end - tile->start),
            tr_integer_value(triage->path.gpu_times[i]), tr_integer_value(tile->is_incomplete),
            tr_integer_value(tile->is_outlier),
            tr_words_value(tile->is_outlier ? tr_cause_name(tile->differs_in) : NULL),
            tile->is_outlier ? tr_integer_value(tile->difference) : TR_NULL,
            tr_table_value(tr_cause_table(report, tile->causes, tile->end - tile->start, 1)),
            phase_value(batch), tr_known_value(batch->requests), tr_known_value(batch->tokens),
            tr_known_value(batch->kv_tokens),
            tr_ratio_value((double)batch->kv_tokens, (double)batch->requests));
        show_step(report, shown, triage, tile);
        if (count++ >= MOST_STEPS && tile->is_outlier)
            show_step(report, later_outliers, triage, tile);
    }
    tr_report_table(report, &tr_timeline_fields, "steps", steps);
    if (!shown || !shown->row_count)
        return;
    tr_report_heading(report, "Steps");
    tr_report_caption(report, "Each step's wall time, and how it divides.");
    tr_show_top(report, shown, MOST_STEPS, "step", "the JSON has all");
    if (later_outliers && later_outliers->row_count) {
        tr_report_note(report, "Among the later steps, these stand out:");
        tr_show_top(report, later_outliers, MOST_STEPS, "outlier", "the JSON has all");
    }
}

static void add_devices(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_timeline *timeline = &triage->schedule.kept;
    struct tr_table *devices = TR_TABLE_NEW(report, device_columns);
    for (size_t i = 0; i < timeline->devices.count; i++) {
        const struct tr_device_time *device = &timeline->devices.items[i];
        TR_TABLE_ADD(
            report, devices, tr_integer_value(device->gpu.number), UNION_VALUES(&device->unions),
            tr_table_value(idle_table(report, device->idle, tr_idle_time(&device->unions))),
            PROCESS_VALUES(&triage->study->trace, device->gpu));
    }
    add_table(report, "devices", devices, SIZE_MAX);
    if (triage->span - triage->wall.total > triage->span / 10)
        tr_report_note(report, "The span is longer than wall time, since it also holds work before "
                               "or after the steps, and waits for it.");
}

static bool is_in_wall_time(const struct tr_wall_time *wall, size_t device,
                            const struct tr_gap *gap) {
    const struct tr_tile *tiles = wall->tiles.items + wall->devices.items[device].first;
    int64_t middle = gap->start + gap->length / 2;
    size_t at = 0, count = wall->devices.items[device].count;
    TR_BISECT(at, count, tiles[at].end <= middle);
    return at < count && tiles[at].start <= middle;
}

static void add_gap(struct tr_report *report, struct tr_table *table,
                    const struct tr_triage *triage, size_t place, const struct tr_gap *gap) {
    const struct tr_study *study = triage->study;
    const struct tr_trace *trace = &study->trace;
    const struct tr_device_time *device = &triage->schedule.kept.devices.items[place];
    const struct tr_span *launch = tr_launch_span(study, gap->work);
    uint32_t op =
        launch ? tr_op_open_at(study, launch->thread, gap->start + gap->length / 2) : TR_NONE;
    struct tr_gap_story story =
        tr_tell_gap(&triage->schedule, triage->wall.devices.items[place].main_thread, gap);
    bool counts = is_in_wall_time(&triage->wall, place, gap);
    struct tr_value at =
        tr_integer_value(gap->start - tr_window_origin(study, triage->window_origins,
                                                       tr_work_span(study, gap->work)));
    TR_TABLE_ADD(
        report, table, tr_integer_value(device->gpu.number), tr_integer_value(gap->length),
        tr_integer_value(gap->start - device->unions.start), at,
        tr_words_value(idle_words[gap->cause].key),
        tr_words_value(counts ? tr_cause_title(story.cause) : "(outside the steps)"),
        op == TR_NONE ? TR_NULL : tr_text_value(tr_text(trace, trace->ops.items[op].span.name)),
        tr_text_value(tr_text(trace, tr_work_span(study, gap->work)->name)),
        PROCESS_VALUES(trace, device->gpu),
        tr_words_value(counts ? tr_cause_name(story.cause) : NULL),
        tr_optional_text(tr_text(trace, story.range)), tr_optional_text(tr_text(trace, story.op)),
        tr_optional_text(tr_text(trace, story.python_line)), at);
}

/* People have the breakdown of wall time in place of `idle`. */
static void add_idle(struct tr_report *report, const struct tr_triage *triage) {
    struct tr_table *gaps = TR_TABLE_NEW(report, gap_columns);
    for (size_t i = 0; i < triage->schedule.kept.devices.count; i++) {
        const struct tr_gap *longest = triage->schedule.kept.devices.items[i].gaps;
        for (size_t k = 0; k < TR_LONGEST_GAPS && longest[k].length; k++)
            add_gap(report, gaps, triage, i, &longest[k]);
    }
    tr_report_table(report, &tr_timeline_fields, "idle",
                    triage->judgement.verdict
                        ? idle_table(report, triage->idle, triage->span - triage->busy)
                        : TR_TABLE_NEW(report, idle_columns));
    if (gaps && gaps->row_count) {
        tr_report_heading(report, TR_GAPS_HEADING);
        tr_report_caption(
            report, "Stretches in which a GPU ran nothing, and where the host was meanwhile.");
    }
    add_table(report, "gaps", gaps, 2 * (size_t)TR_LONGEST_GAPS);
}

static void add_launches(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_launch_stats *stats = &triage->launches;
    const struct tr_tally *brief = &stats->short_kernels;
    bool any = stats->launched > 0;
    struct tr_str words = tr_report_printf(
        report, "%s of %s under %s, with %s of GPU time", tr_format_count(brief->launches).text,
        tr_format_count(stats->kernels).text, tr_format_time(triage->options.short_kernel).text,
        tr_format_percent(tr_share_value(triage->study, brief->time)).text);
    struct tr_table *record = TR_RECORD_NEW(
        report, launch_columns, any ? tr_integer_value(stats->median_latency) : TR_NULL,
        any ? tr_integer_value(stats->p95_latency) : TR_NULL,
        any ? tr_real_value(stats->mean_queue) : TR_NULL,
        any ? tr_count_value(stats->longest_queue) : TR_NULL, tr_count_value(brief->launches),
        tr_integer_value(brief->time), tr_integer_value(triage->options.short_kernel),
        tr_text_value(words));
    struct tr_table *copies = TR_TABLE_NEW(report, copy_columns);
    for (const struct tr_copy_stats *way = stats->copies; way < stats->copies + TR_DIRECTIONS;
         way++) {
        if (way->copies)
            TR_TABLE_ADD(report, copies, tr_words_value(way->direction),
                         tr_count_value(way->copies), tr_integer_value(way->time),
                         way->bytes > 0 && way->bytes < 9e18 ? tr_integer_value((int64_t)way->bytes)
                                                             : TR_NULL,
                         way->sized_time ? tr_real_value(way->bytes / (double)way->sized_time)
                                         : TR_NULL);
    }
    tr_report_field(report, &tr_timeline_fields, "launch", tr_table_value(record));
    if (triage->judgement.verdict) {
        tr_report_heading(report, TR_LAUNCHES_HEADING);
        tr_report_facts(report, record);
    }
    add_table(report, "copies", copies, SIZE_MAX);
}

void tr_view_triage_sections(struct tr_report *report, const struct tr_triage *triage,
                             const struct tr_group *chosen) {
    tr_view_source(report, triage->study);
    tr_view_selection(report, triage->study, chosen ? tr_text_value(chosen->name) : TR_NULL);
    tr_view_header(report, triage->study);
    tr_view_status(report);
    report->place = (struct tr_place){TR_ANYWHERE, TR_VERDICT_ORDER};
    const struct tr_table *breakdown = tr_view_answer(report, triage);

    report->place = (struct tr_place){TR_ANYWHERE, TR_FINDINGS_ORDER};
    const struct tr_table *findings = tr_view_findings(report, triage, chosen);
    size_t blocks = report->blocks.count;
    report->place.screen_order = TR_BATCHES_ORDER;
    struct tr_batch_tables batches = tr_view_batches(report, &triage->batches);
    report->place = (struct tr_place){TR_ON_SCREEN, TR_TIMELINE_ORDER};
    if (triage->judgement.verdict && triage->options.is_drawn)
        tr_chart_timeline(report, triage);
    report->place = (struct tr_place){TR_ANYWHERE, TR_STEPS_ORDER};
    if (triage->judgement.verdict)
        tr_report_heading(report, "GPU activity, from its first work to its last");
    add_devices(report, triage);
    add_steps(report, triage);
    report->place = (struct tr_place){0};
    add_idle(report, triage);
    tr_view_host_side(report, triage);
    add_launches(report, triage);
    tr_view_comm_summary(report, &triage->comm);
    if (chosen) /* people who go into one op have seen the model's tables */
        report->blocks.count = blocks;
    tr_view_triage_ops(report, triage, chosen);
    report->place = (struct tr_place){TR_ON_SCREEN, TR_FLAME_ORDER};
    if (!chosen)
        tr_view_flame(report, &triage->flame, TR_GPU_FLAME, false);
    report->place = (struct tr_place){0};
    tr_report_sheet(report, "findings", findings);
    tr_report_sheet(report, "breakdown", breakdown);
    tr_report_sheet(report, "phases", batches.phases);
    tr_report_sheet(report, "batches", batches.batches);
}

void tr_view_triage(struct tr_report *report, const struct tr_triage *triage,
                    const struct tr_group *chosen) {
    report->command = tr_triage_outline.command;
    tr_report_say(report, TR_TITLE, TR_STR("tracer triage"), TR_STR(""));
    tr_view_triage_sections(report, triage, chosen);
}
