/* One file of `tracer report`, from reading it to its outcome. */
#include "../output.h"
#include "batch.h"
#include "tracer/views/overview.h"
#include "tracer/views/trace_report.h"
#include "tracer/views/work_tables.h"

static struct tr_str keep_text(struct tr_outcome *outcome, struct tr_str text) {
    const char *copy = tr_arena_copy(&outcome->arena, text);
    if (copy)
        return (struct tr_str){copy, text.size};
    outcome->status = TR_FAILURE;
    return outcome->reason = TR_STR("out of memory");
}

void tr_conclude(struct tr_outcome *outcome, enum tr_status status, struct tr_str reason) {
    if (outcome->status == TR_FAILURE)
        return;
    outcome->status = status;
    outcome->reason = keep_text(outcome, reason);
}

bool tr_batch_may_write(const struct tr_report_batch *batch, const char *path,
                        struct tr_error *error) {
    return !tr_survey_has_input(&batch->survey, path) ||
           tr_fail(error, TR_IO, "%s: this is an input, so it is not written", path);
}

bool tr_batch_write(const struct tr_report_batch *batch, const struct tr_report *report,
                    const struct tr_reporter *reporter, size_t sheet, const char *path,
                    struct tr_error *error) {
    return tr_batch_may_write(batch, path, error) &&
           tr_write_report(report, reporter, &(struct tr_style){.sheet = sheet}, path, error);
}

void tr_write_all_formats(const struct tr_report_batch *batch, const char *subfolder,
                          const struct tr_report *report, struct tr_outcome *outcome) {
    const struct tr_reporter *reporter;
    struct tr_error error = {0};
    struct tr_buf path = {0}, failures = {0};
    tr_buf_printf(&path, "%s%s/%c", batch->folder, subfolder, 0);
    size_t folder_size = path.count - 1;
    bool made = (!path.failed || tr_out_of_memory(&error)) && tr_make_folder(path.items, &error);
    for (size_t i = 0; made && (reporter = tr_reporter_at(i)); i++) {
        bool is_csv = reporter == &tr_csv_reporter;
        size_t files = is_csv
                           ? report->sheets.count
                           : reporter != &tr_text_reporter && reporter != &tr_markdown_reporter &&
                                 reporter != &tr_folded_reporter;
        for (size_t sheet = 0; sheet < files; sheet++) {
            struct tr_error own = {0};
            path.count = folder_size;
            tr_buf_printf(&path, "%s%s", is_csv ? report->sheets.items[sheet].name : "report",
                          reporter->suffix);
            const char *kept =
                path.failed ? NULL : tr_arena_copy(&outcome->arena, tr_buf_text(&path));
            if (!kept || !tr_batch_write(batch, report, reporter, sheet, kept, &own) ||
                !TR_PUSH(&outcome->outputs, kept))
                tr_buf_printf(&failures, "%s%s", failures.count ? "; " : "",
                              own.code ? own.message : "out of memory");
        }
    }
    if (failures.failed)
        tr_out_of_memory(&error);
    if (error.code || failures.count)
        tr_conclude(outcome, TR_FAILURE,
                    error.code ? tr_str_of(error.message) : tr_buf_text(&failures));
    tr_buf_free(&failures);
    tr_buf_free(&path);
}

void tr_note_report(struct tr_outcome *outcome, struct tr_report *report) {
    struct tr_buf codes = {0};
    for (size_t i = 0; i < report->warnings.count; i++)
        tr_buf_printf(&codes, "%s%s", i ? " " : "", report->warnings.items[i].code);
    tr_conclude(outcome, report->status, report->status ? report->reason : TR_STR(""));
    outcome->warnings = keep_text(outcome, tr_report_take(report, &codes));
}

static void note_figures(struct tr_outcome *outcome, struct tr_report *report,
                         const struct tr_triage *triage) {
    const struct tr_ranking *ranking = &triage->study->ranking;
    outcome->time = tr_integer_value(ranking->total.time);
    outcome->launches = tr_count_value(ranking->total.launches);
    outcome->verdict = tr_verdict_name(triage->judgement.verdict);
    outcome->hottest_op = keep_text(outcome, tr_group_title(report, ranking->groups.items));
}

static bool keep_digest(const struct tr_report_batch *batch, size_t index, struct tr_study *study) {
    struct tr_rank_file *file = &batch->digests[index];
    if (file->parts.count)
        return true;
    bool done = (!study->trace.swimlane || tr_read_dispatch(study->path, &file->dispatch)) &&
                tr_digest_file(batch->request, (struct tr_rank_options){0}, study, file);
    file->has_work &= done;
    return done;
}

static void write_reports(const struct tr_report_batch *batch, size_t index, struct tr_study *study,
                          struct tr_error *error) {
    struct tr_outcome *outcome = &batch->outcomes[index];
    struct tr_triage triage = {.options = batch->triage};
    triage.options.is_drawn = true;
    struct tr_kernel_summary kernels = {0};
    struct tr_memory memory = {study, .filter = &batch->request->filter};
    struct tr_report report = {0};
    if (tr_run_triage(batch->request, study, &triage, error) &&
        ((tr_summarize_kernels(study, triage.options.short_kernel, &kernels) &&
          tr_measure_memory(&memory)) ||
         tr_out_of_memory(error))) {
        tr_view_trace_report(&report, &triage, &kernels, &memory);
        tr_note_report(outcome, &report);
        note_figures(outcome, &report, &triage);
        tr_write_all_formats(batch, batch->subfolders[index], &report, outcome);
        if (!keep_digest(batch, index, study))
            tr_out_of_memory(error);
    }
    tr_report_free(&report);
    tr_memory_free(&memory);
    tr_kernel_summary_free(&kernels);
    tr_triage_free(&triage);
}

/* A trace that lost events may have lost all its work, so it is never called skipped. */
static void explain_no_work(struct tr_outcome *outcome, const struct tr_study *study) {
    struct tr_report report = {0};
    tr_view_source(&report, study);
    if (report.status == TR_PARTIAL)
        report.reason = tr_report_printf(
            &report, "%.*s, and tracer recognized no kernels, copies or memsets in the rest",
            TR_STR_ARGS(report.reason));
    tr_conclude(outcome, report.status == TR_PARTIAL || report.failed ? TR_FAILURE : TR_SKIPPED,
                report.failed ? TR_STR("out of memory") : report.reason);
    tr_report_free(&report);
}

static void note_refusal(struct tr_outcome *outcome, bool is_trace, const char *reason) {
    outcome->is_trace = is_trace;
    tr_conclude(outcome, is_trace ? TR_FAILURE : TR_SKIPPED, tr_str_of(reason));
}

/* The row names the file already. */
static const char *cause_of(const struct tr_error *error, const char *path) {
    struct tr_str message = tr_str_of(error->message);
    path = tr_input_name(path);
    bool is_named = tr_str_starts_with(message, path) &&
                    tr_str_starts_with(tr_str_after(message, strlen(path)), ": ");
    return error->message + (is_named ? strlen(path) + 2 : 0);
}

static void study_and_write(const struct tr_report_batch *batch, size_t index,
                            const struct tr_request *share, struct tr_study *study) {
    struct tr_outcome *outcome = &batch->outcomes[index];

    struct tr_error error = {0};
    outcome->format = study->trace.format;
    outcome->rank = study->trace.has_rank ? tr_integer_value(study->trace.rank) : TR_NULL;
    struct tr_rank_file *file = &batch->digests[index];
    *file = (struct tr_rank_file){.found = batch->survey.files.items[index],
                                  .index = index,
                                  .dispatch = {-1, -1, -1, -1, 0},
                                  .given_rank = -1};
    if (tr_holds_several_ranks(&batch->each_run, file, &study->trace))
        tr_digest_parts(&batch->each_run, share, study, file, &error);
    if (!error.code && (!study->trace.work.count || tr_complete_study(share, study, &error))) {
        if (study->ranking.total.launches)
            write_reports(batch, index, study, &error);
        else
            explain_no_work(outcome, study);
    }
    bool filter_missed =
        error.code == TR_NO_MATCH && !study->trace.partial && tr_filter_is_given(&share->filter);
    if (error.code)
        tr_conclude(outcome, filter_missed ? TR_SKIPPED : TR_FAILURE,
                    tr_str_of(cause_of(&error, study->path)));
}

void tr_report_on_file(const struct tr_report_batch *batch, size_t index,
                       const struct tr_request *share) {
    const struct tr_found_file *file = &batch->survey.files.items[index];
    struct tr_outcome *outcome = &batch->outcomes[index];
    *outcome = (struct tr_outcome){.path = file->path, .format = file->format, .is_trace = true};
    if (file->status != TR_TO_LOAD) {
        note_refusal(outcome, file->status == TR_UNREADABLE, file->reason);
        return;
    }
    if (!batch->folder && file->format)
        return;
    struct tr_study study = {0};
    struct tr_error error = {0};
    if (file->kind == TR_AIE_CAPTURE)
        tr_report_on_aie(batch, index, &error);
    else if (tr_load_study(share, file->path, &study, &error) && batch->folder)
        study_and_write(batch, index, share, &study);
    else if (!error.code)
        outcome->format = study.trace.format;
    if (error.code) /* a pipe shows only now what it holds */
        note_refusal(outcome, file->kind || error.code != TR_UNRELATED,
                     cause_of(&error, file->path));
    tr_study_free(&study);
}
