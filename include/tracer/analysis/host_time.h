/* Where the CPU's time goes: self and total time by name, thread, shapes and Python function. */
#ifndef TRACER_ANALYSIS_HOST_TIME_H
#define TRACER_ANALYSIS_HOST_TIME_H

#include "tracer/analysis/flame.h"
#include "tracer/analysis/host_events.h"
#include "tracer/analysis/schedule.h"

enum tr_host_kind {
    TR_KIND_FUNCTION,
    TR_KIND_ANNOTATION,
    TR_KIND_OP,
    TR_KIND_RUNTIME,
    TR_KIND_DRIVER,
    TR_HOST_KINDS
};

struct tr_host_times {
    uint64_t calls;
    int64_t self;  /* less what the events that start directly inside them cover */
    int64_t total; /* what they cover of their threads, so a recursion counts once */
    int64_t self_wait, total_wait; /* the parts of those two spent waiting for a device */
};

/* Events that share a name, and in some tables a thread or shapes. */
struct tr_host_row {
    struct tr_host_times times;
    uint32_t name;
    enum tr_host_kind kind; /* the first, if the name has several */
    struct tr_shapes shapes;
    uint32_t thread;       /* of the latest event */
    int64_t counted_until; /* on that thread, for `total` */
};

typedef TR_VEC(struct tr_host_row) tr_host_rows;

/* The rows of one thread or one name. */
struct tr_host_slice {
    const struct tr_host_row *items;
    size_t count;
};

struct tr_thread_time {
    struct tr_thread key;
    struct tr_host_times times; /* without a total */
    struct tr_host_slice ops;
};

/* Set `study` and zero the rest. "Ops" are also annotations and runtime calls here. All lists are
 * by falling self time, and hold only the events that pass the filter. */
struct tr_host_time {
    const struct tr_study *study;
    struct tr_flame *flame; /* if not NULL, it gets the self times, with Python frames if any */
    tr_host_rows ops;
    tr_host_rows functions, background_functions; /* of the threads with ops, and of the others */
    TR_VEC(struct tr_thread_time) threads;
    struct tr_host_times all, filtered_out,
        by_kind[TR_HOST_KINDS];        /* without totals or functions */
    tr_host_rows by_thread, by_shapes; /* what the slices point into */
    struct tr_host_row
        unfiltered; /* all events as one row; its self time exceeds its total if they cross */
    bool *has_ops;  /* by thread */
};

/* Free it either way. */
bool tr_measure_host_time(struct tr_host_time *time, const struct tr_filter *filter,
                          struct tr_error *error);
void tr_host_time_free(struct tr_host_time *time);
/* Empty for annotations and runtime calls. */
struct tr_host_slice tr_host_variants(const struct tr_host_time *time, uint32_t name);
void tr_host_times_add(struct tr_host_times *sum, const struct tr_host_times *term);
const char *tr_host_kind_name(enum tr_host_kind kind);

/* The first step of measuring. Fills `by_thread`, `by_shapes` and the sums, and a row of
 * `functions` for each thread and name. Nothing is sorted. False when memory ran out. */
bool tr_tally_host_events(struct tr_host_time *time, const struct tr_schedule *schedule,
                          bool *const left_out[TR_HOST_TABLES]);

#endif
