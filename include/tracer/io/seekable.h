/* A source's bytes at any offset, for formats that cannot be read from front to back. */
#ifndef TRACER_IO_SEEKABLE_H
#define TRACER_IO_SEEKABLE_H

#include "tracer/base/vec.h"
#include "tracer/io/source.h"

struct tr_seekable {
    int descriptor;
    bool is_copy;
    uint64_t size;
    struct tr_error fault; /* TR_DAMAGED if the packing ended early; else why a read failed */
    TR_VEC(char) buffer;
    uint64_t buffer_offset;
    struct tr_progress *progress; /* may be NULL */
    uint64_t counted;             /* bytes, toward the progress */
};

/* A packed file or a pipe is first copied to a temporary file that has no name. After a failure
 * there is nothing to close. */
bool tr_seekable_open(struct tr_seekable *file, struct tr_source *source, struct tr_error *error);
/* Fewer than `size` bytes at the file's end, or if `fault` says so. They last until the next call.
 */
struct tr_str tr_seekable_read(struct tr_seekable *file, uint64_t offset, size_t size);
void tr_seekable_close(struct tr_seekable *file);

#endif
