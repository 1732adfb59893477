/* What a file is. Its content decides. A name only helps to explain a refusal. */
#ifndef TRACER_IMPORT_IDENTIFY_H
#define TRACER_IMPORT_IDENTIFY_H

#include "tracer/import/import.h"

enum tr_file_kind {
    TR_OTHER_FILE = 0,
    TR_TRACE_FILE = 1,
    TR_SAVED_ANALYSIS = 2, /* a report that holds op totals */
    TR_COUNTER_FILE = 4,
    TR_AIE_CAPTURE = 8,
    TR_AIE_TIMELINE = 16, /* the Chrome JSON of a capture, from tracer or from mlir-aie */
    TR_ANY_KIND = 31,
    TR_SAVED_PEAKS = 32 /* only to be wanted: reports of `memory` count as saved analyses */
};

struct tr_identity {
    unsigned kinds;          /* enum tr_file_kind. A log can hold both a trace and counters */
    const char *format;      /* an importer's name, or that of a format that is not read; or NULL */
    bool is_from_triage;     /* of a saved report */
    bool is_swimlane;        /* one dispatch of one chip, so its folder tells its rank */
    bool is_own;             /* tracer wrote it */
    bool is_recognized;      /* as anything but plain text, so it may be someone's only copy */
    struct tr_error refusal; /* why it is no trace, without its path */
};

/* Looks at a regular file. Kinds that take a long search are sought only if they are `wanted`. */
void tr_identify(const char *path, unsigned wanted, const struct tr_simd *simd,
                 struct tr_identity *identity);

/* Whether it is a regular file that `tracer query` saved. */
bool tr_is_saved_database_file(const char *path);

/* Whether an output may take the place of what is at `path`: nothing, plain text, an output of
 * tracer, or a file of the `kinds` that the output has itself. */
bool tr_may_replace(const char *path, unsigned kinds, const struct tr_simd *simd);

#endif
