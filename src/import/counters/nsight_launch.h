/* The launch that a reader of Nsight Compute's exports is at. */
#ifndef TRACER_IMPORT_COUNTERS_NSIGHT_LAUNCH_H
#define TRACER_IMPORT_COUNTERS_NSIGHT_LAUNCH_H

#include "loader.h"

/* Set the first two, and zero the rest. */
struct tr_nsight_launch {
    struct tr_counter_loader *loader;
    const struct tr_csv_reader *csv;
    uint32_t kernel, device; /* their names */
    struct tr_launch_shape shape;
    double time;
    struct tr_buf unit;
    /* By a metric's name and unit: the launch that last had it, from 1. */
    struct tr_pool metrics;
    TR_VEC(uint64_t) seen_in;
    uint64_t launches; /* that are finished */
};

struct tr_str tr_nsight_metric_name(struct tr_str name);
void tr_note_nsight_metric(struct tr_nsight_launch *launch, struct tr_str name, struct tr_str unit,
                           struct tr_str cell);
/* Notes the figures that a rule's text quotes. */
void tr_read_nsight_rule(struct tr_nsight_launch *launch, struct tr_str text);
/* One of those. It leaves out a NaN. */
void tr_note_quoted_figure(struct tr_nsight_launch *launch, struct tr_str name, const char *unit,
                           double value);
/* Stores the launch if it has a kernel, and starts the next. */
void tr_finish_nsight_launch(struct tr_nsight_launch *launch);
void tr_nsight_launch_free(struct tr_nsight_launch *launch);

#endif
