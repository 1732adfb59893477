#include "tracer/pipeline/request.h"

#include "capture.h"
#include "tracer/analysis/launch_kinds.h"
#include "tracer/base/parallel.h"
#include "tracer/base/sort.h"

#include <stdatomic.h>
#include <unistd.h>

/* Each trace in hand costs its memory, so further threads share these. */
enum {
    MOST_AT_ONCE = 4
};
/* Threads idle at the end of each round, so rounds are long if no results wait for their end. */
enum {
    FILES_PER_LONG_ROUND = 16 * TR_FILES_PER_ROUND
};

struct tr_survey tr_survey_for(const struct tr_request *request, unsigned wanted) {
    return (struct tr_survey){.wanted = wanted,
                              .simd = request->load.json.simd,
                              .threads = request->load.json.threads,
                              .outputs = request->outputs};
}

struct tr_request tr_request_for(const struct tr_request *request,
                                 const struct tr_found_file *file) {
    struct tr_request own = *request;
    own.load.is_saved = file->kind == TR_SAVED_ANALYSIS;
    if (own.finds_capture && !own.selection.capture && file->capture) {
        own.selection.capture = file->capture;
        own.capture_was_found = true;
    }
    return own;
}

void tr_expect_bytes(const struct tr_request *request, uint64_t total) {
    if (request->load.progress && !request->is_one_of_many)
        request->load.progress->restart(request->load.progress, total);
}

bool tr_load_study(const struct tr_request *request, const char *path, struct tr_study *study,
                   struct tr_error *error) {
    struct tr_load_options options = request->load;
    *study = (struct tr_study){
        .path = path, .threads = options.json.threads, .selection = request->selection};
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
        return tr_fail(error, TR_USAGE, "standard input is a terminal; pipe a trace into it");
    options.needs |= request->selection.capture ? TR_NEED_DETAILS : 0;
    tr_expect_bytes(request, 0);
    bool loaded = tr_load_trace(path, &options, &study->trace, error);
    tr_expect_bytes(request, 0);
    return loaded;
}

static bool replays_a_graph(const struct tr_trace *trace) {
    for (size_t i = 0; i < trace->launches.count; i++) {
        if (tr_launch_kind_of(tr_text(trace, trace->launches.items[i].span.name)) ==
            TR_LAUNCHES_GRAPH)
            return true;
    }
    return false;
}

static bool link_and_rank(const struct tr_request *request, struct tr_study *study,
                          struct tr_error *error) {
    unsigned needs = request->load.needs;
    if (request->capture_was_found && !replays_a_graph(&study->trace))
        study->selection.capture = NULL;
    const char *capture = study->selection.capture;
    bool done = tr_study_link(study) &&
                (!(capture || (needs & (TR_NEED_PARENTS | TR_NEED_STACKS))) ||
                 tr_study_find_parents(study)) &&
                (!(needs & TR_NEED_STACKS) || tr_study_find_origins(study));
    if (done && capture && !tr_apply_capture(request, study, error))
        return false;
    if (done && tr_study_filter(study, &request->filter, error) &&
        (!(needs & TR_NEED_RANKING) || tr_study_rank(study)))
        return true;
    tr_out_of_memory(error);
    return tr_error_name_file(error, tr_input_name(study->path));
}

bool tr_complete_study(const struct tr_request *request, struct tr_study *study,
                       struct tr_error *error) {
    tr_enter_stage(request->load.stopwatch, TR_LINKING);
    bool done = link_and_rank(request, study, error);
    tr_leave_stage(request->load.stopwatch, TR_LINKING);
    return done;
}

unsigned tr_files_at_once(const struct tr_request *request) {
    return TR_MIN(request->load.json.threads, (unsigned)MOST_AT_ONCE);
}

struct round {
    const struct tr_request *request;
    const struct tr_found_file *files;
    struct tr_file_visitor visitor;
    uint64_t bytes; /* of all the files */
    size_t order[FILES_PER_LONG_ROUND];
    atomic_bool is_stopped;
};

static int largest_first(const void *a, const void *b, void *context) {
    const struct tr_found_file *files = ((struct round *)context)->files;
    size_t x = *(const size_t *)a, y = *(const size_t *)b;
    return files[x].size != files[y].size ? TR_ORDER(files[y].size, files[x].size) : TR_ORDER(x, y);
}

static bool visit_file(void *context, size_t place) {
    struct round *round = context;
    size_t index = round->order[place];
    struct tr_request share = tr_request_for(round->request, &round->files[index]);
    unsigned threads = share.load.json.threads;
    double part = TR_MIN((double)(round->files[index].size + 1) / (double)(round->bytes + 1), 1);
    share.load.json.threads =
        TR_MAX((unsigned)(part * threads + 0.5), threads / tr_files_at_once(&share));
    share.is_one_of_many = true;
    if (!round->visitor.visit(round->visitor.context, index, &share))
        round->is_stopped = true;
    return !round->is_stopped;
}

void tr_for_each_file(const struct tr_request *request, const struct tr_found_file *files,
                      size_t count, struct tr_file_visitor visitor) {
    struct round round = {.request = request, .files = files, .visitor = visitor};
    for (size_t i = 0; i < count; i++)
        round.bytes += files[i].status == TR_TO_LOAD ? files[i].size : 0;
    tr_expect_bytes(request, round.bytes);
    size_t most = visitor.finish ? TR_FILES_PER_ROUND : FILES_PER_LONG_ROUND;
    for (size_t first = 0; first < count && !round.is_stopped; first += most) {
        size_t size = TR_MIN(count - first, most);
        for (size_t i = 0; i < size; i++)
            round.order[i] = first + i;
        qsort_r(round.order, size, sizeof *round.order, largest_first, &round);
        tr_run_each(size, tr_files_at_once(request), visit_file, &round);
        for (size_t i = 0; visitor.finish && i < size; i++) {
            if (!visitor.finish(visitor.context, first + i))
                round.is_stopped = true;
        }
    }
    tr_expect_bytes(request, 0);
}
