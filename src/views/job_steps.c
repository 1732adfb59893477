/* A job's steps: each one's slowest rank, and how the mean step divides on each rank. */
#include "alignment.h"
#include "cause_bars.h"
#include "stragglers.h"
#include "tracer/views/work_tables.h"

#include <inttypes.h>

enum {
    MOST_STEPS_SHOWN = 12,
    MOST_BARS = 64
};

static const struct tr_column step_columns[] = {
    {"step", "Step", TR_NUMBER, "Its number"},
    {"cycle", "Cycle", TR_NUMBER, "Its profiling cycle, from 0, if there are several"},
    {"wall_us", "Wall", TR_TIME, "Its wall time"},
    {"slowest_rank", "Slowest", TR_NUMBER,
     "The rank that the others waited for most. Null if all are level"},
    {"lateness_us", "Late by", TR_TIME, "How much longer the median rank waited, outside compute"},
    {"stands_out", NULL, TR_FLAG,
     "Whether that is well over the spread of the other ranks in this step"},
    {"spent_on", "Spent on", TR_WORDS,
     "If it stands out, where its extra time went: gpu_work, input or host"},
};

static const struct tr_column cause_columns[] = {
    {"cause", "Cause", TR_WORDS, "As in triage's breakdown"},
    {"time_us", "Time", TR_TIME, "Its time in the mean step"},
    {"percent", "Share", TR_PERCENT, "Its share of the step"},
};

static const struct tr_column wall_columns[] = {
    {"rank", "Rank", TR_NUMBER, "Its number"},
    {"steps", NULL, TR_COUNTED, "Its steps. With none, the figures cover the span of its work"},
    {"wall_us", "Wall", TR_TIME, "Its mean step"},
    {"compute_us", "Compute", TR_TIME, "The part in which it computes"},
    {"communication_us", "Comm", TR_TIME, "Only communicates, waiting included"},
    {"copy_us", "Copy", TR_TIME, "Only copies"},
    {"input_us", "Input", TR_TIME, "Idles while the host is in the data loader"},
    {"host_us", "Host", TR_TIME, "Idles while the host does anything else"},
    {"device_gaps_us", "Gaps", TR_TIME, "Idles though its next work was launched"},
    {"set_aside_us", "Other", TR_TIME, "Idles for the profiler, or for an unknown reason"},
    {NULL, "Wait", TR_TIME,
     "Its waiting for other ranks. That lies within Comm, or is hidden under Compute"},
    {"breakdown", NULL, TR_TABLE, "The same by cause", TR_COLUMNS_OF(cause_columns)},
};

static const struct tr_column fields[] = {
    {"steps", NULL, TR_TABLE, "The steps with collectives to compare", TR_COLUMNS_OF(step_columns)},
    {"wall_time", NULL, TR_TABLE, "How the mean step divides on each rank with GPU work",
     TR_COLUMNS_OF(wall_columns)},
};
const struct tr_columns tr_job_step_fields = TR_COLUMNS(fields);

static void add_steps(struct tr_report *report, const struct tr_rank_set *job,
                      const struct tr_straggling *found) {
    static const char *const spendings[TR_SPENDINGS] = {[TR_SPENT_WORKING] = "gpu_work",
                                                        [TR_SPENT_ON_INPUT] = "input",
                                                        [TR_SPENT_ON_HOST] = "host"};
    struct tr_table *table = TR_TABLE_NEW(report, step_columns);
    bool has_cycles = found->steps.count && found->steps.items[found->steps.count - 1].step->cycle;
    for (size_t i = 0; i < found->steps.count; i++) {
        const struct tr_slowest_rank *row = &found->steps.items[i];
        TR_TABLE_ADD(report, table, tr_integer_value(row->step->number),
                     has_cycles ? tr_count_value(row->step->cycle) : TR_NULL,
                     tr_integer_value(row->step->end - row->step->start),
                     row->rank == TR_NONE ? TR_NULL
                                          : tr_integer_value(job->ranks[row->rank].number),
                     tr_integer_value(row->lateness), tr_integer_value(row->stands_out),
                     tr_words_value(row->stands_out ? spendings[row->mostly] : NULL));
    }
    tr_report_table(report, &tr_job_step_fields, "steps", table);
    if (found->steps.count) {
        tr_report_heading(report, "Each step's slowest rank");
        tr_show_top(report, table, MOST_STEPS_SHOWN, "step", "the JSON has all");
    }
}

static void add_rank(struct tr_report *report, struct tr_table *table, const struct tr_rank *rank,
                     const struct tr_rank_wait *wait) {
    const struct tr_rank_profile *profile = &rank->profile;
    size_t steps = TR_MAX(profile->steps.count, 1);
    int64_t limits[TR_LIMITS] = {0};
    struct tr_table *causes = TR_TABLE_NEW(report, cause_columns);
    for (enum tr_cause cause = 0; cause < TR_CAUSES; cause++) {
        int64_t time = profile->causes[cause], *limit = &limits[tr_limit_of_cause(cause)];
        *limit = tr_capped_sum(*limit, time);
        if (time)
            TR_TABLE_ADD(report, causes, tr_words_value(tr_cause_name(cause)),
                         tr_mean_value(time, steps), tr_percent_value(time, profile->wall));
    }
    TR_TABLE_ADD(
        report, table, tr_integer_value(rank->number), tr_count_value(profile->steps.count),
        tr_mean_value(profile->wall, steps), tr_mean_value(limits[TR_LIMIT_COMPUTE], steps),
        tr_mean_value(limits[TR_LIMIT_COMMUNICATION], steps),

        tr_mean_value(limits[TR_LIMIT_COPY], steps), tr_mean_value(limits[TR_LIMIT_INPUT], steps),
        tr_mean_value(limits[TR_LIMIT_HOST], steps),
        tr_mean_value(limits[TR_LIMIT_DEVICE_GAPS], steps),
        tr_mean_value(limits[TR_LIMIT_NONE], steps),
        wait->collectives ? tr_mean_value(wait->time, steps) : TR_NULL, tr_table_value(causes));
}

void tr_view_job_steps(struct tr_report *report, const struct tr_rank_set *job,
                       const struct tr_straggling *found) {
    struct tr_table *table = TR_TABLE_NEW(report, wall_columns), *bars = tr_cause_bars_new(report);
    size_t rows = 0, marked = 0;
    for (const struct tr_rank *rank = job->ranks; rank < job->ranks + job->count; rank++) {
        if (!rank->profile.wall)
            continue;
        add_rank(report, table, rank, &found->waits[rank - job->ranks]);
        if (rows++ < MOST_BARS)
            tr_add_cause_bar(report, bars, tr_report_printf(report, "Rank %" PRId64, rank->number),
                             rank->profile.causes, TR_MAX(rank->profile.steps.count, 1));
        marked += rank->profile.steps.count > 0;
    }
    tr_report_table(report, &tr_job_step_fields, "wall_time", table);
    if (rows) {
        tr_report_heading(report, marked ? "The mean step, by rank and cause"
                                         : "Wall time, by rank and cause");
        tr_report_chart(report, TR_STACKED, bars, NULL);
        tr_report_caption(
            report, "A rank that the others wait for shows less communication than they do.%s",
            rows > MOST_BARS ? " Only the first ranks are drawn." : "");
        tr_show_top(report, table, TR_MOST_RANKS_SHOWN, "rank", "the JSON has all");
    }
    add_steps(report, job, found);
}
