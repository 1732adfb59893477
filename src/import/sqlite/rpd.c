/* rocmProfileData's .rpd. Its ids are unique in the file, even with several processes in it. */
#include "../rocm_commands.h"
#include "database.h"

struct rpd {
    struct tr_database *database;
    struct tr_recording *recording;
    struct tr_builder *builder;
    struct tr_string_table strings, unique_strings, sizes; /* the last by range */
    struct tr_id_table sequences, call_rows, bytes;        /* by range or by call */
    struct tr_id_table calls;                              /* by work */
};

static void read_pairs(struct rpd *rpd, const char *table, const char *columns,
                       struct tr_id_table *pairs) {
    for (struct tr_scan scan = tr_scan_table(rpd->database, table, columns); tr_next_row(&scan);) {
        if (tr_number_at(&scan, 1) >= 0)
            tr_id_table_add(pairs, tr_number_at(&scan, 0), tr_number_at(&scan, 1));
    }
}

/* A post-processor may have moved what emit_nvtx() adds to a name into a table of its own. */
static void add_range(struct rpd *rpd, struct tr_span span, int64_t id, int64_t text_id) {
    struct tr_string_table *texts =
        rpd->unique_strings.strings.count ? &rpd->unique_strings : &rpd->strings;
    struct tr_range_text text = tr_read_range_text(tr_string_of(texts, text_id));
    text.sizes = text.sizes.size ? text.sizes : tr_string_of(&rpd->sizes, id);
    text.sequence = tr_id_table_find(&rpd->sequences, id, text.sequence);
    text.is_op |= text.sequence >= 0;
    tr_record_range(rpd->recording, span, &text);
}

static void read_calls(struct rpd *rpd) {
    struct tr_scan scan =
        tr_scan_table(rpd->database, "rocpd_api", "start end pid tid id apiName_id args_id");
    while (tr_next_row(&scan)) {
        struct tr_str name = tr_string_of(&rpd->strings, tr_number_at(&scan, 5));
        int64_t id = tr_number_at(&scan, 4);
        struct tr_span span;
        bool is_the_tracers = tr_str_find(name, "::") || tr_str_is(name, "hcc_activity_callback");
        if (is_the_tracers ||
            !tr_time_span(rpd->recording, tr_number_at(&scan, 0), tr_number_at(&scan, 1), &span))
            continue;
        span.thread = tr_host_thread(rpd->recording, TR_MAX(tr_number_at(&scan, 2), 0),
                                     tr_number_at(&scan, 3));
        if (tr_str_is(name, "UserMarker")) {
            add_range(rpd, span, id, tr_number_at(&scan, 6));
            continue;
        }
        span.name =
            tr_name_of_string(rpd->builder, &rpd->strings, tr_number_at(&scan, 5), tr_add_text);
        tr_id_table_add(&rpd->call_rows, id, (int64_t)rpd->builder->trace.launches.count);
        tr_add_launch(rpd->builder, span)->correlation = TR_MAX(id, 0);
    }
    tr_count_events(rpd->recording, TR_STR("api"), scan.rows);
}

/* NULL if the file lacks it. */
static struct tr_launch *call_of(struct rpd *rpd, int64_t id) {
    int64_t row = rpd->builder->failed ? -1 : tr_id_table_find(&rpd->call_rows, id, -1);
    return row < 0 ? NULL : &rpd->builder->trace.launches.items[row];
}

static void read_grids(struct rpd *rpd) {
    struct tr_trace *trace = &rpd->builder->trace;
    struct tr_scan scan =
        tr_scan_table(rpd->database, "rocpd_kernelapi",
                      "api_ptr_id gridX gridY gridZ workgroupX workgroupY workgroupZ");
    while (tr_next_row(&scan)) {
        struct tr_launch *call = call_of(rpd, tr_number_at(&scan, 0));
        int64_t grid[3], block[3];
        tr_axes_at(&scan, 1, grid);
        tr_axes_at(&scan, 4, block);
        if (call && (grid[0] | grid[1] | grid[2] | block[0] | block[1] | block[2]) > 0)
            call->config = tr_str_is_among(tr_text(trace, call->span.name), TR_ITEM_LAUNCHES)
                               ? tr_add_item_grid(rpd->builder, grid, block)
                               : tr_intern_grid(trace, grid, block, 3);
    }
}

static void add_work(struct rpd *rpd, const struct tr_scan *scan, struct tr_span span,
                     enum tr_work_kind kind) {
    struct tr_recording *recording = rpd->recording;
    int64_t id = tr_id_table_find(&rpd->calls, tr_number_at(scan, 2), 0),
            queue = tr_number_at(scan, 4), description = tr_number_at(scan, 5);
    const struct tr_launch *call = call_of(rpd, id);
    int64_t pid = call ? tr_trace_thread(&rpd->builder->trace, call->span.thread).pid
                  : recording->processes.count == 1 ? recording->processes.items->pid
                                                    : TR_ABSENT;
    bool is_described = tr_string_of(&rpd->strings, description).size > 0;
    span.name =
        tr_name_of_string(rpd->builder, &rpd->strings,
                          is_described ? description : tr_number_at(scan, 6), tr_add_kernel_name);
    struct tr_work *work = tr_record_work(
        recording, span, (struct tr_work_place){pid, tr_number_at(scan, 3), queue, queue});
    work->kind = kind;
    work->correlation = id;
    work->config = call ? call->config : 0;
    work->bytes = kind == TR_KERNEL ? 0 : tr_id_table_find(&rpd->bytes, id, 0);
}

static void read_work(struct rpd *rpd) {
    struct tr_scan scan = tr_scan_table(rpd->database, "rocpd_op",
                                        "start end id gpuId queueId description_id opType_id");
    uint64_t others = 0;
    while (tr_next_row(&scan)) {
        enum tr_work_kind kind = TR_KERNEL;
        struct tr_span span;
        if (!tr_rocm_command_works(tr_string_of(&rpd->strings, tr_number_at(&scan, 6)), &kind))
            others++;
        else if (tr_time_span(rpd->recording, tr_number_at(&scan, 0), tr_number_at(&scan, 1),
                              &span))
            add_work(rpd, &scan, span, kind);
    }
    tr_count_events(rpd->recording, TR_STR("op"), scan.rows);
    rpd->builder->failed |= !tr_warn_of_rocm_markers(&rpd->builder->trace, others);
}

void tr_read_rpd(struct tr_database *database) {
    struct tr_builder *builder = database->recording->builder;
    struct rpd rpd = {.database = database, .recording = database->recording, .builder = builder};
    struct tr_setting schema =
        tr_read_setting(database, "rocpd_metadata", "$tag $value", "schema_version");
    builder->trace.format = "rpd";
    tr_warn_of_newer_schema(database, &schema, 3);
    tr_load_strings(database, "rocpd_string", "id $string", &rpd.strings);
    tr_load_strings(database, "rocpd_ustring", "id $string", &rpd.unique_strings);
    tr_load_strings(database, "ext_autogradapi", "api_ptr_id $sizes", &rpd.sizes);
    read_pairs(&rpd, "ext_autogradapi", "api_ptr_id seq", &rpd.sequences);
    read_calls(&rpd);
    if (builder->options->needs & TR_NEED_DETAILS)
        read_grids(&rpd);
    read_pairs(&rpd, "rocpd_copyapi", "api_ptr_id size", &rpd.bytes);
    read_pairs(&rpd, "rocpd_api_ops", "op_id api_id", &rpd.calls);
    read_work(&rpd);
    struct tr_string_table *strings[] = {&rpd.strings, &rpd.unique_strings, &rpd.sizes};
    struct tr_id_table *tables[] = {&rpd.sequences, &rpd.call_rows, &rpd.bytes, &rpd.calls};
    for (size_t i = 0; i < TR_COUNT(strings); i++)
        tr_string_table_free(builder, strings[i]);
    for (size_t i = 0; i < TR_COUNT(tables); i++)
        builder->failed |= !tr_id_table_free(tables[i]);
}
