/* Time by cause, in words and as a bar of its parts. */
#ifndef TRACER_VIEWS_CAUSE_BARS_H
#define TRACER_VIEWS_CAUSE_BARS_H

#include "tracer/analysis/cause_list.h"
#include "tracer/report/report.h"

/* Such as "data loading". */
const char *tr_cause_title(enum tr_cause cause);
/* The same, after "idle: " unless the device is busy. */
struct tr_str tr_cause_label(struct tr_report *report, enum tr_cause cause);

/* For a TR_STACKED chart. */
struct tr_table *tr_cause_bars_new(struct tr_report *report);
/* The bar shows `causes` over `steps`, which is at least 1. */
void tr_add_cause_bar(struct tr_report *report, struct tr_table *bars, struct tr_str name,
                      const int64_t *causes, size_t steps);

#endif
