#include "tracer/analysis/host_activity.h"

#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"

struct tr_host_cursor tr_host_cursor_on(const struct tr_host_activity *activity, uint32_t id) {
    static const struct tr_host_stretch nothing = {.start = INT64_MIN};
    const struct tr_host_thread *thread = &activity->threads[id];
    size_t count = thread->stretches.count;
    const struct tr_host_stretch *first = count ? thread->stretches.items : &nothing;
    return (struct tr_host_cursor){first, first + (count ? count - 1 : 0), first};
}

const struct tr_host_stretch *tr_host_seek(struct tr_host_cursor *cursor, int64_t time) {
    const struct tr_host_stretch *stretches = cursor->first;
    size_t count = (size_t)(cursor->last - stretches) + 1,
           next = (size_t)(cursor->at - stretches) + 1;
    next += next < count && stretches[next].start <= time; /* a walk stays, or takes one step */
    if (stretches[next - 1].start > time || (next < count && stretches[next].start <= time))
        TR_BISECT_NEAR(next, count, stretches[next].start <= time);
    return cursor->at = &stretches[next - 1];
}

static int by_start(const void *a, const void *b, void *unused) {
    const struct tr_interval *x = a, *y = b;
    (void)unused;
    if (x->process != y->process)
        return TR_ORDER(x->process, y->process);
    return x->start != y->start ? TR_ORDER(x->start, y->start) : TR_ORDER(x->end, y->end);
}

void tr_join_intervals(tr_intervals *intervals) {
    TR_SORT_ITEMS(*intervals, by_start, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < intervals->count; i++) {
        if (kept && intervals->items[i].process == intervals->items[kept - 1].process &&
            intervals->items[i].start <= intervals->items[kept - 1].end)
            intervals->items[kept - 1].end =
                TR_MAX(intervals->items[kept - 1].end, intervals->items[i].end);
        else
            intervals->items[kept++] = intervals->items[i];
    }
    intervals->count = kept;
}

struct tr_interval tr_next_interval(const tr_intervals *intervals, uint32_t process, int64_t time) {
    const struct tr_interval *items = intervals->items;
    size_t at = 0;
    TR_BISECT(at, intervals->count,
              items[at].process != process ? items[at].process < process : items[at].end <= time);
    return at < intervals->count && items[at].process == process
               ? items[at]
               : (struct tr_interval){INT64_MAX, INT64_MAX, process};
}

uint32_t tr_op_open_at(const struct tr_study *study, uint32_t thread, int64_t time) {
    const struct tr_op *ops = study->trace.ops.items;
    const uint32_t *order = study->attribution.op_order;
    size_t low = 0;
    TR_BISECT(low, study->attribution.recorded_ops,
              tr_starts_by(&ops[order[low]].span, thread, time));
    uint32_t op = low && ops[order[low - 1]].span.thread == thread ? order[low - 1] : TR_NONE;
    while (op != TR_NONE && tr_span_end(&ops[op].span) <= time)
        op = study->parents.items[op];
    return op;
}

void tr_host_activity_free(struct tr_host_activity *activity) {
    for (size_t i = 0; i < activity->thread_count; i++)
        free(activity->threads[i].stretches.items);
    free(activity->threads);
    free(activity->profiler_pauses.items);
    free(activity->host_comms.items);
    *activity = (struct tr_host_activity){0};
}
