#include "rocprof_cells.h"

#include "tracer/json/number.h"

enum {
    WAVE = 64
};

const char *tr_flaw_of_amd_row(const struct tr_csv_reader *csv, size_t width,
                               struct tr_str kernel) {
    return tr_csv_lacks_cells(csv, width) ? tr_why_cells_lack(csv)
           : tr_csv_cell(csv, width).size ? TR_MORE_CELLS
           : !kernel.size                 ? TR_NO_KERNEL
                                          : NULL;
}

struct tr_str tr_amd_unit_of(struct tr_str counter) {
    static const char *const shares[] = {"Percent",  "Util",    "Busy",
                                         "CacheHit", "Stalled", "BankConflict"};
    for (size_t i = 0; i < TR_COUNT(shares); i++) {
        if (tr_str_find(counter, shares[i]))
            return TR_STR("%");
    }
    return tr_str_is_among(counter, "FETCH_SIZE WRITE_SIZE FetchSize WriteSize") ? TR_STR("KiB")
                                                                                 : TR_STR("");
}

uint32_t tr_amd_kernel(struct tr_counter_loader *loader, struct tr_str name, struct tr_str grid,
                       struct tr_str workgroup) {
    double items = 0, size = 0;
    tr_read_cell(loader, grid, &items);
    tr_read_cell(loader, workgroup, &size);
    struct tr_launch_shape shape = {.width = WAVE};
    if (size >= 1 && size < 1e9 && items >= 1 && items < 1e18) {
        shape.group_size = (int64_t)size;
        shape.groups = ((int64_t)items + shape.group_size - 1) / shape.group_size;
    }
    return tr_kernel_with_shape(loader->counters, TR_AMD, tr_without_descriptor(name), shape);
}

double tr_amd_duration(struct tr_str start, struct tr_str end, uint64_t *rounded) {
    int64_t from, to;
    if (!tr_str_contains_nocase(start, TR_STR("e")) && !tr_str_contains_nocase(end, TR_STR("e")) &&
        tr_parse_decimal(start, 0, &from) && tr_parse_decimal(end, 0, &to))
        return (double)TR_MAX(to - from, 0);
    ++*rounded;
    return 0;
}

bool tr_warn_of_rounded_times(struct tr_counter_loader *loader, uint64_t rounded) {
    return tr_warn(&loader->counters->warnings, "rounded_timestamps", rounded,
                   "%s: some timestamps are missing, or a spreadsheet has rewritten them, so "
                   "their times are unknown; pass the file as the profiler wrote it",
                   loader->file->path) ||
           tr_out_of_memory(loader->error);
}
