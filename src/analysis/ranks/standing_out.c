#include "standing_out.h"
#include "tracer/base/statistics.h"

#include <math.h>

/* The chance that one test names any of a job's ranks for noise alone. */
#define FALSE_ALARM 0.01
/* So many standard errors over a threshold, a rank passes it 19 times in 20. */
#define SURE_MARGIN 1.65
/* Shares of a round. */
#define LEAST_LATENESS 0.02
#define NOTABLE_LATENESS 0.05
#define PLAIN_LATENESS 0.10
/* How many deviations of the faster ranks lie between them and one that stands out. */
#define SPREADS_APART 4
/* The median distance from the middle, in deviations of a normal distribution. */
#define MEDIAN_DISTANCE 0.6745

enum {
    FEWEST_FOR_A_SPREAD = 4,
    FEWEST_TIMES = 3,
    UNBROKEN_RUN_ONE_IN = 16,
    HICCUP_TIMES = 3 /* it is over this many times the next delay of its rank */
};

struct middle {
    double value, spread;
};

enum tr_spending tr_most_of(const double *extra) {
    enum tr_spending most =
        extra[TR_SPENT_WORKING] > extra[TR_SPENT_ON_HOST] ? TR_SPENT_WORKING : TR_SPENT_ON_HOST;
    return extra[TR_SPENT_ON_INPUT] > extra[most] ? TR_SPENT_ON_INPUT : most;
}

/* By the faster half alone, since a whole node may be slow. It overwrites the values. */
static struct middle middle_of(double *values, size_t count) {
    size_t at = (count - 1) / 2;
    double middle = tr_select_real(values, count, at),
           quartile = tr_select_real(values, at + 1, at / 2);
    return (struct middle){middle,
                           count < FEWEST_FOR_A_SPREAD ? 0 : (middle - quartile) / MEDIAN_DISTANCE};
}

struct tr_slowest tr_slowest_in(const struct tr_rounds *table, size_t round, double *scratch) {
    uint32_t slowest = TR_NONE;
    size_t count = 0;
    double most = -INFINITY, length = table->rounds.items[round].length;
    for (uint32_t rank = 0; rank < table->ranks; rank++) {
        const struct tr_standing *standing = tr_standing_in(table, round, rank);
        if (!standing->is_known)
            continue;
        scratch[count++] = standing->lateness;
        slowest = standing->lateness > most ? rank : slowest;
        most = fmax(most, standing->lateness);
    }
    bool is_apart =
        count >= FEWEST_FOR_A_SPREAD && most > 2 * SPREADS_APART * middle_of(scratch, count).spread;
    return (struct tr_slowest){most > 0 ? slowest : TR_NONE,
                               most >= (is_apart ? NOTABLE_LATENESS : PLAIN_LATENESS) * length};
}

/* One long delay would decide a rank's mean and its cause, so its record leaves that round out. */
static void find_hiccup(const struct tr_rounds *table, bool skips_starts, size_t rank,
                        struct tr_record *record) {
    double largest = 0, second = 0, length = 0;
    size_t rounds = 0;
    for (size_t i = 0; i < table->rounds.count; i++) {
        const struct tr_standing *standing = tr_standing_in(table, i, rank);
        if (!standing->is_known || (skips_starts && table->rounds.items[i].opens_cycle))
            continue;
        rounds++;
        second = fmax(second, fmin(largest, standing->lateness));
        length = standing->lateness > largest ? table->rounds.items[i].length : length;
        largest = fmax(largest, standing->lateness);
    }
    bool has_hiccup = rounds > FEWEST_TIMES && table->rounds.items->step &&
                      largest > HICCUP_TIMES * second && largest >= PLAIN_LATENESS * length;
    record->most_cost = has_hiccup ? second : INFINITY;
}

/* Means and deviations are updated one round at a time. */
static void add_round(const struct tr_rounds *table, size_t round, double *scratch,
                      struct tr_rank_judgement *judgement) {
    for (size_t rank = 0; rank < table->ranks; rank++) {
        const struct tr_standing *standing = tr_standing_in(table, round, rank);
        struct tr_record *record = &judgement->records[rank];
        if (!standing->is_known || standing->lateness > record->most_cost)
            continue;
        double extra_work = standing->extra[TR_SPENT_WORKING],
               work_distance = extra_work - record->extra[TR_SPENT_WORKING];
        double count = (double)++record->rounds, distance = standing->lateness - record->lateness;
        record->lateness += distance / count;
        record->deviation += distance * (standing->lateness - record->lateness);
        record->work += (standing->work - record->work) / count;
        for (size_t i = 0; i < TR_SPENDINGS; i++)
            record->extra[i] += (standing->extra[i] - record->extra[i]) / count;
        record->work_deviation += work_distance * (extra_work - record->extra[TR_SPENT_WORKING]);
        record->least_extra_work =
            count > 1 ? fmin(record->least_extra_work, extra_work) : extra_work;
        record->passed_on += (standing->passed_on - record->passed_on) / count;
        record->times_late +=
            standing->lateness >= LEAST_LATENESS * table->rounds.items[round].length;
    }
    struct tr_slowest slowest = tr_slowest_in(table, round, scratch);
    if (slowest.rank != TR_NONE) {
        judgement->records[slowest.rank].times_slowest++;
        judgement->records[slowest.rank].times_standing_out += slowest.stands_out;
    }
    judgement->rounds_standing_out += slowest.stands_out;
    judgement->length +=
        (table->rounds.items[round].length - judgement->length) / (double)++judgement->rounds;
}

/* Of the member at `offset`, over the ranks that have rounds. */
static struct middle middle_of_ranks(const struct tr_rank_judgement *judgement, size_t ranks,
                                     size_t offset, double *scratch) {
    size_t count = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        if (judgement->records[rank].rounds)
            memcpy(&scratch[count++], (const char *)&judgement->records[rank] + offset,
                   sizeof *scratch);
    }
    return middle_of(scratch, count);
}

static bool is_too_often(const struct tr_rank_judgement *judgement, size_t times, size_t rounds) {
    double ranks = (double)judgement->ranks;
    return times >= FEWEST_TIMES &&
           tr_binomial_tail(times, rounds, 1 / ranks) < FALSE_ALARM / ranks;
}

/* A usual capture has three steps, too few for the other tests where the faster ranks vary. Only
 * ranks that take turns being far behind can pass this one by chance. */
static bool is_plainly_late(const struct tr_rank_judgement *judgement,
                            const struct tr_record *record) {
    return judgement->rounds >= FEWEST_TIMES && record->times_standing_out == judgement->rounds &&
           record->lateness >= fmax(PLAIN_LATENESS * judgement->length, 3 * record->deviation) &&
           pow((double)judgement->ranks, (double)judgement->rounds - 1) >= UNBROKEN_RUN_ONE_IN;
}

/* GPU work varies far less than waits do, so a slow GPU shows in it among other delays. */
static void test_work(const struct tr_rounds *table, double errors, double *scratch,
                      struct tr_rank_judgement *judgement) {
    struct middle usual =
                      middle_of_ranks(judgement, table->ranks,
                                      offsetof(struct tr_record, extra[TR_SPENT_WORKING]), scratch),
                  noise = middle_of_ranks(judgement, table->ranks,
                                          offsetof(struct tr_record, work_deviation), scratch);
    double least = fmax(NOTABLE_LATENESS * judgement->length, SPREADS_APART * usual.spread);
    for (struct tr_record *record = judgement->records; record < judgement->records + table->ranks;
         record++) {
        double extra = record->extra[TR_SPENT_WORKING];
        if (record->stands_out || record->rounds < FEWEST_TIMES || record->lateness < extra / 2 ||
            record->least_extra_work < extra / 2 ||
            extra < fmax(least, errors * fmax(noise.value, record->work_deviation) /
                                    sqrt((double)record->rounds)))
            continue;
        record->stands_out = record->is_by_work = true;
        record->most_cost = fmin(record->most_cost, extra + 2 * record->work_deviation);
    }
}

static void test_ranks(const struct tr_rounds *table, double *scratch,
                       struct tr_rank_judgement *judgement) {
    struct middle usual =
        middle_of_ranks(judgement, table->ranks, offsetof(struct tr_record, lateness), scratch);
    double noise =
        middle_of_ranks(judgement, table->ranks, offsetof(struct tr_record, deviation), scratch)
            .value;
    /* A median deviation is worth about half of the ranks that it comes from. */
    size_t freedom = (judgement->rounds - 1) * (judgement->ranks / 2);
    double errors =
        freedom ? tr_student_threshold(FALSE_ALARM / (double)judgement->ranks, freedom) : 0;
    double least = fmax(LEAST_LATENESS * judgement->length, SPREADS_APART * usual.spread);
    double error = noise / sqrt((double)judgement->rounds);
    judgement->threshold = freedom ? fmax(least, errors * error) + SURE_MARGIN * error : 0;
    judgement->is_spread_steady = usual.spread > SPREADS_APART * noise;
    judgement->single_threshold =
        freedom ? errors * noise * sqrt(1 + 1 / (double)judgement->rounds) : 0;
    for (uint32_t rank = (uint32_t)table->ranks; rank--;) {
        struct tr_record *record = &judgement->records[rank];
        judgement->median_rank =
            record->rounds && record->lateness == usual.value ? rank : judgement->median_rank;
        /* Noise with a long tail makes every rank late on average. */
        double lateness = record->lateness - fmax(usual.value, 0);
        record->stands_out =
            record->rounds > 1 && lateness >= least &&
            (lateness >= errors * fmax(noise, record->deviation) / sqrt((double)record->rounds) ||
             (record->times_late >= FEWEST_TIMES &&
              is_too_often(judgement, record->times_slowest, judgement->rounds)) ||
             is_too_often(judgement, record->times_standing_out, judgement->rounds_standing_out) ||
             (table->rounds.items->step && is_plainly_late(judgement, record)));
    }
    test_work(table, errors, scratch, judgement);
}

bool tr_judge_rounds(const struct tr_rounds *table, bool skips_starts,
                     struct tr_rank_judgement *judgement) {
    *judgement = (struct tr_rank_judgement){
        .records = tr_array_new(table->ranks, sizeof *judgement->records)};
    double *scratch = tr_array_new(table->ranks, sizeof *scratch);
    bool done = scratch && judgement->records;
    for (size_t rank = 0; done && rank < table->ranks; rank++)
        find_hiccup(table, skips_starts, rank, &judgement->records[rank]);
    for (size_t i = 0; done && i < table->rounds.count; i++) {
        if (!skips_starts || !table->rounds.items[i].opens_cycle)
            add_round(table, i, scratch, judgement);
    }
    for (size_t rank = 0; done && rank < table->ranks; rank++) {
        struct tr_record *record = &judgement->records[rank];
        double freedom = fmax((double)record->rounds - 1, 1);
        record->deviation = sqrt(fmax(record->deviation, 0) / freedom);
        record->work_deviation = sqrt(fmax(record->work_deviation, 0) / freedom);
        judgement->ranks += record->rounds > 0;
    }
    if (done && judgement->ranks > 1)
        test_ranks(table, scratch, judgement);
    free(scratch);
    return done;
}

bool tr_judge_work(const struct tr_rounds *table, struct tr_rank_judgement *judgement) {
    double *scratch = tr_array_new(table->ranks, sizeof *scratch);
    if (!scratch || judgement->ranks < 2) {
        free(scratch);
        return scratch != NULL;
    }
    struct middle usual =
        middle_of_ranks(judgement, table->ranks, offsetof(struct tr_record, work), scratch);
    double least =
        judgement->ranks < 2 * (size_t)FEWEST_FOR_A_SPREAD ? PLAIN_LATENESS : NOTABLE_LATENESS;
    for (size_t rank = 0; rank < table->ranks; rank++) {
        struct tr_record *record = &judgement->records[rank];
        double extra = record->extra[TR_SPENT_WORKING];
        record->stands_out |=
            record->rounds && record->lateness >= LEAST_LATENESS * judgement->length &&
            (!table->rounds.items->step || record->least_extra_work >= extra / 2) &&
            extra >= fmax(record->lateness / 2,
                          fmax(least * usual.value, 2 * SPREADS_APART * usual.spread));
    }
    free(scratch);
    return true;
}
