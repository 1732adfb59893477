/* Matches a buffer's units with the design's, and names them, their slots and their PCs. */
#include "tracer/analysis/aie_capture.h"
#include "tracer/base/sort.h"

#include <inttypes.h>
#include <stdio.h>

const char *tr_aie_type_name(const struct tr_aie_unit *unit) {
    static const char *const names[TR_AIE_PACKET_TYPES] = {"core",  "mem",   "shim",  "memtile",
                                                           "type4", "type5", "type6", "type7"};
    return names[unit->setup ? unit->setup->type : unit->packet_type];
}

struct tr_str tr_aie_slot_name(const struct tr_aie_unit *unit, unsigned slot) {
    static const char *const numbered[TR_AIE_SLOTS] = {"slot_0", "slot_1", "slot_2", "slot_3",
                                                       "slot_4", "slot_5", "slot_6", "slot_7"};
    return unit->setup && unit->setup->order ? unit->setup->names[slot] : tr_str_of(numbered[slot]);
}

static uint8_t slots_named(const struct tr_aie_setup *setup, const char *part) {
    unsigned slots = 0;
    for (unsigned slot = 0; setup && setup->order && slot < TR_AIE_SLOTS; slot++)
        slots |= tr_str_find(setup->names[slot], part) ? 1U << slot : 0;
    return (uint8_t)slots;
}

struct tr_aie_roles tr_aie_roles_in(const struct tr_aie_setup *setup) {
    uint8_t stalls = slots_named(setup, "STALL") | slots_named(setup, "STARVATION") |
                     slots_named(setup, "BACKPRESSURE");
    return (struct tr_aie_roles){
        slots_named(setup, "INSTR_EVENT_0"),
        slots_named(setup, "INSTR_EVENT_1"),
        {stalls, slots_named(setup, "INSTR_VECTOR"), slots_named(setup, "PORT_RUNNING")}};
}

/* Two runs of a design may have been placed at different columns. */
const struct tr_aie_unit *tr_aie_counterpart(const struct tr_aie_capture *other,
                                             const struct tr_aie_capture *own,
                                             const struct tr_aie_unit *unit) {
    int shift = own->is_timeline || other->is_timeline ? 0 : other->shift - own->shift;
    for (size_t i = 0; i < other->units.count; i++) {
        const struct tr_aie_unit *found = &other->units.items[i];
        if (found->row == unit->row && found->column == unit->column + shift &&
            strcmp(tr_aie_type_name(found), tr_aie_type_name(unit)) == 0)
            return found;
    }
    return NULL;
}

static const struct tr_aie_program *program_of(const struct tr_aie_capture *capture,
                                               const struct tr_aie_unit *unit) {
    const struct tr_aie_program *program = NULL;
    for (size_t i = 0; i < capture->programs.count; i++) {
        const struct tr_aie_program *other = &capture->programs.items[i];
        if (other->row < 0 ? !program : other->row == unit->row && other->column == unit->column)
            program = other;
    }
    return unit->has_wrong_program ? NULL : program;
}

struct tr_str tr_aie_function_at(const struct tr_aie_capture *capture,
                                 const struct tr_aie_unit *unit, uint64_t pc) {
    const struct tr_aie_program *program = program_of(capture, unit);
    size_t low = 0;
    TR_BISECT(low, program ? program->functions.count : 0,
              program->functions.items[low].start <= pc);
    const struct tr_aie_function *function = low ? &program->functions.items[low - 1] : NULL;
    return function && pc < function->end ? tr_pool_text(&program->names, function->name)
                                          : TR_STR("");
}

/* NULL if that unit sent nothing. */
static struct tr_aie_unit *sender(const struct tr_aie_capture *capture, unsigned type,
                                  const struct tr_aie_setup *setup, int shift) {
    int column = setup->column + shift;
    uint32_t number =
        column >= 0 && column < TR_AIE_COLUMNS
            ? capture->unit_at[tr_aie_unit_index(type, (unsigned)setup->row, (unsigned)column)]
            : 0;
    return number && capture->units.items ? &capture->units.items[number - 1] : NULL;
}

static size_t units_that_fit(const struct tr_aie_capture *capture, int shift) {
    size_t count = 0;
    for (size_t i = 0; i < capture->design.setups.count; i++) {
        const struct tr_aie_setup *setup = &capture->design.setups.items[i];
        if (setup->order && setup->column + shift < 0)
            return 0;
        count += sender(capture, setup->packet_type, setup, shift) ||
                 sender(capture, setup->type, setup, shift);
    }
    return count;
}

/* Of the shifts that fit most units: an idle device's, or else the largest, which takes the
 * leftmost unit to have sent something. */
static bool choose_shift(struct tr_aie_capture *capture) {
    size_t best = 0, ties = 0;
    capture->shift = capture->design.idle_shift;
    for (int shift = TR_AIE_COLUMNS - 1; shift > -TR_AIE_COLUMNS; shift--) {
        size_t count = units_that_fit(capture, shift);
        ties = count > best ? 0 : ties + (count && count == best);
        if (count > best || (count && count == best && shift == capture->design.idle_shift))
            capture->shift = shift;
        best = TR_MAX(best, count);
    }
    return tr_warn(&capture->warnings, "ambiguous_shift", ties > 0,
                   "%s: the design fits the data at %zu column shifts; %d is taken, and --colshift "
                   "sets another",
                   capture->path, ties + 1, capture->shift);
}

static bool attach_setups(struct tr_aie_capture *capture) {
    for (size_t i = 0; i < capture->design.setups.count; i++) {
        const struct tr_aie_setup *setup = &capture->design.setups.items[i];
        struct tr_aie_unit *unit = sender(capture, setup->packet_type, setup, capture->shift),
                           silent = {.packet_type = setup->packet_type,
                                     .column = setup->column + capture->shift,
                                     .row = setup->row,
                                     .setup = setup,
                                     .mode = setup->mode < TR_AIE_MODES
                                                 ? (enum tr_aie_mode)setup->mode
                                                 : TR_AIE_EVENT_TIME};
        unit = unit && !unit->setup ? unit : sender(capture, setup->type, setup, capture->shift);
        if (unit && !unit->setup)
            unit->setup = setup;
        else if (setup->order && (!capture->units.items || !TR_PUSH(&capture->units, silent)))
            return false;
    }
    return true;
}

/* As mlir-aie numbers them: by type, then as they are declared. The undeclared follow. */
static int by_pid(const void *first, const void *second, void *unused) {
    const struct tr_aie_unit *units[] = {first, second};
    uint64_t keys[2];
    (void)unused;
    for (size_t i = 0; i < 2; i++) {
        const struct tr_aie_setup *setup = units[i]->setup;
        keys[i] = setup && setup->order
                      ? (uint64_t)setup->type << 32 | setup->order
                      : (uint64_t)(TR_AIE_PACKET_TYPES + units[i]->packet_type) << 32 |
                            units[i]->appearance;
    }
    return TR_ORDER(keys[0], keys[1]);
}

static bool warn_of_troubles(struct tr_aie_capture *capture, const struct tr_aie_unit *unit,
                             const char *tile) {
    static const struct {
        const char *code, *words;
    } troubles[TR_AIE_TROUBLES] = {
        {"unassigned_code", "an unassigned code; decoding goes on at the next word"},
        {"cut_packet", "a packet is cut short"},
        {"cut_frame", "the stream ends inside a frame, which is dropped"},
        {"overrun", "the unit overran and lost events; the gap is missing from its time"},
        {"no_start", "the stream lacks its Start frame, so its mode is assumed"},
        {"mode_changed", "the unit starts again in another mode"},
    };
    for (size_t i = 0; i < TR_AIE_TROUBLES; i++) {
        uint64_t count = unit->troubles[i].count, offset = unit->troubles[i].offset;
        char times[40] = "";
        if (count > 1)
            snprintf(times, sizeof times, ", and %" PRIu64 " more", count - 1);
        if (!tr_warn(&capture->warnings, troubles[i].code, count,
                     "%s: %s, offset %" PRIu64 " (word %" PRIu64 ")%s: %s", capture->path, tile,
                     offset, offset / 4, times, troubles[i].words))
            return false;
        if (count)
            capture->warnings.items[capture->warnings.count - 1].offset = (int64_t)offset;
        capture->partial |= count && i <= TR_AIE_CUT_FRAME;
    }
    return true;
}

/* A core spends its time in the functions of its program, and not in those that start and end it.
 */
static bool check_program(struct tr_aie_capture *capture, struct tr_aie_unit *unit,
                          const char *tile) {
    const struct tr_aie_tally *tally = unit->tallies[TR_AIE_EVENT_PC]
                                           ? unit->tallies[TR_AIE_EVENT_PC]
                                           : unit->tallies[TR_AIE_EXECUTION];
    const struct tr_aie_program *program = program_of(capture, unit);
    double all = 0, stray = 0;
    for (unsigned pc = 0; program && tally && pc < TR_AIE_PCS; pc++) {
        const struct tr_aie_pc *counts = tr_aie_pc_at(tally, pc);
        struct tr_str function = counts ? tr_aie_function_at(capture, unit, pc) : TR_STR("");
        all += counts ? (double)counts->count : 0;
        if (counts &&
            (!function.size ||
             tr_str_is_among(function, "_init _fini _start __start _main_init __cxa_finalize")))
            stray += (double)counts->count;
    }
    unit->has_wrong_program = 2 * stray > all;
    return !program || !unit->has_wrong_program ||
           tr_warn(
               &capture->warnings, "program_mismatch", 1,
               "%s: it does not fit the %s, so it names no PCs: %.0f%% of them lie outside its "
               "functions, or in those that start and end it; pass the program that this core ran",
               program->path, tile, 100 * stray / all);
}

static bool warn_of_unit(struct tr_aie_capture *capture, struct tr_aie_unit *unit) {
    const struct tr_aie_setup *setup = unit->setup;
    const char *design = capture->design.path;
    tr_warnings *warnings = &capture->warnings;
    char tile[64];
    snprintf(tile, sizeof tile, "%s of tile%d,%d", tr_aie_type_name(unit), unit->row, unit->column);
    if (tr_aie_ends_inside_frame(&unit->decoder) && !unit->troubles[TR_AIE_CUT_PACKET].count) {
        unit->troubles[TR_AIE_CUT_FRAME].count = 1;
        unit->troubles[TR_AIE_CUT_FRAME].offset = 4 * unit->decoder.places[unit->decoder.bit / 32];
    }
    if (!warn_of_troubles(capture, unit, tile) || !check_program(capture, unit, tile))
        return false;
    if (!setup)
        return !design || tr_warn(warnings, "undeclared_unit", 1,
                                  "%s: at the column shift %d it does not set up the %s, whose "
                                  "slots are numbered%s",
                                  design, capture->shift, tile,
                                  capture->design.has_unplaced_tiles
                                      ? "; it traces tiles that have no place yet, so pass the "
                                        "compiler's input_with_addresses.mlir"
                                      : "");
    return tr_warn(warnings, "mode_mismatch", unit->has_start && setup->mode != unit->mode,
                   "%s: it sets mode %u for the %s, whose Start frame has mode %u; the frame is "
                   "followed",
                   design, setup->mode, tile, (unsigned)unit->mode) &&
           tr_warn(warnings, "reconfigured", setup->is_redefined,
                   "%s: it gives the %s other events later on; the last name them all", design,
                   tile);
}

bool tr_aie_finish(struct tr_aie_capture *capture) {
    if ((capture->design.path && !capture->has_shift && !choose_shift(capture)) ||
        !attach_setups(capture))
        return false;
    TR_SORT_ITEMS(capture->units, by_pid, NULL);
    for (uint32_t i = 0; i < capture->units.count; i++) {
        capture->units.items[i].pid = i;
        if (!warn_of_unit(capture, &capture->units.items[i]))
            return false;
    }
    return true;
}
