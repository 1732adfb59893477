/* The decoded frames, as a table. */
#include "parts.h"

#include <inttypes.h>

enum {
    MOST_FRAMES = 1000000
};

static const struct tr_column frame_columns[] = {
    {"unit", "Unit", TR_WORDS, "Its type and tile, row first"},
    {"offset", "Offset", TR_NUMBER, "Of its word in the buffer, in bytes"},
    {"type", "Frame", TR_WORDS, "Filler is left out"},
    {"slot_mask", NULL, TR_NUMBER, "Bit k is slot k"},
    {NULL, "Slots", TR_WORDS, "That were active"},
    {"cycles", "Idle", TR_COUNTED, "Cycles without an event before it"},
    {"count", "Count", TR_COUNTED, "Of a Repeat or a loop"},
    {"pc", NULL, TR_NUMBER, "A byte address in the core's program"},
    {NULL, "PC", TR_WORDS, "A byte address in the core's program"},
    {"timer", "Timer", TR_NUMBER, "Of a Start in modes 0 and 1"},
    {"flag", "Flag", TR_WORDS,
     "overrun for a Start, overflow for a loop, or an unassigned code's first byte"},
    {"function", "Function", TR_NAME, "From --elf"},
};
const struct tr_columns tr_aie_frame_columns = TR_COLUMNS(frame_columns);

static struct tr_value list_slots(struct tr_report *report, unsigned slots) {
    char text[2 * TR_AIE_SLOTS];
    size_t size = 0;
    for (unsigned slot = 0; slot < TR_AIE_SLOTS; slot++) {
        if (slots >> slot & 1) {
            text[size++] = (char)('0' + slot);
            text[size++] = ',';
        }
    }
    return size ? tr_text_value(tr_report_copy(report, (struct tr_str){text, size - 1})) : TR_NULL;
}

static void add_frame(const struct tr_unit_page *page, struct tr_table *table, struct tr_str label,
                      const struct tr_aie_decoder *decoder, const struct tr_aie_frame *frame) {
    enum tr_aie_frame_kind kind = frame->kind;
    bool is_execution = decoder->mode == TR_AIE_EXECUTION,
         has_slots = kind < TR_AIE_REPEAT || kind == TR_AIE_SAMPLE,
         has_pc = kind == TR_AIE_SAMPLE || kind == TR_AIE_NEW_PC ||
                  (is_execution && (kind == TR_AIE_START || kind == TR_AIE_STOP));
    struct tr_value value = tr_count_value(frame->value);
    const char *flag = tr_aie_overran(frame)                                         ? "overrun"
                       : kind == TR_AIE_LOOP && frame->value >= TR_AIE_LOOP_OVERFLOW ? "overflow"
                       : kind == TR_AIE_UNASSIGNED
                           ? tr_report_printf(page->report, "0x%02" PRIx64, frame->value).data
                           : NULL;
    TR_TABLE_ADD(
        page->report, table, tr_text_value(label),
        tr_count_value(tr_aie_frame_offset(decoder, frame)),
        tr_words_value(tr_aie_frame_name(kind)),
        has_slots ? tr_integer_value(frame->slots) : TR_NULL,
        list_slots(page->report, has_slots ? frame->slots : 0),
        kind < TR_AIE_REPEAT || (kind == TR_AIE_STOP && !has_pc) ? value : TR_NULL,
        kind == TR_AIE_REPEAT || kind == TR_AIE_LOOP
            ? tr_count_value(frame->value % TR_AIE_LOOP_OVERFLOW)
            : TR_NULL,
        has_pc ? value : TR_NULL, has_pc ? tr_pc_text(page->report, frame->value) : TR_NULL,
        kind == TR_AIE_START && !has_pc ? value : TR_NULL, tr_words_value(flag),
        has_pc ? tr_optional_text(tr_aie_function_at(page->capture, page->unit, frame->value))
               : TR_NULL);
}

struct tr_table *tr_view_aie_frames(struct tr_report *report, const struct tr_aie_capture *capture,
                                    bool lists_them) {
    struct tr_table *table = TR_TABLE_NEW(report, frame_columns);
    uint64_t left_out = 0;
    if (!table || !lists_them)
        return table;
    for (size_t i = 0; i < capture->units.count; i++) {
        struct tr_unit_page page = {report, capture, NULL, &capture->units.items[i]};
        struct tr_str label = tr_unit_label(report, page.unit);
        struct tr_aie_replay replay;
        tr_aie_start_replay(&replay, capture, page.unit);
        for (const struct tr_aie_frame *frame; (frame = tr_aie_next_frame(&replay));) {
            if (table->row_count < MOST_FRAMES)
                add_frame(&page, table, label, &replay.decoder, frame);
            else
                left_out++;
        }
    }
    report->failed |= !tr_warn(&report->warnings, "frames_left_out", left_out,
                               "%s: the list stops after %d frames, and leaves out %" PRIu64,
                               capture->path, MOST_FRAMES, left_out);
    tr_report_heading(report, "Frames");
    tr_report_rows(report, table, SIZE_MAX);
    return table;
}
