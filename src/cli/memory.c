#include "tracer/views/memory.h"

#include "output.h"
#include "request.h"

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tr_input input = {0};
    struct tr_outputs outputs;
    struct tr_memory memory = {&input.study, &request->filter,
                               .by = (enum tr_memory_by)line->numbers[TR_OPT_MEMORY_BY]};
    struct tr_report report = {0};
    request->finds_capture = false; /* a replay allocates nothing */
    request->load.needs = TR_NEED_MEMORY | (memory.by == TR_MEMORY_BY_LINE     ? TR_NEED_STACKS
                                            : memory.by == TR_MEMORY_BY_MODULE ? TR_NEED_MODULES
                                                                               : 0);
    if (tr_outputs_prepare(&outputs, line, &tr_text_reporter, error) &&
        tr_read_trace(request, line->operands.items[0], &input, error) &&
        (tr_measure_memory(&memory) || tr_out_of_memory(error))) {
        tr_view_memory(&report, &memory, line->numbers[TR_OPT_THRESHOLD]);
        tr_outputs_write(&outputs, &report, error);
    }
    enum tr_exit code = tr_exit_for(input.survey.files.count, input.study.trace.partial);
    tr_report_free(&report);
    tr_memory_free(&memory);
    tr_input_free(&input);
    return code;
}

static const struct tr_option_group own_options = {
    "At the peak",
    (const enum tr_option_id[]){TR_OPT_MEMORY_BY, TR_OPT_THRESHOLD, TR_END_OF_OPTIONS}};
static const struct tr_option_group filter_options = {
    "Filters",
    (const enum tr_option_id[]){TR_OPT_STEP, TR_OPT_STEP_RANGE, TR_OPT_PHASE, TR_OPT_STEADY,
                                TR_OPT_DEVICE, TR_OPT_WINDOW, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {
    &own_options, &filter_options, &tr_plain_reading_options, &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"The peak, and what was alive then", "tracer memory trace.json.gz"},
    {"By nn.Module, with a plot", "tracer memory trace.json.gz --by module -o memory.html"},
    {0},
};

const struct tr_command tr_memory_command = {
    .name = "memory",
    .operands = "PATH",
    .operand_count = 1,
    .summary = "how high device memory went, and what was alive then",
    .description = "Finds each device's peak in a trace that was recorded with "
                   "profile_memory=True, the blocks that were alive at it, what each step left "
                   "behind, and refused requests. The filters choose where the peak is looked for.",
    .outline = &tr_memory_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
