/* Every option of every command, and the parser. Help is generated from the same table. */
#ifndef TRACER_CLI_OPTIONS_H
#define TRACER_CLI_OPTIONS_H

#include "tracer/base/error.h"
#include "tracer/base/str.h"
#include "tracer/base/vec.h"

enum tr_option_id {
    TR_END_OF_OPTIONS,
    TR_OPT_OP,
    TR_OPT_BY,
    TR_OPT_MEMORY_BY,
    TR_OPT_SQL,
    TR_OPT_SQL_FILE,
    TR_OPT_TABLES,
    TR_OPT_DEPTH,
    TR_OPT_FOLD_LAYERS,
    TR_OPT_STACKS,
    TR_OPT_TOP,
    TR_OPT_REPRO,
    TR_OPT_MOE_CSV,
    TR_OPT_GEMM_CSV,
    TR_OPT_ROOFLINE,
    TR_OPT_GPU,
    TR_OPT_PEAKS,
    TR_OPT_MODELS,
    TR_OPT_MODEL_CONFIG,
    TR_OPT_COMM_PATTERN,
    TR_OPT_KERNEL_BOUND,
    TR_OPT_HOST_BOUND,
    TR_OPT_LONG_GAP,
    TR_OPT_SHORT_KERNEL,
    TR_OPT_AT_ROOF,
    TR_OPT_PER_STEP,
    TR_OPT_FAIL_OVER,
    TR_OPT_METRIC,
    TR_OPT_LIST,
    TR_OPT_RANK,
    TR_OPT_RANKS,
    TR_OPT_CYCLE,
    TR_OPT_DISPATCH,
    TR_OPT_PAIR,
    TR_OPT_PEERS,
    TR_OPT_ALIGN,
    TR_OPT_ANCHOR,
    TR_OPT_HOST_LOG,
    TR_OPT_RANK_PID,
    TR_OPT_NO_STACKS,
    TR_OPT_CRITICAL_PATH,
    TR_OPT_KERNEL,
    TR_OPT_ASM,
    TR_OPT_ANNOTATE,
    TR_OPT_BASELINE,
    TR_OPT_GEMM,
    TR_OPT_BYTES,
    TR_OPT_FLOPS,
    TR_OPT_TRACE,
    TR_OPT_TILE,
    TR_OPT_CORES,
    TR_OPT_LOW_OCCUPANCY,
    TR_OPT_HIGH_OCCUPANCY,
    TR_OPT_STALLED,
    TR_OPT_LOW_COISSUE,
    TR_OPT_AMPLIFICATION,
    TR_OPT_INPUT,
    TR_OPT_MLIR,
    TR_OPT_BASELINE_CAPTURE,
    TR_OPT_BASELINE_MLIR,
    TR_OPT_COLSHIFT,
    TR_OPT_ELF,
    TR_OPT_CLOCK_MHZ,
    TR_OPT_FRAMES,
    TR_OPT_DEBUG,
    TR_OPT_CLOSE_SPANS,
    TR_OPT_MAX_EVENTS,
    TR_OPT_STEP,
    TR_OPT_STEP_RANGE,
    TR_OPT_PHASE,
    TR_OPT_STEADY,
    TR_OPT_ANNOTATION,
    TR_OPT_DEVICE,
    TR_OPT_STREAM,
    TR_OPT_WINDOW,
    TR_OPT_CAPTURE,
    TR_OPT_NO_CAPTURE,
    TR_OPT_THRESHOLD,
    TR_OPT_MIN_ATTRIBUTED,
    TR_OPT_STRICT,
    TR_OPT_THREADS,
    TR_OPT_JSON,
    TR_OPT_FORMAT,
    TR_OPT_OUTPUT,
    TR_OPT_TABLE,
    TR_OPT_HELP,
    TR_OPTION_COUNT
};

/* The choices of --metric. */
enum tr_gate_metric {
    TR_GATE_ON_GPU,
    TR_GATE_ON_STEP,
    TR_GATE_ON_MEMORY
};

enum tr_option_type {
    TR_PLAIN_OPTION, /* a flag, or a text that its command reads */
    TR_INPUT_OPTION, /* a file to read, which no output may replace */
    TR_OUTPUT_OPTION,
    TR_INTEGER_OPTION,
    TR_PERCENT_OPTION,
    TR_DECIMAL_OPTION,
    TR_CHOICE_OPTION
};

struct tr_option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    const char *help;
    enum tr_option_type type;
    char letter; /* 0 if it has no short form */
    bool repeats;
    double least, most, usual;
    const char *(*choice)(size_t index); /* NULL past the last */
};

extern const struct tr_option tr_options[TR_OPTION_COUNT];

/* Options that belong together. Both kinds of list end with a zero. */
struct tr_option_group {
    const char *title;
    const enum tr_option_id *options;
};

extern const struct tr_option_group tr_filter_options, tr_reading_options, tr_plain_reading_options,
    tr_output_options, tr_threshold_options, tr_rank_options, tr_clock_options;

typedef TR_VEC(const char *) tr_option_values;

struct tr_command_line {
    const char *values[TR_OPTION_COUNT]; /* NULL if not given; "" for a flag that was */
    double numbers[TR_OPTION_COUNT];     /* as given, or else the default; of a choice, its index */
    tr_option_values operands;
    tr_option_values
        repeated[TR_OPTION_COUNT]; /* of the options that may be, in place of `values` */
    int argc;                      /* the whole command line */
    char **argv;
};

/* Parses what follows the command's name. Free the line either way. */
bool tr_parse_command_line(const struct tr_option_group *const *groups, int argc, char **argv,
                           struct tr_command_line *line, struct tr_error *error);
void tr_command_line_free(struct tr_command_line *line);

static inline struct tr_texts tr_operands(const struct tr_command_line *line) {
    return (struct tr_texts){line->operands.items, line->operands.count};
}

static inline struct tr_texts tr_repeated(const struct tr_command_line *line,
                                          enum tr_option_id id) {
    return (struct tr_texts){line->repeated[id].items, line->repeated[id].count};
}

#endif
