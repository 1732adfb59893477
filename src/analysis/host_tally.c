/* Walks the host's events in timeline order. Each adds its time to its rows, and takes what it
 * covers of its parent from the parent's. */
#include "tracer/analysis/host_names.h"
#include "tracer/analysis/host_time.h"
#include "tracer/model/timeline_order.h"

#include <inttypes.h>
#include <stdio.h>

struct event {
    const struct tr_span *span;
    enum tr_host_kind kind;
    bool is_left_out;
    uint32_t row, variant; /* that count it, or TR_NONE */
    uint32_t frame;        /* in the flame */
};

/* One table in timeline order. */
struct queue {
    enum tr_host_table table;
    struct tr_spans spans;
    const uint32_t *order;
    size_t place;
};

struct walk {
    struct tr_host_time *time;
    const struct tr_schedule *schedule;
    bool *const *left_out;
    bool counts_functions;  /* and nothing else */
    struct queue queues[3]; /* annotations or frames, then ops, then calls */
    uint8_t *range_kinds;   /* by name; 0 until it is needed */
    tr_host_rows *rows;
    struct tr_flame *flame;                  /* or NULL */
    uint32_t *row_of_name, *variant_of_name; /* the latest */
    struct tr_pool variants;                 /* an id is a place in `by_shapes`, plus 1 */
    TR_VEC(struct event) open;
    size_t next_wait; /* the first that has not ended before the latest event */
};

struct variant_key {
    uint32_t name;
    struct tr_shapes shapes;
};

/* A length of time, and the part of it spent waiting. */
struct length {
    int64_t time, wait;
};

static bool is_before(const struct tr_span *a, const struct tr_span *b) {
    if (a->thread != b->thread)
        return a->thread < b->thread;
    return a->start != b->start ? a->start < b->start : a->duration > b->duration;
}

/* The queue whose event comes next, or NULL at the end. */
static struct queue *next_queue(struct walk *walk) {
    struct queue *best = NULL;
    const struct tr_span *first = NULL;
    for (struct queue *queue = walk->queues; queue < walk->queues + TR_COUNT(walk->queues);
         queue++) {
        const struct tr_span *span = queue->place < queue->spans.count
                                         ? tr_span_at(queue->spans, queue->order[queue->place])
                                         : NULL;
        if (span && (!first || is_before(span, first))) {
            first = span;
            best = queue;
        }
    }
    return best;
}

/* In 2021 annotations were written as ops. PyTorch's own can be told by their names. */
static enum tr_host_kind kind_of_old_op(const struct walk *walk, uint32_t name) {
    uint8_t *range = &walk->range_kinds[name];
    if (!*range)
        *range = (uint8_t)tr_range_kind_of(tr_text(&walk->time->study->trace, name));
    return *range == TR_STEP_RANGE || *range == TR_LOADER_RANGE || *range == TR_OPTIMIZER_RANGE
               ? TR_KIND_ANNOTATION
               : TR_KIND_OP;
}

static enum tr_host_kind kind_of(const struct walk *walk, enum tr_host_table table, uint32_t row) {
    const struct tr_trace *trace = &walk->time->study->trace;
    if (table == TR_HOST_CALLS)
        return trace->launches.items[row].is_driver ? TR_KIND_DRIVER : TR_KIND_RUNTIME;
    if (table == TR_HOST_OPS)
        return trace->annotations.count ? TR_KIND_OP
                                        : kind_of_old_op(walk, trace->ops.items[row].span.name);
    return table == TR_HOST_FRAMES ? TR_KIND_FUNCTION : TR_KIND_ANNOTATION;
}

static void pass_waits(struct walk *walk, const struct tr_span *span) {
    for (; walk->next_wait < walk->schedule->waits.count; walk->next_wait++) {
        const struct tr_wait *wait = &walk->schedule->waits.items[walk->next_wait];
        if (wait->thread != span->thread ? wait->thread > span->thread : wait->end > span->start)
            break;
    }
}

/* Of a part of the latest event. Most end before the next wait, and need no search. */
static struct length length_of(const struct walk *walk, uint32_t thread, int64_t start,
                               int64_t end) {
    const struct tr_schedule *schedule = walk->schedule;
    const struct tr_wait *next =
        walk->next_wait < schedule->waits.count ? &schedule->waits.items[walk->next_wait] : NULL;
    if (end <= start)
        return (struct length){0};
    struct tr_span part = {.start = start, .duration = end - start, .thread = thread};
    bool waits = next && next->thread == thread && next->start < end;
    return (struct length){part.duration, waits ? tr_time_waiting(schedule, &part) : 0};
}

static void add_call(struct tr_host_times *times, struct length length) {
    times->calls++;
    times->self = tr_capped_sum(times->self, length.time);
    times->self_wait = tr_capped_sum(times->self_wait, length.wait);
}

static void take_from_self(struct tr_host_times *times, struct length covered) {
    times->self -= TR_MIN(times->self, covered.time);
    times->self_wait -= TR_MIN(times->self_wait, covered.wait);
}

static void add_to_row(const struct walk *walk, struct tr_host_row *row, const struct tr_span *span,
                       struct length length) {
    add_call(&row->times, length);
    if (row->thread != span->thread || row->counted_until <= span->start)
        row->counted_until = span->start;
    else
        length = length_of(walk, span->thread, row->counted_until, tr_span_end(span));
    row->thread = span->thread;
    row->counted_until = TR_MAX(row->counted_until, tr_span_end(span));
    row->times.total = tr_capped_sum(row->times.total, length.time);
    row->times.total_wait = tr_capped_sum(row->times.total_wait, length.wait);
}

static bool find_row(struct walk *walk, struct event *event) {
    const struct tr_span *span = event->span;
    uint32_t *latest = &walk->row_of_name[span->name];
    if (*latest == TR_NONE || walk->rows->items[*latest].thread != span->thread) {
        if (!TR_PUSH(walk->rows, ((struct tr_host_row){.name = span->name, .kind = event->kind})))
            return false;
        *latest = (uint32_t)walk->rows->count - 1;
    }
    struct tr_host_row *row = &walk->rows->items[event->row = *latest];
    row->kind = TR_MIN(row->kind, event->kind);
    return true;
}

static bool find_variant(struct walk *walk, struct event *event, const struct tr_op *op) {
    tr_host_rows *rows = &walk->time->by_shapes;
    uint32_t *latest = &walk->variant_of_name[op->span.name];
    if (*latest == TR_NONE ||
        memcmp(&rows->items[*latest].shapes, &op->shapes, sizeof op->shapes) != 0) {
        struct variant_key key = {op->span.name, op->shapes};
        uint32_t id = tr_pool_intern_key(&walk->variants, &key, sizeof key);
        if (!id ||
            (id > rows->count &&
             !TR_PUSH(rows, ((struct tr_host_row){
                                .name = key.name, .kind = TR_KIND_OP, .shapes = key.shapes}))))
            return false;
        *latest = id - 1;
    }
    event->variant = *latest;
    return true;
}

/* The sum beside the rows that counts the event, or NULL. */
static struct tr_host_times *sum_of(const struct walk *walk, const struct event *event) {
    if (walk->counts_functions)
        return NULL;
    return event->is_left_out ? &walk->time->filtered_out : &walk->time->by_kind[event->kind];
}

static void take_from_parent(struct walk *walk, const struct tr_span *span) {
    const struct event *parent = NULL;
    while (walk->open.count && !parent) {
        const struct event *last = &walk->open.items[walk->open.count - 1];
        if (last->span->thread == span->thread && tr_span_end(last->span) > span->start)
            parent = last;
        else
            walk->open.count--;
    }
    if (!parent)
        return;
    struct length covered = length_of(walk, span->thread, span->start,
                                      TR_MIN(tr_span_end(span), tr_span_end(parent->span)));
    struct tr_host_times *sum = sum_of(walk, parent);
    if (sum) {
        take_from_self(sum, covered);
        take_from_self(&walk->time->unfiltered.times, covered);
    }
    if (walk->flame && !parent->is_left_out)
        tr_flame_add_time(walk->flame, parent->frame, -covered.time);
    if (parent->row != TR_NONE)
        take_from_self(&walk->rows->items[parent->row].times, covered);
    if (parent->variant != TR_NONE)
        take_from_self(&walk->time->by_shapes.items[parent->variant].times, covered);
}

/* A user's NVTX range is an op too, and counts once. */
static bool is_open_range(const struct walk *walk, const struct tr_span *op) {
    const struct event *last = walk->open.count ? &walk->open.items[walk->open.count - 1] : NULL;
    return last && last->kind == TR_KIND_ANNOTATION && tr_is_same_span(last->span, op);
}

/* Steps share one name, so that they merge. */
static void add_to_flame(struct walk *walk, struct event *event) {
    const struct tr_trace *trace = &walk->time->study->trace;
    uint32_t name = event->span->name,
             below = walk->open.count ? walk->open.items[walk->open.count - 1].frame : 0;
    if (!below) {
        char thread[40] = "thread";
        int64_t tid = tr_trace_thread(trace, event->span->thread).tid;
        if (tid >= 0)
            snprintf(thread, sizeof thread, "thread %" PRId64, tid);
        below = tr_flame_child(walk->flame, 0, tr_str_of(thread));
    }
    event->frame = tr_str_starts_with(tr_text(trace, name), TR_STEP_MARK)
                       ? tr_flame_child(walk->flame, below, TR_STR("ProfilerStep"))
                       : tr_flame_trace_child(walk->flame, below, trace, name);
    tr_flame_add_time(walk->flame, event->frame, event->is_left_out ? 0 : event->span->duration);
}

static bool visit(struct walk *walk, const struct queue *queue, uint32_t row) {
    enum tr_host_table table = queue->table;
    const struct tr_trace *trace = &walk->time->study->trace;
    const struct tr_span *span = tr_span_at(queue->spans, row);
    if (!tr_is_host_event(table, span) || (table == TR_HOST_OPS && is_open_range(walk, span)))
        return true;
    struct event event = {span,
                          kind_of(walk, table, row),
                          walk->left_out[table] && walk->left_out[table][row],
                          TR_NONE,
                          TR_NONE,
                          0};
    pass_waits(walk, span);
    take_from_parent(walk, span);
    struct length length = length_of(walk, span->thread, span->start, tr_span_end(span));
    struct tr_host_times *sum = sum_of(walk, &event);
    if (sum) {
        add_call(sum, length);
        add_to_row(walk, &walk->time->unfiltered, span, length);
        walk->time->has_ops[span->thread] = true;
    }
    if (!event.is_left_out && walk->counts_functions == (table == TR_HOST_FRAMES)) {
        if (!find_row(walk, &event) ||
            (event.kind == TR_KIND_OP && !find_variant(walk, &event, &trace->ops.items[row])))
            return false;
        add_to_row(walk, &walk->rows->items[event.row], span, length);
        if (event.variant != TR_NONE)
            add_to_row(walk, &walk->time->by_shapes.items[event.variant], span, length);
    }
    if (walk->flame)
        add_to_flame(walk, &event);
    return TR_PUSH(&walk->open, event);
}

/* Frames and annotations are never walked together, since they do not nest: an annotation starts
 * in one function, `__enter__`, and ends in another. `outer` is the one to take. */
static bool walk_with(struct walk walk, enum tr_host_table outer, tr_host_rows *rows) {
    const struct tr_trace *trace = &walk.time->study->trace;
    struct tr_spans spans = tr_host_spans(trace, outer);
    uint32_t *order = tr_timeline_order(trace, spans);
    walk.queues[0] = (struct queue){outer, spans, order, 0};
    walk.counts_functions = outer == TR_HOST_FRAMES;
    walk.rows = rows;
    walk.flame = walk.counts_functions == (trace->frames.count > 0) ? walk.time->flame : NULL;
    walk.row_of_name = tr_indexes_new(tr_pool_size(&trace->strings));
    walk.variant_of_name = tr_indexes_new(tr_pool_size(&trace->strings));
    bool done = order && walk.row_of_name && walk.variant_of_name;
    for (struct queue *queue; done && (queue = next_queue(&walk));) {
        if (queue->place + TR_ROWS_AHEAD < queue->spans.count)
            tr_prefetch_span(queue->spans, queue->order[queue->place + TR_ROWS_AHEAD]);
        done = visit(&walk, queue, queue->order[queue->place++]);
    }
    free(order);
    free(walk.row_of_name);
    free(walk.variant_of_name);
    free(walk.open.items);
    tr_pool_free(&walk.variants);
    return done && !(walk.flame && walk.flame->failed);
}

/* The timeline's order, but on equal spans a runtime call is outside a driver call. */
static uint32_t *order_calls(const struct tr_trace *trace) {
    uint32_t *order = tr_array_new(trace->launches.count, sizeof *order);
    size_t count = 0;
    for (int driver = 0; order && driver <= 1; driver++) {
        for (uint32_t i = 0; i < trace->launches.count; i++) {
            if (trace->launches.items[i].is_driver == driver)
                order[count++] = i;
        }
    }
    if (order && tr_sort_by_timeline(trace, TR_SPANS(trace->launches), order, count))
        return order;
    free(order);
    return NULL;
}

bool tr_tally_host_events(struct tr_host_time *time, const struct tr_schedule *schedule,
                          bool *const left_out[TR_HOST_TABLES]) {
    const struct tr_trace *trace = &time->study->trace;
    uint32_t *calls = order_calls(trace);
    struct walk walk = {
        .time = time,
        .schedule = schedule,
        .left_out = left_out,
        .range_kinds = tr_array_new(tr_pool_size(&trace->strings), 1),
        .queues = {[1] = {TR_HOST_OPS, tr_host_spans(trace, TR_HOST_OPS),
                          time->study->attribution.op_order, 0},
                   [2] = {TR_HOST_CALLS, tr_host_spans(trace, TR_HOST_CALLS), calls, 0}}};
    time->has_ops = tr_array_new(tr_pool_size(&trace->threads), sizeof *time->has_ops);
    bool done = calls && time->has_ops && walk.range_kinds &&
                walk_with(walk, TR_HOST_ANNOTATIONS, &time->by_thread) &&
                (!trace->frames.count || walk_with(walk, TR_HOST_FRAMES, &time->functions));
    free(calls);
    free(walk.range_kinds);
    return done;
}
