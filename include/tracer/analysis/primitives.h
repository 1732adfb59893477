/* oneDNN's primitives by time, the ops that ran them, and what to change. */
#ifndef TRACER_ANALYSIS_PRIMITIVES_H
#define TRACER_ANALYSIS_PRIMITIVES_H

#include "tracer/model/counters.h"
#include "tracer/model/trace.h"

/* The runs of one primitive under one op. */
struct tr_primitive_total {
    struct tr_primitive primitive;
    uint32_t op, op_dims;
    uint64_t calls;
    int64_t time, shortest;
};

enum tr_primitive_join {
    TR_NOT_JOINED,
    TR_JOINED_BY_TIME,
    TR_JOINED_BY_ORDER
};

/* A zeroed one is empty. */
struct tr_primitive_ranking {
    TR_VEC(struct tr_primitive_total) totals; /* the longest first */
    int64_t time, reorder_time;
    enum tr_primitive_join join;
    uint64_t joined_runs;
};

/* These are false when memory ran out. */
/* Gives runs the ops of a trace of the same process, where the times or the order tell. */
bool tr_join_primitives(struct tr_counters *counters, const struct tr_trace *trace,
                        struct tr_primitive_ranking *ranking);
bool tr_rank_primitives(const struct tr_counters *counters, struct tr_primitive_ranking *ranking);

static inline struct tr_str tr_primitive_text(const struct tr_counters *counters,
                                              const struct tr_primitive *primitive,
                                              enum tr_primitive_field field) {
    return tr_counter_text(counters, primitive->fields[field]);
}

bool tr_is_reorder(const struct tr_counters *counters, const struct tr_primitive *primitive);
/* Whether oneDNN fell back on its plain, slow code. */
bool tr_is_reference(const struct tr_counters *counters, const struct tr_primitive *primitive);
/* The command that runs the primitive alone. False if it has settings that this cannot pass on. */
bool tr_append_benchdnn(struct tr_buf *to, const struct tr_counters *counters,
                        const struct tr_primitive *primitive);

#endif
