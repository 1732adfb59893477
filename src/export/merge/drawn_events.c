/* Draws a trace that is not copied. It is written in Kineto's categories and keys, so that tracer
 * reads the result too. */
#include "canvas.h"

#include "tracer/json/writer.h"

#include <inttypes.h>

struct drawer {
    struct tr_canvas *canvas;
    const struct tr_trace *trace;
    uint32_t *notes;      /* by op */
    struct tr_pool spans; /* of the annotations, then of the collectives that have metadata */
    size_t ranges;        /* of those ids, the annotations have the first so many */
    tr_indexes comms;     /* by id in `spans`, less 1 */
    bool *is_drawn;       /* likewise, for the annotations */
};

static void add_text(struct tr_canvas *canvas, const char *key, uint32_t text) {
    if (text) {
        tr_buf_printf(&canvas->args, ",\"%s\":", key);
        tr_json_append_string(&canvas->args, tr_text(canvas->trace, text));
    }
}

static void add_json(struct tr_canvas *canvas, const char *key, uint32_t json) {
    if (json) {
        tr_buf_printf(&canvas->args, ",\"%s\":", key);
        tr_buf_append(&canvas->args, tr_text(canvas->trace, json));
    }
}

static void add_count(struct tr_canvas *canvas, const char *key, int64_t count) {
    if (count >= 0)
        tr_buf_printf(&canvas->args, ",\"%s\":%" PRId64, key, count);
}

void tr_add_own_op(struct tr_canvas *canvas, const struct tr_work *work) {
    if (work->named_op == TR_NONE)
        return;
    add_count(canvas, "External id", work->named_op + INT64_C(1));
    add_count(canvas, "tracer_op_is_inferred", work->op_is_inferred ? 1 : -1);
    tr_buf_puts(&canvas->args, ",\"tracer_op\":");
    tr_json_append_string(
        &canvas->args, tr_text(canvas->trace, canvas->trace->ops.items[work->named_op].span.name));
}

static void describe_op(const struct drawer *drawer, uint32_t op) {
    struct tr_canvas *canvas = drawer->canvas;
    const struct tr_shapes *shapes = &drawer->trace->ops.items[op].shapes;
    add_json(canvas, "Input Dims", shapes->arrays[TR_DIMS]);
    add_json(canvas, "Input type", shapes->arrays[TR_TYPES]);
    if (drawer->notes[op] == TR_NONE)
        return;
    const struct tr_op_note *note = &drawer->trace->op_notes.items[drawer->notes[op]];
    add_text(canvas, "Module Hierarchy", note->module);
    add_count(canvas, "Sequence number", note->has_sequence ? note->sequence : -1);
    add_count(canvas, "Fwd thread id", note->has_sequence ? (int64_t)note->forward_thread : -1);
}

static void describe_collective(struct tr_canvas *canvas, const struct tr_comm *comm) {
    add_text(canvas, "Collective name", comm->name);
    add_text(canvas, "Process Group Name", comm->group);
    add_count(canvas, "Group size", comm->group_size);
    add_count(canvas, "Src Rank", comm->source);
    add_count(canvas, "Dst Rank", comm->destination);
    add_count(canvas, "tracer_message_bytes", comm->bytes);
}

static void draw_span(struct tr_canvas *canvas, const struct tr_span *span, const char *category) {
    if (canvas->args.count)
        tr_buf_putc(&canvas->args, '}');
    tr_buf_append(&canvas->name, tr_text(canvas->trace, span->name));
    tr_draw_slice(canvas, tr_trace_thread(canvas->trace, span->thread), span->start + !span->start,
                  tr_span_end(span) + !span->start, category);
}

static void draw_work(const struct drawer *drawer, const struct tr_work *work) {
    struct tr_canvas *canvas = drawer->canvas;
    struct tr_thread row = tr_trace_thread(drawer->trace, work->span.thread);
    struct tr_launch_config config = tr_trace_config(drawer->trace, work->config);
    tr_name_process(canvas, row.pid, INT32_MAX + (int64_t)work->device, "GPU %d", work->device);
    if (row.tid < 0)
        tr_name_thread(canvas, row, work->kind == TR_MEMCPY ? "copies" : "work");
    else
        tr_name_thread(canvas, row, "%s %" PRId64, row.tid == work->stream ? "stream" : "queue",
                       row.tid);
    tr_buf_printf(&canvas->args, "{\"device\":%d,\"stream\":%" PRId64 ",\"correlation\":%" PRId64,
                  work->device, work->stream, work->correlation);
    add_json(canvas, "grid", config.grid);
    add_json(canvas, "block", config.block);
    add_count(canvas, "bytes", work->bytes ? work->bytes : -1);
    tr_add_own_op(canvas, work);
    if (work->named_op != TR_NONE && !drawer->trace->ops.items[work->named_op].span.thread)
        describe_op(drawer, work->named_op);
    draw_span(canvas, &work->span,
              work->kind == TR_KERNEL   ? "kernel"
              : work->kind == TR_MEMCPY ? "gpu_memcpy"
                                        : "gpu_memset");
}

/* Its place in the lists by span, or TR_NONE - 1. */
static uint32_t place_of(const struct drawer *drawer, const struct tr_span *span) {
    return tr_pool_find(&drawer->spans, (struct tr_str){(const char *)span, sizeof *span}) - 1;
}

/* A range that is an op and an annotation is drawn once. */
static void draw_op(const struct drawer *drawer, uint32_t op) {
    struct tr_canvas *canvas = drawer->canvas;
    const struct tr_span *span = &drawer->trace->ops.items[op].span;
    uint32_t place = place_of(drawer, span);
    bool is_annotation = place < drawer->ranges;
    tr_buf_printf(&canvas->args, "{\"External id\":%u", op + 1);
    if (is_annotation) {
        drawer->is_drawn[place] = true;
        add_text(canvas, "tracer_op", span->name);
    }
    describe_op(drawer, op);
    if (place < drawer->comms.count && drawer->comms.items[place] != TR_NONE)
        describe_collective(canvas, &drawer->trace->comms.items[drawer->comms.items[place]]);
    draw_span(canvas, span, is_annotation ? "user_annotation" : "cpu_op");
}

static bool add_span(struct drawer *drawer, const struct tr_span *span, uint32_t comm) {
    uint32_t id = tr_pool_intern_key(&drawer->spans, span, sizeof *span);
    if (!id || (id > drawer->comms.count && !TR_PUSH(&drawer->comms, comm)))
        return false;
    drawer->comms.items[id - 1] = comm;
    return true;
}

static bool index_spans(struct drawer *drawer) {
    const struct tr_trace *trace = drawer->trace;
    bool done = drawer->notes && drawer->is_drawn;
    for (uint32_t i = 0; done && i < trace->op_notes.count; i++)
        drawer->notes[trace->op_notes.items[i].op] = i;
    for (size_t i = 0; done && i < trace->annotations.count; i++)
        done = add_span(drawer, &trace->annotations.items[i], TR_NONE);
    drawer->ranges = drawer->comms.count;
    for (uint32_t i = 0; done && i < trace->comms.count; i++)
        done = !trace->comms.items[i].name || add_span(drawer, &trace->comms.items[i].span, i);
    return done;
}

static void draw_all(const struct drawer *drawer) {
    struct tr_canvas *canvas = drawer->canvas;
    const struct tr_trace *trace = drawer->trace;
    for (size_t i = 0; i < trace->work.count; i++)
        draw_work(drawer, &trace->work.items[i]);
    for (size_t i = 0; i < trace->launches.count; i++) {
        const struct tr_launch *call = &trace->launches.items[i];
        tr_buf_printf(&canvas->args, "{\"correlation\":%" PRId64, call->correlation);
        draw_span(canvas, &call->span, call->is_driver ? "cuda_driver" : "cuda_runtime");
    }
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        if (trace->ops.items[i].span.thread) /* else it only stands in for its work */
            draw_op(drawer, i);
    }
    for (size_t i = 0; i < trace->annotations.count; i++) {
        if (!drawer->is_drawn[place_of(drawer, &trace->annotations.items[i])])
            draw_span(canvas, &trace->annotations.items[i], "user_annotation");
    }
    tr_write_slices(canvas, 0, true);
}

void tr_draw_events(struct tr_canvas *canvas) {
    const struct tr_trace *trace = canvas->trace;
    struct drawer drawer = {canvas, trace, tr_indexes_new(trace->ops.count),
                            .is_drawn = tr_array_new(trace->annotations.count, sizeof(bool))};
    if (index_spans(&drawer))
        draw_all(&drawer);
    else
        canvas->failed = true;
    free(drawer.notes);
    free(drawer.comms.items);
    free(drawer.is_drawn);
    tr_pool_free(&drawer.spans);
}
