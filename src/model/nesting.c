#include "tracer/model/nesting.h"

#include "tracer/model/timeline_order.h"

/* Drops the open spans that do not enclose the start of `span`, and returns the innermost left. */
static uint32_t close_before(struct tr_spans spans, tr_indexes *open, const struct tr_span *span) {
    for (; open->count; open->count--) {
        uint32_t row = open->items[open->count - 1];
        const struct tr_span *outer = tr_span_at(spans, row);
        if (outer->thread == span->thread && tr_span_end(outer) > span->start)
            return row;
    }
    return TR_NONE;
}

static const struct tr_span *span_in_order(struct tr_ordered_spans ordered, size_t place) {
    if (place + TR_ROWS_AHEAD < ordered.count)
        tr_prefetch_span(ordered.spans, ordered.rows[place + TR_ROWS_AHEAD]);
    return tr_span_at(ordered.spans, ordered.rows[place]);
}

bool tr_find_parents(struct tr_ordered_spans ordered, uint32_t *parents) {
    tr_indexes open = {0};
    bool done = true;
    for (size_t i = 0; done && i < ordered.count; i++) {
        parents[ordered.rows[i]] = close_before(ordered.spans, &open, span_in_order(ordered, i));
        done = TR_PUSH(&open, ordered.rows[i]);
    }
    free(open.items);
    return done;
}

bool tr_enclose(struct tr_ordered_spans outer, struct tr_ordered_spans inner, uint32_t *enclosing) {
    tr_indexes open = {0};
    bool done = true;
    for (size_t i = 0, next = 0; done && i < inner.count; i++) {
        const struct tr_span *span = span_in_order(inner, i);
        for (; done && next < outer.count; next++) {
            const struct tr_span *candidate = span_in_order(outer, next);
            if (!tr_starts_by(candidate, span->thread, span->start))
                break;
            if (candidate->thread == span->thread && tr_span_end(candidate) > span->start) {
                close_before(outer.spans, &open, candidate);
                done = TR_PUSH(&open, outer.rows[next]);
            }
        }
        enclosing[inner.rows[i]] = close_before(outer.spans, &open, span);
    }
    free(open.items);
    return done;
}
