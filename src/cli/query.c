#include "tracer/views/query.h"

#include "output.h"
#include "request.h"
#include "tracer/import/identify.h"
#include "tracer/import/side_file.h"
#include "tracer/query/query.h"

struct inquiry {
    const struct tr_command_line *line;
    struct tr_outputs outputs;
    struct tr_buf sql_text;
    struct tr_input input;
    struct tr_query_result result;
    struct tr_query_view view;
    bool has_input;
};

static bool names_a_database(const char *path) {
    struct tr_str name = tr_str_of(path ? path : "");
    return tr_str_ends_with(name, ".sqlite") || tr_str_ends_with(name, ".sqlite3") ||
           tr_str_ends_with(name, ".db");
}

static bool check_usage(const struct tr_command_line *line, bool saves, struct tr_error *error) {
    const char *const *values = line->values;
    int asked = !!values[TR_OPT_SQL] + !!values[TR_OPT_SQL_FILE] + !!values[TR_OPT_TABLES];
    if (asked > 1 || (saves && values[TR_OPT_TABLES]))
        return tr_fail(error, TR_USAGE,
                       "give only one of --sql, --sql-file and --tables, and no "
                       "database to save with the last");
    if (!asked && !saves)
        return tr_fail(error, TR_USAGE,
                       "query needs --sql, --sql-file, --tables or -o FILE.sqlite");
    return line->operands.count == 1 || (values[TR_OPT_TABLES] && !line->operands.count) ||
           tr_fail(error, TR_USAGE, "query takes one PATH");
}

static bool prepare(struct inquiry *inquiry, struct tr_error *error) {
    const struct tr_command_line *line = inquiry->line;
    const char *output = line->values[TR_OPT_OUTPUT], *file = line->values[TR_OPT_SQL_FILE];
    inquiry->view.saved_to = names_a_database(output) ? output : NULL;
    bool done = check_usage(line, inquiry->view.saved_to, error) &&
                (inquiry->view.saved_to
                     ? tr_outputs_prepare_beside_trace(&inquiry->outputs, line, error)
                     : tr_outputs_prepare(&inquiry->outputs, line, &tr_text_reporter, error)) &&
                (!file || tr_read_side_text(file, &inquiry->sql_text, error));
    inquiry->view.sql = file ? inquiry->sql_text.items : line->values[TR_OPT_SQL];
    return done;
}

/* A wrong query is refused before the trace is read, and its columns say what to load. */
static bool ask_trace(struct inquiry *inquiry, struct tr_request *request, struct tr_error *error) {
    const struct tr_query_view *view = &inquiry->view;
    struct tr_study *study = &inquiry->input.study;
    request->load.needs = view->saved_to ? TR_NEEDS_OF_ALL_COLUMNS : 0;
    if (!tr_check_query(view->sql ? view->sql : "SELECT 1", &request->load.needs, error) ||
        !tr_read_trace(request, inquiry->line->operands.items[0], &inquiry->input, error))
        return false;
    inquiry->view.study = study;
    inquiry->has_input = inquiry->input.survey.files.count;
    inquiry->view.saved_to = inquiry->has_input ? view->saved_to : NULL;
    return (!view->sql || tr_run_query(study, view->sql, &inquiry->result, error)) &&
           (!view->saved_to || tr_save_database(study, view->saved_to, error));
}

static bool ask(struct inquiry *inquiry, struct tr_request *request, struct tr_error *error) {
    struct tr_query_view *view = &inquiry->view;
    if (inquiry->line->values[TR_OPT_TABLES])
        return true;
    const char *path = inquiry->line->operands.items[0];
    if (view->saved_to || !tr_is_saved_database_file(path))
        return ask_trace(inquiry, request, error);
    return tr_query_database(path, view->sql, &inquiry->result, &view->is_partial, error);
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct inquiry inquiry = {line, .view.result = &inquiry.result, .has_input = true};
    struct tr_report report = {0};
    if (prepare(&inquiry, error) && ask(&inquiry, request, error)) {
        tr_view_query(&report, &inquiry.view);
        tr_outputs_write(&inquiry.outputs, &report, error);
    }
    enum tr_exit code = tr_exit_for(inquiry.has_input, report.status == TR_PARTIAL);
    tr_report_free(&report);
    tr_query_result_free(&inquiry.result);
    tr_input_free(&inquiry.input);
    tr_buf_free(&inquiry.sql_text);
    return code;
}

static const struct tr_option_group own_options = {
    "Asking", (const enum tr_option_id[]){TR_OPT_SQL, TR_OPT_SQL_FILE, TR_OPT_TABLES,
                                          TR_OPT_STEP_RANGE, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {&own_options, &tr_reading_options,
                                                       &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"See what there is to ask about", "tracer query --tables"},
    {"Count the kernels, copies and memsets",
     "tracer query trace.json.gz --sql 'SELECT count(*) FROM work'"},
    {"Save the tables for pandas or DuckDB", "tracer query trace.json.gz -o trace.sqlite"},
    {0},
};

const struct tr_command tr_query_command = {
    .name = "query",
    .operands = "[PATH]",
    .takes_more = true,
    .summary = "anything else, in SQL",
    .description = "Runs one SQLite query over the attributed tables of a trace or a folder of "
                   "ranks: work, launches, ops, ranges, steps, devices and memory. With "
                   "-o FILE.sqlite it saves them as a database, which it can query too.",
    .outline = &tr_query_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
