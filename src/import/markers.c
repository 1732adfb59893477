#include "markers.h"

#include "tracer/base/id_table.h"
#include "tracer/model/nesting.h"
#include "tracer/model/timeline_order.h"

#include <inttypes.h>

uint32_t *tr_ops_around(const struct tr_trace *trace, const struct tr_span *instants,
                        size_t count) {
    struct tr_spans spans = {(const char *)instants, count, sizeof *instants};
    uint32_t *order = tr_timeline_order(trace, spans),
             *op_order = tr_timeline_order(trace, TR_SPANS(trace->ops)),
             *around = tr_indexes_new(count);
    bool done =
        order && op_order && around &&
        tr_enclose((struct tr_ordered_spans){TR_SPANS(trace->ops), op_order, trace->ops.count},
                   (struct tr_ordered_spans){spans, order, count}, around);
    free(order);
    free(op_order);
    if (done)
        return around;
    free(around);
    return NULL;
}

/* When and where each piece of work was dispatched. Without a record of that, its own start on
 * the dispatching thread has to do, which is marked. */
static bool find_dispatches(struct tr_trace *trace, struct tr_span *dispatches) {
    struct tr_id_table calls = {0}, ranges = {0};
    for (uint32_t i = 0; i < trace->launches.count; i++)
        tr_id_table_add(&calls, trace->launches.items[i].correlation, i);
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        if (trace->ops.items[i].external_id)
            tr_id_table_add(&ranges, trace->ops.items[i].external_id, i);
    }
    for (size_t i = 0; i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        if (work->named_op != TR_NONE)
            continue;
        int64_t call = work->correlation ? tr_id_table_find(&calls, work->correlation, -1) : -1;
        if (call >= 0)
            dispatches[i] = trace->launches.items[call].span;
        else /* it may carry the id of the range itself */
            work->named_op = (uint32_t)tr_id_table_find(&ranges, work->correlation, TR_NONE);
        work->op_is_inferred = call < 0 && work->named_op == TR_NONE;
        if (work->op_is_inferred)
            dispatches[i] =
                (struct tr_span){.start = work->span.start, .thread = (uint32_t)work->external_id};
    }
    bool done = tr_id_table_free(&calls);
    return tr_id_table_free(&ranges) && done;
}

static bool enclose_dispatches(struct tr_trace *trace) {
    size_t count = trace->work.count;
    struct tr_span *dispatches = tr_array_new(count, sizeof *dispatches);
    uint32_t *around = dispatches && find_dispatches(trace, dispatches)
                           ? tr_ops_around(trace, dispatches, count)
                           : NULL;
    bool done = around != NULL;
    uint64_t inferred = 0;
    for (size_t i = 0; done && i < count; i++) {
        struct tr_work *work = &trace->work.items[i];
        if (work->named_op != TR_NONE)
            continue;
        work->named_op = around[i];
        work->op_is_inferred &= around[i] != TR_NONE;
        inferred += work->op_is_inferred;
    }
    free(dispatches);
    free(around);
    return done && tr_warn(&trace->warnings, "marker_by_time", inferred,
                           "%" PRIu64
                           " GPU event%s had no recorded launch, and went to the marker range in "
                           "which it ran, which may be later than the one that launched it; record "
                           "with --hip-trace too",
                           inferred, tr_plural(inferred));
}

bool tr_apply_markers(struct tr_trace *trace) {
    bool done = !trace->ops.count || enclose_dispatches(trace);
    for (size_t i = 0; i < trace->work.count; i++)
        trace->work.items[i].external_id = 0;
    return done;
}
