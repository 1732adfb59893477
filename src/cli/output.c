#include "output.h"

#include "terminal.h"
#include "tracer/import/folder.h"

#include <unistd.h>

static bool is_dash(const char *path) {
    return strcmp(path, "-") == 0;
}

static const struct tr_reporter *reporter_named(const char *name, struct tr_error *error) {
    struct tr_buf known = {0};
    const struct tr_reporter *reporter;
    for (size_t i = 0; (reporter = tr_reporter_at(i)); i++) {
        if (tr_str_is_nocase(tr_str_of(name), reporter->name) ||
            strcmp(name, reporter->suffix + 1) == 0)
            break;
        tr_buf_printf(&known, "%s%s", i ? ", " : "", reporter->name);
    }
    if (!reporter)
        tr_fail(error, TR_USAGE, "unknown format '%s'; the formats are %.*s", name,
                TR_STR_ARGS(tr_buf_text(&known)));
    tr_buf_free(&known);
    return reporter;
}

static const struct tr_reporter *reporter_for_path(const char *path,
                                                   const struct tr_reporter *usual) {
    const struct tr_reporter *reporter;
    for (size_t i = 0; (reporter = tr_reporter_at(i)); i++) {
        if (tr_str_ends_with(tr_str_of(path), reporter->suffix))
            return reporter;
    }
    return usual;
}

static const char *output_path(const struct tr_command_line *line, size_t id) {
    return tr_options[id].type == TR_OUTPUT_OPTION ? line->values[id] : NULL;
}

static bool check_distinct(const struct tr_command_line *line, struct tr_error *error) {
    for (size_t i = 0; i < TR_OPTION_COUNT; i++) {
        for (size_t j = 0; j < i; j++) {
            const char *a = output_path(line, i), *b = output_path(line, j);
            if (a && b && tr_same_destination(a, b))
                return tr_fail(error, TR_USAGE, "--%s and --%s both name %s", tr_options[i].name,
                               tr_options[j].name, b);
        }
    }
    return true;
}

/* If an option such as --json takes stdout, the report is not printed there too. */
static bool leave_stdout_to_others(struct tr_outputs *outputs, const struct tr_command_line *line,
                                   struct tr_error *error) {
    bool was_asked_for = line->values[TR_OPT_FORMAT] || outputs->table;
    for (size_t id = 0; id < TR_OPTION_COUNT; id++) {
        const char *path = output_path(line, id);
        if (id == TR_OPT_OUTPUT || !tr_is_stdout(path) || !tr_is_stdout(outputs->path))
            continue;
        if (was_asked_for && !(id == TR_OPT_JSON && outputs->reporter == &tr_json_reporter))
            return tr_fail(error, TR_USAGE, "--%s %s takes stdout, so the %s needs -o FILE",
                           tr_options[id].name, path, outputs->reporter->name);
        outputs->reporter = NULL;
        break;
    }
    return true;
}

static bool prepare(struct tr_outputs *outputs, const struct tr_command_line *line,
                    const struct tr_reporter *usual, struct tr_error *error) {
    const char *format = line->values[TR_OPT_FORMAT], *path = line->values[TR_OPT_OUTPUT];
    *outputs = (struct tr_outputs){.path = path ? path : "-",
                                   .json_path = line->values[TR_OPT_JSON],
                                   .table = line->values[TR_OPT_TABLE]};
    usual = outputs->table ? &tr_csv_reporter : usual;
    outputs->reporter =
        format ? reporter_named(format, error) : reporter_for_path(outputs->path, usual);
    if (!outputs->reporter)
        return false;
    if (!format && tr_str_ends_with(tr_str_of(outputs->path), ".xlsx") &&
        outputs->reporter->medium != TR_IN_BINARY)
        return tr_fail(error, TR_USAGE, "this build has no workbooks; they need libxlsxwriter");
    if (outputs->reporter->medium == TR_IN_BINARY && tr_is_stdout(outputs->path) &&
        isatty(STDOUT_FILENO))
        return tr_fail(error, TR_USAGE, "%s is binary, so it needs -o FILE",
                       outputs->reporter->name);
    if (outputs->table && outputs->reporter != &tr_csv_reporter)
        return tr_fail(error, TR_USAGE, "--table chooses what CSV holds; other formats hold all");
    return leave_stdout_to_others(outputs, line, error) && check_distinct(line, error);
}

bool tr_outputs_prepare(struct tr_outputs *outputs, const struct tr_command_line *line,
                        const struct tr_reporter *usual, struct tr_error *error) {
    return prepare(outputs, line, usual, error) &&
           (outputs->reporter != &tr_folded_reporter ||
            tr_fail(error, TR_USAGE, "only analyze and host write folded stacks"));
}

bool tr_outputs_prepare_with_flame(struct tr_outputs *outputs, const struct tr_command_line *line,
                                   struct tr_error *error) {
    return prepare(outputs, line, &tr_text_reporter, error);
}

bool tr_outputs_prepare_beside_trace(struct tr_outputs *outputs, const struct tr_command_line *line,
                                     struct tr_error *error) {
    const char *path = line->values[TR_OPT_OUTPUT], *json = line->values[TR_OPT_JSON];
    struct tr_command_line printing = *line;
    printing.values[TR_OPT_OUTPUT] = NULL;
    if (path && json && (strcmp(path, json) == 0 || tr_same_destination(path, json)))
        return tr_fail(error, TR_USAGE, "--output and --json both name %s", json);
    if (!tr_outputs_prepare(outputs, &printing, &tr_text_reporter, error))
        return false;
    outputs->reporter = tr_is_stdout(path) ? NULL : outputs->reporter;
    return true;
}

size_t tr_list_outputs(const struct tr_command_line *line, const char **paths) {
    size_t count = 0;
    for (size_t id = 0; id < TR_OPTION_COUNT; id++) {
        if (output_path(line, id) && !is_dash(line->values[id]))
            paths[count++] = line->values[id];
    }
    return count;
}

/* An option's file may follow a rank or a tile, as in 3=FILE. */
static bool is_among(const char *path, struct tr_texts inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        const char *input = inputs.items[i], *rest = input + strspn(input, "0123456789,");
        if (tr_same_file(path, is_dash(input) ? "/dev/stdin" : input) ||
            (*rest == '=' && tr_same_file(path, rest + 1)))
            return true;
    }
    return false;
}

static bool is_input(const struct tr_command_line *line, const char *path) {
    bool found = is_among(path, tr_operands(line));
    for (size_t id = 0; id < TR_OPTION_COUNT; id++) {
        if (tr_options[id].type == TR_INPUT_OPTION)
            found |= is_among(path, line->values[id] ? (struct tr_texts){&line->values[id], 1}
                                                     : tr_repeated(line, (enum tr_option_id)id));
    }
    return found;
}

bool tr_outputs_spare_files(const struct tr_command_line *line, unsigned replaces,
                            const struct tr_simd *simd, struct tr_error *error) {
    for (size_t id = 0; id < TR_OPTION_COUNT; id++) {
        const char *path = output_path(line, id);
        if (!path || is_dash(path))
            continue;
        if (!tr_is_descriptor(path) &&
            !tr_may_replace(path, id == TR_OPT_OUTPUT ? replaces : 0, simd))
            return tr_fail(error, TR_USAGE,
                           "%s: --%s would overwrite this input or another file that tracer did "
                           "not write; it takes the file to write",
                           path, tr_options[id].name);
        if (is_input(line, path))
            return tr_fail(error, TR_USAGE, "%s: --%s would overwrite this input", path,
                           tr_options[id].name);
    }
    return true;
}

enum tr_exit tr_gate_exit_code(const struct tr_gate *gate, enum tr_exit otherwise,
                               const struct tr_error *error) {
    if (!gate->name || gate->passed || error->code)
        return otherwise;
    tr_tell("gate failed", "%.*s", TR_STR_ARGS(gate->message));
    return TR_EXIT_GATE;
}

static bool find_sheet(const struct tr_report *report, const char *name, size_t *sheet,
                       struct tr_error *error) {
    struct tr_buf known = {0};
    for (*sheet = 0; name && *sheet < report->sheets.count; ++*sheet) {
        if (strcmp(name, report->sheets.items[*sheet].name) == 0)
            break;
        tr_buf_printf(&known, "%s%s", *sheet ? ", " : "", report->sheets.items[*sheet].name);
    }
    bool found = *sheet < report->sheets.count ||
                 tr_fail(error, TR_USAGE, "unknown table '%s'; this report has %.*s", name,
                         TR_STR_ARGS(tr_buf_text(&known)));
    tr_buf_free(&known);
    return found;
}

static bool write_one(const struct tr_report *report, const struct tr_reporter *reporter,
                      size_t sheet, const char *path, struct tr_error *error) {
    struct tr_style style = {.sheet = sheet};
    struct tr_error own = {0};
    if (tr_is_stdout(path)) {
        style.colour = tr_wants_colour(STDOUT_FILENO);
        style.width = tr_terminal_width(STDOUT_FILENO);
    }
    return !reporter || !path || tr_write_report(report, reporter, &style, path, &own) ||
           tr_fail(error, own.code, "%s", own.message);
}

bool tr_outputs_write(const struct tr_outputs *outputs, const struct tr_report *report,
                      struct tr_error *error) {
    size_t sheet;
    if (report->failed)
        return tr_out_of_memory(error);
    if (!find_sheet(report, outputs->table, &sheet, error))
        return false;
    bool written = write_one(report, &tr_json_reporter, 0, outputs->json_path, error);
    written &= write_one(report, outputs->reporter, sheet, outputs->path, error);
    for (size_t i = 0; i < report->warnings.count; i++)
        tr_tell("warning", "%s", report->warnings.items[i].message);
    bool reason_was_shown = tr_is_stdout(outputs->path) && outputs->reporter == &tr_text_reporter;
    if (report->status == TR_SKIPPED && !reason_was_shown)
        tr_tell("skipped", "%.*s", TR_STR_ARGS(report->reason));
    return written;
}
