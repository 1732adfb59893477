/* rocprofv3's database. Each process has a set of tables, whose names end in its uuid. */
#include "database.h"
#include "tracer/base/tree.h"

#include <stdio.h>

#define DISPATCHES "rocpd_kernel_dispatch"

/* What ties a call or a range to its work. */
struct event {
    int64_t stack_id, category;
    const char *message; /* of a range, or NULL */
};

struct rocpd {
    struct tr_database *database;
    struct tr_recording *recording;
    struct tr_builder *builder;
    const char *suffix;
    char table[256];
    int64_t pid_offset; /* keeps equal pids of two machines apart */
    struct tr_string_table strings, kernels;
    struct tr_id_table event_places, gpus; /* the latter by agent */
    TR_VEC(struct event) events;
    struct tr_arena messages;
};

/* It lasts until the next call. */
static const char *table_of(struct rocpd *rocpd, const char *name) {
    snprintf(rocpd->table, sizeof rocpd->table, "rocpd_%s%s", name, rocpd->suffix);
    return rocpd->table;
}

static struct tr_scan scan_of(struct rocpd *rocpd, const char *name, const char *columns) {
    return tr_scan_table(rocpd->database, table_of(rocpd, name), columns);
}

static cJSON *json_at(const struct tr_scan *scan, int column) {
    return tr_try_tree(tr_text_at(scan, column), &scan->database->recording->builder->failed);
}

static int64_t pid_at(const struct rocpd *rocpd, const struct tr_scan *scan, int column) {
    return (uint32_t)tr_number_at(scan, column) + rocpd->pid_offset;
}

static void read_processes(struct rocpd *rocpd) {
    struct tr_scan scan = scan_of(rocpd, "info_process", "id $environment");
    while (tr_next_row(&scan)) {
        size_t known = rocpd->recording->processes.count;
        tr_recorded_process(rocpd->recording, pid_at(rocpd, &scan, 0));
        if (rocpd->recording->processes.count == known && scan.rows == 1)
            rocpd->pid_offset = (int64_t)known << 32;
        struct tr_recorded_process *process =
            tr_recorded_process(rocpd->recording, pid_at(rocpd, &scan, 0));
        cJSON *environment = json_at(&scan, 1);
        for (const cJSON *item = environment ? environment->child : NULL; item; item = item->next) {
            if (item->string && cJSON_IsString(item))
                tr_note_variable(process, tr_str_of(item->string), tr_str_of(item->valuestring));
        }
        cJSON_Delete(environment);
    }
}

static bool is_marker(struct rocpd *rocpd, int64_t category) {
    return tr_str_starts_with(tr_string_of(&rocpd->strings, category), "MARKER_CORE");
}

static void read_events(struct rocpd *rocpd) {
    struct tr_scan scan = scan_of(rocpd, "event", "id stack_id category_id $extdata");
    while (tr_next_row(&scan)) {
        struct event event = {tr_number_at(&scan, 1), tr_number_at(&scan, 2), NULL};
        cJSON *details = is_marker(rocpd, event.category) ? json_at(&scan, 3) : NULL;
        const char *message = cJSON_GetStringValue(cJSON_GetObjectItem(details, "message"));
        event.message = message ? tr_arena_copy(&rocpd->messages, tr_str_of(message)) : NULL;
        cJSON_Delete(details);
        if ((!message || event.message) && TR_PUSH(&rocpd->events, event))
            tr_id_table_add(&rocpd->event_places, tr_number_at(&scan, 0),
                            (int64_t)rocpd->events.count - 1);
        else
            rocpd->builder->failed = true;
    }
}

static struct event event_of(struct rocpd *rocpd, int64_t id) {
    int64_t place = tr_id_table_find(&rocpd->event_places, id, -1);
    return place < 0 ? (struct event){0, TR_ABSENT, NULL} : rocpd->events.items[place];
}

#define EVENT_COLUMNS "start end pid tid event_id name_id"
enum {
    START,
    END,
    PID,
    TID,
    EVENT,
    NAME,
    STREAM,
    OWN_COLUMNS
};

static void add_region(struct rocpd *rocpd, const struct tr_scan *scan) {
    struct event event = event_of(rocpd, tr_number_at(scan, EVENT));
    struct tr_str category = tr_string_of(&rocpd->strings, event.category),
                  name = event.message ? tr_str_of(event.message)
                                       : tr_string_of(&rocpd->strings, tr_number_at(scan, NAME));
    bool is_driver = tr_str_starts_with(category, "HSA_"),
         is_call = is_driver || tr_str_starts_with(category, "HIP_"),
         is_range = tr_str_starts_with(category, "RCCL_") ||
                    (is_marker(rocpd, event.category) &&
                     (event.message || !tr_str_starts_with(name, "roctx")));
    struct tr_span span;
    if ((!is_call && !is_range) ||
        !tr_time_span(rocpd->recording, tr_number_at(scan, START), tr_number_at(scan, END), &span))
        return;
    int64_t pid = pid_at(rocpd, scan, PID),
            id = tr_id_in_file(rocpd->recording, pid, event.stack_id);
    span.thread = tr_host_thread(rocpd->recording, pid, tr_number_at(scan, TID));
    if (is_range) {
        struct tr_range_text text = tr_read_range_text(name);
        tr_record_range(rocpd->recording, span, &text)->external_id = id;
        return;
    }
    span.name =
        tr_name_of_string(rocpd->builder, &rocpd->strings, tr_number_at(scan, NAME), tr_add_text);
    struct tr_launch *call = tr_add_launch(rocpd->builder, span);
    call->correlation = id;
    call->is_driver = is_driver;
}

/* A queue runs one kernel at a time; copies have engines of their own, and a `queue` of -1. NULL if
 * the row has no usable time. */
static struct tr_work *add_work(struct rocpd *rocpd, const struct tr_scan *scan, uint32_t name,
                                int64_t gpu, int64_t queue) {
    struct tr_recording *recording = rocpd->recording;
    struct tr_span span;
    if (!tr_time_span(recording, tr_number_at(scan, START), tr_number_at(scan, END), &span))
        return NULL;
    int64_t pid = pid_at(rocpd, scan, PID), stream = tr_number_at(scan, STREAM);
    uint32_t thread = tr_host_thread(recording, pid, tr_number_at(scan, TID));
    span.name = name;
    struct tr_work *work = tr_record_work(
        recording, span, (struct tr_work_place){pid, gpu, stream > 0 ? stream : queue, queue});
    work->correlation =
        tr_id_in_file(recording, pid, event_of(rocpd, tr_number_at(scan, EVENT)).stack_id);
    work->external_id = thread;
    return work;
}

static int64_t gpu_at(struct rocpd *rocpd, const struct tr_scan *scan, int column) {
    return tr_id_table_find(&rocpd->gpus, tr_number_at(scan, column), -1);
}

/* With --kernel-rename, a kernel names the range that it was launched in. */
static void read_kernels(struct rocpd *rocpd) {
    bool has_ranges = rocpd->builder->trace.annotations.count > 0;
    struct tr_scan scan =
        scan_of(rocpd, "kernel_dispatch",
                "start end pid tid event_id kernel_id stream_id agent_id queue_id region_name_id "
                "grid_size_x grid_size_y grid_size_z workgroup_size_x workgroup_size_y "
                "workgroup_size_z group_segment_size");
    while (tr_next_row(&scan)) {
        uint32_t name = tr_name_of_string(rocpd->builder, &rocpd->kernels,
                                          tr_number_at(&scan, NAME), tr_add_kernel_name);
        struct tr_work *work = add_work(rocpd, &scan, name, gpu_at(rocpd, &scan, OWN_COLUMNS),
                                        TR_MAX(tr_number_at(&scan, OWN_COLUMNS + 1), 0));
        if (!work)
            continue;
        struct tr_str range = tr_string_of(&rocpd->strings, tr_number_at(&scan, OWN_COLUMNS + 2));
        if (range.size && !has_ranges && !rocpd->builder->trace.traits.has_framework_ops)
            tr_add_stand_in_op(rocpd->builder, work,
                               tr_add_text(rocpd->builder, tr_read_range_text(range).name));
        int64_t grid[3], block[3];
        tr_axes_at(&scan, OWN_COLUMNS + 3, grid);
        tr_axes_at(&scan, OWN_COLUMNS + 6, block);
        work->config = tr_add_item_grid(rocpd->builder, grid, block);
        tr_note_resources(
            rocpd->builder, work,
            (struct tr_kernel_resources){-1, tr_number_at(&scan, OWN_COLUMNS + 9), -1});
    }
    tr_count_events(rocpd->recording, TR_STR("kernel_dispatch"), scan.rows);
}

static void read_copies(struct rocpd *rocpd) {
    struct tr_scan scan =
        scan_of(rocpd, "memory_copy", EVENT_COLUMNS " stream_id dst_agent_id src_agent_id size");
    while (tr_next_row(&scan)) {
        uint32_t name = tr_add_copy_name(rocpd->builder,
                                         tr_string_of(&rocpd->strings, tr_number_at(&scan, NAME)));
        int64_t to = gpu_at(rocpd, &scan, OWN_COLUMNS);
        struct tr_work *work =
            add_work(rocpd, &scan, name, to >= 0 ? to : gpu_at(rocpd, &scan, OWN_COLUMNS + 1), -1);
        if (work) {
            work->kind = TR_MEMCPY;
            work->bytes = TR_MAX(tr_number_at(&scan, OWN_COLUMNS + 2), 0);
        }
    }
    tr_count_events(rocpd->recording, TR_STR("memory_copy"), scan.rows);
}

static void number_gpus(struct rocpd *rocpd) {
    struct tr_scan scan = scan_of(rocpd, "info_agent", "id $type type_index");
    while (tr_next_row(&scan)) {
        if (tr_str_is(tr_text_at(&scan, 1), "GPU"))
            tr_id_table_add(&rocpd->gpus, tr_number_at(&scan, 0), tr_number_at(&scan, 2));
    }
}

static int32_t small_member(const cJSON *object, const char *key) {
    const cJSON *member = cJSON_GetObjectItem(object, key);
    return cJSON_IsNumber(member) ? TR_MAX(member->valueint, 0) : 0;
}

/* Those from `first` on ran this process's work. */
static void describe_gpus(struct rocpd *rocpd, size_t first) {
    const struct tr_recording *recording = rocpd->recording;
    struct tr_scan scan = scan_of(rocpd, "info_agent", "id $product_name $extdata");
    while (tr_next_row(&scan)) {
        int64_t number = scan.rows <= TR_MOST_DEVICES ? gpu_at(rocpd, &scan, 0) : -1;
        for (size_t i = first; number >= 0 && i < recording->gpus.count; i++) {
            if (recording->gpus.items[i].number != number)
                continue;
            cJSON *details = json_at(&scan, 2);
            int32_t target = small_member(details, "gfx_target_version");
            tr_describe_gpu(
                rocpd->builder, recording->gpus.items[i],
                (struct tr_device){.name = tr_add_text(rocpd->builder, tr_text_at(&scan, 1)),
                                   .major = target / 10000,
                                   .minor = target / 100 % 100,
                                   .units = small_member(details, "cu_count")});
            cJSON_Delete(details);
        }
    }
}

static void read_process(struct rocpd *rocpd) {
    struct tr_database *database = rocpd->database;
    size_t known_gpus = rocpd->recording->gpus.count;
    struct tr_setting schema =
        tr_read_setting(database, table_of(rocpd, "metadata"), "$tag $value", "schema_version");
    if (tr_is_newer(&schema, 3))
        tr_fail(database->error, TR_UNSUPPORTED,
                "this rocpd database has schema %s, and tracer reads those up to 3; convert it "
                "with: rocpd convert -i FILE -f pftrace",
                schema.text);
    tr_load_strings(database, table_of(rocpd, "string"), "id $string", &rocpd->strings);
    tr_load_strings(database, table_of(rocpd, "info_kernel_symbol"), "id $display_name",
                    &rocpd->kernels);
    read_processes(rocpd);
    number_gpus(rocpd);
    read_events(rocpd);
    struct tr_scan scan = scan_of(rocpd, "region", EVENT_COLUMNS);
    while (tr_next_row(&scan))
        add_region(rocpd, &scan);
    tr_count_events(rocpd->recording, TR_STR("region"), scan.rows);
    read_kernels(rocpd);
    read_copies(rocpd);
    describe_gpus(rocpd, known_gpus);
}

void tr_read_rocpd(struct tr_database *database) {
    struct tr_builder *builder = database->recording->builder;
    builder->trace.format = "rocpd";
    database->recording->knows_dispatchers = true;
    for (uint32_t id = 0; (id = tr_next_table(database, DISPATCHES, id));) {
        struct rocpd rocpd = {.database = database,
                              .recording = database->recording,
                              .builder = builder,
                              .suffix =
                                  tr_pool_text(&database->tables, id).data + strlen(DISPATCHES)};
        read_process(&rocpd);
        tr_string_table_free(builder, &rocpd.strings);
        tr_string_table_free(builder, &rocpd.kernels);
        builder->failed |= !tr_id_table_free(&rocpd.event_places);
        builder->failed |= !tr_id_table_free(&rocpd.gpus);
        free(rocpd.events.items);
        tr_arena_free(&rocpd.messages);
    }
    tr_lift_nested_calls(database->recording);
}
