/* What one thread gathers from its part of a Chrome trace. Spans whose meaning is clear go into
 * the trace at once; the others wait here until the whole file is read. */
#ifndef TRACER_IMPORT_CHROME_PART_H
#define TRACER_IMPORT_CHROME_PART_H

#include "../builder.h"
#include "event.h"

/* A span of any role, before it is stored in its table. */
struct tr_loose_span {
    struct tr_span span;
    struct tr_event_args args;
    uint64_t offset;
    uint32_t comm; /* of a half: not 0 if a row of `comms`, without a duration, waits for it */
    enum tr_role role;
    uint8_t dialect; /* of its category */
    char phase;
    bool ends_first; /* an `E` that sorts before the `B`s of its instant */
};

/* One end of an arrow from a launch to its work. */
struct tr_flow_end {
    struct tr_span span; /* an instant */
    int64_t id;
    bool from_queue; /* TR_ROLE_QUEUE_FLOW */
};

struct tr_label {
    uint32_t thread, name;
    bool of_process;
    int64_t own_tid, device, stream; /* of a thread, as tracer's merge noted them */
};

typedef TR_VEC(struct tr_loose_span) tr_loose_spans;
typedef TR_VEC(struct tr_flow_end) tr_flow_ends;

struct tr_row_names {
    uint32_t process, thread;
};

/* A zeroed one is empty. */
struct tr_packed_frames {
    TR_VEC(uint8_t) bytes;
    size_t count;
    struct tr_span last;
};

/* Both are false when memory ran out. */
bool tr_pack_frames(struct tr_packed_frames *packed, struct tr_spans frames,
                    const struct tr_translation *translation);
/* Adds to the trace the frames of modules and those in which an op starts, and frees the rest. */
bool tr_unpack_calling_frames(struct tr_packed_frames *packed, struct tr_trace *trace);

struct tr_part {
    struct tr_builder builder;
    struct tr_event_parser parser;
    tr_loose_spans halves; /* B and E */
    tr_loose_spans untyped;
    struct tr_packed_frames frames; /* of the whole */
    tr_flow_ends flow_starts, flow_finishes;
    TR_VEC(struct tr_label) labels;
    struct tr_row_names *row_names; /* by thread, once the file is read */
    uint64_t events_with_phase;
    int64_t host_pid; /* of the latest op, annotation or launch, or TR_NO_NUMBER */
    bool has_several_hosts;
    bool correlated;         /* some work has a correlation, so flows are not needed */
    bool correlated_earlier; /* in a part that was joined before */

    int64_t id_stride; /* by which merge spread the ids of flows; else 0 */
    TR_VEC(struct tr_device) merged_devices;
    struct tr_buf repaired_flow;
    struct tr_translation to_whole;
    tr_indexes categories_to_whole, pid_texts_to_whole;
    /* For the tables of ops, launches and work. In the whole: the pages that were last handed out.
     * In a part: those that its thread is to map. */
    void *pages_ahead[3];
};

extern const struct tr_landmarks tr_chrome_landmarks;
extern const struct tr_dialect *const tr_dialects[]; /* the last is NULL */

/* NULL when memory ran out. */
struct tr_part *tr_part_new(const struct tr_load_options *options);
void tr_part_free(void *argument);
void tr_part_clear(void *argument);
bool tr_part_join(void *whole, void *part, struct tr_error *error);
/* Fails if memory ran out or a limit was passed. */
bool tr_part_check(const struct tr_part *part, struct tr_error *error);
static inline void tr_part_note_host(struct tr_part *part, int64_t pid) {
    if (TR_UNLIKELY(pid != part->host_pid)) {
        part->has_several_hosts |= part->host_pid != TR_NO_NUMBER;
        part->host_pid = pid;
    }
}

static inline bool tr_names_a_collective(enum tr_role role, struct tr_str name) {
    return (role == TR_ROLE_ANNOTATION || role == TR_ROLE_OP) && tr_is_collective_range(name);
}

/* Keeps the event that the part's parser holds. */
bool tr_part_keep(void *part, uint64_t offset, struct tr_error *error);
bool tr_part_keep_member(void *whole, struct tr_str key, struct tr_str value,
                         struct tr_error *error);

/* Stores a complete span by its role, or counts it as lost. */
void tr_part_store(struct tr_part *part, const struct tr_loose_span *loose);
struct tr_work *tr_part_store_work(struct tr_part *part, const struct tr_loose_span *loose,
                                   enum tr_work_kind kind);

/* What is done once the whole file is read, in this order. False when memory ran out. */
bool tr_pair_halves(struct tr_part *part);
bool tr_restore_merged_rows(struct tr_part *part);
bool tr_finish_dialects(struct tr_part *part);
bool tr_link_without_correlation(struct tr_part *part);
bool tr_restore_merged_work(struct tr_part *part);
bool tr_find_processes(struct tr_part *part);
/* Steps of tr_finish_dialects. */
bool tr_has_category(const struct tr_part *part, const char *name);
void tr_describe_unlisted_devices(struct tr_builder *builder);
bool tr_note_unread_spans(struct tr_part *part);
/* Gives each flow's id to the launch that it starts in. */
bool tr_link_launches_to_flows(struct tr_part *part);

/* Makes a process of each tag, after process 0 for the rows without one. It needs `row_names`. */
bool tr_group_by_tags(struct tr_part *part);
/* Gives the work the op that its arguments name. */
void tr_name_own_op(struct tr_builder *builder, struct tr_work *work,
                    const struct tr_event_args *args);
/* The same for the list of Proton's scopes around it. */
void tr_name_scoped_op(struct tr_builder *builder, struct tr_work *work, uint32_t scopes);

/* Splits each of the trace's processes that has several host pids, by the evidence of its ids. */
bool tr_split_by_hosts(struct tr_builder *builder);
/* Stores the instant in hand if it is an allocation, a free or a refusal. */
void tr_part_keep_memory_event(struct tr_part *part, uint64_t offset);

#endif
