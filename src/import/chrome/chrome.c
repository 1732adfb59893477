/* Chrome trace JSON, as Kineto, JAX and torch_npu write it. */
#include "../importer.h"
#include "../markers.h"
#include "part.h"

static const char *const document_keys[] = {
    "traceEvents",     "schemaVersion",       "deviceProperties", "distributedInfo",
    "displayTimeUnit", "baseTimeNanoseconds", "traceName",        NULL};
static const char *const event_keys[] = {"ph",  "cat",  "name", "pid", "tid", "ts",
                                         "dur", "args", "id",   "bp",  "s",   NULL};

static const char *const vital_keys[] = {"ph", "cat", "pid", "tid", "args", "correlation", NULL};

const struct tr_landmarks tr_chrome_landmarks = {
    .records_key = "traceEvents",
    .document_keys = document_keys,
    .record_keys = event_keys,
    .first_key = "ph",
    .vital_keys = vital_keys,
    /* Proton writes a line for each stream. */
    .sequel = "{\"displayTimeUnit\":\"us\",\"traceEvents\":["};

static const char *parse(void *part, struct tr_lexer *lexer, const char *text) {
    return tr_parse_event(&((struct tr_part *)part)->parser, lexer, text, false);
}

static void *fork_part(const void *whole) {
    return tr_part_new(((const struct tr_part *)whole)->builder.options);
}

static const struct tr_record_handler handler = {.parse = parse,
                                                 .keep = tr_part_keep,
                                                 .fork = fork_part,
                                                 .join = tr_part_join,
                                                 .clear = tr_part_clear,
                                                 .release = tr_part_free,
                                                 .member = tr_part_keep_member};

static enum tr_likeness sniff(struct tr_str head) {
    head = tr_head_text(head);
    if (tr_str_starts_with(head, "{"))
        return tr_str_find(head, "\"traceEvents\"") || tr_str_find(head, "\"deviceProperties\"")
                   ? TR_CERTAINLY
                   : TR_PERHAPS;
    return !head.size || tr_str_starts_with(head, "[") ? TR_PERHAPS : TR_UNLIKE;
}

static bool opens_array_of_values(struct tr_str head) {
    head = tr_head_text(head);
    struct tr_str first =
        tr_str_starts_with(head, "[") ? tr_head_text(tr_str_after(head, 1)) : TR_STR("");
    return first.size && (tr_is_digit(*first.data) || strchr("\"[]-", *first.data));
}

static bool check_is_trace(const struct tr_part *part, const struct tr_json_outcome *outcome,
                           struct tr_str head, struct tr_error *error) {
    const uint64_t *defects = outcome->defects.count;
    bool cut = defects[TR_CUT_SHORT] || outcome->damage.code;
    if (outcome->is_bare_array ? part->events_with_phase : outcome->found_records)
        return true;
    if (outcome->damage.code)
        return tr_fail(error, TR_DAMAGED, "%s, before any event", outcome->damage.message);
    if (cut && (tr_str_find(head, "\"schemaVersion\"") || tr_str_find(head, "\"ph\"")))
        return tr_fail(error, TR_DAMAGED, "the trace is cut short before its first event");
    if (!tr_head_text(head).size)
        return tr_fail(error, TR_NOT_A_TRACE, "the file is empty but for white space");
    bool is_whole =
        !cut && (tr_opens_json(head) || !(defects[TR_BAD_METADATA] || defects[TR_BROKEN_EVENT]));
    is_whole = (is_whole || opens_array_of_values(head)) && !tr_str_find(head, "\"ph\"");
    return tr_fail(error, is_whole ? TR_UNRELATED : TR_NOT_A_TRACE,
                   "this is JSON without trace events%s; " TR_HOW_TO_RECORD,
                   cut && !is_whole ? ", or a trace that is cut short before them" : "");
}

static void list_categories(struct tr_part *part) {
    const struct tr_event_parser *parser = &part->parser;
    for (uint32_t id = 0; id < parser->category_uses.count; id++) {
        struct tr_category category = {.events = parser->category_uses.items[id].events};
        if (!category.events)
            continue;
        struct tr_str name = tr_pool_text(&parser->categories, id);
        /* Their spans are equal parts of the session, so they are not work. */
        if (tr_str_is_nocase(name, "cuda_profiler_range"))
            part->builder.trace.counter_ranges += category.events;
        category.name = tr_add_text(&part->builder, name);
        TR_ADD_ROW(&part->builder, &part->builder.trace.categories, category);
    }
}

static bool finish_rows(struct tr_part *part, struct tr_str head) {
    struct tr_trace *trace = &part->builder.trace;
    if (!tr_pair_halves(part) || !tr_restore_merged_rows(part))
        return false;
    if (tr_trace_row_count(trace) || part->frames.count || tr_str_find(head, "\"schemaVersion\""))
        trace->format = "kineto";
    list_categories(part);
    return tr_finish_dialects(part) && tr_link_without_correlation(part) &&
           (trace->traits.has_framework_ops || trace->traits.is_chrome_json ||
            tr_apply_markers(trace)) &&
           tr_restore_merged_work(part) && tr_unpack_calling_frames(&part->frames, trace) &&
           tr_find_processes(part);
}

/* Growing from nothing would copy a small trace's rows many times. */
static bool reserve_rows(struct tr_trace *trace) {
    enum {
        USUAL_ROWS = 2048
    };
    return TR_RESERVE(&trace->ops, USUAL_ROWS) && TR_RESERVE(&trace->launches, USUAL_ROWS) &&
           TR_RESERVE(&trace->work, USUAL_ROWS);
}

static bool load(struct tr_source *source, struct tr_builder *builder, struct tr_error *error) {
    struct tr_part *part = tr_part_new(builder->options);
    if (!part)
        return false;
    part->builder = *builder; /* the whole is a part too, so it holds the builder while it reads */
    struct tr_json_outcome outcome;
    bool loaded = reserve_rows(&part->builder.trace) &&
                  tr_json_read_document(source, &builder->options->json, &tr_chrome_landmarks,
                                        &handler, part, &outcome, error) &&
                  tr_part_check(part, error) &&
                  check_is_trace(part, &outcome, source->head, error) &&
                  finish_rows(part, source->head) && tr_part_check(part, error);
    if (loaded)
        tr_note_outcome(&part->builder, &outcome);
    *builder = part->builder;
    part->builder.trace = (struct tr_trace){0};
    tr_part_free(part);
    return loaded;
}

const struct tr_landmarks *tr_landmarks_of_chrome_traces(void) {
    return &tr_chrome_landmarks;
}

const struct tr_importer tr_chrome_importer = {
    .name = "chrome",
    .traits = {.is_chrome_json = true, .has_framework_ops = true},
    .sniff = sniff,
    .load = load};
