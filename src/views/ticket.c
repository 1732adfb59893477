#include "roofline_tables.h"
#include "ticket_parts.h"
#include "tracer/report/format.h"
#include "tracer/views/op_rows.h"
#include "tracer/views/overview.h"
#include "tracer/views/work_tables.h"

enum {
    MOST_VARIANTS = 20,
    MOST_CONTEXT_ROWS = 8,
    MOST_VARIANT_BATCHES = 3,
    MOST_LAUNCH_ROWS = 40
};

static const struct tr_column launch_columns[] = {
    {"kernel", "Kernel", TR_NAME, "Its full name"},
    {"grid", "Grid", TR_JSON, "As recorded"},
    {"block", "Block", TR_JSON, "As recorded"},
    {"launches", "Count", TR_COUNTED, "How often it ran at this size"},
    {"time_us", "Total", TR_TIME, "The sum of those durations"},
    {"mean_us", "Mean", TR_TIME, "Total divided by count"},
    {"min_us", "Min", TR_TIME, "The shortest"},
    {"max_us", "Max", TR_TIME, "The longest"},
    TR_INFERRED_COLUMNS,
    {"registers", "Registers", TR_COUNTED, "Of each thread, as recorded"},
    {"shared_memory_bytes", "Shared memory", TR_COUNTED, "Bytes of each block, static and dynamic"},
    {"occupancy_percent", "Est. occupancy", TR_PERCENT,
     "The profiler's estimate from the launch; it is not measured"},
};

static const struct tr_column variant_columns[] = {
    {"variant", NULL, TR_NUMBER, "Its place by time, from 1"},
    {"calls", NULL, TR_COUNTED, "Calls with these arguments"},
    {"launches", NULL, TR_COUNTED, "The GPU events under them"},
    {"time_us", NULL, TR_TIME, "Their inclusive time"},
    {"mean_us", NULL, TR_TIME, "Total divided by calls"},
    TR_INFERRED_COLUMNS,
    {"arguments", NULL, TR_TABLE, "The arguments", &tr_argument_columns},
    {"kernels", NULL, TR_TABLE, "The kernels, by grid and block", TR_COLUMNS_OF(launch_columns)},
    {"batches", NULL, TR_TABLE, "The batches of the server's steps that called it",
     &tr_op_batch_columns},
};

static const struct tr_column entry_columns[] = {
    {"name", "Op", TR_NAME, "The op"},
    {"percent", "Share", TR_PERCENT, "Its share of all GPU time"},
    {"time_us", "Total", TR_TIME, "Its own time"},
    {"path", "Brief", TR_NAME, "The brief that was written"},
    {"json_path", NULL, TR_NAME, "The same as JSON"},
    {"reproducer_path", "Reproducer", TR_NAME, "The script that was written, with --repro"},
    {"reproducer_note", "Note", TR_WORDS, "Why there is no script, or why it cannot run alone"},
};

static const struct tr_column fields[] = {
    {"kernels", NULL, TR_TABLE, "The kernels under the op, by grid and block",
     TR_COLUMNS_OF(launch_columns)},
    {"variants", NULL, TR_TABLE, "The op's distinct arguments", TR_COLUMNS_OF(variant_columns)},
    {"batches", NULL, TR_TABLE, "The batches of the server's steps in which the op ran",
     &tr_op_batch_columns},
    {"triton_kernels", NULL, TR_TABLE, "The Triton kernels under the op, by their settings",
     &tr_triton_columns},
    {"command_line", NULL, TR_NAME, "The command that made the brief"},
    {"briefs", NULL, TR_TABLE, "The briefs that were written", TR_COLUMNS_OF(entry_columns)},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_ticket_outline = {
    .command = "ticket",
    .always = TR_FIELD_GROUPS(&tr_overview_fields),
    .sometimes = TR_FIELD_GROUPS(&tr_environment_fields, &tr_op_fields, &own_fields,
                                 &tr_roof_fields, &tr_ticket_roofline_fields, &tr_unknown_fields),
};

static struct tr_table *launch_table(struct tr_report *report, const struct tr_trace *trace,
                                     const struct tr_group *group) {
    struct tr_table *table = TR_TABLE_NEW(report, launch_columns);
    for (size_t i = 0; group && i < group->variant_count; i++) {
        const uint32_t *texts = group->variants[i].shapes.arrays;
        const struct tr_tally *tally = &group->variants[i].tally;
        struct tr_kernel_resources uses =
            tr_resources_in(tr_text(trace, texts[TR_LAUNCH_RESOURCES]));
        TR_TABLE_ADD(report, table, tr_text_value(tr_text(trace, texts[TR_LAUNCH_KERNEL])),
                     tr_optional_text(tr_text(trace, texts[TR_LAUNCH_GRID])),
                     tr_optional_text(tr_text(trace, texts[TR_LAUNCH_BLOCK])),
                     tr_count_value(tally->launches), tr_integer_value(tally->time),
                     tr_mean_value(tally->time, tally->launches), tr_integer_value(tally->min),
                     tr_integer_value(tally->max), TR_INFERRED_VALUES(tally),
                     tr_known_value(uses.registers), tr_known_value(uses.shared_memory),
                     uses.occupancy > 0 ? tr_real_value((double)uses.occupancy) : TR_NULL);
    }
    return table;
}

static void show_variant(struct tr_report *report, const struct tr_group *op, size_t index,
                         const struct tr_table *arguments, const struct tr_table *kernels,
                         const struct tr_table *batches) {
    const struct tr_variant_row *row = &op->variants[index];
    tr_report_say(report, TR_SUBHEADING, tr_report_printf(report, "Variant %zu", index + 1),
                  TR_STR(""));
    tr_report_note(report, "%s call%s, %s per call, %s in all (%s of the op's inclusive time)%s.",
                   tr_format_count(row->calls).text, tr_plural(row->calls),
                   tr_format_time(tr_mean_value(row->tally.time, row->calls).integer).text,
                   tr_format_time(row->tally.time).text,
                   tr_format_percent(tr_percent_value(row->tally.time, op->tally.time)).text,
                   row->tally.inferred_launches ? "; inferred from the capture" : "");
    if (arguments && arguments->row_count)
        tr_report_rows(report, arguments, SIZE_MAX);
    if (op->variant_count == 1)
        return;
    tr_show_top(report, kernels, MOST_CONTEXT_ROWS, "launch size", "the JSON has all");
    if (batches && batches->row_count)
        tr_show_top(report, batches, MOST_VARIANT_BATCHES, "batch size", "the JSON has all");
}

static struct tr_table *add_variants(struct tr_report *report, const struct tr_ticket_view *view,
                                     const tr_step_calls_list *calls,
                                     struct tr_argument_gaps *gaps) {
    const struct tr_trace *trace = &view->study->trace;
    struct tr_table *table = TR_TABLE_NEW(report, variant_columns);
    const struct tr_group *op = view->focus ? tr_focus_group(view->focus) : NULL;
    if (!op)
        return table;
    tr_report_heading(report, "Variants");
    for (size_t i = 0; i < op->variant_count; i++) {
        const struct tr_variant_row *row = &op->variants[i];
        const struct tr_table *arguments = tr_argument_table(report, trace, &row->shapes, gaps);
        const struct tr_table *kernels =
            launch_table(report, trace, tr_focus_variant_launches(view->focus, &row->shapes));
        const struct tr_table *batches = tr_op_batch_table(report, calls, i);
        TR_TABLE_ADD(report, table, tr_count_value(i + 1), tr_count_value(row->calls),
                     tr_count_value(row->tally.launches), tr_integer_value(row->tally.time),
                     tr_mean_value(row->tally.time, row->calls), TR_INFERRED_VALUES(&row->tally),
                     tr_table_value(arguments), tr_table_value(kernels), tr_table_value(batches));
        if (i < MOST_VARIANTS)
            show_variant(report, op, i, arguments, kernels, batches);
    }
    if (op->variant_count > MOST_VARIANTS)
        tr_report_note(report, "%s more variant%s; the JSON has all.",
                       tr_format_count(op->variant_count - MOST_VARIANTS).text,
                       tr_plural(op->variant_count - MOST_VARIANTS));
    if (gaps->packed)
        tr_report_note(report, "Packed FP4 holds two values in each element, so logical K is twice "
                               "the recorded, physical K.");
    return table;
}

void tr_view_ticket(struct tr_report *report, const struct tr_ticket_view *view) {
    const struct tr_study *study = view->study;
    const struct tr_focus *focus = view->focus;
    struct tr_str name = focus ? tr_focus_group(focus)->name : TR_STR("");
    report->command = tr_ticket_outline.command;
    tr_view_source(report, study);
    tr_view_selection(report, study, tr_optional_text(name));
    tr_report_say(report, TR_TITLE, focus ? TR_STR("") : TR_STR("tracer ticket"), name);
    tr_view_status(report);
    if (focus)
        tr_show_focus_times(report, study, focus);
    tr_view_replay_hint(report, study);
    tr_view_environment(report, study);

    tr_step_calls_list calls = {0};
    report->failed |= focus && !tr_find_step_calls(study, focus, &calls);
    const struct tr_table *batches = tr_op_batch_table(report, &calls, SIZE_MAX);
    if (calls.count) {
        tr_report_heading(report, "Batches");
        tr_show_top(report, batches, MOST_CONTEXT_ROWS, "batch size", "the JSON has all");
    }

    struct tr_table *ops = tr_op_table_new(report), *triton = tr_triton_table(report, study, focus);
    const struct tr_table *kernels =
        launch_table(report, &study->trace, focus ? focus->launches.groups.items : NULL);
    if (focus) {
        struct tr_op_tables tables = tr_focus_tables(report, study, focus);
        struct tr_group own = tr_own_group(focus);
        tr_op_table_add(report, ops, study, &own, &tables, focus);
        tr_report_heading(report, "Kernels");
        tr_report_rows(report,
                       tables.inclusive_kernels && focus->launches.variants.count > MOST_LAUNCH_ROWS
                           ? tables.inclusive_kernels
                           : kernels,
                       SIZE_MAX);
        if (triton && triton->row_count) {
            tr_report_heading(report, "Triton kernels");
            tr_show_top(report, triton, MOST_LAUNCH_ROWS, "kernel", "the JSON has all");
        }
        tr_report_heading(report, "Where it is called");
        tr_show_focus_context(report, focus, &tables, MOST_CONTEXT_ROWS);
    }
    struct tr_argument_gaps gaps = {0};
    for (size_t i = 0; i < calls.count; i++)
        gaps.no_kv_length |= calls.items[i].step->batch.kv_tokens < 0;
    const struct tr_table *variants = add_variants(report, view, &calls, &gaps);
    free(calls.items);
    tr_report_field(report, &tr_op_fields, "ops", tr_table_value(ops));
    tr_report_field(report, &own_fields, "kernels", tr_table_value(kernels));
    tr_report_field(report, &own_fields, "variants", tr_table_value(variants));
    tr_report_field(report, &own_fields, "batches", tr_table_value(batches));
    tr_view_ticket_roofline(report, view);
    tr_view_unknowns(report, view, &gaps);
    tr_report_field(report, &own_fields, "command_line", tr_text_value(view->command_line));
    tr_report_heading(report, "Made by");
    tr_report_say(report, TR_COMMAND, TR_STR(""), view->command_line);
    tr_report_sheet(report, "kernels", kernels);
    tr_report_sheet(report, "variants", variants);
    tr_report_child_sheet(report, "arguments", variants, "variant", "arguments");
    tr_report_sheet(report, "batches", batches);
    tr_report_table(report, &own_fields, "triton_kernels", triton);
}

static struct tr_value script_note(struct tr_report *report, const struct tr_ticket_entry *entry) {
    if (!entry->script_note)
        return TR_NULL;
    return tr_text_value(tr_report_printf(report, "%s: %s",
                                          entry->script_path ? "cannot run alone" : "no script",
                                          entry->script_note));
}

void tr_view_ticket_list(struct tr_report *report, const struct tr_study *study,
                         const struct tr_ticket_entry *entries, size_t count) {
    struct tr_table *table = TR_TABLE_NEW(report, entry_columns);
    for (const struct tr_ticket_entry *entry = entries; entry < entries + count; entry++)
        TR_TABLE_ADD(report, table, tr_text_value(entry->op->name),
                     tr_share_value(study, entry->op->tally.time),
                     tr_integer_value(entry->op->tally.time), tr_words_value(entry->path),
                     tr_words_value(entry->json_path), tr_words_value(entry->script_path),
                     script_note(report, entry));
    report->command = tr_ticket_outline.command;
    tr_view_source(report, study);
    tr_view_selection(report, study, TR_NULL);
    tr_report_table(report, &own_fields, "briefs", table);
    tr_report_say(report, TR_TITLE, TR_STR("tracer ticket"), TR_STR(""));
    tr_view_header(report, study);
    tr_view_status(report);
    if (count)
        tr_report_rows(report, table, SIZE_MAX);
    else if (report->status == TR_SUCCESS)
        tr_report_note(report, "No op owns any GPU work, so there is no brief to write.");
    tr_view_replay_hint(report, study);
}
