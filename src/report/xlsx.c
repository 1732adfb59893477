/* A workbook: a summary, the report's sheets, and a sheet that defines their columns. */
#include "sheet.h"
#include "tracer/base/isolate.h"
#include "tracer/base/utf8.h"
#include "tracer/report/format.h"
#include "tracer/report/reporter.h"
#include "workbook_check.h"

#include <ctype.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xlsxwriter.h>

enum {
    MOST_ROWS = 1048576,
    LONGEST_CELL = 32700, /* UTF-16 units; Excel allows 32,767, and the rest is for the mark */
    LONGEST_STEM = 24,    /* Excel allows a sheet's name 31 characters */
    WIDEST_COLUMN = 80,
    FIXED_DATE = 946684800, /* so that the same report gives the same bytes */
};

struct book {
    lxw_workbook *workbook;
    lxw_format *heading, *count, *decimals, *alert;
    struct tr_buf visible, cell;
    size_t most_rows;
    struct tr_workbook_content content;
    bool failed;
    int cause; /* an errno that shows that a write failed */
};

struct page {
    lxw_worksheet *worksheet;
    lxw_row_t row;
    size_t width, widths[TR_MOST_SHEET_COLUMNS];
};

/* Excel would read _x000A_ as a line feed. */
static bool starts_escape(struct tr_str text) {
    bool fits = text.size >= 7 && tr_str_starts_with(text, "_x") && text.data[6] == '_';
    for (size_t i = 2; fits && i < 6; i++)
        fits = isxdigit((unsigned char)text.data[i]);
    return fits;
}

static const char *cell_text(struct book *book, struct tr_str text) {
    book->cell.count = 0;
    for (size_t units = 0; text.size && units < LONGEST_CELL;) {
        struct tr_char next = tr_utf8_decode(text);
        bool escaped = starts_escape(text), is_xml = (next.code | 1) != 0xffff;
        tr_buf_puts(&book->cell, escaped ? "_x005F" : "");
        tr_utf8_append(&book->cell, is_xml ? next.code : TR_REPLACEMENT);
        units += escaped ? 7 : next.code > 0xffff ? 2 : 1;
        text = tr_str_after(text, next.size);
    }
    tr_buf_puts(&book->cell, text.size ? " [cut; the JSON has all]" : "");
    tr_buf_pad(&book->cell, 1);
    return book->cell.failed ? "" : book->cell.items;
}

static double number_of(enum tr_type type, struct tr_value value) {
    if (type == TR_TIME || type == TR_TIME_CHANGE)
        return (double)value.integer / 1000;
    return value.tag == TR_INTEGER_TAG ? (double)value.integer : value.real;
}

static void check(struct book *book, bool done) {
    if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == ENOMEM || (!done && errno))
        book->cause = book->cause ? book->cause : errno;
    book->failed |= !done || book->cause;
}

/* A string cell is never evaluated, whatever it starts with. */
static void put(struct book *book, struct page *page, size_t column, enum tr_type type,
                struct tr_value value, lxw_format *text_format) {
    if (!value.present || !page->worksheet)
        return;
    lxw_col_t place = (lxw_col_t)column;
    lxw_error result;
    size_t width;
    bool is_written = true;
    book->visible.count = 0;
    if (tr_type_is_numeric(type)) {
        lxw_format *format = type == TR_NUMBER || type == TR_EXACT_REAL ? NULL
                             : type == TR_COUNTED || type == TR_BYTES   ? book->count
                                                                        : book->decimals;
        double number = number_of(type, value);
        result = worksheet_write_number(page->worksheet, page->row, place, number, format);
        width =
            (size_t)snprintf(NULL, 0, "%.0f", number) * 4 / 3 + (format == book->decimals ? 4 : 0);
    } else if (type == TR_FLAG) {
        result =
            worksheet_write_boolean(page->worksheet, page->row, place, value.integer != 0, NULL);
        width = strlen("FALSE");
    } else {
        tr_append_for_people(&book->visible, type, value);
        struct tr_str text = tr_buf_text(&book->visible);
        const char *cell = cell_text(book, text);
        result = worksheet_write_string(page->worksheet, page->row, place, cell, text_format);
        book->content.text_bytes += strlen(cell);
        is_written = *cell || text_format; /* the library leaves out a plain, empty cell */
        width = tr_display_width(
            (struct tr_str){text.data, TR_MIN(text.size, 4 * (size_t)WIDEST_COLUMN)});
    }
    check(book, result == LXW_NO_ERROR);
    book->content.cells += is_written;
    page->widths[column] = TR_MAX(page->widths[column], width + (page->row ? 0 : 3));
}

static void put_words(struct book *book, struct page *page, size_t column, const char *words) {
    put(book, page, column, TR_WORDS, tr_words_value(words), NULL);
}

/* A table that needs several sheets, or whose name is taken, gets "name 2" and so on. */
static struct page open_page(struct book *book, const char *name, const struct tr_column *columns,
                             size_t width) {
    char title[LONGEST_STEM + 16];
    snprintf(title, sizeof title, "%.*s", LONGEST_STEM, name);
    for (unsigned part = 2; workbook_get_worksheet_by_name(book->workbook, title); part++)
        snprintf(title, sizeof title, "%.*s %u", LONGEST_STEM, name, part);
    struct page page = {.worksheet = workbook_add_worksheet(book->workbook, title), .width = width};
    check(book, page.worksheet != NULL);
    for (size_t i = 0; i < width; i++)
        put(book, &page, i, TR_WORDS, tr_words_value(columns[i].key), book->heading);
    return page;
}

static void close_page(const struct page *page) {
    if (!page->worksheet)
        return;
    worksheet_freeze_panes(page->worksheet, 1, 0);
    worksheet_autofilter(page->worksheet, 0, 0, page->row, (lxw_col_t)(page->width - 1));
    for (size_t i = 0; i < page->width; i++)
        worksheet_set_column(page->worksheet, (lxw_col_t)i, (lxw_col_t)i,
                             (double)TR_MIN(page->widths[i] + 2, (size_t)WIDEST_COLUMN), NULL);
}

static void write_sheet(struct book *book, const struct tr_sheet *sheet) {
    struct tr_flat_sheet flat = {.sheet = sheet};
    tr_flatten(&flat);
    struct page page = open_page(book, sheet->name, flat.columns, flat.width);
    while (!book->failed && tr_next_flat_row(&flat)) {
        if (page.row + 1 == book->most_rows) {
            close_page(&page);
            page = open_page(book, sheet->name, flat.columns, flat.width);
        }
        page.row++;
        for (size_t i = 0; i < flat.width; i++)
            put(book, &page, i, flat.columns[i].type, flat.values[i], NULL);
    }
    close_page(&page);
}

static const struct tr_column summary_columns[] = {
    {"field", NULL, TR_WORDS, "Its place in the JSON"},
    {"value", NULL, TR_WORDS, "Its value"},
    {"definition", NULL, TR_WORDS, "What it means"},
};

/* Single values, and those of tables that have one row and no sheet. */
static void summarize(struct book *book, struct page *page, const char *within,
                      const struct tr_column *column, struct tr_value value) {
    if (!column->key || !value.present)
        return;
    char path[128];
    snprintf(path, sizeof path, "%s%s%s", within, *within ? "." : "", column->key);
    if (column->type == TR_RECORD || column->type == TR_TABLE) {
        for (size_t i = 0; value.table->row_count == 1 && i < value.table->column_count; i++)
            summarize(book, page, path, &value.table->columns[i], value.table->cells[i]);
        return;
    }
    page->row++;
    put_words(book, page, 0, path);
    put(book, page, 1, column->type, value, strcmp(path, "reason") == 0 ? book->alert : NULL);
    put_words(book, page, 2, column->definition);
}

static void write_summary(struct book *book, const struct tr_report *report) {
    static const struct tr_column own[] = {
        {"command", NULL, TR_WORDS, "The command of tracer that wrote this"},
        {"status", NULL, TR_WORDS, "success, skipped, partial or failure"},
        {"reason", NULL, TR_WORDS, "Why the status is not success"},
        {"warning", NULL, TR_WORDS, "What to know before trusting the figures"},
    };
    struct page page = open_page(book, "summary", summary_columns, TR_COUNT(summary_columns));
    summarize(book, &page, "", &own[0], tr_words_value(report->command));
    summarize(book, &page, "", &own[1], tr_words_value(tr_status_name(report->status)));
    summarize(book, &page, "", &own[2], tr_optional_text(report->reason));
    for (size_t i = 0; i < report->warnings.count && page.row < MOST_ROWS / 2; i++)
        summarize(book, &page, "", &own[3], tr_words_value(report->warnings.items[i].message));
    for (size_t i = 0; i < report->fields.count; i++) {
        const struct tr_field *field = &report->fields.items[i];
        bool has_sheet = false;
        for (size_t k = 0; k < report->sheets.count; k++)
            has_sheet |= strcmp(report->sheets.items[k].name, field->column->key) == 0;
        if (!has_sheet)
            summarize(book, &page, "", field->column, field->value);
    }
    close_page(&page);
}

static const char *unit_of(enum tr_type type) {
    return type == TR_TIME || type == TR_TIME_CHANGE         ? "µs"
           : type == TR_PERCENT || type == TR_PERCENT_CHANGE ? "percent"
           : type == TR_BYTES                                ? "bytes"
                                                             : NULL;
}

static void define(struct book *book, struct page *page, const char *sheet,
                   const struct tr_column *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        page->row++;
        put_words(book, page, 0, sheet);
        put_words(book, page, 1, columns[i].key);
        put_words(book, page, 2, unit_of(columns[i].type));
        put_words(book, page, 3, columns[i].definition);
    }
}

static void write_definitions(struct book *book, const struct tr_report *report) {
    static const struct tr_column own[] = {
        {.key = "sheet"}, {.key = "column"}, {.key = "unit"}, {.key = "definition"}};
    struct page page = open_page(book, "columns", own, TR_COUNT(own));
    define(book, &page, "summary", summary_columns, TR_COUNT(summary_columns));
    for (size_t i = 0; i < report->sheets.count; i++) {
        struct tr_flat_sheet flat = {.sheet = &report->sheets.items[i]};
        tr_flatten(&flat);
        define(book, &page, flat.sheet->name, flat.columns, flat.width);
    }
    close_page(&page);
}

static bool add_formats(struct book *book) {
    book->heading = workbook_add_format(book->workbook);
    book->count = workbook_add_format(book->workbook);
    book->decimals = workbook_add_format(book->workbook);
    book->alert = workbook_add_format(book->workbook);
    if (!book->heading || !book->count || !book->decimals || !book->alert)
        return false;
    format_set_bold(book->heading);
    format_set_bg_color(book->heading, 0xe3e9f2);
    format_set_num_format(book->count, "#,##0");
    format_set_num_format(book->decimals, "#,##0.000");
    format_set_bold(book->alert);
    format_set_font_color(book->alert, 0xc00000);
    return workbook_set_properties(book->workbook, &(lxw_doc_properties){.created = FIXED_DATE}) ==
           LXW_NO_ERROR;
}

struct order {
    const struct tr_report *report;
    size_t most_rows;
    int file; /* in memory */
};

/* Returns an errno. */
static int append_file(int file, struct tr_buf *to) {
    char block[1 << 14];
    off_t offset = 0;
    for (ssize_t size; (size = pread(file, block, sizeof block, offset)); offset += size) {
        if (size < 0)
            return errno;
        tr_buf_append(to, (struct tr_str){block, (size_t)size});
    }
    return to->failed ? ENOMEM : 0;
}

static int check_file(int file, struct tr_workbook_content expected) {
    struct tr_buf zip = {0};
    int cause = append_file(file, &zip);
    cause = cause ? cause : tr_check_workbook(tr_buf_text(&zip), expected);
    tr_buf_free(&zip);
    return cause;
}

/* Returns an errno. */
static int write_book(void *context) {
    const struct order *order = context;
    const struct tr_report *report = order->report;
    char path[64]; /* the library writes only to a path */
    snprintf(path, sizeof path, "/proc/self/fd/%d", order->file);
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = getenv("TMPDIR")};
    struct book book = {.workbook = workbook_new_opt(path, &options),
                        .most_rows = order->most_rows};
    if (!book.workbook)
        return ENOMEM;
    errno = 0;
    check(&book, add_formats(&book));
    write_summary(&book, report);
    for (size_t i = 0; i < report->sheets.count; i++)
        write_sheet(&book, &report->sheets.items[i]);
    write_definitions(&book, report);
    if (book.failed)
        lxw_workbook_free(book.workbook);
    else
        check(&book, workbook_close(book.workbook) == LXW_NO_ERROR);
    book.cause = book.cell.failed || book.visible.failed ? ENOMEM : book.cause;
    tr_buf_free(&book.cell);
    tr_buf_free(&book.visible);
    return book.cause ? book.cause : book.failed ? EIO : check_file(order->file, book.content);
}

/* The library crashes where it gets no memory or descriptor, so it runs isolated. */
static void write_xlsx(const struct tr_report *report, const struct tr_style *style,
                       struct tr_output *output) {
    struct order order = {report, style->sheet_rows ? style->sheet_rows : MOST_ROWS,
                          memfd_create("workbook", MFD_CLOEXEC)};
    if (order.file < 0) {
        output->failure = errno;
        return;
    }
    output->failure = tr_run_isolated(write_book, &order);
    if (!output->failure)
        output->failure = append_file(order.file, &output->text);
    close(order.file);
}

const struct tr_reporter tr_xlsx_reporter = {"xlsx", ".xlsx", write_xlsx, TR_IN_BINARY};
