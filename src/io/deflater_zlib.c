#include "deflater.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    MEMORY_LEVEL = 8
};

struct tr_deflater {
    z_stream stream;
};

struct tr_deflater *tr_deflater_new(void) {
    struct tr_deflater *deflater = calloc(1, sizeof *deflater);
    if (deflater && deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS,
                                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return deflater;
    free(deflater);
    return NULL;
}

void tr_deflater_free(struct tr_deflater *deflater) {
    if (deflater)
        deflateEnd(&deflater->stream);
    free(deflater);
}

size_t tr_deflate_block(struct tr_deflater *deflater, struct tr_str text, char *to, size_t room,
                        uint32_t *crc) {
    z_stream *stream = &deflater->stream;
    deflateReset(stream);
    stream->next_in = (Bytef *)text.data;
    stream->avail_in = (uInt)text.size;
    stream->next_out = (Bytef *)to;
    stream->avail_out = (uInt)room;
    *crc = (uint32_t)crc32(0, stream->next_in, stream->avail_in);
    return deflate(stream, Z_SYNC_FLUSH) == Z_OK && stream->avail_out ? room - stream->avail_out
                                                                      : 0;
}
