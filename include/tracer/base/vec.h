/* A growing array. A zeroed one is empty; `free(vec.items)` releases it. */
#ifndef TRACER_BASE_VEC_H
#define TRACER_BASE_VEC_H

#include "tracer/base/common.h"

#include <stdlib.h>

#define TR_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Both are false when memory ran out, and then leave the array as it was. */
#define TR_RESERVE(vec, more)                                                                      \
    ((vec)->capacity - (vec)->count >= (more) ||                                                   \
     ((vec)->items = tr_vec_grow((vec)->items, &(vec)->capacity, (vec)->count + (more),            \
                                 sizeof *(vec)->items),                                            \
      (vec)->capacity - (vec)->count >= (more)))
#define TR_PUSH(vec, item) (TR_RESERVE(vec, 1) && ((vec)->items[(vec)->count++] = (item), true))

/* Returns the larger block, or `items` with `*capacity` unchanged. */
void *tr_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Gives back the room that an array will not need, if it can. */
#define TR_TRIM(vec)                                                                               \
    ((vec)->items = tr_vec_trim((vec)->items, &(vec)->capacity, (vec)->count, sizeof *(vec)->items))
void *tr_vec_trim(void *items, size_t *capacity, size_t count, size_t item_size);

/* The first huge page of a large array that no item has reached yet, or NULL. */
#define TR_PAGE_AHEAD(vec)                                                                         \
    tr_page_ahead((vec).items, (vec).count * sizeof *(vec).items,                                  \
                  (vec).capacity * sizeof *(vec).items)
void *tr_page_ahead(void *items, size_t used, size_t size);
/* Has the kernel map it now. That changes no byte, so the array may have moved meanwhile. */
void tr_map_page(void *page);

/* A zeroed array, also for a count of 0. NULL means that memory ran out. */
void *tr_array_new(size_t count, size_t item_size);
/* An array of row indexes, each TR_NONE. */
uint32_t *tr_indexes_new(size_t count);

typedef TR_VEC(uint32_t) tr_indexes;

#endif
