/* rocprofv3's *_results.json: an array of processes, each with its tables and its records. */
#include "../importer.h"
#include "../markers.h"
#include "process.h"
#include "tracer/json/walker.h"

struct loader {
    struct tr_walker walker;
    struct tr_rocprof_process process;
    struct tr_buf scratch;
    struct tr_error *error;
    bool found_records;
};

/* Takes one item of an array. */
typedef void (*item_reader)(struct loader *loader, const char *item, int64_t place);

static uint32_t text_of(struct loader *loader, const char *value) {
    return tr_add_text(loader->process.builder,
                       tr_json_text(&loader->walker.lexer, value, &loader->scratch));
}

static void read_agent(struct loader *loader, const char *item, int64_t place) {
    enum {
        ID = 1,
        HANDLE,
        TYPE,
        GPU,
        NODE_OF_TYPE,
        PRODUCT,
        NAME,
        UNITS,
        TARGET,
        PATHS,
        GPU_TYPE = 2
    };
    static const struct tr_json_path paths[PATHS] = {{0},
                                                     {0, "id"},
                                                     {ID, "handle"},
                                                     {0, "type"},
                                                     {0, "gpu_index"},
                                                     {0, "logical_node_type_id"},
                                                     {0, "product_name"},
                                                     {0, "name"},
                                                     {0, "cu_count"},
                                                     {0, "gfx_target_version"}};
    const char *found[PATHS];
    tr_json_pick(&loader->walker.lexer, item, paths, PATHS, found);
    if (tr_json_natural(found[TYPE]) != GPU_TYPE)
        return;
    int64_t gpu = tr_json_natural(found[found[GPU] ? GPU : NODE_OF_TYPE]);
    int64_t target = TR_MAX(tr_json_natural(found[TARGET]), 0) % 1000000;
    struct tr_device device = {.id = (int32_t)((gpu < 0 ? place : gpu) % INT32_MAX),
                               .name = text_of(loader, found[PRODUCT]),
                               .major = (int32_t)(target / 10000),
                               .minor = (int32_t)(target / 100 % 100),
                               .units =
                                   (int32_t)(TR_MAX(tr_json_natural(found[UNITS]), 0) % INT32_MAX)};
    device.name = device.name ? device.name : text_of(loader, found[NAME]);
    if (!tr_trace_device(&loader->process.builder->trace, (struct tr_gpu){.number = device.id}))
        tr_add_device(loader->process.builder, device);
    tr_rocprof_define(&loader->process, TR_AGENT_GPUS, tr_json_natural(found[HANDLE]), 0,
                      (uint32_t)device.id);
}

static void read_symbol(struct loader *loader, const char *item, int64_t place) {
    enum {
        ID = 1,
        FIRST_NAME,
        PATHS = FIRST_NAME + 4
    };
    static const struct tr_json_path paths[PATHS] = {{0},
                                                     {0, "kernel_id"},
                                                     {0, "formatted_kernel_name"},
                                                     {0, "demangled_kernel_name"},
                                                     {0, "kernel_name"},
                                                     {0, "truncated_kernel_name"}};
    const char *found[PATHS];
    tr_json_pick(&loader->walker.lexer, item, paths, PATHS, found);
    uint32_t name = 0;
    for (size_t i = FIRST_NAME; !name && i < PATHS; i++)
        name = tr_add_kernel_name(loader->process.builder,
                                  tr_json_text(&loader->walker.lexer, found[i], &loader->scratch));
    if (name)
        tr_rocprof_define(&loader->process, TR_KERNEL_NAMES,
                          found[ID] ? tr_json_natural(found[ID]) : place, 0, name);
}

static void read_operations(struct loader *loader, const char *item, int64_t kind) {
    struct tr_lexer *lexer = &loader->walker.lexer;
    int64_t operation = 0;
    for (const char *name = tr_json_first(tr_json_member(lexer, item, "operations"), '['); name;
         name = tr_json_next(lexer, name))
        tr_rocprof_define(&loader->process, TR_OPERATION_NAMES, kind, operation++,
                          text_of(loader, name));
}

static void read_message(struct loader *loader, const char *item, int64_t place) {
    struct tr_lexer *lexer = &loader->walker.lexer;
    (void)place;
    tr_rocprof_define(&loader->process, TR_MARKER_NAMES,
                      tr_json_natural(tr_json_member(lexer, item, "key")), 0,
                      text_of(loader, tr_json_member(lexer, item, "value")));
}

enum {
    START = 1,
    END,
    KIND,
    OPERATION,
    THREAD,
    IDS,
    CORRELATION,
    INFO,
    KERNEL,
    AGENT,
    AGENT_HANDLE,
    QUEUE,
    QUEUE_HANDLE,
    GRID,
    GRID_X,
    WORKGROUP = GRID_X + 3,
    WORKGROUP_X,
    STREAM = WORKGROUP_X + 3,
    STREAM_HANDLE,
    TO,
    TO_HANDLE,
    FROM,
    FROM_HANDLE,
    BYTES,
    RECORD_PATHS
};

static const struct tr_json_path record_paths[RECORD_PATHS] = {{0},
                                                               {0, "start_timestamp"},
                                                               {0, "end_timestamp"},
                                                               {0, "kind"},
                                                               {0, "operation"},
                                                               {0, "thread_id"},
                                                               {0, "correlation_id"},
                                                               {IDS, "internal"},
                                                               {0, "dispatch_info"},
                                                               {INFO, "kernel_id"},
                                                               {INFO, "agent_id"},
                                                               {AGENT, "handle"},
                                                               {INFO, "queue_id"},
                                                               {QUEUE, "handle"},
                                                               {INFO, "grid_size"},
                                                               {GRID, "x"},
                                                               {GRID, "y"},
                                                               {GRID, "z"},
                                                               {INFO, "workgroup_size"},
                                                               {WORKGROUP, "x"},
                                                               {WORKGROUP, "y"},
                                                               {WORKGROUP, "z"},
                                                               {0, "stream_id"},
                                                               {STREAM, "handle"},
                                                               {0, "dst_agent_id"},
                                                               {TO, "handle"},
                                                               {0, "src_agent_id"},
                                                               {FROM, "handle"},
                                                               {0, "bytes"}};

static void read_record(struct loader *loader, const char *item, enum tr_rocprof_kind is) {
    const char *found[RECORD_PATHS];
    int64_t numbers[RECORD_PATHS];
    tr_json_pick(&loader->walker.lexer, item, record_paths, RECORD_PATHS, found);
    for (size_t i = 0; i < RECORD_PATHS; i++)
        numbers[i] = tr_json_natural(found[i]);
    struct tr_rocprof_record record = {
        .kind = numbers[KIND],
        .operation = numbers[OPERATION],
        .kernel = numbers[KERNEL],
        .thread = numbers[THREAD],
        .correlation = numbers[CORRELATION],
        .queue = numbers[QUEUE_HANDLE],
        .stream = numbers[STREAM_HANDLE],
        .bytes = numbers[BYTES],
        .agents = {numbers[is == TR_COPY_RECORD ? TO_HANDLE : AGENT_HANDLE], numbers[FROM_HANDLE]},
        .is = is};
    if (numbers[START] < 0 || numbers[END] < numbers[START]) {
        tr_defects_add(&loader->walker.defects, TR_UNUSABLE_RECORD, loader->walker.offset);
        return;
    }
    record.span = (struct tr_span){numbers[START], numbers[END] - numbers[START], 0, 0};
    record.config =
        tr_add_item_grid(loader->process.builder, numbers + GRID_X, numbers + WORKGROUP_X);
    TR_ADD_ROW(loader->process.builder, &loader->process.records, record);
}

static bool is_well(struct loader *loader) {
    loader->process.builder->failed |= loader->scratch.failed;
    return tr_builder_check(loader->process.builder, loader->process.records.count,
                            loader->process.values.count, loader->error);
}

static bool read_items(struct loader *loader, item_reader read) {
    struct tr_walker *walker = &loader->walker;
    bool done = true, open = tr_walk_into(walker, '[');
    for (int64_t place = 0; open && done && tr_walk_items(walker); place++) {
        const char *item = tr_walk_value(walker);
        if (item)
            read(loader, item, place);
        done = is_well(loader);
    }
    return done;
}

/* Every kind of record is counted, under the name of its array. */
static bool read_records(struct loader *loader) {
    static const char *const keys[] = {"kernel_dispatch", "memory_copy", "hip_api", "marker_api"};
    struct tr_walker *walker = &loader->walker;
    struct tr_trace *trace = &loader->process.builder->trace;
    struct tr_category category = {tr_pool_intern(&trace->strings, tr_buf_text(&walker->key)), 0};
    size_t kind = 0, known = 0;
    while (kind < TR_COUNT(keys) && !tr_walk_key_is(walker, keys[kind]))
        kind++;
    bool done = true, open = tr_walk_into(walker, '[');
    while (open && done && tr_walk_items(walker)) {
        const char *item =
            kind < TR_COUNT(keys) ? tr_walk_value(walker) : (tr_walk_over(walker), NULL);
        category.events += !walker->stopped;
        if (item)
            read_record(loader, item, (enum tr_rocprof_kind)kind);
        done = is_well(loader);
    }
    trace->events += category.events;
    while (known < TR_MIN(trace->categories.count, 64) &&
           trace->categories.items[known].name != category.name)
        known++;
    if (known < trace->categories.count)
        trace->categories.items[known].events += category.events;
    else if (category.events)
        TR_ADD_ROW(loader->process.builder, &trace->categories, category);
    return done;
}

static bool read_members(struct loader *loader, bool (*read)(struct loader *loader)) {
    bool done = true, open = tr_walk_into(&loader->walker, '{');
    while (open && done && tr_walk_members(&loader->walker))
        done = read(loader);
    return done;
}

static bool read_strings(struct loader *loader) {
    if (tr_walk_key_is(&loader->walker, "buffer_records"))
        return read_items(loader, read_operations);
    if (tr_walk_key_is(&loader->walker, "marker_api"))
        return read_items(loader, read_message);
    tr_walk_over(&loader->walker);
    return true;
}

static bool read_part(struct loader *loader) {
    struct tr_walker *walker = &loader->walker;
    if (tr_walk_key_is(walker, "agents"))
        return read_items(loader, read_agent);
    if (tr_walk_key_is(walker, "kernel_symbols"))
        return read_items(loader, read_symbol);
    if (tr_walk_key_is(walker, "strings"))
        return read_members(loader, read_strings);
    if (tr_walk_key_is(walker, "buffer_records"))
        return loader->found_records = read_members(loader, read_records);
    tr_walk_over(walker);
    return true;
}

static bool read_processes(struct loader *loader) {
    struct tr_walker *walker = &loader->walker;
    if (!tr_walk_key_is(walker, "rocprofiler-sdk-tool")) {
        tr_walk_over(walker);
        return true;
    }
    bool done = true, open = tr_walk_into(walker, '[');
    while (open && done && tr_walk_items(walker)) {
        done = read_members(loader, read_part);
        tr_rocprof_end_process(&loader->process);
        done = done && is_well(loader);
    }
    return done;
}

static enum tr_likeness sniff(struct tr_str head) {
    head = tr_head_text(head);
    return tr_str_starts_with(head, "{") && tr_str_starts_with(tr_head_text(tr_str_after(head, 1)),
                                                               "\"rocprofiler-sdk-tool\"")
               ? TR_CERTAINLY
               : TR_UNLIKE;
}

static bool load(struct tr_source *source, struct tr_builder *builder, struct tr_error *error) {
    struct tr_recording ranges = {.builder = builder};
    struct loader loader = {.process = {builder, &ranges, .place = 0}, .error = error};
    struct tr_json_outcome outcome;
    tr_walker_open(&loader.walker, source, &builder->options->json);
    bool done = read_members(&loader, read_processes), stopped = loader.walker.stopped;
    done = tr_walker_close(&loader.walker, &outcome, error) && done;
    tr_buf_free(&loader.scratch);
    tr_recording_free(&ranges);
    if (done && stopped && !loader.found_records)
        return tr_fail(error, TR_DAMAGED,
                       "these rocprofv3 results are cut short or broken before their first record");
    tr_note_outcome(builder, &outcome);
    return done && tr_apply_markers(&builder->trace);
}

const struct tr_importer tr_rocprof_json_importer = {
    .name = "rocprofv3", .sniff = sniff, .load = load};
