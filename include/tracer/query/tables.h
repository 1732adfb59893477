/* The attributed model as tables with text for names. docs/query.md describes them. */
#ifndef TRACER_QUERY_TABLES_H
#define TRACER_QUERY_TABLES_H

#include "tracer/analysis/study.h"

/* Of a saved database. A change that renames, removes or retypes a column needs a new one. */
enum {
    TR_DATABASE_VERSION = 1
};

/* Set `study` and zero the rest, which is found when a query first asks for it. */
struct tr_query_model {
    struct tr_study *study;
    uint8_t *phases, *categories, *memory_phases;
    uint32_t *launch_ops, *memory_ops;
    int64_t *own_times, *whole_times; /* of each op's work */
    bool failed;                      /* memory ran out */
};

/* A zeroed one is null. Its text lives as long as the study. */
struct tr_datum {
    bool present;
    int64_t integer;
    struct tr_str text;
};

enum tr_datum_type {
    TR_INTEGER_DATUM,
    TR_TEXT_DATUM
};

/* One row of a table. */
struct tr_query_row {
    struct tr_query_model *model;
    const struct tr_trace *trace;
    const void *stored;
    uint32_t id;
};

struct tr_query_column {
    const char *name;
    enum tr_datum_type type;
    const char *definition;
    struct tr_datum (*read)(struct tr_query_row row);
    unsigned need; /* enum tr_need */
    bool is_indexed;
};

/* Its first column is `id`, the number of the row. */
struct tr_query_table {
    const char *name, *definition;
    const struct tr_query_column *columns; /* the last has no name */
    size_t offset, row_size;               /* of its array in the study */
    unsigned need;
};

/* The last has no name. */
extern const struct tr_query_table tr_query_tables[];

size_t tr_query_row_count(const struct tr_query_model *model, const struct tr_query_table *table);
struct tr_datum tr_query_cell(struct tr_query_model *model, const struct tr_query_table *table,
                              size_t column, uint32_t row);
void tr_query_model_free(struct tr_query_model *model);

#endif
