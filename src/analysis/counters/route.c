/* Where to look next, and whether more threads would help. */
#include "tracer/analysis/diagnosis.h"

static struct tr_rule_test at_least(double value, double threshold) {
    return (struct tr_rule_test){value, threshold, value >= threshold};
}

static struct tr_rule_test under(double value, double threshold) {
    return (struct tr_rule_test){value, threshold, value < threshold};
}

static enum tr_thread_verdict judge_threads(const struct tr_counter_thresholds *thresholds,
                                            const struct tr_kernel_diagnosis *kernel) {
    const double *values = kernel->figures.values;
    int stage = tr_stall_stage(kernel->leading_stall);
    if (stage == 2)
        return TR_THREADS_WOULD_WORSEN;
    if (!tr_known(values[TR_Q_OF_CAP]))
        return TR_NO_THREAD_VERDICT;
    /* Occupancy alone never proves saturation. */
    bool is_full = values[TR_Q_OF_CAP] > thresholds->high_occupancy &&
                   (stage || tr_known(values[TR_Q_OCCUPANCY_CAP]));
    if (is_full || kernel->held_by_local_memory)
        return TR_OCCUPANCY_SATURATED;
    /* A larger grid adds nothing once it is more than the device can hold. */
    return values[TR_Q_LAUNCH_WAVES] >= 1 ? TR_NO_THREAD_VERDICT
           : stage                        ? TR_ADD_THREADS_HELPS
                                          : TR_NEED_STALLS_FIRST;
}

const char *tr_route_of(enum tr_rule rule) {
    return rule <= TR_RULE_ROOFLINE    ? "at_roof"
           : rule <= TR_RULE_OCCUPANCY ? "occupancy"
           : rule <= TR_RULE_NO_ROOF   ? "stall"
           : rule == TR_RULE_COISSUE   ? "coissue"
                                       : "none";
}

/* The compute units include the matrix pipe and the loads, which say more. */
static bool is_explained(const struct tr_kernel_diagnosis *kernel, unsigned unit, double least) {
    const struct tr_rule_test *tests = kernel->tests;
    double loads = kernel->figures.values[TR_Q_PIPE_BUSY + TR_SEND_PIPE];
    return unit == TR_RULE_COMPUTE && (tests[TR_RULE_MATRIX_PIPE].value >= least ||
                                       (kernel->kernel->vendor == TR_NVIDIA &&
                                        tests[TR_RULE_L1].value >= least && !(loads < least)));
}

enum tr_rule tr_fullest_unit(const struct tr_kernel_diagnosis *kernel, double least,
                             enum tr_rule except) {
    const struct tr_rule_test *tests = kernel->tests;
    enum tr_rule fullest = TR_RULES;
    for (unsigned unit = 0; unit < TR_UNITS; unit++) {
        if (unit != except && tests[unit].value >= least && !is_explained(kernel, unit, least) &&
            (fullest == TR_RULES || tests[unit].value > tests[fullest].value))
            fullest = (enum tr_rule)unit;
    }
    return fullest;
}

/* Many of NVIDIA's shares are of the cycles in which a core has work, and a small grid leaves most
 * cores without. `whole` is of all cycles, and of the busiest unit of that kind. */
static double of_device(const struct tr_kernel_diagnosis *kernel, unsigned quantity, double whole) {
    const char *source = kernel->figures.sources[quantity];
    double value = kernel->figures.values[quantity],
           covered =
               tr_ratio((double)kernel->kernel->shape.groups, kernel->figures.values[TR_Q_CORES]);
    if (kernel->kernel->vendor != TR_NVIDIA || !source || strstr(source, "_elapsed"))
        return value;
    return tr_known(whole) ? fmin(value, whole) : covered > 0 ? value * fmin(covered, 1) : value;
}

static double compute_share(const struct tr_kernel_diagnosis *kernel) {
    double fullest = NAN;
    for (unsigned pipe = 0; pipe < TR_SEND_PIPE; pipe++) {
        if (pipe != TR_MATRIX_PIPE)
            fullest = fmax(fullest, of_device(kernel, TR_Q_PIPE_BUSY + pipe, NAN));
    }
    return tr_known_or(kernel->figures.values[TR_Q_COMPUTE_OF_PEAK], fullest);
}

static void test_roofs(double at_roof, struct tr_kernel_diagnosis *kernel) {
    const double *values = kernel->figures.values, *levels = &values[TR_Q_LEVEL_OF_PEAK];
    const double shares[TR_UNITS] = {
        of_device(kernel, TR_Q_PIPE_BUSY + TR_MATRIX_PIPE, values[TR_Q_COMPUTE_OF_PEAK]),
        levels[TR_DRAM],
        levels[TR_SHARED_CACHE],
        of_device(kernel, TR_Q_LEVEL_OF_PEAK + TR_L1, values[TR_Q_MEMORY_OF_PEAK]),
        kernel->kernel->vendor == TR_AMD ? values[TR_Q_LOCAL_BUSY] : (double)NAN,
        compute_share(kernel)};
    for (size_t unit = 0; unit < TR_UNITS; unit++)
        kernel->tests[unit] = at_least(shares[unit], at_roof);
    bool is_trusted = kernel->roof_verdict && strcmp(kernel->roof_verdict, "above_roof") != 0;
    kernel->tests[TR_RULE_ROOFLINE] =
        at_least(is_trusted ? values[TR_Q_OF_ROOF] : (double)NAN, at_roof);
}

static void test_causes(const struct tr_counter_thresholds *thresholds,
                        struct tr_kernel_diagnosis *kernel) {
    const double *values = kernel->figures.values;
    struct tr_rule_test *tests = kernel->tests;
    double groups = (double)kernel->kernel->shape.groups,
           covered = groups > 0 ? 100 * tr_ratio(groups, values[TR_Q_CORES]) : (double)NAN,
           compute = values[TR_Q_COMPUTE_OF_PEAK], memory = values[TR_Q_MEMORY_OF_PEAK];
    tests[TR_RULE_GRID] = under(covered > 100 ? 100 : covered, thresholds->at_roof);
    tests[TR_RULE_OCCUPANCY] = under(values[TR_Q_OF_CAP], thresholds->low_occupancy);
    tests[TR_RULE_STALL] = at_least(values[TR_Q_STALL_STATE], thresholds->stalled);
    /* Nsight's default set counts no stalls. Where no unit is full, they are what is left. */
    bool infers_stalls = tr_known(compute + memory) && !tr_known(values[TR_Q_STALL_STATE]);
    tests[TR_RULE_NO_ROOF] =
        under(infers_stalls ? fmax(compute, memory) : (double)NAN, thresholds->at_roof);
    tests[TR_RULE_COISSUE] = under(values[TR_Q_COISSUE_SHARE], thresholds->low_coissue);
}

void tr_route_kernel(const struct tr_counter_thresholds *thresholds,
                     struct tr_kernel_diagnosis *kernel) {
    const struct tr_rule_test *tests = kernel->tests;
    test_roofs(thresholds->at_roof, kernel);
    test_causes(thresholds, kernel);
    unsigned rule = TR_UNITS;
    while (rule < TR_RULES && !tests[rule].holds)
        rule++;
    enum tr_rule unit = tr_fullest_unit(kernel, thresholds->at_roof, TR_RULES);
    /* A full pipe that runs alone leaves the others room. */
    if (unit == TR_RULE_COMPUTE && rule == TR_RULE_COISSUE)
        unit = tr_fullest_unit(kernel, thresholds->at_roof, TR_RULE_COMPUTE);
    kernel->fired = unit < TR_RULES ? unit : (enum tr_rule)rule;
    bool is_tested =
        tr_known(tests[TR_RULE_OCCUPANCY].value) && tr_known(tests[TR_RULE_STALL].value);
    kernel->route = kernel->fired < TR_RULES || is_tested ? tr_route_of(kernel->fired) : NULL;
    kernel->threads = judge_threads(thresholds, kernel);
    /* Under a roof, more threads would only queue for the full unit. */
    if (kernel->fired <= TR_RULE_ROOFLINE &&
        (kernel->threads == TR_ADD_THREADS_HELPS || kernel->threads == TR_NEED_STALLS_FIRST))
        kernel->threads = TR_NO_THREAD_VERDICT;
}
