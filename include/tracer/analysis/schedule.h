/* Who waited for whom: each stream's order, the host's waits, and what each thread was doing. It
 * covers all work, since work that a filter leaves out keeps the device busy all the same. */
#ifndef TRACER_ANALYSIS_SCHEDULE_H
#define TRACER_ANALYSIS_SCHEDULE_H

#include "tracer/analysis/host_activity.h"
#include "tracer/analysis/timeline.h"

enum tr_wait_kind {
    TR_NO_WAIT,
    TR_SYNC_CALL,
    TR_BLOCKING_COPY,
    TR_FREE_CALL,
    TR_FULL_QUEUE
};

/* A call that waits from its start until `end`. */
struct tr_wait {
    int64_t start, end;
    int64_t before; /* the length of all earlier waits of its thread */
    uint32_t launch, thread;
    enum tr_wait_kind kind;
};

/* Set `study` (ranked, with parents) and zero the rest. It must not move. */
struct tr_schedule {
    const struct tr_study *study;
    struct tr_timeline kept;       /* the work that passes the filters */
    struct tr_timeline unfiltered; /* empty without a filter */
    const struct tr_timeline *all; /* one of the two */
    uint32_t *on_stream_before;    /* for each piece of work; TR_NONE for a stream's first */
    uint32_t *by_end;              /* as `all->order`, but each device's work by its end */
    bool *is_followed;             /* for each thread: whether it launches work or marks steps */
    uint32_t *calls;               /* all launches, in timeline order */
    uint32_t *unrecorded;          /* the study's unrecorded launches, by process and start */
    bool *has_launches;            /* by process */
    uint32_t *device_of_thread;    /* a place in `all->devices` that it launches on, or TR_NONE */
    uint8_t *wait_kinds;           /* for each launch */
    TR_VEC(struct tr_wait) waits;  /* by thread, then time */
    tr_intervals shared_busy;      /* when any device is busy, in the processes that have several */
    struct tr_host_activity host;
    tr_intervals lulls; /* between a server's steps, when no request seems to be running */
    int64_t least_lull; /* a device that idles for less in one waits for the scheduler */
};

/* False when memory ran out. Free it either way. `is_comm_name` is as for the timeline. */
bool tr_find_schedule(struct tr_schedule *schedule, const bool *is_comm_name);
/* In its place, for those who need no more than the waits. It needs no parents. */
bool tr_find_only_waits(struct tr_schedule *schedule);
void tr_schedule_free(struct tr_schedule *schedule);

/* Steps of tr_find_schedule, in their order. */
bool tr_find_waits(struct tr_schedule *schedule);
bool tr_find_host_activity(struct tr_schedule *schedule);
bool tr_find_lulls(struct tr_schedule *schedule);

/* The part of a device's idle time in which its server waits for requests. It may be empty. */
struct tr_interval tr_wait_for_requests(const struct tr_schedule *schedule,
                                        struct tr_interval idle);

/* The place in `waits` after the thread's last wait that starts by `time`. */
size_t tr_waits_until(const struct tr_schedule *schedule, uint32_t thread, int64_t time);
/* How much of the span its thread spent waiting. */
int64_t tr_time_waiting(const struct tr_schedule *schedule, const struct tr_span *span);
/* The device's work that was the last to end by `time`, or TR_NONE. */
uint32_t tr_last_ended(const struct tr_schedule *schedule, const struct tr_device_time *device,
                       int64_t time);
/* How many pieces of the device's work start before `time`. */
size_t tr_started_before(const struct tr_schedule *schedule, const struct tr_device_time *device,
                         int64_t time);

static inline const struct tr_span *tr_work_span(const struct tr_study *study, uint32_t work) {
    return &study->trace.work.items[work].span;
}

/* NULL for work without a launch whose time is known, and for TR_NONE. */
static inline const struct tr_span *tr_launch_span(const struct tr_study *study, uint32_t work) {
    uint32_t launch = work == TR_NONE ? TR_NONE : study->attribution.links[work].launch;
    const struct tr_span *span =
        launch == TR_NONE ? NULL : &study->trace.launches.items[launch].span;
    return span && tr_is_timed(&study->trace, span) ? span : NULL;
}

#endif
