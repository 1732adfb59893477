#include "tracer/analysis/schedule.h"

#include "tracer/base/parallel.h"
#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"

struct finder {
    struct tr_schedule *schedule;
    const bool *is_comm_name;
};

static int by_end(const void *study, uint32_t a, uint32_t b) {
    return TR_ORDER(tr_span_end(tr_work_span(study, a)), tr_span_end(tr_work_span(study, b)));
}

static bool order_device(struct tr_schedule *schedule, uint32_t index) {
    const struct tr_study *study = schedule->study;
    const struct tr_device_time *device = &schedule->all->devices.items[index];
    const uint32_t *rows = schedule->all->order.items + device->first;
    struct tr_pool streams = {0};
    tr_indexes latest = {0}; /* by id in `streams`, less 1 */
    uint32_t id = 0;
    bool done = true;
    for (size_t i = 0; done && i < device->count; i++) {
        tr_prefetch_work(study, &schedule->all->order, device->first + i);
        const struct tr_work *work = &study->trace.work.items[rows[i]];
        const struct tr_span *launch = tr_launch_span(study, rows[i]);
        if (!i || work->stream != study->trace.work.items[rows[i - 1]].stream)
            id = tr_pool_intern_key(&streams, &work->stream, sizeof work->stream);
        done = id && (id <= latest.count || TR_PUSH(&latest, TR_NONE));
        if (done) {
            schedule->on_stream_before[rows[i]] = latest.items[id - 1];
            latest.items[id - 1] = rows[i];
        }
        if (launch)
            schedule->device_of_thread[launch->thread] = index;
        schedule->by_end[device->first + i] = rows[i];
    }
    tr_pool_free(&streams);
    free(latest.items);
    return done && tr_sort(schedule->by_end + device->first, device->count, by_end, study);
}

static bool order_devices(void *context) {
    const struct finder *finder = context;
    struct tr_schedule *schedule = finder->schedule;
    const struct tr_study *study = schedule->study;
    struct tr_study whole = *study;
    whole.left_out = NULL;
    schedule->all = study->left_out ? &schedule->unfiltered : &schedule->kept;
    schedule->on_stream_before = tr_indexes_new(study->trace.work.count);
    schedule->by_end = tr_array_new(study->trace.work.count, sizeof *schedule->by_end);
    schedule->device_of_thread = tr_indexes_new(tr_pool_size(&study->trace.threads) + 1);
    bool done =
        schedule->on_stream_before && schedule->by_end && schedule->device_of_thread &&
        tr_find_timeline(study, finder->is_comm_name, &schedule->kept) &&
        (!study->left_out || tr_find_timeline(&whole, finder->is_comm_name, &schedule->unfiltered));
    for (uint32_t i = 0; done && i < schedule->all->devices.count; i++)
        done = order_device(schedule, i);
    return done;
}

static int by_launch_start(const void *trace, uint32_t a, uint32_t b) {
    const struct tr_launch *launches = ((const struct tr_trace *)trace)->launches.items;
    return tr_process_time_order(trace, &launches[a].span, &launches[b].span);
}

/* Watchdog threads make many calls and launch nothing, so they are not followed. */
static bool order_calls(struct tr_schedule *schedule) {
    const struct tr_study *study = schedule->study;
    const struct tr_trace *trace = &study->trace;
    const tr_indexes *used = &study->attribution.used_launches;
    bool *follows = schedule->is_followed =
        tr_array_new(tr_pool_size(&trace->threads) + 1, sizeof *follows);
    for (size_t i = 0; follows && i < study->steps.count; i++)
        follows[study->steps.items[i].span.thread] = true;
    for (size_t at = 0; follows && at < used->count;) {
        uint32_t thread = trace->launches.items[used->items[at]].span.thread;
        follows[thread] = true;
        TR_BISECT(at, used->count, trace->launches.items[used->items[at]].span.thread == thread);
    }
    schedule->calls = tr_timeline_order(trace, TR_SPANS(trace->launches));
    return follows && schedule->calls;
}

static bool order_launches(void *context) {
    struct tr_schedule *schedule = context;
    const struct tr_study *study = schedule->study;

    schedule->unrecorded = tr_array_new(study->unrecorded.count, sizeof *schedule->unrecorded);
    for (size_t i = 0; schedule->unrecorded && i < study->unrecorded.count; i++)
        schedule->unrecorded[i] = study->unrecorded.items[i];
    schedule->has_launches =
        tr_array_new(tr_process_count(&study->trace), sizeof *schedule->has_launches);
    for (size_t i = 0; schedule->has_launches && i < study->trace.launches.count; i++) {
        schedule->has_launches[tr_process_of(&study->trace, &study->trace.launches.items[i].span)] =
            true;
        if (!study->trace.processes.count)
            break;
    }
    return order_calls(schedule) && schedule->unrecorded && schedule->has_launches &&
           tr_sort(schedule->unrecorded, study->unrecorded.count, by_launch_start, &study->trace);
}

static bool find_shared_busy(struct tr_schedule *schedule) {
    const struct tr_timeline *all = schedule->all;
    const struct tr_device_time *devices = all->devices.items;
    for (size_t i = 0; schedule->waits.count && i < all->devices.count; i++) {
        uint32_t process = devices[i].gpu.process;
        bool is_shared = (i && devices[i - 1].gpu.process == process) ||
                         (i + 1 < all->devices.count && devices[i + 1].gpu.process == process);
        for (size_t k = 0; is_shared && k < devices[i].count; k++) {
            const struct tr_span *span =
                tr_work_span(schedule->study, all->order.items[devices[i].first + k]);
            if (!TR_PUSH(&schedule->shared_busy,
                         ((struct tr_interval){span->start, tr_span_end(span), process})))
                return false;
        }
    }
    tr_join_intervals(&schedule->shared_busy);
    return true;
}

bool tr_find_schedule(struct tr_schedule *schedule, const bool *is_comm_name) {
    struct finder finder = {schedule, is_comm_name};
    return tr_run_pair((struct tr_task){order_launches, schedule},
                       (struct tr_task){order_devices, &finder}, schedule->study->threads > 1) &&
           tr_find_waits(schedule) && find_shared_busy(schedule) &&
           tr_find_host_activity(schedule) && tr_find_lulls(schedule);
}

bool tr_find_only_waits(struct tr_schedule *schedule) {
    return order_devices(&(struct finder){schedule, NULL}) && tr_find_waits(schedule);
}

uint32_t tr_last_ended(const struct tr_schedule *schedule, const struct tr_device_time *device,
                       int64_t time) {
    const uint32_t *rows = schedule->by_end + device->first;
    size_t ended = 0;
    TR_BISECT(ended, device->count,
              tr_span_end(tr_work_span(schedule->study, rows[ended])) <= time);
    return ended ? rows[ended - 1] : TR_NONE;
}

size_t tr_started_before(const struct tr_schedule *schedule, const struct tr_device_time *device,
                         int64_t time) {
    const uint32_t *rows = schedule->all->order.items + device->first;
    size_t started = 0;
    TR_BISECT(started, device->count, tr_work_span(schedule->study, rows[started])->start < time);
    return started;
}

void tr_schedule_free(struct tr_schedule *schedule) {
    tr_timeline_free(&schedule->kept);
    tr_timeline_free(&schedule->unfiltered);
    tr_host_activity_free(&schedule->host);
    void *blocks[] = {schedule->on_stream_before,  schedule->by_end,     schedule->calls,
                      schedule->is_followed,       schedule->unrecorded, schedule->has_launches,
                      schedule->device_of_thread,  schedule->wait_kinds, schedule->waits.items,
                      schedule->shared_busy.items, schedule->lulls.items};
    for (size_t i = 0; i < TR_COUNT(blocks); i++)
        free(blocks[i]);
}
