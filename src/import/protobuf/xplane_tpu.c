/* XPlane: a TPU's ops. Each brings the FLOPs and bytes that the compiler counted. */
#include "../self_time.h"
#include "xplane.h"

/* The breakdown lists reads and writes by memory. Only those of HBM meet its roof. */
static int64_t hbm_bytes(const struct tr_stats *stats) {
    enum {
        MEMORY = 2,
        BYTES = 3,
        HBM = 1
    };
    if (!tr_has_stat(stats, TR_STAT_BYTES_BY_MEMORY))
        return TR_MAX(tr_stat(stats, TR_STAT_BYTES).number, 0);
    struct tr_message accesses = tr_message_of(tr_stat(stats, TR_STAT_BYTES_BY_MEMORY).text);
    int64_t sum = 0;
    for (struct tr_proto_field access; tr_next_field(&accesses, &access);) {
        if (tr_field_in(access.bytes, MEMORY).value == HBM)
            sum = tr_capped_sum(sum, TR_MAX((int64_t)tr_field_in(access.bytes, BYTES).value, 0));
    }
    return sum;
}

/* The two halves of an asynchronous op only start it and wait for it, and the cost of a loop or a
 * call is that of its body. */
static bool does_what_it_counts(struct tr_str category) {
    return !tr_str_ends_with(category, "-start") && !tr_str_ends_with(category, "-done") &&
           !tr_str_is_among(category, "while call conditional");
}

/* An asynchronous copy is on the line while the core waits for it. Memory space 5 is the host's. */
static enum tr_direction direction_of(struct tr_str category, struct tr_str instruction) {
    if (!tr_str_is_among(category, "copy-start copy-done"))
        return TR_OTHER_DIRECTION;
    /* A start gives a tuple, whose first member is where the copy goes. */
    struct tr_str rest = instruction, result = tr_str_take(&rest, '}');
    return tr_str_find(result, "S(5)") ? TR_DEVICE_TO_HOST
           : tr_str_find(rest, "S(5)") ? TR_HOST_TO_DEVICE
                                       : TR_DEVICE_TO_DEVICE;
}

/* Its name is the text of its instruction, and its display name the op's. Its first call
 * comes next. */
static void learn_type(struct tr_plane *plane, struct tr_event_type *type) {
    struct tr_recording *recording = &plane->space->recording;
    struct tr_stats stats = {0};
    tr_add_stats(plane, type->message, TR_TYPE_STATS, &stats);
    struct tr_str name = tr_str_after(type->name, tr_str_starts_with(type->name, "%")),
                  path = tr_stat(&stats, TR_STAT_TF_OP).text;
    name = type->display_name.size ? type->display_name : tr_str_take(&name, ' ');
    path.size -= tr_str_ends_with(path, ":");
    type->name_id = tr_add_text(recording->builder, name.size ? name : TR_STR("(unnamed)"));
    type->module = tr_add_text(recording->builder, path);
    type->shapes = tr_shapes_of_operands(recording, tr_operands_of(type->name));
    type->copies = direction_of(tr_stat(&stats, TR_STAT_CATEGORY).text, type->name);
    struct tr_trace *trace = &recording->builder->trace;
    struct tr_op_cost cost = {(uint32_t)trace->ops.count, 0,
                              TR_MAX(tr_stat(&stats, TR_STAT_FLOPS).number, 0), hbm_bytes(&stats)};
    if (does_what_it_counts(tr_stat(&stats, TR_STAT_CATEGORY).text) && (cost.flops || cost.bytes)) {
        TR_ADD_ROW(recording->builder, &trace->op_costs, cost);
        type->cost = (uint32_t)trace->op_costs.count;
    }
}

void tr_read_tpu_line(struct tr_plane *plane, struct tr_xline *line) {
    struct tr_recording *recording = &plane->space->recording;
    struct tr_builder *builder = recording->builder;
    struct tr_nested_work row = {
        .builder = builder,
        .thread = tr_device_row(recording, (struct tr_work_place){0, plane->device, 0, 0}),
        .device = tr_device_number(plane->device)};
    struct tr_xevent event;
    while (tr_next_xevent(plane, line, &event)) {
        const struct tr_event_type *type = event.type;
        if (!type->name_id)
            learn_type(plane, event.type);
        event.span.name = type->name_id;
        tr_add_nested_work(&row, event.span, type->copies)->shapes = type->shapes;
        tr_note_module(builder, type->module);
        if (type->cost)
            builder->trace.op_costs.items[type->cost - 1].calls++;
    }
    tr_end_nested_work(&row);
}
