/* Remembers how the events open that a command has no use for. Such an event then costs one
 * comparison and the search for its end. */
#ifndef TRACER_IMPORT_CHROME_PASSED_OVER_H
#define TRACER_IMPORT_CHROME_PASSED_OVER_H

#include "tracer/base/str.h"

enum {
    TR_LONGEST_PREFIX = 112,
    TR_PREFIXES = 6
};

/* An event's text, up to the value that shows that it is not needed. */
struct tr_prefix {
    uint64_t tail; /* its last 8 bytes, where prefixes differ */
    uint32_t size, category;
    uint32_t search_from; /* an offset outside any string */
    uint8_t role;
    char phase;
    uint64_t uses;
    char text[TR_LONGEST_PREFIX];
};

/* A zeroed one is empty. */
struct tr_prefixes {
    struct tr_prefix items[TR_PREFIXES]; /* the most used first */
    size_t count;
};

/* `text` is padded. NULL if it starts with none of them. */
TR_ALWAYS_INLINE struct tr_prefix *tr_find_prefix(struct tr_prefixes *prefixes, const char *text) {
    for (struct tr_prefix *one = prefixes->items; one < prefixes->items + prefixes->count; one++) {
        uint64_t seen, known, differences;
        memcpy(&seen, text + one->size - sizeof seen, sizeof seen);
        if (seen != one->tail)
            continue;
        differences = 0;
        for (size_t at = 0; at + sizeof seen < one->size; at += sizeof seen) {
            memcpy(&seen, text + at, sizeof seen);
            memcpy(&known, one->text + at, sizeof known);
            differences |= seen ^ known;
        }
        if (!differences) {
            one->uses++;
            return one;
        }
    }
    return NULL;
}

/* It takes the place of the least used. */
static inline void tr_learn_prefix(struct tr_prefixes *prefixes, struct tr_prefix prefix,
                                   struct tr_str text) {
    struct tr_prefix *items = prefixes->items;
    if (text.size < sizeof prefix.tail || text.size > TR_LONGEST_PREFIX)
        return;
    for (size_t i = prefixes->count; i > 1; i--) {
        if (items[i - 1].uses > items[i - 2].uses) {
            struct tr_prefix busier = items[i - 1];
            items[i - 1] = items[i - 2];
            items[i - 2] = busier;
        }
    }
    prefix.size = (uint32_t)text.size;
    memcpy(prefix.text, text.data, text.size);
    memcpy(&prefix.tail, text.data + text.size - sizeof prefix.tail, sizeof prefix.tail);
    prefixes->count += prefixes->count < TR_PREFIXES;
    items[prefixes->count - 1] = prefix;
}

#endif
