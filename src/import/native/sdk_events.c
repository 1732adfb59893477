#include "sdk_events.h"

const char *tr_sdk_category(enum tr_sdk_kind kind) {
    static const char *const names[TR_SDK_KINDS] = {
        "other", "kernel_dispatch", "memory_copy", "hip_api", "hsa_api", "rccl_api", "marker_api"};
    return names[kind];
}

enum tr_sdk_kind tr_sdk_kind_of(struct tr_str category) {
    unsigned kind = TR_SDK_KINDS - 1;
    while (kind && !tr_str_is_nocase(category, tr_sdk_category((enum tr_sdk_kind)kind)))
        kind--;
    return (enum tr_sdk_kind)kind;
}

struct tr_sdk_event tr_empty_sdk_event(void) {
    return (struct tr_sdk_event){.name = TR_STR(""),
                                 .tid = TR_ABSENT,
                                 .start = TR_ABSENT,
                                 .end = TR_ABSENT,
                                 .agent = TR_ABSENT,
                                 .source_agent = TR_ABSENT,
                                 .grid = {-1, -1, -1},
                                 .block = {-1, -1, -1}};
}

/* "64 (x=8, y=8, z=1)". Older writers give only the product, which tells no axis. */
static void read_axes(struct tr_str text, int64_t *sizes) {
    tr_str_take(&text, '(');
    for (size_t axis = 0; axis < 3; axis++) {
        if (!tr_str_first_number(tr_str_take(&text, ','), &sizes[axis]))
            sizes[axis] = -1;
    }
}

void tr_set_sdk_argument(struct tr_sdk_event *event, struct tr_str name, int64_t number,
                         struct tr_str text) {
    const struct {
        const char *name;
        int64_t *to;
    } numbers[] = {{"begin_ns", &event->start},
                   {"end_ns", &event->end},
                   {"tid", &event->tid},
                   {"corr_id", &event->correlation},
                   {"agent", &event->agent},
                   {"dst_agent", &event->agent},
                   {"src_agent", &event->source_agent},
                   {"queue", &event->queue},
                   {"stream_id", &event->stream},
                   {"copy_bytes", &event->bytes}};
    if (text.size && tr_str_is_among(name, "grid_size workgroup_size"))
        read_axes(text, tr_str_is(name, "grid_size") ? event->grid : event->block);
    if (number == TR_ABSENT && !tr_str_first_number(text, &number)) /* such as "Agent-2" */
        return;
    for (size_t i = 0; i < TR_COUNT(numbers); i++) {
        if (tr_str_is_nocase(name, numbers[i].name))
            *numbers[i].to = number;
    }
}

/* A queue runs one kernel at a time; copies have engines of their own. */
static void add_work(struct tr_recording *recording, const struct tr_sdk_event *event,
                     struct tr_span span, int64_t correlation) {
    struct tr_builder *builder = recording->builder;
    bool is_copy = event->kind == TR_SDK_COPY,
         leaves_gpu = is_copy && tr_direction_in(event->name) == TR_DEVICE_TO_HOST;
    uint32_t dispatcher = span.thread;
    span.name = (is_copy ? tr_add_copy_name : tr_add_kernel_name)(builder, event->name);
    struct tr_work *work = tr_record_work(
        recording, span,
        (struct tr_work_place){event->pid, leaves_gpu ? event->source_agent : event->agent,
                               event->stream > 0 ? event->stream : event->queue,
                               is_copy ? -1 : event->queue});
    work->kind = is_copy ? TR_MEMCPY : TR_KERNEL;
    work->correlation = correlation;
    work->external_id = dispatcher;
    work->bytes = TR_MAX(event->bytes, 0);
    work->config = tr_add_item_grid(builder, event->grid, event->block);
}

void tr_record_sdk_event(struct tr_recording *recording, const struct tr_sdk_event *event) {
    struct tr_span span;
    /* A marker without a message is a call such as roctxGetThreadId, and no range. */
    if (!event->kind ||
        (event->kind == TR_SDK_MARKER && tr_str_starts_with(event->name, "roctx")) ||
        !tr_time_span(recording, event->start, event->end, &span))
        return;
    int64_t correlation = tr_id_in_file(recording, event->pid, event->correlation);
    span.thread = tr_host_thread(recording, event->pid, event->tid);
    if (event->kind == TR_SDK_KERNEL || event->kind == TR_SDK_COPY) {
        add_work(recording, event, span, correlation);
    } else if (event->kind == TR_SDK_HIP_CALL || event->kind == TR_SDK_HSA_CALL) {
        span.name = tr_add_text(recording->builder, event->name);
        struct tr_launch *call = tr_add_launch(recording->builder, span);
        call->correlation = correlation;
        call->is_driver = event->kind == TR_SDK_HSA_CALL;
    } else if (span.duration) {
        struct tr_range_text text = tr_read_range_text(event->name);
        tr_record_range(recording, span, &text)->external_id = correlation;
    }
}
