#include "tracer/base/page_mapper.h"

#include "tracer/base/vec.h"

static void *map_pages(void *context) {
    struct tr_page_mapper *mapper = context;
    while (!mapper->stops) {
        sem_wait(&mapper->requests);
        for (size_t i = 0; i < TR_MAPPED_TABLES; i++) {
            void *page = atomic_exchange(&mapper->wanted[i], NULL);
            if (page)
                tr_map_page(page);
        }
    }
    return NULL;
}

void tr_map_ahead(struct tr_page_mapper *mapper, void *const pages[TR_MAPPED_TABLES]) {
    for (size_t i = 0; i < TR_MAPPED_TABLES; i++) {
        if (!pages[i] || pages[i] == mapper->last_asked[i])
            continue;
        mapper->wanted[i] = mapper->last_asked[i] = pages[i];
        mapper->has_started =
            mapper->has_started || (sem_init(&mapper->requests, 0, 0) == 0 &&
                                    pthread_create(&mapper->thread, NULL, map_pages, mapper) == 0);
        if (mapper->has_started)
            sem_post(&mapper->requests);
    }
}

void tr_page_mapper_stop(struct tr_page_mapper *mapper) {
    if (!mapper->has_started)
        return;
    mapper->stops = true;
    sem_post(&mapper->requests);
    pthread_join(mapper->thread, NULL);
    sem_destroy(&mapper->requests);
    mapper->has_started = false;
}
