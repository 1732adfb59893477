/* The files that describe an AMD device: rocprof-compute's sysinfo.csv and roofline.csv, and
 * rocprofv3's agent_info.csv. They hold for all counters in their folder. */
#include "rocprof_cells.h"

#include <math.h>

enum column {
    KIND,
    NAME,
    ARCHITECTURE,
    UNITS,
    DIES,
    WAVES,
    CLOCK,
    BANDWIDTH,
    MEMORY_CLOCK,
    MEMORY_CHANNELS,
    FIRST_BENCHMARK,
    COLUMNS = FIRST_BENCHMARK + TR_BENCHMARKS,
    SPELLINGS = 3
};

/* The first spelling that a file has counts. */
static const char *const titles[COLUMNS][SPELLINGS] = {
    {"Agent_Type"},
    {"gpu_model", "Product_Name", "name"},
    {"gpu_arch", "gpu_soc", "Name"},
    {"cu_per_gpu", "numCU", "Cu_Count"},
    {"num_xcd", "Num_Xcc"},
    {"max_waves_per_cu", "maxWavesPerCU"},
    {"max_sclk", "sclk", "Max_Engine_Clk_Fcompute"},
    {"hbm_bw", "hbmBW"},
    {"max_mclk"},
    {"num_hbm_channels"},
    {"HBMBw"},
    {"L2Bw"},
    {"L1Bw"},
    {"FP32Flops"},
    {"FP64Flops"},
    {"MFMAF8Flops"},
    {"MFMAF16Flops"},
    {"MFMABF16Flops"},
    {"MFMAF32Flops"},
    {"MFMAF64Flops"},
    {"MFMAI8Ops"},
};

enum {
    BYTES_OF_A_CHANNEL = 32 /* in each clock of the memory */
};

struct reader {
    struct tr_counter_loader *loader;
    struct tr_csv_reader csv;
    size_t columns[COLUMNS], width;
    struct tr_counted_device *device;
    bool has_different_gpus;
};

static bool has_column(struct tr_str line, enum column column) {
    bool found = false;
    for (size_t i = 0; i < SPELLINGS && titles[column][i]; i++)
        found |= tr_has_title(line, titles[column][i]);
    return found;
}

static bool describes_device(struct tr_str line) {
    return has_column(line, UNITS) && has_column(line, WAVES);
}

static bool lists_benchmarks(struct tr_str line) {
    return has_column(line, FIRST_BENCHMARK + TR_BENCHMARK_DRAM) &&
           has_column(line, FIRST_BENCHMARK + TR_BENCHMARK_L2);
}

static struct tr_str cell_of(const struct reader *reader, size_t column) {
    return tr_csv_cell(&reader->csv, reader->columns[column]);
}

/* 0 if it is not recorded. */
static double number_in(const struct reader *reader, size_t column) {
    double number;
    enum tr_cell found = tr_read_cell(reader->loader, cell_of(reader, column), &number);
    if (found == TR_CELL_TEXT && !tr_str_is_among(cell_of(reader, column), "None NA"))
        tr_lose_value(reader->loader, reader->csv.line, cell_of(reader, column),
                      tr_str_of(titles[column][0]));
    return found == TR_CELL_NUMBER && number > 0 ? number : 0;
}

/* True for a row of values that is whole. */
static bool is_at_values(struct reader *reader) {
    const struct tr_csv_reader *csv = &reader->csv;
    if (reader->width) {
        /* Old versions end the file without a line end, after a column that is not read. */
        bool reads_last = false;
        for (size_t i = 0; i < COLUMNS; i++)
            reads_last |= reader->columns[i] == reader->width - 1;
        const char *flaw = csv->ends.count == reader->width && !reads_last
                               ? NULL
                               : tr_flaw_of_amd_row(csv, reader->width, TR_STR("device"));
        if (flaw)
            tr_lose_row(reader->loader, csv->line, flaw);
        return !flaw;
    }
    reader->width = tr_titled_columns(csv);
    for (size_t i = 0; i < COLUMNS; i++) {
        reader->columns[i] = SIZE_MAX;
        for (size_t j = 0; j < SPELLINGS && titles[i][j] && reader->columns[i] == SIZE_MAX; j++)
            reader->columns[i] = tr_csv_find(csv, titles[i][j]);
    }
    return false;
}

static void read_description(void *argument) {
    struct reader *reader = argument;
    struct tr_counted_device *device = reader->device;
    struct tr_pool *strings = &reader->loader->counters->strings;
    if (!is_at_values(reader) || tr_str_is_nocase(cell_of(reader, KIND), "CPU"))
        return;
    double units = number_in(reader, UNITS);
    uint32_t architecture = tr_pool_intern(strings, cell_of(reader, ARCHITECTURE));
    reader->has_different_gpus |=
        reader->loader->file->rows++ &&
        (fabs(units - device->units) >= 1 || architecture != device->architecture);
    device->name = tr_pool_intern(strings, cell_of(reader, NAME));
    device->architecture = architecture;
    device->units = units;
    device->dies = number_in(reader, DIES);
    device->waves_per_unit = number_in(reader, WAVES);
    device->megahertz = number_in(reader, CLOCK);
    device->bandwidth = reader->columns[BANDWIDTH] != SIZE_MAX
                            ? number_in(reader, BANDWIDTH)
                            : number_in(reader, MEMORY_CLOCK) * number_in(reader, MEMORY_CHANNELS) *
                                  BYTES_OF_A_CHANNEL / 1e3;
}

/* Each of a host's devices has a row, and their mean counts. */
static void read_benchmarks(void *argument) {
    struct reader *reader = argument;
    if (!is_at_values(reader))
        return;
    double rows = (double)++reader->loader->file->rows;
    for (size_t i = 0; i < TR_BENCHMARKS; i++)
        reader->device->measured[i] +=
            (number_in(reader, FIRST_BENCHMARK + i) - reader->device->measured[i]) / rows;
}

static struct reader reader_for(struct tr_counter_loader *loader, const char *format) {
    loader->file->format = format;
    return (struct reader){.loader = loader,
                           .device = &loader->counters->devices.items[loader->file->folder - 1]};
}

static bool read_device(struct tr_counter_loader *loader, struct tr_source *text) {
    struct reader reader = reader_for(loader, "amd_device");
    if (!tr_read_counter_rows(loader, text, &reader.csv, read_description, &reader))
        return false;
    if (reader.has_different_gpus)
        *reader.device = (struct tr_counted_device){0};
    return tr_warn(&loader->counters->warnings, "different_devices", reader.has_different_gpus,
                   "%s: it lists different GPUs, so it is not used; name the one that ran with "
                   "--gpu or --cores",
                   loader->file->path) ||
           tr_out_of_memory(loader->error);
}

static bool read_roofline(struct tr_counter_loader *loader, struct tr_source *text) {
    struct reader reader = reader_for(loader, "amd_roofline");
    return tr_read_counter_rows(loader, text, &reader.csv, read_benchmarks, &reader);
}

const struct tr_counter_format tr_amd_device_csv = {describes_device, read_device},
                               tr_amd_roofline_csv = {lists_benchmarks, read_roofline};
