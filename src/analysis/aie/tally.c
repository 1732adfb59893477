#include "tracer/analysis/aie_tally.h"

/* Adds `times` the way from one moment to another. */
static void advance(struct tr_aie_moment *moment, const struct tr_aie_moment *from,
                    const struct tr_aie_moment *to, uint64_t times) {
    moment->cycle += times * (to->cycle - from->cycle);
    for (size_t i = 0; i < TR_AIE_ACTIVITIES; i++)
        moment->active[i] += times * (to->active[i] - from->active[i]);
}

static void add_interval(struct tr_aie_intervals *intervals, const struct tr_aie_moment *end) {
    uint64_t length = end->cycle - intervals->start.cycle;
    intervals->first = intervals->count ? intervals->first : length;
    intervals->least = intervals->count ? TR_MIN(intervals->least, length) : length;
    intervals->most = TR_MAX(intervals->most, length);
    advance(&intervals->total, &intervals->start, end, 1);
    intervals->count++;
}

/* Slots rise in their order. */
static void note_rises(struct tr_aie_intervals *intervals, unsigned slots,
                       const struct tr_aie_moment *now) {
    for (slots &= intervals->roles.from | intervals->roles.to; slots; slots &= slots - 1) {
        bool opens = slots & -slots & intervals->roles.from;
        if (!opens && intervals->is_open)
            add_interval(intervals, now);
        if (!intervals->is_open)
            intervals->start = *now;
        intervals->is_open = opens;
    }
}

/* An event frame or a Repeat: `times` cycles, one in each period, with the same slots. */
struct stretch {
    uint64_t last, period, times;
    uint8_t active, rising;
};

/* From their second turn on, repeated rises all do the same. */
static void note_repeated_rises(struct tr_aie_intervals *intervals, const struct stretch *stretch,
                                const uint64_t *active_before) {
    struct tr_aie_moment first = {.cycle = stretch->last - (stretch->times - 1) * stretch->period},
                         second = {.cycle = first.cycle + stretch->period};
    for (size_t i = 0; i < TR_AIE_ACTIVITIES; i++) {
        first.active[i] = active_before[i];
        second.active[i] =
            active_before[i] + ((stretch->active & intervals->roles.activities[i]) != 0);
    }
    note_rises(intervals, stretch->rising, &first);
    if (stretch->times < 2)
        return;
    uint64_t count = intervals->count, left = stretch->times - 2;
    struct tr_aie_moment before = intervals->total;
    note_rises(intervals, stretch->rising, &second);
    if (intervals->count > count) {
        struct tr_aie_moment after = intervals->total;
        advance(&intervals->total, &before, &after, left);
        advance(&intervals->start, &first, &second, left);
        intervals->count += left * (intervals->count - count);
    }
}

static void follow_intervals(struct tr_aie_intervals *intervals, const struct stretch *stretches,
                             size_t count) {
    const struct tr_aie_roles roles = intervals->roles;
    uint64_t active[TR_AIE_ACTIVITIES];
    memcpy(active, intervals->active, sizeof active);
    for (const struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        if (stretch->rising & (roles.from | roles.to))
            note_repeated_rises(intervals, stretch, active);
        for (size_t i = 0; i < TR_AIE_ACTIVITIES; i++)
            active[i] += stretch->times * ((stretch->active & roles.activities[i]) != 0);
    }
    memcpy(intervals->active, active, sizeof active);
}

static void tally_event_time(struct tr_aie_tally *tally, const struct tr_aie_frame *frames,
                             size_t count) {
    struct stretch stretches[TR_AIE_MOST_FRAMES];
    size_t stretch_count = 0;
    uint64_t now = tally->clock.now, idle = tally->clock.idle, slots = tally->clock.slots,
             open = tally->clock.open;
    for (const struct tr_aie_frame *frame = frames; frame < frames + count; frame++) {
        if (frame->kind > TR_AIE_REPEAT) {
            now += frame->kind == TR_AIE_SYNC ? TR_AIE_SYNC_CYCLES : 0;
            open = frame->kind == TR_AIE_SYNC ? 0 : open;
            tally->idle_at_stops += frame->kind == TR_AIE_STOP ? frame->value : 0;
            continue;
        }
        /* Masks of all ones or none stand for branches, which a CPU could not predict. */
        uint64_t repeats = 0 - (uint64_t)(frame->kind == TR_AIE_REPEAT),
                 times = (frame->value & repeats) | (1 & ~repeats);
        idle = (idle & repeats) | (frame->value & ~repeats);
        slots = (slots & repeats) | frame->slots;
        uint64_t gap = 0 - (uint64_t)((idle != 0) & (times != 0)), holds = repeats & ~gap,
                 active = (open & holds) | (slots & ~holds), rising = active & ~(open & ~gap);
        now += times * (idle + 1);
        tally->rises[rising] += times;
        tally->cycles[active] += times;
        open = active;
        stretches[stretch_count++] =
            (struct stretch){now, idle + 1, times, (uint8_t)active, (uint8_t)rising};
    }
    tally->clock = (struct tr_aie_clock){now, idle, (uint8_t)open, (uint8_t)slots};
    for (size_t i = 0; i < tally->intervals.count; i++) {
        follow_intervals(&tally->intervals.items[i], stretches, stretch_count);
        /* The cycles that an overrun lost would be missing from it. */
        tally->intervals.items[i].is_open &= frames->kind != TR_AIE_START;
    }
}

static void count_pc(struct tr_aie_tally *tally, uint64_t value, uint64_t times, unsigned slots) {
    struct tr_aie_pc **page = &tally->pages[value / TR_AIE_PAGE];
    if (!*page && !(*page = tr_array_new(TR_AIE_PAGE, sizeof **page))) {
        tally->failed = true;
        return;
    }
    (*page)[value % TR_AIE_PAGE].count += times;
    (*page)[value % TR_AIE_PAGE].slots |= slots;
}

static void tally_event_pc(struct tr_aie_tally *tally, const struct tr_aie_frame *frames,
                           size_t count) {
    const struct tr_aie_frame *last = &tally->last;
    for (const struct tr_aie_frame *frame = frames; frame < frames + count; frame++) {
        last = frame->kind == TR_AIE_SAMPLE ? frame : last;
        if (frame->kind > TR_AIE_SAMPLE || last->kind != TR_AIE_SAMPLE)
            continue;
        uint64_t times = frame->kind == TR_AIE_REPEAT ? frame->value : 1;
        tally->of_kind[TR_AIE_SAMPLE] += times;
        tally->rises[last->slots] += times;
        count_pc(tally, last->value, times, last->slots);
    }
    tally->last = *last;
}

static void count_loop(struct tr_aie_tally *tally, uint64_t value, uint64_t times) {
    const size_t places = 16 * (size_t)TR_AIE_LOOP_COUNTS;
    if (!tally->loop_at && !(tally->loop_at = tr_array_new(places, sizeof *tally->loop_at))) {
        tally->failed = true;
        return;
    }
    size_t at = (value * 0x9e3779b97f4a7c15U >> 32) % places;
    while (tally->loop_at[at] && tally->loops.items[tally->loop_at[at] - 1].value != value)
        at = (at + 1) % places;
    if (!tally->loop_at[at]) {
        if (tally->loops.count == TR_AIE_LOOP_COUNTS ||
            (tally->failed |= !TR_PUSH(&tally->loops, ((struct tr_aie_loop){value, 0}))))
            return;
        tally->loop_at[at] = (uint16_t)tally->loops.count;
    }
    tally->loops.items[tally->loop_at[at] - 1].entries += times;
}

/* Commands are sorted by kind first, since a branch on each one's kind could not be predicted. */
static void tally_execution(struct tr_aie_tally *tally, const struct tr_aie_frame *frames,
                            size_t count) {
    struct command {
        uint32_t value, times;
    } targets[TR_AIE_MOST_FRAMES], loops[TR_AIE_MOST_FRAMES];
    size_t target_count = 0, loop_count = 0;
    uint32_t kind = tally->last.kind, value = (uint32_t)tally->last.value;
    for (const struct tr_aie_frame *frame = frames; frame < frames + count; frame++) {
        if (frame->kind > TR_AIE_LOOP)
            continue;
        uint32_t repeats = 0 - (uint32_t)(frame->kind == TR_AIE_REPEAT),
                 own = (uint32_t)frame->value, times = (own & repeats) | (1 & ~repeats);
        kind = (kind & repeats) | (frame->kind & ~repeats);
        value = (value & repeats) | (own & ~repeats);
        tally->of_kind[kind] += times;
        targets[target_count] = loops[loop_count] = (struct command){value, times};
        target_count += kind == TR_AIE_NEW_PC;
        loop_count += kind == TR_AIE_LOOP;
    }
    tally->last = (struct tr_aie_frame){.value = value, .kind = kind};
    for (size_t i = 0; i < target_count; i++)
        count_pc(tally, targets[i].value, targets[i].times, 0);
    for (size_t i = 0; i < loop_count; i++)
        count_loop(tally, loops[i].value, loops[i].times);
}

void tr_aie_tally(struct tr_aie_tally *tally, enum tr_aie_mode mode,
                  const struct tr_aie_frame *frames, size_t count) {
    static void (*const of_mode[TR_AIE_MODES])(struct tr_aie_tally *, const struct tr_aie_frame *,
                                               size_t) = {tally_event_time, tally_event_pc,
                                                          tally_execution};
    of_mode[mode](tally, frames, count);
}

const struct tr_aie_intervals *tr_aie_intervals_for(const struct tr_aie_tally *tally,
                                                    struct tr_aie_roles roles) {
    for (size_t i = 0; i < tally->intervals.count; i++) {
        if (memcmp(&tally->intervals.items[i].roles, &roles, sizeof roles) == 0)
            return &tally->intervals.items[i];
    }
    return NULL;
}

uint64_t tr_aie_sum(const uint64_t *by_mask, unsigned slots) {
    uint64_t sum = 0;
    for (unsigned mask = 0; mask < 256; mask++)
        sum += mask & slots ? by_mask[mask] : 0;
    return sum;
}

void tr_aie_tally_free(struct tr_aie_tally *tally) {
    for (size_t i = 0; i < TR_COUNT(tally->pages); i++)
        free(tally->pages[i]);
    free(tally->intervals.items);
    free(tally->loops.items);
    free(tally->loop_at);
}
