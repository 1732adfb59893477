#include "counter_files.h"

#include "counter_ranges.h"
#include "tracer/import/counters.h"

#include <unistd.h>

static bool read_ranges(const struct tr_request *request, struct tr_source *source,
                        const char *name, struct tr_counters *counters, struct tr_error *error) {
    struct tr_load_options options = request->load;
    struct tr_study study = {.path = name, .threads = options.json.threads};
    struct tr_range_work found = {0};
    options.needs = TR_NEED_COUNTERS;
    bool done = tr_load_source(source, &options, &study.trace, error) &&
                (study.trace.counted_ranges.count ||
                 tr_fail(error, TR_UNRELATED,
                         "this is a trace without counters; read it with 'tracer triage', or pass "
                         "it as --trace FILE")) &&
                ((tr_find_work_of_ranges(&study.trace, &found) && tr_study_link(&study) &&
                  tr_add_counter_file(counters, name) &&
                  tr_count_ranges(&study, &found, options.json.simd, counters) &&
                  tr_append_warnings(&counters->warnings, &study.trace.warnings)) ||
                 tr_out_of_memory(error));
    counters->partial |= done && study.trace.partial;
    free(found.work.items);
    tr_study_free(&study);
    return done;
}

static bool read_file(const struct tr_request *request, const char *path,
                      struct tr_counters *counters, struct tr_error *error) {
    const char *name = tr_input_name(path);
    struct tr_source source;
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, name);
    bool done = tr_may_hold_counter_ranges(source.head)
                    ? read_ranges(request, &source, name, counters, error)
                    : tr_load_counters(&source, name, request->load.strict, counters, error);
    tr_source_close(&source);
    return done || tr_error_name_file(error, name);
}

/* A file of another kind is named in a warning, unless the user asked for it. */
static bool read_or_name(const struct tr_request *request, const char *path, bool was_named,
                         struct tr_counters *counters, struct tr_error *error) {
    if (read_file(request, path, counters, error))
        return true;
    if (was_named || error->code != TR_UNRELATED)
        return false;
    error->code = TR_OK;
    return tr_warn(&counters->warnings, "unsupported_file", 1, "%s", error->message) ||
           tr_out_of_memory(error);
}

/* AMD's profilers describe the device in files beside the counters. */
static bool read_beside(const struct tr_request *request, struct tr_survey *survey,
                        struct tr_counter_file file, struct tr_counters *counters,
                        struct tr_error *error) {
    static const struct {
        const char *format, *own_name, *name;
    } companions[] = {{"rocprof_compute", NULL, "sysinfo.csv"},
                      {"rocprof_compute", NULL, "roofline.csv"},
                      {"rocprofv3_counters", "counter_collection", "agent_info.csv"}};
    bool done = true;
    for (size_t i = 0; done && file.format && i < TR_COUNT(companions); i++) {
        struct tr_str base = tr_base_name(file.path);
        const char *cut =
            companions[i].own_name ? tr_str_find(base, companions[i].own_name) : base.data;
        if (strcmp(file.format, companions[i].format) != 0 || !cut)
            continue;
        struct tr_buf text = {0};
        tr_buf_printf(&text, "%.*s%s", TR_STR_ARGS(tr_str_between(file.path, cut)),
                      companions[i].name);
        size_t known = tr_pool_size(&counters->strings);
        uint32_t id = text.failed ? 0 : tr_pool_intern(&counters->strings, tr_buf_text(&text));
        const char *path = tr_counter_text(counters, id).data;
        tr_buf_free(&text);
        done = id ? id < known || access(path, F_OK) != 0 || tr_survey_has_input(survey, path) ||
                        read_or_name(request, path, false, counters, error)
                  : tr_out_of_memory(error);
    }
    return done;
}

bool tr_read_counter_files(const struct tr_request *request, struct tr_texts paths,
                           struct tr_survey *survey, struct tr_diagnosis *diagnosis,
                           struct tr_error *error) {
    struct tr_counters *counters = &diagnosis->counters;
    *survey = tr_survey_for(request, TR_COUNTER_FILE);
    for (size_t i = 0; i < paths.count; i++) {
        if (!tr_survey_path(survey, paths.items[i]))
            return tr_out_of_memory(error);
    }
    if (!tr_survey_finish(survey))
        return tr_out_of_memory(error);
    for (size_t i = 0; i < survey->files.count; i++) {
        const struct tr_found_file *file = &survey->files.items[i];
        if (!tr_check_found(file, error) ||
            !read_or_name(request, file->path, file->was_named, counters, error))
            return false;
    }
    for (size_t i = 0, count = counters->files.count; i < count; i++) {
        if (!read_beside(request, survey, counters->files.items[i], counters, error))
            return false;
    }
    return (tr_append_warnings(&counters->warnings, &survey->warnings) &&
            tr_list_counted_kernels(diagnosis)) ||
           tr_out_of_memory(error);
}
