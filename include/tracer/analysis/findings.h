/* What a reader should do first. Rules make findings from figures, and a view words them. */
#ifndef TRACER_ANALYSIS_FINDINGS_H
#define TRACER_ANALYSIS_FINDINGS_H

#include "tracer/analysis/triage.h"

enum tr_finding_code {
    TR_FOUND_DATA_LOADING,
    TR_FOUND_ALLOCATOR,
    TR_FOUND_COMPILATION,
    TR_FOUND_GRAPH_BUILD,
    TR_FOUND_IDLE,
    TR_FOUND_SYNC,
    TR_FOUND_DEVICE_GAPS,
    TR_FOUND_LONG_GAP,
    TR_FOUND_UNRECORDED_WORK,
    TR_FOUND_UNKNOWN_IDLE,
    TR_FOUND_PROFILER,
    TR_FOUND_OTHER_DEVICE,
    TR_FOUND_HOST_COMM,
    TR_FOUND_EXPOSED_COMM,
    TR_FOUND_EXPOSED_COPIES, /* up to here, they come from the breakdown */

    TR_FOUND_SHORT_KERNELS,
    TR_FOUND_GRAPH_REPLAY,
    TR_FOUND_OUTSIDE_OP,
    TR_FOUND_HOST_BOUND_OP,
    TR_FOUND_UNDER_ROOF,
    TR_FOUND_KERNEL_TIME,
    TR_FOUND_AT_ROOF,
    TR_FINDING_CODES
};

/* What helps, in this trace. */
enum tr_lever {
    TR_ADD_WORKERS,
    TR_FEED_WORKERS,
    TR_WARM_UP,
    TR_KEEP_MEMORY,
    TR_STOP_RECOMPILING,
    TR_REUSE_GRAPH,
    TR_READ_LATER,
    TR_PIN_MEMORY,
    TR_COPY_WITHOUT_BLOCKING,
    TR_AVOID_SYNCING_OP,
    TR_DROP_SYNC,
    TR_FUSE_OPTIMIZER,
    TR_COMPILE,
    TR_MEND_GRAPH_BREAKS,
    TR_REPLAY_GRAPHS,
    TR_OVERLAP_HOST_WORK,
    TR_LOOK_AT_GAP,
    TR_LOOK_AT_PYTHON,
    TR_ADD_RANGES,
    TR_FIND_HIDDEN_WAIT,
    TR_FUSE_BY_COMPILING,
    TR_FUSE_BY_HAND,
    TR_LEAVE_GAP_OUT,
    TR_RECORD_LESS,
    TR_RECORD_WITHOUT_COUNTERS,
    TR_RECORD_LAUNCHES,
    TR_IGNORE_PROFILER,
    TR_SHARE_WORK,
    TR_LEAVE_GLOO,
    TR_OPTIMIZE_ON_GPU,
    TR_KEEP_WORKERS,
    TR_RECORD_SHAPES,
    TR_COMPARE_RANKS,
    TR_SUSPECT_WAITING,
    TR_MORE_MICRO_BATCHES, /* these three need the other ranks */
    TR_SPEED_UP_HOST,
    TR_MERGE_MESSAGES,
    TR_SPLIT_BUCKET,
    TR_SHRINK_LAST_BUCKET,
    TR_SEND_FEWER_GRADIENTS,
    TR_PREFETCH_WEIGHTS,
    TR_OVERLAP_TENSOR_PARALLEL,
    TR_SEND_LESS,
    TR_OVERLAP_COMM,
    TR_COPY_ON_SIDE_STREAM,
    TR_AVOID_DEVICE_COPIES,
    TR_GIVE_CAPTURE,
    TR_TRACE_NODES,
    TR_NAME_THE_KERNEL,
    TR_RECORD_OPS,
    TR_BATCH_CALLS,
    TR_TUNE_KERNEL,
    TR_FUSE_STREAMING,
    TR_OPEN_RANGE,
    TR_GIVE_PEAKS,
    TR_DO_LESS,
    TR_LEVERS
};

struct tr_finding {
    enum tr_finding_code code;
    enum tr_lever lever;
    int64_t time;          /* at stake, out of wall time */
    struct tr_str subject; /* the op, kernel, call or range that it is about; may be empty */
    /* Figures for its evidence. Each code says what they are. */
    uint64_t count;
    int64_t part;
    double percent;
    enum tr_cause cause;
    enum tr_phase phase;
    enum tr_basis basis; /* of a roofline */
    bool against_achievable;
    struct tr_str group; /* of a collective */
};

typedef TR_VEC(struct tr_finding) tr_findings;

/* By falling time. With `chosen`, the one finding on that op, whatever is at stake. False when
 * memory ran out. */
bool tr_find_findings(const struct tr_triage *triage, const struct tr_group *chosen,
                      tr_findings *findings);

#endif
