/* oneDNN's verbose log. Its lines stand among the program's own output:
 *   onednn_verbose[,v1][,TIMESTAMP][,primitive],exec,ENGINE,KIND,...,PROBLEM,MILLISECONDS */
#include "../lines.h"
#include "loader.h"

#include <math.h>

/* What follows the marker, from the separator on; else empty. */
static struct tr_str after_marker(struct tr_str line) {
    const char *end = line.data + line.size;
    for (const char *at = line.data; (at = memchr(at, '_', (size_t)(end - at))); at++) {
        if (at - line.data < 4 || !tr_str_starts_with_nocase(tr_str_between(at, end), "_verbose") ||
            !tr_str_is_among_nocase(tr_str_between(at - 4, at), "ednn dnnl"))
            continue;
        const char *after = at + strlen("_verbose");
        while (after < end && (*after == '"' || *after == ' '))
            after++;
        if (after < end && *after && strchr(",;\t", *after))
            return tr_str_between(after, end);
    }
    return TR_STR("");
}

bool tr_is_onednn_line(struct tr_str line) {
    return after_marker(line).size;
}

static struct tr_str take_cell(struct tr_str *rest, char separator) {
    return tr_unquoted(tr_str_take(rest, separator));
}

/* -1 unless it is a number of milliseconds that a time can be. */
static int64_t nanoseconds_in(const struct tr_counter_loader *loader, struct tr_str cell,
                              double most) {
    double milliseconds;
    return tr_read_cell(loader, cell, &milliseconds) == TR_CELL_NUMBER && milliseconds >= 0 &&
                   milliseconds < most
               ? llround(milliseconds * 1e6)
               : -1;
}

static void read_line(struct tr_counter_loader *loader, const struct tr_line_reader *lines) {
    const double latest = 4e12, longest = 1e8;
    struct tr_counters *counters = loader->counters;
    struct tr_str rest = after_marker(lines->line), cell;
    if (!rest.size)
        return;
    char separator = *rest.data;
    struct tr_primitive_run run = {0};
    rest = tr_str_after(rest, 1);
    do {
        cell = take_cell(&rest, separator);
        run.start = TR_MAX(run.start, nanoseconds_in(loader, cell, latest));
    } while (cell.size &&
             (tr_is_digit(*cell.data) || tr_str_is_among_nocase(cell, "v1 primitive")));
    if (!tr_str_is_among_nocase(cell, "exec exec:external"))
        return;
    struct tr_primitive primitive;
    for (size_t i = 0; i < TR_PRIMITIVE_FIELDS; i++)
        primitive.fields[i] = tr_pool_intern(&counters->strings, take_cell(&rest, separator));
    cell = take_cell(&rest, separator);
    run.duration = nanoseconds_in(loader, cell, longest);
    if (lines->is_cut || !cell.size || take_cell(&rest, separator).size) {
        tr_lose_row(loader, lines->number,
                    lines->is_cut ? TR_NO_LINE_END : "does not have the fields of a primitive");
    } else if (run.duration < 0) {
        tr_lose_row_for(loader, lines->number, cell, TR_STR("exec_time"));
    } else {
        run.primitive = tr_pool_intern_key(&counters->log.primitives, &primitive, sizeof primitive);
        counters->failed |= !run.primitive || !TR_PUSH(&counters->log.runs, run);
        loader->file->rows++;
    }
}

static bool read_log(struct tr_counter_loader *loader, struct tr_source *text) {
    struct tr_line_reader lines;
    const struct tr_error *fault = &lines.window.fault;
    loader->file->format = loader->file->format ? loader->file->format : "onednn_verbose";
    tr_lines_open(&lines, text);
    while (!tr_counters_failed(loader->counters) && tr_next_line(&lines))
        read_line(loader, &lines);
    bool done = !fault->code || tr_fail(loader->error, fault->code, "%s", fault->message);
    tr_lines_close(&lines);
    return done;
}

const struct tr_counter_format tr_onednn_log = {tr_is_onednn_line, read_log};
