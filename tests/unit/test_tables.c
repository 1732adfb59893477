#include "support/loading.h"
#include "support/unit.h"
#include "tracer/model/tables.h"

#include <stdio.h>

static size_t storage_size(enum tr_storage type) {
    return type == TR_STORED_BOOL        ? sizeof(bool)
           : type == TR_STORED_DIRECTION ? sizeof(uint8_t)
           : type == TR_STORED_INT64     ? sizeof(int64_t)
                                         : sizeof(uint32_t);
}

/* `members` has all bits set in the row's members, and none in its padding. */
static void assert_covers(const struct tr_model_table *table, const char *name, const void *members,
                          size_t size) {
    unsigned char described[256] = {0};
    assert_string_equal(table->name, name);
    assert_int_equal(table->row_size, size);
    assert_true(size <= sizeof described);
    for (const struct tr_model_column *column = table->columns; column->name; column++) {
        for (size_t i = 0; i < storage_size(column->type); i++)
            described[column->offset + i] += 0xff;
        for (const struct tr_model_column *other = table->columns; other < column; other++)
            assert_string_not_equal(other->name, column->name);
    }
    assert_memory_equal(described, members, size);
}

#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(row) __builtin_clear_padding(row)
#else
#define CLEAR_PADDING(row) skip() /* only gcc tells members from padding */
#endif

#define ASSERT_COVERS(table, member)                                                               \
    do {                                                                                           \
        __typeof__(*((struct tr_trace *)NULL)->member.items) row;                                  \
        memset(&row, 0xff, sizeof row);                                                            \
        CLEAR_PADDING(&row);                                                                       \
        assert_covers(table, #member, &row, sizeof row);                                           \
    } while (0)

TEST(columns_cover_each_member_of_a_row_once) {
    const struct tr_model_table *table = tr_model_tables;
    ASSERT_COVERS(table++, ops);
    ASSERT_COVERS(table++, launches);
    ASSERT_COVERS(table++, work);
    ASSERT_COVERS(table++, annotations);
    ASSERT_COVERS(table++, frames);
    ASSERT_COVERS(table++, op_notes);
    ASSERT_COVERS(table++, op_costs);
    ASSERT_COVERS(table++, triton_kernels);
    ASSERT_COVERS(table++, allocations);
    ASSERT_COVERS(table++, counted_ranges);
    ASSERT_COVERS(table++, comms);
    ASSERT_COVERS(table++, event_waits);
    ASSERT_COVERS(table++, overheads);
    ASSERT_COVERS(table++, slices);
    ASSERT_COVERS(table++, devices);
    ASSERT_COVERS(table++, versions);
    ASSERT_COVERS(table++, processes);
    assert_null(table->name);
}

static uint32_t numbered_text(struct tr_trace *trace, int64_t number) {
    char text[32];
    snprintf(text, sizeof text, "text %d", (int)number);
    return tr_pool_intern(&trace->strings, tr_str_of(text));
}

/* A value that depends on `number`. A reference names the row that is being added. */
static int64_t value_for(struct tr_trace *trace, enum tr_storage type, int64_t number, size_t row) {
    struct tr_thread thread = {number, number};
    switch (type) {
    case TR_STORED_BOOL:
    case TR_STORED_WORK_KIND:
    case TR_STORED_DIRECTION:
        return 1;
    case TR_STORED_TEXT:
        return numbered_text(trace, number);
    case TR_STORED_THREAD:
        return tr_pool_intern_key(&trace->threads, &thread, sizeof thread);
    case TR_STORED_CONFIG:
        return tr_intern_config(
            trace, (struct tr_launch_config){
                       numbered_text(trace, number), numbered_text(trace, -number),
                       numbered_text(trace, 1000 * number), numbered_text(trace, 7 * number)});
    case TR_STORED_ROW:
        return number / 1000 % 2 ? (int64_t)row : TR_NONE;
    default:
        return number;
    }
}

/* Adds a row to every table, with a value of its own in each cell. */
static void add_rows(struct tr_trace *trace, int64_t seed) {
    int64_t number = 1000 * seed;
    for (const struct tr_model_table *table = tr_model_tables; table->name; table++) {
        struct tr_model_rows *rows = tr_model_rows_at(trace, table->offset);
        rows->capacity = rows->count + 1;
        char *items = realloc(rows->items, rows->capacity * table->row_size);
        assert_non_null(items);
        rows->items = items;
        for (const struct tr_model_column *column = table->columns; column->name; column++) {
            int64_t value = value_for(trace, column->type, ++number, rows->count);
            memcpy(items + rows->count * table->row_size + column->offset, &value,
                   storage_size(column->type));
        }
        rows->count++;
    }
}

TEST(joined_parts_equal_a_trace_that_was_filled_at_once) {
    struct tr_trace expected = {.format = "any"}, whole = {.format = "any"}, part = {0};
    struct tr_translation translation = {0};
    struct tr_buf want = {0}, got = {0};
    for (int64_t seed = 1; seed <= 7; seed++) {
        add_rows(&expected, seed);
        add_rows(seed == 1 ? &whole : &part, seed);
        if (seed % 2) {
            assert_true(tr_trace_append_rows(&whole, &part, &translation));
            tr_trace_clear_rows(&part);
        }
    }
    describe_trace(&expected, &want);
    describe_trace(&whole, &got);
    tr_buf_pad(&want, 1);
    tr_buf_pad(&got, 1);
    assert_int_equal(whole.comms.count, 7);
    assert_int_equal(whole.op_notes.items[4].op, 4);
    assert_string_equal(got.items, want.items);
    tr_buf_free(&want);
    tr_buf_free(&got);
    tr_translation_free(&translation);
    tr_trace_free(&expected);
    tr_trace_free(&whole);
    tr_trace_free(&part);
}

/* What `analyze` does not need costs it no row. */
static void optional_events_are_loaded_only_on_request(void **unused) {
    static const char text[] =
        "[{\"ph\": \"i\", \"cat\": \"cpu_instant_event\", \"name\": \"[memory]\", \"ts\": 1, "
        "\"args\": {\"Bytes\": 8}},"
        "{\"ph\": \"X\", \"cat\": \"overhead\", \"name\": \"Buffer Flush\", \"ts\": 2, \"dur\": 1},"
        "{\"ph\": \"X\", \"cat\": \"cuda_sync\", \"name\": \"Stream Wait Event\", \"ts\": 3, "
        "\"dur\": 1, \"args\": {\"wait_on_cuda_event_record_corr_id\": 4}}]";
    struct tr_load_options options = plain_options();
    struct tr_error error = {0};
    struct tr_trace trace;
    (void)unused;
    for (options.needs = 0; options.needs <= TR_NEED_HOST; options.needs += TR_NEED_HOST) {
        assert_true(load_text(tr_str_of(text), &options, &trace, &error));
        assert_int_equal(trace.events, 3);
        assert_int_equal(tr_trace_row_count(&trace), options.needs ? 2 : 0);
        tr_trace_free(&trace);
    }
}

RUN_TESTS(cmocka_unit_test(optional_events_are_loaded_only_on_request),
          cmocka_unit_test(columns_cover_each_member_of_a_row_once),
          cmocka_unit_test(joined_parts_equal_a_trace_that_was_filled_at_once))
