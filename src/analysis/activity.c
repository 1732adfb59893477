#include "tracer/analysis/activity.h"

/* Adds the part of `span` that `covered` lacks to the member at `offset` of the bins that it is in.
 */
static void spread(struct tr_activity *activity, struct tr_union *covered,
                   const struct tr_span *span, size_t offset) {
    int64_t from = (covered->length ? TR_MAX(span->start, covered->end) : span->start) -
                   activity->start,
            to = tr_span_end(span) - activity->start;
    tr_union_add(covered, span);
    while (from < to) {
        int64_t part = TR_MIN(to - from, activity->width - from % activity->width);
        *(int64_t *)((char *)&activity->bins[from / activity->width] + offset) += part;
        from += part;
    }
}

void tr_find_activity(const struct tr_study *study, const struct tr_timeline *timeline,
                      const struct tr_device_time *device, struct tr_activity *activity) {
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (size_t i = 0; i < timeline->devices.count; i++) {
        if (timeline->devices.items[i].gpu.process != device->gpu.process)
            continue;
        start = TR_MIN(start, timeline->devices.items[i].unions.start);
        end = TR_MAX(end, timeline->devices.items[i].unions.busy.end);
    }
    *activity =
        (struct tr_activity){.start = start, .width = (end - start - 1) / TR_ACTIVITY_BINS + 1};
    struct tr_unions unions = {0};
    for (size_t place = device->first; place < device->first + device->count; place++) {
        tr_prefetch_work(study, &timeline->order, place);
        const struct tr_span *span = &study->trace.work.items[timeline->order.items[place]].span;
        spread(activity, &unions.busy, span, offsetof(struct tr_activity_bin, busy));
        if (timeline->classes[place] != TR_COPY_WORK)
            spread(activity, &unions.compute_or_comm, span,
                   offsetof(struct tr_activity_bin, compute_or_comm));
        if (timeline->classes[place] == TR_COMPUTE_WORK)
            spread(activity, &unions.compute, span, offsetof(struct tr_activity_bin, compute));
    }
}
