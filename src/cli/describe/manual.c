/* The man page. */
#include "describe.h"

static void put_text(struct tr_buf *to, const char *text) {
    tr_buf_puts(to, *text == '.' ? "\\&" : "");
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                                             : NULL;
        tr_buf_append(to, escape ? tr_str_of(escape) : (struct tr_str){text, 1});
    }
}

static void put_line(struct tr_buf *to, const char *before, const char *text, const char *after) {
    tr_buf_puts(to, before);
    put_text(to, text);
    tr_buf_puts(to, after);
}

static void put_group(struct tr_buf *to, const struct tr_option_group *group) {
    for (const enum tr_option_id *id = group->options; *id; id++) {
        const struct tr_option *option = &tr_options[*id];
        tr_buf_puts(to, ".TP\n");
        if (option->letter)
            tr_buf_printf(to, "\\fB\\-%c\\fR, ", option->letter);
        put_line(to, "\\fB\\-\\-", option->name, "\\fR");
        if (option->value_name)
            put_line(to, " \\fI", option->value_name, "\\fR");
        put_line(to, "\n", option->help, "\n");
    }
}

static const struct tr_option_group *const shared_groups[] = {
    &tr_filter_options, &tr_reading_options, &tr_output_options};

static bool is_shared(const struct tr_option_group *group) {
    bool found = false;
    for (size_t i = 0; i < TR_COUNT(shared_groups); i++)
        found |= group == shared_groups[i];
    return found;
}

static void put_command(struct tr_buf *to, const struct tr_command *command) {
    const char *separator = ".PP\nIt also takes the shared options of: ";
    tr_buf_printf(to, ".SS tracer %s\n", command->name);
    put_line(to, "", command->description, "\n");
    for (const struct tr_option_group *const *group = command->groups; *group; group++) {
        if (!is_shared(*group))
            put_group(to, *group);
    }
    for (const struct tr_option_group *const *group = command->groups; *group; group++) {
        if (is_shared(*group)) {
            put_line(to, separator, (*group)->title, "");
            separator = ", ";
        }
    }
    tr_buf_puts(to, ".\n");
    for (const struct tr_example *example = command->examples; example->command; example++) {
        put_line(to, ".PP\n", example->purpose, ":\n");
        put_line(to, ".RS 2\n.B ", example->command, "\n.RE\n");
    }
}

void write_manual(struct tr_buf *to) {
    tr_buf_puts(
        to,
        ".TH TRACER 1 \"\" \"tracer " TRACER_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
        ".SH NAME\ntracer \\- turn an accelerator trace into facts for a ticket\n.SH SYNOPSIS\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        tr_buf_printf(to, ".TP\n\\fBtracer %s\\fR", (*command)->name);
        put_line(to, " \\fI", (*command)->operands, "\\fR [options]\n");
        put_line(to, "", (*command)->summary, "\n");
    }
    tr_buf_puts(to, ".SH DESCRIPTION\nInputs are recognized by their content, and may be packed "
                    "with gzip or zstd; "
                    "\\- is standard input.\n"
                    "Reports go to standard output, and warnings and errors to standard error.\n"
                    "An output file appears whole or not at all, and an input is never changed.\n"
                    "\\fBtracer \\-\\-version\\fR tells what was built in.\n.SH COMMANDS\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++)
        put_command(to, *command);
    tr_buf_puts(to, ".SH SHARED OPTIONS\n");
    for (size_t i = 0; i < TR_COUNT(shared_groups); i++) {
        put_line(to, ".SS ", shared_groups[i]->title, "\n");
        put_group(to, shared_groups[i]);
    }
    tr_buf_puts(to, ".SH EXIT STATUS\n");
    for (int code = 0; code < TR_EXIT_CODES; code++)
        tr_buf_printf(to, ".TP\n.B %d\n%s\n", code, tr_exit_meanings[code]);
    tr_buf_puts(to,
                ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nturns colour off\n.TP\n.B "
                "TRACER_SIMD\nforces a SIMD kernel: scalar, avx2, avx512 or neon\n"
                ".TP\n.B TRACER_TIMES\nif 1, prints the wall and CPU time of each stage on stderr\n"
                ".SH FILES\nUnder the prefix of the installation:\n.TP\n.I "
                "share/doc/tracer\nthe manual and examples\n"
                ".TP\n.I share/tracer/tracer.schema.json\nthe JSON Schema of every report\n");
}
