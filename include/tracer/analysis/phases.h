/* The phase that each piece of work belongs to, by the rules in docs/analyze.md. */
#ifndef TRACER_ANALYSIS_PHASES_H
#define TRACER_ANALYSIS_PHASES_H

#include "tracer/analysis/phase_names.h"
#include "tracer/analysis/study.h"

/* An `enum tr_phase` for each piece of work. The study must be linked. Filters change nothing.
 * The caller frees the result. NULL when memory ran out. */
uint8_t *tr_find_phases(const struct tr_study *study);
/* The same for instants on the host, as if each launched a kernel. */
uint8_t *tr_find_phases_at(const struct tr_study *study, struct tr_spans instants);

#endif
