/* The sections about one trace unit. Each returns its data, and adds its blocks if it has any. */
#ifndef TRACER_VIEWS_AIE_PARTS_H
#define TRACER_VIEWS_AIE_PARTS_H

#include "tracer/views/aie.h"

struct tr_unit_page {
    struct tr_report *report;
    const struct tr_aie_capture *capture, *baseline; /* the second may be NULL */
    const struct tr_aie_unit *unit;
};

/* "core of tile2,1" */
struct tr_str tr_unit_label(struct tr_report *report, const struct tr_aie_unit *unit);
struct tr_value tr_pc_text(struct tr_report *report, uint64_t pc);
/* Null without a clock. */
struct tr_value tr_time_of_cycles(const struct tr_aie_capture *capture, double cycles);
/* 0 unless it was in mode 0. */
uint64_t tr_cycles_of_unit(const struct tr_aie_unit *unit);

/* NULL if it has none. */
const struct tr_aie_intervals *tr_intervals_of_unit(const struct tr_aie_unit *unit);
/* Of its cycles or samples, or of the cycles inside its intervals. Null if it is not watched. */
struct tr_value tr_share_of_activity(const struct tr_aie_unit *unit, enum tr_aie_activity activity,
                                     bool inside);

/* The intervals, and the activity inside them and in the whole trace. */
void tr_show_aie_summary(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_baseline(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_events(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_activity(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_intervals(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_branches(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_hot_pcs(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_functions(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_targets(const struct tr_unit_page *page);
struct tr_table *tr_view_aie_loops(const struct tr_unit_page *page);
/* Of all units. */
struct tr_table *tr_view_aie_frames(struct tr_report *report, const struct tr_aie_capture *capture,
                                    bool lists_them);

/* The columns of those tables. */
extern const struct tr_columns tr_aie_event_columns, tr_aie_activity_columns,
    tr_aie_interval_columns, tr_aie_pc_columns, tr_aie_function_columns, tr_aie_branch_columns,
    tr_aie_loop_columns, tr_aie_baseline_columns, tr_aie_frame_columns;

#endif
