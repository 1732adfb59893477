/* What stands around each call on its device: how much of it no compute hides, and in which phase.
 */
#ifndef TRACER_ANALYSIS_EXPOSURE_H
#define TRACER_ANALYSIS_EXPOSURE_H

#include "tracer/analysis/phases.h"
#include "tracer/analysis/rank.h"
#include "tracer/analysis/schedule.h"

/* The calls of all devices of a study, in a rank that has nothing else. */
struct tr_study_calls {
    struct tr_rank rank;
    uint8_t *phases; /* by work; NULL if no call is exposed */
};

/* These are false when memory ran out. This one sets `exposed`, `phase` and `passes` of the calls
 * that were found on the device. */
bool tr_place_calls(const struct tr_study *study, const struct tr_timeline *timeline,
                    const struct tr_device_time *device, struct tr_rank *rank);
/* The study needs its parents. Zero `calls` before, and free it either way. */
bool tr_find_study_calls(const struct tr_study *study, const struct tr_timeline *timeline,
                         const bool *is_comm_name, struct tr_study_calls *calls);
void tr_study_calls_free(struct tr_study_calls *calls);

/* Figures of the work that passes a filter call communication exposed even if compute that the
 * filter leaves out hides it. This warns where that matters. False when memory ran out. */
bool tr_warn_of_filtered_cover(const struct tr_schedule *schedule, tr_warnings *warnings);

/* A send or a receive, or NCCL's kernel for them if nothing says that it ran a collective. */
bool tr_may_be_message(const struct tr_call *call);

static inline int64_t tr_exposed_comm(const struct tr_unions *unions) {
    return unions->compute_or_comm.length - unions->compute.length;
}

#endif
