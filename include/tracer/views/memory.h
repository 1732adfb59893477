/* The report of `tracer memory`, and its part in that of `tracer report`. */
#ifndef TRACER_VIEWS_MEMORY_H
#define TRACER_VIEWS_MEMORY_H

#include "tracer/analysis/memory.h"
#include "tracer/report/report.h"

/* Paper folds the holders that have under `threshold` percent of a peak. */
void tr_view_memory(struct tr_report *report, const struct tr_memory *memory, double threshold);
/* Adds the same as the field `memory`, which is null without heaps. */
void tr_view_memory_part(struct tr_report *report, const struct tr_memory *memory);

extern const struct tr_outline tr_memory_outline;
extern const struct tr_columns tr_memory_part_fields;

#endif
