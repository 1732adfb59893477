#include "gzip_writer.h"

#include "deflater.h"
#include "tracer/base/parallel.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    BLOCKS = 8,
    /* A batch ends after an event, so it is a little over its size. */
    BLOCK_SIZE = TR_GZIP_BATCH / BLOCKS + (8 << 10),
    BLOCK_ROOM = BLOCK_SIZE + BLOCK_SIZE / 8
};

struct block {
    struct tr_deflater *deflater;
    struct tr_str text;
    char *packed;
    size_t size;
    uint32_t crc;
};

struct tr_gzip_writer {
    unsigned threads;
    bool has_header;
    uint32_t crc, size; /* of all the text, as the trailer holds them */
    struct tr_buf bytes;
    struct block blocks[BLOCKS];
};

struct tr_gzip_writer *tr_gzip_writer_new(unsigned threads) {
    struct tr_gzip_writer *writer = calloc(1, sizeof *writer);
    if (writer)
        writer->threads = threads;
    return writer;
}

void tr_gzip_writer_free(struct tr_gzip_writer *writer) {
    if (!writer)
        return;
    for (size_t i = 0; i < BLOCKS; i++) {
        tr_deflater_free(writer->blocks[i].deflater);
        free(writer->blocks[i].packed);
    }
    tr_buf_free(&writer->bytes);
    free(writer);
}

static bool pack_block(void *blocks, size_t index) {
    struct block *block = (struct block *)blocks + index;
    block->size =
        tr_deflate_block(block->deflater, block->text, block->packed, BLOCK_ROOM, &block->crc);
    return true;
}

/* Takes from the front of `text`. */
static bool pack_batch(struct tr_gzip_writer *writer, struct tr_str *text) {
    size_t count = 0;
    for (; count < BLOCKS && text->size; count++) {
        struct block *block = &writer->blocks[count];
        block->deflater = block->deflater ? block->deflater : tr_deflater_new();
        block->packed = block->packed ? block->packed : malloc(BLOCK_ROOM);
        if (!block->deflater || !block->packed)
            return false;
        block->text = (struct tr_str){text->data, TR_MIN(text->size, (size_t)BLOCK_SIZE)};
        *text = tr_str_after(*text, block->text.size);
    }
    tr_run_each(count, writer->threads, pack_block, writer->blocks);
    for (const struct block *block = writer->blocks; block < writer->blocks + count; block++) {
        if (!block->size)
            return false;
        tr_buf_append(&writer->bytes, (struct tr_str){block->packed, block->size});
        writer->crc = (uint32_t)crc32_combine(writer->crc, block->crc, (z_off_t)block->text.size);
        writer->size += (uint32_t)block->text.size;
    }
    return true;
}

static void append_little_endian(struct tr_buf *to, uint32_t number) {
    for (unsigned shift = 0; shift < 32; shift += 8)
        tr_buf_putc(to, (char)(number >> shift));
}

bool tr_gzip_pack(struct tr_gzip_writer *writer, struct tr_str text, bool is_last,
                  struct tr_str *packed) {
    const struct tr_str header = TR_STR("\x1f\x8b\x08\0\0\0\0\0\x04\x03"),
                        empty_last_block = TR_STR("\x03\0");
    writer->bytes.count = 0;
    if (!writer->has_header)
        tr_buf_append(&writer->bytes, header);
    writer->has_header = true;
    while (text.size) {
        if (!pack_batch(writer, &text))
            return false;
    }
    if (is_last) {
        tr_buf_append(&writer->bytes, empty_last_block);
        append_little_endian(&writer->bytes, writer->crc);
        append_little_endian(&writer->bytes, writer->size);
    }
    *packed = tr_buf_text(&writer->bytes);
    return !writer->bytes.failed;
}
