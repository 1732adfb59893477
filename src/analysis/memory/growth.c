/* Whether step after step leaves more memory allocated than it found. */
#include "ledger.h"
#include "tracer/base/statistics.h"

/* The first step is never judged, since it makes the gradients and the optimizer's state. */
enum {
    FEWEST_JUDGED = 3,
    PERCENT_THAT_MUST_GROW = 80,
    LEAST_GAIN = 4096 /* bytes; less takes a million steps to matter */
};

static bool name_op(const struct tr_ledger *ledger, size_t from, size_t to,
                    struct tr_growth *growth) {
    double *by_name = tr_array_new(tr_pool_size(&ledger->study->trace.strings), sizeof *by_name);
    if (!by_name)
        return false;
    for (size_t i = 0; i < to; i++)
        by_name[tr_allocating_name(ledger, i)] +=
            (tr_is_alive_at(ledger, i, to) - tr_is_alive_at(ledger, i, from)) *
            (double)tr_ledger_event(ledger, i)->bytes;
    growth->op = tr_allocating_name(ledger, 0);
    for (size_t i = 0; i < to; i++) {
        uint32_t name = tr_allocating_name(ledger, i);
        growth->op = by_name[name] > by_name[growth->op] ? name : growth->op;
    }
    growth->op_bytes = (int64_t)TR_MAX(TR_MIN(by_name[growth->op], (double)TR_MOST_BYTES), 0);
    free(by_name);
    return true;
}

bool tr_find_growth(const struct tr_ledger *ledger, size_t from, size_t to, struct tr_heap *heap) {
    if (heap->steps.count <= FEWEST_JUDGED)
        return true;
    const struct tr_memory_step *steps = heap->steps.items;
    size_t judged = heap->steps.count - 1, grew = 0;
    int64_t *gains = tr_array_new(judged, sizeof *gains);
    if (!gains)
        return false;
    /* From one step's end to the next's, so that a free between two steps counts. */
    for (size_t i = 0; i < judged; i++) {
        gains[i] = TR_MAX(steps[i + 1].end - steps[i].end, 0);
        grew += gains[i] > 0;
    }
    struct tr_growth growth = {judged, tr_median_of_integers(gains, judged),
                               .total = steps[judged].end - steps[0].end};
    free(gains);
    /* A sawtooth, as from a collector that runs now and then, gives back most of its gains. */
    if (100 * grew < PERCENT_THAT_MUST_GROW * judged || growth.median < LEAST_GAIN ||
        2 * (double)growth.total < (double)growth.median * (double)judged)
        return true;
    heap->growth = growth;
    return name_op(ledger, from, to, &heap->growth);
}
