/* Matches the calls that are or may be messages, and record no peer. */
#include "matcher.h"

/* One group's calls, by rank. */
struct stage_list {
    struct tr_call **calls;
    TR_VEC(struct tr_stage) stages;
};

static bool list_stages(const struct tr_matcher *matcher, const struct tr_listed_call *entries,
                        size_t count, struct stage_list *list) {
    bool done = (list->calls = tr_array_new(count, sizeof(struct tr_call *))) != NULL;
    for (size_t i = 0; done && i < count; i++)
        list->calls[i] = entries[i].call;
    for (size_t from = 0, run; done && from < count; from += run) {
        uint32_t rank = entries[from].rank;
        run = tr_run_of_rank(entries, count, from);
        done = TR_PUSH(&list->stages,
                       ((struct tr_stage){&matcher->job->ranks[rank], matcher->clocks[rank],
                                          list->calls + from, run}));
    }
    return done;
}

static bool add_leftovers(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct tr_call *call = entries[i].call;
        if (call->collective == TR_NONE &&
            (call->collective = tr_new_collective(matcher, false)) == TR_NONE)
            return false;
    }
    return true;
}

bool tr_match_without_peers(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                            size_t count) {
    struct stage_list list = {0};
    bool done = list_stages(matcher, entries, count, &list) &&
                (tr_all_take_part(list.stages.items, list.stages.count)
                     ? tr_match_group(matcher, entries, count)
                     : tr_pair_messages(matcher->job, list.stages.items, list.stages.count)) &&
                add_leftovers(matcher, entries, count);
    free(list.calls);
    free(list.stages.items);
    return done;
}

/* The pairs are the job's only collectives so far. Later ones go first, as a start is often odd. */
static bool join_by_messages(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                             size_t count) {
    uint32_t *other_sides = tr_indexes_new(matcher->job->collectives.count);
    for (uint32_t i = (uint32_t)count; other_sides && i--;) {
        if (entries[i].call->collective == TR_NONE)
            continue;
        uint32_t *other = &other_sides[entries[i].call->collective];
        if (*other != TR_NONE)
            tr_join_families(matcher, entries[i].rank, entries[*other].rank,
                             entries[i].call->end - entries[*other].call->end);
        *other = i;
    }
    bool done = other_sides != NULL;
    free(other_sides);
    return done;
}

/* Collectives that come with each micro-batch are those of one stage. If they record no group, they
 * would be matched across stages, at an offset that is not there. So the messages set the clocks
 * first, if three quarters of them can be paired without help. */
bool tr_try_messages_first(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                           size_t count) {
    struct stage_list list = {0};
    bool done = list_stages(matcher, entries, count, &list) &&
                (tr_all_take_part(list.stages.items, list.stages.count) ||
                 tr_pair_messages(matcher->job, list.stages.items, list.stages.count));
    free(list.calls);
    free(list.stages.items);
    matcher->knows_stages = 8 * matcher->job->collectives.count >= 3 * count;
    if (matcher->knows_stages)
        return done && join_by_messages(matcher, entries, count) &&
               add_leftovers(matcher, entries, count);
    matcher->job->collectives.count = 0;
    for (size_t i = 0; i < count; i++) {
        entries[i].call->collective = TR_NONE;
        entries[i].call->kind = entries[i].kind;
    }
    return done;
}
