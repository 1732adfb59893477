#include "tracer/views/ticket.h"

#include "output.h"
#include "request.h"
#include "tracer/export/gemm_csv.h"
#include "tracer/export/moe_csv.h"
#include "tracer/export/reproducer.h"
#include "tracer/import/identify.h"

enum {
    LONGEST_FILE_NAME = 80
};

struct tickets {
    const struct tr_command_line *line;
    struct tr_input input;
    struct tr_outputs outputs;
    struct tr_buf command_line;
    int64_t top;
    struct tr_roof roof;
    const struct tr_op_models *models;
    const struct tr_simd *simd;
    struct tr_buf moe_csv;
    struct tr_gemm_csvs gemm_csvs;
};

static bool check_mode(const struct tr_command_line *line, struct tr_error *error) {
    const char *const *values = line->values;
    if (tr_is_stdout(values[TR_OPT_GEMM_CSV]))
        return tr_fail(error, TR_USAGE,
                       "--gemm-csv writes a file for each tuner, so it takes a folder");
    if (!values[TR_OPT_TOP])
        return values[TR_OPT_OP] || values[TR_OPT_MOE_CSV] || values[TR_OPT_GEMM_CSV] ||
               tr_fail(error, TR_USAGE, "ticket needs --op NAME, or --top N with -o DIR");
    if (values[TR_OPT_OP])
        return tr_fail(error, TR_USAGE, "--top chooses the ops, so it goes without --op");
    const char *scripts = values[TR_OPT_REPRO];
    if (scripts && (tr_is_stdout(scripts) || tr_str_ends_with(tr_str_of(scripts), ".py")))
        return tr_fail(
            error, TR_USAGE,
            "--top writes several scripts, so --repro takes a folder, which may be that of -o");
    return (values[TR_OPT_OUTPUT] && !tr_is_stdout(values[TR_OPT_OUTPUT])) ||
           tr_fail(error, TR_USAGE, "--top writes several briefs, so it needs -o DIR");
}

static bool prepare(struct tickets *tickets, struct tr_error *error) {
    const struct tr_command_line *line = tickets->line;
    tr_buf_puts(&tickets->command_line, "tracer");
    for (int i = 1; i < line->argc; i++)
        tr_buf_shell_word(&tickets->command_line, tr_str_of(line->argv[i]));
    struct tr_command_line files = *line;
    if (tickets->top) /* the scripts may share the briefs' folder */
        files.values[TR_OPT_REPRO] = NULL;
    return (!tickets->command_line.failed || tr_out_of_memory(error)) && check_mode(line, error) &&
           tr_outputs_prepare(&tickets->outputs, &files, &tr_markdown_reporter, error);
}

static void view_brief(const struct tickets *tickets, const struct tr_focus *focus,
                       struct tr_report *report) {
    tr_view_ticket(report, &(struct tr_ticket_view){
                               &tickets->input.study, focus, tr_buf_text(&tickets->command_line),
                               tickets->line->values[TR_OPT_ROOFLINE] ? &tickets->roof : NULL,
                               tickets->models});
}

static bool make_tuner_csvs(struct tickets *tickets, struct tr_error *error) {
    const char *const *values = tickets->line->values;
    struct tr_study *study = &tickets->input.study;
    struct tr_focus calls = {0};
    if (!study->ranking.groups.count)
        return true;
    bool done =
        !values[TR_OPT_MOE_CSV] ||
        (tr_focus_on_typed(study, TR_AITER_MOE_OP, &calls, error) &&
         tr_write_moe_csv(&tickets->moe_csv, study, tr_focus_group(&calls), &study->health, error));
    tr_focus_free(&calls);
    return done && (!values[TR_OPT_GEMM_CSV] ||
                    ((tr_study_find_parents(study) || tr_out_of_memory(error)) &&
                     tr_write_gemm_csvs(&tickets->gemm_csvs, study, &study->health, error)));
}

/* No option names the files in a folder, so nothing else has checked what they replace. */
static bool may_write(const struct tickets *tickets, const char *path, struct tr_error *error) {
    return (!tr_same_file(path, tickets->input.study.path) &&
            tr_may_replace(path, 0, tickets->simd)) ||
           tr_fail(error, TR_USAGE,
                   "%s: this would overwrite an input or another file that tracer did not write",
                   path);
}

static bool write_in_folder(const struct tickets *tickets, const char *folder, const char *path,
                            struct tr_str text, struct tr_error *error) {
    return may_write(tickets, path, error) && tr_make_folder(folder, error) &&
           tr_write_file(path, text, error);
}

static bool write_tuner_csvs(const struct tickets *tickets, struct tr_error *error) {
    const char *const *values = tickets->line->values;
    bool done = !tickets->moe_csv.count ||
                tr_write_file(values[TR_OPT_MOE_CSV], tr_buf_text(&tickets->moe_csv), error);
    for (size_t i = 0; done && i < TR_GEMM_TUNERS; i++) {
        struct tr_str text = tr_buf_text(&tickets->gemm_csvs.texts[i]);
        if (!text.size)
            continue;
        struct tr_buf path = {0};
        tr_buf_printf(&path, "%s/%s", values[TR_OPT_GEMM_CSV], tr_gemm_csv_name(i));
        tr_buf_pad(&path, 1);
        done = (!path.failed || tr_out_of_memory(error)) &&
               write_in_folder(tickets, values[TR_OPT_GEMM_CSV], path.items, text, error);
        tr_buf_free(&path);
    }
    return done;
}

/* Without --op, the brief is on the op that is to be tuned. */
static const char *chosen_op(const struct tickets *tickets) {
    const char *const *values = tickets->line->values;
    if (values[TR_OPT_OP])
        return values[TR_OPT_OP];
    return values[TR_OPT_MOE_CSV]
               ? TR_AITER_MOE_OP
               : tr_text(&tickets->input.study.trace, tickets->gemm_csvs.hottest_op).data;
}

/* Everything is made before anything is written, so that a refusal leaves no half of a ticket. */
static void write_one(struct tickets *tickets, struct tr_error *error) {
    const char *script_path = tickets->line->values[TR_OPT_REPRO];
    struct tr_study *study = &tickets->input.study;
    struct tr_focus focus = {0};
    struct tr_report report = {0};
    struct tr_buf script = {0};
    bool has_work = study->ranking.groups.count > 0;
    if (!has_work || (tr_focus_on_typed(study, chosen_op(tickets), &focus, error) &&
                      (tr_focus_on_launches(study, &focus) || tr_out_of_memory(error)) &&
                      (!script_path || tr_write_reproducer(&script, study, &focus, error)))) {
        view_brief(tickets, has_work ? &focus : NULL, &report);
        if (tr_outputs_write(&tickets->outputs, &report, error) &&
            write_tuner_csvs(tickets, error) && script.count)
            tr_write_file(script_path, tr_buf_text(&script), error);
    }
    tr_buf_free(&script);
    tr_report_free(&report);
    tr_focus_free(&focus);
}

/* "DIR/01-aten_mm.md". The number keeps names apart that differ only in what a path cannot hold. */
static const char *brief_path(struct tr_report *list, const char *folder, size_t number,
                              struct tr_str op, const char *suffix) {
    char name[LONGEST_FILE_NAME + 1] = "";
    for (size_t i = 0, size = 0; i < op.size && size < LONGEST_FILE_NAME; i++) {
        if (tr_is_letter(op.data[i]) || tr_is_digit(op.data[i]))
            name[size++] = op.data[i];
        else if (size && name[size - 1] != '_')
            name[size++] = '_';
    }
    const char *slash = tr_str_ends_with(tr_str_of(folder), "/") ? "" : "/";
    return tr_report_printf(list, "%s%s%02zu-%s%s", folder, slash, number, name, suffix).data;
}

/* An op without a script gets a note, and does not stop the others. */
static bool write_script(const struct tickets *tickets, const struct tr_focus *focus,
                         struct tr_ticket_entry *entry, struct tr_error *error) {
    entry->script_note = tr_reproducer_refusal(&tickets->input.study.trace, tr_focus_group(focus));
    if (entry->script_note) {
        entry->script_path = NULL;
        return true;
    }
    entry->script_note = tr_context_needed_by(entry->op->name);
    struct tr_buf script = {0};
    bool done = tr_write_reproducer(&script, &tickets->input.study, focus, error) &&
                write_in_folder(tickets, tickets->line->values[TR_OPT_REPRO], entry->script_path,
                                tr_buf_text(&script), error);
    tr_buf_free(&script);
    return done;
}

static bool write_entry(struct tickets *tickets, struct tr_ticket_entry *entry,
                        struct tr_error *error) {
    struct tr_study *study = &tickets->input.study;
    struct tr_focus focus = {0};
    struct tr_report report = {0};
    struct tr_style style = {0};
    if (!may_write(tickets, entry->path, error) || !may_write(tickets, entry->json_path, error))
        return false;
    report.failed =
        !tr_focus_on(study, tr_pool_find(&study->trace.strings, entry->op->name), &focus) ||
        !tr_focus_on_launches(study, &focus);
    if (!report.failed)
        view_brief(tickets, &focus, &report);
    bool done = tr_write_report(&report, tickets->outputs.reporter, &style, entry->path, error) &&
                tr_write_report(&report, &tr_json_reporter, &style, entry->json_path, error) &&
                (!entry->script_path || write_script(tickets, &focus, entry, error));
    tr_report_free(&report);
    tr_focus_free(&focus);
    return done;
}

static void write_top(struct tickets *tickets, struct tr_error *error) {
    const struct tr_study *study = &tickets->input.study;
    const char *folder = tickets->outputs.path, *scripts = tickets->line->values[TR_OPT_REPRO];
    struct tr_report list = {0};
    struct tr_ticket_entry *entries = tr_array_new((size_t)tickets->top, sizeof *entries);
    size_t count = 0;
    bool done = entries || tr_out_of_memory(error);
    for (size_t i = 0; done && i < study->ranking.groups.count && count < (size_t)tickets->top;
         i++) {
        const struct tr_group *op = &study->ranking.groups.items[i];
        if (op->reason != TR_ATTRIBUTED)
            continue;
        entries[count] = (struct tr_ticket_entry){
            op, brief_path(&list, folder, count + 1, op->name, tickets->outputs.reporter->suffix),
            brief_path(&list, folder, count + 1, op->name, ".json"),
            scripts ? brief_path(&list, scripts, count + 1, op->name, ".py") : NULL, NULL};
        done = (!list.failed || tr_out_of_memory(error)) && tr_make_folder(folder, error) &&
               write_entry(tickets, &entries[count++], error);
    }
    const char *json_path = tickets->outputs.json_path;
    struct tr_outputs summary = {tr_is_stdout(json_path) ? NULL : &tr_text_reporter, "-", json_path,
                                 NULL};
    if (done && write_tuner_csvs(tickets, error)) {
        tr_view_ticket_list(&list, study, entries, count);
        tr_outputs_write(&summary, &list, error);
    }
    tr_report_free(&list);
    free(entries);
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tickets tickets = {.line = line,
                              .models = request->models,
                              .top = (int64_t)line->numbers[TR_OPT_TOP],
                              .simd = request->load.json.simd};
    request->load.needs = TR_NEED_STACKS | TR_NEED_DETAILS | TR_NEED_RESOURCES;
    if (prepare(&tickets, error) && tr_parse_roof(line, &tickets.roof, error) &&
        tr_read_trace(request, line->operands.items[0], &tickets.input, error) &&
        make_tuner_csvs(&tickets, error)) {
        tr_detect_roof(&tickets.input.study, &tickets.roof);
        (tickets.top ? write_top : write_one)(&tickets, error);
    }
    enum tr_exit code =
        tr_exit_for(tickets.input.survey.files.count, tickets.input.study.trace.partial);
    tr_buf_free(&tickets.command_line);
    tr_buf_free(&tickets.moe_csv);
    tr_gemm_csvs_free(&tickets.gemm_csvs);
    tr_input_free(&tickets.input);
    return code;
}

static const struct tr_option_group own_options = {
    "Brief", (const enum tr_option_id[]){TR_OPT_OP, TR_OPT_TOP, TR_OPT_REPRO, TR_OPT_MOE_CSV,
                                         TR_OPT_GEMM_CSV, TR_OPT_ROOFLINE, TR_OPT_GPU, TR_OPT_PEAKS,
                                         TR_OPT_MODELS, TR_OPT_MODEL_CONFIG, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {
    &own_options, &tr_filter_options, &tr_reading_options, &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Write a ticket's brief and a reproducer",
     "tracer ticket trace.json.gz --op addmm -o addmm.md --repro addmm.py"},
    {"Briefs and reproducers for the five hottest ops",
     "tracer ticket trace.json.gz --top 5 -o briefs --repro briefs"},
    {"Shapes for AITER's MoE tuner",
     "tracer ticket trace.json.gz --op fused_moe --moe-csv untuned_fmoe.csv"},
    {"Shapes for its GEMM tuners", "tracer ticket trace.json.gz --gemm-csv untuned"},
    {0},
};

const struct tr_command tr_ticket_command = {
    .name = "ticket",
    .operands = "TRACE",
    .operand_count = 1,
    .summary = "what goes in the ticket for one op, and how it is reproduced",
    .description =
        "Writes a Markdown brief on one op for a kernel team: the environment, its times, "
        "kernels, arguments and callers, and what the trace cannot tell.",
    .outline = &tr_ticket_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
