/* Walks the members of objects that look much alike.
 *
 * A writer repeats the text between one value and the next, such as `, "pid": `. Each such piece
 * of glue is parsed once and remembers which pieces followed it, so the usual step is a single
 * comparison. Any layout and key order is learned in this way; none is assumed. */
#ifndef TRACER_JSON_MEMBERS_H
#define TRACER_JSON_MEMBERS_H

#include "tracer/json/lexer.h"

enum {
    TR_FIELD_OTHER,
    TR_FIELD_END,
    TR_FIRST_FIELD,
    TR_MOST_FIELDS = 64
};
enum {
    TR_PATTERN_WORDS = 6,
    TR_PATTERN_SIZE = 8 * TR_PATTERN_WORDS
};
enum {
    TR_GLUE_SUCCESSORS = 4,
    TR_GLUE_SLOTS = 128
};

/* A table of these ends with a NULL name. */
struct tr_key {
    const char *name;
    uint8_t field; /* TR_FIRST_FIELD or above */
    bool case_matters;
};

/* Every 64-bit CPU has registers for these. */
typedef uint64_t tr_word_pair __attribute__((vector_size(16)));

TR_ALWAYS_INLINE tr_word_pair tr_word_pair_at(const void *bytes) {
    tr_word_pair pair;
    memcpy(&pair, bytes, sizeof pair);
    return pair;
}

TR_ALWAYS_INLINE bool tr_is_zero_pair(tr_word_pair pair) {
    return !(pair[0] | pair[1]);
}

/* A short text that is compared two words at a time. */
struct tr_pattern {
    uint64_t words[TR_PATTERN_WORDS], masks[TR_PATTERN_WORDS];
    uint8_t size;
};

/* `text` has at most TR_PATTERN_SIZE bytes. */
struct tr_pattern tr_pattern_of(struct tr_str text);

/* The bits in which 16 bytes differ from the pattern, from its word `word` on. */
TR_ALWAYS_INLINE tr_word_pair tr_pattern_differences(const struct tr_pattern *pattern,
                                                     const char *at, size_t word) {
    return (tr_word_pair_at(at + 8 * word) ^ tr_word_pair_at(&pattern->words[word])) &
           tr_word_pair_at(&pattern->masks[word]);
}

/* It does not branch on the size, which is hard to predict. */
TR_ALWAYS_INLINE bool tr_pattern_matches(const struct tr_pattern *pattern, const char *at) {
    return tr_is_zero_pair(tr_pattern_differences(pattern, at, 0) |
                           tr_pattern_differences(pattern, at, 2) |
                           tr_pattern_differences(pattern, at, 4));
}

struct tr_glue {
    struct tr_glue *successors[TR_GLUE_SUCCESSORS];
    uint8_t field;
    struct tr_pattern text;
};

/* Zero it and set `keys`. It points into itself, so it must not move. */
struct tr_members {
    const struct tr_key *keys;
    struct tr_glue start; /* the state before an object's `{` */
    struct tr_glue learned[TR_GLUE_SLOTS];
    struct tr_glue unlearned[TR_MOST_FIELDS]; /* stand for glue that was too long or too varied */
    size_t learned_count;
};

struct tr_member {
    const char *at; /* the value; after the `}` if the field is TR_FIELD_END; NULL on failure */
    struct tr_glue *glue;
};

struct tr_member tr_members_learn(struct tr_members *members, struct tr_lexer *lexer,
                                  struct tr_member before);

TR_ALWAYS_INLINE bool tr_glue_matches(const struct tr_glue *glue, const char *at) {
    return tr_pattern_matches(&glue->text, at) &&
           ((unsigned char)at[glue->text.size] > ' ' || glue->field == TR_FIELD_END);
}

/* `before.at` is the end of the last value, or the `{` when `before.glue` is `&members->start`. */
TR_ALWAYS_INLINE struct tr_member tr_members_next(struct tr_members *members,
                                                  struct tr_lexer *lexer, struct tr_member before) {
    struct tr_glue **successors = before.glue->successors;
    for (size_t i = 0; i < TR_GLUE_SUCCESSORS; i++) {
        struct tr_glue *glue = successors[i];
        if (TR_LIKELY(glue && tr_glue_matches(glue, before.at))) {
            if (i > 1) { /* the first two may take turns; a later one has earned a better place */
                successors[i] = successors[i - 1];
                successors[i - 1] = glue;
            }
            return (struct tr_member){before.at + glue->text.size, glue};
        }
    }
    return tr_members_learn(members, lexer, before);
}

#endif
