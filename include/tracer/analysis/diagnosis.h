/* The lower half of the top-down method: why each kernel takes the time that it does. */
#ifndef TRACER_ANALYSIS_DIAGNOSIS_H
#define TRACER_ANALYSIS_DIAGNOSIS_H

#include "tracer/analysis/hot_code.h"
#include "tracer/analysis/primitives.h"
#include "tracer/analysis/roofline.h"
#include "tracer/base/buf.h"

/* In percent, but for the last. */
struct tr_counter_thresholds {
    double at_roof, low_occupancy, high_occupancy, stalled, low_coissue, amplification;
};

/* What one launch has to do. Amounts are NaN where they are not known. */
struct tr_expectation {
    const char *origin; /* the option that gave it; NULL if there is none */
    struct tr_str op;   /* that launched it in the trace */
    struct tr_cost cost;
    double read, written;
    unsigned traits; /* enum tr_kernel_trait */
    bool shape_matches;
};

struct tr_counter_options {
    struct tr_counter_thresholds thresholds;
    struct tr_roof roof;
    struct tr_expectation stated;
    double tile_rows, tile_columns, cores; /* 0 if not given */
};

enum tr_rule {
    /* Units. Of those that are full, the fullest fires. */
    TR_RULE_MATRIX_PIPE,
    TR_RULE_DRAM,
    TR_RULE_SHARED_CACHE,
    TR_RULE_L1,
    TR_RULE_LOCAL_MEMORY,
    TR_RULE_COMPUTE,
    TR_UNITS,
    /* Else the first of these that holds. */
    TR_RULE_ROOFLINE = TR_UNITS,
    TR_RULE_GRID,
    TR_RULE_OCCUPANCY,
    TR_RULE_STALL,
    TR_RULE_NO_ROOF,
    TR_RULE_COISSUE,
    TR_RULES
};

/* NVIDIA's, which are finer than the classes. */
enum tr_stall_reason {
    TR_NO_REASON,
    TR_LONG_SCOREBOARD,
    TR_SHORT_SCOREBOARD,
    TR_FIXED_LATENCY,
    TR_BLOCK_BARRIER,
    TR_MEMORY_BARRIER,
    TR_BRANCH_RESOLVING,
    TR_NO_INSTRUCTION,
    TR_MATH_THROTTLE,
    TR_LG_THROTTLE,
    TR_MIO_THROTTLE,
    TR_TEX_THROTTLE,
    TR_DRAIN,
    TR_CONSTANT_MISS,
    TR_SLEEPING,
    TR_WARPGROUP_WAIT,
    TR_STALL_REASONS
};

enum tr_amd_generation {
    TR_UNKNOWN_AMD,
    TR_MI200, /* and MI100 */
    TR_MI300,
    TR_MI350,
    TR_RADEON
};

struct tr_rule_test {
    double value, threshold;
    bool holds;
};

enum tr_thread_verdict {
    TR_NO_THREAD_VERDICT,
    TR_ADD_THREADS_HELPS,
    TR_OCCUPANCY_SATURATED,
    TR_THREADS_WOULD_WORSEN,
    TR_NEED_STALLS_FIRST
};

struct tr_kernel_diagnosis {
    const struct tr_counted_kernel *kernel;
    const struct tr_counted_kernel *twin; /* without a launch shape; it lends what this lacks */
    uint64_t launches;
    double total_time; /* 0 if it is not known */
    struct tr_figures figures;
    struct tr_hot_code *code; /* shared with the shapes that have the same samples and width */
    struct tr_expectation expected;
    struct tr_roof roof;
    enum tr_peak compute_peak;
    const char *bound, *roof_verdict; /* NULL if the peaks do not tell */
    struct tr_rule_test tests[TR_RULES];
    enum tr_rule fired;          /* TR_RULES if none did */
    const char *route;           /* NULL if the counters do not tell */
    enum tr_stall leading_stall; /* TR_STALLS if it is not known */
    enum tr_stall_reason leading_reason;
    enum tr_amd_generation generation;
    enum tr_peak counted_peak; /* of the arithmetic that AMD's counters show; else TR_PEAKS */
    double stated_peak;        /* the device's, if the run's own differs and counts; else NaN */
    enum tr_thread_verdict threads;
    bool coissue_is_estimate, cap_is_estimate, peak_is_estimate;
    bool is_pvc, is_short, stalls_overlap, held_by_local_memory;
    bool has_some_stalls_only; /* those that Nsight's rules quote; shares are then of all cycles */
    bool has_measured_peaks;
};

/* Zero it and load `counters`. Then list the kernels, add dumps and expectations, and conclude. */
struct tr_diagnosis {
    struct tr_counters counters;
    TR_VEC(struct tr_kernel_diagnosis) kernels; /* the longest first */
    struct tr_hot_code *codes;
    size_t code_count;
    struct tr_postings places; /* in `kernels`, by name and by name and launch shape */
    double total_time;
    struct tr_primitive_ranking primitives;
};

/* These are false when memory ran out. */
bool tr_list_counted_kernels(struct tr_diagnosis *diagnosis);
/* From the op that launched each kernel, where that has a model. */
bool tr_expect_from_trace(struct tr_diagnosis *diagnosis, const struct tr_study *study,
                          const struct tr_op_models *models);
bool tr_diagnose_kernel(const struct tr_counters *counters,
                        const struct tr_counter_options *options,
                        struct tr_kernel_diagnosis *kernel);
void tr_diagnosis_free(struct tr_diagnosis *diagnosis);

/* One of a concluded kernel's first launches, alone and with no `code`; false if it has no such
 * launch. */
bool tr_diagnose_launch(const struct tr_counters *counters,
                        const struct tr_counter_options *options,
                        const struct tr_kernel_diagnosis *whole, size_t number,
                        struct tr_kernel_diagnosis *launch);
/* The same kernel among those of another run, or NULL. */
struct tr_kernel_diagnosis *tr_counterpart(const struct tr_diagnosis *other,
                                           const struct tr_diagnosis *own,
                                           const struct tr_kernel_diagnosis *kernel);

struct tr_expectation tr_no_expectation(void);
/* 1: no thread is ready. 2: one is, and its unit is busy. 0: not known. */
int tr_stall_stage(enum tr_stall stall);
/* Where the rule leads when it fires; "none" for TR_RULES. */
const char *tr_route_of(enum tr_rule rule);
/* The peak of a level's bandwidth in GB/s, or NaN. */
double tr_level_peak(const struct tr_kernel_diagnosis *kernel, enum tr_level level);

/* Among the units that are at least so full, the fullest but for `except`; else TR_RULES. */
enum tr_rule tr_fullest_unit(const struct tr_kernel_diagnosis *kernel, double least,
                             enum tr_rule except);
/* As Nsight Compute's metrics spell it. */
const char *tr_stall_reason_name(enum tr_stall_reason reason);

/* Steps of concluding. */
void tr_read_nvidia_figures(const struct tr_counters *counters, struct tr_kernel_diagnosis *kernel);
/* Lets the leading reason name the class, and makes its figure a share of all stalls. */
void tr_rank_stall_reason(struct tr_kernel_diagnosis *kernel);
void tr_choose_amd_roof(const struct tr_counters *counters, struct tr_kernel_diagnosis *kernel);
void tr_read_amd_figures(const struct tr_counters *counters, const struct tr_counted_device *device,
                         double cores, struct tr_kernel_diagnosis *kernel);
void tr_draw_portrait(struct tr_kernel_diagnosis *kernel);
void tr_place_under_roof(const struct tr_counter_options *options,
                         struct tr_kernel_diagnosis *kernel);
void tr_route_kernel(const struct tr_counter_thresholds *thresholds,
                     struct tr_kernel_diagnosis *kernel);

/* The kernels that the user asked for. */
struct tr_kernel_choice {
    const struct tr_kernel_diagnosis *chosen; /* every launch shape of its name; NULL for all */
    bool only_that_shape;
};

static inline bool tr_is_chosen(const struct tr_kernel_choice *choice,
                                const struct tr_kernel_diagnosis *kernel) {
    return !choice->chosen ||
           (choice->only_that_shape ? kernel == choice->chosen
                                    : kernel->kernel->key == choice->chosen->kernel->key);
}

/* "name[launch shape]", or "name under op shapes" */
void tr_append_kernel_label(struct tr_buf *to, const struct tr_counters *counters,
                            const struct tr_counted_kernel *kernel);

#endif
