#include "tracer/pipeline/counters.h"
#include "counters_options.h"
#include "output.h"
#include "request.h"
#include "tracer/views/counters.h"

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    struct tr_counter_study study = {.paths = tr_operands(line),
                                     .baseline_paths = tr_repeated(line, TR_OPT_BASELINE),
                                     .dump_paths = tr_repeated(line, TR_OPT_ASM),
                                     .kernel = line->values[TR_OPT_KERNEL],
                                     .trace_path = line->values[TR_OPT_TRACE]};
    struct tr_outputs outputs;
    struct tr_report report = {0};
    if (tr_outputs_prepare(&outputs, line, &tr_text_reporter, error) &&
        tr_parse_counter_options(line, &study.options, error) &&
        tr_study_counters(request, &study, error)) {
        tr_view_counters(&report,
                         &(struct tr_counters_view){
                             .diagnosis = &study.diagnosis,
                             .baseline = study.baseline_paths.count ? &study.baseline : NULL,
                             .options = &study.options,
                             .choice = study.choice,
                             .annotates = line->values[TR_OPT_ANNOTATE],
                             .has_trace = study.trace_path,
                             .threshold = line->numbers[TR_OPT_THRESHOLD]});
        tr_report_warn(&report, &study.trace.study.trace.warnings);
        tr_outputs_write(&outputs, &report, error);
    }
    enum tr_exit code = study.refuses_dump && report.status != TR_SKIPPED
                            ? TR_EXIT_FAILURE
                            : tr_exit_for(report.status != TR_SKIPPED, report.status == TR_PARTIAL);
    tr_report_free(&report);
    tr_counter_study_free(&study);
    return code;
}

static const struct tr_option_group kernel_options = {
    "Kernel",
    (const enum tr_option_id[]){TR_OPT_KERNEL, TR_OPT_ASM, TR_OPT_ANNOTATE, TR_OPT_BASELINE,
                                TR_OPT_THRESHOLD, TR_OPT_STRICT, TR_END_OF_OPTIONS}};

static const struct tr_option_group expectation_options = {
    "Expected work and peaks",
    (const enum tr_option_id[]){TR_OPT_GEMM, TR_OPT_BYTES, TR_OPT_FLOPS, TR_OPT_TRACE, TR_OPT_TILE,
                                TR_OPT_CORES, TR_OPT_GPU, TR_OPT_PEAKS, TR_OPT_MODELS,
                                TR_END_OF_OPTIONS}};

static const struct tr_option_group threshold_options = {
    "Thresholds", (const enum tr_option_id[]){
                      TR_OPT_AT_ROOF, TR_OPT_LOW_OCCUPANCY, TR_OPT_HIGH_OCCUPANCY, TR_OPT_STALLED,
                      TR_OPT_LOW_COISSUE, TR_OPT_AMPLIFICATION, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {
    &kernel_options, &expectation_options, &threshold_options, &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"Why a GEMM takes its time", "tracer counters basic.txt --gemm 8000x8000x8000:fp16"},
    {"From stalls to source lines",
     "tracer counters basic.txt stalls.txt --kernel gather --asm dumps/"},
    {"Whether a change worked", "tracer counters after.csv --baseline before.csv"},
    {0},
};

const struct tr_command tr_counters_command = {
    .name = "counters",
    .operands = "FILE...",
    .operand_count = 1,
    .takes_more = true,
    .summary = "why one kernel is slow, down to the source line",
    .description =
        "Reads hardware counters of unitrace, Nsight Compute, rocprofv3, rocprof-compute or "
        "Kineto, from files or folders, "
        "and joins them by kernel and launch shape. Each kernel gets a route, its stalls, "
        "occupancy, traffic and roofline, and findings. From a verbose log of oneDNN it ranks the "
        "primitives.",
    .outline = &tr_counters_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
