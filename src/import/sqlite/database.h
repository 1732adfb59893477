/* A SQLite file that nobody vouches for. Its tables are scanned, each by itself, and nothing in its
 * schema is run. Damage ends a table early and is noted in the recording. After an error, every
 * table is empty. */
#ifndef TRACER_IMPORT_SQLITE_DATABASE_H
#define TRACER_IMPORT_SQLITE_DATABASE_H

#include "../native/recording.h"
#include "rows.h"
#include "tracer/base/id_table.h"

/* Set the first three and zero the rest. It must not move. */
struct tr_database {
    struct tr_recording *recording;
    struct tr_seekable *file;
    struct tr_error *error;

    sqlite3 *connection;
    sqlite3_vfs file_system;
    char file_system_name[32];
    uint64_t stated_size;  /* by the file's header */
    struct tr_pool tables; /* their names */
};

/* Close it either way. */
bool tr_database_open(struct tr_database *database);
void tr_database_close(struct tr_database *database);
/* A step of opening: lets SQLite read `file`, and nothing else. Gives SQLite's result. */
int tr_register_file_system(struct tr_database *database);

bool tr_has_table(const struct tr_database *database, const char *name);
/* The id in `tables` of the next name after `id` that starts so; 0 if there is none. */
uint32_t tr_next_table(const struct tr_database *database, const char *prefix, uint32_t id);

struct tr_scan {
    struct tr_database *database;
    const char *table;
    uint64_t rows;
    struct tr_row_reader *reader; /* NULL at the end */
    const struct tr_row_batch *batch;
    size_t width, row_end; /* in the batch's cells */
    const int64_t *row;
};

/* `columns` has spaces between the names, and a $ before those of texts. One that the table lacks
 * is null in every row, and a table that the file lacks has no rows. Go on until tr_next_row is
 * false, and start no other scan before then. */
struct tr_scan tr_scan_table(struct tr_database *database, const char *table, const char *columns);
bool tr_next_row(struct tr_scan *scan);

/* TR_ABSENT unless it is a number. */
static inline int64_t tr_number_at(const struct tr_scan *scan, int column) {
    return scan->row[column];
}

/* Empty for null. It lasts until the next row, and a NUL follows it. */
struct tr_str tr_text_at(const struct tr_scan *scan, int column);
/* Three columns in a row. */
void tr_axes_at(const struct tr_scan *scan, int first, int64_t *sizes);

struct tr_stored_string {
    struct tr_str text;
    uint32_t name; /* in the trace, once it was asked for */
};

/* A table of texts by id. It may hold the program's environment, so a text enters the trace only
 * when a row asks for it. A zeroed one is empty. */
struct tr_string_table {
    struct tr_id_table places;
    struct tr_arena arena;
    TR_VEC(struct tr_stored_string) strings;
};

/* `columns` names the id and the text. */
void tr_load_strings(struct tr_database *database, const char *table, const char *columns,
                     struct tr_string_table *strings);
/* Empty if there is none. */
struct tr_str tr_string_of(struct tr_string_table *strings, int64_t id);
/* The id in the trace of what `add` makes of the text, which is remembered. A text that is missing
 * is named by its id. */
uint32_t tr_name_of_string(struct tr_builder *builder, struct tr_string_table *strings, int64_t id,
                           uint32_t (*add)(struct tr_builder *builder, struct tr_str text));
void tr_string_table_free(struct tr_builder *builder, struct tr_string_table *strings);

/* The text of the row with this key, in a table of keys and values; else empty. `columns` names the
 * two. It is cut to fit. */
struct tr_setting {
    char text[40];
};

struct tr_setting tr_read_setting(struct tr_database *database, const char *table,
                                  const char *columns, const char *key);
/* Whether a schema's version, such as "3.25.0", starts with a number above `known`. */
bool tr_is_newer(const struct tr_setting *version, int64_t known);
void tr_warn_of_newer_schema(struct tr_database *database, const struct tr_setting *version,
                             int64_t known);

/* Each reads one profiler's tables into the recording. */
void tr_read_nsys(struct tr_database *database);
void tr_read_rocpd(struct tr_database *database);
void tr_read_rpd(struct tr_database *database);

#endif
