/* Why a kernel's threads waited, and at which instructions and source lines. */
#include "parts.h"

#include <inttypes.h>

enum {
    HOTTEST = 10
};

static const struct tr_column address_columns[] = {
    {"ip", ", ", TR_NUMBER, "A byte offset in the kernel's code"}};

static const struct tr_column class_columns[] = {
    {"class", NULL, TR_WORDS, "What threads waited for"},
    {NULL, "Class", TR_WORDS, "What threads waited for, as the vendor calls it"},
    {"percent", "Share", TR_PERCENT,
     "Of all stalls, or of all cycles of a warp if only some are known; null where the classes "
     "overlap"},
    {"samples", "Samples", TR_COUNTED, "With stall sampling"},
    {"value", "Counter", TR_REAL, "Without stall sampling: the counter's value"},
    {"stage", "Stage", TR_NUMBER, "1: no thread is ready. 2: one is, and its unit is busy"},
    {"waits_for", "Waits for", TR_WORDS, "The cause"},
    {"counter", NULL, TR_WORDS, "Where it comes from"},
    {"hottest_ips", NULL, TR_LIST, "The ten instructions with the most samples of this class",
     TR_COLUMNS_OF(address_columns)},
};
const struct tr_columns tr_stall_class_columns = TR_COLUMNS(class_columns);

#define PLACE_COLUMNS                                                                              \
    {"asm_line", "ASM line", TR_NUMBER, "Its line in the dump"},                                   \
        {"asm_text", "Instruction", TR_NAME, "That line, without its comment"},                    \
        {"source_file", NULL, TR_NAME, "As the dump's comments give it"}, {                        \
        "source_line", NULL, TR_NUMBER, "Likewise"                                                 \
    }

#define CLASS_COLUMN(name)                                                                         \
    { name "_samples", NULL, TR_COUNTED, "Those of this class" }

static const struct tr_column producer_columns[] = {
    {"ip", NULL, TR_NUMBER, "A byte offset in the kernel's code"},
    PLACE_COLUMNS,
    {"is_load", NULL, TR_FLAG, "Whether it reads memory"},
};

static const struct tr_column ip_columns[] = {
    {"ip", NULL, TR_NUMBER, "A byte offset in the kernel's code"},
    {NULL, "IP", TR_WORDS, "A byte offset in the kernel's code"},
    {"samples", "Samples", TR_COUNTED, "Stall samples, which land on the instruction that waits"},
    {"percent", "Share", TR_PERCENT, "Of the kernel's stall samples"},
    {"class", "Class", TR_WORDS, "The one with the most of them"},
    PLACE_COLUMNS,
    {NULL, "Source", TR_NAME, "As the dump's comments give it"},
    {NULL, "Waits for", TR_NAME, "The instruction that holds its scoreboard token"},
    {NULL, "From", TR_NAME, "That instruction's source line"},
    {"waits_for", NULL, TR_TABLE, "The instructions that hold its scoreboard tokens, loads first",
     TR_COLUMNS_OF(producer_columns)},
    {"active_samples", NULL, TR_COUNTED, "Samples in which it ran"},
    CLASS_COLUMN("sbid"),
    CLASS_COLUMN("dist"),
    CLASS_COLUMN("sync"),
    CLASS_COLUMN("control"),
    CLASS_COLUMN("instr_fetch"),
    CLASS_COLUMN("ps_dep"),
    CLASS_COLUMN("pipe"),
    CLASS_COLUMN("send"),
    CLASS_COLUMN("other"),
};
const struct tr_columns tr_hot_ip_columns = TR_COLUMNS(ip_columns);

static const struct tr_column line_columns[] = {
    {"samples", "Samples", TR_COUNTED, "Stall samples of all its instructions"},
    {"percent", "Share", TR_PERCENT, "Of the kernel's stall samples"},
    {"class", "Class", TR_WORDS, "The one with the most of them"},
    {"source_file", NULL, TR_NAME, "Null for instructions that have none"},
    {"source_line", NULL, TR_NUMBER, "Likewise"},
    {NULL, "Source line", TR_NAME, "As the dump's comments give it"},
    {"source_text", "Text", TR_NAME, "If the compiler could read the file"},
};
const struct tr_columns tr_source_line_columns = TR_COLUMNS(line_columns);

static const struct tr_column assembly_columns[] = {
    {"path", "Dump", TR_NAME, "The dump whose addresses fit"},
    {"platform", NULL, TR_NAME, "As it states"},
    {"instructions", NULL, TR_COUNTED, "In the dump"},
    {"spill_instructions", NULL, TR_COUNTED, "Those that spill or fill registers"},
    {"line_method", "Lines from", TR_WORDS, "How source lines were found; null if it has none"},
};
const struct tr_columns tr_assembly_columns = TR_COLUMNS(assembly_columns);

static const struct tr_column listing_columns[] = {
    {"ip", NULL, TR_NUMBER, "A byte offset in the kernel's code"},
    {"samples", "Samples", TR_COUNTED, "Stall samples; null if it was never sampled"},
    {"class", "Class", TR_WORDS, "The one with the most of them"},
    {NULL, "IP", TR_WORDS, "A byte offset in the kernel's code"},
    PLACE_COLUMNS,
    {NULL, "Source", TR_NAME, "Where it changes"},
};
const struct tr_columns tr_listing_columns = TR_COLUMNS(listing_columns);

static struct tr_value dump_text(const struct tr_dump *dump, uint32_t id) {
    return id ? tr_optional_text(tr_pool_text(&dump->strings, id)) : TR_NULL;
}

static struct tr_value line_value(uint32_t line) {
    return line ? tr_integer_value(line) : TR_NULL;
}

static struct tr_value hexadecimal(struct tr_report *report, uint64_t ip) {
    return tr_text_value(tr_report_printf(report, "0x%04" PRIx64, ip));
}

#define PLACE_VALUES(dump, at)                                                                     \
    line_value((at)->line), dump_text(dump, (at)->text), dump_text(dump, (at)->source_file),       \
        line_value((at)->source_line)

struct tr_str tr_source_place(struct tr_report *report, const struct tr_dump *dump,
                              const struct tr_instruction *instruction) {
    if (!instruction || !instruction->source_line)
        return TR_STR("");
    struct tr_str file = tr_pool_text(&dump->strings, instruction->source_file);
    return tr_report_printf(report, "%.*s:%" PRIu32, TR_STR_ARGS(file), instruction->source_line);
}

static struct tr_value class_of(const uint64_t *stalls) {
    enum tr_stall largest = tr_largest_stall(stalls);
    return stalls[largest] ? tr_words_value(tr_stall_words[largest].name) : TR_NULL;
}

static struct tr_value share_of(const struct tr_kernel_page *page, double amount) {
    return tr_known_real(100 * tr_ratio(amount, page->values[TR_Q_STALL_TOTAL]));
}

static struct tr_table *hottest_of_class(const struct tr_kernel_page *page, size_t stall) {

    struct tr_table *list = TR_TABLE_NEW(page->report, address_columns);
    for (const struct tr_hot_ip *const *ip = page->kernel->code->hottest[stall]; *ip; ip++)
        TR_TABLE_ADD(page->report, list, tr_count_value((*ip)->counts->ip));
    return list;
}

struct tr_table *tr_view_stall_classes(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    const double *stalls = &page->values[TR_Q_STALL];
    struct tr_table *table = TR_TABLE_NEW(page->report, class_columns);
    bool listed[TR_STALLS] = {false}, is_sampled = kernel->code->ips.count;
    size_t shown = 0;
    for (size_t turn = 0; turn < TR_STALLS; turn++) {
        unsigned next = TR_STALLS;
        for (unsigned i = 0; i < TR_STALLS; i++)
            next = !listed[i] && stalls[i] > (next < TR_STALLS ? stalls[next] : -1) ? i : next;
        if (next == TR_STALLS)
            break;
        listed[next] = true;
        shown += stalls[next] > 0;
        struct tr_stall_words words = tr_words_for_stall(kernel, (enum tr_stall)next);
        TR_TABLE_ADD(page->report, table, tr_words_value(tr_stall_words[next].name),
                     tr_words_value(words.name), share_of(page, stalls[next]),
                     is_sampled ? tr_known_count(stalls[next]) : TR_NULL,
                     is_sampled ? TR_NULL : tr_known_real(stalls[next]),
                     line_value((uint32_t)tr_stall_stage((enum tr_stall)next)),
                     tr_words_value(words.waits_for),
                     tr_words_value(kernel->figures.sources[TR_Q_STALL + next]),
                     tr_table_value(hottest_of_class(page, next)));
    }
    if (!shown)
        return table;
    tr_page_section(page, "Stalls");
    tr_page_rows(page, table, shown);
    if (kernel->stalls_overlap)
        tr_page_note(page, "These counters are percentages of time that overlap, so they are "
                           "ranked and not added.");
    if (kernel->has_some_stalls_only)
        tr_page_note(page, "The export has only the reasons that its rules quote. Their shares are "
                           "of all cycles of a warp.");
    if (kernel->kernel->vendor == TR_AMD)
        tr_page_note(page, "These are waits of single waves. They cost time only while no other "
                           "wave issues.");
    if (is_sampled && kernel->twin && kernel->kernel->first_ip == TR_NONE)
        tr_page_note(page, "Samples are of all launches of this name, whatever their shape.");
    return table;
}

static void describe_dump(const struct tr_kernel_page *page, const struct tr_dump *dump) {
    struct tr_code_tables *shared = page->shared;
    uint64_t spills = 0;
    for (size_t i = 0; i < dump->instructions.count; i++) {
        shared->dump_has_lines |= dump->instructions.items[i].source_line > 0;
        spills += dump->instructions.items[i].moves_spill;
    }
    shared->assembly = TR_RECORD_NEW(
        page->report, assembly_columns, tr_words_value(dump->path), dump_text(dump, dump->platform),
        tr_count_value(dump->instructions.count), tr_count_value(spills),
        tr_words_value(shared->dump_has_lines ? "asm_comments" : NULL));
}

struct tr_table *tr_view_assembly(const struct tr_kernel_page *page) {
    const struct tr_dump *dump = page->kernel->code->dump;
    if (!dump || !dump->path)
        return NULL;
    if (!page->shared->assembly)
        describe_dump(page, dump);
    tr_page_section(page, "Assembly");
    tr_page_facts(page, page->shared->assembly);
    if (!page->shared->dump_has_lines)
        tr_page_note(page, "The dump has no source lines; compile with -g.");
    return page->shared->assembly;
}

static void add_ip(const struct tr_kernel_page *page, struct tr_table *table,
                   const struct tr_hot_ip *ip) {

    static const struct tr_instruction unplaced = {0};
    struct tr_report *report = page->report;
    const struct tr_dump *dump = page->kernel->code->dump;
    const struct tr_instruction *at = ip->instruction ? ip->instruction : &unplaced,
                                *first = ip->producers[0] ? ip->producers[0] : &unplaced;
    struct tr_table *producers = TR_TABLE_NEW(report, producer_columns);
    for (const struct tr_instruction *const *producer = ip->producers; *producer; producer++)
        TR_TABLE_ADD(report, producers, tr_count_value((*producer)->offset),
                     PLACE_VALUES(dump, *producer), tr_integer_value((*producer)->kind == TR_LOAD));
    const char *more =
        producers && producers->row_count > 1
            ? tr_report_printf(report, " (and %zu more)", producers->row_count - 1).data
            : "";
    struct tr_value figures[] = {
        tr_count_value(ip->counts->ip),
        hexadecimal(report, ip->counts->ip),
        tr_count_value(ip->samples),
        share_of(page, (double)ip->samples),
        class_of(ip->counts->stalls),
        PLACE_VALUES(dump, at),
        tr_optional_text(tr_source_place(report, dump, at)),
        first->line
            ? tr_text_value(tr_report_printf(report, "ASM line %" PRIu32 ": %s%s", first->line,
                                             tr_pool_text(&dump->strings, first->text).data, more))
        : first->text
            ? tr_text_value(tr_report_printf(report, "0x%04" PRIx64 ": %s%s", first->offset,
                                             tr_pool_text(&dump->strings, first->text).data, more))
            : TR_NULL,
        tr_optional_text(tr_source_place(report, dump, first)),
        tr_table_value(producers),
        tr_count_value(ip->counts->active)};
    struct tr_value classes[TR_STALLS];
    for (size_t i = 0; i < TR_STALLS; i++)
        classes[i] = tr_count_value(ip->counts->stalls[i]);
    tr_table_add_joined(report, table, (struct tr_values){figures, TR_COUNT(figures)},
                        (struct tr_values){classes, TR_STALLS});
}

struct tr_table *tr_view_hot_ips(const struct tr_kernel_page *page) {
    const struct tr_hot_code *code = page->kernel->code;
    struct tr_code_tables *shared = page->shared;
    if (!shared->ips) {
        shared->ips = TR_TABLE_NEW(page->report, ip_columns);
        for (size_t i = 0; i < code->ips.count; i++)
            add_ip(page, shared->ips, &code->ips.items[i]);
    }
    size_t shown = 0;
    while (shown < TR_MIN(code->ips.count, (size_t)HOTTEST) && code->ips.items[shown].samples)
        shown++;
    if (shown) {
        tr_page_section(page, "Hottest instructions");
        tr_page_rows(page, shared->ips, shown);
    }
    return shared->ips;
}

static struct tr_table *line_table(const struct tr_kernel_page *page) {
    const struct tr_hot_code *code = page->kernel->code;
    struct tr_table *table = TR_TABLE_NEW(page->report, line_columns);
    for (size_t i = 0; i < code->lines.count; i++) {
        const struct tr_hot_line *line = &code->lines.items[i];
        struct tr_str place = tr_source_place(page->report, code->dump, line->first);

        TR_TABLE_ADD(page->report, table, tr_count_value(line->samples),
                     share_of(page, (double)line->samples), class_of(line->stalls),
                     dump_text(code->dump, line->first->source_file),
                     line_value(line->first->source_line),
                     tr_text_value(place.size ? place : TR_STR("(none)")),
                     dump_text(code->dump, line->first->source_text));
    }
    return table;
}

struct tr_table *tr_view_source_lines(const struct tr_kernel_page *page) {
    if (!page->shared->lines)
        page->shared->lines = line_table(page);
    if (page->kernel->code->has_source_lines) {
        tr_page_section(page, "Hottest source lines");
        tr_page_rows(page, page->shared->lines, HOTTEST);
    }
    return page->shared->lines;
}

static struct tr_table *listing_table(const struct tr_kernel_page *page) {
    struct tr_report *report = page->report;
    const struct tr_hot_code *code = page->kernel->code;
    struct tr_table *table = TR_TABLE_NEW(report, listing_columns);
    if (!page->view->annotates || !code->dump || !code->dump->path)
        return table;
    const struct tr_instruction *all = code->dump->instructions.items;
    uint32_t *sampled = tr_indexes_new(code->dump->instructions.count);
    report->failed |= !sampled;
    for (uint32_t i = 0; sampled && i < code->ips.count; i++)
        sampled[code->ips.items[i].instruction - all] = i;
    for (size_t i = 0; sampled && i < code->dump->instructions.count; i++) {
        const struct tr_hot_ip *ip = sampled[i] == TR_NONE ? NULL : &code->ips.items[sampled[i]];
        bool moves_on = !i || all[i].source_line != all[i - 1].source_line ||
                        all[i].source_file != all[i - 1].source_file;
        TR_TABLE_ADD(
            report, table, tr_count_value(all[i].offset),
            ip ? tr_count_value(ip->samples) : TR_NULL, ip ? class_of(ip->counts->stalls) : TR_NULL,
            hexadecimal(report, all[i].offset), PLACE_VALUES(code->dump, &all[i]),
            moves_on ? tr_optional_text(tr_source_place(report, code->dump, &all[i])) : TR_NULL);
    }
    free(sampled);
    return table;
}

struct tr_table *tr_view_listing(const struct tr_kernel_page *page) {
    if (!page->shared->listing)
        page->shared->listing = listing_table(page);
    if (page->shared->listing && page->shared->listing->row_count) {
        tr_page_section(page, "Annotated assembly");
        tr_page_rows(page, page->shared->listing, SIZE_MAX);
    }
    return page->shared->listing;
}
