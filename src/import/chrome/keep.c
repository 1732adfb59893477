/* Turns a parsed event into a row. */
#include "part.h"

#include "tracer/json/cursor.h"

static void store_op(struct tr_builder *builder, struct tr_span span,
                     const struct tr_event_args *args) {
    struct tr_trace *trace = &builder->trace;
    if (args->sequence >= 0 || args->call_stack || args->module) {
        struct tr_op_note note = {
            (uint32_t)trace->ops.count,    args->call_stack,         args->module,
            args->sequence >= 0,           args->forward_thread > 0, TR_MAX(args->sequence, 0),
            (uint32_t)args->forward_thread};
        TR_ADD_ROW(builder, &trace->op_notes, note);
    }
    struct tr_op *op = tr_add_op(builder, span);
    op->external_id = args->external_id;
    op->shapes = args->shapes;
}

struct tr_work *tr_part_store_work(struct tr_part *part, const struct tr_loose_span *loose,
                                   enum tr_work_kind kind) {
    const struct tr_event_args *args = &loose->args;
    struct tr_thread row = tr_trace_thread(&part->builder.trace, loose->span.thread);
    uint32_t config = tr_intern_config(&part->builder.trace, args->config);
    struct tr_work *work = tr_add_work(&part->builder, loose->span);
    work->correlation = args->correlation;
    work->external_id = args->external_id;
    work->stream = args->stream == TR_NO_NUMBER ? row.tid : args->stream;
    work->device = tr_device_number(args->device < 0 ? row.pid : args->device);
    work->kind = kind;
    work->config = config;
    work->graph_node = (uint32_t)args->graph_node; /* the upper half is its graph's id */
    work->is_collective = args->collective != 0;
    work->direction = (uint8_t)args->direction;
    work->bytes = TR_MAX(args->bytes, 0);
    if (work->correlation) {
        part->correlated = true;
        part->flow_starts.count = part->flow_finishes.count = 0;
    }
    return work;
}

/* Every argument is a counter, so all are kept as they are written. */
static void store_counter_range(struct tr_part *part, struct tr_span span) {
    struct tr_lexer lexer = {.simd = part->builder.options->json.simd};
    const char *values = tr_json_member(&lexer, part->parser.event.text.data, "args"),
               *end = values ? tr_json_value(&lexer, values) : NULL;
    struct tr_counter_range range = {
        span, end ? tr_add_text(&part->builder, tr_str_between(values, end)) : 0};
    TR_ADD_ROW(&part->builder, &part->builder.trace.counted_ranges, range);
}

void tr_part_store(struct tr_part *part, const struct tr_loose_span *loose) {
    struct tr_builder *builder = &part->builder;
    const struct tr_event_args *args = &loose->args;
    struct tr_span span = loose->span;
    enum tr_role role = loose->role;
    bool is_launch = role == TR_ROLE_RUNTIME || role == TR_ROLE_DRIVER;
    if (is_launch) /* only its start decides anything */
        span.duration = TR_MAX(span.duration, 0);
    if (span.start == TR_NO_TIME || span.duration < 0 || role == TR_ROLE_GARBLED) {
        if (tr_role_is_typed_span(role) || role == TR_ROLE_GARBLED || args->task_type ||
            args->op_name)
            tr_defects_add(&builder->defects, TR_UNUSABLE_EVENT, loose->offset);
    } else if (is_launch) {
        uint32_t config = tr_intern_config(&builder->trace, args->config);
        struct tr_launch *launch = tr_add_launch(builder, span);
        launch->correlation = args->correlation;
        launch->external_id = args->external_id;
        launch->config = config;
        launch->direction = (uint8_t)args->direction;
        launch->is_driver = role == TR_ROLE_DRIVER;
    } else if (role == TR_ROLE_OP) {
        store_op(builder, span, args);
    } else if (role == TR_ROLE_KERNEL || role == TR_ROLE_MEMCPY || role == TR_ROLE_MEMSET) {
        struct tr_work *work = tr_part_store_work(part, loose,
                                                  role == TR_ROLE_KERNEL   ? TR_KERNEL
                                                  : role == TR_ROLE_MEMCPY ? TR_MEMCPY
                                                                           : TR_MEMSET);
        if (TR_UNLIKELY(args->op_name))
            tr_name_own_op(builder, work, args);
        else if (TR_UNLIKELY(args->scopes))
            tr_name_scoped_op(builder, work, args->scopes);
    } else if (role == TR_ROLE_FRAME && span.name &&
               tr_is_wanted_frame(&part->parser, tr_text(&builder->trace, span.name))) {
        TR_ADD_ROW(builder, &builder->trace.frames, span);
    } else if (role == TR_ROLE_OVERHEAD) {
        TR_ADD_ROW(builder, &builder->trace.overheads, span);
    } else if (role == TR_ROLE_EVENT_WAIT && args->record_correlation > 0) {
        struct tr_event_wait wait = {span, args->correlation, TR_MAX(args->stream, -1),
                                     args->awaited_stream, args->record_correlation};
        TR_ADD_ROW(builder, &builder->trace.event_waits, wait);
    } else if (role == TR_ROLE_ANNOTATION) {
        TR_ADD_ROW(builder, &builder->trace.annotations, span);
        if (args->op_name) /* a range that merge drew, which is an op too */
            store_op(builder, span, args);
    } else if (role == TR_ROLE_DIALECT) {
        tr_dialects[loose->dialect]->store(part, loose);
    } else if (role == TR_ROLE_UNTYPED) {
        TR_ADD_ROW(builder, &part->untyped, *loose);
    }
}

static void keep_comm(struct tr_part *part, struct tr_loose_span *loose) {
    bool is_annotation = tr_names_a_collective(loose->role, part->parser.event.name.raw),
         is_half = loose->phase != 'X';
    if ((!is_annotation && !loose->args.collective) || loose->role == TR_ROLE_RUNTIME ||
        loose->span.start == TR_NO_TIME || (!is_half && loose->span.duration < 0))
        return;
    loose->comm = is_half;
    struct tr_comm comm = part->parser.event.comm;
    if (!loose->args.collective)
        tr_clear_comm(&comm);
    comm.span = loose->span;
    comm.span.duration = is_half ? TR_NO_TIME : loose->span.duration;
    comm.name = loose->args.collective;
    comm.shapes = loose->args.shapes;
    comm.is_annotation = is_annotation;
    TR_ADD_ROW(&part->builder, &part->builder.trace.comms, comm);
}

/* Before the span is stored. */
static void keep_resources(struct tr_part *part, struct tr_loose_span *loose) {
    struct tr_event *event = &part->parser.event;
    struct tr_trace *trace = &part->builder.trace;
    bool is_whole =
        loose->phase == 'X' && loose->span.start != TR_NO_TIME && loose->span.duration >= 0;
    if (is_whole && loose->role == TR_ROLE_KERNEL)
        loose->args.config = tr_trace_config(
            trace, tr_with_resources(trace, tr_intern_config(trace, loose->args.config),
                                     event->resources));
    event->triton.op = (uint32_t)trace->ops.count;
    if (is_whole && loose->role == TR_ROLE_OP && (event->triton.file || event->triton.settings))
        TR_ADD_ROW(&part->builder, &trace->triton_kernels, event->triton);
    tr_clear_resources(event);
}

static void keep_slice(struct tr_part *part) {
    const struct tr_event *event = &part->parser.event;
    if (event->start == TR_NO_TIME)
        return;
    tr_trace_note_time(&part->builder.trace, event->start);
    struct tr_span slice = {event->start, event->duration, 0, 0};
    if (event->phase != 'X' || event->duration <= 0 || event->role == TR_ROLE_FRAME_TIME)
        return;
    slice.thread = tr_add_thread(&part->builder, event->thread);
    TR_ADD_ROW(&part->builder, &part->builder.trace.slices, slice);
}

static void keep_span(struct tr_part *part, uint64_t offset) {
    struct tr_event *event = &part->parser.event;
    if (event->phase == 'X' && (event->role == TR_ROLE_SLICE || event->role == TR_ROLE_FRAME_TIME))
        return;
    /* In 2021 a stream's row was called "stream 7". */
    if (event->args.stream == TR_NO_NUMBER && !tr_id_is_number(event->thread.tid) &&
        event->phase != 'E') {
        const char *text = event->tid_text + 1;
        tr_str_first_number((struct tr_str){text, strcspn(text, "\",}")}, &event->args.stream);
    }
    /* A built-in function has no source line, and a name with an address in it. */
    bool is_built_in = event->role == TR_ROLE_FRAME && event->phase == 'X' &&
                       tr_str_starts_with(event->name.raw, "<built-in");
    uint32_t name = event->name_id || is_built_in ? event->name_id
                                                  : tr_intern_string(&part->parser, event->name);
    struct tr_loose_span loose; /* an initializer would clear all of it first */
    loose.span = (struct tr_span){event->start, event->duration, name,
                                  tr_add_thread(&part->builder, event->thread)};
    loose.args = event->args;
    loose.offset = offset;
    loose.role = event->role;
    loose.dialect = part->parser.category_uses.items[event->category].dialect;
    loose.phase = event->phase;
    loose.ends_first = false;
    loose.comm = 0;
    if (event->role >= TR_ROLE_OP && event->role <= TR_ROLE_DRIVER)
        tr_part_note_host(part, event->thread.pid);
    if (TR_UNLIKELY(part->parser.needs & TR_NEED_COMMS))
        keep_comm(part, &loose);
    if (TR_UNLIKELY(part->parser.needs & TR_NEED_RESOURCES))
        keep_resources(part, &loose);
    if (TR_UNLIKELY(event->role == TR_ROLE_COUNTER_RANGE) && event->phase == 'X')
        store_counter_range(part, loose.span);
    else if (event->phase == 'X' || event->start == TR_NO_TIME)
        tr_part_store(part, &loose);
    else
        TR_ADD_ROW(&part->builder, &part->halves, loose);
}

static void keep_label(struct tr_part *part) {
    const struct tr_event *event = &part->parser.event;
    bool of_process = tr_str_is(event->name.raw, "process_name");
    if (!of_process && !tr_str_is(event->name.raw, "thread_name"))
        return;
    struct tr_label label = {tr_add_thread(&part->builder, event->thread),
                             event->args.label,
                             of_process,
                             event->args.instance,
                             event->args.device,
                             event->args.stream};
    TR_ADD_ROW(&part->builder, &part->labels, label);
}

/* Whether a flow is read depends on where a thread's part starts, so a repair that only reading
 * it brings to light is not counted: the report would vary with the number of threads. */
static void keep_flow(struct tr_part *part) {
    struct tr_event_parser *parser = &part->parser;
    const struct tr_event *event = &parser->event;
    struct tr_lexer lexer = {.simd = part->builder.options->json.simd};
    struct tr_str text = event->text;
    if (!tr_parse_event(parser, &lexer, text.data, true) &&
        !(tr_json_repair_quietly(&tr_chrome_landmarks, text, &part->repaired_flow) &&
          tr_parse_event(parser, &lexer, part->repaired_flow.items, true))) {
        part->builder.failed |= part->repaired_flow.failed;
        return;
    }
    bool from_queue = event->role == TR_ROLE_QUEUE_FLOW;
    if ((event->role != TR_ROLE_LAUNCH_FLOW && !from_queue) || event->start == TR_NO_TIME)
        return;
    /* The id becomes a correlation, where 0 would mean none. */
    struct tr_flow_end end = {{event->start, 0, 0, tr_add_thread(&part->builder, event->thread)},
                              event->flow_id ? event->flow_id : INT64_MAX,
                              from_queue};
    tr_flow_ends *ends = event->phase == 's' ? &part->flow_starts : &part->flow_finishes;
    TR_ADD_ROW(&part->builder, ends, end);
}

bool tr_part_keep(void *argument, uint64_t offset, struct tr_error *error) {
    enum {
        EVENTS_BETWEEN_CHECKS = 1024
    };
    struct tr_part *part = argument;
    struct tr_event *event = &part->parser.event;
    part->events_with_phase += event->phase != 0;

    if (TR_UNLIKELY(tr_is_async_work(event)) && event->args.instance > 0 &&
        event->args.instance <= TR_MAX_TIME) {
        event->phase = 'X';
        event->duration = event->args.instance;
    }
    if (tr_is_flow(event)) {
        if (!part->correlated)
            keep_flow(part);
    } else if (event->phase == 'M') {
        keep_label(part);
    } else {
        part->parser.category_uses.items[event->category].events += event->phase != 0;
        if (event->phase == 'X' ? event->role != TR_ROLE_IGNORED
                                : event->phase == 'B' || event->phase == 'E')
            keep_span(part, offset);
        else if (part->parser.needs & TR_NEED_MEMORY && tr_is_instant(event))
            tr_part_keep_memory_event(part, offset);
        else if (!event->phase &&
                 (tr_role_is_typed_span(event->role) || event->duration != TR_NO_TIME))
            tr_defects_add(&part->builder.defects, TR_UNUSABLE_EVENT, offset);
        if (TR_UNLIKELY(part->parser.needs & TR_NEED_SLICES) && event->role != TR_ROLE_IGNORED)
            keep_slice(part);
    }

    return ++part->builder.trace.events % EVENTS_BETWEEN_CHECKS || tr_part_check(part, error);
}
