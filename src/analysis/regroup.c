#include "tracer/analysis/regroup.h"

#include "tracer/analysis/annotations.h"
#include "tracer/analysis/categories.h"
#include "tracer/analysis/phases.h"
#include "tracer/base/buf.h"

#include <inttypes.h>

struct grouper {
    const struct tr_study *study;
    struct tr_regrouping *result;
    uint32_t *lookup; /* roots by op, or annotations by launch */
    uint8_t *categories;
    uint8_t *phases; /* by work */
    struct tr_buf text;
};

const char *tr_view_by_name(enum tr_view_by by) {
    static const char *const names[TR_VIEWS] = {"op",         "root",   "kernel", "category",
                                                "annotation", "module", "step",   "phase"};
    return names[by];
}

const char *tr_view_title(enum tr_view_by by) {
    static const char *const titles[TR_VIEWS] = {"Op",         "Root op", "Kernel", "Category",
                                                 "Annotation", "Module",  "Step",   "Phase"};
    return titles[by];
}

static struct tr_str step_label(struct grouper *grouper, uint32_t work) {
    const struct tr_study *study = grouper->study;
    uint32_t index = tr_step_of_work(study, work);
    if (index == TR_NONE)
        return TR_STR("(no step)");
    const struct tr_step *step = &study->steps.items[index];
    struct tr_str name = tr_text(&study->trace, step->span.name);
    if (tr_str_starts_with(name, TR_STEP_MARK))
        return name;
    grouper->text.count = 0;
    tr_buf_printf(&grouper->text, "step %" PRId64 ": ", step->number);
    tr_buf_append(&grouper->text, name);
    return tr_buf_text(&grouper->text);
}

static struct tr_str label_of(struct grouper *grouper, uint32_t work) {
    const struct tr_study *study = grouper->study;
    const struct tr_trace *trace = &study->trace;
    const struct tr_link *link = &study->attribution.links[work];
    uint32_t name;
    switch (grouper->result->by) {
    case TR_BY_KERNEL:
        return tr_text(trace, trace->work.items[work].span.name);
    case TR_BY_CATEGORY:
        return tr_str_of(tr_category_name(tr_category_of_work(study, grouper->categories, work)));
    case TR_BY_ANNOTATION:
        name = link->launch == TR_NONE ? 0 : grouper->lookup[link->launch];
        return name ? tr_text(trace, name) : TR_STR("(no annotation)");
    case TR_BY_MODULE:
        name = link->op == TR_NONE ? 0 : study->origins.items[link->op].arrays[TR_MODULE_PATH];
        return name ? tr_text(trace, name) : TR_STR("(no module)");
    case TR_BY_PHASE:
        return tr_str_of(tr_phase_name((enum tr_phase)grouper->phases[work]));
    default:
        return step_label(grouper, work);
    }
}

static struct tr_placement place(void *context, uint32_t work) {
    struct grouper *grouper = context;
    struct tr_placement placement = tr_place_by_op(grouper->study, work);
    if (grouper->result->by == TR_BY_ROOT && placement.call != TR_NONE) {
        placement.call = grouper->lookup[placement.call];
        const struct tr_op *root = &grouper->study->trace.ops.items[placement.call];
        placement.label = root->span.name;
        placement.variant = &root->shapes;
    } else if (grouper->result->by > TR_BY_ROOT && !placement.left_out) {
        placement = (struct tr_placement){
            .label = tr_pool_intern(&grouper->result->labels, label_of(grouper, work)),
            .call = TR_NONE,
            .inferred = placement.inferred && tr_view_needs_origins(grouper->result->by)};
    }
    return placement;
}

/* Only sequence numbers show what is part of a backward op. */
static struct tr_recomputation sum_recomputation(const struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    struct tr_recomputation sum = {0};
    for (size_t i = 0; study->origins.count && i < trace->op_notes.count; i++)
        sum.is_known |= trace->op_notes.items[i].has_sequence;
    for (uint32_t i = 0; sum.is_known && i < trace->work.count; i++) {
        struct tr_placement placement = tr_place_by_op(study, i);
        if (placement.left_out || placement.call == TR_NONE ||
            !study->origins.items[placement.call].arrays[TR_RECOMPUTED])
            continue;
        sum.tally.launches++;
        sum.tally.time += trace->work.items[i].span.duration;
    }
    return sum;
}

bool tr_use_grouping(const struct tr_study *study, struct tr_regrouping *result,
                     bool (*use)(void *context, struct tr_grouping grouping), void *context) {
    enum tr_view_by by = result->by;
    struct grouper grouper = {.study = study, .result = result};
    grouper.categories = tr_array_new(tr_pool_size(&study->trace.strings), 1);
    if (by == TR_BY_ROOT || by == TR_BY_ANNOTATION)
        grouper.lookup =
            by == TR_BY_ROOT ? tr_outermost_ops(study, TR_NONE) : tr_annotate_launches(study, NULL);
    if (by == TR_BY_PHASE)
        grouper.phases = tr_find_phases(study);

    struct tr_grouping grouping = {by > TR_BY_ROOT ? &result->labels : &study->trace.strings, place,
                                   &grouper};
    bool done = grouper.categories && (grouper.phases || by != TR_BY_PHASE) &&
                (grouper.lookup || (by != TR_BY_ROOT && by != TR_BY_ANNOTATION)) &&
                use(context, grouping) && !grouping.labels->failed && !grouper.text.failed;
    free(grouper.lookup);
    free(grouper.categories);
    free(grouper.phases);
    tr_buf_free(&grouper.text);
    return done;
}

static bool rank(void *context, struct tr_grouping grouping) {
    const struct grouper *whole = context;
    return tr_group_work(&whole->study->trace, grouping, &whole->result->ranking);
}

bool tr_regroup(const struct tr_study *study, enum tr_view_by by, struct tr_regrouping *result) {
    *result = (struct tr_regrouping){.by = by};
    if (tr_view_needs_origins(by))
        result->recomputation = sum_recomputation(study);
    return tr_use_grouping(study, result, rank,
                           &(struct grouper){.study = study, .result = result});
}

void tr_regrouping_free(struct tr_regrouping *regrouping) {
    tr_pool_free(&regrouping->labels);
    tr_ranking_free(&regrouping->ranking);
}

static struct tr_placement place_by_origin(void *context, uint32_t work) {
    const struct tr_study *study = context;
    struct tr_placement placement = tr_place_by_op(study, work);
    if (placement.variant)
        placement.variant = &study->origins.items[placement.call];
    return placement;
}

bool tr_rank_origins(const struct tr_study *study, struct tr_ranking *ranking) {
    struct tr_grouping grouping = {&study->trace.strings, place_by_origin, (void *)study};
    return tr_group_work(&study->trace, grouping, ranking);
}
