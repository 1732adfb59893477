/* Values must fit their columns, and the schema follows from the columns. */
#include "support/unit.h"
#include "tracer/report/reporter.h"
#include "tracer/report/schema.h"

#include <cjson/cJSON.h>
#include <unistd.h>

#define COLUMN(name, kind, ...)                                                                    \
    { .key = (name), .type = (kind), .definition = __VA_ARGS__ }

static const struct tr_column kernel_columns[] = {
    COLUMN("name", TR_NAME, "Its \"name\""),
    COLUMN("launches", TR_COUNTED, "Likewise, counted"),
    {.title = "Share", .type = TR_PERCENT, .definition = "Only for people"},
};
static const struct tr_column op_columns[] = {
    COLUMN("name", TR_NAME, "The op"),
    COLUMN("kernels", TR_TABLE, "Its kernels", .children = TR_COLUMNS_OF(kernel_columns),
           .is_optional = true),
};
static const struct tr_column usual[] = {
    COLUMN("ops", TR_TABLE, "All ops", .children = TR_COLUMNS_OF(op_columns)),
};
static const struct tr_column rare[] = {COLUMN("steps", TR_COUNTED, "The steps")};
static const struct tr_columns usual_fields = TR_COLUMNS(usual), rare_fields = TR_COLUMNS(rare);

/* Frees the report. */
static void assert_refused(struct tr_report *report, const char *words) {
    char folder[] = "/tmp/tracer-test-XXXXXX";
    struct tr_error error = {0};
    assert_non_null(mkdtemp(folder));
    const char *path = tr_report_printf(report, "%s/report.json", folder).data;
    bool is_written =
        tr_write_report(report, &tr_json_reporter, &(struct tr_style){0}, path, &error);
    bool exists = unlink(path) == 0;
    rmdir(folder);
    tr_report_free(report);
    assert_false(is_written);
    assert_false(exists);
    assert_int_equal(error.code, TR_INTERNAL);
    assert_non_null(strstr(error.message, words));
}

TEST(a_row_that_fits_is_found_by_key) {
    struct tr_report report = {.command = "test"};
    struct tr_table *kernels = TR_TABLE_NEW(&report, kernel_columns),
                    *ops = TR_TABLE_NEW(&report, op_columns);
    tr_table_retitle(&report, kernels, "name", "Kernel");
    TR_TABLE_ADD(&report, kernels, TR_NULL, TR_NULL, TR_NULL);
    tr_table_add_joined(&report, kernels, TR_VALUES(tr_words_value("gemm")),
                        TR_VALUES(tr_count_value(3), tr_real_value(50)));
    TR_TABLE_ADD(&report, ops, tr_words_value("mm"), tr_table_value(kernels));
    TR_TABLE_ADD(&report, ops, tr_words_value("add"),
                 tr_table_value(tr_table_like(&report, kernels)));
    tr_report_field(&report, &usual_fields, "ops", tr_table_value(ops));
    assert_int_equal(tr_cell(&report, kernels, 1, "launches").integer, 3);
    assert_string_equal(tr_cell(&report, ops, 1, "kernels").table->columns[0].title, "Kernel");
    assert_null(report.mismatch.problem);
    tr_report_free(&report);
}

TEST(a_text_swapped_with_a_number_is_refused) {
    struct tr_report report = {.command = "test"};
    struct tr_table *table =
        TR_RECORD_NEW(&report, kernel_columns, tr_count_value(3), tr_words_value("gemm"), TR_NULL);
    assert_false(tr_cell(&report, table, 0, "name").present);
    assert_refused(&report, "wrong type for the column \"name\"");
}

TEST(each_type_takes_one_kind_of_value) {
    static const char kinds[] = {
        [TR_WORDS] = 's',     [TR_NAME] = 's',    [TR_JSON] = 's',           [TR_LINK] = 's',
        [TR_COUNTED] = 'i',   [TR_NUMBER] = 'i',  [TR_TIME] = 'i',           [TR_TIME_CHANGE] = 'i',
        [TR_FLAG] = 'i',      [TR_PERCENT] = 'r', [TR_PERCENT_CHANGE] = 'r', [TR_REAL] = 'r',
        [TR_TABLE] = 't',     [TR_RECORD] = 't',  [TR_LIST] = 't',           [TR_BYTES] = 'i',
        [TR_EXACT_REAL] = 'r'};
    for (size_t type = 0; type < TR_COUNT(kinds); type++) {
        for (const char *kind = "sirt"; *kind; kind++) {
            const struct tr_column columns[] = {
                COLUMN("x", (enum tr_type)type, "", .children = &rare_fields)};
            struct tr_report report = {0};
            struct tr_value value = *kind == 's'   ? tr_words_value("1")
                                    : *kind == 'i' ? tr_integer_value(1)
                                    : *kind == 'r'
                                        ? tr_real_value(1)
                                        : tr_table_value(TR_RECORD_NEW(&report, rare, TR_NULL));
            TR_RECORD_NEW(&report, columns, value);
            assert_int_equal(report.mismatch.problem == NULL, *kind == kinds[type]);
            tr_report_free(&report);
        }
    }
}

TEST(a_row_of_the_wrong_length_is_refused) {
    struct tr_report report = {0};
    TR_RECORD_NEW(&report, kernel_columns, TR_NULL, TR_NULL);
    assert_refused(&report, "wrong number of values");
    TR_RECORD_NEW(&report, kernel_columns, TR_NULL, TR_NULL, TR_NULL, TR_NULL);
    assert_refused(&report, "wrong number of values");
}

TEST(a_child_with_other_columns_is_refused) {
    struct tr_report report = {.command = "test"};
    TR_RECORD_NEW(&report, op_columns, TR_NULL, tr_table_value(TR_TABLE_NEW(&report, op_columns)));
    assert_refused(&report, "wrong columns for the column \"kernels\"");
}

TEST(fields_and_keys_are_checked) {
    struct tr_report report = {0};
    tr_report_field(&report, &rare_fields, "steps", tr_words_value("two"));
    assert_refused(&report, "wrong type for the column \"steps\"");
    tr_report_field(&report, &rare_fields, "stops", TR_NULL);
    assert_refused(&report, "no column has the key \"stops\"");
    assert_false(
        tr_cell(&report, TR_RECORD_NEW(&report, rare, tr_count_value(2)), 0, "stops").present);
    assert_refused(&report, "no column has the key \"stops\"");
    tr_report_child_sheet(&report, "names", TR_TABLE_NEW(&report, op_columns), "op", "name");
    assert_refused(&report, "a sheet needs tables in the column \"name\"");
}

static void assert_defines(const cJSON *schema, const char *name, const char *text) {
    cJSON *expected = cJSON_Parse(text);
    assert_true(cJSON_Compare(cJSON_GetObjectItem(cJSON_GetObjectItem(schema, "$defs"), name),
                              expected, true));
    cJSON_Delete(expected);
}

#define JSON(...) #__VA_ARGS__

TEST(the_schema_follows_the_columns) {
    const struct tr_outline outline = {"test", TR_FIELD_GROUPS(&usual_fields),
                                       TR_FIELD_GROUPS(&rare_fields)},
                            *outlines = &outline;
    struct tr_buf text = {0};
    assert_true(tr_write_schema(&text, &outlines, 1, &(struct tr_error){0}));
    cJSON *schema = cJSON_ParseWithLength(text.items, text.count);
    assert_defines(
        schema, "test", JSON({
            "type" : "object",
            "x-always" : ["ops"],
            "properties" : {
                "schema" : true,
                "command" : true,
                "status" : true,
                "reason" : true,
                "warnings" : true,
                "ops" : {
                    "description" : "All ops",
                    "type" : "array",
                    "items" : {"$ref" : "#/$defs/test.ops"}
                },
                "steps" : {"description" : "The steps", "type" : [ "integer", "null" ]}
            }
        }));
    assert_defines(schema, "test.ops", JSON({
                       "type" : "object",
                       "x-always" : [ "name", "kernels" ],
                       "properties" : {
                           "name" : {"description" : "The op", "type" : [ "string", "null" ]},
                           "kernels" : {
                               "description" : "Its kernels",
                               "type" : [ "array", "null" ],
                               "items" : {"$ref" : "#/$defs/test.ops.kernels"}
                           }
                       }
                   }));
    assert_defines(
        schema, "test.ops.kernels", JSON({
            "type" : "object",
            "x-always" : [ "name", "launches" ],
            "properties" : {
                "name" : {"description" : "Its \"name\"", "type" : [ "string", "null" ]},
                "launches" :
                    {"description" : "As for name, counted", "type" : [ "integer", "null" ]}
            }
        }));
    cJSON_Delete(schema);
    tr_buf_free(&text);
}

static void assert_no_schema(const struct tr_columns *const *groups, const char *message) {
    const struct tr_outline outline = {"test", groups, NULL}, *outlines = &outline;
    struct tr_buf text = {0};
    struct tr_error error = {0};
    assert_false(tr_write_schema(&text, &outlines, 1, &error));
    assert_string_equal(error.message, message);
    tr_buf_free(&text);
}

TEST(the_schema_refuses_what_it_cannot_describe) {
    static const struct tr_column childless[] = {COLUMN("ops", TR_TABLE, "All ops")},
                                  undefined[] = {COLUMN("steps", TR_COUNTED, NULL)};
    assert_no_schema(TR_FIELD_GROUPS(TR_COLUMNS_OF(childless)),
                     "the column \"ops\" of \"test\" has no child columns");
    assert_no_schema(TR_FIELD_GROUPS(TR_COLUMNS_OF(undefined)),
                     "the column \"steps\" of \"test\" has no definition");
    assert_no_schema(TR_FIELD_GROUPS(&rare_fields, &rare_fields),
                     "the column \"steps\" of \"test\" is listed twice");
}

RUN_TESTS(cmocka_unit_test(a_row_that_fits_is_found_by_key),
          cmocka_unit_test(a_text_swapped_with_a_number_is_refused),
          cmocka_unit_test(each_type_takes_one_kind_of_value),
          cmocka_unit_test(a_row_of_the_wrong_length_is_refused),
          cmocka_unit_test(a_child_with_other_columns_is_refused),
          cmocka_unit_test(fields_and_keys_are_checked),
          cmocka_unit_test(the_schema_follows_the_columns),
          cmocka_unit_test(the_schema_refuses_what_it_cannot_describe))
