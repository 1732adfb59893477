#include "support/unit.h"
#include "tracer/analysis/diagnosis.h"

#include <stdio.h>

enum {
    SHAPES = 20000,
    ROUNDS = 300
};

/* One kernel at many launch shapes. They are listed by time, so in either order. */
static void fill(struct tr_diagnosis *diagnosis, bool first_is_longest) {
    assert_non_null(tr_add_counter_file(&diagnosis->counters, "counters.txt"));
    for (int i = 1; i <= SHAPES; i++) {
        char suffix[16];
        snprintf(suffix, sizeof suffix, "%d", i);
        struct tr_suffixed_name name = {.name = TR_STR("k"), .suffix = tr_str_of(suffix)};
        tr_add_calls(&diagnosis->counters, tr_counted_kernel(&diagnosis->counters, TR_INTEL, &name),
                     1, first_is_longest ? SHAPES + 1 - i : i);
    }
    assert_true(tr_list_counted_kernels(diagnosis));
}

/* A search through the baseline would take 60 billion steps here. */
static void each_shape_finds_its_own_without_a_search(void **state) {
    struct tr_diagnosis own = {0}, baseline = {0};
    (void)state;
    fill(&own, true);
    fill(&baseline, false);
    for (size_t i = 0; i < (size_t)SHAPES * ROUNDS; i++)
        assert_ptr_equal(tr_counterpart(&baseline, &own, &own.kernels.items[i % SHAPES]),
                         &baseline.kernels.items[SHAPES - 1 - i % SHAPES]);
    tr_diagnosis_free(&own);
    tr_diagnosis_free(&baseline);
}

RUN_TESTS(cmocka_unit_test(each_shape_finds_its_own_without_a_search))
