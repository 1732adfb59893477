#include "tracer/json/lexer.h"

#include "tracer/base/utf8.h"
#include "tracer/json/writer.h"

/* The code of the \uXXXX that starts `text`, or -1. */
static int32_t unicode_escape(struct tr_str text) {
    if (text.size < 6 || text.data[0] != '\\' || text.data[1] != 'u')
        return -1;
    int32_t code = 0;
    for (int i = 2; i < 6; i++) {
        if (tr_hex_digit(text.data[i]) < 0)
            return -1;
        code = code * 16 + tr_hex_digit(text.data[i]);
    }
    return code;
}

static char short_escape(char letter) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *found = strchr(letters, letter);
    return (char)(found ? meanings[found - letters] : 0);
}

size_t tr_json_escape_size(struct tr_str text) {
    if (text.size >= 2 && short_escape(text.data[1]))
        return 2;
    return unicode_escape(text) >= 0 ? 6 : 0;
}

const char *tr_json_string_rest(struct tr_lexer *lexer, const char *at,
                                struct tr_json_string *string) {
    while (*at != '"') {
        struct tr_str ahead = {at, 6};
        size_t size = 0;
        if (*at == '\\') {
            size = tr_json_escape_size(ahead);
            string->has_escapes = true;
        } else if ((unsigned char)*at >= 0x80) {
            struct tr_char next = tr_utf8_decode(ahead);
            size = next.valid ? next.size : 0;
        }
        if (!size)
            return tr_json_fail(lexer, at);
        at = lexer->simd->plain_end(at + size);
    }
    string->raw.size = (size_t)(at - string->raw.data);
    return at + 1;
}

/* NULL unless there is at least one. */
static const char *digits_end(const char *at) {
    if (!tr_is_digit(*at))
        return NULL;
    while (tr_is_digit(*++at)) {
    }
    return at;
}

static const char *word_end(const char *at, const char *word) {
    return strncmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

const char *tr_json_literal_end(const char *at) {
    if (*at > '9')
        return word_end(at, *at == 'n' ? "null" : *at == 't' ? "true" : "false");
    at += *at == '-';
    at = *at == '0' ? at + 1 : digits_end(at);
    if (at && *at == '.')
        at = digits_end(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = digits_end(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

/* Where a literal went wrong, so that a long number cut by the end of the text is seen as cut. */
static const char *literal_fault(const char *at) {
    while (*at && strchr("0123456789+-.eE", *at))
        at++;
    return at;
}

static const char *key_and_colon(struct tr_lexer *lexer, const char *at) {
    struct tr_json_string key;
    if (*at != '"')
        return tr_json_fail(lexer, at);
    at = tr_json_string(lexer, at, &key);
    if (!at)
        return NULL;
    at = tr_json_skip_space(at);
    return *at == ':' ? tr_json_skip_space(at + 1) : tr_json_fail(lexer, at);
}

static const char *value_within(struct tr_lexer *lexer, const char *at, int depth) {
    if (*at == '"') {
        struct tr_json_string string;
        return tr_json_string(lexer, at, &string);
    }
    if (*at != '{' && *at != '[') {
        const char *end = tr_json_literal_end(at);
        return end ? end : tr_json_fail(lexer, literal_fault(at));
    }
    if (depth == TR_JSON_MAX_DEPTH)
        return tr_json_fail(lexer, at);
    char closer = *at == '{' ? '}' : ']';
    at = tr_json_skip_space(at + 1);
    if (*at == closer)
        return at + 1;
    for (;;) {
        if (closer == '}')
            at = key_and_colon(lexer, at);
        at = at ? value_within(lexer, at, depth + 1) : NULL;
        if (!at)
            return NULL;
        at = tr_json_skip_space(at);
        if (*at != ',')
            return *at == closer ? at + 1 : tr_json_fail(lexer, at);
        at = tr_json_skip_space(at + 1);
    }
}

const char *tr_json_value(struct tr_lexer *lexer, const char *at) {
    return value_within(lexer, at, 0);
}

/* Returns the bytes that the escape took. */
static size_t decode_escape(struct tr_buf *to, struct tr_str text) {
    int32_t first = unicode_escape(text);
    if (first < 0) {
        tr_buf_putc(to, short_escape(text.data[1]));
        return 2;
    }
    uint32_t code = (uint32_t)first, second = (uint32_t)unicode_escape(tr_str_after(text, 6));
    bool pair = tr_is_high_surrogate(code) && tr_is_low_surrogate(second);
    tr_utf8_append(to, pair ? tr_join_surrogates(code, second) : code);
    return pair ? 12 : 6;
}

struct tr_str tr_json_decode(struct tr_json_string string, struct tr_buf *scratch) {
    struct tr_str text = string.raw;
    if (!string.has_escapes)
        return text;
    scratch->count = 0;
    for (const char *escape; (escape = memchr(text.data, '\\', text.size));) {
        tr_buf_append(scratch, tr_str_between(text.data, escape));
        text = tr_str_between(escape, text.data + text.size);
        text = tr_str_after(text, decode_escape(scratch, text));
    }
    tr_buf_append(scratch, text);
    return tr_buf_text(scratch);
}

/* Most writers already spell a value so: plain ASCII, with one space after each comma. */
static bool is_canonical(struct tr_str value) {
    unsigned char is_other = 0; /* a byte, so that the loop is vectorized */
    for (size_t i = 1; i < value.size; i++) {
        char before = value.data[i - 1], byte = value.data[i];
        is_other |= (byte < ' ') | (byte > '~') | (byte == '\\') | (byte == '{') |
                    ((before == ',') != (byte == ' '));
    }
    return !is_other && tr_str_starts_with(value, "[");
}

void tr_json_append_canonical(struct tr_buf *to, struct tr_str value, struct tr_buf *scratch) {
    if (is_canonical(value)) {
        tr_buf_append(to, value);
        return;
    }
    for (const char *at = value.data; at < value.data + value.size; at++) {
        if (*at == '"') {
            const char *start = ++at;
            bool has_escapes = false;
            for (; *at != '"'; at += 1 + (*at == '\\'))
                has_escapes |= *at == '\\';
            struct tr_json_string string = {tr_str_between(start, at), has_escapes};
            tr_json_append_string(to, tr_json_decode(string, scratch));
        } else if (!tr_json_is_space(*at)) {
            tr_buf_putc(to, *at);
            if (*at == ',' || *at == ':')
                tr_buf_putc(to, ' ');
        }
    }
}
