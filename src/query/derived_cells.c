/* The columns that need an analysis. Each runs once, and only if a query reads its column. */
#include "cells.h"
#include "tracer/analysis/categories.h"
#include "tracer/analysis/memory.h"
#include "tracer/analysis/phases.h"

#define NO_DATUM ((struct tr_datum){0})

/* Sets the model's array to `found` unless it is there. False if memory ran out. */
#define HAS(array, found)                                                                          \
    (row.model->array || (has_parents(row) && (row.model->array = (found))) ||                     \
     (row.model->failed = true, false))

static bool has_parents(struct tr_query_row row) {
    row.model->failed = row.model->failed || !tr_study_find_parents(row.model->study);
    return !row.model->failed;
}

struct tr_datum tr_read_work_phase(struct tr_query_row row) {
    return HAS(phases, tr_find_phases(row.model->study))
               ? tr_phase_datum((enum tr_phase)row.model->phases[row.id])
               : NO_DATUM;
}

struct tr_datum tr_read_work_category(struct tr_query_row row) {
    return HAS(categories, tr_array_new(tr_pool_size(&row.trace->strings), 1))
               ? tr_words_datum(tr_category_name(
                     tr_category_of_work(row.model->study, row.model->categories, row.id)))
               : NO_DATUM;
}

struct tr_datum tr_read_launch_op(struct tr_query_row row) {
    return HAS(launch_ops, tr_enclosing_ops(row.model->study, TR_SPANS(row.trace->launches)))
               ? tr_row_datum(row.model->launch_ops[row.id])
               : NO_DATUM;
}

struct tr_datum tr_read_op_parent(struct tr_query_row row) {
    return has_parents(row) ? tr_row_datum(row.model->study->parents.items[row.id]) : NO_DATUM;
}

static int64_t *sum_work(const struct tr_study *study, bool with_children) {
    const struct tr_trace *trace = &study->trace;
    int64_t *times = tr_array_new(trace->ops.count, sizeof *times);
    for (size_t i = 0; times && i < trace->work.count; i++) {
        uint32_t op = study->attribution.links[i].op;
        if (op != TR_NONE)
            times[op] += trace->work.items[i].span.duration;
    }
    for (size_t place = trace->ops.count; times && with_children && place--;) {
        uint32_t op = tr_op_in_order(study, place), parent = study->parents.items[op];
        if (parent != TR_NONE)
            times[parent] += times[op];
    }
    return times;
}

struct tr_datum tr_read_op_own_time(struct tr_query_row row) {
    return HAS(own_times, sum_work(row.model->study, false))
               ? tr_integer_datum(row.model->own_times[row.id])
               : NO_DATUM;
}

struct tr_datum tr_read_op_whole_time(struct tr_query_row row) {
    return HAS(whole_times, sum_work(row.model->study, true))
               ? tr_integer_datum(row.model->whole_times[row.id])
               : NO_DATUM;
}

struct tr_datum tr_read_memory_op(struct tr_query_row row) {
    return HAS(memory_ops, tr_find_allocating_ops(row.model->study))
               ? tr_row_datum(row.model->memory_ops[row.id])
               : NO_DATUM;
}

struct tr_datum tr_read_memory_phase(struct tr_query_row row) {
    return HAS(memory_phases, tr_find_phases_at(row.model->study, TR_SPANS(row.trace->allocations)))
               ? tr_phase_datum((enum tr_phase)row.model->memory_phases[row.id])
               : NO_DATUM;
}

void tr_query_model_free(struct tr_query_model *model) {
    free(model->phases);
    free(model->categories);
    free(model->memory_phases);
    free(model->launch_ops);
    free(model->memory_ops);
    free(model->own_times);
    free(model->whole_times);
}
