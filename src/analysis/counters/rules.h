/* The rules behind a kernel's findings. */
#ifndef TRACER_ANALYSIS_COUNTERS_RULES_H
#define TRACER_ANALYSIS_COUNTERS_RULES_H

#include "tracer/analysis/kernel_findings.h"

struct tr_kernel_case {
    const struct tr_counter_thresholds *thresholds;
    const struct tr_kernel_diagnosis *kernel;
    const double *values; /* of the kernel's figures */
};

/* Returns TR_NOTHING_FOUND if the rule does not apply. A comparison with an unknown value is false,
 * so a rule tests for what it finds, and never for the opposite. */
typedef struct tr_kernel_finding tr_kernel_rule(struct tr_kernel_case of);

#define TR_NOTHING_FOUND ((struct tr_kernel_finding){.code = TR_KF_NONE})

/* A launch takes a few microseconds to fill a GPU and to leave it. */
static inline bool tr_is_too_short(struct tr_kernel_case of) {
    return of.values[TR_Q_TIME] < 10e3;
}

/* Which unit is used up. */
tr_kernel_rule tr_rule_roof, tr_rule_second_roof, tr_rule_near_roof;
/* Whether the launch can fill the device. */
tr_kernel_rule tr_rule_small_grid, tr_rule_short_kernel, tr_rule_tail_wave, tr_rule_low_cap;
/* Why none is. */
tr_kernel_rule tr_rule_bank_conflicts, tr_rule_low_occupancy, tr_rule_unknown_stall,
    tr_rule_latency, tr_rule_stall, tr_rule_main_loop_waits, tr_rule_low_coissue;
/* What the kernel does that it need not do. */
tr_kernel_rule tr_rule_read_amplification, tr_rule_write_amplification, tr_rule_amplification,
    tr_rule_cache_amplification, tr_rule_uncoalesced, tr_rule_spill, tr_rule_private_traffic,
    tr_rule_scratch, tr_rule_tile_waste, tr_rule_wave_waste;

#endif
