#include "tracer/analysis/comm_summary.h"

#include "tracer/base/sort.h"

int64_t tr_group_size(const struct tr_rank *rank, const struct tr_call *call, size_t ranks,
                      size_t traces) {
    return tr_is_message(call)                 ? 2
           : call->group_size > 0              ? call->group_size
           : ranks > 1 && 2 * ranks <= traces  ? -1
           : rank->world_size > 0 || ranks > 1 ? TR_MAX(rank->world_size, (int64_t)ranks)
                                               : -1;
}

double tr_bus_factor(enum tr_comm_kind kind, int64_t group_size) {
    double others = (double)(group_size - 1) / (double)group_size;
    return kind == TR_ALL_REDUCE ? 2 * others
           : kind == TR_ALL_GATHER || kind == TR_REDUCE_SCATTER || kind == TR_ALL_TO_ALL ||
                   kind >= TR_GATHER
               ? others
               : 1;
}

int64_t tr_known_wait(const struct tr_rank_set *job, const struct tr_collective *collective,
                      const struct tr_participant *one) {
    bool is_known =
        collective->aligned > 1 && tr_is_aligned(job, one) && tr_call_can_wait(one->call);
    return is_known ? tr_time_in_call(one->call) - collective->transfer : -1;
}

/* The ids in `sizes` and `exposures` are the places of the summary's rows, from 1. */
struct adder {
    struct tr_comm_summary *summary;
    struct tr_pool groups, sizes, exposures;
    size_t traces;
};

/* `call` is the one that says the most about the collective. NULL when memory ran out. */
static struct tr_size_sum *add_collective(struct adder *adder, const struct tr_rank *rank,
                                          const struct tr_call *call, size_t ranks) {
    struct tr_comm_summary *summary = adder->summary;
    struct tr_size_sum fresh = {call->kind, tr_pool_text(&rank->texts, call->group),
                                tr_group_size(rank, call, ranks, adder->traces), call->bytes,
                                .shortest = INT64_MAX};
    int64_t key[] = {fresh.kind, tr_pool_intern(&adder->groups, fresh.group), fresh.group_size,
                     fresh.bytes};
    uint32_t id = tr_pool_intern_key(&adder->sizes, key, sizeof key);
    if (!id || (id > summary->sizes.count && !TR_PUSH(&summary->sizes, fresh)))
        return NULL;
    summary->sizes.items[id - 1].count++;
    return &summary->sizes.items[id - 1];
}

static bool add_call(struct adder *adder, struct tr_size_sum *size, const struct tr_call *call) {
    struct tr_comm_summary *summary = adder->summary;
    int64_t time = tr_time_in_call(call);
    size->calls++;
    size->time = tr_capped_sum(size->time, time);
    size->shortest = TR_MIN(size->shortest, time);
    struct tr_exposed_sum fresh = {size->kind, size->group, call->phase, .calls = 0};
    uint32_t key[] = {fresh.kind, tr_pool_intern(&adder->groups, fresh.group), fresh.phase};
    uint32_t id = tr_pool_intern_key(&adder->exposures, key, sizeof key);
    if (!id || (id > summary->exposures.count && !TR_PUSH(&summary->exposures, fresh)))
        return false;
    struct tr_exposed_sum *sum = &summary->exposures.items[id - 1];
    sum->calls++;
    sum->time = tr_capped_sum(sum->time, time);
    sum->exposed = tr_capped_sum(sum->exposed, call->exposed);
    return true;
}

static int most_time_first(const void *a, const void *b, void *unused) {
    const struct tr_size_sum *x = a, *y = b;
    (void)unused;
    int order = TR_ORDER(y->time, x->time);
    order = order ? order : TR_ORDER(x->kind, y->kind);
    order = order ? order : tr_str_compare(x->group, y->group);
    order = order ? order : TR_ORDER(x->group_size, y->group_size);
    return order ? order : TR_ORDER(x->bytes, y->bytes);
}

static int most_exposed_first(const void *a, const void *b, void *unused) {
    const struct tr_exposed_sum *x = a, *y = b;
    (void)unused;
    int order = TR_ORDER(y->exposed, x->exposed);
    order = order ? order : TR_ORDER(x->kind, y->kind);
    order = order ? order : tr_str_compare(x->group, y->group);
    return order ? order : TR_ORDER(x->phase, y->phase);
}

static bool finish(struct adder *adder) {
    struct tr_comm_summary *summary = adder->summary;
    TR_SORT_ITEMS(summary->sizes, most_time_first, NULL);
    TR_SORT_ITEMS(summary->exposures, most_exposed_first, NULL);
    while (summary->exposures.count &&
           !summary->exposures.items[summary->exposures.count - 1].exposed)
        summary->exposures.count--;
    summary->outside_calls = summary->exposed;
    for (size_t i = 0; i < summary->exposures.count; i++)
        summary->outside_calls -=
            TR_MIN(summary->exposures.items[i].exposed, summary->outside_calls);
    bool done = !adder->groups.failed;
    tr_pool_free(&adder->groups);
    tr_pool_free(&adder->sizes);
    tr_pool_free(&adder->exposures);
    return done;
}

static bool add_matched(struct adder *adder, const struct tr_rank_set *job,
                        const struct tr_collective *collective) {
    const struct tr_participant *best = collective->best_known;
    struct tr_size_sum *size =
        add_collective(adder, &job->ranks[best->rank], best->call, collective->count);
    if (!size)
        return false;
    if (tr_has_transfer(collective)) {
        size->measured++;
        size->transfer = tr_capped_sum(size->transfer, collective->transfer);
    }
    for (size_t i = 0; i < collective->count; i++) {
        int64_t wait = tr_known_wait(job, collective, &collective->ranks[i]);
        size->wait = tr_capped_sum(size->wait, TR_MAX(wait, 0));
        if (!add_call(adder, size, collective->ranks[i].call))
            return false;
    }
    return true;
}

bool tr_sum_job(const struct tr_rank_set *job, struct tr_comm_summary *summary) {
    struct adder adder = {.summary = summary, .traces = job->count};
    bool done = true;
    for (size_t i = 0; i < job->count; i++)
        summary->exposed = tr_capped_sum(summary->exposed, tr_exposed_comm(&job->ranks[i].unions));
    for (size_t i = 0; done && i < job->collectives.count; i++)
        done = add_matched(&adder, job, &job->collectives.items[i]);
    return finish(&adder) && done;
}

bool tr_sum_calls(const struct tr_rank *rank, const struct tr_timeline *timeline,
                  struct tr_comm_summary *summary) {
    struct adder adder = {.summary = summary};
    bool done = true;
    for (size_t i = 0; i < timeline->devices.count; i++)
        summary->exposed =
            tr_capped_sum(summary->exposed, tr_exposed_comm(&timeline->devices.items[i].unions));
    for (size_t i = 0; done && i < rank->calls.count; i++) {
        struct tr_size_sum *size = add_collective(&adder, rank, &rank->calls.items[i], 1);
        done = size && add_call(&adder, size, &rank->calls.items[i]);
    }
    return finish(&adder) && done;
}

void tr_comm_summary_free(struct tr_comm_summary *summary) {
    free(summary->sizes.items);
    free(summary->exposures.items);
}
