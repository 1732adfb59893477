/* Shapes as XLA and TensorFlow write them in text. */
#include "recording.h"

/* The length of the text before the first of `stops` that stands outside all brackets. */
static size_t length_until(struct tr_str text, const char *stops) {
    size_t at = 0;
    for (size_t depth = 0; at < text.size; at++) {
        char byte = text.data[at];
        if (!depth && byte && strchr(stops, byte))
            break;
        if (byte == '(' || byte == '[' || byte == '{')
            depth++;
        else if ((byte == ')' || byte == ']' || byte == '}') && depth)
            depth--;
    }
    return at;
}

/* "%sum = f32[4]{0} add(f32[4]{0} %a, f32[4]{0} %b), metadata={...}" */
struct tr_str tr_operands_of(struct tr_str instruction) {
    const char *equals = tr_str_find(instruction, " = ");
    if (!equals)
        return TR_STR("");
    struct tr_str rest = tr_str_between(equals + 3, instruction.data + instruction.size);
    rest = tr_str_after(rest, length_until(rest, " "));
    tr_str_take(&rest, '(');
    return (struct tr_str){rest.data, length_until(rest, ")")};
}

/* False if a size is not a plain number, as a dynamic one is not. */
static bool append_dims(struct tr_buf *to, struct tr_str sizes) {
    tr_buf_putc(to, '[');
    while (sizes.size) {
        struct tr_str size = tr_str_take(&sizes, ',');
        for (size_t i = 0; i < size.size; i++) {
            if (!tr_is_digit(size.data[i]))
                return false;
        }
        if (!size.size || (size.size > 1 && size.data[0] == '0'))
            return false;
        tr_buf_append(to, size);
        tr_buf_puts(to, sizes.size ? ", " : "");
    }
    tr_buf_putc(to, ']');
    return true;
}

static bool append_operand(struct tr_buf *dims, struct tr_buf *types, struct tr_str operand) {
    size_t open = length_until(operand, "[("), first = open;
    if (open == operand.size)
        return false;
    if (operand.data[open] == '(') {
        tr_buf_puts(types, "\"tuple\"");
        return append_dims(dims, TR_STR(""));
    }
    while (first && (tr_is_letter(operand.data[first - 1]) || tr_is_digit(operand.data[first - 1])))
        first--;
    tr_buf_putc(types, '"');
    tr_buf_append(types, (struct tr_str){operand.data + first, open - first});
    tr_buf_putc(types, '"');
    struct tr_str sizes = tr_str_after(operand, open + 1);
    return append_dims(dims, tr_str_take(&sizes, ']'));
}

struct tr_shapes tr_shapes_of_operands(struct tr_recording *recording, struct tr_str list) {
    struct tr_buf *dims = &recording->scratch, *types = &recording->canonical;
    struct tr_shapes shapes = {0};
    dims->count = types->count = 0;
    while (list.size) {
        size_t size = length_until(list, ",;");
        tr_buf_puts(types, dims->count ? ", " : "[");
        tr_buf_puts(dims, dims->count ? ", " : "[");
        if (!append_operand(dims, types, (struct tr_str){list.data, size}))
            return shapes;
        list = tr_str_after(list, TR_MIN(size + 1, list.size));
    }
    if (dims->count) {
        tr_buf_putc(dims, ']');
        tr_buf_putc(types, ']');
        shapes.arrays[TR_DIMS] = tr_add_text(recording->builder, tr_buf_text(dims));
        shapes.arrays[TR_TYPES] = tr_add_text(recording->builder, tr_buf_text(types));
    }
    return shapes;
}
