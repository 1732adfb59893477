#include "tracer/io/spool.h"

#include "tracer/base/await.h"
#include <stdlib.h>

/* A window that leaves its chunk usually wants only the rest of one event. */
enum {
    COPY_BLOCK_SIZE = 16 << 10,
    /* Chunks past the last that was asked for: a thread starts to fill under the first number, and
     * stops at the second. */
    FEWEST_AHEAD = 6,
    MOST_AHEAD = 12
};

struct chunk {
    struct chunk *next;
    uint64_t offset;
    size_t size;
    size_t users; /* the list counts as one */
    char data[];
};

struct tr_spool {
    size_t chunk_size, most_held;
    /* For the thread that is filling. */
    struct tr_stream *stream;
    struct tr_buf inherited;
    size_t inherited_used;
    struct tr_error fault; /* others read it once `ended` is set */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t filled;
    struct chunk *oldest, *newest, *spare;
    uint64_t end_offset, wanted_offset; /* the second is the furthest that was asked for */
    bool filling, ended;
};

struct tr_spool *tr_spool_new(const struct tr_window *window, size_t chunk_size, size_t most_held) {
    struct tr_spool *spool = malloc(sizeof *spool);
    if (!spool)
        return NULL;
    *spool = (struct tr_spool){.chunk_size = chunk_size,
                               .most_held = most_held + MOST_AHEAD * chunk_size,
                               .stream = window->stream,
                               .fault = window->fault,
                               .end_offset = tr_window_offset(window, window->at)};
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->filled, NULL);
    tr_buf_append(&spool->inherited, tr_str_between(window->at, window->end));
    if (!spool->inherited.failed)
        return spool;
    tr_spool_free(spool);
    return NULL;
}

static void fill(struct tr_spool *spool, struct chunk *chunk) {
    size_t size = TR_MIN(spool->inherited.count - spool->inherited_used, spool->chunk_size);
    memcpy(chunk->data, tr_buf_text(&spool->inherited).data + spool->inherited_used, size);
    spool->inherited_used += size;
    size +=
        tr_stream_fill(spool->stream, chunk->data + size, spool->chunk_size - size, &spool->fault);
    memset(chunk->data + size, 0, TR_PADDING);
    *chunk = (struct chunk){.offset = spool->end_offset, .size = size, .users = 1};
}

/* This and the next two run under the lock. */
static void let_go(struct tr_spool *spool, struct chunk *chunk) {
    if (chunk && --chunk->users == 0) {
        chunk->next = spool->spare;
        spool->spare = chunk;
    }
}

static void drop_before(struct tr_spool *spool, uint64_t offset) {
    while (spool->oldest != spool->newest &&
           spool->oldest->offset + spool->oldest->size <= offset) {
        struct chunk *chunk = spool->oldest;
        spool->oldest = chunk->next;
        let_go(spool, chunk);
    }
}

static void add_chunk(struct tr_spool *spool) {
    struct chunk *chunk = spool->spare;
    spool->spare = chunk ? chunk->next : NULL;
    spool->filling = true;
    pthread_mutex_unlock(&spool->lock);
    chunk = chunk ? chunk : malloc(sizeof *chunk + spool->chunk_size + TR_PADDING);
    if (chunk) {
        fill(spool, chunk);
    } else {
        spool->fault.code = TR_OK;
        tr_out_of_memory(&spool->fault);
    }
    pthread_mutex_lock(&spool->lock);
    spool->filling = false;
    spool->ended = !chunk || chunk->size < spool->chunk_size;
    if (chunk) {
        *(spool->newest ? &spool->newest->next : &spool->oldest) = chunk;
        spool->newest = chunk;
        spool->end_offset += chunk->size;
        drop_before(spool, spool->end_offset - TR_MIN(spool->end_offset, spool->most_held));
    }
    pthread_cond_broadcast(&spool->filled);
}

static bool may_fill(const struct tr_spool *spool, size_t chunks_ahead) {
    return !spool->filling && !spool->ended &&
           spool->end_offset < spool->wanted_offset + chunks_ahead * spool->chunk_size;
}

bool tr_spool_fill_ahead(struct tr_spool *spool, bool is_idle) {
    pthread_mutex_lock(&spool->lock);
    bool fills = may_fill(spool, is_idle ? MOST_AHEAD : FEWEST_AHEAD);
    for (bool more = fills; more; more = !is_idle && may_fill(spool, MOST_AHEAD))
        add_chunk(spool);
    pthread_mutex_unlock(&spool->lock);
    return fills;
}

struct spool_stream {
    struct tr_stream stream;
    struct tr_spool *spool;
    struct chunk *viewed; /* the window's first text lies in it */
    uint64_t offset, stop_offset;
};

/* The chunk that holds `offset`, for the caller to let go; NULL if there is none. */
static struct chunk *take_chunk(struct tr_spool *spool, uint64_t offset, struct tr_error *fault) {
    pthread_mutex_lock(&spool->lock);
    spool->wanted_offset = TR_MAX(spool->wanted_offset, offset);
    for (unsigned tries = 0; offset >= spool->end_offset && !spool->ended;) {
        if (spool->filling)
            tr_await(&spool->filled, &spool->lock, &tries);
        else
            add_chunk(spool);
    }
    struct chunk *chunk = spool->oldest;
    while (chunk && offset - chunk->offset >= chunk->size)
        chunk = chunk->next;
    if (chunk)
        chunk->users++;
    else if (offset < spool->end_offset)
        tr_fail(fault, TR_LIMIT, "the text is no longer held");
    else if (spool->fault.code)
        tr_fail(fault, spool->fault.code, "%s", spool->fault.message);
    pthread_mutex_unlock(&spool->lock);
    return chunk;
}

static void return_chunk(struct tr_spool *spool, struct chunk *chunk) {
    pthread_mutex_lock(&spool->lock);
    let_go(spool, chunk);
    pthread_mutex_unlock(&spool->lock);
}

static struct tr_str text_from(const struct chunk *chunk, uint64_t offset) {
    return tr_str_after((struct tr_str){chunk->data, chunk->size}, offset - chunk->offset);
}

static size_t read_spool(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    struct spool_stream *self = (struct spool_stream *)stream;
    if (self->offset >= self->stop_offset) {
        tr_fail(fault, TR_LIMIT, "a speculative read went too far");
        return 0;
    }
    struct chunk *chunk = take_chunk(self->spool, self->offset, fault);
    if (!chunk)
        return 0;
    struct tr_str text = text_from(chunk, self->offset);
    size = TR_MIN(size, text.size);
    memcpy(to, text.data, size);
    self->offset += size;
    return_chunk(self->spool, chunk);
    return size;
}

static void close_spool(struct tr_stream *stream) {
    struct spool_stream *self = (struct spool_stream *)stream;
    return_chunk(self->spool, self->viewed);
    free(self);
}

bool tr_spool_open(struct tr_spool *spool, struct tr_window *window, uint64_t offset,
                   bool speculative) {
    struct spool_stream *self = malloc(sizeof *self);
    if (self)
        *self = (struct spool_stream){{read_spool, close_spool},
                                      spool,
                                      NULL,
                                      offset,
                                      speculative ? offset + 2 * spool->chunk_size : UINT64_MAX};
    size_t block_size = TR_MIN(spool->chunk_size / 4 + 1, (size_t)COPY_BLOCK_SIZE);
    if (!tr_window_adopt(window, (struct tr_stream *)self, offset, block_size) || !self)
        return false;
    self->viewed = take_chunk(spool, offset, &window->fault);
    if (self->viewed) {
        struct tr_str text = text_from(self->viewed, offset);
        window->at = text.data;
        window->end = text.data + text.size;
        window->end_offset = self->offset += text.size;
    }
    return true;
}

void tr_spool_release(struct tr_spool *spool, uint64_t offset) {
    pthread_mutex_lock(&spool->lock);
    drop_before(spool, offset);
    pthread_mutex_unlock(&spool->lock);
}

static void free_chunks(struct chunk *chunk) {
    while (chunk) {
        struct chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

void tr_spool_free(struct tr_spool *spool) {
    if (!spool)
        return;
    free_chunks(spool->oldest);
    free_chunks(spool->spare);
    tr_buf_free(&spool->inherited);
    pthread_cond_destroy(&spool->filled);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}
