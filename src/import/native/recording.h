/* What the importers of profilers' own formats share: processes, the rows of their threads and
 * devices, and ranges that stand for ops. Zero it, and set `builder`. */
#ifndef TRACER_IMPORT_NATIVE_RECORDING_H
#define TRACER_IMPORT_NATIVE_RECORDING_H

#include "../builder.h"
#include "tracer/base/buf.h"
#include "tracer/base/page_mapper.h"
#include "tracer/io/seekable.h"

/* A time or an id that the file lacks. */
#define TR_ABSENT INT64_MIN

struct tr_recorded_process {
    int64_t pid;        /* TR_ABSENT for work whose process the file does not tell */
    int64_t rank, size; /* of the job; -1 and 0 if they are not recorded */
    bool has_work;
    uint8_t launchers[2]; /* whose variables gave those two */
};

struct tr_recording {
    struct tr_builder *builder;
    struct tr_pool pids, gpu_keys;
    TR_VEC(struct tr_recorded_process) processes; /* by id in `pids`, less 1 */
    TR_VEC(struct tr_gpu) gpus;                   /* that ran work; by id in `gpu_keys`, less 1 */
    uint32_t last_process, last_gpu;
    struct tr_recorded_process spare; /* is handed out when memory ran out */
    TR_VEC(uint8_t) range_kinds;      /* by name */
    struct tr_buf scratch, canonical;
    int64_t latest; /* the last end of any span */
    uint64_t unusable;
    uint32_t turns; /* of tr_recording_goes_on */
    struct tr_page_mapper mapper;
    char damage[256];       /* the first that was met, or empty */
    bool knows_dispatchers; /* a work's `external_id` is the thread that dispatched it */
};

bool tr_check_recording(struct tr_recording *recording, struct tr_error *error);
/* Call it for each event. False once `error` is set, as it is soon after memory ran out or a limit
 * was passed. */
static inline bool tr_recording_goes_on(struct tr_recording *recording, struct tr_error *error) {
    return !error->code && (++recording->turns % 2048 || tr_check_recording(recording, error));
}

/* The pointer lasts until the next process is added. */
struct tr_recorded_process *tr_recorded_process(struct tr_recording *recording, int64_t pid);
uint32_t tr_host_thread(struct tr_recording *recording, int64_t pid, int64_t tid);
/* Each process counts its ids from the start. This makes them unique in the file; 0 stays none. */
int64_t tr_id_in_file(struct tr_recording *recording, int64_t pid, int64_t id);
/* False, and counted as lost, if the times are absent or absurd. */
bool tr_time_span(struct tr_recording *recording, int64_t start, int64_t end, struct tr_span *span);

/* Where work ran. A lane runs one piece at a time. */
struct tr_work_place {
    int64_t pid, device, stream, lane;
};

uint32_t tr_device_row(struct tr_recording *recording, struct tr_work_place place);
/* As tr_add_work, which it gives its row, device and stream. */
struct tr_work *tr_record_work(struct tr_recording *recording, struct tr_span span,
                               struct tr_work_place place);
void tr_count_events(struct tr_recording *recording, struct tr_str category, uint64_t count);
/* Makes the trace partial, with these words as the reason. */
void tr_note_damage(struct tr_recording *recording, const char *format, ...) TR_PRINTF(2, 3);
/* Takes a variable of the program's environment if it gives the process's rank or the job's size.
 * Nothing else of it is kept. */
void tr_note_variable(struct tr_recorded_process *process, struct tr_str name, struct tr_str value);

/* A range's text, taken apart. */
struct tr_range_text {
    struct tr_str name;
    struct tr_str sizes;  /* of the inputs, as JSON */
    struct tr_str module; /* a path with slashes */
    int64_t sequence;     /* autograd's, or -1 */
    bool is_framework;    /* PyTorch or XLA wrote it */
    bool is_op;           /* whatever its name, it is not the user's */
};

struct tr_range_text tr_read_range_text(struct tr_str text);
/* Adds an op, and an annotation too if the range may be the user's. `span` needs no name. The op
 * may move at the next call. */
struct tr_op *tr_record_range(struct tr_recording *recording, struct tr_span span,
                              const struct tr_range_text *text);
/* Whether a framework or a library opens ranges of this name around its calls. */
bool tr_names_an_op(struct tr_str name);
/* Whether it is a function of CUDA, HIP or HSA. */
bool tr_names_a_call(struct tr_str name);

/* The shapes in a list such as "f32[2,3]{1,0} %a, s32[] %b" or "half[4];half[]"; none unless each
 * item has one. */
struct tr_shapes tr_shapes_of_operands(struct tr_recording *recording, struct tr_str list);
/* What stands between the opcode's parentheses in an instruction's text. */
struct tr_str tr_operands_of(struct tr_str instruction);

/* Moves each work from the driver's call that it names to the runtime's call around that. */
void tr_lift_nested_calls(struct tr_recording *recording);
/* Names the processes, gives work its ranges, reports damage, and frees the recording. Call it
 * after a failure too. False if `error` is set, or gets set. */
bool tr_finish_recording(struct tr_recording *recording, const struct tr_seekable *file,
                         struct tr_error *error);
/* For a recording that only lent its functions, and is not finished. */
void tr_recording_free(struct tr_recording *recording);

#endif
