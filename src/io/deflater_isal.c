#include "deflater.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

struct tr_deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
};

struct tr_deflater *tr_deflater_new(void) {
    return calloc(1, sizeof(struct tr_deflater));
}

void tr_deflater_free(struct tr_deflater *deflater) {
    free(deflater);
}

size_t tr_deflate_block(struct tr_deflater *deflater, struct tr_str text, char *to, size_t room,
                        uint32_t *crc) {
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)text.data;
    stream->avail_in = (uint32_t)text.size;
    stream->next_out = (uint8_t *)to;
    stream->avail_out = (uint32_t)room;
    *crc = crc32_gzip_refl(0, stream->next_in, text.size);
    return isal_deflate_stateless(stream) == COMP_OK ? room - stream->avail_out : 0;
}
