#include "tracer/views/query.h"

#include "tracer/report/format.h"
#include "tracer/views/overview.h"

enum {
    LONGEST_ALIGNED = 48 /* longer texts are laid out as names are */
};

static const struct tr_column column_columns[] = {
    {"table", NULL, TR_WORDS, "The table"},
    {"column", "Column", TR_WORDS, "Its name"},
    {"type", "Type", TR_WORDS, "integer or text"},
    {"definition", "Meaning", TR_WORDS, "What it holds; null is what was not recorded"},
};

static const struct tr_column saved_columns[] = {
    {"table", "Table", TR_WORDS, "Its name"},
    {"rows", "Rows", TR_COUNTED, "Their number"},
};

static const struct tr_column fields[] = {
    {"rows", NULL, TR_TABLE, "The query's result; its columns are the keys",
     &(const struct tr_columns){0}},
    {"columns", NULL, TR_TABLE, "With --tables, every column", TR_COLUMNS_OF(column_columns)},
    {"saved", NULL, TR_TABLE, "The tables that -o saved", TR_COLUMNS_OF(saved_columns)},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_query_outline = {
    .command = "query",
    .sometimes = TR_FIELD_GROUPS(&tr_overview_fields, &own_fields),
};

static void list_tables(struct tr_report *report) {
    struct tr_table *all = TR_TABLE_NEW(report, column_columns);
    for (const struct tr_query_table *table = tr_query_tables; table->name; table++) {
        struct tr_table *own = TR_TABLE_NEW(report, column_columns);
        for (const struct tr_query_column *column = table->columns; column->name; column++) {
            struct tr_value row[] = {
                tr_words_value(table->name), tr_words_value(column->name),
                tr_words_value(column->type == TR_TEXT_DATUM ? "text" : "integer"),
                tr_words_value(column->definition)};
            tr_table_add(report, own, row, TR_COUNT(row));
            tr_table_add(report, all, row, TR_COUNT(row));
        }
        tr_report_heading(report, table->name);
        tr_report_note(report, "%s.", table->definition);
        tr_report_rows(report, own, SIZE_MAX);
    }
    tr_report_table(report, &own_fields, "columns", all);
}

static void list_saved(struct tr_report *report, const struct tr_query_view *view) {
    struct tr_table *saved = TR_TABLE_NEW(report, saved_columns);
    struct tr_query_model model = {.study = (struct tr_study *)view->study};
    for (const struct tr_query_table *table = tr_query_tables; table->name; table++)
        TR_TABLE_ADD(report, saved, tr_words_value(table->name),
                     tr_count_value(tr_query_row_count(&model, table)));
    tr_report_say(report, TR_HEADING, TR_STR("Saved to "), tr_str_of(view->saved_to));
    tr_report_rows(report, saved, SIZE_MAX);
    tr_report_table(report, &own_fields, "saved", saved);
}

static enum tr_type type_of(const struct tr_query_result *result, size_t column) {
    if (result->types[column] != TR_TEXT_RESULT)
        return result->types[column] == TR_REAL_RESULT ? TR_EXACT_REAL : TR_NUMBER;
    for (size_t i = column; i < result->cells.count; i += result->names.texts.count) {
        const struct tr_result_cell *cell = &result->cells.items[i];
        if (cell->type == TR_TEXT_RESULT &&
            tr_pool_text(&result->texts, cell->text).size > LONGEST_ALIGNED)
            return TR_NAME;
    }
    return TR_WORDS;
}

static struct tr_value value_of(struct tr_report *report, const struct tr_query_result *result,
                                const struct tr_result_cell *cell, enum tr_result_type type) {
    if (cell->type == TR_NULL_RESULT)
        return TR_NULL;
    if (cell->type == TR_TEXT_RESULT)
        return tr_text_value(tr_pool_text(&result->texts, cell->text));
    bool is_real = cell->type == TR_REAL_RESULT;
    struct tr_value number = is_real ? tr_real_value(cell->real) : tr_integer_value(cell->integer);
    if (type != TR_TEXT_RESULT)
        return type == cell->type ? number : tr_real_value((double)cell->integer);
    struct tr_buf digits = {0};
    tr_append_datum(&digits, is_real ? TR_EXACT_REAL : TR_NUMBER, number);
    return tr_text_value(tr_report_take(report, &digits));
}

/* Its columns are known only now, so the report owns them, and the field that holds them. */
static void add_rows(struct tr_report *report, const struct tr_query_result *result) {
    size_t width = result->names.texts.count;
    struct layout {
        struct tr_column field;
        struct tr_columns children;
        struct tr_column columns[TR_MOST_RESULT_COLUMNS];
    } *layout = tr_arena_alloc(&report->arena, sizeof *layout);
    if (!layout || !width) {
        report->failed = true;
        return;
    }
    *layout = (struct layout){fields[0], .children = {layout->columns, width}};
    layout->field.children = &layout->children;
    for (uint32_t i = 0; i < width; i++) {
        struct tr_str name = tr_pool_text(&result->names, i + 1);
        struct tr_buf title = {0};
        tr_append_for_people(&title, TR_NAME, tr_text_value(name));
        layout->columns[i] =
            (struct tr_column){name.data, tr_report_take(report, &title).data, type_of(result, i),
                               "A column of the query", .is_always_shown = true};
    }
    struct tr_table *rows = tr_table_new(report, layout->columns, width);
    for (size_t first = 0; first < result->cells.count; first += width) {
        struct tr_value row[TR_MOST_RESULT_COLUMNS];
        for (size_t i = 0; i < width; i++)
            row[i] = value_of(report, result, &result->cells.items[first + i], result->types[i]);
        tr_table_add(report, rows, row, width);
    }
    tr_report_table(report, &(struct tr_columns){&layout->field, 1}, "rows", rows);
    tr_report_rows(report, rows, SIZE_MAX);
    tr_report_note(report, "%s row%s.", tr_format_count(result->cells.count / width).text,
                   tr_plural(result->cells.count / width));
}

/* A trace without GPU work has other tables, so it is not skipped. */
static void add_source(struct tr_report *report, const struct tr_query_view *view) {
    if (view->study) {
        tr_view_source(report, view->study);
        tr_view_selection(report, view->study, TR_NULL);
    }
    if (view->study && view->study->trace.format && report->status == TR_SKIPPED)
        report->status = TR_SUCCESS;
    if (view->is_partial) {
        report->status = TR_PARTIAL;
        report->reason = TR_STR("the database was saved from a trace that lost events");
    }
}

void tr_view_query(struct tr_report *report, const struct tr_query_view *view) {
    report->command = tr_query_outline.command;
    tr_report_say(report, TR_TITLE, TR_STR("tracer query"), TR_STR(""));
    add_source(report, view);
    tr_view_status(report);
    if (view->sql) {
        report->place.only = TR_ON_SCREEN;
        tr_report_heading(report, "The query");
        for (struct tr_str rest = tr_str_of(view->sql); rest.size;)
            tr_report_say(report, TR_COMMAND, TR_STR(""), tr_str_take(&rest, '\n'));
        tr_report_heading(report, "Its result");
        report->place.only = TR_ANYWHERE;
        add_rows(report, view->result);
    }
    if (view->saved_to)
        list_saved(report, view);
    else if (!view->sql)
        list_tables(report);
}
