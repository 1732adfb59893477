/* Loads a trace in any format that tracer reads. Formats are told by content. */
#ifndef TRACER_IMPORT_IMPORT_H
#define TRACER_IMPORT_IMPORT_H

#include "tracer/json/reader.h"
#include "tracer/model/op_totals.h"

struct tr_load_options {
    struct tr_json_options json;
    size_t event_limit;     /* on the events that are kept */
    size_t name_limit;      /* on distinct names and shape arrays */
    unsigned needs;         /* enum tr_need */
    bool strict;            /* fail on anything that would be repaired or lost */
    const char *step_range; /* the name of the ranges that mark steps, or NULL */
    struct tr_progress *progress;
    struct tr_stopwatch *stopwatch;
    const char *const *host_logs; /* for swimlane records, beside those that are found */
    size_t host_log_count;
    int64_t host_pid, host_invocation; /* that the user named in them; else 0 and -1 */
    struct tr_op_totals
        *saved;    /* if set, a saved report is read into it, and the trace stays empty */
    bool is_saved; /* it is known to be one, whatever its first bytes are */
};

/* The documented limits, and block sizes that suit the caches. */
struct tr_load_options tr_load_defaults(const struct tr_simd *simd, unsigned threads);

/* The error names the file. After a failure the trace is empty. */
bool tr_load_trace(const char *path, const struct tr_load_options *options, struct tr_trace *trace,
                   struct tr_error *error);
bool tr_load_source(struct tr_source *source, const struct tr_load_options *options,
                    struct tr_trace *trace, struct tr_error *error);

/* For those who read such a trace again, to copy its events. */
const struct tr_landmarks *tr_landmarks_of_chrome_traces(void);
/* The first member of a trace that `tracer merge` wrote, with the number of its ranks. */
#define TR_MERGED_KEY "tracer_merged_ranks"
/* What else merge writes for tracer to read. See import/chrome/merged.c. */
#define TR_ID_STRIDE_KEY "tracer_id_stride"
#define TR_FRAMEWORK_OPS_KEY "tracer_has_framework_ops"
#define TR_TASK_CATEGORY "event,task"
#define TR_TIMELESS_SUFFIX " (no usable time)"

/* "standard input" for "-", else the path itself. */
const char *tr_input_name(const char *path);

#endif
