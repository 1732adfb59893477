#include "tracer/report/schema.h"

#include "tracer/json/writer.h"

/* An object in the JSON: a report, a record, or a row of a table. */
struct object {
    const struct object *parent;
    const char *key;
    const struct tr_columns *const *always, *const *sometimes;
};

typedef TR_VEC(struct tr_column) column_list;

/* What json.c writes before the fields. */
static const char *const head_keys[] = {"schema", "command", "status", "reason", "warnings"};

static const char warning_definition[] =
    "    \"warning\": {\n"
    "      \"type\": \"object\",\n"
    "      \"required\": [\"code\", \"message\", \"count\", \"offset\"],\n"
    "      \"properties\": {\n"
    "        \"code\": {\"description\": \"Stable; match on this\", \"type\": \"string\"},\n"
    "        \"message\": {\"type\": \"string\"},\n"
    "        \"count\": {\"type\": \"integer\"},\n"
    "        \"offset\": {\"description\": \"Of the first instance, in bytes\", "
    "\"type\": [\"integer\", \"null\"]}\n"
    "      }\n"
    "    }";

static void write_path(struct tr_buf *to, const struct object *object) {
    if (object->parent) {
        write_path(to, object->parent);
        tr_buf_putc(to, '.');
    }
    tr_buf_puts(to, object->key);
}

static void write_reference(struct tr_buf *to, const struct object *owner, const char *key) {
    tr_buf_puts(to, "{\"$ref\": \"#/$defs/");
    write_path(to, owner);
    tr_buf_printf(to, ".%s\"}", key);
}

/* NULL for a value as it was recorded, which may have any type. */
static const char *json_type(enum tr_type type) {
    switch (type) {
    case TR_WORDS:
    case TR_NAME:
    case TR_LINK:
        return "string";
    case TR_COUNTED:
    case TR_NUMBER:
    case TR_BYTES:
        return "integer";
    case TR_TIME:
    case TR_TIME_CHANGE:
    case TR_PERCENT_CHANGE:
    case TR_PERCENT:
    case TR_EXACT_REAL:
    case TR_REAL:
        return "number";
    case TR_FLAG:
        return "boolean";
    case TR_TABLE:
    case TR_LIST:
        return "array";
    case TR_RECORD:
        return "object";
    case TR_JSON:
        break;
    }
    return NULL;
}

static bool refers_back(const struct tr_column *column) {
    return tr_str_starts_with(tr_str_of(column->definition), "Likewise");
}

/* A schema's fields are read one at a time, so "Likewise" must name the column that it means. */
static void write_description(struct tr_buf *to, const struct tr_column *column,
                              const struct tr_column *model) {
    struct tr_buf text = {0};
    if (model && refers_back(column))
        tr_buf_printf(&text, "As for %s%s", model->key, column->definition + strlen("Likewise"));
    else
        tr_buf_puts(&text, column->definition);
    tr_json_append_string(to, tr_buf_text(&text));
    to->failed |= text.failed;
    tr_buf_free(&text);
}

/* `model` is the last column before this one that has a definition of its own, or NULL. */
static void write_column(struct tr_buf *to, const struct object *owner,
                         const struct tr_column *column, const struct tr_column *model) {
    const char *type = json_type(column->type);
    tr_buf_puts(to, "{\"description\": ");
    write_description(to, column, model);
    if (column->type == TR_RECORD) {
        tr_buf_puts(to, ", \"anyOf\": [");
        write_reference(to, owner, column->key);
        tr_buf_puts(to, ", {\"type\": \"null\"}]");
    } else if (column->type == TR_TABLE || column->type == TR_LIST) {
        tr_buf_printf(to,
                      column->is_optional ? ", \"type\": [\"%s\", \"null\"]" : ", \"type\": \"%s\"",
                      type);
        tr_buf_puts(to, ", \"items\": ");
        if (column->type == TR_TABLE)
            write_reference(to, owner, column->key);
        else
            write_column(to, owner, column->children->items, NULL);
    } else if (type) {
        tr_buf_printf(to, ", \"type\": [\"%s\", \"null\"]", type);
    }
    tr_buf_putc(to, '}');
}

static bool refuse(const struct object *owner, const struct tr_column *column, const char *problem,
                   struct tr_error *error) {
    return tr_fail(error, TR_INTERNAL, "the column \"%s\" of \"%s\" %s", column->key, owner->key,
                   problem);
}

/* Adds the columns that JSON has. */
static bool gather(const struct object *owner, const struct tr_columns *const *groups,
                   column_list *list, struct tr_error *error) {
    for (; groups && *groups; groups++) {
        for (size_t i = 0; i < (*groups)->count; i++) {
            const struct tr_column *column = &(*groups)->items[i];
            bool is_nested =
                column->type == TR_TABLE || column->type == TR_RECORD || column->type == TR_LIST;
            if (!column->key)
                continue;
            if (!column->definition)
                return refuse(owner, column, "has no definition", error);
            if (is_nested && !column->children)
                return refuse(owner, column, "has no child columns", error);
            for (size_t k = 0; k < list->count; k++) {
                if (strcmp(list->items[k].key, column->key) == 0)
                    return refuse(owner, column, "is listed twice", error);
            }
            if (!TR_PUSH(list, *column))
                return tr_out_of_memory(error);
        }
    }
    return true;
}

/* This release always writes the first `always` columns. None is `required`, since the reports of
 * earlier releases lack those that were added. */
static void write_definition(struct tr_buf *to, const struct object *object,
                             const column_list *columns, size_t always) {
    const char *separator = "";
    const struct tr_column *model = NULL;
    tr_buf_puts(to, ",\n    \"");
    write_path(to, object);
    tr_buf_puts(to, "\": {\n      \"type\": \"object\",\n      \"x-always\": [");
    for (size_t i = 0; i < always; i++)
        tr_buf_printf(to, "%s\"%s\"", i ? ", " : "", columns->items[i].key);
    tr_buf_puts(to, "],\n      \"properties\": {");
    for (size_t i = 0; !object->parent && i < TR_COUNT(head_keys); i++, separator = ",")
        tr_buf_printf(to, "%s\n        \"%s\": true", separator, head_keys[i]);
    for (size_t i = 0; i < columns->count; i++, separator = ",") {
        tr_buf_printf(to, "%s\n        \"%s\": ", separator, columns->items[i].key);
        write_column(to, object, &columns->items[i], model);
        model = refers_back(&columns->items[i]) ? model : &columns->items[i];
    }
    tr_buf_puts(to, "\n      }\n    }");
}

/* Defines the object, and then all that are nested in it. */
static bool define(struct tr_buf *to, const struct object *object, struct tr_error *error) {
    column_list columns = {0};
    bool done = gather(object, object->always, &columns, error);
    size_t always = columns.count;
    done = done && gather(object, object->sometimes, &columns, error);
    if (done)
        write_definition(to, object, &columns, always);
    for (size_t i = 0; done && i < columns.count; i++) {
        const struct tr_column *column = &columns.items[i];
        if (column->type == TR_TABLE || column->type == TR_RECORD)
            done = define(
                to, &(struct object){object, column->key, TR_FIELD_GROUPS(column->children), NULL},
                error);
    }
    free(columns.items);
    return done;
}

static void write_head(struct tr_buf *to, const struct tr_outline *const *outlines, size_t count) {
    tr_buf_printf(to,
                  "{\n"
                  "  \"$schema\": \"https://json-schema.org/draft/2020-12/schema\",\n"
                  "  \"title\": \"A report of tracer\",\n"
                  "  \"description\": \"Times are microseconds, and what is not known is null. "
                  "Later releases may add fields.\",\n"
                  "  \"type\": \"object\",\n"
                  "  \"required\": [\"schema\", \"command\", \"status\", \"warnings\"],\n"
                  "  \"properties\": {\n"
                  "    \"schema\": {\"const\": %d},\n"
                  "    \"command\": {\"enum\": [",
                  TR_SCHEMA_VERSION);
    for (size_t i = 0; i < count; i++)
        tr_buf_printf(to, "%s\"%s\"", i ? ", " : "", outlines[i]->command);
    tr_buf_puts(to, "]},\n    \"status\": {\"enum\": [");
    for (int status = TR_SUCCESS; status <= TR_FAILURE; status++)
        tr_buf_printf(to, "%s\"%s\"", status ? ", " : "", tr_status_name((enum tr_status)status));
    tr_buf_puts(
        to, "]},\n"
            "    \"reason\": {\"description\": \"There unless the status is success\", "
            "\"type\": \"string\"},\n"
            "    \"warnings\": {\"type\": \"array\", \"items\": {\"$ref\": \"#/$defs/warning\"}}\n"
            "  },\n");
}

bool tr_write_schema(struct tr_buf *to, const struct tr_outline *const *outlines, size_t count,
                     struct tr_error *error) {
    write_head(to, outlines, count);
    tr_buf_puts(to, "  \"allOf\": [");
    for (size_t i = 0; i < count; i++)
        tr_buf_printf(to,
                      "%s\n    {\"if\": {\"properties\": {\"command\": {\"const\": \"%s\"}}}, "
                      "\"then\": {\"$ref\": \"#/$defs/%s\"}}",
                      i ? "," : "", outlines[i]->command, outlines[i]->command);
    tr_buf_printf(to, "\n  ],\n  \"$defs\": {\n%s", warning_definition);
    for (size_t i = 0; i < count; i++) {
        const struct tr_outline *outline = outlines[i];
        if (!define(to,
                    &(struct object){NULL, outline->command, outline->always, outline->sometimes},
                    error))
            return false;
    }
    tr_buf_puts(to, "\n  }\n}\n");
    return !to->failed || tr_out_of_memory(error);
}
