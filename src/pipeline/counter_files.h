/* From paths to the list of their kernels. */
#ifndef TRACER_PIPELINE_COUNTER_FILES_H
#define TRACER_PIPELINE_COUNTER_FILES_H

#include "tracer/analysis/diagnosis.h"
#include "tracer/pipeline/request.h"

bool tr_read_counter_files(const struct tr_request *request, struct tr_texts paths,
                           struct tr_survey *survey, struct tr_diagnosis *diagnosis,
                           struct tr_error *error);

#endif
