/* A report in no particular format. It holds the same tables twice over:
 *  - `fields`, the whole data under stable keys, for programs;
 *  - `blocks`, the headings, tables and notes that a person reads, in order.
 * Running out of memory sets `failed` and makes further calls do nothing, so a view is checked
 * once. A value that does not fit its column sets `mismatch`, and such a report is never written.
 * Texts are borrowed unless a function says that it copies. */
#ifndef TRACER_REPORT_REPORT_H
#define TRACER_REPORT_REPORT_H

#include "tracer/base/arena.h"
#include "tracer/base/buf.h"
#include "tracer/base/vec.h"
#include "tracer/base/warnings.h"

enum tr_type {
    TR_WORDS,       /* tracer's own text */
    TR_NAME,        /* text from a trace or from the user */
    TR_JSON,        /* a valid JSON value, as recorded */
    TR_COUNTED,     /* an amount */
    TR_NUMBER,      /* an id, or another integer whose digits are not grouped */
    TR_BYTES,       /* an amount that may be negative */
    TR_TIME,        /* nanoseconds; microseconds in data */
    TR_TIME_CHANGE, /* these two show their sign */
    TR_PERCENT_CHANGE,
    TR_PERCENT,
    TR_EXACT_REAL, /* with all its digits */
    TR_REAL,
    TR_FLAG,
    TR_TABLE,
    TR_RECORD, /* a table of one row */
    TR_LIST,   /* a table of one column, whose title separates the items for people */
    TR_LINK,   /* a relative path that tracer made, of letters, digits and ._-/ */
};

struct tr_columns {
    const struct tr_column *items;
    size_t count;
};

/* An initializer of `struct tr_columns`, and a pointer to one. */
#define TR_COLUMNS(array)                                                                          \
    { array, TR_COUNT(array) }
#define TR_COLUMNS_OF(array) (&(const struct tr_columns)TR_COLUMNS(array))

/* A column of a table, or a field of a report. Most leave off what follows `definition`. */
struct tr_column {
    const char *key;   /* NULL if only people see it */
    const char *title; /* NULL if only programs do */
    enum tr_type type;
    const char *definition;
    const struct tr_columns *children; /* of a table, a record or a list */
    bool is_optional; /* for a table or a list: JSON may have null, as it may for any other type */
    bool is_always_shown; /* also when all its values are null */
    unsigned source;      /* free for a view, to say what fills the column */
};

/* The top-level fields of a command's report, for the JSON Schema. They come in groups, since
 * commands share some. Both lists end with NULL, and either may be NULL. */
struct tr_outline {
    const char *command;
    const struct tr_columns *const *always, *const *sometimes;
};

#define TR_FIELD_GROUPS(...) ((const struct tr_columns *const[]){__VA_ARGS__, NULL})

enum tr_tag {
    TR_TEXT_TAG = 1,
    TR_INTEGER_TAG,
    TR_REAL_TAG,
    TR_TABLE_TAG
};

/* A zeroed value is null, which fits any column. */
struct tr_value {
    bool present;
    uint8_t tag;       /* an `enum tr_tag`: the member of the union that is set */
    bool is_uncertain; /* an estimate, a bound, or what is not proven; a page marks it */
    uint32_t size;
    union {
        const char *text;
        int64_t integer;
        double real;
        const struct tr_table *table;
    };
};

struct tr_values {
    const struct tr_value *items;
    size_t count;
};

#define TR_VALUES(...)                                                                             \
    ((struct tr_values){(const struct tr_value[]){__VA_ARGS__},                                    \
                        sizeof((const struct tr_value[]){__VA_ARGS__}) / sizeof(struct tr_value)})

struct tr_table {
    const struct tr_column *columns;
    const struct tr_column *declared; /* the same, before any was retitled */
    size_t column_count, row_count, capacity;
    struct tr_value *cells;
};

enum tr_block_kind {
    TR_TITLE,
    TR_HEADING,
    TR_SUBHEADING,
    TR_ANSWER, /* the sentence that a report leads with */
    TR_NOTE,
    TR_BULLET,
    TR_ALERT,   /* what no reader may miss */
    TR_COMMAND, /* something to copy and run */
    TR_POINTER, /* on a screen, a link to the heading `words`, and to its row `name` if any */
    TR_FACTS,   /* a record, one value to a line */
    TR_ROWS,
    TR_CHART,
};

/* What each kind takes, among the columns that have a title. Any further ones describe a mark. */
enum tr_chart {
    TR_BARS,      /* any table; its first percentage is drawn, and its rows open to their tables */
    TR_STACKED,   /* bar, part, time, colour */
    TR_TIMELINE,  /* lane, role, slices; and a guide of kind, colour. See views/triage_timeline.c */
    TR_HISTOGRAM, /* from, to, count */
    TR_ROOFLINE,  /* name, x, y, weight; and a guide of name, height, slope */
    TR_HEAT_MAP,  /* lane, place, value */
    TR_COURSE,    /* from, to, then amounts that hold in that time */
    TR_FLAME,     /* frame, depth, total, self; each row is followed by its children */
};

enum tr_medium {
    TR_ANYWHERE,
    TR_ON_PAPER,  /* read from top to bottom */
    TR_ON_SCREEN, /* can sort, search, open and draw */
    TR_IN_BINARY,
};

/* Where blocks appear. On a screen, lower orders come first. */
struct tr_place {
    enum tr_medium only;
    int screen_order;
};

struct tr_block {
    enum tr_block_kind kind;
    struct tr_str words;
    struct tr_str name; /* follows the words */
    const struct tr_table *table;
    size_t row_limit;
    enum tr_chart chart;
    const struct tr_table *guide;
    struct tr_place place;
};

struct tr_field {
    const struct tr_column *column;
    struct tr_value value;
};

/* A flat table for spreadsheets: the rows of `table`, or, if there is an `owner_key`, the rows of
 * the tables in its column `child`, each led by its owner's first value under that key. */
struct tr_sheet {
    const char *name;
    const struct tr_table *table;
    const char *owner_key;
    size_t child;
};

enum tr_status {
    TR_SUCCESS,
    TR_SKIPPED,
    TR_PARTIAL,
    TR_FAILURE
};

/* A fault in a view: the first value that did not fit, or key that was not found. */
struct tr_mismatch {
    const char *problem; /* NULL if there is none */
    const char *column;
};

/* A zeroed report is empty. */
struct tr_report {
    const char *command;
    enum tr_status status;
    struct tr_str reason;
    tr_warnings warnings;
    TR_VEC(struct tr_field) fields;
    TR_VEC(struct tr_block) blocks;
    TR_VEC(struct tr_sheet) sheets; /* the first is the main one */
    struct tr_place place;          /* of the blocks that are added next */
    struct tr_arena arena;
    TR_VEC(struct tr_value) large_tables; /* whose cells are not in the arena */
    struct tr_mismatch mismatch;
    bool failed;
};

void tr_report_free(struct tr_report *report);
const char *tr_status_name(enum tr_status status);

/* These return text that the report owns. `tr_report_take` frees the buffer. */
struct tr_str tr_report_take(struct tr_report *report, struct tr_buf *text);
struct tr_str tr_report_printf(struct tr_report *report, const char *format, ...) TR_PRINTF(2, 3);
struct tr_str tr_report_copy(struct tr_report *report, struct tr_str text);

struct tr_table *tr_table_new(struct tr_report *report, const struct tr_column *columns,
                              size_t column_count);
#define TR_TABLE_NEW(report, columns) tr_table_new(report, columns, TR_COUNT(columns))
/* An empty table with the same columns and titles. */
struct tr_table *tr_table_like(struct tr_report *report, const struct tr_table *model);
/* The rows of a finished table under the titles of `model`. They are not copied. */
const struct tr_table *tr_table_titled_like(struct tr_report *report, const struct tr_table *table,
                                            const struct tr_table *model);
/* Changes a column's title in this table only. */
void tr_table_retitle(struct tr_report *report, struct tr_table *table, const char *key,
                      const char *title);
/* Takes a value for each column. One that does not fit is stored as null. */
void tr_table_add(struct tr_report *report, struct tr_table *table, const struct tr_value *values,
                  size_t count);
#define TR_TABLE_ADD(report, table, ...)                                                           \
    tr_table_add(report, table, (const struct tr_value[]){__VA_ARGS__},                            \
                 sizeof((const struct tr_value[]){__VA_ARGS__}) / sizeof(struct tr_value))
/* The same, for a row that comes in two pieces. */
void tr_table_add_joined(struct tr_report *report, struct tr_table *table, struct tr_values head,
                         struct tr_values tail);
struct tr_table *tr_record_new(struct tr_report *report, const struct tr_column *columns,
                               size_t column_count, const struct tr_value *values, size_t count);
#define TR_RECORD_NEW(report, columns, ...)                                                        \
    tr_record_new(report, columns, TR_COUNT(columns), (const struct tr_value[]){__VA_ARGS__},      \
                  sizeof((const struct tr_value[]){__VA_ARGS__}) / sizeof(struct tr_value))

static inline const struct tr_value *tr_table_row(const struct tr_table *table, size_t row) {
    return table->cells + row * table->column_count;
}

/* The place of a column in its rows. An unknown key is a mismatch, and gives `column_count`. */
size_t tr_column_index(struct tr_report *report, const struct tr_table *table, const char *key);
/* Null for an unknown key. */
struct tr_value tr_cell(struct tr_report *report, const struct tr_table *table, size_t row,
                        const char *key);

/* Adds the field that has this key among `fields`. */
void tr_report_field(struct tr_report *report, const struct tr_columns *fields, const char *key,
                     struct tr_value value);
void tr_report_sheet(struct tr_report *report, const char *name, const struct tr_table *table);
/* Adds the table as a field, and as a sheet of that name. */
void tr_report_table(struct tr_report *report, const struct tr_columns *fields, const char *key,
                     const struct tr_table *table);
/* Adds a sheet of the tables in the column `key`. */
void tr_report_child_sheet(struct tr_report *report, const char *name, const struct tr_table *table,
                           const char *owner_key, const char *key);
/* Adds the table as a sheet, and one for each column in which a row has a table or a record. */
void tr_report_nested_sheets(struct tr_report *report, const char *name,
                             const struct tr_table *table, const char *owner_key);
void tr_report_warn(struct tr_report *report, const tr_warnings *warnings);
/* A block of text. `name` may be empty. */
void tr_report_say(struct tr_report *report, enum tr_block_kind kind, struct tr_str words,
                   struct tr_str name);
void tr_report_note(struct tr_report *report, const char *format, ...) TR_PRINTF(2, 3);
/* The same, for a screen alone. A page puts its answers under the title. */
void tr_report_answer(struct tr_report *report, const char *format, ...) TR_PRINTF(2, 3);
void tr_report_caption(struct tr_report *report, const char *format, ...) TR_PRINTF(2, 3);
void tr_report_heading(struct tr_report *report, const char *words);
void tr_report_facts(struct tr_report *report, const struct tr_table *record);
/* Shows at most `row_limit` rows; SIZE_MAX for all. */
void tr_report_rows(struct tr_report *report, const struct tr_table *table, size_t row_limit);

/* Only screens show it, and only if the table has rows. */
void tr_report_chart(struct tr_report *report, enum tr_chart chart, const struct tr_table *table,
                     const struct tr_table *guide);

#define TR_NULL ((struct tr_value){0})

static inline struct tr_value tr_text_value(struct tr_str text) {
    return (struct tr_value){
        .present = true, .tag = TR_TEXT_TAG, .size = (uint32_t)text.size, .text = text.data};
}

/* Null for the empty text. */
static inline struct tr_value tr_optional_text(struct tr_str text) {
    return text.size ? tr_text_value(text) : TR_NULL;
}

static inline struct tr_value tr_words_value(const char *words) {
    return words ? tr_text_value(tr_str_of(words)) : TR_NULL;
}

static inline struct tr_value tr_integer_value(int64_t integer) {
    return (struct tr_value){.present = true, .tag = TR_INTEGER_TAG, .integer = integer};
}

/* Null if it is negative, which means not known. */
static inline struct tr_value tr_known_value(int64_t number) {
    return number < 0 ? TR_NULL : tr_integer_value(number);
}

static inline struct tr_value tr_count_value(uint64_t count) {
    return tr_integer_value((int64_t)count);
}

static inline struct tr_value tr_real_value(double real) {
    return (struct tr_value){.present = true, .tag = TR_REAL_TAG, .real = real};
}

/* Null if the whole is 0. */
static inline struct tr_value tr_percent_value(int64_t part, int64_t whole) {
    return whole ? tr_real_value(100 * (double)part / (double)whole) : TR_NULL;
}

/* Rounded to the nearest nanosecond; null if the count is 0. */
static inline struct tr_value tr_mean_value(int64_t time, uint64_t count) {
    return count ? tr_count_value(((uint64_t)time + count / 2) / count) : TR_NULL;
}

static inline struct tr_value tr_table_value(const struct tr_table *table) {
    return (struct tr_value){.present = table != NULL, .tag = TR_TABLE_TAG, .table = table};
}

static inline struct tr_value tr_uncertain_if(bool is_uncertain, struct tr_value value) {
    value.is_uncertain = is_uncertain;
    return value;
}

static inline struct tr_str tr_value_text(struct tr_value value) {
    return (struct tr_str){value.text, value.size};
}

#endif
