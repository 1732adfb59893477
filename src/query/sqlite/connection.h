/* A SQLite connection whose tables are a study's. Nothing is copied. */
#ifndef TRACER_QUERY_SQLITE_CONNECTION_H
#define TRACER_QUERY_SQLITE_CONNECTION_H

#include "tracer/base/buf.h"
#include "tracer/query/query.h"

#include <sqlite3.h>

/* Makes each table readable under its name after `prefix`. Gives SQLite's result. */
int tr_expose_tables(sqlite3 *connection, struct tr_query_model *model, const char *prefix);
/* "(id INTEGER, name TEXT, ...)", with `id_type` for the first type. */
void tr_append_column_list(struct tr_buf *to, const struct tr_query_table *table,
                           const char *id_type);

#endif
