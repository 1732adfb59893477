#include "tracer/analysis/wall_time.h"

#include "tracer/base/sort.h"

/* Moves through one device's time, and charges it to the tiles. */
struct sweep {
    struct tr_device_wall *device;
    struct tr_tile *tile, *end; /* the first that is not done, and one past the last */
    struct tr_gap_walk walk;
    struct tr_time_listener listener;
};

/* Keeps what the findings need to know of idle time. */
struct idle_tally {
    struct tr_wall_time *wall;
    int64_t longest_pieces[TR_CAUSES];
};

/* The next tile that overlaps the time from `*start` to `end`. Moves `*start` into it. */
static struct tr_tile *tile_in(struct sweep *sweep, int64_t *start, int64_t end) {
    while (sweep->tile < sweep->end &&
           (sweep->tile->end <= *start || sweep->tile->end == sweep->tile->start))
        sweep->tile++;
    if (*start >= end || sweep->tile == sweep->end || sweep->tile->start >= end)
        return NULL;
    *start = TR_MAX(*start, sweep->tile->start);
    return sweep->tile;
}

static void charge_busy(struct sweep *sweep, enum tr_cause cause, int64_t start, int64_t end,
                        uint32_t work) {
    for (struct tr_tile *tile; (tile = tile_in(sweep, &start, end));
         start = TR_MIN(end, tile->end)) {
        tile->causes[cause] += TR_MIN(end, tile->end) - start;
        if (sweep->listener.hear_work)
            sweep->listener.hear_work(sweep->listener.context, cause, start, TR_MIN(end, tile->end),
                                      work);
    }
}

static void tally_piece(void *context, const struct tr_idle_piece *piece, int64_t gap) {
    struct idle_tally *tally = context;
    struct tr_wall_time *wall = tally->wall;
    int64_t length = piece->end - piece->start;
    if (piece->cause >= TR_CAUSE_PYTHON && piece->cause <= TR_CAUSE_LAUNCH) {
        wall->host_idle_by_range[piece->range] =
            tr_capped_sum(wall->host_idle_by_range[piece->range], length);
        int64_t *sum =
            gap >= TR_LONG_HOST_GAP_NS ? &wall->long_host_gaps : &wall->short_idle_by_op[piece->op];
        *sum = tr_capped_sum(*sum, length);
    }
    if (piece->cause == TR_CAUSE_KERNEL_GAPS && length >= TR_LONG_KERNEL_GAP_NS)
        wall->long_kernel_gaps = tr_capped_sum(wall->long_kernel_gaps, length);
    if (length > tally->longest_pieces[piece->cause]) {
        tally->longest_pieces[piece->cause] = length;
        wall->culprits[piece->cause] =
            piece->cause == TR_CAUSE_DATA_LOADING || !piece->op ? piece->range : piece->op;
    }
}

static void charge_gap(struct sweep *sweep, uint32_t before, uint32_t after, int64_t start,
                       int64_t end) {
    struct tr_gap gap = {.work = after, .work_before = before}, *longest = sweep->device->longest;
    for (struct tr_tile *tile; (tile = tile_in(sweep, &start, end));
         start = TR_MIN(end, tile->end)) {
        struct tr_idle_piece piece;

        tr_enter_gap(&sweep->walk, before, after, start, TR_MIN(end, tile->end));
        while (tr_next_idle_piece(&sweep->walk, &piece)) {
            tile->causes[piece.cause] += piece.end - piece.start;
            if (sweep->listener.hear)
                sweep->listener.hear(sweep->listener.context, &piece, sweep->walk.end - start);
        }
        gap.start = gap.length ? gap.start : start;
        if (gap.start + gap.length == start) /* a filter may leave out tiles between */
            gap.length += TR_MIN(end, tile->end) - start;
    }
    if (gap.length > longest[1].length) {
        longest[1] = gap.length > longest[0].length ? longest[0] : gap;
        longest[0] = gap.length > longest[0].length ? gap : longest[0];
    }
}

static void divide_device(const struct tr_schedule *schedule, struct sweep *sweep) {
    const struct tr_device_time *device = sweep->device->all;
    int64_t now = INT64_MIN, ends[] = {INT64_MIN, INT64_MIN, INT64_MIN}, /* by class */
        last_end = INT64_MIN;
    uint32_t last = TR_NONE, enders[TR_COUNT(ends)] = {0};
    for (size_t i = 0; i <= device->count && sweep->tile < sweep->end; i++) {
        tr_prefetch_work(schedule->study, &schedule->all->order, device->first + i);
        uint32_t row = i < device->count ? schedule->all->order.items[device->first + i] : TR_NONE;
        const struct tr_span *span = row == TR_NONE ? NULL : tr_work_span(schedule->study, row);
        int64_t next = span ? span->start : INT64_MAX;
        for (unsigned class = 0; class < TR_COUNT(ends); class ++) {
            int64_t until = TR_MIN(ends[class], next);
            if (until > now) {
                charge_busy(sweep, (enum tr_cause) class, now, until, enders[class]);
                now = until;
            }
        }
        if (next > now)
            charge_gap(sweep, last, row, now, next);
        now = next;
        if (span) {
            uint8_t class = schedule->all->classes[device->first + i];
            enders[class] = tr_span_end(span) > ends[class] ? row : enders[class];
            ends[class] = TR_MAX(ends[class], tr_span_end(span));
            last = tr_span_end(span) >= last_end ? row : last;
            last_end = TR_MAX(last_end, tr_span_end(span));
        }
    }
}

void tr_divide_time(const struct tr_schedule *schedule, struct tr_device_wall *device,
                    struct tr_tile *tiles, size_t count, struct tr_time_listener listener) {
    divide_device(schedule,
                  &(struct sweep){device,
                                  tiles,
                                  tiles + count,
                                  {.schedule = schedule, .main_thread = device->main_thread},
                                  listener});
}

bool tr_find_wall_time(const struct tr_schedule *schedule, struct tr_wall_time *wall) {
    const struct tr_device_time *all = schedule->all->devices.items;
    struct idle_tally tally = {.wall = wall};
    size_t names = tr_pool_size(&schedule->study->trace.strings);
    wall->host_idle_by_range = tr_array_new(names, sizeof(int64_t));
    wall->short_idle_by_op = tr_array_new(names, sizeof(int64_t));
    if (!wall->host_idle_by_range || !wall->short_idle_by_op)
        return false;
    for (size_t i = 0; i < schedule->kept.devices.count; i++) {
        while (tr_gpu_order(all->gpu, schedule->kept.devices.items[i].gpu))
            all++;
        if (!TR_PUSH(&wall->devices,
                     ((struct tr_device_wall){.all = all,
                                              .main_thread = tr_main_thread_of(schedule, all)})) ||
            !tr_tile_device(schedule, &schedule->kept.devices.items[i], wall))
            return false;
        struct tr_device_wall *device = &wall->devices.items[i];
        tr_divide_time(schedule, device, wall->tiles.items + device->first, device->count,
                       (struct tr_time_listener){tally_piece, &tally, NULL});
    }
    for (size_t i = 0; i < wall->tiles.count; i++) {
        wall->total =
            tr_capped_sum(wall->total, wall->tiles.items[i].end - wall->tiles.items[i].start);
        for (size_t cause = 0; cause < TR_CAUSES; cause++)
            wall->causes[cause] =
                tr_capped_sum(wall->causes[cause], wall->tiles.items[i].causes[cause]);
    }
    return tr_compare_steps(schedule->study, wall) && tr_count_repeats(schedule, wall);
}

void tr_wall_time_free(struct tr_wall_time *wall) {
    free(wall->devices.items);
    free(wall->tiles.items);
    free(wall->host_idle_by_range);
    free(wall->short_idle_by_op);
}
