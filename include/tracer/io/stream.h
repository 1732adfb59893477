/* Byte streams that stack: a file, then any layers of gzip and zstd, then UTF-16. */
#ifndef TRACER_IO_STREAM_H
#define TRACER_IO_STREAM_H

#include "tracer/base/error.h"
#include "tracer/base/stopwatch.h"
#include "tracer/base/str.h"

struct tr_stream {
    /* Returns the number of bytes read, and 0 only at the end. A stream that ends early says why
     * in `fault`, possibly along with its last bytes. */
    size_t (*read)(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault);
    /* Also closes the stream underneath. */
    void (*close)(struct tr_stream *stream);
};

/* Told how many more bytes of the file were read, from any reading thread. */
struct tr_progress {
    void (*advance)(struct tr_progress *progress, uint64_t bytes, uint64_t file_size);
    /* Takes back what was shown, and counts anew: toward `total` bytes, or if that is 0 toward the
     * size of the one file. */
    void (*restart)(struct tr_progress *progress, uint64_t total);
};

struct tr_file {
    int descriptor;
    bool seekable;
    uint64_t size;                  /* 0 unless seekable */
    struct tr_progress *progress;   /* may be NULL */
    struct tr_stopwatch *stopwatch; /* may be NULL */
};

/* The constructors return NULL when memory ran out. Those that take a stream own it from then
 * on, even when they fail, and pass a NULL through. */

/* Reads from `offset`, which is 0 unless the file is seekable. The file stays open. */
struct tr_stream *tr_file_stream(const struct tr_file *file, uint64_t offset);
/* Borrows `bytes`. */
struct tr_stream *tr_memory_stream(struct tr_str bytes);
/* Shows the first bytes in `head`, which lives as long as the stream, without using them up. */
struct tr_stream *tr_peek_stream(struct tr_stream *under, struct tr_str *head);
/* Charges the time of each read to a stage, as tr_charge_stage does. */
struct tr_stream *tr_timed_stream(struct tr_stream *under, struct tr_stopwatch *watch,
                                  enum tr_stage stage, int sign);
/* Inflates any number of gzip members. */
struct tr_stream *tr_gzip_stream(struct tr_stream *under);
/* Decodes any number of zstd frames. */
struct tr_stream *tr_zstd_stream(struct tr_stream *under);
/* Turns UTF-16 into UTF-8. */
struct tr_stream *tr_utf16_stream(struct tr_stream *under, bool big_endian);

/* Reads until `size` bytes are there or the stream ends. */
size_t tr_stream_fill(struct tr_stream *stream, char *to, size_t size, struct tr_error *fault);
/* Zeroed memory for a stream that wraps `under`; closes `under` if there is none. */
void *tr_stream_wrapper_new(struct tr_stream *under, size_t size);
/* "ISA-L" or "zlib". */
const char *tr_inflater_name(void);

#endif
