/* Lets several threads read one stream, each from its own offset.
 *
 * Inflating cannot be split, so one thread at a time does it, a few chunks ahead of those that
 * parse. It goes on for as long as they keep up, and parses too when they do not. So no core idles,
 * whether inflating or parsing is the slower job. */
#ifndef TRACER_IO_SPOOL_H
#define TRACER_IO_SPOOL_H

#include "tracer/io/window.h"

/* Takes over from `window`, which may then be closed, and borrows its stream. At most about
 * `most_held` bytes are kept behind the newest. NULL when memory ran out. */
struct tr_spool *tr_spool_new(const struct tr_window *window, size_t chunk_size, size_t most_held);
/* Opens a window at `offset`. One that is `speculative` fails instead of reading past the next
 * chunk, so that a wrong guess cannot push out text that is still needed. */
bool tr_spool_open(struct tr_spool *spool, struct tr_window *window, uint64_t offset,
                   bool speculative);
/* Inflates ahead if little is there and no other thread is at it. A thread that `is_idle` does so
 * sooner, and only one chunk. True if it inflated any. */
bool tr_spool_fill_ahead(struct tr_spool *spool, bool is_idle);
/* No window will be opened before `offset` any more. */
void tr_spool_release(struct tr_spool *spool, uint64_t offset);
/* After its windows are closed. Also takes NULL. */
void tr_spool_free(struct tr_spool *spool);

#endif
