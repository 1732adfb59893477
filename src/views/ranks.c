#include "alignment.h"
#include "collectives.h"
#include "comm_summary.h"
#include "stragglers.h"
#include "tracer/analysis/exposure.h"
#include "tracer/report/format.h"
#include "tracer/views/overview.h"
#include "tracer/views/work_tables.h"

static const struct tr_column rank_columns[] = {
    {"rank", "Rank", TR_NUMBER, "Its number"},
    {"span_us", NULL, TR_TIME, "From its first work's start to its last's end"},
    {"compute_us", "Compute", TR_TIME,
     "The union of kernels and memsets that are not communication"},
    {"comm_us", "Comm", TR_TIME, "The union of communication, waiting included"},
    {"hidden_percent", "Hidden", TR_PERCENT, "The share of that which runs under compute"},
    {"hidden_comm_us", NULL, TR_TIME, "Communication under compute"},
    {"exposed_comm_us", "Exposed", TR_TIME, "Communication outside compute"},
    {"idle_us", NULL, TR_TIME, "Span less the union of all work"},
    {"wait_us", "Wait", TR_TIME,
     "Over its matched collectives, its time in each less the shortest of any rank"},
    {"collectives", NULL, TR_COUNTED, "Those collectives"},
    {"times_last", "Last", TR_COUNTED, "How often it was the last to start one"},
    {"leftovers", NULL, TR_COUNTED, "Its collectives that no other rank has"},
    {"times_proven_last", "Proven last", TR_COUNTED,
     "How often the clocks' bounds prove that it was the last"},
};

static const struct tr_column fields[] = {
    {"ranks", NULL, TR_TABLE, "How each rank's time divides", TR_COLUMNS_OF(rank_columns)},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_ranks_outline = {
    .command = "ranks",
    .always =
        TR_FIELD_GROUPS(&tr_rank_set_fields, &tr_straggler_fields, &own_fields, &tr_job_step_fields,
                        &tr_collective_fields, &tr_comm_summary_fields, &tr_stage_fields),
};

static void add_ranks(struct tr_report *report, const struct tr_rank_set *job,
                      const struct tr_straggling *found) {
    struct tr_table *table = TR_TABLE_NEW(report, rank_columns);
    for (size_t i = 0; i < job->count; i++) {
        const struct tr_unions *unions = &job->ranks[i].unions;
        const struct tr_rank_wait *wait = &found->waits[i];
        int64_t exposed = tr_exposed_comm(unions), hidden = unions->comm.length - exposed;
        TR_TABLE_ADD(report, table, tr_integer_value(job->ranks[i].number),
                     tr_integer_value(tr_span_time(unions)),
                     tr_integer_value(unions->compute.length),
                     tr_integer_value(unions->comm.length),
                     tr_percent_value(hidden, unions->comm.length), tr_integer_value(hidden),
                     tr_integer_value(exposed), tr_integer_value(tr_idle_time(unions)),
                     wait->collectives ? tr_integer_value(wait->time) : TR_NULL,
                     tr_count_value(wait->collectives),
                     wait->collectives ? tr_count_value(wait->times_last) : TR_NULL,
                     tr_count_value(wait->leftovers),
                     wait->collectives ? tr_count_value(wait->times_proven_last) : TR_NULL);
    }
    tr_report_table(report, &own_fields, "ranks", table);
    if (job->count) {
        tr_report_heading(report, "Ranks");
        tr_report_caption(report, "Totals over each rank's whole capture.");
        tr_show_top(report, table, TR_MOST_RANKS_SHOWN, "rank", "the JSON has all");
    }
}

void tr_view_ranks(struct tr_report *report, const struct tr_ranks_view *view,
                   const struct tr_straggling *straggling) {
    const struct tr_rank_set *job = view->job;
    size_t matched = 0;
    for (size_t i = 0; i < job->collectives.count; i++)
        matched += job->collectives.items[i].count > 1;
    report->command = tr_ranks_outline.command;
    tr_view_job(report, view);
    if (job->count == 1 && report->status == TR_SUCCESS) {
        report->status = TR_SKIPPED;
        report->reason = TR_STR("only one rank was found, and comparing takes two");
    }
    tr_report_note(report, "%s rank%s, with %s matched collective%s.",
                   tr_format_count(job->count).text, tr_plural(job->count),
                   tr_format_count(matched).text, tr_plural(matched));
    tr_view_status(report);
    const struct tr_table *stragglers = tr_view_stragglers(report, job, straggling);
    add_ranks(report, job, straggling);
    tr_view_job_steps(report, job, straggling);
    tr_view_collectives(report, job, straggling);
    tr_view_job_summaries(report, job, straggling->stages);
    tr_view_alignment(report, job, TR_NULL);
    tr_report_sheet(report, "stragglers", stragglers);
}
