#include "tracer/analysis/drawn_lanes.h"

#include "tracer/analysis/filter.h"

enum {
    SLICES_OF_A_LANE = 4000, /* with one device; several share them */
    FEWEST_SLICES = 1000,
    MOST_HOST_LANES = 3
};

_Static_assert((int)TR_PHASES <= (int)TR_CAUSES, "a slice has a part for each phase");

struct drawer {
    const struct tr_triage *triage;
    tr_lanes *lanes;
    const struct tr_device_wall *device;
    int64_t origin;
    size_t most_slices;
    int64_t grain; /* of the last lane: shorter slices take in their short neighbours */
    bool failed;
};

static bool absorbs(int64_t grain, struct tr_lane_slice *into, const struct tr_lane_slice *next) {
    if (into->end - into->start >= grain || next->end - into->end >= grain)
        return false;
    into->end = next->end;
    into->pieces += next->pieces;
    for (size_t i = 0; i < TR_CAUSES; i++)
        into->parts[i] += next->parts[i];
    into->name = next->longest > into->longest ? next->name : into->name;
    into->longest = TR_MAX(into->longest, next->longest);
    return true;
}

static void coarsen(struct drawer *drawer, struct tr_lane *lane) {
    struct tr_lane_slice *slices = lane->slices.items;
    size_t kept = 1;
    drawer->grain = tr_capped_sum(drawer->grain, drawer->grain / 2 + 500);
    for (size_t i = 1; i < lane->slices.count; i++) {
        if (!absorbs(drawer->grain, &slices[kept - 1], &slices[i]))
            slices[kept++] = slices[i];
    }
    lane->slices.count = kept;
}

static void add_piece(struct drawer *drawer, int64_t start, int64_t end, unsigned part,
                      uint32_t name) {
    if (drawer->failed || end <= start)
        return;
    struct tr_lane *lane = &drawer->lanes->items[drawer->lanes->count - 1];
    struct tr_lane_slice piece = {start - drawer->origin, end - drawer->origin, 1,
                                  .longest = end - start, .name = name},
                         *last = lane->slices.count ? &lane->slices.items[lane->slices.count - 1]
                                                    : NULL;
    piece.parts[part] = end - start;
    if (last && last->pieces == 1 && last->end == piece.start && last->parts[part] &&
        last->name == name) {
        last->end = piece.end;
        last->longest = last->parts[part] = last->end - last->start;
    } else if (!last || !absorbs(drawer->grain, last, &piece)) {
        drawer->failed = !TR_PUSH(&lane->slices, piece);
    }
    while (lane->slices.count > drawer->most_slices)
        coarsen(drawer, lane);
}

static void open_lane(struct drawer *drawer, enum tr_lane_kind kind, uint32_t thread) {
    drawer->grain = 0;
    drawer->failed |= !TR_PUSH(
        drawer->lanes, ((struct tr_lane){kind, drawer->device->all->gpu, .thread = thread}));
}

static const struct tr_tile *tiles_of(const struct drawer *drawer) {
    return drawer->triage->wall.tiles.items + drawer->device->first;
}

static void draw_steps(struct drawer *drawer) {
    const struct tr_tile *tiles = tiles_of(drawer);
    open_lane(drawer, TR_STEP_LANE, 0);
    for (const struct tr_tile *tile = tiles; tile < tiles + drawer->device->count; tile++) {
        if (tile->step != TR_NONE)
            add_piece(drawer, tile->start, tile->end,
                      drawer->triage->study->steps.items[tile->step].batch.phase, tile->step);
    }
}

static void hear_idle(void *drawer, const struct tr_idle_piece *piece, int64_t gap) {
    (void)gap;
    add_piece(drawer, piece->start, piece->end, piece->cause,
              piece->cause == TR_CAUSE_DATA_LOADING || !piece->op ? piece->range : piece->op);
}

static void hear_work(void *context, enum tr_cause cause, int64_t start, int64_t end,
                      uint32_t work) {
    const struct tr_study *study = ((struct drawer *)context)->triage->study;
    uint32_t op = study->attribution.links[work].op;
    add_piece(context, start, end, cause,
              op == TR_NONE ? tr_work_span(study, work)->name
                            : study->trace.ops.items[op].span.name);
}

/* Dividing the time again would count it twice, so it works on copies. */
static void draw_gpu(struct drawer *drawer) {
    struct tr_device_wall device = *drawer->device;
    struct tr_tile *tiles = tr_array_new(device.count, sizeof *tiles);
    drawer->failed |= !tiles;
    for (size_t i = 0; tiles && i < device.count; i++)
        tiles[i] =
            (struct tr_tile){.start = tiles_of(drawer)[i].start, .end = tiles_of(drawer)[i].end};
    open_lane(drawer, TR_GPU_LANE, 0);
    if (tiles)
        tr_divide_time(&drawer->triage->schedule, &device, tiles, device.count,
                       (struct tr_time_listener){hear_idle, drawer, hear_work});
    free(tiles);
}

/* Outside its ops, a thread other than the main one sleeps. */
static void draw_thread(struct drawer *drawer, uint32_t thread) {
    const struct tr_host_activity *host = &drawer->triage->schedule.host;
    const struct tr_tile *tiles = tiles_of(drawer);
    if (!thread || thread >= host->thread_count || !host->threads[thread].stretches.count)
        return;
    struct tr_host_cursor cursor = tr_host_cursor_on(host, thread);
    open_lane(drawer, TR_THREAD_LANE, thread);
    for (const struct tr_tile *tile = tiles; tile < tiles + drawer->device->count; tile++) {
        for (int64_t at = tile->start, end; at < tile->end; at = end) {
            const struct tr_host_stretch *stretch = tr_host_seek(&cursor, at);
            enum tr_cause cause = tr_cause_of_stretch(stretch);
            end = TR_MIN(tr_stretch_end(&cursor), tile->end);
            if (thread == drawer->device->main_thread || !tr_is_untraced(stretch))
                add_piece(drawer, at, end, cause,
                          cause == TR_CAUSE_DATA_LOADING || !stretch->op ? stretch->range
                                                                         : stretch->op);
        }
    }
}

static void draw_host(struct drawer *drawer) {
    const struct tr_schedule *schedule = &drawer->triage->schedule;
    uint32_t place = (uint32_t)(drawer->device->all - schedule->all->devices.items);
    draw_thread(drawer, drawer->device->main_thread);
    for (uint32_t thread = 1, drawn = 1;
         thread < tr_pool_size(&schedule->study->trace.threads) && drawn < MOST_HOST_LANES;
         thread++) {
        if (schedule->device_of_thread[thread] == place && thread != drawer->device->main_thread) {
            draw_thread(drawer, thread);
            drawn++;
        }
    }
}

/* A tile's pieces stand together, from its end back. */
static void draw_path(struct drawer *drawer) {
    const struct tr_critical_path *path = &drawer->triage->path;
    const struct tr_path_piece *pieces = path->pieces.items;
    uint32_t *ends = tr_array_new(drawer->device->count, sizeof *ends);
    drawer->failed |= !ends;
    for (uint32_t i = 0; ends && i < path->pieces.count; i++) {
        size_t tile = pieces[i].tile - drawer->device->first;
        if (tile < drawer->device->count)
            ends[tile] = i + 1;
    }
    open_lane(drawer, TR_PATH_LANE, 0);
    for (size_t tile = 0; ends && tile < drawer->device->count; tile++) {
        for (size_t i = ends[tile]; i-- && pieces[i].tile == drawer->device->first + tile;)
            add_piece(drawer, pieces[i].start, pieces[i].end, pieces[i].kind, pieces[i].name);
    }
    free(ends);
}

bool tr_find_lanes(const struct tr_triage *triage, tr_lanes *lanes) {
    const struct tr_study *study = triage->study;
    size_t count = TR_MIN(triage->wall.devices.count, (size_t)TR_MOST_DRAWN_DEVICES);
    struct drawer drawer = {triage, .lanes = lanes};
    for (size_t i = 0; i < count && !drawer.failed; i++) {
        drawer.device = &triage->wall.devices.items[i];
        drawer.most_slices = TR_MAX(SLICES_OF_A_LANE / count, (size_t)FEWEST_SLICES);
        uint32_t first_work = triage->schedule.all->order.items[drawer.device->all->first];
        drawer.origin =
            tr_window_origin(study, triage->window_origins, tr_work_span(study, first_work));
        draw_steps(&drawer);
        draw_gpu(&drawer);
        draw_host(&drawer);
        draw_path(&drawer);
    }
    return !drawer.failed;
}

void tr_lanes_free(tr_lanes *lanes) {
    for (size_t i = 0; i < lanes->count; i++)
        free(lanes->items[i].slices.items);
    free(lanes->items);
}
