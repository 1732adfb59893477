/* --step-range: the user names the ranges that mark iterations. */
#ifndef TRACER_IMPORT_STEP_RANGES_H
#define TRACER_IMPORT_STEP_RANGES_H

#include "builder.h"

/* Replaces the trace's own step marks with one for each range of that name, or of that name and a
 * number. They are numbered from 1 in each process. Fails if a trace with work has no such range.
 */
bool tr_mark_step_ranges(struct tr_builder *builder, const char *name, struct tr_error *error);

#endif
