/* The report of `tracer counters`. */
#ifndef TRACER_VIEWS_COUNTERS_H
#define TRACER_VIEWS_COUNTERS_H

#include "tracer/analysis/diagnosis.h"
#include "tracer/report/report.h"

struct tr_counters_view {
    const struct tr_diagnosis *diagnosis, *baseline; /* the second may be NULL */
    const struct tr_counter_options *options;
    struct tr_kernel_choice choice;
    bool annotates, has_trace;
    double threshold; /* the share of time from which a kernel is shown in full */
};

void tr_view_counters(struct tr_report *report, const struct tr_counters_view *view);

extern const struct tr_outline tr_counters_outline;

#endif
