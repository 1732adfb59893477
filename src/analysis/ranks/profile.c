#include "kernel_runs.h"
#include "tracer/analysis/rank.h"
#include "tracer/analysis/wall_time.h"
#include "tracer/base/sort.h"
#include "tracer/base/spread.h"

enum {
    RECENT_GAPS = 256
};

struct profiler {
    const struct tr_schedule *schedule;
    const struct tr_device_time *kept;
    struct tr_rank *rank;
    struct tr_wall_time wall; /* of the one device */
    size_t step_tile;         /* the first that ends after the latest idle piece starts */
    struct tr_pool gap_keys;
    struct {
        uint64_t key;
        uint32_t id;
    } recent_gaps[RECENT_GAPS];

    bool failed;
};

static int64_t since_origin(const struct tr_rank *rank, int64_t time) {
    return TR_MIN(TR_MAX(time, rank->origin), rank->origin + TR_LONGEST_RANK) - rank->origin;
}

static bool add_step(struct tr_rank *rank, int64_t start, int64_t end, int64_t number) {
    return TR_PUSH(
        &rank->profile.steps,
        ((struct tr_rank_step){since_origin(rank, start), since_origin(rank, end), number, 0}));
}

/* From 1, in the order of first sight. A few keys take turns, so they are kept at hand. */
static uint32_t gap_id(struct profiler *profiler, uint64_t key) {
    size_t slot = key % RECENT_GAPS;
    if (!profiler->recent_gaps[slot].id || profiler->recent_gaps[slot].key != key) {
        profiler->recent_gaps[slot].key = key;
        profiler->recent_gaps[slot].id = tr_pool_intern_key(&profiler->gap_keys, &key, sizeof key);
    }
    return profiler->recent_gaps[slot].id;
}

static void add_gap(struct profiler *profiler, const struct tr_idle_piece *piece) {
    struct tr_rank *rank = profiler->rank;
    uint32_t place = piece->range ? piece->range : piece->op;
    uint64_t key = (uint64_t)place * TR_CAUSES + piece->cause;
    uint32_t id = gap_id(profiler, key);
    if (id > rank->profile.gaps.count && !profiler->failed) {
        struct tr_str name = tr_text(&profiler->schedule->study->trace, place);
        profiler->failed =
            !TR_PUSH(&rank->profile.gaps,
                     ((struct tr_idle_share){tr_pool_intern(&rank->texts, name), piece->cause, 0}));
    }
    profiler->failed |= !id;
    if (!profiler->failed)
        rank->profile.gaps.items[id - 1].time +=
            since_origin(rank, piece->end) - since_origin(rank, piece->start);
}

static void add_gap_in_step(void *context, const struct tr_idle_piece *piece, int64_t gap) {
    struct profiler *profiler = context;
    const struct tr_tile *steps = profiler->wall.tiles.items;
    size_t count = profiler->wall.tiles.count, *at = &profiler->step_tile;
    (void)gap;
    while (*at < count && steps[*at].end <= piece->start)
        ++*at;
    if (*at < count && steps[*at].start <= piece->start)
        add_gap(profiler, piece);
}

static void sum_parts(const struct tr_tile *parts, size_t part_count, struct tr_tile *tiles,
                      size_t count) {
    for (size_t i = 0, at = 0; i < count; i++) {
        for (; at < part_count && parts[at].start < tiles[i].end; at++) {
            for (size_t cause = 0; parts[at].start >= tiles[i].start && cause < TR_CAUSES; cause++)
                tiles[i].causes[cause] += parts[at].causes[cause];
        }
    }
}

/* Fills the causes of the steps and of `others` in one pass, over the parts between all edges. */
static bool divide_device_time(struct profiler *profiler, struct tr_tile *others, size_t count) {
    struct tr_wall_time *wall = &profiler->wall;
    size_t tiles = wall->tiles.count + count, part_count = 0;
    int64_t *edges = tr_array_new(2 * tiles, sizeof *edges);
    struct tr_tile *parts = edges ? tr_array_new(2 * tiles, sizeof *parts) : NULL;
    if (parts) {
        for (size_t i = 0; i < tiles; i++) {
            const struct tr_tile *tile = i < count ? &others[i] : &wall->tiles.items[i - count];
            edges[2 * i] = tile->start;
            edges[2 * i + 1] = tile->end;
        }
        tr_sort_integers(edges, 2 * tiles);
        for (size_t i = 1; i < 2 * tiles; i++) {
            if (edges[i] > edges[i - 1])
                parts[part_count++] = (struct tr_tile){.start = edges[i - 1], .end = edges[i]};
        }
        tr_divide_time(profiler->schedule, wall->devices.items, parts, part_count,
                       (struct tr_time_listener){add_gap_in_step, profiler, NULL});
        sum_parts(parts, part_count, wall->tiles.items, wall->tiles.count);
        sum_parts(parts, part_count, others, count);
    }
    bool done = parts != NULL;
    free(edges);
    free(parts);
    return done;
}

static bool tile_steps(struct profiler *profiler) {
    const struct tr_schedule *schedule = profiler->schedule;
    const struct tr_device_time *all = schedule->all->devices.items;
    struct tr_wall_time *wall = &profiler->wall;
    while (tr_gpu_order(all->gpu, profiler->kept->gpu))
        all++;
    return TR_PUSH(&wall->devices,
                   ((struct tr_device_wall){.all = all,
                                            .main_thread = tr_main_thread_of(schedule, all)})) &&
           tr_tile_device(schedule, profiler->kept, wall);
}

static bool keep_steps(struct profiler *profiler) {
    const struct tr_schedule *schedule = profiler->schedule;
    const struct tr_wall_time *wall = &profiler->wall;
    struct tr_rank_profile *profile = &profiler->rank->profile;
    for (size_t i = 0; i < wall->tiles.count; i++) {
        const struct tr_tile *tile = &wall->tiles.items[i];
        if (tile->end - tile->start > TR_LONGEST_RANK - profile->wall)
            continue;
        profile->wall += tile->end - tile->start;
        for (size_t cause = 0; cause < TR_CAUSES; cause++)
            profile->causes[cause] += tile->causes[cause];
        if (tile->step != TR_NONE && !add_step(profiler->rank, tile->start, tile->end,
                                               schedule->study->steps.items[tile->step].number))
            return false;
    }
    return !profiler->failed;
}

static int by_end(const void *calls, uint32_t a, uint32_t b) {
    return TR_ORDER(((const struct tr_call *)calls)[a].end, ((const struct tr_call *)calls)[b].end);
}

static void spend(struct tr_call *call, const int64_t *causes) {
    static const enum tr_spending by_limit[TR_LIMITS] = {
        [TR_LIMIT_NONE] = TR_SPENDINGS,           [TR_LIMIT_COMPUTE] = TR_SPENT_WORKING,
        [TR_LIMIT_COPY] = TR_SPENT_WORKING,       [TR_LIMIT_COMMUNICATION] = TR_SPENT_COMMUNICATING,
        [TR_LIMIT_INPUT] = TR_SPENT_ON_INPUT,     [TR_LIMIT_HOST] = TR_SPENT_ON_HOST,
        [TR_LIMIT_DEVICE_GAPS] = TR_SPENT_ON_HOST};
    for (enum tr_cause cause = 0; cause < TR_CAUSES; cause++) {
        enum tr_spending spending = by_limit[tr_limit_of_cause(cause)];
        if (spending != TR_SPENDINGS)
            call->spent[spending] += causes[cause];
    }
}

/* A rank without GPU work is either in its data loader or elsewhere on the host. */
static void divide_host_time(struct profiler *profiler, uint32_t thread, struct tr_tile *tiles,
                             size_t count) {
    struct tr_host_cursor cursor = tr_host_cursor_on(&profiler->schedule->host, thread);
    for (struct tr_tile *tile = tiles; tile < tiles + count; tile++) {
        for (int64_t now = tile->start; now < tile->end;) {
            const struct tr_host_stretch *stretch = tr_host_seek(&cursor, now);
            struct tr_idle_piece piece = {.start = now,
                                          .end = TR_MIN(tr_stretch_end(&cursor), tile->end),
                                          .cause = tr_cause_of_stretch(stretch),
                                          .op = stretch->op,
                                          .range = stretch->range};
            tile->causes[piece.cause] += piece.end - now;
            add_gap(profiler, &piece);
            now = piece.end;
        }
    }
}

/* The steps of a rank without GPU work are its host's. Gives their thread, or 0. */
static uint32_t take_host_steps(struct profiler *profiler) {
    const struct tr_study *study = profiler->schedule->study;
    uint32_t thread = 0;
    for (size_t i = 0; i < study->steps.count; i++) {
        const struct tr_step *step = &study->steps.items[i];
        if (step->pid != profiler->rank->calls.items->start_row.pid ||
            !tr_is_timed(&study->trace, &step->span))
            continue;
        thread = step->span.thread;
        profiler->failed |=
            !add_step(profiler->rank, step->span.start, tr_span_end(&step->span), step->number);
    }
    return thread;
}

/* Ranks leave a collective together, so the time between two ends is as long on every rank. */
static bool divide_time(struct profiler *profiler) {
    struct tr_rank *rank = profiler->rank;
    size_t count = rank->calls.count;
    uint32_t *order = tr_sorted_indexes(count, by_end, rank->calls.items);
    struct tr_tile *tiles = tr_array_new(count, sizeof *tiles);
    bool done = order && tiles, has_work = profiler->kept->count > 0;
    uint32_t thread = has_work || !count ? 0 : take_host_steps(profiler);
    int64_t start = has_work ? since_origin(rank, profiler->wall.tiles.items->start)
                    : rank->profile.steps.count ? rank->profile.steps.items->start
                                                : 0;
    for (size_t i = 0; done && i < count; i++) {
        const struct tr_call *call = &rank->calls.items[order[i]];
        start = i ? start : TR_MIN(start, call->start);
        tiles[i] = (struct tr_tile){.start = rank->origin + start, .end = rank->origin + call->end};
        start = call->end;
    }
    if (done && has_work)
        done = divide_device_time(profiler, tiles, count) && keep_steps(profiler);
    else if (done && count)
        divide_host_time(profiler, thread, tiles, count);
    for (size_t i = 0; done && i < count; i++) {
        struct tr_call *call = &rank->calls.items[order[i]];
        spend(call, tiles[i].causes);
        /* While a host's collective runs, what looks like the host's own time is spent in it. */
        int64_t inside =
            call->on_host
                ? TR_MIN(TR_MAX(call->end - call->start - tiles[i].causes[TR_CAUSE_HOST_COMM], 0),
                         call->spent[TR_SPENT_ON_HOST])
                : 0;
        call->spent[TR_SPENT_ON_HOST] -= inside;
        call->spent[TR_SPENT_COMMUNICATING] += inside;
    }
    free(order);
    free(tiles);
    return done && !profiler->failed;
}

bool tr_profile_rank(const struct tr_schedule *schedule, const struct tr_device_time *device,
                     struct tr_rank *rank) {
    struct profiler profiler = {.schedule = schedule, .kept = device, .rank = rank};
    bool done = (!device->count || tile_steps(&profiler)) && divide_time(&profiler) &&
                tr_list_kernel_runs(schedule->study, &schedule->kept, device, &rank->profile);
    tr_wall_time_free(&profiler.wall);
    tr_pool_free(&profiler.gap_keys);
    return done;
}

bool tr_append_profile(struct tr_rank *rank, const struct tr_rank *later, int64_t shift) {
    struct tr_rank_profile *to = &rank->profile;
    const struct tr_rank_profile *from = &later->profile;
    if (!TR_RESERVE(&to->steps, from->steps.count) || !TR_RESERVE(&to->gaps, from->gaps.count))
        return false;
    for (size_t i = 0; i < from->steps.count; i++) {
        struct tr_rank_step step = from->steps.items[i];
        to->steps.items[to->steps.count++] =
            (struct tr_rank_step){step.start + shift, step.end + shift, step.number, 0};
    }
    for (size_t i = 0; i < from->gaps.count; i++) {
        struct tr_idle_share gap = from->gaps.items[i];
        gap.name = tr_pool_intern(&rank->texts, tr_pool_text(&later->texts, gap.name));
        to->gaps.items[to->gaps.count++] = gap;
    }
    to->wall = tr_capped_sum(to->wall, from->wall);
    for (size_t cause = 0; cause < TR_CAUSES; cause++)
        to->causes[cause] = tr_capped_sum(to->causes[cause], from->causes[cause]);
    return tr_append_kernel_runs(to, from) && !rank->texts.failed;
}

void tr_rank_profile_free(struct tr_rank_profile *profile) {
    free(profile->steps.items);
    free(profile->kernels.items);
    free(profile->gaps.items);
}
