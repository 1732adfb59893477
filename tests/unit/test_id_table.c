#include "support/unit.h"
#include "tracer/base/id_table.h"

/* Steps of 7 through 100 places visit each once, in no order. Each id comes twice. */
TEST(the_first_value_of_an_id_is_found_from_any_other) {
    for (int64_t spacing = 1; spacing <= 3; spacing += 2) {
        struct tr_id_table table = {0};
        assert_int_equal(tr_id_table_find(&table, 0, -1), -1);
        for (int64_t i = 0; i < 200; i++)
            tr_id_table_add(&table, (i * 7 % 100 - 50) * spacing, i);
        for (int64_t turn = 0; turn < 500; turn++) {
            int64_t i = turn * turn % 100, id = (i * 7 % 100 - 50) * spacing;
            assert_int_equal(tr_id_table_find(&table, id, -1), i);
            assert_int_equal(tr_id_table_find(&table, turn % 2 ? INT64_MIN : 50 * spacing, -1), -1);
        }
        assert_true(tr_id_table_free(&table));
    }
}

RUN_TESTS(cmocka_unit_test(the_first_value_of_an_id_is_found_from_any_other))
