#include "../csv_reader.h"
#include "../importer.h"
#include "../lines.h"
#include "../plain_text.h"
#include "loader.h"
#include "tracer/import/counters.h"

#include <inttypes.h>
#include <stdio.h>

/* The whole text is held, since the way that numbers are written shows only in all of it. */
#define LARGEST_FILE ((size_t)4 << 30)

/* A text has tables of one format, and may have a log among them. Each list ends with NULL. */
static const struct tr_counter_format *const tables[] = {
    &tr_nsight_csv,     &tr_nsight_transposed, &tr_rocprof_counter_csv, &tr_rocprof_wide_csv,
    &tr_amd_device_csv, &tr_amd_roofline_csv,  &tr_unitrace_tables,     NULL};
static const struct tr_counter_format *const logs[] = {&tr_onednn_log, NULL};

void tr_lose_row(struct tr_counter_loader *loader, uint64_t line, const char *words) {
    if (!loader->rows.count++)
        snprintf(loader->rows.first, sizeof loader->rows.first, "line %" PRIu64 " %s",
                 loader->lines_before + line, words);
}

static void note_bad_cell(struct tr_losses *losses, uint64_t line, struct tr_str cell,
                          struct tr_str name) {
    if (!losses->count++)
        snprintf(losses->first, sizeof losses->first, "line %" PRIu64 " has '%.*s' for %.*s", line,
                 (int)TR_MIN(cell.size, (size_t)40), cell.data, TR_STR_ARGS(name));
}

void tr_lose_row_for(struct tr_counter_loader *loader, uint64_t line, struct tr_str cell,
                     struct tr_str name) {
    note_bad_cell(&loader->rows, loader->lines_before + line, cell, name);
}

void tr_lose_value(struct tr_counter_loader *loader, uint64_t line, struct tr_str cell,
                   struct tr_str name) {
    note_bad_cell(&loader->values, loader->lines_before + line, cell, name);
}

const char *tr_why_cells_lack(const struct tr_csv_reader *csv) {
    return !csv->cut                      ? TR_FEWER_CELLS
           : tr_window_size(&csv->window) ? TR_ZERO_BYTE
                                          : TR_NO_LINE_END;
}

void tr_note_counter(struct tr_counters *counters, struct tr_str name, struct tr_str unit,
                     bool is_rate, double value) {
    tr_note_value(counters, (struct tr_pending_value){tr_pool_intern(&counters->strings, name),
                                                      tr_pool_intern(&counters->strings, unit),
                                                      is_rate, value, false});
}

uint32_t tr_kernel_with_shape(struct tr_counters *counters, enum tr_vendor vendor,
                              struct tr_str name, struct tr_launch_shape shape) {
    char suffix[64] = "";
    if (shape.groups && shape.group_size)
        snprintf(suffix, sizeof suffix, "%" PRId64 " group%s of %" PRId64, shape.groups,
                 tr_plural((uint64_t)shape.groups), shape.group_size);
    return tr_counted_kernel(counters, vendor,
                             &(struct tr_suffixed_name){name, tr_str_of(suffix), shape, 0, false});
}

bool tr_read_counter_rows(struct tr_counter_loader *loader, struct tr_source *text,
                          struct tr_csv_reader *csv, void (*read_row)(void *), void *reader) {
    const struct tr_error *fault = &csv->window.fault;
    tr_csv_open(csv, text, loader->separator, TR_CSV_BLOCK, TR_LONGEST_CSV_ROW);
    while (!tr_counters_failed(loader->counters) && tr_csv_next(csv))
        read_row(reader);
    if (tr_window_size(&csv->window))
        tr_lose_row(loader, csv->line, TR_ZERO_BYTE);
    bool done = !fault->code || tr_fail(loader->error, fault->code, "%s", fault->message);
    tr_csv_close(csv);
    return done;
}

static bool may_hold_counters(struct tr_str head) {
    return !tr_opens_json(head) && tr_opens_text(head);
}

static const struct tr_counter_format *format_of(const struct tr_counter_format *const *formats,
                                                 struct tr_str line) {
    while (*formats && !(*formats)->is_header(tr_str_trim(line)))
        formats++;
    return *formats;
}

/* Its summary, its source page, or its text. */
static bool is_other_nsight_page(struct tr_str head) {
    return tr_str_find(head, "\"Invocations\",") || tr_str_find(head, "\"Address\",\"Source\"") ||
           (tr_str_find(head, "  Section: ") && tr_str_find(head, ", Stream "));
}

bool tr_holds_counters(struct tr_source *source, struct tr_error *error) {
    struct tr_line_reader lines;
    tr_lines_open(&lines, source);
    bool is_text = may_hold_counters(source->head),
         holds = is_text && is_other_nsight_page(source->head);
    while (is_text && !holds && tr_next_line(&lines))
        holds = format_of(tables, lines.line) || format_of(logs, lines.line);
    if (lines.window.fault.code == TR_NO_MEMORY)
        tr_out_of_memory(error);
    tr_lines_close(&lines);
    return holds;
}

static bool refuse(struct tr_str head, struct tr_error *error) {
    enum tr_likeness likeness;
    tr_importer_for(head, &likeness);
    const char *advice =
        !tr_head_text(head).size ? "the file is empty"
        : likeness == TR_CERTAINLY
            ? "this is a trace; read it with 'tracer triage', or pass it as --trace FILE"
        : tr_str_starts_with(tr_head_text(head), "//.kernel")
            ? "this is an assembly dump, which goes with --asm FILE"
        : tr_str_starts_with(head, "NVR") ? "this is a report of Nsight Compute; export it with: "
                                            "ncu --import FILE --csv --page raw"
        : is_other_nsight_page(head)
            ? "this is a page of Nsight Compute that does not list launches as CSV; export it with "
              "--csv --page raw, and without --print-summary"
        : tr_str_starts_with(head, "PK\x03\x04")
            ? "this is a workbook or a zip archive; pass the CSV that it holds"
        : memchr(head.data, 0, head.size)
            ? "this has zero bytes, so it is no text of counters"
            : "this holds no table of unitrace, of 'ncu --csv' or of rocprof's counters, and no "
              "log of oneDNN; such a table has the columns Kernel and GpuTime[ns], or ID and "
              "Kernel Name, or Kernel_Name, Counter_Name and Counter_Value, or Kernel_Name, "
              "Grid_Size and Workgroup_Size";
    return tr_fail(error, TR_UNRELATED, "%s", advice);
}

static bool warn_of_losses(struct tr_counter_loader *loader, const char *code, const char *noun,
                           const struct tr_losses *losses) {
    loader->counters->partial |= losses->count > 0;
    return tr_warn(&loader->counters->warnings, code, losses->count,
                   "%s: %" PRIu64 " %s%s left out; the first: %s", loader->file->path,
                   losses->count, noun, losses->count == 1 ? " is" : "s are", losses->first);
}

static bool conclude(struct tr_counter_loader *loader, const struct tr_error *damage, bool strict) {
    struct tr_counters *counters = loader->counters;
    const struct tr_losses *losses = loader->rows.count ? &loader->rows : &loader->values;
    if (tr_counters_failed(counters))
        return tr_out_of_memory(loader->error);
    if (losses->count && (strict || !loader->file->rows))
        return tr_fail(loader->error, TR_DAMAGED, "%s: %s",
                       strict ? "--strict allows no damage" : "no row is usable", losses->first);
    if (damage->code && strict)
        return tr_fail(loader->error, TR_DAMAGED, "%s", damage->message);
    counters->partial |= damage->code != TR_OK;
    return (tr_warn(&counters->warnings, tr_damage_code(damage), damage->code != TR_OK, "%s: %s",
                    loader->file->path, damage->message) &&
            warn_of_losses(loader, "unusable_row", "row", &loader->rows) &&
            warn_of_losses(loader, "unusable_value", "value", &loader->values) &&
            tr_warn(&counters->warnings, "ambiguous_number", loader->doubtful_number.size > 0,
                    "%s: the comma in numbers such as %.*s is read as a decimal mark, but may mark "
                    "thousands; pass the file as the profiler wrote it",
                    loader->file->path, TR_STR_ARGS(loader->doubtful_number))) ||
           tr_out_of_memory(loader->error);
}

/* Moves `*text` to its first header, since a title or a profiled program's own output may come
 * first. NULL if it has none. */
static const struct tr_counter_format *find_header(struct tr_counter_loader *loader,
                                                   const struct tr_counter_format *const *formats,
                                                   struct tr_str *text) {
    struct tr_source source;
    struct tr_line_reader lines;
    const struct tr_counter_format *format = NULL;
    if (!tr_source_open_memory(&source, *text, loader->error))
        return NULL;
    tr_lines_open(&lines, &source);
    while (!source.decoded && !format && tr_next_line(&lines))
        format = format_of(formats, lines.line);
    if (format) {
        loader->separator = tr_csv_separator(lines.line);
        loader->lines_before = lines.number - 1;
        *text = tr_str_after(*text, (size_t)lines.offset);
    } else if (lines.window.fault.code == TR_NO_MEMORY) {
        tr_out_of_memory(loader->error);
    }
    tr_lines_close(&lines);
    tr_source_close(&source);
    return format;
}

static bool read_any_of(struct tr_counter_loader *loader,
                        const struct tr_counter_format *const *formats, const char *path,
                        struct tr_str text) {
    const struct tr_counter_format *format = find_header(loader, formats, &text);
    struct tr_source source;
    if (!format)
        return !loader->error->code;
    if (!loader->file && !(loader->file = tr_add_counter_file(loader->counters, path)))
        return tr_out_of_memory(loader->error);
    tr_find_decimal_mark(loader, text);
    if (!tr_source_open_memory(&source, text, loader->error))
        return false;
    bool done = format->read(loader, &source);
    tr_source_close(&source);
    return done;
}

static bool read_text(struct tr_counter_loader *loader, const char *path, struct tr_str head,
                      struct tr_str text) {
    if (!read_any_of(loader, tables, path, text) || !read_any_of(loader, logs, path, text))
        return false;
    if (!loader->file)
        refuse(head, loader->error);
    return loader->file != NULL;
}

bool tr_may_hold_counter_ranges(struct tr_str head) {
    enum tr_likeness likeness;
    return tr_importer_for(head, &likeness) == &tr_chrome_importer && likeness == TR_CERTAINLY;
}

bool tr_load_counters(struct tr_source *source, const char *name, bool strict,
                      struct tr_counters *counters, struct tr_error *error) {
    struct tr_counter_loader loader = {.counters = counters, .error = error};
    struct tr_window window = {0};
    struct tr_error fault = {0};
    bool is_text = may_hold_counters(source->head);
    if (is_text)
        tr_read_whole_text(source, LARGEST_FILE, &window, &fault);
    tr_make_plain(&window);
    bool done = (is_text || refuse(source->head, error)) &&
                (!fault.code || (fault.code == TR_DAMAGED && tr_window_size(&window)) ||
                 tr_fail(error, fault.code, "%s", fault.message)) &&
                read_text(&loader, name, source->head, tr_str_between(window.at, window.end)) &&
                conclude(&loader, &fault, strict);
    tr_window_close(&window);
    return done;
}
