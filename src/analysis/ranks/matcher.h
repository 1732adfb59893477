/* What matching works on: every call of a job, by group, rank and end. */
#ifndef TRACER_ANALYSIS_RANKS_MATCHER_H
#define TRACER_ANALYSIS_RANKS_MATCHER_H

#include "messages.h"
#include "order.h"

struct tr_listed_call {
    uint32_t group, rank;
    struct tr_call *call;
    enum tr_comm_kind kind; /* as recorded */
    bool lacks_peer;        /* it is or may be a message, and nothing says with whom */
};

struct tr_matcher {
    struct tr_rank_set *job;
    struct tr_pool texts, groups, sequences;
    tr_indexes group_sizes;
    TR_VEC(struct tr_listed_call) sequenced; /* the first with each id in `sequences`, less 1 */
    TR_VEC(struct tr_listed_call) entries;
    struct tr_rough_clock *clocks;
    tr_beats theirs, mine;
    bool knows_stages; /* messages were paired first, and gave the families of clocks */
};

/* How many entries from `from` on are of one rank. */
static inline size_t tr_run_of_rank(const struct tr_listed_call *entries, size_t count,
                                    size_t from) {
    size_t to = from;
    while (to < count && entries[to].rank == entries[from].rank)
        to++;
    return to - from;
}

/* TR_NONE when memory ran out. */
uint32_t tr_new_collective(struct tr_matcher *matcher, bool by_sequence);
/* Notes that `offset` takes the times of the rank `other` to those of `first`. */
void tr_join_families(struct tr_matcher *matcher, uint32_t first, uint32_t other, int64_t offset);

/* These take one group's entries, and are false when memory ran out. */
bool tr_match_group(struct tr_matcher *matcher, const struct tr_listed_call *entries, size_t count);
bool tr_match_without_peers(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                            size_t count);
/* Before any other group. It sets `knows_stages`, or leaves all as it was. */
bool tr_try_messages_first(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                           size_t count);

#endif
