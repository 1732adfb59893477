/* Nsight Systems: the events that streams wait for, and the profiler's own pauses. */
#include "nsys.h"
#include "tracer/base/sort.h"

enum {
    STREAM_WAITS_FOR_EVENT = 2
};

/* A call of cudaEventRecord. Correlations count a process's calls in their order. */
struct event_record {
    int64_t pid, event, correlation;
    int64_t device, stream;
};

typedef TR_VEC(struct event_record) event_records;

static int by_event_and_call(const void *a, const void *b, void *unused) {
    const struct event_record *x = a, *y = b;
    (void)unused;
    return x->pid != y->pid       ? TR_ORDER(x->pid, y->pid)
           : x->event != y->event ? TR_ORDER(x->event, y->event)
                                  : TR_ORDER(x->correlation, y->correlation);
}

#define RECORD_COLUMNS "globalPid eventId correlationId deviceId streamId"
static struct event_record record_at(const struct tr_scan *scan) {
    return (struct event_record){tr_nsys_pid(tr_number_at(scan, 0)), tr_number_at(scan, 1),
                                 tr_number_at(scan, 2), tr_number_at(scan, 3),
                                 tr_number_at(scan, 4)};
}

/* A wait is for the latest record of its event. */
static void add_wait(struct tr_nsys *nsys, const event_records *records,
                     const struct tr_scan *scan) {
    struct event_record wait = record_at(scan);
    size_t at = 0;
    TR_BISECT(at, records->count, by_event_and_call(&records->items[at], &wait, NULL) < 0);
    const struct event_record *record = at ? &records->items[at - 1] : NULL;
    struct tr_recording *recording = nsys->recording;
    if (!record || record->pid != wait.pid || record->event != wait.event ||
        record->device != wait.device || !tr_recorded_process(recording, wait.pid)->has_work)
        return;
    struct tr_work_place place = {wait.pid, wait.device, wait.stream, wait.stream};
    struct tr_event_wait row = {
        {.start = TR_MAX(tr_number_at(scan, 6), 0), .thread = tr_device_row(recording, place)},
        tr_id_in_file(recording, wait.pid, wait.correlation),
        TR_MAX(wait.stream, -1),
        TR_MAX(record->stream, -1),
        tr_id_in_file(recording, wait.pid, record->correlation)};
    TR_ADD_ROW(nsys->builder, &nsys->builder->trace.event_waits, row);
}

static void read_event_waits(struct tr_nsys *nsys) {
    event_records records = {0};
    struct tr_scan scan = tr_scan_table(nsys->database, TR_CUPTI "CUDA_EVENT", RECORD_COLUMNS);
    while (tr_next_row(&scan))
        TR_ADD_ROW(nsys->builder, &records, record_at(&scan));
    TR_SORT_ITEMS(records, by_event_and_call, NULL);
    scan =
        tr_scan_table(nsys->database, TR_CUPTI "SYNCHRONIZATION", RECORD_COLUMNS " syncType start");
    while (tr_next_row(&scan)) {
        if (tr_number_at(&scan, 5) == STREAM_WAITS_FOR_EVENT)
            add_wait(nsys, &records, &scan);
    }
    free(records.items);
}

/* On the profiler's own threads, a pause holds nothing up. */
static void read_pauses(struct tr_nsys *nsys, const char *table) {
    struct tr_trace *trace = &nsys->builder->trace;
    struct tr_scan scan = tr_scan_table(nsys->database, table, "start end globalTid nameId");
    while (tr_next_row(&scan)) {
        int64_t id = tr_number_at(&scan, 2), start = tr_number_at(&scan, 0),
                end = tr_number_at(&scan, 1);
        struct tr_thread key = {tr_nsys_pid(id), id & 0xffffff};
        uint32_t thread =
            tr_pool_find(&trace->threads, (struct tr_str){(const char *)&key, sizeof key});
        struct tr_span span;
        if (thread == TR_NONE || start == TR_ABSENT || end < start ||
            !tr_time_span(nsys->recording, start, end, &span))
            continue;
        span.thread = thread;
        span.name =
            tr_name_of_string(nsys->builder, &nsys->strings, tr_number_at(&scan, 3), tr_add_text);
        TR_ADD_ROW(nsys->builder, &trace->overheads, span);
    }
}

void tr_read_nsys_waits(struct tr_nsys *nsys) {
    read_event_waits(nsys);
    read_pauses(nsys, TR_CUPTI "OVERHEAD");
    read_pauses(nsys, "PROFILER_OVERHEAD");
}
