/* Values as text, for people and for programs. */
#ifndef TRACER_REPORT_FORMAT_H
#define TRACER_REPORT_FORMAT_H

#include "tracer/base/buf.h"
#include "tracer/report/report.h"

/* Returned by value, so that it can be an argument of printf. */
struct tr_figure {
    char text[40];
};

/* 1,234,567 */
struct tr_figure tr_format_count(uint64_t count);
/* 850 ns, 7.500 µs, 45.612 ms, 1.204 s */
struct tr_figure tr_format_time(int64_t nanoseconds);
/* 512 B, 1.50 KiB, 1.95 GiB */
struct tr_figure tr_format_bytes(int64_t bytes);
/* 68.25%, or "-" for null */
struct tr_figure tr_format_percent(struct tr_value percent);

bool tr_type_is_numeric(enum tr_type type);
/* Appends a present value that is no table or record, with control characters spelled out. */
void tr_append_for_people(struct tr_buf *to, enum tr_type type, struct tr_value value);
/* Appends a present number or flag as JSON and CSV have it. */
void tr_append_datum(struct tr_buf *to, enum tr_type type, struct tr_value value);
/* Whether people see the column: it has a title, and a value in one of the first `rows` rows. */
bool tr_column_is_shown(const struct tr_table *table, size_t column, size_t rows);

#endif
