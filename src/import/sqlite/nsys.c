/* Nsight Systems: the GPU's work, and the calls that launched it. */
#include "nsys.h"

#include <inttypes.h>
#include <stdio.h>

#define WORK_COLUMNS "start end globalPid deviceId streamId correlationId graphNodeId "
enum {
    START,
    END,
    PROCESS,
    DEVICE,
    STREAM,
    CORRELATION,
    NODE,
    OWN_COLUMNS
};

/* NULL if the row has no usable time. */
static struct tr_work *add_work(struct tr_nsys *nsys, const struct tr_scan *scan, uint32_t name) {
    struct tr_span span;
    if (!tr_time_span(nsys->recording, tr_number_at(scan, START), tr_number_at(scan, END), &span))
        return NULL;
    int64_t pid = tr_nsys_pid(tr_number_at(scan, PROCESS)), stream = tr_number_at(scan, STREAM),
            node = tr_number_at(scan, NODE);
    span.name = name;
    if (node > 0)
        tr_id_table_add(&nsys->nodes, (int64_t)nsys->builder->trace.work.count, node);
    struct tr_work *work =
        tr_record_work(nsys->recording, span,
                       (struct tr_work_place){pid, tr_number_at(scan, DEVICE), stream, stream});
    work->correlation = tr_id_in_file(nsys->recording, pid, tr_number_at(scan, CORRELATION));
    work->graph_node = node > 0 ? (uint32_t)node : 0;
    return work;
}

#define GRID_COLUMNS "demangledName shortName gridX gridY gridZ blockX blockY blockZ"

static struct tr_kernel_resources resources_at(const struct tr_scan *scan, int column) {
    int64_t fixed = tr_number_at(scan, column + 1), dynamic = tr_number_at(scan, column + 2);
    return (struct tr_kernel_resources){
        tr_number_at(scan, column), (fixed | dynamic) < 0 ? -1 : tr_capped_sum(fixed, dynamic), -1};
}

static void read_kernels(struct tr_nsys *nsys) {
    bool needs_grid = (nsys->builder->options->needs & TR_NEED_DETAILS) != 0,
         needs_resources = (nsys->builder->options->needs & TR_NEED_RESOURCES) != 0;
    struct tr_scan scan =
        tr_scan_table(nsys->database, TR_CUPTI "KERNEL",
                      needs_resources ? WORK_COLUMNS GRID_COLUMNS
                          " registersPerThread staticSharedMemory dynamicSharedMemory"
                      : needs_grid ? WORK_COLUMNS GRID_COLUMNS
                                   : WORK_COLUMNS "demangledName shortName");
    while (tr_next_row(&scan)) {
        int64_t name = tr_number_at(&scan, OWN_COLUMNS), grid[3], block[3];
        name = name == TR_ABSENT ? tr_number_at(&scan, OWN_COLUMNS + 1) : name;
        struct tr_work *work = add_work(
            nsys, &scan, tr_name_of_string(nsys->builder, &nsys->strings, name, tr_add_text));
        if (!work || !needs_grid)
            continue;
        tr_axes_at(&scan, OWN_COLUMNS + 2, grid);
        tr_axes_at(&scan, OWN_COLUMNS + 5, block);
        if ((grid[0] | grid[1] | grid[2] | block[0] | block[1] | block[2]) >= 0)
            work->config = tr_intern_grid(&nsys->builder->trace, grid, block, 3);
        if (needs_resources)
            tr_note_resources(nsys->builder, work, resources_at(&scan, OWN_COLUMNS + 8));
    }
    tr_count_events(nsys->recording, TR_STR("kernel"), scan.rows);
}

static const char *memory_name(int64_t kind) {
    static const char *const names[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};
    return kind >= 0 && kind < (int64_t)TR_COUNT(names) ? names[kind] : NULL;
}

/* As Kineto names them, so that the two can be compared. */
static uint32_t copy_name(struct tr_builder *builder, int64_t kind, const char *from,
                          const char *to) {
    static const char *const ways[] = {"",      " HtoD", " DtoH", " HtoA", " AtoH",
                                       " AtoA", " AtoD", " DtoA", " DtoD", " HtoH",
                                       " PtoP", " HtoD", " DtoH", " DtoD"};
    enum {
        FIRST_UNIFIED = 11
    };
    bool is_known = kind >= 0 && kind < (int64_t)TR_COUNT(ways);
    char name[64], memory[40] = "";
    if (is_known && kind >= FIRST_UNIFIED)
        snprintf(memory, sizeof memory, " (unified memory)");
    else if (from && to)
        snprintf(memory, sizeof memory, " (%s -> %s)", from, to);
    snprintf(name, sizeof name, "Memcpy%s%s", is_known ? ways[kind] : "", memory);
    return tr_add_text(builder, tr_str_of(name));
}

static void read_copies(struct tr_nsys *nsys) {
    struct tr_scan scan = tr_scan_table(nsys->database, TR_CUPTI "MEMCPY",
                                        WORK_COLUMNS "bytes copyKind srcKind dstKind");
    while (tr_next_row(&scan)) {
        struct tr_work *work =
            add_work(nsys, &scan,
                     copy_name(nsys->builder, tr_number_at(&scan, OWN_COLUMNS + 1),
                               memory_name(tr_number_at(&scan, OWN_COLUMNS + 2)),
                               memory_name(tr_number_at(&scan, OWN_COLUMNS + 3))));
        if (work) {
            work->kind = TR_MEMCPY;
            work->bytes = TR_MAX(tr_number_at(&scan, OWN_COLUMNS), 0);
        }
    }
    tr_count_events(nsys->recording, TR_STR("memcpy"), scan.rows);
}

static void read_memsets(struct tr_nsys *nsys) {
    struct tr_scan scan =
        tr_scan_table(nsys->database, TR_CUPTI "MEMSET", WORK_COLUMNS "bytes memKind");
    while (tr_next_row(&scan)) {
        const char *memory = memory_name(tr_number_at(&scan, OWN_COLUMNS + 1));
        char name[32] = "Memset";
        if (memory)
            snprintf(name, sizeof name, "Memset (%s)", memory);
        struct tr_work *work = add_work(nsys, &scan, tr_add_text(nsys->builder, tr_str_of(name)));
        if (work) {
            work->kind = TR_MEMSET;
            work->bytes = TR_MAX(tr_number_at(&scan, OWN_COLUMNS), 0);
        }
    }
    tr_count_events(nsys->recording, TR_STR("memset"), scan.rows);
}

static void read_whole_graphs(struct tr_nsys *nsys) {
    struct tr_scan scan =
        tr_scan_table(nsys->database, TR_CUPTI "GRAPH_TRACE", WORK_COLUMNS "graphId");
    while (tr_next_row(&scan)) {
        char name[48];
        snprintf(name, sizeof name, TR_WHOLE_GRAPH "%" PRId64,
                 TR_MAX(tr_number_at(&scan, OWN_COLUMNS), 0));
        add_work(nsys, &scan, tr_add_text(nsys->builder, tr_str_of(name)));
    }
    tr_count_events(nsys->recording, TR_STR("graph"), scan.rows);
    nsys->builder->failed |=
        !tr_warn(&nsys->builder->trace.warnings, "whole_graphs", scan.rows,
                 "%" PRIu64 " graph replay%s traced as a whole, so each is one piece of work; to "
                 "see their kernels, record with --cuda-graph-trace=node",
                 scan.rows, scan.rows == 1 ? " was" : "s were");
}

/* "cudaLaunchKernel" for "cudaLaunchKernel_v7000". The driver's "_v2" is part of its name. */
static uint32_t add_call_name(struct tr_builder *builder, struct tr_str name) {
    struct tr_str bare = name;
    while (bare.size && tr_is_digit(bare.data[bare.size - 1]))
        bare.size--;
    bool has_version = name.size - bare.size >= 4 && tr_str_ends_with(bare, "_v");
    return tr_add_text(builder, has_version ? (struct tr_str){bare.data, bare.size - 2} : name);
}

static void read_calls(struct tr_nsys *nsys) {
    struct tr_scan scan = tr_scan_table(nsys->database, TR_CUPTI "RUNTIME",
                                        "start end globalTid correlationId nameId");
    while (tr_next_row(&scan)) {
        int64_t start = tr_number_at(&scan, 0), thread = tr_number_at(&scan, 2);
        struct tr_span span;
        /* Only its start decides anything. */
        if (!tr_time_span(nsys->recording, start, TR_MAX(tr_number_at(&scan, 1), start), &span))
            continue;
        span.name =
            tr_name_of_string(nsys->builder, &nsys->strings, tr_number_at(&scan, 4), add_call_name);
        span.thread = tr_nsys_thread(nsys, thread);
        struct tr_launch *call = tr_add_launch(nsys->builder, span);
        struct tr_str name = tr_text(&nsys->builder->trace, span.name);
        call->correlation =
            tr_id_in_file(nsys->recording, tr_nsys_pid(thread), tr_number_at(&scan, 3));
        call->is_driver = tr_str_starts_with(name, "cu") && !tr_str_starts_with(name, "cuda");
    }
    tr_count_events(nsys->recording, TR_STR("runtime"), scan.rows);
}

void tr_read_nsys(struct tr_database *database) {
    struct tr_builder *builder = database->recording->builder;
    struct tr_nsys nsys = {
        .database = database, .recording = database->recording, .builder = builder};
    builder->trace.format = "nsys";
    builder->trace.zero_is_a_time = true; /* the session's start */
    tr_load_strings(database, "StringIds", "id $value", &nsys.strings);
    read_kernels(&nsys);
    read_copies(&nsys);
    read_memsets(&nsys);
    read_whole_graphs(&nsys);
    read_calls(&nsys);
    tr_read_nsys_ranges(&nsys);
    tr_find_captured_ops(&nsys);
    if (builder->options->needs & TR_NEED_HOST)
        tr_read_nsys_waits(&nsys);
    tr_read_nsys_target(&nsys);
    tr_string_table_free(builder, &nsys.strings);
    builder->failed |= !tr_id_table_free(&nsys.nodes);
}
