/* What Inductor records of the Triton kernels that it launches. */
#include "ticket_parts.h"

static const struct tr_column columns[] = {
    {"name", "Kernel", TR_NAME, "The op that launches it has its name"},
    {"settings", "Block sizes", TR_NAME, "Its compile-time settings, as recorded"},
    {"warps", "Warps", TR_COUNTED, "Of each block"},
    {"stages", "Stages", TR_COUNTED, "Of its software pipeline"},
    {"calls", "Calls", TR_COUNTED, "With these settings"},
    {"file", "File", TR_NAME, "That holds its source, on the machine that was traced"},
};
const struct tr_columns tr_triton_columns = TR_COLUMNS(columns);

struct use {
    int64_t name, settings, warps, stages, file;
};

struct tr_table *tr_triton_table(struct tr_report *report, const struct tr_study *study,
                                 const struct tr_focus *focus) {
    const struct tr_trace *trace = &study->trace;
    struct tr_table *table = TR_TABLE_NEW(report, columns);
    struct tr_pool uses = {0};
    TR_VEC(uint64_t) calls = {0};
    for (size_t i = 0; focus && !report->failed && i < trace->triton_kernels.count; i++) {
        const struct tr_triton_kernel *kernel = &trace->triton_kernels.items[i];
        if (focus->calls[kernel->op] == TR_NONE)
            continue;
        struct use use = {trace->ops.items[kernel->op].span.name, kernel->settings, kernel->warps,
                          kernel->stages, kernel->file};
        uint32_t id = tr_pool_intern_key(&uses, &use, sizeof use);
        if (!id || (id > calls.count && !TR_PUSH(&calls, 0)))
            report->failed = true;
        else
            calls.items[id - 1]++;
    }
    for (uint32_t i = 0; i < calls.count; i++) {
        struct use use;
        memcpy(&use, tr_pool_text(&uses, i + 1).data, sizeof use);
        TR_TABLE_ADD(report, table, tr_text_value(tr_text(trace, (uint32_t)use.name)),
                     tr_optional_text(tr_text(trace, (uint32_t)use.settings)),
                     tr_known_value(use.warps), tr_known_value(use.stages),
                     tr_count_value(calls.items[i]),
                     tr_optional_text(tr_text(trace, (uint32_t)use.file)));
    }
    tr_pool_free(&uses);
    free(calls.items);
    return table;
}
