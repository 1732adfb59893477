#include "tracer/report/report.h"

#include "mismatch.h"

void tr_report_free(struct tr_report *report) {
    free(report->warnings.items);
    free(report->fields.items);
    free(report->blocks.items);
    free(report->sheets.items);
    for (size_t i = 0; i < report->large_tables.count; i++)
        free(report->large_tables.items[i].table->cells);
    free(report->large_tables.items);
    tr_arena_free(&report->arena);
    *report = (struct tr_report){0};
}

const char *tr_status_name(enum tr_status status) {
    static const char *const names[] = {[TR_SUCCESS] = "success",
                                        [TR_SKIPPED] = "skipped",
                                        [TR_PARTIAL] = "partial",
                                        [TR_FAILURE] = "failure"};
    return names[status];
}

struct tr_str tr_report_copy(struct tr_report *report, struct tr_str text) {
    const char *copy = tr_arena_copy(&report->arena, text);
    report->failed |= !copy;
    return copy ? (struct tr_str){copy, text.size} : TR_STR("");
}

struct tr_str tr_report_take(struct tr_report *report, struct tr_buf *text) {
    report->failed |= text->failed;
    struct tr_str copy = tr_report_copy(report, tr_buf_text(text));
    tr_buf_free(text);
    return copy;
}

TR_PRINTF(2, 0)
static struct tr_str format_text(struct tr_report *report, const char *format, va_list arguments) {
    struct tr_buf text = {0};
    tr_buf_vprintf(&text, format, arguments);
    return tr_report_take(report, &text);
}

struct tr_str tr_report_printf(struct tr_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct tr_str text = format_text(report, format, arguments);
    va_end(arguments);
    return text;
}

static void add_sheet(struct tr_report *report, struct tr_sheet sheet) {
    report->failed |= !TR_PUSH(&report->sheets, sheet);
}

void tr_report_sheet(struct tr_report *report, const char *name, const struct tr_table *table) {
    add_sheet(report, (struct tr_sheet){.name = name, .table = table});
}

void tr_report_table(struct tr_report *report, const struct tr_columns *fields, const char *key,
                     const struct tr_table *table) {
    tr_report_field(report, fields, key, tr_table_value(table));
    tr_report_sheet(report, key, table);
}

void tr_report_child_sheet(struct tr_report *report, const char *name, const struct tr_table *table,
                           const char *owner_key, const char *key) {
    if (!table)
        return;
    size_t child = tr_column_index(report, table, key);
    if (child < table->column_count && table->columns[child].children)
        add_sheet(report, (struct tr_sheet){name, table, owner_key, child});
    else
        tr_note_mismatch(report, "a sheet needs tables in the column", key);
}

void tr_report_nested_sheets(struct tr_report *report, const char *name,
                             const struct tr_table *table, const char *owner_key) {
    tr_report_sheet(report, name, table);
    for (size_t i = 0; table && i < table->column_count; i++) {
        const struct tr_column *column = &table->columns[i];
        bool is_nested = column->type == TR_TABLE || column->type == TR_RECORD, is_used = false;
        for (size_t row = 0; is_nested && !is_used && row < table->row_count; row++)
            is_used = tr_table_row(table, row)[i].present;
        if (is_used)
            add_sheet(report, (struct tr_sheet){column->key, table, owner_key, i});
    }
}

void tr_report_warn(struct tr_report *report, const tr_warnings *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        report->failed |= !TR_PUSH(&report->warnings, warnings->items[i]);
}

static void add_block(struct tr_report *report, struct tr_block block) {
    block.place = report->place;
    block.place.only = block.kind == TR_CHART || block.kind == TR_POINTER || block.kind == TR_ANSWER
                           ? TR_ON_SCREEN
                           : block.place.only;
    report->failed |= !TR_PUSH(&report->blocks, block);
}

void tr_report_chart(struct tr_report *report, enum tr_chart chart, const struct tr_table *table,
                     const struct tr_table *guide) {
    if (table && table->row_count)
        add_block(report, (struct tr_block){.kind = TR_CHART,
                                            .table = table,
                                            .row_limit = SIZE_MAX,
                                            .chart = chart,
                                            .guide = guide});
}

void tr_report_say(struct tr_report *report, enum tr_block_kind kind, struct tr_str words,
                   struct tr_str name) {
    add_block(report, (struct tr_block){.kind = kind, .words = words, .name = name});
}

void tr_report_note(struct tr_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tr_report_say(report, TR_NOTE, format_text(report, format, arguments), TR_STR(""));
    va_end(arguments);
}

void tr_report_answer(struct tr_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tr_report_say(report, TR_ANSWER, format_text(report, format, arguments), TR_STR(""));
    va_end(arguments);
}

void tr_report_caption(struct tr_report *report, const char *format, ...) {
    enum tr_medium medium = report->place.only;
    va_list arguments;
    va_start(arguments, format);
    report->place.only = TR_ON_SCREEN;
    tr_report_say(report, TR_NOTE, format_text(report, format, arguments), TR_STR(""));
    report->place.only = medium;
    va_end(arguments);
}

void tr_report_heading(struct tr_report *report, const char *words) {
    tr_report_say(report, TR_HEADING, tr_str_of(words), TR_STR(""));
}

void tr_report_facts(struct tr_report *report, const struct tr_table *record) {
    add_block(report, (struct tr_block){.kind = TR_FACTS, .table = record, .row_limit = 1});
}

void tr_report_rows(struct tr_report *report, const struct tr_table *table, size_t row_limit) {
    add_block(report, (struct tr_block){.kind = TR_ROWS, .table = table, .row_limit = row_limit});
}
