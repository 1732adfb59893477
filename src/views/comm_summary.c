#include "comm_summary.h"

#include "alignment.h"
#include "tracer/views/work_tables.h"

enum {
    MOST_ROWS_SHOWN = 8
};

static const struct tr_column size_columns[] = {
    {"kind", "Kind", TR_WORDS, "Such as all_reduce; unknown if nothing tells"},
    {"group", "Group", TR_NAME, "The process group"},
    {"group_size", "Ranks", TR_COUNTED,
     "As recorded; else the world's size, or the ranks that have it. Null if most traces lack it"},
    {"bytes", "Bytes", TR_COUNTED, "Of each, as nccl-tests counts them"},
    {"count", "Count", TR_COUNTED, "The collectives; one that is matched across ranks counts once"},
    {"calls", NULL, TR_COUNTED, "Their runs, on all ranks"},
    {"time_us", "Time", TR_TIME, "The sum of those runs, waiting included"},
    {"wait_us", "Wait", TR_TIME, "The ranks' waits in the matched ones; null if none is matched"},
    {"transfer_us", NULL, TR_TIME, "The sum of the matched ones' transfers"},
    {"min_us", "Fastest", TR_TIME, "The shortest run"},
    {"algbw_gb_per_s", "Alg GB/s", TR_REAL,
     "Bytes over the mean transfer; if none is matched, over the mean run"},
    {"busbw_gb_per_s", "Bus GB/s", TR_REAL, "That times the kind's factor, as in nccl-tests"},
    {"bandwidth_is_lower_bound", NULL, TR_FLAG,
     "Whether both are from runs that may include waiting"},
};

static const struct tr_column exposed_columns[] = {
    {"kind", "Kind", TR_WORDS,
     "Such as all_reduce; other for work that runs under a collective's op and is none itself"},
    {"group", "Group", TR_NAME, "The process group"},
    {"phase", "Phase", TR_WORDS, "As in analyze --by phase; null if it has none"},
    {"exposed_us", "Exposed", TR_TIME, "Its time outside compute"},
    {"percent", "Share", TR_PERCENT, "Of all exposed communication"},
    {"calls", "Calls", TR_COUNTED, "Its runs, on all ranks"},
    {"comm_us", "Total", TR_TIME, "The sum of those runs, hidden or not"},
};

static const struct tr_column stage_columns[] = {
    {"pipeline", "Pipeline", TR_NUMBER, "From 0, in the order of their first stages' ranks"},
    {"stage", "Stage", TR_NUMBER, "From 0, among the ranks that were given"},
    {"rank", "Rank", TR_NUMBER, "Its number"},
    {"bubble_percent", "Bubble", TR_PERCENT, "The share of the window in which it has no work"},
    {"bubble_us", "Idle", TR_TIME, "The window less its busy time"},
    {"busy_us", "Busy", TR_TIME, "The union of its work in the passes, without its messages"},
    {"window_us", "Window", TR_TIME, "In which any stage is in its forward and backward passes"},
    {"messages", "Messages", TR_COUNTED, "Its sends and receives"},
};

static const struct tr_column summary_fields[] = {
    {"collective_summary", NULL, TR_TABLE, "The collectives by kind, group and size",
     TR_COLUMNS_OF(size_columns)},
    {"exposed_comm", NULL, TR_TABLE, "Exposed communication by collective and phase",
     TR_COLUMNS_OF(exposed_columns)},
};
const struct tr_columns tr_comm_summary_fields = TR_COLUMNS(summary_fields);

static const struct tr_column stage_fields[] = {
    {"pipeline_stages", NULL, TR_TABLE, "Each stage's bubble; empty if the job is no pipeline",
     TR_COLUMNS_OF(stage_columns)},
};
const struct tr_columns tr_stage_fields = TR_COLUMNS(stage_fields);

static void add_size(struct tr_report *report, struct tr_table *table,
                     const struct tr_size_sum *sum) {
    int64_t time = sum->measured ? sum->transfer : sum->time;
    double runs = (double)(sum->measured ? sum->measured : sum->calls);
    bool has_rate = time > 0 && sum->bytes >= 0;
    double rate = has_rate ? (double)sum->bytes * runs / (double)time : 0;
    TR_TABLE_ADD(report, table, tr_words_value(tr_comm_kind_name(sum->kind)),
                 tr_optional_text(sum->group), tr_known_value(sum->group_size),
                 tr_known_value(sum->bytes), tr_count_value(sum->count), tr_count_value(sum->calls),
                 tr_integer_value(sum->time), sum->measured ? tr_integer_value(sum->wait) : TR_NULL,
                 sum->measured ? tr_integer_value(sum->transfer) : TR_NULL,
                 tr_integer_value(sum->shortest), has_rate ? tr_real_value(rate) : TR_NULL,
                 has_rate && sum->kind && sum->group_size > 0
                     ? tr_real_value(rate * tr_bus_factor(sum->kind, sum->group_size))
                     : TR_NULL,
                 has_rate ? tr_integer_value(!sum->measured) : TR_NULL);
}

static void add_sizes(struct tr_report *report, const struct tr_comm_summary *summary) {
    struct tr_table *table = TR_TABLE_NEW(report, size_columns);
    size_t measured = 0, bounded = 0;
    for (size_t i = 0; i < summary->sizes.count; i++) {
        add_size(report, table, &summary->sizes.items[i]);
        measured += summary->sizes.items[i].measured > 0;
        bounded += !summary->sizes.items[i].measured && summary->sizes.items[i].bytes >= 0;
    }
    tr_report_table(report, &tr_comm_summary_fields, "collective_summary", table);
    if (!summary->sizes.count)
        return;
    tr_report_heading(report, "Collective totals, by kind, group and size");
    tr_show_top(report, table, MOST_ROWS_SHOWN, "row", "the JSON has all");
    if (!measured)
        tr_report_note(report, "A rank's time includes waiting for the others%s.",
                       bounded ? ", so each bandwidth is a lower bound" : "");
    else
        tr_report_note(
            report, "Time and Wait are summed over the ranks.%s",
            bounded ? " A row without Wait is not matched, so its bandwidth is a lower bound."
                    : "");
}

static void add_exposures(struct tr_report *report, const struct tr_comm_summary *summary) {
    struct tr_table *table = TR_TABLE_NEW(report, exposed_columns);
    for (size_t i = 0; i < summary->exposures.count; i++) {
        const struct tr_exposed_sum *sum = &summary->exposures.items[i];
        TR_TABLE_ADD(report, table, tr_words_value(tr_comm_kind_name(sum->kind)),
                     tr_optional_text(sum->group),
                     tr_words_value(sum->phase ? tr_phase_name(sum->phase) : NULL),
                     tr_integer_value(sum->exposed),
                     tr_percent_value(sum->exposed, summary->exposed), tr_count_value(sum->calls),
                     tr_integer_value(sum->time));
    }
    if (summary->outside_calls)
        TR_TABLE_ADD(report, table, tr_words_value("other"), TR_NULL, TR_NULL,
                     tr_integer_value(summary->outside_calls),
                     tr_percent_value(summary->outside_calls, summary->exposed), TR_NULL, TR_NULL);
    tr_report_table(report, &tr_comm_summary_fields, "exposed_comm", table);
    if (!summary->exposed)
        return;
    tr_report_heading(report, TR_EXPOSURE_HEADING);
    tr_show_top(report, table, MOST_ROWS_SHOWN, "row", "the JSON has all");
}

void tr_view_comm_summary(struct tr_report *report, const struct tr_comm_summary *summary) {
    add_sizes(report, summary);
    add_exposures(report, summary);
}

static void add_stages(struct tr_report *report, const struct tr_rank_set *job,
                       tr_pipeline_stages stages) {
    struct tr_table *table = TR_TABLE_NEW(report, stage_columns);
    for (size_t i = 0; i < stages.count; i++) {
        const struct tr_pipeline_stage *stage = &stages.items[i];
        int64_t idle = TR_MAX(stage->window - stage->busy, 0);
        TR_TABLE_ADD(
            report, table, tr_integer_value(stage->pipeline), tr_integer_value(stage->number),
            tr_integer_value(job->ranks[stage->rank].number), tr_percent_value(idle, stage->window),
            tr_integer_value(idle), tr_integer_value(stage->busy), tr_integer_value(stage->window),
            tr_count_value(stage->messages));
    }
    tr_report_table(report, &tr_stage_fields, "pipeline_stages", table);
    if (stages.count) {
        tr_report_heading(report, "Pipeline stages");
        tr_show_top(report, table, TR_MOST_RANKS_SHOWN, "stage", "the JSON has all");
        tr_report_note(report, "More micro-batches shrink the bubble that all stages have. If "
                               "bubbles differ, the stage with the smallest has the most work.");
    }
}

void tr_view_job_summaries(struct tr_report *report, const struct tr_rank_set *job,
                           tr_pipeline_stages stages) {
    struct tr_comm_summary summary = {0};
    report->failed |= !tr_sum_job(job, &summary);
    add_stages(report, job, stages);
    tr_view_comm_summary(report, &summary);
    tr_comm_summary_free(&summary);
}
