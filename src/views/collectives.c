#include "collectives.h"

#include "alignment.h"
#include "comm_summary.h"
#include "tracer/analysis/skew.h"
#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"

#include <inttypes.h>

enum {
    MOST_COLLECTIVES_SHOWN = 10,
    MAP_RANKS = 64,
    MAP_COLLECTIVES = 120
};

static const struct tr_column wait_columns[] = {
    {"rank", "Rank", TR_NUMBER, "Its number"},
    {"time_us", "Time", TR_TIME, "Its time in the collective"},
    {"wait_us", "Wait", TR_TIME, "That less the transfer"},
    {"start_us", "Start", TR_TIME_CHANGE, "After the first rank's start"},
    {"start_is_proven", "Proven", TR_FLAG,
     "Whether the clocks' bounds prove that it starts after another rank; null for the first"},
};

static const struct tr_column collective_columns[] = {
    {"index", "No.", TR_NUMBER, "Its place in time among the matched ones, from 1"},
    {"kind", "Kind", TR_WORDS, "Such as all_reduce; unknown if nothing tells"},
    {"group", NULL, TR_NAME, "The process group, or the name that it was matched by"},
    {"sequence", NULL, TR_NUMBER, "Its sequence number in the group"},
    {"matched_by", NULL, TR_WORDS, "sequence or order"},
    {"kernel", NULL, TR_NAME, "What ran it"},
    {"group_size", NULL, TR_COUNTED,
     "As recorded; else the world's size, or the ranks that have it. Null if most traces lack it"},
    {"matched_ranks", NULL, TR_COUNTED, "The ranks that have it"},
    {"bytes", "Bytes", TR_COUNTED, "As nccl-tests counts them; the most of any rank"},
    {"start_us", NULL, TR_TIME, "Its first start, after the reference rank's first event"},
    {"transfer_us", "Transfer", TR_TIME, "Its shortest run on any rank"},
    {"wait_us", NULL, TR_TIME, "The sum of the ranks' waits"},
    {"start_skew_us", "Skew", TR_TIME, "From the first rank's start to the last's"},
    {"skew_is_proven", "Proven", TR_FLAG, "Whether the skew exceeds what the clocks' bounds allow"},
    {"last_rank", NULL, TR_NUMBER, "The last to start"},
    {NULL, "Last", TR_WORDS, "The last to start, with ? if the clocks' bounds allow another"},
    {"algbw_gb_per_s", "Alg GB/s", TR_REAL, "Bytes over the transfer"},
    {"busbw_gb_per_s", "Bus GB/s", TR_REAL, "That times the kind's factor, as in nccl-tests"},
    {"ranks", NULL, TR_TABLE, "Each rank's part", TR_COLUMNS_OF(wait_columns)},
    {"last_is_proven", NULL, TR_FLAG,
     "Whether the clocks' bounds prove that the last rank starts after all others"},
};

static const struct tr_column leftover_columns[] = {
    {"rank", "Rank", TR_NUMBER, "The only one that has it"},
    {"kind", "Kind", TR_WORDS, "Such as all_reduce"},
    {"group", NULL, TR_NAME, "The process group"},
    {"sequence", "Sequence", TR_NUMBER, "Its sequence number in the group"},
    {"start_us", "At", TR_TIME, "After that rank's first event"},
    {"time_us", "Time", TR_TIME, "Its duration"},
    {"kernel", "Kernel", TR_NAME, "What ran it"},
};

static const struct tr_column map_columns[] = {
    {NULL, "Rank", TR_NUMBER, "Its number"},
    {NULL, "Collective", TR_NUMBER, "Its place in time"},
    {NULL, "Wait", TR_TIME, "The rank's"},
    {NULL, "Kind", TR_WORDS, "The collective's"},
};

static const struct tr_column fields[] = {
    {"collectives", NULL, TR_TABLE, "Those that two or more ranks have",
     TR_COLUMNS_OF(collective_columns)},
    {"leftovers", NULL, TR_TABLE, "Those that only one has", TR_COLUMNS_OF(leftover_columns)},
};
const struct tr_columns tr_collective_fields = TR_COLUMNS(fields);

static struct tr_value text_of(const struct tr_rank_set *job, const struct tr_participant *one,
                               uint32_t id) {
    return tr_optional_text(tr_pool_text(&job->ranks[one->rank].texts, id));
}

static int64_t total_wait(const struct tr_rank_set *job, const struct tr_collective *collective) {
    int64_t total = 0;
    for (size_t i = 0; i < collective->count; i++)
        total =
            tr_capped_sum(total, TR_MAX(tr_known_wait(job, collective, &collective->ranks[i]), 0));
    return total;
}

static struct tr_table *wait_table(struct tr_report *report, const struct tr_rank_set *job,
                                   const struct tr_collective *collective,
                                   int64_t first_started_by) {
    struct tr_table *waits = TR_TABLE_NEW(report, wait_columns);
    for (const struct tr_participant *one = collective->ranks;
         one < collective->ranks + collective->count; one++) {
        const struct tr_rank *rank = &job->ranks[one->rank];
        bool is_placed = collective->aligned > 1 && tr_is_aligned(job, one);
        int64_t start =
            is_placed ? tr_common_time(&rank->clock, one->call->start) - collective->first_start
                      : 0;
        bool is_proven = start && tr_earliest_start(job, one) > first_started_by;
        TR_TABLE_ADD(report, waits, tr_integer_value(rank->number),
                     tr_integer_value(tr_time_in_call(one->call)),
                     tr_known_value(tr_known_wait(job, collective, one)),
                     is_placed ? tr_uncertain_if(start && !is_proven, tr_integer_value(start))
                               : TR_NULL,
                     start ? tr_integer_value(is_proven) : TR_NULL);
    }
    return waits;
}

static void add_collective(struct tr_report *report, struct tr_table *table,
                           const struct tr_rank_set *job, const struct tr_collective *collective,
                           size_t number) {
    const struct tr_participant *best = collective->best_known;
    const struct tr_call *call = best->call;
    bool aligned = collective->aligned > 1, measured = tr_has_transfer(collective);
    int64_t first_started_by = tr_first_started_by(job, collective),
            size = tr_group_size(&job->ranks[best->rank], call, collective->count, job->count),
            last = aligned ? job->ranks[collective->last->rank].number : -1;
    bool last_is_proven = aligned && tr_last_is_proven(job, collective);
    bool skew_is_proven = aligned && tr_earliest_start(job, collective->last) > first_started_by;
    bool has_rate = measured && collective->transfer > 0 && call->bytes >= 0;
    double rate = has_rate ? (double)call->bytes / (double)collective->transfer : 0;
    TR_TABLE_ADD(
        report, table, tr_count_value(number), tr_words_value(tr_comm_kind_name(call->kind)),
        text_of(job, best, call->group), tr_known_value(call->sequence),
        tr_words_value(collective->by_sequence ? "sequence" : "order"),
        text_of(job, best, call->name), tr_known_value(size), tr_count_value(collective->count),
        tr_known_value(call->bytes), aligned ? tr_integer_value(collective->first_start) : TR_NULL,
        measured ? tr_integer_value(collective->transfer) : TR_NULL,
        measured ? tr_integer_value(total_wait(job, collective)) : TR_NULL,
        aligned ? tr_uncertain_if(!skew_is_proven, tr_integer_value(collective->skew)) : TR_NULL,
        aligned ? tr_integer_value(skew_is_proven) : TR_NULL, tr_known_value(last),
        aligned ? tr_text_value(
                      tr_report_printf(report, "%" PRId64 "%s", last, last_is_proven ? "" : "?"))
                : TR_NULL,
        has_rate ? tr_real_value(rate) : TR_NULL,
        has_rate && call->kind && size > 0 ? tr_real_value(rate * tr_bus_factor(call->kind, size))
                                           : TR_NULL,
        tr_table_value(wait_table(report, job, collective, first_started_by)),
        aligned ? tr_integer_value(last_is_proven) : TR_NULL);
}

struct sort_column {
    const struct tr_table *table;
    size_t index;
};

static int largest_first(const void *context, uint32_t a, uint32_t b) {
    const struct sort_column *column = context;
    return TR_ORDER(tr_table_row(column->table, b)[column->index].integer,
                    tr_table_row(column->table, a)[column->index].integer);
}

static int least_wait_first(const void *waits, uint32_t a, uint32_t b) {
    return TR_ORDER(((const struct tr_rank_wait *)waits)[a].time,
                    ((const struct tr_rank_wait *)waits)[b].time);
}

static int by_index(const void *unused, uint32_t a, uint32_t b) {
    (void)unused;
    return TR_ORDER(a, b);
}

/* Of many ranks, those that wait the least and the most are drawn. */
static void chart_waits(struct tr_report *report, const struct tr_rank_set *job,
                        const struct tr_straggling *found, const struct tr_table *table,
                        uint32_t *order) {
    struct tr_table *map = TR_TABLE_NEW(report, map_columns);
    uint32_t *ranks = tr_sorted_indexes(job->count, least_wait_first, found->waits);
    size_t places = TR_MIN(table->row_count, (size_t)MAP_COLLECTIVES),
           lanes = TR_MIN(job->count, (size_t)MAP_RANKS);
    if (ranks && lanes < job->count)
        memmove(ranks + lanes / 2, ranks + job->count - lanes / 2, lanes / 2 * sizeof *ranks);
    report->failed |=
        !ranks || !tr_sort(ranks, lanes, by_index, NULL) || !tr_sort(order, places, by_index, NULL);
    for (size_t place = 0; !report->failed && place < places; place++) {
        struct tr_value number = tr_cell(report, table, order[place], "index"),
                        kind = tr_cell(report, table, order[place], "kind");
        const struct tr_table *waits = tr_cell(report, table, order[place], "ranks").table;
        for (size_t lane = 0, i = 0; waits && lane < lanes && i < waits->row_count; i++) {
            struct tr_value rank = tr_cell(report, waits, i, "rank"),
                            wait = tr_cell(report, waits, i, "wait_us");
            while (lane + 1 < lanes && job->ranks[ranks[lane]].number < rank.integer)
                lane++;
            if (job->ranks[ranks[lane]].number == rank.integer && wait.present)
                TR_TABLE_ADD(report, map, rank, number, wait, kind);
        }
    }
    if (map && map->row_count)
        tr_report_caption(report, "The darker a cell, the longer that rank waited in that "
                                  "collective. A pale row is a rank that the others wait for.");
    tr_report_chart(report, TR_HEAT_MAP, map, NULL);
    report->place.only = TR_ON_SCREEN;
    if (places < table->row_count || lanes < job->count)
        tr_report_note(report,
                       "Drawn are the %zu collectives with the most waiting, and %zu ranks.",
                       places, lanes);
    tr_report_rows(report, table, 2 * (size_t)MOST_COLLECTIVES_SHOWN);
    report->place.only = TR_ANYWHERE;
    free(ranks);
}

static bool has_unproven(struct tr_report *report, const struct tr_table *table) {
    for (size_t i = 0; i < table->row_count; i++) {
        struct tr_value proven = tr_cell(report, table, i, "last_is_proven");
        if (proven.present && !proven.integer)
            return true;
    }
    return false;
}

static void show_collectives(struct tr_report *report, const struct tr_rank_set *job,
                             const struct tr_straggling *found, const struct tr_table *table) {
    struct tr_table *top = TR_TABLE_NEW(report, collective_columns);
    struct sort_column waits = {table, tr_column_index(report, table, "wait_us")};
    if (report->mismatch.problem)
        return;
    uint32_t *order = tr_sorted_indexes(table->row_count, largest_first, &waits);
    report->failed |= !order;
    for (size_t i = 0; order && i < table->row_count && i < MOST_COLLECTIVES_SHOWN; i++)
        tr_table_add(report, top, tr_table_row(table, order[i]), table->column_count);
    report->place.only = TR_ON_SCREEN;
    tr_report_heading(report, "Collectives, and who waits in them");
    report->place.only = TR_ON_PAPER;
    tr_report_heading(report, "Collectives, by the waiting in them");
    tr_report_rows(report, top, SIZE_MAX);
    if (table->row_count > MOST_COLLECTIVES_SHOWN)
        tr_report_note(report, "%s more; the JSON has all.",
                       tr_format_count(table->row_count - MOST_COLLECTIVES_SHOWN).text);
    report->place.only = TR_ANYWHERE;
    if (has_unproven(report, table))
        tr_report_note(report, "A skew that is not proven may be an error of the clocks. So may a "
                               "last rank with a ?.");
    if (order)
        chart_waits(report, job, found, table, order);
    free(order);
}

void tr_view_collectives(struct tr_report *report, const struct tr_rank_set *job,
                         const struct tr_straggling *found) {
    struct tr_table *table = TR_TABLE_NEW(report, collective_columns),
                    *leftovers = TR_TABLE_NEW(report, leftover_columns);
    uint64_t incomplete = 0;
    for (size_t i = 0; !report->failed && i < job->collectives.count; i++) {
        const struct tr_collective *collective = &job->collectives.items[i];
        const struct tr_participant *one = collective->best_known;
        const struct tr_call *call = one->call;
        bool of_all =
            !tr_is_message(call) &&
            (call->group_size < 0 ||
             (size_t)call->group_size >= TR_MAX(job->count, (size_t)job->ranks->world_size));
        incomplete += collective->count > 1 && of_all && collective->count < job->count;
        if (collective->count > 1)
            add_collective(report, table, job, collective, table->row_count + 1);
        else
            TR_TABLE_ADD(report, leftovers, tr_integer_value(job->ranks[one->rank].number),
                         tr_words_value(tr_comm_kind_name(call->kind)),
                         text_of(job, one, call->group), tr_known_value(call->sequence),
                         tr_integer_value(call->start), tr_integer_value(call->end - call->start),
                         text_of(job, one, call->name));
    }
    if (report->failed)
        return;
    tr_report_table(report, &tr_collective_fields, "collectives", table);
    tr_report_child_sheet(report, "waits", table, "collective", "ranks");
    tr_report_table(report, &tr_collective_fields, "leftovers", leftovers);
    if (table->row_count)
        show_collectives(report, job, found, table);
    size_t lonely = job->count > 1 ? leftovers->row_count : 0;
    if (lonely) {
        tr_report_heading(report, "Leftovers, which only one rank has");
        tr_show_top(report, leftovers, MOST_COLLECTIVES_SHOWN / 2, "leftover", "the JSON has all");
    }
    report->failed |=
        !tr_warn(
            &report->warnings, "leftover_collectives", lonely,
            "no other rank has %zu of the collectives, as when captures start at different times",
            lonely) ||
        !tr_warn(&report->warnings, "incomplete_collectives", incomplete,
                 "some ranks lack %" PRIu64 " of the matched collectives", incomplete);
}
