/* Each rule of `counters`, with figures that trigger it and near ones that do not. */
#include "support/unit.h"
#include "tracer/analysis/kernel_findings.h"

enum {
    DRAM_READ = TR_Q_LEVEL_READ + TR_DRAM,
    DRAM_WRITTEN = TR_Q_LEVEL_WRITTEN + TR_DRAM,
    DRAM_BYTES = TR_Q_LEVEL_BYTES + TR_DRAM,
    DRAM_OF_PEAK = TR_Q_LEVEL_OF_PEAK + TR_DRAM,
    CACHE_READ = TR_Q_LEVEL_READ + TR_SHARED_CACHE,
    MATRIX_BUSY = TR_Q_PIPE_BUSY + TR_MATRIX_PIPE
};

/* The command's defaults. */
static const struct tr_counter_thresholds thresholds = {.at_roof = 80,
                                                        .low_occupancy = 50,
                                                        .high_occupancy = 80,
                                                        .stalled = 30,
                                                        .low_coissue = 20,
                                                        .amplification = 1.25};

/* A synthetic kernel. */
struct bench {
    struct tr_counted_kernel counted;
    struct tr_hot_code code;
    struct tr_kernel_diagnosis kernel;
    struct tr_kernel_findings findings;
    double *values;
};

/* Nothing is known of it at first. */
static void start(struct bench *bench) {
    *bench = (struct bench){.kernel = {.kernel = &bench->counted,
                                       .code = &bench->code,
                                       .expected = tr_no_expectation(),
                                       .leading_stall = TR_STALLS},
                            .values = bench->kernel.figures.values};
    tr_clear_figures(&bench->kernel.figures);
}

static size_t count(struct bench *bench) {
    tr_route_kernel(&thresholds, &bench->kernel);
    bench->findings = tr_find_kernel_findings(&thresholds, &bench->kernel);
    return bench->findings.count;
}

/* NULL if the kernel has no such finding. */
static const struct tr_kernel_finding *find(struct bench *bench, enum tr_kernel_finding_code code) {
    for (size_t i = count(bench); i--;) {
        if (bench->findings.items[i].code == code)
            return &bench->findings.items[i];
    }
    return NULL;
}

static struct tr_kernel_finding expect(struct bench *bench, enum tr_kernel_finding_code code,
                                       enum tr_kernel_lever lever, unsigned watched) {
    const struct tr_kernel_finding *found = find(bench, code);
    struct tr_kernel_finding finding = found ? *found : (struct tr_kernel_finding){0};
    assert_int_equal(finding.code, code);
    assert_int_equal(finding.lever, lever);
    assert_int_equal(finding.watched, watched);
    return finding;
}

#define KERNEL_TEST(name)                                                                          \
    static void name##_on(struct bench *bench, double *values);                                    \
    static void name(void **state) {                                                               \
        struct bench bench;                                                                        \
        (void)state;                                                                               \
        start(&bench);                                                                             \
        name##_on(&bench, bench.values);                                                           \
    }                                                                                              \
    static void name##_on(struct bench *bench, double *values)

KERNEL_TEST(unknown_figures_give_no_finding) {
    assert_int_equal(count(bench), 0);
    values[TR_Q_TIME] = 1000;
    assert_int_equal(count(bench), 0);
}

KERNEL_TEST(matrix_roof) {
    values[MATRIX_BUSY] = 59.9;
    assert_int_equal(count(bench), 0);
    values[MATRIX_BUSY] = 79.9;
    assert_int_equal(expect(bench, TR_KF_NEAR_ROOF, TR_KL_LESS_WORK, TR_Q_TIME).unit,
                     TR_RULE_MATRIX_PIPE);
    values[MATRIX_BUSY] = 80;
    assert_true(expect(bench, TR_KF_MATRIX_ROOF, TR_KL_LESS_WORK, TR_Q_TIME).percents[0] == 80);
}

KERNEL_TEST(memory_roof) {
    values[DRAM_OF_PEAK] = 79.9;
    assert_null(find(bench, TR_KF_MEMORY_ROOF));
    values[DRAM_OF_PEAK] = 80;
    assert_true(expect(bench, TR_KF_MEMORY_ROOF, TR_KL_FEWER_BYTES, DRAM_BYTES).percents[0] == 80);
    values[DRAM_READ] = values[DRAM_WRITTEN] = 100;
    expect(bench, TR_KF_MEMORY_ROOF, TR_KL_FEWER_BYTES, DRAM_READ);
    values[DRAM_WRITTEN] = 101;
    expect(bench, TR_KF_MEMORY_ROOF, TR_KL_FEWER_BYTES, DRAM_WRITTEN);
}

KERNEL_TEST(full_pipe) {
    values[TR_Q_PIPE_BUSY + TR_SEND_PIPE] = 99;
    values[TR_Q_PIPE_BUSY + TR_DOUBLE_PIPE] = 79.9;
    assert_int_equal(count(bench), 0);
    values[TR_Q_PIPE_BUSY + TR_DOUBLE_PIPE] = 80;
    assert_int_equal(expect(bench, TR_KF_FULL_PIPE, TR_KL_SINGLE_PRECISION, TR_Q_TIME).pipes[0],
                     TR_DOUBLE_PIPE);
    values[TR_Q_PIPE_BUSY + TR_MATH_PIPE] = 85;
    expect(bench, TR_KF_FULL_PIPE, TR_KL_LESS_MATH, TR_Q_TIME);
    values[TR_Q_PIPE_BUSY + TR_INTEGER_PIPE] = 90;
    expect(bench, TR_KF_FULL_PIPE, TR_KL_LESS_INTEGER_WORK, TR_Q_TIME);
    values[TR_Q_PIPE_BUSY + TR_FLOAT_PIPE] = 95;
    assert_true(expect(bench, TR_KF_FULL_PIPE, TR_KL_LESS_FLOAT_WORK, TR_Q_TIME).percents[0] == 95);
    values[TR_Q_COISSUE_SHARE] = 5;
    assert_null(find(bench, TR_KF_FULL_PIPE));
}

KERNEL_TEST(a_roof_hides_causes_but_not_other_roofs_or_waste) {
    values[TR_Q_STALL_STATE] = 60;
    values[TR_Q_SPILL] = 64;
    assert_non_null(find(bench, TR_KF_UNKNOWN_STALL));
    values[DRAM_OF_PEAK] = values[TR_Q_PIPE_BUSY + TR_FLOAT_PIPE] = 90;
    assert_int_equal(count(bench), 3);
    assert_int_equal(bench->findings.items[0].code, TR_KF_MEMORY_ROOF);
    assert_int_equal(bench->findings.items[1].code, TR_KF_FULL_PIPE);
    assert_int_equal(bench->findings.items[2].code, TR_KF_SPILL);
}

KERNEL_TEST(bank_conflicts) {
    values[TR_Q_LOCAL_BUSY] = 40;
    values[TR_Q_LOCAL_PASSES] = 1000;
    values[TR_Q_BANK_CONFLICTS] = 499;
    assert_int_equal(count(bench), 0);
    values[TR_Q_BANK_CONFLICTS] = 500;
    struct tr_kernel_finding found =
        expect(bench, TR_KF_BANK_CONFLICTS, TR_KL_PAD_ROWS, TR_Q_BANK_CONFLICTS);
    assert_true(found.percents[0] == 20 && found.amounts[0] == 500);
}

KERNEL_TEST(low_occupancy) {
    values[TR_Q_OCCUPANCY] = 24;
    values[TR_Q_OCCUPANCY_CAP] = values[TR_Q_OF_CAP] = 50;
    values[TR_Q_CORES] = 64;
    assert_int_equal(count(bench), 0);
    values[TR_Q_OF_CAP] = 48;
    struct tr_kernel_finding found =
        expect(bench, TR_KF_LOW_OCCUPANCY, TR_KL_STALLS_BEFORE_THREADS, TR_Q_OCCUPANCY);
    assert_true(found.should_rise && found.percents[0] == 24 && found.percents[1] == 50);
    bench->kernel.leading_stall = TR_STALL_SBID;
    bench->counted.shape.groups = 64;
    expect(bench, TR_KF_LOW_OCCUPANCY, TR_KL_MORE_THREADS, TR_Q_OCCUPANCY);
    bench->kernel.held_by_local_memory = true;
    expect(bench, TR_KF_LOW_OCCUPANCY, TR_KL_LESS_LOCAL_MEMORY, TR_Q_OCCUPANCY);
    bench->counted.shape.groups = 51;
    expect(bench, TR_KF_SMALL_GRID, TR_KL_GROUP_FOR_EACH_CORE, TR_Q_TIME);
    assert_null(find(bench, TR_KF_LOW_OCCUPANCY));
    bench->counted.shape.groups = 64;
    bench->kernel.leading_stall = TR_STALL_SEND;
    assert_null(find(bench, TR_KF_LOW_OCCUPANCY));
}

KERNEL_TEST(unknown_stall) {
    values[TR_Q_STALL_STATE] = 29.9;
    assert_int_equal(count(bench), 0);
    values[TR_Q_STALL_STATE] = 30;
    assert_true(expect(bench, TR_KF_UNKNOWN_STALL, TR_KL_COLLECT_STALLS, TR_Q_ACTIVE).should_rise);
    bench->kernel.figures.sources[TR_Q_STALLED] = "XVE_STALL";
    assert_false(
        expect(bench, TR_KF_UNKNOWN_STALL, TR_KL_COLLECT_STALLS, TR_Q_STALLED).should_rise);
    bench->kernel.leading_stall = TR_STALL_SYNC;
    assert_null(find(bench, TR_KF_UNKNOWN_STALL));
}

KERNEL_TEST(stall) {
    const unsigned sbid = TR_Q_STALL + TR_STALL_SBID;
    bench->kernel.leading_stall = TR_STALL_SBID;
    values[sbid] = 30;
    values[TR_Q_STALL_TOTAL] = 40;
    assert_true(expect(bench, TR_KF_STALL, TR_KL_CURE_STALL, sbid).percents[0] == 75);
    values[TR_Q_STALL_STATE] = 29.9;
    assert_int_equal(count(bench), 0);
    values[TR_Q_STALL_STATE] = 35;
    values[TR_Q_OF_CAP] = 60;
    bench->kernel.stalls_overlap = true;
    struct tr_kernel_finding found = expect(bench, TR_KF_STALL, TR_KL_CURE_OR_HIDE_STALL, sbid);
    assert_true(found.percents[0] == 30 && found.percents[1] == 35);
    bench->kernel.leading_stall = TR_STALL_SYNC;
    expect(bench, TR_KF_STALL, TR_KL_CURE_STALL, TR_Q_STALL + TR_STALL_SYNC);
    bench->kernel.leading_stall = TR_STALL_SEND;
    expect(bench, TR_KF_STALL, TR_KL_CURE_STALL_WITHOUT_THREADS, TR_Q_STALL + TR_STALL_SEND);
}

KERNEL_TEST(only_a_scoreboard_stall_names_a_load) {
    struct tr_instruction load = {.kind = TR_LOAD}, use = {0};
    struct tr_hot_ip ip = {.instruction = &use, .producers = {&load}};
    bench->code.hottest[TR_STALL_SBID][0] = bench->code.hottest[TR_STALL_DIST][0] = &ip;
    values[TR_Q_STALL_STATE] = 50;
    bench->kernel.leading_stall = TR_STALL_SBID;
    struct tr_kernel_finding found =
        expect(bench, TR_KF_STALL, TR_KL_CURE_STALL, TR_Q_STALL + TR_STALL_SBID);
    assert_true(found.instruction == &use && found.awaited_load == &load);
    bench->kernel.leading_stall = TR_STALL_DIST;
    found = expect(bench, TR_KF_STALL, TR_KL_CURE_STALL, TR_Q_STALL + TR_STALL_DIST);
    assert_true(found.instruction == &use && !found.awaited_load);
}

KERNEL_TEST(main_loop_waits) {
    bench->kernel.leading_stall = TR_STALL_SBID;
    values[TR_Q_LOOP_WAIT_SHARE] = 49.9;
    assert_null(find(bench, TR_KF_MAIN_LOOP_WAITS));
    values[TR_Q_LOOP_WAIT_SHARE] = 50;
    assert_true(expect(bench, TR_KF_MAIN_LOOP_WAITS, TR_KL_PREFETCH_TILE, MATRIX_BUSY).should_rise);
    values[TR_Q_STALL_STATE] = 29.9;
    assert_int_equal(count(bench), 0);
}

KERNEL_TEST(low_coissue) {
    double *busy = &values[TR_Q_PIPE_BUSY];
    values[TR_Q_COISSUE_SHARE] = 20;
    assert_int_equal(count(bench), 0);
    values[TR_Q_COISSUE_SHARE] = 19.9;
    busy[TR_FLOAT_PIPE] = 40;
    assert_false(tr_known(
        expect(bench, TR_KF_LOW_COISSUE, TR_KL_INTERLEAVE, TR_Q_MULTIPLE_PIPES).percents[1]));
    busy[TR_INTEGER_PIPE] = 30;
    expect(bench, TR_KF_LOW_COISSUE, TR_KL_WORK_BESIDE_FLOAT, TR_Q_MULTIPLE_PIPES);
    busy[TR_MATH_PIPE] = 15;
    struct tr_kernel_finding found =
        expect(bench, TR_KF_LOW_COISSUE, TR_KL_WORK_BESIDE_INTEGER, TR_Q_MULTIPLE_PIPES);
    assert_true(found.percents[1] == 45 && found.percents[2] == 40 && !found.has_caveat);
    busy[TR_MATRIX_PIPE] = 50;
    bench->kernel.coissue_is_estimate = true;
    assert_true(
        expect(bench, TR_KF_LOW_COISSUE, TR_KL_WORK_BESIDE_MATRIX, TR_Q_PIPE_PAIRS).has_caveat);
}

KERNEL_TEST(read_amplification) {
    bench->kernel.expected.read = 1000;
    values[DRAM_READ] = 1250;
    assert_int_equal(count(bench), 0);
    values[DRAM_READ] = 1251;
    struct tr_kernel_finding found =
        expect(bench, TR_KF_READ_AMPLIFICATION, TR_KL_READ_CONTIGUOUSLY, DRAM_READ);
    assert_true(found.amounts[0] == 1251 && found.amounts[1] == 1000 && !found.has_caveat);
    bench->kernel.expected.cost.rows = 8;
    values[MATRIX_BUSY] = 90;
    assert_true(expect(bench, TR_KF_READ_AMPLIFICATION, TR_KL_LARGER_TILES, DRAM_READ).has_caveat);
}

KERNEL_TEST(write_amplification) {
    bench->kernel.expected.written = 1000;
    values[DRAM_WRITTEN] = 1250;
    assert_int_equal(count(bench), 0);
    values[DRAM_WRITTEN] = 1251;
    expect(bench, TR_KF_WRITE_AMPLIFICATION, TR_KL_WRITE_WHOLE_LINES, DRAM_WRITTEN);
}

KERNEL_TEST(amplification) {
    bench->kernel.expected.cost.bytes = 1000;
    values[DRAM_BYTES] = 1250;
    assert_int_equal(count(bench), 0);
    values[DRAM_BYTES] = 1251;
    expect(bench, TR_KF_AMPLIFICATION, TR_KL_ACCESS_CONTIGUOUSLY, DRAM_BYTES);
    bench->kernel.expected.read = values[DRAM_READ] = 500;
    assert_int_equal(count(bench), 0);
}

KERNEL_TEST(cache_amplification) {
    bench->kernel.expected.read = 1000;
    values[CACHE_READ] = 1250;
    assert_int_equal(count(bench), 0);
    values[CACHE_READ] = 1251;
    expect(bench, TR_KF_CACHE_AMPLIFICATION, TR_KL_KEEP_DATA_CLOSE, CACHE_READ);
    bench->kernel.expected.cost.rows = 8;
    assert_int_equal(count(bench), 0);
}

KERNEL_TEST(spill) {
    values[TR_Q_SPILL] = 0;
    assert_int_equal(count(bench), 0);
    values[TR_Q_SPILL] = 4;
    assert_true(expect(bench, TR_KF_SPILL, TR_KL_FEWER_REGISTERS, TR_Q_SPILL).amounts[0] == 4);
}

KERNEL_TEST(scratch) {
    values[TR_Q_PRIVATE_MEMORY] = 16;
    assert_int_equal(count(bench), 0);
    bench->counted.vendor = TR_AMD;
    assert_true(
        expect(bench, TR_KF_SCRATCH, TR_KL_NO_PRIVATE_ARRAYS, TR_Q_PRIVATE_MEMORY).amounts[0] ==
        16);
    values[TR_Q_PRIVATE_MEMORY] = 0;
    assert_int_equal(count(bench), 0);
}

KERNEL_TEST(tile_waste) {
    values[TR_Q_TILE_EFFICIENCY] = 80;
    assert_int_equal(count(bench), 0);
    values[TR_Q_TILE_EFFICIENCY] = 79;
    assert_true(expect(bench, TR_KF_TILE_WASTE, TR_KL_DIVIDING_TILE, TR_Q_TIME).percents[0] == 79);
}

KERNEL_TEST(wave_waste) {
    values[TR_Q_WAVE_EFFICIENCY] = 80;
    assert_int_equal(count(bench), 0);
    values[TR_Q_WAVE_EFFICIENCY] = 79;
    values[TR_Q_TILES] = 79;
    values[TR_Q_CORES] = 50;
    struct tr_kernel_finding found = expect(bench, TR_KF_WAVE_WASTE, TR_KL_FILL_WAVES, TR_Q_TIME);
    assert_true(found.percents[0] == 79 && found.amounts[0] == 79 && found.amounts[1] == 50);
}

KERNEL_TEST(a_check_needs_more_than_noise_in_the_same_counter) {
    struct tr_kernel_finding finding = {.watched = TR_Q_STALL + TR_STALL_SBID};
    struct bench after;
    start(&after);
    values[finding.watched] = 100;
    assert_false(tr_check_kernel_finding(&finding, &bench->kernel, &after.kernel).is_known);
    after.values[finding.watched] = 98;
    struct tr_finding_check check =
        tr_check_kernel_finding(&finding, &bench->kernel, &after.kernel);
    assert_true(check.is_known && !check.moved);
    after.values[finding.watched] = 97;
    assert_true(tr_check_kernel_finding(&finding, &bench->kernel, &after.kernel).moved);
    finding.should_rise = true;
    assert_false(tr_check_kernel_finding(&finding, &bench->kernel, &after.kernel).moved);
    bench->kernel.figures.sources[finding.watched] = "samples";
    after.kernel.figures.sources[finding.watched] = "a share of time";
    assert_false(tr_check_kernel_finding(&finding, &bench->kernel, &after.kernel).is_known);
}

RUN_TESTS(cmocka_unit_test(unknown_figures_give_no_finding), cmocka_unit_test(matrix_roof),
          cmocka_unit_test(memory_roof), cmocka_unit_test(full_pipe),
          cmocka_unit_test(a_roof_hides_causes_but_not_other_roofs_or_waste),
          cmocka_unit_test(bank_conflicts), cmocka_unit_test(low_occupancy),
          cmocka_unit_test(unknown_stall), cmocka_unit_test(stall),
          cmocka_unit_test(only_a_scoreboard_stall_names_a_load), cmocka_unit_test(main_loop_waits),
          cmocka_unit_test(low_coissue), cmocka_unit_test(read_amplification),
          cmocka_unit_test(write_amplification), cmocka_unit_test(amplification),
          cmocka_unit_test(cache_amplification), cmocka_unit_test(spill), cmocka_unit_test(scratch),
          cmocka_unit_test(tile_waste), cmocka_unit_test(wave_waste),
          cmocka_unit_test(a_check_needs_more_than_noise_in_the_same_counter))
