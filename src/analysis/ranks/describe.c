#include "describe.h"

#include "tracer/analysis/categories.h"
#include "tracer/model/arguments.h"
#include "tracer/model/nesting.h"
#include "tracer/model/timeline_order.h"

const char *tr_comm_kind_name(enum tr_comm_kind kind) {
    static const char *const names[] = {"unknown",        "all_to_all", "all_reduce", "all_gather",
                                        "reduce_scatter", "barrier",    "anchor",     "notify_wait",
                                        "send_recv",      "broadcast",  "reduce",     "gather",
                                        "scatter"};
    return names[kind];
}

struct tr_comm_name tr_name_meaning(struct tr_describer *describer, uint32_t name) {
    uint32_t *place = &describer->meaning_places[name];
    if (*place != TR_NONE)
        return describer->meanings.items[*place];
    struct tr_comm_name meaning = tr_read_comm_name(tr_text(&describer->study->trace, name));
    if (TR_PUSH(&describer->meanings, meaning))
        *place = (uint32_t)describer->meanings.count - 1;
    else
        describer->failed = true;
    return meaning;
}

static void take_kind(struct tr_describer *describer, struct tr_call *call, uint32_t name) {
    if (call->kind)
        return;
    struct tr_comm_name meaning = tr_name_meaning(describer, name);
    bool awaits_all = meaning.kind >= TR_ALL_REDUCE && tr_ends_together(meaning.kind);
    call->kind = meaning.kind;
    call->sends = awaits_all || meaning.side == TR_SENDS;
    call->receives = awaits_all || meaning.side == TR_RECEIVES;
    call->may_be_message = !call->kind && (call->may_be_message || meaning.side == TR_EITHER_SIDE);
}

bool tr_describer_start(struct tr_describer *describer) {
    const struct tr_trace *trace = &describer->study->trace;
    const tr_indexes *used = &describer->study->attribution.used_launches;
    tr_indexes rows = {0};
    describer->annotations = tr_indexes_new(trace->launches.count);
    describer->meaning_places = tr_indexes_new(tr_pool_size(&trace->strings));
    bool done = describer->annotations && describer->meaning_places;
    for (uint32_t i = 0; done && i < trace->comms.count; i++) {
        const struct tr_comm *comm = &trace->comms.items[i];
        uint32_t id = tr_pool_intern_key(&describer->spans, &comm->span, sizeof comm->span);
        done = id && (id <= describer->comms.count || TR_PUSH(&describer->comms, i)) &&
               (!comm->is_annotation || TR_PUSH(&rows, i));
    }
    done =
        done &&
        (!rows.count ||
         (tr_sort_by_timeline(trace, TR_SPANS(trace->comms), rows.items, rows.count) &&
          tr_enclose((struct tr_ordered_spans){TR_SPANS(trace->comms), rows.items, rows.count},
                     (struct tr_ordered_spans){TR_SPANS(trace->launches), used->items, used->count},
                     describer->annotations)));
    free(rows.items);
    return done;
}

static const struct tr_comm *metadata_of(const struct tr_describer *describer,
                                         const struct tr_span *span) {
    uint32_t place =
        tr_pool_find(&describer->spans, (struct tr_str){(const char *)span, sizeof *span}) - 1;
    const struct tr_comm *comm =
        place < describer->comms.count
            ? &describer->study->trace.comms.items[describer->comms.items[place]]
            : NULL;
    return comm && comm->name ? comm : NULL;
}

/* Metadata spells its types as at::ScalarType does. */
static int64_t bytes_of_type(struct tr_str type) {
    static const struct {
        const char *names;
        int64_t bytes;
    } sizes[] = {{"Byte Char Bool", 1},
                 {"Half BFloat16 Short UInt16", 2},
                 {"Float Int UInt32 ComplexHalf", 4},
                 {"Double Long UInt64 ComplexFloat", 8},
                 {"ComplexDouble", 16}};
    for (size_t i = 0; i < TR_COUNT(sizes); i++) {
        if (tr_str_is_among(type, sizes[i].names))
            return sizes[i].bytes;
    }
    return tr_str_starts_with(type, "Float8") || tr_str_starts_with(type, "Float4") ? 1 : -1;
}

/* `factor` is -1 if it is not known. */
static int64_t times(int64_t amount, int64_t factor) {
    int64_t product;
    return amount < 0 || factor < 0 || __builtin_mul_overflow(amount, factor, &product) ? -1
                                                                                        : product;
}

/* Bytes are those of the whole, as nccl-tests counts them. */
static void take_metadata(const struct tr_trace *trace, const struct tr_comm *comm,
                          struct tr_pool *texts, struct tr_call *call) {
    call->elements =
        TR_MAX(comm->elements_in, call->kind == TR_ALL_TO_ALL ? -1 : comm->elements_out);
    call->bytes = comm->bytes >= 0
                      ? comm->bytes
                      : times(call->elements, bytes_of_type(tr_text(trace, comm->dtype)));
    call->group = tr_pool_intern(texts, tr_text(trace, comm->group));
    call->members = tr_pool_intern(texts, tr_text(trace, comm->members));
    call->group_size = comm->group_size > 0 ? comm->group_size : -1;
    call->sequence = comm->sequence;
    call->peer = call->sends ? comm->destination : comm->source;
}

static void take_shapes(struct tr_describer *describer, const struct tr_shapes *shapes,
                        struct tr_call *call) {
    const struct tr_trace *trace = &describer->study->trace;
    struct tr_argument_list arguments;
    if (call->elements >= 0 || call->bytes >= 0 || !shapes->arrays[TR_DIMS])
        return;
    describer->failed |= !tr_parse_arguments_of(trace, shapes, &arguments);
    const struct tr_argument *tensor =
        arguments.count && arguments.items->kind == TR_TENSOR && arguments.items->dims
            ? arguments.items
            : NULL;
    int64_t elements = tensor ? 1 : -1;
    for (size_t i = 0; tensor && i < tensor->rank; i++)
        elements = times(elements, tensor->dims[i]);
    /* What is recorded is the input, which for a gather is one rank's share. */
    if (call->kind == TR_ALL_GATHER || call->kind == TR_GATHER)
        elements = times(elements, trace->world_size ? trace->world_size : -1);
    call->elements = elements;
    call->bytes = tensor && tensor->dtype ? times(elements, tensor->dtype->bytes) : -1;
    tr_argument_list_free(&arguments);
}

void tr_describe_call(struct tr_describer *describer, uint32_t work, struct tr_pool *texts,
                      struct tr_call *call) {

    const struct tr_study *study = describer->study;
    const struct tr_trace *trace = &study->trace;
    const struct tr_link *link = &study->attribution.links[work];
    const struct tr_comm *metadata = metadata_of(describer, &trace->work.items[work].span);
    const struct tr_comm *of_op =
        link->op == TR_NONE ? NULL : metadata_of(describer, &trace->ops.items[link->op].span);
    uint32_t row = link->launch == TR_NONE ? TR_NONE : describer->annotations[link->launch];
    const struct tr_comm *annotation = row == TR_NONE ? NULL : &trace->comms.items[row];
    metadata = metadata ? metadata : of_op;
    if (metadata)
        take_kind(describer, call, metadata->name);
    if (annotation)
        take_kind(describer, call, annotation->span.name);
    for (uint32_t op = link->op, depth = 0;
         !call->kind && op != TR_NONE && depth < TR_MOST_COMM_ANCESTORS;
         op = study->parents.items[op], depth++) {
        if (tr_name_meaning(describer, trace->ops.items[op].span.name).role == TR_COLLECTIVE)
            take_kind(describer, call, trace->ops.items[op].span.name);
    }
    uint32_t name = trace->work.items[work].span.name;
    take_kind(describer, call, name);
    const char *group = tr_name_meaning(describer, name).group;
    if (metadata)
        take_metadata(trace, metadata, texts, call);
    else if (group)
        call->group = tr_pool_intern(texts, tr_str_of(group));
    if (of_op && call->sequence < 0)
        call->sequence = of_op->sequence;
    if (of_op && call->peer < 0)
        call->peer = call->sends ? of_op->destination : of_op->source;
    if (annotation)
        take_shapes(describer, &annotation->shapes, call);
    if (link->op != TR_NONE &&
        (call->kind == TR_ALL_REDUCE ||
         tr_str_is(tr_text(trace, trace->ops.items[link->op].span.name), "record_param_comms")))
        take_shapes(describer, &trace->ops.items[link->op].shapes, call);
}

void tr_describe_host_call(struct tr_describer *describer, const struct tr_comm *comm,
                           struct tr_pool *texts, struct tr_call *call) {
    call->on_host = true;
    call->group = tr_pool_intern(texts, TR_STR("gloo"));
    take_kind(describer, call, comm->span.name);
    /* The root of a scatter records each share, and the others nothing. */
    if (call->kind != TR_SCATTER)
        take_shapes(describer, &comm->shapes, call);
}

void tr_describer_free(struct tr_describer *describer) {
    free(describer->meaning_places);
    free(describer->meanings.items);
    tr_pool_free(&describer->spans);
    free(describer->comms.items);
    free(describer->annotations);
}
