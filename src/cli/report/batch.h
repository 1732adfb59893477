/* One run of `tracer report`. */
#ifndef TRACER_CLI_REPORT_BATCH_H
#define TRACER_CLI_REPORT_BATCH_H

#include "../request.h"
#include "tracer/analysis/triage.h"
#include "tracer/import/survey.h"
#include "tracer/io/output.h"
#include "tracer/report/reporter.h"
#include "tracer/views/summary.h"

struct tr_report_batch {
    const struct tr_command_line *line;
    const struct tr_request *request;
    struct tr_triage_options triage;
    struct tr_survey survey;
    const char *folder;          /* with its slash; NULL for --list */
    struct tr_pool names;        /* that are taken in the folder, in lower case */
    size_t shared_prefix;        /* the bytes that all paths start with */
    const char **subfolders;     /* for each file of the survey */
    struct tr_outcome *outcomes; /* likewise, and then one for the ranks of each run */
    size_t runs;
    struct tr_rank_file *digests; /* likewise */
    struct tr_run each_run;       /* only what is asked of it */
    struct tr_arena arena;
    sigset_t held; /* the signals that wait while files are written */
};

/* Fills `subfolders`. False when memory ran out. */
bool tr_name_subfolders(struct tr_report_batch *batch);
/* A free name for the ranks of the run in `folder`. NULL when memory ran out. */
const char *tr_name_run_subfolder(struct tr_report_batch *batch, struct tr_str folder);
/* Reads one file, and writes its reports. Any thread may call it. */
void tr_report_on_file(const struct tr_report_batch *batch, size_t index,
                       const struct tr_request *share);
void tr_report_on_aie(const struct tr_report_batch *batch, size_t index, struct tr_error *error);
/* Once every file is done. */
void tr_report_on_runs(struct tr_report_batch *batch);
/* After that. False when memory ran out. */
bool tr_link_pages(const struct tr_report_batch *batch);
/* Sets the status and the reason, unless it has failed already. */
void tr_conclude(struct tr_outcome *outcome, enum tr_status status, struct tr_str reason);
/* Takes the report's status and warnings. */
void tr_note_report(struct tr_outcome *outcome, struct tr_report *report);
/* Writes the report in every format into the subfolder. One that fails costs no other. */
void tr_write_all_formats(const struct tr_report_batch *batch, const char *subfolder,
                          const struct tr_report *report, struct tr_outcome *outcome);
/* Fails if `path` is an input. */
bool tr_batch_may_write(const struct tr_report_batch *batch, const char *path,
                        struct tr_error *error);
/* As tr_write_report, unless `path` is an input. */
bool tr_batch_write(const struct tr_report_batch *batch, const struct tr_report *report,
                    const struct tr_reporter *reporter, size_t sheet, const char *path,
                    struct tr_error *error);

#endif
