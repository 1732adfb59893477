/* The sections of a brief that have files of their own. */
#ifndef TRACER_VIEWS_TICKET_PARTS_H
#define TRACER_VIEWS_TICKET_PARTS_H

#include "tracer/analysis/op_batches.h"
#include "tracer/model/arguments.h"
#include "tracer/views/ticket.h"

/* What an op's variants leave unsaid, gathered while their arguments are tabled. */
struct tr_argument_gaps {
    bool any_arguments, no_strides, no_scalars, unrecorded, tensor_list, integer_tensor, packed;
    bool no_kv_length; /* in a step that tells its batch */
    size_t most_dims;
};

/* A row for each argument, and for each tensor of a list. */
struct tr_table *tr_argument_table(struct tr_report *report, const struct tr_trace *trace,
                                   const struct tr_shapes *shapes, struct tr_argument_gaps *gaps);
/* The batches of one variant, or of all for SIZE_MAX. */
struct tr_table *tr_op_batch_table(struct tr_report *report, const tr_step_calls_list *list,
                                   size_t variant);
/* `focus` may be NULL. */
struct tr_table *tr_triton_table(struct tr_report *report, const struct tr_study *study,
                                 const struct tr_focus *focus);

/* Adds the fields `unknowns` and `neighbours`, and their section. */
void tr_view_unknowns(struct tr_report *report, const struct tr_ticket_view *view,
                      const struct tr_argument_gaps *gaps);
/* Adds the fields `roof` and `derived_roofline`, and their section, if they were asked for. */
void tr_view_ticket_roofline(struct tr_report *report, const struct tr_ticket_view *view);
/* Adds the fields `devices` and `software`, and their section. */
void tr_view_environment(struct tr_report *report, const struct tr_study *study);

extern const struct tr_columns tr_argument_columns, tr_op_batch_columns, tr_triton_columns;
extern const struct tr_columns tr_unknown_fields, tr_ticket_roofline_fields, tr_environment_fields;

#endif
