/* Counter names, in one table for each vendor. The first row that a kernel has gives a quantity.
 * "a+b" needs both counters, "a|b" adds those that are there, and "a[u]" needs that unit. */
#include "tracer/analysis/quantities.h"

struct row {
    unsigned quantity;
    double factor;
    const char *counters, *divisor;
};

#define BUSY(pipe) (TR_Q_PIPE_BUSY + TR_##pipe##_PIPE)
#define SLOTS(pipe) (TR_Q_PIPE_SLOTS + TR_##pipe##_PIPE)
#define LEVEL(level, what) (TR_Q_LEVEL_##what + TR_##level)
#define STALL(kind) (TR_Q_STALL + TR_STALL_##kind)
#define ROW(quantity, counters)                                                                    \
    { quantity, 1, counters, NULL }
#define INTEL_PIPE(pipe, name)                                                                     \
    ROW(BUSY(pipe), "XVE_INST_EXECUTED_" name "_UTILIZATION"),                                     \
        ROW(SLOTS(pipe), "XVE_INST_EXECUTED_" name)

/* Xe2 and Max first, then Arc A, then Gen12. */
static const struct row intel[] = {
    ROW(TR_Q_ACTIVE, "XVE_ACTIVE"),
    ROW(TR_Q_ACTIVE, "XveActive"),
    ROW(TR_Q_ACTIVE, "EuActive"),
    ROW(TR_Q_STALLED, "XVE_STALL"),
    ROW(TR_Q_STALLED, "XveStall"),
    ROW(TR_Q_STALLED, "EuStall"),
    ROW(TR_Q_MULTIPLE_PIPES, "XVE_MULTIPLE_PIPE_ACTIVE"),
    ROW(TR_Q_PIPE_PAIRS, "XVE_PIPE_ALU0_AND_ALU1_ACTIVE+XVE_PIPE_ALU0_AND_XMX_ACTIVE"),
    ROW(TR_Q_PIPE_PAIRS, "XVE_PIPE_ALU0_AND_ALU1_ACTIVE+XVE_PIPE_ALU0_AND_ALU2_ACTIVE"),
    ROW(TR_Q_PIPE_PAIRS, "XveFpuEmActive|XveFpuXmxActive"),
    ROW(TR_Q_OCCUPANCY, "XVE_THREADS_OCCUPANCY_ALL"),
    ROW(TR_Q_OCCUPANCY, "XveThreadOccupancy"),
    ROW(TR_Q_OCCUPANCY, "EuThreadOccupancy"),
    ROW(TR_Q_CLOCKS, "GpuSliceClocksCount"),
    ROW(TR_Q_CLOCKS, "GpuCoreClocks"),
    ROW(TR_Q_THREADS, "XVE_COMPUTE_THREAD_COUNT"),
    ROW(TR_Q_THREADS, "CsThreads"),
    ROW(TR_Q_REGISTERS, "Register File Size Per Thread"),
    ROW(TR_Q_SPILL, "Spill Memory Per Thread"),
    ROW(TR_Q_PRIVATE_MEMORY, "Private Memory Per Thread"),
    ROW(TR_Q_LOCAL_MEMORY, "SLM Per Work Group"),
    ROW(TR_Q_LOCAL_TRAFFIC, "SLM_BYTE_READ+SLM_BYTE_WRITE"),
    ROW(TR_Q_BANK_CONFLICTS, "SLM_BANK_CONFLICT_COUNT"),
    ROW(TR_Q_QUEUE_FULL, "GPU_MEMORY_REQUEST_QUEUE_FULL"),
    INTEL_PIPE(FLOAT, "ALU0_ALL"),
    INTEL_PIPE(INTEGER, "ALU1_ALL"),
    INTEL_PIPE(MATRIX, "XMX_ALL"),
    INTEL_PIPE(MATRIX, "ALU2_ALL"),
    INTEL_PIPE(MATH, "MATH"),
    INTEL_PIPE(SEND, "SEND_ALL"),
    INTEL_PIPE(CONTROL, "CONTROL_ALL"),
    ROW(BUSY(FLOAT), "FpuActive"),
    ROW(BUSY(INTEGER), "EmActive"),
    ROW(BUSY(MATRIX), "XmxActive"),
    ROW(BUSY(SEND), "SendActive"),
    ROW(LEVEL(L1, READ), "LOAD_STORE_CACHE_BYTE_READ"),
    ROW(LEVEL(L1, WRITTEN), "LOAD_STORE_CACHE_BYTE_WRITE"),
    {LEVEL(L1, HITS), 100, "LOAD_STORE_CACHE_HIT", "LOAD_STORE_CACHE_ACCESS"},
    ROW(LEVEL(SHARED_CACHE, READ), "L3_BYTE_READ"),
    ROW(LEVEL(SHARED_CACHE, WRITTEN), "L3_BYTE_WRITE"),
    {LEVEL(SHARED_CACHE, READ), 64, "L3_READ", NULL},
    {LEVEL(SHARED_CACHE, WRITTEN), 64, "L3_WRITE", NULL},
    {LEVEL(SHARED_CACHE, HITS), 100, "L3_HIT", "L3_HIT+L3_MISS"},
    ROW(LEVEL(DRAM, READ), "GPU_MEMORY_BYTE_READ"),
    ROW(LEVEL(DRAM, WRITTEN), "GPU_MEMORY_BYTE_WRITE"),
    ROW(LEVEL(DRAM, READ), "GtiReadThroughput"),
    ROW(LEVEL(DRAM, WRITTEN), "GtiWriteThroughput"),
    ROW(STALL(SBID), "XVE_STALL_SBID"),
    ROW(STALL(DIST), "XVE_STALL_ALUWR"),
    ROW(STALL(SYNC), "XVE_STALL_BARRIER"),
    ROW(STALL(CONTROL), "XVE_STALL_CONTROL"),
    ROW(STALL(FETCH), "XVE_STALL_INSTFETCH"),
    ROW(STALL(PIXEL), "XVE_STALL_PS_DEPENDENCY"),
    ROW(STALL(PIPE), "XVE_STALL_PIPESTALL"),
    ROW(STALL(SEND), "XVE_STALL_SENDWR"),
    ROW(STALL(OTHER), "XVE_STALL_OTHER"),
    {0},
};

#define OF_ACTIVE ".avg.pct_of_peak_sustained_active"
#define OF_ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define FLOAT_OP(name, per) "smsp__sass_thread_inst_executed_op_" name "_pred_on.sum" per
/* A multiply-add counts twice. */
#define FLOAT_OPS(type, per)                                                                       \
    FLOAT_OP(type "add", per)                                                                      \
    "|" FLOAT_OP(type "mul", per) "|" FLOAT_OP(type "fma", per) "|" FLOAT_OP(type "fma", per)
#define ALL_FLOAT_OPS(per) FLOAT_OPS("f", per) "|" FLOAT_OPS("d", per)
#define SHARED(what)                                                                               \
    "l1tex__data_" what "_mem_shared_op_ld.sum|l1tex__data_" what "_mem_shared_op_st.sum"
#define L1_SECTORS(space)                                                                          \
    "l1tex__t_sectors_pipe_lsu_mem_" space "_op_ld.sum+l1tex__t_sectors_pipe_lsu_mem_" space       \
    "_op_st.sum"
#define PER_ISSUE(reason) "smsp__average_warps_issue_stalled_" reason "_per_issue_active.ratio"
#define PER_WARP(reason) "smsp__warp_issue_stalled_" reason "_per_warp_active.pct"
/* A warp that is selected, or loses to one that is, leaves no issue slot empty. */
#define NVIDIA_STALLS(WHY)                                                                         \
    ROW(STALL(SBID), WHY("long_scoreboard")),                                                      \
        ROW(STALL(DIST), WHY("wait") "|" WHY("short_scoreboard")),                                 \
        ROW(STALL(SYNC), WHY("barrier") "|" WHY("membar")),                                        \
        ROW(STALL(CONTROL), WHY("branch_resolving")), ROW(STALL(FETCH), WHY("no_instruction")),    \
        ROW(STALL(PIPE), WHY("math_pipe_throttle")),                                               \
        ROW(STALL(SEND), WHY("lg_throttle") "|" WHY("mio_throttle") "|" WHY("tex_throttle")),      \
        ROW(STALL(OTHER), WHY("misc") "|" WHY("dispatch_stall") "|" WHY("drain") "|" WHY(          \
                              "imc_miss") "|" WHY("sleeping") "|" WHY("gmma"))

/* A metric's own name first, then the ones that sections show, the newest first. */
static const struct row nvidia[] = {
    ROW(TR_Q_ACTIVE, "smsp__issue_active" OF_ACTIVE),
    ROW(TR_Q_ACTIVE, "sm__issue_active" OF_ACTIVE),
    {TR_Q_ACTIVE, 100, "smsp__issue_active.avg.per_cycle_active", NULL},
    ROW(TR_Q_ACTIVE, "One or More Eligible"),
    ROW(TR_Q_ACTIVE, "sm__inst_issued" OF_ACTIVE),
    ROW(TR_Q_ACTIVE, "Issue Slots Busy"),
    ROW(TR_Q_OCCUPANCY, "sm__warps_active" OF_ACTIVE),
    ROW(TR_Q_OCCUPANCY, "Achieved Occupancy"),
    ROW(TR_Q_OCCUPANCY_CAP, "sm__maximum_warps_per_active_cycle_pct"),
    ROW(TR_Q_OCCUPANCY_CAP, "Theoretical Occupancy"),
    ROW(TR_Q_CORES, "launch__sm_count"),
    ROW(TR_Q_CORES, "device__attribute_multiprocessor_count"),
    ROW(TR_Q_CORES, "# SMs"),
    ROW(TR_Q_REGISTERS, "launch__registers_per_thread"),
    ROW(TR_Q_REGISTERS, "Registers Per Thread"),
    ROW(TR_Q_LOCAL_MEMORY,
        "launch__shared_mem_per_block_static|launch__shared_mem_per_block_dynamic"),
    ROW(TR_Q_LOCAL_MEMORY, "Static Shared Memory Per Block|Dynamic Shared Memory Per Block"),
    ROW(TR_Q_BANK_CONFLICTS, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"),
    ROW(TR_Q_BANK_CONFLICTS, SHARED("bank_conflicts_pipe_lsu")),
    ROW(TR_Q_LOCAL_PASSES, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"),
    ROW(TR_Q_LOCAL_PASSES, SHARED("pipe_lsu_wavefronts")),
    ROW(TR_Q_COMPUTE_OF_PEAK, "sm__throughput" OF_ELAPSED),
    ROW(TR_Q_COMPUTE_OF_PEAK, "Compute (SM) Throughput"),
    ROW(TR_Q_COMPUTE_OF_PEAK, "Compute (SM) [%]"),
    ROW(TR_Q_COMPUTE_OF_PEAK, "SM [%]"),
    ROW(TR_Q_MEMORY_OF_PEAK, "gpu__compute_memory_throughput" OF_ELAPSED),
    ROW(TR_Q_MEMORY_OF_PEAK, "Memory Throughput[%]"),
    ROW(TR_Q_MEMORY_OF_PEAK, "Memory [%]"),
    ROW(TR_Q_WARP_CYCLES, "smsp__average_warp_latency_per_inst_issued.ratio"),
    ROW(TR_Q_WARP_CYCLES, "Warp Cycles Per Issued Instruction"),
    ROW(TR_Q_SECTORS, "memory_l2_theoretical_sectors_global"),
    ROW(TR_Q_EXCESS_SECTORS, "derived__memory_l2_theoretical_sectors_global_excessive"),
    ROW(TR_Q_SPILL_REQUESTS, "derived__local_spilling_requests"),
    ROW(TR_Q_SPILL_REQUESTS, "Local Memory Spilling Requests"),
    ROW(TR_Q_PRIVATE_SHARE, "Local Memory Share of L1 Sectors"),
    {TR_Q_PRIVATE_SHARE, 100, L1_SECTORS("local"), L1_SECTORS("local") "+" L1_SECTORS("global")},
    ROW(TR_Q_LAUNCH_WAVES, "launch__waves_per_multiprocessor"),
    ROW(TR_Q_LAUNCH_WAVES, "Waves Per SM"),
    ROW(TR_Q_REGISTER_LIMIT, "launch__occupancy_limit_registers"),
    ROW(TR_Q_REGISTER_LIMIT, "Block Limit Registers"),
    ROW(TR_Q_LOCAL_LIMIT, "launch__occupancy_limit_shared_mem"),
    ROW(TR_Q_LOCAL_LIMIT, "Block Limit Shared Mem"),
    ROW(TR_Q_LOCAL_BUSY,
        "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed"),
    ROW(TR_Q_COUNTED_FLOPS, ALL_FLOAT_OPS("")),
    ROW(TR_Q_FLOPS_PER_CLOCK, ALL_FLOAT_OPS(".per_cycle_elapsed")),
    {TR_Q_CLOCK_RATE, 1e-9, "smsp__cycles_elapsed.avg.per_second[cycle/s]", NULL},
    ROW(BUSY(FLOAT), "sm__pipe_fma_cycles_active" OF_ACTIVE),
    ROW(BUSY(FLOAT), "sm__inst_executed_pipe_fma" OF_ACTIVE),
    ROW(BUSY(INTEGER), "sm__pipe_alu_cycles_active" OF_ACTIVE),
    ROW(BUSY(INTEGER), "sm__inst_executed_pipe_alu" OF_ACTIVE),
    ROW(BUSY(MATRIX), "sm__pipe_tensor_cycles_active" OF_ELAPSED),
    ROW(BUSY(MATRIX), "sm__pipe_tensor_cycles_active" OF_ACTIVE),
    ROW(BUSY(MATRIX), "sm__pipe_tensor_op_hmma_cycles_active" OF_ACTIVE),
    ROW(BUSY(MATRIX), "sm__pipe_tensor_cycles_active_v2" OF_ACTIVE),
    ROW(BUSY(MATH), "sm__inst_executed_pipe_xu" OF_ACTIVE),
    ROW(BUSY(DOUBLE), "sm__pipe_fp64_cycles_active" OF_ACTIVE),
    ROW(BUSY(DOUBLE), "sm__inst_executed_pipe_fp64" OF_ACTIVE),
    ROW(BUSY(SEND), "sm__inst_executed_pipe_lsu" OF_ACTIVE),
    ROW(BUSY(FLOAT), "FMA[%]"),
    ROW(BUSY(INTEGER), "ALU[%]"),
    ROW(BUSY(MATRIX), "Tensor (All)[%]"),
    ROW(BUSY(MATH), "XU[%]"),
    ROW(BUSY(DOUBLE), "FP64[%]"),
    ROW(BUSY(SEND), "LSU[%]"),
    ROW(BUSY(SEND), "Mem Pipes Busy"),
    ROW(LEVEL(L1, READ), "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum"),
    ROW(LEVEL(L1, WRITTEN), "l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum"),
    {LEVEL(L1, READ), 32, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", NULL},
    {LEVEL(L1, WRITTEN), 32, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", NULL},
    ROW(LEVEL(L1, BYTES), "l1tex__t_bytes.sum"),
    ROW(LEVEL(L1, HITS), "l1tex__t_sector_hit_rate.pct"),
    ROW(LEVEL(L1, HITS), "L1/TEX Hit Rate"),
    {LEVEL(SHARED_CACHE, READ), 32, "lts__t_sectors_op_read.sum", NULL},
    {LEVEL(SHARED_CACHE, WRITTEN), 32, "lts__t_sectors_op_write.sum", NULL},
    /* The full set has only those that come from L1, which are nearly all. */
    {LEVEL(SHARED_CACHE, READ), 32, "lts__t_sectors_srcunit_tex_op_read.sum", NULL},
    {LEVEL(SHARED_CACHE, WRITTEN), 32, "lts__t_sectors_srcunit_tex_op_write.sum", NULL},
    ROW(LEVEL(SHARED_CACHE, BYTES), "lts__t_bytes.sum"),
    {LEVEL(SHARED_CACHE, BYTES), 32, "lts__t_sectors.sum", NULL},
    ROW(LEVEL(SHARED_CACHE, HITS), "lts__t_sector_hit_rate.pct"),
    ROW(LEVEL(SHARED_CACHE, HITS), "L2 Hit Rate"),
    ROW(LEVEL(DRAM, READ), "dram__bytes_read.sum"),
    ROW(LEVEL(DRAM, WRITTEN), "dram__bytes_write.sum"),
    ROW(LEVEL(DRAM, READ), "dram__bytes_op_read.sum"),
    ROW(LEVEL(DRAM, WRITTEN), "dram__bytes_op_write.sum"),
    ROW(LEVEL(DRAM, BYTES), "dram__bytes.sum"),
    {LEVEL(DRAM, RATE), 1e-9, "dram__bytes.sum.per_second", NULL},
    {LEVEL(DRAM, RATE), 1e-9, "Memory Throughput[byte/s]", NULL},
    ROW(LEVEL(DRAM, OF_PEAK), "gpu__dram_throughput" OF_ELAPSED),
    ROW(LEVEL(DRAM, OF_PEAK), "dram__throughput" OF_ELAPSED),
    ROW(LEVEL(DRAM, OF_PEAK), "DRAM Throughput[%]"),
    ROW(LEVEL(DRAM, OF_PEAK), "SOL DRAM"),
    ROW(LEVEL(DRAM, OF_PEAK), "SOL FB"),
    ROW(LEVEL(SHARED_CACHE, OF_PEAK), "lts__throughput" OF_ELAPSED),
    ROW(LEVEL(SHARED_CACHE, OF_PEAK), "L2 Cache Throughput"),
    ROW(LEVEL(SHARED_CACHE, OF_PEAK), "SOL L2 Cache"),
    ROW(LEVEL(L1, OF_PEAK), "l1tex__throughput" OF_ELAPSED),
    ROW(LEVEL(L1, OF_PEAK), "l1tex__throughput" OF_ACTIVE),
    ROW(LEVEL(L1, OF_PEAK), "L1/TEX Cache Throughput"),
    ROW(LEVEL(L1, OF_PEAK), "SOL L1/TEX Cache"),
    NVIDIA_STALLS(PER_ISSUE),
    NVIDIA_STALLS(PER_WARP),
    ROW(STALL(SBID), "Stall Long Scoreboard"),
    ROW(STALL(DIST), "Stall Wait|Stall Short Scoreboard"),
    ROW(STALL(SYNC), "Stall Barrier|Stall Membar"),
    ROW(STALL(CONTROL), "Stall Branch Resolving"),
    ROW(STALL(FETCH), "Stall No Instruction"),
    ROW(STALL(PIPE), "Stall Math Pipe Throttle"),
    ROW(STALL(SEND), "Stall LG Throttle|Stall MIO Throttle|Stall Tex Throttle"),
    ROW(STALL(OTHER),
        "Stall Misc|Stall Dispatch Stall|Stall Drain|Stall IMC Miss|Stall Sleeping|Stall GMMA"),
    {0},
};

/* Those that need the device's size are in amd.c. */
static const struct row amd[] = {
    ROW(TR_Q_OCCUPANCY, "OccupancyPercent"),
    ROW(TR_Q_THREADS, "SQ_WAVES"),
    ROW(TR_Q_THREADS, "Wavefronts"),
    ROW(TR_Q_REGISTERS, "VGPR_Count|Accum_VGPR_Count"),
    ROW(TR_Q_REGISTERS, "Arch_VGPR|Accum_VGPR"),
    ROW(TR_Q_REGISTERS, "vgpr"),
    ROW(TR_Q_PRIVATE_MEMORY, "Scratch_Size"),
    ROW(TR_Q_PRIVATE_MEMORY, "Scratch_Per_Workitem"),
    ROW(TR_Q_PRIVATE_MEMORY, "scr"),
    ROW(TR_Q_LOCAL_MEMORY, "LDS_Block_Size"),
    ROW(TR_Q_LOCAL_MEMORY, "LDS_Per_Workgroup"),
    ROW(TR_Q_LOCAL_MEMORY, "lds"),
    ROW(TR_Q_BANK_CONFLICTS, "SQ_LDS_BANK_CONFLICT"),
    ROW(TR_Q_LOCAL_PASSES, "SQ_LDS_IDX_ACTIVE"),
    ROW(TR_Q_LOCAL_BUSY, "LdsUtil"),
    ROW(TR_Q_QUEUE_FULL, "MemUnitStalled"),
    {TR_Q_INTEGER_SHARE, 100, "SQ_INSTS_VALU_INT32|SQ_INSTS_VALU_INT64", "SQ_INSTS_VALU"},
    ROW(BUSY(FLOAT), "VALUBusy"),
    ROW(BUSY(INTEGER), "SALUBusy"),
    ROW(BUSY(MATRIX), "MfmaUtil"),
    ROW(BUSY(SEND), "MemUnitBusy"),
    ROW(LEVEL(SHARED_CACHE, HITS), "L2CacheHit"),
    {LEVEL(SHARED_CACHE, HITS), 100, "TCC_HIT_sum", "TCC_HIT_sum+TCC_MISS_sum"},
    {LEVEL(DRAM, READ), 1024, "FETCH_SIZE", NULL},
    {LEVEL(DRAM, WRITTEN), 1024, "WRITE_SIZE", NULL},
    {LEVEL(DRAM, READ), 1024, "FetchSize", NULL},
    {LEVEL(DRAM, WRITTEN), 1024, "WriteSize", NULL},
    ROW(STALL(SBID), "SQ_WAIT_ANY"),
    ROW(STALL(PIPE), "SQ_WAIT_INST_ANY"),
    {0},
};

static const struct {
    const char *name;
    const struct row *rows;
} vendors[] = {
    [TR_INTEL] = {"intel", intel}, [TR_NVIDIA] = {"nvidia", nvidia}, [TR_AMD] = {"amd", amd}};

static double value_of(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                       struct tr_str term) {
    char lower[128]; /* holds any name of these tables */
    struct tr_str wanted = term;
    if (tr_str_ends_with(term, " [%]")) /* old versions of Nsight have it in the name */
        term.size = 0;
    else
        wanted = tr_str_take(&term, '[');
    wanted.size = TR_MIN(wanted.size, sizeof lower);
    for (size_t i = 0; i < wanted.size; i++)
        lower[i] = tr_lower(wanted.data[i]);
    uint32_t name = tr_pool_find(&counters->strings, (struct tr_str){lower, wanted.size});
    struct tr_str unit = tr_str_take(&term, ']');
    for (uint32_t at = name == TR_NONE ? TR_NONE : kernel->first_reading; at != TR_NONE;) {
        const struct tr_reading *reading = &counters->readings.items[at];
        if (reading->lower_name == name &&
            (!reading->is_quoted || 2 * reading->launches >= kernel->launches) &&
            (!unit.size || tr_str_equal(unit, tr_counter_text(counters, reading->unit))))
            return tr_reading_value(reading);
        at = reading->next;
    }
    return NAN;
}

double tr_counter_sum(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                      const char *expression) {
    bool needs_all = strchr(expression, '+');
    double sum = NAN;
    for (struct tr_str rest = tr_str_of(expression); rest.size;) {
        double value = value_of(counters, kernel, tr_str_take(&rest, needs_all ? '+' : '|'));
        if (tr_known(value))
            sum = tr_known_or(sum, 0) + value;
        else if (needs_all)
            return NAN;
    }
    return sum;
}

void tr_clear_figures(struct tr_figures *figures) {
    for (size_t i = 0; i < TR_QUANTITIES; i++) {
        figures->values[i] = NAN;
        figures->sources[i] = NULL;
    }
}

void tr_offer_figure(struct tr_figures *figures, unsigned quantity, double value,
                     const char *source) {
    if (!figures->sources[quantity] && tr_known(value) && value >= 0) {
        figures->values[quantity] = value;
        figures->sources[quantity] = source;
    }
}

void tr_read_figures(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                     struct tr_figures *figures) {
    for (const struct row *row = vendors[kernel->vendor].rows; row->counters; row++) {
        if (figures->sources[row->quantity])
            continue;
        double value = row->factor * tr_counter_sum(counters, kernel, row->counters);
        if (row->divisor)
            value = tr_ratio(value, tr_counter_sum(counters, kernel, row->divisor));
        tr_offer_figure(figures, row->quantity, value, row->counters);
    }
}

const char *tr_counters_for(enum tr_vendor vendor, unsigned quantity) {
    const struct row *found = NULL;
    for (const struct row *row = vendors[vendor].rows; row->counters; row++) {
        if (row->quantity == quantity && (!found || (found->divisor && !row->divisor)))
            found = row;
    }
    return found ? found->counters : NULL;
}

const char *tr_vendor_name(enum tr_vendor vendor) {
    return vendors[vendor].name;
}
