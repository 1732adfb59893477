/* Sorting and searching. The functions sort row indexes and leave the rows where they are. */
#ifndef TRACER_BASE_SORT_H
#define TRACER_BASE_SORT_H

#include "tracer/base/common.h"

#include <stdlib.h>

/* Sorts the items of a TR_VEC themselves, by an order without ties. */
#define TR_SORT_ITEMS(vec, order, context)                                                         \
    ((vec).count                                                                                   \
         ? qsort_r((vec).items, (vec).count, sizeof *(vec).items, order, (void *)(context))        \
         : (void)0)

typedef int (*tr_row_order)(const void *context, uint32_t a, uint32_t b);

/* Stable, and linear on the nearly sorted rows that traces hold. False when memory ran out. */
bool tr_sort(uint32_t *rows, size_t count, tr_row_order order, const void *context);
/* The same, for rows that are sorted already within each `run` of them. */
bool tr_merge_runs(uint32_t *rows, size_t count, size_t run, tr_row_order order,
                   const void *context);

/* The indexes 0 to count - 1, sorted. The caller frees them. NULL when memory ran out. */
uint32_t *tr_sorted_indexes(size_t count, tr_row_order order, const void *context);

/* Binary search. Moves the variable `at` forward to the first index under `end` at which
 * `is_before`, an expression of `at`, is false, or else to `end`. */
#define TR_BISECT(at, end, is_before)                                                              \
    do {                                                                                           \
        size_t low_ = (at);                                                                        \
        for (size_t high_ = (end); low_ < high_;) {                                                \
            (at) = low_ + (high_ - low_) / 2;                                                      \
            if (is_before)                                                                         \
                low_ = (at) + 1;                                                                   \
            else                                                                                   \
                high_ = (at);                                                                      \
        }                                                                                          \
        (at) = low_;                                                                               \
    } while (0)

/* The same over all indexes under `count`, where `at` starts as a guess of at most `count`. It is
 * quickest if the guess is near. */
#define TR_BISECT_NEAR(at, count, is_before)                                                       \
    do {                                                                                           \
        size_t from_ = (at), to_ = from_;                                                          \
        for (size_t step_ = 1; from_ && ((at) = from_ - 1, !(is_before)); step_ *= 2)              \
            from_ -= TR_MIN(step_, from_);                                                         \
        for (size_t step_ = 1; to_ < (count) && ((at) = to_, (is_before)); step_ *= 2)             \
            to_ += TR_MIN(step_, (count)-to_);                                                     \
        (at) = from_;                                                                              \
        TR_BISECT(at, to_, is_before);                                                             \
    } while (0)

#endif
