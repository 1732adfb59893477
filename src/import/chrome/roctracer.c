/* The JSON of rocprof v1 and of rpd. Events have no category, and a GPU is a process named so. */
#include "../native/recording.h"
#include "../rocm_commands.h"
#include "part.h"

/* The 2 of "GPU2", or -1. */
static int64_t gpu_of(struct tr_str process) {
    int64_t gpu = -1;
    if (tr_str_starts_with(process, "GPU") && process.size > 3 && tr_is_digit(process.data[3]))
        tr_str_first_number(process, &gpu);
    return gpu;
}

static bool has_gpu_rows(const struct tr_part *part) {
    bool found = false;
    for (size_t i = 0; !found && i < part->labels.count; i++)
        found = part->labels.items[i].of_process &&
                gpu_of(tr_text(&part->builder.trace, part->labels.items[i].name)) >= 0;
    return found && part->untyped.count && !tr_trace_row_count(&part->builder.trace);
}

/* rpd describes every span, and rocprof v1 none. */
static bool is_rpd(const struct tr_part *part) {
    return has_gpu_rows(part) && part->untyped.items->args.label;
}

static bool is_rocprof(const struct tr_part *part) {
    const struct tr_pool *strings = &part->builder.trace.strings;
    bool has_own_names = tr_pool_find(strings, TR_STR("CPU HIP API")) != TR_NONE ||
                         tr_pool_find(strings, TR_STR("CPU HSA API")) != TR_NONE;
    for (size_t i = 0; !has_own_names && i < part->untyped.count; i++)
        has_own_names = part->untyped.items[i].args.instance > 0; /* its DurationNs */
    return has_own_names && has_gpu_rows(part);
}

static void store_call(struct tr_part *part, struct tr_loose_span loose) {
    struct tr_str name = tr_text(&part->builder.trace, loose.span.name);
    loose.role = tr_str_starts_with(name, "hsa_") ? TR_ROLE_DRIVER : TR_ROLE_RUNTIME;
    tr_part_store(part, &loose);
}

/* False for a marker or a wait. */
static bool store_command(struct tr_part *part, struct tr_loose_span loose, struct tr_str command,
                          enum tr_work_kind kind) {
    struct tr_builder *builder = &part->builder;
    struct tr_str process = tr_text(&builder->trace, part->row_names[loose.span.thread].process);
    if (!tr_rocm_command_works(command, &kind))
        return false;
    loose.span.name = tr_add_kernel_name(builder, tr_text(&builder->trace, loose.span.name));
    struct tr_work *work = tr_part_store_work(part, &loose, kind);
    struct tr_str range = tr_read_range_text(tr_text(&builder->trace, loose.args.op_name)).name;
    work->device = tr_device_number(gpu_of(process));
    if (range.size)
        tr_add_stand_in_op(builder, work, tr_add_text(builder, range));
    return true;
}

/* Its times are whole microseconds, but for DurationNs. A flow leaves its call at the very end,
 * where the next call may start. */
static bool finish_rocprof(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    uint64_t markers = 0;
    for (size_t i = 0; i < part->untyped.count; i++) {
        struct tr_loose_span loose = part->untyped.items[i];
        struct tr_str process = tr_text(trace, part->row_names[loose.span.thread].process);
        bool is_copy = tr_str_is(process, "COPY");
        if (gpu_of(process) >= 0 || is_copy) {
            if (loose.args.instance > 0 &&
                loose.args.instance / 1000 <= loose.span.duration / 1000 + 1)
                loose.span.duration = loose.args.instance;
            markers += !store_command(part, loose, tr_text(trace, loose.span.name),
                                      is_copy ? TR_MEMCPY : TR_KERNEL);
        } else if (tr_str_starts_with(process, "CPU")) {
            store_call(part, loose);
        }
    }
    for (size_t i = 0; i < part->flow_starts.count; i++)
        part->flow_starts.items[i].span.start--;
    part->untyped.count = 0;
    trace->traits = (struct tr_traits){0};
    return tr_warn_of_rocm_markers(trace, markers);
}

static bool is_own_call(struct tr_str name) {
    return tr_str_ends_with(name, "Table::writeRows") || tr_str_is(name, "hcc_activity_callback");
}

/* On a GPU's rows, it also draws each range and graph around their work. */
static bool finish_rpd(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    struct tr_recording ranges = {.builder = &part->builder};
    uint64_t markers = 0;
    trace->traits = (struct tr_traits){0};
    for (size_t i = 0; i < part->untyped.count; i++) {
        struct tr_loose_span loose = part->untyped.items[i];
        struct tr_str name = tr_text(trace, loose.span.name),
                      description = tr_text(trace, loose.args.label);
        if (gpu_of(tr_text(trace, part->row_names[loose.span.thread].process)) >= 0) {
            if (tr_str_is_among(description, "KernelExecution Task " TR_ROCM_MARKERS
                                             " " TR_ROCM_COPIES " " TR_ROCM_FILLS))
                markers += !store_command(part, loose, description, TR_KERNEL);
        } else if (tr_names_a_call(name)) {
            store_call(part, loose);
        } else if (!is_own_call(name)) {
            struct tr_range_text text = tr_read_range_text(name);
            tr_record_range(&ranges, loose.span, &text);
        }
    }
    part->untyped.count = 0;
    tr_recording_free(&ranges);
    return tr_warn_of_rocm_markers(trace, markers);
}

static const struct tr_category_role rocprof_categories[] = {{"DataFlow", TR_ROLE_LAUNCH_FLOW},
                                                             {0}};
static const struct tr_arg_key rocprof_keys[] = {
    {"DurationNs", TR_ARG(args.instance, ID)}, {"roctx-range", TR_ARG(args.op_name, TEXT)}, {0}};

const struct tr_dialect tr_rocprof_v1_dialect = {"rocprof_v1", rocprof_categories, rocprof_keys,
                                                 .recognize = is_rocprof, .finish = finish_rocprof};

static const struct tr_category_role rpd_categories[] = {{"api_op", TR_ROLE_LAUNCH_FLOW}, {0}};
static const struct tr_arg_key rpd_keys[] = {{"desc", TR_ARG(args.label, TEXT)}, {0}};

const struct tr_dialect tr_rpd_dialect = {"rpd_json", rpd_categories, rpd_keys, .recognize = is_rpd,
                                          .finish = finish_rpd};
