/* ONNX Runtime: each node that ran is an op, and a kernel names its node. It records no launches.
 */
#include "../native/recording.h"
#include "part.h"
#include "tracer/base/sort.h"

#define NODE_SUFFIX "_kernel_time"

/* From [{"float": [1, 3]}, {"int64": [2]}]. */
static struct tr_shapes shapes_of(struct tr_builder *builder, struct tr_str inputs) {
    struct tr_recording recording = {.builder = builder};
    struct tr_buf list = {0};
    for (size_t i = 1; i + 1 < inputs.size; i++) {
        if (!strchr("{}\": ", inputs.data[i]))
            tr_buf_putc(&list, inputs.data[i]);
    }
    struct tr_shapes shapes = tr_shapes_of_operands(&recording, tr_buf_text(&list));
    builder->failed |= list.failed;
    tr_buf_free(&list);
    tr_recording_free(&recording);
    return shapes;
}

/* The other events of a node are the fences around it. */
static void store_node(struct tr_part *part, const struct tr_loose_span *loose) {
    struct tr_builder *builder = &part->builder;
    struct tr_str name = tr_text(&builder->trace, loose->span.name);
    if (!loose->args.op_name || !tr_str_ends_with(name, NODE_SUFFIX))
        return;
    struct tr_shapes shapes =
        shapes_of(builder, tr_text(&builder->trace, loose->args.shapes.arrays[TR_DIMS]));
    struct tr_op *op = tr_add_op(builder, loose->span);
    op->span.name = loose->args.op_name;
    op->external_id = tr_id_of_text(name);
    op->shapes = shapes;
    name.size -= strlen(NODE_SUFFIX);
    tr_note_module(builder,
                   tr_add_text(builder, tr_str_after(name, tr_str_starts_with(name, "/"))));
}

static bool recognize(const struct tr_part *part) {
    const struct tr_trace *trace = &part->builder.trace;
    return tr_has_category(part, "Node") && trace->ops.count && !trace->launches.count;
}

static int by_node_and_start(const void *context, uint32_t a, uint32_t b) {
    const struct tr_op *x = (const struct tr_op *)context + a,
                       *y = (const struct tr_op *)context + b;
    return x->external_id != y->external_id ? TR_ORDER(x->external_id, y->external_id)
                                            : TR_ORDER(x->span.start, y->span.start);
}

/* A run waits for its kernels, so each belongs to its node's latest call. */
static bool finish(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    const struct tr_op *ops = trace->ops.items;
    uint32_t *order = tr_sorted_indexes(trace->ops.count, by_node_and_start, ops);
    for (size_t i = 0; order && i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        struct tr_str name = tr_text(trace, work->span.name);
        size_t at = 0;
        TR_BISECT(at, trace->ops.count,
                  ops[order[at]].external_id != work->external_id
                      ? ops[order[at]].external_id < work->external_id
                      : ops[order[at]].span.start <= work->span.start);
        if (at && work->external_id && ops[order[at - 1]].external_id == work->external_id)
            work->named_op = order[at - 1];
        work->external_id = 0;
        work->kind = tr_str_starts_with(name, "Memcpy")   ? TR_MEMCPY
                     : tr_str_starts_with(name, "Memset") ? TR_MEMSET
                                                          : work->kind;
    }
    bool done = order != NULL;
    free(order);
    trace->traits.is_chrome_json = false;
    trace->zero_is_a_time = true;
    return done;
}

static const struct tr_category_role categories[] = {{"Node", TR_ROLE_DIALECT}, {0}};
static const struct tr_arg_key keys[] = {
    {"op_name", TR_ARG(args.op_name, TEXT), .case_matters = true},
    {"parent_name", TR_ARG(args.external_id, ID)},
    {"input_type_shape", TR_ARG(args.shapes.arrays[TR_DIMS], JSON)},
    {0}};

const struct tr_dialect tr_onnx_runtime_dialect = {
    "onnxruntime", categories, keys, .store = store_node, .recognize = recognize, .finish = finish};
