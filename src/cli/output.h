/* From the command line to written reports. */
#ifndef TRACER_CLI_OUTPUT_H
#define TRACER_CLI_OUTPUT_H

#include "command.h"
#include "tracer/report/reporter.h"

#include "tracer/views/gate.h"

/* Says on stderr if the gate failed, which then decides the exit code. */
enum tr_exit tr_gate_exit_code(const struct tr_gate *gate, enum tr_exit otherwise,
                               const struct tr_error *error);

struct tr_outputs {
    const struct tr_reporter *reporter; /* NULL if another output takes stdout */
    const char *path, *json_path, *table;
};

/* Checks the options of output, before anything is read. */
bool tr_outputs_prepare(struct tr_outputs *outputs, const struct tr_command_line *line,
                        const struct tr_reporter *usual, struct tr_error *error);
/* The same for a command that can write folded stacks. */
bool tr_outputs_prepare_with_flame(struct tr_outputs *outputs, const struct tr_command_line *line,
                                   struct tr_error *error);
/* Whether a chart will be seen, and so is worth finding. */
static inline bool tr_outputs_draw(const struct tr_outputs *outputs) {
    return outputs->reporter && outputs->reporter->medium == TR_ON_SCREEN;
}
/* The same as the first, for a command whose -o names a trace or a database, and whose report goes
 * to stdout. */
bool tr_outputs_prepare_beside_trace(struct tr_outputs *outputs, const struct tr_command_line *line,
                                     struct tr_error *error);
/* Fills `paths`, which has room for every option, with the files to write. Returns their number. */
size_t tr_list_outputs(const struct tr_command_line *line, const char **paths);
/* Fails if a file to write is an input or a recording, as it is after `--json *.json.gz`. -o may
 * replace the kinds in `replaces`. */
bool tr_outputs_spare_files(const struct tr_command_line *line, unsigned replaces,
                            const struct tr_simd *simd, struct tr_error *error);
/* Writes the report everywhere that was asked for, then its warnings. One output that cannot be
 * written does not cost the other. */
bool tr_outputs_write(const struct tr_outputs *outputs, const struct tr_report *report,
                      struct tr_error *error);

#endif
