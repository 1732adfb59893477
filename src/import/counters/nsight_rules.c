/* The default export of Nsight Compute leaves out many metrics that its rules quote. Each figure is
 * noted under the name of the metric that it is. */
#include "nsight_launch.h"

#include <math.h>
#include <stdio.h>

/* The number that ends at `end`, but for blanks and a percent sign; else NaN. Rules write a decimal
 * point in every locale. */
static double number_before(struct tr_str text, const char *end) {
    const struct tr_counter_loader plain = {.decimal_mark = '.'};
    double number;
    while (end && end > text.data && (end[-1] == ' ' || end[-1] == '%'))
        end--;
    const char *start = end;
    while (start && start > text.data &&
           (tr_is_digit(start[-1]) || start[-1] == '.' || start[-1] == ','))
        start--;
    return start && tr_read_cell(&plain, tr_str_between(start, end), &number) == TR_CELL_NUMBER
               ? number
               : (double)NAN;
}

#define SHARED(what, way) "l1tex__data_" what "_mem_shared_op_" way ".sum"

static const struct {
    const char *topic, *follows; /* words in the text, and those after the number */
    const char *metric, *unit;
} figures[] = {
    {"uncoalesced global", " excessive sectors",
     "derived__memory_l2_theoretical_sectors_global_excessive", "sector"},
    {"uncoalesced global", " sectors)", "memory_l2_theoretical_sectors_global", "sector"},
    {"for shared loads", " bank conflicts,", SHARED("bank_conflicts_pipe_lsu", "ld"), ""},
    {"for shared loads", " wavefronts for", SHARED("pipe_lsu_wavefronts", "ld"), ""},
    {"for shared stores", " bank conflicts,", SHARED("bank_conflicts_pipe_lsu", "st"), ""},
    {"for shared stores", " wavefronts for", SHARED("pipe_lsu_wavefronts", "st"), ""},
    {"accesses local memory", " of all sectors requested", "Local Memory Share of L1 Sectors", "%"},
    {"which is less than", " multiprocessors", "launch__sm_count", "SM"},
    {"cycles being stalled", " cycles between issuing",
     "smsp__average_warp_latency_per_inst_issued.ratio", "cycle"},
};

/* What follows "cycles being stalled", in the rule's first sentence. */
static const struct {
    const char *words, *reason;
} stalls[] = {
    {"dependency on a L1TEX", "long_scoreboard"},
    {"dependency on a MIO", "short_scoreboard"},
    {"dependency on an MIO", "short_scoreboard"},
    {"fixed latency", "wait"},
    {"CTA barrier", "barrier"},
    {"memory barrier", "membar"},
    {"branch target", "branch_resolving"},
    {"fetch an instruction", "no_instruction"},
    {"next instruction fetched", "no_instruction"},
    {"execution pipe", "math_pipe_throttle"},
    {"local and global", "lg_throttle"},
    {"local/global", "lg_throttle"},
    {"MIO", "mio_throttle"},
    {"texture operations", "tex_throttle"},
    {"TEX/L1 instruction queue", "tex_throttle"},
    {"after EXIT", "drain"},
    {"constant cache", "imc_miss"},
    {"sleep state", "sleeping"},
    {"dispatch stall", "dispatch_stall"},
    {"WARPGROUP", "gmma"},
    {"miscellaneous", "misc"},
};

static void read_stall(struct tr_nsight_launch *launch, struct tr_str text) {
    const char *start = tr_str_find(text, " cycles being stalled");
    if (!start)
        return;
    struct tr_str sentence = tr_str_between(start, text.data + text.size);
    const char *end = tr_str_find(sentence, ". ");
    sentence = end ? tr_str_between(start, end) : sentence;
    for (size_t i = 0; i < TR_COUNT(stalls); i++) {
        char metric[96];
        if (!tr_str_find(sentence, stalls[i].words))
            continue;
        snprintf(metric, sizeof metric,
                 "smsp__average_warps_issue_stalled_%s_per_issue_active.ratio", stalls[i].reason);
        tr_note_quoted_figure(launch, tr_str_of(metric), "inst", number_before(text, start));
        return;
    }
}

/* "FMA is the highest-utilized pipeline (75.9%)". The pipe "Shared" carries others, and the text
 * names the one that fills it. */
static void read_busiest_pipe(struct tr_nsight_launch *launch, struct tr_str text) {
    static const struct {
        const char *words, *label;
    } pipes[] = {{"Tensor", "Tensor (All)"},
                 {"FP64", "FP64"},
                 {"FMA", "FMA"},
                 {"ALU", "ALU"},
                 {"LSU", "LSU"},
                 {"XU", "XU"}};
    const char *claim = tr_str_find(text, " is the highest-utilized pipeline ("),
               *inner = tr_str_find(text, "dominated by its "), *end = text.data + text.size;
    if (!claim)
        return;
    struct tr_str name = tr_str_between(text.data, claim);
    if (tr_str_is(name, "Shared") && inner) {
        struct tr_str rest = tr_str_between(inner, end);
        name = tr_str_take(&rest, '.');
    }
    for (size_t i = 0; i < TR_COUNT(pipes); i++) {
        if (tr_str_find(name, pipes[i].words)) {
            tr_note_quoted_figure(
                launch, tr_str_of(pipes[i].label), "%",
                number_before(text, tr_str_find(tr_str_between(claim, end), "%)")));
            return;
        }
    }
}

void tr_read_nsight_rule(struct tr_nsight_launch *launch, struct tr_str text) {
    if (!text.size)
        return;
    for (size_t i = 0; i < TR_COUNT(figures); i++) {
        if (tr_str_find(text, figures[i].topic))
            tr_note_quoted_figure(launch, tr_str_of(figures[i].metric), figures[i].unit,
                                  number_before(text, tr_str_find(text, figures[i].follows)));
    }
    read_stall(launch, text);
    read_busiest_pipe(launch, text);
}
