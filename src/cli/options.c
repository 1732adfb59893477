#include "options.h"

#include "command.h"
#include "tracer/base/choice.h"
#include "tracer/json/number.h"

#include <stdio.h>

/* `word` is "--name" or "-x", without any value. */
static enum tr_option_id find_option(const struct tr_option_group *const *groups,
                                     struct tr_str word, struct tr_error *error) {
    bool is_long = tr_str_starts_with(word, "--");
    struct tr_suggestion suggestion = {.typed = tr_str_after(word, is_long ? 2 : 1)};
    for (; *groups; groups++) {
        for (const enum tr_option_id *id = (*groups)->options; *id; id++) {
            const struct tr_option *option = &tr_options[*id];
            if (is_long ? tr_str_is(suggestion.typed, option->name)
                        : word.size == 2 && word.data[1] == option->letter)
                return *id;
            tr_suggestion_try(&suggestion, option->name);
        }
    }
    const char *owner = is_long ? tr_command_with_option(suggestion.typed) : NULL;
    if (owner)
        tr_fail(error, TR_USAGE, "unknown option '%.*s' for this command; 'tracer %s' has it",
                TR_STR_ARGS(word), owner);
    if (suggestion.best)
        tr_fail(error, TR_USAGE, "unknown option '%.*s'; did you mean '--%s'?", TR_STR_ARGS(word),
                suggestion.best);
    tr_fail(error, TR_USAGE, "unknown option '%.*s'", TR_STR_ARGS(word));
    return TR_END_OF_OPTIONS;
}

static bool read_choice(const struct tr_option *option, const char *value, double *number,
                        struct tr_error *error) {
    char known[256] = "";
    for (size_t i = 0; option->choice(i); i++) {
        *number = (double)i;
        if (strcmp(value, option->choice(i)) == 0)
            return true;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s",
                 !i                      ? ""
                 : option->choice(i + 1) ? ", "
                                         : " or ",
                 option->choice(i));
    }
    return tr_fail(error, TR_USAGE, "--%s takes %s, not '%s'", option->name, known, value);
}

static bool read_number(const struct tr_option *option, const char *value, double *number,
                        struct tr_error *error) {
    struct tr_str text = tr_str_of(value);
    bool is_whole = option->type == TR_INTEGER_OPTION,
         is_percent = option->type == TR_PERCENT_OPTION;
    int64_t scaled = 0;
    text.size -= is_percent && tr_str_ends_with(text, "%");
    bool is_number =
        !(is_whole && strpbrk(value, ".eE")) && tr_parse_decimal(text, is_whole ? 0 : 9, &scaled);
    *number = (double)scaled / (is_whole ? 1 : 1e9);
    if (is_number && *number >= option->least && *number <= option->most)
        return true;
    if (!is_whole && !is_percent && is_number && *number > option->most)
        return tr_fail(error, TR_USAGE, "--%s takes a number of at most %g, not '%s'", option->name,
                       option->most, value);
    if (!is_whole && !is_percent)
        return tr_fail(error, TR_USAGE, "--%s takes a number of at least %g, not '%s'",
                       option->name, option->least, value);
    return tr_fail(error, TR_USAGE, "--%s takes a %s from %.0f to %.0f, not '%s'", option->name,
                   is_whole ? "whole number" : "percentage", option->least, option->most, value);
}

/* Moves `*at` past the option's value, if that is a word of its own. */
static bool parse_option(const struct tr_option_group *const *groups, struct tr_command_line *line,
                         int *at, struct tr_error *error) {
    const char *word = line->argv[*at], *equals = strchr(word, '=');
    enum tr_option_id id =
        find_option(groups, equals ? tr_str_between(word, equals) : tr_str_of(word), error);
    if (!id)
        return false;
    const struct tr_option *option = &tr_options[id];
    const char *value = equals ? equals + 1 : "";
    if (!option->value_name && equals)
        return tr_fail(error, TR_USAGE, "--%s takes no value", option->name);
    if (option->value_name && !equals && *at + 1 < line->argc &&
        (strncmp(line->argv[*at + 1], "--", 2) != 0 ||
         strchr(line->argv[*at + 1], '\n'))) /* SQL may start with a comment */
        value = line->argv[++*at];
    if (option->value_name && !*value)
        return tr_fail(error, TR_USAGE, "--%s needs a value: --%s %s", option->name, option->name,
                       option->value_name);
    if (option->repeats)
        return TR_PUSH(&line->repeated[id], value) || tr_out_of_memory(error);
    if (option->value_name && line->values[id] && strcmp(line->values[id], value) != 0)
        return tr_fail(error, TR_USAGE, "--%s is given twice", option->name);
    line->values[id] = value;
    if (option->type == TR_CHOICE_OPTION)
        return read_choice(option, value, &line->numbers[id], error);
    return option->type < TR_INTEGER_OPTION ||
           read_number(option, value, &line->numbers[id], error);
}

bool tr_parse_command_line(const struct tr_option_group *const *groups, int argc, char **argv,
                           struct tr_command_line *line, struct tr_error *error) {
    *line = (struct tr_command_line){.argc = argc, .argv = argv};
    for (size_t id = 0; id < TR_OPTION_COUNT; id++)
        line->numbers[id] = tr_options[id].usual;
    bool only_operands = false;
    for (int at = 2; at < argc; at++) {
        const char *word = argv[at];
        if (only_operands || word[0] != '-' || !word[1]) {
            if (!TR_PUSH(&line->operands, word))
                return tr_out_of_memory(error);
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (!parse_option(groups, line, &at, error)) {
            return false;
        }
    }
    return true;
}

void tr_command_line_free(struct tr_command_line *line) {
    free((void *)line->operands.items);
    for (size_t id = 0; id < TR_OPTION_COUNT; id++)
        free((void *)line->repeated[id].items);
}
