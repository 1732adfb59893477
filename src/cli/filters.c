#include "request.h"

#include "tracer/json/number.h"

static bool take_number(const char **text, int64_t *number) {
    size_t digits = strspn(*text, "0123456789");
    *text += digits;
    return tr_str_first_number((struct tr_str){*text - digits, digits}, number);
}

static bool take_prefix(const char **text, const char *prefix) {
    bool there = tr_str_starts_with(tr_str_of(*text), prefix);
    *text += there ? strlen(prefix) : 0;
    return there;
}

static bool read_ranges(const char *text, struct tr_ranges *ranges) {
    do {
        int64_t first, last;
        take_prefix(&text, TR_STEP_MARK);
        if (ranges->count == TR_MOST_RANGES || !take_number(&text, &first))
            return false;
        last = first;
        if ((take_prefix(&text, "-") || take_prefix(&text, ":") || take_prefix(&text, "..")) &&
            !take_number(&text, &last))
            last = INT64_MAX;
        if (last < first)
            return false;
        ranges->items[ranges->count].first = first;
        ranges->items[ranges->count++].last = last;
    } while (take_prefix(&text, ","));
    return !*text;
}

bool tr_parse_ranges(const struct tr_command_line *line, enum tr_option_id id,
                     struct tr_ranges *ranges, struct tr_error *error) {
    const char *text = line->values[id];
    return !text || read_ranges(text, ranges) ||
           tr_fail(error, TR_USAGE,
                   "--%s takes a number, a range or a list, as in 3, 3-5 or 0,2; not '%s'",
                   tr_options[id].name, text);
}

static bool read_edge(struct tr_str text, struct tr_window_edge *edge) {
    static const struct {
        const char *unit;
        int scale;
    } units[] = {{"ns", 0}, {"us", 3}, {"µs", 3}, {"ms", 6}, {"s", 9}, {"", 3}};
    *edge =
        (struct tr_window_edge){.given = text.size > 0, .absolute = tr_str_starts_with(text, "@")};
    size_t unit = 0;
    while (!tr_str_ends_with(text, units[unit].unit))
        unit++;
    text = tr_str_after(text, edge->absolute);
    text.size -= strlen(units[unit].unit);
    return !edge->given ||
           (tr_parse_decimal(text, units[unit].scale, &edge->time) && edge->time >= 0);
}

static bool read_window(const char *window, struct tr_filter *filter) {
    struct tr_str rest = tr_str_of(window);
    struct tr_window_edge *from = &filter->from, *to = &filter->to;
    if (!strchr(window, ':') || !read_edge(tr_str_take(&rest, ':'), from) || !read_edge(rest, to))
        return false;
    return from->given && to->given ? from->absolute != to->absolute || from->time < to->time
                                    : from->given || to->given;
}

static bool read_phases(const char *text, unsigned *phases) {
    struct tr_str rest = tr_str_of(text);
    do {
        struct tr_str name = tr_str_trim(tr_str_take(&rest, ','));
        enum tr_phase phase = TR_DATA_PHASE;
        while (phase < TR_PHASES && !tr_str_is_nocase(name, tr_phase_name(phase)))
            phase++;
        if (phase == TR_PHASES)
            return false;
        *phases |= 1u << phase;
    } while (rest.size);
    return true;
}

bool tr_parse_filter(const struct tr_command_line *line, struct tr_filter *filter,
                     struct tr_error *error) {
    const char *window = line->values[TR_OPT_WINDOW], *phases = line->values[TR_OPT_PHASE];
    *filter = (struct tr_filter){.annotation = line->values[TR_OPT_ANNOTATION],
                                 .steady = line->values[TR_OPT_STEADY] != NULL};
    if (phases && !read_phases(phases, &filter->phases))
        return tr_fail(error, TR_USAGE,
                       "--phase takes prefill, decode, mixed, draft, empty, data, forward, "
                       "backward or optimizer, or a list of them; not '%s'",
                       phases);
    if (window && !read_window(window, filter))
        return tr_fail(error, TR_USAGE,
                       "--window takes FROM:TO, as in 10ms:25ms, 1.5s: or "
                       "@4203669604595:@4203669605000; not '%s'",
                       window);
    return tr_parse_ranges(line, TR_OPT_STEP, &filter->steps, error) &&
           tr_parse_ranges(line, TR_OPT_DEVICE, &filter->devices, error) &&
           tr_parse_ranges(line, TR_OPT_STREAM, &filter->streams, error);
}
