/* The tables that describe a group of GPU work. Each is empty for a NULL group. */
#ifndef TRACER_VIEWS_WORK_TABLES_H
#define TRACER_VIEWS_WORK_TABLES_H

#include "tracer/analysis/study.h"
#include "tracer/report/report.h"

extern const struct tr_columns tr_kernel_columns, tr_variant_columns, tr_call_site_columns,
    tr_group_columns, tr_kernel_set_columns;

struct tr_table *tr_kernel_table(struct tr_report *report, const struct tr_study *study,
                                 const struct tr_group *group);
struct tr_table *tr_variant_table(struct tr_report *report, const struct tr_study *study,
                                  const struct tr_group *group);
/* For a group whose variants are origins. */
struct tr_table *tr_call_site_table(struct tr_report *report, const struct tr_study *study,
                                    const struct tr_group *group);

/* A table of groups, to which rows are added one by one. */
struct tr_table *tr_group_table_new(struct tr_report *report, const char *title_of_names);
void tr_group_table_add(struct tr_report *report, struct tr_table *table,
                        const struct tr_study *study, const struct tr_group *group,
                        const struct tr_table *kernels, const struct tr_table *variants);
/* With their kernels and variants. */
struct tr_table *tr_group_table(struct tr_report *report, const struct tr_study *study,
                                const struct tr_ranking *ranking, const char *title_of_names);

/* The pair of columns that marks what a capture placed, and their values. */
#define TR_INFERRED_COLUMNS                                                                        \
    {"inferred", NULL, TR_FLAG,                                                                    \
     "Whether any of this work got its op by inference, as from a capture"},                       \
    {                                                                                              \
        NULL, "Basis", TR_WORDS, "Whether this work got its op by inference"                       \
    }
#define TR_INFERRED_VALUES(tally)                                                                  \
    tr_integer_value((tally)->inferred_launches > 0), tr_basis_value(tally)
struct tr_value tr_basis_value(const struct tr_tally *tally);

/* People see the median beside the mean. In CSV it comes last. */
#define TR_MEDIAN_DEFINITION                                                                       \
    "Its middle run, or the mean of the two; null in a sum whose parts differ in it"
#define TR_SHOWN_MEDIAN_COLUMN                                                                     \
    { NULL, "Median", TR_TIME, TR_MEDIAN_DEFINITION }
#define TR_SAVED_MEDIAN_COLUMN                                                                     \
    { "median_us", NULL, TR_TIME, TR_MEDIAN_DEFINITION }

static inline struct tr_value tr_median_value(const struct tr_kernel_row *row) {
    return row->median.is_known ? tr_integer_value(row->median.time) : TR_NULL;
}

/* The column of a variant's kernel sets, and its value. */
#define TR_KERNEL_SETS_COLUMN                                                                      \
    {                                                                                              \
        "kernel_sets", NULL, TR_TABLE,                                                             \
            "Its calls by the kernels that they ran; null if a saved report does not say",         \
            &tr_kernel_set_columns, .is_optional = true                                            \
    }
struct tr_value tr_kernel_sets_value(struct tr_report *report,
                                     const struct tr_variant_row *variant);

static inline struct tr_value tr_share_value(const struct tr_study *study, int64_t time) {
    return tr_percent_value(time, study->ranking.total.time);
}

/* For screens: a table of all groups as bars, and what the reasons of unattributed work mean. */
void tr_chart_ranking(struct tr_report *report, const struct tr_study *study,
                      const struct tr_table *table);

/* An op's name, or "(unattributed: no_launch)". */
struct tr_str tr_group_title(struct tr_report *report, const struct tr_group *group);
/* Whether any of the group's variants has any text. */
bool tr_variants_have_texts(const struct tr_group *group);
/* Shows the first `limit` rows, and says how many `noun`s are left out and `where` they are. */
void tr_show_top(struct tr_report *report, const struct tr_table *table, size_t limit,
                 const char *noun, const char *where);

/* Only the second half of that. */
void tr_note_rest(struct tr_report *report, size_t count, const char *noun, const char *where);

#endif
