/* Whether a rank's lateness stands out from the noise. docs/stragglers.md states the tests. */
#ifndef TRACER_ANALYSIS_RANKS_STANDING_OUT_H
#define TRACER_ANALYSIS_RANKS_STANDING_OUT_H

#include "rounds.h"

/* One rank over the rounds that count. Times are means for a round. */
struct tr_record {
    size_t rounds, times_late, times_slowest, times_standing_out;
    double lateness, deviation, passed_on, work, work_deviation, least_extra_work,
        extra[TR_SPENDINGS];
    double most_cost; /* what a round costs beyond this is a hiccup's, or another cause's */
    bool stands_out;
    bool is_by_work; /* only its GPU work stands out, since other delays drown its lateness */
};

/* What the extra time is mostly spent on, other than communication. */
enum tr_spending tr_most_of(const double *extra);

static inline enum tr_spending tr_spending_of(const struct tr_record *record) {
    return record->is_by_work ? TR_SPENT_WORKING : tr_most_of(record->extra);
}

struct tr_rank_judgement {
    struct tr_record *records; /* for each rank */
    size_t rounds, ranks;      /* that count */
    size_t rounds_standing_out;
    uint32_t median_rank;
    double length;    /* of the mean round */
    double threshold; /* the lateness at which a steady rank is all but sure to stand out; 0 if none
                         would */
    double single_threshold; /* what noise hardly reaches in one round */
    bool is_spread_steady;   /* the spread of the ranks sets the threshold, and not their noise */
};

/* The latest rank of a round. */
struct tr_slowest {
    uint32_t rank;
    bool stands_out;
};

/* `scratch` has room for every rank. */
struct tr_slowest tr_slowest_in(const struct tr_rounds *table, size_t round, double *scratch);
/* Both are false when memory ran out. Free `records` either way. */
bool tr_judge_rounds(const struct tr_rounds *table, bool skips_starts,
                     struct tr_rank_judgement *judgement);
/* For one or two steps, which do not show the noise: marks the ranks whose GPU work stands out. */
bool tr_judge_work(const struct tr_rounds *table, struct tr_rank_judgement *judgement);

#endif
