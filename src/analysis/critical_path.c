#include "tracer/analysis/critical_path.h"

/* Work starts within microseconds of its release, and the device's clock may be that far off the
 * host's. */
enum {
    RELEASE_NS = 20000,
    CLOCK_SLACK_NS = 10000,
    WAKE_UP_NS = 100000,
    LONG_STRETCH_NS = 500000
};

struct walker {
    const struct tr_schedule *schedule;
    struct tr_critical_path *path;
    const uint32_t *awaited; /* NULL if the trace records no event waits */
    uint32_t *visited_in;    /* for each piece of work: the latest tile, plus 1 */
    const struct tr_device_wall *device;
    uint32_t backward_thread; /* of the device, or 0 */
    uint32_t tile;
    int64_t start, now;    /* of the tile, and how far back the walk has come */
    uint32_t work, thread; /* where it is: on that work, or if that is TR_NONE on the thread */
    struct tr_host_cursor main, backward, other;
    bool failed;
};

/* Clocks that disagree could otherwise lead the walk in a circle. */
static bool was_visited(const struct walker *walker, uint32_t work) {
    return walker->visited_in[work] == walker->tile + 1;
}

/* Walks back to `time`, and counts that stretch. */
static void step_back(struct walker *walker, int64_t time, enum tr_path_kind kind, uint32_t name) {
    struct tr_critical_path *path = walker->path;
    int64_t start = TR_MAX(time, walker->start), length = walker->now - start;
    if (length <= 0)
        return;
    path->kinds[kind] = tr_capped_sum(path->kinds[kind], length);
    path->times[kind][name] = tr_capped_sum(path->times[kind][name], length);
    if (kind <= TR_PATH_KERNEL) {
        path->gpu_times[walker->tile] += length;
        path->work_times[walker->work] += length;
    }
    if (path->keeps_pieces) {
        uint32_t thread = walker->work == TR_NONE
                              ? walker->thread
                              : tr_work_span(walker->schedule->study, walker->work)->thread;
        walker->failed |=
            !TR_PUSH(&path->pieces, ((struct tr_path_piece){start, walker->now, kind, name,
                                                            walker->work, thread, walker->tile}));
    }
    walker->now = start;
}

/* What let a piece of work start: other work, or else its launch, or else nothing that is known. */
struct release {
    int64_t time;
    uint32_t work;
};

static void consider(const struct walker *walker, uint32_t work, struct release *best) {
    if (work == TR_NONE || was_visited(walker, work))
        return;
    int64_t end = tr_span_end(tr_work_span(walker->schedule->study, work));
    if (end >= best->time)
        *best = (struct release){end, work};
}

/* A call that waits, or that launched a whole graph, had done its part before it returned. */
static int64_t launched_at(const struct tr_schedule *schedule, uint32_t work) {
    const struct tr_study *study = schedule->study;
    const struct tr_span *call = tr_launch_span(study, work);
    if (!call)
        return INT64_MIN;
    bool is_early = schedule->wait_kinds[study->attribution.links[work].launch] ||
                    call == tr_launch_span(study, schedule->on_stream_before[work]);
    return TR_MIN(is_early ? call->start : tr_span_end(call), tr_work_span(study, work)->start);
}

static struct release release_of(const struct walker *walker, uint32_t work) {
    const struct tr_schedule *schedule = walker->schedule;
    int64_t start = tr_work_span(schedule->study, work)->start;
    struct release best = {launched_at(schedule, work), TR_NONE};
    consider(walker, schedule->on_stream_before[work], &best);
    consider(walker, walker->awaited ? walker->awaited[work] : TR_NONE, &best);
    if (best.time >= start - RELEASE_NS || (walker->awaited && walker->awaited[work] != TR_NONE))
        return best;
    /* Most traces record no event waits, and none does inside a graph. */
    struct release guess = {INT64_MIN, TR_NONE};
    consider(walker, tr_last_ended(schedule, walker->device->all, start), &guess);
    bool is_nearer = guess.time > best.time &&
                     (best.time == INT64_MIN || start - guess.time < guess.time - best.time);
    walker->path->guessed_links += is_nearer;
    return is_nearer ? guess : best;
}

static void walk_work(struct walker *walker) {
    const struct tr_study *study = walker->schedule->study;
    uint32_t work = walker->work, op = study->attribution.links[work].op;
    const struct tr_span *span = tr_work_span(study, work), *call = tr_launch_span(study, work);
    if (work >= 2 * TR_ROWS_AHEAD) { /* the walk goes back through the rows */
        tr_prefetch_launch(&study->trace, &study->attribution, work - 2 * TR_ROWS_AHEAD);
        tr_prefetch_op(&study->trace, &study->attribution, work - 2 * TR_ROWS_AHEAD);
        tr_prefetch_span(TR_SPANS(study->trace.work), work - TR_ROWS_AHEAD);
    }
    walker->visited_in[work] = walker->tile + 1;
    step_back(walker, span->start, op == TR_NONE ? TR_PATH_KERNEL : TR_PATH_OP,
              op == TR_NONE ? span->name : study->trace.ops.items[op].span.name);
    if (walker->now <= walker->start)
        return;
    struct release release = release_of(walker, work);
    bool is_unknown = release.time == INT64_MIN;
    if (release.work == TR_NONE && call) /* the call was running until then */
        release.time = TR_MIN(tr_span_end(call), span->start);
    if (!is_unknown || !walker->device->main_thread)
        step_back(walker, release.time, TR_PATH_GAP, span->name);
    walker->work = release.work;
    walker->thread = call ? call->thread : walker->device->main_thread;
}

/* The work whose end let the thread go on, if the thread is in a wait just before `now`. */
static uint32_t releaser_of_wait(const struct walker *walker, int64_t wait_start) {
    const struct tr_schedule *schedule = walker->schedule;
    for (int64_t slack = CLOCK_SLACK_NS; slack >= 0; slack -= CLOCK_SLACK_NS) {
        uint32_t work = tr_last_ended(schedule, walker->device->all, walker->now + slack);
        const struct tr_span *call = tr_launch_span(schedule->study, work);
        if (work != TR_NONE && !was_visited(walker, work) &&
            tr_span_end(tr_work_span(schedule->study, work)) > wait_start &&
            (!call || call->start < walker->now))
            return work;
    }
    return TR_NONE;
}

/* When the thread was last in an op or a call, at or before the cursor. */
static int64_t last_active(const struct tr_host_cursor *cursor, int64_t now, int64_t since) {
    const struct tr_host_stretch *stretch = cursor->at;
    while (stretch > cursor->first && tr_is_untraced(stretch) && stretch->start > since)
        stretch--;
    return tr_is_untraced(stretch) ? INT64_MIN : stretch == cursor->at ? now : stretch[1].start;
}

static struct tr_host_cursor *cursor_of(struct walker *walker, uint32_t thread) {
    if (thread == walker->device->main_thread || thread == walker->backward_thread)
        return thread == walker->device->main_thread ? &walker->main : &walker->backward;
    struct tr_host_cursor fresh = tr_host_cursor_on(&walker->schedule->host, thread);
    walker->other = fresh.first == walker->other.first ? walker->other : fresh;
    return &walker->other;
}

/* The main thread and autograd's take turns. One that is in nothing waits for the other, if that
 * was active later. */
static uint32_t thread_that_handed_over(struct walker *walker, int64_t idle_since, int64_t *time) {
    uint32_t main = walker->device->main_thread;
    uint32_t other = walker->thread == main ? walker->backward_thread
                     : walker->schedule->host.threads[walker->thread].runs_backward ? main
                                                                                    : 0;
    if (!other)
        return 0;
    struct tr_host_cursor *cursor = cursor_of(walker, other);
    tr_host_seek(cursor, walker->now - 1);
    *time = last_active(cursor, walker->now, TR_MAX(idle_since, walker->start));

    return *time > idle_since ? other : 0;
}

/* Some traces lack their sync calls. A long stretch that ends just after the device ran dry was
 * one. */
static uint32_t releaser_of_hidden_wait(const struct walker *walker,
                                        const struct tr_host_cursor *cursor) {
    const struct tr_schedule *schedule = walker->schedule;
    int64_t now = walker->now, start = cursor->at->start;
    if (now != tr_stretch_end(cursor) || start == INT64_MIN || start > now - LONG_STRETCH_NS ||
        cursor->at->purpose)
        return TR_NONE;
    uint32_t work = tr_last_ended(schedule, walker->device->all, now);
    const struct tr_span *call = tr_launch_span(schedule->study, work);
    if (!call || call->start > start || was_visited(walker, work) ||
        tr_span_end(tr_work_span(schedule->study, work)) <
            now - TR_MIN(WAKE_UP_NS, (now - start) / 20))
        return TR_NONE;
    size_t next = tr_started_before(schedule, walker->device->all,
                                    tr_span_end(tr_work_span(schedule->study, work)));
    call = next < walker->device->all->count
               ? tr_launch_span(schedule->study,
                                schedule->all->order.items[walker->device->all->first + next])
               : NULL;
    if (call && call->start < now) /* more work was queued */
        return TR_NONE;
    walker->path->guessed_links++;
    return work;
}

static void walk_host(struct walker *walker) {
    struct tr_host_cursor *cursor = cursor_of(walker, walker->thread);
    const struct tr_host_stretch *stretch = tr_host_seek(cursor, walker->now - 1);
    uint32_t name = stretch->op ? stretch->op : stretch->range, other = 0;
    int64_t time = stretch->start, handover = 0;
    uint32_t work = stretch->place == TR_IN_WAIT ? releaser_of_wait(walker, stretch->start)
                                                 : releaser_of_hidden_wait(walker, cursor);
    if (work != TR_NONE)
        time = tr_span_end(tr_work_span(walker->schedule->study, work));
    else if (tr_is_untraced(stretch) &&
             (other = thread_that_handed_over(walker, stretch->start, &handover)))
        time = handover;
    step_back(walker, time, TR_PATH_HOST, name);
    walker->work = work;
    walker->thread = other ? other : walker->thread;
}

static void walk_tile(struct walker *walker, const struct tr_tile *tile) {
    const struct tr_schedule *schedule = walker->schedule;
    uint32_t last = tr_last_ended(schedule, walker->device->all, tile->end);
    if (tile->last_work != TR_NONE &&
        tr_span_end(tr_work_span(schedule->study, tile->last_work)) == tile->end)
        last = tile->last_work;
    walker->start = tile->start;
    walker->now = tile->end;
    walker->thread = walker->device->main_thread;
    walker->work = last != TR_NONE && tr_span_end(tr_work_span(schedule->study, last)) == tile->end
                       ? last
                       : TR_NONE;
    while (walker->now > walker->start)
        (walker->work == TR_NONE ? walk_host : walk_work)(walker);
}

static uint32_t backward_thread_of(const struct tr_schedule *schedule,
                                   const struct tr_device_time *device) {
    for (size_t i = 0; i < device->count; i++) {
        const struct tr_span *call =
            tr_launch_span(schedule->study, schedule->all->order.items[device->first + i]);
        if (call && schedule->host.threads[call->thread].runs_backward)
            return call->thread;
    }
    return 0;
}

bool tr_find_critical_path(const struct tr_schedule *schedule, const struct tr_wall_time *wall,
                           struct tr_critical_path *path) {
    const struct tr_trace *trace = &schedule->study->trace;
    uint32_t *awaited = trace->event_waits.count ? tr_find_awaited_work(schedule) : NULL;
    struct walker walker = {.schedule = schedule, .path = path, .awaited = awaited};
    path->gpu_times = tr_array_new(wall->tiles.count, sizeof *path->gpu_times);
    path->work_times = tr_array_new(trace->work.count, sizeof *path->work_times);
    walker.visited_in = tr_array_new(trace->work.count, sizeof *walker.visited_in);
    walker.failed = !path->gpu_times || !path->work_times || !walker.visited_in ||
                    (trace->event_waits.count && !awaited);
    for (size_t kind = 0; kind < TR_PATH_KINDS; kind++)
        walker.failed |=
            !(path->times[kind] = tr_array_new(tr_pool_size(&trace->strings), sizeof(int64_t)));
    for (size_t i = wall->devices.count; !walker.failed && i--;) {
        const struct tr_device_wall *device = walker.device = &wall->devices.items[i];
        walker.backward_thread = backward_thread_of(schedule, device->all);
        walker.main = tr_host_cursor_on(&schedule->host, device->main_thread);
        walker.backward = tr_host_cursor_on(&schedule->host, walker.backward_thread);
        for (size_t k = device->count; k--;) {
            walker.tile = (uint32_t)(device->first + k);
            walk_tile(&walker, &wall->tiles.items[walker.tile]);
        }
    }
    free(awaited);
    free(walker.visited_in);
    return !walker.failed;
}

void tr_critical_path_free(struct tr_critical_path *path) {
    for (size_t kind = 0; kind < TR_PATH_KINDS; kind++)
        free(path->times[kind]);
    free(path->pieces.items);
    free(path->gpu_times);
    free(path->work_times);
}
