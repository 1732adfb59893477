/* Fills a trace for an importer. Adding a row never fails: the builder remembers that memory ran
 * out, and the next check says so. Zero it, and set `options`. */
#ifndef TRACER_IMPORT_BUILDER_H
#define TRACER_IMPORT_BUILDER_H

#include "tracer/import/import.h"

struct tr_builder {
    struct tr_trace trace;
    const struct tr_load_options *options;
    struct tr_defects defects; /* in the file's text */
    struct tr_error damage;    /* in its packing */
    bool failed;
    struct {
        struct tr_thread key;
        uint32_t id;
    } recent_threads[16];
    union {
        struct tr_op op;
        struct tr_launch launch;
        struct tr_work work;
    } spare; /* is handed out in place of a row when memory ran out */
};

/* For any array, in the trace or beside it. */
#define TR_ADD_ROW(builder, vec, row) ((void)(TR_PUSH(vec, row) || ((builder)->failed = true)))
#define TR_NEW_ROW(builder, table, row)                                                            \
    (TR_RESERVE(&(builder)->trace.table, 1)                                                        \
         ? &(builder)->trace.table.items[(builder)->trace.table.count++]                           \
         : ((builder)->failed = true, &(builder)->spare.row))

/* Each returns a row that says "not recorded" in all but its span. It may move at the next call. */
static inline struct tr_op *tr_add_op(struct tr_builder *builder, struct tr_span span) {
    struct tr_op *op = TR_NEW_ROW(builder, ops, op);
    *op = (struct tr_op){.span = span};
    return op;
}

static inline struct tr_launch *tr_add_launch(struct tr_builder *builder, struct tr_span span) {
    struct tr_launch *launch = TR_NEW_ROW(builder, launches, launch);
    *launch = (struct tr_launch){.span = span};
    return launch;
}

static inline struct tr_work *tr_add_work(struct tr_builder *builder, struct tr_span span) {
    struct tr_work *work = TR_NEW_ROW(builder, work, work);
    *work = (struct tr_work){.span = span, .device = -1, .named_op = TR_NONE};
    return work;
}

static inline uint32_t tr_add_text(struct tr_builder *builder, struct tr_str text) {
    return tr_pool_intern(&builder->trace.strings, text);
}

static inline uint32_t tr_add_thread(struct tr_builder *builder, struct tr_thread key) {
    size_t slot = ((uint64_t)key.pid * 31 + (uint64_t)key.tid) * 0x9e3779b97f4a7c15U >> 60;
    _Static_assert(TR_COUNT(builder->recent_threads) == 16, "the slot is the hash's top four bits");
    const struct tr_thread *recent = &builder->recent_threads[slot].key;
    if (!builder->recent_threads[slot].id || recent->pid != key.pid || recent->tid != key.tid) {
        builder->recent_threads[slot].key = key;
        builder->recent_threads[slot].id =
            tr_pool_intern_key(&builder->trace.threads, &key, sizeof key);
    }
    return builder->recent_threads[slot].id;
}

/* -1 for a number that no device can have. */
static inline int32_t tr_device_number(int64_t number) {
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

/* A device's version or count of units; 0 if it is absent or absurd. */
static inline int32_t tr_device_property(int64_t number) {
    return TR_MAX(tr_device_number(number), 0);
}

#define TR_UNKNOWN_PROCESS "an unknown process"

void tr_add_device(struct tr_builder *builder, struct tr_device device);
/* Adds the device as that GPU. */
void tr_describe_gpu(struct tr_builder *builder, struct tr_gpu gpu, struct tr_device device);
/* Leaves out one whose value is empty. */
void tr_add_version(struct tr_builder *builder, struct tr_str name, struct tr_str value);
/* Leaves an absurd one at 0. */
void tr_set_base_time(struct tr_builder *builder, int64_t time);
/* A kernel's name without the ".kd" of AMD's symbols. */
uint32_t tr_add_kernel_name(struct tr_builder *builder, struct tr_str symbol);
/* "Memcpy HtoD" and its like, for a text such as "MEMORY_COPY_HOST_TO_DEVICE". */
uint32_t tr_add_copy_name(struct tr_builder *builder, struct tr_str operation);
/* The launch config of three axes whose grid counts work-items; 0 if a size is -1. */
uint32_t tr_add_item_grid(struct tr_builder *builder, const int64_t *grid, const int64_t *block);
/* With TR_NEED_RESOURCES, adds them to the work's config. */
void tr_note_resources(struct tr_builder *builder, struct tr_work *work,
                       struct tr_kernel_resources resources);
/* Gives the work a new op, where the file has no span for one. */
void tr_add_stand_in_op(struct tr_builder *builder, struct tr_work *work, uint32_t name);
/* With TR_NEED_STACKS, notes the module of the latest op. */
void tr_note_module(struct tr_builder *builder, uint32_t path);
/* Notes what ended a window's text. Fails if that was a read error, and not damage. */
bool tr_note_fault(struct tr_builder *builder, const struct tr_error *fault,
                   struct tr_error *error);
void tr_note_outcome(struct tr_builder *builder, const struct tr_json_outcome *outcome);
/* Fails if memory ran out or a limit was passed. The counts are of what waits beside the trace. */
bool tr_builder_check(const struct tr_builder *builder, size_t other_rows, size_t other_names,
                      struct tr_error *error);
/* Checks the limits and reports damage. In a trace without framework ops, it also gives all work
 * that names no op a stand-in of its own name. */
bool tr_builder_finish(struct tr_builder *builder, struct tr_error *error);

#endif
