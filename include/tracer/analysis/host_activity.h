/* What each thread that launches work or marks steps was doing, at any time. */
#ifndef TRACER_ANALYSIS_HOST_ACTIVITY_H
#define TRACER_ANALYSIS_HOST_ACTIVITY_H

#include "tracer/analysis/study.h"

/* Where the thread was. Later ones win. */
enum tr_host_place {
    TR_IN_PYTHON,
    TR_IN_OP,
    TR_IN_CALL,
    TR_IN_WAIT,
    TR_HOST_PLACES
};

/* What it was there for, if that is known. Later ones win. */
enum tr_host_purpose {
    TR_NO_PURPOSE,
    TR_FOR_COMPILING,
    TR_FOR_ALLOCATING,
    TR_FOR_LOADING_DATA,
    TR_HOST_PURPOSES
};

/* It lasts until the next one of its thread starts. */
struct tr_host_stretch {
    int64_t start;
    uint32_t op;         /* the name of the innermost op, or else of the call; 0 for neither */
    uint32_t range : 28; /* the name of the outermost range that explains it, or 0 */
    uint32_t place : 2, purpose : 2;
};

struct tr_host_thread {
    TR_VEC(struct tr_host_stretch) stretches; /* if it has any, the first starts at INT64_MIN */
    bool runs_backward;                       /* autograd hands the backward pass to it */
};

struct tr_interval {
    int64_t start, end;
    uint32_t process;
};

typedef TR_VEC(struct tr_interval) tr_intervals; /* by process and time, and apart */

/* A zeroed one is empty. */
struct tr_host_activity {
    struct tr_host_thread *threads; /* by id */
    size_t thread_count;
    tr_intervals profiler_pauses;
    tr_intervals host_comms; /* in which gloo runs a collective or a message */
};

/* Follows one thread through time. It is quickest in small moves. */
struct tr_host_cursor {
    const struct tr_host_stretch *first, *last, *at;
};

struct tr_host_cursor tr_host_cursor_on(const struct tr_host_activity *activity, uint32_t id);
/* Moves to the stretch that holds `time`. */
const struct tr_host_stretch *tr_host_seek(struct tr_host_cursor *cursor, int64_t time);

static inline int64_t tr_stretch_end(const struct tr_host_cursor *cursor) {
    return cursor->at == cursor->last ? INT64_MAX : cursor->at[1].start;
}

static inline bool tr_is_untraced(const struct tr_host_stretch *stretch) {
    return stretch->place == TR_IN_PYTHON && stretch->purpose == TR_NO_PURPOSE;
}

/* Sorts them, and joins those that touch. */
void tr_join_intervals(tr_intervals *intervals);
/* The process's first interval that ends after `time`, or one that never comes. */
struct tr_interval tr_next_interval(const tr_intervals *intervals, uint32_t process, int64_t time);
/* The innermost recorded op that is open on the thread, or TR_NONE. The study has its parents. */
uint32_t tr_op_open_at(const struct tr_study *study, uint32_t thread, int64_t time);
void tr_host_activity_free(struct tr_host_activity *activity);

#endif
