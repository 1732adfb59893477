/* SQLite builds no index on a virtual table, so a join would take quadratic time. These tables
 * sort a column when it is searched for the second time. */
#include "connection.h"
#include "tracer/base/sort.h"

#include <math.h>
#include <stdio.h>

struct column_index {
    uint32_t *order; /* the rows by their value, the nulls first */
    bool was_searched;
};

struct source {
    struct tr_query_model *model;
    const struct tr_query_table *table;
};

struct table {
    sqlite3_vtab base;
    struct source source;
    struct column_index indexes[];
};

struct cursor {
    sqlite3_vtab_cursor base;
    const uint32_t *order; /* NULL for the rows as they are stored */
    size_t at, end;
};

static size_t column_count(const struct tr_query_table *table) {
    size_t count = 0;
    while (table->columns[count].name)
        count++;
    return count;
}

void tr_append_column_list(struct tr_buf *to, const struct tr_query_table *table,
                           const char *id_type) {
    tr_buf_printf(to, "(id %s", id_type);
    for (const struct tr_query_column *column = table->columns + 1; column->name; column++)
        tr_buf_printf(to, ", \"%s\" %s", column->name,
                      column->type == TR_TEXT_DATUM ? "TEXT" : "INTEGER");
    tr_buf_putc(to, ')');
}

static int connect_table(sqlite3 *connection, void *argument, int count, const char *const *words,
                         sqlite3_vtab **connected, char **message) {
    const struct source *source = argument;
    struct tr_buf sql = {0};
    (void)count, (void)words, (void)message;
    tr_buf_puts(&sql, "CREATE TABLE x");
    tr_append_column_list(&sql, source->table, "INTEGER");
    tr_buf_putc(&sql, '\0');
    int result = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(connection, sql.items);
    tr_buf_free(&sql);
    if (result != SQLITE_OK)
        return result;
    struct table *table =
        calloc(1, sizeof *table + column_count(source->table) * sizeof *table->indexes);
    if (!table)
        return SQLITE_NOMEM;
    table->source = *source;
    *connected = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base) {
    struct table *table = (struct table *)base;
    for (size_t i = 0; table->source.table->columns[i].name; i++)
        free(table->indexes[i].order);
    free(table);
    return SQLITE_OK;
}

/* A guess at the rows that share one value. */
static double rows_per_value(const struct tr_query_column *column, int place, double rows) {
    struct tr_str name = tr_str_of(column->name);
    return place == 0 ? 1
           : tr_str_is_among(name, "op_id launch_id parent_id correlation start_ns address")
               ? 4
               : 5 + rows / (column->is_indexed ? 100 : 4);
}

/* `idxNum` is the column to search, plus 1. SQLite still checks each row that is found. */
static int plan_search(sqlite3_vtab *base, sqlite3_index_info *plan) {
    const struct source *source = &((struct table *)base)->source;
    double rows = (double)tr_query_row_count(source->model, source->table) + 10, found = rows;
    int best = -1;
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *test = &plan->aConstraint[i];
        if (!test->usable || test->op != SQLITE_INDEX_CONSTRAINT_EQ || test->iColumn < 0 ||
            sqlite3_stricmp(sqlite3_vtab_collation(plan, i), "BINARY") != 0)
            continue;
        double own = rows_per_value(&source->table->columns[test->iColumn], test->iColumn, rows);
        best = own < found ? i : best;
        found = TR_MIN(found, own);
    }
    if (best >= 0) {
        plan->aConstraintUsage[best].argvIndex = 1;
        plan->idxNum = plan->aConstraint[best].iColumn + 1;
    }
    plan->estimatedRows = (sqlite3_int64)found;
    plan->estimatedCost = found + (plan->idxNum > 1 ? log2(rows) : 0);
    return SQLITE_OK;
}

struct search {
    const struct source *source;
    size_t column;
};

static struct tr_datum cell_at(const struct search *search, uint32_t row) {
    return tr_query_cell(search->source->model, search->source->table, search->column, row);
}

/* Of two data in one column, where the member that is not used is empty. */
static int datum_order(struct tr_datum a, struct tr_datum b) {
    if (!a.present || !b.present)
        return TR_ORDER(a.present, b.present);
    if (a.text.data == b.text.data && a.text.size == b.text.size)
        return TR_ORDER(a.integer, b.integer);
    return tr_str_compare(a.text, b.text);
}

static int by_cell(const void *search, uint32_t a, uint32_t b) {
    return datum_order(cell_at(search, a), cell_at(search, b));
}

static int search_column(struct cursor *cursor, size_t column, struct tr_datum wanted) {
    struct table *table = (struct table *)cursor->base.pVtab;
    struct column_index *index = &table->indexes[column];
    struct search search = {&table->source, column};
    size_t count = cursor->end;
    if (!index->was_searched) {
        index->was_searched = true;
        return SQLITE_OK;
    }
    if (!index->order && !(index->order = tr_sorted_indexes(count, by_cell, &search)))
        return SQLITE_NOMEM;
    const uint32_t *order = cursor->order = index->order;
    TR_BISECT(cursor->at, count, datum_order(cell_at(&search, order[cursor->at]), wanted) < 0);
    cursor->end = cursor->at;
    TR_BISECT_NEAR(cursor->end, count,
                   datum_order(cell_at(&search, order[cursor->end]), wanted) <= 0);
    return SQLITE_OK;
}

/* A value of another type may still be equal by SQLite's rules, so all rows are offered for it. */
static int start_search(sqlite3_vtab_cursor *base, int plan, const char *unused, int count,
                        sqlite3_value **values) {
    struct cursor *cursor = (struct cursor *)base;
    const struct source *source = &((struct table *)base->pVtab)->source;
    (void)unused, (void)count;
    *cursor = (struct cursor){*base, .end = tr_query_row_count(source->model, source->table)};
    if (!plan)
        return SQLITE_OK;
    size_t column = (size_t)plan - 1;
    bool is_text = source->table->columns[column].type == TR_TEXT_DATUM;
    int type = sqlite3_value_type(values[0]);
    if (type == SQLITE_NULL)
        cursor->end = 0;
    if (type != (is_text ? SQLITE_TEXT : SQLITE_INTEGER))
        return SQLITE_OK;
    struct tr_datum wanted = {.present = true};
    if (!is_text)
        wanted.integer = sqlite3_value_int64(values[0]);
    else if ((wanted.text.data = (const char *)sqlite3_value_text(values[0])))
        wanted.text.size = (size_t)sqlite3_value_bytes(values[0]);
    else
        return SQLITE_NOMEM;
    if (column)
        return search_column(cursor, column, wanted);
    cursor->at = TR_MIN((uint64_t)wanted.integer, cursor->end);
    cursor->end = TR_MIN(cursor->at + 1, cursor->end);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened) {
    struct cursor *cursor = calloc(1, sizeof *cursor);
    (void)table;
    *opened = (sqlite3_vtab_cursor *)cursor;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
    free(cursor);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base) {
    ((struct cursor *)base)->at++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    return ((struct cursor *)base)->at >= ((struct cursor *)base)->end;
}

static uint32_t row_of(sqlite3_vtab_cursor *base) {
    const struct cursor *cursor = (struct cursor *)base;
    return cursor->order ? cursor->order[cursor->at] : (uint32_t)cursor->at;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
    *id = row_of(base);
    return SQLITE_OK;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
    const struct source *source = &((struct table *)base->pVtab)->source;
    struct tr_datum cell =
        tr_query_cell(source->model, source->table, (size_t)column, row_of(base));
    if (!cell.present)
        sqlite3_result_null(result);
    else if (source->table->columns[column].type == TR_TEXT_DATUM)
        sqlite3_result_text64(result, cell.text.data, cell.text.size, SQLITE_STATIC, SQLITE_UTF8);
    else
        sqlite3_result_int64(result, cell.integer);
    return source->model->failed ? SQLITE_NOMEM : SQLITE_OK;
}

int tr_expose_tables(sqlite3 *connection, struct tr_query_model *model, const char *prefix) {
    /* Without xCreate, a module is itself a table. */
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = plan_search,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_search,
                                          .xNext = next_row,
                                          .xEof = is_at_end,
                                          .xColumn = give_cell,
                                          .xRowid = give_row_id};
    int result = SQLITE_OK;
    for (const struct tr_query_table *table = tr_query_tables; !result && table->name; table++) {
        char name[64];
        struct source *source = malloc(sizeof *source);
        if (!source)
            return SQLITE_NOMEM;
        *source = (struct source){model, table};
        snprintf(name, sizeof name, "%s%s", prefix, table->name);
        result = sqlite3_create_module_v2(connection, name, &module, source, free);
    }
    return result;
}
