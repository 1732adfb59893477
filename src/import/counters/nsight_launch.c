/* The metrics of one launch, in whichever layout Nsight Compute exported them. */
#include "nsight_launch.h"

#include <math.h>

enum {
    WARP = 32
};

/* Appends the base unit, and returns how many of it one has. */
static double scale_of(struct tr_buf *to, struct tr_str unit, bool is_divisor) {
    static const struct {
        const char *spellings, *base;
        double scale;
    } units[] = {
        {"nsecond ns", "ns", 1},    {"usecond us µs", "ns", 1e3}, {"msecond ms", "ns", 1e6},
        {"second s", "ns", 1e9},    {"byte B", "byte", 1},        {"Kbyte KB", "byte", 1e3},
        {"Mbyte MB", "byte", 1e6},  {"Gbyte GB", "byte", 1e9},    {"Tbyte TB", "byte", 1e12},
        {"hz Hz", "cycle/s", 1},    {"Khz kHz", "cycle/s", 1e3},  {"Mhz MHz", "cycle/s", 1e6},
        {"Ghz GHz", "cycle/s", 1e9}};
    for (size_t i = 0; i < TR_COUNT(units); i++) {
        bool per_time = is_divisor && strcmp(units[i].base, "ns") == 0;
        if (tr_str_is_among(unit, units[i].spellings)) {
            tr_buf_puts(to, per_time ? "s" : units[i].base);
            return per_time ? units[i].scale / 1e9 : units[i].scale;
        }
    }
    tr_buf_append(to, unit);
    return 1;
}

/* Sections repeat metrics, and give different ones the same label; the first stands. */
static bool is_repeated(struct tr_nsight_launch *launch, struct tr_str name, struct tr_str unit) {
    struct tr_counters *counters = launch->loader->counters;
    uint32_t key[] = {tr_pool_intern(&counters->strings, name),
                      tr_pool_intern(&counters->strings, unit)},
             id = tr_pool_intern_key(&launch->metrics, key, sizeof key);
    counters->failed |= !id || (id > launch->seen_in.count && !TR_PUSH(&launch->seen_in, 0));
    if (counters->failed || launch->seen_in.items[id - 1] == launch->launches + 1)
        return true;
    launch->seen_in.items[id - 1] = launch->launches + 1;
    return false;
}

/* "Duration (gpu__time_duration.sum)" gives what is in the brackets. */
struct tr_str tr_nsight_metric_name(struct tr_str name) {
    const char *open = tr_str_ends_with(name, ")") ? memrchr(name.data, '(', name.size) : NULL;
    struct tr_str inside = open ? tr_str_between(open + 1, name.data + name.size - 1) : name;
    return tr_str_find(inside, "__") ? inside : name;
}

/* Some metrics are words, such as a cache's setting, and others say why they have no value. */
static bool is_spoiled_number(struct tr_str name, struct tr_str unit, struct tr_str cell) {
    bool has_digits = false;
    for (size_t i = 0; i < cell.size; i++)
        has_digits |= tr_is_digit(cell.data[i]) || (unsigned char)cell.data[i] >= 0x80;
    return tr_str_starts_with(cell, "#") ||
           (has_digits && (unit.size || tr_str_contains_nocase(name, TR_STR(".sum")) ||
                           tr_str_contains_nocase(name, TR_STR(".avg"))));
}

void tr_note_nsight_metric(struct tr_nsight_launch *launch, struct tr_str name, struct tr_str unit,
                           struct tr_str cell) {
    struct tr_counters *counters = launch->loader->counters;
    double value;
    if (tr_str_is_nocase(name, "device__attribute_display_name") ||
        tr_str_is_nocase(name, "Device Name"))
        launch->device = tr_pool_intern(&counters->strings, cell);
    /* The raw page puts a metric's number of instances after it. */
    struct tr_str rest = cell, figure = tr_str_take(&rest, ' ');
    bool has_instances = tr_str_starts_with(rest, "{") || tr_str_starts_with(rest, "(");
    enum tr_cell found = tr_read_cell(launch->loader, has_instances ? figure : cell, &value);
    if (found == TR_CELL_TEXT && is_spoiled_number(name, unit, cell))
        tr_lose_value(launch->loader, launch->csv->line, cell, name);
    if (found == TR_CELL_NUMBER && !name.size)
        tr_lose_value(launch->loader, launch->csv->line, cell, TR_STR("a metric without a name"));
    if (found != TR_CELL_NUMBER || !name.size)
        return;
    launch->unit.count = 0;
    value *= scale_of(&launch->unit, tr_str_take(&unit, '/'), false);
    if (unit.size) {
        tr_buf_putc(&launch->unit, '/');
        value /= scale_of(&launch->unit, unit, true);
    }
    unit = tr_buf_text(&launch->unit);
    counters->failed |= launch->unit.failed;
    if (is_repeated(launch, name, unit))
        return;
    int64_t whole = value >= 0 && value < 1e18 ? (int64_t)value : 0;
    if (tr_str_is(unit, "ns") && value > 0 &&
        (tr_str_is_nocase(name, "Duration") ||
         tr_str_starts_with_nocase(name, "gpu__time_duration.")))
        launch->time = value;
    if (tr_str_is_nocase(name, "Grid Size") || tr_str_is_nocase(name, "launch__grid_size"))
        launch->shape.groups = whole;
    if (tr_str_is_nocase(name, "Block Size") || tr_str_is_nocase(name, "launch__block_size"))
        launch->shape.group_size = whole;
    tr_note_counter(counters, name, unit,
                    tr_str_find(unit, "%") || tr_str_find(unit, "/") ||
                        tr_str_contains_nocase(name, TR_STR(".pct")) ||
                        tr_str_contains_nocase(name, TR_STR(".ratio")),
                    value);
}

void tr_finish_nsight_launch(struct tr_nsight_launch *launch) {
    struct tr_counters *counters = launch->loader->counters;
    if (launch->kernel) {
        uint32_t kernel = tr_kernel_with_shape(
            counters, TR_NVIDIA, tr_counter_text(counters, launch->kernel), launch->shape);
        tr_commit_row(counters, kernel, launch->time, TR_NEW_LAUNCH);
        if (kernel != TR_NONE && launch->device)
            counters->kernels.items[kernel].device = launch->device;
    }
    counters->pending.count = 0;
    launch->launches++;
    launch->kernel = launch->device = 0;
    launch->shape = (struct tr_launch_shape){.width = WARP};
    launch->time = 0;
}

void tr_note_quoted_figure(struct tr_nsight_launch *launch, struct tr_str name, const char *unit,
                           double value) {
    struct tr_counters *counters = launch->loader->counters;
    if (isnan(value) || is_repeated(launch, name, tr_str_of(unit)))
        return;
    struct tr_pending_value quoted = {.name = tr_pool_intern(&counters->strings, name),
                                      .is_rate = *unit == '%' || tr_str_ends_with(name, ".ratio"),
                                      .value = value,
                                      .is_quoted = true};
    quoted.unit = tr_pool_intern(&counters->strings, tr_str_of(unit));
    tr_note_value(counters, quoted);
}

void tr_nsight_launch_free(struct tr_nsight_launch *launch) {
    free(launch->seen_in.items);
    tr_pool_free(&launch->metrics);
    tr_buf_free(&launch->unit);
}
