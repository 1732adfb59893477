/* A triage as rows of a timeline. A lane holds a bounded number of slices, so that a page stays
 * small: where it has too many short pieces, neighbours become one summary. */
#ifndef TRACER_ANALYSIS_DRAWN_LANES_H
#define TRACER_ANALYSIS_DRAWN_LANES_H

#include "tracer/analysis/triage.h"

enum {
    TR_MOST_DRAWN_DEVICES = 8
};

enum tr_lane_kind {
    TR_STEP_LANE,
    TR_GPU_LANE,
    TR_THREAD_LANE,
    TR_PATH_LANE
};

struct tr_lane_slice {
    int64_t start, end; /* as --window counts */
    uint64_t pieces;    /* more than 1 in a summary */
    /* By `enum tr_cause`; for steps by `enum tr_phase`, and for the path by `enum tr_path_kind`. */
    int64_t parts[TR_CAUSES];
    int64_t longest; /* of its pieces */
    uint32_t name;   /* of that piece: a text or 0; for a step, its place in the study's */
};

struct tr_lane {
    enum tr_lane_kind kind;
    struct tr_gpu gpu;
    uint32_t thread;                     /* of a host's lane */
    TR_VEC(struct tr_lane_slice) slices; /* by time, and apart */
};

typedef TR_VEC(struct tr_lane) tr_lanes;

/* Each device's steps, wall time, host threads and critical path. The path must have kept its
 * pieces. False when memory ran out. Free them either way. */
bool tr_find_lanes(const struct tr_triage *triage, tr_lanes *lanes);
void tr_lanes_free(tr_lanes *lanes);

#endif
