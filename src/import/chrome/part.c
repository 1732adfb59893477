/* A part's life: making, checking, joining and clearing it. */
#include "part.h"

struct tr_part *tr_part_new(const struct tr_load_options *options) {
    struct tr_part *part = calloc(1, sizeof *part);
    if (!part)
        return NULL;
    part->builder.options = options;
    part->host_pid = TR_NO_NUMBER;
    tr_event_parser_init(&part->parser, &part->builder.trace, options->needs, tr_dialects);
    if (!tr_event_parser_failed(&part->parser))
        return part;
    tr_part_free(part);
    return NULL;
}

void tr_part_free(void *argument) {
    struct tr_part *part = argument;
    tr_trace_free(&part->builder.trace);
    tr_event_parser_free(&part->parser);
    free(part->halves.items);
    free(part->untyped.items);
    free(part->frames.bytes.items);
    free(part->flow_starts.items);
    free(part->flow_finishes.items);
    free(part->labels.items);
    free(part->merged_devices.items);
    free(part->row_names);
    tr_buf_free(&part->repaired_flow);
    tr_translation_free(&part->to_whole);
    free(part->categories_to_whole.items);
    free(part->pid_texts_to_whole.items);
    free(part);
}

void tr_part_clear(void *argument) {
    struct tr_part *part = argument;
    for (size_t i = 0; i < TR_COUNT(part->pages_ahead); i++) {
        if (part->pages_ahead[i])
            tr_map_page(part->pages_ahead[i]);
        part->pages_ahead[i] = NULL;
    }
    tr_trace_clear_rows(&part->builder.trace);
    part->halves.count = part->untyped.count = part->labels.count = 0;
    part->flow_starts.count = part->flow_finishes.count = 0;
    part->builder.trace.events = part->events_with_phase = 0;
    part->builder.defects = (struct tr_defects){0};
    part->correlated = part->correlated_earlier;
    part->host_pid = TR_NO_NUMBER;
    part->has_several_hosts = false;
    for (size_t i = 0; i < part->parser.category_uses.count; i++)
        part->parser.category_uses.items[i].events = 0;
}

bool tr_part_check(const struct tr_part *part, struct tr_error *error) {
    size_t waiting = part->halves.count + part->untyped.count + part->flow_starts.count +
                     part->flow_finishes.count + part->frames.count;
    return (!tr_event_parser_failed(&part->parser) || tr_out_of_memory(error)) &&
           tr_builder_check(&part->builder, waiting, part->parser.categories.texts.count, error);
}

static void join_spans(struct tr_builder *builder, tr_loose_spans *to, const tr_loose_spans *from,
                       const struct tr_translation *translation) {
    const uint32_t *strings = translation->strings.items;
    for (size_t i = 0; i < from->count; i++) {
        struct tr_loose_span loose = from->items[i];
        tr_translate_span(translation, &loose.span);
        tr_translate_shapes(translation, &loose.args.shapes);
        loose.args.label = strings[loose.args.label];
        loose.args.config.kernel = strings[loose.args.config.kernel];
        loose.args.config.grid = strings[loose.args.config.grid];
        loose.args.config.block = strings[loose.args.config.block];
        loose.args.call_stack = strings[loose.args.call_stack];
        loose.args.module = strings[loose.args.module];
        loose.args.op_name = strings[loose.args.op_name];
        loose.args.collective = strings[loose.args.collective];
        loose.args.scopes = strings[loose.args.scopes];
        loose.args.task_type = strings[loose.args.task_type];
        TR_ADD_ROW(builder, to, loose);
    }
}

static void join_flows(struct tr_builder *builder, tr_flow_ends *to, const tr_flow_ends *from,
                       const struct tr_translation *translation) {
    for (size_t i = 0; i < from->count; i++) {
        struct tr_flow_end end = from->items[i];
        tr_translate_span(translation, &end.span);
        TR_ADD_ROW(builder, to, end);
    }
}

static void join_labels(struct tr_part *whole, const struct tr_part *part) {
    for (size_t i = 0; i < part->labels.count; i++) {
        struct tr_label label = part->labels.items[i];
        label.thread = part->to_whole.threads.items[label.thread];
        label.name = part->to_whole.strings.items[label.name];
        TR_ADD_ROW(&whole->builder, &whole->labels, label);
    }
}

static bool join_categories(struct tr_event_parser *to, struct tr_part *part) {
    const struct tr_event_parser *from = &part->parser;
    if (!tr_translate_pool(&part->categories_to_whole, &to->categories, &from->categories))
        return false;
    tr_event_parser_list_categories(to);
    for (size_t i = 0; i < from->category_uses.count && !to->out_of_memory; i++)
        to->category_uses.items[part->categories_to_whole.items[i]].events +=
            from->category_uses.items[i].events;
    return true;
}

/* A page fault can take longer than many parts, above all in a virtual machine. Within a turn it
 * would stop every thread, so it is taken beforehand by a thread that holds no part. */
static void hand_out_pages(struct tr_part *whole, struct tr_part *part) {
    void *pages[] = {TR_PAGE_AHEAD(whole->builder.trace.ops),
                     TR_PAGE_AHEAD(whole->builder.trace.launches),
                     TR_PAGE_AHEAD(whole->builder.trace.work)};
    for (size_t i = 0; i < TR_COUNT(pages); i++) {
        part->pages_ahead[i] = pages[i] == whole->pages_ahead[i] ? NULL : pages[i];
        whole->pages_ahead[i] = pages[i];
    }
}

/* The host's time needs every frame. In a merged file, frames and ops are on different rows. */
static bool packs_frames(const struct tr_part *whole) {
    return !(whole->parser.needs & (TR_NEED_HOST | TR_NO_FUNCTIONS)) &&
           !whole->builder.trace.merged_ranks;
}

bool tr_part_join(void *whole_argument, void *part_argument, struct tr_error *error) {
    struct tr_part *whole = whole_argument, *part = part_argument;
    struct tr_builder *builder = &whole->builder;
    const struct tr_translation *translation = &part->to_whole;
    if (part->builder.failed || tr_event_parser_failed(&part->parser))
        return tr_out_of_memory(error);
    builder->trace.events += part->builder.trace.events;
    whole->events_with_phase += part->events_with_phase;
    whole->has_several_hosts |= part->has_several_hosts;
    if (part->host_pid != TR_NO_NUMBER)
        tr_part_note_host(whole, part->host_pid);
    whole->correlated |= part->correlated;
    part->correlated_earlier = whole->correlated;
    tr_defects_merge(&builder->defects, &part->builder.defects);
    if (whole->correlated) {
        whole->flow_starts.count = whole->flow_finishes.count = 0;
        part->flow_starts.count = part->flow_finishes.count = 0;
    }
    struct tr_spans frames = TR_SPANS(part->builder.trace.frames);
    bool packs = frames.count && packs_frames(whole);
    part->builder.trace.frames.count = packs ? 0 : frames.count;
    if (!tr_trace_append_rows(&builder->trace, &part->builder.trace, &part->to_whole) ||
        (packs && !tr_pack_frames(&whole->frames, frames, translation)) ||
        !join_categories(&whole->parser, part) ||
        !tr_translate_pool(&part->pid_texts_to_whole, &whole->parser.pid_texts,
                           &part->parser.pid_texts))
        return tr_out_of_memory(error);
    join_spans(builder, &whole->halves, &part->halves, translation);
    join_spans(builder, &whole->untyped, &part->untyped, translation);
    join_flows(builder, &whole->flow_starts, &part->flow_starts, translation);
    join_flows(builder, &whole->flow_finishes, &part->flow_finishes, translation);
    join_labels(whole, part);
    hand_out_pages(whole, part);
    return tr_part_check(whole, error);
}
