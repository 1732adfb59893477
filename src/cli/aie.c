
#include "tracer/import/aie.h"
#include "output.h"
#include "request.h"
#include "tracer/export/aie_trace.h"
#include "tracer/json/number.h"
#include "tracer/pipeline/aie.h"
#include "tracer/views/aie.h"

/* "FILE" or "ROW,COLUMN=FILE" */
static bool load_program(const char *path, struct tr_aie_capture *capture, struct tr_error *error) {
    struct tr_aie_program program = {.row = -1};
    struct tr_str tile = {path, strspn(path, "0123456789,")};
    int64_t row, column;
    if (path[tile.size] == '=' && tr_str_first_number(tr_str_take(&tile, ','), &row) &&
        tr_str_first_number(tile, &column)) {
        program.row = (int)TR_MIN(row, TR_AIE_ROWS);
        program.column = (int)TR_MIN(column, TR_AIE_COLUMNS);
        path = strchr(path, '=') + 1;
    }
    for (size_t i = 0; i < capture->programs.count; i++) {
        if (capture->programs.items[i].row == program.row &&
            capture->programs.items[i].column == program.column)
            return tr_fail(
                error, TR_USAGE,
                "two programs are given for one core; say whose each is: --elf ROW,COLUMN=FILE");
    }
    bool done = tr_load_aie_program(path, &program, error) &&
                (TR_PUSH(&capture->programs, program) || tr_out_of_memory(error));
    if (!done)
        tr_aie_program_free(&program);
    return done;
}

static bool read_inputs(const struct tr_command_line *line, const struct tr_request *request,
                        struct tr_aie_capture *capture, struct tr_error *error) {
    const char *path = line->operands.count ? line->operands.items[0] : line->values[TR_OPT_INPUT],
               *design = line->values[TR_OPT_MLIR];
    if (line->operands.count + (line->values[TR_OPT_INPUT] != NULL) != 1)
        return tr_fail(error, TR_USAGE,
                       "aie takes one capture: tracer aie TRACE, or --input TRACE");
    for (size_t i = 0; i < line->repeated[TR_OPT_ELF].count; i++) {
        if (!load_program(line->repeated[TR_OPT_ELF].items[i], capture, error))
            return false;
    }
    return tr_read_aie_capture(request, path, design, capture, error);
}

static bool read_baseline(const struct tr_command_line *line, const struct tr_request *request,
                          struct tr_aie_capture *baseline, struct tr_error *error) {
    const char *path = line->values[TR_OPT_BASELINE_CAPTURE],
               *design = line->values[TR_OPT_BASELINE_MLIR];
    if (!path)
        return !design || tr_fail(error, TR_USAGE, "--baseline-mlir needs --baseline FILE");
    return tr_read_aie_capture(request, path, design ? design : line->values[TR_OPT_MLIR], baseline,
                               error);
}

static enum tr_exit run(const struct tr_command_line *line, struct tr_request *request,
                        struct tr_error *error) {
    const char *path = line->values[TR_OPT_OUTPUT], *table = line->values[TR_OPT_TABLE];
    bool lists_frames = line->values[TR_OPT_FRAMES] || line->values[TR_OPT_DEBUG] ||
                        (table && strcmp(table, "frames") == 0);
    struct tr_aie_capture capture = {.keeps_packets = path || lists_frames,
                                     .has_shift = line->values[TR_OPT_COLSHIFT],
                                     .shift = (int)line->numbers[TR_OPT_COLSHIFT],
                                     .clock_mhz = line->numbers[TR_OPT_CLOCK_MHZ]};
    struct tr_aie_capture baseline = {0};
    struct tr_outputs outputs;
    struct tr_report report = {0};

    if (tr_outputs_prepare_beside_trace(&outputs, line, error) &&
        read_inputs(line, request, &capture, error) &&
        read_baseline(line, request, &baseline, error)) {
        bool is_written =
            path && tr_write_aie_trace(&capture, path, line->values[TR_OPT_CLOSE_SPANS],
                                       (uint64_t)line->numbers[TR_OPT_MAX_EVENTS], error);
        tr_view_aie(&report, &capture, baseline.path ? &baseline : NULL, is_written ? path : NULL,
                    lists_frames);
        tr_outputs_write(&outputs, &report, error);
    }
    enum tr_exit code = capture.partial || baseline.partial ? TR_EXIT_PARTIAL : TR_EXIT_SUCCESS;
    tr_report_free(&report);
    tr_aie_capture_free(&capture);
    tr_aie_capture_free(&baseline);
    return code;
}

static const struct tr_option_group input_options = {
    "Capture", (const enum tr_option_id[]){TR_OPT_INPUT, TR_OPT_MLIR, TR_OPT_COLSHIFT, TR_OPT_ELF,
                                           TR_OPT_CLOCK_MHZ, TR_OPT_FRAMES, TR_OPT_DEBUG,
                                           TR_OPT_BASELINE_CAPTURE, TR_OPT_BASELINE_MLIR,
                                           TR_OPT_STRICT, TR_END_OF_OPTIONS}};

static const struct tr_option_group trace_options = {
    "Chrome trace",
    (const enum tr_option_id[]){TR_OPT_CLOSE_SPANS, TR_OPT_MAX_EVENTS, TR_END_OF_OPTIONS}};

static const struct tr_option_group *const groups[] = {&input_options, &trace_options,
                                                       &tr_output_options, NULL};

static const struct tr_example examples[] = {
    {"A summary, and a trace for Perfetto",
     "tracer aie trace.txt --mlir design.mlir -o trace.json"},
    {"The hottest functions of a mode-1 capture", "tracer aie trace.bin --elf core_0_2.elf"},
    {"Whether a change worked", "tracer aie trace.txt --mlir design.mlir --baseline before.txt"},
    {"Every frame, for a spreadsheet", "tracer aie trace.txt --table frames > frames.csv"},
    {0},
};

const struct tr_command tr_aie_command = {
    .name = "aie",
    .operands = "TRACE",
    .takes_more = true,
    .replaces = TR_AIE_TIMELINE,
    .summary = "what an AI Engine hardware trace recorded, in any of its modes",
    .description =
        "Decodes the trace buffer of an AMD NPU, as hex text or raw binary, or reads the JSON of "
        "mlir-aie's parser. -o writes it as "
        "Chrome JSON, in the conventions of mlir-aie's parser. --format and --json apply to the "
        "summary that it prints.",
    .outline = &tr_aie_outline,
    .groups = groups,
    .examples = examples,
    .run = run,
};
