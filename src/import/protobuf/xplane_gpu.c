/* XPlane: the work on a GPU's streams, and the host's calls and ranges. */
#include "xplane.h"

#include <inttypes.h>

/* Details are a list such as "size:112 dest:4 async:1". */
static struct tr_str detail_of(struct tr_str details, const char *key) {
    while (details.size) {
        struct tr_str item = tr_str_take(&details, ' ');
        if (tr_str_starts_with(item, key))
            return tr_str_after(item, strlen(key));
    }
    return TR_STR("");
}

/* Older JAX on AMD wrote garbage here. */
static bool read_axes(struct tr_str text, int64_t *sizes) {
    bool done = true;
    for (size_t axis = 0; done && axis < 3; axis++)
        done = tr_str_first_number(tr_str_take(&text, ','), &sizes[axis]) && sizes[axis] > 0 &&
               sizes[axis] <= INT32_MAX;
    return done;
}

static int64_t number_in(struct tr_str details, const char *key) {
    int64_t number;
    return tr_str_first_number(detail_of(details, key), &number) ? number : -1;
}

/* On AMD it writes zeros for what it does not know. */
static struct tr_kernel_resources resources_in(struct tr_str details) {
    int64_t registers = number_in(details, "regs:"), fixed = number_in(details, "static_shared:"),
            dynamic = number_in(details, "dynamic_shared:"),
            occupancy = number_in(details, "occ_pct:");
    if (registers <= 0)
        return (struct tr_kernel_resources){-1, -1, -1};
    return (struct tr_kernel_resources){registers, (fixed | dynamic) < 0 ? -1 : fixed + dynamic,
                                        occupancy ? occupancy : -1};
}

static void take_details(struct tr_builder *builder, const struct tr_xevent *event,
                         struct tr_work *work) {
    const struct tr_stats *stats = &event->stats;
    struct tr_str name = event->type->name;
    work->kind =
        tr_has_stat(stats, TR_STAT_KERNEL)                                         ? TR_KERNEL
        : tr_has_stat(stats, TR_STAT_MEMSET) || tr_str_starts_with(name, "Memset") ? TR_MEMSET
        : tr_has_stat(stats, TR_STAT_MEMCPY) || tr_str_starts_with(name, "Memcpy") ? TR_MEMCPY
                                                                                   : TR_KERNEL;
    struct tr_str details = tr_stat(stats, work->kind == TR_KERNEL   ? TR_STAT_KERNEL
                                           : work->kind == TR_MEMCPY ? TR_STAT_MEMCPY
                                                                     : TR_STAT_MEMSET)
                                .text;
    int64_t grid[3], block[3];
    if (work->kind != TR_KERNEL && !tr_str_first_number(detail_of(details, "size:"), &work->bytes))
        tr_str_first_number(detail_of(details, "num_bytes:"), &work->bytes);
    if (work->kind == TR_KERNEL && (builder->options->needs & TR_NEED_DETAILS) &&
        read_axes(detail_of(details, "grid:"), grid) &&
        read_axes(detail_of(details, "block:"), block))
        work->config = tr_intern_grid(&builder->trace, grid, block, 3);
    if (work->kind == TR_KERNEL && (builder->options->needs & TR_NEED_RESOURCES))
        tr_note_resources(builder, work, resources_in(details));
}

static void add_path(struct tr_builder *builder, struct tr_str path) {
    if (builder->options->needs & TR_NEED_STACKS)
        tr_note_module(builder, tr_add_text(builder, path));
}

static void add_hlo_op(struct tr_xspace *space, const struct tr_stats *stats,
                       struct tr_work *work) {
    struct tr_builder *builder = space->recording.builder;
    struct tr_program program = {tr_hash(tr_stat(stats, TR_STAT_HLO_MODULE).text),
                                 tr_stat(stats, TR_STAT_PROGRAM).number};
    tr_add_stand_in_op(builder, work, tr_add_text(builder, tr_stat(stats, TR_STAT_HLO_OP).text));
    add_path(builder, tr_stat(stats, TR_STAT_JAX_PATH).text);
    if (!builder->failed)
        builder->trace.ops.items[work->named_op].external_id =
            tr_pool_intern_key(&space->programs, &program, sizeof program);
}

/* TensorFlow names an op "scope/name:Type". */
static void add_tf_op(struct tr_xspace *space, const struct tr_stats *stats, struct tr_str text,
                      struct tr_work *work) {
    struct tr_builder *builder = space->recording.builder;
    struct tr_str type = tr_str_last_part(text),
                  path = {text.data, text.size - type.size - (type.size < text.size)},
                  shapes = tr_stat(stats, TR_STAT_TF_SHAPES).text;
    type = type.size ? type : path;
    if (!type.size || tr_str_is(type, "XlaModule"))
        return;
    tr_add_stand_in_op(builder, work, tr_add_text(builder, type));
    add_path(builder, path);
    if (!builder->failed && tr_str_starts_with(shapes, "(") && tr_str_ends_with(shapes, ")"))
        builder->trace.ops.items[work->named_op].shapes = tr_shapes_of_operands(
            &space->recording, (struct tr_str){shapes.data + 1, shapes.size - 2});
}

void tr_read_gpu_line(struct tr_plane *plane, struct tr_xline *line) {
    struct tr_recording *recording = &plane->space->recording;
    struct tr_xevent event;
    int64_t stream = 0;
    tr_str_first_number(line->name, &stream);
    while (tr_next_xevent(plane, line, &event)) {
        const struct tr_stats *stats = &event.stats;
        if (event.type->has_stats)
            tr_add_stats(plane, event.type->message, TR_TYPE_STATS, &event.stats);
        if (!event.type->name_id)
            event.type->name_id = tr_add_kernel_name(recording->builder, event.type->name);
        event.span.name = event.type->name_id;
        struct tr_work *work = tr_record_work(
            recording, event.span, (struct tr_work_place){0, plane->device, stream, stream});
        work->correlation = TR_MAX(tr_stat(stats, TR_STAT_CORRELATION).number, 0);
        take_details(recording->builder, &event, work);
        if (tr_stat(stats, TR_STAT_HLO_OP).text.size)
            add_hlo_op(plane->space, stats, work);
        else
            add_tf_op(plane->space, stats,
                      tr_stat(stats,
                              tr_has_stat(stats, TR_STAT_TF_OP) ? TR_STAT_TF_OP : TR_STAT_OLD_TF_OP)
                          .text,
                      work);
    }
}

/* A launch is often named after its work. That name would pass for another kind of call. */
static uint32_t call_name(struct tr_xspace *space, const struct tr_xevent *event) {
    struct tr_builder *builder = space->recording.builder;
    struct tr_event_type *type = event->type;
    bool is_call = tr_names_a_call(type->name);
    if (!is_call && tr_str_starts_with(type->name, "Mem")) {
        struct tr_str details = tr_stat(&event->stats, TR_STAT_MEMCPY).text;
        space->text.count = 0;
        tr_buf_append(&space->text, type->name);
        tr_buf_puts(&space->text, tr_str_is(detail_of(details, "async:"), "1") ? "Async" : "");
        return tr_add_text(builder, tr_buf_text(&space->text));
    }
    return tr_add_text(builder, is_call ? type->name : TR_STR("(kernel launch)"));
}

/* JAX's StepTraceAnnotation and TensorFlow's training loops number their steps. */
static void note_step(struct tr_xspace *space, struct tr_span span, int64_t number) {
    struct tr_builder *builder = space->recording.builder;
    space->text.count = 0;
    tr_buf_printf(&space->text, TR_STEP_MARK "%" PRId64, TR_MAX(number, 0));
    span.name = tr_add_text(builder, tr_buf_text(&space->text));
    TR_ADD_ROW(builder, &space->steps, span);
}

/* The names of Python's calls start with a dollar sign. */
void tr_read_host_line(struct tr_plane *plane, struct tr_xline *line) {
    struct tr_xspace *space = plane->space;
    struct tr_builder *builder = space->recording.builder;
    struct tr_xevent event;
    while (tr_next_xevent(plane, line, &event)) {
        struct tr_event_type *type = event.type;
        bool is_call = tr_has_stat(&event.stats, TR_STAT_CORRELATION);
        if (!is_call && (!event.span.duration || tr_str_starts_with(type->name, "$")))
            continue;
        event.span.thread = tr_host_thread(&space->recording, 0, line->id);
        if (is_call) {
            event.span.name = call_name(space, &event);
            tr_add_launch(builder, event.span)->correlation =
                TR_MAX(tr_stat(&event.stats, TR_STAT_CORRELATION).number, 0);
            continue;
        }
        if (!type->name_id)
            type->name_id = tr_add_text(builder, type->name);
        event.span.name = type->name_id;
        TR_ADD_ROW(builder, &builder->trace.annotations, event.span);
        if (tr_has_stat(&event.stats, TR_STAT_STEP))
            note_step(space, event.span, tr_stat(&event.stats, TR_STAT_STEP).number);
    }
}
