#include "tracer/analysis/timeline.h"

#include "tracer/analysis/categories.h"
#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"

static int by_device_and_start(const void *context, uint32_t a, uint32_t b) {
    const struct tr_trace *trace = context;
    const struct tr_work *x = &trace->work.items[a], *y = &trace->work.items[b];
    int order = tr_gpu_order(tr_gpu_of(trace, x), tr_gpu_of(trace, y));
    if (order)
        return order;
    if (x->span.start != y->span.start)
        return TR_ORDER(x->span.start, y->span.start);
    return x->stream != y->stream ? TR_ORDER(x->stream, y->stream)
                                  : TR_ORDER(x->correlation, y->correlation);
}

/* As in TraceLens, a memset is compute, and ROCm's copy kernel a copy. */
static enum tr_work_class class_of(const struct tr_study *study, const bool *is_comm_name,
                                   uint8_t *categories, uint32_t row) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_work *work = &trace->work.items[row];
    uint32_t op = study->attribution.links[row].op;
    if (tr_work_communicates(study, categories, row))
        return TR_COMM_WORK;
    if (tr_is_copy(trace, work))
        return TR_COPY_WORK;
    uint32_t op_name = op == TR_NONE ? 0 : trace->ops.items[op].span.name;
    return is_comm_name && (is_comm_name[work->span.name] || is_comm_name[op_name])
               ? TR_COMM_WORK
               : TR_COMPUTE_WORK;
}

static void add(struct tr_unions *unions, const struct tr_span *span, enum tr_work_class class) {
    if (!unions->launches++)
        unions->start = span->start;
    unions->collectives += class == TR_COMM_WORK;
    tr_union_add(&unions->busy, span);
    tr_union_add(class == TR_COMPUTE_WORK ? &unions->compute
                 : class == TR_COMM_WORK  ? &unions->comm
                                          : &unions->copies,
                 span);
    if (class != TR_COPY_WORK)
        tr_union_add(&unions->compute_or_comm, span);
}

/* `step_rows` holds each step's latest row, which may be another device's. */
static bool add_work(const struct tr_study *study, struct tr_timeline *timeline,
                     uint32_t *step_rows, size_t place, enum tr_work_class class) {
    tr_prefetch_work_and_op(study, &timeline->order, place);
    uint32_t row = timeline->order.items[place];
    const struct tr_work *work = &study->trace.work.items[row];
    struct tr_gpu gpu = tr_gpu_of(&study->trace, work);
    if ((!timeline->devices.count ||
         tr_gpu_order(timeline->devices.items[timeline->devices.count - 1].gpu, gpu)) &&
        !TR_PUSH(&timeline->devices, ((struct tr_device_time){.gpu = gpu, .first = place})))
        return false;
    struct tr_device_time *device = &timeline->devices.items[timeline->devices.count - 1];
    device->count++;
    timeline->classes[place] = (uint8_t) class;
    add(&device->unions, &work->span, class);
    uint32_t launch = study->attribution.links[row].launch,
             latest = timeline->steps.count ? timeline->steps.items[timeline->steps.count - 1].step
                                            : TR_NONE;
    uint32_t step = launch == TR_NONE
                        ? TR_NONE
                        : tr_step_near(&study->trace, &study->steps,
                                       &study->trace.launches.items[launch].span, latest);
    if (step == TR_NONE)
        return true;
    if (step_rows[step] >= timeline->steps.count ||
        tr_gpu_order(timeline->steps.items[step_rows[step]].gpu, gpu)) {
        step_rows[step] = (uint32_t)timeline->steps.count;
        if (!TR_PUSH(&timeline->steps, ((struct tr_step_time){.gpu = gpu, .step = step})))
            return false;
    }
    add(&timeline->steps.items[step_rows[step]].unions, &work->span, class);
    return true;
}

bool tr_find_timeline(const struct tr_study *study, const bool *is_comm_name,
                      struct tr_timeline *timeline) {
    const struct tr_trace *trace = &study->trace;
    tr_indexes *order = &timeline->order;
    uint8_t *categories = tr_array_new(tr_pool_size(&trace->strings), 1);
    uint32_t *step_rows = tr_indexes_new(study->steps.count);
    timeline->classes = tr_array_new(trace->work.count, 1);
    bool done = categories && step_rows && timeline->classes;
    for (uint32_t i = 0; done && i < trace->work.count; i++)
        done = !tr_is_timed(trace, &trace->work.items[i].span) ||
               (study->left_out && study->left_out[i]) || TR_PUSH(order, i);
    done = done && tr_sort(order->items, order->count, by_device_and_start, trace);
    for (size_t place = 0; done && place < order->count; place++)
        done = add_work(study, timeline, step_rows, place,
                        class_of(study, is_comm_name, categories, order->items[place]));
    free(categories);
    free(step_rows);
    return done;
}

void tr_timeline_free(struct tr_timeline *timeline) {
    free(timeline->order.items);
    free(timeline->classes);
    free(timeline->devices.items);
    free(timeline->steps.items);
    *timeline = (struct tr_timeline){0};
}
