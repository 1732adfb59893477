/* Finds which calls of different ranks are one collective. */
#include "matcher.h"
#include "tracer/base/sort.h"

/* The peer's number, or -1. Without a record, it is known only in a group of two. */
static int64_t peer_of(const struct tr_rank_set *job, size_t place, const struct tr_call *call) {
    if (call->peer == TR_NEXT_PEER || call->peer == TR_PREVIOUS_PEER)
        return job->ranks[(place + (call->peer == TR_NEXT_PEER ? 1 : job->count - 1)) % job->count]
            .number;
    bool only_one = job->count == 2 && job->ranks[place].world_size <= 2;
    return call->peer >= 0 ? call->peer : only_one ? job->ranks[1 - place].number : -1;
}

/* Messages are matched in order for each sender and receiver. */
static bool add_entry(struct tr_matcher *matcher, uint32_t place, struct tr_call *call) {
    const struct tr_rank *rank = &matcher->job->ranks[place];
    int64_t key[] = {tr_pool_intern(&matcher->texts, tr_pool_text(&rank->texts, call->group)),
                     tr_pool_intern(&matcher->texts, tr_pool_text(&rank->texts, call->members)),
                     call->group_size,
                     -1,
                     -1,
                     0};
    bool is_message = tr_is_message(call);
    bool lacks_peer =
        call->may_be_message || (is_message && peer_of(matcher->job, place, call) < 0);
    key[5] = lacks_peer;
    if (is_message && !lacks_peer) {
        key[3 + call->receives] = rank->number;
        key[3 + call->sends] = peer_of(matcher->job, place, call);
        call->sequence = -1;
    }
    uint32_t id = tr_pool_intern_key(&matcher->groups, key, sizeof key);
    if (!id || (id > matcher->group_sizes.count && !TR_PUSH(&matcher->group_sizes, 0)))
        return false;
    matcher->group_sizes.items[id - 1] +=
        tr_ends_together(call->kind) && !is_message && !lacks_peer;
    return TR_PUSH(&matcher->entries,
                   ((struct tr_listed_call){id - 1, place, call, call->kind, lacks_peer}));
}

/* The largest group goes first, since its offsets guide the others. */
static int by_group_rank_and_end(const void *a, const void *b, void *sizes) {
    const struct tr_listed_call *x = a, *y = b;
    int order = TR_ORDER(((uint32_t *)sizes)[y->group], ((uint32_t *)sizes)[x->group]);
    order = order ? order : TR_ORDER(x->group, y->group);
    order = order ? order : TR_ORDER(x->rank, y->rank);
    order = order ? order : TR_ORDER(x->call->end, y->call->end);
    return order ? order : TR_ORDER(x->call, y->call);
}

uint32_t tr_new_collective(struct tr_matcher *matcher, bool by_sequence) {
    struct tr_rank_set *job = matcher->job;
    return TR_PUSH(&job->collectives, (struct tr_collective){.by_sequence = by_sequence})
               ? (uint32_t)job->collectives.count - 1
               : TR_NONE;
}

static int by_end(const void *a, const void *b, void *unused) {
    const struct tr_beat *x = a, *y = b;
    (void)unused;
    return x->end != y->end ? TR_ORDER(x->end, y->end) : TR_ORDER(x->id, y->id);
}

void tr_join_families(struct tr_matcher *matcher, uint32_t first, uint32_t other, int64_t offset) {
    struct tr_rough_clock *clocks = matcher->clocks, old = clocks[other];
    int64_t change = clocks[first].shift + offset - old.shift;
    for (size_t i = 0; old.family != clocks[first].family && i < matcher->job->count; i++) {
        if (clocks[i].family == old.family)
            clocks[i] = (struct tr_rough_clock){tr_within_range(clocks[i].shift + change),
                                                clocks[first].family};
    }
}

/* Several kernels of one call have one number, and are told apart by their order. */
static bool match_by_sequence(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                              size_t count) {
    for (size_t i = 0, nth = 0; i < count; i++) {
        struct tr_call *call = entries[i].call;
        nth = i && entries[i - 1].rank == entries[i].rank &&
                      entries[i - 1].call->sequence == call->sequence
                  ? nth + 1
                  : 0;
        int64_t key[] = {entries[i].group, call->sequence, call->kind, (int64_t)nth};
        uint32_t id = tr_pool_intern_key(&matcher->sequences, key, sizeof key);
        if (!id || (id > matcher->sequenced.count &&
                    ((call->collective = tr_new_collective(matcher, true)) == TR_NONE ||
                     !TR_PUSH(&matcher->sequenced, entries[i]))))
            return false;
        const struct tr_listed_call *first = &matcher->sequenced.items[id - 1];
        call->collective = first->call->collective;
        if (tr_ends_together(call->kind))
            tr_join_families(matcher, first->rank, entries[i].rank, first->call->end - call->end);
    }
    return true;
}

static bool lacks_group(const struct tr_listed_call *entry) {
    const struct tr_call *call = entry->call;
    return !call->group && !call->members && call->group_size <= 0;
}

/* `theirs` is on the clock of the rank `first`, and gains what only this rank has. */
static bool match_rank(struct tr_matcher *matcher, uint32_t first,
                       const struct tr_listed_call *entries, size_t count) {
    const struct tr_rank *rank = &matcher->job->ranks[entries->rank],
                         *lead = &matcher->job->ranks[first];
    struct tr_rough_clock own = matcher->clocks[entries->rank];
    struct tr_pairing pairing = {.is_known = own.family == matcher->clocks[first].family,
                                 .partners = tr_indexes_new(count),
                                 .offsets = tr_array_new(count, sizeof(int64_t))};
    pairing.may_be_strangers = pairing.is_known && matcher->knows_stages && lacks_group(entries);
    pairing.is_expected = pairing.is_known || (rank->has_wall_clock && lead->has_wall_clock);
    pairing.expected = tr_within_range(pairing.is_known ? own.shift - matcher->clocks[first].shift
                                       : pairing.is_expected ? rank->epoch - lead->epoch
                                                             : 0);
    bool done = pairing.partners && pairing.offsets;
    matcher->mine.count = 0;
    for (size_t i = 0; done && i < count; i++) {
        const struct tr_call *call = entries[i].call;
        enum tr_comm_kind kind = call->sends != call->receives ? TR_SEND_RECV : call->kind;
        done = TR_PUSH(&matcher->mine,
                       ((struct tr_beat){call->start, call->end, call->elements, call->step, kind,
                                         0, call->sends > call->receives,
                                         call->receives > call->sends, call->on_host}));
    }
    size_t known = matcher->theirs.count;
    done = done && (!known || tr_pair_by_order(&matcher->theirs, &matcher->mine, &pairing));
    for (size_t i = 0; done && i < count; i++) {
        struct tr_beat beat = matcher->mine.items[i];
        if (pairing.partners[i] != TR_NONE) {
            struct tr_beat *partner = &matcher->theirs.items[pairing.partners[i]];
            entries[i].call->collective = partner->id;
            partner->kind = partner->kind ? partner->kind : beat.kind;
            if (tr_ends_together(beat.kind))
                tr_join_families(matcher, first, entries->rank, pairing.offsets[i]);
            continue;
        }
        beat.start += tr_within_range(pairing.offsets[i]);
        beat.end += tr_within_range(pairing.offsets[i]);
        entries[i].call->collective = beat.id = tr_new_collective(matcher, false);
        done = beat.id != TR_NONE && ((known && !pairing.count && !pairing.may_be_strangers) ||
                                      TR_PUSH(&matcher->theirs, beat));
    }
    if (matcher->theirs.count > known)
        TR_SORT_ITEMS(matcher->theirs, by_end, NULL);
    free(pairing.partners);
    free(pairing.offsets);
    return done;
}

/* The rank with the most calls leads, so that one that lost most of them misleads nobody. In a
 * pipeline the first leads, so that each rank finds its own stage or a neighbour before it. */
bool tr_match_group(struct tr_matcher *matcher, const struct tr_listed_call *entries,
                    size_t count) {
    size_t lead = 0, most = 0;
    bool numbered = true, keeps_first = matcher->knows_stages && lacks_group(entries);
    for (size_t i = 0; i < count; i++)
        numbered &= entries[i].call->sequence >= 0;
    if (numbered)
        return match_by_sequence(matcher, entries, count);
    for (size_t from = 0, run; from < count && !(from && keeps_first); from += run) {
        run = tr_run_of_rank(entries, count, from);
        lead = run > most ? from : lead;
        most = TR_MAX(most, run);
    }
    matcher->theirs.count = 0;
    bool done = match_rank(matcher, entries[lead].rank, entries + lead, most);
    for (size_t from = 0, run; done && from < count; from += run) {
        run = tr_run_of_rank(entries, count, from);
        done = from == lead || match_rank(matcher, entries[lead].rank, entries + from, run);
    }
    return done;
}

static size_t end_of_group(const struct tr_matcher *matcher, size_t from) {
    const struct tr_listed_call *entries = matcher->entries.items;
    size_t to = from;
    while (to < matcher->entries.count && entries[to].group == entries[from].group)
        to++;
    return to;
}

static bool match_groups(struct tr_matcher *matcher) {
    const struct tr_listed_call *entries = matcher->entries.items;
    size_t count = matcher->entries.count, ungrouped = 0, messages = 0;
    for (size_t i = 0; i < count; i++)
        ungrouped +=
            lacks_group(&entries[i]) && !entries[i].lacks_peer && !tr_is_message(entries[i].call);
    while (messages < count && !(entries[messages].lacks_peer && lacks_group(&entries[messages])))
        messages++;
    size_t sides = end_of_group(matcher, messages) - messages;
    bool done = !sides || 4 * ungrouped < sides ||
                tr_try_messages_first(matcher, entries + messages, sides);
    for (size_t from = 0, to; done && from < count; from = to) {
        to = end_of_group(matcher, from);
        if (from != messages || !matcher->knows_stages)
            done = entries[from].lacks_peer
                       ? tr_match_without_peers(matcher, entries + from, to - from)
                       : tr_match_group(matcher, entries + from, to - from);
    }
    return done;
}

static bool list_participants(struct tr_rank_set *job, size_t calls) {
    struct tr_participant *next = job->participants = tr_array_new(calls, sizeof *next);
    for (int fills = 0; next && fills < 2; fills++) {
        for (size_t i = 0; fills && i < job->collectives.count; i++) {
            struct tr_collective *collective = &job->collectives.items[i];
            collective->best_known = collective->ranks = next;
            next += collective->count;
            collective->count = 0;
        }
        for (uint32_t rank = 0; rank < job->count; rank++) {
            for (size_t i = 0; i < job->ranks[rank].calls.count; i++) {
                const struct tr_call *call = &job->ranks[rank].calls.items[i];
                struct tr_collective *collective = &job->collectives.items[call->collective];
                size_t place = collective->count++;
                if (!fills)
                    continue;
                collective->ranks[place] = (struct tr_participant){rank, call};
                const struct tr_call *best = collective->best_known->call;
                if ((call->kind && !best->kind) || call->bytes > best->bytes)
                    collective->best_known = &collective->ranks[place];
            }
        }
    }
    return job->participants != NULL;
}

bool tr_match_collectives(struct tr_rank_set *job) {
    struct tr_matcher matcher = {.job = job,
                                 .clocks = tr_array_new(job->count, sizeof *matcher.clocks)};
    bool done = matcher.clocks != NULL;
    for (uint32_t rank = 0; done && rank < job->count; rank++) {
        matcher.clocks[rank].family = rank;
        for (size_t i = 0; done && i < job->ranks[rank].calls.count; i++)
            done = add_entry(&matcher, rank, &job->ranks[rank].calls.items[i]);
    }
    if (done)
        TR_SORT_ITEMS(matcher.entries, by_group_rank_and_end, matcher.group_sizes.items);
    done = done && match_groups(&matcher) && !matcher.texts.failed &&
           list_participants(job, matcher.entries.count);
    tr_pool_free(&matcher.texts);
    tr_pool_free(&matcher.groups);
    tr_pool_free(&matcher.sequences);
    free(matcher.group_sizes.items);
    free(matcher.sequenced.items);
    free(matcher.entries.items);
    free(matcher.clocks);
    free(matcher.theirs.items);
    free(matcher.mine.items);
    return done;
}

void tr_rank_set_free(struct tr_rank_set *job) {
    free(job->collectives.items);
    free(job->participants);
    free(job->warnings.items);
}
