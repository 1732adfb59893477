/* The list of kernels, and the order of each one's sections. */
#include "parts.h"
#include "tracer/base/sort.h"
#include "tracer/views/overview.h"

enum {
    MOST_IN_FULL = 5,
    MOST_LISTED = 20,
    MOST_COUNTERS = 40
};

static const struct tr_column source_columns[] = {
    {"format", "Format", TR_WORDS, "Told by content"},
    {"rows", "Rows", TR_COUNTED, "That were read"},
    {"path", "File", TR_NAME, "As it was given"},
};

static const struct tr_column reading_columns[] = {
    {"name", "Counter", TR_NAME, "As it is recorded"},
    {"value", "Value", TR_REAL, "An amount's mean over launches, or a rate's mean over time"},
    {"unit", "Unit", TR_NAME, "Nsight's are scaled to ns and bytes"},
    {"launches", "Launches", TR_COUNTED, "That have it"},
};

static const struct tr_column evidence_columns[] = {{"grade", ", ", TR_WORDS, "What agrees"}};

static const struct tr_column command_columns[] = {
    {"name", "Command", TR_NAME, "A copy, a fill or a barrier of the driver"},
    {"launches", "Launches", TR_COUNTED, "The most that one file has"},
    {"time_us", "Each", TR_TIME, "The mean of one"},
};

static const struct tr_column host_call_columns[] = {
    {"name", "Function", TR_NAME, "Of the driver's interface"},
    {"calls", "Calls", TR_COUNTED, "In all files"},
    {"time_us", "Time", TR_TIME, "Of all its calls"},
    {"percent", "Share", TR_PERCENT, "Of the time of all calls"},
    {"mean_us", "Each", TR_TIME, "The mean of one"},
};

static const struct tr_column kernel_columns[] = {
    {"label", "Kernel", TR_NAME, "Its name and launch shape"},
    {"name", NULL, TR_NAME, "As it is recorded"},
    {"launch_shape", NULL, TR_NAME, "As unitrace writes it, or its groups and their size"},
    {NULL, "FLOPs of each", TR_COUNTED, "As counted, where its time is not known"},
    {"vendor", NULL, TR_WORDS, "intel, nvidia or amd"},
    {"launches", "Launches", TR_COUNTED, "The most that one file has"},
    {"time_us", "Each", TR_TIME,
     "The mean of one launch: from a timing table, or else the counted time"},
    {"counted_us", NULL, TR_TIME, "The mean time over which a launch was counted"},
    {"is_short", NULL, TR_FLAG,
     "Whether that is over twice its time, so that rates and shares mislead"},
    {"stall_percent", "Stalled", TR_PERCENT, "Of the time in which threads are loaded"},
    {"single_pipe_percent", NULL, TR_PERCENT, "Likewise"},
    {"coissue_percent", NULL, TR_PERCENT, "Likewise; the three add up to 100"},
    {"occupancy_percent", "Occupancy", TR_PERCENT, "Thread slots in use, as recorded"},
    {"route", "Route", TR_WORDS,
     "at_roof, occupancy, stall, coissue or none; null if it cannot be told"},
    {"rule", "Rule", TR_WORDS, "The one that fired"},
    {"threshold_percent", NULL, TR_PERCENT, "That rule's threshold"},
    {"occupancy_verdict", NULL, TR_WORDS, "Whether more threads would help"},
    {"evidence", NULL, TR_LIST, "How far the inputs are shown to be about this kernel",
     TR_COLUMNS_OF(evidence_columns)},
    {"op", "Op", TR_NAME, "That launched it, if a trace holds its counters"},
    {"op_input_dims", NULL, TR_JSON, "That op's recorded shapes"},
    {"rules", NULL, TR_TABLE, "The rules of routing, in order", &tr_rule_columns},
    {"portrait", NULL, TR_RECORD, "More on the engines' states", &tr_portrait_columns},
    {"pipes", NULL, TR_TABLE, "Each pipe's use", &tr_pipe_columns},
    {"occupancy", NULL, TR_RECORD, "What limits its threads", &tr_occupancy_columns},
    {"stalls", NULL, TR_TABLE, "The stall classes, the largest first", &tr_stall_class_columns},
    {"assembly", NULL, TR_RECORD, "Its dump", &tr_assembly_columns},
    {"hot_ips", NULL, TR_TABLE, "Every sampled instruction, the hottest first", &tr_hot_ip_columns},
    {"source_lines", NULL, TR_TABLE, "Samples by source line", &tr_source_line_columns},
    {"listing", NULL, TR_TABLE, "With --annotate: every instruction", &tr_listing_columns},
    {"expected", NULL, TR_RECORD, "What one launch has to do", &tr_expectation_columns},
    {"memory", NULL, TR_TABLE, "Traffic at each level", &tr_traffic_columns},
    {"roofline", NULL, TR_RECORD, "Its place under the roof", &tr_kernel_roofline_columns},
    {"ceilings", NULL, TR_TABLE, "Each ceiling that is known", &tr_ceiling_columns},
    {"first_launches", NULL, TR_TABLE, "Up to four, one by one", &tr_first_launch_columns},
    {"gemm", NULL, TR_RECORD, "The tiling layers", &tr_tiling_columns},
    {"findings", NULL, TR_TABLE, "What to change", &tr_kernel_finding_columns},
    {"baseline", NULL, TR_RECORD, "The same kernel in --baseline", &tr_baseline_columns},
    {"missing", NULL, TR_TABLE, "What was not collected", &tr_missing_columns},
    {"counters", NULL, TR_TABLE, "Every recorded counter", TR_COLUMNS_OF(reading_columns)},
};

static const struct tr_column header_columns[] = {
    {NULL, "Launch shape", TR_NAME, "Its groups and their size"},
    {NULL, "Op", TR_NAME, "That launched it"},
    {NULL, "Device", TR_NAME, "As it is recorded"},
    {NULL, "Launches", TR_COUNTED, "Figures are their means"},
    {NULL, "Time of each", TR_TIME, "From a timing table, or else the counted time"},
    {NULL, "Evidence", TR_LIST, "How far the inputs are shown to be about this kernel",
     TR_COLUMNS_OF(evidence_columns)},
};

static const struct tr_column fields[] = {
    {"sources", NULL, TR_TABLE, "The files read", TR_COLUMNS_OF(source_columns)},
    {"kernels", NULL, TR_TABLE, "Each kernel at each launch shape, the longest first",
     TR_COLUMNS_OF(kernel_columns)},
    {"commands", NULL, TR_TABLE, "What the driver ran besides kernels",
     TR_COLUMNS_OF(command_columns)},
    {"host_calls", NULL, TR_TABLE, "The calls into the driver, the longest first",
     TR_COLUMNS_OF(host_call_columns)},
    {"primitives", NULL, TR_TABLE, "What oneDNN ran, the longest first", &tr_primitive_columns},
    {"primitive_findings", NULL, TR_TABLE, "What to change about those",
     &tr_primitive_finding_columns},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_counters_outline = {
    .command = "counters",
    .always = TR_FIELD_GROUPS(&own_fields),
};

static bool is_in_view(const struct tr_counters_view *view,
                       const struct tr_kernel_diagnosis *kernel) {
    return tr_is_chosen(&view->choice, kernel);
}

static struct tr_str label_of(struct tr_report *report, const struct tr_counters *counters,
                              const struct tr_counted_kernel *kernel) {
    struct tr_buf label = {0};
    tr_append_kernel_label(&label, counters, kernel);
    return tr_report_take(report, &label);
}

static struct tr_table *view_readings(const struct tr_kernel_page *page) {
    const struct tr_counters *counters = &page->view->diagnosis->counters;
    const struct tr_counted_kernel *owners[] = {page->kernel->kernel, page->kernel->twin};
    struct tr_table *table = TR_TABLE_NEW(page->report, reading_columns);
    for (size_t i = 0; i < TR_COUNT(owners) && owners[i]; i++) {
        for (uint32_t at = owners[i]->first_reading; at != TR_NONE;
             at = counters->readings.items[at].next) {
            const struct tr_reading *reading = &counters->readings.items[at];
            TR_TABLE_ADD(page->report, table,
                         tr_text_value(tr_counter_text(counters, reading->name)),
                         tr_known_real(tr_reading_value(reading)),
                         tr_optional_text(tr_counter_text(counters, reading->unit)),
                         tr_count_value(reading->launches));
        }
    }
    /* Counters that no rule uses are all that such a kernel has to show. */
    if (table && table->row_count && owners[0] && owners[0]->launches && !page->kernel->route) {
        tr_page_section(page, "Counters");
        tr_page_rows(page, table, MOST_COUNTERS);
    }
    return table;
}

static struct tr_table *grade_evidence(const struct tr_kernel_page *page) {
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    double limit = page->view->options->thresholds.amplification,
           flops = tr_ratio(page->values[TR_Q_COUNTED_FLOPS], kernel->expected.cost.flops),
           bytes = tr_ratio(page->values[TR_Q_LEVEL_BYTES + TR_DRAM], kernel->expected.cost.bytes),
           agreement = tr_known_or(flops, bytes);

    const char *const grades[] = {
        "name", kernel->kernel->suffix ? "launch_shape" : NULL,
        agreement <= limit && agreement * limit >= 1 ? "counters_match_model" : NULL,
        kernel->code->has_source_lines ? "source_lines" : NULL};
    struct tr_table *list = TR_TABLE_NEW(page->report, evidence_columns);
    for (size_t i = 0; i < TR_COUNT(grades); i++) {
        if (grades[i])
            TR_TABLE_ADD(page->report, list, tr_words_value(grades[i]));
    }
    return list;
}

/* In the order of their columns, which end the kernel's row. */
static struct tr_table *(*const sections[])(const struct tr_kernel_page *) = {
    tr_view_rules,         tr_view_portrait,       tr_view_pipes,   tr_view_occupancy,
    tr_view_stall_classes, tr_view_assembly,       tr_view_hot_ips, tr_view_source_lines,
    tr_view_listing,       tr_view_expectation,    tr_view_traffic, tr_view_kernel_roofline,
    tr_view_ceilings,      tr_view_first_launches, tr_view_tiling,  tr_view_kernel_findings,
    tr_view_baseline,      tr_view_missing,        view_readings};

static void view_kernel(const struct tr_kernel_page *page, struct tr_table *kernels) {
    struct tr_report *report = page->report;
    const struct tr_counters *counters = &page->view->diagnosis->counters;
    const struct tr_kernel_diagnosis *kernel = page->kernel;
    const double *values = page->values;
    struct tr_str name = tr_counter_text(counters, kernel->kernel->name);
    struct tr_value shape = tr_optional_text(tr_counter_text(counters, kernel->kernel->suffix)),
                    op = tr_optional_text(tr_counter_text(counters, kernel->kernel->op)),
                    launches = kernel->launches ? tr_count_value(kernel->launches) : TR_NULL,
                    time = tr_figure_value(TR_TIME, values[TR_Q_TIME]),
                    evidence = tr_table_value(grade_evidence(page));
    uint32_t device = kernel->kernel->vendor == TR_AMD
                          ? tr_device_of_kernel(counters, kernel->kernel)->name
                          : kernel->kernel->device;
    struct tr_value figures[] = {
        tr_text_value(label_of(report, counters, kernel->kernel)),
        tr_text_value(name),
        shape,
        time.present ? TR_NULL : tr_known_count(values[TR_Q_COUNTED_FLOPS]),
        tr_words_value(tr_vendor_name(kernel->kernel->vendor)),
        launches,
        time,
        tr_figure_value(TR_TIME, values[TR_Q_WINDOW]),
        tr_integer_value(kernel->is_short),
        tr_known_real(values[TR_Q_STALL_STATE]),
        tr_known_real(values[TR_Q_SINGLE_STATE]),
        tr_known_real(values[TR_Q_COISSUE_STATE]),
        tr_known_real(values[TR_Q_OCCUPANCY]),
        tr_words_value(kernel->route),
        tr_words_value(tr_rule_name(kernel->fired)),
        kernel->fired < TR_RULES ? tr_real_value(kernel->tests[kernel->fired].threshold) : TR_NULL,
        tr_words_value(tr_thread_verdict_name(kernel->threads)),
        evidence,
        op,
        tr_optional_text(tr_counter_text(counters, kernel->kernel->op_dims))};
    if (page->in_full)
        tr_report_say(report, TR_HEADING, TR_STR("Kernel "), name);
    tr_page_facts(page, TR_RECORD_NEW(report, header_columns, shape, op,
                                      tr_optional_text(tr_counter_text(counters, device)), launches,
                                      time, evidence));
    if (kernel->is_short)
        tr_page_note(
            page,
            tr_report_printf(
                report,
                "It was counted over %s, far longer than it runs, so its rates and shares mislead.",
                tr_format_time(tr_known_count(values[TR_Q_WINDOW]).integer).text)
                .data);
    struct tr_value tables[TR_COUNT(sections)];
    for (size_t i = 0; i < TR_COUNT(sections); i++)
        tables[i] = tr_table_value(sections[i](page));
    tr_table_add_joined(report, kernels, (struct tr_values){figures, TR_COUNT(figures)},
                        (struct tr_values){tables, TR_COUNT(tables)});
}

static void view_sources(struct tr_report *report, const struct tr_counters *counters) {
    struct tr_table *sources = TR_TABLE_NEW(report, source_columns);
    for (size_t i = 0; i < counters->files.count; i++) {
        const struct tr_counter_file *file = &counters->files.items[i];
        TR_TABLE_ADD(report, sources, tr_words_value(file->format), tr_count_value(file->rows),
                     tr_words_value(file->path));
    }
    tr_report_field(report, &own_fields, "sources", tr_table_value(sources));
    tr_report_rows(report, sources, SIZE_MAX);
}

static struct tr_table *list_commands(struct tr_report *report,
                                      const struct tr_counters *counters) {
    struct tr_table *table = TR_TABLE_NEW(report, command_columns);
    for (size_t i = 0; i < counters->kernels.count; i++) {
        const struct tr_counted_kernel *command = &counters->kernels.items[i];
        if (command->kind == TR_DRIVER_COMMAND && !command->is_one_launch)
            TR_TABLE_ADD(
                report, table, tr_text_value(label_of(report, counters, command)),
                tr_count_value(TR_MAX(command->launches, command->most_calls)),
                tr_figure_value(
                    TR_TIME,
                    tr_known_or(tr_ratio(command->call_time, (double)command->calls),
                                tr_ratio(command->row_time, (double)command->timed_rows))));
    }
    return table;
}

static int longest_call_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_counted_kernel *all = context;
    return TR_ORDER(all[b].call_time, all[a].call_time);
}

static struct tr_table *list_host_calls(struct tr_report *report,
                                        const struct tr_counters *counters) {
    const struct tr_counted_kernel *all = counters->kernels.items;
    struct tr_table *table = TR_TABLE_NEW(report, host_call_columns);
    uint32_t *order = tr_sorted_indexes(counters->kernels.count, longest_call_first, all);
    double total = 0;
    report->failed |= !order;
    for (size_t i = 0; i < counters->kernels.count; i++)
        total += all[i].kind == TR_HOST_CALL ? all[i].call_time : 0;
    for (size_t i = 0; order && i < counters->kernels.count; i++) {
        const struct tr_counted_kernel *call = &all[order[i]];
        if (call->kind == TR_HOST_CALL)
            TR_TABLE_ADD(report, table, tr_text_value(tr_counter_text(counters, call->name)),
                         tr_count_value(call->calls), tr_figure_value(TR_TIME, call->call_time),
                         tr_known_real(100 * tr_ratio(call->call_time, total)),
                         tr_figure_value(TR_TIME, tr_ratio(call->call_time, (double)call->calls)));
    }
    free(order);
    return table;
}

void tr_view_counters(struct tr_report *report, const struct tr_counters_view *view) {
    const struct tr_diagnosis *diagnosis = view->diagnosis;
    struct tr_table *kernels = TR_TABLE_NEW(report, kernel_columns),
                    *commands = list_commands(report, &diagnosis->counters),
                    *host_calls = list_host_calls(report, &diagnosis->counters);
    bool has_host_calls = host_calls && host_calls->row_count;
    size_t in_view = 0, in_full = 0;
    struct tr_code_tables *shared = tr_array_new(diagnosis->code_count, sizeof *shared);
    report->failed |= !shared;
    for (size_t i = 0; i < diagnosis->kernels.count; i++)
        in_view += is_in_view(view, &diagnosis->kernels.items[i]);
    report->command = tr_counters_outline.command;
    if (diagnosis->counters.partial || (view->baseline && view->baseline->counters.partial)) {
        report->status = TR_PARTIAL;
        report->reason = TR_STR("some rows could not be read; the warnings say which");
    } else if (!in_view && !has_host_calls && !diagnosis->primitives.totals.count) {
        report->status = TR_SKIPPED;
        report->reason = TR_STR("the files hold no kernel");
    }
    tr_report_warn(report, &diagnosis->counters.warnings);
    if (view->baseline)
        tr_report_warn(report, &view->baseline->counters.warnings);
    tr_report_say(report, TR_TITLE, TR_STR("tracer counters"), TR_STR(""));
    tr_view_status(report);
    view_sources(report, &diagnosis->counters);
    if (in_view > 1) {
        tr_report_heading(report, "Kernels");
        tr_report_rows(report, kernels, MOST_LISTED);
        report->place.only = TR_ON_PAPER;
        if (in_view > MOST_LISTED)
            tr_report_note(report, "JSON and CSV hold %s more.",
                           tr_format_count(in_view - MOST_LISTED).text);
        report->place.only = TR_ANYWHERE;
        tr_report_note(report, "The longest follow in full; --kernel NAME picks any.");
    }
    for (size_t i = 0; shared && i < diagnosis->kernels.count; i++) {
        const struct tr_kernel_diagnosis *kernel = &diagnosis->kernels.items[i];
        if (!is_in_view(view, kernel))
            continue;
        bool matters = in_full < MOST_IN_FULL &&
                       100 * kernel->total_time >= view->threshold * diagnosis->total_time;
        struct tr_kernel_page page = {report,
                                      view,
                                      kernel,
                                      kernel->figures.values,
                                      view->choice.chosen || !in_full || matters ||
                                          view->threshold <= 0 || kernel->code->dump,
                                      &shared[kernel->code - diagnosis->codes]};
        in_full += page.in_full;
        view_kernel(&page, kernels);
    }
    free(shared);
    if (has_host_calls) {
        tr_report_heading(report, "Calls into the driver");
        tr_report_rows(report, host_calls, MOST_LISTED);
    }
    struct tr_table *primitives = tr_view_primitives(report, view);
    /* The first sheet is the main one. */
    bool primitives_lead = !in_view && diagnosis->primitives.totals.count;
    tr_report_field(report, &own_fields, "kernels", tr_table_value(kernels));
    if (primitives_lead)
        tr_report_sheet(report, "primitives", primitives);
    tr_report_nested_sheets(report, "kernels", kernels, "kernel");
    tr_report_table(report, &own_fields, "commands", commands);
    tr_report_table(report, &own_fields, "host_calls", host_calls);
    tr_report_field(report, &own_fields, "primitives", tr_table_value(primitives));
    if (!primitives_lead)
        tr_report_sheet(report, "primitives", primitives);
    tr_report_table(report, &own_fields, "primitive_findings",
                    tr_view_primitive_findings(report, diagnosis));
}
