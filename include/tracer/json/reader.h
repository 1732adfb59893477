/* Streams a JSON document whose bulk is one array of records, and survives damage anywhere in it.
 * Handlers see valid JSON only: a record that they reject is repaired and shown to them again. */
#ifndef TRACER_JSON_READER_H
#define TRACER_JSON_READER_H

#include "tracer/io/source.h"
#include "tracer/io/window.h"
#include "tracer/json/defects.h"
#include "tracer/json/lexer.h"

/* What a format's text looks like, for finding a footing after damage. Lists end with NULL. */
struct tr_landmarks {
    const char *records_key;          /* the document's member that holds the records */
    const char *const *document_keys; /* it and the other well-known members */
    const char *const *record_keys;
    const char *first_key;         /* opens a record and nothing else; its value is a string */
    const char *const *vital_keys; /* a repair that costs one of these, at any depth, is a loss */
    const char
        *sequel; /* the text with which a further document goes on with the records, or NULL */
};

struct tr_json_options {
    const struct tr_simd *simd;
    unsigned threads;
    size_t block_size;  /* of one read */
    size_t part_size;   /* of the text that a thread takes at a time */
    size_t value_limit; /* bytes in one record, or in one other member of the document */
};

/* Each reading thread has a part: the state that these functions work on. */
struct tr_record_handler {
    /* Parses the object at `text` and returns its end, or NULL. It may be asked again about the
     * same record, so it changes nothing that a report would show. */
    const char *(*parse)(void *part, struct tr_lexer *lexer, const char *text);
    /* Keeps the record just parsed, whose text is still there. */
    bool (*keep)(void *part, uint64_t offset, struct tr_error *error);
    /* A part for another thread; NULL when memory ran out. */
    void *(*fork)(const void *whole);
    /* Appends what `part` kept to `whole`. Parts are joined in file order. */
    bool (*join)(void *whole, void *part, struct tr_error *error);
    /* Forgets what `part` kept. */
    void (*clear)(void *part);
    void (*release)(void *part);
    /* Any other member of the document. Its value is padded. */
    bool (*member)(void *whole, struct tr_str key, struct tr_str value, struct tr_error *error);
};

struct tr_json_outcome {
    struct tr_defects defects;
    struct tr_error damage; /* TR_DAMAGED if the bytes under the text were */
    bool found_records, is_bare_array;
};

/* The document is an object with `records_key`; or the array alone, which may be left open; or JSON
 * Lines of records, which count as a bare array. */
bool tr_json_read_document(struct tr_source *source, const struct tr_json_options *options,
                           const struct tr_landmarks *landmarks,
                           const struct tr_record_handler *handler, void *whole,
                           struct tr_json_outcome *outcome, struct tr_error *error);

/* Overwrites `out` with a valid, padded form of a record whose extent is already known. */
bool tr_json_repair_quietly(const struct tr_landmarks *landmarks, struct tr_str record,
                            struct tr_buf *out);

#endif
