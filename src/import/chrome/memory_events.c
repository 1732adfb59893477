/* The instants that profile_memory=True records. In 2021 they had no category, no
 * address and no totals. */
#include "part.h"

static bool is_size(int64_t bytes) {
    return bytes >= -TR_MOST_BYTES && bytes <= TR_MOST_BYTES;
}

void tr_part_keep_memory_event(struct tr_part *part, uint64_t offset) {
    struct tr_event *event = &part->parser.event;
    struct tr_memory_args args = event->memory;
    bool is_refused = tr_str_is(event->name.raw, "[OutOfMemory]");
    tr_clear_memory_args(event); /* the next instant may have no arguments */
    if (!is_refused && !tr_str_is(event->name.raw, "[memory]"))
        return;
    struct tr_span span = {event->start, 0, 0, tr_add_thread(&part->builder, event->thread)};
    if (event->start == TR_NO_TIME || !is_size(args.bytes) || args.device_type < 0 ||
        !is_size(args.allocated) || !is_size(args.reserved) ||
        (span.start && !tr_is_timed(&part->builder.trace, &span))) {
        tr_defects_add(&part->builder.defects, TR_UNUSABLE_EVENT, offset);
        return;
    }
    bool on_host = tr_is_host_device_type(args.device_type);
    struct tr_allocation row = {span,
                                args.bytes,
                                args.address,
                                args.allocated,
                                on_host ? -1 : args.reserved,
                                on_host ? -1 : tr_device_number(args.device),
                                on_host,
                                is_refused};
    TR_ADD_ROW(&part->builder, &part->builder.trace.allocations, row);
}
