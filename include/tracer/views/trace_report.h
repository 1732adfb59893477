/* What `tracer report` writes for one trace: the tables of `analyze` and `triage`, and its kernels.
 */
#ifndef TRACER_VIEWS_TRACE_REPORT_H
#define TRACER_VIEWS_TRACE_REPORT_H

#include "tracer/analysis/kernel_summary.h"
#include "tracer/views/memory.h"
#include "tracer/views/triage.h"

void tr_view_trace_report(struct tr_report *report, const struct tr_triage *triage,
                          const struct tr_kernel_summary *summary, const struct tr_memory *memory);

/* The command writes two kinds of report: this one, and the summary. */
extern const struct tr_outline tr_report_outline;

#endif
