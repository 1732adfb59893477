#include "rows.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    BATCHES = 16, /* enough to step on while the caller waits for fresh pages */
    BATCH_CELLS = 1 << 14,
    BATCH_TEXT = 1 << 17
};

struct tr_row_reader {
    sqlite3_stmt *statement;
    uint64_t text_columns;
    struct tr_row_batch batches[BATCHES];
    size_t taken; /* by the caller */
    bool may_use_thread, has_thread;
    pthread_t thread;
    sem_t empty, full;
    atomic_bool stops;
};

/* SQLite gives 0 for all that is no number, so only then is the type worth asking for. */
static int64_t number_of(sqlite3_stmt *statement, int column) {
    int64_t number = sqlite3_column_int64(statement, column);
    return number || sqlite3_column_type(statement, column) <= SQLITE_FLOAT ? number : INT64_MIN;
}

static int64_t add_text(struct tr_row_batch *batch, sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (!text) {
        batch->texts.failed |= sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM;
        return INT64_MIN;
    }
    size_t place = batch->texts.count;
    uint32_t size = (uint32_t)sqlite3_column_bytes(statement, column);
    tr_buf_append(&batch->texts, (struct tr_str){(const char *)&size, sizeof size});
    tr_buf_append(&batch->texts, (struct tr_str){text, size + (size_t)1});
    return (int64_t)place;
}

static void fill(const struct tr_row_reader *reader, struct tr_row_batch *batch) {
    sqlite3_stmt *statement = reader->statement;
    int width = sqlite3_column_count(statement);
    batch->cells.count = batch->texts.count = 0;
    while (batch->cells.count < BATCH_CELLS && batch->texts.count < BATCH_TEXT &&
           (batch->result = sqlite3_step(statement)) == SQLITE_ROW) {
        bool has_room = TR_RESERVE(&batch->cells, (size_t)width);
        for (int column = 0; has_room && column < width; column++)
            batch->cells.items[batch->cells.count++] = reader->text_columns >> column & 1
                                                           ? add_text(batch, statement, column)
                                                           : number_of(statement, column);
        if (!has_room || batch->texts.failed) {
            batch->cells.count = 0;
            batch->result = SQLITE_NOMEM;
            return;
        }
    }
}

static void wait_for(sem_t *batches) {
    while (sem_wait(batches) != 0 && errno == EINTR)
        continue;
}

static void *fill_batches(void *context) {
    struct tr_row_reader *reader = context;
    for (size_t i = 1, goes_on = true; goes_on; i++) {
        wait_for(&reader->empty);
        if (reader->stops)
            break;
        fill(reader, &reader->batches[i % BATCHES]);
        goes_on = reader->batches[i % BATCHES].result == SQLITE_ROW;
        sem_post(&reader->full);
    }
    return NULL;
}

struct tr_row_reader *tr_row_reader_new(sqlite3_stmt *statement, uint64_t text_columns,
                                        bool may_use_thread) {
    struct tr_row_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        sqlite3_finalize(statement);
        return NULL;
    }
    reader->statement = statement;
    reader->text_columns = text_columns;
    reader->may_use_thread = may_use_thread;
    sem_init(&reader->empty, 0, BATCHES - 1);
    sem_init(&reader->full, 0, 0);
    return reader;
}

const struct tr_row_batch *tr_next_batch(struct tr_row_reader *reader) {
    if (reader->has_thread) {
        sem_post(&reader->empty);
        wait_for(&reader->full);
        return &reader->batches[reader->taken++ % BATCHES];
    }
    fill(reader, reader->batches);
    if (!reader->taken++ && reader->may_use_thread && reader->batches->result == SQLITE_ROW)
        reader->has_thread = pthread_create(&reader->thread, NULL, fill_batches, reader) == 0;
    return reader->batches;
}

void tr_row_reader_free(struct tr_row_reader *reader) {
    if (!reader)
        return;
    if (reader->has_thread) {
        reader->stops = true;
        sem_post(&reader->empty);
        pthread_join(reader->thread, NULL);
    }
    for (size_t i = 0; i < BATCHES; i++) {
        free(reader->batches[i].cells.items);
        tr_buf_free(&reader->batches[i].texts);
    }
    sem_destroy(&reader->empty);
    sem_destroy(&reader->full);
    sqlite3_finalize(reader->statement);
    free(reader);
}
