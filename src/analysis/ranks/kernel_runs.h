/* Tells a slower GPU from more work, by the kernels that two ranks both ran. */
#ifndef TRACER_ANALYSIS_RANKS_KERNEL_RUNS_H
#define TRACER_ANALYSIS_RANKS_KERNEL_RUNS_H

#include "tracer/analysis/rank.h"

/* Both are false when memory ran out. */
bool tr_list_kernel_runs(const struct tr_study *study, const struct tr_timeline *timeline,
                         const struct tr_device_time *device, struct tr_rank_profile *profile);
bool tr_append_kernel_runs(struct tr_rank_profile *to, const struct tr_rank_profile *from);

/* All are shares of a rank's GPU time. */
struct tr_slowdown {
    double lost; /* because the same kernels take longer than on the other rank */
    double lost_in_copies;
    double shaped; /* in kernels whose shapes were recorded */
};

/* False when memory ran out. */
bool tr_compare_kernel_runs(const struct tr_rank_profile *own, const struct tr_rank_profile *usual,
                            struct tr_slowdown *slowdown);

#endif
