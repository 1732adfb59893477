#include "tracer/analysis/causes.h"

#include "tracer/base/sort.h"

static const struct {
    const char *name;
    enum tr_limit limit;
} causes[TR_CAUSES] = {
    {"compute", TR_LIMIT_COMPUTE},
    {"communication", TR_LIMIT_COMMUNICATION},
    {"copy", TR_LIMIT_COPY},
    {"data_loading", TR_LIMIT_INPUT},
    {"allocator", TR_LIMIT_HOST},
    {"compilation", TR_LIMIT_HOST},
    {"python", TR_LIMIT_HOST},
    {"op_dispatch", TR_LIMIT_HOST},
    {"launch_calls", TR_LIMIT_HOST},
    {"sync", TR_LIMIT_HOST},
    {"kernel_gaps", TR_LIMIT_DEVICE_GAPS},
    {"profiler", TR_LIMIT_NONE},
    {"unknown", TR_LIMIT_NONE},
    {"unrecorded_work", TR_LIMIT_NONE},
    {"other_device", TR_LIMIT_NONE},
    {"no_requests", TR_LIMIT_NONE},
    {"host_comm", TR_LIMIT_COMMUNICATION},
};

const char *tr_cause_name(enum tr_cause cause) {
    return causes[cause].name;
}

enum tr_limit tr_limit_of_cause(enum tr_cause cause) {
    return causes[cause].limit;
}

const char *tr_limit_name(enum tr_limit limit) {
    static const char *const names[TR_LIMITS] = {NULL,    "compute", "communication", "copy",
                                                 "input", "host",    "device_gaps"};
    return names[limit];
}

enum tr_cause tr_cause_of_stretch(const struct tr_host_stretch *stretch) {
    static const enum tr_cause by_purpose[TR_HOST_PURPOSES] = {
        [TR_FOR_COMPILING] = TR_CAUSE_COMPILATION,
        [TR_FOR_ALLOCATING] = TR_CAUSE_ALLOCATOR,
        [TR_FOR_LOADING_DATA] = TR_CAUSE_DATA_LOADING};
    return stretch->purpose ? by_purpose[stretch->purpose]
                            : (enum tr_cause)(TR_CAUSE_PYTHON + stretch->place);
}

static const struct tr_span *first_launch(const struct tr_schedule *schedule,
                                          const struct tr_device_time *device, bool or_backward) {
    for (size_t i = 0; i < device->count; i++) {
        const struct tr_span *launch =
            tr_launch_span(schedule->study, schedule->all->order.items[device->first + i]);
        if (launch && (or_backward || !schedule->host.threads[launch->thread].runs_backward))
            return launch;
    }
    return NULL;
}

void tr_steps_of_device(const struct tr_schedule *schedule, const struct tr_device_time *device,
                        size_t *first, size_t *end) {
    const struct tr_study *study = schedule->study;
    const struct tr_span *launch = first_launch(schedule, device, true);
    int64_t pid = launch ? tr_trace_thread(&study->trace, launch->thread).pid : 0;
    size_t count = launch ? study->steps.count : 0;
    *first = 0;
    TR_BISECT(*first, count, study->steps.items[*first].pid < pid);
    *end = *first;
    TR_BISECT(*end, count, study->steps.items[*end].pid == pid);
}

uint32_t tr_main_thread_of(const struct tr_schedule *schedule,
                           const struct tr_device_time *device) {
    size_t first, end;
    tr_steps_of_device(schedule, device, &first, &end);
    const struct tr_span *span = first < end ? &schedule->study->steps.items[first].span
                                             : first_launch(schedule, device, false);
    return span ? span->thread : 0;
}

/* Whether the process launched something after `before`, and before `end`, that was never recorded.
 */
static bool hides_work(const struct tr_schedule *schedule, const struct tr_span *before,
                       int64_t end) {
    const struct tr_trace *trace = &schedule->study->trace;
    size_t count = before ? schedule->study->unrecorded.count : 0, at = 0;
    TR_BISECT(at, count,
              tr_process_time_order(trace, &trace->launches.items[schedule->unrecorded[at]].span,
                                    before) <= 0);
    const struct tr_span *hidden =
        at < count ? &trace->launches.items[schedule->unrecorded[at]].span : NULL;
    return hidden && tr_process_of(trace, hidden) == tr_process_of(trace, before) &&
           hidden->start < end;
}

static void follow(struct tr_gap_walk *walk, size_t which, uint32_t thread) {
    if (walk->threads[which] != thread || !walk->cursors[which].at)
        walk->cursors[which] = tr_host_cursor_on(&walk->schedule->host, thread);
    walk->threads[which] = thread;
}

void tr_enter_gap(struct tr_gap_walk *walk, uint32_t before, uint32_t after, int64_t start,
                  int64_t end) {
    const struct tr_study *study = walk->schedule->study;
    const struct tr_span *earlier = tr_launch_span(study, before),
                         *launch = tr_launch_span(study, after);
    walk->at = walk->host_end = start;
    walk->end = end;
    walk->rest = TR_CAUSE_KERNEL_GAPS;
    walk->idle_rest = TR_IDLE_BETWEEN_KERNELS;
    walk->process =
        tr_process_of(&study->trace, tr_work_span(study, after == TR_NONE ? before : after));
    if (!walk->schedule->has_launches[walk->process]) {
        walk->rest = TR_CAUSE_UNKNOWN;
        walk->idle_rest = TR_IDLE_UNKNOWN;
    } else if (after != TR_NONE && !launch) {
        walk->rest = TR_CAUSE_UNKNOWN;
    } else if ((after == TR_NONE && study->trace.partial) ||
               hides_work(walk->schedule, earlier, launch ? launch->start : end)) {
        walk->rest = TR_CAUSE_UNRECORDED;
        walk->idle_rest = TR_IDLE_UNRECORDED;
    } else if (!launch ||
               launch != earlier) { /* a graph's call may still run while its kernels do */
        walk->host_end = launch ? TR_MIN(tr_span_end(launch), end) : end;
        follow(walk, 0, launch ? launch->thread : walk->main_thread);
        follow(walk, 1, walk->main_thread);
        /* The gap may be cut by a step's end, and is judged whole. */
        struct tr_interval idle = {before == TR_NONE ? start
                                                     : tr_span_end(tr_work_span(study, before)),
                                   launch ? launch->start : end, walk->process};
        walk->lull = tr_wait_for_requests(walk->schedule, idle);
    }
}

/* gloo runs on threads of its own. Another thread has waited for it if its next move comes as the
 * collective ends, or within a quarter of the wait after that. If not, the result is never reached.
 */
static struct tr_interval awaited_host_comm(const struct tr_gap_walk *walk,
                                            const struct tr_host_cursor *cursor, int64_t now) {
    enum {
        CLOSING_NS = 500000 /* its range may outlast the wait by this much */
    };
    const struct tr_interval never = {INT64_MAX, INT64_MAX, walk->process};
    struct tr_interval comm =
        tr_next_interval(&walk->schedule->host.host_comms, walk->process, now);
    int64_t next_move = tr_stretch_end(cursor);
    bool is_busy = cursor->at->op &&
                   !tr_str_find(tr_text(&walk->schedule->study->trace, cursor->at->op), "c10d");
    if (comm.start >= next_move || is_busy)
        return never;
    if (next_move == INT64_MAX) /* it has made its last */
        return comm;
    int64_t slack = (TR_MIN(comm.end, next_move) - TR_MAX(comm.start, cursor->at->start)) / 4;
    return next_move - slack <= comm.end && comm.end - TR_MIN(slack, CLOSING_NS) <= next_move
               ? comm
               : never;
}

/* Within the interval, the piece has another cause. It ends at the interval's next edge. */
static void overrule(struct tr_idle_piece *piece, struct tr_interval interval,
                     enum tr_cause cause) {
    bool is_within = interval.start <= piece->start;
    piece->end = TR_MIN(piece->end, is_within ? interval.end : interval.start);
    piece->cause = is_within ? cause : piece->cause;
}

bool tr_next_idle_piece(struct tr_gap_walk *walk, struct tr_idle_piece *piece) {
    static const enum tr_idle_cause by_place[TR_HOST_PLACES] = {TR_IDLE_PYTHON, TR_IDLE_DISPATCH,
                                                                TR_IDLE_LAUNCH, TR_IDLE_SYNC};
    int64_t now = walk->at;
    if (now >= walk->end)
        return false;
    *piece = (struct tr_idle_piece){now, walk->end, walk->rest, walk->idle_rest, 0, 0, 0};
    if (now < walk->host_end) {
        const struct tr_host_stretch *own = tr_host_seek(&walk->cursors[0], now), *blamed = own;
        struct tr_interval pause =
            tr_next_interval(&walk->schedule->host.profiler_pauses, walk->process, now);
        int64_t end = TR_MIN(walk->host_end, TR_MIN(tr_stretch_end(&walk->cursors[0]),
                                                    pause.start > now ? pause.start : pause.end));
        uint32_t range = own->range;
        /* Autograd's thread, or a helper, has nothing to do until the main thread hands over. */
        if (walk->threads[0] != walk->threads[1]) {
            const struct tr_host_stretch *main = tr_host_seek(&walk->cursors[1], now);
            end = TR_MIN(end, tr_stretch_end(&walk->cursors[1]));
            blamed = main->purpose == TR_FOR_LOADING_DATA ||
                             (tr_is_untraced(own) && main->place != TR_IN_WAIT)
                         ? main
                         : own;
            range = main->range ? main->range : range;
        }
        enum tr_cause cause = pause.start <= now ? TR_CAUSE_PROFILER : tr_cause_of_stretch(blamed);
        *piece = (struct tr_idle_piece){
            now, end, cause, by_place[own->place], walk->threads[blamed != own], blamed->op, range};
        if (cause >= TR_CAUSE_PYTHON && cause <= TR_CAUSE_SYNC && now < walk->lull.end)
            overrule(piece, walk->lull, TR_CAUSE_NO_REQUESTS);
        if (walk->schedule->host.host_comms.count &&
            (piece->cause == TR_CAUSE_PYTHON || piece->cause == TR_CAUSE_DISPATCH))
            overrule(piece, awaited_host_comm(walk, &walk->cursors[blamed != own], now),
                     TR_CAUSE_HOST_COMM);
        if (piece->cause == TR_CAUSE_SYNC) /* this device is idle, so one that is busy is another */
            overrule(piece, tr_next_interval(&walk->schedule->shared_busy, walk->process, now),
                     TR_CAUSE_OTHER_DEVICE);
    }
    walk->at = piece->end;
    return true;
}
