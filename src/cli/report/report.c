#include "../output.h"
#include "../terminal.h"
#include "batch.h"
#include "tracer/base/parallel.h"
#include "tracer/base/sort.h"
#include "tracer/views/trace_report.h"

static bool take_file(void *context, size_t index, struct tr_request *share) {
    const struct tr_report_batch *batch = context;
    tr_report_on_file(batch, index, share);
    return !tr_is_interrupted(&batch->held);
}

/* A signal to one thread would leave the others' temporary files behind, so it waits for them. */
static void work_through(struct tr_report_batch *batch) {
    size_t count = batch->survey.files.count;
    tr_hold_signals(&batch->held);
    tr_for_each_file(batch->request, batch->survey.files.items, count,
                     (struct tr_file_visitor){take_file, NULL, batch});
    if (batch->folder && !tr_is_interrupted(&batch->held))
        tr_report_on_runs(batch);
    pthread_sigmask(SIG_UNBLOCK, &batch->held, NULL);
}

static bool prepare(struct tr_report_batch *batch, struct tr_outputs *outputs,
                    struct tr_error *error) {
    const struct tr_command_line *line = batch->line;
    const char *folder = line->values[TR_OPT_OUTPUT];
    struct tr_command_line printing = *line;
    printing.values[TR_OPT_OUTPUT] = NULL;
    if (!line->values[TR_OPT_LIST]) {
        if (!folder || tr_is_stdout(folder))
            return tr_fail(error, TR_USAGE, "report writes many files, so it needs -o DIR");
        struct tr_buf text = {0};
        tr_buf_printf(&text, "%s%s", folder, tr_str_ends_with(tr_str_of(folder), "/") ? "" : "/");
        batch->folder = text.failed ? NULL : tr_arena_copy(&batch->arena, tr_buf_text(&text));
        tr_buf_free(&text);
        if (!batch->folder)
            return tr_out_of_memory(error);
    }
    return tr_outputs_prepare(outputs, &printing, &tr_text_reporter, error) &&
           tr_parse_triage_options(line, &batch->triage, error) &&
           tr_parse_cycle(line, &batch->each_run, error);
}

static bool find_files(struct tr_report_batch *batch, struct tr_error *error) {
    const struct tr_command_line *line = batch->line;
    for (size_t i = 0; i < line->operands.count; i++) {
        if (!tr_survey_path(&batch->survey, line->operands.items[i]))
            return tr_out_of_memory(error);
    }
    if (!tr_survey_finish(&batch->survey))
        return tr_out_of_memory(error);
    /* There are no more runs than files, and there is an outcome even for no run. */
    batch->outcomes = tr_array_new(2 * batch->survey.files.count + 1, sizeof *batch->outcomes);
    batch->digests = tr_array_new(batch->survey.files.count, sizeof *batch->digests);
    return (batch->outcomes && batch->digests && tr_name_subfolders(batch)) ||
           tr_out_of_memory(error);
}

static void write_summaries(const struct tr_report_batch *batch, struct tr_report *summary,
                            struct tr_error *error) {
    const struct tr_reporter *const reporters[] = {&tr_json_reporter, &tr_csv_reporter,
                                                   &tr_html_reporter};
    for (size_t i = 0; batch->folder && i < TR_COUNT(reporters); i++) {
        struct tr_error own = {0};
        const char *name = reporters[i] == &tr_html_reporter ? "index" : "summary";
        const char *path =
            tr_report_printf(summary, "%s%s%s", batch->folder, name, reporters[i]->suffix).data;
        if (!tr_batch_write(batch, summary, reporters[i], 0, path, &own))
            tr_fail(error, own.code, "%s", own.message);
    }
}

static enum tr_exit sum_up(const struct tr_report_batch *batch, const struct tr_outputs *outputs,
                           struct tr_error *error) {
    struct tr_report summary = {0};
    bool any_trace = false;
    tr_view_summary(&summary, &(struct tr_summary_view){batch->outcomes, batch->survey.files.count,
                                                        batch->folder, batch->runs});
    tr_report_warn(&summary, &batch->survey.warnings);
#ifndef TRACER_HAS_XLSX
    summary.failed |= !tr_warn(&summary.warnings, "no_workbooks", batch->folder != NULL,
                               "this build writes no workbooks; they need libxlsxwriter");
#endif
    write_summaries(batch, &summary, error);
    tr_outputs_write(outputs, &summary, error);
    for (size_t i = 0; i < batch->survey.files.count + batch->runs; i++) {
        const struct tr_outcome *outcome = &batch->outcomes[i];
        any_trace |= outcome->is_trace;
        if (outcome->status == TR_FAILURE)
            tr_tell("error", "%s: %.*s", tr_input_name(outcome->path),
                    TR_STR_ARGS(outcome->reason));
    }
    enum tr_status status = summary.status;
    tr_report_free(&summary);
    return status == TR_FAILURE ? TR_EXIT_FAILURE : tr_exit_for(any_trace, status == TR_PARTIAL);
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tr_report_batch batch = {.line = line,
                                    .request = request,
                                    .survey =
                                        tr_survey_for(request, TR_TRACE_FILE | TR_AIE_CAPTURE)};
    batch.survey.noted = TR_COUNTER_FILE;
    request->load.needs = TR_NEED_COMMS | TR_NEED_CLOCKS | TR_NEED_HOST | TR_NEED_DETAILS |
                          TR_NEED_MEMORY | TR_NEED_MODULES | TR_NEED_RANKING;
    struct tr_outputs outputs;
    enum tr_exit code = TR_EXIT_FAILURE;
    if (prepare(&batch, &outputs, error) && find_files(&batch, error) &&
        (!batch.folder || tr_make_folder(batch.folder, error))) {
        work_through(&batch);
        if (batch.folder && !tr_link_pages(&batch))
            tr_out_of_memory(error);
        code = sum_up(&batch, &outputs, error);
    }
    for (size_t i = 0; batch.outcomes && i < batch.survey.files.count + batch.runs; i++)
        tr_outcome_free(&batch.outcomes[i]);
    for (size_t i = 0; batch.digests && i < batch.survey.files.count; i++)
        tr_rank_file_free(&batch.digests[i]);
    free(batch.digests);
    free(batch.outcomes);
    free((void *)batch.subfolders);
    tr_pool_free(&batch.names);
    tr_survey_free(&batch.survey);
    tr_arena_free(&batch.arena);
    return code;
}

static const struct tr_option_group own_options = {
    "Reports", (const enum tr_option_id[]){TR_OPT_LIST, TR_OPT_GPU, TR_OPT_PEAKS, TR_OPT_MODELS,
                                           TR_OPT_MODEL_CONFIG, TR_OPT_COMM_PATTERN, TR_OPT_CYCLE,
                                           TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {&own_options,       &tr_threshold_options,
                                                       &tr_filter_options, &tr_reading_options,
                                                       &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Report on every trace of a job", "tracer report job_output/ -o reports"},
    {"See what would be read", "tracer report job_output/ --list"},
    {"The status of each trace, for a CI summary",
     "tracer report job_output/ -o reports --format markdown"},
    {0},
};

const struct tr_command tr_report_command = {
    .name = "report",
    .operands = "PATH... -o DIR",
    .operand_count = 1,
    .takes_more = true,
    .summary = "everything, for a folder of traces, with a status for each file",
    .description = "Finds the traces among the files and folders by their content, and writes "
                   "JSON, CSV, a workbook "
                   "and an HTML page for each into DIR. --format and --json apply to the table of "
                   "statuses that it ends with.",
    .outline = &tr_report_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
