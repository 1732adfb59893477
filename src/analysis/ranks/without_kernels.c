/* Lists the collectives that run no kernel: those on the copy engine, and gloo's on the host. */
#include "lister.h"
#include "tracer/analysis/categories.h"
#include "tracer/base/sort.h"
#include "tracer/model/timeline_order.h"

bool tr_is_copy_unit(const struct tr_lister *lister, const struct tr_unit *unit) {
    const struct tr_trace *trace = &lister->study->trace;
    return unit->work != TR_NONE && tr_is_copy(trace, &trace->work.items[unit->work]);
}

/* A collective that runs on the copy engine is all the copies of its op. Where the op has a kernel
 * too, they only stage its data. Copies do not wait for other ranks, so they bound no clock. */
bool tr_add_copy_engine_calls(struct tr_lister *lister) {
    const uint32_t has_kernel = TR_NONE - 1;
    const struct tr_study *study = lister->study;
    const struct tr_unit *units = lister->units.items;
    struct tr_rank *rank = lister->rank;
    uint32_t *call_of_op = tr_indexes_new(study->trace.ops.count);
    bool done = call_of_op != NULL;
    for (int copies = 0; copies < 2; copies++) {
        for (size_t i = 0; done && i < lister->units.count; i++) {
            uint32_t op = units[i].is_comm ? tr_communicating_op(study, units[i].work) : TR_NONE;
            if (op == TR_NONE || tr_is_copy_unit(lister, &units[i]) != copies)
                continue;
            if (!copies || units[i].is_taken) {
                call_of_op[op] = has_kernel;
            } else if (call_of_op[op] < has_kernel) {
                struct tr_call *call = &rank->calls.items[call_of_op[op]];
                call->end = TR_MAX(call->end, units[i].end);
            } else if (call_of_op[op] == TR_NONE &&
                       tr_name_meaning(&lister->describer, study->trace.ops.items[op].span.name)
                               .role == TR_COLLECTIVE) {
                struct tr_call call = tr_call_of(lister, &units[i]);
                tr_describe_call(&lister->describer, units[i].work, &rank->texts, &call);
                if (call.kind != TR_SEND_RECV)
                    call.sends = call.receives = false;
                call_of_op[op] = (uint32_t)rank->calls.count;
                done = TR_PUSH(&rank->calls, call);
            }
        }
    }
    free(call_of_op);
    return done;
}

static bool is_anchor(const struct tr_lister *lister, struct tr_str name) {
    for (size_t i = 0; i < lister->options->anchor_count; i++) {
        if (tr_str_is(name, lister->options->anchors[i]))
            return true;
    }
    return false;
}

/* gloo opens a send's range after it has posted the data, which may have arrived by then. So the
 * send starts with the op around that. */
static struct tr_span from_its_op(const struct tr_study *study, struct tr_span send) {
    const struct tr_op *ops = study->trace.ops.items;
    const uint32_t *order = study->attribution.op_order;
    size_t place = 0;
    TR_BISECT(place, study->attribution.recorded_ops,
              tr_starts_by(&ops[order[place]].span, send.thread, send.start));
    for (uint32_t op = place ? order[place - 1] : TR_NONE, depth = 0;
         op != TR_NONE && depth < TR_MOST_COMM_ANCESTORS; op = study->parents.items[op], depth++) {
        const struct tr_span *span = &ops[op].span;
        if (span->thread == send.thread && tr_span_end(span) >= send.start &&
            tr_str_is(tr_text(&study->trace, span->name), "c10d::send"))
            return (struct tr_span){span->start, tr_span_end(&send) - span->start, send.name,
                                    send.thread};
    }
    return send;
}

bool tr_add_host_calls(struct tr_lister *lister) {
    const struct tr_study *study = lister->study;
    const struct tr_trace *trace = &study->trace;
    for (size_t i = 0; i < trace->comms.count; i++) {
        const struct tr_comm *comm = &trace->comms.items[i];
        struct tr_str name = tr_text(trace, comm->span.name);
        size_t place = lister->units.count;
        if (!comm->is_annotation || !tr_str_starts_with(name, "gloo:") || is_anchor(lister, name) ||
            (study->comms_left_out && study->comms_left_out[i]))
            continue;
        struct tr_span span =
            tr_str_is(name, "gloo:send") ? from_its_op(study, comm->span) : comm->span;
        if (!tr_add_unit(lister, &span, TR_NONE, false))
            return false;
        if (lister->units.count == place)
            continue;
        struct tr_call call = tr_call_of(lister, &lister->units.items[place]);
        call.step = tr_step_number(study, tr_step_of(trace, &study->steps, &comm->span));
        tr_describe_host_call(&lister->describer, comm, &lister->rank->texts, &call);
        if (!TR_PUSH(&lister->rank->calls, call))
            return false;
    }
    return true;
}
