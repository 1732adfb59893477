/* The ranks that the others wait for, and why. docs/stragglers.md has the method. */
#ifndef TRACER_ANALYSIS_STRAGGLER_H
#define TRACER_ANALYSIS_STRAGGLER_H

#include "tracer/analysis/stages.h"

struct tr_rank_wait {
    int64_t time;
    uint64_t collectives, times_last, times_proven_last, leftovers;
};

enum tr_late_cause {
    TR_MORE_WORK,
    TR_SLOWER_GPU,
    TR_LATE_INPUT,
    TR_LATE_HOST,
    TR_LATE_START
};
enum tr_late_pattern {
    TR_NO_PATTERN,
    TR_PERSISTENT,
    TR_ROTATING,
    TR_ONE_LATE_START
};
enum tr_excess_side {
    TR_GPU_EXCESS,
    TR_HOST_EXCESS,
    TR_IDLE_EXCESS
};

struct tr_excess {
    struct tr_str name;
    enum tr_excess_side side;
    enum tr_cause cause; /* of idle time */
    int64_t time, usual; /* on the straggler, and the median of the ranks that are none */
};

enum {
    TR_ENOUGH_STEPS = 3, /* to show the noise */
    TR_MOST_EXCESSES = 5
};

struct tr_excesses {
    struct tr_excess items[TR_MOST_EXCESSES];
    size_t count;
};

struct tr_straggler {
    uint32_t rank; /* its place in the job */
    enum tr_late_cause cause;
    int64_t cost;      /* over the whole capture */
    int64_t explained; /* the extra time of its cause, likewise */
    size_t rounds, times_late;
    double slowdown;   /* how much longer the same kernels take; 0.1 is 10% */
    bool is_in_copies; /* most of the slowdown is */
    bool has_shapes;   /* most of its GPU time has them */
    int64_t less_waiting, extra_work, first_work; /* than the others' median */
    struct tr_excesses ops, gaps;
};

struct tr_slowest_rank {
    const struct tr_rank_step *step;
    uint32_t rank; /* TR_NONE if all are level */
    int64_t lateness;
    enum tr_spending mostly; /* what it spent the extra time on */
    bool stands_out;
};

/* The others wait for a rank, but the evidence does not make it a straggler. */
struct tr_doubt {
    enum {
        TR_NO_DOUBT,
        TR_WAITS_FOR_MISSING, /* it waits as long in calls that no other trace has */
        TR_IDLE_STAGE         /* its GPU idles, which a pipeline's may do by design */
    } kind;
    uint32_t rank;
    int64_t time; /* over the whole capture */
};

/* A zeroed one is empty. */
struct tr_straggling {
    struct tr_rank_wait *waits;             /* for each rank */
    TR_VEC(struct tr_straggler) stragglers; /* the worst first, and late starts last */
    TR_VEC(struct tr_slowest_rank) steps;
    tr_pipeline_stages stages;
    enum tr_late_pattern pattern;
    enum tr_spending rotating_in; /* what the slowest ranks spend the most extra time on */
    size_t collectives;           /* whose waits can be compared */
    int64_t length;    /* of the steps that hold them, or else of the time that they span */
    int64_t saving;    /* how much of that the stragglers cost together */
    double resolution; /* the share of it by which a rank must be late to stand out; 0 if unknown */
    struct tr_doubt doubt; /* the largest */
    bool has_enough_evidence, is_pipeline;
    bool is_spread_steady; /* more steps would not improve the resolution */
};

/* False when memory ran out. Free the result either way. */
bool tr_find_stragglers(const struct tr_rank_set *job, struct tr_straggling *result);
void tr_straggling_free(struct tr_straggling *result);

#endif
