/* The report of `tracer query`. */
#ifndef TRACER_VIEWS_QUERY_H
#define TRACER_VIEWS_QUERY_H

#include "tracer/model/query_result.h"
#include "tracer/query/tables.h"
#include "tracer/report/report.h"

struct tr_query_view {
    const struct tr_study *study; /* NULL if no trace was read */
    bool is_partial;              /* of a saved database */
    const char *sql;              /* NULL to list the tables, unless they were saved */
    const struct tr_query_result *result;
    const char *saved_to;
};

void tr_view_query(struct tr_report *report, const struct tr_query_view *view);

extern const struct tr_outline tr_query_outline;

#endif
