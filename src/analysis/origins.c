/* The Python call site, nn.Module path and forward op of each op, and whether it is recomputed. */
#include "tracer/analysis/study.h"
#include "tracer/base/buf.h"

#include "tracer/analysis/forward_ops.h"
#include "tracer/model/nesting.h"
#include "tracer/model/timeline_order.h"

/* Keeps the paths of a runaway recursion from taking quadratic memory. */
enum {
    LONGEST_PATH = 2000
};

enum frame_kind {
    UNSEEN,
    MODULE,
    FRAMEWORK,
    USER
};

/* PyTorch's own frames say how a call was dispatched, not who made it. */
static enum frame_kind kind_of(struct tr_str name) {
    static const char *const plumbing[] = {"torch/", "<", "contextlib.py", "functools.py",
                                           "torch_guard.py"};
    if (tr_str_starts_with(name, TR_MODULE_MARK))
        return MODULE;
    for (size_t i = 0; i < TR_COUNT(plumbing); i++) {
        if (tr_str_starts_with(name, plumbing[i]) && !tr_str_starts_with(name, "<stdin>") &&
            !tr_str_starts_with(name, "<ipython"))
            return FRAMEWORK;
    }
    return tr_str_find(name, "-packages/torch/") ? FRAMEWORK : USER;
}

struct finder {
    struct tr_study *study;
    uint8_t *kinds;         /* by name */
    uint32_t *frame_rows;   /* room for all frames */
    uint32_t *enclosing;    /* by op */
    uint32_t *forward_ops;  /* by op */
    uint32_t *backward_ops; /* by op: the innermost backward op among it and its ancestors */
    bool *recomputed;       /* by op */
};

/* Sets `enclosing` to each op's innermost frame of the kind, and returns those frames. */
static bool enclose_ops(struct finder *finder, enum frame_kind kind,
                        struct tr_ordered_spans *frames) {
    const struct tr_trace *trace = &finder->study->trace;
    *frames = (struct tr_ordered_spans){TR_SPANS(trace->frames), finder->frame_rows, 0};
    for (uint32_t i = 0; i < trace->frames.count; i++) {
        uint32_t name = trace->frames.items[i].name;
        if (finder->kinds[name] == UNSEEN)
            finder->kinds[name] = (uint8_t)kind_of(tr_text(trace, name));
        if (finder->kinds[name] == kind)
            finder->frame_rows[frames->count++] = i;
    }
    struct tr_ordered_spans ops = {TR_SPANS(trace->ops), finder->study->attribution.op_order,
                                   trace->ops.count};
    return tr_sort_by_timeline(trace, frames->spans, finder->frame_rows, frames->count) &&
           tr_enclose(*frames, ops, finder->enclosing);
}

static bool find_call_sites(struct finder *finder, enum frame_kind kind) {
    struct tr_study *study = finder->study;
    struct tr_ordered_spans frames;
    if (!enclose_ops(finder, kind, &frames))
        return false;
    for (size_t op = 0; op < study->origins.count; op++) {
        if (finder->enclosing[op] != TR_NONE)
            study->origins.items[op].arrays[TR_CALL_SITE] =
                tr_span_at(frames.spans, finder->enclosing[op])->name;
    }
    return true;
}

static bool find_backward_ops(struct finder *finder) {
    const struct tr_study *study = finder->study;
    const struct tr_trace *trace = &study->trace;
    uint32_t *backward = finder->backward_ops = tr_indexes_new(trace->ops.count);
    for (size_t i = 0; backward && i < trace->op_notes.count; i++) {
        const struct tr_op_note *note = &trace->op_notes.items[i];
        if (note->has_sequence && note->is_backward)
            backward[note->op] = note->op;
    }
    for (size_t place = 0; backward && place < trace->ops.count; place++) {
        uint32_t op = tr_op_in_order(study, place), parent = study->parents.items[op];
        if (backward[op] == TR_NONE && parent != TR_NONE)
            backward[op] = backward[parent];
    }
    return backward != NULL;
}

struct module_calls {
    struct tr_ordered_spans frames;
    uint32_t *parents, *paths; /* by frame */
    uint32_t *backward_ops;    /* by frame: the one that it was called in, or TR_NONE */
    struct tr_pool modules;    /* of a process and a name */
    uint32_t *homes; /* by module: its path in the forward pass; TR_NONE if it has several */
    struct tr_buf path;
};

static uint32_t *home_of(const struct tr_trace *trace, struct module_calls *calls, uint32_t row) {
    const struct tr_span *frame = &trace->frames.items[row];
    int64_t key[] = {tr_trace_thread(trace, frame->thread).pid, frame->name};
    return &calls->homes[tr_pool_intern_key(&calls->modules, key, sizeof key)];
}

/* A recomputation starts in the middle of the model, so it takes that place from the forward pass.
 */
static void set_path(struct tr_trace *trace, struct module_calls *calls, uint32_t row) {
    uint32_t parent = calls->parents[row], *home = home_of(trace, calls, row);
    bool is_forward = calls->backward_ops[row] == TR_NONE;
    if (!is_forward && (parent == TR_NONE || calls->backward_ops[parent] == TR_NONE) && *home &&
        *home != TR_NONE) {
        calls->paths[row] = *home;
        return;
    }
    struct tr_buf *path = &calls->path;
    path->count = 0;
    tr_buf_append(path, tr_text(trace, parent == TR_NONE ? 0 : calls->paths[parent]));
    if (path->count < LONGEST_PATH) {
        tr_buf_puts(path, path->count ? "/" : "");
        tr_buf_append(path, tr_str_after(tr_text(trace, trace->frames.items[row].name),
                                         strlen(TR_MODULE_MARK)));
    }
    calls->paths[row] = tr_pool_intern(&trace->strings, tr_buf_text(path));
    if (is_forward)
        *home = !*home || *home == calls->paths[row] ? calls->paths[row] : TR_NONE;
}

static void set_paths(struct finder *finder, struct module_calls *calls) {
    struct tr_study *study = finder->study;
    for (size_t i = 0; i < calls->frames.count; i++) {
        uint32_t row = calls->frames.rows[i], *op = &calls->backward_ops[row];
        *op = *op == TR_NONE ? TR_NONE : finder->backward_ops[*op];
        if (*op == TR_NONE)
            set_path(&study->trace, calls, row);
    }
    for (size_t i = 0; i < calls->frames.count; i++) {
        if (calls->backward_ops[calls->frames.rows[i]] != TR_NONE)
            set_path(&study->trace, calls, calls->frames.rows[i]);
    }
    for (size_t op = 0; op < study->origins.count; op++) {
        uint32_t row = finder->enclosing[op];
        if (row == TR_NONE)
            continue;
        study->origins.items[op].arrays[TR_MODULE_PATH] = calls->paths[row];
        finder->recomputed[op] = calls->backward_ops[row] != TR_NONE &&
                                 calls->backward_ops[row] == finder->backward_ops[op] &&
                                 finder->backward_ops[op] != op;
    }
}

/* Also marks as recomputed the ops of each module that a backward op called. */
static bool find_module_paths(struct finder *finder) {
    const struct tr_trace *trace = &finder->study->trace;
    size_t count = trace->frames.count;
    struct module_calls calls = {.parents = tr_array_new(count, sizeof(uint32_t)),
                                 .paths = tr_array_new(count, sizeof(uint32_t)),
                                 .backward_ops = tr_array_new(count, sizeof(uint32_t)),
                                 .homes = tr_array_new(count + 1, sizeof(uint32_t))};
    struct tr_ordered_spans ops = {TR_SPANS(trace->ops), finder->study->attribution.op_order,
                                   trace->ops.count};
    bool done = calls.parents && calls.paths && calls.backward_ops && calls.homes &&
                enclose_ops(finder, MODULE, &calls.frames) &&
                tr_find_parents(calls.frames, calls.parents) &&
                tr_enclose(ops, calls.frames, calls.backward_ops);
    if (done)
        set_paths(finder, &calls);
    done = done && !calls.path.failed && !calls.modules.failed;
    free(calls.parents);
    free(calls.paths);
    free(calls.backward_ops);
    free(calls.homes);
    tr_pool_free(&calls.modules);
    tr_buf_free(&calls.path);
    return done;
}

/* An old "Call stack" lists frames from the innermost, with semicolons between. */
static void use_notes(struct tr_study *study) {
    struct tr_trace *trace = &study->trace;
    for (size_t i = 0; i < trace->op_notes.count; i++) {
        const struct tr_op_note *note = &trace->op_notes.items[i];
        uint32_t *origin = study->origins.items[note->op].arrays;
        origin[TR_MODULE_PATH] = note->module;
        for (struct tr_str stack = tr_text(trace, note->call_stack);
             stack.size && !origin[TR_CALL_SITE];) {
            struct tr_str frame = tr_str_trim(tr_str_take(&stack, ';'));
            if (kind_of(frame) == USER)
                origin[TR_CALL_SITE] = tr_pool_intern(&trace->strings, frame);
        }
    }
}

/* With create_graph=True, gradients are computed by ops that have backward ops of their own later.
 */
static bool has_gradients_of_gradients(const struct finder *finder) {
    const struct tr_trace *trace = &finder->study->trace;
    for (size_t op = 0; op < trace->ops.count; op++) {
        uint32_t forward = finder->forward_ops[op];
        uint32_t around = forward == TR_NONE ? TR_NONE : finder->backward_ops[forward];
        if (around != TR_NONE &&
            trace->ops.items[op].span.start >= tr_span_end(&trace->ops.items[around].span))
            return true;
    }
    return false;
}

/* An ATen op gets a sequence number only while autograd records. Within a backward op, that shows
 * recomputation. A custom function always gets one, so it counts only beside such an op. */
static bool find_numbered_recomputation(struct finder *finder) {
    const struct tr_trace *trace = &finder->study->trace;
    if (has_gradients_of_gradients(finder))
        return true;
    bool *records = tr_array_new(trace->ops.count, sizeof *records); /* by backward op */
    if (!records)
        return false;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < trace->op_notes.count; i++) {
            const struct tr_op_note *note = &trace->op_notes.items[i];
            uint32_t around = finder->backward_ops[note->op];
            if (!note->has_sequence || note->is_backward || around == TR_NONE)
                continue;
            records[around] |=
                tr_str_starts_with(tr_text(trace, trace->ops.items[note->op].span.name), "aten::");
            finder->recomputed[note->op] |= records[around];
        }
    }
    free(records);
    return true;
}

/* A backward op and the ops within it take the origin of its forward op, unless recomputed. */
static void inherit_origins(struct finder *finder) {
    struct tr_study *study = finder->study;
    struct tr_trace *trace = &study->trace;
    for (size_t place = 0; place < trace->ops.count; place++) {
        uint32_t op = tr_op_in_order(study, place), parent = study->parents.items[op];
        uint32_t around = finder->backward_ops[op], *origin = study->origins.items[op].arrays;
        if (around == TR_NONE)
            continue;
        if (around != op)
            finder->recomputed[op] |= finder->recomputed[parent];
        uint32_t forward = finder->forward_ops[around];
        if (finder->recomputed[op]) {
            origin[TR_RECOMPUTED] = tr_pool_intern(&trace->strings, TR_STR("recomputed"));
            /* This op stands for the whole checkpointed function, and so has its module. */
            if (!origin[TR_MODULE_PATH] &&
                tr_str_find(tr_text(trace, trace->ops.items[around].span.name),
                            "CheckpointFunction"))
                origin[TR_MODULE_PATH] = study->origins.items[around].arrays[TR_MODULE_PATH];
        } else if (forward != TR_NONE) {
            origin[TR_CALL_SITE] = study->origins.items[forward].arrays[TR_CALL_SITE];
            origin[TR_MODULE_PATH] = study->origins.items[forward].arrays[TR_MODULE_PATH];
            origin[TR_FORWARD_OP] = trace->ops.items[forward].span.name;
        }
    }
}

bool tr_study_find_origins(struct tr_study *study) {
    struct tr_trace *trace = &study->trace;
    study->origins.items = tr_array_new(trace->ops.count, sizeof *study->origins.items);
    study->origins.count = study->origins.capacity = trace->ops.count;
    struct finder finder = {.study = study,
                            .kinds = tr_array_new(tr_pool_size(&trace->strings), 1),
                            .frame_rows = tr_array_new(trace->frames.count, sizeof(uint32_t)),
                            .enclosing = tr_array_new(trace->ops.count, sizeof(uint32_t)),
                            .forward_ops = tr_find_forward_ops(trace),
                            .recomputed = tr_array_new(trace->ops.count, sizeof(bool))};
    bool done = study->origins.items && finder.kinds && finder.frame_rows && finder.enclosing &&
                finder.forward_ops && finder.recomputed && find_backward_ops(&finder);
    if (done)
        use_notes(study);
    /* A frame of the user's replaces the framework's, wherever there is one. */
    done = done && find_call_sites(&finder, FRAMEWORK) && find_call_sites(&finder, USER) &&
           find_module_paths(&finder) && find_numbered_recomputation(&finder);
    if (done)
        inherit_origins(&finder);
    free(finder.kinds);
    free(finder.frame_rows);
    free(finder.enclosing);
    free(finder.forward_ops);
    free(finder.backward_ops);
    free(finder.recomputed);
    return done && !trace->strings.failed;
}
