#include "tracer/analysis/study.h"

#include "tracer/analysis/health.h"
#include "tracer/analysis/launch_kinds.h"
#include "tracer/base/parallel.h"
#include "tracer/base/sort.h"
#include "tracer/model/nesting.h"
#include "tracer/model/timeline_order.h"

enum {
    WORTH_A_THREAD = 20000
};

static bool is_parallel(const struct tr_study *study) {
    return study->threads > 1 && tr_trace_row_count(&study->trace) >= WORTH_A_THREAD;
}

bool tr_study_link(struct tr_study *study) {
    return tr_attribute(&study->trace, is_parallel(study), &study->attribution) &&
           tr_find_steps(&study->trace, &study->steps, &study->served);
}

struct tr_placement tr_place_by_op(const struct tr_study *study, uint32_t work) {
    const struct tr_link *link = &study->attribution.links[work];
    const struct tr_op *op = link->op == TR_NONE ? NULL : &study->trace.ops.items[link->op];
    return (struct tr_placement){.label = op ? op->span.name : 0,
                                 .call = link->op,
                                 .reason = link->reason,
                                 .variant = op ? &op->shapes : NULL,
                                 .inferred = link->inferred,
                                 .left_out = study->left_out && study->left_out[work]};
}

static struct tr_placement place_by_op(void *study, uint32_t work) {
    return tr_place_by_op(study, work);
}

uint32_t tr_step_of_work(const struct tr_study *study, uint32_t work) {
    uint32_t launch = study->attribution.links[work].launch;
    return launch == TR_NONE ? TR_NONE
                             : tr_step_of(&study->trace, &study->steps,
                                          &study->trace.launches.items[launch].span);
}

bool tr_study_find_parents(struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    if (study->parents.count == trace->ops.count)
        return true;
    if (!TR_RESERVE(&study->parents, trace->ops.count))
        return false;
    study->parents.count = trace->ops.count;
    struct tr_ordered_spans ops = {TR_SPANS(trace->ops), study->attribution.op_order,
                                   trace->ops.count};
    return tr_find_parents(ops, study->parents.items);
}

uint32_t *tr_outermost_ops(const struct tr_study *study, uint32_t name) {
    const struct tr_trace *trace = &study->trace;
    uint32_t *outermost = tr_array_new(trace->ops.count, sizeof *outermost);
    for (size_t place = 0; outermost && place < trace->ops.count; place++) {
        uint32_t op = tr_op_in_order(study, place), parent = study->parents.items[op];
        outermost[op] = parent == TR_NONE ? TR_NONE : outermost[parent];
        if (outermost[op] == TR_NONE && (name == TR_NONE || trace->ops.items[op].span.name == name))
            outermost[op] = op;
    }
    return outermost;
}

uint32_t *tr_enclosing_ops(const struct tr_study *study, struct tr_spans spans) {
    struct tr_ordered_spans ops = {TR_SPANS(study->trace.ops), study->attribution.op_order,
                                   study->attribution.recorded_ops};
    uint32_t *order = tr_timeline_order(&study->trace, spans),
             *enclosing = tr_array_new(spans.count, sizeof *enclosing);
    bool done = order && enclosing &&
                tr_enclose(ops, (struct tr_ordered_spans){spans, order, spans.count}, enclosing);
    free(order);
    if (done)
        return enclosing;
    free(enclosing);
    return NULL;
}

static bool find_likely_ops(struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    size_t names = tr_pool_size(&trace->strings);
    uint32_t *likely = study->likely_ops = tr_array_new(names, sizeof *likely);
    if (!likely || study->ranking.attributed.launches == study->ranking.total.launches)
        return likely != NULL;
    for (size_t i = 0; i < trace->work.count; i++) {
        uint32_t op = study->attribution.links[i].op;
        if (op == TR_NONE)
            continue;
        uint32_t name = trace->ops.items[op].span.name;
        uint32_t *known = &likely[trace->work.items[i].span.name];
        *known = !*known || *known == name ? name : TR_NONE;
    }
    for (size_t i = 0; i < names; i++)
        likely[i] = likely[i] == TR_NONE ? 0 : likely[i];
    return true;
}

static int device_order(const void *a, const void *b, void *unused) {
    (void)unused;
    return tr_gpu_order(*(const struct tr_gpu *)a, *(const struct tr_gpu *)b);
}

static bool list_devices(struct tr_study *study) {
    struct tr_pool seen = {0};
    struct tr_gpu last = {0};
    bool done = true;
    for (size_t i = 0; done && i < study->trace.work.count; i++) {
        struct tr_gpu gpu = tr_gpu_of(&study->trace, &study->trace.work.items[i]);
        if ((study->left_out && study->left_out[i]) ||
            (seen.texts.count && tr_gpu_order(gpu, last) == 0))
            continue;
        last = gpu;
        uint32_t id = tr_pool_intern_key(&seen, &gpu, sizeof gpu);
        done = id && (id <= study->devices.count || TR_PUSH(&study->devices, gpu));
    }
    tr_pool_free(&seen);
    TR_SORT_ITEMS(study->devices, device_order, NULL);
    return done;
}

static bool check_health(void *study) {
    return tr_check_health(study);
}

/* Counts what was filtered out, what was replayed, and the steps that launched the rest. */
static bool take_stock(struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    struct tr_launch_kinds kinds;
    bool *has_work = tr_array_new(study->steps.count, sizeof *has_work);
    bool done = tr_launch_kinds_init(&kinds, trace) && has_work;
    uint32_t step = TR_NONE;
    for (size_t i = 0; done && i < trace->work.count; i++) {
        const struct tr_link *link = &study->attribution.links[i];
        tr_prefetch_launch(trace, &study->attribution, i);
        bool left_out = study->left_out && study->left_out[i];
        bool launched = !left_out && link->launch != TR_NONE;
        if (left_out || (launched && tr_launch_kind(&kinds, link->launch) == TR_LAUNCHES_GRAPH)) {
            int64_t time = trace->work.items[i].span.duration;
            struct tr_tally one = {1, time, time, time, link->inferred, link->inferred ? time : 0};
            tr_tally_add(left_out ? &study->filtered_out : &study->replayed, &one);
        }
        if (launched)
            step =
                tr_step_near(trace, &study->steps, &trace->launches.items[link->launch].span, step);
        if (step != TR_NONE && !has_work[step]) {
            has_work[step] = true;
            study->step_count++;
        }
    }
    free(has_work);
    tr_launch_kinds_free(&kinds);
    return done;
}

static bool rank(void *context) {
    struct tr_study *study = context;
    struct tr_grouping by_op = {&study->trace.strings, place_by_op, study};
    return tr_group_work(&study->trace, by_op, &study->ranking) && find_likely_ops(study) &&
           list_devices(study) && take_stock(study);
}

bool tr_study_rank(struct tr_study *study) {
    return tr_run_pair((struct tr_task){check_health, study}, (struct tr_task){rank, study},
                       is_parallel(study));
}

void tr_study_free(struct tr_study *study) {
    tr_trace_free(&study->trace);
    tr_attribution_free(&study->attribution);
    tr_ranking_free(&study->ranking);
    free(study->files.items);
    free(study->captured_inner_ops.items);
    free(study->steps.items);
    free(study->served.items);
    free(study->steady.items);
    free(study->health.items);
    free(study->devices.items);
    free(study->likely_ops);
    free(study->left_out);
    free(study->comms_left_out);
    free(study->unrecorded.items);
    free(study->parents.items);
    free(study->origins.items);
    *study = (struct tr_study){0};
}
