#include "process.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROCESS_SHIFT = 44
};

void tr_rocprof_define(struct tr_rocprof_process *process, enum tr_rocprof_table table, int64_t key,
                       int64_t subkey, uint32_t value) {
    int64_t whole[] = {table, key, subkey};
    uint32_t id = tr_pool_intern_key(&process->keys, whole, sizeof whole);
    process->builder->failed |=
        !id || (id > process->values.count && !TR_PUSH(&process->values, value));
}

/* TR_NONE if it was not defined. */
static uint32_t look_up(const struct tr_rocprof_process *process, enum tr_rocprof_table table,
                        int64_t key, int64_t subkey) {
    int64_t whole[] = {table, key, subkey};
    uint32_t id = tr_pool_find(&process->keys, (struct tr_str){(const char *)whole, sizeof whole});
    return id && id <= process->values.count ? process->values.items[id - 1] : TR_NONE;
}

static uint32_t name_of(const struct tr_rocprof_process *process, struct tr_trace *trace,
                        const struct tr_rocprof_record *record) {
    uint32_t operation = look_up(process, TR_OPERATION_NAMES, record->kind, record->operation);
    operation = operation == TR_NONE ? 0 : operation;
    if (record->is == TR_CALL_RECORD)
        return operation;
    if (record->is == TR_COPY_RECORD)
        return tr_add_copy_name(process->builder, tr_text(trace, operation));
    if (record->is == TR_MARKER_RECORD)
        return look_up(process, TR_MARKER_NAMES, record->correlation, 0);
    uint32_t name = look_up(process, TR_KERNEL_NAMES, record->kernel, 0);
    if (name != TR_NONE)
        return name;
    char unnamed[64];
    snprintf(unnamed, sizeof unnamed, "(kernel_id %" PRId64 ")", record->kernel);
    return tr_pool_intern(&trace->strings, tr_str_of(unnamed));
}

/* Each process counts its ids from the start. */
static int64_t id_in_file(const struct tr_rocprof_process *process, int64_t id) {
    return (int64_t)((uint64_t)id + ((uint64_t)process->place << PROCESS_SHIFT));
}

/* Until the markers are applied, `external_id` holds the thread that dispatched the work. */
static void add_work(const struct tr_rocprof_process *process,
                     const struct tr_rocprof_record *record, struct tr_span span,
                     int64_t correlation) {
    uint32_t gpu = look_up(process, TR_AGENT_GPUS, record->agents[0], 0);
    gpu = gpu != TR_NONE ? gpu : look_up(process, TR_AGENT_GPUS, record->agents[1], 0);
    struct tr_work *work = tr_add_work(process->builder, span);
    work->correlation = correlation;
    work->external_id = span.thread;
    work->stream = record->stream > 0 ? record->stream : TR_MAX(record->queue, 0);
    work->device = tr_device_number(gpu);
    work->kind = record->is == TR_COPY_RECORD ? TR_MEMCPY : TR_KERNEL;
    work->config = record->config;
    work->bytes = TR_MAX(record->bytes, 0);
    /* A queue runs one kernel at a time; copies have engines of their own. */
    struct tr_thread row = {-2 - (int64_t)work->device,
                            record->queue < 0 ? -1 : id_in_file(process, record->queue)};
    work->span.thread = tr_add_thread(process->builder, row);
}

static void add_row(const struct tr_rocprof_process *process,
                    const struct tr_rocprof_record *record) {
    struct tr_builder *builder = process->builder;
    struct tr_span span = record->span;
    span.name = name_of(process, &builder->trace, record);
    span.thread = tr_add_thread(builder, (struct tr_thread){process->place, record->thread});
    int64_t id = record->correlation > 0 ? id_in_file(process, record->correlation) : 0;
    if (record->is == TR_CALL_RECORD) {
        tr_add_launch(builder, span)->correlation = id;
    } else if (record->is != TR_MARKER_RECORD) {
        add_work(process, record, span, id);
    } else if (span.name != TR_NONE && span.name && span.duration) {
        /* A marker without a message is a call such as roctxGetThreadId, and no range. */
        struct tr_range_text text = tr_read_range_text(tr_text(&builder->trace, span.name));
        tr_record_range(process->ranges, span, &text)->external_id = id;
    }
}

void tr_rocprof_end_process(struct tr_rocprof_process *process) {
    for (size_t i = 0; i < process->records.count; i++)
        add_row(process, &process->records.items[i]);
    free(process->records.items);
    free(process->values.items);
    tr_pool_free(&process->keys);
    *process =
        (struct tr_rocprof_process){process->builder, process->ranges, .place = process->place + 1};
}
