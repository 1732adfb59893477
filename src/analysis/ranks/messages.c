#include "messages.h"

#include "evidence.h"
#include "order.h"
#include "tracer/base/sort.h"

enum {
    NEIGHBOURS = 2, /* calls on each side of a time that may be the partner */
    WINDOW = 64,    /* calls that judge an offset */
    PROBES = 4,
    FEWEST_FOR_OFFSET = 4,
    DRIFT_ONE_IN = 5000,
};

/* Two stages, and the middle of the first one's calls, by which offsets are judged. */
struct link {
    const struct tr_stage *from, *to;
    size_t first, last;
    int64_t tolerance; /* between the ends of a message's two sides */
};

/* An offset is added to the times of `from`. Each pair scores up to 1. */
struct fit {
    int64_t offset;
    double score, transfer; /* the second is the mean of each pair's shorter side */
};

static int64_t length_of(const struct tr_call *call) {
    return call->end - call->start;
}

/* Most calls wait, so a short one shows how long a transfer takes. */
static int64_t short_length(const struct tr_stage *stage) {
    int64_t lengths[WINDOW];
    size_t count = TR_MIN(stage->count, (size_t)WINDOW);
    for (size_t i = 0; i < count; i++)
        lengths[i] = length_of(stage->calls[(stage->count - count) / 2 + i]);
    tr_median(lengths, count);
    return lengths[count / 8];
}

static struct link link_of(const struct tr_stage *from, const struct tr_stage *to) {
    size_t count = TR_MIN(from->count, (size_t)WINDOW), first = (from->count - count) / 2;
    return (struct link){from, to, first, first + count,
                         tr_end_slack(from->calls[0]->on_host) +
                             TR_MIN(short_length(from), short_length(to)) / 2};
}

static bool may_be_pair(const struct tr_call *a, const struct tr_call *b) {
    return !(a->sends && b->sends) && !(a->receives && b->receives) &&
           (a->elements < 0 || b->elements < 0 || a->elements == b->elements ||
            a->sends == a->receives);
}

/* As when a stage posts a send and its next receive at once. Either gives the same waits. */
static bool are_twins(const struct tr_call *a, const struct tr_call *b) {
    int64_t slack = tr_end_slack(a->on_host);
    return llabs(a->start - b->start) <= slack && llabs(a->end - b->end) <= slack;
}

/* The call of `stage` that ends with `call`, unless another ends nearly as close. */
static struct tr_call *nearest(const struct tr_stage *stage, const struct tr_call *call,
                               int64_t offset, int64_t tolerance) {
    size_t near = 0;
    TR_BISECT(near, stage->count, stage->calls[near]->end < call->end + offset);
    size_t first = near - TR_MIN(near, (size_t)NEIGHBOURS),
           end = TR_MIN(near + NEIGHBOURS, stage->count);
    struct tr_call *best = NULL;
    int64_t least = tolerance + 1;
    for (size_t i = first; i < end; i++) {
        int64_t apart = llabs(stage->calls[i]->end - call->end - offset);
        if (apart < least && may_be_pair(call, stage->calls[i])) {
            best = stage->calls[i];
            least = apart;
        }
    }
    for (size_t i = first; best && i < end; i++) {
        const struct tr_call *other = stage->calls[i];
        if (llabs(other->end - call->end - offset) / 2 <= least && may_be_pair(call, other) &&
            !are_twins(best, other))
            return NULL;
    }
    return best;
}

static struct tr_call *partner_of(const struct link *link, const struct tr_call *call,
                                  int64_t offset, int64_t tolerance) {
    struct tr_call *partner = nearest(link->to, call, offset, tolerance);
    return partner && nearest(link->from, partner, -offset, tolerance) == call ? partner : NULL;
}

static struct fit fit_at(const struct link *link, int64_t offset) {
    struct fit fit = {.offset = offset};
    size_t pairs = 0;
    for (size_t i = link->first; i < link->last && i - link->first < 4 * pairs + WINDOW / 4; i++) {
        const struct tr_call *call = link->from->calls[i],
                             *partner = partner_of(link, call, offset, link->tolerance);
        if (!partner)
            continue;
        double off = 2 * (double)(partner->end - call->end - offset) / (double)link->tolerance;
        fit.score += 1 / (1 + off * off);
        fit.transfer +=
            ((double)TR_MIN(length_of(call), length_of(partner)) - fit.transfer) / (double)++pairs;
    }
    return fit;
}

/* The side that comes last does not wait. So where two offsets fit alike, the one that pairs two
 * long waits is wrong. */
static bool clearly_beats(struct fit a, struct fit b) {
    return b.score < 0.75 * a.score || (a.score > 0.9 * b.score && b.transfer > 2 * a.transfer);
}

/* Tries each offset that makes one of a few calls end with any of the other stage's. The first
 * pass finds the best. The second says whether it beats all that give those calls other partners.
 */
static bool search(const struct link *link, struct fit *best) {
    size_t count = TR_MIN(link->last - link->first, (size_t)PROBES);
    struct tr_call **probes = link->from->calls + (link->first + link->last - count) / 2;
    for (int checks = 0; checks < 2; checks++) {
        for (struct tr_call **probe = probes; probe < probes + count; probe++) {
            const struct tr_call *partner = partner_of(link, *probe, best->offset, link->tolerance);
            for (size_t i = 0; i < link->to->count; i++) {
                const struct tr_call *other = link->to->calls[i];
                if (!may_be_pair(*probe, other) || (checks && other == partner))
                    continue;
                struct fit fit = fit_at(link, other->end - (*probe)->end);
                if (checks && !clearly_beats(*best, fit))
                    return false;
                if (!checks && (clearly_beats(fit, *best) ||
                                (fit.score > best->score && !clearly_beats(*best, fit))))
                    *best = fit;
            }
        }
    }
    return true;
}

static struct fit fit_of_clocks(const struct link *link) {
    const struct tr_stage *from = link->from, *to = link->to;
    struct fit known = {0}, shared = {0};
    if (from->clock.family == to->clock.family)
        known = fit_at(link, from->clock.shift - to->clock.shift);
    if (from->rank->has_wall_clock && to->rank->has_wall_clock)
        shared = fit_at(link, tr_within_range(from->rank->epoch - to->rank->epoch));
    return shared.score > known.score ? shared : known;
}

static double share_of(const struct link *link, struct fit fit) {
    return fit.score / (double)(link->last - link->first);
}

/* The offset that the clocks give stands unless another is clearly better, and the only such. A
 * stage with two partners would match the next one's calls at a wrong offset, so none is sought. */
static bool find_offset(const struct link *link, bool has_one_partner, struct fit *found) {
    struct fit given = *found = fit_of_clocks(link), best = given;
    if (share_of(link, given) >= 0.75)
        return true;
    bool is_unique = search(link, &best);
    if (best.score < FEWEST_FOR_OFFSET || !clearly_beats(best, given))
        return share_of(link, given) >= 0.3;
    if (!has_one_partner)
        return !is_unique && share_of(link, given) >= 0.4;
    *found = best;
    return is_unique && share_of(link, best) >= 0.4;
}

static bool join(struct tr_rank_set *job, struct tr_call *a, struct tr_call *b) {
    if (!TR_PUSH(&job->collectives, (struct tr_collective){0}))
        return false;
    a->collective = b->collective = (uint32_t)job->collectives.count - 1;
    a->kind = b->kind = TR_SEND_RECV;
    return true;
}

/* From the middle outwards, following the clocks as they drift. */
static bool pair_by_ends(struct tr_rank_set *job, const struct link *link, int64_t middle_offset) {
    size_t middle = link->from->count / 2;
    for (int forward = 0; forward < 2; forward++) {
        int64_t offset = middle_offset, since = link->from->calls[middle]->end;
        for (size_t i = forward ? middle : middle - 1; i < link->from->count;
             i += forward ? 1 : SIZE_MAX) {
            struct tr_call *call = link->from->calls[i];
            struct tr_call *partner = partner_of(
                link, call, offset, link->tolerance + llabs(call->end - since) / DRIFT_ONE_IN);
            if (!partner || partner->collective != TR_NONE)
                continue;
            if (!join(job, call, partner))
                return false;
            offset += (partner->end - call->end - offset) / 4;
            since = call->end;
        }
    }
    return true;
}

static size_t next_call(const struct tr_stage *stage, size_t place, bool sends) {
    while (place < stage->count &&
           !(sends ? stage->calls[place]->sends : stage->calls[place]->receives))
        place++;
    return place;
}

/* A send may end in a buffer, long before its receive. If one stage receives just what the other
 * sends, in the same steps, their order pairs them. Without a `job`, it only says if that is so. */
static bool pair_by_order(struct tr_rank_set *job, const struct tr_stage *sender,
                          const struct tr_stage *receiver) {
    for (size_t i = 0, k = 0;; i++, k++) {
        i = next_call(sender, i, true);
        k = next_call(receiver, k, false);
        if (i == sender->count || k == receiver->count)
            return i == sender->count && k == receiver->count;
        struct tr_call *send = sender->calls[i], *receive = receiver->calls[k];
        bool is_paired = send->collective != TR_NONE || receive->collective != TR_NONE;
        if (job ? !is_paired && !join(job, send, receive)
                : !may_be_pair(send, receive) || send->step != receive->step ||
                      send->collective != receive->collective)
            return false;
    }
}

static void drop_paired(struct tr_stage *stage) {
    size_t kept = 0;
    for (size_t i = 0; i < stage->count; i++) {
        if (stage->calls[i]->collective == TR_NONE)
            stage->calls[kept++] = stage->calls[i];
    }
    stage->count = kept;
}

/* Order is trusted only where no third stage can be the peer. */
static bool pair_stages(struct tr_rank_set *job, struct tr_stage *from, struct tr_stage *to,
                        bool has_one_partner, bool are_alone) {
    struct link link = link_of(from, to);
    struct fit fit;
    bool only_sends = has_one_partner && next_call(from, 0, false) == from->count;
    bool done = !find_offset(&link, has_one_partner, &fit) || pair_by_ends(job, &link, fit.offset);
    if (done && (are_alone || only_sends) && pair_by_order(NULL, from, to))
        done = pair_by_order(job, from, to);
    if (done && are_alone && pair_by_order(NULL, to, from))
        done = pair_by_order(job, to, from);
    drop_paired(from);
    drop_paired(to);
    return done;
}

static bool has_fewer_calls(const struct tr_stage *a, const struct tr_stage *b) {
    return 5 * a->count < 4 * b->count;
}

/* How many ranks on the next stage is. The first stage has one neighbour, and so fewer calls than
 * the second, or it starts otherwise. Ranks that are like the first are copies of its stage, as
 * under tensor parallelism. */
static size_t stride_of(const struct tr_stage *stages, size_t count) {
    size_t copies = 1;
    while (copies < count && !has_fewer_calls(stages, &stages[copies]) &&
           stages[copies].calls[0]->sends == stages->calls[0]->sends)
        copies++;
    return copies < count && count % copies == 0 ? copies : 1;
}

bool tr_all_take_part(const struct tr_stage *stages, size_t count) {
    size_t most = 0, stride = stride_of(stages, count);
    for (size_t i = 0; i < count; i++) {
        most = stages[i].count > stages[most].count ? i : most;
        for (size_t k = 0; k < stages[i].count; k++) {
            if (stages[i].calls[k]->kind)
                return false;
        }
    }
    if (count <= 2 && (count < 2 || stages->calls[0]->members || stages->rank->world_size <= 2))
        return 5 * TR_MIN(stages->count, stages[count - 1].count) > 3 * stages[most].count;
    /* A stage shares about half of its calls with each neighbour. */
    const struct tr_stage *next = &stages[(most + stride) % count],
                          *previous = &stages[(most + count - stride) % count];
    struct link link = link_of(&stages[most], next->count >= previous->count ? next : previous);
    struct fit fit = fit_of_clocks(&link);
    if (share_of(&link, fit) < 0.3) {
        if (has_fewer_calls(stages, &stages[most]) &&
            has_fewer_calls(&stages[count - 1], &stages[most]))
            return false;
        search(&link, &fit);
    }
    size_t pairs = 0;
    for (size_t i = link.first; i < link.last; i++)
        pairs += partner_of(&link, link.from->calls[i], fit.offset, link.tolerance) != NULL;
    return 3 * pairs > 2 * (link.last - link.first);
}

/* The stages `first`, `first + stride` and so on. The last may send to the first again. */
static bool pair_chain(struct tr_rank_set *job, struct tr_stage *stages, size_t count, size_t first,
                       size_t stride) {
    const struct tr_stage *start = &stages[first];
    bool has_group = start->calls[0]->members || start->calls[0]->group_size > 0;
    bool are_alone =
        count == 2 * stride && (has_group || start->rank->world_size <= (int64_t)count);
    bool has_one_partner = are_alone || has_fewer_calls(start, start + stride);
    size_t had = start->count;
    bool is_unbroken = true;
    for (size_t i = first; i < count; i += stride) {
        bool closes_ring = i + stride >= count;
        struct tr_stage *from = &stages[i], *to = &stages[closes_ring ? first : i + stride];
        size_t left = from->count;
        bool is_last_stage = 4 * left <= had;
        bool is_next = closes_ring
                           ? i > first + stride && is_unbroken
                           : has_group || to->rank->number - from->rank->number == (int64_t)stride;
        had = to->count;
        if (is_next && to->count && !is_last_stage &&
            !pair_stages(job, from, to, has_one_partner && !closes_ring, are_alone))
            return false;
        has_one_partner = has_one_partner && (is_last_stage || 3 * from->count < left);
        is_unbroken &= 4 * from->count < 3 * left;
    }
    return true;
}

bool tr_pair_messages(struct tr_rank_set *job, struct tr_stage *stages, size_t count) {
    size_t stride = stride_of(stages, count);
    bool done = true;
    for (size_t first = 0; done && count > 1 && first < stride; first++)
        done = pair_chain(job, stages, count, first, stride);
    return done;
}
