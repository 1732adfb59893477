/* How late each rank is in each round. A round is a step, or a run of collectives. */
#ifndef TRACER_ANALYSIS_RANKS_ROUNDS_H
#define TRACER_ANALYSIS_RANKS_ROUNDS_H

#include "tracer/analysis/rank_set.h"

struct tr_round {
    size_t first, end;               /* of the job's collectives */
    const struct tr_rank_step *step; /* or NULL */
    double length;
    bool opens_cycle; /* it holds the first collective after the profiler started */
};

/* One rank in one round. Times are in nanoseconds, over the median of the other ranks. */
struct tr_standing {
    bool is_known;
    double lateness;      /* how much longer they wait, outside compute */
    double later_arrival; /* the same, with the waiting that their compute hides */
    double cost;          /* the part of its lateness after which they could not go on computing */
    double passed_on;     /* how much longer they wait because it waits in calls that only it has */
    double extra[TR_SPENDINGS];
    double work; /* its own */
};

struct tr_rounds {
    TR_VEC(struct tr_round) rounds;
    size_t ranks;
    struct tr_standing *standings; /* by round, then rank */
};

static inline const struct tr_standing *tr_standing_in(const struct tr_rounds *table, size_t round,
                                                       size_t rank) {
    return &table->standings[round * table->ranks + rank];
}

/* Whether two or more of its ranks have waits that can be compared. */
bool tr_is_comparable(const struct tr_rank_set *job, const struct tr_collective *collective);

/* Each lists the rounds of a zeroed table, and is false when memory ran out. The first gives no
 * rounds if no rank marks steps. The last gives the first collectives of each cycle. */
bool tr_cut_at_steps(const struct tr_rank_set *job, struct tr_rounds *table);
bool tr_cut_evenly(const struct tr_rank_set *job, struct tr_rounds *table);
bool tr_cut_out_starts(const struct tr_rank_set *job, struct tr_rounds *table);
/* Then fills their lengths and standings. */
bool tr_find_standings(const struct tr_rank_set *job, struct tr_rounds *table);
void tr_rounds_free(struct tr_rounds *table);

#endif
