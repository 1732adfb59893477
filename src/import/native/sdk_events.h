/* rocprofv3's events as it writes them for Perfetto: a category, a name and named arguments. */
#ifndef TRACER_IMPORT_NATIVE_SDK_EVENTS_H
#define TRACER_IMPORT_NATIVE_SDK_EVENTS_H

#include "recording.h"

enum tr_sdk_kind {
    TR_SDK_OTHER,
    TR_SDK_KERNEL,
    TR_SDK_COPY,
    TR_SDK_HIP_CALL,
    TR_SDK_HSA_CALL,
    TR_SDK_RCCL_CALL,
    TR_SDK_MARKER,
    TR_SDK_KINDS
};

/* Numbers are TR_ABSENT where they are not given. */
struct tr_sdk_event {
    enum tr_sdk_kind kind;
    struct tr_str name;
    int64_t pid, tid, start, end, correlation;
    int64_t agent, source_agent, queue, stream, bytes; /* a copy goes to `agent` */
    int64_t grid[3], block[3];                         /* in work-items */
};

const char *tr_sdk_category(enum tr_sdk_kind kind);
enum tr_sdk_kind tr_sdk_kind_of(struct tr_str category);
struct tr_sdk_event tr_empty_sdk_event(void);
/* An argument is a number, or else a text. */
void tr_set_sdk_argument(struct tr_sdk_event *event, struct tr_str name, int64_t number,
                         struct tr_str text);
void tr_record_sdk_event(struct tr_recording *recording, const struct tr_sdk_event *event);

#endif
