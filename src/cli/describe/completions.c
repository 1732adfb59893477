/* Completions for bash, zsh and fish. */
#include "describe.h"
#include "tracer/report/reporter.h"

typedef void (*option_writer)(struct tr_buf *to, const struct tr_command *command,
                              const struct tr_option *option);

static void put_options(struct tr_buf *to, const struct tr_command *command, option_writer put) {
    for (const struct tr_option_group *const *group = command->groups; *group; group++) {
        for (const enum tr_option_id *id = (*group)->options; *id; id++)
            put(to, command, &tr_options[*id]);
    }
}

static bool takes_file(const struct tr_option *option) {
    return option->value_name &&
           (strstr(option->value_name, "FILE") || strstr(option->value_name, "PATH") ||
            strstr(option->value_name, "DIR"));
}

static void put_choices(struct tr_buf *to, const struct tr_option *option) {
    const struct tr_reporter *reporter;
    for (size_t i = 0; option == &tr_options[TR_OPT_FORMAT] && (reporter = tr_reporter_at(i)); i++)
        tr_buf_printf(to, "%s%s", i ? " " : "", reporter->name);
    for (size_t i = 0; option->choice && option->choice(i); i++)
        tr_buf_printf(to, "%s%s", i ? " " : "", option->choice(i));
}

static void put_command_names(struct tr_buf *to) {
    for (const struct tr_command *const *command = tr_commands; *command; command++)
        tr_buf_printf(to, "%s ", (*command)->name);
}

/* For the inside of single quotes, with a backslash before each of `specials`. */
static void put_quoted(struct tr_buf *to, const char *text, const char *quote,
                       const char *specials) {
    for (; *text; text++) {
        tr_buf_puts(to, strchr(specials, *text) ? "\\" : "");
        tr_buf_append(to, *text == '\'' ? tr_str_of(quote) : (struct tr_str){text, 1});
    }
}

static void put_bash_name(struct tr_buf *to, const struct tr_command *command,
                          const struct tr_option *option) {
    (void)command;
    tr_buf_printf(to, "--%s ", option->name);
}

void write_bash_completion(struct tr_buf *to) {
    tr_buf_puts(
        to, "# shellcheck shell=bash\n_tracer() {\n    local word=${COMP_WORDS[COMP_CWORD]} "
            "before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
            "    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then\n        words='");
    put_command_names(to);
    tr_buf_puts(
        to, "help --help --version'\n    elif [[ $before == --format ]]; then\n        words='");
    put_choices(to, &tr_options[TR_OPT_FORMAT]);
    tr_buf_puts(to, "'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        tr_buf_printf(to, "        %s) words='", (*command)->name);
        put_options(to, *command, put_bash_name);
        tr_buf_puts(to, "' ;;\n");
    }
    tr_buf_puts(to, "        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
                    "\"$word\")\n}\ncomplete -o default -F _tracer tracer\n");
}

static void put_zsh_option(struct tr_buf *to, const struct tr_command *command,
                           const struct tr_option *option) {
    (void)command;
    for (int is_short = 0; is_short <= (option->letter != 0); is_short++) {
        tr_buf_printf(to, " \\\n        '%s", option->repeats ? "*" : "");
        if (is_short)
            tr_buf_printf(to, "-%c[", option->letter);
        else
            tr_buf_printf(to, "--%s%s[", option->name, option->value_name ? "=" : "");
        put_quoted(to, option->help, "'\\''", "[]:\\");
        tr_buf_putc(to, ']');
        if (option->value_name) {
            tr_buf_putc(to, ':');
            put_quoted(to, option->value_name, "", ":");
            tr_buf_puts(to, takes_file(option) ? ":_files" : ":(");
            put_choices(to, option);
            tr_buf_puts(to, takes_file(option) ? "" : ")");
        }
        tr_buf_putc(to, '\'');
    }
}

void write_zsh_completion(struct tr_buf *to) {
    tr_buf_puts(to, "#compdef tracer\nlocal -a commands=(\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        tr_buf_printf(to, "    '%s:", (*command)->name);
        put_quoted(to, (*command)->summary, "'\\''", "");
        tr_buf_puts(to, "'\n");
    }
    tr_buf_puts(to,
                ")\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n    _describe command "
                "commands\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        tr_buf_printf(to, "%s)\n    _arguments '*:file:_files'", (*command)->name);
        put_options(to, *command, put_zsh_option);
        tr_buf_puts(to, " ;;\n");
    }
    tr_buf_puts(to, "esac\n");
}

static void put_fish_option(struct tr_buf *to, const struct tr_command *command,
                            const struct tr_option *option) {
    tr_buf_printf(to, "complete -c tracer -n '__fish_seen_subcommand_from %s' -l %s", command->name,
                  option->name);
    if (option->letter)
        tr_buf_printf(to, " -s %c", option->letter);
    if (option->value_name) {
        tr_buf_puts(to, takes_file(option) ? " -r" : " -x -a '");
        put_choices(to, option);
        tr_buf_puts(to, takes_file(option) ? "" : "'");
    }
    tr_buf_puts(to, " -d '");
    put_quoted(to, option->help, "\\'", "\\");
    tr_buf_puts(to, "'\n");
}

void write_fish_completion(struct tr_buf *to) {
    for (const struct tr_command *const *command = tr_commands; *command; command++) {
        tr_buf_printf(to, "complete -c tracer -n __fish_use_subcommand -f -a %s -d '",
                      (*command)->name);
        put_quoted(to, (*command)->summary, "\\'", "\\");
        tr_buf_puts(to, "'\n");
        put_options(to, *command, put_fish_option);
    }
}
