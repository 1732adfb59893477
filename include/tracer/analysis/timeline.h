/* How each device's time divides, as unions of intervals. Work with a zero timestamp is left out.
 */
#ifndef TRACER_ANALYSIS_TIMELINE_H
#define TRACER_ANALYSIS_TIMELINE_H

#include "tracer/analysis/study.h"

struct tr_union {
    int64_t length, end;
};

/* Intervals come by start. */
static inline void tr_union_add(struct tr_union *all, const struct tr_span *span) {
    if (!all->length)
        all->end = span->start;
    int64_t end = tr_span_end(span), from = TR_MAX(span->start, all->end);
    all->length += TR_MAX(end - from, 0);
    all->end = TR_MAX(all->end, end);
}

struct tr_unions {
    int64_t start;
    uint64_t launches, collectives;
    struct tr_union busy, compute, compute_or_comm, comm, copies;
};

static inline int64_t tr_span_time(const struct tr_unions *unions) {
    return unions->busy.end - unions->start;
}

static inline int64_t tr_idle_time(const struct tr_unions *unions) {
    return tr_span_time(unions) - unions->busy.length;
}

enum tr_idle_cause {
    TR_IDLE_PYTHON,
    TR_IDLE_DISPATCH,
    TR_IDLE_LAUNCH,
    TR_IDLE_SYNC,
    TR_IDLE_BETWEEN_KERNELS,
    TR_IDLE_UNKNOWN,
    TR_IDLE_UNRECORDED,
    TR_IDLE_CAUSES
};

struct tr_gap {
    int64_t start, length;
    uint32_t work, work_before;
    enum tr_idle_cause cause; /* of most of it */
};

enum {
    TR_LONGEST_GAPS = 5
};

struct tr_device_time {
    struct tr_gpu gpu;
    size_t first, count; /* its work, in the timeline's `order` */
    struct tr_unions unions;
    int64_t idle[TR_IDLE_CAUSES];
    struct tr_gap gaps[TR_LONGEST_GAPS]; /* the longest first; a length of 0 ends them */
};

struct tr_step_time {
    struct tr_gpu gpu;
    uint32_t step;
    struct tr_unions unions;
};

enum tr_work_class {
    TR_COMPUTE_WORK,
    TR_COMM_WORK,
    TR_COPY_WORK
};

/* A zeroed timeline is empty. */
struct tr_timeline {
    tr_indexes order; /* the work by device, then start */
    uint8_t *classes; /* for each place in `order` */
    TR_VEC(struct tr_device_time) devices;
    TR_VEC(struct tr_step_time) steps; /* by device, then by their first work */
};

/* False when memory ran out. `is_comm_name` adds to the names that mean communication,
 * by string id. */
bool tr_find_timeline(const struct tr_study *study, const bool *is_comm_name,
                      struct tr_timeline *timeline);

/* For a pass over a timeline's order that looks at each piece of work and its launch. */
TR_ALWAYS_INLINE void tr_prefetch_work(const struct tr_study *study, const tr_indexes *order,
                                       size_t place) {
    if (place + 2 * (size_t)TR_ROWS_AHEAD >= order->count)
        return;
    uint32_t far = order->items[place + 2 * (size_t)TR_ROWS_AHEAD],
             near = order->items[place + TR_ROWS_AHEAD];
    tr_prefetch_row(&study->trace.work.items[far], sizeof(struct tr_work));
    __builtin_prefetch(&study->attribution.links[far]);
    tr_prefetch_span(TR_SPANS(study->trace.launches), study->attribution.links[near].launch);
}

/* The same, and the op that owns the work. */
TR_ALWAYS_INLINE void tr_prefetch_work_and_op(const struct tr_study *study, const tr_indexes *order,
                                              size_t place) {
    tr_prefetch_work(study, order, place);
    uint32_t op = place + TR_ROWS_AHEAD < order->count
                      ? study->attribution.links[order->items[place + TR_ROWS_AHEAD]].op
                      : TR_NONE;
    if (op != TR_NONE)
        tr_prefetch_row(&study->trace.ops.items[op], sizeof(struct tr_op));
}

void tr_timeline_free(struct tr_timeline *timeline);

#endif
