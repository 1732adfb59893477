#include "tracer/export/merge.h"
#include "output.h"
#include "request.h"
#include "tracer/views/ranks.h"

static bool prepare_outputs(const struct tr_command_line *line, struct tr_outputs *outputs,
                            struct tr_error *error) {
    if (!line->values[TR_OPT_OUTPUT])
        return tr_fail(error, TR_USAGE, "merge writes a trace, so it needs -o FILE");
    return tr_outputs_prepare_beside_trace(outputs, line, error);
}

/* What is kept of a file between its two readings. */
struct first_reading {
    struct tr_file_stamp stamp;
    TR_VEC(struct tr_merge_plan) plans; /* by process, if it holds several ranks */
    size_t source;                      /* its place among the sources, plus 1 */
};

static struct tr_merge_plan *plan_of(void *readings, const struct tr_rank_file *file) {
    return &((struct first_reading *)readings)[file->index].plans.items[file->process];
}

static bool plan_merge(void *readings, const struct tr_rank_file *file, struct tr_study *study,
                       const struct tr_filter *filter) {
    struct first_reading *reading = (struct first_reading *)readings + file->index;
    while (reading->plans.count <= file->process) {
        if (!TR_PUSH(&reading->plans, (struct tr_merge_plan){0}))
            return false;
    }
    return tr_plan_merge(study, filter, plan_of(readings, file));
}

static bool plan_merge_with_path(void *readings, const struct tr_rank_file *file,
                                 struct tr_study *study, const struct tr_filter *filter) {
    return plan_merge(readings, file, study, filter) && tr_study_rank(study) &&
           tr_plan_critical_path(study, plan_of(readings, file));
}

static bool read_ranks(const struct tr_command_line *line, struct tr_run *input,
                       struct tr_error *error) {
    input->request.load.needs =
        TR_NEED_SLICES | (line->values[TR_OPT_NO_STACKS] ? 0 : TR_NEED_FRAME_TIMES);
    input->plan_merge = plan_merge;
    if (line->values[TR_OPT_CRITICAL_PATH]) {
        input->request.load.needs |= TR_NEED_HOST;
        input->plan_merge = plan_merge_with_path;
    }
    if (!tr_run_find_files(input, error))
        return false;
    struct first_reading *readings = tr_array_new(input->survey.files.count, sizeof *readings);
    input->context = readings;
    input->owners = tr_array_new(input->survey.files.count, sizeof *input->owners);
    if (!readings || !input->owners)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < input->survey.files.count; i++)
        readings[i].stamp = tr_stamp_file(input->survey.files.items[i].path);
    return tr_run_read(input, error) && tr_run_align(input, error);
}

/* The files with a wanted rank, in the order of the ranks. Returns their size. */
static uint64_t list_sources(struct tr_run *input, const bool *is_wanted,
                             struct tr_merge_source *sources, size_t *count) {
    struct first_reading *readings = input->context;
    uint64_t bytes = 0;
    for (size_t i = 0; i < input->files.count; i++) {
        const struct tr_rank_file *file = &input->files.items[i];
        if (!is_wanted[file->place] || readings[file->index].source)
            continue;
        struct tr_merge_source *source = &sources[(*count)++];
        readings[file->index].source = *count;
        *source =
            (struct tr_merge_source){.options = input->request.load,
                                     .stamp = readings[file->index].stamp,
                                     .owners = file->is_part ? &input->owners[file->index] : NULL};
        tr_run_fit_options(input, file, &source->options);
        source->options.needs = TR_NEED_COMMS | TR_NEED_CLOCKS | TR_NEED_DETAILS | TR_NEED_STACKS;
        bytes += file->found.size;
    }
    return bytes;
}

static bool list_pieces(const struct tr_run *input, struct tr_merge_source *sources) {
    struct first_reading *readings = input->context;
    for (size_t i = 0, nth = 0; i < input->files.count; i++) {
        const struct tr_rank_file *file = &input->files.items[i];
        size_t source = readings[file->index].source;
        nth = i && file->place == file[-1].place ? nth + 1 : 0;
        struct tr_merge_piece piece = {file->place,
                                       &input->job.ranks[file->place].cycles.items[nth],
                                       file->process, file->miss != NULL, plan_of(readings, file)};
        if (source && !TR_PUSH(&sources[source - 1].pieces, piece))
            return false;
    }
    return true;
}

static void copy_ranks(struct tr_run *input, struct tr_merger *merger, struct tr_error *error) {
    struct tr_merge_source *sources = tr_array_new(input->files.count, sizeof *sources);
    size_t count = 0;
    if (!sources) {
        tr_out_of_memory(error);
        return;
    }
    tr_expect_bytes(&input->request, list_sources(input, merger->is_wanted, sources, &count));
    if (list_pieces(input, sources) || tr_out_of_memory(error))
        tr_merge_ranks(merger, sources, count, tr_files_at_once(&input->request), error);
    tr_expect_bytes(&input->request, 0);
    for (size_t i = 0; i < count; i++)
        free(sources[i].pieces.items);
    free(sources);
}

static void free_readings(struct tr_run *input) {
    struct first_reading *readings = input->context;
    for (size_t i = 0; readings && input->owners && i < input->survey.files.count; i++) {
        for (size_t k = 0; k < readings[i].plans.count; k++)
            tr_merge_plan_free(&readings[i].plans.items[k]);
        free(readings[i].plans.items);
        tr_row_owners_free(&input->owners[i]);
    }
    free(readings);
    free(input->owners);
}

static bool write_trace(const struct tr_command_line *line, struct tr_run *input,
                        struct tr_merge_counts *counts, struct tr_error *error) {
    bool *is_wanted = tr_arena_alloc(&input->arena, input->job.count);
    struct tr_merger merger = {.job = &input->job,
                               .filter = &input->request.filter,
                               .is_wanted = is_wanted,
                               .keeps_stacks = !line->values[TR_OPT_NO_STACKS],
                               .threads = input->request.load.json.threads};
    if (!is_wanted)
        return tr_out_of_memory(error);
    for (size_t i = 0; i < input->job.count; i++)
        counts->ranks += is_wanted[i] = tr_ranges_hold(&input->wanted, input->job.ranks[i].number);
    if (!tr_merge_open(&merger, counts->path, error))
        return false;
    copy_ranks(input, &merger, error);
    tr_merge_end_events(&merger);
    struct tr_report alignment = {0};
    const struct tr_table *record =
        tr_alignment_record(&alignment, &input->job, tr_integer_value(merger.origin));
    if (alignment.failed)
        tr_out_of_memory(error);
    else
        tr_write_json_record(&merger.output, record);
    tr_report_free(&alignment);
    *counts = (struct tr_merge_counts){counts->path,    merger.origin, counts->ranks, merger.events,
                                       merger.left_out, merger.arrows, merger.moved};
    return tr_merge_close(&merger, error);
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tr_run input = {0};
    struct tr_merge_counts counts = {.path = line->values[TR_OPT_OUTPUT]};
    struct tr_outputs outputs;
    struct tr_report report = {0};
    if (tr_parse_run(line, request, &input, error) && prepare_outputs(line, &outputs, error) &&
        read_ranks(line, &input, error) &&
        (!input.job.count || write_trace(line, &input, &counts, error))) {
        tr_view_merge(&report,
                      &(struct tr_ranks_view){&input.job, &input.warnings, &request->selection},
                      &counts);
        tr_outputs_write(&outputs, &report, error);
    }
    enum tr_exit code = tr_exit_for(input.job.count, tr_run_is_partial(&input));
    tr_report_free(&report);
    free_readings(&input);
    tr_run_free(&input);
    return code;
}

static const struct tr_option_group own_options = {
    "Content",
    (const enum tr_option_id[]){TR_OPT_NO_STACKS, TR_OPT_CRITICAL_PATH, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {&tr_rank_options,   &tr_clock_options,
                                                       &tr_filter_options, &own_options,
                                                       &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Put all ranks in one trace for Perfetto", "tracer merge traces/ -o merged.json.gz"},
    {"Cut one large trace down to size",
     "tracer merge big.json.gz --step 5 --no-stacks -o step5.json"},
    {"See what each step waited for", "tracer merge trace.json.gz --critical-path -o path.json"},
    {"One dispatch of several chips", "tracer merge dfx_outputs/ --dispatch d0 -o merged.json"},
    {0},
};

const struct tr_command tr_merge_command = {
    .name = "merge",
    .operands = "PATH... -o FILE",
    .takes_more = true,
    .summary = "all ranks in one Perfetto trace, on one clock",
    .description = "Writes the traces of a run's ranks as one, on aligned clocks and with arrows "
                   "between them. FILE is compressed if it ends with .gz. "
                   "--format and --json apply to the summary that it prints.",
    .outline = &tr_merge_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
