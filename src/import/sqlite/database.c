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
    tr_row_reader_free(scan->reader);
    scan->reader = NULL;
}

static struct tr_scan start_scan(struct tr_database *database, const char *table, const char *query,
                                 uint64_t text_columns) {
    struct tr_scan scan = {.database = database, .table = table};
    sqlite3_stmt *statement = NULL;
    int result = query ? sqlite3_prepare_v2(database->connection, query, -1, &statement, NULL)
                       : SQLITE_NOMEM;
    if (result == SQLITE_OK) {
        scan.width = (size_t)sqlite3_column_count(statement);
        scan.reader = tr_row_reader_new(statement, text_columns,
                                        database->recording->builder->options->json.threads > 1);
    }
    if (!scan.reader)
        end_scan(&scan, result == SQLITE_OK ? SQLITE_NOMEM : result);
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
    struct tr_scan scan = start_scan(
        database, "sqlite_master",
        "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0", UINT64_MAX);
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

static struct tr_str take_column(struct tr_str *columns) {
    struct tr_str name = tr_str_take(columns, ' ');
    return tr_str_after(name, tr_str_starts_with(name, "$"));
}

/* Bit i is set if the table stores the i-th of the columns. One that it computes does not count. */
static uint64_t stored_columns(struct tr_database *database, const char *table,
                               const char *columns) {
    char *query = sqlite3_mprintf("PRAGMA table_info(\"%w\")", table);
    struct tr_scan scan = start_scan(database, table, query, UINT64_MAX);
    uint64_t stored = 0;
    while (tr_next_row(&scan)) {
        const char *name = tr_text_at(&scan, 1).data;
        struct tr_str rest = tr_str_of(columns);
        for (uint64_t bit = 1; rest.size; bit <<= 1)
            stored |= tr_str_is_nocase(take_column(&rest), name) ? bit : 0;
    }
    sqlite3_free(query);
    return stored;
}

struct tr_scan tr_scan_table(struct tr_database *database, const char *table, const char *columns) {
    if (database->error->code || !tr_has_table(database, table))
        return (struct tr_scan){.database = database, .table = table};
    uint64_t stored = stored_columns(database, table, columns), texts = 0, bit = 1;
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "SELECT ");
    for (struct tr_str rest = tr_str_of(columns); rest.size; bit <<= 1) {
        texts |= tr_str_starts_with(rest, "$") ? bit : 0;
        struct tr_str name = take_column(&rest);
        sqlite3_str_appendf(text, stored & bit ? "\"%.*s\"" : "NULL", TR_STR_ARGS(name));
        sqlite3_str_appendall(text, rest.size ? ", " : "");
    }
    sqlite3_str_appendf(text, " FROM \"%w\" NOT INDEXED", table);
    char *query = sqlite3_str_finish(text);
    struct tr_scan scan = start_scan(database, table, query, texts);
    sqlite3_free(query);
    return scan;
}

/* SQLITE_ROW if it moved to one. */
static int advance(struct tr_scan *scan) {
    while (!scan->batch || scan->row_end == scan->batch->cells.count) {
        if (scan->batch && scan->batch->result != SQLITE_ROW)
            return scan->batch->result;
        scan->batch = tr_next_batch(scan->reader);
        scan->row_end = 0;
    }
    scan->row = scan->batch->cells.items + scan->row_end;
    scan->row_end += scan->width;
    return ++scan->rows > scan->database->file->size / SMALLEST_ROW ? SQLITE_CORRUPT : SQLITE_ROW;
}

bool tr_next_row(struct tr_scan *scan) {
    struct tr_database *database = scan->database;
    if (!scan->reader)
        return false;
    int result =
        tr_recording_goes_on(database->recording, database->error) ? advance(scan) : SQLITE_DONE;
    if (result != SQLITE_ROW)
        end_scan(scan, result);
    return result == SQLITE_ROW;
}

struct tr_str tr_text_at(const struct tr_scan *scan, int column) {
    uint32_t size;
    if (scan->row[column] == TR_ABSENT)
        return TR_STR("");
    const char *stored = scan->batch->texts.items + scan->row[column];
    memcpy(&size, stored, sizeof size);
    return (struct tr_str){stored + sizeof size, size};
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
