/* A sheet as flat rows, for the formats that hold nothing else. */
#ifndef TRACER_REPORT_SHEET_H
#define TRACER_REPORT_SHEET_H

#include "tracer/report/report.h"

enum {
    TR_MOST_SHEET_COLUMNS = 64
};

/* Zero it but for `sheet`, and call tr_flatten. */
struct tr_flat_sheet {
    const struct tr_sheet *sheet;
    size_t width;
    struct tr_column columns[TR_MOST_SHEET_COLUMNS];
    struct tr_value values[TR_MOST_SHEET_COLUMNS]; /* of the current row */
    size_t owner, row;
};

void tr_flatten(struct tr_flat_sheet *flat);
/* Moves to the next row; false past the last. */
bool tr_next_flat_row(struct tr_flat_sheet *flat);

#endif
