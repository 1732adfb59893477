/* torch_npu: device tasks have no category, but a "Task Type". HCCL has rows of its own, with a
 * span for each collective. */
#include "npu.h"
#include "tracer/model/processes.h"

/* The runtime names its own tasks in capitals, such as EVENT_RECORD, and their types may say less.
 */
static bool says(const struct tr_trace *trace, const struct tr_loose_span *task,
                 const char *parts) {
    struct tr_str name = tr_text(trace, task->span.name);
    bool is_runtime_name = true;
    for (size_t i = 0; is_runtime_name && i < name.size; i++)
        is_runtime_name = name.data[i] < 'a' || name.data[i] > 'z';
    return tr_str_contains_any_nocase(tr_text(trace, task->args.task_type), parts) ||
           (is_runtime_name && tr_str_contains_any_nocase(name, parts));
}

static bool is_bookkeeping(const struct tr_trace *trace, const struct tr_loose_span *task) {
    return says(trace, task,
                "WAIT RECORD EVENT_RESET PROFIL PLACE_HOLDER WRITE LABEL_ STREAM_ MODEL_ END_GRAPH "
                "MAINTENANCE");
}

static bool is_collective(const struct tr_part *part, const struct tr_loose_span *span) {
    return !span->args.task_type &&
           (span->args.collective ||
            tr_str_starts_with(tr_text(&part->builder.trace, span->span.name), "hcom_"));
}

/* Whether it could be a step of a collective. In a graph all tasks share one connection. */
static bool could_be_hccl(const struct tr_trace *trace, const struct tr_loose_span *task) {
    struct tr_str name = tr_text(trace, task->span.name);
    return tr_str_contains_any_nocase(name, "hcom_ hccl AivKernel AicpuKernel") ||
           says(trace, task, "HCCL COMMUNICATION") ||
           (says(trace, task, "DMA") && !says(trace, task, "MEMCPY MEMSET"));
}

static bool recognize(const struct tr_part *part) {
    for (size_t i = 0; i < part->untyped.count; i++) {
        if (part->untyped.items[i].args.task_type)
            return true;
    }
    return false;
}

/* CANN packs a row's pid from the process's, 5 bits for the kind of row and 5 for the device. */
static int64_t without_row_kind(int64_t pid) {
    return pid / 1024 * 1024 + pid % 32;
}

/* Older files do not pack their pids, and hold one device. */
static int32_t device_of(const struct tr_trace *trace, const struct tr_span *span,
                         const struct tr_pool *packed) {
    int64_t owner = without_row_kind(tr_trace_thread(trace, span->thread).pid);
    return tr_pool_find(packed, (struct tr_str){(const char *)&owner, sizeof owner}) == TR_NONE
               ? 0
               : (int32_t)(owner % 32);
}

/* Pids are packed if two differ only in the kind of row. */
static bool find_packed_pids(const struct tr_trace *trace, struct tr_pool *packed) {
    struct tr_pool pids = {0}, owners = {0};
    for (uint32_t i = 1; i < tr_pool_size(&trace->threads); i++) {
        int64_t pid = tr_trace_thread(trace, i).pid, owner = without_row_kind(pid);
        size_t known_pids = tr_pool_size(&pids), known_owners = tr_pool_size(&owners);
        if (pid >= 1024 && tr_pool_intern_key(&pids, &pid, sizeof pid) >= known_pids &&
            tr_pool_intern_key(&owners, &owner, sizeof owner) < known_owners)
            tr_pool_intern_key(packed, &owner, sizeof owner);
    }
    bool done = !pids.failed && !owners.failed && !packed->failed;
    tr_pool_free(&pids);
    tr_pool_free(&owners);
    return done;
}

/* A collective is named as "hcom_allReduce__586_0_1": its kind, its group, and which call it is. */
static uint32_t kind_in_name(struct tr_builder *builder, uint32_t name, uint32_t *group) {
    struct tr_str text = tr_text(&builder->trace, name);
    const char *joint = tr_str_find(text, "__");
    if (!joint)
        return name;
    struct tr_str rest = tr_str_between(joint + 2, text.data + text.size);
    *group = tr_add_text(builder, tr_str_take(&rest, '_'));
    return tr_add_text(builder, tr_str_between(text.data, joint));
}

/* Puts what HCCL's rows say into Kineto's terms. */
static void describe_collectives(struct tr_builder *builder) {
    static const char *const types[][2] = {
        {"FP64", "Double"},    {"FP32", "Float"}, {"FP16", "Half"},
        {"BFP16", "BFloat16"}, {"INT64", "Long"}, {"INT32", "Int"},
        {"INT16", "Short"},    {"INT8", "Char"},  {"UINT8", "Byte"}};
    struct tr_trace *trace = &builder->trace;
    for (size_t i = 0; i < trace->comms.count; i++) {
        struct tr_comm *comm = &trace->comms.items[i];
        if (!tr_str_starts_with(tr_text(trace, comm->span.name), "hcom_"))
            continue;
        comm->name = comm->span.name = kind_in_name(builder, comm->span.name, &comm->group);
        /* For these, the count is one rank's share of a group of unknown size. */
        if (tr_str_contains_any_nocase(tr_text(trace, comm->name), "gather scatter toall"))
            comm->elements_in = -1;
        for (size_t type = 0; type < TR_COUNT(types); type++) {
            if (tr_str_is(tr_text(trace, comm->dtype), types[type][0]))
                comm->dtype = tr_add_text(builder, tr_str_of(types[type][1]));
        }
    }
}

static void store(struct tr_part *part, struct tr_loose_span task, int32_t device) {
    struct tr_builder *builder = &part->builder;
    const struct tr_trace *trace = &builder->trace;
    bool communicates = is_collective(part, &task) || says(trace, &task, "HCCL COMMUNICATION");
    enum tr_work_kind kind = communicates                       ? TR_KERNEL
                             : says(trace, &task, "MEMSET")     ? TR_MEMSET
                             : says(trace, &task, "MEMCPY DMA") ? TR_MEMCPY
                                                                : TR_KERNEL;
    uint32_t group = 0;
    if (communicates)
        task.span.name = kind_in_name(builder, task.span.name, &group);
    task.args.device = device;
    struct tr_work *work = tr_part_store_work(part, &task, kind);
    work->is_collective = communicates;
    if (!tr_trace_device(trace, (struct tr_gpu){.number = device}))
        tr_add_device(
            builder,
            (struct tr_device){.id = device, .name = tr_add_text(builder, TR_STR("Ascend NPU"))});
}

/* A collective counts from its start to its end, as NCCL's kernel does. The transfers and waits
 * that it is made of share its connection, and would count it twice. */
static bool store_tasks(struct tr_part *part) {
    const struct tr_trace *trace = &part->builder.trace;
    struct tr_pool packed = {0}, connections = {0};
    bool done = trace->merged_ranks > 0 || find_packed_pids(trace, &packed); /* merge renumbers */
    for (size_t i = 0; done && i < part->untyped.count; i++) {
        const struct tr_loose_span *span = &part->untyped.items[i];
        if (!is_collective(part, span))
            continue;
        int64_t key[] = {device_of(trace, &span->span, &packed), span->args.instance,
                         tr_process_of(trace, &span->span)};
        done = tr_pool_intern_key(&connections, key, sizeof key) != 0;
    }
    for (size_t i = 0; done && i < part->untyped.count; i++) {
        const struct tr_loose_span *task = &part->untyped.items[i];
        if (!is_collective(part, task) && (!task->args.task_type || is_bookkeeping(trace, task)))
            continue;
        int64_t key[] = {device_of(trace, &task->span, &packed), task->args.instance,
                         tr_process_of(trace, &task->span)};
        bool is_step =
            task->args.task_type &&
            tr_pool_find(&connections, (struct tr_str){(const char *)key, sizeof key}) != TR_NONE &&
            could_be_hccl(trace, task);
        if (!is_step)
            store(part, *task, (int32_t)key[0]);
    }
    part->untyped.count = 0;
    tr_pool_free(&packed);
    tr_pool_free(&connections);
    return done;
}

/* CANN's calls stand on rows of its own, under the tid of the thread that made them. Those that
 * wait or allocate go to that thread. */
static bool store_host_calls(struct tr_builder *builder, const struct tr_loose_span *spans,
                             size_t count) {
    const struct tr_trace *trace = &builder->trace;
    struct tr_pool tids = {0};
    tr_indexes threads = {0}; /* by id in `tids`, less 1 */
    for (size_t i = 0; i < trace->ops.count && !builder->failed; i++) {
        uint32_t thread = trace->ops.items[i].span.thread;
        int64_t key[] = {tr_process_of(trace, &trace->ops.items[i].span),
                         tr_trace_thread(trace, thread).tid};
        if ((!i || thread != trace->ops.items[i - 1].span.thread) &&
            tr_pool_intern_key(&tids, key, sizeof key) > threads.count)
            TR_ADD_ROW(builder, &threads, thread);
    }
    for (size_t i = 0; i < count && !builder->failed; i++) {
        struct tr_span span = spans[i].span;
        int64_t key[] = {tr_process_of(trace, &span), tr_trace_thread(trace, span.thread).tid};
        uint32_t id = tr_pool_find(&tids, (struct tr_str){(const char *)key, sizeof key});
        if (id && id <= threads.count &&
            tr_str_contains_any_nocase(tr_text(trace, span.name),
                                       "@aclrtSynchronize @aclrtMalloc @aclrtFree")) {
            span.thread = threads.items[id - 1];
            tr_add_launch(builder, span);
        }
    }
    bool done = !tids.failed;
    tr_pool_free(&tids);
    free(threads.items);
    return done;
}

static bool finish(struct tr_part *part) {
    size_t untyped = part->untyped.count;
    describe_collectives(&part->builder);
    return store_tasks(part) && tr_link_npu_tasks(part) &&
           store_host_calls(&part->builder, part->untyped.items, untyped) &&
           !part->builder.failed && tr_read_npu_shapes(&part->builder.trace);
}

static const struct tr_category_role categories[] = {
    {"async_npu", TR_ROLE_LAUNCH_FLOW}, {"HostToDevice", TR_ROLE_QUEUE_FLOW}, {0}};
static const struct tr_arg_key keys[] = {
    /* HCCL's rows, which repeat the hardware's tasks, spell it "task type". */
    {"Task Type", TR_ARG(args.task_type, TEXT), .case_matters = true},
    {"Physic Stream Id", TR_ARG(args.stream, NUMBER)},
    {"connection_id", TR_ARG(args.instance, ID)},
    {"size(B)", TR_ARG(args.bytes, ID)},
    {"operation", TR_ARG(args.direction, DIRECTION), .case_matters = true},
    {"alg_type", TR_ARG(args.collective, TEXT), .case_matters = true},
    {"count", TR_ARG(comm.elements_in, COUNT), .need = TR_NEED_COMMS, .case_matters = true},
    {"data_type", TR_ARG(comm.dtype, TEXT_OR_JSON), .need = TR_NEED_COMMS, .case_matters = true},
    {0}};

const struct tr_dialect tr_npu_dialect = {"torch_npu", categories, keys, .recognize = recognize,
                                          .finish = finish};
