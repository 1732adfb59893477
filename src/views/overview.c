#include "tracer/views/overview.h"

#include "tracer/analysis/host_events.h"
#include "tracer/analysis/steady.h"
#include "tracer/base/sort.h"
#include "tracer/report/format.h"

enum {
    MOST_CATEGORIES = 12
};

static const struct tr_column device_columns[] = {{"name", ", ", TR_NAME, "The device's name"}};

static const struct tr_column source_columns[] = {
    {"path", NULL, TR_NAME, "The file, as it was given"},
    {"format", NULL, TR_WORDS, "Such as kineto, jax or rocprofv3"},
    {"events", NULL, TR_COUNTED, "Events read, of any kind"},
    {"rank", NULL, TR_NUMBER, "The rank that the trace records"},
    {"devices", NULL, TR_LIST, "The distinct names of the devices that ran work",
     TR_COLUMNS_OF(device_columns)},
    {"is_chrome_json", NULL, TR_FLAG, "Whether it is Chrome trace JSON, whose events merge copies"},
    {"has_framework_ops", NULL, TR_FLAG,
     "Whether its ops are a framework's, and not marker ranges or stand-ins for kernels"},
};

static const struct tr_column total_columns[] = {
    {"launches", NULL, TR_COUNTED, "GPU events: kernels, copies and memsets"},
    {"time_us", NULL, TR_TIME, "The sum of their durations"},
};

static const struct tr_column header_columns[] = {
    {NULL, "File", TR_NAME, "The trace"},
    {NULL, "Device", TR_WORDS, "The devices that ran work"},
    {NULL, "Rank", TR_NUMBER, "The rank that the trace records"},
    {NULL, "Events read", TR_COUNTED, "Events of any kind"},
    {NULL, "GPU time", TR_TIME, "The sum of the durations of all GPU events"},
    {NULL, "Attributed", TR_WORDS, "The GPU events that found their op"},
    {NULL, "Filter", TR_NAME, "The filters that were given"},
    {NULL, "Steady", TR_WORDS, "The steps that --steady kept and left out"},
    {NULL, "Filtered out", TR_WORDS, "The GPU work that they left out"},
    {NULL, "Capture", TR_WORDS, "The replayed GPU events that matched the capture"},
};

static const struct tr_column selection_columns[] = {
    {"op", NULL, TR_NAME, "The op that --op chose"},
    {"step", NULL, TR_NAME, "--step, as given"},
    {"annotation", NULL, TR_NAME, "--annotation, as given"},
    {"device", NULL, TR_NAME, "--device, as given"},
    {"stream", NULL, TR_NAME, "--stream, as given"},
    {"window", NULL, TR_NAME, "--window, as given"},
    {"capture", NULL, TR_NAME, "--capture, as given"},
    {"phase", NULL, TR_NAME, "--phase, as given"},
    {"steady", NULL, TR_FLAG, "True with --steady"},
};
const struct tr_columns tr_selection_columns = TR_COLUMNS(selection_columns);

static const struct tr_column steady_columns[] = {
    {"pid", NULL, TR_NUMBER, "The process"},
    {"first_step", NULL, TR_NUMBER, "The first step that is kept"},
    {"last_step", NULL, TR_NUMBER, "The last"},
    {"warm_up_steps", NULL, TR_COUNTED, "The steps before those"},
    {"drain_steps", NULL, TR_COUNTED, "The steps after them"},
};

static const struct tr_column replay_columns[] = {
    {"launches", NULL, TR_COUNTED, "GPU events that graph launches replayed"},
    {"time_us", NULL, TR_TIME, "The sum of their durations"},
    {"matched_launches", NULL, TR_COUNTED, "Those that matched the capture"},
    {"matched_us", NULL, TR_TIME, "The sum of their durations"},
    {"matched_percent", NULL, TR_PERCENT, "Their share of the replayed time"},
};

static const struct tr_column fields[] = {
    {"sources", NULL, TR_TABLE, "The traces read", TR_COLUMNS_OF(source_columns)},
    {"step_count", NULL, TR_COUNTED, "The steps that launched this work"},
    {"total", NULL, TR_RECORD, "All GPU work", TR_COLUMNS_OF(total_columns)},
    {"attributed", NULL, TR_RECORD, "The GPU work that found its op", TR_COLUMNS_OF(total_columns)},
    {"selection", NULL, TR_RECORD, "What was asked for", &tr_selection_columns},
    {"filtered_out", NULL, TR_RECORD, "The GPU work that filters left out",
     TR_COLUMNS_OF(total_columns)},
    {"steady", NULL, TR_TABLE, "What --steady kept of a single trace",
     TR_COLUMNS_OF(steady_columns)},
    {"replays", NULL, TR_RECORD, "The GPU work of graph replays", TR_COLUMNS_OF(replay_columns)},
};
const struct tr_columns tr_overview_fields = TR_COLUMNS(fields);

/* Of the processes from `first` up to `end`. */
static struct tr_table *device_names(struct tr_report *report, const struct tr_study *study,
                                     uint32_t first, uint32_t end) {
    struct tr_table *names = TR_TABLE_NEW(report, device_columns);
    size_t i = 0;
    TR_BISECT(i, study->devices.count, study->devices.items[i].process < first);
    for (; names && i < study->devices.count && study->devices.items[i].process < end; i++) {
        struct tr_str name = tr_trace_device_name(&study->trace, study->devices.items[i]);
        bool listed = !name.size;
        for (size_t row = 0; !listed && row < names->row_count; row++)
            listed |= tr_str_equal(name, tr_value_text(names->cells[row]));
        if (!listed)
            TR_TABLE_ADD(report, names, tr_text_value(name));
    }
    return names;
}

struct tr_str tr_name_gpu(struct tr_report *report, const struct tr_trace *trace,
                          struct tr_gpu gpu) {
    struct tr_str process = tr_text(trace, tr_trace_process(trace, gpu.process).name);
    struct tr_buf text = {0};
    if (gpu.number < 0)
        tr_buf_putc(&text, '?');
    else
        tr_buf_printf(&text, "%d", gpu.number);
    if (process.size)
        tr_buf_printf(&text, " of %.*s", TR_STR_ARGS(process));
    return tr_report_take(report, &text);
}

/* "GPU 0: NVIDIA H100", for each device that ran work. */
static struct tr_str describe_devices(struct tr_report *report, const struct tr_study *study) {
    struct tr_buf text = {0};
    for (size_t i = 0; i < study->devices.count; i++) {
        struct tr_gpu gpu = study->devices.items[i];
        struct tr_str name = tr_trace_device_name(&study->trace, gpu);
        bool last = i + 1 == study->devices.count;
        tr_buf_puts(&text, "GPU ");
        tr_buf_append(&text, tr_name_gpu(report, &study->trace, gpu));
        if (last ||
            !tr_str_equal(name, tr_trace_device_name(&study->trace, study->devices.items[i + 1])))
            tr_buf_printf(&text, ": %s%s", name.size ? name.data : "name not recorded",
                          last ? "" : "; ");
        else
            tr_buf_puts(&text, ", ");
    }
    return tr_report_take(report, &text);
}

static int most_events_first(const void *context, uint32_t a, uint32_t b) {
    const struct tr_trace *trace = context;
    const struct tr_category *x = &trace->categories.items[a], *y = &trace->categories.items[b];
    return x->events != y->events
               ? TR_ORDER(y->events, x->events)
               : tr_str_compare(tr_text(trace, x->name), tr_text(trace, y->name));
}

/* States what was seen, and guesses at no cause. */
static struct tr_str why_skipped(struct tr_report *report, const struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    size_t count = trace->categories.count;
    uint32_t *order = tr_sorted_indexes(count, most_events_first, trace);
    struct tr_buf text = {.failed = !order};
    /* A sum does not know how well its terms were understood. */
    tr_buf_printf(&text, "%s among %s event%s",
                  trace->has_unread_spans || study->sum
                      ? "tracer recognized no kernels, copies or memsets"
                      : "no GPU work (kernels, copies or memsets)",
                  tr_format_count(trace->events).text, tr_plural(trace->events));
    if (trace->counter_ranges)
        tr_buf_puts(&text, ", as the profiler measured counters instead of timing kernels");
    else if (trace->has_unread_spans)
        tr_buf_puts(&text, ", but some that it does not understand may be a GPU's");
    if (trace->unread_rows) {
        tr_buf_puts(&text, "; it passed over spans on the rows ");
        tr_buf_append(&text, tr_text(trace, trace->unread_rows));
    }
    for (size_t i = 0; order && i < count && i < MOST_CATEGORIES; i++) {
        const struct tr_category *category = &trace->categories.items[order[i]];
        tr_buf_puts(&text, i                         ? ", "
                           : trace->has_unread_spans ? "; the events' categories are "
                                                     : "; their categories are ");
        tr_buf_append(&text, category->name ? tr_text(trace, category->name) : TR_STR("none"));
        tr_buf_printf(&text, " (%s)", tr_format_count(category->events).text);
    }
    if (count > MOST_CATEGORIES)
        tr_buf_printf(&text, " and %zu more", count - MOST_CATEGORIES);
    uint64_t others = trace->events;
    for (size_t i = 0; i < count; i++)
        others -= trace->categories.items[i].events;
    if (count && others)
        tr_buf_printf(&text, ", beside metadata and flows (%s)", tr_format_count(others).text);
    if (tr_has_host_time(trace))
        tr_buf_puts(&text, "; 'tracer host' shows where the CPU's time went");
    free(order);
    return tr_report_take(report, &text);
}

static struct tr_value tally_record(struct tr_report *report, const struct tr_tally *tally) {
    return tr_table_value(TR_RECORD_NEW(report, total_columns, tr_count_value(tally->launches),
                                        tr_integer_value(tally->time)));
}

static struct tr_value rank_value(const struct tr_trace *trace) {
    return trace->has_rank ? tr_integer_value(trace->rank) : TR_NULL;
}

static struct tr_value sum_text(const struct tr_study *study, uint32_t id) {
    return tr_optional_text(tr_text(&study->trace, id));
}

static void add_terms(struct tr_report *report, struct tr_table *sources,
                      const struct tr_study *study) {
    for (size_t i = 0; i < study->sum->sources.count; i++) {
        const struct tr_source_row *source = &study->sum->sources.items[i];
        struct tr_table *names = TR_TABLE_NEW(report, device_columns);
        for (struct tr_str rest = tr_text(&study->trace, source->devices); rest.size;) {
            struct tr_value name = tr_text_value(tr_str_take(&rest, *TR_JOINT));
            TR_TABLE_ADD(report, names, name);
        }
        TR_TABLE_ADD(report, sources, sum_text(study, source->path),
                     sum_text(study, source->format), tr_count_value(source->events),
                     tr_known_value(source->rank), tr_table_value(names),
                     tr_integer_value(source->traits.is_chrome_json),
                     tr_integer_value(source->traits.has_framework_ops));
    }
}

static void add_joined_files(struct tr_report *report, struct tr_table *sources,
                             const struct tr_study *study) {
    for (size_t i = 0; i < study->files.count; i++) {
        const struct tr_joined_file *file = &study->files.items[i];
        TR_TABLE_ADD(
            report, sources, tr_words_value(file->path), tr_words_value(file->format),
            tr_count_value(file->events), tr_known_value(file->rank),
            tr_table_value(device_names(report, study, file->first_process, file->end_process)),
            tr_integer_value(file->traits.is_chrome_json),
            tr_integer_value(file->traits.has_framework_ops));
    }
}

struct tr_value tr_describe_files(struct tr_report *report, const struct tr_study *study) {
    if (study->files.count)
        return tr_text_value(tr_report_printf(report, "%s and %s more", study->files.items[0].path,
                                              tr_format_count(study->files.count - 1).text));
    if (!study->sum || !study->sum->sources.count)
        return tr_words_value(study->path);
    size_t more = study->sum->sources.count - 1;
    struct tr_value first = sum_text(study, study->sum->sources.items[0].path);
    return more ? tr_text_value(tr_report_printf(report, "%.*s and %s more", (int)first.size,
                                                 first.text ? first.text : "",
                                                 tr_format_count(more).text))
                : first;
}

static struct tr_str describe_summed_devices(struct tr_report *report,
                                             const struct tr_study *study) {
    struct tr_pool seen = {0};
    struct tr_buf text = {0};
    for (size_t i = 0; i < study->sum->sources.count; i++) {
        for (struct tr_str rest = tr_text(&study->trace, study->sum->sources.items[i].devices);
             rest.size;)
            tr_pool_intern(&seen, tr_str_take(&rest, *TR_JOINT));
    }
    for (uint32_t id = 1; id < tr_pool_size(&seen); id++)
        tr_buf_printf(&text, "%s%s", id > 1 ? "; " : "", tr_pool_text(&seen, id).data);
    text.failed |= seen.failed;
    tr_pool_free(&seen);
    return tr_report_take(report, &text);
}

void tr_view_source(struct tr_report *report, const struct tr_study *study) {
    const struct tr_trace *trace = &study->trace;
    struct tr_table *sources = TR_TABLE_NEW(report, source_columns);
    if (study->sum)
        add_terms(report, sources, study);
    else if (study->files.count)
        add_joined_files(report, sources, study);
    else if (trace->format)
        TR_TABLE_ADD(report, sources, tr_words_value(study->path), tr_words_value(trace->format),
                     tr_count_value(trace->events), rank_value(trace),
                     tr_table_value(device_names(report, study, 0, TR_NONE)),
                     tr_integer_value(trace->traits.is_chrome_json),
                     tr_integer_value(trace->traits.has_framework_ops));
    if (trace->partial) {
        report->status = TR_PARTIAL;
        report->reason = tr_str_of(trace->warnings.items[0].message);
    } else if (!study->ranking.total.launches && study->filtered_out.launches) {
        report->status = TR_SKIPPED;
        report->reason = TR_STR("no GPU work passes all the filters");
    } else if (!study->ranking.total.launches) {
        report->status = TR_SKIPPED;
        report->reason = trace->format || study->sum
                             ? why_skipped(report, study)
                             : TR_STR("the folder holds no trace that tracer reads; pass "
                                      "the file that export_chrome_trace() wrote");
    }
    tr_report_warn(report, &trace->warnings);
    tr_report_warn(report, &study->health);
    tr_report_field(report, &tr_overview_fields, "sources", tr_table_value(sources));
    tr_report_field(report, &tr_overview_fields, "total",
                    tally_record(report, &study->ranking.total));
    tr_report_field(report, &tr_overview_fields, "step_count", tr_count_value(study->step_count));
    tr_report_field(report, &tr_overview_fields, "attributed",
                    tally_record(report, &study->ranking.attributed));
}

struct tr_table *tr_selection_record(struct tr_report *report, const struct tr_value *values) {
    struct tr_value own[TR_SELECTIONS];
    memcpy(own, values, sizeof own);
    own[TR_SELECTED_STEADY] = values[TR_SELECTED_STEADY].present ? tr_integer_value(true) : TR_NULL;
    return tr_record_new(report, selection_columns, TR_COUNT(selection_columns), own,
                         TR_SELECTIONS);
}

struct tr_table *tr_record_of_selection(struct tr_report *report, const struct tr_selection *given,
                                        struct tr_value op) {
    struct tr_value values[TR_SELECTIONS] = {op};
    for (size_t i = TR_SELECTED_STEP; i < TR_SELECTIONS; i++)
        values[i] = tr_words_value(given->all[i]);
    return tr_selection_record(report, values);
}

static struct tr_table *steady_table(struct tr_report *report, const struct tr_study *study) {
    struct tr_table *table = TR_TABLE_NEW(report, steady_columns);
    const struct tr_step *steps = study->steps.items;
    for (size_t i = 0; i < study->steady.count; i++) {
        const struct tr_steady *steady = &study->steady.items[i];
        TR_TABLE_ADD(report, table, tr_integer_value(steps[steady->from].pid),
                     tr_integer_value(steps[steady->from].number),
                     tr_integer_value(steps[steady->to - 1].number),
                     tr_count_value(steady->from - steady->first),
                     tr_count_value(steady->end - steady->to));
    }
    return table;
}

static struct tr_value describe_steady(struct tr_report *report, const struct tr_study *study) {
    struct tr_buf text = {0};
    tr_describe_steady(study, &text);
    return tr_optional_text(tr_report_take(report, &text));
}

void tr_view_selection(struct tr_report *report, const struct tr_study *study, struct tr_value op) {
    const struct tr_tally *replayed = &study->replayed;
    tr_report_field(report, &tr_overview_fields, "selection",
                    tr_table_value(tr_record_of_selection(report, &study->selection, op)));
    tr_report_field(report, &tr_overview_fields, "steady",
                    tr_table_value(steady_table(report, study)));
    tr_report_field(report, &tr_overview_fields, "filtered_out",
                    tally_record(report, &study->filtered_out));
    tr_report_field(
        report, &tr_overview_fields, "replays",
        tr_table_value(TR_RECORD_NEW(report, replay_columns, tr_count_value(replayed->launches),
                                     tr_integer_value(replayed->time),
                                     tr_count_value(replayed->inferred_launches),
                                     tr_integer_value(replayed->inferred_time),
                                     tr_percent_value(replayed->inferred_time, replayed->time))));
}

struct tr_value tr_describe_filter(struct tr_report *report, const struct tr_selection *given) {
    struct tr_buf text = {0};
    for (size_t i = TR_SELECTED_STEP; i < TR_SELECTIONS; i++) {
        if (!given->all[i] || i == TR_SELECTED_CAPTURE)
            continue;
        tr_buf_printf(&text, "%s--%s", text.count ? " " : "", tr_selected_key(i));
        if (i != TR_SELECTED_STEADY)
            tr_buf_printf(&text, " %s", given->all[i]);
    }
    return tr_optional_text(tr_report_take(report, &text));
}

static struct tr_value describe_filtered_out(struct tr_report *report,
                                             const struct tr_study *study) {
    const struct tr_tally *out = &study->filtered_out;
    if (!study->left_out && !out->launches)
        return TR_NULL;
    return tr_text_value(tr_report_printf(
        report, "%s in %s GPU event%s (%s of the trace's GPU time)", tr_format_time(out->time).text,
        tr_format_count(out->launches).text, tr_plural(out->launches),
        tr_format_percent(
            tr_percent_value(out->time, TR_MIN(out->time, INT64_MAX - study->ranking.total.time) +
                                            study->ranking.total.time))
            .text));
}

static struct tr_value describe_capture(struct tr_report *report, const struct tr_study *study) {
    const struct tr_tally *replayed = &study->replayed;
    if (!study->selection.capture || !replayed->launches)
        return TR_NULL;
    return tr_text_value(tr_report_printf(
        report, "%s of %s replayed GPU events matched (%s of their time)",
        tr_format_count(replayed->inferred_launches).text, tr_format_count(replayed->launches).text,
        tr_format_percent(tr_percent_value(replayed->inferred_time, replayed->time)).text));
}

void tr_view_status(struct tr_report *report) {
    struct tr_buf text = {0};
    if (report->status == TR_SUCCESS)
        return;
    tr_buf_puts(&text, report->status == TR_PARTIAL   ? "PARTIAL: "
                       : report->status == TR_FAILURE ? "FAILURE: "
                                                      : "SKIPPED: ");
    tr_buf_append(&text, report->reason);
    tr_buf_puts(&text, report->status == TR_PARTIAL ? ". Only whole events are counted." : ".");
    tr_report_say(report, TR_ALERT, tr_report_take(report, &text), TR_STR(""));
}

void tr_view_replay_hint(struct tr_report *report, const struct tr_study *study) {
    if (study->replayed.launches && !study->selection.capture)
        tr_report_note(
            report,
            "%s of GPU time is graph replays; --capture PATH gives their kernels ops and shapes.",
            tr_format_percent(tr_percent_value(study->replayed.time, study->ranking.total.time))
                .text);
}

void tr_view_header(struct tr_report *report, const struct tr_study *study) {
    const struct tr_ranking *ranking = &study->ranking;
    struct tr_value time = TR_NULL, attributed = TR_NULL;
    if (ranking->total.launches)
        time = tr_integer_value(ranking->total.time);
    if (ranking->total.launches && !study->trace.traits.has_framework_ops) {
        attributed = tr_text_value(tr_report_printf(
            report, "no ops are recorded, so %s GPU events are ranked by %s",
            tr_format_count(ranking->total.launches).text,
            study->trace.annotations.count ? "marker range, or else by kernel" : "kernel"));
    } else if (ranking->total.launches) {
        attributed = tr_text_value(tr_report_printf(
            report, "%s of %s GPU events found their op (%s of GPU time)",
            tr_format_count(ranking->attributed.launches).text,
            tr_format_count(ranking->total.launches).text,
            tr_format_percent(tr_percent_value(ranking->attributed.time, ranking->total.time))
                .text));
    }
    tr_report_facts(
        report, TR_RECORD_NEW(report, header_columns, tr_describe_files(report, study),
                              tr_optional_text(study->sum ? describe_summed_devices(report, study)
                                                          : describe_devices(report, study)),
                              rank_value(&study->trace), tr_count_value(study->trace.events), time,
                              attributed, tr_describe_filter(report, &study->selection),
                              describe_steady(report, study), describe_filtered_out(report, study),
                              describe_capture(report, study)));
}
