#include "fields.h"

enum {
    LONGEST_HEADER = 20 /* a tag and a varint */
};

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
    if (!tr_take_field_header(&rest, field)) {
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
