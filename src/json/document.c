/* The members around the records. Users' metadata is pasted in verbatim, so any of them may be
 * invalid; the well-known keys are where reading resumes. */
#include "records.h"
#include "repair.h"

enum step {
    STEP_NEXT,
    STEP_LOST,
    STEP_END,
    STEP_FAILED
};

struct document {
    struct tr_json_reader reader;
    struct tr_json_outcome *outcome;
    struct tr_buf key;
    uint64_t known_key_offset; /* no well-known key lies between the window and this */
};

static void note(struct document *document, enum tr_defect kind) {
    tr_defects_add(&document->reader.defects, kind, tr_reader_offset(&document->reader));
}

static enum tr_records_end read_records(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    reader->window.at += !reader->in_lines;
    document->outcome->found_records = true;
    if (reader->options->threads > 1 && !reader->window.final)
        return tr_read_records_split(reader);
    return tr_read_records(reader, UINT64_MAX);
}

/* After the closing bracket. STEP_LOST if more text follows. */
static enum step read_end(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    uint64_t zeros = 0, offset = 0;
    while (tr_reader_skip_space(reader)) {
        if (tr_reader_at_end(reader)) {
            if (zeros)
                tr_defects_add(&reader->defects, TR_ZERO_PADDING, offset);
            return STEP_END;
        }
        if (*reader->window.at)
            return STEP_LOST;
        if (!zeros++)
            offset = tr_reader_offset(reader);
        reader->window.at++;
    }
    return STEP_FAILED;
}

/* Passes over text that makes no sense, up to a well-known key. */
static enum step find_footing(struct document *document, bool closed) {
    struct tr_json_reader *reader = &document->reader;
    struct tr_window *window = &reader->window;
    uint64_t offset = tr_reader_offset(reader);
    bool passed_record = false, found = false;
    char last = 0;
    while (!found && !tr_reader_at_end(reader)) {
        struct tr_probe probe = tr_probe_of(reader);
        bool at_record = tr_probe_starts_record(&probe, window->at, last == ',');
        bool at_key = tr_probe_document_key(&probe, window->at);
        if (probe.starved && !window->final) {
            if (!tr_reader_extend(reader))
                return STEP_FAILED;
            continue;
        }
        passed_record |= at_record && document->outcome->found_records;
        found = at_key;
        if (!found && (unsigned char)*window->at++ > ' ')
            last = window->at[-1];
    }
    enum tr_defect kind = TR_BAD_METADATA;
    if (passed_record || (closed && !found && last != '}'))
        kind = TR_UNREAD_TEXT;
    else if (!found && last != '}')
        kind = TR_CUT_SHORT;
    tr_defects_add(&reader->defects, kind, offset);
    return found ? STEP_NEXT : STEP_END;
}

static enum step read_key(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    for (;;) {
        struct tr_probe probe = tr_probe_of(reader);
        struct tr_str key;
        const char *value = tr_probe_key(&probe, reader->window.at, &key);
        if (value) {
            document->key.count = 0;
            tr_buf_append(&document->key, key);
            reader->window.at = value;
            return tr_reader_skip_space(reader) ? STEP_NEXT : STEP_FAILED;
        }
        if (!probe.starved || reader->window.final)
            return STEP_LOST;
        if (!tr_reader_extend(reader))
            return STEP_FAILED;
    }
}

static enum step hand_over(struct document *document, struct tr_str value, const char *end) {
    struct tr_json_reader *reader = &document->reader;
    bool kept = document->key.failed || reader->repaired.failed
                    ? tr_out_of_memory(reader->error)
                    : reader->handler->member(reader->part, tr_buf_text(&document->key), value,
                                              reader->error);
    reader->window.at = end;
    return kept ? STEP_NEXT : STEP_FAILED;
}

/* Brings the text up to the next well-known key into the window, and returns its end. */
static const char *reach_known_key(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    uint64_t start = tr_reader_offset(reader);
    for (size_t size = (size_t)(TR_MAX(document->known_key_offset, start) - start);;) {
        struct tr_probe probe = tr_probe_of(reader);
        const char *at = reader->window.at + size;
        bool found = tr_probe_document_key(&probe, at);
        if (probe.starved && !reader->window.final) {
            if (!tr_reader_extend(reader))
                return NULL;
        } else if (found || at == reader->window.end) {
            document->known_key_offset = start + size;
            return at;
        } else {
            size++;
        }
    }
}

static enum step read_damaged_value(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    const char *end = reach_known_key(document);
    if (!end)
        return STEP_FAILED;
    struct tr_repair repair = tr_repair_of(reader, false);
    repair.probe.end = end;
    repair.end_offset = document->known_key_offset;
    enum tr_repaired result = tr_repair(&repair);
    if (result == TR_REPAIR_TOO_DEEP) {
        tr_reader_refuse_depth(reader);
        return STEP_FAILED;
    }
    if (result != TR_REPAIRED)
        return STEP_LOST;
    tr_defects_merge(&reader->defects, &repair.defects);
    return hand_over(document, tr_buf_text(&reader->repaired), repair.at);
}

static enum step read_value(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    for (;;) {
        const char *end = tr_json_value(&reader->lexer, reader->window.at);
        const char *next = end ? tr_json_skip_space(end) : NULL;
        if (next && (*next == ',' || *next == '}'))
            return hand_over(document, tr_str_between(reader->window.at, end), end);
        if (next)
            tr_json_fail(&reader->lexer, next);
        if (!tr_reader_ran_out(reader))
            return read_damaged_value(document);
        if (!tr_reader_extend(reader))
            return STEP_FAILED;
    }
}

static enum step step_after(enum tr_records_end end) {
    return end == TR_RECORDS_FAILED ? STEP_FAILED : end == TR_RECORDS_CUT ? STEP_END : STEP_NEXT;
}

static enum step read_member(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    enum step step = read_key(document);
    if (step != STEP_NEXT)
        return step;
    if (*reader->window.at != '[' ||
        !tr_str_is(tr_buf_text(&document->key), reader->landmarks->records_key))
        return read_value(document);
    if (document->outcome->found_records) { /* a second trace, whose ids would clash */
        note(document, TR_UNREAD_TEXT);
        return STEP_END;
    }
    return step_after(read_records(document));
}

/* Reads JSON Lines to the end of the text. STEP_LOST if no record stands here. */
static enum step read_lines(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    while (!reader->in_lines) {
        struct tr_probe probe = tr_probe_of(reader);
        reader->in_lines = tr_probe_is_record(&probe, reader->window.at);
        if (!reader->in_lines && (!probe.starved || reader->window.final ||
                                  tr_window_size(&reader->window) > reader->options->value_limit))
            return STEP_LOST;
        if (!reader->in_lines && !tr_reader_extend(reader))
            return STEP_FAILED;
    }
    document->outcome->is_bare_array = true;
    return read_records(document) == TR_RECORDS_FAILED ? STEP_FAILED : STEP_END;
}

/* STEP_LOST if no sequel stands here. */
static enum step read_sequel(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    struct tr_window *window = &reader->window;
    const char *sequel = reader->landmarks->sequel;
    while (sequel && tr_window_size(window) < strlen(sequel) && !window->final) {
        if (!tr_reader_extend(reader))
            return STEP_FAILED;
    }
    if (!sequel || !tr_str_starts_with(tr_str_between(window->at, window->end), sequel))
        return STEP_LOST;
    window->at += strlen(sequel);
    return step_after(tr_read_records(reader, UINT64_MAX)); /* a source is split only once */
}

static bool read_object(struct document *document) {
    struct tr_json_reader *reader = &document->reader;
    reader->window.at++;
    enum step step = STEP_NEXT;
    for (bool after_member = false; step == STEP_NEXT;) {
        if (!tr_reader_pass_commas(reader, after_member, '"', '}'))
            return false;
        bool closes = *reader->window.at == '}';
        reader->window.at += closes;
        step = closes ? read_end(document) : read_member(document);
        if (closes && step == STEP_LOST) /* without records, it was a line of metadata */
            step = document->outcome->found_records ? read_sequel(document) : read_lines(document);
        after_member = step != STEP_LOST;
        if (step == STEP_LOST)
            step = find_footing(document, closes);
    }
    return step == STEP_END;
}

static bool read_bare_array(struct document *document) {
    document->outcome->is_bare_array = true;
    enum tr_records_end end = read_records(document);
    if (end != TR_RECORDS_CLOSED)
        return end != TR_RECORDS_FAILED;
    enum step step = read_end(document);
    if (step == STEP_LOST)
        note(document, TR_UNREAD_TEXT);
    return step != STEP_FAILED;
}

static bool read_top_level(struct document *document) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct tr_json_reader *reader = &document->reader;
    struct tr_window *window = &reader->window;
    while (tr_window_size(window) < strlen(byte_order_mark) && !window->final) {
        if (!tr_reader_extend(reader))
            return false;
    }
    if (tr_str_starts_with(tr_str_between(window->at, window->end), byte_order_mark))
        window->at += strlen(byte_order_mark);
    if (!tr_reader_skip_space(reader))
        return false;
    if (*window->at == '[')
        return read_bare_array(document);
    if (*window->at != '{')
        return true;
    enum step step = read_lines(document);
    return step == STEP_LOST ? read_object(document) : step == STEP_END;
}

bool tr_json_read_document(struct tr_source *source, const struct tr_json_options *options,
                           const struct tr_landmarks *landmarks,
                           const struct tr_record_handler *handler, void *whole,
                           struct tr_json_outcome *outcome, struct tr_error *error) {
    struct document document = {.outcome = outcome};
    struct tr_json_reader *reader = &document.reader;
    *reader = (struct tr_json_reader){.options = options,
                                      .landmarks = landmarks,
                                      .handler = handler,
                                      .part = whole,
                                      .error = error,
                                      .source = source,
                                      .lexer = {.simd = options->simd}};
    *outcome = (struct tr_json_outcome){0};
    tr_window_open(&reader->window, source->stream, 0, options->block_size);
    bool done = read_top_level(&document);
    outcome->defects = reader->defects;
    if (tr_reader_at_end(reader))
        outcome->damage = reader->window.fault;
    tr_reader_close(reader);
    tr_spool_free(reader->spool);
    tr_buf_free(&document.key);
    return done;
}
