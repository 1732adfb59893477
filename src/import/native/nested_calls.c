/* With HSA's calls traced, ROCm ties work to the one that rang the doorbell, inside HIP's call. */
#include "recording.h"

#include "tracer/base/id_table.h"
#include "tracer/model/timeline_order.h"

void tr_lift_nested_calls(struct tr_recording *recording) {
    struct tr_trace *trace = &recording->builder->trace;
    struct tr_id_table outer_ids = {0};
    uint32_t *order = tr_timeline_order(trace, TR_SPANS(trace->launches));
    const struct tr_launch *outer = NULL;
    for (size_t i = 0; order && i < trace->launches.count; i++) {
        const struct tr_launch *call = &trace->launches.items[order[i]];
        if (!call->is_driver)
            outer = call;
        else if (outer && outer->span.thread == call->span.thread && outer->correlation &&
                 call->correlation && call->span.start < tr_span_end(&outer->span))
            tr_id_table_add(&outer_ids, call->correlation, outer->correlation);
    }
    for (size_t i = 0; i < trace->work.count; i++) {
        int64_t *id = &trace->work.items[i].correlation;
        *id = tr_id_table_find(&outer_ids, *id, *id);
    }
    recording->builder->failed |= !tr_id_table_free(&outer_ids) || !order;
    free(order);
}
