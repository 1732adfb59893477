#include "tracer/analysis/filter.h"

#include "tracer/analysis/annotations.h"
#include "tracer/analysis/phases.h"
#include "tracer/analysis/steady.h"
#include "tracer/base/choice.h"
#include "tracer/base/sort.h"

#include <inttypes.h>

#define NO_STEPS "marks no steps with ProfilerStep or a server's annotations"

enum {
    MOST_LISTED = 16
};

bool tr_filter_is_given(const struct tr_filter *filter) {
    return filter->steps.count || filter->devices.count || filter->streams.count ||
           filter->annotation || filter->from.given || filter->to.given || filter->phases ||
           filter->steady;
}

bool tr_filter_chooses_steps(const struct tr_filter *filter) {
    bool only_serving = filter->phases && !(filter->phases & ((1u << TR_PREFILL_PHASE) - 1));
    return filter->steps.count || filter->steady || only_serving;
}

bool tr_step_passes(const struct tr_study *study, const struct tr_filter *filter, uint32_t step) {
    if (step == TR_NONE)
        return !filter->steps.count && !filter->steady;
    const struct tr_step *own = &study->steps.items[step];
    return tr_ranges_hold(&filter->steps, own->number) &&
           (!filter->steady || tr_is_steady(study, step)) &&
           (!own->batch.phase || tr_phase_passes(filter, own->batch.phase));
}

bool tr_ranges_hold(const struct tr_ranges *ranges, int64_t number) {
    for (size_t i = 0; i < ranges->count; i++) {
        if (number >= ranges->items[i].first && number <= ranges->items[i].last)
            return true;
    }
    return !ranges->count;
}

typedef int64_t (*number_getter)(const struct tr_study *study, size_t index);

static int64_t step_number(const struct tr_study *study, size_t step) {
    return study->steps.items[step].number;
}

static int64_t device_number(const struct tr_study *study, size_t work) {
    return study->trace.work.items[work].device;
}

static int64_t stream_number(const struct tr_study *study, size_t work) {
    return study->trace.work.items[work].stream;
}

static bool check_exists(const struct tr_study *study, const struct tr_ranges *ranges,
                         const char *noun, number_getter number_at, size_t count,
                         struct tr_error *error) {
    for (size_t i = 0; ranges->count && i < count; i++) {
        if (tr_ranges_hold(ranges, number_at(study, i)))
            return true;
    }
    if (!ranges->count)
        return true;
    struct tr_buf list = {0};
    int64_t floor = INT64_MIN;
    for (size_t listed = 0; listed <= MOST_LISTED; listed++) {
        int64_t next = INT64_MAX;
        for (size_t i = 0; i < count; i++)
            next = number_at(study, i) > floor ? TR_MIN(next, number_at(study, i)) : next;
        if (next != INT64_MAX)
            tr_buf_printf(&list, "%s%" PRId64 "%s", listed ? ", " : "", next,
                          listed == MOST_LISTED ? ", ..." : "");
        floor = next;
    }
    tr_fail(error, TR_NO_MATCH, "--%s matches nothing; the trace %s%.*s", noun,
            count                      ? "has "
            : number_at == step_number ? NO_STEPS
                                       : "has no GPU work",
            TR_STR_ARGS(tr_buf_text(&list)));
    tr_buf_free(&list);
    return false;
}

bool tr_check_filter(const struct tr_study *study, const struct tr_filter *filter,
                     struct tr_error *error) {
    size_t work = study->trace.work.count;
    if (filter->steady && !study->steps.count)
        return tr_fail(error, TR_NO_MATCH, "--steady needs steps; the trace " NO_STEPS);
    return check_exists(study, &filter->steps, "step", step_number, study->steps.count, error) &&
           check_exists(study, &filter->devices, "device", device_number, work, error) &&
           check_exists(study, &filter->streams, "stream", stream_number, work, error);
}

bool tr_want_annotations(const struct tr_trace *trace, struct tr_str typed, bool *wanted,
                         struct tr_error *error) {
    TR_VEC(struct tr_str) names = {0};
    uint32_t exact = tr_pool_find(&trace->strings, typed);
    bool done = true, found = false;
    for (size_t i = 0; done && i < trace->annotations.count; i++) {
        uint32_t name = trace->annotations.items[i].name;
        done = wanted[name] || TR_PUSH(&names, tr_text(trace, name));
        wanted[name] = true;
    }
    bool is_exact = exact != TR_NONE && wanted[exact];
    for (uint32_t name = 0; name < tr_pool_size(&trace->strings); name++) {
        wanted[name] =
            wanted[name] &&
            (is_exact ? name == exact : tr_str_contains_nocase(tr_text(trace, name), typed));
        found |= wanted[name];
    }
    size_t unused;
    if (done && !found)
        tr_choose((struct tr_choices){"annotation", names.items, names.count}, typed, &unused,
                  error);
    free(names.items);
    return done ? found : tr_out_of_memory(error);
}

static bool filter_by_annotation(struct tr_study *study, const char *typed,
                                 struct tr_error *error) {
    bool *wanted = tr_array_new(tr_pool_size(&study->trace.strings), sizeof *wanted);
    uint32_t *names = wanted && tr_study_find_parents(study) &&
                              tr_want_annotations(&study->trace, tr_str_of(typed), wanted, error)
                          ? tr_annotate_launches(study, wanted)
                          : NULL;
    bool done = names != NULL;
    for (size_t i = 0; done && i < study->trace.work.count; i++) {
        uint32_t launch = study->attribution.links[i].launch;
        study->left_out[i] |= launch == TR_NONE || !names[launch];
    }
    free(wanted);
    free(names);
    return done || tr_out_of_memory(error);
}

/* Joined files each have a clock of their own. */
static uint32_t clock_of(const struct tr_study *study, const struct tr_span *span) {
    uint32_t process = tr_process_of(&study->trace, span);
    size_t file = 0;
    TR_BISECT(file, study->files.count, study->files.items[file].end_process <= process);
    return (uint32_t)file;
}

int64_t *tr_window_origins(const struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_spans tables[] = {TR_SPANS(trace->work), TR_SPANS(trace->ops),
                                      TR_SPANS(trace->launches), TR_SPANS(trace->annotations)};
    size_t count = TR_MAX(study->files.count, (size_t)1);
    int64_t *origins = tr_array_new(count, sizeof *origins);
    for (size_t i = 0; origins && i < count; i++)
        origins[i] = INT64_MAX / 2;
    for (size_t table = 0; origins && table < TR_COUNT(tables); table++) {
        for (size_t i = 0; i < tables[table].count; i++) {
            const struct tr_span *span = tr_span_at(tables[table], i);
            int64_t *origin = &origins[clock_of(study, span)];
            if (span->thread && tr_is_timed(trace, span))
                *origin = TR_MIN(*origin, span->start);
        }
    }
    for (size_t i = 0; origins && i < trace->allocations.count; i++) {
        const struct tr_span *span = &trace->allocations.items[i].span;
        int64_t *origin = &origins[clock_of(study, span)];
        *origin = *origin == INT64_MAX / 2 ? span->start : *origin; /* the file has nothing else */
    }
    return origins;
}

int64_t tr_window_origin(const struct tr_study *study, const int64_t *origins,
                         const struct tr_span *span) {
    return origins[clock_of(study, span)];
}

static int64_t edge_time(struct tr_window_edge edge, int64_t origin, int64_t otherwise) {
    return !edge.given ? otherwise : edge.absolute ? edge.time : origin + edge.time;
}

bool tr_window_holds(const struct tr_study *study, const struct tr_filter *filter,
                     const int64_t *origins, const struct tr_span *span) {
    int64_t origin = tr_window_origin(study, origins, span);
    return span->start >= edge_time(filter->from, origin, INT64_MIN) &&
           span->start < edge_time(filter->to, origin, INT64_MAX);
}

static bool filter_by_window(struct tr_study *study, const struct tr_filter *filter) {
    int64_t *origins = tr_window_origins(study);
    bool done = origins != NULL;
    for (size_t i = 0; done && i < study->trace.work.count; i++)
        study->left_out[i] |=
            !tr_window_holds(study, filter, origins, &study->trace.work.items[i].span);
    free(origins);
    return done;
}

static bool refuse_phases(unsigned present, struct tr_error *error) {
    struct tr_buf list = {0};
    for (enum tr_phase phase = TR_DATA_PHASE; phase < TR_PHASES; phase++) {
        if (present >> phase & 1)
            tr_buf_printf(&list, "%s%s", list.count ? ", " : "", tr_phase_name(phase));
    }
    tr_fail(error, TR_NO_MATCH, "--phase matches nothing; the trace's work has %s%.*s",
            list.count ? "" : "no phase", TR_STR_ARGS(tr_buf_text(&list)));
    tr_buf_free(&list);
    return false;
}

static bool filter_by_phase(struct tr_study *study, const struct tr_filter *filter,
                            struct tr_error *error) {
    uint8_t *phases = tr_find_phases(study);
    unsigned present = 0;
    if (!phases)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < study->trace.work.count; i++) {
        present |= 1u << phases[i];
        study->left_out[i] |= !tr_phase_passes(filter, (enum tr_phase)phases[i]);
    }
    free(phases);
    return (present & filter->phases) || refuse_phases(present, error);
}

/* gloo's threads are inside no annotation, on no stream, and in no phase of training. */
static bool filter_comms(struct tr_study *study, const struct tr_filter *filter) {
    const struct tr_trace *trace = &study->trace;
    int64_t *origins = tr_window_origins(study);
    study->comms_left_out = tr_array_new(trace->comms.count, sizeof *study->comms_left_out);
    bool done = origins && study->comms_left_out;
    for (size_t i = 0; done && i < trace->comms.count; i++) {
        const struct tr_span *span = &trace->comms.items[i].span;
        uint32_t step = tr_step_of(trace, &study->steps, span);
        study->comms_left_out[i] =
            filter->annotation || filter->streams.count ||
            !tr_window_holds(study, filter, origins, span) ||
            !tr_step_passes(study, filter, step) ||
            (filter->phases && (step == TR_NONE || !study->steps.items[step].batch.phase));
    }
    free(origins);
    return done;
}

bool tr_study_filter(struct tr_study *study, const struct tr_filter *filter,
                     struct tr_error *error) {
    const struct tr_trace *trace = &study->trace;
    if ((filter->steady && !tr_find_steady_steps(study)) ||
        (filter->phases && !tr_study_find_parents(study)))
        return tr_out_of_memory(error);
    if (tr_filter_is_given(filter) && trace->comms.count && !filter_comms(study, filter))
        return tr_out_of_memory(error);
    if (!tr_filter_is_given(filter) || !trace->work.count)
        return true;
    if (!tr_check_filter(study, filter, error))
        return false;
    study->left_out = tr_array_new(trace->work.count, sizeof *study->left_out);
    if (!study->left_out)
        return tr_out_of_memory(error);

    for (size_t i = 0; i < trace->work.count; i++) {
        const struct tr_work *work = &trace->work.items[i];
        study->left_out[i] = !tr_ranges_hold(&filter->devices, work->device) ||
                             !tr_ranges_hold(&filter->streams, work->stream) ||
                             ((filter->steps.count || filter->steady) &&
                              !tr_step_passes(study, filter, tr_step_of_work(study, (uint32_t)i)));
    }
    if (filter->phases && !filter_by_phase(study, filter, error))
        return false;
    if ((filter->from.given || filter->to.given) && !filter_by_window(study, filter))
        return tr_out_of_memory(error);
    return !filter->annotation || filter_by_annotation(study, filter->annotation, error);
}
