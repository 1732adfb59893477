#include "counter_ranges.h"

#include "tracer/analysis/launch_kinds.h"
#include "tracer/base/sort.h"
#include "tracer/io/window.h"
#include "tracer/json/cursor.h"

#include <math.h>

/* CUPTI numbers its calls in the order in which they are made, on all threads. */
static int first_launch_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_launch *launches = context;
    return TR_ORDER(launches[a].correlation, launches[b].correlation);
}

static int first_work_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_work *work = context;
    return TR_ORDER(work[a].correlation, work[b].correlation);
}

static bool list_kernel_launches(const struct tr_trace *trace, tr_indexes *launches) {
    struct tr_launch_kinds kinds;
    bool done = tr_launch_kinds_init(&kinds, trace);
    for (uint32_t i = 0; done && i < trace->launches.count; i++)
        done = tr_launch_kind(&kinds, i) != TR_LAUNCHES_KERNEL || TR_PUSH(launches, i);
    tr_launch_kinds_free(&kinds);
    return done &&
           tr_sort(launches->items, launches->count, first_launch_first, trace->launches.items);
}

bool tr_find_work_of_ranges(struct tr_trace *trace, struct tr_range_work *found) {
    size_t count = trace->counted_ranges.count;
    tr_indexes launches = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < trace->work.count; i++)
        done = trace->work.items[i].kind != TR_KERNEL || TR_PUSH(&found->work, i);
    found->is_timed = found->work.count == count;
    if (found->is_timed)
        return done && tr_sort(found->work.items, count, first_work_first, trace->work.items);
    found->work.count = 0;
    done = done && list_kernel_launches(trace, &launches);
    for (size_t i = 0; done && launches.count == count && i < count; i++) {
        const struct tr_launch *launch = &trace->launches.items[launches.items[i]];
        struct tr_work work = {.span = {launch->span.start, 0,
                                        trace->counted_ranges.items[i].span.name,
                                        launch->span.thread},
                               .correlation = launch->correlation,
                               .device = -1,
                               .named_op = TR_NONE};
        done = TR_PUSH(&found->work, (uint32_t)trace->work.count) && TR_PUSH(&trace->work, work);
    }
    free(launches.items);
    return done;
}

/* `values` is a JSON object. Kineto adds ids beside the metrics, whose names have two underscores.
 */
static void note_values(struct tr_counters *counters, const struct tr_simd *simd,
                        struct tr_str values) {
    struct tr_lexer lexer = {.simd = simd};
    struct tr_buf padded = {0}, scratch = {0};
    tr_buf_append(&padded, values);
    tr_buf_pad(&padded, TR_PADDING);
    for (const char *key = padded.failed ? NULL : tr_json_first(padded.items, '{'), *value;
         (value = tr_json_next(&lexer, key)); key = tr_json_next(&lexer, value)) {
        struct tr_str name = tr_json_text(&lexer, key, &scratch);
        struct tr_pending_value counter = {.value = tr_is_digit(*value) ? strtod(value, NULL)
                                                                        : (double)NAN};
        if (!tr_str_find(name, "__") || !(counter.value < 1e30))
            continue;
        counter.name = tr_pool_intern(&counters->strings, name);
        counter.is_rate =
            tr_str_find(name, ".pct") || tr_str_find(name, ".ratio") || tr_str_find(name, ".per_");
        tr_note_value(counters, counter);
    }
    counters->failed |= padded.failed || scratch.failed;
    tr_buf_free(&padded);
    tr_buf_free(&scratch);
}

/* The name that all the trace's devices have, or 0. */
static uint32_t common_device(const struct tr_trace *trace) {
    uint32_t name = trace->devices.count ? trace->devices.items[0].name : 0;
    for (size_t i = 1; i < trace->devices.count; i++)
        name = trace->devices.items[i].name == name ? name : 0;
    return name;
}

static uint32_t copy_text(struct tr_counters *counters, const struct tr_trace *trace, uint32_t id) {
    return tr_pool_intern(&counters->strings, tr_text(trace, id));
}

/* A duration is that of the kernel's own event, or else a metric. */
static double time_of(const struct tr_counters *counters, const struct tr_work *timed) {
    for (size_t i = 0; !timed && i < counters->pending.count; i++) {
        if (tr_str_starts_with(tr_counter_text(counters, counters->pending.items[i].name),
                               "gpu__time_duration."))
            return counters->pending.items[i].value;
    }
    return timed ? (double)timed->span.duration : 0;
}

bool tr_count_ranges(const struct tr_study *study, const struct tr_range_work *found,
                     const struct tr_simd *simd, struct tr_counters *counters) {
    const struct tr_trace *trace = &study->trace;
    struct tr_counter_file *file = &counters->files.items[counters->files.count - 1];
    uint32_t device = copy_text(counters, trace, common_device(trace));
    for (size_t i = 0; i < trace->counted_ranges.count && !counters->failed; i++) {
        const struct tr_counter_range *range = &trace->counted_ranges.items[i];
        uint32_t work = found->work.count ? found->work.items[i] : TR_NONE,
                 op = work == TR_NONE ? TR_NONE : study->attribution.links[work].op;
        const struct tr_work *timed = found->is_timed ? &trace->work.items[work] : NULL;
        struct tr_counted_kernel kernel = {
            .vendor = TR_NVIDIA,
            .device = device,
            .name = copy_text(counters, trace, timed ? timed->span.name : range->span.name)};
        if (op != TR_NONE) {
            kernel.op = copy_text(counters, trace, trace->ops.items[op].span.name);
            kernel.op_dims =
                copy_text(counters, trace, trace->ops.items[op].shapes.arrays[TR_DIMS]);
        }
        note_values(counters, simd, tr_text(trace, range->values));
        tr_commit_row(counters, tr_counted_like(counters, kernel), time_of(counters, timed),
                      TR_NEW_LAUNCH);
        file->rows++;
    }
    file->format = "kineto_ranges";
    return !tr_counters_failed(counters) &&
           tr_warn(&counters->warnings, "ranges_without_ops", found->work.count ? 0 : file->rows,
                   "%s: its ranges are not as many as its kernel launches, so their order does not "
                   "tell their ops",
                   file->path);
}
