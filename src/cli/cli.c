#include "tracer/cli/cli.h"

#include "command.h"
#include "output.h"
#include "request.h"
#include "terminal.h"
#include "tracer/base/choice.h"
#include "tracer/io/output.h"
#include "tracer/io/stream.h"
#include "tracer/json/simd.h"

#include <cjson/cJSON.h>
#include <zlib.h>
#include <zstd.h>
#ifdef TRACER_HAS_SQLITE
#include <sqlite3.h>
#endif
#ifdef TRACER_HAS_XLSX
#include <xlsxwriter.h>
#endif

static const struct tr_command *find_command(const char *name, struct tr_error *error) {
    struct tr_suggestion suggestion = {.typed = tr_str_of(name + strspn(name, "-"))};
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return *command;
        tr_suggestion_try(&suggestion, (*command)->name);
    }
    tr_suggestion_try(&suggestion, "help");
    tr_suggestion_try(&suggestion, "version");
    if (suggestion.best)
        tr_fail(error, TR_USAGE, "unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    else if (name[0] != '-' && strpbrk(name, "./"))
        tr_fail(error, TR_USAGE, "a command comes first; did you mean 'analyze %s'?", name);
    tr_fail(error, TR_USAGE, "unknown command '%s'", name);
    return NULL;
}

/* Of one command, or of all if it is NULL. */
static void print_help(const struct tr_command *command, struct tr_error *error) {
    struct tr_output output;
    if (!tr_output_open(&output, "-", error))
        return;
    if (command)
        tr_command_help(&output.text, command);
    else
        tr_general_help(&output.text);
    tr_output_close(&output, error);
}

static void print_version(struct tr_error *error) {
    const struct tr_simd *simd = tr_simd_choose(getenv("TRACER_SIMD"), error);
    struct tr_output output;
    if (!simd || !tr_output_open(&output, "-", error))
        return;
    tr_buf_printf(&output.text, "tracer %s\ninflate: %s\nsimd: %s\nsimd choices:", TRACER_VERSION,
                  tr_inflater_name(), simd->name);
    for (size_t i = 0; (simd = tr_simd_at(i)); i++) {
        if (simd->usable())
            tr_buf_printf(&output.text, " %s", simd->name);
    }
    tr_buf_printf(&output.text, "\nlibraries: zlib %s, libzstd %s, cJSON %s", zlibVersion(),
                  ZSTD_versionString(), cJSON_Version());
#ifdef TRACER_HAS_SQLITE
    tr_buf_printf(&output.text, ", SQLite %s", sqlite3_libversion());
#endif
#ifdef TRACER_HAS_XLSX
    tr_buf_printf(&output.text, ", libxlsxwriter %s", lxw_version());
#endif
#ifdef TRACER_HAS_DEMANGLER
    tr_buf_puts(&output.text, ", libsupc++'s demangler");
#endif
    tr_buf_putc(&output.text, '\n');
    tr_output_close(&output, error);
}

static bool check_operands(const struct tr_command *command, const struct tr_command_line *line,
                           struct tr_error *error) {
    size_t count = line->operands.count;
    if (count < command->operand_count)
        return tr_fail(error, TR_USAGE, "%s needs %s", command->name, command->operands);
    if (count > command->operand_count && !command->takes_more)
        return tr_fail(error, TR_USAGE, "%s takes only %s, so '%s' is one too many", command->name,
                       command->operands, line->operands.items[command->operand_count]);
    return true;
}

static bool takes(const struct tr_command *command, enum tr_option_id option) {
    for (const struct tr_option_group *const *group = command->groups; *group; group++) {
        for (const enum tr_option_id *id = (*group)->options; *id != TR_END_OF_OPTIONS; id++) {
            if (*id == option)
                return true;
        }
    }
    return false;
}

static enum tr_exit run_parsed(const struct tr_command *command, const struct tr_command_line *line,
                               struct tr_error *error) {
    struct tr_request request;
    struct tr_progress_bar bar;
    const char *outputs[TR_OPTION_COUNT];
    if (!tr_parse_request(line, &request, error))
        return TR_EXIT_USAGE;
    request.outputs = (struct tr_texts){outputs, tr_list_outputs(line, outputs)};
    request.load.progress = tr_progress_bar_init(&bar);
    if (!tr_outputs_spare_files(line, command->replaces, request.load.json.simd, error) ||
        !check_operands(command, line, error))
        return TR_EXIT_USAGE;
    struct tr_op_models models = {0};
    request.models = &models;
    struct tr_stopwatch watch;
    const char *times = getenv("TRACER_TIMES");
    if (times && *times && strcmp(times, "0") != 0)
        tr_stopwatch_start(request.load.stopwatch = &watch);
    enum tr_exit code = !takes(command, TR_OPT_MODELS) || tr_parse_models(line, &models, error)
                            ? command->run(line, &request, error)
                            : TR_EXIT_FAILURE;
    tr_op_models_free(&models);
    if (request.load.stopwatch) {
        tr_stopwatch_stop(&watch);
        tr_tell_times(&watch);
    }
    return code;
}

static enum tr_exit run_command(const struct tr_command *command, int argc, char **argv,
                                struct tr_error *error) {
    struct tr_command_line line;
    enum tr_exit code = TR_EXIT_SUCCESS;
    if (tr_parse_command_line(command->groups, argc, argv, &line, error)) {
        if (line.values[TR_OPT_HELP])
            print_help(command, error);
        else
            code = run_parsed(command, &line, error);
    }
    tr_command_line_free(&line);
    return code;
}

static bool is_one_of(const char *word, const char *name, const char *short_form) {
    return strcmp(word + (strncmp(word, "--", 2) == 0 ? 2 : 0), name) == 0 ||
           strcmp(word, short_form) == 0;
}

int tr_cli_run(int argc, char **argv) {
    struct tr_error error = {0};
    const struct tr_command *command = NULL;
    enum tr_exit code = TR_EXIT_SUCCESS;
    if (argc < 2) {
        tr_fail(&error, TR_USAGE, "a command is needed, as in: tracer analyze trace.json.gz");
    } else if (is_one_of(argv[1], "help", "-h")) {
        bool names_command =
            argc > 2 && !is_one_of(argv[2], "help", "-h") && !is_one_of(argv[2], "version", "-V");
        command = names_command ? find_command(argv[2], &error) : NULL;
        if (!error.code)
            print_help(command, &error);
    } else if (is_one_of(argv[1], "version", "-V")) {
        print_version(&error);
    } else {
        command = find_command(argv[1], &error);
        code = command ? run_command(command, argc, argv, &error) : code;
    }
    if (!error.code)
        return (int)code;
    tr_tell("error", "%s", error.message);
    if (error.code != TR_USAGE)
        return TR_EXIT_FAILURE;
    tr_tell("usage", "see 'tracer %s%s--help'", command ? command->name : "", command ? " " : "");
    return TR_EXIT_USAGE;
}
