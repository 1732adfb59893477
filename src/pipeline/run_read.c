/* Reads the files side by side, and keeps a digest of each rank in them. */
#include "tracer/pipeline/input.h"
#include "tracer/pipeline/run.h"

#include <stdio.h>

/* Each device is a pass over the whole study. */
enum {
    MOST_DEVICE_RANKS = 64
};

static bool digest_study(const struct tr_request *request, struct tr_rank_options options,
                         struct tr_study *study, struct tr_rank_file *file) {
    bool has_patterns = request->selection.comm_patterns.count > 0;
    bool *comm_names = has_patterns ? tr_find_comm_names(request, &study->trace) : NULL;
    options.is_comm_name = comm_names;
    file->has_work = study->trace.work.count > 0 || study->trace.comms.count > 0;
    file->fingerprint = tr_fingerprint_of(study);
    file->file_warnings = study->trace.warnings.count;
    bool done = (comm_names || !has_patterns) && tr_study_find_parents(study) &&
                tr_digest_rank(study, &options, &file->rank);
    free(comm_names);
    return done;
}

static struct tr_rank_file part_of(const struct tr_rank_file *file, uint32_t process) {
    return (struct tr_rank_file){.found = file->found,
                                 .index = file->index,
                                 .dispatch = file->dispatch,
                                 .given_rank = -1,
                                 .is_part = true,
                                 .process = process};
}

/* Returns how many there are, or 0 if they are too many. */
static size_t list_devices(const struct tr_study *study, int32_t *devices) {
    size_t count = 0;
    for (size_t i = 0; i < study->trace.work.count; i++) {
        int32_t device = study->trace.work.items[i].device;
        size_t place = 0;
        while (place < count && devices[place] != device)
            place++;
        if (place == MOST_DEVICE_RANKS)
            return 0;
        if (place == count && device >= 0)
            devices[count++] = device;
    }
    return count;
}

/* Adds it to the file's parts if it runs collectives. */
static bool digest_device(const struct tr_request *request, struct tr_rank_options options,
                          struct tr_study *study, int32_t device, struct tr_rank_file *file) {
    struct tr_rank_file part = part_of(file, (uint32_t)device);
    char name[32];
    snprintf(name, sizeof name, "GPU %d", device);
    bool done = digest_study(request, options, study, &part), is_rank = false;
    part.fingerprint.device = device;
    part.rank.process = tr_pool_intern(&part.rank.texts, tr_str_of(name));
    for (size_t i = 0; i < part.rank.calls.count; i++)
        is_rank |= !part.rank.calls.items[i].on_host;
    done = done && !part.rank.texts.failed && (!is_rank || TR_PUSH(&file->parts, part));
    if (!done || !is_rank)
        tr_rank_file_free(&part);
    return done;
}

/* JAX and DataParallel drive all their GPUs from one process. */
static bool digest_devices(const struct tr_request *request, struct tr_rank_options options,
                           struct tr_study *study, struct tr_rank_file *file) {
    int32_t devices[MOST_DEVICE_RANKS];
    size_t count = list_devices(study, devices), work = study->trace.work.count;
    if (count < 2)
        return true;
    bool *by_filter = study->left_out, *left_out = tr_array_new(work, sizeof *left_out);
    bool done = left_out != NULL;
    study->left_out = left_out;
    for (size_t place = 0; done && place < count; place++) {
        for (size_t i = 0; i < work; i++)
            left_out[i] =
                study->trace.work.items[i].device != devices[place] || (by_filter && by_filter[i]);
        done = digest_device(request, options, study, devices[place], file);
    }
    study->left_out = by_filter;
    free(left_out);
    if (file->parts.count == 1)
        tr_rank_file_free(&file->parts.items[--file->parts.count]);
    return done;
}

bool tr_digest_file(const struct tr_request *request, struct tr_rank_options options,
                    struct tr_study *study, struct tr_rank_file *file) {
    return digest_study(request, options, study, file) &&
           (file->is_part || file->miss || tr_rank_number(file) >= 0 || !file->rank.calls.count ||
            study->trace.processes.count || study->trace.swimlane ||
            digest_devices(request, options, study, file));
}

/* A step that one cycle lacks may be in another, so that is no error yet. */
static bool apply_filter(struct tr_study *study, const struct tr_filter *filter,
                         struct tr_rank_file *file, struct tr_error *error) {
    struct tr_error own = {0};
    if (tr_study_filter(study, filter, &own))
        return true;
    if (own.code != TR_NO_MATCH)
        return tr_fail(error, own.code, "%s", own.message);
    free(study->left_out);
    study->left_out = NULL;
    tr_error_name_file(&own, tr_input_name(study->path));
    return (file->miss = strdup(own.message)) != NULL;
}

/* In a merge the window is on the common clock, and alignment uses all that was recorded. */
static bool study_rank(const struct tr_run *run, struct tr_request request, struct tr_study *study,
                       struct tr_rank_file *file, struct tr_error *error) {
    struct tr_filter filter = request.filter;
    if (run->plan_merge)
        filter.from.given = filter.to.given = false;
    request.filter = (struct tr_filter){0};
    request.load.needs &= ~(unsigned)TR_NEED_RANKING;
    if (!tr_complete_study(&request, study, error))
        return false;
    if ((run->plan_merge || apply_filter(study, &filter, file, error)) &&
        (run->plan_merge ? digest_study : tr_digest_file)(&request, run->options, study, file) &&
        (!run->plan_merge || (apply_filter(study, &filter, file, error) &&
                              run->plan_merge(run->context, file, study, &filter))))
        return true;
    tr_out_of_memory(error);
    return tr_error_name_file(error, tr_input_name(study->path));
}

/* For each process, whether it ran GPU work or collectives, or says that it is a rank. The caller
 * frees it. */
static bool *find_ranks(const struct tr_trace *trace) {
    bool *is_rank = tr_array_new(tr_process_count(trace), sizeof *is_rank);
    for (size_t i = 0; is_rank && i < trace->processes.count; i++)
        is_rank[i] = trace->processes.items[i].rank >= 0;
    for (size_t i = 0; is_rank && i < trace->work.count; i++) {
        uint32_t process = tr_process_of(trace, &trace->work.items[i].span);
        is_rank[process] = !tr_trace_process(trace, process).is_unknown;
    }
    for (size_t i = 0; is_rank && !trace->work.count && i < trace->comms.count; i++)
        is_rank[tr_process_of(trace, &trace->comms.items[i].span)] = true;
    return is_rank;
}

/* A merge must draw all work, and work of an unknown process has no rank to be drawn in. */
bool tr_holds_several_ranks(const struct tr_run *run, const struct tr_rank_file *file,
                            const struct tr_trace *trace) {
    uint32_t first = TR_NONE;
    bool has_several = false;
    if (file->given_rank >= 0 || trace->processes.count < 2)
        return false;
    for (size_t i = 0; i < trace->processes.count + trace->work.count; i++) {
        bool is_work = i >= trace->processes.count;
        uint32_t place =
            is_work ? tr_process_of(trace, &trace->work.items[i - trace->processes.count].span)
                    : (uint32_t)i;
        const struct tr_process *process = &trace->processes.items[place];
        if (is_work && process->is_unknown && run->plan_merge)
            return false;
        if (process->is_unknown || (!is_work && process->rank < 0))
            continue;
        first = first == TR_NONE ? place : first;
        has_several |= place != first;
    }
    for (size_t i = 1; !trace->work.count && i < trace->comms.count; i++)
        has_several |= tr_process_of(trace, &trace->comms.items[i].span) !=
                       tr_process_of(trace, &trace->comms.items->span);
    return has_several;
}

static bool digest_part(const struct tr_run *run, const struct tr_request *request,
                        struct tr_trace_splitter *splitter, struct tr_rank_file *part,
                        struct tr_error *error) {
    const struct tr_trace *whole = splitter->whole;
    struct tr_study study = {.path = part->found.path,
                             .threads = request->load.json.threads,
                             .selection = request->selection};
    study.selection.capture = NULL;
    bool done = tr_take_process(splitter, part->process, &study.trace) &&
                study_rank(run, *request, &study, part, error);
    part->rank.process = tr_pool_intern(&part->rank.texts,
                                        tr_text(whole, whole->processes.items[part->process].name));
    tr_study_free(&study);
    return done && !part->rank.texts.failed;
}

bool tr_digest_parts(const struct tr_run *run, const struct tr_request *request,
                     const struct tr_study *study, struct tr_rank_file *file,
                     struct tr_error *error) {
    struct tr_trace_splitter splitter = {.whole = &study->trace};
    bool *is_rank = find_ranks(&study->trace);
    bool done = is_rank && tr_start_splitting(&splitter);
    for (uint32_t i = 0; done && i < study->trace.processes.count; i++) {
        struct tr_rank_file part = part_of(file, i);
        done = !is_rank[i] || (TR_PUSH(&file->parts, part) &&
                               digest_part(run, request, &splitter,
                                           &file->parts.items[file->parts.count - 1], error));
    }
    if (run->owners) {
        run->owners[file->index] = splitter.owners;
        splitter.owners = (struct tr_row_owners){0};
    }
    tr_trace_splitter_free(&splitter);
    free(is_rank);
    return done || tr_out_of_memory(error);
}

static bool read_file(void *context, size_t index, struct tr_request *share) {
    const struct tr_run *run = context;
    struct tr_rank_file *file = &run->files.items[index];
    if (file->is_set_aside)
        return true;
    struct tr_study study;
    struct tr_error error = {0};
    share->load.needs |= TR_NEED_COMMS | TR_NEED_CLOCKS | TR_NEED_HOST | TR_NEED_DETAILS;
    tr_run_fit_options(run, file, &share->load);
    if (tr_load_study(share, file->found.path, &study, &error)) {
        if (tr_holds_several_ranks(run, file, &study.trace))
            tr_digest_parts(run, share, &study, file, &error);
        else
            study_rank(run, *share, &study, file, &error);
    }
    tr_study_free(&study);
    if (error.code) {
        file->failure = strdup(error.message);
        file->found.status = TR_UNREADABLE;
    }
    return true;
}

bool tr_move_rank_file(tr_rank_files *to, struct tr_rank_file *file) {
    struct tr_rank_file *moved = file->parts.count ? file->parts.items : file;
    for (size_t i = 0, count = TR_MAX(file->parts.count, (size_t)1); i < count; i++) {
        if (!TR_PUSH(to, moved[i]))
            return false;
        moved[i] = (struct tr_rank_file){0};
    }
    return true;
}

static bool list_parts(struct tr_run *run) {
    tr_rank_files files = run->files;
    bool has_parts = false, done = true;
    for (size_t i = 0; i < files.count; i++)
        has_parts |= files.items[i].parts.count > 0;
    if (!has_parts)
        return true;
    run->files = (tr_rank_files){0};
    for (size_t i = 0; i < files.count; i++) {
        done = done && tr_move_rank_file(&run->files, &files.items[i]);
        tr_rank_file_free(&files.items[i]);
    }
    free(files.items);
    return done;
}

bool tr_run_read(struct tr_run *run, struct tr_error *error) {
    tr_for_each_file(&run->request, run->survey.files.items, run->files.count,
                     (struct tr_file_visitor){read_file, NULL, run});
    for (size_t i = 0; i < run->files.count; i++) {
        const struct tr_rank_file *file = &run->files.items[i];
        if (!file->is_set_aside && file->found.status == TR_UNREADABLE)
            return file->failure ? tr_fail(error, TR_IO, "%s", file->failure)
                                 : tr_out_of_memory(error);
    }
    return list_parts(run) || tr_out_of_memory(error);
}
