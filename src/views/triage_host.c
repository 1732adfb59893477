/* The sections of `triage` on what the steps waited for: the critical path, syncs and compilation.
 */
#include "triage_parts.h"

#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"

enum {
    TOP_PATH_ROWS = 8,
    TOP_SYNCS = 5
};

static const struct tr_column path_row_columns[] = {
    {"percent", "Share", TR_PERCENT, "Of the path"},
    {"time_us", "Time", TR_TIME, "On the path"},
    {"kind", "Where", TR_WORDS, "gpu, host, or gap: launched work that has not started"},
    {"name", "Op", TR_NAME,
     "The op; else the kernel, call or range. Null for gaps and for untraced code"},
};

static const struct tr_column path_columns[] = {
    {"time_us", NULL, TR_TIME, "Its length, which is wall time"},
    {"gpu_us", NULL, TR_TIME, "The GPU work on it"},
    {"host_us", NULL, TR_TIME, "The host's time on it"},
    {"gap_us", NULL, TR_TIME, "The time from a piece of work's release to its start"},
    {"inferred_links", NULL, TR_COUNTED,
     "Waits on it that are inferred from times, since no event records them"},
    {"ops", NULL, TR_TABLE, "Its time by op", TR_COLUMNS_OF(path_row_columns)},
};

static const struct tr_column sync_columns[] = {
    {"kind", NULL, TR_WORDS,
     "item, pageable_copy, blocking_copy, free, op, explicit or full_queue"},
    {"count", "Count", TR_COUNTED, "The calls that waited"},
    {"wait_us", "Host waits", TR_TIME, "The time that they waited"},
    {"idle_after_us", "GPU idle after", TR_TIME,
     "From each wait's end to the device's next work, if none was queued"},
    {"cost_us", "Cost", TR_TIME,
     "The part of that which the host would otherwise have been ahead by"},
    {NULL, "Why", TR_WORDS, "Who asked"},
    {"name", "In", TR_NAME, "The op, or else the call"},
};

static const struct tr_column compile_columns[] = {
    {"compiled_us", NULL, TR_TIME, "GPU time under compiled regions, or in Inductor's kernels"},
    {"eager_us", NULL, TR_TIME, "All other GPU time"},
    {"regions", NULL, TR_COUNTED, "The distinct compiled regions that ran"},
    {"graph_breaks", NULL, TR_COUNTED,
     "Those that ran inside another, as the rest of a function does after a graph break"},
    {"compilations", NULL, TR_COUNTED, "Compilations in the steps"},
    {"compiling_us", NULL, TR_TIME, "The host's time in them"},
    {"graph_builds", NULL, TR_COUNTED, "Graphs that were instantiated in the steps"},
    {"building_us", NULL, TR_TIME, "The host's time in that"},
};

static const struct tr_column fields[] = {
    {"critical_path", NULL, TR_RECORD, "What made the steps as long as they were, summed over them",
     TR_COLUMNS_OF(path_columns)},
    {"syncs", NULL, TR_TABLE, "The host's waits for the GPU, by who asked",
     TR_COLUMNS_OF(sync_columns)},
    {"compile", NULL, TR_RECORD, "What torch.compile and graph builds did",
     TR_COLUMNS_OF(compile_columns)},
};

const struct tr_columns tr_host_side_fields = TR_COLUMNS(fields);

struct path_row {
    int64_t time;
    const char *kind;
    struct tr_str name;
};

static int most_time_first(const void *a, const void *b, void *unused) {
    const struct path_row *x = a, *y = b;
    (void)unused;
    int order = x->time != y->time ? TR_ORDER(y->time, x->time) : strcmp(x->kind, y->kind);
    return order ? order : tr_str_compare(x->name, y->name);
}

static struct tr_table *path_rows(struct tr_report *report, const struct tr_triage *triage,
                                  struct tr_table *shown) {
    const struct tr_trace *trace = &triage->study->trace;
    int64_t *const *times = triage->path.times, gaps = triage->path.kinds[TR_PATH_GAP];
    struct tr_table *table = TR_TABLE_NEW(report, path_row_columns);
    TR_VEC(struct path_row) rows = {0};
    bool done = !gaps || TR_PUSH(&rows, ((struct path_row){gaps, "gap", TR_STR("")}));
    for (uint32_t name = 0; done && name < tr_pool_size(&trace->strings); name++) {
        int64_t on_gpu = times[TR_PATH_OP][name] + times[TR_PATH_KERNEL][name],
                on_host = times[TR_PATH_HOST][name];
        done =
            (!on_gpu || TR_PUSH(&rows, ((struct path_row){on_gpu, "gpu", tr_text(trace, name)}))) &&
            (!on_host ||
             TR_PUSH(&rows, ((struct path_row){on_host, "host", tr_text(trace, name)})));
    }
    report->failed |= !done;
    TR_SORT_ITEMS(rows, most_time_first, NULL);
    for (size_t i = 0; i < rows.count; i++) {
        const struct path_row *row = &rows.items[i];
        struct tr_values figures =
            TR_VALUES(tr_percent_value(row->time, triage->wall.total), tr_integer_value(row->time),
                      tr_words_value(row->kind));
        struct tr_str stand_in = strcmp(row->kind, "gap") == 0
                                     ? TR_STR("(launched, and not yet started)")
                                     : TR_STR("(Python or untraced)");
        tr_table_add_joined(report, table, figures, TR_VALUES(tr_optional_text(row->name)));
        tr_table_add_joined(report, shown, figures,
                            TR_VALUES(tr_text_value(row->name.size ? row->name : stand_in)));
    }
    free(rows.items);
    return table;
}

static void add_path(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_critical_path *path = &triage->path;
    int64_t total = triage->wall.total,
            on_gpu = tr_capped_sum(path->kinds[TR_PATH_OP], path->kinds[TR_PATH_KERNEL]);
    struct tr_table *shown = TR_TABLE_NEW(report, path_row_columns),
                    *rows = path_rows(report, triage, shown);
    tr_report_field(
        report, &tr_host_side_fields, "critical_path",
        tr_table_value(TR_RECORD_NEW(
            report, path_columns, tr_integer_value(total), tr_integer_value(on_gpu),
            tr_integer_value(path->kinds[TR_PATH_HOST]), tr_integer_value(path->kinds[TR_PATH_GAP]),
            tr_count_value(path->guessed_links), tr_table_value(rows))));
    tr_report_sheet(report, "critical_path", rows);
    if (!total)
        return;
    const struct tr_judgement *judgement = &triage->judgement;
    double waiting_for_host = (double)judgement->limits[TR_LIMIT_HOST] +
                              (double)judgement->limits[TR_LIMIT_INPUT] +
                              (double)judgement->long_gaps;
    tr_report_heading(report, "Critical path");
    tr_report_note(
        report,
        "%s of it is GPU work, and %s is on the host. Only what lies on it can shorten a step.",
        tr_format_percent(tr_percent_value(on_gpu, total)).text,
        tr_format_percent(tr_percent_value(path->kinds[TR_PATH_HOST], total)).text);
    if (triage->wall.causes[TR_CAUSE_NO_REQUESTS])
        tr_report_note(report,
                       "The host's part includes %s in which the server waits for requests.",
                       tr_format_time(triage->wall.causes[TR_CAUSE_NO_REQUESTS]).text);
    else if (waiting_for_host < 0.4 * (double)total &&
             (double)path->kinds[TR_PATH_HOST] > 0.8 * (double)total)
        tr_report_note(
            report,
            "The GPU waits for the host far less than that, but no recorded wait ties the host "
            "to it. If the trace lacks sync calls, or the host waits for "
            "requests, the path overstates the host.");
    if (path->guessed_links)
        tr_report_note(report, "%s wait%s on it %s inferred from times.",
                       tr_format_count(path->guessed_links).text, tr_plural(path->guessed_links),
                       path->guessed_links == 1 ? "is" : "are");
    tr_show_top(report, shown, TOP_PATH_ROWS, "row", "the JSON has all");
}

static void add_syncs(struct tr_report *report, const struct tr_triage *triage) {
    static const char *const reasons[TR_SYNC_KINDS] = {"reads a value, as .item() does",
                                                       "pageable copy",
                                                       "blocking copy",
                                                       "frees memory",
                                                       "the op needs a result",
                                                       "explicit sync",
                                                       "the launch queue is full"};
    struct tr_table *table = TR_TABLE_NEW(report, sync_columns);
    for (size_t i = 0; i < triage->syncs.count; i++) {
        const struct tr_sync *sync = &triage->syncs.items[i];
        TR_TABLE_ADD(report, table, tr_words_value(tr_sync_kind_name(sync->kind)),
                     tr_count_value(sync->count), tr_integer_value(sync->waited),
                     tr_integer_value(sync->idle_after), tr_integer_value(sync->cost),
                     tr_words_value(reasons[sync->kind]),
                     tr_optional_text(tr_text(&triage->study->trace, sync->name)));
    }
    tr_report_table(report, &tr_host_side_fields, "syncs", table);
    if (!triage->syncs.count)
        return;
    tr_report_heading(report, TR_SYNCS_HEADING);
    tr_report_caption(report, "The calls in which the host waited for the GPU, by who asked. Cost "
                              "is the GPU's idle time that the wait caused.");
    tr_show_top(report, table, TOP_SYNCS, "row", "the JSON has all");
}

static void add_compilation(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_compilation *found = &triage->compilation;
    tr_report_field(report, &tr_host_side_fields, "compile",
                    tr_table_value(TR_RECORD_NEW(
                        report, compile_columns, tr_integer_value(found->compiled),
                        tr_integer_value(found->eager), tr_count_value(found->regions),
                        tr_count_value(found->graph_breaks), tr_count_value(found->compilations),
                        tr_integer_value(found->compiling), tr_count_value(found->graph_builds),
                        tr_integer_value(found->building))));
    if (!found->compiled && !found->compilations && !found->graph_builds)
        return;
    tr_report_heading(report, "Compilation");
    tr_report_note(report, "%s of GPU time is compiled (%s), and %s is eager.",
                   tr_format_percent(tr_share_value(triage->study, found->compiled)).text,
                   tr_format_time(found->compiled).text, tr_format_time(found->eager).text);
    if (found->regions)
        tr_report_note(report, "%s compiled region%s ran, %s after a graph break.",
                       tr_format_count(found->regions).text, tr_plural(found->regions),
                       found->graph_breaks ? tr_format_count(found->graph_breaks).text : "none");
    if (found->compilations)
        tr_report_note(report, "The host spent %s in %s compilation%s.",
                       tr_format_time(found->compiling).text,
                       tr_format_count(found->compilations).text, tr_plural(found->compilations));
    if (found->graph_builds)
        tr_report_note(report, "The host spent %s instantiating %s graph%s.",
                       tr_format_time(found->building).text,
                       tr_format_count(found->graph_builds).text, tr_plural(found->graph_builds));
}

void tr_view_host_side(struct tr_report *report, const struct tr_triage *triage) {
    add_path(report, triage);
    add_syncs(report, triage);
    add_compilation(report, triage);
}
