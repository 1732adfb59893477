/* Rules on whether a launch can fill the device. */
#include "rules.h"

enum {
    /* A kernel that keeps the matrix pipe this busy trades threads for registers by design. */
    TILED_PERCENT = 30
};

/* Figures: the groups and the cores, or else how much of one wave the groups are. */
struct tr_kernel_finding tr_rule_small_grid(struct tr_kernel_case of) {
    double groups = (double)of.kernel->kernel->shape.groups,
           filled = 100 * of.values[TR_Q_LAUNCH_WAVES];
    /* AMD's figure is of all slots, and not of those that the kernel can use. */
    if (of.kernel->kernel->vendor == TR_AMD)
        filled *= 100 / tr_known_or(of.values[TR_Q_OCCUPANCY_CAP], 100);
    if (of.kernel->tests[TR_RULE_GRID].holds)
        return (struct tr_kernel_finding){TR_KF_SMALL_GRID, TR_KL_GROUP_FOR_EACH_CORE, TR_Q_TIME,
                                          .amounts = {groups, of.values[TR_Q_CORES]}};
    if (of.kernel->tests[TR_RULE_OCCUPANCY].holds && groups > 0 &&
        filled < of.thresholds->low_occupancy)
        return (struct tr_kernel_finding){TR_KF_PART_OF_A_WAVE, TR_KL_SPLIT_FINER,
                                          TR_Q_OCCUPANCY,       .should_rise = true,
                                          .percents = {filled}, .amounts = {groups}};
    return TR_NOTHING_FOUND;
}

/* Figure: its time. A time alone is no diagnosis. */
struct tr_kernel_finding tr_rule_short_kernel(struct tr_kernel_case of) {
    if (!tr_is_too_short(of) || !of.kernel->route)
        return TR_NOTHING_FOUND;
    return (struct tr_kernel_finding){TR_KF_SHORT_KERNEL, TR_KL_FUSE_OR_BATCH, TR_Q_TIME,
                                      .amounts = {of.values[TR_Q_TIME]}};
}

/* Figures: how much of the whole waves the grid fills, and its waves. Only NVIDIA records them. */
struct tr_kernel_finding tr_rule_tail_wave(struct tr_kernel_case of) {
    double waves = of.values[TR_Q_LAUNCH_WAVES], filled = 100 * waves / ceil(waves);
    if (of.kernel->kernel->vendor == TR_NVIDIA && waves > 1 && filled < of.thresholds->at_roof &&
        !tr_is_too_short(of))
        return (struct tr_kernel_finding){TR_KF_TAIL_WAVE, TR_KL_WHOLE_WAVES, TR_Q_TIME,
                                          .percents = {filled}, .amounts = {waves}};
    return TR_NOTHING_FOUND;
}

/* Figure: the cap. It matters if the kernel fills it, and waits with nothing to run. */
struct tr_kernel_finding tr_rule_low_cap(struct tr_kernel_case of) {
    const struct tr_kernel_diagnosis *kernel = of.kernel;
    double cap = of.values[TR_Q_OCCUPANCY_CAP], by_registers = of.values[TR_Q_REGISTER_LIMIT],
           by_local_memory = of.values[TR_Q_LOCAL_LIMIT];
    bool waits = (kernel->fired == TR_RULE_STALL || kernel->fired == TR_RULE_NO_ROOF) &&
                 tr_stall_stage(kernel->leading_stall) != 2,
         knows_limit = kernel->kernel->vendor == TR_AMD || tr_known(by_registers + by_local_memory);
    if (!(cap < of.thresholds->low_occupancy) || !waits || !knows_limit || tr_is_too_short(of) ||
        tr_rule_near_roof(of).code || of.values[TR_Q_PIPE_BUSY + TR_MATRIX_PIPE] >= TILED_PERCENT)
        return TR_NOTHING_FOUND;
    const double most_groups = 16; /* that any SM holds, whatever their size */
    enum tr_kernel_lever lever = fmin(by_registers, by_local_memory) >= most_groups
                                     ? TR_KL_LARGER_GROUPS
                                 : by_local_memory < by_registers ? TR_KL_RAISE_CAP_BY_LOCAL_MEMORY
                                                                  : TR_KL_RAISE_CAP_BY_REGISTERS;
    return (struct tr_kernel_finding){TR_KF_LOW_CAP, lever, TR_Q_OCCUPANCY, .should_rise = true,
                                      .percents = {cap}};
}
