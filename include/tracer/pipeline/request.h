/* What a command wants of its traces, and the one order in which they are read and studied. */
#ifndef TRACER_PIPELINE_REQUEST_H
#define TRACER_PIPELINE_REQUEST_H

#include "tracer/analysis/filter.h"
#include "tracer/import/survey.h"
#include "tracer/model/op_models.h"

/* Stages of a study. They join the tables of `enum tr_need` in `load.needs`. */
enum {
    TR_NEED_PARENTS = 1 << 16,
    TR_NEED_RANKING = 1 << 17,
    TR_NEED_STEP_TIMES = 1 << 18 /* in totals; it needs TR_NEED_HOST too */
};

struct tr_request {
    struct tr_load_options load; /* with the needs and the threads */
    struct tr_filter filter;
    struct tr_selection selection;     /* the filter as it was typed, and the capture */
    const struct tr_op_models *models; /* empty unless the command takes --models */
    struct tr_texts outputs;           /* the files that the command will write */
    bool finds_capture;     /* it takes the captures that lie beside a trace, unless one is named */
    bool capture_was_found; /* so it is applied only if the trace replays a graph */
    bool is_one_of_many;    /* then progress is shown for all of them together */
};

/* An empty survey for files of the `wanted` kinds. */
struct tr_survey tr_survey_for(const struct tr_request *request, unsigned wanted);

/* The request for one file that a survey found. */
struct tr_request tr_request_for(const struct tr_request *request,
                                 const struct tr_found_file *file);

/* Both name the file in the error. Free the study either way. */
/* Zeroes the study, and loads its trace. */
bool tr_load_study(const struct tr_request *request, const char *path, struct tr_study *study,
                   struct tr_error *error);
/* Links it, applies the capture and the filter, and runs the stages that are needed. */
bool tr_complete_study(const struct tr_request *request, struct tr_study *study,
                       struct tr_error *error);

/* How many files may be in hand at once. */
unsigned tr_files_at_once(const struct tr_request *request);
/* Shows progress toward `total` bytes, or takes it back with 0. */
void tr_expect_bytes(const struct tr_request *request, uint64_t total);

struct tr_file_visitor {
    /* Runs on any thread. `share` is the request with this file's part of the threads. False stops
     * the visits. */
    bool (*visit)(void *context, size_t index, struct tr_request *share);
    /* If not NULL, runs alone and in the order of the files, after each round of visits. */
    bool (*finish)(void *context, size_t index);
    void *context;
};

/* Visits the files side by side, the largest first. */
void tr_for_each_file(const struct tr_request *request, const struct tr_found_file *files,
                      size_t count, struct tr_file_visitor visitor);

enum {
    TR_FILES_PER_ROUND = 64
};

#endif
