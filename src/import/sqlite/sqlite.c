/* Tells which profiler wrote a SQLite file, by the names of its tables. */
#include "../importer.h"
#include "database.h"

#include <sys/stat.h>

static enum tr_likeness sniff(struct tr_str head) {
    return tr_str_starts_with(head, TR_SQLITE_MAGIC) ? TR_PERHAPS : TR_UNLIKE;
}

static const char *advice_for(const struct tr_database *database) {
    if (tr_has_table(database, "OPS") || tr_has_table(database, "HIP") ||
        tr_has_table(database, "HSA") || tr_has_table(database, "KERN") ||
        tr_has_table(database, "A"))
        return "this is the working database of rocprof v1; pass the results.json that the same "
               "run wrote";
    if (tr_next_table(database, "compute_", 0))
        return "this is rocprof-compute's database of counters, not a trace; for a trace, record "
               "with: rocprofv3 --runtime-trace -- PROGRAM";
    return "this is a SQLite database, but not of Nsight Systems, rocprofv3 or rpd";
}

/* A writer that is still running, or was killed, has its latest rows in this file. */
static bool warn_of_log(const char *path, struct tr_trace *trace) {
    struct tr_buf log = {0};
    struct stat status;
    tr_buf_printf(&log, "%s-wal", path);
    tr_buf_putc(&log, '\0');
    bool done =
        !log.failed &&
        tr_warn(&trace->warnings, "unread_log", stat(log.items, &status) == 0 && status.st_size > 0,
                "the write-ahead log beside the file was not read, so its latest events "
                "may be missing; fold it in with: sqlite3 FILE 'PRAGMA wal_checkpoint'");
    tr_buf_free(&log);
    return done;
}

static void read_tables(struct tr_database *database) {
    struct tr_builder *builder = database->recording->builder;
    const tr_warnings *log = &builder->trace.warnings;
    void (*read)(struct tr_database *) = NULL;
    if (tr_next_table(database, "TARGET_INFO_", 0) ||
        tr_next_table(database, "CUPTI_ACTIVITY_", 0) || tr_has_table(database, "NVTX_EVENTS"))
        read = tr_read_nsys;
    else if (tr_next_table(database, "rocpd_kernel_dispatch", 0))
        read = tr_read_rocpd;
    else if (tr_has_table(database, "rocpd_op") && tr_has_table(database, "rocpd_api"))
        read = tr_read_rpd;
    if (read && !builder->options->event_limit) /* only its kind is asked for */
        tr_fail(database->error, TR_LIMIT, "more than the limit of 0 events");
    else if (read)
        read(database);
    else if (log->count)
        tr_fail(database->error, TR_DAMAGED, "the database has no profiler's tables, and %s",
                log->items->message);
    else if (!*database->recording->damage)
        tr_fail(database->error, TR_UNSUPPORTED, "%s", advice_for(database));
}

static bool load(struct tr_source *source, struct tr_builder *builder, struct tr_error *error) {
    struct tr_seekable file;
    if ((source->path && !warn_of_log(source->path, &builder->trace)) ||
        !tr_seekable_open(&file, source, error))
        return false;
    struct tr_recording recording = {.builder = builder};
    struct tr_database database = {.recording = &recording, .file = &file, .error = error};
    if (tr_database_open(&database))
        read_tables(&database);
    tr_database_close(&database);
    bool done = tr_finish_recording(&recording, &file, error);
    tr_seekable_close(&file);
    return done;
}

const struct tr_importer tr_sqlite_importer = {"sqlite", .sniff = sniff, .load = load};
