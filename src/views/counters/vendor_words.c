/* Each vendor's own words for the parts of a GPU and for its stalls. */
#include "parts.h"

/* The word in angle brackets, then Intel's, NVIDIA's and AMD's. */
static const char *const glossary[][4] = {
    {"thread", "thread", "warp", "wave"},
    {"threads", "threads", "warps", "waves"},
    {"items", "work-items", "threads", "work-items"},
    {"group", "work-group", "block", "workgroup"},
    {"groups", "work-groups", "blocks", "workgroups"},
    {"cores", "cores", "SMs", "CUs"},
    {"engines", "engines", "schedulers", "SIMDs"},
    {"compute", "the busiest arithmetic pipe", "SM throughput", "the vector or scalar unit"},
    {"matrix pipe", "matrix pipe", "tensor pipe", "MFMA pipe"},
    {"local memory", "local memory", "shared memory", "LDS"},
    {"private memory", "private", "local memory", "scratch"},
    {"L1", "L1", "L1 with its shared memory", "L1"},
    {"shared cache", "the shared cache", "L2", "L2"},
    {"shared-cache", "shared-cache", "L2", "L2"},
    {"DRAM", "DRAM", "DRAM", "HBM"},
    {"class", "class", "reason", "counter"},
};

/* A capital letter stays one. */
static void append_word(struct tr_buf *to, enum tr_vendor vendor, struct tr_str word) {
    for (size_t i = 0; i < TR_COUNT(glossary); i++) {
        const char *own = glossary[i][1 + vendor];
        if (!tr_str_is_nocase(word, glossary[i][0]))
            continue;
        bool gains_capital = *word.data != *glossary[i][0] && *own >= 'a';
        tr_buf_putc(to, (char)(gains_capital ? *own - 'a' + 'A' : *own));
        tr_buf_puts(to, own + 1);
        return;
    }
    tr_buf_append(to, word);
}

struct tr_str tr_in_vendor_words(const struct tr_kernel_page *page, const char *words) {
    struct tr_buf text = {0};
    struct tr_str rest = tr_str_of(words);
    if (!strchr(words, '<'))
        return rest;
    while (rest.size) {
        tr_buf_append(&text, tr_str_take(&rest, '<'));
        append_word(&text, page->kernel->kernel->vendor, tr_str_take(&rest, '>'));
    }
    return tr_report_take(page->report, &text);
}

const char *tr_pipe_name(enum tr_vendor vendor, enum tr_pipe pipe) {
    static const char *const names[][TR_PIPES] = {
        [TR_INTEL] = {"float", "integer", "matrix", "math", "fp64", "send", "control"},
        [TR_NVIDIA] = {"FMA", "ALU", "tensor", "XU", "FP64", "load/store", "branch"},
        [TR_AMD] = {"VALU", "SALU", "MFMA", "math", "fp64", "vector memory", "branch"}};
    return names[vendor][pipe];
}

const struct tr_stall_words tr_stall_words[TR_STALLS] = {
    {"sbid", "stall_sbid", "a scoreboard token, usually a load",
     "Issue loads earlier, prefetch, or improve locality."},
    {"dist", "stall_dist", "an earlier arithmetic result",
     "Unroll, or break the chain of dependent instructions."},
    {"sync", "stall_sync", "a barrier or a fence",
     "Restructure for fewer barriers, or for even work between them."},
    {"control", "stall_control", "a branch", "Restructure for fewer or more uniform branches."},
    {"instr_fetch", "stall_instr_fetch", "the instruction cache",
     "Make the kernel smaller: unroll and inline less."},
    {"ps_dep", "stall_ps_dep", "pixel-shader ordering",
     "None is known for a compute kernel; check the recording."},
    {"pipe", "stall_pipe", "a busy execution pipe",
     "Put fewer instructions on that pipe, or mix them better."},
    {"send", "stall_send", "the busy message path", "Send fewer and wider memory messages."},
    {"other", "stall_other", "anything else", "None is known; look at the hottest instructions."},
};

/* Where these leave a member out, Intel's words serve. */
static const struct tr_stall_words nvidia_classes[TR_STALLS] = {
    [TR_STALL_SBID] = {"long_scoreboard", .waits_for = "a load from global memory"},
    [TR_STALL_DIST] = {"wait, short_scoreboard", .waits_for = "arithmetic, or shared memory"},
    [TR_STALL_SYNC] = {"barrier, membar"},
    [TR_STALL_CONTROL] = {"branch_resolving"},
    [TR_STALL_FETCH] = {"no_instruction"},
    [TR_STALL_PIPE] = {"math_pipe_throttle"},
    [TR_STALL_SEND] = {"lg, mio and tex_throttle", .waits_for = "room in a memory queue"},
};

static const struct tr_stall_words nvidia_reasons[TR_STALL_REASONS] = {
    [TR_LONG_SCOREBOARD] = {.lever = "Keep more loads in flight for each thread, coalesce them, or "
                                     "keep reused data in shared memory."},
    [TR_SHORT_SCOREBOARD] = {.waits_for = "shared memory or a special function",
                             .lever =
                                 "Remove bank conflicts, and keep reused values in registers."},
    [TR_FIXED_LATENCY] = {.waits_for = "an earlier arithmetic result"},
    [TR_BLOCK_BARRIER] = {.waits_for = "other warps at a barrier"},
    [TR_MEMORY_BARRIER] = {.waits_for = "a memory fence",
                           .lever = "Use fewer fences, or ones of a narrower scope."},
    [TR_LG_THROTTLE] = {.waits_for = "room in the queue of global and local accesses",
                        .lever =
                            "Make fewer and wider accesses, coalesce them, and remove spills."},
    [TR_MIO_THROTTLE] = {.waits_for = "room in the queue of shared memory and special functions",
                         .lever = "Make fewer and wider accesses to shared memory, and keep reused "
                                  "values in registers."},
    [TR_TEX_THROTTLE] =
        {.waits_for = "room in the texture queue",
         .lever =
             "Make fewer texture and surface accesses. On some GPUs fp64 takes this queue too."},
    [TR_DRAIN] = {.waits_for = "their last stores, after they exit",
                  .lever = "Coalesce the stores, or spread them over the kernel."},
    [TR_CONSTANT_MISS] =
        {.waits_for = "the constant cache",
         .lever = "Let a warp's threads read the same constants, or give each warp more work."},
    [TR_SLEEPING] = {.waits_for = "the end of a sleep",
                     .lever = "Find what they poll for; that is the limit."},
    [TR_WARPGROUP_WAIT] =
        {.waits_for = "their warpgroup's matrix product",
         .lever = "Overlap the products with other work, in another warpgroup or stage."},
};

static const struct tr_stall_words amd_classes[TR_STALLS] = {
    [TR_STALL_SBID] =
        {"SQ_WAIT_ANY", .waits_for = "memory or a barrier",
         .lever = "Keep more or wider loads in flight for each wave, and wait at fewer barriers."},
    [TR_STALL_PIPE] = {"SQ_WAIT_INST_ANY",
                       .waits_for = "a busy unit, which may be the path to memory",
                       .lever =
                           "Give the busiest unit less to do, be it VALU, MFMA, LDS or memory."},
};

static struct tr_stall_words overlay(struct tr_stall_words words, struct tr_stall_words own) {
    return (struct tr_stall_words){own.name ? own.name : words.name, words.code,
                                   own.waits_for ? own.waits_for : words.waits_for,
                                   own.lever ? own.lever : words.lever};
}

struct tr_stall_words tr_words_for_stall(const struct tr_kernel_diagnosis *kernel,
                                         enum tr_stall stall) {
    enum tr_vendor vendor = kernel->kernel->vendor;
    return vendor == TR_INTEL ? tr_stall_words[stall]
                              : overlay(tr_stall_words[stall],
                                        (vendor == TR_AMD ? amd_classes : nvidia_classes)[stall]);
}

struct tr_stall_words tr_words_for_leading_stall(const struct tr_kernel_diagnosis *kernel,
                                                 enum tr_stall stall) {
    struct tr_stall_words reason = nvidia_reasons[kernel->leading_reason];
    reason.name = tr_stall_reason_name(kernel->leading_reason);
    return overlay(tr_words_for_stall(kernel, stall), reason);
}
