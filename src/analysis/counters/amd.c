/* Figures from AMD's raw counters, by the formulas of rocprof-compute and rocprofiler-sdk. */
#include "tracer/analysis/diagnosis.h"

enum {
    SIMDS = 4,        /* of a CU. An SQ counter ticks once in as many clocks */
    LANES = 64,       /* of a wave */
    CDNA_WAVES = 32,  /* that a CU holds */
    MATRIX_OPS = 512, /* in one count of SQ_INSTS_VALU_MFMA_MOPS */
    /* With so many groups, every CU of any device has work. */
    GROUPS_FOR_ANY_DEVICE = 1024
};

struct reading {
    const struct tr_counters *counters;
    const struct tr_counted_device *device;
    struct tr_kernel_diagnosis *kernel;
    struct tr_figures *figures;
};

static double sum(struct reading of, const char *expression) {
    return tr_counter_sum(of.counters, of.kernel->kernel, expression);
}

static enum tr_amd_generation generation_of(struct reading of) {
    struct tr_str architecture = tr_counter_text(of.counters, of.device->architecture),
                  name = tr_str_of(of.kernel->roof.name ? of.kernel->roof.name : "");
    if (tr_str_starts_with(architecture, "gfx"))
        return tr_str_starts_with(architecture, "gfx1")    ? TR_RADEON
               : tr_str_starts_with(architecture, "gfx95") ? TR_MI350
               : tr_str_starts_with(architecture, "gfx94") ? TR_MI300
                                                           : TR_MI200;
    return tr_str_starts_with(name, "MI35") || tr_known(sum(of, "TCC_EA0_RDREQ_128B_sum"))
               ? TR_MI350
           : tr_str_starts_with(name, "MI3") || tr_known(sum(of, "TCC_BUBBLE_sum")) ? TR_MI300
           : tr_str_starts_with(name, "MI2") || tr_known(sum(of, "TCC_EA_RDREQ_sum"))
               ? TR_MI200
               : TR_UNKNOWN_AMD;
}

/* Every die counts GRBM_GUI_ACTIVE, and the file has their sum. */
static double clocks_of(struct reading of, double units) {
    const double fastest_gigahertz = 5;
    enum tr_amd_generation generation = of.kernel->generation;
    double dies = of.device->dies > 0      ? of.device->dies
                  : generation == TR_MI300 ? ceil(units / 38)
                  : generation == TR_MI350 ? ceil(units / 32)
                                           : 1,
           clocks = sum(of, "GRBM_GUI_ACTIVE") / dies;
    bool may_have_more_dies = generation == TR_UNKNOWN_AMD &&
                              !(clocks < fastest_gigahertz * of.figures->values[TR_Q_WINDOW]);
    return may_have_more_dies ? (double)NAN : clocks;
}

static void offer_share(struct reading of, unsigned quantity, const char *counter, double clocks) {
    tr_offer_figure(of.figures, quantity, 100 * tr_ratio(sum(of, counter), clocks), counter);
}

static void read_units(struct reading of, double units) {
    double *values = of.figures->values, *busy = &values[TR_Q_PIPE_BUSY],
           waves = of.device->waves_per_unit > 0 ? of.device->waves_per_unit : CDNA_WAVES,
           clocks = units * clocks_of(of, units); /* of all CUs */
    offer_share(of, TR_Q_OCCUPANCY, "SQ_WAVE_CYCLES", clocks * waves / SIMDS);
    if (!tr_known(clocks) && of.kernel->kernel->shape.groups >= GROUPS_FOR_ANY_DEVICE)
        clocks = sum(of, "SQ_BUSY_CU_CYCLES");
    offer_share(of, TR_Q_PIPE_BUSY + TR_FLOAT_PIPE, "SQ_ACTIVE_INST_VALU", clocks);
    offer_share(of, TR_Q_PIPE_BUSY + TR_INTEGER_PIPE, "SQ_ACTIVE_INST_SCA", clocks);
    offer_share(of, TR_Q_PIPE_BUSY + TR_MATRIX_PIPE, "SQ_VALU_MFMA_BUSY_CYCLES", SIMDS * clocks);
    offer_share(of, TR_Q_LOCAL_BUSY, "SQ_LDS_IDX_ACTIVE", clocks);
    /* A SIMD works while any of its waves does. Its units overlap, so their sum may pass 100%. */
    double any = 100 * tr_ratio(sum(of, "SQ_ACTIVE_INST_ANY"), clocks);
    if (tr_known(any) || tr_known(busy[TR_FLOAT_PIPE]))
        tr_offer_figure(of.figures, TR_Q_ACTIVE,
                        fmin(fmax(fmax(any, busy[TR_FLOAT_PIPE]),
                                  fmax(busy[TR_INTEGER_PIPE], busy[TR_MATRIX_PIPE])),
                             100),
                        tr_known(any) ? "SQ_ACTIVE_INST_ANY"
                                      : of.figures->sources[TR_Q_PIPE_BUSY + TR_FLOAT_PIPE]);
    values[TR_Q_LAUNCH_WAVES] =
        tr_ratio((double)of.kernel->kernel->shape.groups *
                     ceil((double)of.kernel->kernel->shape.group_size / LANES),
                 units * waves);
}

/* Requests that leave L2 have 64 bytes, but for those that are counted apart. */
static void read_fabric(struct reading of) {
    static const char *const names[][4] = {
        {"TCC_EA_RDREQ_sum", "TCC_EA_RDREQ_32B_sum", "TCC_EA_WRREQ_sum", "TCC_EA_WRREQ_64B_sum"},
        {"TCC_EA0_RDREQ_sum", "TCC_EA0_RDREQ_32B_sum", "TCC_EA0_WRREQ_sum",
         "TCC_EA0_WRREQ_64B_sum"}};
    enum tr_amd_generation generation = of.kernel->generation;
    double large = generation == TR_MI200   ? 0
                   : generation == TR_MI300 ? sum(of, "TCC_BUBBLE_sum")
                                            : sum(of, "TCC_EA0_RDREQ_128B_sum");
    for (size_t i = 0; i < TR_COUNT(names); i++) {
        double small = sum(of, names[i][1]),
               reads = tr_known_or(sum(of, names[i][0]),
                                   small + sum(of, "TCC_EA0_RDREQ_64B_sum") + large);
        tr_offer_figure(of.figures, TR_Q_LEVEL_READ + TR_DRAM, 64 * (reads + large) - 32 * small,
                        names[i][0]);
        tr_offer_figure(of.figures, TR_Q_LEVEL_WRITTEN + TR_DRAM,
                        32 * (sum(of, names[i][2]) + sum(of, names[i][3])), names[i][2]);
    }
}

/* What L1 asks of L2. From MI300 on, a read takes a whole line. */
static void read_caches(struct reading of) {
    static const char reads[] = "TCP_TCC_READ_REQ_sum", accesses[] = "TCP_TOTAL_CACHE_ACCESSES_sum",
                      writes[] = "TCP_TCC_WRITE_REQ_sum|TCP_TCC_ATOMIC_WITH_RET_REQ_sum|"
                                 "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum";
    enum tr_amd_generation generation = of.kernel->generation;
    if (generation == TR_UNKNOWN_AMD)
        return;
    tr_offer_figure(of.figures, TR_Q_LEVEL_READ + TR_SHARED_CACHE,
                    (generation == TR_MI200 ? 64 : 128) * sum(of, reads), reads);
    tr_offer_figure(of.figures, TR_Q_LEVEL_WRITTEN + TR_SHARED_CACHE, 64 * sum(of, writes), writes);
    if (generation == TR_MI200)
        tr_offer_figure(of.figures, TR_Q_LEVEL_BYTES + TR_L1, 64 * sum(of, accesses), accesses);
}

#define MFMA(type) "SQ_INSTS_VALU_MFMA_MOPS_" type
/* A multiply-add counts twice. */
#define VALU(type)                                                                                 \
    "SQ_INSTS_VALU_ADD_" type "|SQ_INSTS_VALU_MUL_" type "|SQ_INSTS_VALU_TRANS_" type              \
    "|SQ_INSTS_VALU_FMA_" type "|SQ_INSTS_VALU_FMA_" type

/* The FLOPs of the matrix pipe if it has any, and else those of the vector unit. The type with the
 * most gives the peak. A packed instruction counts as one, so fp16 has that of fp32. */
static void count_flops(struct reading of) {
    static const struct {
        const char *counters;
        double flops;
        enum tr_peak peak;
    } kinds[] = {
        {MFMA("F8"), MATRIX_OPS, TR_FP8},          {MFMA("F16"), MATRIX_OPS, TR_FP16},
        {MFMA("BF16"), MATRIX_OPS, TR_BF16},       {MFMA("F32"), MATRIX_OPS, TR_FP32_MATRIX},
        {MFMA("F64"), MATRIX_OPS, TR_FP64_MATRIX}, {VALU("F16"), LANES, TR_FP32_VECTOR},
        {VALU("F32"), LANES, TR_FP32_VECTOR},      {VALU("F64"), LANES, TR_FP64_VECTOR}};
    double total = 0, most = 0;
    bool uses_matrix_pipe = of.figures->values[TR_Q_PIPE_BUSY + TR_MATRIX_PIPE] >= 1;
    const char *source = NULL;
    for (size_t i = 0; i < TR_COUNT(kinds) && (kinds[i].flops > LANES || !uses_matrix_pipe); i++) {
        double flops = kinds[i].flops * tr_known_or(sum(of, kinds[i].counters), 0);
        uses_matrix_pipe |= flops > 0 && kinds[i].flops > LANES;
        total += flops;
        if (flops > most) {
            most = flops;
            source = kinds[i].counters;
            of.kernel->counted_peak = kinds[i].peak;
        }
    }
    if (source)
        tr_offer_figure(of.figures, TR_Q_COUNTED_FLOPS, total, source);
}

void tr_read_amd_figures(const struct tr_counters *counters, const struct tr_counted_device *device,
                         double cores, struct tr_kernel_diagnosis *kernel) {
    struct reading of = {counters, device, kernel, &kernel->figures};
    double units = cores > 0                ? cores
                   : device->units > 0      ? device->units
                   : kernel->roof.units > 0 ? kernel->roof.units
                                            : (double)NAN;
    kernel->generation = generation_of(of);
    kernel->figures.values[TR_Q_CORES] = units;
    /* Radeon's raw counters have other meanings. Its derived ones are in the table of names. */
    if (kernel->generation == TR_RADEON) {
        tr_offer_figure(of.figures, TR_Q_ACTIVE, sum(of, "VALUBusy"), "VALUBusy");
        return;
    }
    read_units(of, units);
    read_fabric(of);
    read_caches(of);
    count_flops(of);
}

static void take_measured_peaks(const struct tr_counted_device *device,
                                struct tr_kernel_diagnosis *kernel) {
    static const enum tr_peak peaks[TR_BENCHMARKS] = {TR_BANDWIDTH,    TR_SHARED_CACHE_BANDWIDTH,
                                                      TR_L1_BANDWIDTH, TR_FP32_VECTOR,
                                                      TR_FP64_VECTOR,  TR_FP8,
                                                      TR_FP16,         TR_BF16,
                                                      TR_FP32_MATRIX,  TR_FP64_MATRIX,
                                                      TR_INT8};
    kernel->roof = (struct tr_roof){.name = "roofline.csv, as measured", .origin = "its folder"};
    kernel->has_measured_peaks = true;
    for (size_t i = 0; i < TR_BENCHMARKS; i++)
        kernel->roof.peaks[peaks[i]] = device->measured[i] / (i < TR_BENCHMARK_FP32 ? 1 : 1e3);
}

/* The user's word comes first, then what was measured, the datasheet, and the device's clocks. */
void tr_choose_amd_roof(const struct tr_counters *counters, struct tr_kernel_diagnosis *kernel) {
    const struct tr_counted_device *device = tr_device_of_kernel(counters, kernel->kernel);
    struct tr_roof *roof = &kernel->roof, named = {0};
    if (roof->name && *roof->origin == '-')
        return;
    tr_roof_of_device(tr_counter_text(counters, device->name), &named);
    if (device->measured[TR_BENCHMARK_DRAM] > 0) {
        take_measured_peaks(device, kernel);
    } else if (named.name && (!named.units || named.units == (int)fmin(device->units, INT32_MAX))) {
        *roof = named;
    } else if (device->bandwidth > 0) {
        /* Each lane of a CU can do a multiply-add in every clock. MI100 takes two for fp64. */
        double vector = 2 * LANES * device->units * device->megahertz / 1e6;
        bool has_fast_fp64 = tr_str_is_among(tr_counter_text(counters, device->architecture),
                                             "gfx90a gfx940 gfx941 gfx942 gfx950");
        *roof = (struct tr_roof){.name = "sysinfo.csv",
                                 .origin = "its folder",
                                 .peaks = {[TR_BANDWIDTH] = device->bandwidth,
                                           [TR_FP32_VECTOR] = vector,
                                           [TR_FP64_VECTOR] = has_fast_fp64 ? vector : 0}};
    }
}
