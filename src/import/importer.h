/* An input format. To add one, define a `struct tr_importer` and list it in import.c. */
#ifndef TRACER_IMPORT_IMPORTER_H
#define TRACER_IMPORT_IMPORTER_H

#include "builder.h"

enum tr_likeness {
    TR_UNLIKE,
    TR_PERHAPS,
    TR_CERTAINLY
};

struct tr_importer {
    const char *name;
    struct tr_traits traits; /* for a dialect, `load` may change them and the trace's format */
    /* Judges by the first few kilobytes, as they are once unpacked. */
    enum tr_likeness (*sniff)(struct tr_str head);
    /* Fails with TR_UNRELATED if the rest shows that the format is another. False without an
     * error means that memory ran out. */
    bool (*load)(struct tr_source *source, struct tr_builder *builder, struct tr_error *error);
};

extern const struct tr_importer tr_chrome_importer, tr_rocprof_json_importer,
    tr_rocprof_csv_importer, tr_swimlane_importer, tr_unitrace_timeline_importer,
    tr_sqlite_importer, tr_xplane_importer, tr_pftrace_importer;

/* The importer that fits best, or NULL. */
const struct tr_importer *tr_importer_for(struct tr_str head, enum tr_likeness *likeness);
/* Fails with what a source is that no importer takes. */
bool tr_explain_unknown(struct tr_source *source, struct tr_error *error);

/* A kind of file that gets mistaken for a trace. */
struct tr_lookalike {
    const char *advice; /* what it is, and what to do; NULL if `head` starts none */
    enum tr_code code;  /* TR_NOT_A_TRACE, TR_UNRELATED or TR_UNSUPPORTED */
    const char *format; /* of a profiler's file that tracer does not read */
};

struct tr_lookalike tr_lookalike(struct tr_str head);
/* If `error` says only that the file is no trace, and its name tells what it is, says that
 * instead. Returns the format that the name tells, or NULL. */
const char *tr_explain_by_name(const char *path, struct tr_error *error);

/* Reads the source's whole text into `window`, which the caller closes either way. */
bool tr_read_whole_text(struct tr_source *source, size_t limit, struct tr_window *window,
                        struct tr_error *error);
static inline bool tr_is_merged_trace(struct tr_str head) {
    return tr_str_starts_with(head, "{\"" TR_MERGED_KEY "\"");
}

/* Archives and databases hold text too, but have a zero byte in their first block. */
static inline bool tr_opens_text(struct tr_str head) {
    return !memchr(head.data, 0, TR_MIN(head.size, (size_t)512));
}

/* Whether it starts as an object with a key does, or an array of objects or strings. */
bool tr_opens_json(struct tr_str head);
/* `head` from its first byte that is not white space. */
struct tr_str tr_head_text(struct tr_str head);

#define TR_SQLITE_MAGIC "SQLite format 3"
#define TR_HOW_TO_RECORD "tracer reads the JSON that torch.profiler's export_chrome_trace() writes"

#endif
