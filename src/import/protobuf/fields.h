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
bool tr_take_varint(struct tr_str *rest, uint64_t *value);
/* False at the end, and where it is broken. */
bool tr_next_field(struct tr_message *message, struct tr_proto_field *field);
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

/* For a file's head, where the field may go on past the bytes. */
bool tr_peek_field(struct tr_str *head, struct tr_proto_field *field);

#endif
