/* The SQLite export of Nsight Systems. Any table may be missing. */
#ifndef TRACER_IMPORT_SQLITE_NSYS_H
#define TRACER_IMPORT_SQLITE_NSYS_H

#include "database.h"

#define TR_CUPTI "CUPTI_ACTIVITY_KIND_"

struct tr_nsys {
    struct tr_database *database;
    struct tr_recording *recording;
    struct tr_builder *builder;
    struct tr_string_table strings;
    struct tr_id_table nodes; /* a graph's node, by the row of its work */
};

/* A global id has the thread in its low 24 bits, and the process in the next 24. */
static inline int64_t tr_nsys_pid(int64_t global_id) {
    return (int64_t)((uint64_t)global_id >> 24 & 0xffffff);
}

static inline uint32_t tr_nsys_thread(struct tr_nsys *nsys, int64_t global_id) {
    return tr_host_thread(nsys->recording, tr_nsys_pid(global_id), global_id & 0xffffff);
}

/* In this order, after the work and the calls. */
void tr_read_nsys_ranges(struct tr_nsys *nsys);
void tr_find_captured_ops(struct tr_nsys *nsys);
void tr_read_nsys_waits(struct tr_nsys *nsys);
void tr_read_nsys_target(struct tr_nsys *nsys);

#endif
