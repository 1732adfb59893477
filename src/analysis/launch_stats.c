#include "tracer/analysis/launch_stats.h"

#include "tracer/analysis/launch_kinds.h"
#include "tracer/base/sort.h"
#include "tracer/base/statistics.h"

/* `known` remembers each name's direction, plus 1. */
static enum tr_direction direction_in_name(const struct tr_trace *trace, uint32_t name,
                                           uint8_t *known) {
    if (!known[name])
        known[name] = (uint8_t)(tr_direction_in(tr_text(trace, name)) + 1);
    return (enum tr_direction)(known[name] - 1);
}

/* The launch comes first, since ROCm calls some copies from or to the host DtoD. The op comes last:
 * on Ascend only its name tells. */
static enum tr_direction direction_of(const struct tr_study *study, uint32_t row, uint8_t *known) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_work *work = &trace->work.items[row];
    const struct tr_link *link = &study->attribution.links[row];
    uint8_t asked = link->launch == TR_NONE ? 0 : trace->launches.items[link->launch].direction;
    if (asked || work->direction)
        return (enum tr_direction)(asked ? asked : work->direction);
    enum tr_direction named = direction_in_name(trace, work->span.name, known);
    return named || link->op == TR_NONE
               ? named
               : direction_in_name(trace, trace->ops.items[link->op].span.name, known);
}

static void count_copy(struct tr_launch_stats *stats, enum tr_direction direction,
                       const struct tr_work *work) {
    struct tr_copy_stats *copies = &stats->copies[(direction ? direction : TR_DIRECTIONS) - 1];
    copies->direction = tr_direction_name(direction);
    copies->copies++;
    copies->time += work->span.duration;

    copies->sized_time += work->bytes ? work->span.duration : 0;
    copies->bytes += (double)work->bytes;
}

static int by_value(const void *values, uint32_t a, uint32_t b) {
    return TR_ORDER(((const int64_t *)values)[a], ((const int64_t *)values)[b]);
}

/* Work is queued from the start of its launch to its own start. `starts` are in order. */
static bool measure_queue(const int64_t *launches, const int64_t *starts, size_t count,
                          struct tr_launch_stats *stats) {
    uint32_t *order = tr_sorted_indexes(count, by_value, launches);
    if (!order)
        return false;
    for (size_t i = 0, started = 0; i < count; i++) {
        while (started <= i && starts[started] <= launches[order[i]])
            started++;
        stats->longest_queue = TR_MAX(stats->longest_queue, i + 1 - started);
    }
    free(order);
    return true;
}

/* Work that waits for earlier work on its stream is in the queue, which is no latency. */
static int64_t latency_of(const struct tr_schedule *schedule, uint32_t work,
                          const struct tr_span *call) {
    uint32_t before = schedule->on_stream_before[work];
    int64_t ready = before == TR_NONE ? tr_span_end(call)
                                      : TR_MAX(tr_span_end(call),
                                               tr_span_end(tr_work_span(schedule->study, before)));
    return TR_MAX(tr_work_span(schedule->study, work)->start - ready, 0);
}

bool tr_find_launch_stats(const struct tr_schedule *schedule, int64_t short_under,
                          struct tr_launch_stats *stats) {
    const struct tr_study *study = schedule->study;
    const struct tr_timeline *timeline = &schedule->kept;
    const struct tr_trace *trace = &study->trace;
    size_t room = timeline->order.count;
    int64_t *latencies = tr_array_new(3 * room, sizeof *latencies);
    uint8_t *directions = tr_array_new(tr_pool_size(&trace->strings), 1);
    struct tr_launch_kinds kinds;
    bool done = tr_launch_kinds_init(&kinds, trace) && latencies && directions;
    double queued = 0, spans = 0;
    for (size_t i = 0; i < trace->work.count; i++) {
        int64_t time = trace->work.items[i].span.duration;
        bool counts =
            trace->work.items[i].kind == TR_KERNEL && !(study->left_out && study->left_out[i]);
        stats->kernels += counts;
        if (counts && time < short_under)
            tr_tally_add(&stats->short_kernels, &(struct tr_tally){1, time, time, time, 0, 0});
    }
    for (size_t d = 0; done && d < timeline->devices.count; d++) {
        const struct tr_device_time *device = &timeline->devices.items[d];
        int64_t *launches = latencies + room, *starts = launches + room;
        size_t count = 0;
        for (size_t i = device->first; i < device->first + device->count; i++) {
            tr_prefetch_work(study, &timeline->order, i);
            const struct tr_work *work = &trace->work.items[timeline->order.items[i]];
            uint32_t launch = study->attribution.links[timeline->order.items[i]].launch;

            if (work->kind == TR_MEMCPY && tr_str_find(tr_text(trace, work->span.name), "Pageable"))
                stats->pageable_time += work->span.duration;
            if (work->kind == TR_MEMCPY)
                count_copy(stats, direction_of(study, timeline->order.items[i], directions), work);
            if (launch == TR_NONE)
                continue;
            const struct tr_span *call = &trace->launches.items[launch].span;
            if (!tr_is_timed(trace, call) || tr_launch_kind(&kinds, launch) == TR_LAUNCHES_GRAPH)
                continue;
            latencies[stats->launched++] = latency_of(schedule, timeline->order.items[i], call);
            launches[count] = TR_MIN(call->start, work->span.start);
            queued += (double)(work->span.start - TR_MAX(launches[count], device->unions.start));
            starts[count++] = work->span.start;
        }
        spans += (double)tr_span_time(&device->unions);
        done = measure_queue(launches, starts, count, stats);
    }
    if (done && stats->launched) {
        stats->median_latency =
            tr_select_integer(latencies, stats->launched, (stats->launched - 1) / 2);
        stats->p95_latency =
            tr_select_integer(latencies, stats->launched, (stats->launched * 95 - 1) / 100);
        stats->mean_queue = spans > 0 ? queued / spans : 0;
    }
    free(latencies);
    free(directions);
    tr_launch_kinds_free(&kinds);
    return done;
}
