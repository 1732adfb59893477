/* Whether a rank's lateness stands out from the noise. docs/stragglers.md states the tests. */
#ifndef TRACER_ANALYSIS_RANKS_STANDING_OUT_H
#define TRACER_ANALYSIS_RANKS_STANDING_OUT_H

#include "rounds.h"

/* One rank over the rounds that count. Times are means for a round. */
struct tr_record {
    size_t rounds, times_slowest, times_standing_out;
    double lateness, deviation, work, extra[TR_SPENDINGS];
    bool stands_out;
};

struct tr_rank_judgement {
    struct tr_record *records; /* for each rank */
    size_t rounds, ranks;      /* that count */
    size_t rounds_standing_out;
    uint32_t median_rank;
    double length;    /* of the mean round */
    double threshold; /* the lateness at which a steady rank is all but sure to stand out; 0 if none
                         would */
    double single_threshold; /* what noise hardly reaches in one round */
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
