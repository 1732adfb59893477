/* Each capture is loaded in turn, so that a folder of them needs the memory of one. */
#include "capture.h"

#include "tracer/analysis/graphs.h"
#include "tracer/import/side_file.h"

static bool add_capture(const struct tr_request *request, const char *path, struct tr_study *study,
                        struct tr_graph_library *library, struct tr_error *error) {
    struct tr_request whole = {.load = request->load, .is_one_of_many = request->is_one_of_many};
    struct tr_study capture = {0};
    int64_t batch;
    whole.load.saved = NULL;
    whole.load.step_range = NULL;
    whole.load.needs =
        (request->load.needs & ~(unsigned)TR_NEED_RANKING) | TR_NEED_DETAILS | TR_NEED_PARENTS;
    bool done = tr_read_capture_batch(path, &batch, error) &&
                tr_load_study(&whole, path, &capture, error) &&
                tr_complete_study(&whole, &capture, error) &&
                tr_library_add(library, study, &capture, batch) &&
                tr_warn(&study->health, "capture_partial", capture.trace.partial,
                        "events were lost from the capture %s, so fewer kernels may match", path);
    tr_study_free(&capture);
    return done || tr_out_of_memory(error);
}

bool tr_apply_capture(const struct tr_request *request, struct tr_study *study,
                      struct tr_error *error) {
    const char *path = request->selection.capture;
    struct tr_graph_library library = {0};
    struct tr_survey survey = tr_survey_for(request, TR_TRACE_FILE);
    bool done = tr_survey_path(&survey, path) && tr_survey_finish(&survey) &&
                tr_set_unsupported_aside(&survey);
    if (done && !survey.files.count)
        done = tr_fail(error, TR_NO_MATCH, "%s: this folder holds no capture trace", path);
    for (size_t i = 0; done && i < survey.files.count; i++)
        done = tr_check_found(&survey.files.items[i], error) &&
               add_capture(request, survey.files.items[i].path, study, &library, error);
    done = done && tr_infer_replays(study, &library);
    tr_library_free(&library);
    tr_survey_free(&survey);
    return done || tr_out_of_memory(error);
}
