/* Names the stragglers, their causes and the pattern. */
#include "excesses.h"
#include "judge.h"
#include "kernel_runs.h"
#include "tracer/analysis/skew.h"
#include "tracer/base/sort.h"

/* Shares of a step, or of the capture if it has none. */
#define LEAST_PASSED_ON 0.05
#define COARSEST_RESOLUTION 0.10

static void add_waits(struct tr_rank_judge *judge) {
    const struct tr_rank_set *job = judge->job;
    struct tr_rank_wait *waits = judge->result->waits;
    for (size_t i = 0; i < job->collectives.count; i++) {
        const struct tr_collective *collective = &job->collectives.items[i];
        waits[collective->ranks->rank].leftovers += collective->count == 1;
        if (collective->aligned < 2)
            continue;
        judge->result->collectives += tr_is_comparable(job, collective);
        waits[collective->last->rank].times_last++;
        waits[collective->last->rank].times_proven_last += tr_last_is_proven(job, collective);
        for (const struct tr_participant *one = collective->ranks;
             one < collective->ranks + collective->count; one++) {
            if (!tr_is_aligned(job, one) || !tr_call_can_wait(one->call))
                continue;
            waits[one->rank].collectives++;
            waits[one->rank].time =
                TR_MIN(waits[one->rank].time + (tr_time_in_call(one->call) - collective->transfer),
                       INT64_C(1) << TR_LONGEST_COST);
        }
    }
}

static void note_doubt(const struct tr_rank_judge *judge, struct tr_doubt doubt) {
    if (doubt.time > judge->result->doubt.time)
        judge->result->doubt = doubt;
}

static bool add_recurring(struct tr_rank_judge *judge, const struct tr_rank_judgement *judgement,
                          const struct tr_rounds *table, uint32_t rank) {
    const struct tr_record *record = &judgement->records[rank];
    enum tr_spending spending = tr_spending_of(record);
    double extra = record->extra[spending];
    if (tr_is_late_by_design(&judge->design, judgement, rank)) {
        if (spending != TR_SPENT_WORKING && extra >= record->lateness / 2)
            note_doubt(judge,
                       (struct tr_doubt){TR_IDLE_STAGE, rank,
                                         tr_whole_time(extra * (double)table->rounds.count)});
        return true;
    }
    /* Calls that only it has leave the sums of its waits open to error. */
    if (judge->result->waits[rank].leftovers && record->passed_on > extra)
        return true;
    judge->most_costs[rank] = record->most_cost;
    struct tr_slowdown slowdown;
    if (!tr_compare_kernel_runs(&judge->job->ranks[rank].profile,
                                &judge->job->ranks[judgement->median_rank].profile, &slowdown))
        return false;
    struct tr_straggler straggler = {
        .rank = rank,
        .cause = spending == TR_SPENT_ON_INPUT              ? TR_LATE_INPUT
                 : spending == TR_SPENT_ON_HOST             ? TR_LATE_HOST
                 : slowdown.lost * record->work > extra / 2 ? TR_SLOWER_GPU
                                                            : TR_MORE_WORK,
        .slowdown = slowdown.lost < 1 ? slowdown.lost / (1 - slowdown.lost) : 0,
        .is_in_copies = slowdown.lost_in_copies > slowdown.lost / 2,
        .has_shapes = slowdown.shaped > 0.5};
    double cost = 0, rounds = 0;
    for (size_t i = 0; i < table->rounds.count; i++) {
        const struct tr_standing *standing = tr_standing_in(table, i, rank);
        /* In a round that was left out, another rank's late start may hide this one. */
        bool was_judged =
            judgement->rounds == table->rounds.count || !table->rounds.items[i].opens_cycle;
        cost += !standing->is_known ? 0
                : was_judged        ? fmin(standing->cost, record->most_cost)
                                    : fmin(standing->cost, record->lateness);
        rounds += standing->is_known;
    }
    for (size_t i = 0; i < judge->steps.rounds.count; i++) {
        const struct tr_standing *standing = tr_standing_in(&judge->steps, i, rank);
        straggler.rounds += standing->is_known;
        straggler.times_late +=
            standing->is_known && standing->lateness > cost / (double)judge->steps.rounds.count / 4;
    }
    straggler.cost = tr_whole_time(fmax(cost, 0));
    straggler.explained = tr_whole_time(extra * rounds);
    return TR_PUSH(&judge->result->stragglers, straggler);
}

static bool find_recurring(struct tr_rank_judge *judge) {
    const struct tr_rank_judgement *judgements[] = {&judge->settled, &judge->all,
                                                    &judge->fine[true], &judge->fine[false]};
    for (uint32_t rank = 0; rank < judge->job->count; rank++) {
        size_t i = 0;
        while (i < TR_COUNT(judgements) &&
               !(judgements[i]->records && judgements[i]->records[rank].stands_out))
            i++;
        /* The stretches of one step all show that step's batch. */
        bool is_once =
            i >= 2 && judge->steps.rounds.count == 2 && judge->all.records[rank].times_late < 2;
        if (i < TR_COUNT(judgements) && !is_once &&
            !add_recurring(judge, judgements[i], i < 2 ? judge->rounds : &judge->stretches, rank))
            return false;
    }
    return true;
}

/* Without its stragglers, a round would end when the latest of the other ranks is done. */
static double saving_in(const struct tr_rank_judge *judge, size_t round, const bool *recurs,
                        const bool *starts_late) {
    double named = 0, others = 0;
    for (size_t rank = 0; rank < judge->job->count; rank++) {
        const struct tr_standing *standing = tr_standing_in(judge->rounds, round, rank);
        bool is_named = recurs[rank] || judge->result->pattern == TR_ROTATING ||
                        (starts_late[rank] && judge->rounds->rounds.items[round].opens_cycle);
        double *latest = is_named ? &named : &others;
        double cost = recurs[rank] ? fmin(standing->cost, judge->most_costs[rank]) : standing->cost;
        *latest = standing->is_known ? fmax(*latest, cost) : *latest;
    }
    /* The step of a rank that started late does not hold the wait for it. */
    const struct tr_round *own = &judge->rounds->rounds.items[round];
    bool is_start =
        judge->result->pattern == TR_ONE_LATE_START && own->step && judge->settled.rounds;
    return fmax(fmin(named - others, own->length - (is_start ? judge->settled.length : 0)), 0);
}

static bool walk_rounds(struct tr_rank_judge *judge, const bool *recurs, const bool *starts_late) {
    struct tr_straggling *result = judge->result;
    double *scratch = tr_array_new(judge->job->count, sizeof *scratch), saving = 0,
           extra[TR_SPENDINGS] = {0};
    bool done = scratch != NULL;
    for (size_t i = 0; done && i < judge->rounds->rounds.count; i++) {
        struct tr_slowest slowest = tr_slowest_in(judge->rounds, i, scratch);
        struct tr_standing standing = slowest.rank == TR_NONE
                                          ? (struct tr_standing){0}
                                          : *tr_standing_in(judge->rounds, i, slowest.rank);
        const struct tr_rank_step *step = judge->rounds->rounds.items[i].step;
        slowest.stands_out &=
            !tr_is_round_by_design(&judge->design, standing.extra, standing.lateness);
        for (size_t k = 0; k < TR_SPENDINGS; k++)
            extra[k] += standing.extra[k];
        saving += saving_in(judge, i, recurs, starts_late);
        done =
            !step ||
            TR_PUSH(&result->steps,
                    ((struct tr_slowest_rank){step, slowest.rank, tr_whole_time(standing.lateness),
                                              tr_most_of(standing.extra), slowest.stands_out}));
    }
    result->rotating_in = tr_most_of(extra);
    result->length = tr_whole_time(judge->all.length * (double)judge->all.rounds);
    result->saving = TR_MIN(tr_whole_time(saving), result->length);
    free(scratch);
    return done;
}

static int worst_first(const void *a, const void *b, void *unused) {
    const struct tr_straggler *x = a, *y = b;
    (void)unused;
    int once = TR_ORDER(x->cause == TR_LATE_START, y->cause == TR_LATE_START);
    return once                 ? once
           : x->cost != y->cost ? TR_ORDER(y->cost, x->cost)
                                : TR_ORDER(x->rank, y->rank);
}

static void weigh_evidence(const struct tr_rank_judge *judge) {
    const struct tr_rank_judgement *judgements[] = {&judge->all, &judge->settled};
    double *resolution = &judge->result->resolution;
    for (size_t i = 0; i < TR_COUNT(judgements); i++) {
        double share =
            judgements[i]->threshold > 0 ? judgements[i]->threshold / judgements[i]->length : 0;
        *resolution = share > 0 && (*resolution == 0 || share < *resolution) ? share : *resolution;
    }
    /* A rank that seems later than that, and failed the tests, shows that the noise is larger. */
    for (size_t rank = 0; *resolution > 0 && judge->settled.rounds && rank < judge->job->count;
         rank++) {
        const struct tr_record *record = &judge->settled.records[rank];
        if (!record->stands_out && !judge->all.records[rank].stands_out &&
            2 * record->times_slowest > judge->settled.rounds)
            *resolution = fmax(*resolution, 2 * record->lateness / judge->settled.length);
    }
    bool is_explained = judge->result->pattern == TR_PERSISTENT &&
                        judge->job->ranks->world_size == (int64_t)judge->job->count;
    for (uint32_t rank = 0; !judge->design.is_pipeline && !is_explained && rank < judge->job->count;
         rank++) {
        double time = judge->all.records[rank].passed_on;
        if (time >= fmax(judge->all.threshold, LEAST_PASSED_ON * judge->all.length))
            note_doubt(judge, (struct tr_doubt){TR_WAITS_FOR_MISSING, rank,
                                                tr_whole_time(time * (double)judge->all.rounds)});
    }
    judge->result->is_spread_steady =
        judge->settled.is_spread_steady &&
        judge->settled.threshold > COARSEST_RESOLUTION * judge->settled.length;
    enum tr_late_pattern pattern = judge->result->pattern;
    judge->result->has_enough_evidence =
        pattern == TR_PERSISTENT || pattern == TR_ROTATING ||
        (judge->all.rounds >= TR_ENOUGH_STEPS && !judge->result->doubt.kind && *resolution > 0 &&
         *resolution <= COARSEST_RESOLUTION);
}

static bool name_stragglers(struct tr_rank_judge *judge) {
    struct tr_straggling *result = judge->result;
    bool *recurs = tr_array_new(2 * judge->job->count, sizeof *recurs);
    bool done = recurs && find_recurring(judge);
    size_t recurring = result->stragglers.count;
    for (size_t i = 0; done && i < recurring; i++)
        recurs[result->stragglers.items[i].rank] = true;
    bool rotates = done && !recurring && tr_takes_turns(judge);
    done = done && (rotates || judge->design.is_pipeline || tr_find_late_starts(judge, recurs));
    for (size_t i = recurring; done && i < result->stragglers.count; i++)
        recurs[judge->job->count + result->stragglers.items[i].rank] = true;
    result->pattern = recurring                  ? TR_PERSISTENT
                      : rotates                  ? TR_ROTATING
                      : result->stragglers.count ? TR_ONE_LATE_START
                                                 : TR_NO_PATTERN;
    TR_SORT_ITEMS(result->stragglers, worst_first, NULL);
    weigh_evidence(judge);
    done = done && walk_rounds(judge, recurs, recurs + judge->job->count);
    free(recurs);
    return done;
}

static bool run_tests(struct tr_rank_judge *judge) {
    const struct tr_rank_set *job = judge->job;
    if (!tr_cut_at_steps(job, &judge->steps) || !tr_find_standings(job, &judge->steps) ||
        !tr_cut_out_starts(job, &judge->starts) || !tr_find_standings(job, &judge->starts))
        return false;
    size_t steps = judge->steps.rounds.count;
    if (steps < TR_ENOUGH_STEPS &&
        !(tr_cut_evenly(job, &judge->stretches) && tr_find_standings(job, &judge->stretches)))
        return false;
    judge->rounds = steps ? &judge->steps : &judge->stretches;
    return tr_judge_rounds(judge->rounds, false, &judge->all) &&
           tr_judge_rounds(judge->rounds, true, &judge->settled) &&
           (steps >= TR_ENOUGH_STEPS || tr_judge_work(judge->rounds, &judge->all)) &&
           (!steps || steps >= TR_ENOUGH_STEPS ||
            (tr_judge_rounds(&judge->stretches, false, &judge->fine[false]) &&
             tr_judge_rounds(&judge->stretches, true, &judge->fine[true])));
}

bool tr_find_stragglers(const struct tr_rank_set *job, struct tr_straggling *result) {
    *result = (struct tr_straggling){.waits = tr_array_new(job->count, sizeof *result->waits)};
    struct tr_rank_judge judge = {.job = job, .design.job = job, .result = result};
    if (!result->waits)
        return false;
    add_waits(&judge);
    judge.most_costs = tr_array_new(job->count, sizeof *judge.most_costs);
    bool done = judge.most_costs && tr_find_design(&judge.design) &&
                (!result->collectives ||
                 (run_tests(&judge) && name_stragglers(&judge) && tr_find_excesses(job, result)));
    result->stages = judge.design.stages;
    result->is_pipeline = judge.design.is_pipeline;
    tr_rounds_free(&judge.steps);
    tr_rounds_free(&judge.stretches);
    tr_rounds_free(&judge.starts);
    void *blocks[] = {judge.all.records, judge.settled.records, judge.fine[false].records,
                      judge.fine[true].records, judge.most_costs};
    for (size_t i = 0; i < TR_COUNT(blocks); i++)
        free(blocks[i]);
    return done;
}

void tr_straggling_free(struct tr_straggling *result) {
    free(result->waits);
    free(result->stragglers.items);
    free(result->steps.items);
    free(result->stages.items);
}
