#include "tracer/analysis/health.h"

#include "tracer/analysis/captures.h"
#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"

#include <inttypes.h>

#define LEGITIMATE_OVERLAP_NS INT64_C(1000000)
/* A clock whose first reading after 0 is this late did not start at 0. */
#define DISTANT_CLOCK_NS INT64_C(10000000000)
enum {
    MOST_UNATTRIBUTED_PERCENT = 10
};

struct checkup {
    const struct tr_trace *trace;
    const struct tr_attribution *attribution;
    const tr_steps *steps;
    const bool *left_out;
    tr_indexes *unrecorded;
    tr_warnings *warnings;
};

/* The driver's call within a runtime call has an id of its own, and the work has only one. */
static bool shares_a_launch(const struct checkup *checkup, uint32_t launch) {
    const tr_indexes *used = &checkup->attribution->used_launches;
    const struct tr_launch *launches = checkup->trace->launches.items;
    const struct tr_span *span = &launches[launch].span;
    size_t low = 0;
    TR_BISECT(low, used->count,
              tr_starts_by(&launches[used->items[low]].span, span->thread, span->start));
    for (size_t i = low ? low - 1 : 0; i <= low && i < used->count; i++) {
        const struct tr_launch *other = &launches[used->items[i]];
        if (other->is_driver != launches[launch].is_driver && other->span.thread == span->thread &&
            other->span.start < tr_span_end(span) && span->start < tr_span_end(&other->span))
            return true;
    }
    return false;
}

static bool check_launches(const struct checkup *checkup) {
    const struct tr_trace *trace = checkup->trace;
    struct tr_launch_kinds kinds;
    tr_captures captures = {0};
    bool done = tr_launch_kinds_init(&kinds, trace);
    bool sought_captures = false;
    uint64_t kernels = 0, graphs = 0;
    for (uint32_t i = 0; done && i < trace->launches.count; i++) {
        tr_prefetch_span(TR_SPANS(trace->launches), (size_t)i + TR_ROWS_AHEAD);
        if (checkup->attribution->launch_has_work[i])
            continue;
        enum tr_launch_kind kind = tr_launch_kind(&kinds, i);
        if ((kind != TR_LAUNCHES_KERNEL && kind != TR_LAUNCHES_GRAPH) ||
            shares_a_launch(checkup, i))
            continue;
        done = sought_captures || tr_find_captures(&kinds, &captures);
        sought_captures = true;
        if (done && tr_capture_at(trace, &captures, &trace->launches.items[i].span) == TR_NONE) {
            ++*(kind == TR_LAUNCHES_GRAPH ? &graphs : &kernels);
            done = TR_PUSH(checkup->unrecorded, i);
        }
    }
    free(captures.items);
    tr_launch_kinds_free(&kinds);
    if (trace->counter_ranges) /* which explain them, and have a warning of their own */
        return done;
    return done &&
           tr_warn(checkup->warnings, "launch_without_work", kernels,
                   "no GPU work was recorded for %" PRIu64 " kernel launch%s, so GPU time is too "
                   "low; the profiler's buffer may have filled, or it stopped before they ran",
                   kernels, kernels == 1 ? "" : "es") &&
           tr_warn(checkup->warnings, "replay_without_work", graphs,
                   "no GPU work was recorded for %" PRIu64 " graph replay%s, so GPU time is too "
                   "low; record fewer steps, or run without graphs",
                   graphs, tr_plural(graphs));
}

static bool check_counter_ranges(const struct checkup *checkup) {
    uint64_t ranges = checkup->trace->counter_ranges;
    return tr_warn(
        checkup->warnings, "counter_ranges", ranges,
        "the profiler measured hardware counters in %" PRIu64 " range%s instead of timing "
        "kernels, so GPU time lacks those kernels, and launches may be slowed; for times, "
        "record again without profiler_metrics",
        ranges, tr_plural(ranges));
}

/* Calling step() as the last thing before the profiler stops leaves a stub of a step. */
static bool is_closing_stub(const struct checkup *checkup, size_t index) {
    const struct tr_step *step = &checkup->steps->items[index];
    if (!index || step[-1].pid != step->pid ||
        (index + 1 < checkup->steps->count && step[1].pid == step->pid) ||
        step->span.duration >= step[-1].span.duration / 10)
        return false;
    for (size_t i = 0; i < checkup->trace->ops.count; i++) {
        const struct tr_span *op = &checkup->trace->ops.items[i].span;
        if (op->start > step->span.start && op->start < tr_span_end(&step->span) &&
            tr_process_of(checkup->trace, op) == tr_process_of(checkup->trace, &step->span))
            return false;
    }
    return true;
}

static bool check_steps(const struct checkup *checkup) {
    const struct tr_trace *trace = checkup->trace;
    const tr_indexes *used = &checkup->attribution->used_launches;
    const tr_steps *steps = checkup->steps;
    if (!steps->count || !used->count)
        return true;
    bool *has_work = tr_array_new(steps->count, sizeof *has_work);
    if (!has_work)
        return false;
    uint32_t step = TR_NONE;
    for (size_t i = 0; i < used->count; i++) {
        if (i + TR_ROWS_AHEAD < used->count)
            tr_prefetch_span(TR_SPANS(trace->launches), used->items[i + TR_ROWS_AHEAD]);
        step = tr_step_near(trace, steps, &trace->launches.items[used->items[i]].span, step);
        if (step != TR_NONE)
            has_work[step] = true;
    }
    uint64_t empty = 0;
    int64_t first = 0;
    for (size_t i = 0; i < steps->count; i++) {
        if (!has_work[i] && !is_closing_stub(checkup, i) && !empty++)
            first = steps->items[i].number;
    }
    free(has_work);
    return tr_warn(checkup->warnings, "step_without_work", empty,
                   "%" PRIu64 " of %zu steps launched no recorded GPU work, the first being step "
                   "%" PRId64 ", so averages per step are too low",
                   empty, steps->count, first);
}

static bool check_overlaps(const struct checkup *checkup) {
    const struct tr_trace *trace = checkup->trace;
    uint32_t *order = tr_timeline_order(trace, TR_SPANS(trace->work));
    if (!order)
        return false;
    uint64_t count = 0;
    int64_t worst = 0;
    for (size_t i = 1; i < trace->work.count; i++) {
        const struct tr_work *work = &trace->work.items[order[i - 1]];
        const struct tr_work *next = &trace->work.items[order[i]];
        if (work->span.thread != next->span.thread || work->stream != next->stream ||
            work->device != next->device || !tr_is_timed(trace, &work->span) ||
            !tr_is_timed(trace, &next->span) || !next->span.duration)
            continue;
        if (!trace->traits.has_framework_ops &&
            work->kind == TR_MEMCPY) /* its engine is not recorded */
            continue;
        int64_t overlap = work->span.duration - (next->span.start - work->span.start);
        count += overlap > LEGITIMATE_OVERLAP_NS;
        worst = TR_MAX(worst, overlap);
    }
    free(order);
    return tr_warn(checkup->warnings, "overlap_on_stream", count,
                   "%" PRIu64
                   " GPU event%s ran over 1 ms into the next on the same stream, by up to "
                   "%.1f ms; a stream runs one at a time, so such a duration is probably wrong",
                   count, tr_plural(count), (double)worst / 1e6);
}

static uint64_t count_zero_starts(struct tr_spans spans, int64_t *earliest_other) {
    uint64_t count = 0;
    for (size_t i = 0; i < spans.count; i++) {
        tr_prefetch_span(spans, i + TR_ROWS_AHEAD);
        int64_t start = tr_span_at(spans, i)->start;
        count += start == 0;
        *earliest_other = start && start < *earliest_other ? start : *earliest_other;
    }
    return count;
}

static bool check_zero_times(const struct checkup *checkup) {
    const struct tr_trace *trace = checkup->trace;
    if (trace->zero_is_a_time)
        return true;
    int64_t earliest = INT64_MAX;
    uint64_t count = count_zero_starts(TR_SPANS(trace->work), &earliest);
    uint64_t on_host = count_zero_starts(TR_SPANS(trace->ops), &earliest) +
                       count_zero_starts(TR_SPANS(trace->launches), &earliest);
    if (earliest >= DISTANT_CLOCK_NS && earliest != INT64_MAX)
        count += on_host;
    return tr_warn(checkup->warnings, "zero_timestamp", count,
                   "the timestamp of %" PRIu64
                   " event%s is 0; durations count, but such events are "
                   "kept out of time spans",
                   count, tr_plural(count));
}

static bool check_links(const struct checkup *checkup) {
    const struct tr_trace *trace = checkup->trace;
    uint64_t early = 0, unattributed = 0;
    int64_t lead = 0, total = 0, unattributed_time = 0;
    for (size_t i = 0; i < trace->work.count; i++) {
        const struct tr_span *work = &trace->work.items[i].span;
        const struct tr_link *link = &checkup->attribution->links[i];
        tr_prefetch_launch(trace, checkup->attribution, i);
        if (checkup->left_out && checkup->left_out[i])
            continue;
        total += work->duration;
        unattributed += link->reason != TR_ATTRIBUTED;
        unattributed_time += link->reason != TR_ATTRIBUTED ? work->duration : 0;
        if (link->launch != TR_NONE && work->start) {
            int64_t ahead = trace->launches.items[link->launch].span.start - work->start;
            early += ahead > 0;
            lead = TR_MAX(lead, ahead);
        }
    }
    bool too_much = unattributed_time > total / (100 / MOST_UNATTRIBUTED_PERCENT);
    return tr_warn(checkup->warnings, "work_before_launch", early,
                   "%" PRIu64
                   " GPU event%s started before the launch, by up to %.3f µs; the host's "
                   "and the GPU's clocks disagree, which leaves links and durations intact",
                   early, tr_plural(early), (double)lead / 1e3) &&
           (!too_much ||
            tr_warn(checkup->warnings, "unattributed_time", unattributed,
                    "%.1f%% of GPU time has no op, so the ops' shares understate them; "
                    "analyze lists it as unattributed",
                    100 * (double)unattributed_time / (double)total));
}

bool tr_check_health(struct tr_study *study) {
    struct checkup checkup = {&study->trace,   &study->attribution, &study->steps,
                              study->left_out, &study->unrecorded,  &study->health};
    /* Where spans were not understood, work that seems to be missing may be among them. */
    return check_counter_ranges(&checkup) &&
           (study->trace.has_unread_spans || check_launches(&checkup)) && check_steps(&checkup) &&
           check_overlaps(&checkup) && check_zero_times(&checkup) && check_links(&checkup);
}
