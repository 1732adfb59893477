/* Slices that are drawn from the model, for formats that have no events to copy. */
#ifndef TRACER_EXPORT_MERGE_CANVAS_H
#define TRACER_EXPORT_MERGE_CANVAS_H

#include "rows.h"

struct tr_drawn_slice {
    struct tr_span span;
    const char *category;
    uint32_t args;
    struct tr_merged_row row; /* once it is written; 0 if the filters cut it */
};

/* Set the first two, and zero the rest. Texts and threads are the trace's. */
struct tr_canvas {
    struct tr_rows *rows;
    struct tr_trace *trace;
    TR_VEC(struct tr_drawn_slice) slices;
    struct tr_buf name, args; /* of the next slice; the second is a JSON object, or empty */
    bool failed;
};

/* Takes and clears `name` and `args`. A slice that was not stamped is passed over. */
void tr_draw_slice(struct tr_canvas *canvas, struct tr_thread row, int64_t start, int64_t end,
                   const char *category);
/* Writes the slices from `first` on, moving those that overlap to rows of their own. */
void tr_write_slices(struct tr_canvas *canvas, size_t first, bool may_nest);
/* Adds the members that name the work's op and number its call to `args`, which is still open. */
void tr_add_own_op(struct tr_canvas *canvas, const struct tr_work *work);
void tr_name_process(struct tr_canvas *canvas, int64_t pid, int64_t sort_index, const char *format,
                     ...) TR_PRINTF(4, 5);
void tr_name_thread(struct tr_canvas *canvas, struct tr_thread row, const char *format, ...)
    TR_PRINTF(3, 4);

void tr_draw_swimlane(struct tr_canvas *canvas);
/* Any format but a chip's records. */
void tr_draw_events(struct tr_canvas *canvas);

#endif
