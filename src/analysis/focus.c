#include "tracer/analysis/focus.h"

#include "tracer/base/choice.h"

enum {
    LONGEST_CHAIN = 64
};

typedef TR_VEC(struct tr_str) names;

static int by_name(const void *a, const void *b) {
    return tr_str_compare(*(const struct tr_str *)a, *(const struct tr_str *)b);
}

/* Appends the ops that have work only under them. `listed` marks the names that are there. */
static bool list_parents(const struct tr_study *study, bool *listed, names *list) {
    const struct tr_trace *trace = &study->trace;
    bool *visited = tr_array_new(trace->ops.count, sizeof *visited);
    size_t first = list->count;
    bool done = visited != NULL;
    for (uint32_t work = 0; done && work < trace->work.count; work++) {
        struct tr_placement placement = tr_place_by_op(study, work);
        uint32_t op = placement.left_out ? TR_NONE : placement.call;
        for (; done && op != TR_NONE && !visited[op]; op = study->parents.items[op]) {
            uint32_t name = trace->ops.items[op].span.name;
            done = listed[name] || TR_PUSH(list, tr_text(trace, name));
            listed[name] = visited[op] = true;
        }
    }
    free(visited);
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof *list->items, by_name);
    return done;
}

static bool is_op_name(const struct tr_trace *trace, uint32_t name) {
    for (size_t i = 0; i < trace->ops.count; i++) {
        if (trace->ops.items[i].span.name == name)
            return true;
    }
    return false;
}

/* A part of a name is sought among the owners of work first, since their wrappers share it. */
static bool choose(const struct tr_study *study, struct tr_str typed, bool *listed, names *list,
                   uint32_t *name, struct tr_error *error) {
    const struct tr_trace *trace = &study->trace;
    bool part_of_owner = false;
    for (size_t i = 0; i < study->ranking.groups.count; i++) {
        const struct tr_group *group = &study->ranking.groups.items[i];
        if (group->reason != TR_ATTRIBUTED)
            continue;
        if (!TR_PUSH(list, group->name))
            return tr_out_of_memory(error);
        listed[tr_pool_find(&trace->strings, group->name)] = true;
        part_of_owner |= tr_str_contains_nocase(group->name, typed);
    }
    size_t owners = list->count, index;
    if (!list_parents(study, listed, list))
        return tr_out_of_memory(error);
    *name = tr_pool_find(&trace->strings, typed);
    if (*name != TR_NONE && listed[*name])
        return true;
    if (is_op_name(trace, *name))
        return tr_fail(error, TR_NO_MATCH, "'%.*s' is in the trace, but %s%s", TR_STR_ARGS(typed),
                       trace->has_unread_spans ? "tracer recognized no kernels, copies or memsets"
                                               : "launched no GPU work",
                       study->left_out ? " that passes the filters" : "");
    struct tr_choices choices = {"op", list->items, part_of_owner ? owners : list->count};
    if (!tr_choose(choices, typed, &index, error) || index >= list->count)
        return false;
    *name = tr_pool_find(&trace->strings, list->items[index]);
    return true;
}

bool tr_choose_op(const struct tr_study *study, const char *typed, uint32_t *name,
                  struct tr_error *error) {
    bool *listed = tr_array_new(tr_pool_size(&study->trace.strings), sizeof *listed);
    names list = {0};
    bool found = listed ? choose(study, tr_str_of(typed), listed, &list, name, error)
                        : tr_out_of_memory(error);
    free(listed);
    free(list.items);
    return found;
}

struct lens {
    const struct tr_study *study;
    struct tr_focus *focus;
    struct tr_shapes launch;
    struct tr_buf text;
};

static struct tr_placement place_inclusive(void *context, uint32_t work) {
    const struct lens *lens = context;
    struct tr_placement placement = tr_place_by_op(lens->study, work);
    placement.call = placement.call == TR_NONE ? TR_NONE : lens->focus->calls[placement.call];
    placement.left_out |= placement.call == TR_NONE;
    placement.label = lens->focus->name;
    placement.variant =
        placement.left_out ? NULL : &lens->study->trace.ops.items[placement.call].shapes;
    return placement;
}

static struct tr_placement place_child(void *context, uint32_t work) {
    const struct lens *lens = context;
    struct tr_placement placement = tr_place_by_op(lens->study, work);
    placement.left_out =
        place_inclusive(context, work).left_out || placement.label == lens->focus->name;
    return placement;
}

static struct tr_placement place_by_chain(void *context, uint32_t work) {
    struct lens *lens = context;
    const struct tr_study *study = lens->study;
    struct tr_placement placement = place_inclusive(context, work);
    if (placement.left_out)
        return placement;
    uint32_t chain[LONGEST_CHAIN], op = study->parents.items[placement.call];
    size_t count = 0;
    for (; op != TR_NONE && count < LONGEST_CHAIN; op = study->parents.items[op])
        chain[count++] = study->trace.ops.items[op].span.name;
    lens->text.count = 0;
    tr_buf_puts(&lens->text, op == TR_NONE ? "" : "..." TR_JOINT);
    while (count) {
        tr_buf_append(&lens->text, tr_text(&study->trace, chain[--count]));
        tr_buf_puts(&lens->text, TR_JOINT);
    }
    placement.label = tr_pool_intern(&lens->focus->labels, tr_buf_text(&lens->text));
    return placement;
}

static struct tr_placement place_by_origin(void *context, uint32_t work) {
    const struct lens *lens = context;
    struct tr_placement placement = place_inclusive(context, work);
    placement.variant = placement.left_out ? NULL : &lens->study->origins.items[placement.call];
    return placement;
}

bool tr_focus_on(const struct tr_study *study, uint32_t name, struct tr_focus *focus) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_pool *strings = &trace->strings;
    *focus = (struct tr_focus){.name = name, .calls = tr_outermost_ops(study, name)};
    for (size_t i = 0; i < study->ranking.groups.count; i++) {
        const struct tr_group *group = &study->ranking.groups.items[i];
        if (group->reason == TR_ATTRIBUTED && tr_str_equal(group->name, tr_text(trace, name)))
            focus->own = group;
    }
    struct lens lens = {.study = study, .focus = focus};
    bool done =
        focus->calls &&
        tr_group_work(trace, (struct tr_grouping){strings, place_inclusive, &lens},
                      &focus->inclusive) &&
        tr_group_work(trace, (struct tr_grouping){strings, place_child, &lens}, &focus->children) &&
        tr_group_work(trace, (struct tr_grouping){&focus->labels, place_by_chain, &lens},
                      &focus->chains) &&
        (!study->origins.count ||
         tr_group_work(trace, (struct tr_grouping){strings, place_by_origin, &lens},
                       &focus->origins)) &&
        !lens.text.failed;
    tr_buf_free(&lens.text);
    return done;
}

/* On ROCm it may be the launch, and not the kernel, that records the grid. */
static struct tr_placement place_by_launch(void *context, uint32_t work) {
    struct lens *lens = context;
    const struct tr_trace *trace = &lens->study->trace;
    struct tr_placement placement = place_inclusive(context, work);
    if (placement.left_out)
        return placement;
    uint32_t launch = lens->study->attribution.links[work].launch;
    struct tr_launch_config own = tr_trace_config(trace, trace->work.items[work].config),
                            config =
                                own.grid || launch == TR_NONE
                                    ? own
                                    : tr_trace_config(trace, trace->launches.items[launch].config);
    lens->launch = (struct tr_shapes){{[TR_LAUNCH_KERNEL] = trace->work.items[work].span.name,
                                       [TR_LAUNCH_GRID] = config.grid,
                                       [TR_LAUNCH_BLOCK] = config.block,
                                       [TR_LAUNCH_RESOURCES] = own.resources}};
    placement.call = TR_NONE;
    placement.variant = &lens->launch;
    return placement;
}

static struct tr_placement place_by_variant_and_launch(void *context, uint32_t work) {
    const struct lens *lens = context;
    const struct tr_shapes *shapes = place_inclusive(context, work).variant;
    struct tr_placement placement = place_by_launch(context, work);
    placement.label = shapes ? tr_pool_intern_key(&lens->focus->labels, shapes, sizeof *shapes) : 0;
    return placement;
}

static int by_group_name(const void *a, const void *b) {
    return by_name(&((const struct tr_group *)a)->name, &((const struct tr_group *)b)->name);
}

bool tr_focus_on_launches(const struct tr_study *study, struct tr_focus *focus) {
    struct lens lens = {.study = study, .focus = focus};
    struct tr_grouping overall = {&study->trace.strings, place_by_launch, &lens};
    struct tr_grouping by_variant = {&focus->labels, place_by_variant_and_launch, &lens};
    struct tr_ranking *ranking = &focus->variant_launches;
    if (!tr_group_work(&study->trace, overall, &focus->launches) ||
        !tr_group_work(&study->trace, by_variant, ranking))
        return false;
    qsort(ranking->groups.items, ranking->groups.count, sizeof(struct tr_group), by_group_name);
    return true;
}

const struct tr_group *tr_focus_variant_launches(const struct tr_focus *focus,
                                                 const struct tr_shapes *shapes) {
    const struct tr_ranking *ranking = &focus->variant_launches;
    struct tr_group key = {.name = {(const char *)shapes, sizeof *shapes}};
    return bsearch(&key, ranking->groups.items, ranking->groups.count, sizeof key, by_group_name);
}

void tr_focus_free(struct tr_focus *focus) {
    struct tr_ranking *rankings[] = {&focus->inclusive, &focus->children, &focus->chains,
                                     &focus->origins,   &focus->launches, &focus->variant_launches};
    for (size_t i = 0; i < TR_COUNT(rankings); i++)
        tr_ranking_free(rankings[i]);
    free(focus->calls);
    tr_pool_free(&focus->labels);
    *focus = (struct tr_focus){0};
}
