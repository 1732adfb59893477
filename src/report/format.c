#include "tracer/report/format.h"

#include "tracer/base/utf8.h"
#include "tracer/json/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct tr_figure tr_format_count(uint64_t count) {
    struct tr_figure figure = {""};
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0, at = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            figure.text[at++] = ',';
        figure.text[at++] = digits[i];
    }
    return figure;
}

struct tr_figure tr_format_time(int64_t nanoseconds) {
    static const char *const units[] = {"µs", "ms", "s"};
    struct tr_figure figure;
    uint64_t size = nanoseconds < 0 ? 0 - (uint64_t)nanoseconds : (uint64_t)nanoseconds;
    uint64_t thousandths = size, step = 1;
    size_t unit = 0;
    for (; thousandths >= 1000000 && unit + 1 < TR_COUNT(units); unit++) {
        step *= 1000;
        thousandths = (size + step / 2) / step;
    }
    if (size < 1000)
        snprintf(figure.text, sizeof figure.text, "%" PRId64 " ns", nanoseconds);
    else
        snprintf(figure.text, sizeof figure.text, "%s%" PRIu64 ".%03" PRIu64 " %s",
                 nanoseconds < 0 ? "-" : "", thousandths / 1000, thousandths % 1000, units[unit]);
    return figure;
}

struct tr_figure tr_format_bytes(int64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    struct tr_figure figure;
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; fabs(size) >= 1023.995 && unit + 1 < TR_COUNT(units); unit++)
        size /= 1024;
    if (bytes > -1024 && bytes < 1024)
        snprintf(figure.text, sizeof figure.text, "%" PRId64 " B", bytes);
    else
        snprintf(figure.text, sizeof figure.text, "%.2f %s", size, units[unit]);
    return figure;
}

struct tr_figure tr_format_percent(struct tr_value percent) {
    struct tr_figure figure = {"-"};
    if (percent.present)
        snprintf(figure.text, sizeof figure.text, "%.2f%%", percent.real);
    return figure;
}

bool tr_type_is_numeric(enum tr_type type) {
    return type >= TR_COUNTED && type <= TR_REAL;
}

static double without_negative_zero(double real) {
    return real > -0.0005 && real <= 0 ? 0 : real;
}

static void append_three_decimals(struct tr_buf *to, double real) {
    tr_buf_printf(to, "%.3f", without_negative_zero(real));
    while (!to->failed && to->items[to->count - 1] == '0')
        to->count--;
    to->count -= !to->failed && to->items[to->count - 1] == '.';
}

/* With no more digits than it takes to read it back. */
static void append_exact(struct tr_buf *to, double real) {
    char text[32];
    int digits = 15;
    do
        snprintf(text, sizeof text, "%.*g", digits, real);
    while (strtod(text, NULL) != real && ++digits <= 17);
    tr_buf_puts(to, text);
}

void tr_append_for_people(struct tr_buf *to, enum tr_type type, struct tr_value value) {
    switch (type) {
    case TR_BYTES:
        tr_buf_puts(to, tr_format_bytes(value.integer).text);
        break;
    case TR_EXACT_REAL:
        append_exact(to, value.real);
        break;
    case TR_COUNTED:
        tr_buf_puts(to, tr_format_count((uint64_t)value.integer).text);
        break;
    case TR_NUMBER:
        tr_buf_printf(to, "%" PRId64, value.integer);
        break;
    case TR_REAL:
        tr_buf_printf(to, "%.3f", without_negative_zero(value.real));
        break;
    case TR_TIME:
    case TR_TIME_CHANGE:
        tr_buf_puts(to, type == TR_TIME_CHANGE && value.integer > 0 ? "+" : "");
        tr_buf_puts(to, tr_format_time(value.integer).text);
        break;
    case TR_PERCENT:
    case TR_PERCENT_CHANGE:
        tr_buf_puts(to, type == TR_PERCENT_CHANGE && value.real > 0 ? "+" : "");
        tr_buf_puts(to, tr_format_percent(value).text);
        break;
    case TR_FLAG:
        tr_buf_puts(to, value.integer ? "yes" : "no");
        break;
    case TR_LIST:
        for (size_t i = 0; i < value.table->row_count; i++) {
            tr_buf_puts(to, i ? value.table->columns[0].title : "");
            tr_append_for_people(to, value.table->columns[0].type, value.table->cells[i]);
        }
        break;
    default:
        tr_append_visible(to, tr_value_text(value));
    }
}

void tr_append_datum(struct tr_buf *to, enum tr_type type, struct tr_value value) {
    if (type == TR_FLAG)
        tr_buf_puts(to, value.integer ? "true" : "false");
    else if (type == TR_EXACT_REAL)
        append_exact(to, value.real);
    else if (type == TR_PERCENT || type == TR_PERCENT_CHANGE || type == TR_REAL)
        append_three_decimals(to, value.real);
    else
        tr_json_append_fixed(to, value.integer, type == TR_TIME || type == TR_TIME_CHANGE ? 3 : 0);
}

bool tr_column_is_shown(const struct tr_table *table, size_t column, size_t rows) {
    for (size_t row = 0; table->columns[column].title && row < rows; row++) {
        if (tr_table_row(table, row)[column].present)
            return true;
    }
    return table->columns[column].is_always_shown;
}
