/* Work takes its phase from a mark around its launch: an op or a range whose name tells one.
 * Nothing marks a plain forward pass, so that is found from the order of marks and launches. */
#include "tracer/analysis/phases.h"

#include "tracer/analysis/phase_names.h"
#include "tracer/base/sort.h"
#include "tracer/model/direction.h"

/* The start of a mark, or of the call that launched a piece of work. */
struct moment {
    int64_t start;
    uint32_t work; /* TR_NONE for a mark */
    uint32_t thread : 28;
    uint32_t mark : 4; /* enum tr_phase_mark; for work, the one that it lies in */
};

struct mark {
    int64_t end;
    uint32_t parent; /* the mark around it, plus 1 */
};

struct thread {
    uint32_t process;   /* from 1 */
    uint32_t open_mark; /* the innermost, plus 1 */
    uint64_t launches;  /* outside the backward pass */
    bool has_steps, runs_autograd, is_main;
};

struct finder {
    const struct tr_study *study;
    const struct tr_spans *instants; /* if not NULL, they stand in for the work */
    uint8_t *phases;                 /* by work */
    uint8_t *name_marks;             /* by name; 0 until it is asked for */
    struct thread *threads;          /* by id */
    TR_VEC(struct moment) moments;   /* the marks, then the work */
    TR_VEC(struct mark) marks;
    uint32_t *order; /* of the moments, by process and time */
};

static bool is_update(enum tr_phase_mark mark) {
    return mark == TR_UPDATE_MARK || mark == TR_NAMED_UPDATE;
}

/* The innermost of PyTorch's marks counts, and else the outermost of the user's. */
static enum tr_phase_mark prevailing(enum tr_phase_mark outer, enum tr_phase_mark inner) {
    return outer == TR_NO_MARK || (inner != TR_NO_MARK && inner < TR_NAMED_DATA) ? inner : outer;
}

static enum tr_phase_mark mark_of(struct finder *finder, uint32_t name) {
    if (!finder->name_marks[name])
        finder->name_marks[name] = (uint8_t)tr_phase_mark_of(tr_text(&finder->study->trace, name));
    return (enum tr_phase_mark)finder->name_marks[name];
}

static bool number_processes(struct finder *finder) {
    const struct tr_trace *trace = &finder->study->trace;
    struct tr_pool pids = {0};
    for (uint32_t i = 1; i < tr_pool_size(&trace->threads); i++) {
        int64_t pid = tr_trace_thread(trace, i).pid;
        finder->threads[i].process = tr_pool_intern_key(&pids, &pid, sizeof pid);
    }
    bool done = !pids.failed;
    tr_pool_free(&pids);
    return done;
}

static uint32_t process_of(const struct finder *finder, const struct moment *moment) {
    return finder->threads[moment->thread].process;
}

static uint32_t step_of(const struct finder *finder, const tr_steps *steps,
                        const struct moment *moment, uint32_t guess) {
    struct tr_span instant = {.start = moment->start, .thread = moment->thread};
    return tr_step_near(&finder->study->trace, steps, &instant, guess);
}

static bool add_moment(struct finder *finder, const struct tr_span *span, uint32_t work,
                       enum tr_phase_mark mark) {
    struct moment moment = {span->start, work, span->thread & 0xfffffff, mark & 15};
    return TR_PUSH(&finder->moments, moment);
}

static bool add_marks(struct finder *finder, struct tr_spans spans, size_t count) {
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        const struct tr_span *span = tr_span_at(spans, i);
        enum tr_phase_mark mark = mark_of(finder, span->name);
        if (mark == TR_NO_MARK)
            continue;
        finder->threads[span->thread].runs_autograd |= mark == TR_AUTOGRAD_MARK;
        done = add_moment(finder, span, TR_NONE, mark) &&
               TR_PUSH(&finder->marks, ((struct mark){tr_span_end(span), 0}));
    }
    return done;
}

/* The ops that a capture gave a replay take no time, so they enclose nothing. */
static enum tr_phase_mark captured_mark(struct finder *finder, uint32_t op) {
    const struct tr_study *study = finder->study;
    enum tr_phase_mark mark = TR_NO_MARK;
    for (; op != TR_NONE && op >= study->attribution.recorded_ops; op = study->parents.items[op])
        mark = prevailing(mark_of(finder, study->trace.ops.items[op].span.name), mark);
    return mark;
}

/* Where a queue's thread makes the launch, as on Ascend, the op tells when it was asked for. */
static bool add_launches(struct finder *finder) {
    const struct tr_trace *trace = &finder->study->trace;
    bool done = TR_RESERVE(&finder->moments, trace->work.count);
    for (uint32_t i = 0; done && i < trace->work.count; i++) {
        const struct tr_link *link = &finder->study->attribution.links[i];
        tr_prefetch_launch(trace, &finder->study->attribution, i);
        tr_prefetch_op(trace, &finder->study->attribution, i);
        const struct tr_span *span =
            link->launch == TR_NONE ? NULL : &trace->launches.items[link->launch].span;
        if (link->op != TR_NONE &&
            (!span || span->thread != trace->ops.items[link->op].span.thread))
            span = &trace->ops.items[link->op].span;
        if (span)
            done = add_moment(finder, span, i, captured_mark(finder, link->op));
        else
            finder->phases[i] = TR_PHASE_UNKNOWN;
    }
    return done;
}

static bool add_instants(struct finder *finder) {
    bool done = TR_RESERVE(&finder->moments, finder->instants->count);
    for (uint32_t i = 0; done && i < finder->instants->count; i++)
        done = add_moment(finder, tr_span_at(*finder->instants, i), i, TR_NO_MARK);
    return done;
}

/* A mark comes before all that it encloses, and a replay's work stays in its order. */
static int by_process_and_time(const void *context, uint32_t a, uint32_t b) {
    const struct finder *finder = context;
    const struct moment *x = &finder->moments.items[a], *y = &finder->moments.items[b];
    if (process_of(finder, x) != process_of(finder, y))
        return TR_ORDER(process_of(finder, x), process_of(finder, y));
    if (x->start != y->start)
        return TR_ORDER(x->start, y->start);
    if (x->work == TR_NONE && y->work == TR_NONE)
        return TR_ORDER(finder->marks.items[b].end, finder->marks.items[a].end);
    if (x->work == TR_NONE || y->work == TR_NONE || finder->instants)
        return TR_ORDER(x->work != TR_NONE, y->work != TR_NONE);
    const struct tr_work *work = finder->study->trace.work.items;
    return TR_ORDER(work[x->work].span.start, work[y->work].span.start);
}

/* `optimizer.step(closure)` runs both passes within its range, so the update starts after them. */
static bool cut_closures(struct finder *finder) {
    struct moment *moments = finder->moments.items;
    const struct mark *marks = finder->marks.items;
    if (!marks)
        return true;
    uint32_t *order = tr_sorted_indexes(finder->marks.count, by_process_and_time, finder);
    if (!order)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < finder->marks.count; i++) {
        if (tr_phase_of_mark(moments[order[i]].mark) == TR_BACKWARD_PHASE)
            order[count++] = order[i];
    }
    for (size_t i = 0; i < finder->marks.count; i++) {
        struct moment *update = &moments[i];
        if (!is_update(update->mark))
            continue;
        uint32_t process = process_of(finder, update);
        size_t at = 0;
        TR_BISECT(at, count,
                  process_of(finder, &moments[order[at]]) != process
                      ? process_of(finder, &moments[order[at]]) < process
                      : moments[order[at]].start < marks[i].end);
        const struct moment *last = at ? &moments[order[at - 1]] : NULL;
        if (last && process_of(finder, last) == process && last->start > update->start)
            update->start = TR_MIN(marks[order[at - 1]].end, marks[i].end);
    }
    free(order);
    return true;
}

/* Gives each moment the mark that prevails where it stands. */
static bool apply_marks(struct finder *finder) {
    struct mark *marks = finder->marks.items;
    finder->order = tr_sorted_indexes(finder->moments.count, by_process_and_time, finder);
    for (size_t i = 0; finder->order && marks && i < finder->moments.count; i++) {
        uint32_t row = finder->order[i];
        struct moment *moment = &finder->moments.items[row];
        uint32_t *open = &finder->threads[moment->thread].open_mark;
        while (*open && marks[*open - 1].end <= moment->start)
            *open = marks[*open - 1].parent;
        if (*open)
            moment->mark = prevailing(finder->moments.items[*open - 1].mark, moment->mark) & 15;
        if (moment->work == TR_NONE) {
            marks[row].parent = *open;
            *open = row + 1;
        }
    }
    return finder->order != NULL;
}

/* A main thread marks steps, or launches the most in its process outside the backward pass. */
static bool find_main_threads(struct finder *finder) {
    const struct tr_study *study = finder->study;
    size_t count = tr_pool_size(&study->trace.threads);
    uint64_t *most = tr_array_new(count, sizeof *most); /* by process */
    if (!most)
        return false;
    for (size_t i = 0; i < study->steps.count; i++)
        finder->threads[study->steps.items[i].span.thread].has_steps = true;
    for (size_t i = finder->marks.count; i < finder->moments.count; i++) {
        const struct moment *launch = &finder->moments.items[i];
        struct thread *thread = &finder->threads[launch->thread];
        thread->launches += tr_phase_of_mark(launch->mark) != TR_BACKWARD_PHASE;
        most[thread->process] = TR_MAX(most[thread->process], thread->launches);
    }
    for (size_t i = 0; i < count; i++) {
        struct thread *thread = &finder->threads[i];
        thread->is_main = thread->has_steps || thread->launches == most[thread->process];
    }
    free(most);
    return true;
}

static void give_marked_phases(struct finder *finder) {
    for (size_t i = finder->marks.count; i < finder->moments.count; i++) {
        struct moment *launch = &finder->moments.items[i];
        const struct thread *thread = &finder->threads[launch->thread];
        if (launch->mark == TR_NO_MARK && thread->runs_autograd && !thread->is_main)
            launch->mark = TR_AUTOGRAD_MARK;
        finder->phases[launch->work] = (uint8_t)tr_phase_of_mark(launch->mark);
    }
}

static bool is_copy(const struct finder *finder, uint32_t work) {
    return !finder->instants && finder->study->trace.work.items[work].kind == TR_MEMCPY;
}

/* A copy to the device, or one without a direction, such as Ascend's. */
static bool is_upload(const struct finder *finder, uint32_t work) {
    const struct tr_trace *trace = &finder->study->trace;
    if (!is_copy(finder, work))
        return false;
    enum tr_direction way = tr_direction_in(tr_text(trace, trace->work.items[work].span.name));
    return way == TR_HOST_TO_DEVICE || way == TR_OTHER_DIRECTION;
}

/* Walks back through one step. Unmarked work is forward if a backward pass follows it, with no
 * update between them. A loader ends the walk once forward work was seen: it fetched its batch. */
static void find_forward(struct finder *finder, const uint32_t *order, size_t count) {
    bool backward_follows = false, forward_follows = false;
    while (count--) {
        const struct moment *moment = &finder->moments.items[order[count]];
        if (tr_phase_of_mark(moment->mark) == TR_BACKWARD_PHASE) {
            backward_follows = true;
            forward_follows = false;
        } else if (is_update(moment->mark) || (moment->mark == TR_LOADER_MARK && forward_follows)) {
            backward_follows = false;
        } else if (moment->work != TR_NONE) {
            if (moment->mark == TR_NO_MARK && backward_follows)
                finder->phases[moment->work] = TR_FORWARD_PHASE;
            forward_follows |= finder->phases[moment->work] == TR_FORWARD_PHASE &&
                               !is_upload(finder, moment->work);
        }
    }
}

/* Walks on through one step. The uploads that open a forward pass or follow a loader are data.
 * What only runs beside the passes, or comes after them in one replay, has no phase. */
static void refine_forward(struct finder *finder, const uint32_t *order, size_t count) {
    const struct tr_study *study = finder->study;
    bool has_begun = false, after_loader = false, in_backward = false;
    uint32_t backward_launch = TR_NONE;
    for (size_t i = 0; i < count; i++) {
        const struct moment *moment = &finder->moments.items[order[i]];
        enum tr_phase marked = tr_phase_of_mark(moment->mark);
        uint32_t work = moment->work;
        uint32_t launch =
            work == TR_NONE || finder->instants ? TR_NONE : study->attribution.links[work].launch;
        if (marked == TR_BACKWARD_PHASE) {
            in_backward = true;
            has_begun = after_loader = false;
            backward_launch = launch;
        } else if (marked != TR_FORWARD_PHASE && (marked != TR_NO_PHASE || work == TR_NONE)) {
            after_loader |= marked == TR_DATA_PHASE;
            has_begun &= !is_update(moment->mark);
            in_backward &= !is_update(moment->mark);
        } else if (!marked && launch != TR_NONE && launch == backward_launch) {
            finder->phases[work] = TR_NO_PHASE;
        } else if (!marked && !finder->threads[moment->thread].is_main) {
            if (in_backward || is_copy(finder, work))
                finder->phases[work] = TR_NO_PHASE;
        } else if (marked == TR_FORWARD_PHASE || !is_upload(finder, work)) {
            has_begun = true;
            in_backward = after_loader = false;
        } else if (after_loader || (!has_begun && finder->phases[work] == TR_FORWARD_PHASE)) {
            finder->phases[work] = TR_DATA_PHASE;
        }
    }
}

static void walk_steps(struct finder *finder) {
    const tr_steps *steps = &finder->study->steps;
    const uint32_t *order = finder->order;
    for (size_t first = 0, end = 0; first < finder->moments.count; first = end) {
        const struct moment *opening = &finder->moments.items[order[first]];
        uint32_t step = step_of(finder, steps, opening, TR_NONE);
        for (end = first + 1; end < finder->moments.count; end++) {
            const struct moment *next = &finder->moments.items[order[end]];
            if (process_of(finder, next) != process_of(finder, opening) ||
                step_of(finder, steps, next, step) != step)
                break;
        }
        find_forward(finder, order + first, end - first);
        refine_forward(finder, order + first, end - first);
    }
}

/* A server's step gives its phase to all that is launched in its range, and to what follows the
 * range without a phase of training. */
static bool apply_serving_steps(struct finder *finder) {
    const struct tr_study *study = finder->study;
    tr_steps steps = {0};
    for (size_t i = 0; i < study->served.count; i++) {
        if (!TR_PUSH(&steps, study->served.items[i])) {
            free(steps.items);
            return false;
        }
    }
    tr_lengthen_serving_steps(&study->trace, &steps);
    uint32_t step = TR_NONE;
    for (size_t i = finder->marks.count; steps.count && i < finder->moments.count; i++) {
        const struct moment *launch = &finder->moments.items[i];
        uint8_t *phase = &finder->phases[launch->work];
        step = step_of(finder, &steps, launch, step);
        if (step != TR_NONE && steps.items[step].batch.phase &&
            (!*phase || launch->start < tr_span_end(&study->served.items[step].span)))
            *phase = (uint8_t)steps.items[step].batch.phase;
    }
    free(steps.items);
    return true;
}

static uint8_t *find_phases(const struct tr_study *study, const struct tr_spans *instants) {
    const struct tr_trace *trace = &study->trace;
    struct finder finder = {
        .study = study,
        .instants = instants,
        .phases = tr_array_new(instants ? instants->count : trace->work.count, 1),
        .name_marks = tr_array_new(tr_pool_size(&trace->strings), 1),
        .threads = tr_array_new(tr_pool_size(&trace->threads), sizeof(struct thread))};
    bool done = finder.phases && finder.name_marks && finder.threads && number_processes(&finder) &&
                add_marks(&finder, TR_SPANS(trace->annotations), trace->annotations.count) &&
                add_marks(&finder, TR_SPANS(trace->ops), study->attribution.recorded_ops) &&
                cut_closures(&finder) && (instants ? add_instants : add_launches)(&finder) &&
                apply_marks(&finder) && find_main_threads(&finder);
    if (done) {
        give_marked_phases(&finder);
        walk_steps(&finder);
        done = apply_serving_steps(&finder);
    }
    free(finder.name_marks);
    free(finder.threads);
    free(finder.marks.items);
    free(finder.moments.items);
    free(finder.order);
    if (done)
        return finder.phases;
    free(finder.phases);
    return NULL;
}

uint8_t *tr_find_phases(const struct tr_study *study) {
    return find_phases(study, NULL);
}

uint8_t *tr_find_phases_at(const struct tr_study *study, struct tr_spans instants) {
    return find_phases(study, &instants);
}
