/* What the verdict on a job's ranks is drawn from. */
#ifndef TRACER_ANALYSIS_RANKS_JUDGE_H
#define TRACER_ANALYSIS_RANKS_JUDGE_H

#include "by_design.h"
#include "tracer/analysis/straggler.h"

#include <math.h>

enum {
    TR_LONGEST_COST = 60 /* bits */
};

struct tr_rank_judge {
    const struct tr_rank_set *job;
    struct tr_rounds steps, stretches, starts;
    const struct tr_rounds *rounds; /* the steps, or else the stretches */
    struct tr_rank_judgement all,
        settled;                      /* of those: with the rounds that open a cycle, and without */
    struct tr_rank_judgement fine[2]; /* the same of the stretches, if there are few steps */
    struct tr_design design;
    double *most_costs; /* for each rank that is late again and again, as in its record */
    struct tr_straggling *result;
};

static inline int64_t tr_whole_time(double time) {
    return llround(fmax(fmin(time, ldexp(1, TR_LONGEST_COST)), -ldexp(1, TR_LONGEST_COST)));
}

/* Adds the ranks that start late, other than those that `recurs` marks. False when memory ran out.
 */
bool tr_find_late_starts(struct tr_rank_judge *judge, const bool *recurs);
bool tr_takes_turns(const struct tr_rank_judge *judge);

#endif
