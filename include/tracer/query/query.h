/* Runs SQL over a study's tables, and saves them. A build without SQLite has none of this. */
#ifndef TRACER_QUERY_QUERY_H
#define TRACER_QUERY_QUERY_H

#include "tracer/base/error.h"
#include "tracer/model/query_result.h"
#include "tracer/query/tables.h"

/* Fails with TR_USAGE and SQLite's message unless the text is one query that only reads. It needs
 * no trace. Adds what the query's columns need to `needs`. */
bool tr_check_query(const char *sql, unsigned *needs, struct tr_error *error);
/* Free the result either way. */
bool tr_run_query(struct tr_study *study, const char *sql, struct tr_query_result *result,
                  struct tr_error *error);

enum {
    TR_NEEDS_OF_ALL_COLUMNS = TR_NEED_STACKS | TR_NEED_DETAILS | TR_NEED_MEMORY
};

/* The file appears whole or not at all. */
bool tr_save_database(struct tr_study *study, const char *path, struct tr_error *error);
/* Runs the query on such a file, and says whether its trace was partial. */
bool tr_query_database(const char *path, const char *sql, struct tr_query_result *result,
                       bool *is_partial, struct tr_error *error);

#endif
