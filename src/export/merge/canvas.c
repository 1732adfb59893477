#include "canvas.h"

#include "tracer/json/writer.h"
#include "tracer/model/lanes.h"

#include <stdio.h>

void tr_draw_slice(struct tr_canvas *canvas, struct tr_thread row, int64_t start, int64_t end,
                   const char *category) {
    struct tr_trace *trace = canvas->trace;
    struct tr_drawn_slice slice = {{start, end - start,
                                    tr_pool_intern(&trace->strings, tr_buf_text(&canvas->name)),
                                    tr_pool_intern_key(&trace->threads, &row, sizeof row)},
                                   category,
                                   tr_pool_intern(&trace->strings, tr_buf_text(&canvas->args)),
                                   {0}};
    canvas->name.count = canvas->args.count = 0;
    canvas->failed |=
        trace->threads.failed || (start && end >= start && !TR_PUSH(&canvas->slices, slice));
}

void tr_write_slices(struct tr_canvas *canvas, size_t first, bool may_nest) {
    struct tr_rows *rows = canvas->rows;
    size_t count = canvas->slices.count - first;
    if (!count || canvas->failed)
        return;
    struct tr_drawn_slice *slices = canvas->slices.items + first;
    uint32_t *lanes = tr_assign_lanes(
        canvas->trace, (struct tr_spans){(const char *)slices, count, sizeof *slices}, may_nest);
    canvas->failed |= !lanes;
    for (size_t i = 0; lanes && i < count; i++) {
        const struct tr_span *span = &slices[i].span;
        struct tr_thread row = tr_trace_thread(canvas->trace, span->thread);
        bool kept = tr_is_kept(rows, row, span->start, tr_span_end(span) - (span->duration > 0));
        rows->merger->left_out += !kept;
        if (!kept)
            continue;
        int64_t start = TR_MAX(tr_merged_time(rows, span->start), 0);
        struct tr_buf *to = tr_begin_event(
            rows->merger, slices[i].row = tr_merged_row(rows, (struct tr_row_key){row, lanes[i]}));
        tr_append_time(to, ",\"ts\":", start);
        tr_append_time(to, ",\"dur\":", TR_MAX(tr_merged_time(rows, tr_span_end(span)) - start, 0));
        tr_buf_printf(to, ",\"ph\":\"X\",\"cat\":\"%s\",\"name\":", slices[i].category);
        tr_json_append_string(to, tr_text(canvas->trace, span->name));
        tr_buf_puts(to, slices[i].args ? ",\"args\":" : "");
        tr_buf_append(to, tr_text(canvas->trace, slices[i].args));
        tr_buf_putc(to, '}');
        rows->merger->events++;
        rows->merger->moved += lanes[i] > 0;
    }
    free(lanes);
}

TR_PRINTF(3, 0)
static void set_name(struct tr_canvas *canvas, struct tr_row_label *label, const char *format,
                     va_list arguments) {
    char name[256];
    if (!label->name) {
        vsnprintf(name, sizeof name, format, arguments);
        label->name = tr_pool_intern(&canvas->rows->texts, tr_str_of(name));
    }
}

void tr_name_process(struct tr_canvas *canvas, int64_t pid, int64_t sort_index, const char *format,
                     ...) {
    struct tr_row_label *label = tr_process_row(canvas->rows, pid);
    va_list arguments;
    va_start(arguments, format);
    set_name(canvas, label, format, arguments);
    va_end(arguments);
    label->sort_index = sort_index;
}

void tr_name_thread(struct tr_canvas *canvas, struct tr_thread row, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_name(canvas, tr_thread_row(canvas->rows, (struct tr_row_key){row, 0}), format, arguments);
    va_end(arguments);
}

bool tr_draw_trace(struct tr_rows *rows, struct tr_trace *trace) {
    struct tr_canvas canvas = {.rows = rows, .trace = trace};
    (trace->swimlane ? tr_draw_swimlane : tr_draw_events)(&canvas);
    bool done =
        !canvas.failed && !canvas.name.failed && !canvas.args.failed && !trace->strings.failed;
    free(canvas.slices.items);
    tr_buf_free(&canvas.name);
    tr_buf_free(&canvas.args);
    return done;
}
