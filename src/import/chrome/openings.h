/* Remembers how events open. Everything before an event's "ts" (its phase, category, name and
 * thread) has usually been seen before, byte for byte, and then costs one comparison. */
#ifndef TRACER_IMPORT_CHROME_OPENINGS_H
#define TRACER_IMPORT_CHROME_OPENINGS_H

#include "tracer/io/window.h"
#include "tracer/json/members.h"
#include "tracer/model/trace.h"

enum {
    /* The slot is chosen by bytes that mostly lie in the name, and that every opening must have. */
    TR_OPENING_HASHED_FROM = 48,
    TR_SHORTEST_OPENING = TR_OPENING_HASHED_FROM + 32,
    TR_LONGEST_OPENING = 208,
    TR_OPENINGS = 512,
};

struct tr_opening {
    struct tr_glue *glue; /* that leads to the value of "ts" */
    struct tr_thread thread;
    uint32_t size, category, name;
    uint8_t role, name_offset, name_size;
    char text[TR_LONGEST_OPENING];
};

struct tr_openings {
    uint32_t hashes[TR_OPENINGS]; /* kept apart, so that a miss stays in the fastest cache */
    struct tr_opening slots[TR_OPENINGS];
};

/* `text` is padded. */
TR_ALWAYS_INLINE uint32_t tr_opening_hash(const char *text) {
    uint64_t a, b, c, d;
    memcpy(&a, text + TR_OPENING_HASHED_FROM, 8);
    memcpy(&b, text + TR_OPENING_HASHED_FROM + 8, 8);
    memcpy(&c, text + TR_OPENING_HASHED_FROM + 16, 8);
    memcpy(&d, text + TR_OPENING_HASHED_FROM + 24, 8);
    uint64_t mixed = (a + 3 * b) * 0x9e3779b97f4a7c15U + (c + 5 * d) * 0xd6e8feb86659fd93U;
    return (uint32_t)(mixed >> 32 ^ mixed >> 55);
}

/* Compares up to `steps` times 32 bytes from `from` on, without a branch on the opening's size. */
TR_ALWAYS_INLINE bool tr_opening_agrees(const struct tr_opening *opening, const char *text,
                                        size_t from, size_t steps) {
    tr_word_pair differences = {0};
    for (size_t i = 0; i < steps; i++) {
        size_t at = TR_MIN(from + 32 * i, opening->size - (size_t)32);
        differences |= (tr_word_pair_at(opening->text + at) ^ tr_word_pair_at(text + at)) |
                       (tr_word_pair_at(opening->text + at + 16) ^ tr_word_pair_at(text + at + 16));
    }
    return tr_is_zero_pair(differences);
}

/* An opening holds no NUL, so this stops within the padding. */
TR_ALWAYS_INLINE bool tr_opening_matches(const struct tr_opening *opening, const char *text) {
    _Static_assert(TR_PADDING >= 4 * 32 && TR_LONGEST_OPENING <= 7 * 32, "two rounds cover it");
    return opening->size && tr_opening_agrees(opening, text, 0, 4) &&
           (opening->size <= 4 * 32 || tr_opening_agrees(opening, text, 4 * 32, 3)) &&
           (unsigned char)text[opening->size] > ' ';
}

#endif
