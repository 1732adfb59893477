#include "tracer/model/kernel_name.h"

int64_t tr_product_of_numbers(struct tr_str text) {
    int64_t product = 1, number = 0;
    bool has_number = false;
    for (size_t i = 0; i < text.size; i++) {
        if (!tr_is_digit(text.data[i]) || (i && tr_is_digit(text.data[i - 1])))
            continue;
        has_number = true;
        if (!tr_str_first_number(tr_str_after(text, i), &number) ||
            __builtin_mul_overflow(product, number, &product))
            return 0;
    }
    return has_number ? product : 0;
}

struct tr_suffixed_name tr_split_suffix(struct tr_str text) {
    struct tr_suffixed_name split = {.name = text,
                                     .is_command = tr_str_starts_with(text, "zeCommandList") ||
                                                   tr_str_starts_with(text, "clEnqueue")};
    const char *open = tr_str_ends_with(text, "]") ? memrchr(text.data, '[', text.size) : NULL;
    if (!open)
        return split;
    struct tr_str suffix = tr_str_between(open + 1, text.data + text.size - 1), rest = suffix;
    if (tr_str_starts_with(suffix, "SIMD")) {
        tr_str_first_number(tr_str_take(&rest, '{'), &split.shape.width);
        split.shape.groups = tr_product_of_numbers(tr_str_take(&rest, '{'));
        split.shape.group_size = tr_product_of_numbers(rest);
    } else if (!split.is_command || !tr_str_first_number(suffix, &split.bytes)) {
        return split;
    }
    split.name = tr_str_between(text.data, open);
    split.suffix = suffix;
    return split;
}

struct tr_str tr_without_descriptor(struct tr_str name) {
    static const char *const suffixes[] = {" [clone .kd]", " (.kd)", ".kd"};
    for (size_t i = 0; i < TR_COUNT(suffixes); i++) {
        if (tr_str_ends_with(name, suffixes[i]) && name.size > strlen(suffixes[i]))
            return (struct tr_str){name.data, name.size - strlen(suffixes[i])};
    }
    return name;
}

struct tr_str tr_kernel_key(struct tr_buf *to, struct tr_str name) {
    static const char *const prefixes[] = {"typeinfo name for ", "void "};
    name = tr_demangled(to, tr_without_descriptor(name));
    to->count = 0; /* the key overwrites the name, and is never ahead of it */
    for (size_t i = 0; i < TR_COUNT(prefixes); i++)
        name = tr_str_after(name, tr_str_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0);
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] != ' ')
            tr_buf_putc(to, name.data[i]);
    }

    return tr_buf_text(to);
}

struct tr_str tr_function_name(struct tr_str name) {
    size_t start = 0, end = 0;
    for (; end < name.size; end++) {
        struct tr_str rest = tr_str_after(name, end);
        if (tr_str_starts_with(rest, "(anonymous") || tr_str_starts_with(rest, "<unnamed>"))
            end += tr_str_take(&rest, ':').size - 1;
        else if (*rest.data == '<' || *rest.data == '(')
            break;
        start = name.data[end] == ':' || name.data[end] == ' ' ? end + 1 : start;
    }
    return (struct tr_str){name.data + start, end - start};
}
