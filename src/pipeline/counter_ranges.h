/* Kineto writes a range of counters for each kernel, in the order of their launches and without
 * ids. Its times are no kernel's. Both functions are false when memory ran out. */
#ifndef TRACER_PIPELINE_COUNTER_RANGES_H
#define TRACER_PIPELINE_COUNTER_RANGES_H

#include "tracer/analysis/study.h"
#include "tracer/json/simd.h"
#include "tracer/model/counters.h"

/* A zeroed one is empty. */
struct tr_range_work {
    tr_indexes work; /* for each range; empty if the order does not tell */
    bool is_timed;   /* the trace recorded that work */
};

/* Adds work to a trace that recorded only launches, so that linking finds their ops. */
bool tr_find_work_of_ranges(struct tr_trace *trace, struct tr_range_work *found);
/* Adds the ranges of a linked study to the latest file of `counters`. */
bool tr_count_ranges(const struct tr_study *study, const struct tr_range_work *found,
                     const struct tr_simd *simd, struct tr_counters *counters);

#endif
