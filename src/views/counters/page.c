#include "parts.h"

struct tr_value tr_figure_value(enum tr_type type, double value) {
    if (!tr_known(value) || fabs(value) > 9e18)
        return TR_NULL;
    return type == TR_COUNTED || type == TR_NUMBER || type == TR_TIME
               ? tr_integer_value(llround(value))
               : tr_real_value(value);
}

struct tr_table *tr_figure_record(const struct tr_kernel_page *page,
                                  const struct tr_column *columns, size_t count,
                                  struct tr_values others) {
    struct tr_report *report = page->report;
    struct tr_value *values = tr_arena_alloc(&report->arena, count * sizeof *values);
    size_t filled = 0, used = 0;
    report->failed |= !values;
    if (!values)
        return NULL;
    for (const struct tr_column *column = columns; column < columns + count; column++) {
        if (column->source != TR_SET_APART)
            values[filled++] = tr_figure_value(column->type, page->values[column->source]);
        else if (used < others.count)
            values[filled++] = others.items[used++];
    }
    /* Too few or too many `others` give a row of the wrong length, which the report refuses. */
    return tr_record_new(report, columns, count, values, filled + others.count - used);
}

void tr_page_section(const struct tr_kernel_page *page, const char *title) {
    if (page->in_full)
        tr_report_say(page->report, TR_SUBHEADING, tr_str_of(title), TR_STR(""));
}

void tr_page_facts(const struct tr_kernel_page *page, const struct tr_table *record) {
    if (page->in_full)
        tr_report_facts(page->report, record);
}

void tr_page_rows(const struct tr_kernel_page *page, const struct tr_table *table, size_t limit) {
    if (page->in_full && table && table->row_count)
        tr_report_rows(page->report, table, limit);
}

void tr_page_note(const struct tr_kernel_page *page, const char *words) {
    if (page->in_full && words)
        tr_report_say(page->report, TR_NOTE, tr_str_of(words), TR_STR(""));
}

void tr_page_explain(const struct tr_kernel_page *page, const char *words) {
    if (page->in_full && words)
        tr_page_note(page, tr_in_vendor_words(page, words).data);
}

void tr_page_retitle(const struct tr_kernel_page *page, struct tr_table *table, const char *key,
                     const char *words) {
    if (page->in_full)
        tr_table_retitle(page->report, table, key, tr_in_vendor_words(page, words).data);
}
