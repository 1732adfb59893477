#include "tracer/analysis/exposure.h"
#include "tracer/analysis/schedule.h"

/* A clock whose first reading after 0 is this late did not start at 0. */
#define DISTANT_CLOCK_NS INT64_C(10000000000)

struct extent {
    int64_t first, last;
    bool meets_zero, has_fractions;
};

static void extend(struct extent *extent, struct tr_spans spans) {
    for (size_t i = 0; i < spans.count; i++) {
        const struct tr_span *span = tr_span_at(spans, i);
        extent->meets_zero |= span->start == 0;
        extent->first = span->start ? TR_MIN(extent->first, span->start) : extent->first;
        extent->last = TR_MAX(extent->last, tr_span_end(span));
        extent->has_fractions |= span->start % 1000 != 0;
    }
}

static void place_on_clock(const struct tr_trace *trace, struct tr_rank *rank) {
    struct extent extent = {trace->earliest ? trace->earliest : INT64_MAX, -TR_LONGEST_RANK,
                            trace->starts_by_zero, false};
    extend(&extent, TR_SPANS(trace->work));
    rank->quantum = trace->swimlane ? trace->swimlane->tick : extent.has_fractions ? 1 : 1000;
    extend(&extent, TR_SPANS(trace->ops));
    extend(&extent, TR_SPANS(trace->launches));
    extend(&extent, TR_SPANS(trace->annotations));
    extend(&extent, TR_SPANS(trace->slices));
    rank->origin = extent.first == INT64_MAX || (extent.meets_zero && extent.first > 0 &&
                                                 extent.first < DISTANT_CLOCK_NS)
                       ? 0
                       : TR_MAX(extent.first, -TR_LONGEST_RANK);
    rank->epoch =
        rank->origin + (trace->base_time < INT64_MAX / 2 - rank->origin ? trace->base_time : 0);
    rank->span = TR_MAX(TR_MIN(extent.last, rank->origin + TR_LONGEST_RANK) - rank->origin, 0);
    rank->has_wall_clock = !trace->swimlane;
}

static void keep_stamps(const struct tr_trace *trace, struct tr_rank *rank) {
    const struct tr_host_stamps *stamps = &trace->swimlane->stamps;
    rank->stamps.domain = tr_pool_intern(&rank->texts, tr_text(trace, stamps->domain));
    for (size_t i = 0; i < stamps->count; i++) {
        struct tr_host_stamp stamp = stamps->items[i];
        stamp.from -= rank->origin;
        stamp.to -= rank->origin;
        if (llabs(stamp.from) > TR_LONGEST_RANK || llabs(stamp.to) > TR_LONGEST_RANK)
            continue;
        stamp.low += rank->origin;
        stamp.high += rank->origin;
        stamp.estimate += rank->origin;
        rank->stamps.items[rank->stamps.count++] = stamp;
    }
}

static bool share_ops(const struct tr_study *study, const struct tr_timeline *timeline,
                      const struct tr_device_time *device, struct tr_rank *rank) {
    const struct tr_trace *trace = &study->trace;
    size_t names = tr_pool_size(&trace->strings);
    int64_t *times = tr_array_new(2 * names, sizeof *times);
    bool done = times != NULL;
    for (size_t place = device->first; done && place < device->first + device->count; place++) {
        const struct tr_work *work = &trace->work.items[timeline->order.items[place]];
        uint32_t op = study->attribution.links[timeline->order.items[place]].op;
        if (timeline->classes[place] != TR_COMM_WORK)
            times[op == TR_NONE ? work->span.name : trace->ops.items[op].span.name] +=
                work->span.duration;
    }
    for (size_t i = 0; done && !study->left_out && i < trace->ops.count; i++) {
        const struct tr_span *span = &trace->ops.items[i].span;
        int64_t *time = &times[names + span->name];
        if (study->parents.items[i] == TR_NONE && *time < TR_LONGEST_RANK)
            *time += span->duration;
    }
    for (size_t i = 0; done && i < 2 * names; i++)
        done = !times[i] ||
               TR_PUSH(&rank->ops,
                       ((struct tr_op_share){
                           tr_pool_intern(&rank->texts,
                                          tr_text(trace, (uint32_t)(i < names ? i : i - names))),
                           i >= names, times[i]}));
    free(times);
    return done;
}

static struct tr_device_time busiest_of(const struct tr_timeline *timeline) {
    struct tr_device_time busiest = {0};
    for (size_t i = 0; i < timeline->devices.count; i++)
        busiest = !i || timeline->devices.items[i].unions.busy.length > busiest.unions.busy.length
                      ? timeline->devices.items[i]
                      : busiest;
    return busiest;
}

/* Waiting in an anchor or a pair is no work: counted as such, it evens out the straggler's. */
static bool count_as_comm(const struct tr_study *study, const struct tr_rank_options *options,
                          const tr_indexes *names, struct tr_schedule *schedule) {
    size_t count = tr_pool_size(&study->trace.strings);
    bool *is_comm_name = tr_array_new(count, sizeof *is_comm_name);
    if (!is_comm_name)
        return false;
    for (size_t i = 0; options->is_comm_name && i < count; i++)
        is_comm_name[i] = options->is_comm_name[i];
    for (size_t i = 0; i < names->count; i++)
        is_comm_name[names->items[i]] = true;
    tr_schedule_free(schedule);
    *schedule = (struct tr_schedule){.study = study};
    bool done = tr_find_schedule(schedule, is_comm_name);
    free(is_comm_name);
    return done;
}

bool tr_digest_rank(const struct tr_study *study, const struct tr_rank_options *options,
                    struct tr_rank *rank) {
    const struct tr_trace *trace = &study->trace;
    *rank = (struct tr_rank){.path = study->path,
                             .format = trace->format,
                             .traits = trace->traits,
                             .number = trace->has_rank ? trace->rank : -1,
                             .world_size = trace->world_size,
                             .partial = trace->partial};
    place_on_clock(trace, rank);
    if (trace->swimlane)
        keep_stamps(trace, rank);
    struct tr_schedule schedule = {.study = study};
    const struct tr_timeline *timeline = &schedule.kept;
    bool done = tr_find_schedule(&schedule, options->is_comm_name) &&
                tr_append_warnings(&rank->warnings, &trace->warnings);
    struct tr_device_time busiest = busiest_of(timeline);
    tr_indexes unmarked = {0};
    done = done && tr_find_calls(study, options, timeline, &busiest, rank, &unmarked) &&
           (!unmarked.count || count_as_comm(study, options, &unmarked, &schedule));
    free(unmarked.items);
    busiest = busiest_of(timeline);
    rank->unions = busiest.unions;
    rank->first_work =
        busiest.count ? TR_MIN(busiest.unions.start - rank->origin, TR_LONGEST_RANK) : 0;
    done = done && share_ops(study, timeline, &busiest, rank) &&
           tr_profile_rank(&schedule, &busiest, rank) &&
           tr_place_calls(study, timeline, &busiest, rank) &&
           tr_warn_of_filtered_cover(&schedule, &rank->warnings) &&
           tr_warn(&rank->warnings, "several_devices", timeline->devices.count > 1,
                   "work ran on %zu devices, and only the busiest stands for the rank",
                   timeline->devices.count);
    tr_schedule_free(&schedule);
    TR_TRIM(&rank->calls);
    TR_TRIM(&rank->ops);
    TR_TRIM(&rank->profile.kernels);
    TR_TRIM(&rank->profile.gaps);
    return done && !rank->texts.failed;
}

void tr_rank_free(struct tr_rank *rank) {
    tr_pool_free(&rank->texts);
    free(rank->calls.items);
    free(rank->cycles.items);
    free(rank->ops.items);
    tr_rank_profile_free(&rank->profile);
    free(rank->warnings.items);
    *rank = (struct tr_rank){0};
}
