/* The fields of `memory`, and the order of its sections. */
#include "parts.h"
#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/overview.h"
#include "tracer/views/work_tables.h"

enum {
    MOST_HEAPS_SHOWN = 4, /* of the devices; one more is shown of the host */
    MOST_ROWS = 12
};

/* The host's tables follow the devices', in the same order. */
enum table {
    DEVICES,
    AT_PEAK,
    STEPS,
    HOST,
    HOST_AT_PEAK,
    HOST_STEPS,
    REFUSED,
    FINDINGS,
    TABLES
};

static const struct tr_column fields[] = {
    {"devices", NULL, TR_TABLE, "Each device's peaks", &tr_heap_columns},
    {"at_peak", NULL, TR_TABLE, "What was alive then; a device's rows add up to its peak",
     &tr_holder_columns},
    {"steps", NULL, TR_TABLE, "Each device's memory in each step", &tr_memory_step_columns},
    {"host", NULL, TR_TABLE, "The peak of the host's tensors, for each process", &tr_heap_columns},
    {"host_at_peak", NULL, TR_TABLE, "What was alive then", &tr_holder_columns},
    {"host_steps", NULL, TR_TABLE, "The host's memory in each step", &tr_memory_step_columns},
    {"refused", NULL, TR_TABLE, "Requests that an allocator refused", &tr_refusal_columns},
    {"findings", NULL, TR_TABLE, "Refusals and steady growth", &tr_memory_finding_columns},
    {"at_peak_by", NULL, TR_WORDS, "What the rows at a peak are: op, module, phase, shape or line"},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_memory_outline = {
    .command = "memory",
    .always = TR_FIELD_GROUPS(&tr_overview_fields, &own_fields),
};

static const struct tr_column part_fields[] = {
    {"memory", NULL, TR_RECORD, "What 'tracer memory' gives, if the trace has memory events",
     &own_fields},
};
const struct tr_columns tr_memory_part_fields = TR_COLUMNS(part_fields);

static const struct tr_column header_columns[] = {
    {NULL, "File", TR_NAME, "The trace"},
    {NULL, "Memory events", TR_COUNTED, "Allocations, frees and refusals"},
    {NULL, "Filter", TR_NAME, "The filters that were given"},
};

static const struct tr_column level_columns[] = {
    {NULL, "From", TR_TIME, "Time since the trace's first event"},
    {NULL, "To", TR_TIME, "The end of the bin"},
    {NULL, "Allocated", TR_BYTES, "The most in the bin"},
    {NULL, "Reserved", TR_BYTES, "The most in the bin"},
};

static struct tr_table *new_table(struct tr_report *report, enum table table) {
    return tr_table_new(report, fields[table].children->items, fields[table].children->count);
}

static void fill_tables(struct tr_report *report, const struct tr_memory *memory,
                        struct tr_table **tables) {
    for (enum table table = 0; table < FINDINGS; table++)
        tables[table] = new_table(report, table);
    for (size_t i = 0; i < memory->heaps.count; i++) {
        const struct tr_heap *heap = &memory->heaps.items[i];
        struct tr_table **own = tables + (heap->is_host ? HOST : DEVICES);
        tr_add_heap(report, own[DEVICES], memory->study, heap);
        tr_add_holders(report, own[AT_PEAK], memory, heap, 0);
        tr_add_memory_steps(report, own[STEPS], memory->study, heap);
        tr_add_refusals(report, tables[REFUSED], memory->study, heap);
    }
}

static void warn(struct tr_report *report, const struct tr_memory *memory) {
    uint64_t old = 0, jumps = 0;
    for (size_t i = 0; i < memory->heaps.count; i++) {
        const struct tr_heap *heap = &memory->heaps.items[i];
        old += !heap->has_totals || !heap->has_addresses;
        for (size_t k = 0; k < heap->holders.count; k++)
            jumps += heap->holders.items[k].kind == TR_WITHOUT_EVENTS;
    }
    report->failed |=
        !tr_warn(&report->warnings, "memory_without_totals", old,
                 "these memory events lack the allocator's totals or the blocks' addresses, as "
                 "in traces from 2021. Without totals a peak is a lower bound, and without "
                 "addresses its owners are an estimate") ||
        !tr_warn(&report->warnings, "memory_events_missing", jumps,
                 "the allocator's totals changed by more than its events say, as when a thread "
                 "that is not profiled allocates or frees; the difference has a row of its own");
}

static void show_peak(struct tr_report *report, const struct tr_study *study,
                      const struct tr_heap *heap, enum tr_block_kind kind) {
    struct tr_memory_moment moment = heap->at_peak;
    moment.op = heap->peak_precedes_event ? TR_NONE : moment.op;
    struct tr_str name = tr_name_heap(report, &study->trace, heap),
                  when = tr_describe_moment(report, study, &moment);
    tr_report_say(report, kind,
                  tr_report_printf(report, "Tensors on %.*s held %s%s at their peak, %s%.*s.",
                                   TR_STR_ARGS(name), heap->has_totals ? "" : "at least ",
                                   tr_format_bytes(heap->peak).text,
                                   heap->peak_precedes_event ? "until " : "", TR_STR_ARGS(when)),
                  TR_STR(""));
}

static void show_levels(struct tr_report *report, const struct tr_heap *heap) {
    struct tr_table *levels = TR_TABLE_NEW(report, level_columns);
    for (size_t i = 0; i < heap->bins.count; i++) {
        const struct tr_memory_bin *bin = &heap->bins.items[i];
        TR_TABLE_ADD(report, levels, tr_integer_value(bin->from), tr_integer_value(bin->to),
                     tr_integer_value(bin->allocated), tr_known_value(bin->reserved));
    }
    tr_report_chart(report, TR_COURSE, levels, NULL);
}

static void show_heap(struct tr_report *report, const struct tr_memory *memory,
                      const struct tr_heap *heap, double threshold) {
    struct tr_table *all = new_table(report, AT_PEAK), *folded = new_table(report, AT_PEAK),
                    *steps = new_table(report, STEPS);
    struct tr_str name = tr_name_heap(report, &memory->study->trace, heap);
    tr_add_holders(report, all, memory, heap, 0);
    tr_add_holders(report, folded, memory, heap, threshold);
    tr_add_memory_steps(report, steps, memory->study, heap);
    tr_report_heading(report, tr_report_printf(report, "Memory of %.*s", TR_STR_ARGS(name)).data);
    show_peak(report, memory->study, heap, TR_NOTE);
    if (heap->is_host)
        tr_report_note(report, "On the host, PyTorch counts only the tensors that were allocated "
                               "while it profiled.");
    show_levels(report, heap);
    if (heap->holders.count)
        tr_report_say(report, TR_SUBHEADING,
                      heap->has_addresses ? TR_STR("Alive at the peak")
                                          : TR_STR("Alive at the peak (an estimate)"),
                      TR_STR(""));
    tr_report_chart(report, TR_BARS, all, NULL);
    report->place.only = TR_ON_PAPER;
    if (heap->holders.count)
        tr_report_rows(report, folded, SIZE_MAX);
    report->place.only = TR_ANYWHERE;
    if (heap->steps.count) {
        tr_report_say(report, TR_SUBHEADING,
                      heap->has_totals ? TR_STR("By step") : TR_STR("By step (lower bounds)"),
                      TR_STR(""));
        tr_show_top(report, steps, MOST_ROWS, "step", "the JSON has all");
    }
}

static int highest_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_heap *heaps = context;
    return heaps[a].is_host != heaps[b].is_host ? TR_ORDER(heaps[a].is_host, heaps[b].is_host)
                                                : TR_ORDER(heaps[b].peak, heaps[a].peak);
}

static void show_heaps(struct tr_report *report, const struct tr_memory *memory,
                       const uint32_t *order, double threshold) {
    const struct tr_heap *heaps = memory->heaps.items;
    size_t shown = 0;
    for (size_t i = 0; i < memory->heaps.count; i++) {
        bool is_host = heaps[order[i]].is_host;
        if (is_host ? i && heaps[order[i - 1]].is_host : i >= MOST_HEAPS_SHOWN)
            continue;
        show_heap(report, memory, &heaps[order[i]], threshold);
        shown++;
    }
    if (shown < memory->heaps.count)
        tr_report_note(report, "Only the highest peaks are shown in detail; the JSON has all.");
}

/* Fills `tables` too. */
static void show_memory(struct tr_report *report, const struct tr_memory *memory, double threshold,
                        bool leads, struct tr_table **tables) {
    uint32_t *order = tr_sorted_indexes(memory->heaps.count, highest_first, memory->heaps.items);
    report->failed |= !order;
    fill_tables(report, memory, tables);
    warn(report, memory);
    if (order && memory->heaps.count && leads)
        show_peak(report, memory->study, &memory->heaps.items[order[0]], TR_ANSWER);
    if (tables[DEVICES] && tables[DEVICES]->row_count) {
        tr_report_heading(report, "Memory peaks");
        tr_show_top(report, tables[DEVICES], 2 * (size_t)MOST_ROWS, "device", "the JSON has all");
    }
    tables[FINDINGS] = tr_view_memory_findings(report, memory);
    if (order)
        show_heaps(report, memory, order, threshold);
    free(order);
}

/* It is skipped for lack of memory events, and GPU work does not matter. */
static void add_source(struct tr_report *report, const struct tr_memory *memory) {
    struct tr_study study = *memory->study;
    study.health = (tr_warnings){0};
    tr_view_source(report, &study);
    if (study.trace.partial || !study.trace.format)
        return;
    report->status = memory->heaps.count ? TR_SUCCESS : TR_SKIPPED;
    report->reason = memory->heaps.count ? (struct tr_str){0}
                     : study.trace.allocations.count
                         ? TR_STR("no memory event passes all the filters")
                         : TR_STR("the trace has no memory events; record them with "
                                  "torch.profiler.profile(profile_memory=True)");
}

static void hint(struct tr_report *report, const struct tr_memory *memory) {
    bool has_blocks = false, is_named = false;
    for (size_t i = 0; i < memory->heaps.count; i++) {
        const struct tr_heap *heap = &memory->heaps.items[i];
        for (size_t k = 0; k < heap->holders.count; k++) {
            struct tr_holder_key key = heap->holders.items[k].key;
            has_blocks |= heap->holders.items[k].blocks > 0;
            is_named |= (memory->by == TR_MEMORY_BY_SHAPE ? key.dims : key.name) != 0;
        }
    }
    if (has_blocks && !is_named && memory->by == TR_MEMORY_BY_SHAPE)
        tr_report_note(report, "No block at a peak has shapes; profile with record_shapes=True.");
    if (has_blocks && !is_named && tr_memory_needs_origins(memory->by))
        tr_report_note(report, "No block at a peak has a %s; profile with with_stack=True.",
                       tr_memory_by_name(memory->by));
}

void tr_view_memory(struct tr_report *report, const struct tr_memory *memory, double threshold) {
    const struct tr_study *study = memory->study;
    struct tr_table *tables[TABLES];
    report->command = tr_memory_outline.command;
    add_source(report, memory);
    tr_view_selection(report, study, TR_NULL);
    tr_report_say(report, TR_TITLE, TR_STR("tracer memory"), TR_STR(""));
    tr_report_facts(report, TR_RECORD_NEW(report, header_columns, tr_describe_files(report, study),
                                          tr_count_value(study->trace.allocations.count),
                                          tr_describe_filter(report, &study->selection)));
    tr_view_status(report);
    hint(report, memory);
    show_memory(report, memory, threshold, true, tables);
    for (enum table table = 0; table < TABLES; table++)
        tr_report_table(report, &own_fields, fields[table].key, tables[table]);
    tr_report_field(report, &own_fields, "at_peak_by",
                    tr_words_value(tr_memory_by_name(memory->by)));
}

void tr_view_memory_part(struct tr_report *report, const struct tr_memory *memory) {
    struct tr_table *tables[TABLES];
    struct tr_value values[TR_COUNT(fields)], record = TR_NULL;
    if (memory->heaps.count) {
        show_memory(report, memory, 0, false, tables);
        for (enum table table = 0; table < TABLES; table++) {
            values[table] = tr_table_value(tables[table]);
            if (tables[table] && tables[table]->row_count)
                tr_report_sheet(report,
                                tr_report_printf(report, "memory_%s", fields[table].key).data,
                                tables[table]);
        }
        values[TABLES] = tr_words_value(tr_memory_by_name(memory->by));
        record = tr_table_value(
            tr_record_new(report, fields, TR_COUNT(fields), values, TR_COUNT(values)));
    }
    tr_report_field(report, &tr_memory_part_fields, "memory", record);
}
