/* Steps tile each device's wall time, and every nanosecond of it has one cause. */
#ifndef TRACER_ANALYSIS_WALL_TIME_H
#define TRACER_ANALYSIS_WALL_TIME_H

#include "tracer/analysis/causes.h"
#include "tracer/base/spread.h"

/* One step on one device, or the device's whole span if no step launched work on it. */
struct tr_tile {
    uint32_t device;    /* a place in the wall time's devices */
    uint32_t step;      /* of the study, or TR_NONE */
    uint32_t last_work; /* of the step, or TR_NONE */
    int64_t start, end;
    int64_t causes[TR_CAUSES];
    const struct tr_unions *launched; /* the work of the step that passes the filters; or NULL */
    bool is_incomplete;               /* some of its work is missing from the trace */
    bool is_fragment;                 /* a filter cuts it short */
    bool is_outlier;
    enum tr_cause differs_in; /* an outlier's cause that is furthest from its median */
    int64_t difference;
};

/* A server's wait for requests is wall time, but no part of a step's length. */
static inline int64_t tr_step_length(const struct tr_tile *tile) {
    return tile->end - tile->start - tile->causes[TR_CAUSE_NO_REQUESTS];
}

struct tr_device_wall {
    const struct tr_device_time *all; /* its work, with what the filters leave out */
    uint32_t main_thread;
    size_t first, count;      /* of its tiles */
    struct tr_gap longest[2]; /* gaps, as far as they lie in its tiles */
};

/* Over the complete steps of all devices, or over all steps if none is complete. */
struct tr_step_spread {
    struct tr_spread lengths;
    size_t outliers, incomplete, fragments;
};

/* A zeroed one is empty. */
struct tr_wall_time {
    TR_VEC(struct tr_device_wall) devices;
    TR_VEC(struct tr_tile) tiles; /* by device, then time */
    int64_t total, causes[TR_CAUSES];
    int64_t long_kernel_gaps;     /* the part of the kernel gaps that is in long ones */
    int64_t long_host_gaps;       /* likewise of the idle time in Python, ops and launch calls */
    int64_t *host_idle_by_range;  /* by name: idle time in Python, ops and launch calls */
    int64_t *short_idle_by_op;    /* by name: the part of that in gaps that are not long */
    uint32_t culprits[TR_CAUSES]; /* the range or op of each cause's longest piece, or 0 */
    struct tr_step_spread steps;
    size_t unmarked_repeats; /* how often the work seems to repeat, if no step is marked; else 0 */
};

enum {
    TR_LONG_KERNEL_GAP_NS = 100000,
    TR_LONG_HOST_GAP_NS = 1000000
};

/* False when memory ran out. Free it either way. */
bool tr_find_wall_time(const struct tr_schedule *schedule, struct tr_wall_time *wall);
void tr_wall_time_free(struct tr_wall_time *wall);

/* Is told each idle piece with the length of its gap within the tile, and each busy one with the
 * work that lasts longest in it. Either function may be NULL. */
struct tr_time_listener {
    void (*hear)(void *context, const struct tr_idle_piece *piece, int64_t gap);
    void *context;
    void (*hear_work)(void *context, enum tr_cause cause, int64_t start, int64_t end,
                      uint32_t work);
};

/* Fills the causes of any tiles of one device. They come by time and do not overlap. */
void tr_divide_time(const struct tr_schedule *schedule, struct tr_device_wall *device,
                    struct tr_tile *tiles, size_t count, struct tr_time_listener listener);

/* Steps of tr_find_wall_time. The first appends the tiles of the last device, without their causes.
 */
bool tr_tile_device(const struct tr_schedule *schedule, const struct tr_device_time *kept,
                    struct tr_wall_time *wall);
bool tr_compare_steps(const struct tr_study *study, struct tr_wall_time *wall);
bool tr_count_repeats(const struct tr_schedule *schedule, struct tr_wall_time *wall);

#endif
