/* Puts each piece of work on its stack: its group, the Python frames and ops around its launch,
 * and its own name. */
#include "tracer/analysis/flame.h"
#include "tracer/model/timeline_order.h"

#define UNATTRIBUTED TR_STR("(unattributed)")

/* Ops and Python frames form one tree of calls, in which the frames follow the ops. */
struct call {
    uint32_t outer;       /* or TR_NONE */
    uint32_t root, frame; /* it has this frame of the flame when it stands on that root */
};

struct stacker {
    const struct tr_study *study;
    struct tr_flame_choice choice;
    struct tr_flame *flame;
    struct call *calls;
    tr_indexes pending; /* calls, the innermost first */
    tr_indexes roots;   /* by a group's label; 0 until it is needed */
};

static const struct tr_span *span_of(const struct tr_trace *trace, uint32_t call) {
    return call < trace->ops.count ? &trace->ops.items[call].span
                                   : &trace->frames.items[call - trace->ops.count];
}

/* Of two spans that start together, the longer is the outer, and else the frame. */
static bool op_is_inner(const struct tr_span *op, const struct tr_span *frame) {
    return op->start != frame->start ? op->start > frame->start : op->duration <= frame->duration;
}

/* One pass in timeline order gives each call the innermost that is open at its start. */
static bool nest_frames(struct stacker *stacker) {
    const struct tr_study *study = stacker->study;
    const struct tr_trace *trace = &study->trace;
    uint32_t *frames = tr_timeline_order(trace, TR_SPANS(trace->frames)), open = TR_NONE;
    size_t op_count = study->attribution.recorded_ops;
    for (size_t ops_done = 0, done = 0; frames && ops_done < op_count;) {
        uint32_t call = study->attribution.op_order[ops_done];
        const struct tr_span *op = span_of(trace, call),
                             *frame = done < trace->frames.count
                                          ? &trace->frames.items[frames[done]]
                                          : NULL;
        if (frame &&
            (frame->thread != op->thread ? frame->thread < op->thread : op_is_inner(op, frame)))
            call = (uint32_t)trace->ops.count + frames[done++];
        else
            ops_done++;
        const struct tr_span *span = span_of(trace, call);
        while (open != TR_NONE && (span_of(trace, open)->thread != span->thread ||
                                   tr_span_end(span_of(trace, open)) <= span->start))
            open = stacker->calls[open].outer;
        stacker->calls[call].outer = open;
        open = call;
    }
    bool is_done = frames != NULL;
    free(frames);
    return is_done;
}

/* A deeper stack is cut to its innermost calls, which bounds the work for each kernel. */
static uint32_t frame_of_op(struct stacker *stacker, uint32_t root, uint32_t op) {
    enum {
        MOST_STEPS = 1000
    };
    struct tr_flame *flame = stacker->flame;
    const struct tr_trace *trace = &stacker->study->trace;
    struct call *calls = stacker->calls;
    uint32_t call = op;
    stacker->pending.count = 0;
    for (; call != TR_NONE && !(calls[call].frame && calls[call].root == root);
         call = stacker->pending.count < MOST_STEPS && !flame->failed ? calls[call].outer : TR_NONE)
        flame->failed |= !TR_PUSH(&stacker->pending, call);
    uint32_t frame = call == TR_NONE ? root : calls[call].frame;
    while (stacker->pending.count) {
        call = stacker->pending.items[--stacker->pending.count];
        struct tr_str name = tr_text(trace, span_of(trace, call)->name);
        if (!tr_str_starts_with(name, TR_STEP_MARK)) /* an op until 2022; steps should merge */
            frame = tr_flame_trace_child(flame, frame, trace, span_of(trace, call)->name);
        calls[call].root = root;
        calls[call].frame = frame;
    }
    return frame;
}

static uint32_t root_of(struct stacker *stacker, struct tr_grouping grouping, uint32_t work) {
    enum tr_view_by by = stacker->choice.by;
    if (by <= TR_BY_KERNEL)
        return 0;
    uint32_t label = grouping.place(grouping.context, work).label;
    while (stacker->roots.count <= label && !stacker->flame->failed)
        stacker->flame->failed = !TR_PUSH(&stacker->roots, 0);
    if (stacker->flame->failed)
        return 0;
    uint32_t *root = &stacker->roots.items[label];
    if (*root)
        return *root;
    struct tr_str path = tr_pool_text(grouping.labels, label);
    if (by != TR_BY_MODULE)
        return *root = tr_flame_child(stacker->flame, 0, path);
    while (path.size)
        *root = tr_flame_child(stacker->flame, *root, tr_str_take(&path, '/'));
    return *root;
}

static uint32_t frame_of_reason(struct tr_flame *flame, enum tr_reason reason) {
    return tr_flame_child(flame, tr_flame_child(flame, 0, UNATTRIBUTED),
                          tr_str_of(tr_reason_name(reason)));
}

static bool is_chosen(struct tr_flame_choice choice, const struct tr_link *link) {
    if (choice.calls)
        return link->op != TR_NONE && choice.calls[link->op] != TR_NONE;
    return !choice.group || choice.group->reason == link->reason;
}

static bool stack_work(void *context, struct tr_grouping grouping) {
    struct stacker *stacker = context;
    const struct tr_study *study = stacker->study;
    const struct tr_trace *trace = &study->trace;
    struct tr_flame *flame = stacker->flame;
    for (uint32_t i = 0; i < trace->work.count && !flame->failed; i++) {
        const struct tr_link *link = &study->attribution.links[i];
        const struct tr_span *span = &trace->work.items[i].span;
        if ((study->left_out && study->left_out[i]) || !is_chosen(stacker->choice, link))
            continue;
        uint32_t below = link->op == TR_NONE
                             ? frame_of_reason(flame, link->reason)
                             : frame_of_op(stacker, root_of(stacker, grouping, i), link->op);
        tr_flame_add_time(flame, tr_flame_trace_child(flame, below, trace, span->name),
                          span->duration);
    }
    return !flame->failed;
}

static void stack_sum(const struct tr_study *study, const struct tr_group *chosen,
                      struct tr_flame *flame) {
    for (size_t i = 0; i < study->ranking.groups.count; i++) {
        const struct tr_group *group = &study->ranking.groups.items[i];
        if (chosen && chosen != group)
            continue;
        uint32_t op = group->reason == TR_ATTRIBUTED ? tr_flame_child(flame, 0, group->name)
                                                     : frame_of_reason(flame, group->reason);
        tr_flame_add_time(flame, op, group->tally.time);
        for (size_t k = 0; k < group->kernel_count; k++) {
            const struct tr_kernel_row *kernel = &group->kernels[k];
            tr_flame_add_time(flame, tr_flame_trace_child(flame, op, &study->trace, kernel->name),
                              kernel->tally.time);
            tr_flame_add_time(flame, op, -kernel->tally.time);
        }
    }
}

enum tr_view_by tr_flame_roots(const struct tr_study *study) {
    for (size_t op = 0; op < study->origins.count; op++) {
        if (study->origins.items[op].arrays[TR_MODULE_PATH])
            return TR_BY_MODULE;
    }
    return TR_BY_OP;
}

bool tr_find_gpu_flame(struct tr_study *study, struct tr_flame_choice choice,
                       struct tr_flame *flame) {
    const struct tr_trace *trace = &study->trace;
    if (study->sum || !trace->work.count) {
        stack_sum(study, choice.group, flame);
        return !flame->failed;
    }
    struct tr_regrouping view = {.by = choice.by};
    size_t frames = choice.has_python ? trace->frames.count : 0;
    struct stacker stacker = {study, choice, flame,
                              .calls =
                                  tr_array_new(trace->ops.count + frames, sizeof(struct call))};
    bool done = stacker.calls && tr_study_find_parents(study);
    for (size_t op = 0; done && op < trace->ops.count; op++)
        stacker.calls[op].outer = study->parents.items[op];
    done = done && (!frames || nest_frames(&stacker)) &&
           tr_use_grouping(study, &view, stack_work, &stacker);
    tr_regrouping_free(&view);
    free(stacker.calls);
    free(stacker.pending.items);
    free(stacker.roots.items);
    return done;
}
