#include "tracer/model/tables.h"

/* clang-format off */
#define COLUMN(row, member, name, type) {name, TR_STORED_##type, offsetof(struct row, member), 0}
#define MEMBER(row, member, type) COLUMN(row, member, #member, type)
#define REFERENCE(row, member, table) \
    {#member, TR_STORED_ROW, offsetof(struct row, member), offsetof(struct tr_trace, table)}
/* A span is the first member of its row. */
#define SPAN \
    MEMBER(tr_span, start, INT64), MEMBER(tr_span, duration, INT64), \
    MEMBER(tr_span, name, TEXT), MEMBER(tr_span, thread, THREAD)
#define SHAPES(row) \
    COLUMN(row, shapes.arrays[TR_DIMS], "dims", TEXT), \
    COLUMN(row, shapes.arrays[TR_TYPES], "types", TEXT), \
    COLUMN(row, shapes.arrays[TR_STRIDES], "strides", TEXT), \
    COLUMN(row, shapes.arrays[TR_SCALARS], "scalars", TEXT)
#define TABLE(table) \
    #table, offsetof(struct tr_trace, table), sizeof *((struct tr_trace *)NULL)->table.items
/* clang-format on */

static const struct tr_model_column span_columns[] = {SPAN, {0}};

static const struct tr_model_column op_columns[] = {
    SPAN, MEMBER(tr_op, external_id, INT64), SHAPES(tr_op), {0}};

static const struct tr_model_column launch_columns[] = {
    SPAN,
    MEMBER(tr_launch, correlation, INT64),
    MEMBER(tr_launch, external_id, INT64),
    MEMBER(tr_launch, config, CONFIG),
    MEMBER(tr_launch, is_driver, BOOL),
    MEMBER(tr_launch, direction, DIRECTION),
    {0},
};

static const struct tr_model_column work_columns[] = {
    SPAN,
    MEMBER(tr_work, correlation, INT64),
    MEMBER(tr_work, external_id, INT64),
    MEMBER(tr_work, stream, INT64),
    MEMBER(tr_work, device, INT32),
    REFERENCE(tr_work, named_op, ops),
    MEMBER(tr_work, kind, WORK_KIND),
    MEMBER(tr_work, config, CONFIG),
    MEMBER(tr_work, graph_node, UINT32),
    MEMBER(tr_work, is_collective, BOOL),
    MEMBER(tr_work, op_is_inferred, BOOL),
    MEMBER(tr_work, direction, DIRECTION),
    MEMBER(tr_work, bytes, INT64),
    {0},
};

static const struct tr_model_column op_note_columns[] = {
    REFERENCE(tr_op_note, op, ops),
    MEMBER(tr_op_note, call_stack, TEXT),
    MEMBER(tr_op_note, module, TEXT),
    MEMBER(tr_op_note, has_sequence, BOOL),
    MEMBER(tr_op_note, is_backward, BOOL),
    MEMBER(tr_op_note, sequence, INT64),
    MEMBER(tr_op_note, forward_thread, UINT32),
    {0},
};

static const struct tr_model_column op_cost_columns[] = {REFERENCE(tr_op_cost, op, ops),
                                                         MEMBER(tr_op_cost, calls, INT64),
                                                         MEMBER(tr_op_cost, flops, INT64),
                                                         MEMBER(tr_op_cost, bytes, INT64),
                                                         {0}};

static const struct tr_model_column triton_kernel_columns[] = {
    REFERENCE(tr_triton_kernel, op, ops),     MEMBER(tr_triton_kernel, file, TEXT),
    MEMBER(tr_triton_kernel, settings, TEXT), MEMBER(tr_triton_kernel, warps, INT64),
    MEMBER(tr_triton_kernel, stages, INT64),  {0},
};

static const struct tr_model_column allocation_columns[] = {
    SPAN,
    MEMBER(tr_allocation, bytes, INT64),
    MEMBER(tr_allocation, address, INT64),
    MEMBER(tr_allocation, allocated, INT64),
    MEMBER(tr_allocation, reserved, INT64),
    MEMBER(tr_allocation, device, INT32),
    MEMBER(tr_allocation, is_host, BOOL),
    MEMBER(tr_allocation, is_refused, BOOL),
    {0},
};

static const struct tr_model_column counter_range_columns[] = {
    SPAN, MEMBER(tr_counter_range, values, TEXT), {0}};

static const struct tr_model_column comm_columns[] = {
    SPAN,
    COLUMN(tr_comm, name, "collective", TEXT),
    MEMBER(tr_comm, dtype, TEXT),
    COLUMN(tr_comm, group, "group_name", TEXT),
    MEMBER(tr_comm, members, TEXT),
    MEMBER(tr_comm, elements_in, INT64),
    MEMBER(tr_comm, elements_out, INT64),
    MEMBER(tr_comm, group_size, INT64),
    MEMBER(tr_comm, sequence, INT64),
    MEMBER(tr_comm, source, INT64),
    MEMBER(tr_comm, destination, INT64),
    MEMBER(tr_comm, bytes, INT64),
    SHAPES(tr_comm),
    MEMBER(tr_comm, is_annotation, BOOL),
    {0},
};

static const struct tr_model_column event_wait_columns[] = {
    SPAN,
    MEMBER(tr_event_wait, correlation, INT64),
    MEMBER(tr_event_wait, stream, INT64),
    MEMBER(tr_event_wait, awaited_stream, INT64),
    MEMBER(tr_event_wait, record_correlation, INT64),
    {0},
};

static const struct tr_model_column device_columns[] = {
    MEMBER(tr_device, id, INT32),
    MEMBER(tr_device, name, TEXT),
    MEMBER(tr_device, major, INT32),
    MEMBER(tr_device, minor, INT32),
    MEMBER(tr_device, units, INT32),
    REFERENCE(tr_device, process, processes),
    MEMBER(tr_device, memory, INT64),
    MEMBER(tr_device, peak_flops, INT64),
    MEMBER(tr_device, peak_bandwidth, INT64),
    {0},
};

static const struct tr_model_column version_columns[] = {
    MEMBER(tr_version, name, TEXT), MEMBER(tr_version, value, TEXT), {0}};

static const struct tr_model_column process_columns[] = {MEMBER(tr_process, name, TEXT),
                                                         MEMBER(tr_process, rank, INT64),
                                                         MEMBER(tr_process, is_unknown, BOOL),
                                                         {0}};

const struct tr_model_table tr_model_tables[] = {
    {TABLE(ops), op_columns, .holds_events = true},
    {TABLE(launches), launch_columns, .holds_events = true},
    {TABLE(work), work_columns, .holds_events = true},
    {TABLE(annotations), span_columns, .holds_events = true},
    {TABLE(frames), span_columns, .need = TR_NEED_STACKS, .holds_events = true},
    {TABLE(op_notes), op_note_columns, .need = TR_NEED_STACKS},
    {TABLE(op_costs), op_cost_columns, .need = 0},
    {TABLE(triton_kernels), triton_kernel_columns, .need = TR_NEED_RESOURCES},
    {TABLE(allocations), allocation_columns, .need = TR_NEED_MEMORY, .holds_events = true},
    {TABLE(counted_ranges), counter_range_columns, .need = TR_NEED_COUNTERS, .holds_events = true},
    {TABLE(comms), comm_columns, .need = TR_NEED_COMMS},
    {TABLE(event_waits), event_wait_columns, .need = TR_NEED_HOST, .holds_events = true},
    {TABLE(overheads), span_columns, .need = TR_NEED_HOST, .holds_events = true},
    {TABLE(slices), span_columns, .need = TR_NEED_SLICES},
    {TABLE(devices), device_columns, .need = 0},
    {TABLE(versions), version_columns, .need = 0},
    {TABLE(processes), process_columns, .need = 0},
    {0},
};

_Static_assert(sizeof(enum tr_work_kind) == sizeof(uint32_t), "a kind is read as a uint32_t");

int64_t tr_model_value(const void *row, const struct tr_model_column *column) {
    const void *cell = (const char *)row + column->offset;
    switch (column->type) {
    case TR_STORED_BOOL:
        return *(const bool *)cell;
    case TR_STORED_DIRECTION:
        return *(const uint8_t *)cell;
    case TR_STORED_INT32:
        return *(const int32_t *)cell;
    case TR_STORED_INT64:
        return *(const int64_t *)cell;
    default:
        return *(const uint32_t *)cell;
    }
}
