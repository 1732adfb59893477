#include "csv_reader.h"

#include "plain_text.h"

/* A spreadsheet quotes what was quoted already. */
struct tr_str tr_unquoted(struct tr_str cell) {
    for (cell = tr_str_trim(cell);
         cell.size >= 2 && *cell.data == '"' && tr_str_ends_with(cell, "\"");)
        cell = tr_str_trim((struct tr_str){cell.data + 1, cell.size - 2});
    return cell;
}

char tr_csv_separator(struct tr_str line) {
    size_t commas = 0, semicolons = 0, tabs = 0;
    for (size_t i = 0; i < line.size && line.data[i] != '\n'; i++) {
        commas += line.data[i] == ',';
        semicolons += line.data[i] == ';';
        tabs += line.data[i] == '\t';
    }
    return (char)(tabs > TR_MAX(commas, semicolons) ? '\t' : semicolons > commas ? ';' : ',');
}

bool tr_has_title(struct tr_str line, const char *title) {
    if (!tr_str_contains_nocase(line, tr_str_of(title)))
        return false;
    for (char separator = tr_csv_separator(line); line.size;) {
        if (tr_str_is_nocase(tr_unquoted(tr_str_take(&line, separator)), title))
            return true;
    }
    return false;
}

void tr_csv_open(struct tr_csv_reader *reader, struct tr_source *source, char separator,
                 size_t block_size, size_t row_limit) {
    *reader = (struct tr_csv_reader){.row_limit = row_limit, .separator = separator};
    tr_window_open(&reader->window, source->stream, 0, block_size);
}

/* Whether `count` bytes are there. */
static bool has(struct tr_window *window, size_t count) {
    while (tr_window_size(window) < count && !window->final)
        tr_window_extend(window);
    return tr_window_size(window) >= count;
}

void tr_csv_skip(struct tr_csv_reader *reader, size_t bytes) {
    if (has(&reader->window, bytes) && bytes)
        reader->window.at += bytes;
}

static void take_character(struct tr_csv_reader *reader) {
    struct tr_window *window = &reader->window;
    if (tr_is_plain(*window->at)) {
        tr_buf_putc(&reader->text, *window->at++);
    } else if (has(window, TR_LONGEST_PLAIN_CHAR) || has(window, 1)) {
        struct tr_char next = tr_plain_char(tr_str_between(window->at, window->end));
        if (next.code != TR_DROPPED)
            tr_utf8_append(&reader->text, next.code);
        window->at += next.size;
    }
}

/* Returns the byte that ended the cell, or 0 at the end of the text. */
static char read_cell(struct tr_csv_reader *reader) {
    struct tr_window *window = &reader->window;
    bool quoted = false, blank = true, was_closed = false;
    for (size_t start = reader->text.count;
         has(window, 1) && *window->at && reader->text.count <= reader->row_limit;) {
        char byte = *window->at;
        reader->line_feeds += byte == '\n';
        reader->returns += byte == '\r';
        if (!quoted && (byte == reader->separator || byte == '\n' || byte == '\r'))
            return *window->at++;
        if (byte == '"' && (quoted || blank)) {
            window->at++;
            if (quoted && has(window, 1) && *window->at == '"')
                take_character(reader);
            else
                quoted = !quoted;
            blank = false;
            was_closed = !quoted;
        } else {
            take_character(reader);
            blank &=
                reader->text.count == start || reader->text.items[reader->text.count - 1] == ' ';
        }
    }
    reader->open_quote = quoted;
    reader->open_cell = !was_closed;
    return 0;
}

static bool is_blank(const struct tr_csv_reader *reader) {
    for (size_t i = 0; i < reader->text.count; i++) {
        if (reader->text.items[i] != ' ' && reader->text.items[i] != '\t')
            return false;
    }
    return !reader->open_quote;
}

bool tr_csv_next(struct tr_csv_reader *reader) {
    struct tr_error *fault = &reader->window.fault;
    while (!reader->cut) {
        reader->text.count = reader->ends.count = 0;
        reader->offset = tr_window_offset(&reader->window, reader->window.at);
        reader->line = TR_MAX(reader->line_feeds, reader->returns) + 1;
        char end;
        do {
            end = read_cell(reader);
            if (!TR_PUSH(&reader->ends, reader->text.count) || reader->text.failed)
                return tr_out_of_memory(fault);
            if (reader->text.count + reader->ends.count > reader->row_limit)
                return tr_fail(fault, TR_LIMIT, "a row is longer than the limit of %zu bytes",
                               reader->row_limit);
        } while (end == reader->separator);
        reader->cut = !end;
        if (!is_blank(reader))
            return true;
    }
    return false;
}

struct tr_str tr_csv_cell(const struct tr_csv_reader *reader, size_t column) {
    if (column >= reader->ends.count)
        return TR_STR("");
    size_t start = column ? reader->ends.items[column - 1] : 0;
    struct tr_str cell = {tr_buf_text(&reader->text).data + start,
                          reader->ends.items[column] - start};
    return tr_str_trim(cell);
}

size_t tr_csv_find(const struct tr_csv_reader *reader, const char *title) {
    for (size_t column = 0; column < reader->ends.count; column++) {
        if (tr_str_is_nocase(tr_csv_cell(reader, column), title))
            return column;
    }
    return SIZE_MAX;
}

size_t tr_titled_columns(const struct tr_csv_reader *csv) {
    size_t width = csv->ends.count;
    while (width > 1 && !tr_csv_cell(csv, width - 1).size)
        width--;
    return width;
}

bool tr_csv_lacks_cells(const struct tr_csv_reader *reader, size_t needed) {
    return reader->ends.count < needed || reader->open_quote ||
           (reader->open_cell && reader->ends.count == needed);
}

void tr_csv_close(struct tr_csv_reader *reader) {
    tr_window_close(&reader->window);
    tr_buf_free(&reader->text);
    free(reader->ends.items);
}
