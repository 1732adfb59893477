#include "command.h"

const struct tr_command *const tr_commands[] = {
    &tr_analyze_command,
    &tr_ticket_command,
    &tr_triage_command,
    &tr_host_command,
    &tr_memory_command,
    &tr_query_command,
    &tr_diff_command,
    &tr_report_command,
    &tr_ranks_command,
    &tr_merge_command,
    &tr_counters_command,
    &tr_aie_command,
    NULL,
};

const char *tr_command_with_option(struct tr_str option) {
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        for (const struct tr_option_group *const *group = (*command)->groups; *group; group++) {
            for (const enum tr_option_id *id = (*group)->options; *id; id++) {
                if (tr_str_is(option, tr_options[*id].name))
                    return (*command)->name;
            }
        }
    }
    return NULL;
}

const char *const tr_exit_meanings[TR_EXIT_CODES] = {
    "success, or a valid trace with nothing to analyze",
    "an input could not be read, or an output could not be written",
    "wrong usage",
    "a folder held no trace",
    "partial: the report was written, but events were lost",
    "a gate that was asked for failed",
};
