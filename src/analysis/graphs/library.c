/* Takes the templates out of a capture trace or an eager one. */
#include "match.h"
#include "tracer/analysis/captures.h"
#include "tracer/base/sort.h"
#include "tracer/model/nesting.h"
#include "tracer/model/timeline_order.h"

struct builder {
    struct tr_graph_library *library;
    struct tr_trace *to;
    const struct tr_study *from;
    struct tr_launch_kinds kinds;
    int64_t batch;
    uint32_t *copies;   /* for each op, its row in the library */
    uint32_t *launched; /* for each op, how many nodes it has so far */
    tr_indexes
        role_tokens; /* the kernel that a role ran eagerly in this trace; TR_NONE if it varied */
    tr_indexes chain;
    bool failed;
};

static struct tr_shapes import_texts(struct builder *builder, struct tr_shapes shapes) {
    for (size_t i = 0; i < TR_SHAPE_ARRAYS; i++)
        shapes.arrays[i] = tr_import_text(builder->to, &builder->from->trace, shapes.arrays[i]);
    return shapes;
}

/* Copies the op with its ancestors, but for those that were open at `since`. */
static uint32_t copy_op(struct builder *builder, uint32_t op, int64_t since) {
    const struct tr_study *from = builder->from;
    const struct tr_op *ops = from->trace.ops.items;
    builder->chain.count = 0;
    for (; op != TR_NONE && builder->copies[op] == TR_NONE && ops[op].span.start > since;
         op = from->parents.items[op])
        builder->failed |= !TR_PUSH(&builder->chain, op);
    uint32_t copy = op == TR_NONE || ops[op].span.start <= since ? TR_NONE : builder->copies[op];
    while (builder->chain.count && !builder->failed) {
        op = builder->chain.items[--builder->chain.count];
        struct tr_library_op row = {tr_import_text(builder->to, &from->trace, ops[op].span.name),
                                    copy,
                                    import_texts(builder, ops[op].shapes),
                                    {{0}}};
        if (from->origins.count)
            row.origin = import_texts(builder, from->origins.items[op]);
        copy = builder->copies[op] = (uint32_t)builder->library->ops.count;
        builder->failed = !TR_PUSH(&builder->library->ops, row);
    }
    return builder->failed ? TR_NONE : copy;
}

/* Calls are equal only as far as their shapes were recorded. */
static uint32_t next_role(struct builder *builder, uint32_t op) {
    const struct tr_trace *trace = &builder->from->trace;
    if (op == TR_NONE || !trace->ops.items[op].shapes.arrays[TR_DIMS])
        return 0;
    struct {
        uint32_t name, ordinal;
        struct tr_shapes shapes;
    } key = {tr_import_text(builder->to, trace, trace->ops.items[op].span.name),
             builder->launched[op]++, import_texts(builder, trace->ops.items[op].shapes)};
    uint32_t role = tr_pool_intern_key(&builder->library->roles, &key, sizeof key);
    while (builder->role_tokens.count <= role && !builder->failed)
        builder->failed = !TR_PUSH(&builder->role_tokens, 0);
    return builder->failed ? 0 : role;
}

static void open_template(struct builder *builder, int64_t batch, bool is_eager) {
    struct tr_template template = {.first_node = builder->library->nodes.count,
                                   .batch = batch ? batch : builder->batch,
                                   .pieces = 1,
                                   .is_eager = is_eager,
                                   .is_marked = batch != 0};
    builder->failed |= !TR_PUSH(&builder->library->templates, template);
}

static void add_node(struct builder *builder, struct tr_node node) {
    struct tr_graph_library *library = builder->library;
    builder->failed = builder->failed || !TR_PUSH(&library->nodes, node);
    if (!builder->failed)
        library->templates.items[library->templates.count - 1].node_count++;
}

static const struct tr_span *launch_span(const struct tr_study *study, uint32_t work) {
    return &study->trace.launches.items[study->attribution.links[work].launch].span;
}

static int by_launch(const void *context, uint32_t a, uint32_t b) {
    const struct tr_study *study = context;
    int order = tr_process_time_order(&study->trace, launch_span(study, a), launch_span(study, b));
    return order ? order
                 : TR_ORDER(study->trace.work.items[a].span.start,
                            study->trace.work.items[b].span.start);
}

/* Learns which kernel each role runs, which names the launches of a CUDA capture after a warm-up.
 * With `as_templates`, each step also becomes a template. */
static void read_eager_work(struct builder *builder, bool as_templates) {
    const struct tr_study *from = builder->from;
    const struct tr_trace *trace = &from->trace;
    tr_indexes rows = {0};
    tr_steps steps = {0};
    for (uint32_t i = 0; i < trace->work.count; i++) {
        uint32_t launch = from->attribution.links[i].launch;
        if (launch != TR_NONE && tr_launch_kind(&builder->kinds, launch) != TR_LAUNCHES_GRAPH)
            builder->failed |= !TR_PUSH(&rows, i);
    }
    builder->failed |=
        !tr_sort(rows.items, rows.count, by_launch, from) || !tr_find_serving_steps(trace, &steps);
    uint32_t open_step = TR_NONE;
    for (size_t i = 0; i < rows.count && !builder->failed; i++) {
        const struct tr_work *work = &trace->work.items[rows.items[i]];
        uint32_t op = from->attribution.links[rows.items[i]].op, role = next_role(builder, op);
        uint32_t token =
            tr_token_of(trace, work, tr_import_text(builder->to, trace, work->span.name));
        if (role)
            builder->role_tokens.items[role] =
                !builder->role_tokens.items[role] || builder->role_tokens.items[role] == token
                    ? token
                    : TR_NONE;
        if (!as_templates)
            continue;
        uint32_t step = tr_step_of(trace, &steps, launch_span(from, rows.items[i]));
        if (!i || step != open_step)
            open_template(
                builder,
                step < steps.count ? tr_batch_of(tr_text(trace, steps.items[step].span.name)) : 0,
                true);
        open_step = step;
        add_node(builder,
                 (struct tr_node){token, copy_op(builder, op, INT64_MIN),
                                  tr_import_config(builder->to, trace, work->config), role});
    }
    free(rows.items);
    free(steps.items);
}

static uint32_t token_of_launch(struct builder *builder, uint32_t launch, uint32_t role) {
    const struct tr_trace *trace = &builder->from->trace;
    enum tr_launch_kind kind = tr_launch_kind(&builder->kinds, launch);
    struct tr_str name =
        tr_text(trace, tr_trace_config(trace, trace->launches.items[launch].config).kernel);
    if (kind != TR_LAUNCHES_KERNEL)
        return kind == TR_LAUNCHES_MEMCPY ? TR_TOKEN_MEMCPY : TR_TOKEN_MEMSET;
    if (name.size)
        return tr_pool_intern(&builder->to->strings, name);
    uint32_t warmed_up = role ? builder->role_tokens.items[role] : 0;
    return warmed_up && warmed_up < TR_TOKEN_MEMSET ? warmed_up : TR_TOKEN_ANY_KERNEL;
}

/* `next` leads from a capture that has its annotation to a later one, and is TR_NONE for others. */
static uint32_t next_unmarked(uint32_t *next, uint32_t at) {
    for (; next[at] != TR_NONE; at = next[at]) {
        if (next[next[at]] != TR_NONE)
            next[at] = next[next[at]];
    }
    return at;
}

/* For each capture, the first annotation such as capture_32_FULL that is open at its start, or
 * TR_NONE. NULL when memory ran out. */
static uint32_t *find_marks(const struct tr_trace *trace, const tr_captures *captures) {
    uint32_t *next = tr_indexes_new(captures->count + 1),
             *marks = next ? tr_indexes_new(captures->count) : NULL;
    for (uint32_t i = 0; marks && i < trace->annotations.count; i++) {
        const struct tr_span *span = &trace->annotations.items[i];
        if (!tr_str_starts_with(tr_text(trace, span->name), "capture_"))
            continue;
        size_t first = 0;
        TR_BISECT(first, captures->count,
                  tr_process_time_order(trace, &captures->items[first], span) < 0);
        for (uint32_t at = next_unmarked(next, (uint32_t)first);
             at < captures->count &&
             tr_process_of(trace, &captures->items[at]) == tr_process_of(trace, span) &&
             captures->items[at].start < tr_span_end(span);
             at = next_unmarked(next, at)) {
            marks[at] = i;
            next[at] = at + 1;
        }
    }
    free(next);
    return marks;
}

/* One template for each capture. Those under one annotation, or under none, are one graph's pieces.
 */
static void open_graphs(struct builder *builder, const tr_captures *captures) {
    const struct tr_trace *trace = &builder->from->trace;
    struct tr_graph_library *library = builder->library;
    uint32_t *marks = find_marks(trace, captures);
    builder->failed |= !marks;
    for (size_t first = 0, end = 0; marks && first < captures->count && !builder->failed;
         first = end) {
        const struct tr_span *mark =
            marks[first] == TR_NONE ? NULL : &trace->annotations.items[marks[first]];
        while (end < captures->count && marks[end] == marks[first])
            end++;
        for (size_t piece = 0; piece < end - first && !builder->failed; piece++) {
            open_template(builder, mark ? tr_batch_of(tr_text(trace, mark->name)) : 0, false);
            if (!builder->failed) {
                library->templates.items[library->templates.count - 1].piece = piece;
                library->templates.items[library->templates.count - 1].pieces = end - first;
            }
        }
    }
    free(marks);
}

static int by_start(const void *context, uint32_t a, uint32_t b) {
    const struct tr_trace *trace = context;
    const struct tr_launch *x = &trace->launches.items[a], *y = &trace->launches.items[b];
    int order = tr_process_time_order(trace, &x->span, &y->span);
    order = order ? order : TR_ORDER(x->is_driver, y->is_driver);
    return order ? order : TR_ORDER(x->correlation, y->correlation);
}

/* The launches that went into a graph, in time order, and each one's op in `enclosing`. */
static void list_captured(struct builder *builder, const tr_captures *captures, tr_indexes *rows,
                          uint32_t *enclosing) {
    const struct tr_study *from = builder->from;
    const struct tr_trace *trace = &from->trace;
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        enum tr_launch_kind kind = tr_launch_kind(&builder->kinds, i);
        if (kind >= TR_LAUNCHES_KERNEL && kind <= TR_LAUNCHES_MEMSET &&
            !from->attribution.launch_has_work[i] &&
            tr_capture_at(trace, captures, &trace->launches.items[i].span) != TR_NONE)
            builder->failed |= !TR_PUSH(rows, i);
    }
    struct tr_ordered_spans launches = {TR_SPANS(trace->launches), rows->items, rows->count};
    struct tr_ordered_spans ops = {TR_SPANS(trace->ops), from->attribution.op_order,
                                   trace->ops.count};
    builder->failed = builder->failed ||
                      !tr_sort_by_timeline(trace, launches.spans, rows->items, rows->count) ||
                      !tr_enclose(ops, launches, enclosing) ||
                      !tr_sort(rows->items, rows->count, by_start, trace);
}

static void read_graphs(struct builder *builder, const tr_captures *captures) {
    const struct tr_trace *trace = &builder->from->trace;
    struct tr_graph_library *library = builder->library;
    size_t first_template = library->templates.count;
    uint32_t *enclosing = tr_array_new(trace->launches.count, sizeof *enclosing);
    tr_indexes rows = {0};
    builder->failed |= !enclosing;
    open_graphs(builder, captures);
    list_captured(builder, captures, &rows, enclosing);
    const struct tr_launch *last = NULL;
    for (size_t i = 0; enclosing && i < rows.count && !builder->failed; i++) {
        const struct tr_launch *launch = &trace->launches.items[rows.items[i]];
        if (last && launch->is_driver && !last->is_driver &&
            launch->span.thread == last->span.thread &&
            launch->span.start < tr_span_end(&last->span))
            continue; /* the driver's side of the same launch */
        last = launch;
        uint32_t capture = tr_capture_at(trace, captures, &launch->span),
                 op = enclosing[rows.items[i]];
        struct tr_node node = {.op = copy_op(builder, op, captures->items[capture].start),
                               .config = tr_import_config(builder->to, trace, launch->config)};
        node.role = node.op == TR_NONE ? 0 : next_role(builder, op);
        node.token = token_of_launch(builder, rows.items[i], node.role);
        struct tr_template *template = &library->templates.items[first_template + capture];
        if (!template->node_count++)
            template->first_node = library->nodes.count;
        builder->failed |= !TR_PUSH(&library->nodes, node);
    }
    free(enclosing);
    free(rows.items);
}

static int64_t first_size(const struct builder *builder, size_t node) {
    uint32_t op = builder->library->nodes.items[node].op;
    int64_t size = 0;
    if (op != TR_NONE)
        tr_str_first_number(
            tr_text(builder->to, builder->library->ops.items[op].shapes.arrays[TR_DIMS]), &size);
    return size;
}

/* The first size of over half of the nodes that have one, by Boyer and Moore's vote. */
static int64_t usual_rows(const struct builder *builder, const struct tr_template *template) {
    size_t end = template->first_node + template->node_count;
    int64_t rows = 0, lead = 0;
    for (size_t node = template->first_node; node < end; node++) {
        int64_t size = first_size(builder, node);
        rows = lead || !size ? rows : size;
        lead += !size ? 0 : size == rows ? 1 : -1;
    }
    lead = 0;
    for (size_t node = template->first_node; node < end; node++) {
        int64_t size = first_size(builder, node);
        lead += !size ? 0 : size == rows ? 1 : -1;
    }
    return lead > 0 ? rows : 0;
}

static void note_sizes(struct builder *builder, size_t first_template) {
    struct tr_graph_library *library = builder->library;
    for (size_t i = first_template; i < library->templates.count; i++) {
        struct tr_template *template = &library->templates.items[i];
        template->rows = template->batch || template->is_eager ? 0 : usual_rows(builder, template);
        int64_t size = tr_size_of_template(template);
        library->first_size = library->first_size ? library->first_size : size;
        library->has_several_sizes |= size && size != library->first_size;
    }
}

bool tr_library_add(struct tr_graph_library *library, struct tr_study *study,
                    const struct tr_study *capture, int64_t batch) {
    struct builder builder = {
        .library = library, .to = &study->trace, .from = capture, .batch = batch};
    tr_captures captures = {0};
    size_t first_template = library->templates.count;
    builder.copies = tr_indexes_new(capture->trace.ops.count);
    builder.launched = tr_array_new(capture->trace.ops.count, sizeof *builder.launched);
    builder.failed = !builder.copies || !builder.launched ||
                     !tr_launch_kinds_init(&builder.kinds, &capture->trace) ||
                     !tr_find_captures(&builder.kinds, &captures) ||
                     !tr_gather_inner_ops(capture, &study->trace, &study->captured_inner_ops);
    if (!builder.failed)
        read_eager_work(&builder, !captures.count);
    if (!builder.failed && captures.count)
        read_graphs(&builder, &captures);
    if (!builder.failed)
        note_sizes(&builder, first_template);
    tr_launch_kinds_free(&builder.kinds);
    free(captures.items);
    free(builder.copies);
    free(builder.launched);
    free(builder.role_tokens.items);
    free(builder.chain.items);
    return !builder.failed && !library->roles.failed && !tr_trace_failed(&study->trace);
}

void tr_library_free(struct tr_graph_library *library) {
    free(library->templates.items);
    free(library->nodes.items);
    free(library->ops.items);
    tr_pool_free(&library->roles);
    *library = (struct tr_graph_library){0};
}
