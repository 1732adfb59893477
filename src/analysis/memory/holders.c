/* Who allocated each block, and who holds the bytes at a peak. */
#include "ledger.h"
#include "tracer/analysis/host_names.h"
#include "tracer/base/sort.h"

enum op_kind {
    UNSEEN,
    OWNER,
    HELPER, /* nearly every block comes from one, so it says nothing of the block's purpose */
    RANGE   /* written as an op until 2022 */
};

static enum op_kind kind_of(struct tr_str name) {
    if (tr_str_is_among(name, "aten::empty aten::empty_strided aten::empty_like aten::new_empty "
                              "aten::new_empty_strided aten::empty_permuted aten::resize_ "
                              "aten::resize_as_"))
        return HELPER;
    return tr_range_kind_of(name) == TR_STEP_RANGE ? RANGE : OWNER;
}

uint32_t *tr_find_allocating_ops(const struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    uint32_t *ops = tr_enclosing_ops(study, TR_SPANS(trace->allocations)),
             *owners = tr_array_new(trace->ops.count, sizeof *owners);
    uint8_t *kinds = tr_array_new(tr_pool_size(&trace->strings), 1);
    bool done = ops && owners && kinds;
    for (size_t place = 0; done && place < trace->ops.count; place++) {
        uint32_t op = tr_op_in_order(study, place), name = trace->ops.items[op].span.name,
                 parent = study->parents.items[op],
                 outer = parent == TR_NONE ? TR_NONE : owners[parent];
        if (kinds[name] == UNSEEN)
            kinds[name] = (uint8_t)kind_of(tr_text(trace, name));
        owners[op] = kinds[name] == RANGE                        ? TR_NONE
                     : kinds[name] == HELPER && outer != TR_NONE ? outer
                                                                 : op;
    }
    for (size_t i = 0; done && i < trace->allocations.count; i++)
        ops[i] = ops[i] == TR_NONE ? TR_NONE : owners[ops[i]];
    free(owners);
    free(kinds);
    if (done)
        return ops;
    free(ops);
    return NULL;
}

static struct tr_holder_key key_of(const struct tr_ledger *ledger, size_t index,
                                   enum tr_memory_by by, const uint8_t *phases) {
    const struct tr_study *study = ledger->study;
    uint32_t row = ledger->rows[index], op = ledger->ops[row];
    if (by == TR_MEMORY_BY_PHASE)
        return (struct tr_holder_key){.name = phases[row]};
    if (op == TR_NONE)
        return (struct tr_holder_key){0};
    if (tr_memory_needs_origins(by))
        return (struct tr_holder_key){
            .name = study->origins.items[op]
                        .arrays[by == TR_MEMORY_BY_LINE ? TR_CALL_SITE : TR_MODULE_PATH]};
    const uint32_t *shapes = study->trace.ops.items[op].shapes.arrays;
    bool by_shape = by == TR_MEMORY_BY_SHAPE;
    return (struct tr_holder_key){tr_allocating_name(ledger, index), by_shape ? shapes[TR_DIMS] : 0,
                                  by_shape ? shapes[TR_TYPES] : 0};
}

static bool add_block(struct tr_heap *heap, struct tr_pool *keys, struct tr_holder_key key,
                      int64_t bytes) {
    uint32_t id = tr_pool_intern_key(keys, &key, sizeof key);
    if (!id ||
        (id > heap->holders.count && !TR_PUSH(&heap->holders, (struct tr_holder){.key = key})))
        return false;
    struct tr_holder *holder = &heap->holders.items[id - 1];
    holder->bytes = tr_capped_sum(holder->bytes, bytes);
    holder->largest = TR_MAX(holder->largest, bytes);
    holder->blocks++;
    return true;
}

static bool add_rest(struct tr_heap *heap, enum tr_holder_kind kind, int64_t bytes) {
    return !bytes || TR_PUSH(&heap->holders, ((struct tr_holder){.kind = kind, .bytes = bytes}));
}

/* Ties keep the order of the first blocks, which ids of texts would not on many threads. */
static int largest_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_holder *holders = context;
    return TR_ORDER(holders[b].bytes, holders[a].bytes);
}

static bool sort_holders(struct tr_heap *heap) {
    size_t count = heap->holders.count;
    uint32_t *order = tr_sorted_indexes(count, largest_first, heap->holders.items);
    struct tr_holder *sorted = order ? tr_array_new(count, sizeof *sorted) : NULL;
    for (size_t i = 0; sorted && i < count; i++)
        sorted[i] = heap->holders.items[order[i]];
    free(order);
    if (!sorted)
        return false;
    free(heap->holders.items);
    heap->holders.items = sorted;
    heap->holders.capacity = count;
    return true;
}

bool tr_find_holders(const struct tr_ledger *ledger, size_t place, enum tr_memory_by by,
                     const uint8_t *phases, struct tr_heap *heap) {
    struct tr_pool keys = {0};
    int64_t older = ledger->levels[0], alive = 0;
    bool done = true;
    for (size_t i = 0; done && i < place; i++) {
        int64_t bytes = tr_bytes_taken(tr_ledger_event(ledger, i));
        if (bytes < 0 && ledger->partners[i] == TR_NONE)
            older = TR_MAX(older + bytes, 0);
        if (!tr_is_alive_at(ledger, i, place))
            continue;
        alive = tr_capped_sum(alive, bytes);
        done = add_block(heap, &keys, key_of(ledger, i, by, phases), bytes);
    }
    tr_pool_free(&keys);
    return done && add_rest(heap, TR_OLDER_THAN_TRACE, older) &&
           add_rest(heap, TR_WITHOUT_EVENTS, ledger->levels[place] - tr_capped_sum(older, alive)) &&
           sort_holders(heap);
}
