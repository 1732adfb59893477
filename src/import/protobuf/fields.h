/* Protobuf's wire format, one field at a time. It never reads past its message and never recurses,
 * so a caller's loops are the only nesting. */
#ifndef TRACER_IMPORT_PROTOBUF_FIELDS_H
#define TRACER_IMPORT_PROTOBUF_FIELDS_H

#include "tracer/io/seekable.h"

enum {
    TR_LONGEST_MESSAGE = 256 << 20 /* that is read into memory */
};

struct tr_proto_field {
    uint32_t number;
    bool has_bytes;      /* it is a text, a message or a packed list */
    uint64_t value;      /* a number's bits; else the length that it states */
    struct tr_str bytes; /* empty for a number */
};

/* A message in memory. */
struct tr_message {
    struct tr_str rest;
    bool is_broken; /* it ended in the middle of a field, or had one that cannot be */
};

static inline struct tr_message tr_message_of(struct tr_str bytes) {
    return (struct tr_message){bytes, false};
}

/* Also for the items of a packed list. */
TR_ALWAYS_INLINE bool tr_take_varint(struct tr_str *rest, uint64_t *value) {
    if (TR_LIKELY(rest->size && (uint8_t)rest->data[0] < 128)) {
        *value = (uint8_t)rest->data[0];
        *rest = tr_str_after(*rest, 1);
        return true;
    }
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
TR_ALWAYS_INLINE bool tr_take_field_header(struct tr_str *rest, struct tr_proto_field *field) {
    enum {
        VARINT = 0,
        FIXED_64 = 1,
        DELIMITED = 2,
        FIXED_32 = 5
    };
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

/* For a file's head, where the field may go on past the bytes. */
TR_ALWAYS_INLINE bool tr_peek_field(struct tr_str *head, struct tr_proto_field *field) {
    if (!tr_take_field_header(head, field))
        return false;
    if (field->has_bytes) {
        field->bytes = (struct tr_str){head->data, (size_t)TR_MIN(field->value, head->size)};
        *head = tr_str_after(*head, field->bytes.size);
    }
    return true;
}

/* False at the end, and where it is broken. */
TR_ALWAYS_INLINE bool tr_next_field(struct tr_message *message, struct tr_proto_field *field) {
    if (!message->rest.size)
        return false;
    if (tr_peek_field(&message->rest, field) &&
        (!field->has_bytes || field->bytes.size == field->value))
        return true;
    *message = (struct tr_message){TR_STR(""), true};
    return false;
}

/* The last with that number, or one that is 0 and empty. */
struct tr_proto_field tr_field_in(struct tr_str message, uint32_t number);

/* A message in a file, which may be too large to hold. */
struct tr_extent {
    uint64_t at, end;
    bool is_broken;
};

/* As tr_next_field, but the bytes stay in the file, at `content`. If they run past the message's
 * end, the field comes with what there is, and both extents are broken. */
bool tr_next_field_at(struct tr_seekable *file, struct tr_extent *message,
                      struct tr_proto_field *field, struct tr_extent *content);
/* The bytes last until the file is read again. Empty and broken if they are cut or too long. */
struct tr_message tr_load_message(struct tr_seekable *file, struct tr_extent content);

#endif
