/* oneDNN's primitives, and the findings on them. */
#include "parts.h"

enum {
    MOST_LISTED = 20,
    MOST_REFERENCES = 5,
    REORDERS_PERCENT = 10,
    REFERENCE_PERCENT = 1
};

static const struct tr_column tensor_columns[] = {
    {"role", NULL, TR_NAME, "Such as src, wei or dst"},
    {"type", NULL, TR_NAME, "Of its elements"},
    {"layout", NULL, TR_NAME, "oneDNN's tag: its axes from the outermost, then their blocks"},
    {"strides", NULL, TR_NAME, "If it has gaps"},
    {"layout_is_chosen", NULL, TR_FLAG, "Whether the caller left the layout to oneDNN"},
};

static const struct tr_column primitive_columns[] = {
    {"percent", "Share", TR_PERCENT, "Of the time of all primitives"},
    {"time_us", "Time", TR_TIME, "Of all its calls"},
    {"calls", "Calls", TR_COUNTED, "Its lines in the log"},
    {"mean_us", NULL, TR_TIME, "Of one call"},
    {"min_us", "Shortest", TR_TIME, "Its quickest call; the first is often slower"},
    {"kind", "Primitive", TR_NAME, "Such as convolution or reorder"},
    {"engine", NULL, TR_NAME, "cpu or gpu"},
    {"propagation", NULL, TR_NAME, "Forward or backward; null if it has no direction"},
    {NULL, "Pass", TR_NAME, "Forward or backward"},
    {"implementation", "Implementation", TR_NAME, "That oneDNN picked"},
    {"problem", "Shape", TR_NAME, "As oneDNN writes it"},
    {NULL, "Types and layouts", TR_NAME, "Of each tensor"},
    {"tensors", NULL, TR_TABLE, "Its tensors", TR_COLUMNS_OF(tensor_columns)},
    {"attributes", NULL, TR_NAME, "Such as scales and fused ops"},
    {"auxiliary", NULL, TR_NAME, "Such as its algorithm"},
    {"op", "Op", TR_NAME, "That ran it, if --trace tells"},
    {"op_input_dims", NULL, TR_JSON, "That op's recorded shapes"},
    {"benchdnn", NULL, TR_NAME, "The command that runs it alone; null if tracer cannot write one"},
};
const struct tr_columns tr_primitive_columns = TR_COLUMNS(primitive_columns);

static const struct tr_column finding_columns[] = {
    {"code", NULL, TR_WORDS, "reorders or reference_implementation"},
    {"time_us", NULL, TR_TIME, "That it takes"},
    {"percent", NULL, TR_PERCENT, "Of the time of all primitives"},
    {"evidence", NULL, TR_NAME, "What was measured"},
    {"lever", NULL, TR_WORDS, "What usually helps"},
    {"benchdnn", NULL, TR_NAME, "The command that runs its longest primitive alone"},
};
const struct tr_columns tr_primitive_finding_columns = TR_COLUMNS(finding_columns);

struct page {
    struct tr_report *report;
    const struct tr_counters *counters;
    const struct tr_primitive_ranking *ranking;
};

static struct tr_str field_of(struct page page, const struct tr_primitive_total *total,
                              enum tr_primitive_field field) {
    return tr_primitive_text(page.counters, &total->primitive, field);
}

static struct tr_value benchdnn_of(struct page page, const struct tr_primitive_total *total) {
    struct tr_buf line = {0};
    bool is_whole = tr_append_benchdnn(&line, page.counters, &total->primitive);
    struct tr_str text = tr_report_take(page.report, &line);
    return is_whole ? tr_text_value(text) : TR_NULL;
}

/* "f32 abcd, f32 aBcd16b" */
static struct tr_str describe_tensors(struct page page, const struct tr_primitive_total *total) {
    struct tr_buf text = {0};
    struct tr_logged_tensor tensor;
    const char *joint = tr_is_reorder(page.counters, &total->primitive) ? " to " : ", ";
    for (struct tr_str rest = field_of(page, total, TR_PRIMITIVE_TENSORS);
         tr_take_logged_tensor(&rest, &tensor);)
        tr_buf_printf(&text, "%s%.*s %.*s", text.count ? joint : "", TR_STR_ARGS(tensor.type),
                      TR_STR_ARGS(tensor.layout));
    return tr_report_take(page.report, &text);
}

static void add_primitive(struct page page, struct tr_table *table,
                          const struct tr_primitive_total *total) {
    struct tr_table *tensors = TR_TABLE_NEW(page.report, tensor_columns);
    struct tr_logged_tensor tensor;
    for (struct tr_str rest = field_of(page, total, TR_PRIMITIVE_TENSORS);
         tr_take_logged_tensor(&rest, &tensor);)
        TR_TABLE_ADD(page.report, tensors, tr_text_value(tensor.role),
                     tr_optional_text(tensor.type), tr_optional_text(tensor.layout),
                     tr_optional_text(tensor.strides), tr_integer_value(tensor.is_chosen));
    struct tr_str propagation = field_of(page, total, TR_PRIMITIVE_PROPAGATION);
    propagation = tr_str_is(propagation, "undef") ? TR_STR("") : propagation;
    TR_TABLE_ADD(
        page.report, table, tr_percent_value(total->time, page.ranking->time),
        tr_integer_value(total->time), tr_count_value(total->calls),
        tr_mean_value(total->time, total->calls), tr_integer_value(total->shortest),
        tr_text_value(field_of(page, total, TR_PRIMITIVE_KIND)),
        tr_text_value(field_of(page, total, TR_PRIMITIVE_ENGINE)), tr_optional_text(propagation),
        tr_optional_text(tr_str_starts_with(propagation, "forward") ? TR_STR("forward")
                                                                    : propagation),
        tr_text_value(field_of(page, total, TR_PRIMITIVE_IMPLEMENTATION)),
        tr_text_value(field_of(page, total, TR_PRIMITIVE_PROBLEM)),
        tr_text_value(describe_tensors(page, total)), tr_table_value(tensors),
        tr_optional_text(field_of(page, total, TR_PRIMITIVE_ATTRIBUTES)),
        tr_optional_text(field_of(page, total, TR_PRIMITIVE_AUXILIARY)),
        tr_optional_text(tr_counter_text(page.counters, total->op)),
        tr_optional_text(tr_counter_text(page.counters, total->op_dims)), benchdnn_of(page, total));
}

struct finding {
    const char *code, *title, *lever;
    int64_t time;
    struct tr_str evidence;
    const struct tr_primitive_total *longest;
};

static void add_finding(struct page page, struct tr_table *table, struct finding finding) {
    struct tr_report *report = page.report;
    struct tr_value command = benchdnn_of(page, finding.longest);
    TR_TABLE_ADD(report, table, tr_words_value(finding.code), tr_integer_value(finding.time),
                 tr_percent_value(finding.time, page.ranking->time),
                 tr_text_value(finding.evidence), tr_words_value(finding.lever), command);
    if (!table)
        return;
    if (table->row_count == 1)
        tr_report_heading(report, "Findings on primitives");
    tr_report_note(report, "%zu. %s. %s", table->row_count, finding.title, finding.evidence.data);
    tr_report_say(report, TR_BULLET, TR_STR("Lever: "), tr_str_of(finding.lever));
    if (command.present)
        tr_report_say(report, TR_COMMAND, tr_value_text(command), TR_STR(""));
}

static bool takes(struct page page, int64_t time, double percent) {
    return time && 100 * (double)time >= percent * (double)page.ranking->time;
}

static struct finding on_reorders(struct page page, const struct tr_primitive_total *longest) {
    int64_t time = page.ranking->reorder_time;
    return (struct finding){
        "reorders",
        "Tensors are reordered between primitives",
        "Keep tensors in one layout and type from op to op: use channels_last, and pack constant "
        "weights once.",
        time,
        tr_report_printf(page.report,
                         "Reorders take %s, or %s. The longest is of %s, from %s, with %s.",
                         tr_format_time(time).text,
                         tr_format_percent(tr_percent_value(time, page.ranking->time)).text,
                         field_of(page, longest, TR_PRIMITIVE_PROBLEM).data,
                         describe_tensors(page, longest).data, tr_format_time(longest->time).text),
        longest};
}

static struct finding on_reference(struct page page, const struct tr_primitive_total *total) {
    return (struct finding){
        "reference_implementation",
        "A primitive runs on reference code",
        "Change its type, layout or attributes so that tuned code takes it. "
        "ONEDNN_VERBOSE=dispatch says why each other implementation refused.",
        total->time,
        tr_report_printf(page.report, "The %s of %s (%s) uses %s and takes %s, or %s.",
                         field_of(page, total, TR_PRIMITIVE_KIND).data,
                         field_of(page, total, TR_PRIMITIVE_PROBLEM).data,
                         describe_tensors(page, total).data,
                         field_of(page, total, TR_PRIMITIVE_IMPLEMENTATION).data,
                         tr_format_time(total->time).text,
                         tr_format_percent(tr_percent_value(total->time, page.ranking->time)).text),
        total};
}

struct tr_table *tr_view_primitive_findings(struct tr_report *report,
                                            const struct tr_diagnosis *diagnosis) {
    struct page page = {report, &diagnosis->counters, &diagnosis->primitives};
    struct tr_table *table = TR_TABLE_NEW(report, finding_columns);
    bool names_reorders = takes(page, page.ranking->reorder_time, REORDERS_PERCENT);
    for (size_t i = 0, references = 0; i < page.ranking->totals.count; i++) {
        const struct tr_primitive_total *total = &page.ranking->totals.items[i];
        if (names_reorders && tr_is_reorder(page.counters, &total->primitive)) {
            add_finding(page, table, on_reorders(page, total));
            names_reorders = false;
        }
        if (takes(page, total->time, REFERENCE_PERCENT) &&
            tr_is_reference(page.counters, &total->primitive) && references++ < MOST_REFERENCES)
            add_finding(page, table, on_reference(page, total));
    }
    return table;
}

static void explain_join(struct page page) {
    const struct tr_primitive_ranking *ranking = page.ranking;
    tr_report_note(page.report, "%s of %s calls have their op%s.%s",
                   tr_format_count(ranking->joined_runs).text,
                   tr_format_count(page.counters->log.runs.count).text,
                   ranking->join == TR_JOINED_BY_TIME    ? ", by their timestamps"
                   : ranking->join == TR_JOINED_BY_ORDER ? ", inferred from their order"
                                                         : "",
                   ranking->join == TR_JOINED_BY_TIME
                       ? ""
                       : " For all, record the log with ONEDNN_VERBOSE_TIMESTAMP=1, in the run of "
                         "the trace.");
}

struct tr_table *tr_view_primitives(struct tr_report *report, const struct tr_counters_view *view) {
    struct page page = {report, &view->diagnosis->counters, &view->diagnosis->primitives};
    struct tr_table *table = TR_TABLE_NEW(report, primitive_columns);
    size_t count = page.ranking->totals.count;
    for (size_t i = 0; i < count; i++)
        add_primitive(page, table, &page.ranking->totals.items[i]);
    if (!count)
        return table;
    tr_report_heading(report, "oneDNN's primitives");
    tr_report_note(report, "%s calls take %s.", tr_format_count(page.counters->log.runs.count).text,
                   tr_format_time(page.ranking->time).text);
    tr_report_rows(report, table, MOST_LISTED);
    tr_report_note(report, "JSON and CSV hold all %s, each with its benchdnn command.",
                   tr_format_count(count).text);
    if (view->has_trace)
        explain_join(page);
    return table;
}
