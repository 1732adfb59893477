/* What commands ask of a study once it is read. */
#include "tracer/pipeline/input.h"

#include <regex.h>

/* The op may be in the trace, but out of sight. */
static void explain_missing_op(const struct tr_study *study, struct tr_error *error) {
    struct tr_error cause = *error;
    error->code = TR_OK;
    tr_fail(error, cause.code, "%s%s%s", cause.message,
            study->left_out ? " (among the work that the filters keep)" : "",
            study->replayed.launches && !study->selection.capture
                ? "; ops in graph replays need --capture PATH"
                : "");
}

bool tr_focus_on_typed(struct tr_study *study, const char *typed, struct tr_focus *focus,
                       struct tr_error *error) {
    uint32_t name;
    if (tr_study_find_parents(study) && tr_choose_op(study, typed, &name, error) &&
        tr_focus_on(study, name, focus))
        return true;
    if (error->code == TR_NO_MATCH)
        explain_missing_op(study, error);
    tr_out_of_memory(error);
    return tr_error_name_file(error, tr_input_name(study->path));
}

/* A kernel's name that is pasted whole is seldom a good expression, so it also matches as text. */
static void mark_comm_names(const struct tr_trace *trace, const char *pattern, bool *marks) {
    regex_t expression;
    bool compiled = regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
    for (uint32_t id = 1; id < tr_pool_size(&trace->strings); id++) {
        struct tr_str name = tr_text(trace, id);
        marks[id] |= tr_str_find(name, pattern) ||
                     (compiled && regexec(&expression, name.data, 0, NULL, 0) == 0);
    }
    if (compiled)
        regfree(&expression);
}

bool *tr_find_comm_names(const struct tr_request *request, const struct tr_trace *trace) {
    bool *marks = tr_array_new(tr_pool_size(&trace->strings), sizeof *marks);
    const struct tr_texts *patterns = &request->selection.comm_patterns;
    for (size_t i = 0; marks && i < patterns->count; i++)
        mark_comm_names(trace, patterns->items[i], marks);
    return marks;
}

bool tr_run_triage(const struct tr_request *request, struct tr_study *study,
                   struct tr_triage *triage, struct tr_error *error) {
    bool *comm_names = tr_find_comm_names(request, &study->trace);
    triage->study = study;
    triage->options.models = request->models;
    triage->options.is_comm_name = comm_names;
    tr_detect_roof(study, &triage->options.roof);
    bool done = comm_names && tr_study_find_parents(study) && tr_triage(triage) &&
                tr_warn_of_filtered_cover(&triage->schedule, &study->health) &&
                (!triage->options.is_drawn ||
                 tr_find_gpu_flame(study, (struct tr_flame_choice){.by = tr_flame_roots(study)},
                                   &triage->flame));
    triage->options.is_comm_name = NULL;
    free(comm_names);
    return done || tr_out_of_memory(error);
}
