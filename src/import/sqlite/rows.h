/* A query's rows, in batches. Past the first batch, a thread of its own steps through the query
 * while the caller works on the rows before. */
#ifndef TRACER_IMPORT_SQLITE_ROWS_H
#define TRACER_IMPORT_SQLITE_ROWS_H

#include "tracer/base/buf.h"
#include "tracer/base/vec.h"

#include <sqlite3.h>

/* A row is a cell for each column. That of a text is its place in `texts`. */
struct tr_row_batch {
    TR_VEC(int64_t) cells; /* INT64_MIN for null, and for what should be a number and is none */
    struct tr_buf texts;   /* each after its size as a uint32_t, and before a NUL */
    int result;            /* SQLITE_ROW if more follow */
};

struct tr_row_reader;

/* Takes the statement, even if it fails with NULL. Bit i of `text_columns` says that column i is a
 * text. Nothing else may use the connection until it is freed. */
struct tr_row_reader *tr_row_reader_new(sqlite3_stmt *statement, uint64_t text_columns,
                                        bool may_use_thread);
/* It lasts until the next call, which may be made only after SQLITE_ROW. */
const struct tr_row_batch *tr_next_batch(struct tr_row_reader *reader);
void tr_row_reader_free(struct tr_row_reader *reader);

#endif
