/* What the readers of counter files share. */
#ifndef TRACER_IMPORT_COUNTERS_LOADER_H
#define TRACER_IMPORT_COUNTERS_LOADER_H

#include "../csv_reader.h"
#include "tracer/base/error.h"
#include "tracer/io/source.h"
#include "tracer/model/counters.h"

struct tr_losses {
    uint64_t count;
    char first[200];
};

struct tr_counter_loader {
    struct tr_counters *counters;
    struct tr_counter_file *file;
    struct tr_error *error;
    char separator, decimal_mark;
    uint64_t lines_before; /* the text that `read` gets */
    struct tr_losses rows, values;
    struct tr_str doubtful_number; /* whose comma may group its digits; empty if there is none */
};

/* `is_header` says whether a line starts such a table. `read` gets the text from the first. */
struct tr_counter_format {
    bool (*is_header)(struct tr_str line);
    bool (*read)(struct tr_counter_loader *loader, struct tr_source *text);
};

extern const struct tr_counter_format tr_unitrace_tables, tr_nsight_csv, tr_nsight_transposed,
    tr_rocprof_counter_csv, tr_rocprof_wide_csv, tr_amd_device_csv, tr_amd_roofline_csv,
    tr_onednn_log;

bool tr_is_onednn_line(struct tr_str line);

/* Calls `read_row` for each row, the header too, and counts a zero byte as a lost row. */
bool tr_read_counter_rows(struct tr_counter_loader *loader, struct tr_source *text,
                          struct tr_csv_reader *csv, void (*read_row)(void *), void *reader);

/* Sets a point or a comma, by what the numbers in the text show. */
void tr_find_decimal_mark(struct tr_counter_loader *loader, struct tr_str text);

enum tr_cell {
    TR_CELL_NUMBER,
    TR_CELL_UNKNOWN, /* empty, "n/a" or "nan" */
    TR_CELL_TEXT
};

/* Takes digits in groups of three too. */
enum tr_cell tr_read_cell(const struct tr_counter_loader *loader, struct tr_str cell,
                          double *number);
/* Counts a row that cannot be used. The words follow "line N". */
void tr_lose_row(struct tr_counter_loader *loader, uint64_t line, const char *words);
/* The same, for a row whose `cell` is no usable value of the column `name`. */
void tr_lose_row_for(struct tr_counter_loader *loader, uint64_t line, struct tr_str cell,
                     struct tr_str name);
/* Counts such a cell in a row that is kept. */
void tr_lose_value(struct tr_counter_loader *loader, uint64_t line, struct tr_str cell,
                   struct tr_str name);

/* The words for a row that `tr_csv_lacks_cells`. */
const char *tr_why_cells_lack(const struct tr_csv_reader *csv);

#define TR_NO_LINE_END "has no line end, so the file may be cut short; if it is whole, add one"
#define TR_FEWER_CELLS "has fewer cells than its header"
#define TR_MORE_CELLS "has more cells than its header, as decimal commas between commas give"
#define TR_NO_KERNEL "names no kernel"
#define TR_ZERO_BYTE "has a zero byte: the file is cut short there, or damaged"

void tr_note_counter(struct tr_counters *counters, struct tr_str name, struct tr_str unit,
                     bool is_rate, double value);
/* The kernel of that name and shape, for the vendors that write the shape in columns. */
uint32_t tr_kernel_with_shape(struct tr_counters *counters, enum tr_vendor vendor,
                              struct tr_str name, struct tr_launch_shape shape);

#endif
