/* rocprofv3's *_counter_collection.csv: a row for each counter of a dispatch. */
#include "rocprof_cells.h"

enum column {
    KERNEL,
    COUNTER,
    VALUE,
    START,
    END,
    GRID,
    WORKGROUP,
    FIRST_ID,
    FIRST_PROPERTY = FIRST_ID + 3,
    COLUMNS = FIRST_PROPERTY + 5
};

static const char *const titles[COLUMNS] = {
    "Kernel_Name",    "Counter_Name",   "Counter_Value", "Start_Timestamp",  "End_Timestamp",
    "Grid_Size",      "Workgroup_Size", "Dispatch_Id",   "Process_Id",       "Agent_Id",
    "LDS_Block_Size", "Scratch_Size",   "VGPR_Count",    "Accum_VGPR_Count", "SGPR_Count"};

struct reader {
    struct tr_counter_loader *loader;
    struct tr_csv_reader csv;
    size_t columns[COLUMNS], width;
    struct tr_pool dispatches;
    uint64_t rounded;
};

static bool is_header(struct tr_str line) {
    return tr_has_title(line, titles[KERNEL]) && tr_has_title(line, titles[COUNTER]) &&
           tr_has_title(line, titles[VALUE]);
}

static struct tr_str cell_of(const struct reader *reader, size_t column) {
    return tr_csv_cell(&reader->csv, reader->columns[column]);
}

/* Counts the row as lost if it is not. */
static bool is_usable(const struct reader *reader) {
    static const enum column numbers[] = {VALUE, GRID, WORKGROUP};
    const struct tr_csv_reader *csv = &reader->csv;
    const char *flaw = tr_flaw_of_amd_row(csv, reader->width, cell_of(reader, KERNEL));
    flaw = flaw                              ? flaw
           : !cell_of(reader, COUNTER).size  ? "names no counter"
           : !cell_of(reader, FIRST_ID).size ? "has no Dispatch_Id, which tells launches apart"
                                             : NULL;
    if (flaw)
        tr_lose_row(reader->loader, csv->line, flaw);
    for (size_t i = 0; !flaw && i < TR_COUNT(numbers); i++) {
        double value;
        struct tr_str cell = cell_of(reader, numbers[i]);
        enum tr_cell found = tr_read_cell(reader->loader, cell, &value);
        bool may_be_unknown = numbers[i] == VALUE || reader->columns[numbers[i]] == SIZE_MAX;
        if (found == TR_CELL_TEXT || (found == TR_CELL_UNKNOWN && !may_be_unknown)) {
            tr_lose_row_for(reader->loader, csv->line, cell, tr_str_of(titles[numbers[i]]));
            return false;
        }
    }
    return !flaw;
}

static void read_row(struct reader *reader) {
    struct tr_counter_loader *loader = reader->loader;
    struct tr_counters *counters = loader->counters;
    const struct tr_csv_reader *csv = &reader->csv;
    struct tr_str name = cell_of(reader, COUNTER), unit = tr_amd_unit_of(name);
    double value;
    enum tr_cell found = tr_read_cell(loader, cell_of(reader, VALUE), &value);
    if (!is_usable(reader))
        return;
    uint32_t kernel = tr_amd_kernel(loader, cell_of(reader, KERNEL), cell_of(reader, GRID),
                                    cell_of(reader, WORKGROUP));
    uint64_t key[] = {kernel, tr_hash(cell_of(reader, FIRST_ID)),
                      tr_hash(cell_of(reader, FIRST_ID + 1)),
                      tr_hash(cell_of(reader, FIRST_ID + 2))};
    size_t known = tr_pool_size(&reader->dispatches);
    bool is_new = tr_pool_intern_key(&reader->dispatches, key, sizeof key) >= known;
    if (found == TR_CELL_NUMBER)
        tr_note_counter(counters, name, unit, tr_str_is(unit, "%"), value);
    double time =
        reader->columns[END] == SIZE_MAX
            ? 0
            : tr_amd_duration(cell_of(reader, START), cell_of(reader, END), &reader->rounded);
    tr_commit_row(counters, kernel, time, is_new ? TR_NEW_LAUNCH : TR_MORE_COUNTERS);
    for (size_t i = FIRST_PROPERTY; is_new && i < COLUMNS; i++) {
        found = tr_read_cell(loader, cell_of(reader, i), &value);
        if (found == TR_CELL_NUMBER)
            tr_note_counter(counters, tr_str_of(titles[i]), TR_STR(""), false, value);
        else if (found == TR_CELL_TEXT)
            tr_lose_value(loader, csv->line, cell_of(reader, i), tr_str_of(titles[i]));
    }
    tr_commit_properties(counters, kernel);
    counters->failed |= reader->dispatches.failed;
    loader->file->rows++;
}

static void read_any_row(void *argument) {
    struct reader *reader = argument;
    const struct tr_csv_reader *csv = &reader->csv;
    if (reader->width && !tr_str_is_nocase(cell_of(reader, COUNTER), titles[COUNTER])) {
        read_row(reader);
        return;
    }
    if (csv->cut)
        tr_lose_row(reader->loader, csv->line, TR_NO_LINE_END);
    for (size_t i = 0; i < COLUMNS; i++)
        reader->columns[i] = tr_csv_find(csv, titles[i]);
    reader->width = tr_titled_columns(csv);
}

static bool read_csv(struct tr_counter_loader *loader, struct tr_source *text) {
    struct reader reader = {.loader = loader};
    loader->file->format = "rocprofv3_counters";
    bool done = tr_read_counter_rows(loader, text, &reader.csv, read_any_row, &reader) &&
                tr_warn_of_rounded_times(loader, reader.rounded);
    tr_pool_free(&reader.dispatches);
    return done;
}

const struct tr_counter_format tr_rocprof_counter_csv = {is_header, read_csv};
