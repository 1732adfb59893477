#include "tracer/analysis/op_batches.h"

#include "tracer/base/sort.h"

bool tr_number_variants(const struct tr_focus *focus, struct tr_pool *numbers) {
    const struct tr_group *op = tr_focus_group(focus);
    for (size_t i = 0; i < op->variant_count; i++)
        tr_pool_intern_key(numbers, &op->variants[i].shapes, sizeof(struct tr_shapes));
    return !numbers->failed;
}

static int by_variant(const void *a, const void *b) {
    const struct tr_step_calls *x = a, *y = b;
    return TR_ORDER(x->variant, y->variant);
}

static bool tells_batch(const struct tr_batch *batch) {
    return batch->requests >= 0 || batch->tokens >= 0;
}

bool tr_find_step_calls(const struct tr_study *study, const struct tr_focus *focus,
                        tr_step_calls_list *list) {
    const struct tr_trace *trace = &study->trace;
    struct tr_pool variants = {0}, rows = {0};
    bool *counted = tr_array_new(trace->ops.count, sizeof *counted);
    bool done = counted && tr_number_variants(focus, &variants);
    for (uint32_t work = 0; done && work < trace->work.count; work++) {
        struct tr_placement placement = tr_place_by_op(study, work);
        uint32_t call = placement.left_out || placement.call == TR_NONE
                            ? TR_NONE
                            : focus->calls[placement.call];
        uint32_t step = call == TR_NONE ? TR_NONE : tr_step_of_work(study, work);
        if (step == TR_NONE || !tells_batch(&study->steps.items[step].batch))
            continue;
        const struct tr_shapes *shapes = &trace->ops.items[call].shapes;
        uint32_t key[] = {tr_pool_intern_key(&variants, shapes, sizeof *shapes) - 1, step};
        uint32_t row = tr_pool_intern_key(&rows, key, sizeof key);
        struct tr_step_calls first = {.step = &study->steps.items[step], .variant = key[0]};
        done = !variants.failed && !rows.failed && (row <= list->count || TR_PUSH(list, first));
        if (!done)
            break;
        list->items[row - 1].time += trace->work.items[work].span.duration;
        list->items[row - 1].calls += !counted[call];
        counted[call] = true;
    }
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, by_variant);
    free(counted);
    tr_pool_free(&variants);
    tr_pool_free(&rows);
    return done;
}

static int compare_batches(const struct tr_step_calls *a, const struct tr_step_calls *b) {
    const struct tr_batch *x = &a->step->batch, *y = &b->step->batch;
    if (x->phase != y->phase)
        return TR_ORDER(x->phase, y->phase);
    return x->tokens != y->tokens ? TR_ORDER(x->tokens, y->tokens)
                                  : TR_ORDER(x->requests, y->requests);
}

static int by_batch_and_kv(const void *a, const void *b) {
    const struct tr_step_calls *x = a, *y = b;
    int sign = compare_batches(x, y);
    sign = sign ? sign : TR_ORDER(x->step->batch.kv_tokens, y->step->batch.kv_tokens);
    return sign ? sign : TR_ORDER(x->step, y->step);
}

static int by_time(const void *a, const void *b) {
    const struct tr_op_batch *x = a, *y = b;
    return x->time != y->time ? TR_ORDER(y->time, x->time)
                              : compare_batches(&x->typical, &y->typical);
}

static struct tr_op_batch sum_of(const struct tr_step_calls *rows, size_t count) {
    struct tr_op_batch sum = {.typical = rows[count / 2], .least_kv = -1};
    for (size_t i = 0; i < count; i++) {
        sum.steps += !i || rows[i].step != rows[i - 1].step;
        sum.calls += rows[i].calls;
        sum.time += rows[i].time;
        sum.most_kv = rows[i].step->batch.kv_tokens;
        sum.least_kv = sum.least_kv < 0 ? sum.most_kv : sum.least_kv;
    }
    return sum;
}

static size_t first_row_of(const tr_step_calls_list *list, size_t variant) {
    size_t first = 0;
    TR_BISECT(first, list->count, list->items[first].variant < variant);
    return first;
}

bool tr_sum_batches(const tr_step_calls_list *list, size_t variant, tr_op_batches *batches) {
    size_t first = variant == SIZE_MAX ? 0 : first_row_of(list, variant);
    size_t count = variant == SIZE_MAX ? list->count : first_row_of(list, variant + 1) - first;
    batches->count = 0;
    if (!count)
        return true;
    struct tr_step_calls *rows = tr_array_new(count, sizeof *rows);
    if (!rows)
        return false;
    memcpy(rows, list->items + first, count * sizeof *rows);
    qsort(rows, count, sizeof *rows, by_batch_and_kv);
    bool done = true;
    for (size_t start = 0, end = 0; done && start < count; start = end) {
        while (end < count && !compare_batches(&rows[start], &rows[end]))
            end++;
        done = TR_PUSH(batches, sum_of(rows + start, end - start));
    }
    if (done)
        qsort(batches->items, batches->count, sizeof *batches->items, by_time);
    free(rows);
    return done;
}
