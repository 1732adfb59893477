/* A thread that maps a growing table's next page before a reader on another thread reaches it. In a
 * virtual machine, page faults can take as long as the reading. A zeroed one has not started. */
#ifndef TRACER_BASE_PAGE_MAPPER_H
#define TRACER_BASE_PAGE_MAPPER_H

#include "tracer/base/common.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    TR_MAPPED_TABLES = 4
};

struct tr_page_mapper {
    pthread_t thread;
    sem_t requests;
    bool has_started;
    atomic_bool stops;
    _Atomic(void *) wanted[TR_MAPPED_TABLES];
    void *last_asked[TR_MAPPED_TABLES];
};

/* Takes what TR_PAGE_AHEAD gives for each table. Without a thread, the reader maps its own pages.
 */
void tr_map_ahead(struct tr_page_mapper *mapper, void *const pages[TR_MAPPED_TABLES]);
void tr_page_mapper_stop(struct tr_page_mapper *mapper);

#endif
