#include "markers.h"

#include "tracer/base/id_table.h"
#include "tracer/base/sort.h"
#include "tracer/model/nesting.h"
#include "tracer/model/timeline_order.h"

#include <inttypes.h>

uint32_t *tr_ops_around(const struct tr_trace *trace, struct tr_spans spans) {
    size_t count = spans.count;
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

static int by_correlation(const void *context, uint32_t a, uint32_t b) {
    const struct tr_launch *launches = context;
    return TR_ORDER(launches[a].correlation, launches[b].correlation);
}

/* Lists the work whose launch was not recorded. */
static bool enclose_launches(struct tr_trace *trace, tr_indexes *unlaunched) {
    const struct tr_launch *launches = trace->launches.items;
    size_t count = trace->launches.count, at = 0;
    uint32_t *around = tr_ops_around(trace, TR_SPANS(trace->launches)),
             *order = around ? tr_sorted_indexes(count, by_correlation, launches) : NULL;
    bool done = order != NULL;
    for (uint32_t i = 0; done && i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        if (work->named_op != TR_NONE)
            continue;
        TR_BISECT_NEAR(at, count, launches[order[at]].correlation < work->correlation);
        if (work->correlation && at < count && launches[order[at]].correlation == work->correlation)
            work->named_op = around[order[at]];
        else
            done = TR_PUSH(unlaunched, i);
    }
    free(around);
    free(order);
    return done;
}

/* Such work may carry the id of the range itself. Else its own start on the dispatching thread has
 * to do, which is marked. */
static bool enclose_unlaunched(struct tr_trace *trace, const tr_indexes *rows) {
    struct tr_id_table ranges = {0};
    struct tr_span *starts = tr_array_new(rows->count, sizeof *starts);
    for (size_t i = 0; starts && i < rows->count; i++) {
        const struct tr_work *work = &trace->work.items[rows->items[i]];
        starts[i] =
            (struct tr_span){.start = work->span.start, .thread = (uint32_t)work->external_id};
    }
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        if (trace->ops.items[i].external_id)
            tr_id_table_add(&ranges, trace->ops.items[i].external_id, i);
    }
    uint32_t *around = starts ? tr_ops_around(trace, (struct tr_spans){(const char *)starts,
                                                                       rows->count, sizeof *starts})
                              : NULL;
    uint64_t inferred = 0;
    for (size_t i = 0; around && i < rows->count; i++) {
        struct tr_work *work = &trace->work.items[rows->items[i]];
        work->named_op = (uint32_t)tr_id_table_find(&ranges, work->correlation, TR_NONE);
        work->op_is_inferred = work->named_op == TR_NONE && around[i] != TR_NONE;
        work->named_op = work->op_is_inferred ? around[i] : work->named_op;
        inferred += work->op_is_inferred;
    }
    bool done = tr_id_table_free(&ranges) && around;
    free(starts);
    free(around);
    return done && tr_warn(&trace->warnings, "marker_by_time", inferred,
                           "%" PRIu64
                           " GPU event%s had no recorded launch, and went to the marker range in "
                           "which it ran, which may be later than the one that launched it; record "
                           "with --hip-trace too",
                           inferred, tr_plural(inferred));
}

bool tr_apply_markers(struct tr_trace *trace) {
    tr_indexes unlaunched = {0};
    bool done =
        !trace->ops.count || (enclose_launches(trace, &unlaunched) &&
                              (!unlaunched.count || enclose_unlaunched(trace, &unlaunched)));
    free(unlaunched.items);
    for (size_t i = 0; i < trace->work.count; i++)
        trace->work.items[i].external_id = 0;
    return done;
}
