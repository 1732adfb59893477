#include "tracer/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LAYERS = 8
};

static bool starts_gzip(struct tr_str head) {
    return tr_str_starts_with(head, "\x1f\x8b");
}

/* A frame of data, or one of the 16 kinds that are skipped. pzstd starts with such a frame. */
static bool starts_zstd(struct tr_str head) {
    return tr_str_starts_with(head, "\x28\xb5\x2f\xfd") ||
           (head.size && (head.data[0] & 0xf0) == 0x50 &&
            tr_str_starts_with(tr_str_after(head, 1), "\x2a\x4d\x18"));
}

static const struct packing {
    const char *name; /* each of its stream's faults has this word */
    const char *suffix, *warning_code;
    bool (*starts)(struct tr_str head);
    struct tr_stream *(*unpack)(struct tr_stream *under);
} packings[] = {
    {"gzip", ".gz", "bad_gzip", starts_gzip, tr_gzip_stream},
    {"zstd", ".zst", "bad_zstd", starts_zstd, tr_zstd_stream},
};

static const struct packing *packing_of(struct tr_str head) {
    for (size_t i = 0; i < TR_COUNT(packings); i++) {
        if (packings[i].starts(head))
            return &packings[i];
    }
    return NULL;
}

bool tr_is_packed(struct tr_str head) {
    return packing_of(head) != NULL;
}

struct tr_str tr_without_packing_suffixes(struct tr_str name) {
    for (size_t before = 0; before != name.size;) {
        before = name.size;
        for (size_t i = 0; i < TR_COUNT(packings); i++)
            name.size -=
                tr_str_ends_with(name, packings[i].suffix) ? strlen(packings[i].suffix) : 0;
    }
    return name;
}

const char *tr_damage_code(const struct tr_error *fault) {
    size_t i = TR_COUNT(packings) - 1;
    while (i && !strstr(fault->message, packings[i].name))
        i--;
    return packings[i].warning_code;
}

/* JSON starts with ASCII, so UTF-16 shows in its zeros even without a byte order mark. It takes
 * four characters, since the header of an AI Engine packet can look like two. */
static bool is_utf16(struct tr_str head, bool big_endian) {
    if (tr_str_starts_with(head, big_endian ? "\xfe\xff" : "\xff\xfe"))
        return true;
    const char *high = head.data + !big_endian, *low = head.data + big_endian;
    bool is_ascii = head.size >= 4;
    for (size_t i = 0; i < 8 && i + 1 < head.size; i += 2)
        is_ascii &= !high[i] && low[i];
    return is_ascii;
}

static bool decode(struct tr_source *source, struct tr_stream *bytes, struct tr_error *error) {
    struct tr_stream *stream = tr_peek_stream(bytes, &source->head);
    for (int layer = 0; stream && layer < MOST_LAYERS; layer++) {
        const struct packing *packing = packing_of(source->head);
        if (!packing)
            break;
        struct tr_stopwatch *watch = source->file.stopwatch;
        stream = packing->unpack(tr_timed_stream(stream, watch, TR_INFLATING, -1));
        stream = tr_peek_stream(tr_timed_stream(stream, watch, TR_INFLATING, 1), &source->head);
        source->decoded = true;
    }
    if (stream && (is_utf16(source->head, true) || is_utf16(source->head, false))) {
        bool big_endian = is_utf16(source->head, true);
        stream = tr_peek_stream(tr_utf16_stream(stream, big_endian), &source->head);
        source->decoded = true;
    }
    source->stream = stream;
    if (stream)
        return true;
    tr_source_close(source);
    return tr_out_of_memory(error);
}

bool tr_source_open(struct tr_source *source, const char *path, struct tr_error *error) {
    return tr_source_open_watched(source, path, NULL, NULL, error);
}

bool tr_source_open_watched(struct tr_source *source, const char *path,
                            struct tr_progress *progress, struct tr_stopwatch *stopwatch,
                            struct tr_error *error) {
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return tr_fail(error, TR_IO, "cannot open: %s", strerror(errno));
    *source = (struct tr_source){
        .path = strcmp(path, "-") ? path : NULL,
        .file = {.descriptor = descriptor, .progress = progress, .stopwatch = stopwatch}};
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        lseek(descriptor, 0, SEEK_CUR) == 0) {
        source->file.seekable = true;
        source->file.size = (uint64_t)status.st_size;
    }
    return decode(source, tr_file_stream(&source->file, 0), error);
}

bool tr_source_open_memory(struct tr_source *source, struct tr_str bytes, struct tr_error *error) {
    *source = (struct tr_source){.file = {.descriptor = -1}};
    return decode(source, tr_memory_stream(bytes), error);
}

void tr_source_close(struct tr_source *source) {
    if (source->stream)
        source->stream->close(source->stream);
    if (source->file.descriptor >= 0)
        close(source->file.descriptor);
    *source = (struct tr_source){.file = {.descriptor = -1}};
}
