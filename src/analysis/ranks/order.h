/* Pairs one rank's calls in a group with those that other ranks made, where no sequence number
 * tells. Counting from the first would let one missing kernel shift all the rest. So it seeks the
 * offset at which the most calls end together, and follows that through time. */
#ifndef TRACER_ANALYSIS_RANKS_ORDER_H
#define TRACER_ANALYSIS_RANKS_ORDER_H

#include "tracer/analysis/rank.h"

struct tr_beat {
    int64_t start, end, elements, step;
    enum tr_comm_kind kind;
    uint32_t id;
    bool only_sends, only_receives, on_host;
};

/* How far apart the ranks may end one collective. Host threads wake when the system lets them. */
static inline int64_t tr_end_slack(bool on_host) {
    return on_host ? 500000 : 20000;
}

/* Offsets that keep adding up would overflow, and mean nothing by then. */
static inline int64_t tr_within_range(int64_t offset) {
    return TR_MAX(TR_MIN(offset, 8 * TR_LONGEST_RANK), -8 * TR_LONGEST_RANK);
}

/* By their ends. */
typedef TR_VEC(struct tr_beat) tr_beats;

struct tr_pairing {
    int64_t expected; /* the offset from `mine` to `theirs` that is likely */
    bool is_expected, is_known;
    /* The ranks may be different stages of a pipeline, which share few collectives. It is cleared
     * if most calls end together after all. */
    bool may_be_strangers;
    uint32_t *partners; /* for each of mine, a place among theirs or TR_NONE */
    int64_t *offsets;   /* and the offset that holds there */
    size_t count;       /* of those with a partner */
};

/* The caller gives room for the two arrays. False when memory ran out. */
bool tr_pair_by_order(const tr_beats *theirs, const tr_beats *mine, struct tr_pairing *pairing);

#endif
