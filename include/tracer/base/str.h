/* Borrowed text with a length. Names from a trace may hold any character, NUL included. */
#ifndef TRACER_BASE_STR_H
#define TRACER_BASE_STR_H

#include "tracer/base/common.h"

#include <string.h>

struct tr_str {
    const char *data;
    size_t size;
};

/* A borrowed list of C strings. */
struct tr_texts {
    const char *const *items;
    size_t count;
};

#define TR_STR(literal) ((struct tr_str){"" literal, sizeof(literal) - 1})
/* The two arguments of "%.*s". */
#define TR_STR_ARGS(text) (int)(text).size, (text).data

static inline struct tr_str tr_str_of(const char *text) {
    return (struct tr_str){text, strlen(text)};
}

static inline struct tr_str tr_str_between(const char *start, const char *end) {
    return (struct tr_str){start, (size_t)(end - start)};
}

/* `text` without its first `count` bytes, which it must have. */
static inline struct tr_str tr_str_after(struct tr_str text, size_t count) {
    return (struct tr_str){text.data + count, text.size - count};
}

static inline bool tr_str_equal(struct tr_str a, struct tr_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool tr_str_is(struct tr_str text, const char *other) {
    return tr_str_equal(text, tr_str_of(other));
}

static inline bool tr_is_digit(int byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool tr_is_letter(int byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* -1 if it is none. */
static inline int tr_hex_digit(int byte) {
    return tr_is_digit(byte)                              ? byte - '0'
           : (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f' ? (byte | 0x20) - 'a' + 10
                                                          : -1;
}

static inline char tr_lower(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
}

/* Byte order, which no locale changes. */
int tr_str_compare(struct tr_str a, struct tr_str b);
static inline bool tr_str_starts_with(struct tr_str text, const char *prefix) {
    size_t size = strlen(prefix);
    return !size ||
           (text.size >= size && *text.data == *prefix && !memcmp(text.data, prefix, size));
}
bool tr_str_ends_with(struct tr_str text, const char *suffix);
/* Without white space at either end. */
struct tr_str tr_str_trim(struct tr_str text);
/* The first place where `part` stands, or NULL. */
const char *tr_str_find(struct tr_str text, const char *part);
bool tr_str_is_nocase(struct tr_str text, const char *other);
bool tr_str_starts_with_nocase(struct tr_str text, const char *prefix);
bool tr_str_is_among_nocase(struct tr_str text, const char *words);
bool tr_str_contains_nocase(struct tr_str text, struct tr_str part);
/* Any of the space-separated `parts`. */
bool tr_str_contains_any_nocase(struct tr_str text, const char *parts);
/* The first run of digits as a number; false if there is none, or it has over 18 digits. */
bool tr_str_first_number(struct tr_str text, int64_t *number);
/* Texts from a trace are valid UTF-8, so this byte can join several into one. */
#define TR_JOINT "\xff"
/* Takes the text up to the next `separator` off `*text`, and the separator too. */
struct tr_str tr_str_take(struct tr_str *text, char separator);
/* Whether `text` is one of the space-separated `words`. */
bool tr_str_is_among(struct tr_str text, const char *words);
/* What follows the last colon: "mm" for "aten::mm". */
struct tr_str tr_str_last_part(struct tr_str name);
/* Typing slips between the first 128 bytes of each: insertions, deletions, changes and swaps. */
size_t tr_str_distance(struct tr_str a, struct tr_str b);

static inline const char *tr_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static inline struct tr_str tr_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return tr_str_of(slash ? slash + 1 : path);
}

/* With its slash, or empty. */
static inline struct tr_str tr_folder_of(const char *path) {
    return tr_str_between(path, tr_base_name(path).data);
}

#endif
