#include "order.h"
#include "passes.h"
#include "tracer/analysis/categories.h"

bool tr_may_be_message(const struct tr_call *call) {
    return call->kind == TR_SEND_RECV || call->may_be_message;
}

/* Walks once through a device's compute. */
struct compute_cursor {
    const struct tr_trace *trace;
    const struct tr_timeline *timeline;
    size_t place, end;
    int64_t busy_until;
};

/* Each interval that is asked for must start after the one before has ended. */
static int64_t time_without_compute(struct compute_cursor *cursor, int64_t from, int64_t to) {
    int64_t time = 0;
    for (; cursor->place < cursor->end; cursor->place++) {
        const struct tr_span *span =
            &cursor->trace->work.items[cursor->timeline->order.items[cursor->place]].span;
        if (span->start >= to)
            break;
        if (cursor->timeline->classes[cursor->place] != TR_COMPUTE_WORK)
            continue;
        time += TR_MAX(span->start - TR_MAX(from, cursor->busy_until), 0);
        cursor->busy_until = TR_MAX(cursor->busy_until, tr_span_end(span));
    }
    return time + TR_MAX(to - TR_MAX(from, cursor->busy_until), 0);
}

/* The device's kept communication that no compute hides, kept or not. */
static int64_t truly_exposed(const struct tr_schedule *schedule, const struct tr_device_time *kept,
                             const struct tr_device_time *all) {
    struct compute_cursor cursor = {&schedule->study->trace, schedule->all, all->first,
                                    all->first + all->count, INT64_MIN};
    int64_t counted_until = INT64_MIN, time = 0;
    for (size_t place = kept->first; place < kept->first + kept->count; place++) {
        if (schedule->kept.classes[place] != TR_COMM_WORK)
            continue;
        const struct tr_span *span =
            tr_work_span(schedule->study, schedule->kept.order.items[place]);
        int64_t from = TR_MAX(span->start, counted_until);
        counted_until = TR_MAX(from, tr_span_end(span));
        time += time_without_compute(&cursor, from, counted_until);
    }
    return time;
}

bool tr_warn_of_filtered_cover(const struct tr_schedule *schedule, tr_warnings *warnings) {
    enum {
        MATTERS_FROM_ONE_IN = 100
    };
    const struct tr_device_time *all = schedule->all->devices.items;
    int64_t shown = 0, covered = 0;
    for (size_t i = 0; schedule->study->left_out && i < schedule->kept.devices.count; i++) {
        const struct tr_device_time *kept = &schedule->kept.devices.items[i];
        while (tr_gpu_order(all->gpu, kept->gpu))
            all++;
        int64_t exposed = tr_exposed_comm(&kept->unions);
        shown = tr_capped_sum(shown, exposed);
        covered = tr_capped_sum(covered, exposed - truly_exposed(schedule, kept, all));
    }
    return tr_warn(warnings, "filter_exposes_comm", covered > shown / MATTERS_FROM_ONE_IN,
                   "%.0f%% of the communication that is shown as exposed runs under compute that "
                   "the filter leaves out",
                   100 * (double)covered / (double)TR_MAX(shown, 1));
}

/* A call may be several pieces of work of one op: the blocks of a chip's task, or copies. */
struct owners {
    const struct tr_study *study;
    struct tr_rank *rank;
    uint32_t *by_work, *by_op;
};

/* NULL for work that is part of no call. */
static struct tr_call *owner_of(const struct owners *owners, uint32_t work) {
    struct tr_call *calls = owners->rank->calls.items;
    if (owners->by_work[work] != TR_NONE)
        return &calls[owners->by_work[work]];
    uint32_t op = tr_communicating_op(owners->study, work);
    if (op == TR_NONE || owners->by_op[op] == TR_NONE)
        return NULL;
    struct tr_call *call = &calls[owners->by_op[op]];
    const struct tr_span *span = &owners->study->trace.work.items[work].span;
    int64_t origin = owners->rank->origin;
    return span->start >= origin + call->start && tr_span_end(span) <= origin + call->end ? call
                                                                                          : NULL;
}

/* Time in which several calls run goes to the one that started first. */
static void expose_device(const struct owners *owners, const struct tr_timeline *timeline,
                          const struct tr_device_time *device) {
    const struct tr_trace *trace = &owners->study->trace;
    struct compute_cursor cursor = {trace, timeline, device->first, device->first + device->count,
                                    INT64_MIN};
    int64_t counted_until = INT64_MIN;
    for (size_t place = device->first; place < cursor.end; place++) {
        if (timeline->classes[place] != TR_COMM_WORK)
            continue;
        uint32_t row = timeline->order.items[place];
        struct tr_call *call = owner_of(owners, row);
        const struct tr_span *span = &trace->work.items[row].span;
        int64_t from = TR_MAX(span->start, counted_until);
        counted_until = TR_MAX(from, tr_span_end(span));
        /* The kernel that waited for it may start just before its recorded end. */
        int64_t nearly_over = TR_MAX(from, counted_until - tr_end_slack(false));
        int64_t time = time_without_compute(&cursor, from, nearly_over),
                stalled = TR_MAX(nearly_over - TR_MAX(from, cursor.busy_until), 0),
                rest = time_without_compute(&cursor, nearly_over, counted_until);
        if (call) {
            call->exposed += time + rest;
            call->stalled += stalled + rest;
        }
    }
}

/* Phases take a sort of all launches, so they are found only if some call is exposed. */
static bool expose(const struct tr_study *study, const struct tr_timeline *timeline,
                   const struct tr_device_time *devices, size_t count, struct tr_rank *rank,
                   uint8_t **phases) {
    const struct tr_trace *trace = &study->trace;
    struct tr_call *calls = rank->calls.items;
    if (!rank->calls.count)
        return true;
    struct owners owners = {study, rank, tr_indexes_new(trace->work.count),
                            tr_indexes_new(trace->ops.count)};
    bool done = owners.by_work && owners.by_op;
    for (uint32_t i = 0; done && i < rank->calls.count; i++) {
        if (calls[i].work == TR_NONE)
            continue;
        uint32_t op = tr_communicating_op(study, calls[i].work);
        owners.by_work[calls[i].work] = i;
        if (op != TR_NONE)
            owners.by_op[op] = i;
    }
    for (size_t i = 0; done && i < count; i++)
        expose_device(&owners, timeline, &devices[i]);
    free(owners.by_work);
    free(owners.by_op);
    bool is_any_exposed = false;
    for (size_t i = 0; i < rank->calls.count; i++)
        is_any_exposed |= calls[i].exposed > 0;
    if (!is_any_exposed)
        return done;
    *phases = tr_find_phases(study);
    for (size_t i = 0; *phases && i < rank->calls.count; i++) {
        uint8_t phase = calls[i].work == TR_NONE ? TR_NO_PHASE : (*phases)[calls[i].work];
        calls[i].phase = phase == TR_PHASE_UNKNOWN ? TR_NO_PHASE : phase;
    }
    return *phases != NULL;
}

bool tr_place_calls(const struct tr_study *study, const struct tr_timeline *timeline,
                    const struct tr_device_time *device, struct tr_rank *rank) {
    uint8_t *phases = NULL;
    bool done = expose(study, timeline, device, 1, rank, &phases) &&
                tr_find_passes(study, timeline, device, phases, rank);
    free(phases);
    return done;
}

bool tr_find_study_calls(const struct tr_study *study, const struct tr_timeline *timeline,
                         const bool *is_comm_name, struct tr_study_calls *calls) {
    struct tr_rank *rank = &calls->rank;
    bool communicates = study->trace.comms.count > 0;
    for (size_t i = 0; i < timeline->devices.count; i++) {
        const struct tr_unions *unions = &timeline->devices.items[i].unions;
        communicates |= unions->collectives > 0;
        rank->origin = i ? TR_MIN(rank->origin, unions->start) : unions->start;
    }
    if (!communicates || !timeline->devices.count)
        return true;
    rank->origin -= TR_LONGEST_RANK / 2; /* calls on the host may come before all work */
    rank->world_size = study->trace.world_size;
    tr_indexes unmarked = {0};
    bool done =
        tr_find_calls(study, &(struct tr_rank_options){.is_comm_name = is_comm_name}, timeline,
                      &(struct tr_device_time){.count = timeline->order.count}, rank, &unmarked) &&
        expose(study, timeline, timeline->devices.items, timeline->devices.count, rank,
               &calls->phases);
    free(unmarked.items);
    return done && !rank->texts.failed;
}

void tr_study_calls_free(struct tr_study_calls *calls) {
    tr_rank_free(&calls->rank);
    free(calls->phases);
}
