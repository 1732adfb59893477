/* The steps of alignment. Shifts are a clock's, and so relate times since each rank's origin. */
#ifndef TRACER_ANALYSIS_RANKS_EVIDENCE_H
#define TRACER_ANALYSIS_RANKS_EVIDENCE_H

#include "tracer/analysis/rank_set.h"
#include "tracer/base/spread.h"

#define TR_UNBOUNDED (INT64_MAX / 2)
/* Shifts are kept within this, so that sums of a few cannot overflow. */
#define TR_LARGEST_SHIFT (INT64_C(1) << 60)
/* What two crystals are taken to differ by at most. */
#define TR_USUAL_DRIFT 100e-6

struct tr_bounds {
    int64_t low, high;
};

static inline int64_t tr_clamp(int64_t value, struct tr_bounds range) {
    return TR_MAX(TR_MIN(value, range.high), range.low);
}

static inline int64_t tr_width(struct tr_bounds range) {
    return range.low <= -TR_UNBOUNDED || range.high >= TR_UNBOUNDED ? TR_UNBOUNDED
                                                                    : range.high - range.low;
}

/* What the collectives say of one rank. */
struct tr_estimate {
    struct tr_clock clock;
    bool is_placed;
    bool reaches_reference; /* through collectives alone */
    /* It rests on messages whose two sides need not have ended together. */
    bool is_weak;
    int64_t usual_length; /* of the collectives that placed it */
};

/* Sets the lowest rank of the largest set that evidence links as the reference. */
bool tr_choose_reference(struct tr_rank_set *job, bool by_collectives, const bool *has_stamp);
/* Places each rank that shares collectives with one that is placed. `middle` is the common time at
 * which clocks have their `at`. */
bool tr_estimate_from_collectives(const struct tr_rank_set *job, int64_t middle,
                                  struct tr_estimate *estimates);
/* Sets each rank's anchors and errors, from how far its collectives end from the others'. */
bool tr_measure_errors(struct tr_rank_set *job);

struct tr_constraints {
    const struct tr_rank_set *job;
    bool by_collectives;
    double drift_allowance;        /* if 0, each clock's own drift is taken as exact */
    const struct tr_bounds *hosts; /* what takes each rank's time `at` to the host's, or NULL */
};

/* The shifts that every constraint allows. False if they contradict each other. */
bool tr_bound_shifts(const struct tr_constraints *constraints, struct tr_bounds *bounds);
/* Moves the clocks' shifts as little as lets all constraints hold. */
void tr_restore_order(const struct tr_constraints *constraints, struct tr_rank *ranks,
                      struct tr_bounds *scratch);
/* By how much a receiver ends before a sender starts, on the ranks' clocks as they are. */
int64_t tr_violation(const struct tr_rank_set *job, const struct tr_collective *collective);

#endif
