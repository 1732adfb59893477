/* torch.autograd.profiler before Kineto. It has no kernels: it timed each op on the GPU, between
 * two CUDA events, so those spans nest as the ops do. */
#include "../self_time.h"
#include "part.h"
#include "tracer/model/timeline_order.h"

static bool is_on(const struct tr_part *part, const struct tr_loose_span *loose, const char *pid) {
    return tr_trace_thread(&part->builder.trace, loose->span.thread).pid ==
           tr_id_of_text(tr_str_of(pid));
}

static bool recognize(const struct tr_part *part) {
    return part->untyped.count && !tr_trace_row_count(&part->builder.trace) &&
           is_on(part, part->untyped.items, "CPU functions");
}

static bool finish(struct tr_part *part) {
    struct tr_builder *builder = &part->builder;
    struct tr_trace *trace = &builder->trace;
    struct tr_nested_work row = {.builder = builder};
    uint32_t *order = tr_timeline_order(trace, TR_SPANS(part->untyped));
    for (size_t i = 0; order && i < part->untyped.count; i++) {
        const struct tr_loose_span *loose = &part->untyped.items[order[i]];
        if (!is_on(part, loose, "CUDA functions")) {
            tr_add_op(builder, loose->span);
            continue;
        }
        if (row.thread != loose->span.thread)
            tr_end_nested_work(&row);
        row.thread = loose->span.thread;
        row.device = tr_device_number(tr_trace_thread(trace, row.thread).tid);
        tr_add_nested_work(&row, loose->span, TR_OTHER_DIRECTION);
    }
    tr_end_nested_work(&row);
    bool done = order != NULL;
    free(order);
    part->untyped.count = 0;
    trace->traits.is_chrome_json = false;
    trace->zero_is_a_time = true;
    return done && tr_warn(&trace->warnings, "timed_by_events", trace->work.count,
                           "PyTorch's legacy profiler timed each op between two CUDA events, so "
                           "GPU time includes the idle time within ops; for kernels, record with "
                           "torch.profiler");
}

const struct tr_dialect tr_legacy_profiler_dialect = {"legacy_pytorch", .recognize = recognize,
                                                      .finish = finish};
