/* Nsight Systems: a replayed kernel belongs to the op that was open when its node was captured. */
#include "../markers.h"
#include "nsys.h"
#include "tracer/model/processes.h"

enum {
    MOST_COPIES = 16 /* of a node, from its capture to the graph that runs */
};

struct captures {
    struct tr_pool nodes;             /* of a process and an id */
    TR_VEC(struct tr_span) creations; /* by id in `nodes`, less 1 */
    tr_indexes originals;             /* likewise: the node that it copies, or 0 */
};

static uint32_t add_node(struct tr_nsys *nsys, struct captures *captures, int64_t pid, int64_t id) {
    int64_t key[] = {pid, id};
    uint32_t node = tr_pool_intern_key(&captures->nodes, key, sizeof key);
    if (node > captures->creations.count) {
        TR_ADD_ROW(nsys->builder, &captures->creations, (struct tr_span){0});
        TR_ADD_ROW(nsys->builder, &captures->originals, 0);
    }
    nsys->builder->failed |= !node;
    return node;
}

static void read_creations(struct tr_nsys *nsys, struct captures *captures) {
    struct tr_scan scan = tr_scan_table(nsys->database, "CUDA_GRAPH_NODE_EVENTS",
                                        "start globalTid graphNodeId originalGraphNodeId");
    while (tr_next_row(&scan)) {
        int64_t thread = tr_number_at(&scan, 1), copied = tr_number_at(&scan, 3);
        uint32_t node = add_node(nsys, captures, tr_nsys_pid(thread), tr_number_at(&scan, 2)),
                 original = copied > 0 ? add_node(nsys, captures, tr_nsys_pid(thread), copied) : 0;
        if (nsys->builder->failed)
            continue;
        if (original)
            captures->originals.items[node - 1] = original;
        else if (!captures->creations.items[node - 1].thread)
            captures->creations.items[node - 1] = (struct tr_span){
                .start = tr_number_at(&scan, 0), .thread = tr_nsys_thread(nsys, thread)};
    }
}

/* 0 if its capture is not in the file. */
static uint32_t captured_node(const struct captures *captures, int64_t pid, int64_t id) {
    int64_t key[] = {pid, id};
    uint32_t node = tr_pool_find(&captures->nodes, (struct tr_str){(const char *)key, sizeof key});
    if (!node || node > captures->originals.count)
        return 0;
    for (size_t i = 0; i < MOST_COPIES && captures->originals.items[node - 1]; i++)
        node = captures->originals.items[node - 1];
    return node;
}

/* Each replay calls the op anew. A user's range around the capture, such as "set-up", says less
 * than the one around the replay. */
static void give_ops(struct tr_nsys *nsys, const struct captures *captures, const uint32_t *ops) {
    struct tr_trace *trace = &nsys->builder->trace;
    struct call {
        int64_t replay;
        uint32_t op;
    } *calls = tr_array_new(trace->ops.count, sizeof *calls); /* the latest, by captured op */
    nsys->builder->failed |= !calls;
    for (size_t i = 0; !nsys->builder->failed && calls && i < nsys->nodes.entries.count; i++) {
        struct tr_id_entry entry = nsys->nodes.entries.items[i];
        struct tr_work *work = &trace->work.items[entry.id];
        int64_t pid = nsys->recording->processes.items[tr_process_of(trace, &work->span)].pid;
        uint32_t node = captured_node(captures, pid, entry.value),
                 captured = node ? ops[node - 1] : TR_NONE;
        if (captured == TR_NONE ||
            !tr_names_an_op(tr_text(trace, trace->ops.items[captured].span.name)))
            continue;
        struct call *call = &calls[captured];
        if (!call->op || call->replay != work->correlation) {
            tr_add_stand_in_op(nsys->builder, work, trace->ops.items[captured].span.name);
            if (nsys->builder->failed)
                break;
            trace->ops.items[work->named_op].shapes = trace->ops.items[captured].shapes;
            *call = (struct call){work->correlation, work->named_op};
        }
        work->named_op = call->op;
        work->op_is_inferred = true;
    }
    free(calls);
}

void tr_find_captured_ops(struct tr_nsys *nsys) {
    const struct tr_trace *trace = &nsys->builder->trace;
    struct captures captures = {0};
    if (!nsys->nodes.entries.count || !trace->ops.count)
        return;
    read_creations(nsys, &captures);
    uint32_t *ops =
        nsys->builder->failed ? NULL : tr_ops_around(trace, TR_SPANS(captures.creations));
    if (ops)
        give_ops(nsys, &captures, ops);
    nsys->builder->failed |= !ops;
    free(ops);
    tr_pool_free(&captures.nodes);
    free(captures.creations.items);
    free(captures.originals.items);
}
