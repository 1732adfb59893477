/* Collectives by kind, group and size, exposed communication, and a pipeline's bubbles. */
#ifndef TRACER_VIEWS_COMM_SUMMARY_H
#define TRACER_VIEWS_COMM_SUMMARY_H

#include "tracer/analysis/comm_summary.h"
#include "tracer/analysis/stages.h"
#include "tracer/report/report.h"

#define TR_EXPOSURE_HEADING "Exposed communication, by collective and phase"

/* Adds `tr_comm_summary_fields`, and their sheets. */
void tr_view_comm_summary(struct tr_report *report, const struct tr_comm_summary *summary);
/* Adds those and `tr_stage_fields`. */
void tr_view_job_summaries(struct tr_report *report, const struct tr_rank_set *job,
                           tr_pipeline_stages stages);

extern const struct tr_columns tr_comm_summary_fields, tr_stage_fields;

#endif
