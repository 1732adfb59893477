/* A step's passes run from its first compute to the last of its backward pass. Without a backward
 * pass, they run to its last compute outside the optimizer. */
#include "passes.h"

#include "tracer/base/sort.h"

struct step {
    int64_t start, end;
    struct tr_union busy;
    int64_t computed_before; /* on the device, when it starts */
    uint32_t opening;        /* its first message to end, plus 1 */
    bool computes, has_backward;
};

struct finder {
    const struct tr_study *study;
    const uint32_t *order; /* the device's work */
    const uint8_t *classes, *phases;
    size_t count;
    struct step *steps;
    uint32_t *unmarked_steps; /* by work, if the trace marks none */
    bool *is_message;         /* by work */
    int64_t *computed;        /* by place: the union of the compute before it */
};

static const struct tr_span *span_at(const struct finder *finder, size_t place) {
    return &finder->study->trace.work.items[finder->order[place]].span;
}

/* NULL for work outside the steps. */
static struct step *step_of(const struct finder *finder, uint32_t work) {
    uint32_t step = finder->unmarked_steps ? finder->unmarked_steps[work]
                                           : tr_step_of_work(finder->study, work);
    return step == TR_NONE ? NULL : &finder->steps[step];
}

/* Without marks, a step ends with the optimizer. Returns how many there are. */
static size_t cut_at_optimizer(struct finder *finder) {
    uint32_t step = 0;
    bool was_updating = false;
    for (size_t place = 0; finder->phases && place < finder->count; place++) {
        uint32_t work = finder->order[place];
        bool is_updating = finder->phases[work] == TR_OPTIMIZER_PHASE;
        step += was_updating && !is_updating;
        was_updating = is_updating;
        finder->unmarked_steps[work] = step;
    }
    return (size_t)step + 1;
}

static bool make_steps(struct finder *finder) {
    size_t count = finder->study->steps.count;
    if (!count) {
        finder->unmarked_steps = tr_array_new(finder->study->trace.work.count, sizeof(uint32_t));
        if (!finder->unmarked_steps)
            return false;
        count = cut_at_optimizer(finder);
    }
    return (finder->steps = tr_array_new(count, sizeof *finder->steps)) != NULL;
}

static void find_extents(struct finder *finder) {
    struct tr_union compute = {0};
    for (size_t place = 0; place < finder->count; place++) {
        const struct tr_span *span = span_at(finder, place);
        uint32_t work = finder->order[place];
        uint8_t phase = finder->phases ? finder->phases[work] : TR_NO_PHASE;
        bool computes = finder->classes[place] == TR_COMPUTE_WORK;
        if (computes)
            tr_union_add(&compute, span);
        finder->computed[place + 1] = compute.length;
        struct step *step = computes && phase != TR_OPTIMIZER_PHASE ? step_of(finder, work) : NULL;
        if (!step)
            continue;
        if (!step->computes)
            *step = (struct step){span->start, span->start,
                                  .computed_before = finder->computed[place], .computes = true};
        step->has_backward |= phase == TR_BACKWARD_PHASE;
        if (phase == TR_BACKWARD_PHASE || !step->has_backward)
            step->end = TR_MAX(step->end, tr_span_end(span));
    }
}

/* Collectives within the passes, such as those of tensor parallelism, are the stage's own work. */
static void find_busy_time(struct finder *finder) {
    for (size_t place = 0; place < finder->count; place++) {
        uint32_t work = finder->order[place];
        struct step *step = finder->is_message[work] ? NULL : step_of(finder, work);
        struct tr_span span = *span_at(finder, place);
        if (!step || !step->computes || span.start < step->start || span.start >= step->end)
            continue;
        span.duration = TR_MIN(span.duration, step->end - span.start);
        tr_union_add(&step->busy, &span);
    }
}

static void describe_message(const struct finder *finder, struct tr_rank *rank, uint32_t index) {
    struct tr_call *calls = rank->calls.items, *call = &calls[index];
    struct step *step = step_of(finder, call->work);
    if (!step || !step->computes || step->end - step->start > TR_LONGEST_RANK ||
        step->start - rank->origin > TR_LONGEST_RANK)
        return;
    int64_t end = rank->origin + call->end;
    size_t at = 0;
    TR_BISECT(at, finder->count, span_at(finder, at)->start < end);
    call->passes = (struct tr_passes){step->end - step->start, step->busy.length, end - step->start,
                                      TR_MAX(finder->computed[at] - step->computed_before, 0)};
    if (step->opening && calls[step->opening - 1].end <= call->end)
        return;
    if (step->opening)
        calls[step->opening - 1].opens_step = false;
    step->opening = index + 1;
    call->opens_step = true;
}

static bool is_message(const struct tr_rank *rank, size_t index) {
    return rank->calls.items[index].work != TR_NONE && tr_may_be_message(&rank->calls.items[index]);
}

bool tr_find_passes(const struct tr_study *study, const struct tr_timeline *timeline,
                    const struct tr_device_time *device, const uint8_t *phases,
                    struct tr_rank *rank) {
    size_t first = 0;
    while (first < rank->calls.count && !is_message(rank, first))
        first++;
    if (first == rank->calls.count)
        return true;
    struct finder finder = {study,
                            timeline->order.items + device->first,
                            timeline->classes + device->first,
                            phases,
                            device->count,
                            .is_message = tr_array_new(study->trace.work.count, sizeof(bool)),
                            .computed = tr_array_new(device->count + 1, sizeof(int64_t))};
    bool done = finder.is_message && finder.computed && make_steps(&finder);
    for (size_t i = first; done && i < rank->calls.count; i++) {
        if (is_message(rank, i))
            finder.is_message[rank->calls.items[i].work] = true;
    }
    if (done) {
        find_extents(&finder);
        find_busy_time(&finder);
    }
    for (size_t i = first; done && i < rank->calls.count; i++) {
        if (is_message(rank, i))
            describe_message(&finder, rank, (uint32_t)i);
    }
    free(finder.steps);
    free(finder.unmarked_steps);
    free(finder.is_message);
    free(finder.computed);
    return done;
}
