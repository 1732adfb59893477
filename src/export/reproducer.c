/* The script is reproducer.py, compiled in, with the recorded facts in the place of its marked
 * block, and reproducer_plan.py in the place of its import. Text from the trace goes in as string
 * literals only. */
#include "tracer/export/reproducer.h"

#include "tracer/analysis/op_batches.h"
#include "tracer/json/writer.h"
#include "tracer/model/arguments.h"

#include <inttypes.h>

static const unsigned char script[] = {
#include "reproducer.py.inc"
};
static const unsigned char plan[] = {
#include "reproducer_plan.py.inc"
};

enum {
    MOST_CHILDREN = 5
};

/* The floating dtype with the most GPU time behind it: the best guess at one that is not recorded.
 */
static const char *usual_dtype(const struct tr_study *study) {
    static const char *const recorded[] = {"\"float\"", "BFloat16\"", "Half\"", "\"double\""};
    static const char *const names[] = {"float32", "bfloat16", "float16", "float64"};
    int64_t times[TR_COUNT(names)] = {0};
    size_t best = 0;
    for (size_t i = 0; i < study->ranking.variants.count; i++) {
        const struct tr_variant_row *row = &study->ranking.variants.items[i];
        for (size_t kind = 0; kind < TR_COUNT(names); kind++)
            times[kind] +=
                tr_str_find(tr_text(&study->trace, row->shapes.arrays[TR_TYPES]), recorded[kind])
                    ? row->tally.time
                    : 0;
    }
    for (size_t kind = 1; kind < TR_COUNT(names); kind++)
        best = times[kind] > times[best] ? kind : best;
    return names[best];
}

static void append_numbers_or_none(struct tr_buf *to, const char *key, const int64_t *numbers,
                                   size_t count) {
    tr_buf_printf(to, ", \"%s\": ", key);
    if (numbers)
        tr_append_numbers(to, numbers, count);
    else
        tr_buf_puts(to, "None");
}

/* A JSON string as tracer writes it is also a Python one. */
static void append_argument(struct tr_buf *to, const struct tr_argument *argument, size_t indent) {
    tr_buf_repeat(to, ' ', indent);
    tr_buf_printf(to, "{\"kind\": \"%s\"", tr_argument_kind_name(argument->kind));
    if (argument->kind == TR_TENSOR) {
        append_numbers_or_none(to, "dims", argument->dims, argument->rank);
        append_numbers_or_none(to, "strides", argument->strides, argument->rank);
        if (argument->dtype)
            tr_buf_printf(to, ", \"dtype\": \"%s\"", argument->dtype->torch);
        else
            tr_buf_puts(to, ", \"dtype\": None");
    } else if (argument->kind == TR_TENSOR_LIST) {
        tr_buf_puts(to, ", \"items\": [\n");
        for (size_t i = 0; i < argument->item_count; i++)
            append_argument(to, &argument->items[i], indent + 4);
        tr_buf_repeat(to, ' ', indent);
        tr_buf_putc(to, ']');
    } else if (argument->kind != TR_UNRECORDED) {
        tr_buf_puts(to, ", \"value\": ");
        tr_json_append_string(to, argument->value);
    }
    tr_buf_puts(to, "},\n");
}

/* A copy's name is all that tells where its tensors were. */
static struct tr_str copy_name(const struct tr_trace *trace, const struct tr_group *launches) {
    for (size_t i = 0; i < launches->kernel_count; i++) {
        if (launches->kernels[i].kind == TR_MEMCPY)
            return tr_text(trace, launches->kernels[i].name);
    }
    return TR_STR("");
}

static void append_time(struct tr_buf *to, int64_t time, uint64_t calls) {
    calls = TR_MAX(calls, 1);
    tr_buf_printf(to, "\"calls\": %" PRIu64 ", \"traced_us\": ", calls);
    tr_json_append_fixed(to, (int64_t)(((uint64_t)time + calls / 2) / calls), 3);
}

static void append_requests(struct tr_buf *to, const char *key, struct tr_requests requests) {
    tr_buf_printf(to,
                  ",\n        \"%s\": {\"count\": %" PRId64 ", \"sq\": %" PRId64
                  ", \"sk\": %" PRId64 ", \"sqsq\": %" PRId64 ", \"sqsk\": %" PRId64 "}",
                  key, requests.count, requests.sq, requests.sk, requests.sqsq, requests.sqsk);
}

static void append_step(struct tr_buf *to, const struct tr_trace *trace,
                        const tr_step_calls_list *calls, size_t variant) {
    tr_op_batches batches = {0};
    to->failed |= !tr_sum_batches(calls, variant, &batches);
    if (batches.count) {
        const struct tr_step_calls *typical = &batches.items[0].typical;
        const struct tr_batch *batch = &typical->step->batch;
        tr_buf_puts(to, ", \"step\": {\n        \"name\": ");
        tr_json_append_string(to, tr_text(trace, typical->step->span.name));
        tr_buf_puts(to, ",\n        ");
        append_time(to, typical->time, typical->calls);
        append_requests(to, "context", batch->context);
        append_requests(to, "generation", batch->generation);
        append_requests(
            to, "all",
            (struct tr_requests){batch->requests, batch->tokens, batch->kv_tokens, -1, -1});
        tr_buf_puts(to, ",\n    }");
    }
    free(batches.items);
}

/* aten::index and its like record no indices. But they view their tensor in the shape of what is
 * selected, with a stride of 0 along the indices. For each variant: 1 more than that op, or 0. */
static uint32_t *find_selections(const struct tr_study *study, const struct tr_focus *focus) {
    const struct tr_op *ops = study->trace.ops.items;
    const struct tr_group *op = tr_focus_group(focus);
    uint32_t view = tr_pool_find(&study->trace.strings, TR_STR("aten::as_strided"));
    uint32_t *selections = tr_array_new(op->variant_count, sizeof *selections);
    if (!selections ||
        !tr_str_is_among(op->name,
                         "aten::index aten::index_put aten::index_put_ aten::_index_put_impl_"))
        return selections;
    struct tr_pool variants = {0};
    bool done = tr_number_variants(focus, &variants);
    for (uint32_t i = 0; done && i < study->trace.ops.count; i++) {
        if (ops[i].span.name != view || focus->calls[i] == TR_NONE)
            continue;
        uint32_t parent = study->parents.items[i];
        struct tr_str key = {(const char *)&ops[focus->calls[i]].shapes, sizeof ops->shapes};
        uint32_t number = tr_pool_find(&variants, key);
        if (number != TR_NONE &&
            tr_str_find(tr_text(&study->trace, ops[parent].span.name), "index"))
            selections[number - 1] = selections[number - 1] ? selections[number - 1] : i + 1;
    }
    tr_pool_free(&variants);
    if (done)
        return selections;
    free(selections);
    return NULL;
}

static void append_arguments(struct tr_buf *to, const struct tr_trace *trace, const char *key,
                             const struct tr_shapes *shapes) {
    struct tr_argument_list list;
    to->failed |= !tr_parse_arguments_of(trace, shapes, &list);
    tr_buf_printf(to, ", \"%s\": [\n", key);
    for (size_t i = 0; i < list.count; i++)
        append_argument(to, &list.items[i], 8);
    tr_buf_puts(to, "    ]");
    tr_argument_list_free(&list);
}

/* For each variant: 1 more than its last row among the Triton kernels, or 0. Those before may be
 * the trials of autotuning. */
static uint32_t *find_triton_kernels(const struct tr_trace *trace, const struct tr_focus *focus) {
    uint32_t *rows = tr_array_new(tr_focus_group(focus)->variant_count, sizeof *rows);
    struct tr_pool variants = {0};
    bool done = rows && tr_number_variants(focus, &variants);
    for (uint32_t i = 0; done && i < trace->triton_kernels.count; i++) {
        const struct tr_op *op = &trace->ops.items[trace->triton_kernels.items[i].op];
        uint32_t number =
            tr_pool_find(&variants, (struct tr_str){(const char *)&op->shapes, sizeof op->shapes});
        if (op->span.name == focus->name && number != TR_NONE)
            rows[number - 1] = i + 1;
    }
    tr_pool_free(&variants);
    if (done)
        return rows;
    free(rows);
    return NULL;
}

static void append_triton(struct tr_buf *to, const struct tr_trace *trace,
                          const struct tr_triton_kernel *kernel) {
    tr_buf_puts(to, ", \"triton\": {\n        \"file\": ");
    tr_json_append_string(to, tr_text(trace, kernel->file));
    tr_buf_puts(to, ",\n        \"settings\": ");
    tr_json_append_string(to, tr_text(trace, kernel->settings));
    tr_buf_printf(to, ", \"warps\": %" PRId64 ", \"stages\": %" PRId64 ",\n    }", kernel->warps,
                  kernel->stages);
}

static void append_variants(struct tr_buf *to, const struct tr_study *study,
                            const struct tr_focus *focus) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_group *op = tr_focus_group(focus);
    tr_step_calls_list calls = {0};
    uint32_t *selections = find_selections(study, focus),
             *triton = find_triton_kernels(trace, focus);
    to->failed |= !selections || !triton || !tr_find_step_calls(study, focus, &calls);
    for (size_t i = 0; selections && triton && !to->failed && i < op->variant_count; i++) {
        const struct tr_variant_row *row = &op->variants[i];
        tr_buf_puts(to, "    {");
        append_time(to, row->tally.time, row->calls);
        struct tr_str copy = copy_name(trace, tr_focus_variant_launches(focus, &row->shapes));
        if (copy.size) {
            tr_buf_puts(to, ", \"copy\": ");
            tr_json_append_string(to, copy);
        }
        if (triton[i])
            append_triton(to, trace, &trace->triton_kernels.items[triton[i] - 1]);
        append_step(to, trace, &calls, i);
        append_arguments(to, trace, "arguments", &row->shapes);
        if (selections[i])
            append_arguments(to, trace, "selection", &trace->ops.items[selections[i] - 1].shapes);
        tr_buf_puts(to, "},\n");
    }
    free(calls.items);
    free(selections);
    free(triton);
}

static bool is_plain_name(struct tr_str name) {
    const char *colons = tr_str_find(name, "::");
    for (size_t i = 0; i < name.size; i++) {
        const char *at = name.data + i;
        if (!tr_is_letter(*at) && !tr_is_digit(*at) && !strchr("_.", *at) && at != colons &&
            at - 1 != colons)
            return false;
    }
    return !memchr(name.data, 0, name.size);
}

static bool is_triton_kernel(const struct tr_trace *trace, struct tr_str name) {
    uint32_t id = tr_pool_find(&trace->strings, name);
    for (size_t i = 0; i < trace->triton_kernels.count; i++) {
        const struct tr_triton_kernel *kernel = &trace->triton_kernels.items[i];
        if (kernel->file && trace->ops.items[kernel->op].span.name == id)
            return true;
    }
    return false;
}

const char *tr_reproducer_refusal(const struct tr_trace *trace, const struct tr_group *op) {
    if (!is_plain_name(op->name) ||
        !(tr_str_find(op->name, "::") || is_triton_kernel(trace, op->name)))
        return "torch.ops can call only operators named namespace::name, and no Triton file is "
               "recorded";
    for (size_t i = 0; i < op->variant_count; i++) {
        if (op->variants[i].shapes.arrays[TR_DIMS])
            return NULL;
    }
    return op->tally.inferred_launches
               ? "its arguments were not recorded; the capture needs record_shapes=True, and the "
                 "replay's batch size"
               : "its arguments were not recorded; profile with record_shapes=True";
}

/* An operator's name has nothing in it that could end a comment. */
static void append_notice(struct tr_buf *to, const struct tr_trace *trace,
                          const struct tr_focus *focus, const char *context) {
    tr_buf_printf(to,
                  "# CANNOT RUN ALONE: %.*s\n# Cause: %s.\n# This script keeps the recorded "
                  "arguments, and exits 3.\n",
                  TR_STR_ARGS(tr_focus_group(focus)->name), context);
    for (size_t i = 0, shown = 0; i < focus->children.groups.count && shown < MOST_CHILDREN; i++) {
        const struct tr_group *child = &focus->children.groups.items[i];
        if (!tr_reproducer_refusal(trace, child) && !tr_context_needed_by(child->name))
            tr_buf_printf(to, "%s#   --op %.*s\n",
                          shown++ ? "" : "# Some of its work has reproducers of its own:\n",
                          TR_STR_ARGS(child->name));
    }
}

/* Takes what comes before `mark` off the front of `text`. */
static struct tr_str take_until(struct tr_str *text, const char *mark) {
    struct tr_str taken = tr_str_between(text->data, tr_str_find(*text, mark));
    *text = tr_str_after(*text, taken.size);
    return taken;
}

bool tr_write_reproducer(struct tr_buf *to, const struct tr_study *study,
                         const struct tr_focus *focus, struct tr_error *error) {
    const struct tr_group *op = tr_focus_group(focus);
    const char *refusal = tr_reproducer_refusal(&study->trace, op),
               *context = tr_context_needed_by(op->name);
    if (refusal)
        return tr_fail(error, TR_NO_MATCH, "no reproducer for '%.*s': %s", TR_STR_ARGS(op->name),
                       refusal);
    struct tr_str text = {(const char *)script, sizeof script},
                  module = {(const char *)plan, sizeof plan};
    tr_buf_append(to, take_until(&text, "\"\"\""));
    if (context)
        append_notice(to, &study->trace, focus, context);
    tr_buf_append(to, take_until(&text, "OP = "));
    tr_buf_puts(to, "OP = ");
    tr_json_append_string(to, op->name);
    tr_buf_printf(to, "\nNEEDS_CONTEXT = \"%s\"\nTRACED_ON = ", context ? context : "");
    tr_json_append_string(to, tr_trace_device_name(&study->trace, study->devices.items[0]));
    tr_buf_printf(
        to,
        "\nDEFAULT_DTYPE = \"%s\"  # NOT RECORDED for this op: the commonest in the trace\n"
        "VARIANTS: list[Facts] = [\n",
        usual_dtype(study));
    append_variants(to, study, focus);
    tr_buf_puts(to, "]\n");
    take_until(&text, "# End of what");
    tr_buf_append(to, take_until(&text, "from reproducer_plan"));
    take_until(&text, "\n");
    take_until(&module, "import itertools");
    tr_buf_append(to, module);
    tr_buf_append(to, text);
    return !to->failed || tr_out_of_memory(error);
}
