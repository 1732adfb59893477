#include "tracer/analysis/stakes.h"

#include "tracer/analysis/launch_kinds.h"

bool tr_find_stakes(const struct tr_schedule *schedule, const struct tr_critical_path *path,
                    int64_t short_under, struct tr_stakes *stakes) {
    const struct tr_study *study = schedule->study;
    const struct tr_trace *trace = &study->trace;
    int64_t *by_kernel = tr_array_new(tr_pool_size(&trace->strings), sizeof *by_kernel);
    struct tr_launch_kinds kinds;
    *stakes =
        (struct tr_stakes){.by_op = tr_array_new(tr_pool_size(&trace->strings), sizeof(int64_t))};
    bool done = tr_launch_kinds_init(&kinds, trace) && by_kernel && stakes->by_op;
    for (size_t place = 0; done && place < schedule->kept.order.count; place++) {
        tr_prefetch_work_and_op(study, &schedule->kept.order, place);
        uint32_t row = schedule->kept.order.items[place];
        int64_t time = path->work_times[row];
        if (!time || schedule->kept.classes[place] != TR_COMPUTE_WORK)
            continue;
        const struct tr_work *work = &trace->work.items[row];
        const struct tr_link *link = &study->attribution.links[row];
        if (work->kind == TR_KERNEL && work->span.duration < short_under &&
            !tr_is_whole_graph(trace, work)) {
            stakes->short_time += time;
            stakes->short_kernels++;
        }
        bool hides_op =
            trace->traits.has_framework_ops ? !link->inferred : tr_is_whole_graph(trace, work);
        if (hides_op && link->launch != TR_NONE &&
            tr_launch_kind(&kinds, link->launch) == TR_LAUNCHES_GRAPH) {
            stakes->replayed += time;
            stakes->whole_graphs += tr_is_whole_graph(trace, work) ? time : 0;
        } else if (link->op != TR_NONE) {
            stakes->by_op[trace->ops.items[link->op].span.name] += time;
        } else {
            stakes->without_op += time;
            if ((by_kernel[work->span.name] += time) > stakes->largest_time) {
                stakes->largest_time = by_kernel[work->span.name];
                stakes->largest_kernel = work->span.name;
            }
        }
    }
    tr_launch_kinds_free(&kinds);
    free(by_kernel);
    return done;
}
