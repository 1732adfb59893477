/* What to change in a kernel. Rules make findings from its diagnosis, and a view words them. */
#ifndef TRACER_ANALYSIS_KERNEL_FINDINGS_H
#define TRACER_ANALYSIS_KERNEL_FINDINGS_H

#include "tracer/analysis/diagnosis.h"

enum tr_kernel_finding_code {
    TR_KF_NONE,
    TR_KF_MATRIX_ROOF,
    TR_KF_MEMORY_ROOF,
    TR_KF_CACHE_ROOF,
    TR_KF_L1_ROOF,
    TR_KF_LOCAL_ROOF,
    TR_KF_FULL_PIPE,
    TR_KF_COMPUTE_ROOF,
    TR_KF_ROOFLINE,
    TR_KF_NEAR_ROOF,
    TR_KF_SMALL_GRID,
    TR_KF_PART_OF_A_WAVE,
    TR_KF_SHORT_KERNEL,
    TR_KF_UNCOALESCED,
    TR_KF_TAIL_WAVE,
    TR_KF_LOW_CAP,
    TR_KF_LATENCY,
    TR_KF_BANK_CONFLICTS,
    TR_KF_LOW_OCCUPANCY,
    TR_KF_UNKNOWN_STALL,
    TR_KF_STALL,
    TR_KF_MAIN_LOOP_WAITS,
    TR_KF_LOW_COISSUE,
    TR_KF_READ_AMPLIFICATION,
    TR_KF_WRITE_AMPLIFICATION,
    TR_KF_AMPLIFICATION,
    TR_KF_CACHE_AMPLIFICATION,
    TR_KF_SPILL,
    TR_KF_SCRATCH,
    TR_KF_SPILL_REQUESTS,
    TR_KF_PRIVATE_TRAFFIC,
    TR_KF_TILE_WASTE,
    TR_KF_WAVE_WASTE,
    TR_KF_CODES
};

/* What helps, in this kernel. */
enum tr_kernel_lever {
    TR_KL_LESS_WORK,
    TR_KL_FEWER_BYTES,
    TR_KL_FEWER_CACHE_REQUESTS,
    TR_KL_FEWER_L1_REQUESTS,
    TR_KL_FEWER_LOCAL_ACCESSES,
    TR_KL_FEWER_INSTRUCTIONS,
    TR_KL_FEWER_VECTOR_INSTRUCTIONS,
    TR_KL_FIND_THE_PIPE,
    TR_KL_FUSE_OR_BATCH,
    TR_KL_COALESCE,
    TR_KL_WHOLE_WAVES,
    TR_KL_RAISE_CAP_BY_REGISTERS,
    TR_KL_RAISE_CAP_BY_LOCAL_MEMORY,
    TR_KL_LARGER_GROUPS,
    TR_KL_SPLIT_FINER,
    TR_KL_EVEN_GROUPS,
    TR_KL_LESS_FLOAT_WORK,
    TR_KL_LESS_INTEGER_WORK,
    TR_KL_LESS_MATH,
    TR_KL_SINGLE_PRECISION,
    TR_KL_PAD_ROWS,
    TR_KL_GROUP_FOR_EACH_CORE,
    TR_KL_MORE_THREADS,
    TR_KL_LESS_LOCAL_MEMORY,
    TR_KL_STALLS_BEFORE_THREADS,
    TR_KL_COLLECT_STALLS,
    TR_KL_HIDE_LATENCY,
    TR_KL_LONGER_THREADS,
    TR_KL_CURE_STALL,
    TR_KL_CURE_OR_HIDE_STALL,
    TR_KL_CURE_STALL_WITHOUT_THREADS,
    TR_KL_PREFETCH_TILE,
    TR_KL_INTERLEAVE,
    TR_KL_WORK_BESIDE_FLOAT,
    TR_KL_WORK_BESIDE_INTEGER,
    TR_KL_WORK_BESIDE_MATRIX,
    TR_KL_LARGER_TILES,
    TR_KL_READ_CONTIGUOUSLY,
    TR_KL_WRITE_WHOLE_LINES,
    TR_KL_ACCESS_CONTIGUOUSLY,
    TR_KL_KEEP_DATA_CLOSE,
    TR_KL_FEWER_REGISTERS,
    TR_KL_NO_PRIVATE_ARRAYS,
    TR_KL_SMALLER_TILE,
    TR_KL_DIVIDING_TILE,
    TR_KL_FILL_WAVES,
    TR_KL_LEVERS
};

struct tr_kernel_finding {
    enum tr_kernel_finding_code code;
    enum tr_kernel_lever lever;
    /* At stake: the tr_quantity that should move if the lever works, and which way. */
    unsigned watched;
    bool should_rise;
    bool has_caveat;
    /* Its subject. A code uses those that it needs. */
    enum tr_pipe pipes[2];
    enum tr_stall stall;
    enum tr_rule unit;
    const struct tr_instruction *instruction, *awaited_load; /* NULL if they are not known */
    /* Figures for its evidence, NaN if they are not known. Each rule says what they are. */
    double percents[3], amounts[2];
};

struct tr_kernel_findings {
    struct tr_kernel_finding items[TR_KF_CODES];
    size_t count;
};

/* In the order in which to try them. */
struct tr_kernel_findings tr_find_kernel_findings(const struct tr_counter_thresholds *thresholds,
                                                  const struct tr_kernel_diagnosis *kernel);

/* A finding's quantity in two runs. */
struct tr_finding_check {
    double before, after;
    bool is_known;
    bool moved; /* the right way, and by more than noise */
};

struct tr_finding_check tr_check_kernel_finding(const struct tr_kernel_finding *finding,
                                                const struct tr_kernel_diagnosis *before,
                                                const struct tr_kernel_diagnosis *after);

#endif
