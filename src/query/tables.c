/* The descriptors. A saved database has these columns too, so add new ones at the end. */
#include "tracer/model/tables.h"
#include "cells.h"

#define INTEGER(name, reader, definition)                                                          \
    name, TR_INTEGER_DATUM, definition, .read = tr_read_##reader
#define TEXT(name, reader, definition) name, TR_TEXT_DATUM, definition, .read = tr_read_##reader
#define INDEXED .is_indexed = true

/* clang-format off */
#define ID {INTEGER("id", id, "The row's number, from 0")}
#define START {INTEGER("start_ns", span_start, "On its file's own clock; null if it was lost")}
#define PROCESS \
    {INTEGER("rank", span_rank, "The rank of its process")}, \
    {TEXT("process", span_process, "Its process, if there are several")}
#define SPAN(what) \
    ID, {TEXT("name", span_name, what), INDEXED}, START, \
    {INTEGER("duration_ns", span_duration, "Its length")}, PROCESS
#define ON_HOST \
    {INTEGER("thread", span_thread, "The id of its thread")}, \
    {INTEGER("step_id", span_step, "The row of steps in which it starts"), INDEXED}
#define ARRAY(member) offsetof(struct tr_study, member), sizeof *((struct tr_study *)NULL)->member.items
/* clang-format on */

static const struct tr_query_column work[] = {
    SPAN("The kernel, copy or memset"),
    {TEXT("kind", work_kind, "kernel, memcpy or memset")},
    {INTEGER("device", work_device, "Its device's number in its process")},
    {INTEGER("stream", work_stream, "Its stream")},
    {INTEGER("op_id", work_op, "The row of ops that owns it"), INDEXED},
    {TEXT("op", work_op_name, "That op's name")},
    {TEXT("reason", work_reason, "Why it has no op: graph_replay, outside_op or no_launch")},
    {INTEGER("inferred", work_inferred, "1 if its op was inferred, as from a capture")},
    {INTEGER("launch_id", work_launch, "The row of launches that started it"), INDEXED},
    {INTEGER("step_id", work_step, "The row of steps in which it was launched"), INDEXED},
    {TEXT("phase", work_phase, "As for analyze --by phase")},
    {TEXT("category", work_category, "As for analyze --by category")},
    {INTEGER("correlation", work_correlation, "The profiler's id, which its launch shares")},
    {INTEGER("bytes", work_bytes, "The size of a copy")},
    {TEXT("grid", work_grid, "A JSON array"), .need = TR_NEED_DETAILS},
    {TEXT("block", work_block, "A JSON array"), .need = TR_NEED_DETAILS},
    {0},
};

static const struct tr_query_column launches[] = {
    SPAN("The function"),
    ON_HOST,
    {INTEGER("op_id", launch_op, "The innermost row of ops around it"), INDEXED},
    {INTEGER("correlation", launch_correlation, "The profiler's id, which its work shares")},
    {INTEGER("is_driver", launch_is_driver, "1 for a call of the driver, 0 for the runtime")},
    {0},
};

static const struct tr_query_column ops[] = {
    SPAN("The op"),
    ON_HOST,
    {INTEGER("parent_id", op_parent, "The innermost row of ops around it"), INDEXED},
    {INTEGER("gpu_ns", op_own_time, "The time of the work that it owns")},
    {INTEGER("total_gpu_ns", op_whole_time, "The same, with that of the ops in it")},
    {TEXT("input_dims", op_dims, "A JSON array, as recorded")},
    {TEXT("input_type", op_types, "A JSON array, as recorded")},
    {TEXT("input_strides", op_strides, "A JSON array, as recorded")},
    {TEXT("concrete_inputs", op_scalars, "A JSON array, as recorded")},
    {INTEGER("inferred", op_inferred, "1 if it comes from a capture, and did not run here")},
    {TEXT("module", op_module, "Its nn.Module path"), .need = TR_NEED_STACKS},
    {TEXT("call_site", op_call_site, "The Python function that called it"), .need = TR_NEED_STACKS},
    {0},
};

static const struct tr_query_column ranges[] = {SPAN("The annotation"), ON_HOST, {0}};

static const struct tr_query_column steps[] = {
    SPAN("The range that marks it"),
    {INTEGER("step", step_number, "Its number, as --step takes it")},
    {TEXT("phase", step_phase, "Of a server's step: prefill, decode, mixed, draft or empty")},
    {INTEGER("requests", step_requests, "The requests in a server's step")},
    {INTEGER("tokens", step_tokens, "Their new tokens")},
    {0},
};

static const struct tr_query_column devices[] = {
    ID,
    {TEXT("name", device_name, "The device's name")},
    {INTEGER("device", device_number, "Its number in its process")},
    {INTEGER("rank", device_rank, "The rank of its process")},
    {TEXT("process", device_process, "Its process, if there are several")},
    {INTEGER("memory_bytes", device_memory, "Its size")},
    {INTEGER("units", device_units, "Its SMs or CUs")},
    {0},
};

static const struct tr_query_column memory[] = {
    ID,
    START,
    PROCESS,
    ON_HOST,
    {INTEGER("device", memory_device, "The device's number; null for the host")},
    {INTEGER("is_host", memory_is_host, "1 for the host's memory")},
    {INTEGER("bytes", memory_bytes, "The block's size; negative for a free")},
    {INTEGER("address", memory_address, "The block's address"), INDEXED},
    {INTEGER("allocated_bytes", memory_allocated, "What tensors held after it")},
    {INTEGER("reserved_bytes", memory_reserved, "What the allocator held after it")},
    {INTEGER("is_refused", memory_is_refused, "1 for a request that failed")},
    {INTEGER("op_id", memory_op, "The row of ops that asked for it"), INDEXED},
    {TEXT("phase", memory_phase, "As for memory --by phase")},
    {0},
};

const struct tr_query_table tr_query_tables[] = {
    {"work", "Kernels, copies and memsets", work, ARRAY(trace.work), 0},
    {"launches", "Calls of the GPU's runtime and driver", launches, ARRAY(trace.launches), 0},
    {"ops", "Calls of the framework's ops", ops, ARRAY(trace.ops), 0},
    {"ranges", "Annotations on the host", ranges, ARRAY(trace.annotations), 0},
    {"steps", "The iterations of each process", steps, ARRAY(steps), 0},
    {"devices", "The devices that the trace describes", devices, ARRAY(trace.devices), 0},
    {"memory", "Allocations, frees and refused requests", memory, ARRAY(trace.allocations),
     TR_NEED_MEMORY},
    {0},
};

static const struct tr_model_rows *rows_of(const struct tr_query_model *model,
                                           const struct tr_query_table *table) {
    return (const void *)((const char *)model->study + table->offset);
}

size_t tr_query_row_count(const struct tr_query_model *model, const struct tr_query_table *table) {
    return rows_of(model, table)->count;
}

struct tr_datum tr_query_cell(struct tr_query_model *model, const struct tr_query_table *table,
                              size_t column, uint32_t row) {
    return table->columns[column].read((struct tr_query_row){
        model, &model->study->trace, rows_of(model, table)->items + row * table->row_size, row});
}
