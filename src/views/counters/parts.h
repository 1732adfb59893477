/* The sections about one kernel. Each returns its data, and adds its blocks if the kernel is shown
 * in full. */
#ifndef TRACER_VIEWS_COUNTERS_PARTS_H
#define TRACER_VIEWS_COUNTERS_PARTS_H

#include "tracer/analysis/kernel_findings.h"
#include "tracer/report/format.h"
#include "tracer/views/counters.h"

/* Made once for the launch shapes that share their `code`. */
struct tr_code_tables {
    struct tr_table *assembly, *ips, *lines, *listing;
    bool dump_has_lines;
};

struct tr_kernel_page {
    struct tr_report *report;
    const struct tr_counters_view *view;
    const struct tr_kernel_diagnosis *kernel;
    const double *values;
    bool in_full;
    struct tr_code_tables *shared;
};

/* The `source` of a column is the quantity that it shows, or else this. */
#define TR_SET_APART TR_QUANTITIES

/* Null if it is not known. */
struct tr_value tr_figure_value(enum tr_type type, double value);
/* `others` fill the columns that are set apart, in order. */
struct tr_table *tr_figure_record(const struct tr_kernel_page *page,
                                  const struct tr_column *columns, size_t count,
                                  struct tr_values others);
void tr_page_section(const struct tr_kernel_page *page, const char *title);
void tr_page_facts(const struct tr_kernel_page *page, const struct tr_table *record);
void tr_page_rows(const struct tr_kernel_page *page, const struct tr_table *table, size_t limit);
/* A note in the vendor's words. */
void tr_page_explain(const struct tr_kernel_page *page, const char *words);
void tr_page_retitle(const struct tr_kernel_page *page, struct tr_table *table, const char *key,
                     const char *words);
void tr_page_note(const struct tr_kernel_page *page, const char *words);

static inline struct tr_value tr_known_real(double value) {
    return tr_figure_value(TR_REAL, value);
}

static inline struct tr_value tr_known_count(double value) {
    return tr_figure_value(TR_COUNTED, value);
}

static inline struct tr_figure tr_percent_text(double value) {
    return tr_format_percent(tr_known_real(value));
}

static inline struct tr_figure tr_count_text(double value) {
    return tr_format_count((uint64_t)tr_known_count(value).integer);
}

struct tr_stall_words {
    const char *name, *code, *waits_for, *lever;
};

extern const struct tr_stall_words tr_stall_words[TR_STALLS];
/* Of a class of this kernel, as its vendor would put them. */
struct tr_stall_words tr_words_for_stall(const struct tr_kernel_diagnosis *kernel,
                                         enum tr_stall stall);
/* The same for the class that leads, in which one of NVIDIA's reasons may. */
struct tr_stall_words tr_words_for_leading_stall(const struct tr_kernel_diagnosis *kernel,
                                                 enum tr_stall stall);
/* A pipe as the vendor calls it. */
const char *tr_pipe_name(enum tr_vendor vendor, enum tr_pipe pipe);
/* Gives the words in angle brackets, such as <threads>, as the kernel's vendor has them. */
struct tr_str tr_in_vendor_words(const struct tr_kernel_page *page, const char *words);

const char *tr_rule_name(enum tr_rule rule);
const char *tr_thread_verdict_name(enum tr_thread_verdict verdict);
const char *tr_kernel_finding_name(const struct tr_kernel_finding *finding);
/* The counters that gave a quantity, or that would. */
const char *tr_counter_name(const struct tr_kernel_diagnosis *kernel, unsigned quantity);
/* "file:line", or empty. */
struct tr_str tr_source_place(struct tr_report *report, const struct tr_dump *dump,
                              const struct tr_instruction *instruction);

struct tr_table *tr_view_rules(const struct tr_kernel_page *page);
struct tr_table *tr_view_portrait(const struct tr_kernel_page *page);
struct tr_table *tr_view_pipes(const struct tr_kernel_page *page);
struct tr_table *tr_view_occupancy(const struct tr_kernel_page *page);
struct tr_table *tr_view_stall_classes(const struct tr_kernel_page *page);
struct tr_table *tr_view_assembly(const struct tr_kernel_page *page);
struct tr_table *tr_view_hot_ips(const struct tr_kernel_page *page);
struct tr_table *tr_view_source_lines(const struct tr_kernel_page *page);
struct tr_table *tr_view_listing(const struct tr_kernel_page *page);
struct tr_table *tr_view_expectation(const struct tr_kernel_page *page);
struct tr_table *tr_view_traffic(const struct tr_kernel_page *page);
struct tr_table *tr_view_kernel_roofline(const struct tr_kernel_page *page);
struct tr_table *tr_view_ceilings(const struct tr_kernel_page *page);
struct tr_table *tr_view_first_launches(const struct tr_kernel_page *page);
struct tr_table *tr_view_tiling(const struct tr_kernel_page *page);
struct tr_table *tr_view_kernel_findings(const struct tr_kernel_page *page);
struct tr_table *tr_view_baseline(const struct tr_kernel_page *page);
struct tr_table *tr_view_missing(const struct tr_kernel_page *page);
struct tr_table *tr_view_primitives(struct tr_report *report, const struct tr_counters_view *view);
struct tr_table *tr_view_primitive_findings(struct tr_report *report,
                                            const struct tr_diagnosis *diagnosis);

/* The columns of those tables. */
extern const struct tr_columns tr_rule_columns, tr_portrait_columns, tr_pipe_columns,
    tr_occupancy_columns, tr_stall_class_columns, tr_assembly_columns, tr_hot_ip_columns,
    tr_source_line_columns, tr_listing_columns, tr_expectation_columns, tr_traffic_columns,
    tr_kernel_roofline_columns, tr_ceiling_columns, tr_first_launch_columns, tr_tiling_columns,
    tr_kernel_finding_columns, tr_baseline_columns, tr_missing_columns, tr_primitive_columns,
    tr_primitive_finding_columns;

#endif
