/* Whether the ranks take turns being slow. */
#include "judge.h"

/* Host-bound ranks drift apart by up to this much of the time that their GPUs idle. */
#define JITTER_OF_IDLE (2.0 / 3)

/* Where every GPU waits for its host, the ranks drift apart and catch up for free. */
static bool is_jitter_of_hosts(const struct tr_rank_judge *judge) {
    const struct tr_rank_profile *usual = &judge->job->ranks[judge->all.median_rank].profile;
    double idle = 0, behind = 0, rounds = (double)judge->rounds->rounds.count;
    for (enum tr_cause cause = 0; cause < TR_CAUSES; cause++)
        idle += tr_limit_of_cause(cause) == TR_LIMIT_HOST ? (double)usual->causes[cause] : 0;
    for (size_t i = 0; i < judge->rounds->rounds.count; i++) {
        const struct tr_standing *latest = NULL;
        for (size_t rank = 0; rank < judge->job->count; rank++) {
            const struct tr_standing *standing = tr_standing_in(judge->rounds, i, rank);
            latest = standing->is_known && (!latest || standing->lateness > latest->lateness)
                         ? standing
                         : latest;
        }
        if (latest && tr_most_of(latest->extra) != TR_SPENT_ON_HOST)
            return false;
        behind += latest ? latest->lateness / rounds : 0;
    }
    return usual->wall && behind / judge->all.length < JITTER_OF_IDLE * idle / (double)usual->wall;
}

bool tr_takes_turns(const struct tr_rank_judge *judge) {
    const struct tr_rank_judgement *all = &judge->all;
    size_t most = 0;
    for (size_t rank = 0; rank < judge->job->count; rank++)
        most = TR_MAX(most, all->records[rank].times_standing_out);
    return !judge->design.is_pipeline && all->rounds_standing_out >= TR_ENOUGH_STEPS &&
           2 * all->rounds_standing_out >= all->rounds &&
           3 * most <= 2 * all->rounds_standing_out && !is_jitter_of_hosts(judge);
}
