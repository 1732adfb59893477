/* From paths to one ranked study: of a single trace, or of a sum of traces and saved reports. */
#ifndef TRACER_PIPELINE_INPUT_H
#define TRACER_PIPELINE_INPUT_H

#include "tracer/analysis/focus.h"
#include "tracer/analysis/sum.h"
#include "tracer/analysis/triage.h"
#include "tracer/pipeline/request.h"

/* A zeroed one is empty. Free it whether reading failed or not. */
struct tr_input {
    struct tr_survey survey; /* it has no files if the folders held no trace */
    struct tr_study study;
    struct tr_sum sum;
    TR_VEC(const char *) failures; /* why inputs are missing from the sum */
    bool has_saved, is_saved;      /* some, or all, of what was summed was saved reports */
};

/* `path` is a trace, "-", or a folder, whose traces are joined as processes of one study. */
bool tr_read_trace(const struct tr_request *request, const char *path, struct tr_input *input,
                   struct tr_error *error);
/* One trace gives its study. More, or a saved report, give the study of their sum, which leaves
 * out those that fail, unless all do. A sum also fills `regrouping`, unless that is NULL. */
bool tr_read_sum(const struct tr_request *request, struct tr_texts paths,
                 struct tr_regrouping *regrouping, struct tr_input *input, struct tr_error *error);
void tr_input_free(struct tr_input *input);
/* Adds the step times of a ranked study, if the request needs them. False when memory ran out. */
bool tr_add_step_times(const struct tr_request *request, struct tr_study *study,
                       struct tr_op_totals *totals);
/* The same for the peak of memory. */
bool tr_add_memory_peak(const struct tr_request *request, struct tr_study *study,
                        struct tr_op_totals *totals);

/* Finds the op that the user typed. */
bool tr_focus_on_typed(struct tr_study *study, const char *typed, struct tr_focus *focus,
                       struct tr_error *error);
/* For each of the trace's strings, whether a pattern of communication names it. NULL when memory
 * ran out. */
bool *tr_find_comm_names(const struct tr_request *request, const struct tr_trace *trace);
/* Runs triage on a ranked study. Free `triage` either way. */
bool tr_run_triage(const struct tr_request *request, struct tr_study *study,
                   struct tr_triage *triage, struct tr_error *error);

#endif
