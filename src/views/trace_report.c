#include "tracer/views/trace_report.h"

#include "tracer/analysis/categories.h"
#include "tracer/report/format.h"
#include "tracer/views/summary.h"
#include "tracer/views/work_tables.h"
#include "triage_parts.h"

static const struct tr_column kernel_columns[] = {
    {"name", "Kernel", TR_NAME, "The full name of the kernel, copy or memset"},
    {"kind", NULL, TR_WORDS, "kernel, memcpy or memset"},
    {"percent", "Share", TR_PERCENT, "Its share of all GPU time"},
    {"time_us", "Total", TR_TIME, "The sum of its durations, under any op or none"},
    {"launches", "Count", TR_COUNTED, "How often it ran"},
    {"mean_us", "Mean", TR_TIME, "Total divided by count"},
    TR_SHOWN_MEDIAN_COLUMN,
    {"min_us", "Min", TR_TIME, "Its shortest run"},
    {"max_us", "Max", TR_TIME, "Its longest run"},
    {"source", NULL, TR_WORDS, "The library or compiler that its name shows"},
    {"main_op", NULL, TR_NAME, "The row of the ranking that holds the most of its time"},
    {"ops", NULL, TR_COUNTED, "The rows of the ranking that hold any"},
    TR_SAVED_MEDIAN_COLUMN,
};

static const struct tr_column bin_columns[] = {
    {"from_us", "From", TR_TIME, "The shortest duration in the bin"},
    {"to_us", "Under", TR_TIME, "Durations in the bin are under this"},
    {"launches", "Kernels", TR_COUNTED, "Runs of kernels with such a duration"},
    {"time_us", "Total", TR_TIME, "The sum of their durations"},
};

static const struct tr_column fields[] = {
    {"kernel_summary", NULL, TR_TABLE, "All GPU work by its name", TR_COLUMNS_OF(kernel_columns)},
    {"short_kernels", NULL, TR_TABLE, "The kernels under the threshold, by op", &tr_group_columns},
    {"short_kernel_histogram", NULL, TR_TABLE, "Their durations", TR_COLUMNS_OF(bin_columns)},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_report_outline = {
    .command = "report",
    .sometimes =
        TR_FIELD_GROUPS(TR_TRIAGE_FIELDS, &own_fields, &tr_memory_part_fields, &tr_summary_fields),
};

static void add_kernels(struct tr_report *report, const struct tr_study *study,
                        const struct tr_kernel_summary *summary) {
    struct tr_table *table = TR_TABLE_NEW(report, kernel_columns);
    for (size_t i = 0; i < summary->kernels.count; i++) {
        const struct tr_kernel_total *total = &summary->kernels.items[i];
        const struct tr_tally *tally = &total->row.tally;
        struct tr_str name = tr_text(&study->trace, total->row.name);
        TR_TABLE_ADD(report, table, tr_text_value(name),
                     tr_words_value(tr_work_kind_name(total->row.kind)),
                     tr_share_value(study, tally->time), tr_integer_value(tally->time),
                     tr_count_value(tally->launches), tr_mean_value(tally->time, tally->launches),
                     tr_median_value(&total->row), tr_integer_value(tally->min),
                     tr_integer_value(tally->max), tr_words_value(tr_kernel_source(name)),
                     tr_text_value(tr_group_title(report, total->main_op)),
                     tr_count_value(total->ops), tr_median_value(&total->row));
    }
    tr_report_table(report, &own_fields, "kernel_summary", table);
    tr_report_heading(report, "Kernels");
    tr_report_chart(report, TR_BARS, table, NULL);
}

static void add_short_kernels(struct tr_report *report, const struct tr_study *study,
                              const struct tr_kernel_summary *summary) {
    struct tr_table *ops = tr_group_table(report, study, &summary->short_kernels, "Op"),
                    *bins = TR_TABLE_NEW(report, bin_columns);
    const struct tr_tally *all = &summary->short_kernels.total;
    int64_t width = summary->short_under / TR_SHORT_BINS;
    for (int64_t i = 0; width && i < TR_SHORT_BINS; i++)
        TR_TABLE_ADD(report, bins, tr_integer_value(i * width), tr_integer_value((i + 1) * width),
                     tr_count_value(summary->short_bins[i].launches),
                     tr_integer_value(summary->short_bins[i].time));
    tr_report_field(report, &own_fields, "short_kernels", tr_table_value(ops));
    tr_report_child_sheet(report, "short_kernels", ops, "op", "kernels");
    tr_report_table(report, &own_fields, "short_kernel_histogram", bins);
    tr_report_heading(report, "Short kernels");
    tr_report_note(report, "%s kernel run%s took under %s, with %s of GPU time.",
                   tr_format_count(all->launches).text, tr_plural(all->launches),
                   tr_format_time(summary->short_under).text,
                   tr_format_percent(tr_share_value(study, all->time)).text);
    if (all->launches) {
        tr_report_chart(report, TR_HISTOGRAM, bins, NULL);
        tr_report_rows(report, ops, 10);
    }
}

void tr_view_trace_report(struct tr_report *report, const struct tr_triage *triage,
                          const struct tr_kernel_summary *summary, const struct tr_memory *memory) {
    report->command = tr_report_outline.command;
    tr_report_say(report, TR_TITLE, TR_STR(""), tr_base_name(triage->study->path));
    tr_view_triage_sections(report, triage, NULL);
    add_kernels(report, triage->study, summary);
    add_short_kernels(report, triage->study, summary);
    tr_view_memory_part(report, memory);
}
