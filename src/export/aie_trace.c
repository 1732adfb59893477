#include "tracer/export/aie_trace.h"

#include "tracer/base/sort.h"
#include "tracer/io/output.h"
#include "tracer/json/writer.h"

#include <inttypes.h>

struct writer {
    const struct tr_aie_capture *capture;
    const struct tr_aie_unit *unit;
    struct tr_output output;
    struct tr_aie_clock clock;
    struct tr_aie_frame sample; /* the last one */
    uint64_t order;             /* which stands for time in modes 1 and 2 */
};

static struct tr_buf *open_record(struct writer *writer, struct tr_str name) {
    struct tr_buf *to = &writer->output.text;
    tr_output_drain(&writer->output);
    tr_buf_puts(to, ",\n{\"name\": ");
    tr_json_append_string(to, name);
    return to;
}

static struct tr_buf *open_event(struct writer *writer, struct tr_str name, uint64_t time,
                                 bool is_cycle, const char *phase, unsigned tid) {
    struct tr_buf *to = open_record(writer, name);
    tr_buf_puts(to, ", \"ts\": ");
    if (is_cycle && writer->capture->clock_mhz > 0)
        tr_buf_printf(to, "%.6f", (double)time / writer->capture->clock_mhz);
    else
        tr_json_append_fixed(to, (int64_t)time, 0);
    tr_buf_puts(to, ", \"ph\": ");
    tr_buf_puts(to, phase);
    tr_buf_puts(to, ", \"pid\": ");
    tr_json_append_fixed(to, writer->unit->pid, 0);
    tr_buf_puts(to, ", \"tid\": ");
    tr_json_append_fixed(to, tid, 0);
    tr_buf_puts(to, ", \"args\": {");
    return to;
}

#define INSTANT "\"i\", \"s\": \"t\""

static void write_edges(struct writer *writer, unsigned slots, uint64_t time, const char *phase) {
    for (unsigned slot = 0; slots >> slot; slot++) {
        if (slots >> slot & 1)
            tr_buf_puts(
                open_event(writer, tr_aie_slot_name(writer->unit, slot), time, true, phase, slot),
                "}}");
    }
}

static void close_spans(struct writer *writer, unsigned staying) {
    write_edges(writer, writer->clock.open & ~staying, writer->clock.now + 1, "\"E\"");
    writer->clock.open &= (uint8_t)staying;
}

static void write_event_time(struct writer *writer, const struct tr_aie_frame *frame) {
    struct tr_aie_clock *clock = &writer->clock;
    uint64_t times = frame->kind == TR_AIE_REPEAT ? frame->value : frame->kind < TR_AIE_REPEAT;
    if (frame->kind == TR_AIE_SYNC) {
        close_spans(writer, 0);
        clock->now += TR_AIE_SYNC_CYCLES;
    } else if (frame->kind < TR_AIE_REPEAT) {
        clock->slots = (uint8_t)frame->slots;
        clock->idle = frame->value;
    } else if (!clock->idle || !clock->slots) {
        clock->now += times * (clock->idle + 1);
        return;
    }
    while (times--) {
        close_spans(writer, clock->idle ? 0 : clock->slots);
        clock->now += clock->idle + 1;
        write_edges(writer, clock->slots & ~(unsigned)clock->open, clock->now, "\"B\"");
        clock->open = clock->slots;
    }
}

static void write_pc(struct writer *writer, uint64_t pc) {
    struct tr_buf *to = &writer->output.text;
    struct tr_str function = tr_aie_function_at(writer->capture, writer->unit, pc);
    tr_buf_puts(to, "\"pc\": ");
    tr_json_append_fixed(to, (int64_t)pc, 0);
    if (function.size) {
        tr_buf_puts(to, ", \"function\": ");
        tr_json_append_string(to, function);
    }
}

static void write_event_pc(struct writer *writer, const struct tr_aie_frame *frame) {
    const struct tr_aie_frame *sample = &writer->sample;
    if (frame->kind == TR_AIE_SAMPLE)
        writer->sample = *frame;
    uint64_t times = frame->kind == TR_AIE_REPEAT && sample->kind == TR_AIE_SAMPLE
                         ? frame->value
                         : frame->kind == TR_AIE_SAMPLE;
    for (uint64_t turn = 0; sample->slots && turn < times; turn++) {
        for (unsigned slot = 0; slot < TR_AIE_SLOTS; slot++) {
            if (!(sample->slots >> slot & 1))
                continue;
            open_event(writer, tr_aie_slot_name(writer->unit, slot), writer->order + turn, false,
                       INSTANT, slot);
            write_pc(writer, sample->value);
            tr_buf_puts(&writer->output.text, "}}");
        }
    }
    writer->order += times;
}

static void write_execution(struct writer *writer, const struct tr_aie_frame *frame) {
    struct tr_buf *to = open_event(writer, tr_str_of(tr_aie_frame_name(frame->kind)),
                                   writer->order++, false, INSTANT, 0);
    if (frame->kind == TR_AIE_START || frame->kind == TR_AIE_STOP || frame->kind == TR_AIE_NEW_PC)
        write_pc(writer, frame->value);
    if (frame->kind == TR_AIE_REPEAT || frame->kind == TR_AIE_LOOP)
        tr_buf_printf(to, "\"count\": %" PRIu64, frame->value % TR_AIE_LOOP_OVERFLOW);
    if (frame->kind == TR_AIE_LOOP)
        tr_buf_printf(to, ", \"overflow\": %s",
                      frame->value >= TR_AIE_LOOP_OVERFLOW ? "true" : "false");
    tr_buf_puts(to, "}}");
}

static void write_unit(struct writer *writer, bool closes_spans) {
    static void (*const of_mode[TR_AIE_MODES])(struct writer *, const struct tr_aie_frame *) = {
        write_event_time, write_event_pc, write_execution};
    struct tr_aie_replay replay;
    tr_aie_start_replay(&replay, writer->capture, writer->unit);
    writer->clock = (struct tr_aie_clock){0};
    writer->order = 0;
    writer->sample = (struct tr_aie_frame){0};
    for (const struct tr_aie_frame *frame;
         !writer->output.failure && (frame = tr_aie_next_frame(&replay));) {
        bool has_time = replay.decoder.mode == TR_AIE_EVENT_TIME;
        if (tr_aie_overran(frame))
            tr_buf_printf(open_event(writer, TR_STR("overrun"),
                                     has_time ? writer->clock.now : writer->order, has_time,
                                     "\"i\", \"s\": \"p\"", 0),
                          "\"offset\": %" PRIu64 "}}", tr_aie_frame_offset(&replay.decoder, frame));
        if (frame->kind != TR_AIE_UNASSIGNED)
            of_mode[replay.decoder.mode](writer, frame);
    }
    if (closes_spans)
        close_spans(writer, 0);
}

static void write_names(struct writer *writer, const struct tr_aie_unit *unit) {
    struct tr_buf *to = &writer->output.text;
    tr_buf_printf(to,
                  "%s{\"name\": \"process_name\", \"ph\": \"M\", \"pid\": %" PRIu32
                  ", \"args\": {\"name\": \"%s_trace for tile%d,%d\"}}",
                  unit->pid ? ",\n" : "[", unit->pid, tr_aie_type_name(unit), unit->row,
                  unit->column);
    for (unsigned slot = 0; slot < TR_AIE_SLOTS; slot++) {
        tr_buf_printf(open_record(writer, TR_STR("thread_name")),
                      ", \"ph\": \"M\", \"pid\": %" PRIu32 ", \"tid\": %u, \"args\": {\"name\": ",
                      unit->pid, slot);
        tr_json_append_string(to, unit->mode == TR_AIE_EXECUTION && !slot
                                      ? TR_STR("execution")
                                      : tr_aie_slot_name(unit, slot));
        tr_buf_puts(to, "}}");
    }
}

/* A span counts as two, even if it stays open. */
static uint64_t count_events(const struct tr_aie_capture *capture) {
    uint64_t count = 0;
    for (size_t i = 0; i < capture->units.count; i++) {
        struct tr_aie_tally *const *tallies = capture->units.items[i].tallies;
        for (unsigned slot = 0; slot < TR_AIE_SLOTS; slot++) {
            count += tallies[TR_AIE_EVENT_TIME]
                         ? 2 * tr_aie_sum(tallies[TR_AIE_EVENT_TIME]->rises, 1U << slot)
                         : 0;
            count += tallies[TR_AIE_EVENT_PC]
                         ? tr_aie_sum(tallies[TR_AIE_EVENT_PC]->rises, 1U << slot)
                         : 0;
        }
        count += tallies[TR_AIE_EXECUTION] ? capture->units.items[i].frame_count : 0;
    }
    return count;
}

static int by_type_then_appearance(const void *context, uint32_t a, uint32_t b) {
    const struct tr_aie_unit *units = context;
    return units[a].packet_type != units[b].packet_type
               ? TR_ORDER(units[a].packet_type, units[b].packet_type)
               : TR_ORDER(units[a].appearance, units[b].appearance);
}

bool tr_write_aie_trace(const struct tr_aie_capture *capture, const char *path, bool closes_spans,
                        uint64_t limit, struct tr_error *error) {
    struct writer writer = {.capture = capture};
    uint64_t events = count_events(capture);
    if (events > limit)
        return tr_fail(error, TR_IO,
                       "%s: not written, since the capture expands to %" PRIu64
                       " events and the limit is %" PRIu64
                       "; 'tracer aie --max-events N' raises it",
                       path, events, limit);
    uint32_t *order =
        tr_sorted_indexes(capture->units.count, by_type_then_appearance, capture->units.items);
    if (!order || !tr_output_open(&writer.output, path, error)) {
        free(order);
        return tr_out_of_memory(error);
    }
    if (tr_str_ends_with(tr_str_of(path), ".gz"))
        tr_output_compress(&writer.output, 1);
    for (size_t i = 0; i < capture->units.count; i++)
        write_names(&writer, &capture->units.items[i]);
    for (size_t i = 0; i < capture->units.count; i++) {
        writer.unit = &capture->units.items[order[i]];
        write_unit(&writer, closes_spans);
    }
    tr_buf_puts(&writer.output.text, "]\n");
    free(order);
    return tr_output_close(&writer.output, error);
}
