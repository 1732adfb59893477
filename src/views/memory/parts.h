/* The tables of `memory`. */
#ifndef TRACER_VIEWS_MEMORY_PARTS_H
#define TRACER_VIEWS_MEMORY_PARTS_H

#include "tracer/views/memory.h"

/* Every table starts with these. */
#define TR_HEAP_COLUMNS                                                                            \
    {"device", NULL, TR_NUMBER, "Its number in the trace; null for the host"},                     \
        {"rank", NULL, TR_NUMBER, "The rank of its process"}, {                                    \
        "process", NULL, TR_NAME, "Its process, if the study has several"                          \
    }

extern const struct tr_columns tr_heap_columns, tr_holder_columns, tr_memory_step_columns,
    tr_refusal_columns, tr_memory_finding_columns;

/* "GPU 0", "GPU 0 of rank 3" or "the host". */
struct tr_str tr_name_heap(struct tr_report *report, const struct tr_trace *trace,
                           const struct tr_heap *heap);
/* 0 if it is not recorded. */
int64_t tr_heap_size(const struct tr_trace *trace, const struct tr_heap *heap);
/* Adds a row that starts with TR_HEAP_COLUMNS. */
void tr_add_heap_row(struct tr_report *report, struct tr_table *table, const struct tr_trace *trace,
                     const struct tr_heap *heap, struct tr_values rest);
/* "2.000 ms into the trace, in step 3, in aten::mm", as far as that is known. */
struct tr_str tr_describe_moment(struct tr_report *report, const struct tr_study *study,
                                 const struct tr_memory_moment *moment);

/* Each adds one heap's rows to a table with the columns above. */
void tr_add_heap(struct tr_report *report, struct tr_table *table, const struct tr_study *study,
                 const struct tr_heap *heap);
/* Holders under `threshold` percent of the peak become one row. */
void tr_add_holders(struct tr_report *report, struct tr_table *table,
                    const struct tr_memory *memory, const struct tr_heap *heap, double threshold);
void tr_add_memory_steps(struct tr_report *report, struct tr_table *table,
                         const struct tr_study *study, const struct tr_heap *heap);
void tr_add_refusals(struct tr_report *report, struct tr_table *table, const struct tr_study *study,
                     const struct tr_heap *heap);
/* It shows them too. */
struct tr_table *tr_view_memory_findings(struct tr_report *report, const struct tr_memory *memory);

#endif
