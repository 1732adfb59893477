/* One statement that only reads, from its text to its rows. */
#include "connection.h"

#include <math.h>

struct session {
    sqlite3 *connection;
    sqlite3_stmt *statement;
    struct tr_query_model model;
    unsigned needs;
    bool was_denied;
    struct tr_error *error;
};

static unsigned need_of(const char *table_name, const char *column_name) {
    for (const struct tr_query_table *table = tr_query_tables; table->name; table++) {
        if (sqlite3_stricmp(table->name, table_name) != 0)
            continue;
        const struct tr_query_column *column = table->columns;
        while (column->name && sqlite3_stricmp(column->name, column_name) != 0)
            column++;
        return table->need | column->need;
    }
    return 0;
}

/* SQLite asks to update its schema when it first connects a table. That statement is its own, and
 * it refuses the same from a user. */
static int authorize(void *argument, int action, const char *first, const char *second,
                     const char *database, const char *view) {
    struct session *session = argument;
    (void)database, (void)view;
    if (action == SQLITE_READ)
        session->needs |= need_of(first, second);
    bool is_allowed = action == SQLITE_SELECT || action == SQLITE_READ ||
                      action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE ||
                      (action == SQLITE_UPDATE && strcmp(first, "sqlite_master") == 0);
    session->was_denied |= !is_allowed;
    return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

static bool check(struct session *session, int result) {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    if (result == SQLITE_NOMEM)
        return tr_out_of_memory(session->error);
    bool is_file = result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_IOERR ||
                   result == SQLITE_CANTOPEN || result == SQLITE_BUSY;
    const char *message = sqlite3_errmsg(session->connection);
    if (is_file)
        return tr_fail(session->error, TR_DAMAGED, "%s", message);
    return tr_fail(session->error, TR_USAGE, "the query failed: %s%s", message,
                   session->was_denied ? "; a query may only read"
                   : strncmp(message, "no such ", 8) == 0
                       ? "; --tables lists the tables and columns"
                       : "");
}

/* Sorting would spill to temporary files, so it is kept in memory. */
static bool open_session(struct session *session, const char *path, int flags) {
    if (!check(session,
               sqlite3_open_v2(path, &session->connection, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        return false;
    sqlite3 *connection = session->connection;
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    return check(session, sqlite3_exec(connection, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL));
}

static bool open_study(struct session *session) {
    return open_session(session, ":memory:", SQLITE_OPEN_READWRITE) &&
           check(session, tr_expose_tables(session->connection, &session->model, ""));
}

static bool prepare(struct session *session, const char *sql) {
    sqlite3_stmt *second = NULL;
    sqlite3_set_authorizer(session->connection, authorize, session);
    if (!check(session,
               sqlite3_prepare_v2(session->connection, sql, -1, &session->statement, &sql)) ||
        !check(session, sqlite3_prepare_v2(session->connection, sql, -1, &second, NULL)))
        return false;
    const char *problem =
        !session->statement ? "is empty"
        : second            ? "has several statements; join them with WITH"
        : !sqlite3_stmt_readonly(session->statement) || !sqlite3_column_count(session->statement)
            ? "may only read"
        : sqlite3_column_count(session->statement) > TR_MOST_RESULT_COLUMNS
            ? "has more than the limit of 63 columns"
            : NULL;
    sqlite3_finalize(second);
    return !problem || tr_fail(session->error, TR_USAGE, "the query %s", problem);
}

/* They become the keys of objects, so a repeated one gets its place: "name", "name_3". */
static bool name_columns(struct session *session, struct tr_query_result *result) {
    struct tr_buf name = {0};
    for (int i = 0; !name.failed && i < sqlite3_column_count(session->statement); i++) {
        const char *given = sqlite3_column_name(session->statement, i);
        name.count = 0;
        tr_buf_puts(&name, given ? given : "");
        name.failed |= !given;
        while (!name.failed && tr_pool_intern(&result->names, tr_buf_text(&name)) <= (uint32_t)i) {
            tr_buf_printf(&name, "_%d", i + 1);
            name.failed |= result->names.failed;
        }
    }
    bool done = !name.failed;
    tr_buf_free(&name);
    return done;
}

/* JSON has no blobs or infinities, so they become text: hexadecimal digits, and "Inf". */
static bool add_cell(sqlite3_stmt *statement, int column, struct tr_buf *scratch,
                     struct tr_query_result *result) {
    int type = sqlite3_column_type(statement, column);
    struct tr_result_cell cell = {0};
    if (type == SQLITE_INTEGER) {
        cell = (struct tr_result_cell){TR_INTEGER_RESULT,
                                       .integer = sqlite3_column_int64(statement, column)};
    } else if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(statement, column))) {
        cell = (struct tr_result_cell){TR_REAL_RESULT,
                                       .real = sqlite3_column_double(statement, column)};
    } else if (type != SQLITE_NULL) {
        const unsigned char *bytes = sqlite3_column_text(statement, column);
        struct tr_str text = {(const char *)bytes, (size_t)sqlite3_column_bytes(statement, column)};
        if (!bytes && type != SQLITE_BLOB)
            return false;
        scratch->count = 0;
        for (size_t i = 0; bytes && type == SQLITE_BLOB && i < text.size; i++)
            tr_buf_printf(scratch, "%02X", bytes[i]);
        text = type == SQLITE_BLOB ? tr_buf_text(scratch) : text;
        cell =
            (struct tr_result_cell){TR_TEXT_RESULT, .text = tr_pool_intern(&result->texts, text)};
    }
    result->types[column] = TR_MAX(result->types[column], cell.type);
    return TR_PUSH(&result->cells, cell) && !result->texts.failed && !scratch->failed;
}

static bool collect(struct session *session, struct tr_query_result *result) {
    struct tr_buf scratch = {0};
    int step = name_columns(session, result) ? SQLITE_ROW : SQLITE_NOMEM;
    while (step == SQLITE_ROW && (step = sqlite3_step(session->statement)) == SQLITE_ROW) {
        for (int i = 0; step == SQLITE_ROW && i < (int)result->names.texts.count; i++)
            step = add_cell(session->statement, i, &scratch, result) ? step : SQLITE_NOMEM;
    }
    tr_buf_free(&scratch);
    return check(session, session->model.failed ? SQLITE_NOMEM : step);
}

static bool end_session(struct session *session, bool done) {
    sqlite3_finalize(session->statement);
    sqlite3_close(session->connection);
    tr_query_model_free(&session->model);
    return done;
}

bool tr_check_query(const char *sql, unsigned *needs, struct tr_error *error) {
    struct tr_study empty = {0};
    struct session session = {.model.study = &empty, .error = error};
    bool done = open_study(&session) && prepare(&session, sql);
    *needs |= session.needs;
    return end_session(&session, done);
}

bool tr_run_query(struct tr_study *study, const char *sql, struct tr_query_result *result,
                  struct tr_error *error) {
    struct session session = {.model.study = study, .error = error};
    return end_session(&session,
                       open_study(&session) && prepare(&session, sql) && collect(&session, result));
}

static bool read_about(struct session *session, bool *is_partial) {
    sqlite3_stmt *about = NULL;
    int result = sqlite3_prepare_v2(
        session->connection, "SELECT user_version, is_partial FROM pragma_user_version, about", -1,
        &about, NULL);
    result = result ? result : sqlite3_step(about);
    bool is_newer = result == SQLITE_ROW && sqlite3_column_int(about, 0) > TR_DATABASE_VERSION;
    *is_partial = result == SQLITE_ROW && sqlite3_column_int(about, 1);
    bool done = check(session, result == SQLITE_ERROR ? SQLITE_CORRUPT : result);
    sqlite3_finalize(about);
    return done && (!is_newer || tr_fail(session->error, TR_UNSUPPORTED,
                                         "a later version of tracer saved this database"));
}

bool tr_query_database(const char *path, const char *sql, struct tr_query_result *result,
                       bool *is_partial, struct tr_error *error) {
    struct session session = {.error = error};
    char *whole_path = realpath(path, NULL); /* SQLite gives "file:" a meaning */
    bool done = (whole_path || tr_out_of_memory(error)) &&
                open_session(&session, whole_path, SQLITE_OPEN_READONLY) &&
                read_about(&session, is_partial) && prepare(&session, sql) &&
                collect(&session, result);
    free(whole_path);
    return end_session(&session, done) || error->code == TR_USAGE ? done
                                                                  : tr_error_name_file(error, path);
}
