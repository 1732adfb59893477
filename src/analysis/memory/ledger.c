#include "ledger.h"

static void find_levels(struct tr_ledger *ledger, bool has_totals) {
    const struct tr_allocation *first = tr_ledger_event(ledger, 0);
    int64_t *levels = ledger->levels, lowest = 0;
    levels[0] = has_totals ? TR_MAX(first->allocated - tr_bytes_taken(first), 0) : 0;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct tr_allocation *event = tr_ledger_event(ledger, i);
        int64_t level = has_totals ? event->allocated : levels[i] + tr_bytes_taken(event);
        levels[i + 1] = TR_MAX(TR_MIN(level, TR_MOST_BYTES), -TR_MOST_BYTES);
        lowest = TR_MIN(lowest, levels[i + 1]);
    }
    /* What was freed must have been there, so the trace began with at least that. */
    for (size_t i = 0; lowest && i <= ledger->count; i++)
        levels[i] -= lowest;
}

/* Blocks are known by their address, or else by their size. */
struct pairing {
    struct tr_ledger *ledger;
    bool has_addresses;
    struct tr_pool keys;
    tr_indexes latest; /* by key, less 1: the live block, or TR_NONE */
    uint32_t *earlier; /* by event: the live block before it with that key */
};

static bool pair_event(struct pairing *pairing, uint32_t index) {
    const struct tr_allocation *event = tr_ledger_event(pairing->ledger, index);
    int64_t bytes = tr_bytes_taken(event),
            key = pairing->has_addresses ? event->address : llabs(bytes);
    if (!bytes)
        return true;
    uint32_t id = tr_pool_intern_key(&pairing->keys, &key, sizeof key);
    if (!id || (id > pairing->latest.count && !TR_PUSH(&pairing->latest, TR_NONE)))
        return false;
    uint32_t *latest = &pairing->latest.items[id - 1], *partners = pairing->ledger->partners;
    /* A new block at a live address shows a free that has no event. */
    if (*latest != TR_NONE && (bytes < 0 || pairing->has_addresses)) {
        partners[*latest] = index;
        partners[index] = bytes < 0 ? *latest : TR_NONE;
        *latest = pairing->earlier[*latest];
    }
    if (bytes > 0) {
        pairing->earlier[index] = *latest;
        *latest = index;
    }
    return true;
}

bool tr_keep_ledger(struct tr_ledger *ledger, struct tr_heap *heap) {
    heap->has_totals = heap->has_addresses = true;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct tr_allocation *event = tr_ledger_event(ledger, i);
        heap->has_totals &= event->allocated >= 0;
        heap->has_addresses &= event->address || !tr_bytes_taken(event);
    }
    struct pairing pairing = {ledger, heap->has_addresses,
                              .earlier = tr_array_new(ledger->count, sizeof(uint32_t))};
    ledger->levels = tr_array_new(ledger->count + 1, sizeof *ledger->levels);
    ledger->partners = tr_indexes_new(ledger->count);
    bool done = pairing.earlier && ledger->levels && ledger->partners;
    if (done)
        find_levels(ledger, heap->has_totals);
    for (uint32_t i = 0; done && i < ledger->count; i++)
        done = pair_event(&pairing, i);
    tr_pool_free(&pairing.keys);
    free(pairing.latest.items);
    free(pairing.earlier);
    return done;
}
