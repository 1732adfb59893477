/* Rules that find a unit used up, or nearly. Their percent is how much of it is used. */
#include "rules.h"

enum {
    NEAR_PERCENT = 60,
    SAME_SHARE_POINTS = 10,
    MOSTLY_PERCENT = 50
};

/* AMD's vector unit does integer work too. */
static enum tr_kernel_lever lever_for_pipe(struct tr_kernel_case of, enum tr_pipe pipe) {
    static const enum tr_kernel_lever levers[TR_PIPES] = {
        [TR_FLOAT_PIPE] = TR_KL_LESS_FLOAT_WORK,   [TR_INTEGER_PIPE] = TR_KL_LESS_INTEGER_WORK,
        [TR_MATRIX_PIPE] = TR_KL_LESS_WORK,        [TR_MATH_PIPE] = TR_KL_LESS_MATH,
        [TR_DOUBLE_PIPE] = TR_KL_SINGLE_PRECISION, [TR_SEND_PIPE] = TR_KL_FEWER_L1_REQUESTS};
    if (of.kernel->kernel->vendor != TR_AMD || pipe != TR_FLOAT_PIPE)
        return levers[pipe];
    return of.values[TR_Q_INTEGER_SHARE] > MOSTLY_PERCENT ? TR_KL_LESS_INTEGER_WORK
                                                          : TR_KL_FEWER_VECTOR_INSTRUCTIONS;
}

/* NVIDIA's share is that of the busiest part of an SM, which may be a pipe or the issue slots. */
static struct tr_kernel_finding on_compute(struct tr_kernel_case of, double share) {
    const double *busy = &of.values[TR_Q_PIPE_BUSY];
    unsigned last = of.kernel->kernel->vendor == TR_NVIDIA ? TR_SEND_PIPE : TR_DOUBLE_PIPE;
    enum tr_pipe most = TR_FLOAT_PIPE;
    for (unsigned pipe = 1; pipe <= last; pipe++)
        most = busy[pipe] > tr_known_or(busy[most], -1) ? (enum tr_pipe)pipe : most;
    if (busy[most] >= share - SAME_SHARE_POINTS)
        return (struct tr_kernel_finding){TR_KF_FULL_PIPE, lever_for_pipe(of, most), TR_Q_TIME,
                                          .pipes = {most}, .percents = {busy[most]}};
    bool issues_much = of.values[TR_Q_ACTIVE] >= share - SAME_SHARE_POINTS;
    return (struct tr_kernel_finding){TR_KF_COMPUTE_ROOF,
                                      issues_much ? TR_KL_FEWER_INSTRUCTIONS : TR_KL_FIND_THE_PIPE,
                                      TR_Q_TIME, .percents = {share}};
}

/* The direction that moves more bytes, or else the time. */
static unsigned traffic_at(struct tr_kernel_case of, enum tr_level level) {
    double read = of.values[TR_Q_LEVEL_READ + level],
           written = of.values[TR_Q_LEVEL_WRITTEN + level];
    return written > read   ? TR_Q_LEVEL_WRITTEN + level
           : tr_known(read) ? TR_Q_LEVEL_READ + level
           : level == TR_DRAM || tr_known(of.values[TR_Q_LEVEL_BYTES + level])
               ? TR_Q_LEVEL_BYTES + level
               : TR_Q_TIME;
}

/* For a cache, the second percent is that of DRAM. */
static struct tr_kernel_finding on_unit(struct tr_kernel_case of, enum tr_rule unit) {
    if (unit >= TR_UNITS)
        return TR_NOTHING_FOUND;
    const struct tr_rule_test *tests = of.kernel->tests;
    const struct tr_kernel_finding findings[TR_UNITS] = {
        {TR_KF_MATRIX_ROOF, TR_KL_LESS_WORK, .watched = TR_Q_TIME},
        {TR_KF_MEMORY_ROOF, TR_KL_FEWER_BYTES, .watched = traffic_at(of, TR_DRAM)},
        {TR_KF_CACHE_ROOF, TR_KL_FEWER_CACHE_REQUESTS, .watched = traffic_at(of, TR_SHARED_CACHE)},
        {TR_KF_L1_ROOF, TR_KL_FEWER_L1_REQUESTS, .watched = TR_Q_TIME},
        {TR_KF_LOCAL_ROOF, TR_KL_FEWER_LOCAL_ACCESSES, .watched = TR_Q_TIME}};
    if (unit == TR_RULE_COMPUTE)
        return on_compute(of, tests[unit].value);
    struct tr_kernel_finding finding = findings[unit];
    finding.percents[0] = tests[unit].value;
    finding.percents[1] = tests[TR_RULE_DRAM].value;
    return finding;
}

struct tr_kernel_finding tr_rule_roof(struct tr_kernel_case of) {
    if (of.kernel->fired != TR_RULE_ROOFLINE)
        return on_unit(of, of.kernel->fired);
    return (struct tr_kernel_finding){TR_KF_ROOFLINE,
                                      strcmp(of.kernel->bound, "memory") == 0 ? TR_KL_FEWER_BYTES
                                                                              : TR_KL_LESS_WORK,
                                      TR_Q_TIME, .percents = {of.values[TR_Q_OF_ROOF]}};
}

/* Relief for one full unit gains nothing while another is full too. */
struct tr_kernel_finding tr_rule_second_roof(struct tr_kernel_case of) {
    if (of.kernel->fired >= TR_UNITS)
        return TR_NOTHING_FOUND;
    return on_unit(of, tr_fullest_unit(of.kernel, of.thresholds->at_roof, of.kernel->fired));
}

/* The amount is the speed-up at which the unit would be full. Intel's pipes have a finding of their
 * own, on co-issue. */
struct tr_kernel_finding tr_rule_near_roof(struct tr_kernel_case of) {
    enum tr_rule unit =
        tr_fullest_unit(of.kernel, NEAR_PERCENT,
                        of.kernel->kernel->vendor == TR_INTEL ? TR_RULE_COMPUTE : TR_RULES);
    struct tr_kernel_finding finding = on_unit(of, unit);
    if (finding.code) {
        finding.code = TR_KF_NEAR_ROOF;
        finding.unit = unit;
        finding.amounts[0] = 100 / of.kernel->tests[unit].value;
        finding.percents[0] = of.kernel->tests[unit].value;
    }
    return finding;
}
