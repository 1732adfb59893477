#include "tracer/model/trace.h"

#include "tracer/model/swimlane.h"
#include "tracer/model/tables.h"

#include <inttypes.h>
#include <stdio.h>

struct tr_thread tr_trace_thread(const struct tr_trace *trace, uint32_t id) {
    struct tr_thread thread = {0};
    if (id)
        memcpy(&thread, tr_pool_text(&trace->threads, id).data, sizeof thread);
    return thread;
}

struct tr_launch_config tr_trace_config(const struct tr_trace *trace, uint32_t id) {
    struct tr_launch_config config = {0};
    if (id)
        memcpy(&config, tr_pool_text(&trace->configs, id).data, sizeof config);
    return config;
}

static uint32_t intern_sizes(struct tr_trace *trace, const int64_t *sizes, size_t axes) {
    char text[80];
    int used = 0;
    for (size_t i = 0; i < axes; i++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%s%" PRId64 "%s", i ? ", " : "[",
                         sizes[i], i + 1 < axes ? "" : "]");
    return tr_pool_intern(&trace->strings, (struct tr_str){text, (size_t)used});
}

uint32_t tr_intern_grid(struct tr_trace *trace, const int64_t *grid, const int64_t *block,
                        size_t axes) {
    struct tr_launch_config config = {.grid = intern_sizes(trace, grid, axes)};
    config.block = intern_sizes(trace, block, axes);
    return tr_intern_config(trace, config);
}

uint32_t tr_with_resources(struct tr_trace *trace, uint32_t config,
                           struct tr_kernel_resources resources) {
    struct tr_launch_config whole = tr_trace_config(trace, config);
    const int64_t numbers[] = {TR_MAX(resources.registers, -1), TR_MAX(resources.shared_memory, -1),
                               TR_MAX(resources.occupancy, -1)};
    if ((numbers[0] & numbers[1] & numbers[2]) < 0)
        return config;
    whole.resources = intern_sizes(trace, numbers, TR_COUNT(numbers));
    return tr_intern_config(trace, whole);
}

struct tr_kernel_resources tr_resources_in(struct tr_str text) {
    int64_t numbers[3];
    for (size_t i = 0; i < TR_COUNT(numbers); i++) {
        struct tr_str item = tr_str_take(&text, ',');
        if (tr_str_find(item, "-") || !tr_str_first_number(item, &numbers[i]))
            numbers[i] = -1;
    }
    return (struct tr_kernel_resources){numbers[0], numbers[1], numbers[2]};
}

uint32_t tr_import_config(struct tr_trace *to, const struct tr_trace *from, uint32_t id) {
    struct tr_launch_config config = tr_trace_config(from, id);
    config.kernel = tr_import_text(to, from, config.kernel);
    config.grid = tr_import_text(to, from, config.grid);
    config.block = tr_import_text(to, from, config.block);
    config.resources = tr_import_text(to, from, config.resources);
    return tr_intern_config(to, config);
}

const struct tr_device *tr_trace_device(const struct tr_trace *trace, struct tr_gpu gpu) {
    for (size_t i = 0; i < trace->devices.count; i++) {
        if (trace->devices.items[i].id == gpu.number &&
            trace->devices.items[i].process == gpu.process)
            return &trace->devices.items[i];
    }
    return NULL;
}

struct tr_str tr_trace_device_name(const struct tr_trace *trace, struct tr_gpu gpu) {
    const struct tr_device *found = tr_trace_device(trace, gpu);
    return tr_text(trace, found ? found->name : 0);
}

const char *tr_work_kind_name(enum tr_work_kind kind) {
    return kind == TR_KERNEL ? "kernel" : kind == TR_MEMCPY ? "memcpy" : "memset";
}

void tr_trace_free(struct tr_trace *trace) {
    tr_pool_free(&trace->strings);
    tr_pool_free(&trace->threads);
    tr_pool_free(&trace->configs);
    for (const struct tr_model_table *table = tr_model_tables; table->name; table++)
        free(tr_model_rows_at(trace, table->offset)->items);
    tr_swimlane_free(trace->swimlane);
    free(trace->thread_processes.items);
    free(trace->categories.items);
    free(trace->warnings.items);
    *trace = (struct tr_trace){0};
}

void tr_trace_clear_rows(struct tr_trace *trace) {
    for (const struct tr_model_table *table = tr_model_tables; table->name; table++)
        tr_model_rows_at(trace, table->offset)->count = 0;
    trace->earliest = 0;
    trace->starts_by_zero = false;
}

size_t tr_trace_row_count(const struct tr_trace *trace) {
    size_t count = 0;
    for (const struct tr_model_table *table = tr_model_tables; table->name; table++)
        count += table->holds_events ? tr_model_rows_at(trace, table->offset)->count : 0;
    return count;
}

bool tr_records_python(const struct tr_trace *trace) {
    for (size_t i = 0; i < trace->categories.count; i++) {
        if (tr_str_is_nocase(tr_text(trace, trace->categories.items[i].name), "python_function"))
            return true;
    }
    return false;
}
