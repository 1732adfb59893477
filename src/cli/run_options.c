/* The options of `ranks` and `merge`. */
#include "request.h"

/* At the colon that is not part of a "::". */
static bool split_pair(const char *text, struct tr_name_pair *pair) {
    for (const char *at = text + 1; *text && *at; at++) {
        if (*at == ':' && at[-1] != ':' && at[1] != ':' && at[1]) {
            *pair = (struct tr_name_pair){tr_str_between(text, at), tr_str_of(at + 1)};
            return true;
        }
    }
    return false;
}

static bool parse_pairs(struct tr_texts given, struct tr_run *run, struct tr_error *error) {
    struct tr_name_pair *pairs = tr_arena_alloc(&run->arena, given.count * sizeof *pairs);
    if (!pairs)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < given.count; i++) {
        if (!split_pair(given.items[i], &pairs[i]))
            return tr_fail(error, TR_USAGE, "--pair takes SEND:WAIT, not '%s'", given.items[i]);
    }
    run->options.pairs = pairs;
    run->options.pair_count = given.count;
    return true;
}

/* "N=REST" */
static const char *after_rank(const char *value, int64_t *rank) {
    size_t digits = strspn(value, "0123456789");
    return digits && digits < 10 && value[digits] == '=' && value[digits + 1] &&
                   tr_str_first_number(tr_str_of(value), rank)
               ? value + digits + 1
               : NULL;
}

static bool parse_given_ranks(struct tr_texts given, struct tr_run *run, struct tr_error *error) {
    for (size_t i = 0; i < given.count; i++) {
        struct tr_given_rank file;
        if (!(file.path = after_rank(given.items[i], &file.rank)))
            return tr_fail(error, TR_USAGE, "--rank takes N=FILE, not '%s'", given.items[i]);
        if (!TR_PUSH(&run->given, file))
            return tr_out_of_memory(error);
    }
    return given.count || run->paths.count ||
           tr_fail(error, TR_USAGE, "give the ranks' traces, or their folder");
}

/* `text` ends before a byte that is no digit. */
static bool read_digits(struct tr_str text, int64_t *number) {
    return strspn(text.data, "0123456789") == text.size && tr_str_first_number(text, number);
}

static bool parse_processes(struct tr_texts given, struct tr_run *run, struct tr_error *error) {
    for (size_t i = 0; i < given.count; i++) {
        struct tr_host_process process = {.invocation = -1};
        const char *pid = after_rank(given.items[i], &process.rank);
        struct tr_str rest = tr_str_of(pid ? pid : ""), number = tr_str_take(&rest, ':');
        if (!read_digits(number, &process.pid) ||
            (pid && strchr(pid, ':') && !read_digits(rest, &process.invocation)))
            return tr_fail(error, TR_USAGE, "--rank-pid takes RANK=PID or RANK=PID:INV, not '%s'",
                           given.items[i]);
        if (!TR_PUSH(&run->processes, process))
            return tr_out_of_memory(error);
    }
    return true;
}

static bool parse_dispatch(const char *typed, struct tr_run *run, struct tr_error *error) {
    run->has_dispatch = typed;
    if (!typed)
        return true;
    const char *digits = typed + (*typed == 'd');
    return (!digits[strspn(digits, "0123456789")] &&
            tr_str_first_number(tr_str_of(digits), &run->dispatch)) ||
           tr_fail(error, TR_USAGE, "--dispatch takes a name such as d0, not '%s'", typed);
}

bool tr_parse_cycle(const struct tr_command_line *line, struct tr_run *run,
                    struct tr_error *error) {
    const char *typed = line->values[TR_OPT_CYCLE];
    run->has_cycle = typed;
    return !typed ||
           (!typed[strspn(typed, "0123456789")] &&
            tr_str_first_number(tr_str_of(typed), &run->cycle)) ||
           tr_fail(error, TR_USAGE, "--cycle takes a number from 0, not '%s'", typed);
}

bool tr_parse_run(const struct tr_command_line *line, const struct tr_request *request,
                  struct tr_run *run, struct tr_error *error) {
    static const enum tr_peer peers[] = {TR_ALL_PEERS, TR_NEXT_PEER, TR_PREVIOUS_PEER};
    *run = (struct tr_run){.request = *request,
                           .options = {.anchors = line->repeated[TR_OPT_ANCHOR].items,
                                       .anchor_count = line->repeated[TR_OPT_ANCHOR].count,
                                       .peers = peers[(size_t)line->numbers[TR_OPT_PEERS]]},
                           .paths = tr_operands(line),
                           .wanted_as_typed = line->values[TR_OPT_RANKS],
                           .job.align = (enum tr_align)line->numbers[TR_OPT_ALIGN]};
    run->request.finds_capture = false;
    return parse_pairs(tr_repeated(line, TR_OPT_PAIR), run, error) &&
           parse_processes(tr_repeated(line, TR_OPT_RANK_PID), run, error) &&
           tr_parse_ranges(line, TR_OPT_RANKS, &run->wanted, error) &&
           parse_dispatch(line->values[TR_OPT_DISPATCH], run, error) &&
           tr_parse_cycle(line, run, error) &&
           parse_given_ranks(tr_repeated(line, TR_OPT_RANK), run, error);
}
