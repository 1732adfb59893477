/* The raw page as Nsight Compute's window exports it when it is transposed: a row for each metric,
 * and a column for each launch. */
#include "nsight_launch.h"

/* A cell that waits until its launch's turn. */
struct cell {
    uint32_t title, text;
    uint32_t next; /* of the same launch, or TR_NONE */
    uint64_t line;
};

struct column {
    uint32_t first, last; /* of its cells */
};

struct reader {
    struct tr_counter_loader *loader;
    struct tr_csv_reader csv;
    struct tr_pool texts;
    TR_VEC(struct cell) cells;
    TR_VEC(struct column) columns;
    size_t first_column; /* of the table that is being read */
};

/* "ID,0,1,2" */
static bool is_header(struct tr_str line) {
    char separator = tr_csv_separator(line);
    if (!tr_str_is_nocase(tr_unquoted(tr_str_take(&line, separator)), "ID"))
        return false;
    struct tr_str first = tr_unquoted(tr_str_take(&line, separator));
    bool is_number = first.size;
    for (size_t i = 0; i < first.size; i++)
        is_number &= tr_is_digit(first.data[i]);
    return is_number;
}

static bool add_cell(struct reader *reader, struct column *column, struct cell cell) {
    uint32_t index = (uint32_t)reader->cells.count;
    if (!TR_PUSH(&reader->cells, cell))
        return false;
    *(column->last == TR_NONE ? &column->first : &reader->cells.items[column->last].next) = index;
    column->last = index;
    return true;
}

static void read_row(void *argument) {
    struct reader *reader = argument;
    const struct tr_csv_reader *csv = &reader->csv;
    struct tr_str title = tr_csv_cell(csv, 0);
    size_t launches = reader->columns.count - reader->first_column;
    bool done = true;
    if (tr_str_is_nocase(title, "ID")) {
        reader->first_column = reader->columns.count;
        for (size_t i = 1; done && tr_csv_cell(csv, i).size; i++)
            done = TR_PUSH(&reader->columns, ((struct column){TR_NONE, TR_NONE}));
    } else if (tr_csv_lacks_cells(csv, 1 + launches)) {
        tr_lose_row(reader->loader, csv->line, tr_why_cells_lack(csv));
    } else if (tr_csv_cell(csv, 1 + launches).size) {
        tr_lose_row(reader->loader, csv->line, TR_MORE_CELLS);
    } else if (!tr_str_find(title, ":")) { /* those list other metrics' names */
        struct cell cell = {tr_pool_intern(&reader->texts, title), 0, TR_NONE, csv->line};
        for (size_t i = 0; done && i < launches; i++) {
            cell.text = tr_pool_intern(&reader->texts, tr_csv_cell(csv, 1 + i));
            done = add_cell(reader, &reader->columns.items[reader->first_column + i], cell);
        }
    }
    reader->loader->counters->failed |= !done || reader->texts.failed;
}

/* A title is "name [unit]". */
static void note_cell(struct tr_nsight_launch *launch, struct tr_str title, struct tr_str text) {
    struct tr_str unit = title, name = tr_str_trim(tr_str_take(&unit, '['));
    unit.size -= tr_str_ends_with(unit, "]");
    if (tr_str_is_nocase(name, "Demangled Name") ||
        (!launch->kernel && tr_str_is_nocase(name, "Function Name")))
        launch->kernel = tr_pool_intern(&launch->loader->counters->strings, text);
    else if (tr_str_is_nocase(name, "Grid Size"))
        launch->shape.groups = tr_product_of_numbers(text);
    else if (tr_str_is_nocase(name, "Block Size"))
        launch->shape.group_size = tr_product_of_numbers(text);
    else if (tr_str_find(name, "_") || tr_str_is_nocase(name, "Device Name"))
        tr_note_nsight_metric(launch, name, unit, text);
}

static void store_launches(struct reader *reader) {
    struct tr_nsight_launch launch = {.loader = reader->loader, .csv = &reader->csv};
    tr_finish_nsight_launch(&launch);
    for (size_t i = 0; i < reader->columns.count; i++) {
        for (uint32_t at = reader->columns.items[i].first; at != TR_NONE;) {
            const struct cell *cell = &reader->cells.items[at];
            reader->csv.line = cell->line;
            note_cell(&launch, tr_pool_text(&reader->texts, cell->title),
                      tr_pool_text(&reader->texts, cell->text));
            at = cell->next;
        }
        if (!launch.kernel)
            tr_lose_row(reader->loader, 1, "starts a column that has no Function Name");
        reader->loader->file->rows += launch.kernel != 0;
        tr_finish_nsight_launch(&launch);
    }
    tr_nsight_launch_free(&launch);
}

static bool read_csv(struct tr_counter_loader *loader, struct tr_source *text) {
    struct reader reader = {.loader = loader};
    loader->file->format = "ncu_transposed";
    bool done = tr_read_counter_rows(loader, text, &reader.csv, read_row, &reader);
    if (done)
        store_launches(&reader);
    tr_pool_free(&reader.texts);
    free(reader.cells.items);
    free(reader.columns.items);
    return done;
}

const struct tr_counter_format tr_nsight_transposed = {is_header, read_csv};
