/* Hardware counters under their recorded names, summed for each kernel and launch shape. Texts are
 * ids in `strings`. A zeroed set is empty. Running out of memory shows in tr_counters_failed. */
#ifndef TRACER_MODEL_COUNTERS_H
#define TRACER_MODEL_COUNTERS_H

#include "tracer/base/pool.h"
#include "tracer/base/warnings.h"
#include "tracer/model/kernel_name.h"
#include "tracer/model/primitives.h"

enum tr_vendor {
    TR_INTEL,
    TR_NVIDIA,
    TR_AMD
};

enum tr_stall {
    TR_STALL_SBID,
    TR_STALL_DIST,
    TR_STALL_SYNC,
    TR_STALL_CONTROL,
    TR_STALL_FETCH,
    TR_STALL_PIXEL,
    TR_STALL_PIPE,
    TR_STALL_SEND,
    TR_STALL_OTHER,
    TR_STALLS
};

/* As stall sampling names them. */
extern const char *const tr_sampled_stall_names[TR_STALLS];

/* Of a kernel's launches, this many are also kept one by one. */
enum {
    TR_FIRST_LAUNCHES = 4
};

/* The sums of one counter. Values are in base units: ns, bytes, percent. */
struct tr_reading {
    uint32_t name, unit, lower_name;
    uint32_t next;  /* of the same kernel, or TR_NONE */
    bool is_rate;   /* so it is averaged by time, where an amount is added */
    bool is_quoted; /* by one of Nsight's rules, which speak only of launches where it is high */
    double sum, timed_sum, time;
    uint64_t rows, launches;
};

/* An instruction as a table of samples describes it. What it does not say is 0. */
struct tr_sampled_instruction {
    uint64_t offset;
    uint32_t text, source_file, source_line;
};

struct tr_ip_samples {
    uint64_t ip, active, stalls[TR_STALLS];
    uint32_t next; /* of the same kernel, or TR_NONE */
    /* In `instructions`: its own, then those whose results it reads. There may be none. */
    uint32_t first_instruction, instructions_end;
};

/* What rocprof-compute's benchmarks measure: GB/s, then GFLOP/s. */
enum tr_benchmark {
    TR_BENCHMARK_DRAM,
    TR_BENCHMARK_L2,
    TR_BENCHMARK_L1,
    TR_BENCHMARK_FP32,
    TR_BENCHMARK_FP64,
    TR_BENCHMARK_MATRIX_FP8,
    TR_BENCHMARK_MATRIX_FP16,
    TR_BENCHMARK_MATRIX_BF16,
    TR_BENCHMARK_MATRIX_FP32,
    TR_BENCHMARK_MATRIX_FP64,
    TR_BENCHMARK_MATRIX_INT8,
    TR_BENCHMARKS
};

/* What the files beside AMD's counters say of the device. What they do not say is 0. */
struct tr_counted_device {
    uint32_t name, architecture;                              /* the second such as "gfx942" */
    double units, dies, waves_per_unit, megahertz, bandwidth; /* the last in GB/s */
    double measured[TR_BENCHMARKS];
};

enum tr_counted_kind {
    TR_COUNTED_KERNEL,
    TR_DRIVER_COMMAND, /* a copy, a fill or a barrier */
    TR_HOST_CALL
};

struct tr_counted_kernel {
    enum tr_vendor vendor;
    uint32_t name, key, suffix, device; /* the second as tr_kernel_key gives it */
    uint32_t op, op_dims;               /* that launched it, if a trace holds its counters */
    uint32_t folder;                    /* of its latest file, as an id in `folders` */
    struct tr_launch_shape shape;
    enum tr_counted_kind kind;
    bool is_one_launch;
    uint32_t first_reading, last_reading, first_ip;
    uint32_t first_launches[TR_FIRST_LAUNCHES]; /* kernels too, or TR_NONE */
    uint64_t launches;                          /* the most that one file has counters for */
    uint64_t calls, timed_rows;                 /* in timing tables, and those with a time here */
    double call_time, row_time;
    uint32_t file;
    uint64_t launches_in_file, calls_in_file, most_calls;
};

struct tr_counter_file {
    const char *path, *format;
    uint64_t rows;
    uint32_t folder;
};

struct tr_pending_value {
    uint32_t name, unit;
    bool is_rate;
    double value;
    bool is_quoted;
};

struct tr_counters {
    struct tr_pool strings, folders, kernel_keys, spellings, reading_keys, ip_keys;
    tr_indexes keys_of_spellings;
    TR_VEC(struct tr_counted_kernel) kernels;
    TR_VEC(struct tr_reading) readings;
    TR_VEC(struct tr_ip_samples) ips;
    TR_VEC(struct tr_sampled_instruction) instructions;
    TR_VEC(struct tr_counted_device) devices; /* by id in `folders`, less 1 */
    TR_VEC(struct tr_counter_file) files;     /* the last is being read */
    TR_VEC(struct tr_pending_value) pending;
    struct tr_primitive_log log;
    struct tr_buf scratch;
    tr_warnings warnings;
    bool partial, failed;
};

static inline struct tr_str tr_counter_text(const struct tr_counters *counters, uint32_t id) {
    return tr_pool_text(&counters->strings, id);
}

/* Starts the next file. NULL when memory ran out. */
struct tr_counter_file *tr_add_counter_file(struct tr_counters *counters, const char *path);
/* Finds or adds the one that has the vendor, name, suffix, op and kind of `like`. TR_NONE when
 * memory ran out; the functions below take that too. */
uint32_t tr_counted_like(struct tr_counters *counters, struct tr_counted_kernel like);
uint32_t tr_counted_kernel(struct tr_counters *counters, enum tr_vendor vendor,
                           const struct tr_suffixed_name *name);

static inline const struct tr_counted_device *
tr_device_of_kernel(const struct tr_counters *counters, const struct tr_counted_kernel *kernel) {
    return &counters->devices.items[kernel->folder - 1];
}

/* The one of the same name that has no launch shape, or NULL. */
const struct tr_counted_kernel *tr_shapeless_twin(const struct tr_counters *counters,
                                                  const struct tr_counted_kernel *kernel);
/* Values wait until one of the next two gives them their kernel. */
void tr_note_value(struct tr_counters *counters, struct tr_pending_value value);
enum tr_row_kind {
    TR_NEW_LAUNCH,
    TR_NEXT_INTERVAL, /* of a launch that is sampled */
    TR_MORE_COUNTERS  /* over the time that an earlier row has given */
};

/* `time` is 0 if it is not known. */
void tr_commit_row(struct tr_counters *counters, uint32_t kernel, double time,
                   enum tr_row_kind kind);
/* For what holds of every launch, such as the number of registers. */
void tr_commit_properties(struct tr_counters *counters, uint32_t kernel);
void tr_add_calls(struct tr_counters *counters, uint32_t index, uint64_t calls, double time);
void tr_add_samples(struct tr_counters *counters, uint32_t kernel,
                    const struct tr_ip_samples *samples);
/* For one launch. */
double tr_reading_value(const struct tr_reading *reading);
bool tr_counters_failed(const struct tr_counters *counters);
void tr_counters_free(struct tr_counters *counters);

#endif
