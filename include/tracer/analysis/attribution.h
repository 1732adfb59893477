/* Finds the launch and the op of each piece of GPU work, by the rule in docs/attribution.md. */
#ifndef TRACER_ANALYSIS_ATTRIBUTION_H
#define TRACER_ANALYSIS_ATTRIBUTION_H

#include "tracer/model/trace.h"

enum tr_reason {
    TR_ATTRIBUTED,
    TR_GRAPH_REPLAY,
    TR_OUTSIDE_OP,
    TR_NO_LAUNCH,
    TR_REASONS
};

struct tr_link {
    uint32_t launch, op; /* either may be TR_NONE */
    enum tr_reason reason;
    bool inferred; /* from a capture, and not measured in this trace */
};

struct tr_attribution {
    struct tr_link *links;    /* one for each piece of work */
    bool *launch_has_work;    /* whether any work shares the launch's correlation */
    tr_indexes used_launches; /* those that do, in timeline order */
    uint32_t *op_order;       /* the recorded ops in timeline order */
    size_t recorded_ops;      /* any after them were inferred from a capture */
};

/* False when memory ran out. Free the result either way. */
bool tr_attribute(const struct tr_trace *trace, bool parallel, struct tr_attribution *attribution);
void tr_attribution_free(struct tr_attribution *attribution);

/* For a pass over the work that looks at each piece's launch, or its op. */
TR_ALWAYS_INLINE void tr_prefetch_launch(const struct tr_trace *trace,
                                         const struct tr_attribution *attribution, size_t work) {
    if (work + TR_ROWS_AHEAD < trace->work.count)
        tr_prefetch_span(TR_SPANS(trace->launches),
                         attribution->links[work + TR_ROWS_AHEAD].launch);
}

TR_ALWAYS_INLINE void tr_prefetch_op(const struct tr_trace *trace,
                                     const struct tr_attribution *attribution, size_t work) {
    if (work + TR_ROWS_AHEAD < trace->work.count)
        tr_prefetch_span(TR_SPANS(trace->ops), attribution->links[work + TR_ROWS_AHEAD].op);
}

/* "graph_replay", "outside_op" or "no_launch". */
const char *tr_reason_name(enum tr_reason reason);

#endif
