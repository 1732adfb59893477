/* Top-down analysis: the whole model, then each op at each shape, then its roofline. */
#ifndef TRACER_ANALYSIS_TRIAGE_H
#define TRACER_ANALYSIS_TRIAGE_H

#include "tracer/analysis/batch_table.h"
#include "tracer/analysis/comm_summary.h"
#include "tracer/analysis/compilation.h"
#include "tracer/analysis/critical_path.h"
#include "tracer/analysis/flame.h"
#include "tracer/analysis/launch_stats.h"
#include "tracer/analysis/roofline.h"
#include "tracer/analysis/stakes.h"
#include "tracer/analysis/syncs.h"
#include "tracer/analysis/verdict.h"

struct tr_triage_options {
    double kernel_bound, host_bound, long_gap, at_roof, threshold; /* percent */
    int64_t short_kernel;                                          /* nanoseconds */
    const bool *is_comm_name;
    struct tr_roof roof;
    const struct tr_op_models *models;
    bool is_drawn; /* a page needs the path's pieces, and a flame graph */
};

/* Sums over the calls of one variant. */
struct tr_variant_time {
    uint64_t measured_calls; /* those that ran on the host, and were not inferred */
    int64_t host_time, kernel_time, measured_kernel_time;
};

/* An op's sums over its variants. */
struct tr_op_time {
    int64_t covered; /* the union of its work on each device, so calls that overlap count once */
    int64_t modelled, host_bound;
    int64_t under_roof, recoverable; /* of the calls whose model is good enough to tell */
    enum tr_basis basis;             /* of the most of that time */
    bool against_achievable, above_roof;
};

/* Of the device's peaks, what the ops with a roofline use. */
struct tr_utilization {
    double matrix_flops, bytes;
    double computing; /* the nanoseconds that those FLOPs take at the peaks */
};

/* Set `study` (ranked, with parents) and `options`, and zero the rest. */
struct tr_triage {
    const struct tr_study *study;
    struct tr_triage_options options;
    struct tr_schedule schedule;
    struct tr_wall_time wall;
    struct tr_batch_table batches;
    struct tr_judgement judgement;
    struct tr_critical_path path;
    struct tr_stakes stakes;
    tr_syncs syncs;
    struct tr_compilation compilation;
    struct tr_launch_stats launches;
    struct tr_study_calls calls, unfiltered_calls; /* of the schedule's two timelines */
    struct tr_comm_summary comm;
    int64_t *window_origins;          /* from which --window counts, by file */
    struct tr_variant_time *variants; /* as the ranking's */
    struct tr_roofline *rooflines;    /* likewise */
    struct tr_utilization utilization;
    struct tr_flame flame;
    struct tr_op_time *ops; /* as the ranking's groups */
    /* Summed over the devices. */
    int64_t span, busy, idle[TR_IDLE_CAUSES], modelled, modelled_by_basis[TR_BASES];
    /* The time that an op's share is of: the steps', or the span if some work lies outside them. */
    int64_t whole;
    bool whole_is_span;
};

/* False when memory ran out. Free it either way. */
bool tr_triage(struct tr_triage *triage);
void tr_triage_free(struct tr_triage *triage);

static inline const struct tr_variant_time *tr_variant_times(const struct tr_triage *triage,
                                                             const struct tr_group *op) {
    return triage->variants + (op->variants - triage->study->ranking.variants.items);
}

static inline const struct tr_roofline *tr_variant_rooflines(const struct tr_triage *triage,
                                                             const struct tr_group *op) {
    return triage->rooflines + (op->variants - triage->study->ranking.variants.items);
}

static inline enum tr_verdict tr_variant_verdict(const struct tr_variant_time *time) {
    return !time->measured_calls                          ? TR_NO_VERDICT
           : time->measured_kernel_time > time->host_time ? TR_KERNEL_BOUND
                                                          : TR_HOST_BOUND;
}

#endif
