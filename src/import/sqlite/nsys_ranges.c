/* Nsight Systems: NVTX ranges, and what NCCL says of its calls in them. */
#include "nsys.h"

#define COLUMNS "start end eventType globalTid endGlobalTid $text textId $jsonText jsonTextId"
enum {
    START,
    END,
    TYPE,
    THREAD,
    END_THREAD,
    TEXT,
    TEXT_ID,
    PAYLOAD,
    PAYLOAD_ID
};

/* Between ncclGroupStart and ncclGroupEnd, calls only note their work. The end launches it. */
struct call_group {
    struct tr_comm sum;
    size_t calls;
    bool is_mixed;
};

struct reader {
    struct tr_nsys *nsys;
    struct tr_id_table group_sizes;   /* by the communicator's id in the trace's strings */
    TR_VEC(struct call_group) groups; /* by thread */
};

static struct tr_str text_or_id(struct tr_nsys *nsys, const struct tr_scan *scan, int column) {
    struct tr_str text = tr_text_at(scan, column);
    return text.size ? text : tr_string_of(&nsys->strings, tr_number_at(scan, column + 1));
}

/* The digits of a member of the payload. A communicator's id is too large for JSON's numbers. */
static struct tr_str digits_of(struct tr_str payload, const char *key) {
    const char *found = tr_str_find(payload, key), *end = payload.data + payload.size;
    const char *first = found ? found + strlen(key) : end;
    while (first < end && (*first == ':' || *first == ' '))
        first++;
    const char *last = first;
    while (last < end && tr_is_digit(*last))
        last++;
    return tr_str_between(first, last);
}

static int64_t number_of(struct tr_str payload, const char *key) {
    int64_t number;
    return tr_str_first_number(digits_of(payload, key), &number) ? number : -1;
}

/* A process's rank is the one that it has in its largest communicator. */
static void note_communicator(struct reader *reader, int64_t pid, struct tr_str payload) {
    struct tr_nsys *nsys = reader->nsys;
    struct tr_recorded_process *process = tr_recorded_process(nsys->recording, pid);
    int64_t size = number_of(payload, "\"No. of ranks\""), rank = number_of(payload, "\"Rank\"");
    if (rank < 0 || size <= rank || size > INT32_MAX)
        return;
    if (size > process->size) {
        process->size = size;
        process->rank = rank;
    }
    tr_id_table_add(&reader->group_sizes,
                    tr_add_text(nsys->builder, digits_of(payload, "\"NCCL communicator ID\"")),
                    size);
}

static void add_to_group(struct call_group *group, const struct tr_comm *call) {
    if (!group->calls++) {
        group->sum = *call;
        return;
    }
    group->is_mixed |= call->name != group->sum.name || call->group != group->sum.group ||
                       call->source != group->sum.source ||
                       call->destination != group->sum.destination;
    group->sum.bytes = tr_capped_sum(group->sum.bytes, call->bytes);
    group->sum.group = call->group == group->sum.group ? call->group : 0;
}

static void note_nccl_call(struct reader *reader, struct tr_span span, struct tr_str payload) {
    struct tr_builder *builder = reader->nsys->builder;
    while (reader->groups.count <= span.thread && !builder->failed)
        TR_ADD_ROW(builder, &reader->groups, (struct call_group){0});
    if (builder->failed)
        return;
    struct call_group *group = &reader->groups.items[span.thread];
    struct tr_str name = tr_text(&builder->trace, span.name);
    struct tr_comm call = {.span = span, .name = span.name};
    tr_clear_comm(&call);
    call.bytes = number_of(payload, "\"Message size [bytes]\"");
    if (call.bytes >= 0) {
        call.group = tr_add_text(builder, digits_of(payload, "\"NCCL communicator ID\""));
        *(tr_str_is(name, "ncclSend") ? &call.destination : &call.source) =
            number_of(payload, "\"Peer rank\"");
        TR_ADD_ROW(builder, &builder->trace.comms, call);
        add_to_group(group, &call);
    } else if (tr_str_is(name, "ncclGroupEnd") && group->calls) {
        call.group = group->sum.group;
        call = group->is_mixed ? call : group->sum;
        call.span = span;
        TR_ADD_ROW(builder, &builder->trace.comms, call);
    }
    if (tr_str_starts_with(name, "ncclGroup"))
        *group = (struct call_group){0};
}

/* For these NCCL gives one rank's share, and tracer counts the whole. */
static void size_collectives(struct reader *reader) {
    struct tr_trace *trace = &reader->nsys->builder->trace;
    for (size_t i = 0; i < trace->comms.count; i++) {
        struct tr_comm *call = &trace->comms.items[i];
        call->group_size =
            call->group ? tr_id_table_find(&reader->group_sizes, call->group, -1) : -1;
        if (tr_str_is_among_nocase(
                tr_text(trace, call->name),
                "ncclAllGather ncclReduceScatter ncclAlltoAll ncclGather ncclScatter") &&
            (call->group_size < 0 ||
             __builtin_mul_overflow(call->bytes, call->group_size, &call->bytes)))
            call->bytes = -1;
    }
}

/* One that ends on another thread does not nest with either's. */
static bool is_range(const struct tr_scan *scan) {
    int64_t type = tr_number_at(scan, TYPE), ends_on = tr_number_at(scan, END_THREAD);
    return (type == 59 || type == 60 || type == 70 || type == 71) &&
           (ends_on == TR_ABSENT || ends_on == tr_number_at(scan, THREAD));
}

void tr_read_nsys_ranges(struct tr_nsys *nsys) {
    struct reader reader = {.nsys = nsys};
    struct tr_scan scan = tr_scan_table(nsys->database, "NVTX_EVENTS", COLUMNS);
    while (tr_next_row(&scan)) {
        if (!is_range(&scan))
            continue;
        int64_t start = tr_number_at(&scan, START), end = tr_number_at(&scan, END),
                thread = tr_number_at(&scan, THREAD);
        struct tr_span span;
        /* One that was still open when the recording stopped has no end. */
        end = end == TR_ABSENT ? TR_MAX(nsys->recording->latest, start) : end;
        if (!tr_time_span(nsys->recording, start, end, &span))
            continue;
        span.thread = tr_nsys_thread(nsys, thread);
        struct tr_range_text text = tr_read_range_text(text_or_id(nsys, &scan, TEXT));
        span = tr_record_range(nsys->recording, span, &text)->span;
        if (!tr_str_starts_with(text.name, "nccl"))
            continue;
        struct tr_str payload = text_or_id(nsys, &scan, PAYLOAD);
        note_communicator(&reader, tr_nsys_pid(thread), payload);
        if (nsys->builder->options->needs & TR_NEED_COMMS)
            note_nccl_call(&reader, span, payload);
    }
    tr_count_events(nsys->recording, TR_STR("nvtx"), scan.rows);
    size_collectives(&reader);
    nsys->builder->failed |= !tr_id_table_free(&reader.group_sizes);
    free(reader.groups.items);
}
