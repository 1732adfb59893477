/* To add a dialect, define a `struct tr_dialect` and list it here. */
#include "part.h"

extern const struct tr_dialect tr_rocm_dialect, tr_mtia_dialect, tr_xla_dialect, tr_npu_dialect,
    tr_unitrace_dialect, tr_rocprof_v1_dialect, tr_rpd_dialect, tr_traceconv_dialect,
    tr_onnx_runtime_dialect, tr_proton_dialect, tr_legacy_profiler_dialect, tr_merged_dialect;

const struct tr_dialect *const tr_dialects[] = {&tr_kineto_dialect,     &tr_rocm_dialect,
                                                &tr_mtia_dialect,       &tr_xla_dialect,
                                                &tr_npu_dialect,        &tr_unitrace_dialect,
                                                &tr_rocprof_v1_dialect, &tr_rpd_dialect,
                                                &tr_traceconv_dialect,  &tr_onnx_runtime_dialect,
                                                &tr_proton_dialect,     &tr_legacy_profiler_dialect,
                                                &tr_merged_dialect,     NULL};

bool tr_has_category(const struct tr_part *part, const char *name) {
    return tr_pool_find(&part->parser.categories, tr_str_of(name)) != TR_NONE;
}

static bool name_rows(struct tr_part *part) {
    const struct tr_trace *trace = &part->builder.trace;
    size_t count = tr_pool_size(&trace->threads);
    struct tr_pool pids = {0};
    struct tr_row_names *rows = part->row_names = tr_array_new(count, sizeof *rows);
    uint32_t *names = tr_array_new(count, sizeof *names); /* by id in `pids` */
    bool done = rows && names;
    for (uint32_t i = 1; done && i < count; i++) {
        int64_t pid = tr_trace_thread(trace, i).pid;
        done = (rows[i].process = tr_pool_intern_key(&pids, &pid, sizeof pid)) != 0;
    }
    for (size_t i = 0; done && i < part->labels.count; i++) {
        struct tr_label label = part->labels.items[i];
        if (!label.of_process)
            rows[label.thread].thread = label.name;
        else if (!names[rows[label.thread].process])
            names[rows[label.thread].process] = label.name;
    }
    for (size_t i = 1; done && i < count; i++)
        rows[i].process = names[rows[i].process];
    free(names);
    tr_pool_free(&pids);
    return done;
}

static void drop_queue_flows(tr_flow_ends *ends) {
    size_t kept = 0;
    for (size_t i = 0; i < ends->count; i++) {
        if (!ends->items[i].from_queue)
            ends->items[kept++] = ends->items[i];
    }
    ends->count = kept;
}

bool tr_finish_dialects(struct tr_part *part) {
    bool done = name_rows(part) && tr_group_by_tags(part);
    for (const struct tr_dialect *const *dialect = tr_dialects; done && *dialect; dialect++) {
        if ((*dialect)->recognize && (*dialect)->recognize(part)) {
            part->builder.trace.format = (*dialect)->format;
            done = !(*dialect)->finish || (*dialect)->finish(part);
        }
    }
    /* Only torch_npu's dialect has a use for these. */
    drop_queue_flows(&part->flow_starts);
    drop_queue_flows(&part->flow_finishes);
    tr_describe_unlisted_devices(&part->builder);
    return done && tr_note_unread_spans(part);
}
