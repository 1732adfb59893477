#include "tracer/pipeline/counters.h"

#include "counter_files.h"
#include "tracer/base/choice.h"
#include "tracer/import/counters.h"

#include <inttypes.h>

static bool load_dump(struct tr_counter_study *study, const char *path, struct tr_error *error) {
    struct tr_dump dump;
    bool done = tr_load_dump(path, &dump, error) &&
                (TR_PUSH(&study->dumps, dump) || tr_out_of_memory(error));
    if (!done)
        tr_dump_free(&dump);
    return done;
}

/* The compiler leaves many kinds of file in its folder, and the others are passed over. */
static bool load_dumps(struct tr_counter_study *study, struct tr_error *error) {
    struct tr_paths *files = &study->dump_files;
    for (size_t i = 0; i < study->dump_paths.count && !error->code; i++) {
        const char *path = study->dump_paths.items[i];
        size_t at = files->list.count;
        if (tr_is_folder(path))
            tr_list_files(path, files, NULL, error);
        else
            load_dump(study, path, error);
        for (; at < files->list.count && !error->code; at++) {
            if (!load_dump(study, files->list.items[at], error) && error->code == TR_UNRELATED)
                error->code = TR_OK;
        }
    }
    return !error->code;
}

static bool read_trace(const struct tr_request *request, struct tr_counter_study *study,
                       struct tr_error *error) {
    struct tr_request own = *request;
    own.load.needs |= TR_NEED_DETAILS;
    if (!tr_read_trace(&own, study->trace_path, &study->trace, error))
        return false;
    tr_detect_roof(&study->trace.study, &study->options.roof);
    return (tr_expect_from_trace(&study->diagnosis, &study->trace.study, request->models) &&
            tr_join_primitives(&study->diagnosis.counters, &study->trace.study.trace,
                               &study->diagnosis.primitives)) ||
           tr_out_of_memory(error);
}

/* A name picks all its launch shapes, and a whole label one. */
static bool choose(struct tr_counter_study *study, struct tr_error *error) {
    const struct tr_diagnosis *diagnosis = &study->diagnosis;
    const char *typed = study->kernel;
    size_t count = diagnosis->kernels.count, distinct = 0, chosen = 0;
    if (!typed || !count)
        return true;
    struct tr_str *names = tr_array_new(count, sizeof *names);
    uint32_t *owners = tr_indexes_new(count);
    bool *is_listed =
        tr_array_new(tr_pool_size(&diagnosis->counters.strings) + 1, sizeof *is_listed);
    struct tr_buf label = {0};
    bool done = names && owners && is_listed;
    for (uint32_t i = 0; done && i < count; i++) {
        const struct tr_counted_kernel *kernel = diagnosis->kernels.items[i].kernel;
        label.count = 0;
        tr_append_kernel_label(&label, &diagnosis->counters, kernel);
        if ((kernel->suffix || kernel->op) && tr_str_is(tr_buf_text(&label), typed))
            study->choice.chosen = &diagnosis->kernels.items[i];
        if (!is_listed[kernel->key]) {
            owners[distinct] = i;
            names[distinct++] = tr_counter_text(&diagnosis->counters, kernel->name);
        }
        is_listed[kernel->key] = true;
    }
    study->choice.only_that_shape = study->choice.chosen;
    if (!done || label.failed)
        tr_out_of_memory(error);
    else if (!study->choice.chosen && tr_choose((struct tr_choices){"kernel", names, distinct},
                                                tr_str_of(typed), &chosen, error))
        study->choice.chosen = &diagnosis->kernels.items[owners[chosen]];
    tr_buf_free(&label);
    free(names);
    free(owners);
    free(is_listed);
    return !error->code;
}

static bool warn_of_dump(struct tr_counter_study *study, const struct tr_kernel_diagnosis *kernel) {
    const struct tr_hot_code *code = kernel->code;
    tr_warnings *warnings = &study->diagnosis.counters.warnings;
    const char *name = tr_counter_text(&study->diagnosis.counters, kernel->kernel->name).data;
    study->refuses_dump |= code->refused != NULL;
    if (code->refused && code->refused->flaw[0])
        return tr_warn(warnings, "dump_refused", 1, "%s: refused, since %s", code->refused->path,
                       code->refused->flaw);
    if (code->refused)
        return tr_warn(warnings, "dump_refused", 1,
                       "%s: refused, since no instruction starts at the sampled address 0x%" PRIx64
                       "; dump the build that was sampled (%s)",
                       code->refused->path, code->stray_ip, name);
    return !code->dump || code->fitting < 2 ||
           tr_warn(warnings, "ambiguous_dump", 1,
                   "%s is one of %zu different dumps that fit; pass the right one alone (%s)",
                   code->dump->path, code->fitting, name);
}

static bool match_dumps(struct tr_counter_study *study, struct tr_error *error) {
    const struct tr_texts *paths = &study->dump_paths;
    if (!paths->count)
        return true;
    if (!load_dumps(study, error))
        return false;
    bool vouched = study->choice.chosen && paths->count == 1 && !tr_is_folder(paths->items[0]),
         matches = false;
    struct tr_dump_index index = {0};
    bool done = tr_index_dumps(&study->dumps, &index);
    for (size_t i = 0; done && i < study->diagnosis.kernels.count; i++) {
        struct tr_kernel_diagnosis *kernel = &study->diagnosis.kernels.items[i];
        if (!tr_is_chosen(&study->choice, kernel) || kernel->kernel->vendor != TR_INTEL)
            continue;
        done = tr_choose_dump(&study->diagnosis.counters, kernel->kernel, &index,
                              vouched && kernel->code->ips.count, kernel->code) &&
               warn_of_dump(study, kernel);
        matches |= kernel->code->dump || kernel->code->refused;
    }
    tr_postings_free(&index.names);
    study->refuses_dump |= !matches;
    return (done && tr_warn(&study->diagnosis.counters.warnings, "no_dump", !matches, "%s: %s",
                            paths->items[0],
                            study->dumps.count ? "no dump is of a kernel in these counters; to use "
                                                 "one anyway, pass it alone with --kernel"
                                               : "this holds no assembly dump of IGC")) ||
           tr_out_of_memory(error);
}

static bool conclude(struct tr_counter_study *study, struct tr_error *error) {
    bool done = true, is_first = true;
    for (size_t i = 0; done && i < study->diagnosis.kernels.count; i++) {
        struct tr_kernel_diagnosis *kernel = &study->diagnosis.kernels.items[i];
        if (!tr_is_chosen(&study->choice, kernel))
            continue;
        /* A stated size is that of one kernel: the longest. */
        if (is_first && study->options.stated.origin)
            kernel->expected = study->options.stated;
        is_first = false;
        done = tr_diagnose_kernel(&study->diagnosis.counters, &study->options, kernel);
        struct tr_kernel_diagnosis *old =
            tr_counterpart(&study->baseline, &study->diagnosis, kernel);
        if (old && !old->expected.origin)
            old->expected = kernel->expected;
    }
    for (size_t i = 0; done && i < study->baseline.kernels.count; i++)
        done = tr_diagnose_kernel(&study->baseline.counters, &study->options,
                                  &study->baseline.kernels.items[i]);
    return (done && tr_rank_primitives(&study->diagnosis.counters, &study->diagnosis.primitives)) ||
           tr_out_of_memory(error);
}

bool tr_study_counters(const struct tr_request *request, struct tr_counter_study *study,
                       struct tr_error *error) {
    return tr_read_counter_files(request, study->paths, &study->surveys[0], &study->diagnosis,
                                 error) &&
           tr_read_counter_files(request, study->baseline_paths, &study->surveys[1],
                                 &study->baseline, error) &&
           choose(study, error) && match_dumps(study, error) &&
           (!study->trace_path || read_trace(request, study, error)) && conclude(study, error);
}

void tr_counter_study_free(struct tr_counter_study *study) {
    for (size_t i = 0; i < study->dumps.count; i++)
        tr_dump_free(&study->dumps.items[i]);
    free(study->dumps.items);
    tr_diagnosis_free(&study->diagnosis);
    tr_diagnosis_free(&study->baseline);
    tr_input_free(&study->trace);
    tr_survey_free(&study->surveys[0]);
    tr_survey_free(&study->surveys[1]);
    tr_paths_free(&study->dump_files);
}
