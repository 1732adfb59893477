#include "order.h"

#include "tracer/base/sort.h"

enum {
    NEIGHBOURS = 3,    /* streams may swap the order of a few ends */
    TRIAL_LENGTH = 12, /* of the walk that screens an offset */
    FINALISTS = 6,
    PROBES = 4,

    FAR_SLACKS = 10,
    DRIFT_ONE_IN = 2000,
};

struct guess {
    size_t mine, theirs; /* where it starts; the second is SIZE_MAX for the expected offset */
    int64_t offset;
    double score;
};

struct walk {
    const tr_beats *theirs, *mine;
    struct tr_pairing *pairing; /* NULL while only scoring */
    bool takes_any;             /* and not only the kinds that end together */
    bool is_strict;             /* running at the same time is not enough */
};

static bool is_alike(const struct tr_beat *a, const struct tr_beat *b) {
    if (!a->kind || !b->kind)
        return true;
    bool sizes_may_differ =
        a->kind == TR_ALL_TO_ALL || a->kind >= TR_GATHER || a->elements < 0 || b->elements < 0;
    return a->kind == b->kind && (sizes_may_differ || a->elements == b->elements);
}

/* How far apart they end; -1 if they are unlike, or do not run at the same time. */
static int64_t distance(const struct tr_beat *theirs, const struct tr_beat *mine, int64_t offset,
                        int64_t slack) {
    int64_t apart = llabs(theirs->end - mine->end - offset),
            overlap =
                TR_MIN(theirs->end - mine->start - offset, mine->end + offset - theirs->start);
    /* One that begins as the other ends, and runs on for long, is the next collective. */
    bool is_next = tr_ends_together(mine->kind) && tr_ends_together(theirs->kind) &&
                   overlap < slack && apart > FAR_SLACKS * slack;
    return overlap >= -slack && !is_next && is_alike(theirs, mine) ? apart : -1;
}

static size_t first_from(const tr_beats *beats, int64_t end) {
    size_t low = 0;
    TR_BISECT(low, beats->count, beats->items[low].end < end);
    return low;
}

/* The one of theirs that ends nearest, unless another of mine ends nearer to it. */
static uint32_t partner_of(const struct walk *walk, size_t place, size_t near, int64_t offset,
                           int64_t slack) {
    const struct tr_beat *mine = walk->mine->items, *theirs = walk->theirs->items;
    uint32_t best = TR_NONE;
    int64_t least = INT64_MAX;
    for (size_t i = near - TR_MIN(near, (size_t)NEIGHBOURS);
         i < TR_MIN(near + NEIGHBOURS, walk->theirs->count); i++) {
        int64_t apart = distance(&theirs[i], &mine[place], offset, slack);
        if (apart >= 0 && apart < least && !(walk->is_strict && apart > slack)) {
            best = (uint32_t)i;
            least = apart;
        }
    }
    for (size_t i = place - TR_MIN(place, (size_t)NEIGHBOURS);
         best != TR_NONE && i < TR_MIN(place + NEIGHBOURS + 1, walk->mine->count); i++) {
        int64_t apart = distance(&theirs[best], &mine[i], offset, slack);
        if (apart >= 0 && (apart < least || (apart == least && i < place)))
            return TR_NONE;
    }
    return best;
}

/* Each pair scores up to 1, the more the closer its ends. Ranks nearly always number their steps
 * alike, but that is not held against an offset which their clocks give. */
static double follow(const struct walk *walk, struct guess guess, size_t first, size_t length,
                     bool forward) {
    const tr_beats *theirs = walk->theirs;
    int64_t offset = guess.offset, since = walk->mine->items[guess.mine].end;
    size_t near = first_from(theirs, since + offset);
    double score = 0;
    for (size_t place = first; length-- && place < walk->mine->count;
         place += forward ? 1 : SIZE_MAX) {
        const struct tr_beat *beat = &walk->mine->items[place];
        while (near < theirs->count && theirs->items[near].end < beat->end + offset)
            near++;
        while (near && theirs->items[near - 1].end >= beat->end + offset)
            near--;
        int64_t least_slack = tr_end_slack(beat->on_host);
        int64_t slack = least_slack + llabs(beat->end - since) / DRIFT_ONE_IN;
        uint32_t partner = walk->takes_any || tr_ends_together(beat->kind)
                               ? partner_of(walk, place, near, offset, slack)
                               : TR_NONE;
        if (walk->pairing) {
            walk->pairing->partners[place] = partner;
            walk->pairing->offsets[place] = offset;
        }
        if (partner == TR_NONE)
            continue;
        int64_t residual = theirs->items[partner].end - beat->end - offset;
        int64_t shorter = TR_MIN(beat->end - beat->start,
                                 theirs->items[partner].end - theirs->items[partner].start);
        int64_t usual = least_slack / 2 + (slack - least_slack) / 4 + llabs(shorter) / 20;
        double off = (double)residual / (double)usual;
        int64_t step = theirs->items[partner].step;
        bool in_other_step =
            guess.theirs != SIZE_MAX && step >= 0 && beat->step >= 0 && step != beat->step;
        score += (in_other_step ? 0.6 : 1) / (1 + off * off);
        if (llabs(residual) <= slack) {
            offset += residual / 2;
            since = beat->end;
        }
    }
    return score;
}

static double follow_both_ways(const struct walk *walk, struct guess guess, size_t length) {
    return follow(walk, guess, guess.mine, length, true) +
           follow(walk, guess, guess.mine - 1, length, false);
}

/* Where the work is periodic several offsets fit alike. Preferred is the one at which the captures
 * start together, then the least shift in order; neither outweighs a pair. */
static double with_preference(const struct walk *walk, double score, struct guess guess) {
    const tr_beats *theirs = walk->theirs;
    int64_t period = theirs->items[theirs->count - 1].end / (int64_t)theirs->count;
    double apart = 2 * (double)guess.offset / (double)TR_MAX(period, 1);
    size_t shift =
        guess.mine > guess.theirs ? guess.mine - guess.theirs : guess.theirs - guess.mine;
    return score - 0.5 + 0.5 / (1 + apart * apart) + 0.05 / (double)(1 + shift);
}

static void screen(const struct walk *walk, size_t place, struct guess *finalists) {
    for (size_t i = 0; i < walk->theirs->count; i++) {
        if (!is_alike(&walk->theirs->items[i], &walk->mine->items[place]))
            continue;
        struct guess guess = {place, i, walk->theirs->items[i].end - walk->mine->items[place].end,
                              0};
        guess.score = with_preference(walk, follow_both_ways(walk, guess, TRIAL_LENGTH / 2), guess);
        for (size_t k = 0; k < FINALISTS; k++) {
            struct guess worse = finalists[k];
            if (guess.score > worse.score) {
                finalists[k] = guess;
                guess = worse;
            }
        }
    }
}

static bool is_same_list(const struct tr_beat *a, const struct tr_beat *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_alike(&a[i], &b[i]))
            return false;
    }
    return true;
}

/* An offset that is taken from a pair fits that pair for nothing, so the expected one gets as much.
 */
static struct guess best_guess(const struct walk *walk, const struct tr_pairing *pairing,
                               bool same) {
    const tr_beats *mine = walk->mine, *theirs = walk->theirs;
    struct guess best = {0, SIZE_MAX, pairing->expected, 0};
    double fit = pairing->is_expected ? follow_both_ways(walk, best, SIZE_MAX) : 0;
    best.score = fit > 0.25 ? fit + 1.1 : 0;
    if (pairing->is_known && fit > 0)
        return best;
    for (size_t probe = 0, last = SIZE_MAX; probe < PROBES; probe++) {
        size_t place = (mine->count - 1) * probe / (PROBES - 1);
        while (!walk->takes_any && place + 1 < mine->count &&
               !tr_ends_together(mine->items[place].kind))
            place++;
        if (place == last)
            continue;
        last = place;
        struct guess finalists[FINALISTS + 1] = {0};
        if (same)
            finalists[FINALISTS] =
                (struct guess){place, place, theirs->items[place].end - mine->items[place].end, 1};
        if (!same || best.score < 0.6 * (double)mine->count ||
            (probe + 1 == PROBES && best.theirs == SIZE_MAX &&
             best.score < 0.8 * (double)mine->count))
            screen(walk, place, finalists);
        for (struct guess *guess = finalists; guess <= finalists + FINALISTS; guess++) {
            guess->score =
                guess->score > 0
                    ? with_preference(walk, follow_both_ways(walk, *guess, SIZE_MAX), *guess)
                    : 0;
            best = guess->score > best.score ? *guess : best;
        }
    }
    return best;
}

static bool arrives_unsent(const struct tr_beat *theirs, const struct tr_beat *mine,
                           int64_t offset) {
    return (mine->only_sends && mine->start + offset > theirs->end + tr_end_slack(mine->on_host)) ||
           (mine->only_receives &&
            theirs->start > mine->end + offset + tr_end_slack(mine->on_host));
}

/* Between two pairs, the calls that need not end together are paired if both have the same ones. */
static void fill_between(const tr_beats *theirs, const tr_beats *mine, struct tr_pairing *pairing,
                         size_t from, size_t to) {
    size_t their_from = from ? pairing->partners[from - 1] + 1 : 0,
           their_to = to < mine->count ? pairing->partners[to] : theirs->count;
    for (int writes = 0; writes < 2; writes++) {
        for (size_t i = from, k = their_from;; i++, k++) {
            while (i < to && tr_ends_together(mine->items[i].kind))
                i++;
            while (k < their_to && tr_ends_together(theirs->items[k].kind))
                k++;
            if (i >= to && k >= their_to)
                break;
            if (i >= to || k >= their_to || !is_alike(&mine->items[i], &theirs->items[k]) ||
                arrives_unsent(&theirs->items[k], &mine->items[i], pairing->offsets[i]))
                return;
            pairing->partners[i] = writes ? (uint32_t)k : TR_NONE;
        }
    }
}

static bool keep_one_to_one(const tr_beats *theirs, const tr_beats *mine,
                            struct tr_pairing *pairing) {
    const struct walk by_time = {theirs, mine, NULL, true, false};
    bool *is_taken = tr_array_new(theirs->count, sizeof *is_taken);
    pairing->count = 0;
    for (int last_resort = 0; is_taken && last_resort < 2; last_resort++) {
        for (size_t i = 0; i < mine->count; i++) {
            uint32_t *partner = &pairing->partners[i];
            if (last_resort && (*partner != TR_NONE || tr_ends_together(mine->items[i].kind)))
                continue;
            if (last_resort)
                *partner = partner_of(&by_time, i,
                                      first_from(theirs, mine->items[i].end + pairing->offsets[i]),
                                      pairing->offsets[i], tr_end_slack(mine->items[i].on_host));
            *partner = *partner != TR_NONE && is_taken[*partner] ? TR_NONE : *partner;
            if (*partner != TR_NONE) {
                is_taken[*partner] = true;
                pairing->count++;
            }
        }
    }
    bool done = is_taken != NULL;
    free(is_taken);
    return done;
}

/* Ends on the host are too loose to seek an offset by. So two lists of the same calls are paired as
 * they are if each pair runs together at one offset, and the steps or the clocks agree with that.
 */
static bool pair_as_listed(const tr_beats *theirs, const tr_beats *mine,
                           struct tr_pairing *pairing) {
    int64_t low = INT64_MIN, high = INT64_MAX;
    bool steps_agree = true;
    for (size_t i = 0; i < mine->count; i++) {
        const struct tr_beat *a = &theirs->items[i], *b = &mine->items[i];
        steps_agree &= a->step >= 0 && a->step == b->step;
        low = tr_ends_together(b->kind) ? TR_MAX(low, a->start - b->end) : low;
        high = tr_ends_together(b->kind) ? TR_MIN(high, a->end - b->start) : high;
    }
    bool clocks_agree =
        pairing->is_expected && low <= pairing->expected && pairing->expected <= high;
    if (low == INT64_MIN || low > high || !(steps_agree || clocks_agree))
        return false;
    for (size_t i = 0; i < mine->count; i++) {
        pairing->partners[i] = (uint32_t)i;
        pairing->offsets[i] = clocks_agree ? pairing->expected : low + (high - low) / 2;
    }
    pairing->count = mine->count;
    return true;
}

/* Over PCIe, a collective can end on one rank long before the other. In two lists of the same
 * calls, those in one place that ran at one time are still a pair. */
static void pair_overlapping(const tr_beats *theirs, const tr_beats *mine,
                             struct tr_pairing *pairing) {
    for (size_t i = 0; i < mine->count; i++) {
        const struct tr_beat *a = &theirs->items[i], *b = &mine->items[i];
        if (pairing->partners[i] == TR_NONE && tr_ends_together(b->kind) &&
            a->start < b->end + pairing->offsets[i] && b->start + pairing->offsets[i] < a->end)
            pairing->partners[i] = (uint32_t)i;
    }
}

static size_t count_paired(const tr_beats *mine, const struct tr_pairing *pairing) {
    size_t paired = 0;
    for (size_t i = 0; i < mine->count; i++)
        paired += pairing->partners[i] != TR_NONE;
    return paired;
}

/* No other offset is sought for them: stages repeat the same work, so one would seem to fit. */
static bool are_strangers(const tr_beats *theirs, const tr_beats *mine,
                          struct tr_pairing *pairing) {
    follow_both_ways(&(struct walk){theirs, mine, pairing, false, true},
                     (struct guess){0, SIZE_MAX, pairing->expected, 0}, SIZE_MAX);
    return 2 * count_paired(mine, pairing) < mine->count;
}

bool tr_pair_by_order(const tr_beats *theirs, const tr_beats *mine, struct tr_pairing *pairing) {
    pairing->may_be_strangers = pairing->may_be_strangers && are_strangers(theirs, mine, pairing);
    if (pairing->may_be_strangers)
        return keep_one_to_one(theirs, mine, pairing);
    struct walk walk = {theirs, mine, NULL, true, false};
    for (size_t i = 0; i < mine->count; i++)
        walk.takes_any &= !tr_ends_together(mine->items[i].kind);
    bool same =
        mine->count == theirs->count && is_same_list(mine->items, theirs->items, mine->count);
    if (same && mine->items->on_host && pair_as_listed(theirs, mine, pairing))
        return true;
    struct guess best = best_guess(&walk, pairing, same);
    walk.pairing = pairing;
    double fit = follow_both_ways(&walk, best, SIZE_MAX);
    size_t paired = count_paired(mine, pairing);
    bool by_chance = best.theirs != SIZE_MAX && paired < 2;
    /* Messages need not end together; where most do, that says more than equal counts. */
    bool is_in_step = paired >= 3 && fit > 0.6 * (double)mine->count;
    bool by_count = same && ((walk.takes_any && !is_in_step) || !paired || by_chance);
    for (size_t i = 0; (by_count || by_chance) && i < mine->count; i++)
        pairing->partners[i] = by_count ? (uint32_t)i : TR_NONE;
    if (by_count || by_chance) {
        pairing->count = by_count ? mine->count : 0;
        return true;
    }
    if (same && paired)
        pair_overlapping(theirs, mine, pairing);
    for (size_t from = 0, to = 0; paired && to <= mine->count; to++) {
        if (to < mine->count && pairing->partners[to] == TR_NONE)
            continue;
        fill_between(theirs, mine, pairing, from, to);
        from = to + 1;
    }
    return keep_one_to_one(theirs, mine, pairing);
}
