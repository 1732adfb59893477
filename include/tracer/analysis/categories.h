/* What kind of work an op or a kernel does, to judge by its name. */
#ifndef TRACER_ANALYSIS_CATEGORIES_H
#define TRACER_ANALYSIS_CATEGORIES_H

#include "tracer/analysis/study.h"

enum tr_work_category {
    TR_GEMM = 1,
    TR_ATTENTION,
    TR_MOE,
    TR_CONVOLUTION,
    TR_NORM,
    TR_ELEMENTWISE,
    TR_COMMUNICATION,
    TR_COPY,
    TR_OTHER,
};

/* How many ops above a piece of work are searched for its collective. */
enum {
    TR_MOST_COMM_ANCESTORS = 8
};

/* The library or compiler that a kernel's name shows, or NULL. */
const char *tr_kernel_source(struct tr_str name);
const char *tr_category_name(enum tr_work_category category);
enum tr_work_category tr_category_of_name(struct tr_str name);
/* A copy, or the kernel that ROCm runs for one. */
bool tr_is_copy(const struct tr_trace *trace, const struct tr_work *work);
/* `by_name` is a zeroed byte for each of the trace's strings, where answers are remembered. */
enum tr_work_category tr_category_of_work(const struct tr_study *study, uint8_t *by_name,
                                          uint32_t work);
bool tr_work_communicates(const struct tr_study *study, uint8_t *by_name, uint32_t work);
/* The op of work that communicates, or TR_NONE. For a copy it is the collective's, even if that
 * leaves the copy to an `aten::copy_`. */
uint32_t tr_communicating_op(const struct tr_study *study, uint32_t work);

#endif
