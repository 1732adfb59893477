/* The figures that are summed and compared, from a trace or from a saved report. */
#ifndef TRACER_MODEL_OP_TOTALS_H
#define TRACER_MODEL_OP_TOTALS_H

#include "tracer/model/step_times.h"
#include "tracer/model/tally.h"
#include "tracer/model/trace.h"

enum tr_entry_kind {
    TR_OP_ENTRY,
    TR_KERNEL_ENTRY,
    TR_VARIANT_ENTRY
};

/* Texts are ids in the pool that the sides of one comparison share. */
struct tr_entry_key {
    uint32_t kind;
    uint32_t op;            /* its name, or that of the reason why there is none */
    uint32_t unattributed;  /* 0 or 1 */
    struct tr_shapes texts; /* a kernel's name, or a variant's shapes */
};

struct tr_entry {
    struct tr_entry_key key;
    struct tr_tally tally;
    uint64_t calls;
    enum tr_work_kind work_kind;
    struct tr_median median; /* of a kernel */
};

/* The calls of a variant that ran the same kernels. */
struct tr_set_entry {
    struct tr_set_key {
        struct tr_entry_key variant;
        uint32_t is_of_group; /* 0 or 1: whether the variant is among `groups` */
        uint32_t names;       /* in byte order, each followed by TR_JOINT */
    } key;
    uint64_t calls;
    int64_t time;
};

typedef TR_VEC(struct tr_entry) tr_entries; /* each op before its kernels and variants */

/* The complete steps of one kind. */
struct tr_kind_total {
    struct tr_step_kind kind;
    int64_t steps;
    double kv_length;               /* their mean; 0 if it is not known */
    size_t first, first_group, end; /* of their entries: those of ops, then those of --by */
};

/* A server's GPU time by kind of step. A kind may repeat. A zeroed one is empty. */
struct tr_step_mix {
    TR_VEC(struct tr_kind_total) kinds;
    tr_entries entries;
    bool is_partly_unknown, has_only_ops; /* true of any input that has GPU work */
};

struct tr_source_row {
    uint32_t path, format, devices; /* the last has TR_JOINT after each name */
    uint64_t events;
    int64_t rank; /* -1 if it is not recorded */
    struct tr_traits traits;
};

enum tr_selected {
    TR_SELECTED_OP,
    TR_SELECTED_STEP,
    TR_SELECTED_ANNOTATION,
    TR_SELECTED_DEVICE,
    TR_SELECTED_STREAM,
    TR_SELECTED_WINDOW,
    TR_SELECTED_CAPTURE,
    TR_SELECTED_PHASE,
    TR_SELECTED_STEADY, /* TR_FLAG_GIVEN, or empty */

    TR_SELECTIONS
};

#define TR_FLAG_GIVEN "given"

static inline const char *tr_selected_key(size_t selected) {
    static const char *const keys[TR_SELECTIONS] = {
        "op", "step", "annotation", "device", "stream", "window", "capture", "phase", "steady"};
    return keys[selected];
}

/* The work of forward ops that ran again in the backward pass. */
struct tr_recomputation {
    struct tr_tally tally;
    bool is_known;
};

/* The most that was allocated on any one device. */
struct tr_memory_peak {
    int64_t bytes;    /* 0 if it is not known */
    bool is_doubtful; /* the true peak may be higher */
    bool is_wanted;   /* set it before the totals are filled */
};

/* Set `texts` and zero the rest. */
struct tr_op_totals {
    struct tr_pool *texts;
    const char *path;
    tr_entries entries, groups;
    TR_VEC(struct tr_set_entry) sets;
    TR_VEC(struct tr_source_row) sources;
    tr_warnings warnings;
    struct tr_tally total, attributed, filtered_out, replayed;
    struct tr_recomputation recomputation;
    int64_t steps;
    struct tr_step_times step_times;
    struct tr_step_mix mix; /* it comes with the step times */
    struct tr_memory_peak memory;
    uint32_t selection[TR_SELECTIONS], by;
    bool partial, saved, is_from_triage;
    bool lacks_ops; /* as a saved report of `memory` does */
};

/* The first device name of the first source that is not on `other`; empty if there is none. */
static inline struct tr_str tr_device_other_than(const struct tr_op_totals *totals,
                                                 struct tr_str other) {
    for (size_t i = 0; i < totals->sources.count; i++) {
        struct tr_str names = tr_pool_text(totals->texts, totals->sources.items[i].devices),
                      name = tr_str_take(&names, *TR_JOINT);
        if (name.size && !tr_str_equal(name, other))
            return name;
    }
    return TR_STR("");
}

static inline void tr_op_totals_free(struct tr_op_totals *totals) {
    free(totals->entries.items);
    free(totals->groups.items);
    free(totals->sets.items);
    free(totals->sources.items);
    free(totals->warnings.items);
    free(totals->step_times.steps.items);
    free(totals->step_times.causes.items);
    free(totals->mix.kinds.items);
    free(totals->mix.entries.items);
}

#endif
