#include "self_time.h"

static void add_work(struct tr_nested_work *row, struct tr_open_op *open, int64_t until) {
    struct tr_span span = {open->counted_until, TR_MAX(until - open->counted_until, 0),
                           row->builder->trace.ops.items[open->op].span.name, row->thread};
    struct tr_work *work = tr_add_work(row->builder, span);
    work->device = row->device;
    work->named_op = open->op;
    work->kind = open->copies ? TR_MEMCPY : TR_KERNEL;
    work->direction = (uint8_t)open->copies;
    open->has_work = true;
}

static void close_op(struct tr_nested_work *row) {
    struct tr_open_op *open = &row->open.items[--row->open.count];
    if (open->end > open->counted_until || !open->has_work)
        add_work(row, open, open->end);
}

struct tr_op *tr_add_nested_work(struct tr_nested_work *row, struct tr_span span,
                                 enum tr_direction copies) {
    enum {
        ROUNDING_NS = 1 /* by which a body may seem to outlast its loop */
    };
    struct tr_builder *builder = row->builder;
    struct tr_open_op fresh = {span.start, tr_span_end(&span), (uint32_t)builder->trace.ops.count,
                               copies, false};
    struct tr_op *op = tr_add_op(builder, (struct tr_span){.start = span.start, .name = span.name});
    if (builder->failed)
        return op;
    if (!span.duration) { /* it interrupts nothing */
        add_work(row, &fresh, fresh.end);
        return op;
    }
    while (row->open.count) {
        struct tr_open_op *outer = &row->open.items[row->open.count - 1];
        if (span.start >= outer->counted_until - ROUNDING_NS &&
            span.start < outer->end - ROUNDING_NS && fresh.end <= outer->end + ROUNDING_NS) {
            if (span.start > outer->counted_until)
                add_work(row, outer, span.start);
            outer->counted_until = fresh.end;
            break;
        }
        close_op(row);
    }
    TR_ADD_ROW(builder, &row->open, fresh);
    return op;
}

void tr_end_nested_work(struct tr_nested_work *row) {
    while (row->open.count)
        close_op(row);
    free(row->open.items);
    *row = (struct tr_nested_work){.builder = row->builder};
}
