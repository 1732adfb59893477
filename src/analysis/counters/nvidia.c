/* NVIDIA's stall reasons. Several make one class, but each has a cure of its own. */
#include "tracer/analysis/diagnosis.h"

#include <stdio.h>

static const struct {
    const char *name, *label;
    enum tr_stall stall;
} reasons[TR_STALL_REASONS] = {
    [TR_LONG_SCOREBOARD] = {"long_scoreboard", "Long Scoreboard", TR_STALL_SBID},
    [TR_SHORT_SCOREBOARD] = {"short_scoreboard", "Short Scoreboard", TR_STALL_DIST},
    [TR_FIXED_LATENCY] = {"wait", "Wait", TR_STALL_DIST},
    [TR_BLOCK_BARRIER] = {"barrier", "Barrier", TR_STALL_SYNC},
    [TR_MEMORY_BARRIER] = {"membar", "Membar", TR_STALL_SYNC},
    [TR_BRANCH_RESOLVING] = {"branch_resolving", "Branch Resolving", TR_STALL_CONTROL},
    [TR_NO_INSTRUCTION] = {"no_instruction", "No Instruction", TR_STALL_FETCH},
    [TR_MATH_THROTTLE] = {"math_pipe_throttle", "Math Pipe Throttle", TR_STALL_PIPE},
    [TR_LG_THROTTLE] = {"lg_throttle", "LG Throttle", TR_STALL_SEND},
    [TR_MIO_THROTTLE] = {"mio_throttle", "MIO Throttle", TR_STALL_SEND},
    [TR_TEX_THROTTLE] = {"tex_throttle", "Tex Throttle", TR_STALL_SEND},
    [TR_DRAIN] = {"drain", "Drain", TR_STALL_OTHER},
    [TR_CONSTANT_MISS] = {"imc_miss", "IMC Miss", TR_STALL_OTHER},
    [TR_SLEEPING] = {"sleeping", "Sleeping", TR_STALL_OTHER},
    [TR_WARPGROUP_WAIT] = {"gmma", "GMMA", TR_STALL_OTHER},
};

const char *tr_stall_reason_name(enum tr_stall_reason reason) {
    return reasons[reason].name;
}

/* In the order of the classes' own spellings, so that both have one unit. */
static double value_of(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                       unsigned reason) {
    char names[3][96];
    double value = NAN;
    snprintf(names[0], sizeof *names, "smsp__average_warps_issue_stalled_%s_per_issue_active.ratio",
             reasons[reason].name);
    snprintf(names[1], sizeof *names, "smsp__warp_issue_stalled_%s_per_warp_active.pct",
             reasons[reason].name);
    snprintf(names[2], sizeof *names, "Stall %s", reasons[reason].label);
    for (size_t i = 0; i < TR_COUNT(names) && !tr_known(value); i++)
        value = tr_counter_sum(counters, kernel, names[i]);
    return value;
}

void tr_read_nvidia_figures(const struct tr_counters *counters,
                            struct tr_kernel_diagnosis *kernel) {
    enum {
        MOST_QUOTED = 3 /* a rule quotes a reason that has over 30% */
    };
    double *values = kernel->figures.values, most = 0;
    size_t known = 0;
    for (unsigned reason = 1; reason < TR_STALL_REASONS; reason++) {
        double value = value_of(counters, kernel->kernel, reason);
        known += tr_known(value);
        kernel->leading_reason =
            value > most ? (enum tr_stall_reason)reason : kernel->leading_reason;
        most = fmax(most, value);
    }
    const char *source =
        kernel->figures.sources[TR_Q_STALL + reasons[kernel->leading_reason].stall];
    kernel->has_some_stalls_only =
        kernel->leading_reason && known <= MOST_QUOTED && source && !strstr(source, ".pct") &&
        most >= 0.3 * values[TR_Q_WARP_CYCLES] && most <= values[TR_Q_WARP_CYCLES];
    values[TR_Q_REASON_SHARE] = most;
}

void tr_rank_stall_reason(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values;
    values[TR_Q_REASON_SHARE] = 100 * tr_ratio(values[TR_Q_REASON_SHARE], values[TR_Q_STALL_TOTAL]);
    if (tr_known(values[TR_Q_REASON_SHARE]))
        kernel->leading_stall = reasons[kernel->leading_reason].stall;
    else
        kernel->leading_reason = TR_NO_REASON;
}
