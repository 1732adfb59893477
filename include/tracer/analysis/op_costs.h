/* The FLOPs and bytes of one call of an op. */
#ifndef TRACER_ANALYSIS_OP_COSTS_H
#define TRACER_ANALYSIS_OP_COSTS_H

#include "tracer/analysis/batch.h"
#include "tracer/analysis/inner_ops.h"
#include "tracer/model/arguments.h"
#include "tracer/model/op_models.h"

/* What the names of a call's kernels show. */
enum tr_kernel_trait {
    TR_USES_TF32 = 1 << 0,
    TR_CROSSES_BUS = 1 << 1,
    TR_SLIDES = 1 << 2, /* attention with a window */
    TR_MULTIPLIES = 1 << 3,
    /* Of a kernel that multiplies. */
    TR_HAS_FP8 = 1 << 4,
    TR_HAS_FP4 = 1 << 5,
    TR_HAS_ONLY_FP4 = 1 << 6,
    TR_HAS_MX_SCALES = 1 << 7,
    TR_IS_TRT_LLM = 1 << 8,
    TR_ONE_BYTE_ELEMENTS = 1 << 16 /* times the size, for the kernels of aten::cat */
};

unsigned tr_kernel_traits(struct tr_str kernel);

/* Whether a layer of attention has a window, where its op does not say. */
enum tr_windowing {
    TR_MAY_HAVE_WINDOW,
    TR_HAS_WINDOW,
    TR_HAS_NO_WINDOW
};

/* All that is known of a call. Only the first two are needed. */
struct tr_op_call {
    struct tr_str op; /* with a NUL after it */
    const struct tr_argument_list *arguments;
    unsigned traits;
    const struct tr_batch *batch; /* of its step */
    enum tr_windowing windowing;
    bool is_captured;  /* its arguments are those of a graph's capture */
    double cache_size; /* of an element of the KV cache */
    const struct tr_trace *trace;
    const struct tr_inner_op *inner_ops;
    size_t inner_count;
};

/* A multiply-add is two FLOPs, and each tensor moves once. */
struct tr_cost {
    const char *model; /* NULL if there is none, or it lacks an argument */
    double flops, bytes;
    const struct tr_dtype *dtype; /* that the arithmetic is in; may be NULL off the matrix units */
    bool on_matrix_units;
    bool is_recorded;            /* by the compiler, as on a TPU, whose one peak applies */
    double written;              /* that part of the bytes; 0 if the model does not tell it */
    double rows, columns, depth; /* of a GEMM, with any batch among the rows; else 0 */
    enum tr_basis basis;
    const char *assumptions[4]; /* sentences without their full stop, or NULL */
    const char *lacks;          /* without a model: why, if there is more to say */
    bool may_wrap;              /* the op may leave the work to a child */
    bool failed;                /* memory ran out */
};

struct tr_cost tr_cost_of(const struct tr_op_models *models, const struct tr_op_call *call);
/* Makes the cost rest on one more assumption. */
void tr_assume(struct tr_cost *cost, enum tr_basis basis, const char *assumption);

enum tr_call_need {
    TR_NEEDS_STEP = 1,
    TR_NEEDS_CHILDREN = 2
};

/* What an op's models want to know of each call, beside its arguments. */
unsigned tr_call_needs(const struct tr_op_models *models, struct tr_str op);

#endif
