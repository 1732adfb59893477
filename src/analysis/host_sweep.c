/* Flattens each thread's nested ranges, ops and calls into one row of stretches. */
#include "tracer/analysis/host_names.h"
#include "tracer/analysis/launch_kinds.h"
#include "tracer/analysis/schedule.h"
#include "tracer/base/parallel.h"
#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"
#include <stdatomic.h>

/* A thread's first outermost ops show whether it is autograd's. */
enum {
    OPS_SAMPLED = 256
};

struct open_span {
    int64_t end;
    uint32_t name;
};

/* What is open on one thread, as time moves on. */
struct sweep {
    const struct tr_schedule *schedule;
    struct tr_host_thread *thread;
    struct tr_launch_kinds kinds;
    uint8_t *range_kinds, *effects; /* by name */
    struct tr_span *last_ranges;    /* by name */
    const tr_intervals *code_loading;
    int64_t now;
    int64_t place_ends[TR_HOST_PLACES], purpose_ends[TR_HOST_PURPOSES];
    TR_VEC(struct open_span) ops;
    struct open_span call, user_range, known_range;
    bool failed;
};

/* The last of the kinds that is open, or 0. Brings `*until` forward to its end. */
static unsigned last_open(const int64_t *ends, unsigned count, int64_t now, int64_t *until) {
    while (--count && ends[count] <= now)
        continue;
    *until = count ? TR_MIN(*until, ends[count]) : *until;
    return count;
}

static uint32_t name_if_open(struct open_span span, int64_t now, int64_t *until) {
    if (span.end <= now)
        return 0;
    *until = TR_MIN(*until, span.end);
    return span.name;
}

static bool differ(struct tr_host_stretch a, struct tr_host_stretch b) {
    return a.op != b.op || a.range != b.range || a.place != b.place || a.purpose != b.purpose;
}

static void advance(struct sweep *sweep, int64_t time) {
    struct tr_host_thread *host = sweep->thread;
    while (sweep->now < time && !sweep->failed) {
        int64_t now = sweep->now, until = time;
        while (sweep->ops.count && sweep->ops.items[sweep->ops.count - 1].end <= now)
            sweep->ops.count--;
        uint32_t range = name_if_open(sweep->known_range, now, &until);
        struct tr_host_stretch fresh = {
            now,
            name_if_open(sweep->ops.count ? sweep->ops.items[sweep->ops.count - 1] : sweep->call,
                         now, &until),
            (range ? range : name_if_open(sweep->user_range, now, &until)) & 0xfffffff,
            last_open(sweep->place_ends, TR_HOST_PLACES, now, &until) & 3,
            last_open(sweep->purpose_ends, TR_HOST_PURPOSES, now, &until) & 3};
        if (!host->stretches.count ||
            differ(host->stretches.items[host->stretches.count - 1], fresh))
            sweep->failed = !TR_PUSH(&host->stretches, fresh);
        sweep->now = until;
    }
}

static void extend(int64_t *end, int64_t until) {
    *end = TR_MAX(*end, until);
}

static enum tr_range_kind range_kind(struct sweep *sweep, uint32_t name) {
    if (!sweep->range_kinds[name])
        sweep->range_kinds[name] =
            (uint8_t)tr_range_kind_of(tr_text(&sweep->schedule->study->trace, name));
    return (enum tr_range_kind)sweep->range_kinds[name];
}

static void open_outermost(struct open_span *open, const struct tr_span *span) {
    if (open->end <= span->start)
        *open = (struct open_span){tr_span_end(span), span->name};
}

static void open_range(struct sweep *sweep, const struct tr_span *span) {
    enum tr_range_kind kind = range_kind(sweep, span->name);
    sweep->last_ranges[span->name] = *span;
    if (kind == TR_LOADER_RANGE || kind == TR_COMPILER_RANGE)
        extend(
            &sweep->purpose_ends[kind == TR_LOADER_RANGE ? TR_FOR_LOADING_DATA : TR_FOR_COMPILING],
            tr_span_end(span));
    if (kind != TR_STEP_RANGE)
        open_outermost(kind == TR_USER_RANGE || kind == TR_COMPILED_RANGE ? &sweep->user_range
                                                                          : &sweep->known_range,
                       span);
}

/* Until 2022 ranges were written as ops. A user's NVTX range is both, and no op's dispatch. */
static void open_op(struct sweep *sweep, const struct tr_span *span) {
    if (tr_is_same_span(&sweep->last_ranges[span->name], span))
        return;
    enum tr_range_kind kind = range_kind(sweep, span->name);
    if (kind != TR_USER_RANGE && kind != TR_COMPILED_RANGE) {
        open_range(sweep, span);
        return;
    }
    extend(&sweep->place_ends[TR_IN_OP], tr_span_end(span));
    sweep->failed |= !TR_PUSH(&sweep->ops, ((struct open_span){tr_span_end(span), span->name}));
}

/* The end of the capture that the call at `place` begins, or its own end. */
static int64_t capture_end(struct sweep *sweep, size_t place) {
    const struct tr_trace *trace = &sweep->schedule->study->trace;
    const uint32_t *order = sweep->schedule->calls;
    const struct tr_span *begin = &trace->launches.items[order[place]].span;
    while (++place < trace->launches.count &&
           trace->launches.items[order[place]].span.thread == begin->thread) {
        enum tr_launch_kind kind = tr_launch_kind(&sweep->kinds, order[place]);
        if (kind == TR_ENDS_CAPTURE || kind == TR_BEGINS_CAPTURE)
            return tr_span_end(kind == TR_ENDS_CAPTURE ? &trace->launches.items[order[place]].span
                                                       : begin);
    }
    return tr_span_end(begin);
}

static void open_call(struct sweep *sweep, size_t place) {
    const struct tr_schedule *schedule = sweep->schedule;
    const struct tr_trace *trace = &schedule->study->trace;
    uint32_t launch = schedule->calls[place];
    const struct tr_span *span = &trace->launches.items[launch].span;
    int64_t end = tr_span_end(span), *compiling = &sweep->purpose_ends[TR_FOR_COMPILING];
    if (!sweep->effects[span->name])
        sweep->effects[span->name] = (uint8_t)tr_call_effect_of(tr_text(trace, span->name));
    enum tr_call_effect effect = (enum tr_call_effect)sweep->effects[span->name];
    extend(&sweep->place_ends[TR_IN_CALL], end);
    open_outermost(&sweep->call, span);
    if (schedule->wait_kinds[launch])
        extend(&sweep->place_ends[TR_IN_WAIT],
               schedule->waits.items[tr_waits_until(schedule, span->thread, span->start) - 1].end);
    if (effect == TR_ALLOCATES || effect == TR_FREES)
        extend(&sweep->purpose_ends[TR_FOR_ALLOCATING], end);
    else if (effect != TR_NO_EFFECT)
        extend(compiling, end);
    else if (tr_launch_kind(&sweep->kinds, launch) == TR_BEGINS_CAPTURE)
        extend(compiling, capture_end(sweep, place));
    struct tr_interval loading =
        tr_next_interval(sweep->code_loading, tr_process_of(trace, span), span->start);
    if (loading.start >= span->start && loading.end <= end)
        extend(compiling, loading.end);
}

/* Rows of one table, in timeline order. */
struct queue {
    struct tr_spans spans;
    const uint32_t *order;
    size_t count, next;
};

enum {
    RANGES,
    OPS,
    CALLS,
    QUEUES
};

static const struct tr_span *head_on(const struct queue *queue, uint32_t thread) {
    const struct tr_span *span =
        queue->next < queue->count ? tr_span_at(queue->spans, queue->order[queue->next]) : NULL;
    return span && span->thread == thread ? span : NULL;
}

static void skip_to(struct queue *queue, uint32_t thread) {
    TR_BISECT(queue->next, queue->count,
              tr_span_at(queue->spans, queue->order[queue->next])->thread < thread);
}

static bool is_backward(struct tr_str op) {
    return !tr_str_starts_with(op, "aten::") &&
           (tr_str_starts_with(op, "autograd::engine") || tr_str_find(op, "Backward") ||
            tr_str_find(op, "AccumulateGrad"));
}

static void sweep_thread(struct sweep *sweep, struct queue *queues, uint32_t id) {
    struct tr_host_thread *thread = sweep->thread = &sweep->schedule->host.threads[id];
    const struct tr_span *heads[QUEUES];
    size_t outer_ops = 0, backward_ops = 0, edges = 0;

    sweep->now = sweep->call.end = sweep->user_range.end = sweep->known_range.end = INT64_MIN;
    for (size_t i = 0; i < TR_HOST_PLACES; i++)
        sweep->place_ends[i] = INT64_MIN;
    for (size_t i = 0; i < TR_HOST_PURPOSES; i++)
        sweep->purpose_ends[i] = INT64_MIN;
    for (size_t i = 0; i < QUEUES; i++) {
        skip_to(&queues[i], id);
        heads[i] = head_on(&queues[i], id);
        struct queue rest = queues[i];
        skip_to(&rest, id + 1);
        edges += 2 * (rest.next - queues[i].next);
    }
    sweep->failed |= !TR_RESERVE(&thread->stretches, edges);
    while (heads[RANGES] || heads[OPS] || heads[CALLS]) {
        size_t first = heads[RANGES] ? RANGES : heads[OPS] ? OPS : CALLS;
        for (size_t i = first + 1; i < QUEUES; i++)
            first = heads[i] && heads[i]->start < heads[first]->start ? i : first;
        const struct tr_span *span = heads[first];
        struct queue *queue = &queues[first];
        if (queue->next + TR_ROWS_AHEAD < queue->count)
            tr_prefetch_span(queue->spans, queue->order[queue->next + TR_ROWS_AHEAD]);
        if (span->duration && tr_is_timed(&sweep->schedule->study->trace, span)) {
            advance(sweep, span->start);
            if (first == OPS && sweep->place_ends[TR_IN_OP] <= span->start &&
                outer_ops++ < OPS_SAMPLED)
                backward_ops += is_backward(tr_text(&sweep->schedule->study->trace, span->name));
            if (first == CALLS)
                open_call(sweep, queue->next);
            else
                (first == OPS ? open_op : open_range)(sweep, span);
        }
        queue->next++;
        heads[first] = head_on(queue, id);
    }
    advance(sweep, INT64_MAX);
    sweep->ops.count = 0;

    thread->runs_backward = 2 * backward_ops > TR_MIN(outer_ops, (size_t)OPS_SAMPLED);
}

static bool is_profiler_pause(struct tr_str name) {
    return tr_overhead_kind_of(name) == TR_PROFILER_PAUSE;
}

static bool is_code_loading(struct tr_str name) {
    return tr_overhead_kind_of(name) == TR_CODE_LOADING;
}

static bool is_host_comm(struct tr_str name) {
    return tr_str_starts_with(name, "gloo:");
}

/* The time that the spans with such names cover. */
static bool list_intervals(const struct tr_trace *trace, struct tr_spans spans,
                           bool (*is_wanted)(struct tr_str name), tr_intervals *intervals) {
    for (size_t i = 0; i < spans.count; i++) {
        const struct tr_span *span = tr_span_at(spans, i);
        if (tr_is_timed(trace, span) && span->duration && is_wanted(tr_text(trace, span->name)) &&
            !TR_PUSH(intervals, ((struct tr_interval){span->start, tr_span_end(span),
                                                      tr_process_of(trace, span)})))
            return false;
    }
    tr_join_intervals(intervals);
    return true;
}

/* Two of these take the threads in turn, side by side. */
struct sweeper {
    const struct tr_schedule *schedule;
    const uint32_t *range_order;
    const tr_intervals *code_loading;
    atomic_uint *next_thread;
};

static bool sweep_threads(void *context) {
    const struct sweeper *sweeper = context;
    const struct tr_schedule *schedule = sweeper->schedule;
    const struct tr_study *study = schedule->study;
    const struct tr_trace *trace = &study->trace;
    size_t names = tr_pool_size(&trace->strings);
    struct sweep sweep = {.schedule = schedule,
                          .range_kinds = tr_array_new(names, 1),
                          .effects = tr_array_new(names, 1),
                          .last_ranges = tr_array_new(names, sizeof *sweep.last_ranges),
                          .code_loading = sweeper->code_loading};
    struct queue queues[QUEUES] = {
        {TR_SPANS(trace->annotations), sweeper->range_order, trace->annotations.count, 0},
        {TR_SPANS(trace->ops), study->attribution.op_order, study->attribution.recorded_ops, 0},
        {TR_SPANS(trace->launches), schedule->calls, trace->launches.count, 0}};
    sweep.failed = !tr_launch_kinds_init(&sweep.kinds, trace) || !sweep.range_kinds ||
                   !sweep.effects || !sweep.last_ranges;
    for (uint32_t id;
         !sweep.failed && (id = (*sweeper->next_thread)++) < schedule->host.thread_count;) {
        if (schedule->is_followed[id])
            sweep_thread(&sweep, queues, id);
    }
    tr_launch_kinds_free(&sweep.kinds);
    free(sweep.range_kinds);
    free(sweep.effects);
    free(sweep.last_ranges);
    free(sweep.ops.items);
    return !sweep.failed;
}

bool tr_find_host_activity(struct tr_schedule *schedule) {
    const struct tr_study *study = schedule->study;
    const struct tr_trace *trace = &study->trace;
    struct tr_host_activity *host = &schedule->host;
    uint32_t *range_order = tr_timeline_order(trace, TR_SPANS(trace->annotations));
    tr_intervals code_loading = {0};
    atomic_uint next_thread = 0;
    struct tr_task task = {sweep_threads,
                           &(struct sweeper){schedule, range_order, &code_loading, &next_thread}};
    host->threads = tr_array_new(tr_pool_size(&trace->threads) + 1, sizeof *host->threads);
    host->thread_count = host->threads ? tr_pool_size(&trace->threads) + 1 : 0;
    bool done =
        range_order && host->threads &&
        list_intervals(trace, TR_SPANS(trace->overheads), is_profiler_pause,
                       &host->profiler_pauses) &&
        list_intervals(trace, TR_SPANS(trace->overheads), is_code_loading, &code_loading) &&
        list_intervals(trace, TR_SPANS(trace->annotations), is_host_comm, &host->host_comms) &&
        tr_run_pair(task, task, study->threads > 1);
    for (size_t i = 0; done && i < study->steps.count; i++)
        host->threads[study->steps.items[i].span.thread].runs_backward = false;
    free(code_loading.items);
    free(range_order);
    return done;
}
