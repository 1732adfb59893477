/* One of the report's sheets. Each row ends with the report's status, so that a partial one
 * cannot pass for whole. */
#include "sheet.h"
#include "tracer/report/format.h"
#include "tracer/report/reporter.h"

struct csv {
    struct tr_output *output;
    struct tr_buf cell;
};

/* A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text. */
static bool looks_like_formula(struct tr_str text) {
    while (tr_str_starts_with(text, " "))
        text = tr_str_after(text, 1);
    return text.size && strchr("=+-@", text.data[0]);
}

static void write_text(struct tr_buf *to, struct tr_str text) {
    bool quoted = tr_str_find(text, ",") || tr_str_find(text, "\"") || tr_str_find(text, ";");
    tr_buf_puts(to, quoted ? "\"" : "");
    tr_buf_puts(to, looks_like_formula(text) ? "'" : "");
    for (size_t i = 0; i < text.size; i++)
        tr_buf_repeat(to, text.data[i], text.data[i] == '"' ? 2 : 1);
    tr_buf_puts(to, quoted ? "\"" : "");
}

static void write_cell(struct csv *csv, enum tr_type type, struct tr_value value) {
    struct tr_buf *to = &csv->output->text;
    if (value.present && (tr_type_is_numeric(type) || type == TR_FLAG)) {
        tr_append_datum(to, type, value);
    } else if (value.present) {
        csv->cell.count = 0;
        tr_append_for_people(&csv->cell, type, value);
        write_text(to, tr_buf_text(&csv->cell));
    }
}

static void write_csv(const struct tr_report *report, const struct tr_style *style,
                      struct tr_output *output) {
    struct tr_flat_sheet flat = {.sheet = &report->sheets.items[style->sheet]};
    struct csv csv = {.output = output};
    bool has_status = false; /* for each row, in place of the report's */
    tr_flatten(&flat);
    for (size_t i = 0; i < flat.width; i++) {
        tr_buf_puts(&output->text, i ? "," : "");
        write_cell(&csv, TR_NAME, tr_words_value(flat.columns[i].key)); /* a query names its own */
        has_status |= strcmp(flat.columns[i].key, "status") == 0;
    }
    tr_buf_puts(&output->text, has_status ? "\n" : ",status\n");
    while (tr_next_flat_row(&flat)) {
        for (size_t i = 0; i < flat.width; i++) {
            tr_buf_puts(&output->text, i ? "," : "");
            write_cell(&csv, flat.columns[i].type, flat.values[i]);
        }
        if (!has_status)
            tr_buf_printf(&output->text, ",%s", tr_status_name(report->status));
        tr_buf_putc(&output->text, '\n');
        tr_output_drain(output);
    }
    output->text.failed |= csv.cell.failed;
    tr_buf_free(&csv.cell);
}

const struct tr_reporter tr_csv_reporter = {"csv", ".csv", write_csv, TR_ON_PAPER};
