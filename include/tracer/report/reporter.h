/* An output format. To add one, define a `struct tr_reporter` and list it in reporter.c. */
#ifndef TRACER_REPORT_REPORTER_H
#define TRACER_REPORT_REPORTER_H

#include "tracer/io/output.h"
#include "tracer/report/report.h"

struct tr_style {
    bool colour;
    size_t width;      /* at which prose wraps; 0 for never */
    size_t sheet;      /* for formats that hold one flat table */
    size_t sheet_rows; /* that a workbook's sheet may have; 0 for as many as Excel allows */
};

struct tr_reporter {
    const char *name, *suffix;
    /* Failures gather in the output, and show when it is closed. */
    void (*write)(const struct tr_report *report, const struct tr_style *style,
                  struct tr_output *output);
    enum tr_medium medium; /* it is given only the blocks that belong there */
};

extern const struct tr_reporter tr_text_reporter, tr_json_reporter, tr_csv_reporter,
    tr_markdown_reporter, tr_html_reporter, tr_folded_reporter, tr_xlsx_reporter;

/* For a file that is no report, but carries a part of one. */
void tr_write_json_record(struct tr_output *output, const struct tr_table *record);

/* NULL past the last. */
const struct tr_reporter *tr_reporter_at(size_t index);
/* A path of "-" is standard output. */
bool tr_write_report(const struct tr_report *report, const struct tr_reporter *reporter,
                     const struct tr_style *style, const char *path, struct tr_error *error);

#endif
