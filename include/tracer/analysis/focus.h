/* One op in depth: all the work under it, its children, and the chains of ops above it. Where an op
 * is called within itself, the outermost call stands for the rest. */
#ifndef TRACER_ANALYSIS_FOCUS_H
#define TRACER_ANALYSIS_FOCUS_H

#include "tracer/analysis/study.h"
#include "tracer/base/error.h"

/* The texts of the variants in `launches` and `variant_launches`. */
enum tr_launch_text {
    TR_LAUNCH_KERNEL,
    TR_LAUNCH_GRID,
    TR_LAUNCH_BLOCK,
    TR_LAUNCH_RESOURCES
};

/* A zeroed focus is empty. */
struct tr_focus {
    uint32_t name;
    const struct tr_group *own;  /* in the study's ranking; NULL if only its children launch work */
    uint32_t *calls;             /* for each op, the call of this one that it lies in, or TR_NONE */
    struct tr_ranking inclusive; /* one group */
    struct tr_ranking children;  /* the ops under it that own work */
    struct tr_ranking
        chains; /* named by its ancestors, outermost first, with TR_JOINT after each */
    struct tr_ranking origins; /* one group, if the study has origins */
    /* Only after tr_focus_on_launches. */
    struct tr_ranking launches;         /* one group */
    struct tr_ranking variant_launches; /* named by the bytes of a `struct tr_shapes` */
    struct tr_pool labels;
};

/* Finds the op that the user means, among those with work of their own or under them. */
bool tr_choose_op(const struct tr_study *study, const char *typed, uint32_t *name,
                  struct tr_error *error);
/* These need the parents, and are false when memory ran out. Free the focus either way. */
bool tr_focus_on(const struct tr_study *study, uint32_t name, struct tr_focus *focus);
bool tr_focus_on_launches(const struct tr_study *study, struct tr_focus *focus);
void tr_focus_free(struct tr_focus *focus);

static inline const struct tr_group *tr_focus_group(const struct tr_focus *focus) {
    return &focus->inclusive.groups.items[0];
}

/* The launches of one of the inclusive group's variants. */
const struct tr_group *tr_focus_variant_launches(const struct tr_focus *focus,
                                                 const struct tr_shapes *shapes);

#endif
