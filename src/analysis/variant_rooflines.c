/* Gives each variant its roofline. Most ops cost the same in every call at one shape. The others
 * are split into parts: the calls of one step that ran the same kernels. */
#include "tracer/analysis/comm_names.h"
#include "tracer/analysis/roofline.h"
#include "tracer/base/sort.h"

enum {
    SPLITS = 4, /* beside enum tr_call_need: the op's calls may differ in their traits */
    DEEPEST_CHILD = 16
};

struct part_key {
    uint32_t variant, step, is_captured, kernels; /* the last is a hash of their names */
};

/* One call, or the sum of several. */
struct part {
    struct part_key key;
    unsigned traits;
    uint64_t calls;
    int64_t time, in_children;
};

struct finder {
    const struct tr_study *study;
    const struct tr_op_models *models;
    const struct tr_roof *roof;
    struct tr_roofline *rooflines;
    unsigned *traits; /* by a kernel's name */
    uint8_t *needs;   /* by an op's name */
    unsigned all_needs;
    struct tr_pool variants; /* of the ops with needs */
    tr_indexes places;       /* by id in `variants`, less 1 */
    uint32_t *call_of;       /* by op: its place in `calls`, plus 1 */
    TR_VEC(struct part) calls, parts;
    tr_inner_ops inner_ops;
    double cache_size;
    bool failed;
};

static const struct tr_variant_row *variant_at(const struct finder *finder, uint32_t place) {
    return &finder->study->ranking.variants.items[place];
}

static struct tr_op_key key_of(const struct finder *finder, const struct tr_group *op,
                               size_t variant) {
    return (struct tr_op_key){tr_pool_find(&finder->study->trace.strings, op->name),
                              op->variants[variant].shapes};
}

static uint32_t place_of(const struct finder *finder, const struct tr_group *op, size_t variant) {
    return (uint32_t)(op->variants + variant - finder->study->ranking.variants.items);
}

/* The size of the KV cache's elements, if the ops that write it agree. */
static void find_cache_size(struct finder *finder, const struct tr_group *op) {
    enum {
        CACHE = 2
    };
    struct tr_argument_list arguments;
    if (!tr_str_find(op->name, "_and_cache") || !op->variant_count)
        return;
    finder->failed |=
        !tr_parse_arguments_of(&finder->study->trace, &op->variants->shapes, &arguments);
    if (arguments.count > CACHE && arguments.items[CACHE].dtype) {
        double size = arguments.items[CACHE].dtype->bytes;
        finder->cache_size = finder->cache_size == 0 || finder->cache_size == size ? size : -1;
    }
    tr_argument_list_free(&arguments);
}

static void note_needs(struct finder *finder, const struct tr_group *op) {
    const struct tr_trace *trace = &finder->study->trace;
    unsigned needs = tr_call_needs(finder->models, op->name);
    for (size_t i = 0; i < op->kernel_count; i++) {
        uint32_t name = op->kernels[i].name;
        finder->traits[name] = tr_kernel_traits(tr_text(trace, name));
        bool differs = finder->traits[name] != finder->traits[op->kernels->name];
        needs |= differs || op->kernels[i].kind == TR_MEMCPY ? SPLITS : 0;
    }
    for (size_t i = 0; needs && i < op->variant_count; i++) {
        struct tr_op_key key = key_of(finder, op, i);
        finder->needs[key.name] = (uint8_t)needs;
        tr_pool_intern_key(&finder->variants, &key, sizeof key);
        finder->failed |= !TR_PUSH(&finder->places, place_of(finder, op, i));
    }
    finder->all_needs |= needs;
}

/* NULL if the op has no needs, or no work of its own at this shape. */
static struct part *call_for(struct finder *finder, uint32_t index, uint32_t work) {
    const struct tr_study *study = finder->study;
    const struct tr_op *op = &study->trace.ops.items[index];
    unsigned needs = finder->needs[op->span.name];
    if (!needs)
        return NULL;
    if (!finder->call_of[index]) {
        struct tr_op_key key = {op->span.name, op->shapes};
        uint32_t id =
            tr_pool_find(&finder->variants, (struct tr_str){(const char *)&key, sizeof key});
        if (id == TR_NONE)
            return NULL;
        bool needs_step = needs & TR_NEEDS_STEP;
        struct part call = {.key = {finder->places.items[id - 1],
                                    needs_step ? tr_step_of_work(study, work) : TR_NONE,
                                    needs_step && index >= study->attribution.recorded_ops, 0}};
        finder->failed |= !TR_PUSH(&finder->calls, call);
        finder->call_of[index] = finder->failed ? 0 : (uint32_t)finder->calls.count;
    }
    return finder->call_of[index] ? &finder->calls.items[finder->call_of[index] - 1] : NULL;
}

/* ROCm may name a copy to the host DtoD, so the recorded direction comes first. */
static unsigned traits_of(const struct finder *finder, uint32_t index) {
    const struct tr_trace *trace = &finder->study->trace;
    const struct tr_work *work = &trace->work.items[index];
    uint32_t launch = finder->study->attribution.links[index].launch;
    uint8_t asked = work->kind == TR_MEMCPY && launch != TR_NONE
                        ? trace->launches.items[launch].direction
                        : 0,
            direction = asked ? asked : work->direction;
    return !direction                         ? finder->traits[work->span.name]
           : direction == TR_DEVICE_TO_DEVICE ? 0
                                              : TR_CROSSES_BUS;
}

static void count_work(struct finder *finder, uint32_t work) {
    const struct tr_study *study = finder->study;
    const struct tr_span *span = &study->trace.work.items[work].span;
    uint32_t op = study->attribution.links[work].op;
    tr_prefetch_op(&study->trace, &study->attribution, work);
    if (op == TR_NONE || (study->left_out && study->left_out[work]))
        return;
    struct part *call = call_for(finder, op, work);
    if (call) {
        call->calls = 1;
        call->time += span->duration;
        call->traits |= traits_of(finder, work);
        call->key.kernels +=
            (uint32_t)tr_hash((struct tr_str){(const char *)&span->name, sizeof span->name});
    }
    for (int depth = 0; finder->all_needs & TR_NEEDS_CHILDREN && depth < DEEPEST_CHILD &&
                        (op = study->parents.items[op]) != TR_NONE;
         depth++) {
        call = call_for(finder, op, work);
        if (call)
            call->in_children += span->duration;
    }
}

static void sum_calls(struct finder *finder) {
    struct tr_pool keys = {0};
    for (size_t i = 0; !finder->failed && i < finder->calls.count; i++) {
        const struct part *call = &finder->calls.items[i];
        if (!call->calls)
            continue;
        uint32_t id = tr_pool_intern_key(&keys, &call->key, sizeof call->key);
        finder->failed = !id || (id > finder->parts.count &&
                                 !TR_PUSH(&finder->parts, (struct part){.key = call->key}));
        if (finder->failed || !finder->parts.items)
            break;
        struct part *part = &finder->parts.items[id - 1];
        *part = (struct part){call->key, part->traits | call->traits, part->calls + 1,
                              part->time + call->time, part->in_children + call->in_children};
    }
    tr_pool_free(&keys);
}

static double mean_time(const struct part *part) {
    return (double)part->time / (double)part->calls;
}

/* The slowest of a step's parts comes first. */
static int by_variant_and_step(const void *context, uint32_t a, uint32_t b) {
    const struct part *first = (const struct part *)context + a,
                      *second = (const struct part *)context + b;
    int order = TR_ORDER(first->key.variant, second->key.variant);
    order = order ? order : TR_ORDER(first->key.step, second->key.step);
    return order ? order : TR_ORDER(mean_time(second), mean_time(first));
}

static void find_inner_ops(const struct finder *finder, struct tr_op_key key,
                           struct tr_op_call *call) {
    const tr_inner_ops *lists[] = {&finder->inner_ops, &finder->study->captured_inner_ops};
    for (size_t list = 0; list < TR_COUNT(lists) && !call->inner_count; list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            if (memcmp(&lists[list]->items[i].outer, &key, sizeof key) == 0)
                call->inner_ops = call->inner_count++ ? call->inner_ops : &lists[list]->items[i];
            else if (call->inner_count)
                break;
        }
    }
}

static void model_part(struct finder *finder, const struct tr_group *op, const struct part *part,
                       enum tr_windowing windowing) {
    const struct tr_study *study = finder->study;
    const struct tr_variant_row *variant = variant_at(finder, part->key.variant);
    struct tr_argument_list arguments;
    finder->failed |= !tr_parse_arguments_of(&study->trace, &variant->shapes, &arguments);
    struct tr_op_call call = {
        .op = op->name,
        .arguments = &arguments,
        .traits = part->traits,
        .batch = part->key.step == TR_NONE ? NULL : &study->steps.items[part->key.step].batch,
        .windowing = windowing,
        .is_captured = part->key.is_captured,
        .cache_size = finder->cache_size,
        .trace = &study->trace};
    if (part->traits & TR_MULTIPLIES && tr_str_find(op->name, "moe_forward"))
        find_inner_ops(finder, key_of(finder, op, (size_t)(variant - op->variants)), &call);
    struct tr_cost cost = tr_cost_of(finder->models, &call);
    finder->failed |= cost.failed;
    if (cost.may_wrap && part->in_children > part->time)
        cost = (struct tr_cost){.lacks = "Its children launch most of the work"};
    tr_add_to_roofline(&finder->rooflines[part->key.variant],
                       (struct tr_equal_calls){cost, part->traits, part->calls, part->time},
                       finder->roof);
    tr_argument_list_free(&arguments);
}

/* Layers with equal arguments in one step differ only in their window. So if some run other
 * kernels, and far quicker ones, those have it. `order` has the step's parts, the slowest first. */
static enum tr_windowing windowing_of(const struct part *parts, const uint32_t *order, size_t count,
                                      const struct part *part) {
    enum {
        RAREST_FULL_LAYER = 8,
        MOST_KINDS = 4
    };
    const struct part *slowest = &parts[order[0]];
    uint64_t calls = 0;
    if (count > MOST_KINDS)
        return TR_MAY_HAVE_WINDOW;
    for (size_t i = 0; i < count; i++) {
        if (parts[order[i]].traits & TR_SLIDES)
            return part->traits & TR_SLIDES ? TR_HAS_WINDOW : TR_HAS_NO_WINDOW;
        calls += parts[order[i]].calls;
    }
    double quick = mean_time(slowest) * 2 / 3;
    if (part->key.step == TR_NONE || mean_time(&parts[order[count - 1]]) >= quick ||
        slowest->calls * RAREST_FULL_LAYER < calls)
        return TR_MAY_HAVE_WINDOW;
    return mean_time(part) < quick ? TR_HAS_WINDOW : TR_HAS_NO_WINDOW;
}

static void model_parts(struct finder *finder) {
    const struct tr_ranking *ranking = &finder->study->ranking;
    const struct part *parts = finder->parts.items;
    size_t count = finder->parts.count;
    uint32_t *order = tr_sorted_indexes(count, by_variant_and_step, parts),
             *owners = tr_array_new(ranking->variants.count, sizeof *owners);
    finder->failed |= !order || !owners;
    for (uint32_t i = 0; order && owners && i < ranking->groups.count; i++) {
        for (size_t k = 0; k < ranking->groups.items[i].variant_count; k++)
            owners[place_of(finder, &ranking->groups.items[i], k)] = i;
    }
    for (size_t i = 0, first = 0, end = 0; order && owners && i < count; i++) {
        const struct part *part = &parts[order[i]];
        first = i == end ? i : first;
        while (end < count && parts[order[end]].key.variant == part->key.variant &&
               parts[order[end]].key.step == part->key.step)
            end++;
        model_part(finder, &ranking->groups.items[owners[part->key.variant]], part,
                   windowing_of(parts, order + first, end - first, part));
    }
    free(order);
    free(owners);
}

static void model_whole_variants(struct finder *finder, const struct tr_group *op) {
    for (size_t i = 0; i < op->variant_count && !finder->needs[key_of(finder, op, i).name]; i++) {
        struct part part = {{place_of(finder, op, i), TR_NONE, 0, 0},
                            finder->traits[op->kernels->name],
                            op->variants[i].calls,
                            op->variants[i].tally.time,
                            0};
        model_part(finder, op, &part, TR_MAY_HAVE_WINDOW);
    }
}

/* A collective's bytes cross links, which have no roof here. */
static void take_recorded_costs(struct finder *finder, const struct tr_group *only) {
    const struct tr_study *study = finder->study;
    const struct tr_trace *trace = &study->trace;
    struct tr_pool keys = {0};
    struct sum {
        double flops, bytes, calls;
    } *sums = tr_array_new(trace->op_costs.count + 1, sizeof *sums); /* by id in `keys` */
    for (size_t i = 0; sums && i < trace->op_costs.count; i++) {
        const struct tr_op_cost *cost = &trace->op_costs.items[i];
        struct tr_op_key key = {trace->ops.items[cost->op].span.name,
                                trace->ops.items[cost->op].shapes};
        struct sum *sum = &sums[tr_pool_intern_key(&keys, &key, sizeof key)];
        sum->flops += (double)cost->calls * (double)cost->flops;
        sum->bytes += (double)cost->calls * (double)cost->bytes;
        sum->calls += (double)cost->calls;
    }
    for (size_t i = 0; sums && i < study->ranking.groups.count; i++) {
        const struct tr_group *op = &study->ranking.groups.items[i];
        if (op->reason != TR_ATTRIBUTED || (only && only != op) ||
            tr_comm_role_of(op->name) != TR_LOCAL)
            continue;
        for (size_t k = 0; k < op->variant_count; k++) {
            struct tr_op_key key = key_of(finder, op, k);
            uint32_t id = tr_pool_find(&keys, (struct tr_str){(const char *)&key, sizeof key});
            if (id == TR_NONE)
                continue;
            struct tr_cost cost = {
                .model = "recorded",
                .flops = sums[id].flops / sums[id].calls,
                .bytes = sums[id].bytes / sums[id].calls,
                .on_matrix_units = true,
                .is_recorded = true,
                .basis = TR_ESTIMATE,
                .assumptions = {"The compiler counted the FLOPs and the bytes of HBM"}};
            tr_add_to_roofline(
                &finder->rooflines[place_of(finder, op, k)],
                (struct tr_equal_calls){cost, 0, op->variants[k].calls, op->variants[k].tally.time},
                finder->roof);
        }
    }
    finder->failed |= !sums || keys.failed;
    tr_pool_free(&keys);
    free(sums);
}

static void find_all(struct finder *finder, const struct tr_group *only) {
    const struct tr_study *study = finder->study;
    const struct tr_group *ops = study->ranking.groups.items;
    for (size_t i = 0; i < study->ranking.groups.count; i++)
        find_cache_size(finder, &ops[i]);
    for (size_t i = 0; i < study->ranking.groups.count; i++) {
        size_t cursor = 0;
        if (ops[i].reason != TR_ATTRIBUTED || (only && only != &ops[i]) ||
            !tr_next_model(finder->models, ops[i].name, &cursor))
            continue;
        note_needs(finder, &ops[i]);
        model_whole_variants(finder, &ops[i]);
    }
    finder->failed |= finder->variants.failed;
    for (uint32_t i = 0; finder->all_needs && !finder->failed && i < study->trace.work.count; i++)
        count_work(finder, i);
    sum_calls(finder);
    model_parts(finder);
    if (study->trace.op_costs.count)
        take_recorded_costs(finder, only);
    for (size_t i = 0; i < study->ranking.variants.count; i++)
        tr_close_roofline(&finder->rooflines[i], finder->roof);
}

struct tr_roofline *tr_find_rooflines(const struct tr_study *study,
                                      const struct tr_op_models *models, const struct tr_roof *roof,
                                      const struct tr_group *only) {
    size_t names = tr_pool_size(&study->trace.strings);
    struct finder finder = {
        .study = study,
        .models = models,
        .roof = roof,
        .rooflines = tr_array_new(study->ranking.variants.count, sizeof *finder.rooflines),
        .traits = tr_array_new(names, sizeof *finder.traits),
        .needs = tr_array_new(names, 1),
        .call_of = tr_array_new(study->trace.ops.count, sizeof *finder.call_of)};
    finder.failed = !finder.rooflines || !finder.traits || !finder.needs || !finder.call_of ||
                    !tr_gather_inner_ops(study, NULL, &finder.inner_ops);
    if (!finder.failed)
        find_all(&finder, only);
    void *blocks[] = {finder.traits,          finder.needs,
                      finder.places.items,    finder.call_of,
                      finder.calls.items,     finder.parts.items,
                      finder.inner_ops.items, finder.failed ? finder.rooflines : NULL};
    for (size_t i = 0; i < TR_COUNT(blocks); i++)
        free(blocks[i]);
    tr_pool_free(&finder.variants);
    return finder.failed ? NULL : finder.rooflines;
}
