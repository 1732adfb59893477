/* `ncu --csv`: the long form has a row for each metric of a launch, and `--page raw` a column. */
#include "nsight_launch.h"

enum column {
    ID,
    PROCESS,
    KERNEL,
    GRID,
    BLOCK,
    METRIC,
    UNIT,
    VALUE,
    RULE,
    COLUMNS
};

static const char *const titles[COLUMNS] = {"ID",          "Process ID",   "Kernel Name",
                                            "Grid Size",   "Block Size",   "Metric Name",
                                            "Metric Unit", "Metric Value", "Rule Description"};

struct reader {
    struct tr_counter_loader *loader;
    struct tr_csv_reader csv;
    size_t columns[COLUMNS];
    tr_indexes names, units; /* of the columns */
    bool has_metrics;
    struct tr_nsight_launch launch;
    double ids[2]; /* of that launch and its process */
};

static bool is_header(struct tr_str line) {
    return tr_has_title(line, titles[KERNEL]) && tr_has_title(line, titles[ID]);
}

static void keep_texts(struct reader *reader, tr_indexes *to) {
    struct tr_counters *counters = reader->loader->counters;
    to->count = 0;
    for (size_t i = 0; i < reader->csv.ends.count; i++)
        counters->failed |=
            !TR_PUSH(to, tr_pool_intern(&counters->strings, tr_csv_cell(&reader->csv, i)));
}

static void read_header(struct reader *reader) {
    tr_finish_nsight_launch(&reader->launch);
    if (reader->csv.cut)
        tr_lose_row(reader->loader, reader->csv.line, TR_NO_LINE_END);
    for (size_t i = 0; i < COLUMNS; i++)
        reader->columns[i] = tr_csv_find(&reader->csv, titles[i]);
    keep_texts(reader, &reader->names);
    while (reader->names.count > 1 && !reader->names.items[reader->names.count - 1])
        reader->names.count--;
    for (size_t i = 0; i < reader->names.count; i++)
        reader->has_metrics |=
            i == reader->columns[VALUE] || tr_str_find(tr_csv_cell(&reader->csv, i), "__");
    reader->units.count = 0;
    reader->loader->file->format = reader->columns[VALUE] == SIZE_MAX ? "ncu_raw" : "ncu_long";
}

static struct tr_str cell_of(const struct reader *reader, enum column column) {
    return tr_csv_cell(&reader->csv, reader->columns[column]);
}

static void read_raw_row(struct reader *reader) {
    const struct tr_counters *counters = reader->loader->counters;
    for (size_t i = 0; i < reader->names.count; i++) {
        struct tr_str name = tr_counter_text(counters, reader->names.items[i]);
        if (tr_str_find(name, "__"))
            tr_note_nsight_metric(
                &reader->launch, name,
                tr_counter_text(counters, i < reader->units.count ? reader->units.items[i] : 0),
                tr_csv_cell(&reader->csv, i));
    }
}

/* A size such as "(128, 1, 1)". 0 if it is not known. */
static int64_t size_in(const struct reader *reader, enum column column) {
    struct tr_str cell = cell_of(reader, column);
    double number;
    for (size_t i = 0; i < cell.size; i++) {
        if (tr_is_digit(cell.data[i]) || strchr("(,; )", cell.data[i]))
            continue;
        if (tr_read_cell(reader->loader, cell, &number) != TR_CELL_UNKNOWN)
            tr_lose_value(reader->loader, reader->csv.line, cell, tr_str_of(titles[column]));
        return 0;
    }
    return tr_product_of_numbers(cell);
}

/* Sets the launch's and the process's id. A row that is damaged is counted as lost. The others that
 * are not usable are messages, the program's output, or a section's own table. */
static bool is_usable(const struct reader *reader, bool is_raw, double *ids) {
    struct tr_counter_loader *loader = reader->loader;
    const struct tr_csv_reader *csv = &reader->csv;
    size_t needed = is_raw ? reader->names.count : reader->columns[VALUE] + 1;
    bool has_id = tr_read_cell(loader, cell_of(reader, ID), &ids[0]) == TR_CELL_NUMBER,
         has_process = tr_read_cell(loader, cell_of(reader, PROCESS), &ids[1]) == TR_CELL_NUMBER,
         lacks_cells = tr_csv_lacks_cells(csv, needed);
    bool is_row =
        has_id ? csv->cut || (csv->ends.count >= 2 &&
                              (is_raw || has_process || reader->columns[PROCESS] == SIZE_MAX ||
                               csv->ends.count + 1 >= needed))
               : csv->open_quote || (has_process && csv->ends.count >= needed);
    const char *flaw = lacks_cells                                  ? tr_why_cells_lack(csv)
                       : tr_csv_cell(csv, reader->names.count).size ? TR_MORE_CELLS
                       : !cell_of(reader, KERNEL).size              ? TR_NO_KERNEL
                                                                    : NULL;
    if (is_row && flaw)
        tr_lose_row(loader, csv->line, flaw);
    else if (is_row && !has_id)
        tr_lose_row_for(loader, csv->line, cell_of(reader, ID), TR_STR("ID"));
    return is_row && has_id && !flaw;
}

static void read_row(struct reader *reader) {
    struct tr_counter_loader *loader = reader->loader;
    bool is_raw = reader->columns[VALUE] == SIZE_MAX;
    double ids[2] = {0};
    if (is_raw && !reader->units.count && !cell_of(reader, ID).size)
        keep_texts(reader, &reader->units);
    if (!is_usable(reader, is_raw, ids))
        return;
    uint32_t kernel = tr_pool_intern(&loader->counters->strings, cell_of(reader, KERNEL));
    if (is_raw || kernel != reader->launch.kernel || ids[0] != reader->ids[0] ||
        ids[1] != reader->ids[1]) {
        tr_finish_nsight_launch(&reader->launch);
        memcpy(reader->ids, ids, sizeof ids);
        reader->launch.kernel = kernel;
        reader->launch.shape.groups = size_in(reader, GRID);
        reader->launch.shape.group_size = size_in(reader, BLOCK);
    }
    loader->file->rows++;
    if (is_raw)
        read_raw_row(reader);
    else
        tr_note_nsight_metric(&reader->launch, tr_nsight_metric_name(cell_of(reader, METRIC)),
                              cell_of(reader, UNIT), cell_of(reader, VALUE));
    tr_read_nsight_rule(&reader->launch, cell_of(reader, RULE));
}

static bool starts_table(const struct reader *reader) {
    return tr_str_is_nocase(tr_csv_cell(&reader->csv, 0), titles[ID]) ||
           tr_str_is_nocase(cell_of(reader, ID), titles[ID]);
}

static void read_any_row(void *argument) {
    struct reader *reader = argument;
    if (!reader->names.count || starts_table(reader))
        read_header(reader);
    else
        read_row(reader);
}

static bool read_csv(struct tr_counter_loader *loader, struct tr_source *text) {
    struct reader reader = {.loader = loader, .launch = {.loader = loader, .csv = &reader.csv}};
    bool done = tr_read_counter_rows(loader, text, &reader.csv, read_any_row, &reader);
    tr_finish_nsight_launch(&reader.launch);
    if (done && reader.columns[VALUE] == SIZE_MAX && reader.columns[METRIC] != SIZE_MAX)
        done = tr_fail(loader->error, TR_DAMAGED,
                       "this has no column Metric Value; export it without --print-summary");
    if (done && loader->file->rows && !reader.has_metrics)
        done = tr_fail(loader->error, TR_DAMAGED,
                       "no column is Metric Value, or a metric such as dram__bytes.sum; keep the "
                       "header that ncu wrote");
    free(reader.names.items);
    free(reader.units.items);
    tr_nsight_launch_free(&reader.launch);
    return done;
}

const struct tr_counter_format tr_nsight_csv = {is_header, read_csv};
