/* A pipeline's stages wait by design, so lateness alone does not make one a straggler. */
#ifndef TRACER_ANALYSIS_RANKS_BY_DESIGN_H
#define TRACER_ANALYSIS_RANKS_BY_DESIGN_H

#include "standing_out.h"
#include "tracer/analysis/stages.h"

struct tr_design {
    const struct tr_rank_set *job;
    bool is_pipeline;
    tr_pipeline_stages stages; /* none if the pipeline was not recorded whole */
};

/* Set `job` and zero the rest. False when memory ran out. Free `stages.items` either way. */
bool tr_find_design(struct tr_design *design);
/* For one round: whether nothing but the pipeline explains that lateness. */
bool tr_is_round_by_design(const struct tr_design *design, const double *extra, double lateness);
/* The same over all rounds, for a rank that stands out. */
bool tr_is_late_by_design(const struct tr_design *design, const struct tr_rank_judgement *judgement,
                          uint32_t rank);

#endif
