/* The rows that a query gave. A zeroed result is empty. */
#ifndef TRACER_MODEL_QUERY_RESULT_H
#define TRACER_MODEL_QUERY_RESULT_H

#include "tracer/base/pool.h"

enum {
    TR_MOST_RESULT_COLUMNS = 63
};

/* A column takes the last of these that any of its cells has. */
enum tr_result_type {
    TR_NULL_RESULT,
    TR_INTEGER_RESULT,
    TR_REAL_RESULT,
    TR_TEXT_RESULT
};

struct tr_result_cell {
    enum tr_result_type type;
    union {
        int64_t integer;
        double real;
        uint32_t text;
    };
};

struct tr_query_result {
    struct tr_pool names; /* a column's id is its place, plus 1 */
    struct tr_pool texts;
    enum tr_result_type types[TR_MOST_RESULT_COLUMNS];
    TR_VEC(struct tr_result_cell) cells; /* row by row */
};

static inline void tr_query_result_free(struct tr_query_result *result) {
    tr_pool_free(&result->names);
    tr_pool_free(&result->texts);
    free(result->cells.items);
}

#endif
