/* How one rank spent its time: what is needed to say why it is late. Times count from the rank's
 * origin, and texts are ids in its pool. */
#ifndef TRACER_ANALYSIS_RANK_PROFILE_H
#define TRACER_ANALYSIS_RANK_PROFILE_H

#include "tracer/analysis/cause_list.h"
#include "tracer/base/vec.h"

struct tr_rank;
struct tr_schedule;
struct tr_device_time;

enum tr_spending {
    TR_SPENT_WORKING, /* compute and copies */
    TR_SPENT_COMMUNICATING,
    TR_SPENT_ON_INPUT,
    TR_SPENT_ON_HOST, /* idle for any other known reason */
    TR_SPENDINGS
};

struct tr_rank_step {
    int64_t start, end, number;
    uint32_t cycle;
};

/* The runs of one kernel under one op, at one set of shapes, grid and size. */
struct tr_kernel_runs {
    uint64_t key;      /* a hash of those, equal on every rank */
    uint32_t family;   /* the same of the kernel and the op alone */
    float size, girth; /* the logarithms of the product and of the sum of the op's dims */
    uint32_t count;
    int64_t time;
    bool has_shapes, depends_on_data, is_copy;
};

/* Idle time with one cause, in one range or op of the host. */
struct tr_idle_share {
    uint32_t name; /* 0 if it was in none */
    enum tr_cause cause;
    int64_t time;
};

/* A zeroed one is empty. */
struct tr_rank_profile {
    TR_VEC(struct tr_rank_step) steps;
    int64_t wall, causes[TR_CAUSES]; /* over its steps, or over its span if it has none */
    TR_VEC(struct tr_kernel_runs) kernels;
    TR_VEC(struct tr_idle_share) gaps;
};

/* Fills the profile, and `spent` of each call. `device` is one of `schedule->kept`, or has no work.
 * Both are false when memory ran out. */
bool tr_profile_rank(const struct tr_schedule *schedule, const struct tr_device_time *device,
                     struct tr_rank *rank);
/* Adds a later profiling cycle, whose times are `shift` behind. */
bool tr_append_profile(struct tr_rank *rank, const struct tr_rank *later, int64_t shift);
void tr_rank_profile_free(struct tr_rank_profile *profile);

#endif
