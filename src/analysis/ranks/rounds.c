/* Cuts a job's collectives into rounds. */
#include "rounds.h"
#include "evidence.h"
#include "tracer/base/sort.h"

enum {
    USUAL_STRETCHES = 8,
    FEWEST_REPEATS = 3,
    MOST_REPEATS = 32
};

bool tr_is_comparable(const struct tr_rank_set *job, const struct tr_collective *collective) {
    size_t count = 0;
    for (size_t i = 0; i < collective->count && count < 2; i++)
        count += tr_is_aligned(job, &collective->ranks[i]) &&
                 tr_call_can_wait(collective->ranks[i].call);
    return count == 2;
}

static double common_time(const struct tr_rank *rank, int64_t time) {
    return (double)tr_common_time(&rank->clock, time);
}

/* The aligned rank with the most steps, or NULL. */
static const struct tr_rank *guide_of(const struct tr_rank_set *job) {
    const struct tr_rank *guide = NULL;
    for (const struct tr_rank *rank = job->ranks; rank < job->ranks + job->count; rank++) {
        if (rank->clock.method != TR_UNALIGNED &&
            rank->profile.steps.count > (guide ? guide->profile.steps.count : 0))
            guide = rank;
    }
    return guide;
}

/* A round's standings take room for every rank, so there may not be many more than calls. */
static bool fits(const struct tr_rank_set *job, size_t rounds) {
    enum {
        FREE_CELLS = 1 << 16,
        CELLS_PER_CALL = 4
    };
    size_t calls = 0;
    for (size_t i = 0; i < job->count; i++)
        calls += job->ranks[i].calls.count;
    return rounds * job->count <= FREE_CELLS + CELLS_PER_CALL * calls;
}

static uint32_t cycle_of(const struct tr_collective *collective) {
    return collective->best_known->call->cycle;
}

static double middle_of(const struct tr_collective *collective) {
    return (double)collective->first_start + (double)collective->skew +
           (double)collective->transfer / 2;
}

/* Adds the collective to the last round, or starts one with it. */
static bool place(const struct tr_rank_set *job, size_t index, bool starts_round,
                  struct tr_rounds *table) {
    size_t count = table->rounds.count;
    const struct tr_collective *all = job->collectives.items;
    bool opens_cycle =
        !count || cycle_of(&all[index]) > cycle_of(&all[table->rounds.items[count - 1].first]);
    if (opens_cycle || starts_round)
        return TR_PUSH(&table->rounds, ((struct tr_round){index, index + 1, NULL, 0, opens_cycle}));
    table->rounds.items[count - 1].end = index + 1;
    return true;
}

bool tr_cut_at_steps(const struct tr_rank_set *job, struct tr_rounds *table) {
    const struct tr_rank *guide = guide_of(job);
    const struct tr_rank_step *steps = guide ? guide->profile.steps.items : NULL, *current = NULL;
    for (size_t i = 0, at = 0; guide && i < job->collectives.count; i++) {
        if (!tr_is_comparable(job, &job->collectives.items[i]))
            continue;
        double middle = middle_of(&job->collectives.items[i]);
        TR_BISECT(at, guide->profile.steps.count, common_time(guide, steps[at].end) < middle);
        if (at == guide->profile.steps.count || middle < common_time(guide, steps[at].start))
            continue;
        if (!place(job, i, &steps[at] != current, table))
            return false;
        current = table->rounds.items[table->rounds.count - 1].step = &steps[at];
    }
    table->rounds.count = fits(job, table->rounds.count) ? table->rounds.count : 0;
    return true;
}

/* Unmarked iterations show in how often the rarest collective that repeats comes back. */
static bool count_stretches(const struct tr_rank_set *job, size_t *stretches) {
    const struct tr_rank *rank = &job->ranks[job->reference];
    struct tr_pool kinds = {0};
    uint32_t *counts = tr_array_new(rank->calls.count + 1, sizeof *counts);
    for (size_t i = 0; counts && i < rank->calls.count; i++) {
        const struct tr_call *call = &rank->calls.items[i];
        int64_t key[] = {call->kind, call->bytes, call->name};
        counts[tr_pool_intern_key(&kinds, key, sizeof key)]++;
    }
    size_t rarest = SIZE_MAX;
    for (size_t id = 1; counts && id < tr_pool_size(&kinds); id++)
        rarest = counts[id] > 1 ? TR_MIN(rarest, counts[id]) : rarest;
    *stretches = rarest >= FEWEST_REPEATS && rarest <= MOST_REPEATS ? rarest : USUAL_STRETCHES;
    bool done = counts && !kinds.failed;
    free(counts);
    tr_pool_free(&kinds);
    return done;
}

bool tr_cut_evenly(const struct tr_rank_set *job, struct tr_rounds *table) {
    size_t count = 0, stretches = 0;
    for (size_t i = 0; i < job->collectives.count; i++)
        count += tr_is_comparable(job, &job->collectives.items[i]);
    bool done = !count || count_stretches(job, &stretches);
    for (size_t i = 0, seen = 0; done && count && i < job->collectives.count; i++) {
        if (tr_is_comparable(job, &job->collectives.items[i]))
            done = place(job, i, seen++ * stretches % count < stretches, table);
    }
    table->rounds.count = fits(job, table->rounds.count) ? table->rounds.count : 0;
    return done;
}

/* A rank's lateness shows to all only once it has met them. So the start lasts until each rank has
 * been in a collective of most of the job, or in two groups. */
static bool shorten_to_start(const struct tr_rank_set *job, struct tr_round *round) {
    struct first_group {
        const struct tr_call *call;
        bool has_met_all;
    } *firsts = tr_array_new(job->count, sizeof *firsts);
    size_t end = round->first + 1;
    for (size_t i = round->first; firsts && i < round->end; i++) {
        const struct tr_collective *collective = &job->collectives.items[i];
        size_t count = tr_is_comparable(job, collective) ? collective->count : 0;
        for (size_t k = 0; k < count; k++) {
            const struct tr_call *call = collective->ranks[k].call;
            struct first_group *first = &firsts[collective->ranks[k].rank];
            bool is_new_group = !first->call || call->group != first->call->group ||
                                call->members != first->call->members;
            if (first->has_met_all || !is_new_group)
                continue;
            *first = (struct first_group){call, first->call || 2 * collective->count > job->count};
            end = i + 1;
        }
    }
    round->end = end;
    bool done = firsts != NULL;
    free(firsts);
    return done;
}

bool tr_cut_out_starts(const struct tr_rank_set *job, struct tr_rounds *table) {
    for (size_t i = 0; i < job->collectives.count; i++) {
        if (tr_is_comparable(job, &job->collectives.items[i]) && !place(job, i, false, table))
            return false;
    }
    table->rounds.count = fits(job, table->rounds.count) ? table->rounds.count : 0;
    for (size_t i = 0; i < table->rounds.count; i++) {
        if (!shorten_to_start(job, &table->rounds.items[i]))
            return false;
    }
    return true;
}
