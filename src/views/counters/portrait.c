/* A kernel's route, its engines' states, its pipes and its occupancy. */
#include "parts.h"

static const char *const pipe_keys[TR_PIPES] = {"float", "integer", "matrix", "math",
                                                "fp64",  "send",    "control"};

static const struct {
    const char *name, *words, *relation;
} rules[TR_RULES] = {
    {"matrix_pipe", "<matrix pipe> busy", "at least"},
    {"dram_bandwidth", "<DRAM> bandwidth, of its peak", "at least"},
    {"shared_cache", "<shared cache>, of its peak", "at least"},
    {"l1", "<L1>, of its peak", "at least"},
    {"local_memory", "<local memory> busy", "at least"},
    {"compute", "<compute>, of its peak", "at least"},
    {"roofline", "least time, of the measured one", "at least"},
    {"grid", "<cores> that get a <group>", "under"},
    {"occupancy", "occupancy, of its cap", "under"},
    {"stall", "stalled", "at least"},
    {"no_roof", "the busiest unit, of its peak", "under"},
    {"coissue", "co-issue, of active time", "under"},
};

static const struct {
    const char *name, *words;
} verdicts[] = {
    [TR_ADD_THREADS_HELPS] =
        {"add-threads-helps",
         "More <threads> would help: <threads> wait with nothing ready to run, "
         "and there is room for more."},
    [TR_OCCUPANCY_SATURATED] =
        {"occupancy-saturated",
         "More <threads> are not possible: the <engines> hold about as many as "
         "the kernel's resources allow."},
    [TR_THREADS_WOULD_WORSEN] =
        {"tlp-would-worsen-stage2",
         "More <threads> would make contention worse: ready <threads> already queue for a unit."},
    [TR_NEED_STALLS_FIRST] =
        {"need-stall-attribution-first",
         "Whether more <threads> would help depends on the stall classes, which are not known."},
};

static const struct tr_column rule_columns[] = {
    {"rule", NULL, TR_WORDS, "Its name"},
    {NULL, "Rule", TR_WORDS, "What it tests, in the order of testing"},
    {"value_percent", "Measured", TR_PERCENT, "Null if a counter or a peak is missing"},
    {"relation", "Fires if", TR_WORDS, "How the value must stand to the threshold"},
    {"threshold_percent", "Threshold", TR_PERCENT, "As its option sets it"},
    {"route", "Route", TR_WORDS, "Where it leads"},
    {"fired", NULL, TR_FLAG, "Whether it gives the route"},
    {NULL, "Result", TR_WORDS, "The fullest unit decides, or else the first rule that holds"},
};
const struct tr_columns tr_rule_columns = TR_COLUMNS(rule_columns);

static const struct tr_column portrait_columns[] = {
    {NULL, "Stalled", TR_PERCENT, "Threads are loaded and no pipe runs",
     .source = TR_Q_STALL_STATE},
    {"active_percent", "Active", TR_PERCENT, "Some pipe runs", .source = TR_Q_ACTIVE_STATE},
    {NULL, "  one pipe", TR_PERCENT, "One pipe runs", .source = TR_Q_SINGLE_STATE},
    {NULL, "  co-issue", TR_PERCENT, "Two or more pipes run", .source = TR_Q_COISSUE_STATE},
    {"coissue_share_percent", "Co-issue, of active", TR_PERCENT, "Co-issue over active time",
     .source = TR_Q_COISSUE_SHARE},
    {"efficiency_percent", "Efficiency", TR_PERCENT, "The active share times the co-issue share",
     .source = TR_Q_EFFICIENCY},
    {"idle_percent", "Idle, apart", TR_PERCENT,
     "No thread is loaded; the other shares are of the rest", .source = TR_Q_IDLE},
    {"coissue_is_estimate", NULL, TR_FLAG, "Whether co-issue is a sum of pipe pairs",
     .source = TR_SET_APART},
};
const struct tr_columns tr_portrait_columns = TR_COLUMNS(portrait_columns);

static const struct tr_column pipe_columns[] = {
    {"pipe", NULL, TR_WORDS, "float, integer, matrix, math, fp64, send or control"},
    {NULL, "Pipe", TR_WORDS, "As its vendor calls it"},
    {"busy_percent", "Busy", TR_PERCENT, "Of all engines' clocks"},
    {"slots", "Slots", TR_COUNTED, "Execution slots of one launch"},
    {"counter", NULL, TR_WORDS, "The counter of its busy share"},
};
const struct tr_columns tr_pipe_columns = TR_COLUMNS(pipe_columns);

static const struct tr_column occupancy_columns[] = {
    {NULL, "Occupancy", TR_PERCENT, "Thread slots in use", .source = TR_Q_OCCUPANCY},
    {"cap_percent", "Cap", TR_PERCENT, "The most that its register count allows",
     .source = TR_Q_OCCUPANCY_CAP},
    {"of_cap_percent", "Of the cap", TR_PERCENT, "Occupancy over the cap", .source = TR_SET_APART},
    {"cap_is_estimate", NULL, TR_FLAG, "Whether the cap assumes a register file's size",
     .source = TR_SET_APART},
    {"registers", "Registers", TR_COUNTED, "Of one thread", .source = TR_Q_REGISTERS},
    {"spill_bytes", "Spill bytes", TR_COUNTED, "Of one thread", .source = TR_Q_SPILL},
    {"private_bytes", "Private bytes", TR_COUNTED, "Of one thread", .source = TR_Q_PRIVATE_MEMORY},
    {"local_memory_bytes", "Local memory bytes", TR_COUNTED, "Of one work-group",
     .source = TR_Q_LOCAL_MEMORY},
    {"threads", "Threads", TR_COUNTED, "Hardware threads, warps or waves of one launch",
     .source = TR_Q_THREADS},
    {"engines", "Vector engines", TR_COUNTED, "Derived from a pipe's slots and busy share",
     .source = TR_Q_ENGINES},
    {"threads_per_engine", "Threads per engine", TR_REAL, "Over the whole launch",
     .source = TR_Q_THREADS_PER_ENGINE},
    {NULL, "Verdict", TR_WORDS, "Whether more threads would help", .source = TR_SET_APART},
};
const struct tr_columns tr_occupancy_columns = TR_COLUMNS(occupancy_columns);

const char *tr_rule_name(enum tr_rule rule) {
    return rule < TR_RULES ? rules[rule].name : NULL;
}

const char *tr_thread_verdict_name(enum tr_thread_verdict verdict) {
    return verdicts[verdict].name;
}

struct tr_table *tr_view_rules(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    struct tr_table *table = TR_TABLE_NEW(page->report, rule_columns);
    struct tr_table *tested = TR_TABLE_NEW(page->report, rule_columns);
    for (unsigned i = 0; i < TR_RULES; i++) {
        const struct tr_rule_test *test = &kernel->tests[i];
        const struct tr_value row[] = {
            tr_words_value(rules[i].name),
            page->in_full ? tr_text_value(tr_in_vendor_words(page, rules[i].words)) : TR_NULL,
            tr_known_real(test->value),
            tr_words_value(rules[i].relation),
            tr_real_value(test->threshold),
            tr_words_value(tr_route_of((enum tr_rule)i)),
            tr_integer_value(i == kernel->fired),
            tr_words_value(i == kernel->fired ? "fired"
                           : test->holds      ? "holds"
                                              : "no")};
        tr_table_add(page->report, table, row, TR_COUNT(row));
        if (page->in_full && tr_known(test->value))
            tr_table_add(page->report, tested, row, TR_COUNT(row));
    }
    if (!tested || !tested->row_count)
        return table;
    const char *route = kernel->route ? kernel->route : "not known";
    tr_page_section(page, tr_report_printf(page->report, "Route: %s",
                                           strcmp(route, "at_roof") ? route : "at the roof")
                              .data);
    tr_page_rows(page, tested, SIZE_MAX);
    if (kernel->route && kernel->fired == TR_RULES)
        tr_page_explain(
            page,
            "No rule fired: no unit that was measured is full, and the <engines> seldom wait.");
    return table;
}

struct tr_table *tr_view_portrait(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    struct tr_table *record =
        tr_figure_record(page, portrait_columns, TR_COUNT(portrait_columns),
                         TR_VALUES(tr_integer_value(kernel->coissue_is_estimate)));
    if (!tr_known(page->values[TR_Q_STALL_STATE]))
        return record;
    tr_page_section(page, "Portrait");
    tr_page_facts(page, record);
    if (kernel->coissue_is_estimate)
        tr_page_note(
            page,
            "Co-issue is an estimate: the sum of two pipe pairs, without integer beside matrix.");
    if (kernel->kernel->vendor != TR_INTEL)
        tr_page_explain(page, "Stalled is all time in which no <thread> issues.");
    return record;
}

struct tr_table *tr_view_pipes(const struct tr_kernel_page *page) {
    struct tr_table *table = TR_TABLE_NEW(page->report, pipe_columns);
    for (size_t pipe = 0; pipe < TR_PIPES; pipe++) {
        double busy = page->values[TR_Q_PIPE_BUSY + pipe],
               slots = page->values[TR_Q_PIPE_SLOTS + pipe];
        if (tr_known(busy) || tr_known(slots))
            TR_TABLE_ADD(
                page->report, table, tr_words_value(pipe_keys[pipe]),
                tr_words_value(tr_pipe_name(page->kernel->kernel->vendor, (enum tr_pipe)pipe)),
                tr_known_real(busy), tr_known_count(slots),
                tr_words_value(page->kernel->figures.sources[TR_Q_PIPE_BUSY + pipe]));
    }
    if (table && table->row_count)
        tr_page_section(page, "Pipes");
    tr_page_rows(page, table, SIZE_MAX);
    return table;
}

struct tr_table *tr_view_occupancy(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    const double *values = page->values;
    bool has_cap = tr_known(values[TR_Q_OCCUPANCY_CAP]);
    struct tr_table *record =
        tr_figure_record(page, occupancy_columns, TR_COUNT(occupancy_columns),
                         TR_VALUES(has_cap ? tr_known_real(values[TR_Q_OF_CAP]) : TR_NULL,
                                   tr_integer_value(kernel->cap_is_estimate),
                                   tr_words_value(verdicts[kernel->threads].name)));
    if (!tr_known(values[TR_Q_OCCUPANCY]) && !tr_known(values[TR_Q_REGISTERS]) &&
        !tr_known(values[TR_Q_SPILL]) && !kernel->threads)
        return record;
    tr_page_section(page, "Occupancy");
    tr_page_retitle(page, record, "local_memory_bytes", "<Local memory> bytes");
    tr_page_retitle(page, record, "private_bytes", "<Private memory> bytes");
    tr_page_retitle(page, record, "threads", "<Threads>");
    tr_page_facts(page, record);
    tr_page_explain(page, verdicts[kernel->threads].words);
    if (kernel->held_by_local_memory)
        tr_page_note(
            page,
            "Local memory seems to set the limit. That is an estimate, for 128 KiB in each core.");
    if (kernel->cap_is_estimate)
        tr_page_note(page, "The cap is an estimate, for 8 waves and 512 registers in each SIMD.");
    if (!has_cap && kernel->kernel->vendor == TR_INTEL && values[TR_Q_OCCUPANCY] <= 50)
        tr_page_note(page, "The register count is not known. At 256 registers, 50% is full.");
    return record;
}
