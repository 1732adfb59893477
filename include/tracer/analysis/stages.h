/* The pipelines among a job's ranks, and each stage's bubble, by the rules in docs/ranks.md. */
#ifndef TRACER_ANALYSIS_STAGES_H
#define TRACER_ANALYSIS_STAGES_H

#include "tracer/analysis/rank_set.h"

struct tr_pipeline_stage {
    uint32_t rank;             /* its place in the job */
    uint32_t pipeline, number; /* from 0 */
    uint64_t messages;
    int64_t window; /* in which any stage of the pipeline is in its passes */
    int64_t busy;
    int64_t feeder_waited; /* for it, in the first message of each step */
};

typedef TR_VEC(struct tr_pipeline_stage) tr_pipeline_stages;

/* By pipeline, then stage. None if the job is no pipeline. False when memory ran out. */
bool tr_find_stages(const struct tr_rank_set *job, tr_pipeline_stages *stages);

#endif
