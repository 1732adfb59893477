/* Time by stack, for flame graphs. */
#ifndef TRACER_ANALYSIS_FLAME_H
#define TRACER_ANALYSIS_FLAME_H

#include "tracer/analysis/regroup.h"

/* A frame is a place in `frames`, plus 1. 0 is the ground that the roots stand on. */
struct tr_flame_frame {
    uint32_t parent, name, depth; /* the name is an id in `names`, and a root's depth is 0 */
    int64_t self;
};

/* A parent comes before its children. A zeroed one is empty. */
struct tr_flame {
    TR_VEC(struct tr_flame_frame) frames;
    struct tr_pool names, keys;
    tr_indexes trace_names; /* by a text of the trace: its id in `names`, or 0 */
    bool failed;            /* memory ran out */
};

/* The child with this name, which is added if it is new. In a runaway recursion, deeper frames
 * stand beside each other. */
uint32_t tr_flame_child(struct tr_flame *flame, uint32_t parent, struct tr_str name);
/* The same for a text of the trace, which must always be the same one. */
uint32_t tr_flame_trace_child(struct tr_flame *flame, uint32_t parent, const struct tr_trace *trace,
                              uint32_t name);
/* Takes time away if it is negative, but leaves no less than none. */
void tr_flame_add_time(struct tr_flame *flame, uint32_t frame, int64_t time);
void tr_flame_free(struct tr_flame *flame);

struct tr_flame_choice {
    enum tr_view_by by;           /* its groups are the roots, unless they are ops or kernels */
    bool has_python;              /* the Python frames stand among the ops */
    const uint32_t *calls;        /* if not NULL, by op: TR_NONE for those that are left out */
    const struct tr_group *group; /* if not NULL, only this row of the study's ranking */
};

/* By module if any op has one, and else by op. */
enum tr_view_by tr_flame_roots(const struct tr_study *study);
/* GPU time by op chain and kernel. A sum has only each kernel's own op. False when memory ran out.
 */
bool tr_find_gpu_flame(struct tr_study *study, struct tr_flame_choice choice,
                       struct tr_flame *flame);

#endif
