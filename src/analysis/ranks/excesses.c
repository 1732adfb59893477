#include "excesses.h"
#include "evidence.h"
#include "tracer/base/sort.h"

enum {
    WORTH_LISTING_ONE_IN = 50
};

/* One rank's time under one key: an op on either side, or a gap. */
struct share {
    uint32_t rank;
    int64_t time;
};

/* One op or gap, and each rank's time in it. */
struct comparison {
    struct tr_excess of;
    bool is_wanted; /* some straggler has enough time in it to be listed */
    TR_VEC(struct share) shares;
};

struct comparer {
    const struct tr_rank_set *job;
    struct tr_straggling *result;
    uint32_t *straggler_of; /* for each rank */
    tr_indexes others;
    int64_t *values; /* one for each of the others */
    struct tr_pool keys;
    TR_VEC(struct comparison) comparisons; /* by id in `keys`, less 1 */
};

/* What an excess must pass to be listed. Only the side of the straggler's cause explains it. */
static int64_t least_excess(const struct tr_straggler *straggler, enum tr_excess_side side) {
    bool is_on_gpu = straggler->cause == TR_MORE_WORK || straggler->cause == TR_SLOWER_GPU;
    return is_on_gpu == (side == TR_GPU_EXCESS) ? straggler->cost / WORTH_LISTING_ONE_IN
                                                : INT64_MAX;
}

/* Only what a straggler has is worth comparing, so stragglers are added first. */
static bool add_share(struct comparer *comparer, uint32_t rank, struct tr_excess of) {
    uint64_t parts[] = {tr_hash(of.name), of.side, of.cause};
    struct tr_str key = {(const char *)parts, sizeof parts};
    uint32_t id = comparer->straggler_of[rank] == TR_NONE ? tr_pool_find(&comparer->keys, key)
                                                          : tr_pool_intern(&comparer->keys, key);
    if (id == TR_NONE)
        return true;
    if (!id || (id > comparer->comparisons.count &&
                !TR_PUSH(&comparer->comparisons, (struct comparison){.of = of})))
        return false;
    struct comparison *comparison = &comparer->comparisons.items[id - 1];
    uint32_t straggler = comparer->straggler_of[rank];
    if (straggler == TR_NONE && !comparison->is_wanted)
        return true;
    size_t count = comparison->shares.count;
    if ((!count || comparison->shares.items[count - 1].rank != rank) &&
        !TR_PUSH(&comparison->shares, ((struct share){rank, 0})))
        return false;
    struct share *share = &comparison->shares.items[comparison->shares.count - 1];
    share->time = tr_capped_sum(share->time, of.time); /* it has one for each profiling cycle */
    comparison->is_wanted =
        comparison->is_wanted ||
        share->time > least_excess(&comparer->result->stragglers.items[straggler], of.side);
    return true;
}

static bool add_rank(struct comparer *comparer, uint32_t place) {
    const struct tr_rank *rank = &comparer->job->ranks[place];
    bool done = true;
    for (size_t i = 0; done && i < rank->ops.count; i++) {
        const struct tr_op_share *op = &rank->ops.items[i];
        done = add_share(comparer, place,
                         (struct tr_excess){.name = tr_pool_text(&rank->texts, op->name),
                                            .side = op->on_host ? TR_HOST_EXCESS : TR_GPU_EXCESS,
                                            .time = op->time});
    }
    for (size_t i = 0; done && i < rank->profile.gaps.count; i++) {
        const struct tr_idle_share *gap = &rank->profile.gaps.items[i];
        done = add_share(comparer, place,
                         (struct tr_excess){tr_pool_text(&rank->texts, gap->name), TR_IDLE_EXCESS,
                                            gap->cause, gap->time, 0});
    }
    return done;
}

static void keep_if_large(struct tr_excesses *list, struct tr_excess excess, int64_t least) {
    for (size_t i = 0; i < TR_MOST_EXCESSES && excess.time - excess.usual > least; i++) {
        struct tr_excess *kept = &list->items[i], smaller = *kept;
        int order = TR_ORDER(excess.time - excess.usual, kept->time - kept->usual);
        if (order > 0 || (!order && tr_str_compare(excess.name, kept->name) < 0)) {
            *kept = excess;
            excess = smaller;
            list->count = TR_MAX(list->count, i + 1);
        }
    }
}

static void offer(struct tr_straggler *straggler, struct tr_excess excess) {
    keep_if_large(excess.side == TR_IDLE_EXCESS ? &straggler->gaps : &straggler->ops, excess,
                  least_excess(straggler, excess.side));
}

static void compare_key(struct comparer *comparer, struct comparison comparison) {
    const struct share *shares = comparison.shares.items;
    size_t count = comparison.shares.count, found = 0;
    for (size_t i = 0; i < count; i++) {
        if (comparer->straggler_of[shares[i].rank] == TR_NONE)
            comparer->values[found++] = TR_MIN(shares[i].time, TR_LARGEST_SHIFT);
    }
    bool is_usual = 2 * found >= comparer->others.count; /* else the median is 0 */
    while (is_usual && found < comparer->others.count)
        comparer->values[found++] = 0;
    comparison.of.usual = is_usual ? tr_median(comparer->values, found) : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t straggler = comparer->straggler_of[shares[i].rank];
        comparison.of.time = shares[i].time;
        if (straggler != TR_NONE)
            offer(&comparer->result->stragglers.items[straggler], comparison.of);
    }
}

static int64_t wait_of(const struct comparer *comparer, uint32_t place) {
    return comparer->result->waits[place].time;
}

int64_t tr_work_time(const struct tr_rank *rank) {
    const struct tr_unions *unions = &rank->unions;
    return TR_MIN(unions->compute.length + (unions->busy.length - unions->compute_or_comm.length),
                  TR_LARGEST_SHIFT);
}

static int64_t work_of(const struct comparer *comparer, uint32_t place) {
    return tr_work_time(&comparer->job->ranks[place]);
}

static int64_t first_work_of(const struct comparer *comparer, uint32_t place) {
    const struct tr_rank *rank = &comparer->job->ranks[place];
    return tr_clamp(tr_common_time(&rank->clock, rank->first_work),
                    (struct tr_bounds){-TR_LARGEST_SHIFT, TR_LARGEST_SHIFT});
}

static int64_t usual(struct comparer *comparer,
                     int64_t (*figure)(const struct comparer *, uint32_t)) {
    for (size_t i = 0; i < comparer->others.count; i++)
        comparer->values[i] = figure(comparer, comparer->others.items[i]);
    return tr_median(comparer->values, comparer->others.count);
}

static bool compare(struct comparer *comparer) {
    int64_t wait = usual(comparer, wait_of), work = usual(comparer, work_of),
            first_work = usual(comparer, first_work_of);
    bool done = true;
    for (size_t i = 0; done && i < comparer->result->stragglers.count; i++) {
        struct tr_straggler *straggler = &comparer->result->stragglers.items[i];
        straggler->less_waiting = TR_MAX(wait - wait_of(comparer, straggler->rank), 0);
        straggler->extra_work = work_of(comparer, straggler->rank) - work;
        straggler->first_work = first_work_of(comparer, straggler->rank) - first_work;
        done = add_rank(comparer, straggler->rank);
    }
    for (size_t i = 0; done && i < comparer->others.count; i++)
        done = add_rank(comparer, comparer->others.items[i]);
    for (size_t i = 0; done && i < comparer->comparisons.count; i++) {
        if (comparer->comparisons.items[i].is_wanted)
            compare_key(comparer, comparer->comparisons.items[i]);
    }
    return done;
}

bool tr_find_excesses(const struct tr_rank_set *job, struct tr_straggling *result) {
    struct comparer comparer = {.job = job,
                                .result = result,
                                .straggler_of = tr_indexes_new(job->count),
                                .values = tr_array_new(job->count, sizeof *comparer.values)};
    bool done = comparer.straggler_of && comparer.values;
    for (uint32_t i = 0; done && i < result->stragglers.count; i++)
        comparer.straggler_of[result->stragglers.items[i].rank] = i;
    for (uint32_t i = 0; done && i < job->count; i++)
        done = comparer.straggler_of[i] != TR_NONE || !result->waits[i].collectives ||
               TR_PUSH(&comparer.others, i);
    done = done && (!result->stragglers.count || !comparer.others.count || compare(&comparer));
    free(comparer.straggler_of);
    free(comparer.others.items);
    free(comparer.values);
    for (size_t i = 0; i < comparer.comparisons.count; i++)
        free(comparer.comparisons.items[i].shares.items);
    free(comparer.comparisons.items);
    tr_pool_free(&comparer.keys);
    return done;
}
