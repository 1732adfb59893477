/* Finds the op that ran each primitive. */
#include "tracer/analysis/primitives.h"

#include "tracer/base/sort.h"

/* Each op of a family runs one primitive of its kinds, if it uses oneDNN at all. */
static const struct family {
    const char *kinds, *propagations, *ops;
} families[] = {
#define FORWARD "forward_training forward_inference undef"
    {"convolution deconvolution", FORWARD,
     "aten::convolution aten::_convolution aten::mkldnn_convolution mkldnn::_convolution_pointwise "
     "mkldnn::_convolution_pointwise_"},
    {"convolution deconvolution", "backward_data", "aten::convolution_backward"},
    {"convolution deconvolution", "backward_weights", "aten::convolution_backward"},
    {"matmul", FORWARD, "aten::mm aten::addmm aten::bmm aten::baddbmm aten::_scaled_mm"},
    {"inner_product", FORWARD, "aten::mkldnn_linear mkldnn::_linear_pointwise"},
    {"eltwise", FORWARD, "aten::gelu"},
    {"eltwise", "backward_data", "aten::gelu_backward"},
    {"pooling pooling_v2", FORWARD,
     "aten::mkldnn_max_pool2d aten::mkldnn_max_pool3d aten::mkldnn_adaptive_avg_pool2d"},
};

struct joiner {
    struct tr_counters *counters;
    const struct tr_trace *trace;
    struct tr_primitive_ranking *ranking;
    uint32_t *order; /* of the ops, by their start */
};

static int earliest_first(const void *context, uint32_t first, uint32_t second) {
    const struct tr_op *ops = context;
    const struct tr_span *a = &ops[first].span, *b = &ops[second].span;
    return a->start != b->start ? TR_ORDER(a->start, b->start) : TR_ORDER(b->duration, a->duration);
}

static void give_op(const struct joiner *joiner, struct tr_primitive_run *run, uint32_t index) {
    const struct tr_op *op = &joiner->trace->ops.items[index];
    struct tr_pool *strings = &joiner->counters->strings;
    run->op = tr_pool_intern(strings, tr_text(joiner->trace, op->span.name));
    run->op_dims = tr_pool_intern(strings, tr_text(joiner->trace, op->shapes.arrays[TR_DIMS]));
    joiner->ranking->joined_runs++;
}

static int first_run_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_primitive_run *runs = context;
    return TR_ORDER(runs[a].start, runs[b].start);
}

/* Two clocks are compared, so a run goes by its middle. The log does not name threads, so a run
 * gets no op while another thread is in one too. */
static bool join_by_time(const struct joiner *joiner) {
    const struct tr_op *ops = joiner->trace->ops.items;
    struct tr_primitive_log *log = &joiner->counters->log;
    uint32_t *runs = tr_sorted_indexes(log->runs.count, first_run_first, log->runs.items);
    tr_indexes open = {0};
    struct tr_span latest = {0};    /* the op that ends last */
    int64_t others_end = INT64_MIN; /* of the threads that it is not on */
    bool done = runs;
    for (size_t i = 0, next = 0; done && i < log->runs.count; i++) {
        struct tr_primitive_run *run = &log->runs.items[runs[i]];
        int64_t middle = run->start - joiner->trace->base_time + run->duration / 2;
        for (; done && next < joiner->trace->ops.count &&
               ops[joiner->order[next]].span.start <= middle;
             next++) {
            struct tr_span span = ops[joiner->order[next]].span;
            bool ends_last = !next || tr_span_end(&span) > tr_span_end(&latest);
            if (next && span.thread != latest.thread)
                others_end = TR_MAX(others_end, tr_span_end(ends_last ? &latest : &span));
            latest = ends_last ? span : latest;
            done = TR_PUSH(&open, joiner->order[next]);
        }
        while (open.count && tr_span_end(&ops[open.items[open.count - 1]].span) <= middle)
            open.count--;
        if (run->start && open.count && others_end <= middle &&
            ops[open.items[open.count - 1]].span.duration >= run->duration)
            give_op(joiner, run, open.items[open.count - 1]);
    }
    free(runs);
    free(open.items);
    return done;
}

static bool is_of_family(const struct joiner *joiner, const struct family *family,
                         const struct tr_primitive_run *run) {
    const struct tr_counters *counters = joiner->counters;
    struct tr_primitive primitive = tr_logged_primitive(&counters->log, run->primitive);
    return tr_str_is_among(tr_primitive_text(counters, &primitive, TR_PRIMITIVE_KIND),
                           family->kinds) &&
           tr_str_is_among(tr_primitive_text(counters, &primitive, TR_PRIMITIVE_PROPAGATION),
                           family->propagations);
}

/* The outermost calls of the family's ops. */
static bool list_calls(const struct joiner *joiner, const struct family *family,
                       tr_indexes *calls) {
    const struct tr_span *last = NULL;
    for (size_t i = 0; i < joiner->trace->ops.count; i++) {
        const struct tr_span *span = &joiner->trace->ops.items[joiner->order[i]].span;
        if (!tr_str_is_among(tr_text(joiner->trace, span->name), family->ops) ||
            (last && last->thread == span->thread && span->start < tr_span_end(last)))
            continue;
        last = span;
        if (!TR_PUSH(calls, joiner->order[i]))
            return false;
    }
    return true;
}

/* The order holds if the two are as many, and each op is long enough for its primitive. */
static bool join_by_order(const struct joiner *joiner, const struct family *family) {
    struct tr_primitive_log *log = &joiner->counters->log;
    tr_indexes calls = {0}, runs = {0};
    bool done = list_calls(joiner, family, &calls);
    for (uint32_t i = 0; done && i < log->runs.count; i++)
        done = !is_of_family(joiner, family, &log->runs.items[i]) || TR_PUSH(&runs, i);
    bool holds = done && calls.count == runs.count;
    for (size_t i = 0; holds && i < runs.count; i++)
        holds = joiner->trace->ops.items[calls.items[i]].span.duration >=
                log->runs.items[runs.items[i]].duration;
    for (size_t i = 0; holds && i < runs.count; i++)
        give_op(joiner, &log->runs.items[runs.items[i]], calls.items[i]);
    free(calls.items);
    free(runs.items);
    return done;
}

bool tr_join_primitives(struct tr_counters *counters, const struct tr_trace *trace,
                        struct tr_primitive_ranking *ranking) {
    if (!counters->log.runs.count)
        return true;
    struct joiner joiner = {counters, trace, ranking,
                            tr_sorted_indexes(trace->ops.count, earliest_first, trace->ops.items)};
    bool done = joiner.order && join_by_time(&joiner), is_by_time = ranking->joined_runs;
    for (size_t i = 0; done && !is_by_time && i < TR_COUNT(families); i++)
        done = join_by_order(&joiner, &families[i]);
    ranking->join = is_by_time             ? TR_JOINED_BY_TIME
                    : ranking->joined_runs ? TR_JOINED_BY_ORDER
                                           : TR_NOT_JOINED;
    free(joiner.order);
    return done && !tr_counters_failed(counters);
}
