/* Which of the files under some paths count. Every command asks here. */
#ifndef TRACER_IMPORT_SURVEY_H
#define TRACER_IMPORT_SURVEY_H

#include "tracer/import/folder.h"
#include "tracer/import/identify.h"

enum tr_file_status {
    TR_TO_LOAD,
    TR_NOT_SUPPORTED, /* a profile in a format that is not read, or a named file of another kind */
    TR_UNREADABLE     /* it should have been a trace */
};

struct tr_found_file {
    const char *path, *format; /* the format is NULL until it is known */
    const char *reason;        /* why it is not loaded */
    enum tr_code code;         /* likewise */
    enum tr_file_status status;
    enum tr_file_kind kind; /* TR_OTHER_FILE for a pipe, since a look would use it up */
    bool is_swimlane, is_from_triage;
    const char *capture; /* the graph captures that lie beside it, or that it is one of; or NULL */
    size_t operand;      /* counts the paths that were surveyed before its own */
    uint64_t size;
    bool is_left_out; /* only until the survey is finished */
    bool was_named;   /* by the user, and not found in a folder */
};

/* Set the first four, and zero the rest. */
struct tr_survey {
    unsigned wanted; /* enum tr_file_kind */
    const struct tr_simd *simd;
    unsigned threads;
    struct tr_texts outputs; /* of this run. In a folder they are no inputs */
    unsigned noted;          /* kinds that are not wanted, but named when they are passed over */
    bool adds_up;            /* the files will be summed or joined, so copies matter */

    TR_VEC(struct tr_found_file) files; /* each once, without those that are plainly unrelated */
    tr_warnings warnings;
    struct tr_paths paths;
    struct tr_pool inodes, input_inodes, output_inodes;
    tr_indexes file_of_inode; /* by id in `inodes`, less 1 */
    size_t operands, repeats, others;
    const char *first_other;
};

/* Adds a file, or all that are in a folder and below it. False when memory ran out. */
bool tr_survey_path(struct tr_survey *survey, const char *path);
/* Leaves out what repeats a recording or is no workload, and warns of all that was left out. */
bool tr_survey_finish(struct tr_survey *survey);
/* Fails with the file's name and reason, unless it is to be loaded. */
bool tr_check_found(const struct tr_found_file *file, struct tr_error *error);
/* Leaves out the unsupported files that the user did not name, with a warning for each. */
bool tr_set_unsupported_aside(struct tr_survey *survey);
/* Whether `path` is one of the files that may be traces. */
bool tr_survey_has_input(const struct tr_survey *survey, const char *path);
void tr_survey_free(struct tr_survey *survey);

#endif
