/* How high each device's memory went, and what was alive then, by the rules in docs/memory.md. */
#ifndef TRACER_ANALYSIS_MEMORY_H
#define TRACER_ANALYSIS_MEMORY_H

#include "tracer/analysis/filter.h"

enum tr_memory_by {
    TR_MEMORY_BY_OP,
    TR_MEMORY_BY_MODULE,
    TR_MEMORY_BY_PHASE,
    TR_MEMORY_BY_SHAPE,
    TR_MEMORY_BY_LINE,
    TR_MEMORY_VIEWS
};

enum tr_holder_kind {
    TR_ALLOCATED_IN_TRACE,
    TR_OLDER_THAN_TRACE,
    TR_WITHOUT_EVENTS /* what the allocator's totals show and no event does; it may be negative */
};

/* Blocks that were alive at a peak. */
struct tr_holder {
    struct tr_holder_key {
        uint32_t name; /* a text, or by phase an `enum tr_phase`; 0 if there is none */
        uint32_t dims, types;
    } key;
    enum tr_holder_kind kind;
    int64_t bytes, largest;
    uint64_t blocks;
};

/* An event, and what the program was doing. */
struct tr_memory_moment {
    const struct tr_allocation *event;
    int64_t time;      /* as --window counts */
    uint32_t op, step; /* either may be TR_NONE */
    enum tr_phase phase;
};

struct tr_memory_step {
    uint32_t step;
    int64_t start, peak, end; /* bytes allocated */
    uint64_t allocations;
};

/* Bytes that step after step leaves behind. */
struct tr_growth {
    size_t steps; /* 0 if there is no steady growth */
    int64_t median, total;
    uint32_t op; /* the name of the op whose blocks grew the most; 0 for those outside ops */
    int64_t op_bytes;
};

/* The highest levels in a stretch of time, as --window counts it. */
struct tr_memory_bin {
    int64_t from, to, allocated, reserved;
};

/* The memory of one device, or of the host, in one process. */
struct tr_heap {
    struct tr_gpu gpu;
    bool is_host;
    bool has_totals;    /* if not, its levels are lower bounds */
    bool has_addresses; /* if not, a free is paired with the latest block of its size */
    uint64_t allocations, frees;
    int64_t peak, peak_reserved; /* the second is -1 if it is not recorded */
    struct tr_memory_moment at_peak;
    bool peak_precedes_event;         /* it stood until that event, and not from it on */
    TR_VEC(struct tr_holder) holders; /* the largest first; they add up to the peak */
    TR_VEC(struct tr_memory_step) steps;
    TR_VEC(struct tr_memory_moment) refusals;
    TR_VEC(struct tr_memory_bin) bins;
    struct tr_growth growth;
};

/* Set the first three and zero the rest. By module or line, the study needs its origins. */
struct tr_memory {
    struct tr_study *study;
    const struct tr_filter *filter;
    enum tr_memory_by by;
    TR_VEC(struct tr_heap) heaps; /* those with an event that passes the filter; devices first */
};

/* False when memory ran out. Free it either way. */
bool tr_measure_memory(struct tr_memory *memory);
void tr_memory_free(struct tr_memory *memory);

/* NULL past the last. */
const char *tr_memory_by_name(size_t by);
static inline bool tr_memory_needs_origins(enum tr_memory_by by) {
    return by == TR_MEMORY_BY_MODULE || by == TR_MEMORY_BY_LINE;
}

/* For each allocation, the op that asked for it or TR_NONE. It needs the parents. The caller frees
 * the result. NULL when memory ran out. */
uint32_t *tr_find_allocating_ops(const struct tr_study *study);

#endif
