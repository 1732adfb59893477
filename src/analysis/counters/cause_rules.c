/* Rules that say why a kernel stays under its roofs. */
#include "rules.h"

enum {
    CONFLICTS_PERCENT = 20,
    LOOP_WAITS_PERCENT = 50
};

/* Figures: the share of time that conflicts take, and their number. NVIDIA's L1 holds the local
 * memory, and stands in for it. Under another unit's roof, conflicts cost no time. */
struct tr_kernel_finding tr_rule_bank_conflicts(struct tr_kernel_case of) {
    const struct tr_rule_test *tests = of.kernel->tests;
    double conflicts = of.values[TR_Q_BANK_CONFLICTS],
           busy = tr_known_or(of.values[TR_Q_LOCAL_BUSY], of.kernel->kernel->vendor == TR_NVIDIA
                                                              ? tests[TR_RULE_L1].value
                                                              : (double)NAN),
           share = busy * tr_ratio(conflicts, of.values[TR_Q_LOCAL_PASSES]);
    bool matters = of.kernel->fired > TR_RULE_ROOFLINE || tests[TR_RULE_L1].holds ||
                   tests[TR_RULE_LOCAL_MEMORY].holds;
    if (matters && share >= CONFLICTS_PERCENT)
        return (struct tr_kernel_finding){TR_KF_BANK_CONFLICTS, TR_KL_PAD_ROWS, TR_Q_BANK_CONFLICTS,
                                          .percents = {share}, .amounts = {conflicts}};
    return TR_NOTHING_FOUND;
}

/* Figures: the occupancy and its cap. NVIDIA's cap holds every limit of a core, so with a grid
 * that is large enough, only uneven work is left. */
struct tr_kernel_finding tr_rule_low_occupancy(struct tr_kernel_case of) {
    enum tr_thread_verdict threads = of.kernel->threads;
    if (!of.kernel->tests[TR_RULE_OCCUPANCY].holds || threads == TR_THREADS_WOULD_WORSEN ||
        tr_rule_small_grid(of).code || tr_is_too_short(of))
        return TR_NOTHING_FOUND;
    enum tr_kernel_lever of_large_grid =
        of.kernel->kernel->vendor == TR_NVIDIA ? TR_KL_EVEN_GROUPS : TR_KL_LONGER_THREADS;
    enum tr_kernel_lever lever = of.values[TR_Q_LAUNCH_WAVES] >= 1   ? of_large_grid
                                 : threads == TR_ADD_THREADS_HELPS   ? TR_KL_MORE_THREADS
                                 : threads == TR_OCCUPANCY_SATURATED ? TR_KL_LESS_LOCAL_MEMORY
                                                                     : TR_KL_STALLS_BEFORE_THREADS;
    return (struct tr_kernel_finding){
        TR_KF_LOW_OCCUPANCY, lever, TR_Q_OCCUPANCY, .should_rise = true,
        .percents = {of.values[TR_Q_OCCUPANCY], of.values[TR_Q_OCCUPANCY_CAP]}};
}

/* A stall of unknown cause adds nothing to a finding that explains it. */
static bool has_known_cause(struct tr_kernel_case of) {
    return tr_rule_small_grid(of).code || tr_is_too_short(of) || tr_rule_near_roof(of).code ||
           tr_rule_uncoalesced(of).code;
}

/* Figure: how full the fullest unit is. */
struct tr_kernel_finding tr_rule_latency(struct tr_kernel_case of) {
    enum tr_rule unit = tr_fullest_unit(of.kernel, 0, TR_RULES);
    bool knows_all_units =
        tr_known(of.values[TR_Q_COMPUTE_OF_PEAK] + of.values[TR_Q_MEMORY_OF_PEAK]);
    if (!knows_all_units || of.kernel->leading_stall != TR_STALLS || has_known_cause(of) ||
        !(of.kernel->tests[TR_RULE_STALL].holds || of.kernel->tests[TR_RULE_NO_ROOF].holds))
        return TR_NOTHING_FOUND;
    return (struct tr_kernel_finding){TR_KF_LATENCY, TR_KL_HIDE_LATENCY, TR_Q_TIME, .unit = unit,
                                      .percents = {of.kernel->tests[unit].value}};
}

/* Figure: the share of time that is stalled. */
struct tr_kernel_finding tr_rule_unknown_stall(struct tr_kernel_case of) {
    if (!of.kernel->tests[TR_RULE_STALL].holds || of.kernel->leading_stall != TR_STALLS ||
        has_known_cause(of) || tr_rule_latency(of).code)
        return TR_NOTHING_FOUND;
    bool is_counted = of.kernel->figures.sources[TR_Q_STALLED];
    return (struct tr_kernel_finding){
        TR_KF_UNKNOWN_STALL, TR_KL_COLLECT_STALLS, is_counted ? TR_Q_STALLED : TR_Q_ACTIVE,
        .should_rise = !is_counted, .percents = {of.values[TR_Q_STALL_STATE]}};
}

/* Samples alone do not tell how much of the time is stalled, so their leading class counts.
 * AMD's waits are of single waves, and go on while others issue. */
static bool has_stall_to_cure(struct tr_kernel_case of) {
    return of.kernel->leading_stall != TR_STALLS &&
           (of.kernel->tests[TR_RULE_STALL].holds ||
            (!tr_known(of.values[TR_Q_STALL_STATE]) && of.kernel->kernel->vendor != TR_AMD));
}

static void place_stall(const struct tr_hot_code *code, struct tr_kernel_finding *finding) {
    const struct tr_hot_ip *hottest = code->hottest[finding->stall][0];
    hottest = hottest ? hottest : code->ips.items;
    if (!hottest)
        return;
    const struct tr_instruction *producer = hottest->producers[0];
    finding->instruction = hottest->instruction;
    if (finding->stall == TR_STALL_SBID && producer && producer->kind == TR_LOAD)
        finding->awaited_load = producer;
}

/* Figures: the class's share, which is of the time if classes overlap and else of all stalls, and
 * the share of time that is stalled. */
struct tr_kernel_finding tr_rule_stall(struct tr_kernel_case of) {
    if (!has_stall_to_cure(of))
        return TR_NOTHING_FOUND;
    enum tr_stall stall = of.kernel->leading_stall;
    double value = of.values[TR_Q_STALL + stall],
           share = of.kernel->leading_reason   ? of.values[TR_Q_REASON_SHARE]
                   : of.kernel->stalls_overlap ? value
                                               : 100 * value / of.values[TR_Q_STALL_TOTAL];
    bool threads_hide_it = of.kernel->threads == TR_ADD_THREADS_HELPS && stall <= TR_STALL_DIST;
    enum tr_kernel_lever lever = threads_hide_it              ? TR_KL_CURE_OR_HIDE_STALL
                                 : tr_stall_stage(stall) == 2 ? TR_KL_CURE_STALL_WITHOUT_THREADS
                                                              : TR_KL_CURE_STALL;
    struct tr_kernel_finding finding = {TR_KF_STALL, lever, TR_Q_STALL + stall, .stall = stall,
                                        .percents = {share, of.values[TR_Q_STALL_STATE]}};
    place_stall(of.kernel->code, &finding);
    return finding;
}

/* Figure: the loop's waits, as a share of all stalls. */
struct tr_kernel_finding tr_rule_main_loop_waits(struct tr_kernel_case of) {
    double share = of.values[TR_Q_LOOP_WAIT_SHARE];
    if (has_stall_to_cure(of) && share >= LOOP_WAITS_PERCENT)
        return (struct tr_kernel_finding){TR_KF_MAIN_LOOP_WAITS, TR_KL_PREFETCH_TILE,
                                          TR_Q_PIPE_BUSY + TR_MATRIX_PIPE, .should_rise = true,
                                          .percents = {share}};
    return TR_NOTHING_FOUND;
}

/* Figures: the share of co-issue, then how busy the busiest pipe and another are, if both are
 * known. The caveat is that the share is an estimate. */
struct tr_kernel_finding tr_rule_low_coissue(struct tr_kernel_case of) {
    static const enum tr_kernel_lever levers[] = {[TR_FLOAT_PIPE] = TR_KL_WORK_BESIDE_FLOAT,
                                                  [TR_INTEGER_PIPE] = TR_KL_WORK_BESIDE_INTEGER,
                                                  [TR_MATRIX_PIPE] = TR_KL_WORK_BESIDE_MATRIX};
    if (of.kernel->fired != TR_RULE_COISSUE)
        return TR_NOTHING_FOUND;
    const double *busy = &of.values[TR_Q_PIPE_BUSY];
    /* Extended math runs on the integer pipe, whose counter leaves it out. */
    const double loads[] = {busy[TR_FLOAT_PIPE],
                            busy[TR_INTEGER_PIPE] + tr_known_or(busy[TR_MATH_PIPE], 0),
                            busy[TR_MATRIX_PIPE]};
    enum tr_pipe most = TR_FLOAT_PIPE;
    for (unsigned pipe = 1; pipe < TR_COUNT(loads); pipe++)
        most = loads[pipe] > tr_known_or(loads[most], -1) ? (enum tr_pipe)pipe : most;
    enum tr_pipe other = most == TR_FLOAT_PIPE ? TR_INTEGER_PIPE : TR_FLOAT_PIPE;
    bool knows_both = tr_known(loads[most] + loads[other]),
         is_estimate = of.kernel->coissue_is_estimate;
    return (struct tr_kernel_finding){TR_KF_LOW_COISSUE,
                                      knows_both ? levers[most] : TR_KL_INTERLEAVE,
                                      is_estimate ? TR_Q_PIPE_PAIRS : TR_Q_MULTIPLE_PIPES,
                                      .should_rise = true,
                                      .pipes = {most, other},
                                      .percents = {of.values[TR_Q_COISSUE_SHARE],
                                                   knows_both ? loads[most] : (double)NAN,
                                                   loads[other]},
                                      .has_caveat = is_estimate};
}
