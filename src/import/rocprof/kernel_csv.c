/* rocprofv3's *_kernel_trace.csv. Versions add and move columns, so they are found by name. */
#include "../csv_reader.h"
#include "../importer.h"
#include "tracer/json/number.h"

enum column {
    NAME,
    START,
    END,
    KIND,
    AGENT,
    QUEUE,
    STREAM,
    GRID,
    WORKGROUP = GRID + 3,
    REGISTERS = WORKGROUP + 3,
    LDS,
    OLD_LDS,
    COLUMNS
};

static const char *const titles[COLUMNS] = {
    "Kernel_Name",      "Start_Timestamp", "End_Timestamp",    "Kind",
    "Agent_Id",         "Queue_Id",        "Stream_Id",        "Grid_Size_X",
    "Grid_Size_Y",      "Grid_Size_Z",     "Workgroup_Size_X", "Workgroup_Size_Y",
    "Workgroup_Size_Z", "VGPR_Count",      "LDS_Block_Size",   "Group_Segment_Size"};

/* The line of the header, which a title may precede; else empty. The CSV of counters has the same
 * columns, with a row for each counter of a dispatch. */
static struct tr_str header_in(struct tr_str head) {
    while (head.size) {
        struct tr_str lines = tr_str_take(&head, '\n');
        while (lines.size) {
            struct tr_str line = tr_str_take(&lines, '\r');
            bool is_header = true;
            for (size_t column = NAME; is_header && column <= END; column++)
                is_header = tr_str_contains_nocase(line, tr_str_of(titles[column]));
            if (is_header)
                return tr_str_contains_nocase(line, TR_STR("Counter_Name")) ? TR_STR("") : line;
        }
    }
    return TR_STR("");
}

static enum tr_likeness sniff(struct tr_str head) {
    bool may_be_csv = tr_opens_text(head) && !tr_opens_json(head);
    return may_be_csv && header_in(head).size ? TR_CERTAINLY : TR_UNLIKE;
}

/* -1 unless it is all digits: a spreadsheet's 8.81933E+15 has lost the durations. */
static int64_t digits_of(struct tr_str cell) {
    int64_t number = -1;
    for (size_t i = 0; i < cell.size; i++) {
        if (!tr_is_digit(cell.data[i]))
            return -1;
    }
    return cell.size && tr_parse_decimal(cell, 0, &number) ? number : -1;
}

struct loader {
    struct tr_csv_reader csv;
    size_t columns[COLUMNS], width;
};

static void keep_row(const struct loader *loader, struct tr_builder *builder) {
    const struct tr_csv_reader *csv = &loader->csv;
    int64_t numbers[COLUMNS];
    bool may_be_cut = tr_csv_lacks_cells(csv, loader->width), lacks_value = false;
    for (size_t i = START; i < COLUMNS; i++) {
        struct tr_str cell = tr_csv_cell(csv, loader->columns[i]);
        bool is_whole = !may_be_cut || loader->columns[i] + 1 != loader->width;
        numbers[i] = is_whole ? digits_of(cell) : -1;
        if (is_whole && i == AGENT)
            tr_str_first_number(cell, &numbers[AGENT]); /* "Agent 7" */
        lacks_value |=
            i >= AGENT && i < REGISTERS && numbers[i] < 0 && loader->columns[i] != SIZE_MAX;
    }

    struct tr_str name = tr_csv_cell(csv, loader->columns[NAME]);
    struct tr_str kind = tr_csv_cell(csv, loader->columns[KIND]);
    bool is_dispatch = name.size && (!kind.size || tr_str_contains_nocase(kind, TR_STR("KERNEL")));
    bool name_is_cut = may_be_cut && loader->columns[NAME] + 1 == loader->width;
    if (!is_dispatch || name_is_cut || csv->open_quote || csv->ends.count < loader->width ||
        numbers[START] < 0 || numbers[END] < numbers[START]) {
        tr_defects_add(&builder->defects, csv->cut ? TR_CUT_SHORT : TR_UNUSABLE_RECORD,
                       csv->offset);
        return;
    }
    if (may_be_cut || lacks_value)
        tr_defects_add(&builder->defects, may_be_cut ? TR_CUT_SHORT : TR_LOST_VALUE, csv->offset);
    struct tr_thread row = {tr_device_number(numbers[AGENT]), numbers[QUEUE]};
    struct tr_span span = {numbers[START], numbers[END] - numbers[START],
                           tr_add_kernel_name(builder, name), tr_add_thread(builder, row)};
    struct tr_work *work = tr_add_work(builder, span);
    work->device = (int32_t)row.pid;
    work->stream = TR_MAX(numbers[numbers[STREAM] > 0 ? STREAM : QUEUE], 0);
    work->config = tr_add_item_grid(builder, numbers + GRID, numbers + WORKGROUP);
    tr_note_resources(builder, work,
                      (struct tr_kernel_resources){numbers[REGISTERS],
                                                   TR_MAX(numbers[LDS], numbers[OLD_LDS]), -1});
    builder->trace.events++;
}

static bool read_header(struct loader *loader, struct tr_error *error) {
    struct tr_csv_reader *csv = &loader->csv;
    bool has_header = tr_csv_next(csv);
    if (!has_header && csv->window.fault.code)
        return true;
    if (!has_header || csv->cut) /* zero bytes end a text too */
        return tr_fail(error, TR_DAMAGED, "this kernel trace is cut short within its header");
    for (size_t i = 0; i < COLUMNS; i++) {
        loader->columns[i] = tr_csv_find(csv, titles[i]);
        if (i <= END && loader->columns[i] == SIZE_MAX)
            return tr_fail(error, TR_UNRELATED,
                           "this is no kernel trace of rocprofv3: it has no column %s", titles[i]);
    }
    loader->width = tr_titled_columns(csv);
    return true;
}

static bool load(struct tr_source *source, struct tr_builder *builder, struct tr_error *error) {
    const struct tr_json_options *sizes = &builder->options->json;
    struct loader loader = {0};
    struct tr_csv_reader *csv = &loader.csv;
    struct tr_str header = header_in(source->head);
    tr_csv_open(csv, source, tr_csv_separator(header), sizes->block_size, sizes->value_limit);
    tr_csv_skip(csv, header.size ? (size_t)(header.data - source->head.data) : 0);
    bool done = read_header(&loader, error);
    while (done && loader.width && tr_csv_next(csv)) {
        keep_row(&loader, builder);
        done = tr_builder_check(builder, 0, 0, error);
    }
    if (tr_window_size(&csv->window) && !builder->defects.count[TR_CUT_SHORT]) /* zero bytes */
        tr_defects_add(&builder->defects, TR_CUT_SHORT, csv->offset);
    done = tr_note_fault(builder, &csv->window.fault, error) && done;
    tr_csv_close(csv);
    if (done && !builder->trace.work.count && builder->defects.count[TR_UNUSABLE_RECORD])
        return tr_fail(error, TR_DAMAGED,
                       "no row has a Kernel_Name and whole numbers for its timestamps; a "
                       "spreadsheet rounds them, so pass the file as rocprofv3 wrote it");
    return done;
}

const struct tr_importer tr_rocprof_csv_importer = {
    .name = "rocprofv3_csv", .sniff = sniff, .load = load};
