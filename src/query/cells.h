/* What fills the columns in tables.c. */
#ifndef TRACER_QUERY_CELLS_H
#define TRACER_QUERY_CELLS_H

#include "tracer/query/tables.h"

typedef struct tr_datum tr_cell_reader(struct tr_query_row row);

/* These take only what is stored. */
tr_cell_reader tr_read_id, tr_read_span_name, tr_read_span_start, tr_read_span_duration,
    tr_read_span_rank, tr_read_span_process, tr_read_span_thread, tr_read_span_step;
tr_cell_reader tr_read_work_kind, tr_read_work_device, tr_read_work_stream, tr_read_work_op,
    tr_read_work_op_name, tr_read_work_launch, tr_read_work_reason, tr_read_work_inferred,
    tr_read_work_step, tr_read_work_correlation, tr_read_work_bytes, tr_read_work_grid,
    tr_read_work_block;
tr_cell_reader tr_read_launch_correlation, tr_read_launch_is_driver;
tr_cell_reader tr_read_op_dims, tr_read_op_types, tr_read_op_strides, tr_read_op_scalars,
    tr_read_op_inferred, tr_read_op_module, tr_read_op_call_site;
tr_cell_reader tr_read_step_number, tr_read_step_phase, tr_read_step_requests, tr_read_step_tokens;
tr_cell_reader tr_read_device_number, tr_read_device_name, tr_read_device_rank,
    tr_read_device_process, tr_read_device_memory, tr_read_device_units;
tr_cell_reader tr_read_memory_device, tr_read_memory_is_host, tr_read_memory_bytes,
    tr_read_memory_address, tr_read_memory_allocated, tr_read_memory_reserved,
    tr_read_memory_is_refused;

/* These run an analysis at their first call. */
tr_cell_reader tr_read_work_phase, tr_read_work_category, tr_read_launch_op, tr_read_op_parent,
    tr_read_op_own_time, tr_read_op_whole_time, tr_read_memory_op, tr_read_memory_phase;

static inline struct tr_datum tr_integer_datum(int64_t integer) {
    return (struct tr_datum){.present = true, .integer = integer};
}

/* Null for TR_NONE. */
static inline struct tr_datum tr_row_datum(uint32_t row) {
    return (struct tr_datum){.present = row != TR_NONE, .integer = row};
}

/* Null for NULL. */
static inline struct tr_datum tr_words_datum(const char *words) {
    return (struct tr_datum){.present = words != NULL, .text = tr_str_of(words ? words : "")};
}

static inline struct tr_datum tr_phase_datum(enum tr_phase phase) {
    return tr_words_datum(phase > TR_PHASE_UNKNOWN ? tr_phase_name(phase) : NULL);
}

#endif
