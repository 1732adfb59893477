#include "tracer/analysis/steps.h"

#include "tracer/base/sort.h"
#include "tracer/model/processes.h"

enum marker {
    UNSEEN,
    PROFILER,
    SERVER,
    NOT_A_STEP
};

static enum marker marker_of(struct tr_str name) {
    if (tr_str_starts_with(name, TR_STEP_MARK))
        return PROFILER;
    return tr_server_of(name) ? SERVER : NOT_A_STEP;
}

bool tr_marks_step(struct tr_str name) {
    return marker_of(name) != NOT_A_STEP;
}

struct collector {
    const struct tr_trace *trace;
    uint8_t *markers;      /* by name */
    bool *has_annotations; /* by process */
    tr_steps *profiled;    /* NULL if they are not wanted */
    tr_steps *served;
};

/* In 2021 annotations were written as ops, so ops count in a process that has none. */
static bool collect(const struct collector *collector, struct tr_spans spans, bool are_ops) {
    const struct tr_trace *trace = collector->trace;
    uint8_t *markers = collector->markers;
    for (size_t i = 0; i < spans.count; i++) {
        const struct tr_span *span = tr_span_at(spans, i);
        if (markers[span->name] == UNSEEN)
            markers[span->name] = (uint8_t)marker_of(tr_text(trace, span->name));
        enum marker marker = (enum marker)markers[span->name];
        if (marker == NOT_A_STEP)
            continue;
        tr_steps *steps = marker == SERVER ? collector->served : collector->profiled;
        if (!steps || (are_ops && collector->has_annotations[tr_process_of(trace, span)]))
            continue;
        struct tr_str name = tr_text(trace, span->name);
        struct tr_step step = {*span, tr_trace_thread(trace, span->thread).pid, -1,
                               tr_read_batch(name)};
        if (marker == PROFILER)
            tr_str_first_number(name, &step.number);
        if (!TR_PUSH(steps, step))
            return false;
    }
    return true;
}

static int by_process_and_start(const void *a, const void *b) {
    const struct tr_step *x = a, *y = b;
    if (x->pid != y->pid)
        return TR_ORDER(x->pid, y->pid);
    if (x->span.start != y->span.start)
        return TR_ORDER(x->span.start, y->span.start);
    return x->span.duration != y->span.duration ? TR_ORDER(x->span.duration, y->span.duration)
                                                : TR_ORDER(x->number, y->number);
}

static int outer_first(const void *a, const void *b) {
    const struct tr_step *x = a, *y = b;
    bool start_together = x->pid == y->pid && x->span.start == y->span.start;
    return start_together ? by_process_and_start(b, a) : by_process_and_start(a, b);
}

static void sort_steps(tr_steps *steps, int (*order)(const void *, const void *)) {
    if (steps->count)
        qsort(steps->items, steps->count, sizeof *steps->items, order);
}

static enum tr_server server_of(const struct tr_trace *trace, const struct tr_step *step) {
    return tr_server_of(tr_text(trace, step->span.name));
}

/* Ranges of one kind on two threads, or that only overlap, are two steps. */
static bool is_nested(const struct tr_trace *trace, const struct tr_step *outer,
                      const struct tr_step *inner) {
    return inner->pid == outer->pid && inner->span.start < tr_span_end(&outer->span) &&
           (server_of(trace, inner) != server_of(trace, outer) ||
            (inner->span.thread == outer->span.thread &&
             tr_span_end(&inner->span) <= tr_span_end(&outer->span)));
}

static void join(const struct tr_trace *trace, struct tr_step outer, struct tr_step *inner) {
    int64_t start = outer.span.start;
    int64_t end = TR_MAX(tr_span_end(&outer.span), tr_span_end(&inner->span));
    struct tr_batch other = outer.batch;
    if (server_of(trace, &outer) < server_of(trace, inner)) {
        other = inner->batch;
        *inner = outer;
    }
    tr_merge_batch(&inner->batch, &other);
    inner->span.start = start;
    inner->span.duration = end - start;
}

/* A range around one step is that step. A range around several is none. */
static void join_nested(const struct tr_trace *trace, tr_steps *steps) {
    struct tr_step *items = steps->items;
    size_t count = steps->count, first = count; /* those from here on are done */
    sort_steps(steps, outer_first);
    for (size_t i = count; i--;) {
        if (first == count || !is_nested(trace, &items[i], &items[first]))
            items[--first] = items[i];
        else if (first + 1 == count || !is_nested(trace, &items[i], &items[first + 1]))
            join(trace, items[i], &items[first]);
    }
    steps->count -= first;
    if (first)
        memmove(items, items + first, steps->count * sizeof *items);
}

static bool collect_all(const struct tr_trace *trace, tr_steps *profiled, tr_steps *served) {
    size_t bare = tr_process_count(trace);
    struct collector collector = {trace, tr_array_new(tr_pool_size(&trace->strings), 1),
                                  tr_array_new(bare, sizeof(bool)), profiled, served};
    bool done = collector.markers && collector.has_annotations;
    for (size_t i = 0; done && bare && i < trace->annotations.count; i++) {
        bool *has = &collector.has_annotations[tr_process_of(trace, &trace->annotations.items[i])];
        bare -= !*has;
        *has = true;
    }
    done = done && collect(&collector, TR_SPANS(trace->annotations), false) &&
           (!bare || collect(&collector, TR_SPANS(trace->ops), true));
    free(collector.markers);
    free(collector.has_annotations);
    if (done)
        join_nested(trace, served);
    return done;
}

static void number_steps(tr_steps *steps) {
    sort_steps(steps, by_process_and_start);
    for (size_t i = 0, first = 0; i < steps->count; i++) {
        if (steps->items[i].pid != steps->items[first].pid)
            first = i;
        if (steps->items[i].number < 0)
            steps->items[i].number = (int64_t)(i - first);
    }
}

/* A process with ProfilerSteps keeps those. One that holds a single step takes its batch. */
static bool add_served(const struct tr_trace *trace, const tr_steps *served, tr_steps *steps) {
    size_t profiled = steps->count;
    uint32_t previous = TR_NONE;
    sort_steps(steps, by_process_and_start);
    for (size_t i = 0; i < served->count; i++) {
        const struct tr_step *step = &served->items[i];
        const tr_steps sorted = {.items = steps->items, .count = profiled};
        uint32_t around = tr_step_of(trace, &sorted, &step->span);
        if (around != TR_NONE)
            steps->items[around].batch =
                around == previous ? tr_read_batch(TR_STR("")) : step->batch;
        previous = around;
        size_t at = 0;
        TR_BISECT(at, profiled, steps->items[at].pid < step->pid);
        if ((at == profiled || steps->items[at].pid != step->pid) && !TR_PUSH(steps, *step))
            return false;
    }
    return true;
}

static bool is_serving(const struct tr_trace *trace, const struct tr_step *step) {
    return server_of(trace, step) && tr_is_timed(trace, &step->span);
}

/* A server launches the logits after a step's range, so the step lasts until the next. The last
 * lasts as long as its thread launches. */
void tr_lengthen_serving_steps(const struct tr_trace *trace, tr_steps *steps) {
    struct tr_step *items = steps->items;
    bool has_any = false;
    for (size_t i = 0; i < steps->count; i++) {
        has_any |= is_serving(trace, &items[i]);
        if (i + 1 < steps->count && items[i + 1].pid == items[i].pid &&
            is_serving(trace, &items[i]) && is_serving(trace, &items[i + 1]))
            items[i].span.duration =
                TR_MAX(items[i].span.duration, items[i + 1].span.start - items[i].span.start);
    }
    for (size_t i = 0; has_any && i < trace->launches.count; i++) {
        const struct tr_span *call = &trace->launches.items[i].span;
        int64_t pid = tr_trace_thread(trace, call->thread).pid;
        size_t end = 0;
        TR_BISECT(end, steps->count, items[end].pid <= pid);
        struct tr_step *last = end ? &items[end - 1] : NULL;
        if (last && last->span.thread == call->thread && call->start >= tr_span_end(&last->span) &&
            is_serving(trace, last) && tr_is_timed(trace, call))
            last->span.duration = call->start + TR_MAX(call->duration, 1) - last->span.start;
    }
}

bool tr_find_steps(const struct tr_trace *trace, tr_steps *steps, tr_steps *served) {
    bool done = collect_all(trace, steps, served) && add_served(trace, served, steps);
    number_steps(served);
    number_steps(steps);
    tr_lengthen_serving_steps(trace, steps);
    return done;
}

bool tr_find_serving_steps(const struct tr_trace *trace, tr_steps *steps) {
    bool done = collect_all(trace, NULL, steps);
    number_steps(steps);
    return done;
}

/* The first number after the first `mark`, or 0. */
static int64_t number_after(struct tr_str name, const char *mark) {
    const char *found = tr_str_find(name, mark);
    int64_t number = 0;
    if (found)
        tr_str_first_number(tr_str_between(found, name.data + name.size), &number);
    return number;
}

int64_t tr_batch_of(struct tr_str name) {
    if (tr_server_of(name) == TR_SGLANG) /* step[DECODE bs=32], step[EXTEND bs=15 toks=15360] */
        return number_after(name, tr_str_find(name, "toks=") ? "toks=" : "bs=");
    const char *generation = tr_str_find(name, "generation_");
    if (generation && tr_str_starts_with(name, "execute_context_")) /* …_2(14721)_generation_0(0) */
        return number_after(name, "(") +
               number_after(tr_str_between(generation, name.data + name.size), "(");
    /* execute_32_context_…, capture_32_FULL */
    return generation || tr_str_starts_with(name, "capture_") ? number_after(name, "_") : 0;
}

uint32_t tr_step_near(const struct tr_trace *trace, const tr_steps *steps,
                      const struct tr_span *span, uint32_t guess) {
    if (guess >= steps->count)
        return tr_step_of(trace, steps, span);
    const struct tr_step *step = &steps->items[guess];
    bool fits = step->span.start <= span->start && span->start < tr_span_end(&step->span) &&
                (guess + 1 == steps->count || step[1].pid != step->pid ||
                 step[1].span.start > span->start) &&
                (step->span.thread == span->thread ||
                 step->pid == tr_trace_thread(trace, span->thread).pid);
    return fits ? guess : tr_step_of(trace, steps, span);
}

uint32_t tr_step_of(const struct tr_trace *trace, const tr_steps *steps,
                    const struct tr_span *span) {
    int64_t pid = tr_trace_thread(trace, span->thread).pid;
    size_t low = 0;
    TR_BISECT(low, steps->count,
              steps->items[low].pid != pid ? steps->items[low].pid < pid
                                           : steps->items[low].span.start <= span->start);
    const struct tr_step *step = low ? &steps->items[low - 1] : NULL;
    return step && step->pid == pid && span->start < tr_span_end(&step->span) ? (uint32_t)low - 1
                                                                              : TR_NONE;
}
