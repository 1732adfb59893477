/* Every option, and the groups that several commands share. */
#include "options.h"
#include "tracer/analysis/aie_capture.h"
#include "tracer/analysis/memory.h"
#include "tracer/analysis/module_tree.h"
#include "tracer/analysis/rank_set.h"
#include "tracer/analysis/regroup.h"

/* These two follow the help text, and add to it what they set. */
#define DEFAULT(number) " (default " #number ")", .usual = (number)
#define REPEATS "; may be repeated", .repeats = true

#define INTEGER(from, to) .type = TR_INTEGER_OPTION, .least = (from), .most = (to)
#define PERCENT(to) .type = TR_PERCENT_OPTION, .most = (to)
#define DECIMAL(from) .type = TR_DECIMAL_OPTION, .least = (from), .most = 1e9
#define CHOICE(names) .type = TR_CHOICE_OPTION, .choice = (names)

static const char *view_name(size_t index) {
    return index < TR_VIEWS ? tr_view_by_name((enum tr_view_by)index) : NULL;
}

static const char *align_name(size_t index) {
    return index <= TR_ALIGN_NONE ? tr_align_name((enum tr_align)index) : NULL;
}

static const char *metric_name(size_t index) {
    static const char *const names[] = {
        [TR_GATE_ON_GPU] = "gpu", [TR_GATE_ON_STEP] = "step", [TR_GATE_ON_MEMORY] = "memory"};
    return index < TR_COUNT(names) ? names[index] : NULL;
}

static const char *peers_name(size_t index) {
    static const char *const names[] = {"all", "next", "previous"};
    return index < TR_COUNT(names) ? names[index] : NULL;
}

const struct tr_option tr_options[TR_OPTION_COUNT] = {
    [TR_OPT_OP] = {"op", "NAME", .help = "go into this op: its name, or a part that only it has"},
    [TR_OPT_BY] = {"by", "VIEW",
                   .help =
                       "regroup by op, root, kernel, category, annotation, module, step or phase",
                   CHOICE(view_name)},
    [TR_OPT_MEMORY_BY] = {"by", "VIEW",
                          .help = "group the blocks by op, module, phase, shape or line",
                          CHOICE(tr_memory_by_name)},
    [TR_OPT_SQL] = {"sql", "TEXT", .help = "the query, in SQLite's dialect"},
    [TR_OPT_SQL_FILE] = {"sql-file", "FILE", .help = "read the query from this file",
                         .type = TR_INPUT_OPTION},
    [TR_OPT_TABLES] = {"tables", NULL, .help = "list the tables and their columns"},
    [TR_OPT_DEPTH] = {"depth", "N", .help = "with --by module, keep N levels of the tree",
                      INTEGER(1, TR_DEEPEST_MODULE)},
    [TR_OPT_FOLD_LAYERS] = {"fold-layers", NULL,
                            .help = "with --by module, give sibling modules of one class one row"},
    [TR_OPT_STACKS] = {"stacks", NULL,
                       .help = "add Python call sites, nn.Module paths and forward ops"},
    [TR_OPT_TOP] = {"top", "N", .help = "write briefs of the N hottest ops into the folder -o",
                    INTEGER(1, 1000)},
    [TR_OPT_REPRO] =
        {"repro", "FILE.py",
         .help = "also write a PyTorch script that times the op; with --top, name a folder",
         .type = TR_OUTPUT_OPTION},
    [TR_OPT_MOE_CSV] = {"moe-csv", "FILE",
                        .help = "also write the shapes of aiter::fused_moe_ for its tuner",
                        .type = TR_OUTPUT_OPTION},
    [TR_OPT_GEMM_CSV] = {"gemm-csv", "DIR",
                         .help =
                             "also write the GEMMs' shapes, in a file for each of AITER's tuners"},
    [TR_OPT_ROOFLINE] = {"roofline", NULL,
                         .help = "add FLOPs, bytes and the share of the roof, as derived figures"},
    [TR_OPT_GPU] = {"gpu", "NAME",
                    .help = "take the peaks of this built-in device, such as MI300X"},
    [TR_OPT_PEAKS] =
        {"peaks", "FILE",
         .help = "take peaks from JSON, such as {\"bf16_tflops\": 708, \"mem_bw_gb_s\": 5300}",
         .type = TR_INPUT_OPTION},
    [TR_OPT_MODELS] = {"models", "FILE", .help = "add or override op models, with a line for each",
                       .type = TR_INPUT_OPTION},
    [TR_OPT_MODEL_CONFIG] = {"model-config", "FILE",
                             .help = "take experts and windows from a Hugging Face config.json",
                             .type = TR_INPUT_OPTION},
    [TR_OPT_COMM_PATTERN] =
        {"comm-pattern", "REGEX",
         .help = "also count kernels and ops with such a name as communication" REPEATS},
    [TR_OPT_KERNEL_BOUND] = {"kernel-bound", "PCT",
                             .help = "kernel-bound from this busy share" DEFAULT(80), PERCENT(100)},
    [TR_OPT_HOST_BOUND] = {"host-bound", "PCT",
                           .help = "host-bound under this busy share" DEFAULT(50), PERCENT(100)},
    [TR_OPT_LONG_GAP] = {"long-gap", "PCT",
                         .help = "set the longest gap aside if it stands alone and is over this "
                                 "share of idle time" DEFAULT(50),
                         PERCENT(100)},
    [TR_OPT_SHORT_KERNEL] = {"short-kernel", "US",
                             .help = "a kernel is short under this many microseconds" DEFAULT(10),
                             INTEGER(0, 1000000)},
    [TR_OPT_AT_ROOF] = {"at-roof", "PCT",
                        .help = "work needs no tuning from this share of its roof" DEFAULT(80),
                        PERCENT(100)},
    [TR_OPT_PER_STEP] = {"per-step", NULL,
                         .help = "compare one step, and a server's steps like with like"},
    [TR_OPT_FAIL_OVER] = {"fail-over", "PCT",
                          .help =
                              "exit 5 if the metric, or the op of --op, grows by more than this",
                          PERCENT(1e6)},
    [TR_OPT_METRIC] = {"metric", "NAME",
                       .help =
                           "gate on gpu time, the mean step, or the peak of memory (default gpu)",
                       CHOICE(metric_name)},
    [TR_OPT_LIST] = {"list", NULL, .help = "only show what is found, and write nothing"},
    [TR_OPT_RANK] = {"rank", "N=FILE", .help = "read this file as this rank" REPEATS,
                     .type = TR_INPUT_OPTION},
    [TR_OPT_RANKS] = {"ranks", "N[-M]", .help = "only these ranks, as in 0-3 or 0,7"},
    [TR_OPT_CYCLE] = {"cycle", "N",
                      .help = "compare ranks in this profiling cycle, from 0 (default: all)"},
    [TR_OPT_DISPATCH] = {"dispatch", "dK",
                         .help = "the dispatch of swimlane records to take (default: the first)"},
    [TR_OPT_PAIR] = {"pair", "SEND:WAIT",
                     .help = "the kernel SEND signals the kernel WAIT of other ranks" REPEATS},
    [TR_OPT_PEERS] = {"peers", "WHO",
                      .help = "whom a SEND signals: all, next or previous (default all)",
                      CHOICE(peers_name)},
    [TR_OPT_ALIGN] = {"align", "HOW",
                      .help = "auto, shared, host, collective or none (default auto)",
                      CHOICE(align_name)},
    [TR_OPT_ANCHOR] =
        {"anchor", "NAME",
         .help = "no rank ends this kernel or annotation before all have started it" REPEATS},
    [TR_OPT_HOST_LOG] = {"host-log", "FILE",
                         .help = "a log with [STRACE] lines, for swimlane records" REPEATS,
                         .type = TR_INPUT_OPTION},
    [TR_OPT_RANK_PID] = {"rank-pid", "N=PID",
                         .help =
                             "the process of rank N in that log, with :INV for one run" REPEATS},
    [TR_OPT_NO_STACKS] = {"no-stacks", NULL, .help = "leave out Python frames"},
    [TR_OPT_CRITICAL_PATH] = {"critical-path", NULL,
                              .help = "add a row with the critical path of each step"},
    [TR_OPT_KERNEL] = {"kernel", "NAME",
                       .help = "only this kernel: its name, or a part that only it has"},
    [TR_OPT_ASM] = {"asm", "FILE|DIR",
                    .help = "place stalls on the lines of these IGC dumps" REPEATS,
                    .type = TR_INPUT_OPTION},
    [TR_OPT_ANNOTATE] = {"annotate", NULL, .help = "print the assembly with its samples"},
    [TR_OPT_BASELINE] = {"baseline", "FILE",
                         .help = "counters from before a change, to show whether it worked" REPEATS,
                         .type = TR_INPUT_OPTION},
    [TR_OPT_GEMM] = {"gemm", "MxNxK:TYPE",
                     .help = "the longest kernel is this GEMM, as in 4096x4096x1024:bf16"},
    [TR_OPT_BYTES] = {"bytes", "N|READ:WRITE", .help = "the least bytes that it must move"},
    [TR_OPT_FLOPS] = {"flops", "N[:TYPE]", .help = "the FLOPs that it must do"},
    [TR_OPT_TRACE] = {"trace", "FILE",
                      .help = "expect of each kernel what its op in this trace must do",
                      .type = TR_INPUT_OPTION},
    [TR_OPT_TILE] = {"tile", "MxN", .help = "the GEMM's tile for one work-group"},
    [TR_OPT_CORES] = {"cores", "N",
                      .help = "the device's Xe-cores, SMs or CUs, if the counters do not tell",
                      INTEGER(1, 1000000)},
    [TR_OPT_LOW_OCCUPANCY] = {"low-occupancy", "PCT",
                              .help = "occupancy is low under this share of its cap" DEFAULT(50),
                              PERCENT(100)},
    [TR_OPT_HIGH_OCCUPANCY] = {"high-occupancy", "PCT",
                               .help = "and high over this share" DEFAULT(80), PERCENT(100)},
    [TR_OPT_STALLED] = {"stalled", "PCT", .help = "stalls matter from this share" DEFAULT(30),
                        PERCENT(100)},
    [TR_OPT_LOW_COISSUE] = {"low-coissue", "PCT",
                            .help = "co-issue is low under this share of active time" DEFAULT(20),
                            PERCENT(100)},
    [TR_OPT_AMPLIFICATION] = {"amplification", "TIMES",
                              .help =
                                  "report traffic over this multiple of the expected bytes" DEFAULT(
                                      1.25),
                              DECIMAL(1)},
    [TR_OPT_INPUT] = {"input", "FILE", .help = "the capture, in place of TRACE",
                      .type = TR_INPUT_OPTION},
    [TR_OPT_MLIR] = {"mlir", "FILE", .help = "the design, which names the events",
                     .type = TR_INPUT_OPTION},
    [TR_OPT_BASELINE_CAPTURE] = {"baseline", "FILE",
                                 .help =
                                     "a capture from before a change, to show whether it worked",
                                 .type = TR_INPUT_OPTION},
    [TR_OPT_BASELINE_MLIR] = {"baseline-mlir", "FILE",
                              .help = "that capture's design, if it is not that of --mlir",
                              .type = TR_INPUT_OPTION},
    [TR_OPT_COLSHIFT] = {"colshift", "N",
                         .help = "add this to the design's columns (default: what fits the data)",
                         INTEGER(1 - TR_AIE_COLUMNS, TR_AIE_COLUMNS - 1)},
    [TR_OPT_ELF] =
        {"elf", "FILE",
         .help = "name PCs by this program's functions; ROW,COLUMN=FILE is for one core" REPEATS,
         .type = TR_INPUT_OPTION},
    [TR_OPT_CLOCK_MHZ] = {"clock-mhz", "MHZ", .help = "turn cycles into time", DECIMAL(1e-6)},
    [TR_OPT_FRAMES] = {"frames", NULL, .help = "also list the decoded frames"},
    [TR_OPT_DEBUG] = {"debug", NULL, .help = "the same as --frames"},
    [TR_OPT_CLOSE_SPANS] = {"close-spans", NULL,
                            .help = "end the spans that are open when a stream ends"},
    [TR_OPT_MAX_EVENTS] = {"max-events", "N",
                           .help = "write no trace of more events than this" DEFAULT(10000000),
                           INTEGER(1, 5e18)},
    [TR_OPT_STEP] = {"step", "N[-M]",
                     .help = "only work launched in these steps; --by step lists them"},
    [TR_OPT_STEP_RANGE] = {"step-range", "NAME",
                           .help = "ranges of this name, or this name and a number, are the steps"},
    [TR_OPT_PHASE] = {"phase", "NAME",
                      .help = "only work of these phases, as in decode or forward,backward"},
    [TR_OPT_STEADY] = {"steady", NULL, .help = "leave out the steps of warm-up and drain"},
    [TR_OPT_ANNOTATION] = {"annotation", "NAME",
                           .help = "only work launched under annotations with this name or part"},
    [TR_OPT_DEVICE] = {"device", "N[,M]", .help = "only work on these devices"},
    [TR_OPT_STREAM] = {"stream", "N[,M]", .help = "only work on these streams"},
    [TR_OPT_WINDOW] =
        {"window", "FROM:TO",
         .help = "only work that starts in this time after the first event, as in 10ms:25ms"},
    [TR_OPT_CAPTURE] = {"capture", "PATH",
                        .help = "give graph replays their ops and shapes from a capture trace, a "
                                "folder of them, or an eager trace",
                        .type = TR_INPUT_OPTION},
    [TR_OPT_NO_CAPTURE] = {"no-capture", NULL,
                           .help =
                               "do not apply the captures that a folder holds beside its traces"},
    [TR_OPT_THRESHOLD] =
        {"threshold", "PCT",
         .help = "fold rows under this share into one, but not in JSON and CSV" DEFAULT(2),
         PERCENT(100)},
    [TR_OPT_MIN_ATTRIBUTED] = {"min-attributed", "PCT",
                               .help = "exit 5 unless this share of GPU time found its op",
                               PERCENT(100)},
    [TR_OPT_STRICT] = {"strict", NULL,
                       .help = "fail on damage instead of repairing or reporting it"},
    [TR_OPT_THREADS] = {"threads", "N",
                        .help = "read on at most N threads (default: the CPUs, up to 16)",
                        INTEGER(1, 1024)},
    [TR_OPT_JSON] = {"json", "FILE", .help = "also write JSON; with '-', write it alone to stdout",
                     .type = TR_OUTPUT_OPTION},
    [TR_OPT_FORMAT] =
        {"format", "NAME",
         .help = "text, json, csv, markdown, html, xlsx or folded (default: by the suffix of -o)"},
    [TR_OPT_OUTPUT] = {"output", "FILE",
                       .help = "write here instead of to stdout; a folder if there are many files",
                       .type = TR_OUTPUT_OPTION, .letter = 'o'},
    [TR_OPT_TABLE] = {"table", "NAME",
                      .help = "the table that CSV holds, such as ops, kernels or variants"},
    [TR_OPT_HELP] = {"help", NULL, .help = "show this help", .letter = 'h'},
};

const struct tr_option_group tr_filter_options = {
    "Filters", (const enum tr_option_id[]){TR_OPT_STEP, TR_OPT_STEP_RANGE, TR_OPT_PHASE,
                                           TR_OPT_STEADY, TR_OPT_ANNOTATION, TR_OPT_DEVICE,
                                           TR_OPT_STREAM, TR_OPT_WINDOW, TR_END_OF_OPTIONS}};

const struct tr_option_group tr_reading_options = {
    "Reading", (const enum tr_option_id[]){TR_OPT_CAPTURE, TR_OPT_NO_CAPTURE, TR_OPT_STRICT,
                                           TR_OPT_THREADS, TR_END_OF_OPTIONS}};

const struct tr_option_group tr_plain_reading_options = {
    "Reading", (const enum tr_option_id[]){TR_OPT_STRICT, TR_OPT_THREADS, TR_END_OF_OPTIONS}};

const struct tr_option_group tr_output_options = {
    "Output", (const enum tr_option_id[]){TR_OPT_JSON, TR_OPT_FORMAT, TR_OPT_OUTPUT, TR_OPT_TABLE,
                                          TR_OPT_HELP, TR_END_OF_OPTIONS}};

const struct tr_option_group tr_rank_options = {
    "Ranks", (const enum tr_option_id[]){TR_OPT_RANK, TR_OPT_RANKS, TR_OPT_CYCLE, TR_OPT_DISPATCH,
                                         TR_OPT_COMM_PATTERN, TR_OPT_PAIR, TR_OPT_PEERS,
                                         TR_OPT_STRICT, TR_OPT_THREADS, TR_END_OF_OPTIONS}};
const struct tr_option_group tr_clock_options = {
    "Clocks", (const enum tr_option_id[]){TR_OPT_ALIGN, TR_OPT_ANCHOR, TR_OPT_HOST_LOG,
                                          TR_OPT_RANK_PID, TR_END_OF_OPTIONS}};

const struct tr_option_group tr_threshold_options = {
    "Thresholds", (const enum tr_option_id[]){TR_OPT_KERNEL_BOUND, TR_OPT_HOST_BOUND,
                                              TR_OPT_LONG_GAP, TR_OPT_SHORT_KERNEL, TR_OPT_AT_ROOF,
                                              TR_OPT_THRESHOLD, TR_END_OF_OPTIONS}};
