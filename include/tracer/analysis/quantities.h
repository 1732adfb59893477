/* What counters tell of a kernel, under names that all vendors share. */
#ifndef TRACER_ANALYSIS_QUANTITIES_H
#define TRACER_ANALYSIS_QUANTITIES_H

#include "tracer/model/counters.h"

#include <math.h>

enum tr_pipe {
    TR_FLOAT_PIPE,
    TR_INTEGER_PIPE,
    TR_MATRIX_PIPE,
    TR_MATH_PIPE,
    TR_DOUBLE_PIPE,
    TR_SEND_PIPE,
    TR_CONTROL_PIPE,
    TR_PIPES
};

enum tr_level {
    TR_L1,
    TR_SHARED_CACHE,
    TR_DRAM,
    TR_LEVELS
};

/* Amounts are of one launch, times in ns, and shares in percent. Add a pipe, a level or a stall to
 * those that say so. */
enum tr_quantity {
    /* Read from counters. */
    TR_Q_ACTIVE,
    TR_Q_STALLED,
    TR_Q_MULTIPLE_PIPES,
    TR_Q_PIPE_PAIRS,
    TR_Q_OCCUPANCY,
    TR_Q_OCCUPANCY_CAP,
    TR_Q_CLOCKS,
    TR_Q_THREADS,
    TR_Q_CORES,
    TR_Q_REGISTERS,
    TR_Q_SPILL,
    TR_Q_PRIVATE_MEMORY,
    TR_Q_LOCAL_MEMORY,
    TR_Q_LOCAL_TRAFFIC,
    TR_Q_BANK_CONFLICTS,
    TR_Q_LOCAL_PASSES, /* through local memory; each conflict adds one */
    TR_Q_LOCAL_BUSY,
    TR_Q_QUEUE_FULL,
    TR_Q_COMPUTE_OF_PEAK, /* these two are of the busiest unit of their kind */
    TR_Q_MEMORY_OF_PEAK,
    TR_Q_WARP_CYCLES, /* between two instructions of a warp */
    TR_Q_SECTORS,     /* that accesses to global memory ask for */
    TR_Q_EXCESS_SECTORS,
    TR_Q_SPILL_REQUESTS,
    TR_Q_PRIVATE_SHARE,  /* of L1's sectors */
    TR_Q_INTEGER_SHARE,  /* of vector instructions */
    TR_Q_LAUNCH_WAVES,   /* the grid over the groups that the device can hold at once */
    TR_Q_REGISTER_LIMIT, /* these two count the groups that a core can hold */
    TR_Q_LOCAL_LIMIT,
    TR_Q_COUNTED_FLOPS,
    TR_Q_FLOPS_PER_CLOCK,
    TR_Q_CLOCK_RATE, /* GHz */
    TR_Q_PIPE_BUSY,
    TR_Q_PIPE_SLOTS = TR_Q_PIPE_BUSY + TR_PIPES,
    TR_Q_LEVEL_READ = TR_Q_PIPE_SLOTS + TR_PIPES,
    TR_Q_LEVEL_WRITTEN = TR_Q_LEVEL_READ + TR_LEVELS,
    TR_Q_LEVEL_BYTES = TR_Q_LEVEL_WRITTEN + TR_LEVELS,
    TR_Q_LEVEL_HITS = TR_Q_LEVEL_BYTES + TR_LEVELS,
    TR_Q_LEVEL_RATE = TR_Q_LEVEL_HITS + TR_LEVELS, /* GB/s */
    TR_Q_LEVEL_OF_PEAK = TR_Q_LEVEL_RATE + TR_LEVELS,
    TR_Q_STALL = TR_Q_LEVEL_OF_PEAK + TR_LEVELS, /* in its source's unit */
    /* Derived. */
    TR_Q_TIME = TR_Q_STALL + TR_STALLS,
    TR_Q_WINDOW,
    TR_Q_STALL_STATE,
    TR_Q_ACTIVE_STATE,
    TR_Q_SINGLE_STATE,
    TR_Q_COISSUE_STATE,
    TR_Q_IDLE,
    TR_Q_COISSUE_SHARE,
    TR_Q_EFFICIENCY,
    TR_Q_OF_CAP,
    TR_Q_ENGINES,
    TR_Q_THREADS_PER_ENGINE,
    TR_Q_STALL_TOTAL,
    TR_Q_REASON_SHARE, /* of the leading stall reason */
    TR_Q_FLOPS,
    TR_Q_TFLOPS,
    TR_Q_COMPUTE_PEAK, /* TFLOP/s */
    TR_Q_FLOOR,
    TR_Q_OF_ROOF,
    TR_Q_PADDING,
    TR_Q_TILES,
    TR_Q_TILE_EFFICIENCY,
    TR_Q_TILE_REUSE,
    TR_Q_WAVES,
    TR_Q_WAVE_EFFICIENCY,
    TR_Q_NET_EFFICIENCY,
    TR_Q_LOOP_INSTRUCTIONS,
    TR_Q_LOOP_MATRIX_INSTRUCTIONS,
    TR_Q_LOOP_WAITS,
    TR_Q_LOOP_WAIT_SHARE,
    TR_Q_LOAD_TO_USE,
    TR_QUANTITIES
};

/* A value is NaN, and a source NULL, where it is not known. */
struct tr_figures {
    double values[TR_QUANTITIES];
    const char *sources[TR_QUANTITIES]; /* the counters, joined by + or | */
};

static inline bool tr_known(double value) {
    return isfinite(value);
}

/* Unknown unless the whole is positive. */
static inline double tr_ratio(double part, double whole) {
    return whole > 0 ? part / whole : (double)NAN;
}

static inline double tr_known_or(double value, double otherwise) {
    return tr_known(value) ? value : otherwise;
}

void tr_clear_figures(struct tr_figures *figures);
/* Of counters in the table's notation; NaN if the kernel lacks them. */
double tr_counter_sum(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                      const char *expression);
/* Does nothing if the quantity is known already, or the value is not. */
void tr_offer_figure(struct tr_figures *figures, unsigned quantity, double value,
                     const char *source);
/* Fills those that are still unknown, from the vendor's table of names. */
void tr_read_figures(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                     struct tr_figures *figures);
/* The counters that would give it, as a source has them; NULL if the vendor has none. */
const char *tr_counters_for(enum tr_vendor vendor, unsigned quantity);
const char *tr_vendor_name(enum tr_vendor vendor);

#endif
