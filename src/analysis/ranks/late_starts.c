/* Finds the ranks that are late once, at the start of a capture. */
#include "judge.h"

/* Shares of a step, or of the capture if it has none. */
#define LEAST_LATE_START 0.05
#define LEAST_LONE_LATE_START 0.10 /* where nothing shows the noise */
/* Ranks that start nearly as late as the last are named with it. */
#define NEARLY_AS_LATE 0.8

/* The most that any rank is late in a later round, beyond its own habit. */
static double largest_hiccup(const struct tr_rounds *table,
                             const struct tr_rank_judgement *settled) {
    double largest = 0;
    for (size_t i = 0; i < table->rounds.count; i++) {
        for (size_t rank = 0; !table->rounds.items[i].opens_cycle && rank < table->ranks; rank++) {
            const struct tr_standing *standing = tr_standing_in(table, i, rank);
            largest = standing->is_known
                          ? fmax(largest, standing->lateness - settled->records[rank].lateness)
                          : largest;
        }
    }
    return largest;
}

/* Where compute hides the first waits, a late start shows only at the end of the step. */
static double late_start_of(const struct tr_rank_judge *judge, uint32_t rank) {
    double arrival = 0, cost = 0;
    for (size_t i = 0; i < judge->starts.rounds.count; i++) {
        const struct tr_standing *standing = tr_standing_in(&judge->starts, i, rank);
        arrival += standing->is_known ? fmax(standing->later_arrival, 0) : 0;
    }
    for (size_t i = 0; i < judge->rounds->rounds.count; i++) {
        const struct tr_standing *standing = tr_standing_in(judge->rounds, i, rank);
        if (standing->is_known &&
            (judge->rounds->rounds.items[i].opens_cycle || !judge->steps.rounds.count))
            cost += standing->lateness - standing->passed_on;
    }
    return fmin(arrival, cost);
}

bool tr_find_late_starts(struct tr_rank_judge *judge, const bool *recurs) {
    bool has_steps = judge->steps.rounds.count > 0,
         is_fine = judge->fine[true].records && judge->settled.rounds < 2;
    const struct tr_rank_judgement *noise = is_fine ? &judge->fine[true] : &judge->settled;
    double length = has_steps ? judge->all.length : judge->all.length * (double)judge->all.rounds,
           latest = 0;
    double least =
        fmax((noise->rounds > 1 ? LEAST_LATE_START : LEAST_LONE_LATE_START) * length,
             fmax(noise->single_threshold,
                  2 * largest_hiccup(is_fine ? &judge->stretches : judge->rounds, noise)));
    for (uint32_t rank = 0; rank < judge->job->count; rank++)
        latest = fmax(latest, recurs[rank] ? 0 : late_start_of(judge, rank));
    for (uint32_t rank = 0; rank < judge->job->count; rank++) {
        double lateness = recurs[rank] ? 0 : late_start_of(judge, rank);
        /* A rank that is about as late afterwards did not just start late. */
        if (lateness > fmax(least, NEARLY_AS_LATE * latest) &&
            lateness > 2 * noise->records[rank].lateness &&
            !TR_PUSH(&judge->result->stragglers,
                     ((struct tr_straggler){.rank = rank,
                                            .cause = TR_LATE_START,
                                            .cost = tr_whole_time(lateness),
                                            .explained = tr_whole_time(lateness)})))
            return false;
    }
    return true;
}
