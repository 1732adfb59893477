/* The columns that repeat what the study holds. */
#include "cells.h"
#include "tracer/json/number.h"

#define SPAN ((const struct tr_span *)row.stored)
#define WORK ((const struct tr_work *)row.stored)
#define LINK (&row.model->study->attribution.links[row.id])
#define LAUNCH ((const struct tr_launch *)row.stored)
#define OP ((const struct tr_op *)row.stored)
#define STEP ((const struct tr_step *)row.stored)
#define DEVICE ((const struct tr_device *)row.stored)
#define EVENT ((const struct tr_allocation *)row.stored)

#define READER(name, datum)                                                                        \
    struct tr_datum tr_read_##name(struct tr_query_row row) {                                      \
        return datum;                                                                              \
    }

static struct tr_datum text(struct tr_query_row row, uint32_t id) {
    return (struct tr_datum){.present = id != 0, .text = tr_text(row.trace, id)};
}

static struct tr_datum integer_if(bool is_recorded, int64_t integer) {
    return (struct tr_datum){.present = is_recorded, .integer = integer};
}

static struct tr_datum unless_negative(int64_t integer) {
    return integer_if(integer >= 0, integer);
}

static struct tr_datum unless_zero(int64_t integer) {
    return integer_if(integer != 0, integer);
}

/* An id that was written as text is known only by its hash. */
static struct tr_datum if_number(int64_t id) {
    return integer_if(tr_id_is_number(id), id);
}

static struct tr_process process_of(struct tr_query_row row) {
    return tr_trace_process(row.trace, tr_process_of(row.trace, SPAN));
}

static struct tr_datum origin(struct tr_query_row row, enum tr_origin_text which) {
    const struct tr_study *study = row.model->study;
    return text(row,
                row.id < study->origins.count ? study->origins.items[row.id].arrays[which] : 0);
}

/* ROCm records a grid on the launch, and not on the kernel. */
static struct tr_launch_config config_of(struct tr_query_row row) {
    struct tr_launch_config own = tr_trace_config(row.trace, WORK->config);
    return own.grid || LINK->launch == TR_NONE
               ? own
               : tr_trace_config(row.trace, row.trace->launches.items[LINK->launch].config);
}

/* clang-format off */
READER(id, tr_integer_datum(row.id))
READER(span_name, text(row, SPAN->name))
READER(span_start, integer_if(tr_is_timed(row.trace, SPAN), SPAN->start))
READER(span_duration, tr_integer_datum(SPAN->duration))
READER(span_rank, unless_negative(process_of(row).rank))
READER(span_process, text(row, process_of(row).name))
READER(span_thread, SPAN->thread ? if_number(tr_trace_thread(row.trace, SPAN->thread).tid)
                                 : (struct tr_datum){0})
READER(span_step, tr_row_datum(tr_step_of(row.trace, &row.model->study->steps, SPAN)))

READER(work_kind, tr_words_datum(tr_work_kind_name(WORK->kind)))
READER(work_device, unless_negative(WORK->device))
READER(work_stream, if_number(WORK->stream))
READER(work_op, tr_row_datum(LINK->op))
READER(work_op_name, text(row, LINK->op == TR_NONE ? 0 : row.trace->ops.items[LINK->op].span.name))
READER(work_launch, tr_row_datum(LINK->launch))
READER(work_reason, tr_words_datum(LINK->op == TR_NONE ? tr_reason_name(LINK->reason) : NULL))
READER(work_inferred, tr_integer_datum(LINK->inferred))
READER(work_step, tr_row_datum(tr_step_of_work(row.model->study, row.id)))
READER(work_correlation, unless_zero(WORK->correlation))
READER(work_bytes, unless_zero(WORK->bytes))
READER(work_grid, text(row, config_of(row).grid))
READER(work_block, text(row, config_of(row).block))

READER(launch_correlation, unless_zero(LAUNCH->correlation))
READER(launch_is_driver, tr_integer_datum(LAUNCH->is_driver))

READER(op_dims, text(row, OP->shapes.arrays[TR_DIMS]))
READER(op_types, text(row, OP->shapes.arrays[TR_TYPES]))
READER(op_strides, text(row, OP->shapes.arrays[TR_STRIDES]))
READER(op_scalars, text(row, OP->shapes.arrays[TR_SCALARS]))
READER(op_inferred, tr_integer_datum(row.id >= row.model->study->attribution.recorded_ops))
READER(op_module, origin(row, TR_MODULE_PATH))
READER(op_call_site, origin(row, TR_CALL_SITE))

READER(step_number, tr_integer_datum(STEP->number))
READER(step_phase, tr_phase_datum(STEP->batch.phase))
READER(step_requests, unless_negative(STEP->batch.requests))
READER(step_tokens, unless_negative(STEP->batch.tokens))

READER(device_number, tr_integer_datum(DEVICE->id))
READER(device_name, text(row, DEVICE->name))
READER(device_rank, unless_negative(tr_trace_process(row.trace, DEVICE->process).rank))
READER(device_process, text(row, tr_trace_process(row.trace, DEVICE->process).name))
READER(device_memory, unless_zero(DEVICE->memory))
READER(device_units, unless_zero(DEVICE->units))

READER(memory_device, unless_negative(EVENT->device))
READER(memory_is_host, tr_integer_datum(EVENT->is_host))
READER(memory_bytes, tr_integer_datum(EVENT->bytes))
READER(memory_address, unless_zero(EVENT->address))
READER(memory_allocated, unless_negative(EVENT->allocated))
READER(memory_reserved, unless_negative(EVENT->reserved))
READER(memory_is_refused, tr_integer_datum(EVENT->is_refused))
/* clang-format on */
