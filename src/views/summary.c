#include "tracer/views/summary.h"

#include "tracer/report/format.h"

static const struct tr_column output_columns[] = {
    {"path", "; ", TR_NAME, "A file that was written"}};
static const struct tr_column code_columns[] = {{"code", " ", TR_WORDS, "A warning's code"}};

static const struct tr_column trace_columns[] = {
    {"path", NULL, TR_NAME, "The file"},
    {"format", NULL, TR_WORDS, "What it was recognized as"},
    {"status", NULL, TR_WORDS, "success, partial, skipped or failure; with --list, found"},
    {"reason", NULL, TR_WORDS, "Why the status is not success"},
    {"outputs", NULL, TR_LIST, "The files that were written for it", TR_COLUMNS_OF(output_columns)},
    {"time_us", NULL, TR_TIME, "Its GPU time"},
    {"launches", NULL, TR_COUNTED, "Its GPU events"},
    {"rank", NULL, TR_NUMBER, "The rank that it records"},
    {"verdict", NULL, TR_WORDS, "That of triage"},
    {"hottest_op", NULL, TR_NAME, "The first row of its ranking"},
    {"warnings", NULL, TR_LIST, "The codes of the warnings in its report",
     TR_COLUMNS_OF(code_columns)},
};

static const struct tr_column paper_columns[] = {
    {NULL, "Status", TR_WORDS, "What became of it"},
    {NULL, "Trace", TR_NAME, "The file"},
    {NULL, "Output", TR_NAME, "The folder of its reports"},
    {NULL, "Reason", TR_NAME, "Why it is no success"},
    {NULL, "Warnings", TR_NAME, "The codes of those in its report"},
};

static const struct tr_column screen_columns[] = {
    {NULL, "Status", TR_WORDS, "What became of it"},
    {NULL, "Trace", TR_NAME, "The file"},
    {NULL, "Page", TR_LINK, "Its report"},
    {NULL, "Workbook", TR_LINK, "Its tables"},
    {NULL, "JSON", TR_LINK, "Its data"},
    {NULL, "GPU time", TR_TIME, "The sum of the durations of its GPU events"},
    {NULL, "Verdict", TR_WORDS, "That of triage"},
    {NULL, "Hottest op, or reason", TR_WORDS,
     "The first row of its ranking, or why it is no success"},
};

static const struct tr_column count_columns[] = {
    {"success", "Success", TR_COUNTED, "Traces whose reports are whole"},
    {"skipped", "Skipped", TR_COUNTED,
     "Files with nothing to analyze, or that tracer does not read"},
    {"partial", "Partial", TR_COUNTED, "Traces that lost events"},
    {"failure", "Failure", TR_COUNTED, "Traces that could not be read, or lack an output"},
};

static const struct tr_column fields[] = {
    {"traces", NULL, TR_TABLE, "What became of each", TR_COLUMNS_OF(trace_columns)},
    {"runs", NULL, TR_TABLE, "What became of the report on the ranks of each run",
     TR_COLUMNS_OF(trace_columns)},
    {"ranks", NULL, TR_RECORD, "The first of runs", TR_COLUMNS_OF(trace_columns)},
    {"counts", NULL, TR_RECORD, "The traces by status", TR_COLUMNS_OF(count_columns)},
};
const struct tr_columns tr_summary_fields = TR_COLUMNS(fields);

static struct tr_value link_to(const struct tr_summary_view *view, const struct tr_outcome *outcome,
                               const char *suffix) {
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        if (tr_str_ends_with(tr_str_of(outcome->outputs.items[i]), suffix))
            return tr_words_value(outcome->outputs.items[i] + strlen(view->folder));
    }
    return TR_NULL;
}

static void add_row(struct tr_report *report, struct tr_table *table,
                    const struct tr_outcome *outcome, bool found) {
    struct tr_table *outputs = TR_TABLE_NEW(report, output_columns),
                    *codes = TR_TABLE_NEW(report, code_columns);
    for (size_t i = 0; i < outcome->outputs.count; i++)
        TR_TABLE_ADD(report, outputs, tr_words_value(outcome->outputs.items[i]));
    for (struct tr_str rest = outcome->warnings; rest.size;) {
        struct tr_value code = tr_text_value(tr_str_take(&rest, ' '));
        TR_TABLE_ADD(report, codes, code);
    }
    TR_TABLE_ADD(report, table, tr_words_value(outcome->path), tr_words_value(outcome->format),
                 tr_words_value(found ? "found" : tr_status_name(outcome->status)),
                 tr_optional_text(outcome->reason), tr_table_value(outputs), outcome->time,
                 outcome->launches, outcome->rank, tr_words_value(outcome->verdict),
                 tr_optional_text(outcome->hottest_op), tr_table_value(codes));
}

static void show_row(struct tr_report *report, struct tr_table *paper, struct tr_table *screen,
                     const struct tr_summary_view *view, const struct tr_outcome *outcome,
                     bool found) {
    static const char *const words[] = {[TR_SUCCESS] = "SUCCESS",
                                        [TR_SKIPPED] = "SKIPPED",
                                        [TR_PARTIAL] = "PARTIAL",
                                        [TR_FAILURE] = "FAILURE"};
    struct tr_value status = tr_words_value(found ? "FOUND" : words[outcome->status]),
                    path = tr_words_value(outcome->path), folder = TR_NULL;
    if (outcome->outputs.count)
        folder = tr_text_value(tr_folder_of(outcome->outputs.items[0]));
    TR_TABLE_ADD(report, paper, status, path, folder, tr_optional_text(outcome->reason),
                 tr_optional_text(outcome->warnings));
    TR_TABLE_ADD(report, screen, status, path, link_to(view, outcome, ".html"),
                 link_to(view, outcome, ".xlsx"), link_to(view, outcome, ".json"), outcome->time,
                 tr_words_value(outcome->verdict),
                 tr_optional_text(outcome->reason.size ? outcome->reason : outcome->hottest_op));
}

static void judge(struct tr_report *report, const uint64_t *counts, size_t traces) {
    report->status = counts[TR_FAILURE]   ? TR_FAILURE
                     : counts[TR_PARTIAL] ? TR_PARTIAL
                     : counts[TR_SUCCESS] ? TR_SUCCESS
                                          : TR_SKIPPED;
    if (report->status == TR_SKIPPED)
        report->reason =
            traces ? TR_STR("every trace was skipped") : TR_STR("no supported trace was found");
    else if (report->status != TR_SUCCESS)
        report->reason = tr_report_printf(report, "%s of %s trace%s %s",
                                          tr_format_count(counts[report->status]).text,
                                          tr_format_count(traces).text, tr_plural(traces),
                                          report->status == TR_FAILURE ? "failed" : "lost events");
}

void tr_view_summary(struct tr_report *report, const struct tr_summary_view *view) {
    struct tr_table *table = TR_TABLE_NEW(report, trace_columns),
                    *paper = TR_TABLE_NEW(report, paper_columns),
                    *screen = TR_TABLE_NEW(report, screen_columns);
    uint64_t counts[TR_FAILURE + 1] = {0};
    size_t traces = 0;
    for (const struct tr_outcome *outcome = view->outcomes; outcome < view->outcomes + view->count;
         outcome++) {

        bool found = !view->folder && outcome->status == TR_SUCCESS;
        counts[outcome->status]++;
        traces += outcome->is_trace;
        add_row(report, table, outcome, found);
        show_row(report, paper, screen, view, outcome, found);
    }
    struct tr_table *record =
        TR_RECORD_NEW(report, count_columns, tr_count_value(counts[0]), tr_count_value(counts[1]),
                      tr_count_value(counts[2]), tr_count_value(counts[3]));
    report->command = "report";
    judge(report, counts, traces);
    struct tr_table *runs = TR_TABLE_NEW(report, trace_columns),
                    *ranks = view->runs ? TR_TABLE_NEW(report, trace_columns) : NULL;
    for (size_t i = 0; i < view->runs; i++) {
        const struct tr_outcome *run = &view->outcomes[view->count + i];
        add_row(report, runs, run, false);
        if (!i)
            add_row(report, ranks, run, false);
        if (traces)
            show_row(report, paper, screen, view, run, false);
        if (run->status == TR_FAILURE && report->status != TR_FAILURE) {
            report->status = TR_FAILURE;
            report->reason = TR_STR("the report on all ranks failed");
        }
    }
    tr_report_field(report, &tr_summary_fields, "runs", tr_table_value(runs));
    tr_report_field(report, &tr_summary_fields, "ranks", tr_table_value(ranks));
    tr_report_field(report, &tr_summary_fields, "counts",
                    tr_table_value(view->folder ? record : NULL));
    tr_report_table(report, &tr_summary_fields, "traces", table);
    tr_report_say(report, TR_TITLE, TR_STR("tracer report"), TR_STR(""));
    for (int medium = TR_ON_PAPER; medium <= TR_ON_SCREEN && table && table->row_count; medium++) {
        report->place.only = (enum tr_medium)medium;
        if (medium == TR_ON_SCREEN && view->folder)
            tr_report_facts(report, record);
        tr_report_rows(report, medium == TR_ON_PAPER ? paper : screen, SIZE_MAX);
    }
    report->place.only = TR_ON_PAPER;
    if (view->folder) {
        tr_report_heading(
            report, tr_report_printf(report, "%s succeeded, %s partial, %s skipped, %s failed",
                                     tr_format_count(counts[TR_SUCCESS]).text,
                                     tr_format_count(counts[TR_PARTIAL]).text,
                                     tr_format_count(counts[TR_SKIPPED]).text,
                                     tr_format_count(counts[TR_FAILURE]).text)
                        .data);
        tr_report_say(report, TR_NOTE, TR_STR("Index: "),
                      tr_report_printf(report, "%sindex.html", view->folder));
    }
    report->place.only = TR_ANYWHERE;
    if (!traces)
        tr_report_say(report, TR_ALERT, TR_STR("No supported trace was found."), TR_STR(""));
}

void tr_outcome_free(struct tr_outcome *outcome) {
    free((void *)outcome->outputs.items);
    tr_arena_free(&outcome->arena);
}
