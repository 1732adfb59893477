/* Tables and fields. Every value is checked against its column as it is added. */
#include "mismatch.h"

enum {
    LARGE_TABLE = 16 << 10 /* bytes */
};

static void *allocate(struct tr_report *report, size_t size) {
    void *block = report->failed ? NULL : tr_arena_alloc(&report->arena, size);
    report->failed = !block;
    return block;
}

static const char *name_of(const struct tr_column *column) {
    return column->key ? column->key : column->title;
}

static size_t index_of(struct tr_report *report, struct tr_columns columns, const char *key) {
    for (size_t i = 0; i < columns.count; i++) {
        if (columns.items[i].key && strcmp(columns.items[i].key, key) == 0)
            return i;
    }
    tr_note_mismatch(report, "no column has the key", key);
    return columns.count;
}

static enum tr_tag tag_of(enum tr_type type) {
    switch (type) {
    case TR_WORDS:
    case TR_NAME:
    case TR_JSON:
    case TR_LINK:
        return TR_TEXT_TAG;
    case TR_COUNTED:
    case TR_NUMBER:
    case TR_BYTES:
    case TR_TIME:
    case TR_TIME_CHANGE:
    case TR_FLAG:
        return TR_INTEGER_TAG;
    case TR_PERCENT_CHANGE:
    case TR_PERCENT:
    case TR_EXACT_REAL:
    case TR_REAL:
        return TR_REAL_TAG;
    case TR_TABLE:
    case TR_RECORD:
    case TR_LIST:
        break;
    }
    return TR_TABLE_TAG;
}

/* The value if it fits the column, and else null. */
static struct tr_value checked(struct tr_report *report, const struct tr_column *column,
                               struct tr_value value) {
    if (!value.present)
        return value;
    if (value.tag != tag_of(column->type))
        tr_note_mismatch(report, "a value has the wrong type for the column", name_of(column));
    else if (value.tag == TR_TABLE_TAG &&
             (!column->children || value.table->declared != column->children->items))
        tr_note_mismatch(report, "a table has the wrong columns for the column", name_of(column));
    else
        return value;
    return TR_NULL;
}

struct tr_table *tr_table_new(struct tr_report *report, const struct tr_column *columns,
                              size_t column_count) {
    struct tr_table *table = allocate(report, sizeof *table);
    if (table)
        *table = (struct tr_table){
            .columns = columns, .declared = columns, .column_count = column_count};
    return table;
}

struct tr_table *tr_table_like(struct tr_report *report, const struct tr_table *model) {
    struct tr_table *table =
        model ? tr_table_new(report, model->declared, model->column_count) : NULL;
    if (table)
        table->columns = model->columns;
    return table;
}

const struct tr_table *tr_table_titled_like(struct tr_report *report, const struct tr_table *table,
                                            const struct tr_table *model) {
    struct tr_table *titled = table ? tr_table_like(report, model) : NULL;
    if (titled && titled->declared != table->declared) {
        tr_note_mismatch(report, "a table has the wrong columns for the column",
                         name_of(model->columns));
    } else if (titled) {
        titled->cells = table->cells;
        titled->row_count = table->row_count;
    }
    return titled;
}

size_t tr_column_index(struct tr_report *report, const struct tr_table *table, const char *key) {
    return index_of(report, (struct tr_columns){table->columns, table->column_count}, key);
}

struct tr_value tr_cell(struct tr_report *report, const struct tr_table *table, size_t row,
                        const char *key) {
    size_t index = tr_column_index(report, table, key);
    return index < table->column_count ? tr_table_row(table, row)[index] : TR_NULL;
}

void tr_table_retitle(struct tr_report *report, struct tr_table *table, const char *key,
                      const char *title) {
    struct tr_column *copy = table ? allocate(report, table->column_count * sizeof *copy) : NULL;
    if (!copy)
        return;
    size_t index = tr_column_index(report, table, key);
    memcpy(copy, table->columns, table->column_count * sizeof *copy);
    if (index < table->column_count)
        copy[index].title = title;
    table->columns = copy;
}

/* An arena gives nothing back, so a large table leaves it and then grows in place. */
static bool grow(struct tr_report *report, struct tr_table *table) {
    size_t row_size = table->column_count * sizeof *table->cells,
           capacity = table->capacity * 2 + 1;
    bool was_large = table->capacity * row_size > LARGE_TABLE,
         is_large = capacity * row_size > LARGE_TABLE;
    struct tr_value *cells = NULL;
    if (!is_large)
        cells = allocate(report, capacity * row_size);
    else if (!report->failed && TR_RESERVE(&report->large_tables, 1))
        cells = realloc(was_large ? table->cells : NULL, capacity * row_size);
    report->failed |= !cells;
    if (!cells)
        return false;
    if (!was_large && table->row_count)
        memcpy(cells, table->cells, table->row_count * row_size);
    if (!was_large && is_large)
        report->large_tables.items[report->large_tables.count++] = tr_table_value(table);
    table->cells = cells;
    table->capacity = capacity;
    return true;
}

/* NULL if memory ran out. */
static struct tr_value *append_row(struct tr_report *report, struct tr_table *table) {
    if (table->row_count == table->capacity && !grow(report, table))
        return NULL;
    return table->cells + table->row_count++ * table->column_count;
}

void tr_table_add_joined(struct tr_report *report, struct tr_table *table, struct tr_values head,
                         struct tr_values tail) {
    struct tr_value *row = table ? append_row(report, table) : NULL;
    if (!row)
        return;
    const struct tr_column *column = table->columns;
    if (head.count + tail.count != table->column_count) {
        tr_note_mismatch(report,
                         "a row has the wrong number of values for the table that starts with",
                         name_of(column));
        memset(row, 0, table->column_count * sizeof *row);
        return;
    }
    for (size_t i = 0; i < head.count; i++)
        *row++ = checked(report, column++, head.items[i]);
    for (size_t i = 0; i < tail.count; i++)
        *row++ = checked(report, column++, tail.items[i]);
}

void tr_table_add(struct tr_report *report, struct tr_table *table, const struct tr_value *values,
                  size_t count) {
    tr_table_add_joined(report, table, (struct tr_values){values, count}, (struct tr_values){0});
}

struct tr_table *tr_record_new(struct tr_report *report, const struct tr_column *columns,
                               size_t column_count, const struct tr_value *values, size_t count) {
    struct tr_table *record = tr_table_new(report, columns, column_count);
    tr_table_add(report, record, values, count);
    return record;
}

void tr_report_field(struct tr_report *report, const struct tr_columns *fields, const char *key,
                     struct tr_value value) {
    size_t index = index_of(report, *fields, key);
    if (index == fields->count)
        return;
    struct tr_field field = {&fields->items[index], checked(report, &fields->items[index], value)};
    report->failed |= !TR_PUSH(&report->fields, field);
}
