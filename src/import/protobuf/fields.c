#include "fields.h"

enum {
    VARINT = 0,
    FIXED_64 = 1,
    DELIMITED = 2,
    FIXED_32 = 5,
    LONGEST_HEADER = 20 /* a tag and a varint */
};

bool tr_take_varint(struct tr_str *rest, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < rest->size && i < 10; i++) {
        uint8_t byte = (uint8_t)rest->data[i];
        sum |= (uint64_t)(byte & 127) << 7 * i;
        if (byte < 128) {
            *rest = tr_str_after(*rest, i + 1);
            *value = sum;
            return true;
        }
    }
    return false;
}

/* All of a field but its bytes. */
TR_ALWAYS_INLINE bool take_header(struct tr_str *rest, struct tr_proto_field *field) {
    uint64_t tag;
    if (!tr_take_varint(rest, &tag) || tag < 8 || tag > UINT32_MAX)
        return false;
    uint64_t type = tag & 7;
    *field = (struct tr_proto_field){(uint32_t)(tag >> 3), type == DELIMITED, 0, TR_STR("")};
    if (type == VARINT || type == DELIMITED)
        return tr_take_varint(rest, &field->value);
    size_t size = type == FIXED_64 ? 8 : 4;
    if ((type != FIXED_64 && type != FIXED_32) || rest->size < size)
        return false;
    for (size_t i = 0; i < size; i++)
        field->value |= (uint64_t)(uint8_t)rest->data[i] << 8 * i;
    *rest = tr_str_after(*rest, size);
    return true;
}

bool tr_peek_field(struct tr_str *head, struct tr_proto_field *field) {
    if (!take_header(head, field))
        return false;
    if (field->has_bytes) {
        field->bytes = (struct tr_str){head->data, (size_t)TR_MIN(field->value, head->size)};
        *head = tr_str_after(*head, field->bytes.size);
    }
    return true;
}

bool tr_next_field(struct tr_message *message, struct tr_proto_field *field) {
    if (!message->rest.size)
        return false;
    if (tr_peek_field(&message->rest, field) &&
        (!field->has_bytes || field->bytes.size == field->value))
        return true;
    *message = (struct tr_message){TR_STR(""), true};
    return false;
}

struct tr_proto_field tr_field_in(struct tr_str message, uint32_t number) {
    struct tr_proto_field found = {.bytes = TR_STR("")}, field;
    for (struct tr_message rest = tr_message_of(message); tr_next_field(&rest, &field);)
        found = field.number == number ? field : found;
    return found;
}

bool tr_next_field_at(struct tr_seekable *file, struct tr_extent *message,
                      struct tr_proto_field *field, struct tr_extent *content) {
    if (message->at >= message->end)
        return false;
    struct tr_str header = tr_seekable_read(
                      file, message->at,
                      (size_t)TR_MIN(message->end - message->at, (uint64_t)LONGEST_HEADER)),
                  rest = header;
    if (!take_header(&rest, field)) {
        *message = (struct tr_extent){message->end, message->end, true};
        return false;
    }
    uint64_t at = message->at + (header.size - rest.size),
             size = field->has_bytes ? field->value : 0;
    *content =
        (struct tr_extent){at, at + TR_MIN(size, message->end - at), size > message->end - at};
    message->at = content->end;
    message->is_broken |= content->is_broken;
    return true;
}

struct tr_message tr_load_message(struct tr_seekable *file, struct tr_extent content) {
    uint64_t size = content.end - content.at;
    if (content.is_broken || size > TR_LONGEST_MESSAGE)
        return (struct tr_message){TR_STR(""), true};
    struct tr_str bytes = tr_seekable_read(file, content.at, (size_t)size);
    return (struct tr_message){bytes, bytes.size < size};
}
