/* A trace with all that every command needs to know about it. */
#ifndef TRACER_ANALYSIS_STUDY_H
#define TRACER_ANALYSIS_STUDY_H

#include "tracer/analysis/inner_ops.h"
#include "tracer/analysis/ranking.h"
#include "tracer/analysis/steps.h"
#include "tracer/model/op_totals.h"
#include "tracer/model/processes.h"

/* Where an op was called from, as the texts of a `struct tr_shapes`. */
enum tr_origin_text {
    TR_CALL_SITE,
    TR_MODULE_PATH,
    TR_FORWARD_OP,
    TR_RECOMPUTED /* "recomputed", for a forward op that ran again in the backward pass */
};

/* What the user asked for, as typed; NULL if not. */
struct tr_selection {
    union {
        struct {
            const char *unused_op, *step, *annotation, *device, *stream, *window, *capture, *phase,
                *steady;
        };
        const char *all[TR_SELECTIONS]; /* by `enum tr_selected` */
    };
    const char *step_range; /* it selects nothing, but `step` counts by it */
    /* These select nothing either, but a suggested command needs them to give the same figures. */
    const char *gpu, *peaks, *models, *model_config;
    struct tr_texts comm_patterns;
    bool no_capture;
};

/* Places among the study's steps. Those of one process go from `first` up to `end`, and are steady
 * from `from` up to `to`. */
struct tr_steady {
    size_t first, from, to, end;
};

/* One of the traces that were joined into a study. */
struct tr_joined_file {
    const char *path, *format;
    uint64_t events;
    int64_t rank; /* -1 if it records none */
    struct tr_traits traits;
    uint32_t first_process, end_process;
};

/* Zero it and load `trace`. Then link it, add what is wanted (parents, origins, a capture, a
 * filter), and rank it. */
struct tr_study {
    const char *path;
    unsigned threads;
    struct tr_selection selection;
    struct tr_trace trace;
    TR_VEC(struct tr_joined_file) files; /* if `trace` was joined from several */

    const struct tr_op_totals
        *sum; /* if it stands for several traces, and has only their ranking */
    struct tr_attribution attribution;
    tr_steps steps;
    tr_steps
        served; /* a server's steps, as long as their ranges, also if `steps` are ProfilerSteps */
    TR_VEC(struct tr_steady) steady;  /* with --steady, for each process that has steps */
    tr_indexes parents;               /* of each op, once they are found */
    TR_VEC(struct tr_shapes) origins; /* of each op, likewise */
    tr_inner_ops captured_inner_ops;
    bool *left_out;       /* for each piece of work, if there is a filter */
    bool *comms_left_out; /* likewise for the comms, since gloo's have no work */

    tr_warnings health;
    tr_indexes unrecorded;     /* the kernel and graph launches that have no work */
    size_t step_count;         /* of those that launched work which passes the filter */
    struct tr_ranking ranking; /* by op */
    struct tr_tally filtered_out, replayed;
    TR_VEC(struct tr_gpu) devices; /* that ran work, in order */
    uint32_t *likely_ops; /* by kernel name: the name of the only op that launches it, or 0 */
};

/* All are false, or NULL, when memory ran out. */
bool tr_study_link(struct tr_study *study);
bool tr_study_find_parents(struct tr_study *study);
/* Needs the parents, and a trace that was loaded with its stacks. */
bool tr_study_find_origins(struct tr_study *study);
bool tr_study_rank(struct tr_study *study);
void tr_study_free(struct tr_study *study);

struct tr_placement tr_place_by_op(const struct tr_study *study, uint32_t work);
/* The step of the work's launch, or TR_NONE. */
uint32_t tr_step_of_work(const struct tr_study *study, uint32_t work);
/* For each op, the outermost of it and its ancestors that has the name, or TR_NONE. A name of
 * TR_NONE stands for any, which gives the roots. The caller frees the result. */
uint32_t *tr_outermost_ops(const struct tr_study *study, uint32_t name);

/* For each span, the innermost op that encloses its start, or TR_NONE. The caller frees the result.
 */
uint32_t *tr_enclosing_ops(const struct tr_study *study, struct tr_spans spans);

/* Every op, with parents before their children. */
static inline uint32_t tr_op_in_order(const struct tr_study *study, size_t place) {
    const struct tr_attribution *attribution = &study->attribution;
    return place < attribution->recorded_ops ? attribution->op_order[place] : (uint32_t)place;
}

#endif
