/* A standalone PyTorch script that calls an op with its recorded arguments. */
#ifndef TRACER_EXPORT_REPRODUCER_H
#define TRACER_EXPORT_REPRODUCER_H

#include "tracer/analysis/focus.h"
#include "tracer/base/buf.h"

/* Why there is no script for this op, or NULL. */
const char *tr_reproducer_refusal(const struct tr_trace *trace, const struct tr_group *op);
/* Why the op cannot run outside the program that was traced, or NULL if no reason is known. */
const char *tr_context_needed_by(struct tr_str op);
/* Fails with TR_NO_MATCH if there is a refusal. */
bool tr_write_reproducer(struct tr_buf *to, const struct tr_study *study,
                         const struct tr_focus *focus, struct tr_error *error);

#endif
