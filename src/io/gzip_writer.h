/* Packs text as one gzip member, on several threads. The bytes do not depend on their number. */
#ifndef TRACER_IO_GZIP_WRITER_H
#define TRACER_IO_GZIP_WRITER_H

#include "tracer/base/buf.h"

enum {
    TR_GZIP_BATCH = 4 << 20 /* this much text at a time keeps the threads busy */
};

struct tr_gzip_writer *tr_gzip_writer_new(unsigned threads);
/* Also takes NULL. */
void tr_gzip_writer_free(struct tr_gzip_writer *writer);
/* Gives the file's next bytes, which last until the next call. False when memory ran out. */
bool tr_gzip_pack(struct tr_gzip_writer *writer, struct tr_str text, bool is_last,
                  struct tr_str *packed);

#endif
