#include "recording.h"

#include "../markers.h"
#include "tracer/json/number.h"
#include "tracer/model/processes.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROCESS_SHIFT = 44
};

bool tr_check_recording(struct tr_recording *recording, struct tr_error *error) {
    const struct tr_trace *trace = &recording->builder->trace;
    if (recording->builder->options->json.threads > 1)
        tr_map_ahead(&recording->mapper,
                     (void *[]){TR_PAGE_AHEAD(trace->ops), TR_PAGE_AHEAD(trace->launches),
                                TR_PAGE_AHEAD(trace->work), TR_PAGE_AHEAD(trace->annotations)});
    return tr_builder_check(recording->builder, 0, 0, error);
}

static uint32_t place_of(struct tr_recording *recording, int64_t pid) {
    if (recording->processes.count &&
        recording->processes.items[recording->last_process].pid == pid)
        return recording->last_process;
    uint32_t id = tr_pool_intern_key(&recording->pids, &pid, sizeof pid);
    if (id > recording->processes.count && !recording->builder->failed)
        TR_ADD_ROW(recording->builder, &recording->processes,
                   ((struct tr_recorded_process){.pid = pid, .rank = -1}));
    return recording->last_process = id && id <= recording->processes.count ? id - 1 : 0;
}

struct tr_recorded_process *tr_recorded_process(struct tr_recording *recording, int64_t pid) {
    uint32_t place = place_of(recording, pid);
    return recording->processes.count ? &recording->processes.items[place] : &recording->spare;
}

static uint32_t add_row(struct tr_recording *recording, uint32_t process, struct tr_thread key) {
    struct tr_builder *builder = recording->builder;
    uint32_t id = tr_add_thread(builder, key);
    tr_indexes *processes = &builder->trace.thread_processes;
    while (processes->count <= id && !builder->failed) {
        uint32_t owner = processes->count ? process : 0; /* id 0 is no thread */
        TR_ADD_ROW(builder, processes, owner);
    }
    return id;
}

/* The rows of devices have pids below -1, so a host's has none. */
uint32_t tr_host_thread(struct tr_recording *recording, int64_t pid, int64_t tid) {
    return add_row(recording, place_of(recording, pid),
                   (struct tr_thread){TR_MAX(pid, -1), tid == TR_ABSENT ? -1 : tid});
}

int64_t tr_id_in_file(struct tr_recording *recording, int64_t pid, int64_t id) {
    return id > 0 ? (int64_t)((uint64_t)id + ((uint64_t)place_of(recording, pid) << PROCESS_SHIFT))
                  : 0;
}

bool tr_time_span(struct tr_recording *recording, int64_t start, int64_t end,
                  struct tr_span *span) {
    if (start < -TR_MAX_TIME || end < start || end > TR_MAX_TIME || end - start > TR_MAX_TIME) {
        recording->unusable++;
        return false;
    }
    *span = (struct tr_span){start, end - start, 0, 0};
    recording->latest = TR_MAX(recording->latest, end);
    return true;
}

uint32_t tr_device_row(struct tr_recording *recording, struct tr_work_place place) {
    struct tr_gpu gpu = {place_of(recording, place.pid), tr_device_number(place.device)};
    if (!recording->last_gpu || recording->last_gpu > recording->gpus.count ||
        tr_gpu_order(recording->gpus.items[recording->last_gpu - 1], gpu)) {
        recording->last_gpu = tr_pool_intern_key(&recording->gpu_keys, &gpu, sizeof gpu);
        if (recording->last_gpu > recording->gpus.count && !recording->builder->failed)
            TR_ADD_ROW(recording->builder, &recording->gpus, gpu);
    }
    return add_row(recording, gpu.process,
                   (struct tr_thread){-1 - (int64_t)recording->last_gpu, TR_MAX(place.lane, -1)});
}

struct tr_work *tr_record_work(struct tr_recording *recording, struct tr_span span,
                               struct tr_work_place place) {
    span.thread = tr_device_row(recording, place);
    tr_recorded_process(recording, place.pid)->has_work = true;
    struct tr_work *work = tr_add_work(recording->builder, span);
    work->device = tr_device_number(place.device);
    work->stream = TR_MAX(place.stream, 0);
    return work;
}

void tr_count_events(struct tr_recording *recording, struct tr_str category, uint64_t count) {
    struct tr_trace *trace = &recording->builder->trace;
    struct tr_category fresh = {count ? tr_add_text(recording->builder, category) : 0, count};
    trace->events += count;
    for (size_t i = 0; i < trace->categories.count; i++) {
        if (trace->categories.items[i].name == fresh.name) {
            trace->categories.items[i].events += count;
            return;
        }
    }
    if (count)
        TR_ADD_ROW(recording->builder, &trace->categories, fresh);
}

void tr_note_damage(struct tr_recording *recording, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!*recording->damage)
        tr_format_message(recording->damage, sizeof recording->damage, format, arguments);
    va_end(arguments);
}

/* Of several launchers, the one that stands nearest to the program counts. That is the last here.
 */
void tr_note_variable(struct tr_recorded_process *process, struct tr_str name,
                      struct tr_str value) {
    static const char *const names[][2] = {{"SLURM_PROCID", "SLURM_NTASKS"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"RANK", "WORLD_SIZE"}};
    int64_t number = 0;
    for (size_t i = 0; i < value.size; i++) {
        if (!tr_is_digit(value.data[i]) || i >= 7)
            return;
        number = 10 * number + (value.data[i] - '0');
    }
    for (uint8_t i = 0; value.size && i < TR_COUNT(names); i++) {
        for (size_t is_size = 0; is_size < 2; is_size++) {
            if (tr_str_is(name, names[i][is_size]) && i >= process->launchers[is_size]) {
                *(is_size ? &process->size : &process->rank) = number;
                process->launchers[is_size] = i;
            }
        }
    }
}

static struct tr_process describe(struct tr_builder *builder, struct tr_recorded_process process) {
    char name[48] = TR_UNKNOWN_PROCESS;
    if (process.pid != TR_ABSENT)
        snprintf(name, sizeof name, "%s %" PRId64, process.rank >= 0 ? "rank" : "pid",
                 process.rank >= 0 ? process.rank : process.pid);
    return (struct tr_process){tr_add_text(builder, tr_str_of(name)), process.rank,
                               process.pid == TR_ABSENT};
}

/* Processes that each call themselves rank 0, as separate runs do, are told apart by their pids. */
static bool ranks_differ(const struct tr_recording *recording) {
    struct tr_pool ranks = {0};
    size_t count = 0;
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct tr_recorded_process *process = &recording->processes.items[i];
        if (process->has_work && process->rank >= 0 && ++count)
            tr_pool_intern_key(&ranks, &process->rank, sizeof process->rank);
    }
    bool differ = ranks.texts.count == count;
    recording->builder->failed |= ranks.failed;
    tr_pool_free(&ranks);
    return differ;
}

/* A process without GPU work, such as a launcher or a loader's worker, is no rank. Its rows go with
 * the first that has some. */
static void name_processes(struct tr_recording *recording) {
    struct tr_builder *builder = recording->builder;
    struct tr_trace *trace = &builder->trace;
    uint32_t *places = tr_array_new(recording->processes.count, sizeof *places);
    bool has_ranks = ranks_differ(recording);
    builder->failed |= !places;
    for (size_t i = 0; places && i < recording->processes.count; i++) {
        struct tr_recorded_process process = recording->processes.items[i];
        if (!process.has_work)
            continue;
        process.rank = has_ranks ? process.rank : -1;
        places[i] = (uint32_t)trace->processes.count;
        trace->world_size = TR_MAX(trace->world_size, has_ranks ? process.size : 0);
        TR_ADD_ROW(builder, &trace->processes, describe(builder, process));
    }
    for (size_t i = 0; places && i < trace->thread_processes.count; i++)
        trace->thread_processes.items[i] = places[trace->thread_processes.items[i]];
    for (size_t i = 0; places && i < trace->devices.count; i++)
        trace->devices.items[i].process = places[trace->devices.items[i].process];
    free(places);
    if (trace->processes.count < 2) {
        trace->has_rank = trace->processes.count && trace->processes.items->rank >= 0;
        trace->rank = trace->has_rank ? trace->processes.items->rank : 0;
        trace->processes.count = trace->thread_processes.count = 0;
    }
}

/* The first warning is the reason for a partial report. */
static bool warn_of_losses(struct tr_recording *recording) {
    struct tr_trace *trace = &recording->builder->trace;
    tr_warnings all = {0};
    bool done = tr_warn(&all, "damaged_file", *recording->damage != 0, "%s", recording->damage) &&
                tr_warn(&all, "unusable_event", recording->unusable,
                        "%" PRIu64 " event%s had no usable start or end, and had to be left out",
                        recording->unusable, tr_plural(recording->unusable));
    trace->partial |= all.count > 0;
    done = done && tr_append_warnings(&all, &trace->warnings);
    free(trace->warnings.items);
    trace->warnings = all;
    return done;
}

static void note_failures(struct tr_recording *recording) {
    recording->builder->failed |= recording->pids.failed || recording->gpu_keys.failed ||
                                  recording->scratch.failed || recording->canonical.failed;
}

void tr_recording_free(struct tr_recording *recording) {
    note_failures(recording);
    tr_page_mapper_stop(&recording->mapper);
    tr_pool_free(&recording->pids);
    tr_pool_free(&recording->gpu_keys);
    free(recording->processes.items);
    free(recording->gpus.items);
    free(recording->range_kinds.items);
    tr_buf_free(&recording->scratch);
    tr_buf_free(&recording->canonical);
}

bool tr_finish_recording(struct tr_recording *recording, const struct tr_seekable *file,
                         struct tr_error *error) {
    struct tr_builder *builder = recording->builder;
    struct tr_trace *trace = &builder->trace;
    note_failures(recording);
    bool done = tr_note_fault(builder, &file->fault, error) && !error->code &&
                tr_builder_check(builder, 0, 0, error);
    if (done && (*recording->damage || file->fault.code) && !tr_trace_row_count(trace))
        done = tr_fail(error, TR_DAMAGED, "%s, and no event could be read",
                       file->fault.code ? file->fault.message : recording->damage);
    if (done) {
        name_processes(recording);
        /* Attribution links the launches of a framework's ops by itself. */
        bool needs_markers = !trace->traits.has_framework_ops || recording->knows_dispatchers;
        done = (!needs_markers || tr_apply_markers(trace)) && warn_of_losses(recording);
    }
    tr_recording_free(recording);
    return done;
}
