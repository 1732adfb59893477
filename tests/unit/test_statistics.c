#include "support/unit.h"
#include "tracer/base/statistics.h"

#include <math.h>

/* From the usual printed table of Student's t. */
static void student_agrees_with_the_table(void **state) {
    static const struct {
        double chance;
        size_t freedom;
        double value;
    } rows[] = {{0.005, 1, 63.657},
                {0.005, 2, 9.925},
                {0.025, 5, 2.571},
                {0.001, 10, 4.144},
                {0.05, 29, 1.699}};
    (void)state;
    for (size_t i = 0; i < TR_COUNT(rows); i++)
        assert_true(fabs(tr_student_threshold(rows[i].chance, rows[i].freedom) - rows[i].value) <
                    0.001);
}

static void binomial_tails_are_counted(void **state) {
    (void)state;
    assert_true(fabs(tr_binomial_tail(8, 10, 0.5) - (45 + 10 + 1) / 1024.0) < 1e-12);
    assert_true(fabs(tr_binomial_tail(2, 3, 0.25) - (9 + 1) / 64.0) < 1e-12);
    assert_true(tr_binomial_tail(0, 3, 0.25) == 1 && tr_binomial_tail(4, 3, 0.25) == 0);
}

/* Steps of 7 through 60 places visit each once, so sorted, place i holds i / repeats. */
static void selection_finds_each_rank(void **state) {
    enum {
        COUNT = 60
    };
    (void)state;
    for (size_t repeats = 1; repeats <= COUNT; repeats *= 3) {
        for (size_t rank = 0; rank < COUNT; rank++) {
            double reals[COUNT];
            int64_t integers[COUNT], expected = (int64_t)(rank / repeats);
            for (size_t i = 0; i < COUNT; i++) {
                integers[i] = (int64_t)(i * 7 % COUNT / repeats);
                reals[i] = (double)integers[i];
            }
            assert_int_equal(tr_select_integer(integers, COUNT, rank), expected);
            assert_true(tr_select_real(reals, COUNT, rank) == (double)expected);
            for (size_t i = 0; i < COUNT; i++)
                assert_true(i < rank ? reals[i] <= reals[rank] : reals[i] >= reals[rank]);
        }
    }
    assert_true(tr_median_of_reals((double[]){4, -1, 9, 2}, 4) == 3);
    assert_true(tr_median_of_reals((double[]){4, -1, 9}, 3) == 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(selection_finds_each_rank),
                                       cmocka_unit_test(student_agrees_with_the_table),
                                       cmocka_unit_test(binomial_tails_are_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
