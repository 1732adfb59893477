/* A kernel's traffic, its roofline, and a GEMM's tiling. */
#include "parts.h"

static const char *const level_names[TR_LEVELS] = {"l1", "shared_cache", "dram"};

static const char *const level_words[TR_LEVELS] = {"L1", "<shared cache>", "<DRAM>"};

static const struct tr_column expected_columns[] = {
    {"origin", "Expected by", TR_WORDS, "The option that gave it"},
    {"op", "Op", TR_NAME, "That launched the kernel in the trace"},
    {"launch_shape_matches", "Same launch shape", TR_FLAG,
     "Whether the trace confirms more than the name"},
    {"dtype", "Type", TR_WORDS, "Of the arithmetic"},
    {"flops", "FLOPs", TR_COUNTED, "Of one launch; a multiply-add is two"},
    {"bytes", "Least bytes", TR_COUNTED, "Each input read once, and each output written once"},
    {"read_bytes", NULL, TR_COUNTED, "That part of them"},
    {"write_bytes", NULL, TR_COUNTED, "Likewise"},
};
const struct tr_columns tr_expectation_columns = TR_COLUMNS(expected_columns);

static const struct tr_column traffic_columns[] = {
    {"level", NULL, TR_WORDS, "l1, shared_cache (Intel's L3, the others' L2) or dram"},
    {NULL, "Level", TR_WORDS, "As its vendor calls it"},
    {"direction", "Way", TR_WORDS, "read, write or both"},
    {"bytes", "Bytes", TR_COUNTED, "Measured, for one launch"},
    {"gb_s", "GB/s", TR_REAL, "Over the time that was counted"},
    {"hit_percent", "Hits", TR_PERCENT, "Of the level's accesses"},
    {"expected_bytes", "Expected", TR_COUNTED, "The least that must move"},
    {"amplification", "Times", TR_REAL, "The amplification: measured over expected"},
};
const struct tr_columns tr_traffic_columns = TR_COLUMNS(traffic_columns);

static const struct tr_column roofline_columns[] = {
    {"verdict", "Verdict", TR_WORDS, "at_roof, above_roof, traffic_bound or below_roof",
     .source = TR_SET_APART},
    {"bound", "Bound", TR_WORDS, "compute or memory", .source = TR_SET_APART},
    {"roofline_percent", "Of roof", TR_PERCENT, "The least time over the measured one",
     .source = TR_Q_OF_ROOF},
    {"floor_us", "Least time", TR_TIME, "By the expected FLOPs and bytes, or else the counted ones",
     .source = TR_Q_FLOOR},
    {"tflops", "TFLOP/s", TR_REAL, "The expected FLOPs, or else the counted ones, over its time",
     .source = TR_Q_TFLOPS},
    {"counted_flops", "Counted FLOPs", TR_COUNTED, "An estimate from instruction counters",
     .source = TR_Q_COUNTED_FLOPS},
    {"padding_percent", "Padding", TR_PERCENT, "Counted FLOPs beyond the expected ones",
     .source = TR_Q_PADDING},
    {"queue_full_percent", "Memory queue full", TR_PERCENT,
     "Time in which requests to memory had to wait", .source = TR_Q_QUEUE_FULL},
    {"peaks_from", "Peaks of", TR_NAME, "The device or the peaks file", .source = TR_SET_APART},
    {"compute_peak", NULL, TR_WORDS, "The peak that applies to its arithmetic",
     .source = TR_SET_APART},
    {"peak_is_estimate", NULL, TR_FLAG, "Whether that peak is derived from the counters",
     .source = TR_SET_APART},
    {"peaks_are_measured", NULL, TR_FLAG,
     "Whether the peaks are those of rocprof-compute's benchmarks", .source = TR_SET_APART},
    {"note", NULL, TR_WORDS, "Why it differs from the route, or from the datasheet",
     .source = TR_SET_APART},
};
const struct tr_columns tr_kernel_roofline_columns = TR_COLUMNS(roofline_columns);

static const struct tr_column ceiling_columns[] = {
    {"level", NULL, TR_WORDS, "compute, or a level of memory"},
    {NULL, "Ceiling", TR_WORDS, "Compute, or a level of memory"},
    {"peak_gb_s", "Peak GB/s", TR_REAL, "The level's bandwidth"},
    {"flops_per_byte", "FLOP/byte", TR_REAL, "Over the bytes measured at the level"},
    {"ceiling_tflops", "Allows TFLOP/s", TR_REAL,
     "The compute peak, or the bandwidth times FLOP/byte"},
    {"percent", "Reached", TR_PERCENT, "How near the kernel is to it"},
};
const struct tr_columns tr_ceiling_columns = TR_COLUMNS(ceiling_columns);

static const struct tr_column launch_columns[] = {
    {"time_us", "Counted", TR_TIME, "The time over which the launch was counted"},
    {"stall_percent", "Stalled", TR_PERCENT, "As for the kernel"},
    {"single_pipe_percent", NULL, TR_PERCENT, "Likewise"},
    {"coissue_percent", NULL, TR_PERCENT, "Likewise"},
    {"occupancy_percent", "Occupancy", TR_PERCENT, "Likewise"},
    {"matrix_percent", "Matrix", TR_PERCENT, "The matrix pipe's busy share"},
    {"tflops", "TFLOP/s", TR_REAL, "Expected FLOPs over its time"},
    {"dram_read_amplification", "DRAM rd", TR_REAL, "Measured over expected bytes"},
    {"dram_write_amplification", "DRAM wr", TR_REAL, "Likewise"},
    {"shared_cache_read_amplification", "Cache rd", TR_REAL, "Likewise"},
};
const struct tr_columns tr_first_launch_columns = TR_COLUMNS(launch_columns);

static const struct tr_column tiling_columns[] = {
    {"matrix_percent", "Sub-group: matrix pipe busy", TR_PERCENT, "Of all engines' clocks",
     .source = TR_Q_PIPE_BUSY + TR_MATRIX_PIPE},
    {"registers", "Sub-group: registers", TR_COUNTED, "Of one thread", .source = TR_Q_REGISTERS},
    {"spill_bytes", "Sub-group: spill bytes", TR_COUNTED, "Of one thread", .source = TR_Q_SPILL},
    {"local_memory_bytes", "Work-group: local memory bytes", TR_COUNTED, "Of one work-group",
     .source = TR_Q_LOCAL_MEMORY},
    {"local_traffic_bytes", "Work-group: local memory traffic", TR_COUNTED, "Bytes of one launch",
     .source = TR_Q_LOCAL_TRAFFIC},
    {"bank_conflicts", "Work-group: bank conflicts", TR_COUNTED, "In local memory",
     .source = TR_Q_BANK_CONFLICTS},
    {"measured_reuse", "Work-group: FLOP/byte, measured", TR_REAL,
     "Over the bytes read from the shared cache", .source = TR_SET_APART},
    {"tile_reuse", "Work-group: FLOP/byte of a tile", TR_REAL,
     "If it loads its rows and columns once", .source = TR_Q_TILE_REUSE},
    {"loop_instructions", "Main loop: instructions", TR_COUNTED,
     "In the innermost loop with matrix instructions", .source = TR_Q_LOOP_INSTRUCTIONS},
    {"loop_matrix_instructions", "Main loop: matrix instructions", TR_COUNTED, "Among them",
     .source = TR_Q_LOOP_MATRIX_INSTRUCTIONS},
    {"loop_wait_samples", "Main loop: sbid and dist samples", TR_COUNTED,
     "Waits for loads and results", .source = TR_Q_LOOP_WAITS},
    {"loop_wait_percent", "Main loop: their share", TR_PERCENT, "Of the kernel's stall samples",
     .source = TR_Q_LOOP_WAIT_SHARE},
    {"load_to_use", "Main loop: load to first use", TR_COUNTED,
     "The fewest instructions between them", .source = TR_Q_LOAD_TO_USE},
    {"tiles", "Scheduling: tiles", TR_COUNTED, "That cover the result", .source = TR_Q_TILES},
    {"tile_efficiency_percent", "Scheduling: tile efficiency", TR_PERCENT,
     "The part of the tiles that the result fills", .source = TR_Q_TILE_EFFICIENCY},
    {"cores", "Scheduling: cores", TR_COUNTED, "Xe-cores, SMs or CUs", .source = TR_Q_CORES},
    {"waves", "Scheduling: waves", TR_COUNTED, "With one tile on each core", .source = TR_Q_WAVES},
    {"wave_efficiency_percent", "Scheduling: wave efficiency", TR_PERCENT,
     "The part of the waves that has a tile", .source = TR_Q_WAVE_EFFICIENCY},
    {"net_efficiency_percent", "Scheduling: net efficiency", TR_PERCENT, "The product of the two",
     .source = TR_Q_NET_EFFICIENCY},
};
const struct tr_columns tr_tiling_columns = TR_COLUMNS(tiling_columns);

static struct tr_value level_title(const struct tr_kernel_page *page, size_t level) {
    return page->in_full ? tr_text_value(tr_in_vendor_words(page, level_words[level])) : TR_NULL;
}

struct tr_table *tr_view_expectation(const struct tr_kernel_page *page) {
    const struct tr_expectation *expected = &page->kernel->expected;
    const struct tr_cost *cost = &expected->cost;
    if (!expected->origin && page->view->has_trace) {
        tr_page_section(page, "Expected work");
        tr_page_note(
            page, expected->op.size
                      ? tr_report_printf(
                            page->report,
                            "In the trace %s launches it, but that gives no one figure: the op has "
                            "no model or no recorded shapes, its calls differ, or most of their "
                            "time is in other kernels. Pass --gemm, or --bytes and --flops.",
                            expected->op.data)
                            .data
                      : "No op in the trace launches a kernel of this name and shape.");
    }
    if (!expected->origin)
        return NULL;
    struct tr_table *record =
        TR_RECORD_NEW(page->report, expected_columns, tr_words_value(expected->origin),
                      tr_optional_text(expected->op),
                      expected->op.size ? tr_integer_value(expected->shape_matches) : TR_NULL,
                      tr_words_value(cost->dtype ? cost->dtype->torch : NULL),
                      tr_known_count(cost->flops), tr_known_count(cost->bytes),
                      tr_known_count(expected->read), tr_known_count(expected->written));
    tr_page_section(page, "Expected work");
    tr_page_facts(page, record);
    return record;
}

struct tr_table *tr_view_traffic(const struct tr_kernel_page *page) {
    const struct tr_expectation *expected = &page->kernel->expected;
    const double *values = page->values;
    const struct {
        const char *name;
        unsigned quantity;
        double expected;
    } ways[] = {{"read", TR_Q_LEVEL_READ, expected->read},
                {"write", TR_Q_LEVEL_WRITTEN, expected->written},
                {"both", TR_Q_LEVEL_BYTES, expected->cost.bytes}};
    struct tr_table *table = TR_TABLE_NEW(page->report, traffic_columns),
                    *shown = TR_TABLE_NEW(page->report, traffic_columns);
    for (size_t level = 0; level < TR_LEVELS; level++) {
        for (size_t i = 0; i < TR_COUNT(ways); i++) {
            double bytes = values[ways[i].quantity + level],
                   hits = ways[i].quantity == TR_Q_LEVEL_BYTES ? values[TR_Q_LEVEL_HITS + level]
                                                               : (double)NAN;
            const struct tr_value row[] = {tr_words_value(level_names[level]),
                                           level_title(page, level),
                                           tr_words_value(ways[i].name),
                                           tr_known_count(bytes),
                                           tr_known_real(tr_ratio(bytes, values[TR_Q_WINDOW])),
                                           tr_known_real(hits),
                                           tr_known_count(ways[i].expected),
                                           tr_known_real(tr_ratio(bytes, ways[i].expected))};
            tr_table_add(page->report, table, row, TR_COUNT(row));
            if (tr_known(bytes) || tr_known(hits))
                tr_table_add(page->report, shown, row, TR_COUNT(row));
        }
    }
    if (shown && shown->row_count)
        tr_page_section(page, "Memory");
    tr_page_rows(page, shown, SIZE_MAX);
    if ((page->kernel->generation == TR_MI300 || page->kernel->generation == TR_MI350) &&
        tr_known(values[TR_Q_LEVEL_BYTES + TR_DRAM]))
        tr_page_note(
            page,
            "HBM's bytes are those that leave L2. The Infinity Cache may serve some of them.");
    if (shown && shown->row_count && !expected->origin)
        tr_page_note(page, "For the expected bytes, pass --gemm, --bytes or --trace.");
    return table;
}

static bool has_roofline(const struct tr_kernel_page *page) {
    return tr_known(page->values[TR_Q_FLOPS]) || page->kernel->bound ||
           tr_known(page->values[TR_Q_LEVEL_OF_PEAK + TR_DRAM]);
}

/* The route and the roofline must never differ without a word. */
static const char *reconcile(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    const double *values = page->values;
    if (tr_known(kernel->stated_peak))
        return tr_report_printf(page->report,
                                "This run had %.0f vector engines at %.2f GHz, which allow %.0f "
                                "TFLOP/s. That is the peak here, and not the %.0f of %s.",
                                values[TR_Q_ENGINES], values[TR_Q_CLOCK_RATE],
                                values[TR_Q_COMPUTE_PEAK], kernel->stated_peak, kernel->roof.name)
            .data;
    if (kernel->fired >= TR_UNITS || !kernel->roof_verdict ||
        strcmp(kernel->roof_verdict, "below_roof") != 0)
        return NULL;
    return "A unit is full, though the kernel is below its roofline. The roofline counts only "
           "FLOPs "
           "and bytes, against the peaks; the unit also does other work, or its clock was lower.";
}

struct tr_table *tr_view_kernel_roofline(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    const char *note = reconcile(page);
    struct tr_table *record = tr_figure_record(
        page, roofline_columns, TR_COUNT(roofline_columns),
        TR_VALUES(tr_words_value(kernel->roof_verdict), tr_words_value(kernel->bound),
                  tr_words_value(kernel->roof.name),
                  tr_words_value(kernel->compute_peak < TR_PEAKS ? tr_peak_key(kernel->compute_peak)
                                                                 : NULL),
                  tr_integer_value(kernel->peak_is_estimate),
                  tr_integer_value(kernel->has_measured_peaks), tr_words_value(note)));
    if (has_roofline(page)) {
        tr_page_section(page, "Roofline");
        tr_page_facts(page, record);
        tr_page_note(page, note);
    }
    return record;
}

struct tr_table *tr_view_ceilings(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    const double *values = page->values;
    struct tr_table *table = TR_TABLE_NEW(page->report, ceiling_columns);
    if (tr_known(values[TR_Q_COMPUTE_PEAK]))
        TR_TABLE_ADD(page->report, table, tr_words_value("compute"), tr_words_value("compute"),
                     TR_NULL, TR_NULL, tr_known_real(values[TR_Q_COMPUTE_PEAK]),
                     tr_known_real(100 * values[TR_Q_TFLOPS] / values[TR_Q_COMPUTE_PEAK]));
    for (unsigned level = 0; level < TR_LEVELS; level++) {
        double peak = tr_level_peak(kernel, (enum tr_level)level),
               reached = values[TR_Q_LEVEL_OF_PEAK + level],
               intensity = tr_ratio(values[TR_Q_FLOPS], values[TR_Q_LEVEL_BYTES + level]);
        if (tr_known(peak) || tr_known(reached))
            TR_TABLE_ADD(page->report, table, tr_words_value(level_names[level]),
                         level_title(page, level), tr_known_real(peak), tr_known_real(intensity),
                         tr_known_real(intensity * peak / 1e3), tr_known_real(reached));
    }
    if (has_roofline(page))
        tr_page_rows(page, table, SIZE_MAX);
    if (kernel->peak_is_estimate)
        tr_page_note(page, "The compute peak and the counted FLOPs are estimates, at 512 FLOPs for "
                           "each slot of the matrix pipe.");
    if (kernel->counted_peak == TR_FP32_VECTOR && !kernel->expected.origin)
        tr_page_note(page, "The counters take a packed instruction for one, so the FLOPs may be up "
                           "to twice as many.");
    if (kernel->roof_verdict && strcmp(kernel->roof_verdict, "above_roof") == 0)
        tr_page_note(page, "It is above its roof: the model overcounts, its data stays in a cache, "
                           "or the peaks are another device's.");
    if (!tr_known(tr_level_peak(kernel, TR_DRAM)) && tr_known(values[TR_Q_LEVEL_RATE + TR_DRAM]))
        tr_page_note(page, "The device's bandwidth is not known; pass --gpu NAME or --peaks FILE.");
    return table;
}

struct tr_table *tr_view_first_launches(const struct tr_kernel_page *page) {
    const struct tr_expectation *expected = &page->kernel->expected;
    struct tr_table *table = TR_TABLE_NEW(page->report, launch_columns);
    struct tr_kernel_diagnosis launch;
    bool has_figures = false;
    for (size_t i = 0; tr_diagnose_launch(&page->view->diagnosis->counters, page->view->options,
                                          page->kernel, i, &launch);
         i++) {
        const double *values = launch.figures.values;
        has_figures |= i && tr_known(values[TR_Q_WINDOW]);
        TR_TABLE_ADD(
            page->report, table, tr_figure_value(TR_TIME, values[TR_Q_WINDOW]),
            tr_known_real(values[TR_Q_STALL_STATE]), tr_known_real(values[TR_Q_SINGLE_STATE]),
            tr_known_real(values[TR_Q_COISSUE_STATE]), tr_known_real(values[TR_Q_OCCUPANCY]),
            tr_known_real(values[TR_Q_PIPE_BUSY + TR_MATRIX_PIPE]),
            tr_known_real(values[TR_Q_TFLOPS]),
            tr_known_real(tr_ratio(values[TR_Q_LEVEL_READ + TR_DRAM], expected->read)),
            tr_known_real(tr_ratio(values[TR_Q_LEVEL_WRITTEN + TR_DRAM], expected->written)),
            tr_known_real(tr_ratio(values[TR_Q_LEVEL_READ + TR_SHARED_CACHE], expected->read)));
    }
    if (has_figures) {
        tr_page_section(page, "The first launches, one by one");
        tr_page_rows(page, table, SIZE_MAX);
    }
    return table;
}

struct tr_table *tr_view_tiling(const struct tr_kernel_page *page) {
    const double *values = page->values;
    static const char *const titles[][2] = {{"matrix_percent", "<Thread>: <matrix pipe> busy"},
                                            {"registers", "<Thread>: registers"},
                                            {"local_memory_bytes", "<Group>: <local memory> bytes"},
                                            {"bank_conflicts", "<Group>: bank conflicts"},
                                            {"measured_reuse", "<Group>: FLOP/byte, measured"},
                                            {"tile_reuse", "<Group>: FLOP/byte of a tile"},
                                            {"cores", "Scheduling: <cores>"}};
    bool is_gemm = page->kernel->expected.cost.rows > 0;
    if (!is_gemm && !tr_known(values[TR_Q_LOOP_INSTRUCTIONS]))
        return NULL;
    struct tr_table *record =
        tr_figure_record(page, tiling_columns, TR_COUNT(tiling_columns),
                         TR_VALUES(tr_known_real(tr_ratio(
                             values[TR_Q_FLOPS], values[TR_Q_LEVEL_READ + TR_SHARED_CACHE]))));
    tr_page_section(page, "GEMM tiling");
    for (size_t i = 0; page->kernel->kernel->vendor != TR_INTEL && i < TR_COUNT(titles); i++)
        tr_page_retitle(page, record, titles[i][0], titles[i][1]);
    tr_page_facts(page, record);
    if (!tr_known(values[TR_Q_TILES]))
        tr_page_note(page, is_gemm ? "For tile and wave efficiency, pass --tile."
                                   : "For tile and wave efficiency, pass --gemm and --tile.");
    else if (!tr_known(values[TR_Q_WAVES]))
        tr_page_note(page, "For wave efficiency, pass --cores.");
    return record;
}
