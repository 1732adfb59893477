#include "database.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_VALUE = 64 << 20,
    SMALLEST_ROW = 4 /* bytes. Pages that point to each other could give rows without end */
};

/* The count of pages is valid if two counters of changes agree. */
static uint64_t stated_size(struct tr_seekable *file) {
    struct tr_str header = tr_seekable_read(file, 0, 100);
    const uint8_t *bytes = (const uint8_t *)header.data;
    if (header.size < 100 || memcmp(bytes + 24, bytes + 92, 4) != 0)
        return 0;
    uint64_t page = (uint64_t)bytes[16] << 8 | (uint64_t)bytes[17] << 16, pages = 0;
    for (size_t i = 28; i < 32; i++)
        pages = pages << 8 | bytes[i];
    return page * pages;
}

static int connect_warily(struct tr_database *database) {
    static const int switched_off[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW,
                                       SQLITE_DBCONFIG_ENABLE_TRIGGER,
                                       SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION};
    int result = tr_register_file_system(database);
    if (result == SQLITE_OK)
        result =
            sqlite3_open_v2("input", &database->connection,
                            SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, database->file_system_name);
    for (size_t i = 0; result == SQLITE_OK && i < TR_COUNT(switched_off); i++)
        result = sqlite3_db_config(database->connection, switched_off[i], 0, NULL);
    if (result != SQLITE_OK)
        return result;
    sqlite3_limit(database->connection, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_drop_modules(database->connection, NULL);
    /* Read-only, this only lets it go on past the entries of the schema that are cut off. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    return sqlite3_exec(database->connection, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
}

static bool is_out_of_memory(int result) {
    return result == SQLITE_NOMEM || result == SQLITE_IOERR_NOMEM;
}

static void end_scan(struct tr_scan *scan, int result) {
    struct tr_database *database = scan->database;
    if (is_out_of_memory(result))
        tr_out_of_memory(database->error);
    else if (result != SQLITE_DONE)
        tr_note_damage(database->recording,
                       "the database is damaged: its table %s ends after %" PRIu64 " row%s (%s)",
                       scan->table, scan->rows, tr_plural(scan->rows), sqlite3_errstr(result));
    sqlite3_finalize(scan->statement);
    scan->statement = NULL;
}

static struct tr_scan start_scan(struct tr_database *database, const char *table,
                                 const char *query) {
    struct tr_scan scan = {database, NULL, table, 0};
    int result = query ? sqlite3_prepare_v2(database->connection, query, -1, &scan.statement, NULL)
                       : SQLITE_NOMEM;
    if (result != SQLITE_OK)
        end_scan(&scan, result);
    return scan;
}

bool tr_database_open(struct tr_database *database) {
    database->stated_size = stated_size(database->file);
    if (database->stated_size > database->file->size)
        tr_note_damage(database->recording,
                       "the database is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes",
                       database->file->size, database->stated_size);
    int result = connect_warily(database);
    if (is_out_of_memory(result))
        return tr_out_of_memory(database->error);
    if (result != SQLITE_OK) {
        tr_note_damage(database->recording, "the database is damaged (%s)", sqlite3_errstr(result));
        return false;
    }
    /* A virtual table has no page of its own. */
    struct tr_scan scan =
        start_scan(database, "sqlite_master",
                   "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    while (tr_next_row(&scan))
        tr_pool_intern(&database->tables, tr_text_at(&scan, 0));
    return !database->tables.failed || tr_out_of_memory(database->error);
}

void tr_database_close(struct tr_database *database) {
    sqlite3_close(database->connection);
    sqlite3_vfs_unregister(&database->file_system);
    tr_pool_free(&database->tables);
}

bool tr_has_table(const struct tr_database *database, const char *name) {
    return tr_pool_find(&database->tables, tr_str_of(name)) != TR_NONE;
}

uint32_t tr_next_table(const struct tr_database *database, const char *prefix, uint32_t id) {
    while (++id < tr_pool_size(&database->tables)) {
        if (tr_str_starts_with(tr_pool_text(&database->tables, id), prefix))
            return id;
    }
    return 0;
}

/* Bit i is set if the table stores the i-th of the columns. One that it computes does not count. */
static uint64_t stored_columns(struct tr_database *database, const char *table,
                               const char *columns) {
    char *query = sqlite3_mprintf("PRAGMA table_info(\"%w\")", table);
    struct tr_scan scan = start_scan(database, table, query);
    uint64_t stored = 0;
    while (tr_next_row(&scan)) {
        const char *name = tr_text_at(&scan, 1).data;
        struct tr_str rest = tr_str_of(columns);
        for (uint64_t bit = 1; rest.size; bit <<= 1)
            stored |= tr_str_is_nocase(tr_str_take(&rest, ' '), name) ? bit : 0;
    }
    sqlite3_free(query);
    return stored;
}

struct tr_scan tr_scan_table(struct tr_database *database, const char *table, const char *columns) {
    if (database->error->code || !tr_has_table(database, table))
        return (struct tr_scan){database, NULL, table, 0};
    uint64_t stored = stored_columns(database, table, columns);
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "SELECT ");
    for (struct tr_str rest = tr_str_of(columns); rest.size; stored >>= 1) {
        struct tr_str name = tr_str_take(&rest, ' ');
        sqlite3_str_appendf(text, stored & 1 ? "\"%.*s\"" : "NULL", TR_STR_ARGS(name));
        sqlite3_str_appendall(text, rest.size ? ", " : "");
    }
    sqlite3_str_appendf(text, " FROM \"%w\" NOT INDEXED", table);
    char *query = sqlite3_str_finish(text);
    struct tr_scan scan = start_scan(database, table, query);
    sqlite3_free(query);
    return scan;
}

bool tr_next_row(struct tr_scan *scan) {
    struct tr_database *database = scan->database;
    if (!scan->statement)
        return false;
    int result = tr_recording_goes_on(database->recording, database->error)
                     ? sqlite3_step(scan->statement)
                     : SQLITE_DONE;
    if (result == SQLITE_ROW && ++scan->rows > database->file->size / SMALLEST_ROW)
        result = SQLITE_CORRUPT;
    if (result != SQLITE_ROW)
        end_scan(scan, result);
    return result == SQLITE_ROW;
}

struct tr_str tr_text_at(const struct tr_scan *scan, int column) {
    sqlite3_value *value = sqlite3_column_value(scan->statement, column);
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return TR_STR("");
    const char *text = (const char *)sqlite3_value_text(value);
    scan->database->recording->builder->failed |=
        !text && sqlite3_errcode(scan->database->connection) == SQLITE_NOMEM;
    return text ? (struct tr_str){text, (size_t)sqlite3_value_bytes(value)} : TR_STR("");
}

void tr_axes_at(const struct tr_scan *scan, int first, int64_t *sizes) {
    for (int axis = 0; axis < 3; axis++)
        sizes[axis] = TR_MAX(tr_number_at(scan, first + axis), -1);
}

struct tr_setting tr_read_setting(struct tr_database *database, const char *table,
                                  const char *columns, const char *key) {
    struct tr_setting setting = {""};
    for (struct tr_scan scan = tr_scan_table(database, table, columns); tr_next_row(&scan);) {
        if (tr_str_is(tr_text_at(&scan, 0), key))
            snprintf(setting.text, sizeof setting.text, "%s", tr_text_at(&scan, 1).data);
    }
    return setting;
}

bool tr_is_newer(const struct tr_setting *version, int64_t known) {
    int64_t major;
    return tr_str_first_number(tr_str_of(version->text), &major) && major > known;
}

void tr_warn_of_newer_schema(struct tr_database *database, const struct tr_setting *version,
                             int64_t known) {
    struct tr_builder *builder = database->recording->builder;
    builder->failed |=
        !tr_warn(&builder->trace.warnings, "newer_schema", tr_is_newer(version, known),
                 "the file has schema %s, and tracer knows those up to %" PRId64
                 ".x; what the newer one keeps elsewhere is missing",
                 version->text, known);
}
