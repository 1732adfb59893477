/* Tells the processes of a merged file apart, by the tags that the merging tool gave their rows. */
#include "part.h"

#include "tracer/import/process_tag.h"
#include "tracer/model/processes.h"

#include <inttypes.h>
#include <stdio.h>

static struct tr_process process_for(struct tr_builder *builder, struct tr_process_tag tag) {
    char numbered[32];
    snprintf(numbered, sizeof numbered, "rank %" PRId64, tag.rank);
    struct tr_str name = tr_str_of(numbered);
    if (tag.rank < 0) {
        name = tag.text;
        tr_str_take(&name, '[');
        name = tr_str_take(&name, ']');
    }
    return (struct tr_process){tr_add_text(builder, name), tag.rank, false};
}

bool tr_group_by_tags(struct tr_part *part) {
    struct tr_builder *builder = &part->builder;
    struct tr_trace *trace = &builder->trace;
    const struct tr_pool *pid_texts = &part->parser.pid_texts;
    struct tr_pool tags = {0}, pids = {0};
    tr_indexes texts = {0}; /* by id in `pids`, less 1 */
    for (uint32_t id = 1; id < tr_pool_size(pid_texts); id++) {
        int64_t pid = tr_id_of_text(tr_pool_text(pid_texts, id));
        if (tr_pool_intern_key(&pids, &pid, sizeof pid) > texts.count)
            TR_ADD_ROW(builder, &texts, id);
    }
    TR_ADD_ROW(builder, &trace->processes, (struct tr_process){.rank = -1});
    for (uint32_t thread = 0; thread < tr_pool_size(&trace->threads); thread++) {
        int64_t pid = tr_trace_thread(trace, thread).pid;
        uint32_t place = tr_pool_find(&pids, (struct tr_str){(const char *)&pid, sizeof pid}) - 1;
        struct tr_process_tag tag = tr_process_tag_of(
            place < texts.count ? tr_pool_text(pid_texts, texts.items[place])
                                : tr_text(trace, part->row_names[thread].process));
        uint32_t process = tr_pool_intern(&tags, tag.text);
        if (process == trace->processes.count)
            TR_ADD_ROW(builder, &trace->processes, process_for(builder, tag));
        TR_ADD_ROW(builder, &trace->thread_processes, process);
    }
    bool done = !tags.failed && !pids.failed && !builder->failed;
    if (done && tags.texts.count < 2) {
        trace->processes.count = 1;
        memset(trace->thread_processes.items, 0, trace->thread_processes.count * sizeof(uint32_t));
    }
    tr_pool_free(&tags);
    tr_pool_free(&pids);
    free(texts.items);
    return done;
}

static void number_in_order(const struct tr_trace *trace, struct tr_spans spans, uint32_t *places,
                            uint32_t *count) {
    for (size_t i = 0; i < spans.count; i++) {
        uint32_t *place = &places[tr_process_of(trace, tr_span_at(spans, i))];
        *place = *place == TR_NONE ? (*count)++ : *place;
    }
}

/* Keeps the processes that have rows, in file order. Work without a tag, in a file whose hosts all
 * have one, could be anyone's. */
static bool keep_used(struct tr_builder *builder) {
    struct tr_trace *trace = &builder->trace;
    uint32_t *places = tr_indexes_new(trace->processes.count), count = 0;
    struct tr_process *kept = tr_array_new(trace->processes.count, sizeof *kept);
    if (!places || !kept) {
        free(places);
        free(kept);
        return false;
    }
    number_in_order(trace, TR_SPANS(trace->launches), places, &count);
    number_in_order(trace, TR_SPANS(trace->ops), places, &count);
    number_in_order(trace, TR_SPANS(trace->annotations), places, &count);
    bool is_unknown = trace->processes.items[0].is_unknown = count && places[0] == TR_NONE;
    trace->processes.items[0].name = tr_add_text(
        builder, is_unknown ? TR_STR(TR_UNKNOWN_PROCESS) : TR_STR("an unnamed process"));
    number_in_order(trace, TR_SPANS(trace->work), places, &count);
    for (size_t i = 0; i < trace->processes.count; i++) {
        if (places[i] != TR_NONE)
            kept[places[i]] = trace->processes.items[i];
    }
    for (size_t i = 0; i < trace->thread_processes.count; i++) {
        uint32_t *process = &trace->thread_processes.items[i];
        *process = places[*process] == TR_NONE ? 0 : places[*process];
    }
    free(trace->processes.items);
    free(places);
    trace->processes.items = kept;
    trace->processes.capacity = trace->processes.count = count;
    return true;
}

/* SGLang joins its ranks' lists of devices, so the ids start again with each. Returns the number of
 * lists, and sets each device's `process` to its list. */
static size_t number_lists(struct tr_device *devices, size_t count) {
    uint32_t list = 0;
    for (size_t i = 0; i < count; i++)
        devices[i].process = list += i && devices[i].id <= devices[i - 1].id;
    return list + (size_t)1;
}

/* The entry of that number in one list, or the only one there. With TR_NONE for the list, all
 * entries of that number must agree. */
static const struct tr_device *listed_device(const struct tr_device *listed, size_t count,
                                             int32_t number, uint32_t list) {
    const struct tr_device *found = NULL, *own = NULL;
    size_t own_count = 0;
    for (const struct tr_device *device = listed; device < listed + count; device++) {
        if (device->process == list && !own_count++)
            own = device;
        if (device->id != number || (list != TR_NONE && device->process != list))
            continue;
        if (found && found->name != device->name)
            return NULL;
        found = device;
    }
    return !found && own_count == 1 ? own : found;
}

/* Describes each device that ran work once for its process. In tracer's own merge, an entry's
 * `process` is the pid of the device's rows. */
static bool share_out_devices(struct tr_builder *builder) {
    struct tr_trace *trace = &builder->trace;
    struct tr_device *listed = trace->devices.items;
    size_t count = trace->devices.count;
    bool by_pid = trace->merged_ranks > 0,
         has_own_lists = !by_pid && number_lists(listed, count) == trace->processes.count;
    struct tr_pool seen = {0};
    trace->devices.items = NULL;
    trace->devices.count = trace->devices.capacity = 0;
    for (size_t i = 0; count && i < trace->work.count; i++) {
        struct tr_gpu gpu = tr_gpu_of(trace, &trace->work.items[i]);
        size_t known = tr_pool_size(&seen);
        if (tr_pool_intern_key(&seen, &gpu, sizeof gpu) < known)
            continue;
        uint32_t list = by_pid
                            ? (uint32_t)tr_trace_thread(trace, trace->work.items[i].span.thread).pid
                        : has_own_lists ? gpu.process
                                        : TR_NONE;
        const struct tr_device *found = listed_device(listed, count, gpu.number, list);
        if (found)
            tr_describe_gpu(builder, gpu, *found);
    }
    bool done = !seen.failed;
    tr_pool_free(&seen);
    free(listed);
    return done;
}

static bool warn_of_unknown_work(struct tr_trace *trace) {
    uint64_t count = 0;
    for (size_t i = 0; i < trace->work.count; i++)
        count +=
            trace->processes.items[tr_process_of(trace, &trace->work.items[i].span)].is_unknown;
    return tr_warn(&trace->warnings, "merged_trace", count,
                   "the file holds several processes, and does not tell which of them ran %" PRIu64
                   " GPU event%s, "
                   "so that work has no launch and no op; pass the processes' own traces",
                   count, tr_plural(count));
}

bool tr_find_processes(struct tr_part *part) {
    struct tr_builder *builder = &part->builder;
    struct tr_trace *trace = &builder->trace;
    /* Other profilers spread one process over several pids. */
    bool pids_are_processes = part->has_several_hosts && trace->traits.has_framework_ops &&
                              strcmp(trace->format, "kineto") == 0;
    if ((pids_are_processes && !tr_split_by_hosts(builder)) ||
        (trace->processes.count > 1 && !keep_used(builder)))
        return false;
    if (trace->processes.count < 2) {
        trace->processes.count = trace->thread_processes.count = 0;
        return trace->merged_ranks <= 0 || share_out_devices(builder);
    }
    trace->has_rank = false; /* the members beside the events are the first process's */
    return share_out_devices(builder) && warn_of_unknown_work(trace);
}
