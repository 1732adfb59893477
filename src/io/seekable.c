#include "tracer/io/seekable.h"

#include "tracer/base/buf.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BLOCK = 128 << 10,
    PAGE = 4096
};

static bool create_copy(struct tr_seekable *file, const char *folder, struct tr_error *error) {
    struct tr_buf path = {0};
    tr_buf_printf(&path, "%s/tracer-XXXXXX", folder);
    tr_buf_putc(&path, '\0');
    file->descriptor = path.failed ? -1 : mkostemp(path.items, O_CLOEXEC);
    bool done = file->descriptor >= 0 && unlink(path.items) == 0;
    if (path.failed)
        tr_out_of_memory(error);
    tr_buf_free(&path);
    return done;
}

static bool append(struct tr_seekable *file, struct tr_str bytes) {
    while (bytes.size) {
        ssize_t written = write(file->descriptor, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = tr_str_after(bytes, (size_t)TR_MAX(written, 0));
        file->size += (uint64_t)TR_MAX(written, 0);
    }
    return true;
}

static bool copy_stream(struct tr_seekable *file, struct tr_stream *stream,
                        struct tr_error *error) {
    const char *given = getenv("TMPDIR"), *folder = given && *given ? given : "/tmp";
    bool done = create_copy(file, folder, error);
    for (size_t got = BLOCK; done && got == BLOCK;) {
        got = tr_stream_fill(stream, file->buffer.items, BLOCK, &file->fault);
        done = append(file, (struct tr_str){file->buffer.items, got});
    }
    if (!done)
        return tr_fail(error, TR_IO,
                       "cannot unpack it into %s: %s; set TMPDIR to a folder with room, or pass "
                       "the unpacked file",
                       folder, strerror(errno));
    return !file->fault.code || file->fault.code == TR_DAMAGED ||
           tr_fail(error, file->fault.code, "%s", file->fault.message);
}

bool tr_seekable_open(struct tr_seekable *file, struct tr_source *source, struct tr_error *error) {
    *file = (struct tr_seekable){.descriptor = -1, .is_copy = !tr_source_splits(source)};
    if (!file->is_copy) {
        file->descriptor = source->file.descriptor;
        file->size = source->file.size;
        file->progress = source->file.progress;
    }
    bool done = (TR_RESERVE(&file->buffer, BLOCK) || tr_out_of_memory(error)) &&
                (!file->is_copy || copy_stream(file, source->stream, error));
    if (!done)
        tr_seekable_close(file);
    return done;
}

static void fail(struct tr_seekable *file, enum tr_code code, const char *reason) {
    file->fault.code = TR_OK; /* damage to the packing would hide it */
    tr_fail(&file->fault, code, "cannot read: %s", reason);
}

/* It reads far ahead only while the reads go on through the file. */
static void refill(struct tr_seekable *file, uint64_t offset, size_t size) {
    bool goes_on = offset - file->buffer_offset <= file->buffer.count + PAGE;
    size_t ahead = goes_on ? TR_MIN(2 * file->buffer.count + PAGE, (size_t)BLOCK) : PAGE,
           wanted = (size_t)TR_MIN(TR_MAX(size, ahead), file->size - offset);
    file->buffer.count = 0;
    file->buffer_offset = offset;
    if (!TR_RESERVE(&file->buffer, wanted)) {
        fail(file, TR_NO_MEMORY, "out of memory");
        return;
    }
    while (file->buffer.count < wanted) {
        ssize_t got = pread(file->descriptor, file->buffer.items + file->buffer.count,
                            wanted - file->buffer.count, (off_t)(offset + file->buffer.count));
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0) {
            fail(file, TR_IO, got ? strerror(errno) : "the file shrank while it was read");
            return;
        }
        file->buffer.count += (size_t)got;
    }
    uint64_t fresh = TR_MIN(wanted, file->size - file->counted);
    if (file->progress && fresh)
        file->progress->advance(file->progress, fresh, file->size);
    file->counted += fresh;
}

struct tr_str tr_seekable_read(struct tr_seekable *file, uint64_t offset, size_t size) {
    if (offset >= file->size)
        return TR_STR("");
    size = (size_t)TR_MIN(size, file->size - offset);
    if (offset < file->buffer_offset || offset + size > file->buffer_offset + file->buffer.count)
        refill(file, offset, size);
    size_t skipped = (size_t)(offset - file->buffer_offset);
    return (struct tr_str){file->buffer.items + skipped,
                           TR_MIN(size, file->buffer.count - skipped)};
}

void tr_seekable_close(struct tr_seekable *file) {
    if (file->is_copy && file->descriptor >= 0)
        close(file->descriptor);
    free(file->buffer.items);
}
