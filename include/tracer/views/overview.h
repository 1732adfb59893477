/* What every report on a trace starts with: its status, its source and its total. */
#ifndef TRACER_VIEWS_OVERVIEW_H
#define TRACER_VIEWS_OVERVIEW_H

#include "tracer/analysis/study.h"
#include "tracer/report/report.h"

/* The fields that `tr_view_source` and `tr_view_selection` add. */
extern const struct tr_columns tr_overview_fields;
extern const struct tr_columns tr_selection_columns;

/* Sets the status and warnings, and adds `sources`, `total`, `step_count` and `attributed`. */
void tr_view_source(struct tr_report *report, const struct tr_study *study);
/* Adds the fields `selection`, `steady`, `filtered_out` and `replays`. `op` is what --op chose, or
 * null. */
void tr_view_selection(struct tr_report *report, const struct tr_study *study, struct tr_value op);
/* From a value for each `enum tr_selected`. */
struct tr_table *tr_selection_record(struct tr_report *report, const struct tr_value *values);
struct tr_table *tr_record_of_selection(struct tr_report *report, const struct tr_selection *given,
                                        struct tr_value op);
/* Adds the block that says why the report is partial or skipped, if it is. */
void tr_view_status(struct tr_report *report);
/* Adds the file, the devices and the totals, for people. */
void tr_view_header(struct tr_report *report, const struct tr_study *study);
/* Says how graph replays get ops, if there are any and no capture was given. */
void tr_view_replay_hint(struct tr_report *report, const struct tr_study *study);

/* "3", or "3 of rank 1" if the trace has several processes. */
struct tr_str tr_name_gpu(struct tr_report *report, const struct tr_trace *trace,
                          struct tr_gpu gpu);

/* The path, or the first of several and their number. */
struct tr_value tr_describe_files(struct tr_report *report, const struct tr_study *study);
/* The filters as they were typed, or null. */
struct tr_value tr_describe_filter(struct tr_report *report, const struct tr_selection *given);

#endif
