/* An AI Engine trace buffer, de-interleaved into its units. */
#ifndef TRACER_ANALYSIS_AIE_CAPTURE_H
#define TRACER_ANALYSIS_AIE_CAPTURE_H

#include "tracer/analysis/aie_tally.h"
#include "tracer/base/error.h"
#include "tracer/base/warnings.h"

enum tr_aie_trouble {
    TR_AIE_BAD_CODE,
    TR_AIE_CUT_PACKET,
    TR_AIE_CUT_FRAME, /* up to here, events are lost */
    TR_AIE_OVERRUN,
    TR_AIE_NO_START,
    TR_AIE_MODE_CHANGE,
    TR_AIE_TROUBLES
};

/* A trace unit that sent packets, or that the design sets up. */
struct tr_aie_unit {
    unsigned packet_type;
    int column, row;
    const struct tr_aie_setup *setup; /* NULL if the design has none for it */
    enum tr_aie_mode mode, assumed_mode;
    uint32_t appearance, pid;
    uint64_t packet_count, frame_count, first_timer;
    bool has_start, has_wrong_program;
    struct {
        uint64_t count, offset; /* of the first */
    } troubles[TR_AIE_TROUBLES];
    struct tr_aie_decoder decoder;
    struct tr_aie_tally *tallies[TR_AIE_MODES]; /* of the modes that it was in */
    TR_VEC(struct tr_aie_packet) packets;       /* if they are kept */
};

/* Zero it and set the first fields. Then add the packets, and finish it. */
struct tr_aie_capture {
    const char *path;
    struct tr_aie_design design;
    TR_VEC(struct tr_aie_program) programs;
    bool keeps_packets, has_shift;
    int shift;        /* a physical column less the design's */
    double clock_mhz; /* 0 if it is not known */

    bool is_text, is_timeline, partial;
    uint64_t words;
    struct tr_aie_codes *codes;
    uint32_t *unit_at;                /* by packet type, row and column */
    TR_VEC(struct tr_aie_unit) units; /* once it is finished, in the order of their pids */
    tr_warnings warnings;
};

/* A unit's place in `unit_at`. */
static inline size_t tr_aie_unit_index(unsigned type, unsigned row, unsigned column) {
    return ((size_t)type * TR_AIE_ROWS + row) * TR_AIE_COLUMNS + column;
}

bool tr_aie_add_packet(struct tr_aie_capture *capture, const struct tr_aie_packet *packet,
                       struct tr_error *error);
/* Gives each unit its setup and its pid, and warns. False when memory ran out. */
bool tr_aie_finish(struct tr_aie_capture *capture);
/* In place of those two, for the edges of a timeline whose units are the design's setups. */
bool tr_aie_add_edges(struct tr_aie_capture *capture, const tr_aie_edges *edges);
void tr_aie_capture_free(struct tr_aie_capture *capture);

/* "core", or "type5" for a packet type that no convention names. */
const char *tr_aie_type_name(const struct tr_aie_unit *unit);
/* "INSTR_VECTOR", or "slot_3" without a design. */
struct tr_str tr_aie_slot_name(const struct tr_aie_unit *unit, unsigned slot);
/* `setup` may be NULL. */
struct tr_aie_roles tr_aie_roles_in(const struct tr_aie_setup *setup);
/* The same unit in another capture, or NULL. */
const struct tr_aie_unit *tr_aie_counterpart(const struct tr_aie_capture *other,
                                             const struct tr_aie_capture *own,
                                             const struct tr_aie_unit *unit);
/* Empty if no program tells. */
struct tr_str tr_aie_function_at(const struct tr_aie_capture *capture,
                                 const struct tr_aie_unit *unit, uint64_t pc);

/* Decodes a unit's kept packets again, one frame at a time. */
struct tr_aie_replay {
    const struct tr_aie_codes *codes;
    const struct tr_aie_unit *unit;
    struct tr_aie_decoder decoder;
    struct tr_aie_frame frames[TR_AIE_MOST_FRAMES];
    size_t packet, at, count;
};

void tr_aie_start_replay(struct tr_aie_replay *replay, const struct tr_aie_capture *capture,
                         const struct tr_aie_unit *unit);
/* NULL at the end. */
const struct tr_aie_frame *tr_aie_next_frame(struct tr_aie_replay *replay);

#endif
