#include "data.h"

#include "tracer/json/writer.h"
#include "tracer/report/format.h"

#include <ctype.h>
#include <inttypes.h>

struct writer {
    struct tr_output *output;
    struct tr_buf *to, cell;
    struct tr_pool texts, schemas;
};

/* The key of a schema. */
struct schema {
    const struct tr_column *columns;
    size_t count;
};

static bool is_nested(const struct tr_column *column) {
    return column->type == TR_TABLE || column->type == TR_RECORD;
}

static bool has_titles(struct schema schema) {
    for (size_t i = 0; i < schema.count; i++) {
        if (schema.columns[i].title)
            return true;
    }
    return false;
}

/* A table that was meant only for programs shows all its columns. */
static bool is_sent(const struct tr_column *column, bool is_titled) {
    return column->title || is_nested(column) || !is_titled;
}

static void write_text(struct writer *writer, struct tr_str text) {
    writer->cell.count = 0;
    tr_json_append_string(&writer->cell, text);
    for (size_t i = 0; i < writer->cell.count; i++) {
        if (writer->cell.items[i] == '<')
            tr_buf_puts(writer->to, "\\u003c");
        else
            tr_buf_putc(writer->to, writer->cell.items[i]);
    }
}

/* A script's numbers are doubles. Larger ids and times, such as those since 1970, go as text. */
static bool is_exact_in_script(int64_t number) {
    return number >= -(INT64_C(1) << 53) && number <= INT64_C(1) << 53;
}

static void write_table(struct writer *writer, const struct tr_table *table);

static void write_cell(struct writer *writer, enum tr_type type, struct tr_value value) {
    if (!value.present) {
        tr_buf_puts(writer->to, "null");
    } else if (type == TR_TABLE || type == TR_RECORD) {
        write_table(writer, value.table);
    } else if (type == TR_PERCENT || type == TR_PERCENT_CHANGE || type == TR_REAL) {
        tr_buf_printf(writer->to, "%.9g", value.real);
    } else if (type == TR_EXACT_REAL) {
        tr_append_datum(writer->to, type, value);
    } else if ((type == TR_NUMBER || type == TR_COUNTED) && !is_exact_in_script(value.integer)) {
        tr_buf_printf(writer->to, "\"%" PRId64 "\"", value.integer);
    } else if (tr_type_is_numeric(type)) {
        tr_json_append_fixed(writer->to, value.integer, 0);
    } else {
        writer->cell.count = 0;
        tr_append_for_people(&writer->cell, type, value);
        tr_json_append_fixed(writer->to, tr_pool_intern(&writer->texts, tr_buf_text(&writer->cell)),
                             0);
    }
}

/* A row leaves off its last nulls. If any value is uncertain, the row is whole, and ends with a
 * list of their places. */
static void write_row(struct writer *writer, const struct tr_table *table,
                      const struct tr_value *row, bool is_titled) {
    size_t end = 0, sent = 0;
    bool is_uncertain = false;
    for (size_t i = 0; i < table->column_count; i++) {
        is_uncertain |= row[i].present && row[i].is_uncertain;
        end = row[i].present || is_uncertain ? i + 1 : end;
    }
    for (size_t i = 0; i < end; i++) {
        if (!is_sent(&table->columns[i], is_titled))
            continue;
        tr_buf_puts(writer->to, sent++ ? "," : "");
        write_cell(writer, table->columns[i].type, row[i]);
    }
    if (!is_uncertain || !sent)
        return;
    tr_buf_puts(writer->to, ",[");
    for (size_t i = 0, place = 0, marked = 0; i < end; i++) {
        if (!is_sent(&table->columns[i], is_titled))
            continue;
        if (row[i].present && row[i].is_uncertain)
            tr_buf_printf(writer->to, "%s%zu", marked++ ? "," : "", place);
        place++;
    }
    tr_buf_putc(writer->to, ']');
}

static void write_table(struct writer *writer, const struct tr_table *table) {
    struct schema schema = {table->columns, table->column_count};
    bool is_titled = has_titles(schema);
    tr_buf_printf(writer->to, "[%u,[",
                  tr_pool_intern_key(&writer->schemas, &schema, sizeof schema) - 1);
    for (size_t row = 0; row < table->row_count; row++) {
        tr_buf_puts(writer->to, row ? ",[" : "[");
        write_row(writer, table, tr_table_row(table, row), is_titled);
        tr_buf_putc(writer->to, ']');
        tr_output_drain(writer->output);
    }
    tr_buf_puts(writer->to, "]]");
}

/* "kernel_sets" gives "Kernel sets", and "time_us" gives "Time", since a cell shows its unit. */
static void write_key_as_words(struct writer *writer, const struct tr_column *column) {
    struct tr_str key = tr_str_of(column->key);
    const char *unit = column->type == TR_PERCENT ? "_percent" : "_us";
    key.size -= tr_str_ends_with(key, unit) ? strlen(unit) : 0;
    tr_buf_putc(writer->to, '"');
    for (size_t i = 0; i < key.size; i++)
        tr_buf_putc(writer->to, (char)(key.data[i] == '_' ? ' '
                                       : i                ? key.data[i]
                                                          : toupper(*key.data)));
    tr_buf_putc(writer->to, '"');
}

static void write_schema(struct writer *writer, struct tr_str key) {
    static const char *const types[] = {[TR_WORDS] = "words",
                                        [TR_NAME] = "name",
                                        [TR_JSON] = "json",
                                        [TR_COUNTED] = "count",
                                        [TR_NUMBER] = "number",
                                        [TR_BYTES] = "bytes",
                                        [TR_EXACT_REAL] = "number",
                                        [TR_TIME] = "time",
                                        [TR_TIME_CHANGE] = "timeChange",
                                        [TR_PERCENT_CHANGE] = "percentChange",
                                        [TR_PERCENT] = "percent",
                                        [TR_REAL] = "real",
                                        [TR_FLAG] = "words",
                                        [TR_TABLE] = "table",
                                        [TR_RECORD] = "table",
                                        [TR_LIST] = "list",
                                        [TR_LINK] = "link"};
    struct schema schema;
    memcpy(&schema, key.data, sizeof schema);
    tr_buf_putc(writer->to, '[');
    for (size_t i = 0, sent = 0; i < schema.count; i++) {
        const struct tr_column *column = &schema.columns[i];
        if (!is_sent(column, has_titles(schema)))
            continue;
        tr_buf_printf(writer->to, "%s{\"type\":\"%s\",\"title\":", sent++ ? "," : "",
                      types[column->type]);
        if (column->title)
            write_text(writer, tr_str_of(column->title));
        else
            write_key_as_words(writer, column);
        tr_buf_puts(writer->to, column->is_always_shown ? ",\"isAlwaysShown\":true" : "");
        tr_buf_puts(writer->to, ",\"definition\":");
        write_text(writer, tr_str_of(column->definition));
        tr_buf_putc(writer->to, '}');
    }
    tr_buf_putc(writer->to, ']');
}

void tr_write_page_data(const struct tr_report *report, struct tr_output *output) {
    struct writer writer = {.output = output, .to = &output->text};
    tr_buf_puts(writer.to, "{\"blocks\":[");
    for (size_t i = 0, written = 0; i < report->blocks.count; i++) {
        const struct tr_block *block = &report->blocks.items[i];
        if (block->kind != TR_ROWS && block->kind != TR_CHART)
            continue;
        tr_buf_puts(writer.to, written++ ? ",\n[" : "[");
        write_table(&writer, block->table);
        tr_buf_putc(writer.to, ',');
        write_cell(&writer, TR_TABLE, tr_table_value(block->guide));
        tr_buf_putc(writer.to, ']');
    }
    tr_buf_puts(writer.to, "],\n\"schemas\":[");
    for (uint32_t id = 1; id < tr_pool_size(&writer.schemas); id++) {
        tr_buf_puts(writer.to, id > 1 ? ",\n" : "");
        write_schema(&writer, tr_pool_text(&writer.schemas, id));
    }
    tr_buf_puts(writer.to, "],\n\"texts\":[\"\"");
    for (uint32_t id = 1; id < tr_pool_size(&writer.texts); id++) {
        tr_buf_putc(writer.to, ',');
        write_text(&writer, tr_pool_text(&writer.texts, id));
        tr_output_drain(output);
    }
    tr_buf_puts(writer.to, "]}");
    output->text.failed |= writer.cell.failed || writer.texts.failed || writer.schemas.failed;
    tr_buf_free(&writer.cell);
    tr_pool_free(&writer.texts);
    tr_pool_free(&writer.schemas);
}
