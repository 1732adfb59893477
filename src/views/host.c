#include "host_tables.h"
#include "tracer/report/format.h"
#include "tracer/views/overview.h"
#include "tracer/views/work_tables.h"

enum {
    TOP_FEW = 3,
    MOST_THREADS = 8
};

static const struct tr_column sum_columns[] = {
    {"calls", NULL, TR_COUNTED, "Ops, annotations, and runtime and driver calls"},
    {"self_us", NULL, TR_TIME, "The sum of their self times"},
    {"wait_us", NULL, TR_TIME, "The part of that spent waiting for a GPU"},
};

static const struct tr_column fields[] = {
    {"host", NULL, TR_RECORD, "All host events that pass the filters", TR_COLUMNS_OF(sum_columns)},
    {"host_filtered_out", NULL, TR_RECORD, "The host events that filters left out",
     TR_COLUMNS_OF(sum_columns)},
    {"ops", NULL, TR_TABLE, "Each name, by falling self time", &tr_host_op_columns},
    {"threads", NULL, TR_TABLE, "Each thread, the busiest first", &tr_host_thread_columns},
    {"functions", NULL, TR_TABLE,
     "With --stacks, the Python functions of the threads that have ops, by falling self time",
     &tr_host_function_columns, .is_optional = true},
    {"background_functions", NULL, TR_TABLE, "Those of the other threads",
     &tr_host_function_columns, .is_optional = true},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_host_outline = {
    .command = "host",
    .always = TR_FIELD_GROUPS(&tr_overview_fields, &own_fields),
};

static const struct tr_column header_columns[] = {
    {NULL, "File", TR_NAME, "The trace"},
    {NULL, "Events read", TR_COUNTED, "Events of any kind"},
    {NULL, "Host time", TR_WORDS, "The sum of all self times, over all threads"},
    {NULL, "In ops", TR_WORDS, "The self time of ops"},
    {NULL, "In annotations", TR_WORDS, "The self time of annotations, which is mostly Python"},
    {NULL, "In runtime calls", TR_WORDS,
     "The self time of runtime and driver calls, less their waits"},
    {NULL, "Waiting for GPU", TR_WORDS, "The time in calls that waited for a device"},
    {NULL, "Filter", TR_NAME, "The filters that were given"},
    {NULL, "Filtered out", TR_WORDS, "The host events that they left out"},
};

static struct tr_value sum_record(struct tr_report *report, const struct tr_host_times *sum) {
    return tr_table_value(TR_RECORD_NEW(report, sum_columns, tr_count_value(sum->calls),
                                        tr_integer_value(sum->self),
                                        tr_integer_value(sum->self_wait)));
}

/* Rounding makes events cross by a little, which is not worth a word. */
static void warn_of_crossing(struct tr_report *report, const struct tr_host_times *whole) {
    int64_t excess = whole->self - whole->total;
    report->failed |= !tr_warn(&report->warnings, "events_cross", excess > whole->total / 100,
                               "host events overlap without nesting, so their self times add up to "
                               "%s more than they cover",
                               tr_format_time(excess).text);
}

/* It is skipped for lack of host events, and GPU work does not matter. Nor do warnings about it. */
static void add_source(struct tr_report *report, const struct tr_host_time *time) {
    struct tr_study study = *time->study;
    study.health = (tr_warnings){0};
    tr_view_source(report, &study);
    warn_of_crossing(report, &time->unfiltered.times);
    if (study.trace.partial || !study.trace.format)
        return;
    bool has_rows = time->ops.count || time->functions.count || time->background_functions.count;
    report->status = has_rows ? TR_SUCCESS : TR_SKIPPED;
    if (has_rows)
        report->reason = (struct tr_str){0};
    else if (time->filtered_out.calls)
        report->reason = TR_STR("no host event passes all the filters");
    else
        report->reason = tr_report_printf(
            report, "no time in ops, annotations or runtime calls among %s event%s",
            tr_format_count(study.trace.events).text, tr_plural(study.trace.events));
}

static struct tr_value describe_sum(struct tr_report *report, const struct tr_host_times *sum) {
    return sum->calls ? tr_text_value(tr_report_printf(
                            report, "%s in %s event%s", tr_format_time(sum->self).text,
                            tr_format_count(sum->calls).text, tr_plural(sum->calls)))
                      : TR_NULL;
}

static struct tr_value describe_part(struct tr_report *report, const struct tr_host_time *time,
                                     int64_t part) {
    return part > 0 ? tr_text_value(tr_report_printf(
                          report, "%s (%s)", tr_format_time(part).text,
                          tr_format_percent(tr_percent_value(part, time->all.self)).text))
                    : TR_NULL;
}

static int64_t work_of(const struct tr_host_time *time, enum tr_host_kind kind) {
    return TR_MAX(time->by_kind[kind].self - time->by_kind[kind].self_wait, 0);
}

static void show_header(struct tr_report *report, const struct tr_host_time *time) {
    const struct tr_study *study = time->study;
    tr_report_say(report, TR_TITLE, TR_STR("tracer host"), TR_STR(""));
    tr_report_facts(
        report, TR_RECORD_NEW(report, header_columns, tr_describe_files(report, study),
                              tr_count_value(study->trace.events), describe_sum(report, &time->all),
                              describe_part(report, time, work_of(time, TR_KIND_OP)),
                              describe_part(report, time, work_of(time, TR_KIND_ANNOTATION)),
                              describe_part(report, time,
                                            tr_capped_sum(work_of(time, TR_KIND_RUNTIME),
                                                          work_of(time, TR_KIND_DRIVER))),
                              describe_part(report, time, time->all.self_wait),
                              tr_describe_filter(report, &study->selection),
                              describe_sum(report, &time->filtered_out)));
    tr_view_status(report);
}

/* A screen has every row, and paper has `folded`. */
static void show_ranking(struct tr_report *report, const char *heading,
                         const struct tr_table *whole, const struct tr_table *folded) {
    tr_report_heading(report, heading);
    tr_report_caption(
        report, "Self is a row's time less that of the calls inside it, and the share is of that.");
    tr_report_chart(report, TR_BARS, whole, NULL);
    report->place.only = TR_ON_PAPER;
    tr_report_rows(report, folded, SIZE_MAX);
    report->place.only = TR_ANYWHERE;
}

static bool is_shown(const struct tr_host_view *view, int64_t self) {
    return 100 * (double)self >= view->threshold * (double)view->time->all.self;
}

static void show_threads(struct tr_report *report, const struct tr_host_view *view,
                         const struct tr_table *threads) {
    tr_report_heading(report, "Host time by thread");
    tr_report_chart(report, TR_BARS, threads, NULL);
    report->place.only = TR_ON_PAPER;
    tr_show_top(report, threads, view->chosen ? SIZE_MAX : MOST_THREADS, "thread",
                "the JSON has all");
    for (size_t i = 0; !view->chosen && i < TR_MIN(threads->row_count, (size_t)MOST_THREADS) &&
                       is_shown(view, view->time->threads.items[i].times.self);
         i++) {
        tr_report_say(report, TR_SUBHEADING, TR_STR("Thread "),
                      tr_value_text(tr_cell(report, threads, i, "thread")));
        tr_show_top(report, tr_cell(report, threads, i, "ops").table, TOP_FEW, "name",
                    "the JSON has all");
    }
    report->place.only = TR_ANYWHERE;
}

static void show_shapes(struct tr_report *report, const struct tr_host_view *view,
                        struct tr_host_slice rows, const struct tr_table *ops) {
    report->place.only = view->chosen ? TR_ANYWHERE : TR_ON_PAPER;
    for (size_t i = 0; i < rows.count && (view->chosen || is_shown(view, rows.items[i].times.self));
         i++) {
        if (!tr_host_op_has_shapes(view->time, rows.items[i].name))
            continue;
        tr_report_say(report, TR_HEADING, TR_STR("Shapes of "),
                      tr_value_text(tr_cell(report, ops, i, "name")));
        tr_show_top(report, tr_cell(report, ops, i, "variants").table,
                    view->chosen ? SIZE_MAX : TOP_FEW, "variant", "--op shows all");
    }
    report->place.only = TR_ANYWHERE;
}

static void add_functions(struct tr_report *report, const struct tr_host_view *view) {
    const struct tr_host_time *time = view->time;
    if (!view->stacks) {
        tr_report_field(report, &own_fields, "functions", TR_NULL);
        tr_report_field(report, &own_fields, "background_functions", TR_NULL);
        return;
    }
    const struct tr_table *functions = tr_host_function_table(report, time, &time->functions, 0);
    const struct tr_table *background =
        tr_host_function_table(report, time, &time->background_functions, 0);
    tr_report_table(report, &own_fields, "functions", functions);
    tr_report_table(report, &own_fields, "background_functions", background);
    if (time->functions.count)
        show_ranking(report, "Python functions", functions,
                     tr_host_function_table(report, time, &time->functions, view->threshold));
    if (time->background_functions.count) {
        tr_report_heading(report, "Python functions on threads without ops");
        tr_show_top(report, background, TOP_FEW, "function", "the JSON has all");
    }
}

static void show_hints(struct tr_report *report, const struct tr_host_view *view) {
    const struct tr_host_time *time = view->time;
    bool has_frames = tr_records_python(&time->study->trace), has_shapes = false;
    for (size_t i = 0; !has_shapes && i < time->ops.count; i++)
        has_shapes = tr_host_op_has_shapes(time, time->ops.items[i].name);
    if (time->by_shapes.count && !has_shapes)
        tr_report_note(report,
                       "No shapes were recorded; profile with record_shapes=True to get them.");
    if (view->stacks && !has_frames && time->ops.count)
        tr_report_note(report,
                       "No Python frames were recorded; profile with with_stack=True to get them.");
    else if (!view->stacks && has_frames)
        tr_report_note(report, "The trace has Python frames; --stacks ranks the functions.");
}

void tr_view_host(struct tr_report *report, const struct tr_host_view *view) {
    const struct tr_host_time *time = view->time;
    const struct tr_host_row *chosen = view->chosen;
    struct tr_host_slice rows = {chosen ? chosen : time->ops.items, chosen ? 1 : time->ops.count};
    const struct tr_table *ops = tr_host_op_table(report, time, rows, 0),
                          *threads = tr_host_thread_table(report, time, chosen);

    report->command = tr_host_outline.command;
    add_source(report, time);
    tr_view_selection(report, time->study,
                      chosen ? tr_text_value(tr_text(&time->study->trace, chosen->name)) : TR_NULL);
    tr_report_field(report, &own_fields, "host", sum_record(report, &time->all));
    tr_report_field(report, &own_fields, "host_filtered_out",
                    sum_record(report, &time->filtered_out));
    if (report->failed)
        return;
    tr_report_table(report, &own_fields, "ops", ops);
    tr_report_child_sheet(report, "variants", ops, "op", "variants");
    tr_report_table(report, &own_fields, "threads", threads);
    tr_report_child_sheet(report, "thread_ops", threads, "thread", "ops");

    show_header(report, time);
    if (rows.count && !chosen)
        tr_report_say(
            report, TR_ANSWER,
            tr_report_printf(
                report, "The largest part of the host's time, %s, is spent in ",
                tr_format_percent(tr_percent_value(rows.items->times.self, time->all.self)).text),
            tr_text(&time->study->trace, rows.items->name));
    if (rows.count)
        show_ranking(report, "Host time by name", ops,
                     chosen ? ops : tr_host_op_table(report, time, rows, view->threshold));
    show_hints(report, view);
    add_functions(report, view);
    if (time->threads.count > 1)
        show_threads(report, view, threads);
    show_shapes(report, view, rows, ops);
}
