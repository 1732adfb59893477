/* A rank is as late as the others wait longer than it does. Waits are summed over all its groups,
 * so a rank that is late only because it waited for another is not to blame. */
#include "rounds.h"
#include "tracer/base/sort.h"
#include "tracer/base/statistics.h"

#include <math.h>

/* The figures of a rank in a round: what it spent, and then these. */
enum {
    WAITING = TR_SPENDINGS,
    STALLED,
    UNMATCHED, /* communicating in calls whose waits cannot be compared */
    FIGURES
};

struct ranker {
    const struct tr_rank_set *job;
    double (*sums)[FIGURES]; /* for each rank */
    double *scratch;
    uint32_t *seen_in; /* for each rank, the last collective that it was found in */
};

/* The mean over the ranks that have the collective. */
static void add_calls(struct ranker *ranker, uint32_t index, struct tr_standing *standings,
                      double *mean) {
    const struct tr_collective *collective = &ranker->job->collectives.items[index];
    for (const struct tr_participant *one = collective->ranks;
         one < collective->ranks + collective->count; one++) {
        if (!tr_is_aligned(ranker->job, one) || !tr_call_can_wait(one->call))
            continue;
        int64_t time = tr_time_in_call(one->call);
        double figures[FIGURES] = {
            [WAITING] = (double)(time - collective->transfer),
            [STALLED] = (double)(one->call->work == TR_NONE ? time : one->call->stalled)};
        for (size_t i = 0; i < TR_SPENDINGS; i++)
            figures[i] = (double)one->call->spent[i];
        for (size_t i = 0; i < FIGURES; i++) {
            ranker->sums[one->rank][i] += figures[i];
            mean[i] += figures[i] / (double)collective->aligned;
        }
        standings[one->rank].is_known = true;
        ranker->seen_in[one->rank] = index;
    }
}

/* A rank that waits for one whose trace is missing is not late by itself. So this time counts. */
static void add_unmatched(struct ranker *ranker, const struct tr_collective *collective) {
    for (const struct tr_participant *one = collective->ranks;
         one < collective->ranks + collective->count; one++) {
        for (size_t i = 0; i < TR_SPENDINGS; i++)
            ranker->sums[one->rank][i] += (double)one->call->spent[i];
        ranker->sums[one->rank][UNMATCHED] += (double)one->call->spent[TR_SPENT_COMMUNICATING];
    }
}

/* A round takes the unmatched calls that lead up to it. The first takes only those of its step,
 * since captures start at different times. */
static void add_lead_up(struct ranker *ranker, const struct tr_round *round) {
    const struct tr_collective *all = ranker->job->collectives.items;
    const struct tr_call *first = all[round->first].best_known->call;
    for (size_t i = round->first; i-- && !tr_is_comparable(ranker->job, &all[i]);) {
        const struct tr_call *call = all[i].best_known->call;
        if (!round->opens_cycle ||
            (call->step >= 0 && call->step == first->step && call->cycle == first->cycle))
            add_unmatched(ranker, &all[i]);
    }
}

/* A trace that lacks a collective of the whole job must not seem to have waited less. */
static void add_collective(struct ranker *ranker, uint32_t index, struct tr_standing *standings) {
    const struct tr_rank_set *job = ranker->job;
    const struct tr_collective *collective = &job->collectives.items[index];
    double mean[FIGURES] = {0};
    add_calls(ranker, index, standings, mean);
    int64_t size = collective->best_known->call->group_size;
    bool is_whole_job = tr_ends_together(collective->best_known->call->kind) &&
                        2 * collective->aligned > job->count &&
                        (size < 0 || size > (int64_t)collective->aligned);
    for (size_t rank = 0; is_whole_job && rank < job->count; rank++) {
        if (ranker->seen_in[rank] != index) {
            ranker->sums[rank][WAITING] += mean[WAITING];
            ranker->sums[rank][STALLED] += mean[STALLED];
            ranker->sums[rank][TR_SPENT_COMMUNICATING] += mean[TR_SPENT_COMMUNICATING];
        }
    }
}

/* Turns each known rank's sum into its distance from the median of the others. */
static void centre(struct ranker *ranker, const struct tr_standing *standings, size_t figure) {
    size_t count = 0;
    for (size_t rank = 0; rank < ranker->job->count; rank++) {
        if (standings[rank].is_known)
            ranker->scratch[count++] = ranker->sums[rank][figure];
    }
    if (count < 2)
        return;
    /* The others' median lies among these three, whichever rank is left out. */
    size_t first = (count - 2) / 2, odd = count % 2;
    double middle[3] = {0};
    for (size_t i = 2 + odd, end = count; i--; end = first + i + 1)
        middle[i] = tr_select_real(ranker->scratch, end, first + i);
    for (size_t rank = 0; rank < ranker->job->count; rank++) {
        double *own = &ranker->sums[rank][figure];
        *own -= (middle[middle[0] >= *own] + middle[odd + (middle[odd] >= *own)]) / 2;
    }
}

static double length_of(struct ranker *ranker, const struct tr_round *round,
                        const struct tr_standing *standings) {
    size_t count = 0;
    if (round->step)
        return (double)(round->step->end - round->step->start);
    for (size_t rank = 0; rank < ranker->job->count; rank++) {
        ranker->scratch[count] = 0;
        for (size_t i = 0; i < TR_SPENDINGS; i++)
            ranker->scratch[count] += ranker->sums[rank][i];
        count += standings[rank].is_known;
    }
    return tr_median_of_reals(ranker->scratch, count);
}

static double shared_part(double a, double b) {
    return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
}

static void rank_round(struct ranker *ranker, struct tr_round *round,
                       struct tr_standing *standings) {
    const struct tr_rank_set *job = ranker->job;
    memset(ranker->sums, 0, job->count * sizeof *ranker->sums);
    add_lead_up(ranker, round);
    for (size_t i = round->first; i < round->end; i++) {
        if (tr_is_comparable(job, &job->collectives.items[i]))
            add_collective(ranker, (uint32_t)i, standings);
        else
            add_unmatched(ranker, &job->collectives.items[i]);
    }
    round->length = fmax(length_of(ranker, round, standings), 1);
    for (size_t rank = 0; rank < job->count; rank++)
        standings[rank].work = ranker->sums[rank][TR_SPENT_WORKING];
    for (size_t figure = 0; figure < FIGURES; figure++)
        centre(ranker, standings, figure);
    for (size_t rank = 0; rank < job->count; rank++) {
        /* Waiting under compute costs nothing, and neither does work under a transfer. */
        const double *sums = ranker->sums[rank];
        standings[rank].lateness = -shared_part(sums[WAITING], sums[TR_SPENT_COMMUNICATING]);
        standings[rank].cost = shared_part(standings[rank].lateness, -sums[STALLED]);
        standings[rank].later_arrival = -sums[WAITING];
        standings[rank].passed_on = fmax(shared_part(-sums[WAITING], sums[UNMATCHED]), 0);
        memcpy(standings[rank].extra, sums, sizeof standings->extra);
    }
}

bool tr_find_standings(const struct tr_rank_set *job, struct tr_rounds *table) {
    struct ranker ranker = {job, tr_array_new(job->count, sizeof *ranker.sums),
                            tr_array_new(job->count, sizeof *ranker.scratch),
                            tr_indexes_new(job->count)};
    table->ranks = job->count;
    table->standings = tr_array_new(table->rounds.count * job->count, sizeof *table->standings);
    bool done = ranker.sums && ranker.scratch && ranker.seen_in && table->standings;
    for (size_t i = 0; done && i < table->rounds.count; i++)
        rank_round(&ranker, &table->rounds.items[i], table->standings + i * job->count);
    free(ranker.sums);
    free(ranker.scratch);
    free(ranker.seen_in);
    return done;
}

void tr_rounds_free(struct tr_rounds *table) {
    free(table->rounds.items);
    free(table->standings);
}
