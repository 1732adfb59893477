/* rocprofv3's Perfetto trace, as `traceconv json` converts it. */
#include "../native/recording.h"
#include "part.h"

static bool recognize(const struct tr_part *part) {
    return tr_has_category(part, "kernel_dispatch") || tr_has_category(part, "hip_api") ||
           tr_has_category(part, "memory_copy");
}

/* A copy has no queue, so its `stream` holds the agent that it comes from. */
static void place_work(struct tr_builder *builder, struct tr_work *work) {
    struct tr_str name = tr_text(&builder->trace, work->span.name);
    bool is_copy = work->kind == TR_MEMCPY;
    if (is_copy && tr_direction_in(name) == TR_DEVICE_TO_HOST)
        work->device = tr_device_number(work->stream);
    work->stream = is_copy ? 0 : work->stream;
    work->span.name = (is_copy ? tr_add_copy_name : tr_add_kernel_name)(builder, name);
    /* Its row in the file may be a host thread's. */
    work->span.thread = tr_add_thread(
        builder, (struct tr_thread){-2 - (int64_t)work->device, is_copy ? -1 : work->stream});
}

static bool finish(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    struct tr_recording recording = {.builder = &part->builder};
    struct tr_span *markers = trace->annotations.items;
    size_t count = trace->annotations.count;
    trace->annotations.items = NULL;
    trace->annotations.count = trace->annotations.capacity = 0;
    trace->traits = (struct tr_traits){0};
    for (size_t i = 0; i < count; i++) {
        struct tr_range_text text = tr_read_range_text(tr_text(trace, markers[i].name));
        if (markers[i].duration && !tr_str_starts_with(text.name, "roctx"))
            tr_record_range(&recording, markers[i], &text);
    }
    free(markers);
    for (size_t i = 0; i < trace->work.count; i++)
        place_work(&part->builder, &trace->work.items[i]);
    tr_lift_nested_calls(&recording);
    tr_recording_free(&recording);
    return true;
}

static const struct tr_category_role categories[] = {{"kernel_dispatch", TR_ROLE_KERNEL},
                                                     {"memory_copy", TR_ROLE_MEMCPY},
                                                     {"hip_api", TR_ROLE_RUNTIME},
                                                     {"hsa_api", TR_ROLE_DRIVER},
                                                     {"marker_api", TR_ROLE_ANNOTATION},
                                                     {"rccl_api", TR_ROLE_ANNOTATION},
                                                     {0}};
static const struct tr_arg_key keys[] = {
    {"corr_id", TR_ARG(args.correlation, ID)},  {"delta_ns", TR_ARG(args.instance, ID)},
    {"agent", TR_ARG(args.device, NUMBER)},     {"queue", TR_ARG(args.stream, NUMBER)},
    {"dst_agent", TR_ARG(args.device, NUMBER)}, {"src_agent", TR_ARG(args.stream, NUMBER)},
    {"copy_bytes", TR_ARG(args.bytes, ID)},     {0}};

const struct tr_dialect tr_traceconv_dialect = {"pftrace_json", categories, keys,
                                                .recognize = recognize, .finish = finish};
