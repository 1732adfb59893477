#include "tracer/pipeline/input.h"

#include "join.h"
#include "tracer/analysis/memory.h"

struct term {
    struct tr_pool texts;
    struct tr_op_totals totals;
    struct tr_error error;
};

struct summing {
    const struct tr_request *request;
    struct tr_input *input;
    struct tr_regrouping *regrouping;
    struct term *terms; /* of one round */
    struct tr_error *error;
};

static bool find_files(const struct tr_request *request, struct tr_texts paths, unsigned wanted,
                       struct tr_input *input, struct tr_error *error) {
    bool done = true;
    input->survey = tr_survey_for(request, wanted);
    input->survey.adds_up = true;
    input->study = (struct tr_study){.path = paths.items[0], .selection = request->selection};
    for (size_t i = 0; done && i < paths.count; i++)
        done = tr_survey_path(&input->survey, paths.items[i]);
    return (done && tr_survey_finish(&input->survey) && tr_set_unsupported_aside(&input->survey)) ||
           tr_out_of_memory(error);
}

/* A saved report goes into the request's totals, and leaves the study empty. */
static bool load_found(const struct tr_request *request, const struct tr_found_file *file,
                       struct tr_study *study, struct tr_error *error) {
    return tr_check_found(file, error) && tr_load_study(request, file->path, study, error);
}

static bool read_only_file(const struct tr_request *request, struct tr_input *input,
                           struct tr_error *error) {
    const struct tr_found_file *file = input->survey.files.count ? input->survey.files.items : NULL;
    struct tr_request own = file ? tr_request_for(request, file) : *request;
    own.load.needs |= TR_NEED_RANKING;
    if (!file)
        input->study.selection.capture = NULL;
    else if (!load_found(&own, file, &input->study, error))
        return false;
    return (own.load.saved && own.load.saved->saved) ||
           tr_complete_study(&own, &input->study, error);
}

static bool pass_on_warnings(struct tr_input *input, struct tr_error *error) {
    return tr_append_warnings(&input->study.trace.warnings, &input->survey.warnings) ||
           tr_out_of_memory(error);
}

bool tr_read_trace(const struct tr_request *request, const char *path, struct tr_input *input,
                   struct tr_error *error) {
    if (!find_files(request, (struct tr_texts){&path, 1}, TR_TRACE_FILE, input, error))
        return false;
    const struct tr_found_file *files = input->survey.files.items;
    for (size_t i = 0; i < input->survey.files.count; i++) {
        if (!tr_check_found(&files[i], error))
            return false;
    }
    return (input->survey.files.count > 1 ? tr_join_files : read_only_file)(request, input,
                                                                            error) &&
           pass_on_warnings(input, error);
}

bool tr_add_step_times(const struct tr_request *request, struct tr_study *study,
                       struct tr_op_totals *totals) {
    if (!(request->load.needs & TR_NEED_STEP_TIMES) || !study->step_count)
        return true;
    bool *comm_names = tr_find_comm_names(request, &study->trace);
    bool done =
        comm_names && tr_study_find_parents(study) && tr_step_times_of(study, comm_names, totals);
    free(comm_names);
    return done;
}

bool tr_add_memory_peak(const struct tr_request *request, struct tr_study *study,
                        struct tr_op_totals *totals) {
    struct tr_memory memory = {study, .filter = &request->filter};
    bool done = !(request->load.needs & TR_NEED_MEMORY) || tr_measure_memory(&memory);
    for (size_t i = 0; i < memory.heaps.count && !memory.heaps.items[i].is_host; i++) {
        totals->memory.bytes = TR_MAX(totals->memory.bytes, memory.heaps.items[i].peak);
        totals->memory.is_doubtful |= !memory.heaps.items[i].has_totals || study->trace.partial;
    }
    tr_memory_free(&memory);
    return done;
}

static bool read_term(void *context, size_t index, struct tr_request *share) {
    const struct summing *summing = context;
    const struct tr_found_file *file = &summing->input->survey.files.items[index];
    struct term *term = &summing->terms[index % TR_FILES_PER_ROUND];
    struct tr_study study = {0};
    struct tr_regrouping regrouping = {0};
    *term = (struct term){.totals = {.texts = &term->texts, .path = file->path}};
    term->totals.step_times.is_wanted = share->load.needs & TR_NEED_STEP_TIMES;
    term->totals.memory.is_wanted = share->load.needs & TR_NEED_MEMORY;
    share->load.saved = &term->totals;
    share->load.needs |= TR_NEED_RANKING;
    if (load_found(share, file, &study, &term->error) && !term->totals.saved &&
        (!(study.trace.work.count || study.trace.allocations.count) ||
         tr_complete_study(share, &study, &term->error))) {
        bool regroups = summing->regrouping && study.trace.work.count;
        if ((regroups && !(tr_study_find_parents(&study) &&
                           tr_regroup(&study, summing->regrouping->by, &regrouping))) ||
            !tr_op_totals_of(&study, regroups ? &regrouping : NULL, &term->totals) ||
            !tr_add_step_times(share, &study, &term->totals) ||
            !tr_add_memory_peak(share, &study, &term->totals))
            tr_out_of_memory(&term->error);
    }
    tr_regrouping_free(&regrouping);
    tr_study_free(&study);
    return true;
}

/* A saved report cannot be filtered or regrouped again. */
static bool check_saved(const struct summing *summing, const struct tr_op_totals *totals) {
    const char *const *given = summing->request->selection.all;
    const char *by = summing->regrouping ? tr_view_by_name(summing->regrouping->by) : NULL;
    if (by && totals->total.launches && !tr_str_is(tr_pool_text(totals->texts, totals->by), by))
        return tr_fail(summing->error, TR_NO_MATCH, "%s: this report was not saved with --by %s",
                       totals->path, by);
    for (size_t i = TR_SELECTED_STEP; i < TR_SELECTIONS; i++) {
        struct tr_str saved = tr_pool_text(totals->texts, totals->selection[i]);
        if (given[i] && (i == TR_SELECTED_CAPTURE ? !saved.size : !tr_str_is(saved, given[i])))
            return tr_fail(summing->error, TR_NO_MATCH,
                           "%s: --%s cannot be applied to a saved report", totals->path,
                           tr_selected_key(i));
    }
    return true;
}

static bool add_term(const struct summing *summing, const struct tr_op_totals *totals) {
    struct tr_input *input = summing->input;
    input->has_saved |= totals->saved;
    input->is_saved = totals->saved && (input->is_saved || !input->sum.terms);
    input->sum.totals.texts = &input->study.trace.strings;
    input->sum.captures_may_differ = summing->request->finds_capture &&
                                     !summing->request->selection.capture && !input->has_saved;
    return (!totals->saved || check_saved(summing, totals)) &&
           tr_sum_add(&input->sum, totals, summing->error);
}

static bool take_term(void *context, size_t index) {
    const struct summing *summing = context;
    struct tr_input *input = summing->input;
    struct term *term = &summing->terms[index % TR_FILES_PER_ROUND];
    if (term->error.code == TR_NO_MEMORY || term->error.code == TR_USAGE) {
        tr_fail(summing->error, term->error.code, "%s", term->error.message);
    } else if (term->error.code) {
        const char *message =
            tr_arena_copy(&input->survey.paths.arena, tr_str_of(term->error.message));
        if (!message || !TR_PUSH(&input->failures, message))
            tr_out_of_memory(summing->error);
    } else if (!summing->error->code) {
        add_term(summing, &term->totals);
    }
    tr_op_totals_free(&term->totals);
    tr_pool_free(&term->texts);
    return !summing->error->code;
}

static bool sum_many(struct summing *summing) {
    struct tr_input *input = summing->input;
    if (!(summing->terms = tr_array_new(TR_FILES_PER_ROUND, sizeof *summing->terms)))
        return tr_out_of_memory(summing->error);
    tr_for_each_file(summing->request, input->survey.files.items, input->survey.files.count,
                     (struct tr_file_visitor){read_term, take_term, summing});
    free(summing->terms);
    return !summing->error->code &&
           (input->sum.terms || tr_fail(summing->error, TR_IO, "%s", input->failures.items[0]));
}

/* A pipe shows only as it is read whether it holds a trace or a saved report. */
static bool read_one(const struct summing *summing) {
    struct tr_input *input = summing->input;
    struct tr_pool texts = {0};
    struct tr_op_totals saved = {.texts = &texts,
                                 .path = input->survey.files.count ? input->survey.files.items->path
                                                                   : NULL};
    struct tr_request own = *summing->request;
    saved.step_times.is_wanted = own.load.needs & TR_NEED_STEP_TIMES;
    saved.memory.is_wanted = own.load.needs & TR_NEED_MEMORY;
    own.load.saved = &saved;
    bool done =
        read_only_file(&own, input, summing->error) && (!saved.saved || add_term(summing, &saved));
    tr_op_totals_free(&saved);
    tr_pool_free(&texts);
    return done;
}

bool tr_read_sum(const struct tr_request *request, struct tr_texts paths,
                 struct tr_regrouping *regrouping, struct tr_input *input, struct tr_error *error) {
    struct summing summing = {request, input, regrouping, NULL, error};
    unsigned peaks = request->load.needs & TR_NEED_MEMORY ? TR_SAVED_PEAKS : 0;
    return find_files(request, paths, TR_TRACE_FILE | TR_SAVED_ANALYSIS | peaks, input, error) &&
           (input->survey.files.count > 1 ? sum_many(&summing) : read_one(&summing)) &&
           (!input->sum.terms || tr_study_of_sum(&input->sum, &input->study, regrouping) ||
            tr_out_of_memory(error)) &&
           pass_on_warnings(input, error);
}

void tr_input_free(struct tr_input *input) {
    free((void *)input->failures.items);
    tr_sum_free(&input->sum);
    tr_study_free(&input->study);
    tr_survey_free(&input->survey);
}
