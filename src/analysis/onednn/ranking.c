#include "tracer/analysis/primitives.h"

#include "tracer/base/sort.h"

bool tr_is_reorder(const struct tr_counters *counters, const struct tr_primitive *primitive) {
    return tr_str_is_nocase(tr_primitive_text(counters, primitive, TR_PRIMITIVE_KIND), "reorder");
}

/* Such as "ref:any", "ocl:ref:any" and "ref_int8:any". In "ref_deconv:any+jit:avx2" the first only
 * hands the work on, so the last part counts. */
bool tr_is_reference(const struct tr_counters *counters, const struct tr_primitive *primitive) {
    struct tr_str rest = tr_primitive_text(counters, primitive, TR_PRIMITIVE_IMPLEMENTATION),
                  last = rest;
    while (rest.size)
        last = tr_str_take(&rest, '+');
    while (last.size) {
        struct tr_str word = tr_str_take(&last, ':');
        if (tr_str_is(word, "ref") || tr_str_starts_with(word, "ref_"))
            return true;
    }
    return false;
}

static int longest_first(const void *first, const void *second, void *unused) {
    const struct tr_primitive_total *a = first, *b = second;
    (void)unused;
    int order = TR_ORDER(b->time, a->time);
    for (size_t i = 0; !order && i < TR_PRIMITIVE_FIELDS; i++)
        order = TR_ORDER(a->primitive.fields[i], b->primitive.fields[i]);
    return order            ? order
           : a->op != b->op ? TR_ORDER(a->op, b->op)
                            : TR_ORDER(a->op_dims, b->op_dims);
}

bool tr_rank_primitives(const struct tr_counters *counters, struct tr_primitive_ranking *ranking) {
    struct tr_pool keys = {0};
    bool done = true;
    for (size_t i = 0; done && i < counters->log.runs.count; i++) {
        const struct tr_primitive_run *run = &counters->log.runs.items[i];
        uint32_t key[] = {run->primitive, run->op, run->op_dims},
                 id = tr_pool_intern_key(&keys, key, sizeof key);
        struct tr_primitive_total first = {tr_logged_primitive(&counters->log, run->primitive),
                                           run->op, run->op_dims, .shortest = run->duration};
        done = id && (id <= ranking->totals.count || TR_PUSH(&ranking->totals, first));
        if (!done)
            break;
        struct tr_primitive_total *total = &ranking->totals.items[id - 1];
        total->calls++;
        total->time = tr_capped_sum(total->time, run->duration);
        total->shortest = TR_MIN(total->shortest, run->duration);
        ranking->time = tr_capped_sum(ranking->time, run->duration);
        if (tr_is_reorder(counters, &total->primitive))
            ranking->reorder_time = tr_capped_sum(ranking->reorder_time, run->duration);
    }
    tr_pool_free(&keys);
    TR_SORT_ITEMS(ranking->totals, longest_first, NULL);
    return done;
}
