/* Marker ranges as the ops of the work that was dispatched in them. */
#ifndef TRACER_IMPORT_MARKERS_H
#define TRACER_IMPORT_MARKERS_H

#include "tracer/model/trace.h"

/* Gives work without an op the innermost range around its launch. Before the call, a work's
 * `external_id` is the thread that dispatched it, or 0, and a range's is its correlation, or 0.
 * Ids are unique in the file. False when memory ran out. */
bool tr_apply_markers(struct tr_trace *trace);
/* For each span, the innermost op around its start, or TR_NONE. The caller frees them. NULL when
 * memory ran out. */
uint32_t *tr_ops_around(const struct tr_trace *trace, struct tr_spans spans);

#endif
