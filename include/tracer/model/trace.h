/* What one trace recorded. Rows are in file order, times in nanoseconds, and every text is an id
 * in `strings`. An id of 0 means that it was not recorded. A zeroed trace is empty. */
#ifndef TRACER_MODEL_TRACE_H
#define TRACER_MODEL_TRACE_H

#include "tracer/base/pool.h"
#include "tracer/base/warnings.h"
#include "tracer/model/direction.h"

/* The first member of every row. */
struct tr_span {
    int64_t start, duration;
    uint32_t name;
    uint32_t thread; /* an id in `threads` */
};

static inline int64_t tr_span_end(const struct tr_span *span) {
    return span->start + span->duration;
}

static inline bool tr_is_same_span(const struct tr_span *a, const struct tr_span *b) {
    return a->start == b->start && a->duration == b->duration && a->name == b->name &&
           a->thread == b->thread;
}

enum tr_shape_array {
    TR_DIMS,
    TR_TYPES,
    TR_STRIDES,
    TR_SCALARS,
    TR_SHAPE_ARRAYS
};

/* An op's recorded arguments, each array as canonical JSON. */
struct tr_shapes {
    uint32_t arrays[TR_SHAPE_ARRAYS];
};

/* A call of a framework op on the host. */
struct tr_op {
    struct tr_span span;
    int64_t external_id;
    struct tr_shapes shapes;
};

/* What is loaded only for the commands that need it. */
enum tr_need {
    TR_NEED_STACKS = 1,
    TR_NEED_DETAILS = 2,
    TR_NEED_COMMS = 4,
    TR_NEED_SLICES = 8,
    TR_NEED_FRAME_TIMES = 16, /* with the slices: Python frames count for `earliest` */
    TR_NEED_HOST = 32,        /* the profiler's pauses, and the events that streams wait for */
    TR_NEED_CLOCKS = 64,      /* what the files beside a chip's records say of its clock */
    TR_NEED_COUNTERS = 128,   /* the values in Kineto's ranges of counters */
    TR_NEED_RESOURCES = 256,  /* with the details: what kernels use, and Triton's settings */
    TR_NEED_MEMORY = 512,
    TR_NO_FUNCTIONS = 1024, /* with the stacks: only the frames of nn.Modules are kept */
    TR_NO_QUERIES = 2048,   /* calls such as cudaEventQuery, which start no work, may be left out */
    TR_NEED_MODULES = TR_NEED_STACKS | TR_NO_FUNCTIONS,
};

/* With TR_NEED_STACKS: what some ops record beside their shapes. */
struct tr_op_note {
    uint32_t op;
    uint32_t call_stack, module; /* as PyTorch wrote them until 2022 */
    bool has_sequence, is_backward;
    int64_t sequence;        /* pairs a backward op with its forward op */
    uint32_t forward_thread; /* of a backward op: the profiler's counter, not a thread's id */
};

/* With TR_NEED_DETAILS: how a kernel was launched. The grid and the block are JSON arrays. */
struct tr_launch_config {
    uint32_t kernel, grid, block;
    uint32_t resources; /* with TR_NEED_RESOURCES: a text for tr_resources_in */
};

/* What a kernel takes of a core. Each is -1 if it is not recorded. */
struct tr_kernel_resources {
    int64_t registers;     /* of a thread */
    int64_t shared_memory; /* bytes of a block */
    int64_t occupancy;     /* percent, as the profiler estimates it from those */
};

/* With TR_NEED_RESOURCES: what an op records of the Triton kernel that it launches. */
struct tr_triton_kernel {
    uint32_t op;
    uint32_t file, settings; /* the second such as "XBLOCK=2,R0_BLOCK=2048" */
    int64_t warps, stages;   /* -1 if not recorded */
};

/* A call into the GPU's runtime or driver. Most launch nothing. */
struct tr_launch {
    struct tr_span span;
    int64_t correlation, external_id;
    uint32_t config; /* an id in `configs` */
    bool is_driver;
    uint8_t direction; /* enum tr_direction: of the copy that it asks for */
};

enum tr_work_kind {
    TR_KERNEL,
    TR_MEMCPY,
    TR_MEMSET
};

#define TR_MODULE_MARK "nn.Module: "
/* An annotation with this before its number marks a step. */
#define TR_STEP_MARK "ProfilerStep#"
/* A graph's replay that was traced as one piece of work has this before its number. */
#define TR_WHOLE_GRAPH "CUDA graph "

/* A piece of GPU work. */
struct tr_work {
    struct tr_span span;
    int64_t correlation, external_id, stream;
    int32_t device;    /* -1 if unknown */
    uint32_t named_op; /* the op that the work itself names, as XLA's does, or TR_NONE */
    enum tr_work_kind kind;
    uint32_t config;     /* an id in `configs` */
    uint32_t graph_node; /* orders a CUDA graph's kernels as they were captured */
    bool is_collective;  /* it carries a collective's metadata */
    bool op_is_inferred; /* `named_op` rests on the work's own time */
    uint8_t direction;   /* enum tr_direction: of a copy, if its arguments give one */
    int64_t bytes;       /* of a copy; 0 if not recorded */
};

/* With TR_NEED_COMMS: what an op, an annotation or a kernel with this span says of its collective.
 * Numbers are -1 where they are not recorded. */
struct tr_comm {
    struct tr_span span;
    uint32_t name, dtype, group, members;
    int64_t elements_in, elements_out, group_size, sequence, source, destination;
    int64_t bytes; /* of the whole, where it is recorded in place of elements and their type */
    struct tr_shapes shapes;
    bool is_annotation;
};

/* Leaves its span, name and shapes. */
static inline void tr_clear_comm(struct tr_comm *comm) {
    comm->dtype = comm->group = comm->members = 0;
    comm->elements_in = comm->elements_out = comm->group_size = comm->bytes = -1;
    comm->sequence = comm->source = comm->destination = -1;
}

/* Older traces tell of a collective only in a range such as "nccl:all_reduce", and gloo always
 * does. */
static inline bool tr_is_collective_range(struct tr_str name) {
    return name.size > 5 && name.data[4] == ':' &&
           (memcmp(name.data + 1, "ccl:", 4) == 0 || memcmp(name.data, "gloo:", 5) == 0);
}

/* What the compiler counted for one call of an op, as XLA does on a TPU. `op` is the first of so
 * many calls. */
struct tr_op_cost {
    uint32_t op;
    int64_t calls, flops, bytes;
};

/* With TR_NEED_HOST: a wait for an event. Its span is on the row of the device. */
struct tr_event_wait {
    struct tr_span span;
    int64_t correlation; /* of the call that asked for it */
    int64_t stream;      /* that waits; -1 if the host does */
    int64_t awaited_stream,
        record_correlation; /* where the event was recorded, and by which call */
};

/* With TR_NEED_COUNTERS: the hardware counters of one kernel, in a span with its name. */
struct tr_counter_range {
    struct tr_span span;
    uint32_t values; /* a JSON object */
};

/* No size in an event may exceed this, so that a few can be added. */
#define TR_MOST_BYTES (INT64_C(1) << 60)

/* With TR_NEED_MEMORY: an allocation, a free or a refused request. Its span is an instant. */
struct tr_allocation {
    struct tr_span span;
    int64_t bytes;               /* negative for a free */
    int64_t address;             /* 0 if not recorded */
    int64_t allocated, reserved; /* the allocator's totals after it; -1 if not recorded */
    int32_t device;              /* -1 for the host */
    bool is_host, is_refused;
};

/* A c10::DeviceType. MKL-DNN's and IDEEP's tensors are on the host too. */
static inline bool tr_is_host_device_type(int64_t type) {
    return type == 0 || type == 2 || type == 5;
}

/* The key of a thread: a row of the timeline, on the host or on a device. */
struct tr_thread {
    int64_t pid, tid;
};

/* One of the programs whose recordings share a trace: its host threads and its devices. Ids,
 * device numbers and times mean nothing outside their process. */
struct tr_process {
    uint32_t name;   /* such as "rank 3", "TP00-DP01" or "pid 4711" */
    int64_t rank;    /* -1 if not recorded */
    bool is_unknown; /* it only holds work whose true process the file does not tell */
};

/* A device as one process sees it. */
struct tr_gpu {
    uint32_t process;
    int32_t number; /* -1 if unknown */
};

/* Of a file's devices, this many are described. */
enum {
    TR_MOST_DEVICES = 1024
};

struct tr_device {
    int32_t id;
    uint32_t name;
    int32_t major, minor, units; /* compute capability, and SMs or CUs; 0 if not recorded */
    uint32_t process;
    int64_t memory;                     /* bytes */
    int64_t peak_flops, peak_bandwidth; /* a second, if the device states them itself */
};

/* Such as "cuda_runtime_version" and "12040". */
struct tr_version {
    uint32_t name, value;
};

struct tr_category {
    uint32_t name;
    uint64_t events;
};

/* What a trace's format and dialect mean for those who use it. */
struct tr_traits {
    bool is_chrome_json;    /* so its events can be copied into another trace */
    bool has_framework_ops; /* if not, its ops are marker ranges, or stand for single kernels */
};

/* Each table needs a descriptor in model/tables.c. */
struct tr_trace {
    struct tr_pool strings, threads, configs;
    TR_VEC(struct tr_op) ops;
    TR_VEC(struct tr_launch) launches;
    TR_VEC(struct tr_work) work;
    TR_VEC(struct tr_span) annotations;
    TR_VEC(struct tr_span) frames; /* Python's, without built-in functions */
    TR_VEC(struct tr_op_note) op_notes;
    TR_VEC(struct tr_op_cost) op_costs;
    TR_VEC(struct tr_triton_kernel) triton_kernels;
    TR_VEC(struct tr_allocation) allocations;
    TR_VEC(struct tr_counter_range) counted_ranges;
    TR_VEC(struct tr_comm) comms;
    TR_VEC(struct tr_event_wait) event_waits;
    TR_VEC(struct tr_span) overheads; /* with TR_NEED_HOST: pauses that the profiler reports */
    TR_VEC(struct tr_span) slices; /* with TR_NEED_SLICES: all spans but Python's, without names */
    int64_t earliest;              /* and the first time of any event but 0; else 0 */
    bool starts_by_zero;           /* and whether any event's time is 0 */
    bool zero_is_a_time;           /* as in a merged trace, which counts from its first event */
    struct tr_swimlane *swimlane;  /* NULL for other formats */

    int64_t base_time;                /* added to a time, gives the host's wall clock */
    int64_t world_size, merged_ranks; /* 0 if not recorded */
    const char *format;               /* for people; code goes by the traits */
    struct tr_traits traits;
    uint64_t events; /* read, whether kept or not */
    TR_VEC(struct tr_category) categories;
    TR_VEC(struct tr_device) devices;
    TR_VEC(struct tr_version) versions;
    /* Both are empty in the trace of one process. Ask with the functions of model/processes.h. */
    TR_VEC(struct tr_process) processes;
    tr_indexes thread_processes;

    int64_t rank;
    bool has_rank;
    bool partial; /* events were lost; the first warning says how */
    /* Of a trace without work: it has spans that tracer does not understand, which may be a GPU's.
     * The text names their rows, if those have names. */
    bool has_unread_spans;
    uint32_t unread_rows;
    /* Ranges in which the profiler read hardware counters. It times no kernels while it does. */
    uint64_t counter_ranges;
    tr_warnings warnings; /* about the file, as opposed to the run that it records */
};

/* Any of the tables, seen as its spans. */
struct tr_spans {
    const char *rows;
    size_t count, stride;
};

#define TR_SPANS(table)                                                                            \
    ((struct tr_spans){(const char *)(table).items, (table).count, sizeof *(table).items})

static inline const struct tr_span *tr_span_at(struct tr_spans spans, size_t index) {
    return (const void *)(spans.rows + index * spans.stride);
}

/* A pass over a table waits on memory, not on arithmetic, unless it asks ahead. */
enum {
    TR_ROWS_AHEAD = 32
};

/* GCC drops calls to a function that only prefetches, so each such function is always inlined. */
TR_ALWAYS_INLINE void tr_prefetch_row(const void *row, size_t size) {
    __builtin_prefetch(row);
    __builtin_prefetch((const char *)row + size - 1);
}

TR_ALWAYS_INLINE void tr_prefetch_span(struct tr_spans spans, size_t index) {
    if (index < spans.count)
        tr_prefetch_row(tr_span_at(spans, index), sizeof(struct tr_span));
}

static inline struct tr_str tr_text(const struct tr_trace *trace, uint32_t id) {
    return tr_pool_text(&trace->strings, id);
}

struct tr_thread tr_trace_thread(const struct tr_trace *trace, uint32_t id);
/* All zeros for id 0. */
struct tr_launch_config tr_trace_config(const struct tr_trace *trace, uint32_t id);
static inline uint32_t tr_intern_config(struct tr_trace *trace, struct tr_launch_config config) {
    return config.kernel | config.grid | config.block | config.resources
               ? tr_pool_intern_key(&trace->configs, &config, sizeof config)
               : 0;
}
/* The same config, with these resources. */
uint32_t tr_with_resources(struct tr_trace *trace, uint32_t config,
                           struct tr_kernel_resources resources);
struct tr_kernel_resources tr_resources_in(struct tr_str text);
/* The config of a grid and a block with 1 to 3 axes each. */
uint32_t tr_intern_grid(struct tr_trace *trace, const int64_t *grid, const int64_t *block,
                        size_t axes);
/* Whether memory ran out in one of its pools. */
static inline bool tr_trace_failed(const struct tr_trace *trace) {
    return trace->strings.failed || trace->threads.failed || trace->configs.failed;
}
/* The id in `to` of a text of `from`. */
static inline uint32_t tr_import_text(struct tr_trace *to, const struct tr_trace *from,
                                      uint32_t id) {
    return tr_pool_intern(&to->strings, tr_text(from, id));
}
/* The same for a launch config. */
uint32_t tr_import_config(struct tr_trace *to, const struct tr_trace *from, uint32_t id);
/* NULL if the trace does not describe the device. */
const struct tr_device *tr_trace_device(const struct tr_trace *trace, struct tr_gpu gpu);
/* Empty if the trace does not name the device. */
struct tr_str tr_trace_device_name(const struct tr_trace *trace, struct tr_gpu gpu);
static inline bool tr_is_whole_graph(const struct tr_trace *trace, const struct tr_work *work) {
    return tr_str_starts_with(tr_text(trace, work->span.name), TR_WHOLE_GRAPH);
}
/* Whether the file has Python frames, also if they were not loaded. */
bool tr_records_python(const struct tr_trace *trace);
const char *tr_work_kind_name(enum tr_work_kind kind);
static inline void tr_trace_note_time(struct tr_trace *trace, int64_t time) {
    trace->starts_by_zero |= time == 0;
    if (time && (!trace->earliest || time < trace->earliest))
        trace->earliest = time;
}

/* Whether a span has a place in time. Profilers write 0 for a start that they lost. The bounds,
 * decades away, let any two such times be subtracted. */
static inline bool tr_is_timed(const struct tr_trace *trace, const struct tr_span *span) {
    const int64_t margin = INT64_C(1) << 60;
    return (span->start || trace->zero_is_a_time) && span->start > -margin &&
           tr_span_end(span) < INT64_MAX - margin;
}

void tr_trace_free(struct tr_trace *trace);

/* Turns one trace's ids into another's. A zeroed translation knows no id yet. */
struct tr_translation {
    tr_indexes strings, threads, configs;
};

/* Interns in `to` the texts of `from` that `map` lacks, which it appends. */
bool tr_translate_pool(tr_indexes *map, struct tr_pool *to, const struct tr_pool *from);
void tr_translate_span(const struct tr_translation *translation, struct tr_span *span);
void tr_translate_shapes(const struct tr_translation *translation, struct tr_shapes *shapes);
void tr_translation_free(struct tr_translation *translation);

/* Appends the rows of `from`, and brings `translation` up to date. False when memory ran out. */
bool tr_trace_append_rows(struct tr_trace *to, const struct tr_trace *from,
                          struct tr_translation *translation);
void tr_trace_clear_rows(struct tr_trace *trace);
/* The rows that each stand for an event of their own. */
size_t tr_trace_row_count(const struct tr_trace *trace);

#endif
