/* One process of rocprofv3's JSON. Its members may come in any order, so records keep the numbers
 * by which they refer to names and agents until the process ends. */
#ifndef TRACER_IMPORT_ROCPROF_PROCESS_H
#define TRACER_IMPORT_ROCPROF_PROCESS_H

#include "../native/recording.h"

enum tr_rocprof_table {
    TR_KERNEL_NAMES,
    TR_MARKER_NAMES,
    TR_OPERATION_NAMES,
    TR_AGENT_GPUS
};
enum tr_rocprof_kind {
    TR_DISPATCH_RECORD,
    TR_COPY_RECORD,
    TR_CALL_RECORD,
    TR_MARKER_RECORD
};

struct tr_rocprof_record {
    struct tr_span span; /* without a name or a thread */
    int64_t kind, operation, kernel, thread, correlation, queue, stream, bytes;
    int64_t agents[2]; /* for a copy, where it goes and where it comes from */
    uint32_t config;
    enum tr_rocprof_kind is;
};

/* Zero it, and set `builder` and `ranges`. */
struct tr_rocprof_process {
    struct tr_builder *builder;
    struct tr_recording *ranges; /* turns markers into ops */
    int64_t place;               /* among the file's */
    TR_VEC(struct tr_rocprof_record) records;
    struct tr_pool keys;
    tr_indexes values; /* by id in `keys`, less 1 */
};

/* Notes that `key` and `subkey` stand for `value` in the table. */
void tr_rocprof_define(struct tr_rocprof_process *process, enum tr_rocprof_table table, int64_t key,
                       int64_t subkey, uint32_t value);
/* Appends the records as rows, and leaves the process empty. */
void tr_rocprof_end_process(struct tr_rocprof_process *process);

#endif
