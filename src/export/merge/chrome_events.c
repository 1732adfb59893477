/* Copies the events of a Chrome trace, with new times and ids and all else as it is. Threads
 * rewrite parts of the file; rows get their numbers as the parts are joined, in file order. */
#include "rows.h"
#include "tracer/json/cursor.h"
#include "tracer/json/members.h"
#include "tracer/json/number.h"
#include "tracer/json/writer.h"

#include <inttypes.h>

#define MEMORY_COUNTER "\"memory_counter\""

enum {
    PHASE = TR_FIRST_FIELD,
    CATEGORY,
    NAME,
    ARGS,
    THREAD_TIME,
    FIRST_REWRITTEN,
    PID = FIRST_REWRITTEN,
    TID,
    START,
    DURATION,
    ID,
    BIND_ID,
    FIELDS
};

static const struct tr_key keys[] = {
    {"ph", PHASE, true},     {"cat", CATEGORY, true},    {"name", NAME, true},
    {"args", ARGS, true},    {"tts", THREAD_TIME, true}, {"tdur", THREAD_TIME, true},
    {"pid", PID, true},      {"tid", TID, true},         {"ts", START, true},
    {"dur", DURATION, true}, {"id", ID, true},           {"bind_id", BIND_ID, true},
    {NULL, 0, false}};

enum entry_kind {
    EVENT,
    COUNTER, /* an event that the input lacks */
    PROCESS_NAME,
    PROCESS_LABELS,
    PROCESS_ORDER,
    THREAD_NAME,
    THREAD_ORDER,
    ENTRY_KINDS
};

struct entry {
    enum entry_kind kind;
    uint32_t row;
    int64_t value; /* the end of an event's text, a label's text, or a sort index */
};

struct known_row {
    struct tr_row_key key;
    struct tr_rows *rows;
    uint32_t pid_text, tid_text;
    struct tr_merged_row merged; /* once it is joined */
};

struct tr_rewriter {
    const struct tr_file_rows *file;
    struct tr_rows *rows; /* of the event in hand */
    bool is_whole, failed;
    struct tr_lexer lexer;
    struct tr_members members, args;
    const char *values[FIELDS];
    int64_t numbers[FIELDS];
    TR_VEC(struct tr_str) copied; /* members, from their keys */
    struct tr_buf text, scratch, mended;
    TR_VEC(struct entry) entries;
    TR_VEC(struct known_row) known;
    struct tr_pool row_keys, texts;
    uint32_t last_row;
    uint64_t left_out, moved;
};

static const char *pass_value(struct tr_lexer *lexer, const char *at) {
    struct tr_json_string string;
    uint64_t ignored;
    if (*at == '"')
        return tr_json_string(lexer, at, &string);
    const char *end = tr_read_whole(at, &ignored);
    return end && tr_ends_value(*end) ? end : tr_json_value(lexer, at);
}

static const char *pass_args(struct tr_rewriter *part, struct tr_lexer *lexer, const char *text) {
    struct tr_member member = {text, &part->args.start};
    while ((member = tr_members_next(&part->args, lexer, member)).at &&
           member.glue->field != TR_FIELD_END && (member.at = pass_value(lexer, member.at))) {
    }
    return member.at;
}

static const char *parse(void *argument, struct tr_lexer *lexer, const char *text) {
    struct tr_rewriter *part = argument;
    memset((void *)part->values, 0, sizeof part->values);
    part->copied.count = 0;
    struct tr_member member = {text, &part->members.start};
    for (const char *key = text; (member = tr_members_next(&part->members, lexer, member)).at &&
                                 member.glue->field != TR_FIELD_END;
         key = member.at) {
        unsigned field = member.glue->field;
        const char *at = part->values[field] = member.at;
        if (field == START || field == DURATION)
            member.at = tr_json_time(lexer, at, &part->numbers[field]);
        else if (field >= FIRST_REWRITTEN)
            member.at = tr_json_id(lexer, at, &part->numbers[field]);
        else
            member.at =
                field == ARGS && *at == '{' ? pass_args(part, lexer, at) : pass_value(lexer, at);
        if (!member.at)
            return NULL;
        /* Perfetto stalls at a thread time that is no number. */
        if (field >= FIRST_REWRITTEN || (field == THREAD_TIME && !tr_is_digit(at[*at == '"'])))
            continue;
        while (*key != '"')
            key++;
        part->failed |= !TR_PUSH(&part->copied, tr_str_between(key, member.at));
    }
    return member.at;
}

static uint32_t text_of(struct tr_rewriter *part, const char *value) {
    return tr_pool_intern(&part->texts, tr_json_text(&part->lexer, value, &part->scratch));
}

static uint32_t row_of(struct tr_rewriter *part, struct tr_row_key key) {
    if (part->last_row < part->known.count &&
        part->known.items[part->last_row].rows == part->rows &&
        memcmp(&part->known.items[part->last_row].key, &key, sizeof key) == 0)
        return part->last_row;
    int64_t full_key[] = {key.thread.pid, key.thread.tid, key.lane, part->rows - part->file->rows};
    uint32_t id = tr_pool_intern_key(&part->row_keys, full_key, sizeof full_key);
    if (id > part->known.count) {
        struct known_row row = {.key = key, .rows = part->rows};
        row.pid_text = tr_id_is_number(key.thread.pid) ? 0 : text_of(part, part->values[PID]);
        row.tid_text = tr_id_is_number(key.thread.tid) ? 0 : text_of(part, part->values[TID]);
        part->failed |= !TR_PUSH(&part->known, row);
    }
    part->failed |= !id;
    return part->last_row = id - 1;
}

static bool starts_with(const char *value, const char *prefix) {
    return value && strncmp(value, prefix, strlen(prefix)) == 0;
}

/* Names and orders are written anew, once the rank's rows are known. */
static bool keep_label(struct tr_rewriter *part, struct tr_thread thread) {
    static const char *const names[ENTRY_KINDS][2] = {{"", ""},
                                                      {"", ""},
                                                      {"\"process_name\"", "name"},
                                                      {"\"process_labels\"", "labels"},
                                                      {"\"process_sort_index\"", "sort_index"},
                                                      {"\"thread_name\"", "name"},
                                                      {"\"thread_sort_index\"", "sort_index"}};
    unsigned kind = PROCESS_NAME;
    while (kind < ENTRY_KINDS && !starts_with(part->values[NAME], names[kind][0]))
        kind++;
    if (kind == ENTRY_KINDS)
        return false;
    const char *value = tr_json_member(&part->lexer, part->values[ARGS], names[kind][1]);
    struct entry entry = {(enum entry_kind)kind, row_of(part, (struct tr_row_key){thread, 0}), 0};
    if (kind != PROCESS_ORDER && kind != THREAD_ORDER)
        entry.value = text_of(part, value);
    else if (value)
        tr_json_any_id(&part->lexer, value, &entry.value);
    /* In an input that was merged itself, this tells which rows are one thread. */
    const char *original = kind == THREAD_NAME
                               ? tr_json_member(&part->lexer, part->values[ARGS], "original_tid")
                               : NULL;
    if (original && !part->failed)
        part->known.items[entry.row].tid_text = text_of(part, original);
    part->failed |= !TR_PUSH(&part->entries, entry);
    return true;
}

/* Perfetto refuses the escapes of surrogates, even in valid pairs. */
static void spell_out_escapes(struct tr_rewriter *part, size_t start) {
    struct tr_buf *text = &part->text;
    if (text->failed || !memchr(text->items + start, '\\', text->count - start) ||
        !tr_str_find(tr_str_after(tr_buf_text(text), start), "\\u"))
        return;
    text->items[start] = '{';
    tr_buf_pad(text, TR_PADDING);
    part->mended.count = 0;
    if (!text->failed)
        tr_json_append_canonical(&part->mended, tr_str_after(tr_buf_text(text), start),
                                 &part->scratch);
    text->count = start;
    tr_buf_putc(text, ',');
    tr_buf_append(text, tr_str_after(tr_buf_text(&part->mended), part->mended.count > 0));
}

static void write_event(struct tr_rewriter *part, struct tr_row_key key, int64_t start,
                        int64_t duration, char phase) {
    const struct tr_rows *rows = part->rows;
    const char *category = part->values[CATEGORY];
    struct tr_buf *to = &part->text;
    size_t first = to->count;
    tr_append_time(to, ",\"ts\":", start);
    if (phase == 'X' || (part->values[DURATION] && part->numbers[DURATION] >= 0))
        tr_append_time(to, ",\"dur\":", duration);
    for (unsigned field = ID; field <= BIND_ID; field++) {
        if (!part->values[field])
            continue;
        unsigned family = phase == 'X' || field == BIND_ID    ? 0
                          : starts_with(category, "\"ac2g")   ? 1
                          : starts_with(category, "\"fwdbwd") ? 2
                                                              : 3;
        tr_buf_puts(to, field == ID ? ",\"id\":" : ",\"bind_id\":");
        tr_json_append_fixed(
            to, tr_merged_id(rows->merger, rows->place, part->numbers[field], family), 0);
    }
    for (size_t i = 0; i < part->copied.count; i++) {
        tr_buf_putc(to, ',');
        tr_buf_append(to, part->copied.items[i]);
    }
    tr_buf_putc(to, '}');
    spell_out_escapes(part, first);
    struct entry entry = {EVENT, row_of(part, key), (int64_t)to->count};
    part->failed |= !TR_PUSH(&part->entries, entry);
}

/* Perfetto draws a track for each of its arguments. */
static void write_memory_counter(struct tr_rewriter *part, struct tr_row_key key, int64_t time) {
    static const char *const names[] = {"Device Type", "Device Id", "Total Allocated",
                                        "Total Reserved"};
    int64_t numbers[TR_COUNT(names)];
    for (size_t i = 0; i < TR_COUNT(names); i++) {
        const char *value = tr_json_member(&part->lexer, part->values[ARGS], names[i]);
        if (!value || !tr_json_any_id(&part->lexer, value, &numbers[i]) ||
            (i != 1 && numbers[i] < 0))
            return;
    }
    struct tr_buf *to = &part->text;
    tr_append_time(to, ",\"ts\":", time);
    tr_buf_puts(to, ",\"ph\":\"C\",\"cat\":" MEMORY_COUNTER ",\"name\":");
    if (tr_is_host_device_type(numbers[0]))
        tr_buf_printf(to, "\"Host memory\",\"args\":{\"allocated\":%" PRId64 "}}", numbers[2]);
    else
        tr_buf_printf(to,
                      "\"GPU %" PRId64 " memory\",\"args\":{\"allocated\":%" PRId64
                      ",\"reserved\":%" PRId64 "}}",
                      numbers[1], numbers[2], numbers[3]);
    part->failed |=
        !TR_PUSH(&part->entries, ((struct entry){COUNTER, row_of(part, key), (int64_t)to->count}));
}

static void rewrite(struct tr_rewriter *part) {
    const char *const *values = part->values;
    char phase = (char)(values[PHASE] && *values[PHASE] == '"' ? values[PHASE][1] : 0);
    struct tr_row_key key = {
        {values[PID] ? part->numbers[PID] : 0, values[TID] ? part->numbers[TID] : 0}, 0};
    int64_t start = values[START] ? part->numbers[START] : TR_NO_TIME,
            duration = values[DURATION] ? part->numbers[DURATION] : TR_NO_TIME;
    const struct tr_row_owners *owners = part->file->source->owners;
    if (owners)
        part->rows = tr_rows_of_process(
            part->file, tr_row_owner(owners, key.thread, start, TR_MAX(duration, -1)));
    const struct tr_rows *rows = part->rows;
    if (!part->copied.count || !rows->merger->is_wanted[rows->place] ||
        (phase == 'C' && starts_with(values[CATEGORY], MEMORY_COUNTER)) || /* it is made anew */
        (phase == 'M' && keep_label(part, key.thread)))
        return;
    bool is_timed = start >= rows->cycle->origin && (phase != 'X' || duration >= 0);
    bool is_frame = starts_with(values[CATEGORY], "\"python_function\""),
         is_flow = phase == 's' || phase == 't' || phase == 'f';
    duration = TR_MAX(duration, 0);
    int64_t reach = is_timed && starts_with(values[CATEGORY], "\"gpu_user_annotation")
                        ? start + duration
                        : start;
    if ((is_frame && !rows->merger->keeps_stacks) ||
        (phase != 'M' && !tr_is_kept(rows, key.thread, start == TR_NO_TIME ? 0 : start,
                                     start == TR_NO_TIME ? 0 : reach))) {
        part->left_out++;
        return;
    }
    if (!is_timed || is_frame)
        key.lane = phase == 'M' ? 0 : is_timed ? TR_PYTHON_LANE : TR_TIMELESS_LANE;
    else if (phase == 'X' || is_flow)
        key.lane = tr_planned_lane(rows->plan, key.thread, start, is_flow ? -1 : duration);
    part->moved += phase == 'X' && key.lane && key.lane < TR_PYTHON_LANE;
    int64_t merged = is_timed ? tr_merged_time(rows, start) : 0;
    bool drifts = is_timed && rows->merger->job->ranks[rows->place].clock.drift != 0;
    write_event(part, key, merged,
                drifts ? tr_merged_time(rows, start + duration) - merged : duration, phase);
    if (phase == 'i' && is_timed && starts_with(values[NAME], "\"[memory]\""))
        write_memory_counter(part, key, merged);
}

static uint32_t share_text(struct tr_rows *rows, const struct tr_rewriter *part, int64_t id) {
    return tr_pool_intern(&rows->texts, tr_pool_text(&part->texts, (uint32_t)id));
}

static void join_label(struct tr_rows *rows, const struct tr_rewriter *part,
                       const struct entry *entry) {
    const struct known_row *row = &part->known.items[entry->row];
    struct tr_row_label *label = tr_process_row(rows, row->key.thread.pid);
    label->own_id = share_text(rows, part, row->pid_text);
    if (entry->kind == EVENT || entry->kind >= THREAD_NAME) {
        label = tr_thread_row(rows, row->key);
        label->own_id = row->tid_text ? share_text(rows, part, row->tid_text) : label->own_id;
    }
    if (entry->kind == PROCESS_ORDER || entry->kind == THREAD_ORDER)
        label->sort_index = entry->value;
    else if (entry->kind != EVENT)
        *(entry->kind == PROCESS_LABELS ? &label->labels : &label->name) =
            share_text(rows, part, entry->value);
}

static void clear(void *argument) {
    struct tr_rewriter *part = argument;
    part->text.count = part->entries.count = part->left_out = part->moved = 0;
}

static bool join(void *whole, void *argument, struct tr_error *error) {
    struct tr_rewriter *part = argument;
    struct tr_merger *merger = ((struct tr_rewriter *)whole)->file->rows->merger;
    bool failed = false;
    if (part->failed || part->text.failed || part->scratch.failed || part->mended.failed ||
        part->texts.failed)
        return tr_out_of_memory(error);
    size_t from = 0;
    for (const struct entry *entry = part->entries.items;
         entry && entry < part->entries.items + part->entries.count; entry++) {
        struct known_row *row = &part->known.items[entry->row];
        if (entry->kind > COUNTER || !row->merged.pid)
            join_label(row->rows, part, entry);
        if (entry->kind == EVENT && !row->merged.pid)
            row->merged = tr_merged_row(row->rows, row->key);
        failed |= row->rows->failed;
        if (entry->kind > COUNTER)
            continue;
        tr_buf_append(tr_begin_event(merger, row->merged),
                      (struct tr_str){part->text.items + from, (size_t)entry->value - from});
        from = (size_t)entry->value;
        merger->events += entry->kind == EVENT;
    }
    merger->left_out += part->left_out;
    merger->moved += part->moved;
    clear(part);
    return (!failed || tr_out_of_memory(error)) && tr_check_output(merger, error);
}

static bool keep(void *argument, uint64_t offset, struct tr_error *error) {
    struct tr_rewriter *part = argument;
    (void)offset;
    rewrite(part);
    return !part->is_whole || join(part, part, error);
}

static struct tr_rewriter *new_part(const struct tr_file_rows *file, const struct tr_simd *simd) {
    struct tr_rewriter *part = calloc(1, sizeof *part);
    if (part) {
        part->file = file;
        part->rows = file->rows;
        part->lexer.simd = simd;
        part->members.keys = keys;
        part->args.keys = &keys[TR_COUNT(keys) - 1];
    }
    return part;
}

static void *fork_part(const void *argument) {
    const struct tr_rewriter *whole = argument;
    return new_part(whole->file, whole->lexer.simd);
}

static void release(void *argument) {
    struct tr_rewriter *part = argument;
    free(part->copied.items);
    free(part->entries.items);
    free(part->known.items);
    tr_buf_free(&part->text);
    tr_buf_free(&part->scratch);
    tr_buf_free(&part->mended);
    tr_pool_free(&part->row_keys);
    tr_pool_free(&part->texts);
    free(part);
}

static bool keep_member(void *whole, struct tr_str key, struct tr_str value,
                        struct tr_error *error) {
    struct tr_rewriter *part = whole;
    struct tr_buf *to = &part->file->rows->metadata;
    tr_buf_putc(to, ',');
    tr_json_append_string(to, key);
    tr_buf_putc(to, ':');
    tr_json_append_canonical(to, value, &part->scratch);
    return (!to->failed && !part->scratch.failed) || tr_out_of_memory(error);
}

bool tr_copy_chrome_events(struct tr_file_rows *file, const char *path,
                           const struct tr_load_options *options, bool holds,
                           struct tr_error *error) {
    static const struct tr_record_handler handler = {parse, keep,    fork_part,  join,
                                                     clear, release, keep_member};
    struct tr_source source;
    struct tr_json_outcome outcome; /* the first reading has told of any damage */
    if (!tr_source_open_watched(&source, path, options->progress, NULL, error))
        return false;
    struct tr_rewriter *whole = new_part(file, options->json.simd);
    bool done = whole || tr_out_of_memory(error);
    if (whole) {
        whole->is_whole = !holds;
        done = tr_json_read_document(&source, &options->json, tr_landmarks_of_chrome_traces(),
                                     &handler, whole, &outcome, error);
    }
    if (holds)
        file->held = whole;
    else if (whole)
        release(whole);
    tr_source_close(&source);
    return done;
}

bool tr_write_held_events(struct tr_file_rows *file, struct tr_error *error) {
    bool done = !error->code && join(file->held, file->held, error);
    release(file->held);
    return done;
}
