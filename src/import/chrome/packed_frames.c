/* Most Python frames call no op, and a command that only names call sites has no use for those. Ops
 * may come anywhere in the file, so until its end the frames wait in a few bytes each. */
#include "part.h"
#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"

enum {
    LONGEST_FRAME = 32 /* bytes */
};

/* A first byte gives the lengths: 3 bits each for the start's step and the duration, and 2 for the
 * name. The thread follows only where the name's lowest bit says that it changes. */
TR_ALWAYS_INLINE unsigned put(uint8_t **at, uint64_t number) {
    unsigned more = (63 - (unsigned)__builtin_clzll(number | 1)) / 8;
    memcpy(*at, &number, sizeof number);
    *at += more + 1;
    return more;
}

TR_ALWAYS_INLINE uint64_t take(const uint8_t **at, unsigned more) {
    uint64_t number;
    memcpy(&number, *at, sizeof number);
    *at += more + 1;
    return number & UINT64_MAX >> (56 - 8 * more);
}

bool tr_pack_frames(struct tr_packed_frames *packed, struct tr_spans frames,
                    const struct tr_translation *translation) {
    if (!TR_RESERVE(&packed->bytes, (frames.count + 1) * LONGEST_FRAME))
        return false;
    uint8_t *at = packed->bytes.items + packed->bytes.count;
    struct tr_span last = packed->last;
    for (size_t i = 0; i < frames.count; i++) {
        struct tr_span frame = *tr_span_at(frames, i);
        tr_translate_span(translation, &frame);
        uint8_t *lengths = at++;
        unsigned bits = put(&at, (uint64_t)frame.start - (uint64_t)last.start);
        bits |= put(&at, (uint64_t)frame.duration) << 3;
        bits |= put(&at, frame.name << 1 | (frame.thread != last.thread)) << 6;
        *lengths = (uint8_t)bits;
        memcpy(at, &frame.thread, sizeof frame.thread);
        at += frame.thread != last.thread ? sizeof frame.thread : 0;
        last = frame;
    }
    packed->bytes.count = (size_t)(at - packed->bytes.items);
    packed->last = last;
    packed->count += frames.count;
    return true;
}

TR_ALWAYS_INLINE void unpack(const uint8_t **at, struct tr_span *frame) {
    unsigned lengths = *(*at)++;
    frame->start = (int64_t)((uint64_t)frame->start + take(at, lengths & 7));
    frame->duration = (int64_t)take(at, lengths >> 3 & 7);
    uint32_t name = (uint32_t)take(at, lengths >> 6);
    frame->name = name >> 1;
    if (name & 1) {
        memcpy(&frame->thread, *at, sizeof frame->thread);
        *at += sizeof frame->thread;
    }
}

/* The time on one thread between the starts of two ops, in which no op starts. */
struct lull {
    size_t place; /* of the op that ends it, in timeline order */
    uint32_t thread;
    int64_t after, end;
};

static void find_lull(const struct tr_trace *trace, const uint32_t *order,
                      const struct tr_span *frame, struct lull *lull) {
    const struct tr_op *ops = trace->ops.items;
    size_t at = lull->place;
    TR_BISECT_NEAR(at, trace->ops.count,
                   tr_starts_by(&ops[order[at]].span, frame->thread, frame->start - 1));
    const struct tr_span *before = at ? &ops[order[at - 1]].span : NULL,
                         *next = at < trace->ops.count ? &ops[order[at]].span : NULL;
    *lull = (struct lull){at, frame->thread,
                          before && before->thread == frame->thread ? before->start : INT64_MIN,
                          next && next->thread == frame->thread ? next->start : INT64_MAX};
}

bool tr_unpack_calling_frames(struct tr_packed_frames *packed, struct tr_trace *trace) {
    if (!packed->count)
        return true;
    uint32_t *order = tr_timeline_order(trace, TR_SPANS(trace->ops));
    bool *is_module = tr_array_new(tr_pool_size(&trace->strings), sizeof *is_module);
    bool done = order && is_module;
    for (uint32_t name = 0; done && name < tr_pool_size(&trace->strings); name++)
        is_module[name] = tr_str_starts_with(tr_text(trace, name), TR_MODULE_MARK);
    const uint8_t *at = packed->bytes.items;
    struct tr_span frame = {0};
    struct lull lull = {0};
    for (size_t i = 0; done && i < packed->count; i++) {
        unpack(&at, &frame);
        if (frame.thread != lull.thread || frame.start <= lull.after || frame.start > lull.end)
            find_lull(trace, order, &frame, &lull);
        done = (tr_span_end(&frame) <= lull.end && !is_module[frame.name]) ||
               TR_PUSH(&trace->frames, frame);
    }
    free(order);
    free(is_module);
    free(packed->bytes.items);
    *packed = (struct tr_packed_frames){0};
    return done;
}
