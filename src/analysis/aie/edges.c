/* Turns a timeline's edges back into frames, so that it is tallied as its buffer would be. */
#include "tracer/analysis/aie_capture.h"

/* A unit's slots from `cycle` on. The first cycle is 1. */
struct state {
    uint64_t cycle;
    unsigned slots;
    bool has_risen; /* in that cycle */
};

static void hold(struct tr_aie_tally *tally, struct state state, uint64_t cycles) {
    uint64_t done = tally->clock.now;
    const struct tr_aie_frame frames[] = {{.value = state.cycle > done ? state.cycle - done - 1 : 0,
                                           .kind = TR_AIE_MULTIPLE,
                                           .slots = state.slots},
                                          {.kind = TR_AIE_MULTIPLE, .slots = state.slots},
                                          {.value = cycles - 2, .kind = TR_AIE_REPEAT}};
    if (state.slots)
        tr_aie_tally(tally, TR_AIE_EVENT_TIME, frames, TR_MIN(cycles, TR_COUNT(frames)));
}

static bool add_unit(struct tr_aie_capture *capture, const struct tr_aie_setup *setup) {
    struct tr_aie_intervals intervals = {.roles = tr_aie_roles_in(setup)};
    struct tr_aie_unit unit = {setup->packet_type, setup->column, setup->row, setup,
                               .pid = (uint32_t)capture->units.count};
    if (!TR_PUSH(&capture->units, unit))
        return false;
    struct tr_aie_tally **tally = &capture->units.items[unit.pid].tallies[TR_AIE_EVENT_TIME];
    return (*tally = tr_array_new(1, sizeof **tally)) &&
           (!intervals.roles.from || !intervals.roles.to ||
            TR_PUSH(&(*tally)->intervals, intervals));
}

bool tr_aie_add_edges(struct tr_aie_capture *capture, const tr_aie_edges *edges) {
    size_t count = capture->design.setups.count;
    struct state *states = tr_array_new(count, sizeof *states);
    uint64_t early = 0;
    bool done = states;
    for (size_t i = 0; done && i < count; i++)
        done = add_unit(capture, &capture->design.setups.items[i]);
    for (size_t i = 0; done && i < edges->count; i++) {
        const struct tr_aie_edge *edge = &edges->items[i];
        struct state *state = &states[edge->setup];
        uint64_t cycle = (uint64_t)edge->cycle;
        if (cycle < state->cycle) {
            early++;
            continue;
        }
        if (cycle > state->cycle) {
            hold(capture->units.items[edge->setup].tallies[TR_AIE_EVENT_TIME], *state,
                 cycle - state->cycle);
            *state = (struct state){cycle, state->slots, false};
        }
        state->slots =
            edge->rises ? state->slots | 1U << edge->slot : state->slots & ~(1U << edge->slot);
        state->has_risen |= edge->rises;
    }
    /* The timeline does not say how long its last spans go on. */
    for (size_t i = 0; done && i < count; i++)
        hold(capture->units.items[i].tallies[TR_AIE_EVENT_TIME], states[i], states[i].has_risen);
    free(states);
    capture->partial |= early > 0;
    return done && tr_warn(&capture->warnings, "unusable_event", early,
                           "%s: events that go back in time are left out", capture->path);
}
