/* Streams rows of CSV, as tools write it and as spreadsheets save it again. */
#ifndef TRACER_IMPORT_CSV_READER_H
#define TRACER_IMPORT_CSV_READER_H

#include "tracer/base/vec.h"
#include "tracer/io/source.h"
#include "tracer/io/window.h"

enum {
    TR_CSV_BLOCK = 128 << 10,
    TR_LONGEST_CSV_ROW = 64 << 20
};

struct tr_csv_reader {
    struct tr_window window;
    size_t row_limit;
    char separator;
    struct tr_buf text;
    TR_VEC(size_t) ends;   /* of each cell in `text` */
    uint64_t offset, line; /* of the row */
    uint64_t line_feeds, returns;
    bool cut;        /* the text ended within the row, or at least without its line end */
    bool open_quote; /* and within quotes */
    bool open_cell;  /* and not with a closing quote, so its last cell may be cut */
};

/* A comma, a semicolon or a tab: whichever the line holds the most of. */
char tr_csv_separator(struct tr_str line);
/* Without the blanks and quotes around it. */
struct tr_str tr_unquoted(struct tr_str cell);
/* Whether a cell of the line is this title, in any case. */
bool tr_has_title(struct tr_str line, const char *title);
void tr_csv_open(struct tr_csv_reader *reader, struct tr_source *source, char separator,
                 size_t block_size, size_t row_limit);
/* Passes over text that is no CSV. */
void tr_csv_skip(struct tr_csv_reader *reader, size_t bytes);
/* Moves to the next row that is not blank. False at the end, or with the window's fault set. */
bool tr_csv_next(struct tr_csv_reader *reader);
/* Plain, valid UTF-8 without blanks around it; empty past the last cell. It expires with the row.
 */
struct tr_str tr_csv_cell(const struct tr_csv_reader *reader, size_t column);
/* The row's first cell with this text in any case, or SIZE_MAX. */
size_t tr_csv_find(const struct tr_csv_reader *reader, const char *title);
/* Of a header: its columns up to the last that has a title. */
size_t tr_titled_columns(const struct tr_csv_reader *csv);
/* Whether any of the row's first `needed` cells is missing or may be cut. */
bool tr_csv_lacks_cells(const struct tr_csv_reader *reader, size_t needed);
void tr_csv_close(struct tr_csv_reader *reader);

#endif
