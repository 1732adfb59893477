/* Reads records on several threads. Each takes the next part of the text, guesses
 * where its first record starts, and reads on. It then waits for its turn: if the part before
 * ended exactly at the guess, its records count; otherwise it reads again from the true place. */
#include "records.h"

#include "tracer/base/await.h"
#include "tracer/base/parallel.h"

#define NO_GUESS UINT64_MAX
/* Parsing takes up to twice the time of inflating, which more threads could only wait for. */
enum {
    MOST_SPOOL_THREADS = 4
};

struct split {
    struct tr_json_reader *whole;
    uint64_t start;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t turn_changed;
    uint64_t parts_taken, turn;
    uint64_t position; /* where the parts before `turn` ended */
    enum tr_records_end end;
};

struct worker {
    struct split *split;
    struct tr_json_reader reader;
    struct tr_error error;
};

/* Moves to the first `{` that follows `},`, or in JSON Lines `}`. */
static uint64_t guess_start(struct tr_json_reader *reader, uint64_t stop_offset) {
    char last = 0, before_last = 0;
    while (tr_reader_offset(reader) < stop_offset && tr_reader_skip_space(reader) &&
           !tr_reader_at_end(reader)) {
        if (*reader->window.at == '{' &&
            ((last == ',' && before_last == '}') || (reader->in_lines && last == '}')))
            return tr_reader_offset(reader);
        before_last = last;
        last = *reader->window.at++;
    }
    return NO_GUESS;
}

static void reset(struct worker *worker) {
    worker->reader.handler->clear(worker->reader.part);
    worker->reader.defects = (struct tr_defects){0};
    worker->error.code = TR_OK;
}

/* False if the array ended in an earlier part. */
static bool wait_for_turn(struct split *split, uint64_t part) {
    pthread_mutex_lock(&split->lock);
    bool has_chores = split->whole->spool != NULL;
    for (unsigned tries = 0; split->turn != part && split->end == TR_RECORDS_PAUSED;) {
        if (has_chores) {
            pthread_mutex_unlock(&split->lock);
            has_chores = tr_spool_fill_ahead(split->whole->spool, true);
            pthread_mutex_lock(&split->lock);
        } else {
            tr_await(&split->turn_changed, &split->lock, &tries);
        }
    }
    bool wanted = split->end == TR_RECORDS_PAUSED;
    pthread_mutex_unlock(&split->lock);
    return wanted;
}

static void finish_turn(struct worker *worker, enum tr_records_end end) {
    struct split *split = worker->split;
    struct tr_json_reader *whole = split->whole;
    if (end == TR_RECORDS_FAILED)
        tr_fail(whole->error, worker->error.code, "%s", worker->error.message);
    else if (!whole->handler->join(whole->part, worker->reader.part, whole->error))
        end = TR_RECORDS_FAILED;
    tr_defects_merge(&whole->defects, &worker->reader.defects);
    pthread_mutex_lock(&split->lock);
    split->position = tr_reader_offset(&worker->reader);
    split->end = end;
    split->turn++;
    pthread_cond_broadcast(&split->turn_changed);
    pthread_mutex_unlock(&split->lock);
}

static bool read_next_part(struct worker *worker) {
    struct split *split = worker->split;
    struct tr_json_reader *reader = &worker->reader;
    reset(worker); /* which may be slow, so no other thread waits for it yet */
    if (reader->spool)
        tr_spool_fill_ahead(reader->spool, false);
    pthread_mutex_lock(&split->lock);
    uint64_t part = split->parts_taken++;
    pthread_mutex_unlock(&split->lock);
    uint64_t from = split->start + part * reader->options->part_size;
    uint64_t to = from + reader->options->part_size, guess = NO_GUESS;

    if (tr_reader_seek(reader, from, true))
        guess = part ? guess_start(reader, to) : from;
    enum tr_records_end end = guess == NO_GUESS ? TR_RECORDS_FAILED : tr_read_records(reader, to);
    if (!wait_for_turn(split, part))
        return false;
    if (guess != split->position || end == TR_RECORDS_FAILED) {
        reset(worker);
        end = tr_reader_seek(reader, split->position, false) ? tr_read_records(reader, to)
                                                             : TR_RECORDS_FAILED;
    }
    if (reader->spool && end == TR_RECORDS_PAUSED)
        tr_spool_release(reader->spool, to);
    finish_turn(worker, end);
    return end == TR_RECORDS_PAUSED;
}

static bool work(void *workers, size_t index) {
    while (read_next_part((struct worker *)workers + index)) {
    }
    return false;
}

static bool prepare(struct worker *worker, struct split *split) {
    const struct tr_json_reader *whole = split->whole;
    worker->split = split;
    worker->reader = (struct tr_json_reader){.options = whole->options,
                                             .landmarks = whole->landmarks,
                                             .handler = whole->handler,
                                             .part = whole->handler->fork(whole->part),
                                             .error = &worker->error,
                                             .source = whole->source,
                                             .spool = whole->spool,
                                             .in_lines = whole->in_lines,
                                             .lexer = whole->lexer};
    return worker->reader.part != NULL;
}

/* Returns how many threads are worth starting, or 0 when memory ran out. */
static size_t share_source(struct tr_json_reader *reader) {
    const struct tr_json_options *options = reader->options;
    if (tr_source_splits(reader->source))
        return TR_MIN(options->threads, reader->source->file.size / options->part_size + 1);
    /* The reader whose turn it is may stop a doubled window behind the newest text. */
    size_t most_held = 2 * options->value_limit + (MOST_SPOOL_THREADS + 4) * options->part_size;
    reader->spool = tr_spool_new(&reader->window, options->part_size, most_held);
    return reader->spool ? TR_MIN(options->threads, (unsigned)MOST_SPOOL_THREADS) : 0;
}

enum tr_records_end tr_read_records_split(struct tr_json_reader *reader) {
    uint64_t start = tr_reader_offset(reader);
    struct split split = {.whole = reader, .start = start, .position = start};
    size_t wanted = share_source(reader);
    struct worker *workers = tr_array_new(wanted, sizeof *workers);
    size_t count = 0;
    while (workers && count < wanted && prepare(&workers[count], &split))
        count++;
    if (count && count == wanted) {
        pthread_mutex_init(&split.lock, NULL);
        pthread_cond_init(&split.turn_changed, NULL);
        tr_run_each(count, (unsigned)count, work, workers);
        pthread_cond_destroy(&split.turn_changed);
        pthread_mutex_destroy(&split.lock);
    } else {
        tr_out_of_memory(reader->error);
        split.end = TR_RECORDS_FAILED;
    }
    for (size_t i = 0; i < count; i++) {
        reader->handler->release(workers[i].reader.part);
        tr_reader_close(&workers[i].reader);
    }
    free(workers);
    if (split.end == TR_RECORDS_FAILED || !tr_reader_seek(reader, split.position, false))
        return TR_RECORDS_FAILED;
    return split.end;
}
