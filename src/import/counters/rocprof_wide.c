/* rocprof-compute's pmc_perf.csv, and the results of rocprof's first two versions: a row for each
 * dispatch, and a column for each counter. */
#include "rocprof_cells.h"

enum column {
    KERNEL,
    GRID,
    WORKGROUP,
    START,
    END,
    COLUMNS
};

static const char *const old_titles[COLUMNS] = {"KernelName", "grd", "wgr", "BeginNs", "EndNs"},
                         *const titles[COLUMNS] = {"Kernel_Name", "Grid_Size", "Workgroup_Size",
                                                   "Start_Timestamp", "End_Timestamp"};

struct reader {
    struct tr_counter_loader *loader;
    struct tr_csv_reader csv;
    size_t columns[COLUMNS];
    TR_VEC(struct tr_pending_value) counters; /* by column; without a name if it holds none */
    struct tr_buf name;
    uint64_t rounded;
};

static bool has_titles(struct tr_str line, const char *const *spelled) {
    return tr_has_title(line, spelled[KERNEL]) && tr_has_title(line, spelled[GRID]) &&
           tr_has_title(line, spelled[WORKGROUP]);
}

/* rocprofv3's table with a row for each counter has these titles too. */
static bool is_header(struct tr_str line) {
    return (has_titles(line, titles) || has_titles(line, old_titles)) &&
           !tr_has_title(line, "Counter_Name") && !tr_has_title(line, "Counter_Value");
}

static struct tr_str cell_of(const struct reader *reader, enum column column) {
    return tr_csv_cell(&reader->csv, reader->columns[column]);
}

/* Joining its passes leaves columns such as "obj_3". A counter of each L2 channel, such as
 * "TCC_HIT[7]", has its sum beside it. */
static bool holds_counter(struct tr_str title) {
    struct tr_str stem = title;
    while (stem.size && (tr_is_digit(stem.data[stem.size - 1]) || stem.data[stem.size - 1] == '_'))
        stem.size--;
    return stem.size && !tr_str_ends_with(title, "]") &&
           !tr_str_starts_with_nocase(title, "wave_size_") &&
           !tr_str_is_among_nocase(
               stem, "Index gpu-id queue-id queue-index pid tid fbar sig obj DispatchNs CompleteNs "
                     "DurationNs Dispatch_ID GPU_ID Queue_ID Kernel_ID Correlation_ID Node");
}

static void read_header(struct reader *reader) {
    const struct tr_csv_reader *csv = &reader->csv;
    struct tr_counters *counters = reader->loader->counters;
    if (csv->cut)
        tr_lose_row(reader->loader, csv->line, TR_NO_LINE_END);
    reader->counters.count = 0;
    for (size_t i = 0, width = tr_titled_columns(csv); i < width; i++) {
        struct tr_str title = tr_csv_cell(csv, i), unit = tr_amd_unit_of(title);
        /* It adds up whichever counter stands before it. */
        if (i && tr_str_is_nocase(title, "SQ_ACCUM_PREV_HIRES")) {
            reader->name.count = 0;
            tr_buf_printf(&reader->name, "%.*s_ACCUM", TR_STR_ARGS(tr_csv_cell(csv, i - 1)));
            title = tr_buf_text(&reader->name);
        }
        struct tr_pending_value counter = {.unit = tr_pool_intern(&counters->strings, unit),
                                           .is_rate = tr_str_is(unit, "%")};
        counter.name = holds_counter(title) ? tr_pool_intern(&counters->strings, title) : 0;
        counters->failed |= reader->name.failed || !TR_PUSH(&reader->counters, counter);
    }
    for (size_t i = 0; i < COLUMNS; i++) {
        reader->columns[i] = TR_MIN(tr_csv_find(csv, titles[i]), tr_csv_find(csv, old_titles[i]));
        if (reader->columns[i] < reader->counters.count)
            reader->counters.items[reader->columns[i]].name = 0;
    }
}

static bool is_usable(const struct reader *reader) {
    const struct tr_csv_reader *csv = &reader->csv;
    const char *flaw = tr_flaw_of_amd_row(csv, reader->counters.count, cell_of(reader, KERNEL));
    if (flaw)
        tr_lose_row(reader->loader, csv->line, flaw);
    for (enum column size = GRID; !flaw && size <= WORKGROUP; size++) {
        double value;
        if (tr_read_cell(reader->loader, cell_of(reader, size), &value) != TR_CELL_NUMBER) {
            tr_lose_row_for(reader->loader, csv->line, cell_of(reader, size),
                            tr_str_of(titles[size]));
            return false;
        }
    }
    return !flaw;
}

static void read_dispatch(struct reader *reader) {
    struct tr_counter_loader *loader = reader->loader;
    for (size_t i = 0; i < reader->counters.count; i++) {
        struct tr_pending_value counter = reader->counters.items[i];
        struct tr_str cell = tr_csv_cell(&reader->csv, i);
        enum tr_cell found =
            counter.name ? tr_read_cell(loader, cell, &counter.value) : TR_CELL_UNKNOWN;
        if (found == TR_CELL_NUMBER)
            tr_note_value(loader->counters, counter);
        else if (found == TR_CELL_TEXT)
            tr_lose_value(loader, reader->csv.line, cell,
                          tr_counter_text(loader->counters, counter.name));
    }
    double time =
        reader->columns[END] == SIZE_MAX
            ? 0
            : tr_amd_duration(cell_of(reader, START), cell_of(reader, END), &reader->rounded);
    tr_commit_row(loader->counters,
                  tr_amd_kernel(loader, cell_of(reader, KERNEL), cell_of(reader, GRID),
                                cell_of(reader, WORKGROUP)),
                  time, TR_NEW_LAUNCH);
    loader->file->rows++;
}

static void read_row(void *argument) {
    struct reader *reader = argument;
    if (!reader->counters.count || tr_str_is_nocase(cell_of(reader, KERNEL), titles[KERNEL]) ||
        tr_str_is_nocase(cell_of(reader, KERNEL), old_titles[KERNEL]))
        read_header(reader);
    else if (is_usable(reader))
        read_dispatch(reader);
}

static bool read_csv(struct tr_counter_loader *loader, struct tr_source *text) {
    struct reader reader = {.loader = loader};
    loader->file->format = "rocprof_compute";
    bool done = tr_read_counter_rows(loader, text, &reader.csv, read_row, &reader) &&
                tr_warn_of_rounded_times(loader, reader.rounded);
    free(reader.counters.items);
    tr_buf_free(&reader.name);
    return done;
}

const struct tr_counter_format tr_rocprof_wide_csv = {is_header, read_csv};
