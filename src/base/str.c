#include "tracer/base/str.h"

int tr_str_compare(struct tr_str a, struct tr_str b) {
    size_t shared = TR_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : TR_ORDER(a.size, b.size);
}

bool tr_str_ends_with(struct tr_str text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && tr_str_is(tr_str_after(text, text.size - size), suffix);
}

const char *tr_str_find(struct tr_str text, const char *part) {
    enum {
        SHORT_TEXT = 128 /* memmem takes longer to set up than to search it */
    };
    if (!text.size)
        return NULL;
    if (text.size > SHORT_TEXT || !*part)
        return memmem(text.data, text.size, part, strlen(part));
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, *part, (size_t)(end - at))); at++) {
        size_t same = 1;
        while (part[same] && at + same < end && at[same] == part[same])
            same++;
        if (!part[same])
            return at;
    }
    return NULL;
}

static bool equal_nocase(const char *a, const char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (tr_lower(a[i]) != tr_lower(b[i]))
            return false;
    }
    return true;
}

bool tr_str_is_nocase(struct tr_str text, const char *other) {
    return text.size == strlen(other) && equal_nocase(text.data, other, text.size);
}

static bool is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct tr_str tr_str_trim(struct tr_str text) {
    while (text.size && is_blank(*text.data))
        text = tr_str_after(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

bool tr_str_starts_with_nocase(struct tr_str text, const char *prefix) {
    return tr_str_is_nocase((struct tr_str){text.data, TR_MIN(text.size, strlen(prefix))}, prefix);
}

bool tr_str_is_among_nocase(struct tr_str text, const char *words) {
    for (struct tr_str rest = tr_str_of(words); rest.size;) {
        struct tr_str word = tr_str_take(&rest, ' ');
        if (word.size == text.size && tr_str_contains_nocase(word, text))
            return true;
    }
    return false;
}

bool tr_str_contains_nocase(struct tr_str text, struct tr_str part) {
    if (!part.size || part.size > text.size)
        return !part.size;
    const char *end = text.data + text.size - part.size + 1;
    char first = tr_lower(part.data[0]);
    for (int spelling = 0; spelling <= tr_is_letter(first); spelling++) {
        int byte = spelling ? first & ~0x20 : first;
        for (const char *at = text.data; (at = memchr(at, byte, (size_t)(end - at))); at++) {
            if (equal_nocase(at, part.data, part.size))
                return true;
        }
    }
    return false;
}

bool tr_str_first_number(struct tr_str text, int64_t *number) {
    size_t at = 0;
    while (at < text.size && !tr_is_digit(text.data[at]))
        at++;
    int64_t value = 0;
    size_t digits = 0;
    for (; at < text.size && tr_is_digit(text.data[at]); at++) {
        if (++digits > 18)
            return false;
        value = value * 10 + (text.data[at] - '0');
    }
    if (digits)
        *number = value;
    return digits > 0;
}

struct tr_str tr_str_take(struct tr_str *text, char separator) {
    const char *end = text->size ? memchr(text->data, separator, text->size) : NULL;
    struct tr_str taken = end ? tr_str_between(text->data, end) : *text;
    *text = tr_str_after(*text, taken.size + (end != NULL));
    return taken;
}

bool tr_str_contains_any_nocase(struct tr_str text, const char *parts) {
    for (struct tr_str rest = tr_str_of(parts); rest.size;) {
        if (tr_str_contains_nocase(text, tr_str_take(&rest, ' ')))
            return true;
    }
    return false;
}

bool tr_str_is_among(struct tr_str text, const char *words) {
    for (struct tr_str rest = tr_str_of(words); rest.size;) {
        if (tr_str_equal(text, tr_str_take(&rest, ' ')))
            return true;
    }
    return false;
}

struct tr_str tr_str_last_part(struct tr_str name) {
    size_t start = name.size;
    while (start && name.data[start - 1] != ':')
        start--;
    return tr_str_after(name, start);
}

size_t tr_str_distance(struct tr_str a, struct tr_str b) {
    enum {
        LONGEST = 128
    };
    size_t a_size = TR_MIN(a.size, (size_t)LONGEST), b_size = TR_MIN(b.size, (size_t)LONGEST);
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t change = above[j - 1] + (tr_lower(a.data[i - 1]) != tr_lower(b.data[j - 1]));
            size_t gap = TR_MIN(above[j], row[j - 1]) + 1;
            row[j] = TR_MIN(change, gap);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                row[j] = TR_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}
