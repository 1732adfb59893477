/* What a kernel's vector engines did: their three states, their occupancy, and why they stalled. */
#include "tracer/analysis/diagnosis.h"

enum {
    XE_THREADS = 8, /* of one vector engine, which has XE_REGISTERS for all of them */
    XE_REGISTERS = 1024,
    XE_ENGINES_PER_CORE = 8,
    XE_LOCAL_MEMORY = 128 << 10, /* of one core */
    CDNA_WAVES = 8,
    CDNA_REGISTERS = 512,
};

int tr_stall_stage(enum tr_stall stall) {
    return stall < TR_STALL_PIPE ? 1 : stall < TR_STALL_OTHER ? 2 : 0;
}

static bool comes_from(const struct tr_figures *figures, unsigned quantity, const char *part) {
    return figures->sources[quantity] && strstr(figures->sources[quantity], part);
}

static void divide_states(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values, active = values[TR_Q_ACTIVE];
    bool has_three = kernel->kernel->vendor == TR_INTEL;
    double stalled = has_three      ? values[TR_Q_STALLED]
                     : active > 100 ? 0
                                    : 100 - active,
           loaded = active + stalled,
           multiple = tr_known_or(values[TR_Q_MULTIPLE_PIPES], values[TR_Q_PIPE_PAIRS]);
    kernel->coissue_is_estimate = tr_known(multiple) && !tr_known(values[TR_Q_MULTIPLE_PIPES]);
    multiple = multiple > active ? active : multiple;
    values[TR_Q_STALL_STATE] = 100 * tr_ratio(stalled, loaded);
    values[TR_Q_ACTIVE_STATE] = 100 * tr_ratio(active, loaded);
    values[TR_Q_SINGLE_STATE] = 100 * tr_ratio(active - multiple, loaded);
    values[TR_Q_COISSUE_STATE] = 100 * tr_ratio(multiple, loaded);
    values[TR_Q_COISSUE_SHARE] = 100 * tr_ratio(multiple, active);
    values[TR_Q_EFFICIENCY] = values[TR_Q_ACTIVE_STATE] * values[TR_Q_COISSUE_SHARE] / 100;
    if (has_three)
        values[TR_Q_IDLE] = loaded > 100 ? 0 : 100 - loaded;
}

/* A pipe's busy share is its slots over all engines' clocks, which gives their number. */
static void count_engines(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values, most = 0.01;
    const struct tr_launch_shape *shape = &kernel->kernel->shape;
    for (size_t pipe = 0; pipe < TR_PIPES; pipe++) {
        double busy = values[TR_Q_PIPE_BUSY + pipe],
               engines = tr_ratio(100 * values[TR_Q_PIPE_SLOTS + pipe], busy * values[TR_Q_CLOCKS]);
        if (busy > most && engines >= XE_ENGINES_PER_CORE) {
            most = busy;
            values[TR_Q_CORES] = round(engines / XE_ENGINES_PER_CORE);
            values[TR_Q_ENGINES] = values[TR_Q_CORES] * XE_ENGINES_PER_CORE;
        }
    }
    if (!tr_known(values[TR_Q_THREADS]) && shape->groups && shape->group_size && shape->width)
        values[TR_Q_THREADS] =
            (double)shape->groups * ceil((double)shape->group_size / (double)shape->width);
    values[TR_Q_THREADS_PER_ENGINE] = tr_ratio(values[TR_Q_THREADS], values[TR_Q_ENGINES]);
}

static double share_of_slots(double slots, double file, double registers) {
    return registers > 0 ? 100 * fmax(1, fmin(slots, floor(file / registers))) / slots
                         : (double)NAN;
}

static void cap_occupancy(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values, *cap = &values[TR_Q_OCCUPANCY_CAP];
    const struct tr_launch_shape *shape = &kernel->kernel->shape;
    enum tr_vendor vendor = kernel->kernel->vendor;
    if (vendor == TR_INTEL)
        *cap = share_of_slots(XE_THREADS, XE_REGISTERS, values[TR_Q_REGISTERS]);
    if (vendor == TR_AMD && kernel->generation != TR_RADEON)
        *cap = share_of_slots(CDNA_WAVES, CDNA_REGISTERS, values[TR_Q_REGISTERS]);
    kernel->cap_is_estimate = vendor == TR_AMD && tr_known(*cap);
    values[TR_Q_OF_CAP] = 100 * tr_ratio(values[TR_Q_OCCUPANCY], tr_known_or(*cap, 100));
    if (vendor != TR_INTEL || !shape->width || !shape->group_size)
        return;
    double groups = floor(tr_ratio(XE_LOCAL_MEMORY, values[TR_Q_LOCAL_MEMORY])),
           allowed = 100 * groups * ceil((double)shape->group_size / (double)shape->width) /
                     (XE_THREADS * XE_ENGINES_PER_CORE);
    kernel->held_by_local_memory =
        allowed < tr_known_or(*cap, 100) && fabs(values[TR_Q_OCCUPANCY] - allowed) <= 0.2 * allowed;
}

static void rank_stalls(struct tr_kernel_diagnosis *kernel) {
    struct tr_figures *figures = &kernel->figures;
    double *stalls = &figures->values[TR_Q_STALL], total = NAN, most = 0;
    size_t classes = 0;
    kernel->leading_stall = TR_STALLS;
    for (unsigned stall = 0; stall < TR_STALLS; stall++) {
        if (kernel->code->ips.count) {
            stalls[stall] = (double)kernel->code->stalls[stall];
            figures->sources[TR_Q_STALL + stall] = tr_sampled_stall_names[stall];
        }

        if (!tr_known(stalls[stall]))
            continue;
        total = tr_known_or(total, 0) + stalls[stall];
        kernel->leading_stall = stalls[stall] > most ? (enum tr_stall)stall : kernel->leading_stall;
        most = fmax(most, stalls[stall]);
        kernel->stalls_overlap |= comes_from(figures, TR_Q_STALL + stall, "XVE_STALL_");
        classes++;
    }
    /* One class alone has nothing to lead. */
    bool is_ranked = classes > 1 || kernel->has_some_stalls_only;
    kernel->leading_stall = is_ranked ? kernel->leading_stall : TR_STALLS;
    figures->values[TR_Q_STALL_TOTAL] = kernel->has_some_stalls_only
                                            ? figures->values[TR_Q_WARP_CYCLES]
                                        : kernel->stalls_overlap || !is_ranked ? (double)NAN
                                                                               : total;
}

void tr_draw_portrait(struct tr_kernel_diagnosis *kernel) {
    const struct tr_figures *figures = &kernel->figures;
    kernel->is_pvc =
        comes_from(figures, TR_Q_PIPE_SLOTS + TR_MATRIX_PIPE, "XMX_ALL") ||
        (comes_from(figures, TR_Q_CLOCKS, "Slice") && !figures->sources[TR_Q_MULTIPLE_PIPES] &&
         !comes_from(figures, TR_Q_ACTIVE, "Xve"));
    divide_states(kernel);
    count_engines(kernel);
    cap_occupancy(kernel);
    rank_stalls(kernel);
    if (kernel->leading_reason)
        tr_rank_stall_reason(kernel);
}
