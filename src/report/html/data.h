/* The tables of a page as JSON, from which its script draws them. */
#ifndef TRACER_REPORT_HTML_DATA_H
#define TRACER_REPORT_HTML_DATA_H

#include "tracer/base/pool.h"
#include "tracer/io/output.h"
#include "tracer/report/report.h"

/* Writes {"blocks": [[table, guide]], "schemas": [[column]], "texts": [text]}, with an entry in
 * `blocks` for each block of rows and each chart. A table is its schema's index and its rows, and a
 * cell of text is an index too. A row leaves off its last nulls. No `<` is written, so the JSON
 * cannot end its script element. */
void tr_write_page_data(const struct tr_report *report, struct tr_output *output);

#endif
