/* A pipeline fills: in each step, a stage computes next to nothing until a message comes from the
 * stage before, which has computed. Ranks that only exchange data, as in a ring, do not. */
#include "tracer/analysis/stages.h"

#include "tracer/analysis/timeline.h"
#include "tracer/base/sort.h"

enum {
    HEAD_START = 4,       /* the sender has computed over this many times as much as the receiver */
    UNANSWERED_ONE_IN = 3 /* a stage has half of its messages with each neighbour */
};

struct link {
    uint32_t before, after; /* the neighbouring stages, plus 1 */
    uint32_t followers;
    int64_t shift; /* added to its times, gives those of the stage before */
};

/* The other end of a message that this rank waited for before it could start its step, or NULL. */
static const struct tr_participant *feeder_of(const struct tr_rank_set *job,
                                              const struct tr_call *call) {
    const struct tr_collective *message = &job->collectives.items[call->collective];
    if (message->count != 2 || call->sends > call->receives)
        return NULL;
    const struct tr_participant *other = &message->ranks[message->ranks->call == call];
    return other->call->passes.computed / HEAD_START > call->passes.computed ? other : NULL;
}

/* The same rank must feed it in half of its steps or more. A message ends on both at about the
 * same time, so no aligned clock is needed. */
static void link_rank(const struct tr_rank_set *job, uint32_t place, struct link *links) {
    const struct tr_rank *rank = &job->ranks[place];
    const struct tr_participant *first = NULL;
    size_t steps = 0, fed = 0;
    for (size_t i = 0; i < rank->calls.count; i++) {
        const struct tr_call *call = &rank->calls.items[i];
        const struct tr_participant *feeder = call->opens_step ? feeder_of(job, call) : NULL;
        steps += call->opens_step;
        if (feeder && !first) {
            first = feeder;
            links[place].shift = feeder->call->end - call->end;
        }
        fed += feeder && feeder->rank == first->rank;
    }
    if (!first || 2 * fed < steps)
        return;
    links[place].before = first->rank + 1;
    links[first->rank].after = place + 1;
    links[first->rank].followers++;
}

struct step_range {
    int64_t first, last;
};

/* Captures may start and end at different steps. */
static void narrow_to(struct step_range *common, const struct tr_rank *rank) {
    struct step_range own = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < rank->calls.count; i++) {
        const struct tr_call *call = &rank->calls.items[i];
        if (call->opens_step)
            own = (struct step_range){TR_MIN(own.first, call->step), TR_MAX(own.last, call->step)};
    }
    *common = (struct step_range){TR_MAX(common->first, own.first), TR_MIN(common->last, own.last)};
}

static int by_start(const void *a, const void *b, void *unused) {
    (void)unused;
    return TR_ORDER(((const struct tr_span *)a)->start, ((const struct tr_span *)b)->start);
}

static bool is_in_passes(const struct tr_call *call, struct step_range steps) {
    return call->passes.length && call->step >= steps.first && call->step <= steps.last;
}

/* A stage with many messages that nobody answers has a neighbour whose trace is missing. */
static bool lacks_neighbour(const struct tr_rank_set *job, uint32_t place,
                            struct step_range steps) {
    const struct tr_rank *rank = &job->ranks[place];
    size_t messages = 0, unanswered = 0;
    if (rank->world_size == (int64_t)job->count)
        return false;
    for (const struct tr_call *call = rank->calls.items;
         call < rank->calls.items + rank->calls.count; call++) {
        messages += is_in_passes(call, steps);
        unanswered +=
            is_in_passes(call, steps) && job->collectives.items[call->collective].count == 1;
    }
    return UNANSWERED_ONE_IN * unanswered > messages;
}

/* Sets the figures of one pipeline's stages. The window stays 0 unless all of it was recorded. */
static bool measure(const struct tr_rank_set *job, const struct link *links,
                    struct tr_pipeline_stage *stages, size_t count) {
    struct step_range steps = {INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < count; i++)
        narrow_to(&steps, &job->ranks[stages[i].rank]);
    if (lacks_neighbour(job, stages->rank, steps) ||
        lacks_neighbour(job, stages[count - 1].rank, steps))
        return true;
    TR_VEC(struct tr_span) spans = {0};
    bool done = true, have_same_steps = true;
    int64_t shift = 0;
    size_t steps_of_first = 0; /* unmarked steps have no numbers to tell which are common */
    for (struct tr_pipeline_stage *stage = stages; stage < stages + count; stage++) {
        const struct tr_rank *rank = &job->ranks[stage->rank];
        shift += stage->number ? links[stage->rank].shift : 0;
        shift = TR_MAX(TR_MIN(shift, TR_LONGEST_RANK), -TR_LONGEST_RANK);
        for (size_t i = 0; done && i < rank->calls.count; i++) {
            const struct tr_call *call = &rank->calls.items[i];
            if (!is_in_passes(call, steps))
                continue;
            stage->messages++;
            if (!call->opens_step)
                continue;
            stage->busy = tr_capped_sum(stage->busy, call->passes.busy);
            const struct tr_participant *feeder = feeder_of(job, call);
            int64_t longer = feeder ? tr_time_in_call(feeder->call) - tr_time_in_call(call) : 0;
            stage->feeder_waited = tr_capped_sum(stage->feeder_waited, TR_MAX(longer, 0));
            done = TR_PUSH(&spans, ((struct tr_span){.start = call->end - call->passes.lead + shift,
                                                     .duration = call->passes.length}));
        }
        steps_of_first = stage->number ? steps_of_first : spans.count;
        have_same_steps &= steps.first >= 0 || spans.count == steps_of_first * (stage->number + 1);
    }
    TR_SORT_ITEMS(spans, by_start, NULL);
    struct tr_union window = {0};
    for (size_t i = 0; i < spans.count; i++)
        tr_union_add(&window, &spans.items[i]);
    for (size_t i = 0; have_same_steps && i < count; i++)
        stages[i].window = window.length;
    free(spans.items);
    return done;
}

/* A message that was matched with more than two ranks is none, or its ends are not known. */
static bool are_messages_paired(const struct tr_rank_set *job, const struct tr_rank *rank) {
    for (size_t i = 0; i < rank->calls.count; i++) {
        const struct tr_call *call = &rank->calls.items[i];
        if (call->passes.length && job->collectives.items[call->collective].count > 2)
            return false;
    }
    return true;
}

/* A rank that feeds several others hands out work, and is no stage. */
static bool add_pipeline(const struct tr_rank_set *job, const struct link *links, uint32_t head,
                         tr_pipeline_stages *stages) {
    size_t first = stages->count;
    struct tr_pipeline_stage stage = {.pipeline =
                                          first ? stages->items[first - 1].pipeline + 1 : 0};
    bool is_chain = true;
    for (uint32_t next = head + 1; next; next = links[next - 1].after, stage.number++) {
        stage.rank = next - 1;
        is_chain &=
            links[stage.rank].followers <= 1 && are_messages_paired(job, &job->ranks[stage.rank]);
        if (!TR_PUSH(stages, stage))
            return false;
    }
    bool done = !is_chain || measure(job, links, stages->items + first, stages->count - first);
    if (!stages->items[first].window)
        stages->count = first;
    return done;
}

bool tr_find_stages(const struct tr_rank_set *job, tr_pipeline_stages *stages) {
    struct link *links = tr_array_new(job->count, sizeof *links);
    bool done = links != NULL;
    for (uint32_t i = 0; done && i < job->count; i++)
        link_rank(job, i, links);
    for (uint32_t i = 0; done && i < job->count; i++)
        done = links[i].before || !links[i].after || add_pipeline(job, links, i, stages);
    free(links);
    return done;
}
