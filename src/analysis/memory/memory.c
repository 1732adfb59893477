/* Divides the events among their heaps, and finds each heap's peak, steps and course. */
#include "ledger.h"
#include "tracer/analysis/phases.h"
#include "tracer/base/sort.h"

enum {
    BINS = 500
};

struct measurer {
    struct tr_memory *memory;
    const struct tr_study *study;
    uint32_t *ops;    /* by row */
    uint8_t *phases;  /* likewise */
    int64_t *origins; /* of --window */
};

/* Places in a ledger. */
struct landmarks {
    size_t peak, first_step_end, last_step_end;
    size_t first, last; /* of the events that pass the filter */
};

const char *tr_memory_by_name(size_t by) {
    static const char *const names[TR_MEMORY_VIEWS] = {"op", "module", "phase", "shape", "line"};
    return by < TR_MEMORY_VIEWS ? names[by] : NULL;
}

static struct tr_gpu gpu_of(const struct tr_trace *trace, const struct tr_allocation *event) {
    return (struct tr_gpu){tr_process_of(trace, &event->span), event->device};
}

static int heap_order(const struct tr_trace *trace, const struct tr_allocation *a,
                      const struct tr_allocation *b) {
    return a->is_host != b->is_host ? TR_ORDER(a->is_host, b->is_host)
                                    : tr_gpu_order(gpu_of(trace, a), gpu_of(trace, b));
}

static int by_heap_and_time(const void *context, uint32_t a, uint32_t b) {
    const struct tr_trace *trace = context;
    const struct tr_allocation *x = &trace->allocations.items[a], *y = &trace->allocations.items[b];
    int order = heap_order(trace, x, y);
    return order ? order : TR_ORDER(x->span.start, y->span.start);
}

static int64_t time_of(const struct measurer *measurer, const struct tr_allocation *event) {
    return event->span.start - tr_window_origin(measurer->study, measurer->origins, &event->span);
}

static struct tr_memory_moment moment_of(const struct measurer *measurer, uint32_t row) {
    const struct tr_study *study = measurer->study;
    const struct tr_allocation *event = &study->trace.allocations.items[row];
    return (struct tr_memory_moment){event, time_of(measurer, event), measurer->ops[row],
                                     tr_step_of(&study->trace, &study->steps, &event->span),
                                     (enum tr_phase)measurer->phases[row]};
}

static bool passes(const struct measurer *measurer, uint32_t row, uint32_t step) {
    const struct tr_study *study = measurer->study;
    const struct tr_filter *filter = measurer->memory->filter;
    const struct tr_allocation *event = &study->trace.allocations.items[row];
    return (!filter->devices.count ||
            (!event->is_host && tr_ranges_hold(&filter->devices, event->device))) &&
           tr_step_passes(study, filter, step) &&
           tr_phase_passes(filter, (enum tr_phase)measurer->phases[row]) &&
           tr_window_holds(study, filter, measurer->origins, &event->span);
}

static bool add_to_step(const struct tr_ledger *ledger, size_t index, uint32_t step,
                        struct tr_heap *heap, struct landmarks *marks) {
    int64_t before = ledger->levels[index];
    if ((!heap->steps.count || heap->steps.items[heap->steps.count - 1].step != step) &&
        !TR_PUSH(&heap->steps, ((struct tr_memory_step){step, before, before, before, 0})))
        return false;
    struct tr_memory_step *row = &heap->steps.items[heap->steps.count - 1];
    row->end = ledger->levels[index + 1];
    row->peak = TR_MAX(row->peak, row->end);
    row->allocations += tr_bytes_taken(tr_ledger_event(ledger, index)) > 0;
    marks->last_step_end = index + 1;
    marks->first_step_end = heap->steps.count == 1 ? index + 1 : marks->first_step_end;
    return true;
}

/* Leaves the peak at -1 if no event passes the filter. */
static bool walk(const struct measurer *measurer, const struct tr_ledger *ledger,
                 struct tr_heap *heap, struct landmarks *marks) {
    const struct tr_study *study = measurer->study;
    bool is_filtered = tr_filter_is_given(measurer->memory->filter), done = true;
    uint32_t step = TR_NONE;
    for (size_t i = 0; done && i < ledger->count; i++) {
        const struct tr_allocation *event = tr_ledger_event(ledger, i);
        step = tr_step_near(&study->trace, &study->steps, &event->span, step);
        if (is_filtered && !passes(measurer, ledger->rows[i], step))
            continue;
        marks->first = heap->peak < 0 ? i : marks->first;
        marks->last = i;
        bool falls = ledger->levels[i] > ledger->levels[i + 1];
        if (ledger->levels[i + !falls] > heap->peak) {
            heap->peak = ledger->levels[marks->peak = i + !falls];
            heap->peak_precedes_event = falls;
        }
        heap->peak_reserved = TR_MAX(heap->peak_reserved, event->reserved);
        heap->allocations += tr_bytes_taken(event) > 0;
        heap->frees += tr_bytes_taken(event) < 0;
        done =
            (step == TR_NONE || add_to_step(ledger, i, step, heap, marks)) &&
            (!event->is_refused || TR_PUSH(&heap->refusals, moment_of(measurer, ledger->rows[i])));
    }
    return done;
}

static bool find_bins(const struct measurer *measurer, const struct tr_ledger *ledger,
                      const struct landmarks *marks, struct tr_heap *heap) {
    const struct tr_allocation *first = tr_ledger_event(ledger, marks->first);
    int64_t start = first->span.start, from = time_of(measurer, first),
            width = (tr_ledger_event(ledger, marks->last)->span.start - start) / BINS + 1,
            reserved = first->reserved;
    if (!TR_RESERVE(&heap->bins, BINS))
        return false;
    for (size_t i = marks->first; i <= marks->last;) {
        int64_t end = width * (int64_t)(heap->bins.count + 1);
        struct tr_memory_bin bin = {from + end - width, from + end, ledger->levels[i], reserved};
        for (; i <= marks->last && tr_ledger_event(ledger, i)->span.start - start < end; i++) {
            reserved = tr_ledger_event(ledger, i)->reserved;
            bin.allocated = TR_MAX(bin.allocated, ledger->levels[i + 1]);
            bin.reserved = TR_MAX(bin.reserved, reserved);
        }
        heap->bins.items[heap->bins.count++] = bin;
    }
    return true;
}

static void free_heap(struct tr_heap *heap) {
    free(heap->holders.items);
    free(heap->steps.items);
    free(heap->refusals.items);
    free(heap->bins.items);
}

static bool measure_heap(const struct measurer *measurer, const uint32_t *rows, size_t count) {
    struct tr_memory *memory = measurer->memory;
    struct tr_ledger ledger = {measurer->study, rows, count, .ops = measurer->ops};
    const struct tr_allocation *first = tr_ledger_event(&ledger, 0);
    struct tr_heap heap = {gpu_of(&measurer->study->trace, first), first->is_host, .peak = -1,
                           .peak_reserved = -1};
    struct landmarks marks = {0};
    bool done = tr_keep_ledger(&ledger, &heap) && walk(measurer, &ledger, &heap, &marks);
    if (done && heap.peak >= 0) {
        heap.at_peak = moment_of(measurer, rows[marks.peak - !heap.peak_precedes_event]);
        /* With --phase, a step's events are not all there to judge. */
        done = tr_find_holders(&ledger, marks.peak, memory->by, measurer->phases, &heap) &&
               (memory->filter->phases ||
                tr_find_growth(&ledger, marks.first_step_end, marks.last_step_end, &heap)) &&
               find_bins(measurer, &ledger, &marks, &heap) && TR_PUSH(&memory->heaps, heap);
    }
    if (!done || heap.peak < 0)
        free_heap(&heap);
    free(ledger.levels);
    free(ledger.partners);
    return done;
}

bool tr_measure_memory(struct tr_memory *memory) {
    const struct tr_trace *trace = &memory->study->trace;
    const struct tr_allocation *events = trace->allocations.items;
    size_t count = trace->allocations.count;
    if (!count)
        return true;
    if (!tr_study_find_parents(memory->study))
        return false;
    struct measurer measurer = {memory, memory->study, tr_find_allocating_ops(memory->study),
                                tr_find_phases_at(memory->study, TR_SPANS(trace->allocations)),
                                tr_window_origins(memory->study)};
    uint32_t *order = tr_sorted_indexes(count, by_heap_and_time, trace);
    bool done = measurer.ops && measurer.phases && measurer.origins && order;
    for (size_t first = 0, end = 0; done && first < count; first = end) {
        TR_BISECT(end, count, heap_order(trace, &events[order[end]], &events[order[first]]) == 0);
        done = measure_heap(&measurer, order + first, end - first);
    }
    free(order);
    free(measurer.ops);
    free(measurer.phases);
    free(measurer.origins);
    return done;
}

void tr_memory_free(struct tr_memory *memory) {
    for (size_t i = 0; i < memory->heaps.count; i++)
        free_heap(&memory->heaps.items[i]);
    free(memory->heaps.items);
}
