#include "command.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 24
};

/* The line already holds `indent` columns. */
static void append_wrapped(struct tr_buf *to, const char *text, size_t indent) {
    for (size_t column = indent; *text;) {
        size_t size = strcspn(text, " ");
        if (column > indent && column + 1 + size >= WIDTH) {
            tr_buf_putc(to, '\n');
            tr_buf_repeat(to, ' ', column = indent);
        } else if (column > indent) {
            tr_buf_putc(to, ' ');
            column++;
        }
        tr_buf_append(to, (struct tr_str){text, size});
        column += size;
        text += size + (text[size] == ' ');
    }
    tr_buf_putc(to, '\n');
}

static void append_option(struct tr_buf *to, const struct tr_option *option) {
    size_t start = to->count;
    tr_buf_puts(to, "  ");
    if (option->letter)
        tr_buf_printf(to, "-%c, ", option->letter);
    tr_buf_printf(to, "--%s %s", option->name, option->value_name ? option->value_name : "");
    size_t used = to->count - start;
    tr_buf_repeat(to, ' ', used < HELP_COLUMN ? HELP_COLUMN - used : 1);
    append_wrapped(to, option->help, HELP_COLUMN);
}

static void append_example(struct tr_buf *to, const struct tr_example *example) {
    tr_buf_printf(to, "  # %s\n  %s\n", example->purpose, example->command);
}

void tr_command_help(struct tr_buf *to, const struct tr_command *command) {
    tr_buf_printf(to, "Usage: tracer %s %s [options]\n\n", command->name, command->operands);
    append_wrapped(to, command->description, 0);
    for (const struct tr_option_group *const *group = command->groups; *group; group++) {
        tr_buf_printf(to, "\n%s:\n", (*group)->title);
        for (const enum tr_option_id *id = (*group)->options; *id; id++)
            append_option(to, &tr_options[*id]);
    }
    tr_buf_puts(to, "\nExamples:\n");
    for (const struct tr_example *example = command->examples; example->command; example++)
        append_example(to, example);
}

void tr_general_help(struct tr_buf *to) {
    tr_buf_puts(to, "tracer turns an accelerator trace into facts for a ticket.\n\n"
                    "Usage: tracer COMMAND [options]\n\nCommands:\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        tr_buf_printf(to, "  %-10s", (*command)->name);
        append_wrapped(to, (*command)->summary, 12);
    }
    tr_buf_puts(to, "\nExamples:\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++)
        append_example(to, (*command)->examples);
    tr_buf_puts(to, "\nExit codes:\n");
    for (int code = 0; code < TR_EXIT_CODES; code++)
        tr_buf_printf(to, "  %d  %s\n", code, tr_exit_meanings[code]);
    tr_buf_puts(to, "\n'tracer COMMAND --help' lists its options; 'tracer --version' tells what\n"
                    "was built in. TRACER_TIMES=1 times the stages of a run, TRACER_SIMD forces a\n"
                    "SIMD kernel, and NO_COLOR turns colour off.\n");
}
