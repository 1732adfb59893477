/* The gzip container: members, their headers, and the ways in which a file ends badly. */
#include "inflater.h"
#include "tracer/io/stream.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    INPUT_SIZE = 128 << 10
};
enum {
    HAS_HEADER_CRC = 2,
    HAS_EXTRA = 4,
    HAS_NAME = 8,
    HAS_COMMENT = 16
};

struct gzip_stream {
    struct tr_stream stream, *under;
    struct tr_inflater *inflater;
    struct tr_str input; /* not yet inflated */
    uint64_t offset;     /* of the end of `input` in the compressed bytes */
    /* Zeros inflate to plausible text, so those at the end of a read are held back until
     * something else follows them. */
    uint64_t held_zeros, zeros_due;
    struct tr_str after_zeros;
    bool in_member, ended;
    char *buffer; /* of INPUT_SIZE */
};

static const char zeros[4096];

/* False at the end of the file, where only `held_zeros` are left. */
static bool refill(struct gzip_stream *self, struct tr_error *fault) {
    while (!self->zeros_due && !self->after_zeros.size) {
        size_t got = self->under->read(self->under, self->buffer, INPUT_SIZE, fault);
        if (!got)
            return false;
        size_t size = got;
        while (size && !self->buffer[size - 1])
            size--;
        if (size) {
            self->zeros_due = self->held_zeros;
            self->held_zeros = 0;
            self->after_zeros = (struct tr_str){self->buffer, size};
        }
        self->held_zeros += got - size;
    }
    if (self->zeros_due) {
        self->input = (struct tr_str){zeros, TR_MIN(self->zeros_due, sizeof zeros)};
        self->zeros_due -= self->input.size;
    } else {
        self->input = self->after_zeros;
        self->after_zeros.size = 0;
    }
    self->offset += self->input.size;
    return true;
}

static int next_byte(struct gzip_stream *self, struct tr_error *fault) {
    if (!self->input.size && !refill(self, fault))
        return -1;
    int byte = (unsigned char)self->input.data[0];
    self->input = tr_str_after(self->input, 1);
    return byte;
}

static void skip_bytes(struct gzip_stream *self, int count, struct tr_error *fault) {
    while (count-- > 0 && next_byte(self, fault) >= 0) {
    }
}

static void skip_text(struct gzip_stream *self, struct tr_error *fault) {
    while (next_byte(self, fault) > 0) {
    }
}

static void stop(struct gzip_stream *self, const char *what, struct tr_error *fault) {
    tr_fail(fault, TR_DAMAGED, "%s at compressed byte %" PRIu64, what,
            self->offset - self->input.size);
    self->ended = true;
}

/* A header that is cut short shows as a cut member. */
static void start_member(struct gzip_stream *self, struct tr_error *fault) {
    int first;
    do { /* tapes and some copy tools pad a file with zeros */
        first = next_byte(self, fault);
    } while (first == 0);
    self->ended = first < 0;
    if (self->ended)
        return;
    int second = next_byte(self, fault), method = next_byte(self, fault);
    if (first != 0x1f || (second >= 0 && second != 0x8b) || (method >= 0 && method != 8)) {
        stop(self, "other bytes follow the gzip data", fault);
        return;
    }
    int flags = next_byte(self, fault);
    skip_bytes(self, 6, fault);
    if (flags & HAS_EXTRA) {
        int low = next_byte(self, fault);
        skip_bytes(self, low + 256 * next_byte(self, fault), fault);
    }
    if (flags & HAS_NAME)
        skip_text(self, fault);
    if (flags & HAS_COMMENT)
        skip_text(self, fault);
    if (flags & HAS_HEADER_CRC)
        skip_bytes(self, 2, fault);
    tr_inflater_reset(self->inflater);
    self->in_member = true;
}

/* A whole member may end in zeros, in its trailer. Zeros that give more text are a hole. */
static void finish_with_zeros(struct gzip_stream *self, struct tr_error *fault) {
    struct tr_str tail = {zeros, TR_MIN(self->held_zeros, sizeof zeros)};
    char text;
    size_t size = 1;
    self->ended = true;
    if (tr_inflate(self->inflater, &tail, &text, &size) != TR_INFLATE_END || size)
        stop(self, "the gzip data is cut short", fault);
}

static size_t inflate_some(struct gzip_stream *self, char *to, size_t size,
                           struct tr_error *fault) {
    bool more_input = self->input.size || refill(self, fault);
    switch (tr_inflate(self->inflater, &self->input, to, &size)) {
    case TR_INFLATE_MORE:
        if (!size && !more_input)
            finish_with_zeros(self, fault);
        break;
    case TR_INFLATE_END:
        self->in_member = false;
        break;
    case TR_INFLATE_BAD_DATA:
        stop(self, "the gzip data is corrupt", fault);
        break;
    case TR_INFLATE_BAD_CHECKSUM:
        tr_fail(fault, TR_DAMAGED, "the gzip checksum is wrong, so any figure may be");
        self->in_member = false;
        break;
    case TR_INFLATE_NO_MEMORY:
        self->ended = !tr_out_of_memory(fault);
        break;
    }
    return size;
}

static size_t read_gzip(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault) {
    struct gzip_stream *self = (struct gzip_stream *)stream;
    size_t got = 0;
    while (!got && !self->ended) {
        if (self->in_member)
            got = inflate_some(self, to, size, fault);
        else
            start_member(self, fault);
    }
    return got;
}

static void close_gzip(struct tr_stream *stream) {
    struct gzip_stream *self = (struct gzip_stream *)stream;
    self->under->close(self->under);
    tr_inflater_free(self->inflater);
    free(self->buffer);
    free(self);
}

struct tr_stream *tr_gzip_stream(struct tr_stream *under) {
    struct gzip_stream *self = tr_stream_wrapper_new(under, sizeof *self);
    if (!self)
        return NULL;
    self->stream = (struct tr_stream){read_gzip, close_gzip};
    self->under = under;
    self->input = TR_STR("");
    self->inflater = tr_inflater_new();
    self->buffer = malloc(INPUT_SIZE);
    if (self->inflater && self->buffer)
        return &self->stream;
    close_gzip(&self->stream);
    return NULL;
}
