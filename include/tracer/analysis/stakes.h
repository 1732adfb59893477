/* The compute that the steps waited for, divided as findings need it. Communication and copies have
 * causes of their own, and work that a filter leaves out is not counted. */
#ifndef TRACER_ANALYSIS_STAKES_H
#define TRACER_ANALYSIS_STAKES_H

#include "tracer/analysis/critical_path.h"

struct tr_stakes {
    int64_t *by_op;                   /* by name; without replays whose ops are not known */
    int64_t replayed;                 /* those replays */
    int64_t whole_graphs;             /* the part of them that was traced without its kernels */
    int64_t without_op, largest_time; /* other work that no op owns, and its largest kernel's */
    uint32_t largest_kernel;

    int64_t short_time;
    uint64_t short_kernels;
};

/* False when memory ran out. The caller frees `by_op`. */
bool tr_find_stakes(const struct tr_schedule *schedule, const struct tr_critical_path *path,
                    int64_t short_under, struct tr_stakes *stakes);

#endif
