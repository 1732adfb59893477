/* Deflates blocks that stand alone, with the library that the build chose. */
#ifndef TRACER_IO_DEFLATER_H
#define TRACER_IO_DEFLATER_H

#include "tracer/base/str.h"

struct tr_deflater;

struct tr_deflater *tr_deflater_new(void);
/* Also takes NULL. */
void tr_deflater_free(struct tr_deflater *deflater);
/* The result ends on a whole byte and does not end the stream, so blocks can be joined. Returns its
 * size, or 0 if `room` is too small. Sets `crc` to the CRC-32 of the text. */
size_t tr_deflate_block(struct tr_deflater *deflater, struct tr_str text, char *to, size_t room,
                        uint32_t *crc);

#endif
