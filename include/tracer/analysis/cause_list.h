/* The causes of a device's time, and the limit that each counts toward. */
#ifndef TRACER_ANALYSIS_CAUSE_LIST_H
#define TRACER_ANALYSIS_CAUSE_LIST_H

enum tr_cause {
    TR_CAUSE_COMPUTE, /* these three as in `enum tr_work_class` */
    TR_CAUSE_COMMUNICATION,
    TR_CAUSE_COPY,
    TR_CAUSE_DATA_LOADING,
    TR_CAUSE_ALLOCATOR,
    TR_CAUSE_COMPILATION,
    TR_CAUSE_PYTHON, /* these four as in `enum tr_host_place` */
    TR_CAUSE_DISPATCH,
    TR_CAUSE_LAUNCH,
    TR_CAUSE_SYNC,
    TR_CAUSE_KERNEL_GAPS,
    TR_CAUSE_PROFILER,
    TR_CAUSE_UNKNOWN,
    TR_CAUSE_UNRECORDED,
    TR_CAUSE_OTHER_DEVICE,
    TR_CAUSE_NO_REQUESTS,
    TR_CAUSE_HOST_COMM,
    TR_CAUSES
};

enum tr_limit {
    TR_LIMIT_NONE,
    TR_LIMIT_COMPUTE,
    TR_LIMIT_COMMUNICATION,
    TR_LIMIT_COPY,
    TR_LIMIT_INPUT,
    TR_LIMIT_HOST,
    TR_LIMIT_DEVICE_GAPS,
    TR_LIMITS
};

const char *tr_cause_name(enum tr_cause cause);
/* TR_LIMIT_NONE for a cause that is set aside. */
enum tr_limit tr_limit_of_cause(enum tr_cause cause);
/* NULL for TR_LIMIT_NONE. */
const char *tr_limit_name(enum tr_limit limit);

#endif
