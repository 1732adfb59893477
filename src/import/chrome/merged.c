/* What `tracer merge` wrote. For a viewer's sake it renumbered rows and flows, and moved slices to
 * rows of their own. Its metadata tells how to undo that. */
#include "part.h"

#include "tracer/model/processes.h"
#include "tracer/model/tables.h"

/* Where the spans of a row belong. */
struct home {
    uint32_t thread;
    bool is_timeless;
};

/* The rows of one thread share its original tid, and its own is named first. That name moves to the
 * restored thread, whose key is longer than those of the file's rows. */
static void find_homes(struct tr_part *part, struct home *homes) {
    struct tr_trace *trace = &part->builder.trace;
    for (uint32_t thread = 0; thread < tr_pool_size(&trace->threads); thread++)
        homes[thread].thread = thread;
    for (size_t i = 0; i < part->labels.count; i++) {
        struct tr_label *label = &part->labels.items[i];
        if (label->of_process)
            continue;
        int64_t key[] = {tr_trace_thread(trace, label->thread).pid, label->own_tid, -1};
        size_t known = tr_pool_size(&trace->threads);
        struct home home = {tr_pool_intern_key(&trace->threads, key, sizeof key),
                            tr_str_ends_with(tr_text(trace, label->name), TR_TIMELESS_SUFFIX)};
        homes[label->thread] = home;
        label->thread = home.thread >= known ? home.thread : label->thread;
    }
}

static bool holds_spans(const struct tr_model_table *table) {
    for (const struct tr_model_column *column = table->columns; column->name; column++) {
        if (column->type == TR_STORED_THREAD)
            return column->offset == offsetof(struct tr_span, thread);
    }
    return false;
}

/* Both the first event and those without a usable time stand at 0. If there are any of those, all
 * the others move by a nanosecond. */
static void send_home(struct tr_trace *trace, const struct tr_spans *tables, size_t count,
                      const struct home *homes) {
    for (const struct tr_spans *table = tables; table < tables + count; table++) {
        for (size_t i = 0; i < table->count; i++)
            trace->zero_is_a_time &= !homes[tr_span_at(*table, i)->thread].is_timeless;
    }
    for (const struct tr_spans *table = tables; table < tables + count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            struct tr_span *span = (struct tr_span *)tr_span_at(*table, i);
            span->start += !trace->zero_is_a_time && !homes[span->thread].is_timeless;
            span->thread = homes[span->thread].thread;
        }
    }
}

static bool restore_threads(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    struct home *homes = tr_array_new(tr_pool_size(&trace->threads), sizeof *homes);
    TR_VEC(struct tr_spans) tables = {0};
    TR_ADD_ROW(&part->builder, &tables, TR_SPANS(part->untyped));
    TR_ADD_ROW(&part->builder, &tables, TR_SPANS(part->flow_starts));
    TR_ADD_ROW(&part->builder, &tables, TR_SPANS(part->flow_finishes));
    for (const struct tr_model_table *table = tr_model_tables; table->name; table++) {
        const struct tr_model_rows *rows = tr_model_rows_at(trace, table->offset);
        if (holds_spans(table))
            TR_ADD_ROW(&part->builder, &tables,
                       ((struct tr_spans){rows->items, rows->count, table->row_size}));
    }
    bool done = homes != NULL;
    if (done) {
        find_homes(part, homes);
        send_home(trace, tables.items, tables.count, homes);
    }
    free(homes);
    free(tables.items);
    return done && !part->builder.failed && !trace->threads.failed;
}

static void restore_flow_ids(tr_flow_ends *ends, int64_t stride) {
    for (size_t i = 0; stride > 0 && i < ends->count; i++) {
        int64_t id = (ends->items[i].id - 1) / stride;
        ends->items[i].id = id ? id : INT64_MAX; /* as when it is read */
    }
}

bool tr_restore_merged_rows(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    if (trace->merged_ranks <= 0)
        return true;
    /* Dialects describe devices too, but know less than merge did. */
    for (size_t i = 0; i < trace->devices.count; i++)
        TR_ADD_ROW(&part->builder, &part->merged_devices, trace->devices.items[i]);
    restore_flow_ids(&part->flow_starts, part->id_stride);
    restore_flow_ids(&part->flow_finishes, part->id_stride);
    trace->zero_is_a_time = true;
    /* Another merge needs the rows as they stand. */
    return (part->parser.needs & TR_NEED_SLICES) || restore_threads(part);
}

/* Work that did not state its device and stream had them from its row's old numbers. */
static bool restore_places(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    uint32_t *labels = tr_indexes_new(tr_pool_size(&trace->threads));
    if (!labels)
        return false;
    for (uint32_t i = 0; i < part->labels.count; i++) {
        if (!part->labels.items[i].of_process)
            labels[part->labels.items[i].thread] = i;
    }
    for (size_t i = 0; i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        if (labels[work->span.thread] == TR_NONE)
            continue;
        const struct tr_label *label = &part->labels.items[labels[work->span.thread]];
        work->device =
            label->device == TR_NO_NUMBER ? work->device : tr_device_number(label->device);
        work->stream = label->stream == TR_NO_NUMBER ? work->stream : label->stream;
    }
    free(labels);
    return true;
}

void tr_name_own_op(struct tr_builder *builder, struct tr_work *work,
                    const struct tr_event_args *args) {
    tr_add_stand_in_op(builder, work, args->op_name);
    work->op_is_inferred = args->instance != 0;
    if (!builder->failed)
        builder->trace.ops.items[work->named_op].shapes = args->shapes;
    tr_note_module(builder, args->module);
}

/* The first op that was seen for each call. */
struct calls {
    struct tr_pool keys;
    tr_indexes ops; /* by id in `keys`, less 1 */
};

/* Replaces `*op` with the first of its call. False when memory ran out. */
static bool share_call(const struct tr_trace *trace, struct calls *calls,
                       const struct tr_span *span, int64_t number, uint32_t *op) {
    int64_t key[] = {tr_process_of(trace, span), number, trace->ops.items[*op].span.name};
    uint32_t id = tr_pool_intern_key(&calls->keys, key, sizeof key);
    if (!id || (id > calls->ops.count && !TR_PUSH(&calls->ops, *op)))
        return false;
    *op = calls->ops.items[id - 1];
    return true;
}

/* Drawn work and drawn ranges number their op's call in their `External id`. */
static bool share_calls(struct tr_trace *trace) {
    struct calls calls = {0};
    bool done = true, names_ops = false;
    for (size_t i = 0; !names_ops && i < trace->work.count; i++)
        names_ops = trace->work.items[i].named_op != TR_NONE;
    for (uint32_t i = 0; done && names_ops && i < trace->ops.count; i++) {
        const struct tr_op *range = &trace->ops.items[i];
        done = !range->external_id ||
               share_call(trace, &calls, &range->span, range->external_id, &(uint32_t){i});
    }
    for (size_t i = 0; done && i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        done = work->named_op == TR_NONE || !work->external_id ||
               share_call(trace, &calls, &work->span, work->external_id, &work->named_op);
    }
    tr_pool_free(&calls.keys);
    free(calls.ops.items);
    return done;
}

bool tr_restore_merged_work(struct tr_part *part) {
    struct tr_trace *trace = &part->builder.trace;
    if (trace->merged_ranks <= 0 || part->builder.failed)
        return !part->builder.failed;
    trace->devices.count = 0;
    for (size_t i = 0; i < part->merged_devices.count; i++)
        tr_add_device(&part->builder, part->merged_devices.items[i]);
    return restore_places(part) && share_calls(trace);
}

/* A chip's task is drawn from when its core received it, under a name with its id. */
static void store_task(struct tr_part *part, const struct tr_loose_span *loose) {
    struct tr_loose_span task = *loose;
    int64_t setup = TR_MIN(TR_MAX(task.args.instance, 0), task.span.duration);
    task.span.start += setup;
    task.span.duration -= setup;
    task.span.name = task.args.op_name ? task.args.op_name : task.span.name;
    tr_add_stand_in_op(&part->builder, tr_part_store_work(part, &task, TR_KERNEL), task.span.name);
}

static const struct tr_category_role categories[] = {{TR_TASK_CATEGORY, TR_ROLE_DIALECT}, {0}};

/* Those that share a member never stand in one event. */
static const struct tr_arg_key keys[] = {
    {"tracer_op", TR_ARG(args.op_name, TEXT)},
    {"tracer_op_is_inferred", TR_ARG(args.instance, ID)},
    {"tracer_setup_ns", TR_ARG(args.instance, ID)},
    {"tracer_message_bytes", TR_ARG(comm.bytes, COUNT), .need = TR_NEED_COMMS},
    {"original_tid", TR_ARG(args.instance, ID)},
    {0}};

const struct tr_dialect tr_merged_dialect = {
    .categories = categories, .keys = keys, .store = store_task};
