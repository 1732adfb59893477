#include "tracer/model/primitives.h"

/* Since version 3.2 a tensor is "src:f32:a:blocked:abcd::f0", with its strides before its flags.
 * Earlier it was "src_f32:a:blocked:abcd:f0". */
static struct tr_logged_tensor parse_tensor(struct tr_str text) {
    struct tr_logged_tensor tensor = {.role = tr_str_take(&text, ':')};
    struct tr_str rest = text, second = tr_str_take(&rest, ':');
    bool second_is_type = false;
    for (size_t i = 0; i < second.size; i++)
        second_is_type |= !strchr("apo0", second.data[i]);
    const char *joint = memrchr(tensor.role.data, '_', tensor.role.size);
    if (second_is_type || !joint) {
        tensor.type = tr_str_take(&text, ':');
    } else {
        tensor.type = tr_str_between(joint + 1, tensor.role.data + tensor.role.size);
        tensor.role = tr_str_between(tensor.role.data, joint);
    }
    tensor.is_chosen = tr_str_find(tr_str_take(&text, ':'), "a");
    tr_str_take(&text, ':');
    tensor.layout = tr_str_take(&text, ':');
    if (!tr_str_starts_with(text, "f"))
        tensor.strides = tr_str_take(&text, ':');
    tensor.flags = text;
    return tensor;
}

bool tr_take_logged_tensor(struct tr_str *field, struct tr_logged_tensor *tensor) {
    while (field->size) {
        struct tr_str text = tr_str_take(field, ' ');
        if (!text.size)
            continue;
        *tensor = parse_tensor(text);
        if (!tr_str_is(tensor->type, "undef"))
            return true;
    }
    return false;
}
