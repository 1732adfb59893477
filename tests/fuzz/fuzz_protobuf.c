/* The field reader stays within its message, and both its users give sound rows for any bytes. A
 * plane or a packet is put before the input, so that it always reaches them. */
#include "fuzz.h"
#include "import/protobuf/fields.h"
#include "support/loading.h"

static void walk(struct tr_str bytes, int depth) {
    struct tr_message message = tr_message_of(bytes);
    for (struct tr_proto_field field; tr_next_field(&message, &field);) {
        require(field.number > 0 && field.bytes.size == (field.has_bytes ? field.value : 0));
        require(!field.bytes.size ||
                (field.bytes.data > bytes.data &&
                 field.bytes.data + field.bytes.size <= bytes.data + bytes.size));
        if (depth < 8)
            walk(field.bytes, depth + 1);
    }
    require(!message.rest.size);
}

static void load_after(struct tr_str opening, struct tr_str bytes) {
    struct tr_buf file = {0};
    struct tr_load_options options = plain_options();
    struct tr_error error = {0};
    struct tr_trace trace;
    options.needs = TR_NEED_STACKS | TR_NEED_DETAILS | TR_NEED_COMMS | TR_NEED_HOST;
    tr_buf_append(&file, opening);
    tr_buf_append(&file, bytes);
    require(load_text(tr_buf_text(&file), &options, &trace, &error) || error.code != TR_NO_MEMORY);
    require(trace.work.count <= file.count);
    for (size_t i = 0; i < trace.work.count; i++) {
        const struct tr_work *work = &trace.work.items[i];
        require(work->span.duration >= 0 && work->span.thread < tr_pool_size(&trace.threads) &&
                (work->named_op == TR_NONE || work->named_op < trace.ops.count));
    }
    tr_trace_free(&trace);
    tr_buf_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct tr_str bytes = {(const char *)data, size};
    walk(bytes, 0);
    load_after(TR_STR("\n\x09\x12\x07/host:x"), bytes);
    load_after(TR_STR("\n\x02\x50\x01\n\x02\x50\x01"), bytes);
    return 0;
}
