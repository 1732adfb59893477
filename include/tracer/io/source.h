/* An input, with its gzip, zstd and UTF-16 undone. They are recognized by content. */
#ifndef TRACER_IO_SOURCE_H
#define TRACER_IO_SOURCE_H

#include "tracer/io/stream.h"

struct tr_source {
    const char *path; /* NULL for memory and for standard input */
    struct tr_file file;
    struct tr_stream *stream; /* the text, from its first byte */
    struct tr_str head;       /* its first few kilobytes */
    bool decoded;             /* the text is not the file's own bytes */
};

/* A path of "-" is standard input. After a failure there is nothing to close. */
bool tr_source_open(struct tr_source *source, const char *path, struct tr_error *error);
/* The same, and its reads are reported to those of the two that are not NULL. */
bool tr_source_open_watched(struct tr_source *source, const char *path,
                            struct tr_progress *progress, struct tr_stopwatch *stopwatch,
                            struct tr_error *error);
/* Borrows `bytes`. */
bool tr_source_open_memory(struct tr_source *source, struct tr_str bytes, struct tr_error *error);
void tr_source_close(struct tr_source *source);

/* Whether the text can be read from any offset, through `file`. */
static inline bool tr_source_splits(const struct tr_source *source) {
    return source->file.seekable && !source->decoded;
}

/* Whether these are the first bytes of gzip or zstd data. */
bool tr_is_packed(struct tr_str head);
/* "a.json" for "a.json.gz" and "a.json.zst". */
struct tr_str tr_without_packing_suffixes(struct tr_str name);
/* The code of the warning for a source's TR_DAMAGED fault: "bad_gzip" or "bad_zstd". */
const char *tr_damage_code(const struct tr_error *fault);

#endif
