#include "tracer/base/vec.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    HUGE_PAGES_FROM = 2 * HUGE_PAGE,
    MALLOC_HEADER = 64
};

/* Faulting in the event tables page by page costs more than filling them. */
static void prefer_huge_pages(void *block, size_t size) {
    if (block && size >= HUGE_PAGES_FROM) {
        size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - into_page, size + into_page, MADV_HUGEPAGE);
    }
}

void *tr_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    enum {
        FEW_ITEMS = 4096
    };
    size_t more = *capacity < FEW_ITEMS ? *capacity : *capacity / 2;
    size_t count = TR_MAX(needed, *capacity + more + 16), size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return items;
    /* The kernel aligns a mapping of whole huge pages, which then survive being moved. */
    if (size >= HUGE_PAGES_FROM)
        size = ((size + MALLOC_HEADER) / HUGE_PAGE + 1) * HUGE_PAGE - MALLOC_HEADER;
    void *grown = realloc(items, size);
    if (!grown)
        return items;
    prefer_huge_pages(grown, size);
    *capacity = size / item_size;
    return grown;
}

void *tr_vec_trim(void *items, size_t *capacity, size_t count, size_t item_size) {
    void *trimmed = count && count < *capacity ? realloc(items, count * item_size) : NULL;
    *capacity = trimmed ? count : *capacity;
    return trimmed ? trimmed : items;
}

void *tr_page_ahead(void *items, size_t used, size_t size) {
    size_t ahead = used + HUGE_PAGE - ((uintptr_t)items + used) % HUGE_PAGE;
    return size >= HUGE_PAGES_FROM && ahead + HUGE_PAGE <= size ? (char *)items + ahead : NULL;
}

void tr_map_page(void *page) {
#ifdef MADV_POPULATE_WRITE
    madvise(page, HUGE_PAGE, MADV_POPULATE_WRITE);
#else
    (void)page;
#endif
}

void *tr_array_new(size_t count, size_t item_size) {
    void *items = calloc(count ? count : 1, item_size);
    prefer_huge_pages(items, count * item_size);
    return items;
}

uint32_t *tr_indexes_new(size_t count) {
    uint32_t *indexes = tr_array_new(count, sizeof *indexes);
    if (indexes)
        memset(indexes, 0xff, count * sizeof *indexes);
    return indexes;
}
