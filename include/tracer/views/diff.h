/* The report of `tracer diff`. */
#ifndef TRACER_VIEWS_DIFF_H
#define TRACER_VIEWS_DIFF_H

#include "tracer/analysis/step_diff.h"
#include "tracer/report/report.h"

struct tr_diff_view {
    const struct tr_op_totals *sides;
    const struct tr_diff *diff;
    const struct tr_step_diff *steps;
    const struct tr_change *chosen; /* by --op, or NULL */
    bool per_step;
    double threshold;                   /* percent of all the ops' changes together */
    const struct tr_group_diff *groups; /* of --by, or NULL */
    const struct tr_mix_diff *mix;
};

/* "2.000 ms to 2.500 ms: +500.000 µs (+25.00%)" */
struct tr_str tr_describe_change(struct tr_report *report, const struct tr_change *change);
void tr_view_diff(struct tr_report *report, const struct tr_diff_view *view);

/* Why a side has no step time, such as "a.json marks no steps". Empty if both have one. */
struct tr_str tr_describe_step_lack(struct tr_report *report, const struct tr_diff_view *view);
/* Whether the change in step time stands out from the noise, as a sentence without its stop. */
struct tr_str tr_describe_noise(struct tr_report *report, const struct tr_step_diff *steps);

/* Warns where a server's steps are not compared like with like. */
void tr_warn_of_mix(struct tr_report *report, const struct tr_diff_view *view);

/* Why a side has no peak of memory. Empty if both have one. */
struct tr_str tr_describe_peak_lack(struct tr_report *report, const struct tr_op_totals *sides);
void tr_view_memory_diff(struct tr_report *report, const struct tr_op_totals *sides);

extern const struct tr_columns tr_memory_diff_fields;
extern const struct tr_outline tr_diff_outline;

#endif
