/* The sums of one trace unit's frames. Repeats are multiplied, never expanded, so neither time nor
 * memory follows what they stand for. */
#ifndef TRACER_ANALYSIS_AIE_TALLY_H
#define TRACER_ANALYSIS_AIE_TALLY_H

#include "tracer/base/vec.h"
#include "tracer/model/aie_design.h"
#include "tracer/model/aie_frames.h"

enum {
    TR_AIE_PAGE = 64,         /* PCs that are allocated together */
    TR_AIE_LOOP_COUNTS = 256, /* different ones that are told apart */
};

/* Mode 0: the cycle of the last event frame, and the slots that it left active. */
struct tr_aie_clock {
    uint64_t now, idle; /* the second is the last frame's */
    uint8_t open, slots;
};

/* Kinds of slots that are counted together. */
enum tr_aie_activity {
    TR_AIE_STALLED,
    TR_AIE_VECTOR,
    TR_AIE_PORTS,
    TR_AIE_ACTIVITIES
};

/* The slots that a setup gives each meaning, as masks. */
struct tr_aie_roles {
    uint8_t from, to, activities[TR_AIE_ACTIVITIES];
};

/* A cycle, and how many of those before it had each activity. */
struct tr_aie_moment {
    uint64_t cycle, active[TR_AIE_ACTIVITIES];
};

/* From a rise of the slots `from` up to, but without, the next rise of the slots `to`. */
struct tr_aie_intervals {
    struct tr_aie_roles roles;
    bool is_open;
    struct tr_aie_moment start, total;
    uint64_t active[TR_AIE_ACTIVITIES]; /* so far, inside intervals or not */
    uint64_t count, first, least, most;
};

struct tr_aie_pc {
    uint64_t count;
    unsigned slots; /* that were sampled there */
};

struct tr_aie_loop {
    uint64_t value, entries;
};

/* A zeroed tally is empty. */
struct tr_aie_tally {
    struct tr_aie_clock clock;
    uint64_t idle_at_stops;
    uint64_t rises[256], cycles[256]; /* by the mask of slots; in mode 1, rises are samples */
    /* The columns' shift, and so the unit's slots, are known only at the end of the buffer. This
     * has an item for each set of roles that may turn out to be the unit's. */
    TR_VEC(struct tr_aie_intervals) intervals;
    struct tr_aie_frame last; /* that a Repeat repeats, in modes 1 and 2 */
    bool failed;
    uint64_t of_kind[TR_AIE_FRAME_KINDS];
    struct tr_aie_pc *pages[TR_AIE_PCS / TR_AIE_PAGE]; /* samples, or the targets of branches */
    TR_VEC(struct tr_aie_loop) loops;
    uint16_t *loop_at; /* a hash table of their places, from 1 */
};

void tr_aie_tally(struct tr_aie_tally *tally, enum tr_aie_mode mode,
                  const struct tr_aie_frame *frames, size_t count);
/* NULL if it does not follow these roles. */
const struct tr_aie_intervals *tr_aie_intervals_for(const struct tr_aie_tally *tally,
                                                    struct tr_aie_roles roles);
/* The sum of a table by mask, over the masks with any of these slots. */
uint64_t tr_aie_sum(const uint64_t *by_mask, unsigned slots);
void tr_aie_tally_free(struct tr_aie_tally *tally);

static inline const struct tr_aie_pc *tr_aie_pc_at(const struct tr_aie_tally *tally, unsigned pc) {
    const struct tr_aie_pc *page = tally->pages[pc / TR_AIE_PAGE];
    return page && page[pc % TR_AIE_PAGE].count ? &page[pc % TR_AIE_PAGE] : NULL;
}

#endif
