#include "markup.h"

#include "tracer/report/format.h"

enum {
    LONGEST_ANCHOR = 40
};

void tr_append_markup(struct tr_buf *to, enum tr_type type, struct tr_value value) {
    struct tr_buf text = {0};
    if (value.present)
        tr_append_for_people(&text, type, value);
    for (size_t i = 0; i < text.count; i++) {
        if (strchr("<>&\"'", text.items[i]))
            tr_buf_printf(to, "&#%d;", text.items[i]);
        else
            tr_buf_putc(to, text.items[i]);
    }
    to->failed |= text.failed;
    tr_buf_free(&text);
}

void tr_append_anchor(struct tr_buf *to, struct tr_str words) {
    size_t start = to->count;
    bool is_apart = false;
    for (size_t i = 0; i < TR_MIN(words.size, (size_t)LONGEST_ANCHOR); i++) {
        char byte = words.data[i];
        if (byte == ':' || byte == ',')
            break;
        if (tr_is_letter(byte) || tr_is_digit(byte))
            tr_buf_printf(to, "%s%c", is_apart && to->count > start ? "-" : "", tr_lower(byte));
        is_apart = !tr_is_letter(byte) && !tr_is_digit(byte);
    }
    if (to->count == start)
        tr_buf_puts(to, "part");
}
