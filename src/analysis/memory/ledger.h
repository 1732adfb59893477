/* One heap's events in order, with its level after each and the life of each block. */
#ifndef TRACER_ANALYSIS_MEMORY_LEDGER_H
#define TRACER_ANALYSIS_MEMORY_LEDGER_H

#include "tracer/analysis/memory.h"

/* A "place" is a number of events that have happened: 0 is before the first. */
struct tr_ledger {
    const struct tr_study *study;
    const uint32_t *rows; /* among the trace's allocations */
    size_t count;
    const uint32_t *ops; /* by row */
    int64_t *levels;     /* bytes allocated, at each place */
    uint32_t *partners;  /* of an allocation the event that ends it, and the reverse; or TR_NONE */
};

static inline const struct tr_allocation *tr_ledger_event(const struct tr_ledger *ledger,
                                                          size_t index) {
    return &ledger->study->trace.allocations.items[ledger->rows[index]];
}

static inline int64_t tr_bytes_taken(const struct tr_allocation *event) {
    return event->is_refused ? 0 : event->bytes;
}

/* Whether the event made a block that is alive at the place. */
static inline bool tr_is_alive_at(const struct tr_ledger *ledger, size_t index, size_t place) {
    return index < place && ledger->partners[index] >= place &&
           tr_bytes_taken(tr_ledger_event(ledger, index)) > 0;
}

/* 0 if the event lies in no op. */
static inline uint32_t tr_allocating_name(const struct tr_ledger *ledger, size_t index) {
    uint32_t op = ledger->ops[ledger->rows[index]];
    return op == TR_NONE ? 0 : ledger->study->trace.ops.items[op].span.name;
}

/* All are false when memory ran out. */
/* Fills `levels` and `partners`, which the caller frees, and the heap's two flags. */
bool tr_keep_ledger(struct tr_ledger *ledger, struct tr_heap *heap);
/* `phases` is by row. */
bool tr_find_holders(const struct tr_ledger *ledger, size_t place, enum tr_memory_by by,
                     const uint8_t *phases, struct tr_heap *heap);
/* From the heap's steps. The first of them ends at the place `from`, and the last at `to`. */
bool tr_find_growth(const struct tr_ledger *ledger, size_t from, size_t to, struct tr_heap *heap);

#endif
