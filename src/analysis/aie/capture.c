/* Leads each packet to its unit's decoder, and the frames to its tally. */
#include "tracer/analysis/aie_capture.h"

static bool may_be(const struct tr_aie_capture *capture, const struct tr_aie_unit *unit,
                   const struct tr_aie_setup *setup) {
    return (setup->packet_type == unit->packet_type || setup->type == unit->packet_type) &&
           setup->row == unit->row &&
           (!capture->has_shift || setup->column + capture->shift == unit->column);
}

/* For a stream that lacks its Start: the mode on which all its possible setups agree. */
static enum tr_aie_mode assume_mode(const struct tr_aie_capture *capture,
                                    const struct tr_aie_unit *unit) {
    unsigned modes = 0;
    for (size_t i = 0; i < capture->design.setups.count; i++) {
        const struct tr_aie_setup *setup = &capture->design.setups.items[i];
        modes |= may_be(capture, unit, setup) ? 1U << setup->mode : 0;
    }
    return modes == 1 << TR_AIE_EVENT_PC    ? TR_AIE_EVENT_PC
           : modes == 1 << TR_AIE_EXECUTION ? TR_AIE_EXECUTION
                                            : TR_AIE_EVENT_TIME;
}

static bool watch_intervals(const struct tr_aie_capture *capture, const struct tr_aie_unit *unit,
                            struct tr_aie_tally *tally) {
    for (size_t i = 0; i < capture->design.setups.count; i++) {
        const struct tr_aie_setup *setup = &capture->design.setups.items[i];
        if (!may_be(capture, unit, setup))
            continue;
        struct tr_aie_intervals pair = {.roles = tr_aie_roles_in(setup)};
        bool is_new = pair.roles.from && pair.roles.to && !tr_aie_intervals_for(tally, pair.roles);
        if (is_new && !TR_PUSH(&tally->intervals, pair))
            return false;
    }
    return true;
}

/* NULL after an error. */
static struct tr_aie_unit *unit_of(struct tr_aie_capture *capture,
                                   const struct tr_aie_packet *packet, struct tr_error *error) {
    if (!capture->codes && (capture->codes = malloc(sizeof *capture->codes))) {
        tr_aie_make_codes(capture->codes);
        capture->unit_at = tr_array_new((size_t)TR_AIE_PACKET_TYPES * TR_AIE_ROWS * TR_AIE_COLUMNS,
                                        sizeof(uint32_t));
    }
    uint32_t *number =
        capture->unit_at
            ? &capture->unit_at[tr_aie_unit_index(packet->type, packet->row, packet->column)]
            : NULL;
    if (number && *number)
        return &capture->units.items[*number - 1];
    struct tr_aie_unit unit = {.packet_type = packet->type,
                               .column = packet->column,
                               .row = packet->row,
                               .appearance = (uint32_t)capture->units.count};
    unit.mode = unit.assumed_mode = unit.decoder.mode = assume_mode(capture, &unit);
    if (capture->units.count == TR_AIE_MOST_UNITS) {
        tr_fail(error, TR_DAMAGED, "the packets name over %d trace units, which no device has",
                TR_AIE_MOST_UNITS);
        return NULL;
    }
    if (!number || !TR_PUSH(&capture->units, unit)) {
        tr_out_of_memory(error);
        return NULL;
    }
    *number = (uint32_t)capture->units.count;
    return &capture->units.items[*number - 1];
}

static void note_trouble(struct tr_aie_unit *unit, enum tr_aie_trouble trouble, uint64_t offset) {
    if (!unit->troubles[trouble].count++)
        unit->troubles[trouble].offset = offset;
}

static void check_first_frame(struct tr_aie_unit *unit, const struct tr_aie_frame *frame) {
    uint64_t offset = tr_aie_frame_offset(&unit->decoder, frame);
    if (frame->kind == TR_AIE_UNASSIGNED) {
        note_trouble(unit, TR_AIE_BAD_CODE, offset);
    } else if (!unit->frame_count) {
        unit->mode = unit->decoder.mode;
        unit->has_start = frame->kind == TR_AIE_START;
        unit->first_timer = frame->value;
        if (!unit->has_start)
            note_trouble(unit, TR_AIE_NO_START, offset);
    } else if (frame->kind == TR_AIE_START && !unit->tallies[unit->decoder.mode]) {
        note_trouble(unit, TR_AIE_MODE_CHANGE, offset);
    }
    if (tr_aie_overran(frame))
        note_trouble(unit, TR_AIE_OVERRUN, offset);
}

bool tr_aie_add_packet(struct tr_aie_capture *capture, const struct tr_aie_packet *packet,
                       struct tr_error *error) {
    struct tr_aie_unit *unit = unit_of(capture, packet, error);
    struct tr_aie_frame frames[TR_AIE_MOST_FRAMES];
    if (!unit || (capture->keeps_packets && !TR_PUSH(&unit->packets, *packet)))
        return tr_out_of_memory(error);
    unit->packet_count++;
    tr_aie_feed(&unit->decoder, packet);
    for (size_t count; (count = tr_aie_decode(&unit->decoder, capture->codes, frames));) {
        struct tr_aie_tally **tally = &unit->tallies[unit->decoder.mode];
        check_first_frame(unit, frames);
        if (frames->kind == TR_AIE_UNASSIGNED)
            continue;
        if (!*tally && (!(*tally = tr_array_new(1, sizeof **tally)) ||
                        !watch_intervals(capture, unit, *tally)))
            return tr_out_of_memory(error);
        unit->frame_count += count;
        tr_aie_tally(*tally, unit->decoder.mode, frames, count);
        if ((*tally)->failed)
            return tr_out_of_memory(error);
    }
    /* After a Stop, only filler is missing. */
    if (packet->count < TR_AIE_PAYLOAD_WORDS && (unit->decoder.is_running || !unit->frame_count))
        note_trouble(unit, TR_AIE_CUT_PACKET, 4 * packet->place);
    return true;
}

void tr_aie_start_replay(struct tr_aie_replay *replay, const struct tr_aie_capture *capture,
                         const struct tr_aie_unit *unit) {
    *replay = (struct tr_aie_replay){
        .codes = capture->codes, .unit = unit, .decoder.mode = unit->assumed_mode};
}

const struct tr_aie_frame *tr_aie_next_frame(struct tr_aie_replay *replay) {
    while (replay->at == replay->count) {
        replay->at = 0;
        replay->count = tr_aie_decode(&replay->decoder, replay->codes, replay->frames);
        if (!replay->count && replay->packet == replay->unit->packets.count)
            return NULL;
        if (!replay->count)
            tr_aie_feed(&replay->decoder, &replay->unit->packets.items[replay->packet++]);
    }
    return &replay->frames[replay->at++];
}

void tr_aie_capture_free(struct tr_aie_capture *capture) {
    for (size_t i = 0; i < capture->units.count; i++) {
        struct tr_aie_unit *unit = &capture->units.items[i];
        for (size_t mode = 0; mode < TR_AIE_MODES; mode++) {
            if (unit->tallies[mode])
                tr_aie_tally_free(unit->tallies[mode]);
            free(unit->tallies[mode]);
        }
        free(unit->packets.items);
    }
    for (size_t i = 0; i < capture->programs.count; i++)
        tr_aie_program_free(&capture->programs.items[i]);
    tr_aie_design_free(&capture->design);
    free(capture->programs.items);
    free(capture->units.items);
    free(capture->codes);
    free(capture->unit_at);
    free(capture->warnings.items);
}
