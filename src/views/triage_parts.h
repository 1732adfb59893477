/* The sections of `triage`, each with its fields. */
#ifndef TRACER_VIEWS_TRIAGE_PARTS_H
#define TRACER_VIEWS_TRIAGE_PARTS_H

#include "cause_bars.h"
#include "comm_summary.h"
#include "roofline_tables.h"
#include "tracer/views/op_rows.h"
#include "tracer/views/overview.h"
#include "tracer/views/triage.h"

void tr_view_triage_ops(struct tr_report *report, const struct tr_triage *triage,
                        const struct tr_group *chosen);
struct tr_table *tr_view_findings(struct tr_report *report, const struct tr_triage *triage,
                                  const struct tr_group *chosen);

/* This and the findings return their table, since the first sheet is that of the devices. */
struct tr_table *tr_view_answer(struct tr_report *report, const struct tr_triage *triage);
void tr_view_host_side(struct tr_report *report, const struct tr_triage *triage);

struct tr_batch_tables {
    const struct tr_table *phases, *batches;
};
struct tr_batch_tables tr_view_batches(struct tr_report *report,
                                       const struct tr_batch_table *table);
/* Null if either is not known. */
struct tr_value tr_ratio_value(double part, double whole);

/* The causes that have time, the largest first. `steps` may be 0. */
struct tr_table *tr_cause_table(struct tr_report *report, const int64_t *causes, int64_t total,
                                size_t steps);

extern const struct tr_columns tr_cause_columns, tr_answer_fields, tr_host_side_fields,
    tr_timeline_fields, tr_triage_op_fields, tr_finding_fields, tr_batch_fields;

/* The groups of fields that `tr_view_triage_sections` adds. */
#define TR_TRIAGE_FIELDS                                                                           \
    &tr_overview_fields, &tr_answer_fields, &tr_host_side_fields, &tr_timeline_fields,             \
        &tr_roof_fields, &tr_triage_op_fields, &tr_unattributed_fields, &tr_finding_fields,        \
        &tr_comm_summary_fields, &tr_batch_fields

/* Everything after the title. */
void tr_view_triage_sections(struct tr_report *report, const struct tr_triage *triage,
                             const struct tr_group *chosen);
void tr_chart_timeline(struct tr_report *report, const struct tr_triage *triage);
void tr_chart_rooflines(struct tr_report *report, const struct tr_triage *triage,
                        const struct tr_group *chosen);

/* What findings point to. */
#define TR_TIMELINE_HEADING "Timeline"
#define TR_RANKING_HEADING "GPU time by op"
#define TR_GAPS_HEADING "The longest gaps"
#define TR_SYNCS_HEADING "Synchronizations"
#define TR_LAUNCHES_HEADING "Launches and copies"
#define TR_ROOFLINE_HEADING "Roofline"

/* A page leads with these, in this order. */
enum {
    TR_VERDICT_ORDER = -8,
    TR_FINDINGS_ORDER,
    TR_TIMELINE_ORDER,
    TR_BATCHES_ORDER,
    TR_RANKING_ORDER,
    TR_FLAME_ORDER,
    TR_ROOFLINE_ORDER,
    TR_STEPS_ORDER
};

#endif
