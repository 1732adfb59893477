/* The tables as an indexed SQLite file. */
#include "connection.h"
#include "tracer/io/output.h"
#include "tracer/model/saved_database.h"

#include <errno.h>

#define PREFIX "study_"

enum {
    STEPS_BETWEEN_CHECKS = 100000
};

/* The file is renamed only once it is whole, so it needs no journal. */
static void write_script(struct tr_buf *sql, const struct tr_study *study) {
    tr_buf_printf(sql,
                  "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
                  "PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN;"
                  "CREATE TABLE about(tracer_version TEXT, events INTEGER, is_partial INTEGER);"
                  "INSERT INTO about VALUES ('" TRACER_VERSION "', %llu, %d);",
                  TR_DATABASE_ID, TR_DATABASE_VERSION, (unsigned long long)study->trace.events,
                  study->trace.partial);
    for (const struct tr_query_table *table = tr_query_tables; table->name; table++) {
        tr_buf_printf(sql, "CREATE TABLE %s", table->name);
        tr_append_column_list(sql, table, "INTEGER PRIMARY KEY");
        tr_buf_printf(sql, "; INSERT INTO %s SELECT * FROM " PREFIX "%s;", table->name,
                      table->name);
        for (const struct tr_query_column *column = table->columns; column->name; column++) {
            if (column->is_indexed)
                tr_buf_printf(sql, "CREATE INDEX %s_by_%s ON %s(%s);", table->name, column->name,
                              table->name, column->name);
        }
    }
    tr_buf_puts(sql, "PRAGMA analysis_limit = 1000; ANALYZE; COMMIT");
    tr_buf_putc(sql, '\0');
}

static int is_interrupted(void *output) {
    return tr_is_interrupted(&((struct tr_output *)output)->held_signals);
}

static int errno_for(sqlite3 *connection, int result) {
    return result == SQLITE_NOMEM                           ? ENOMEM
           : result == SQLITE_FULL                          ? ENOSPC
           : result == SQLITE_INTERRUPT                     ? EINTR
           : connection && sqlite3_system_errno(connection) ? sqlite3_system_errno(connection)
                                                            : EIO;
}

static void fill(struct tr_study *study, struct tr_output *output) {
    struct tr_query_model model = {.study = study};
    struct tr_buf sql = {0};
    sqlite3 *connection = NULL;
    char *path = realpath(output->temporary, NULL); /* SQLite gives "file:" a meaning */
    write_script(&sql, study);
    int result =
        !path || sql.failed
            ? SQLITE_NOMEM
            : sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    result = result ? result : tr_expose_tables(connection, &model, PREFIX);
    if (!result) {
        sqlite3_progress_handler(connection, STEPS_BETWEEN_CHECKS, is_interrupted, output);
        result = sqlite3_exec(connection, sql.items, NULL, NULL, NULL);
    }
    output->failure = result ? errno_for(connection, result) : 0;
    sqlite3_close(connection);
    tr_query_model_free(&model);
    tr_buf_free(&sql);
    free(path);
}

bool tr_save_database(struct tr_study *study, const char *path, struct tr_error *error) {
    struct tr_output output;
    if (!tr_output_open(&output, path, error))
        return false;
    if (output.temporary)
        fill(study, &output);
    else
        output.failure = ESPIPE;
    return tr_output_close(&output, error);
}
