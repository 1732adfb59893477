/* Work on one row whose spans nest, as a loop encloses its body. Each gets only the time that no
 * span inside it covers, in as many pieces as that takes. Set the first three, and zero the rest.
 */
#ifndef TRACER_IMPORT_SELF_TIME_H
#define TRACER_IMPORT_SELF_TIME_H

#include "builder.h"

struct tr_open_op {
    int64_t counted_until, end;
    uint32_t op;
    enum tr_direction copies;
    bool has_work;
};

struct tr_nested_work {
    struct tr_builder *builder;
    uint32_t thread;
    int32_t device;
    TR_VEC(struct tr_open_op) open;
};

/* Spans come by start, the outer first. Each becomes a call of an op with its name, which is
 * returned and may move at the next call. `copies` is 0 for a kernel. */
struct tr_op *tr_add_nested_work(struct tr_nested_work *row, struct tr_span span,
                                 enum tr_direction copies);
void tr_end_nested_work(struct tr_nested_work *row);

#endif
