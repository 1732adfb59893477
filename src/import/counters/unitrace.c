/* The rows of the tables that Intel's unitrace prints. Names hold commas and are not always quoted,
 * so a row's values are cut from its right. */
#include "unitrace.h"

#include "../unitrace/timeline_line.h"

#include <inttypes.h>

/* Takes the last cell off the line. False if no `separator` comes before it. */
static bool cut_last(struct tr_str *line, char separator, struct tr_str *cell) {
    size_t size = line->size;
    if (size > 1 && line->data[size - 1] == '"') {
        const char *open = memrchr(line->data, '"', size - 1);
        size = open ? (size_t)(open - line->data) : size;
    }
    const char *place = memrchr(line->data, separator, size);
    if (!place)
        return false;
    *cell = tr_unquoted(tr_str_between(place + 1, line->data + line->size));
    *line = tr_str_trim(tr_str_between(line->data, place));
    return true;
}

/* Returns how many cells it found. What is left of the line is the name. */
static size_t cut_cells(struct tr_unitrace_reader *reader, struct tr_str *line) {
    char separator = reader->loader->separator;
    size_t count = reader->columns.count, found = 0;
    const char *last = memrchr(line->data, separator, line->size);
    /* The oldest properties stand in one cell, with spaces between. */
    if (reader->table == PROPERTIES && last &&
        tr_str_find(tr_unquoted(tr_str_between(last + 1, line->data + line->size)), " ")) {
        struct tr_str numbers = tr_unquoted(tr_str_between(last + 1, line->data + line->size));
        while (found + 1 < count &&
               cut_last(&numbers, ' ', &reader->cells.items[count - 1 - found]))
            found++;
        reader->cells.items[0] = numbers;
        *line = tr_str_between(line->data, last);
        return found + 1;
    }
    for (; found < count; found++) {
        if (found + 1 == count && reader->is_in_section) {
            reader->cells.items[0] = tr_unquoted(*line);
            return count;
        }
        if (found + 1 == count && !reader->has_kernel_column) {
            *line = tr_unquoted(*line);
            separator = '!';
        }
        if (!cut_last(line, separator, &reader->cells.items[count - 1 - found]))
            break;
    }
    return found;
}

/* Decimal commas between commas make too many cells, and the surplus would land in the name. */
static bool ends_with_cell(struct tr_str name, char separator) {
    struct tr_str cell;
    return !tr_str_ends_with(name, "\"") && cut_last(&name, separator, &cell) && cell.size &&
           strspn(cell.data, "0123456789.") >= cell.size;
}

static uint32_t kernel_named(struct tr_unitrace_reader *reader, struct tr_str text) {
    struct tr_counters *counters = reader->loader->counters;
    char separator = reader->loader->separator;
    reader->name.count = 0;
    /* A spreadsheet splits a padded name at its commas, and quotes the pieces. */
    for (size_t i = 0, braces = 0; i < text.size; i++) {
        char byte = text.data[i];
        braces += (size_t)(byte == '{') - (byte == '}' && braces);
        if (byte != '"')
            tr_buf_putc(&reader->name, (char)(byte == separator && !braces ? ',' : byte));
    }
    struct tr_suffixed_name name = tr_split_suffix(tr_str_trim(tr_buf_text(&reader->name)));
    counters->failed |= reader->name.failed;
    if (reader->table == HOST_CALLS)
        return tr_counted_like(counters, (struct tr_counted_kernel){
                                             .name = tr_pool_intern(&counters->strings, name.name),
                                             .kind = TR_HOST_CALL});
    return tr_counted_kernel(counters, TR_INTEL, &name);
}

struct row {
    double window, calls, call_time, ids[3];
    struct tr_ip_samples samples;
    bool is_doubtful;
};

static bool read_cells(struct tr_unitrace_reader *reader, struct row *row) {
    const double most_events = 1e13; /* so that sums of them stay whole numbers */
    for (size_t i = 0, ids = 0; i < reader->columns.count; i++) {
        struct tr_unitrace_column column = reader->columns.items[i];
        struct tr_str cell = reader->cells.items[i];
        double value = 0;
        enum tr_cell found =
            column.role == ADDRESS
                ? (tr_read_code_address(cell, &row->samples.ip) ? TR_CELL_NUMBER : TR_CELL_TEXT)
                : tr_read_cell(reader->loader, cell, &value);
        bool is_count = column.role == CALLS || column.role >= ACTIVE;
        bool is_needed = is_count || column.role == CALL_TIME || column.role == LAUNCH_ID;
        if (column.role >= COUNTER &&
            (found == TR_CELL_TEXT || (found == TR_CELL_UNKNOWN && is_needed) || value < 0 ||
             (is_count && value > most_events))) {
            tr_lose_row_for(
                reader->loader, reader->lines.number, cell,
                column.role == ADDRESS
                    ? TR_STR("an instruction's address; a spreadsheet takes 1e0 for a number")
                    : tr_counter_text(reader->loader->counters, column.counter.name));
            reader->loader->counters->pending.count = 0;
            return false;
        }
        column.counter.value = value;
        if ((column.role == COUNTER || column.role == WINDOW) && found == TR_CELL_NUMBER)
            tr_note_value(reader->loader->counters, column.counter);
        if (column.role == LAUNCH_ID && ids < TR_COUNT(row->ids))
            row->ids[ids++] = value;
        if (column.role >= ACTIVE)
            *(column.role == ACTIVE ? &row->samples.active
                                    : &row->samples.stalls[column.role - FIRST_STALL]) +=
                (uint64_t)value;
        row->window = column.role == WINDOW ? value : row->window;
        row->calls = column.role == CALLS ? value : row->calls;
        row->call_time = column.role == CALL_TIME ? value : row->call_time;
        row->is_doubtful |= column.role == DOUBT && value > 0;
    }
    return true;
}

static void keep_row(struct tr_unitrace_reader *reader, uint32_t kernel, struct row *row) {
    struct tr_counters *counters = reader->loader->counters;
    size_t known = tr_pool_size(&reader->launches);
    const double launch[] = {(double)reader->part, kernel, row->ids[0], row->ids[1], row->ids[2]};
    reader->loader->file->rows++;
    reader->doubtful_rows += row->is_doubtful;
    if (reader->table == STALLS)
        tr_describe_sampled_instruction(reader, &row->samples);
    if (reader->table == METRICS)
        tr_commit_row(counters, kernel, row->window,
                      !reader->is_sampled ||
                              tr_pool_intern_key(&reader->launches, launch, sizeof launch) >= known
                          ? TR_NEW_LAUNCH
                          : TR_NEXT_INTERVAL);
    else if (reader->table == STALLS)
        tr_add_samples(counters, kernel, &row->samples);
    else if (reader->table == TIMING || reader->table == HOST_CALLS)
        tr_add_calls(counters, kernel, (uint64_t)row->calls, row->call_time);
    else
        tr_commit_properties(counters, kernel);
    counters->failed |= reader->launches.failed;
}

/* With `may_be_cut`, the text ends in the line's last cell. */
static void read_row(struct tr_unitrace_reader *reader, struct tr_str line, bool may_be_cut) {
    struct tr_counter_loader *loader = reader->loader;
    struct row row = {0};
    if (!TR_RESERVE(&reader->cells, reader->columns.count + 1)) {
        loader->counters->failed = true;
        return;
    }
    if (reader->table == SECTION_LABEL) {
        reader->section_kernel = TR_NONE;
        reader->awaits_section_header = true;
    }
    bool looks_like_row = *line.data == '"' || reader->table == SECTION_LABEL ||
                          tr_str_find(line, "[SIMD") || reader->lines.is_cut;
    size_t found = cut_cells(reader, &line);
    bool has_surplus = found == reader->columns.count && ends_with_cell(line, loader->separator);
    if (may_be_cut) {
        tr_lose_row(loader, reader->lines.number, TR_NO_LINE_END);
    } else if (found < reader->columns.count || has_surplus) {
        /* Anything else is the profiled program's own output. */
        if (looks_like_row || 2 * found >= reader->columns.count)
            tr_lose_row(loader, reader->lines.number,
                        has_surplus            ? TR_MORE_CELLS
                        : reader->lines.is_cut ? TR_NO_LINE_END
                                               : TR_FEWER_CELLS);
    } else if (reader->is_in_section) {
        if (reader->section_kernel != TR_NONE && read_cells(reader, &row))
            keep_row(reader, reader->section_kernel, &row);
    } else if (!tr_unquoted(line).size || tr_str_is_among(tr_unquoted(line), "Total TOTAL")) {
        tr_lose_row(loader, reader->lines.number, TR_NO_KERNEL);
    } else if (tr_str_starts_with(tr_unquoted(line), "NoKernel")) {
        return;
    } else if (reader->table == SECTION_LABEL) {
        reader->section_kernel = read_cells(reader, &row) ? kernel_named(reader, line) : TR_NONE;
    } else if (read_cells(reader, &row)) {
        keep_row(reader, kernel_named(reader, line), &row);
    }
}

static void read_line(struct tr_unitrace_reader *reader, struct tr_str line) {
    struct tr_counter_loader *loader = reader->loader;
    struct tr_timeline_line launch;
    bool may_be_cut = reader->lines.is_cut && !tr_str_ends_with(line, "\"") &&
                      !(line.size && line.data[line.size - 1] == loader->separator);
    for (line = tr_str_trim(line); line.size && line.data[line.size - 1] == loader->separator;)
        line = tr_str_trim((struct tr_str){line.data, line.size - 1});
    if (tr_is_onednn_line(line) || tr_read_unitrace_header(reader, line))
        return;
    if (tr_is_rearranged_header(line)) {
        reader->table = NO_TABLE;
        tr_lose_row(loader, reader->lines.number,
                    "starts a table whose first column is not Kernel, so the table is not read");
    } else if (tr_str_starts_with(tr_unquoted(line), "==")) {
        reader->table = NO_TABLE;
        reader->part++;
    } else if (tr_parse_timeline_line(line, &launch)) {
        loader->file->format = loader->file->format ? loader->file->format : "unitrace_timeline";
        loader->file->rows++;
        reader->table = reader->table == HOST_CALLS ? NO_TABLE : reader->table;
        tr_add_calls(loader->counters, kernel_named(reader, launch.name), 1,
                     (double)(launch.end - launch.start));
    } else if (reader->lines.is_cut && tr_may_open_timeline_line(line)) {
        tr_lose_row(loader, reader->lines.number, TR_NO_LINE_END);
    } else if (tr_opens_timeline_line(line)) {
        tr_lose_row(loader, reader->lines.number, "has no start and end");
    } else if (!line.size) {
        reader->part += !reader->has_instance_ids;
    } else if (reader->table) {
        read_row(reader, line, may_be_cut);
    }
}

static bool read_tables(struct tr_counter_loader *loader, struct tr_source *text) {
    struct tr_unitrace_reader reader = {.loader = loader};
    const struct tr_error *fault = &reader.lines.window.fault;
    tr_lines_open(&reader.lines, text);
    while (!tr_counters_failed(loader->counters) && tr_next_line(&reader.lines))
        read_line(&reader, reader.lines.line);
    if (reader.table == SECTION_LABEL)
        tr_lose_row(loader, reader.lines.number, "ends the file before its section's header");
    bool done =
        (!fault->code || tr_fail(loader->error, fault->code, "%s", fault->message)) &&
        (tr_warn(&loader->counters->warnings, "doubtful_rows", reader.doubtful_rows,
                 "%s: in %" PRIu64 " row%s the clock changed or the report was flagged; "
                 "such rows are kept",
                 loader->file->path, reader.doubtful_rows, tr_plural(reader.doubtful_rows)) ||
         tr_out_of_memory(loader->error));
    tr_lines_close(&reader.lines);
    free(reader.columns.items);
    free(reader.cells.items);
    tr_buf_free(&reader.name);
    tr_pool_free(&reader.launches);
    return done;
}

const struct tr_counter_format tr_unitrace_tables = {tr_is_unitrace_header, read_tables};
