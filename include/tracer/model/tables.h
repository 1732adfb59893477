/* Describes the tables of a trace, for code that treats them all alike. */
#ifndef TRACER_MODEL_TABLES_H
#define TRACER_MODEL_TABLES_H

#include "tracer/model/trace.h"

enum tr_storage {
    TR_STORED_BOOL,
    TR_STORED_INT32,
    TR_STORED_UINT32,
    TR_STORED_INT64,
    TR_STORED_WORK_KIND,
    TR_STORED_DIRECTION, /* in a byte */
    TR_STORED_TEXT,      /* an id in `strings` */
    TR_STORED_THREAD,    /* an id in `threads` */
    TR_STORED_CONFIG,    /* an id in `configs` */
    TR_STORED_ROW        /* an index into another table, or TR_NONE */
};

struct tr_model_column {
    const char *name;
    enum tr_storage type;
    size_t offset; /* in the row */
    size_t target; /* for TR_STORED_ROW: the `offset` of the other table */
};

struct tr_model_table {
    const char *name;
    size_t offset; /* in the trace */
    size_t row_size;
    const struct tr_model_column *columns; /* the last has no name */
    unsigned need;                         /* enum tr_need; 0 if it is always loaded */
    bool holds_events;                     /* its rows count towards the limit on events */
};

/* The last has no name. */
extern const struct tr_model_table tr_model_tables[];

/* A table of any type, laid out as TR_VEC is. */
struct __attribute__((may_alias)) tr_model_rows {
    char *items;
    size_t count, capacity;
};

/* Like strchr, it leaves it to the caller not to change what is const. */
static inline struct tr_model_rows *tr_model_rows_at(const struct tr_trace *trace, size_t offset) {
    return (struct tr_model_rows *)((const char *)trace + offset);
}

/* A number as it is stored, or an id. */
int64_t tr_model_value(const void *row, const struct tr_model_column *column);

#endif
