/* ROCm's events in a trace of Kineto's. */
#include "../rocm_commands.h"
#include "part.h"

static bool mentions(const struct tr_trace *trace, const char *names) {
    for (struct tr_str rest = tr_str_of(names); rest.size;) {
        if (tr_pool_find(&trace->strings, tr_str_take(&rest, ' ')) != TR_NONE)
            return true;
    }
    return false;
}

/* Until 2024 all of the runtime's commands had the category of kernels. */
static bool has_commands(const struct tr_trace *trace) {
    return mentions(trace, TR_ROCM_MARKERS " " TR_ROCM_COPIES " " TR_ROCM_FILLS);
}

static bool ran_on_amd(const struct tr_trace *trace) {
    bool found = false;
    for (size_t i = 0; !found && i < trace->devices.count; i++)
        found = tr_str_starts_with(tr_text(trace, trace->devices.items[i].name), "AMD");
    for (size_t i = 0; !found && i < trace->versions.count; i++)
        found = tr_str_starts_with(tr_text(trace, trace->versions.items[i].name), "hip");
    for (size_t i = 0; !found && i < trace->launches.count; i++)
        found = tr_str_starts_with(tr_text(trace, trace->launches.items[i].span.name), "hip");
    return found;
}

/* Only if there is something to correct, which the names tell without a pass over the rows. */
static bool recognize(const struct tr_part *part) {
    const struct tr_trace *trace = &part->builder.trace;
    return trace->work.count && (has_commands(trace) || mentions(trace, TR_ITEM_LAUNCHES)) &&
           ran_on_amd(trace);
}

static bool sort_commands(struct tr_trace *trace) {
    size_t kept = 0;
    for (size_t i = 0; i < trace->work.count; i++) {
        struct tr_work work = trace->work.items[i];
        if (tr_rocm_command_works(tr_text(trace, work.span.name), &work.kind))
            trace->work.items[kept++] = work;
    }
    uint64_t others = trace->work.count - kept;
    trace->work.count = kept;
    return tr_warn_of_rocm_markers(trace, others);
}

/* Reads "[1, 2, 3]". */
static bool read_axes(struct tr_str text, int64_t *sizes) {
    bool done = !tr_str_find(text, "-") && !tr_str_find(text, ".");
    for (size_t axis = 0; done && axis < 3; axis++)
        done = tr_str_first_number(tr_str_take(&text, ','), &sizes[axis]);
    return done && !text.size;
}

/* A config whose grid or block cannot be read loses both, since their unit would mislead. */
static uint32_t in_blocks(struct tr_builder *builder, uint32_t id) {
    struct tr_trace *trace = &builder->trace;
    struct tr_launch_config items = tr_trace_config(trace, id), blocks = {0};
    int64_t grid[3], block[3];
    if (read_axes(tr_text(trace, items.grid), grid) &&
        read_axes(tr_text(trace, items.block), block))
        blocks = tr_trace_config(trace, tr_add_item_grid(builder, grid, block));
    blocks.kernel = items.kernel;
    blocks.resources = items.resources;
    return tr_intern_config(trace, blocks);
}

static bool has_launch(const struct tr_pool *launches, int64_t correlation, uint32_t grid) {
    int64_t key[] = {correlation, grid};
    return tr_pool_find(launches, (struct tr_str){(const char *)key, sizeof key}) != TR_NONE;
}

/* Kineto copies a launch's grid to its kernel. Ids repeat in a merged file, so both must fit. */
static void count_grids_in_blocks(struct tr_builder *builder) {
    struct tr_trace *trace = &builder->trace;
    struct tr_pool launches = {0};
    for (size_t i = 0; i < trace->launches.count; i++) {
        struct tr_launch *launch = &trace->launches.items[i];
        int64_t key[] = {launch->correlation, tr_trace_config(trace, launch->config).grid};
        /* What merge drew from another format is in blocks already, and its launches have no grid.
         */
        if (!tr_str_is_among(tr_text(trace, launch->span.name), TR_ITEM_LAUNCHES) ||
            (!trace->traits.has_framework_ops && !key[1]))
            continue;
        launch->config = in_blocks(builder, launch->config);
        if (launch->correlation)
            tr_pool_intern_key(&launches, key, sizeof key);
    }
    for (size_t i = 0; i < trace->work.count; i++) {
        struct tr_work *work = &trace->work.items[i];
        if (has_launch(&launches, work->correlation, tr_trace_config(trace, work->config).grid) ||
            has_launch(&launches, work->correlation, 0))
            work->config = in_blocks(builder, work->config);
    }
    builder->failed |= launches.failed;
    tr_pool_free(&launches);
}

static bool finish(struct tr_part *part) {
    if (part->builder.options->needs & TR_NEED_DETAILS)
        count_grids_in_blocks(&part->builder);
    return !has_commands(&part->builder.trace) || sort_commands(&part->builder.trace);
}

static const struct tr_arg_key keys[] = {
    {"kind", TR_ARG(args.direction, DIRECTION), .case_matters = true}, {0}};

const struct tr_dialect tr_rocm_dialect = {"kineto", .keys = keys, .recognize = recognize,
                                           .finish = finish};
