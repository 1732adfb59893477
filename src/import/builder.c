#include "builder.h"

#include "tracer/json/number.h"
#include "tracer/model/kernel_name.h"

#include <stdio.h>

void tr_add_device(struct tr_builder *builder, struct tr_device device) {
    if (builder->trace.devices.count < TR_MOST_DEVICES)
        TR_ADD_ROW(builder, &builder->trace.devices, device);
}

uint32_t tr_add_kernel_name(struct tr_builder *builder, struct tr_str symbol) {
    return tr_add_text(builder, tr_without_descriptor(symbol));
}

uint32_t tr_add_copy_name(struct tr_builder *builder, struct tr_str operation) {
    enum tr_direction way = tr_direction_in(operation);
    char name[32];
    snprintf(name, sizeof name, "Memcpy%s%s", way ? " " : "", way ? tr_direction_name(way) : "");
    return tr_add_text(builder, tr_str_of(name));
}

void tr_describe_gpu(struct tr_builder *builder, struct tr_gpu gpu, struct tr_device device) {
    device.id = gpu.number;
    device.process = gpu.process;
    tr_add_device(builder, device);
}

void tr_add_version(struct tr_builder *builder, struct tr_str name, struct tr_str value) {
    struct tr_version version = {tr_add_text(builder, name), tr_add_text(builder, value)};
    if (version.value)
        TR_ADD_ROW(builder, &builder->trace.versions, version);
}

void tr_set_base_time(struct tr_builder *builder, int64_t time) {
    builder->trace.base_time = time > 0 && time <= TR_MAX_TIME ? time : 0;
}

uint32_t tr_add_item_grid(struct tr_builder *builder, const int64_t *grid, const int64_t *block) {
    int64_t blocks[3];
    for (size_t axis = 0; axis < 3; axis++) {
        if (!(builder->options->needs & TR_NEED_DETAILS) || grid[axis] < 0 || block[axis] <= 0)
            return 0;
        blocks[axis] = grid[axis] / block[axis] + (grid[axis] % block[axis] > 0);
    }
    return tr_intern_grid(&builder->trace, blocks, block, 3);
}

void tr_add_stand_in_op(struct tr_builder *builder, struct tr_work *work, uint32_t name) {
    tr_add_op(builder, (struct tr_span){.start = work->span.start, .name = name});
    work->named_op = builder->failed ? TR_NONE : (uint32_t)builder->trace.ops.count - 1;
}

void tr_note_module(struct tr_builder *builder, uint32_t path) {
    struct tr_op_note note = {.op = (uint32_t)builder->trace.ops.count - 1, .module = path};
    if (path && (builder->options->needs & TR_NEED_STACKS) && !builder->failed)
        TR_ADD_ROW(builder, &builder->trace.op_notes, note);
}

bool tr_note_fault(struct tr_builder *builder, const struct tr_error *fault,
                   struct tr_error *error) {
    builder->damage = *fault;
    return !fault->code || fault->code == TR_DAMAGED ||
           tr_fail(error, fault->code, "%s", fault->message);
}

void tr_note_outcome(struct tr_builder *builder, const struct tr_json_outcome *outcome) {
    tr_defects_merge(&builder->defects, &outcome->defects);
    builder->damage = outcome->damage;
}

/* Losses go first and repairs next, since the first warning is the reason for a partial report. */
static bool report_damage(struct tr_builder *builder, struct tr_error *error) {
    struct tr_trace *trace = &builder->trace;
    tr_warnings others = trace->warnings, *warnings = &trace->warnings;
    *warnings = (tr_warnings){0};
    bool done = tr_warn(warnings, tr_damage_code(&builder->damage), builder->damage.code != TR_OK,
                        "%s", builder->damage.message) &&
                tr_defects_warn(&builder->defects, true, warnings);
    trace->partial |= warnings->count > 0;
    done = done && tr_defects_warn(&builder->defects, false, warnings);
    bool damaged = warnings->count > 0 || trace->partial;
    for (size_t i = 0; done && i < others.count; i++)
        done = TR_PUSH(warnings, others.items[i]);
    free(others.items);
    if (done && damaged && builder->options->strict)
        return tr_fail(error, TR_DAMAGED, "--strict allows no damage, but found %s: %s",
                       warnings->items[0].code, warnings->items[0].message);
    return done || tr_out_of_memory(error);
}

bool tr_builder_check(const struct tr_builder *builder, size_t other_rows, size_t other_names,
                      struct tr_error *error) {
    const struct tr_trace *trace = &builder->trace;
    const struct tr_load_options *options = builder->options;
    if (builder->failed || tr_trace_failed(trace))
        return tr_out_of_memory(error);
    if (tr_trace_row_count(trace) + other_rows > options->event_limit)
        return tr_fail(
            error, TR_LIMIT,
            "more than the limit of %zu ops, launches and GPU events; record fewer steps",
            options->event_limit);
    size_t names = TR_MAX(TR_MAX(other_names, trace->configs.texts.count),
                          TR_MAX(trace->strings.texts.count, trace->threads.texts.count));
    return names <= options->name_limit ||
           tr_fail(error, TR_LIMIT,
                   "more than the limit of %zu distinct names and shapes; record fewer steps",
                   options->name_limit);
}

bool tr_builder_finish(struct tr_builder *builder, struct tr_error *error) {
    struct tr_trace *trace = &builder->trace;
    int64_t total = 0;
    if (!tr_builder_check(builder, 0, 0, error) || !report_damage(builder, error))
        return false;
    for (size_t i = 0; i < trace->work.count; i++) {
        if (__builtin_add_overflow(total, trace->work.items[i].span.duration, &total))
            return tr_fail(error, TR_LIMIT, "GPU times add up to more than the limit of 292 years");
    }
    for (size_t i = 0; !trace->traits.has_framework_ops && i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        if (work->named_op == TR_NONE)
            tr_add_stand_in_op(builder, work, work->span.name);
    }
    return !builder->failed || tr_out_of_memory(error);
}

void tr_note_resources(struct tr_builder *builder, struct tr_work *work,
                       struct tr_kernel_resources resources) {
    if (builder->options->needs & TR_NEED_RESOURCES)
        work->config = tr_with_resources(&builder->trace, work->config, resources);
}
