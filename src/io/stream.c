#include "tracer/io/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 8 << 10
};

size_t tr_stream_fill(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    size_t filled = 0;
    while (filled < size) {
        size_t got = stream->read(stream, to + filled, size - filled, fault);
        if (!got)
            break;
        filled += got;
    }
    return filled;
}

void *tr_stream_wrapper_new(struct tr_stream *under, size_t size) {
    void *wrapper = under ? calloc(1, size) : NULL;
    if (under && !wrapper)
        under->close(under);
    return wrapper;
}

static void close_leaf(struct tr_stream *stream) {
    free(stream);
}

struct timed_stream {
    struct tr_stream stream, *under;
    struct tr_stopwatch *watch;
    enum tr_stage stage;
    int sign;
};

static size_t read_timed(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    struct timed_stream *self = (struct timed_stream *)stream;
    struct tr_times start = tr_thread_times();
    size = self->under->read(self->under, to, size, fault);
    tr_charge_stage(self->watch, self->stage, start, self->sign);
    return size;
}

static void close_timed(struct tr_stream *stream) {
    struct timed_stream *self = (struct timed_stream *)stream;
    self->under->close(self->under);
    free(self);
}

struct tr_stream *tr_timed_stream(struct tr_stream *under, struct tr_stopwatch *watch,
                                  enum tr_stage stage, int sign) {
    if (!watch)
        return under;
    struct timed_stream *self = tr_stream_wrapper_new(under, sizeof *self);
    if (self)
        *self = (struct timed_stream){{read_timed, close_timed}, under, watch, stage, sign};
    return (struct tr_stream *)self;
}

struct file_stream {
    struct tr_stream stream;
    struct tr_file file;
    uint64_t offset;
    bool ended;
};

static size_t read_file(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    struct file_stream *self = (struct file_stream *)stream;
    const struct tr_file *file = &self->file;
    if (self->ended)
        return 0;
    ssize_t got;
    do {
        got = file->seekable ? pread(file->descriptor, to, size, (off_t)self->offset)
                             : read(file->descriptor, to, size);
    } while (got < 0 && errno == EINTR);
    if (got < 0)
        tr_fail(fault, TR_IO, "cannot read: %s", strerror(errno));
    self->ended = got <= 0;
    if (self->ended)
        return 0;
    self->offset += (uint64_t)got;
    if (file->progress)
        file->progress->advance(file->progress, (uint64_t)got, file->size);
    return (size_t)got;
}

struct tr_stream *tr_file_stream(const struct tr_file *file, uint64_t offset) {
    struct file_stream *self = malloc(sizeof *self);
    if (self)
        *self = (struct file_stream){{read_file, close_leaf}, *file, offset, false};
    return tr_timed_stream((struct tr_stream *)self, file->stopwatch, TR_READING, 1);
}

static size_t take(struct tr_str *from, char *to, size_t size) {
    size = TR_MIN(size, from->size);
    if (size) {
        memcpy(to, from->data, size);
        *from = tr_str_after(*from, size);
    }
    return size;
}

struct memory_stream {
    struct tr_stream stream;
    struct tr_str left;
};

static size_t read_memory(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    (void)fault;
    return take(&((struct memory_stream *)stream)->left, to, size);
}

struct tr_stream *tr_memory_stream(struct tr_str bytes) {
    struct memory_stream *self = malloc(sizeof *self);
    if (self)
        *self = (struct memory_stream){{read_memory, close_leaf}, bytes};
    return (struct tr_stream *)self;
}

struct peek_stream {
    struct tr_stream stream, *under;
    struct tr_str left;
    struct tr_error fault; /* met while peeking, and kept for the reader */
    char head[HEAD_SIZE];
};

static size_t read_peeked(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    struct peek_stream *self = (struct peek_stream *)stream;
    if (self->left.size)
        return take(&self->left, to, size);
    if (self->fault.code)
        tr_fail(fault, self->fault.code, "%s", self->fault.message);
    return self->under->read(self->under, to, size, fault);
}

static void close_peeked(struct tr_stream *stream) {
    struct peek_stream *self = (struct peek_stream *)stream;
    self->under->close(self->under);
    free(self);
}

struct tr_stream *tr_peek_stream(struct tr_stream *under, struct tr_str *head) {
    struct peek_stream *self = tr_stream_wrapper_new(under, sizeof *self);
    if (!self)
        return NULL;
    self->stream = (struct tr_stream){read_peeked, close_peeked};
    self->under = under;
    size_t size = tr_stream_fill(under, self->head, sizeof self->head, &self->fault);
    *head = self->left = (struct tr_str){self->head, size};
    return &self->stream;
}
