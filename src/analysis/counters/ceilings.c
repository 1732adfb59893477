/* A kernel's traffic and arithmetic against what it had to do, and against the device's peaks. */
#include "tracer/analysis/diagnosis.h"

enum {
    PVC_FLOPS_PER_MATRIX_SLOT = 512, /* in fp16 and bf16 */
    OVERCOUNTS_PERCENT = 105,
    SAME_DEVICE_PERCENT = 5 /* by which two peaks may differ */
};

double tr_level_peak(const struct tr_kernel_diagnosis *kernel, enum tr_level level) {
    static const enum tr_peak peaks[TR_LEVELS] = {TR_L1_BANDWIDTH, TR_SHARED_CACHE_BANDWIDTH,
                                                  TR_BANDWIDTH};
    const double *values = kernel->figures.values;
    double peak = kernel->roof.peaks[peaks[level]];
    /* A cache's share is that of its busiest part, which need not be its bandwidth. */
    return peak > 0           ? peak
           : level != TR_DRAM ? (double)NAN
                              : 100 * tr_ratio(values[TR_Q_LEVEL_RATE + level],
                                               values[TR_Q_LEVEL_OF_PEAK + level]);
}

static void measure_levels(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values;
    for (unsigned level = 0; level < TR_LEVELS; level++) {
        double *bytes = &values[TR_Q_LEVEL_BYTES + level], *rate = &values[TR_Q_LEVEL_RATE + level],
               *of_peak = &values[TR_Q_LEVEL_OF_PEAK + level];
        *bytes = tr_known_or(*bytes,
                             values[TR_Q_LEVEL_READ + level] + values[TR_Q_LEVEL_WRITTEN + level]);
        *bytes = tr_known_or(*bytes, *rate * values[TR_Q_WINDOW]);
        *rate = tr_known_or(tr_ratio(*bytes, values[TR_Q_WINDOW]), *rate);
        /* The profiler's own share stands, unless the user gave the peak. */
        if (!tr_known(*of_peak) ||
            (tr_known(*rate) && kernel->roof.origin && *kernel->roof.origin == '-'))
            *of_peak = tr_known_or(
                100 * tr_ratio(*rate, tr_level_peak(kernel, (enum tr_level)level)), *of_peak);
    }
}

/* A run may have fewer engines than the datasheet has, or a lower clock. A peaks file is the user's
 * word on that. */
static void take_peak_of_run(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values, stated = values[TR_Q_COMPUTE_PEAK];
    values[TR_Q_CLOCK_RATE] = tr_ratio(values[TR_Q_CLOCKS], values[TR_Q_WINDOW]);
    double own = PVC_FLOPS_PER_MATRIX_SLOT * values[TR_Q_ENGINES] * values[TR_Q_CLOCK_RATE] / 1e3;
    if (!tr_known(own) || 100 * fabs(own - stated) <= SAME_DEVICE_PERCENT * stated ||
        (tr_known(stated) && strcmp(kernel->roof.origin, "--peaks") == 0))
        return;
    kernel->stated_peak = stated;
    kernel->peak_is_estimate = true;
    values[TR_Q_COMPUTE_PEAK] = own;
}

static void measure_arithmetic(struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values;
    struct tr_cost cost = kernel->expected.cost;
    bool uses_matrix_pipe = values[TR_Q_PIPE_BUSY + TR_MATRIX_PIPE] >= 1,
         uses_doubles = values[TR_Q_PIPE_BUSY + TR_DOUBLE_PIPE] >
                        tr_known_or(values[TR_Q_PIPE_BUSY + TR_FLOAT_PIPE], 0),
         counts_slots = kernel->is_pvc && uses_matrix_pipe && cost.dtype && cost.dtype->bytes == 2;
    if (counts_slots)
        values[TR_Q_COUNTED_FLOPS] =
            PVC_FLOPS_PER_MATRIX_SLOT * values[TR_Q_PIPE_SLOTS + TR_MATRIX_PIPE];
    values[TR_Q_COUNTED_FLOPS] =
        tr_known_or(values[TR_Q_COUNTED_FLOPS],
                    values[TR_Q_FLOPS_PER_CLOCK] * values[TR_Q_CLOCK_RATE] * values[TR_Q_WINDOW]);
    /* NVIDIA's count leaves the matrix pipe out, which may be all that a count of 0 means. */
    if (values[TR_Q_COUNTED_FLOPS] <= 0 ||
        (kernel->kernel->vendor == TR_NVIDIA && uses_matrix_pipe))
        values[TR_Q_COUNTED_FLOPS] = NAN;
    values[TR_Q_FLOPS] = tr_known_or(cost.flops, values[TR_Q_COUNTED_FLOPS]);
    values[TR_Q_TFLOPS] = tr_ratio(values[TR_Q_FLOPS], values[TR_Q_TIME]) / 1e3;
    if (values[TR_Q_COUNTED_FLOPS] >= cost.flops)
        values[TR_Q_PADDING] = 100 * (tr_ratio(values[TR_Q_COUNTED_FLOPS], cost.flops) - 1);
    cost.on_matrix_units |= uses_matrix_pipe;
    kernel->compute_peak = cost.dtype
                               ? tr_compute_peak(&cost, kernel->expected.traits, kernel->roof.peaks)
                           : kernel->counted_peak < TR_PEAKS ? kernel->counted_peak
                           : uses_matrix_pipe || !tr_known(values[TR_Q_FLOPS]) ? TR_PEAKS
                           : uses_doubles                                      ? TR_FP64_VECTOR
                                                                               : TR_FP32_VECTOR;
    if (kernel->compute_peak < TR_PEAKS && kernel->roof.peaks[kernel->compute_peak] > 0)
        values[TR_Q_COMPUTE_PEAK] = kernel->roof.peaks[kernel->compute_peak];
    if (counts_slots)
        take_peak_of_run(kernel);
}

static void judge(double at_roof, struct tr_kernel_diagnosis *kernel) {
    double *values = kernel->figures.values, fullest = 0,
           computing = tr_ratio(values[TR_Q_FLOPS], values[TR_Q_COMPUTE_PEAK] * 1e3),
           moving = tr_ratio(
               tr_known_or(kernel->expected.cost.bytes, values[TR_Q_LEVEL_BYTES + TR_DRAM]),
               tr_level_peak(kernel, TR_DRAM)),
           share = 100 * tr_ratio(fmax(computing, moving), values[TR_Q_TIME]);
    for (unsigned level = 0; level < TR_LEVELS; level++)
        fullest = fmax(fullest, values[TR_Q_LEVEL_OF_PEAK + level]);
    /* One of the two roofs alone can show that a kernel is at it, but not that it is below both. */
    bool is_whole =
        tr_known(moving) && (tr_known(computing) || (tr_known(kernel->expected.cost.bytes) &&
                                                     !kernel->expected.cost.on_matrix_units));
    if (!tr_known(share) || (!is_whole && share < at_roof))
        return;
    values[TR_Q_FLOOR] = fmax(computing, moving);
    values[TR_Q_OF_ROOF] = share;
    kernel->bound = computing > tr_known_or(moving, 0) ? "compute" : "memory";
    /* A kernel can beat the benchmark that measured a ceiling. */
    bool overcounts =
        share > OVERCOUNTS_PERCENT && (kernel->expected.origin || !kernel->has_measured_peaks);
    kernel->roof_verdict = overcounts           ? "above_roof"
                           : share >= at_roof   ? "at_roof"
                           : fullest >= at_roof ? "traffic_bound"
                                                : "below_roof";
}

static void measure_tiles(const struct tr_counter_options *options,
                          struct tr_kernel_diagnosis *kernel) {
    const struct tr_cost *cost = &kernel->expected.cost;
    double *values = kernel->figures.values, rows = options->tile_rows,
           columns = options->tile_columns;
    if (options->cores > 0)
        values[TR_Q_CORES] = options->cores;
    if (rows <= 0 || cost->rows <= 0 || cost->columns <= 0 || !cost->dtype)
        return;
    double tiles = ceil(cost->rows / rows) * ceil(cost->columns / columns);
    values[TR_Q_TILES] = tiles;
    values[TR_Q_TILE_EFFICIENCY] = 100 * cost->rows * cost->columns / (tiles * rows * columns);
    values[TR_Q_TILE_REUSE] =
        2 * rows * columns * cost->dtype->packing / ((rows + columns) * cost->dtype->bytes);
    values[TR_Q_WAVES] = ceil(tr_ratio(tiles, values[TR_Q_CORES]));
    values[TR_Q_WAVE_EFFICIENCY] = 100 * tr_ratio(tiles, values[TR_Q_WAVES] * values[TR_Q_CORES]);
    values[TR_Q_NET_EFFICIENCY] = values[TR_Q_TILE_EFFICIENCY] * values[TR_Q_WAVE_EFFICIENCY] / 100;
}

void tr_place_under_roof(const struct tr_counter_options *options,
                         struct tr_kernel_diagnosis *kernel) {
    measure_levels(kernel);
    measure_arithmetic(kernel);
    judge(options->thresholds.at_roof, kernel);
    measure_tiles(options, kernel);
}
