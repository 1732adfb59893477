/* A command. To add one, define a `struct tr_command` and list it in commands.c. */
#ifndef TRACER_CLI_COMMAND_H
#define TRACER_CLI_COMMAND_H

#include "options.h"
#include "tracer/base/buf.h"
#include "tracer/pipeline/request.h"
#include "tracer/report/report.h"

enum tr_exit {
    TR_EXIT_SUCCESS,
    TR_EXIT_FAILURE,
    TR_EXIT_USAGE,
    TR_EXIT_NO_TRACE,
    TR_EXIT_PARTIAL,
    TR_EXIT_GATE,
    TR_EXIT_CODES
};

/* The exit code that the inputs call for, if nothing else failed. */
static inline enum tr_exit tr_exit_for(bool has_input, bool is_partial) {
    return !has_input ? TR_EXIT_NO_TRACE : is_partial ? TR_EXIT_PARTIAL : TR_EXIT_SUCCESS;
}

struct tr_example {
    const char *purpose, *command;
};

struct tr_command {
    const char *name, *operands, *summary, *description;
    size_t operand_count;
    bool takes_more;
    unsigned replaces; /* enum tr_file_kind: what its -o writes without a mark of tracer */
    const struct tr_outline *outline;            /* the fields of its report */
    const struct tr_option_group *const *groups; /* ends with NULL */
    const struct tr_example *examples;           /* ends with a zeroed one */
    /* If it sets `error`, that decides the exit code. */
    enum tr_exit (*run)(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error);
};

extern const struct tr_command tr_analyze_command, tr_ticket_command, tr_triage_command,
    tr_host_command, tr_memory_command, tr_query_command, tr_diff_command, tr_report_command,
    tr_ranks_command, tr_merge_command, tr_counters_command, tr_aie_command;

extern const struct tr_command *const tr_commands[]; /* ends with NULL */
extern const char *const tr_exit_meanings[TR_EXIT_CODES];

/* The name of the first command that has the option, or NULL. */
const char *tr_command_with_option(struct tr_str option);
void tr_general_help(struct tr_buf *to);
void tr_command_help(struct tr_buf *to, const struct tr_command *command);

#endif
