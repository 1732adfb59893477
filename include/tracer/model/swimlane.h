/* What a chip's swimlane records hold beyond the work that their trace lists. Times are nanoseconds
 * on the chip's counter, and 0 means that one was not stamped. Texts are the trace's. */
#ifndef TRACER_MODEL_SWIMLANE_H
#define TRACER_MODEL_SWIMLANE_H

#include "tracer/base/buf.h"
#include "tracer/model/trace.h"

/* Upstream's converter numbers its processes and rows so. */
enum tr_swimlane_view {
    TR_ORCHESTRATOR_VIEW = 1,
    TR_SCHEDULER_PHASES,
    TR_SCHEDULER_VIEW,
    TR_WORKER_VIEW,
    TR_GRAPH_VIEW
};

static inline struct tr_thread tr_core_row(enum tr_swimlane_view view, int64_t core) {
    return (struct tr_thread){view, 10000 + 10 * core};
}

/* One run of a task on one core. */
struct tr_task_run {
    uint64_t task;
    int64_t epoch; /* -1 if there is none */
    int64_t core, reg_task, receive, start, end, dispatch, finish;
    int64_t kernel; /* -1 if it is not known */
    uint32_t name;
    bool is_matrix;
};

enum tr_phase_lane {
    TR_SCHEDULER_LANE,
    TR_ORCHESTRATOR_LANE,
    TR_HOST_LANE,
    TR_UPLOAD_LANE
};

struct tr_swimlane_phase {
    enum tr_phase_lane is;
    int64_t lane, start, end, tasks_processed;
    int64_t queues[3]; /* at its end; -1 if they are not recorded */
    uint64_t task;
    bool has_task;
    uint32_t kind, record; /* the second is all of it, as JSON */
};

struct tr_task_edge {
    uint64_t from, to;
};

/* Adding between `low` and `high` to a time from `from` to `to` gives the host's, once `drift` for
 * each nanosecond since `from` is added too. */
struct tr_host_stamp {
    const char *source;
    int64_t from, to, low, high, estimate;
    double drift;
};

enum {
    TR_MOST_HOST_STAMPS = 3
};

struct tr_host_stamps {
    struct tr_host_stamp items[TR_MOST_HOST_STAMPS];
    size_t count;
    uint32_t domain; /* stamps of different ones cannot be compared; 0 if it is not recorded */
};

enum tr_id_spelling {
    TR_RING_IDS,
    TR_RING_IDS_IN_FULL,
    TR_SPACE_IDS
};

struct tr_swimlane {
    TR_VEC(struct tr_task_run) runs;
    TR_VEC(struct tr_swimlane_phase) phases;
    TR_VEC(struct tr_task_edge) edges; /* each once, in order */
    struct tr_host_stamps stamps;
    int64_t tick; /* in nanoseconds, rounded up */
    uint32_t orchestrator;
    enum tr_id_spelling spelling;
    bool is_host_orchestrated;
};

/* Such as "t5", "r1t5" or "g2t5". */
void tr_append_task_label(struct tr_buf *to, const struct tr_swimlane *swimlane, uint64_t task);
/* Also takes NULL. */
void tr_swimlane_free(struct tr_swimlane *swimlane);

#endif
