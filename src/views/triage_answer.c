/* What `triage` opens with: the step, what limits it, and where its wall time goes. */
#include "triage_parts.h"

#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"

static const struct tr_column cause_columns[] = {
    {"cause", NULL, TR_WORDS, "Why the time was spent so"},
    {"percent", "Share", TR_PERCENT, "Of wall time"},
    {"time_us", "Time", TR_TIME, "Summed over the steps and the devices"},
    {"per_step_us", "Each step", TR_TIME, "That over the number of steps"},
    {NULL, "The GPU", TR_WORDS, "What it does, or what it waits for"},
};

const struct tr_columns tr_cause_columns = TR_COLUMNS(cause_columns);

static const struct tr_column spread_columns[] = {
    {"steps", NULL, TR_COUNTED,
     "The complete steps of all devices, or all steps if none is complete"},
    {"mean_us", NULL, TR_TIME, "Their mean wall time"},
    {"median_us", NULL, TR_TIME, "Their median"},
    {"min_us", NULL, TR_TIME, "The shortest"},
    {"max_us", NULL, TR_TIME, "The longest"},
    {"stddev_us", NULL, TR_TIME, "The standard deviation of the sample; null for one step"},
};

static const struct tr_column basis_columns[] = {
    {"busy_percent", NULL, TR_PERCENT, "Busy time over wall time without what is set aside"},
    {"long_gap_us", NULL, TR_TIME, "Set aside as a single long gap"},
    {"unrecorded_us", NULL, TR_TIME, "Set aside as work that was not recorded"},
    {"kernel_bound_percent", NULL, TR_PERCENT, "The threshold"},
    {"host_bound_percent", NULL, TR_PERCENT, "The threshold"},
    {"profiler_us", NULL, TR_TIME, "Set aside as the profiler's own pauses"},
    {"no_requests_us", NULL, TR_TIME, "Set aside as a server's waits for requests"},
    {"is_thin", NULL, TR_FLAG, "It rests on fewer than 20 GPU events"},
};

static const struct tr_column fields[] = {
    {"verdict", NULL, TR_WORDS, "host_bound, kernel_bound or mixed"},
    {"verdict_basis", NULL, TR_RECORD, "The measurement and thresholds behind it",
     TR_COLUMNS_OF(basis_columns)},
    {"limit", NULL, TR_WORDS, "compute, communication, copy, input, host or device_gaps"},
    {"wall_us", NULL, TR_TIME,
     "The time of the steps, or else of the span, summed over the devices"},
    {"breakdown", NULL, TR_TABLE, "Wall time by cause, the largest first",
     TR_COLUMNS_OF(cause_columns)},
    {"step_time", NULL, TR_RECORD, "The length of a step; null without steps",
     TR_COLUMNS_OF(spread_columns)},
};

const struct tr_columns tr_answer_fields = TR_COLUMNS(fields);

static const struct {
    const char *title, *doing;
} cause_words[TR_CAUSES] = {
    {"compute", "computes"},
    {"communication", "only communicates"},
    {"copies", "only copies"},
    {"data loading", "waits for the data loader"},
    {"the allocator", "waits while the host allocates or frees memory"},
    {"compilation", "waits while the host compiles or builds a graph"},
    {"Python or untraced code", "waits for Python or untraced code"},
    {"op dispatch", "waits for op dispatch"},
    {"launch calls", "waits for launch calls"},
    {"a sync", "waits while the host is in a sync"},
    {"gaps between launched kernels", "idles though its next work is launched"},
    {"the profiler's pauses", "waits in the profiler's own pauses"},
    {"an unknown cause", "idles before work whose launch was not recorded"},
    {"unrecorded work", "may run work that was not recorded"},
    {"a wait for another GPU", "idles while the host waits for another GPU"},
    {"a wait for requests", "idles while the server waits for requests"},
    {"communication on the host", "idles while the host waits for gloo"},
};

const char *tr_cause_title(enum tr_cause cause) {
    return cause_words[cause].title;
}

struct tr_table *tr_cause_table(struct tr_report *report, const int64_t *causes, int64_t total,
                                size_t steps) {
    struct tr_table *table = TR_TABLE_NEW(report, cause_columns);
    unsigned order[TR_CAUSES];
    for (unsigned cause = 0; cause < TR_CAUSES; cause++) {
        unsigned at = cause;
        for (; at && causes[order[at - 1]] < causes[cause]; at--)
            order[at] = order[at - 1];
        order[at] = cause;
    }
    for (const unsigned *cause = order; cause < order + TR_CAUSES && causes[*cause]; cause++)
        TR_TABLE_ADD(report, table, tr_words_value(tr_cause_name((enum tr_cause) * cause)),
                     tr_percent_value(causes[*cause], total), tr_integer_value(causes[*cause]),
                     tr_mean_value(causes[*cause], steps),
                     tr_words_value(cause_words[*cause].doing));
    return table;
}

static size_t count_steps(const struct tr_wall_time *wall) {
    size_t steps = 0;
    for (size_t i = 0; i < wall->tiles.count; i++)
        steps += wall->tiles.items[i].step != TR_NONE;
    return steps == wall->tiles.count ? steps : 0;
}

/* A start-up or a checkpoint can decide a verdict that the other steps do not share. */
static void show_outliers(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_wall_time *wall = &triage->wall;
    double busy = 0, total = 0;
    for (const struct tr_tile *tile = wall->tiles.items;
         tile < wall->tiles.items + wall->tiles.count; tile++) {
        if (tile->is_outlier)
            continue;
        total += (double)(tr_step_length(tile) - tile->causes[TR_CAUSE_OTHER_DEVICE]);
        busy += (double)(tile->causes[TR_CAUSE_COMPUTE] + tile->causes[TR_CAUSE_COMMUNICATION] +
                         tile->causes[TR_CAUSE_COPY]);
    }
    if (wall->steps.outliers && total > 0)
        tr_report_note(report,
                       "%zu step%s out. In the others the GPU is busy for %.2f%% of the time; "
                       "--step judges them alone.",
                       wall->steps.outliers, wall->steps.outliers == 1 ? " stands" : "s stand",
                       100 * busy / total);
}

static void show_step(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_wall_time *wall = &triage->wall;
    const struct tr_step_spread *steps = &wall->steps;
    const char *on_devices =
        wall->devices.count > 1
            ? tr_report_printf(report, " on %zu devices", wall->devices.count).data
            : "";
    if (steps->lengths.count > 1)
        tr_report_note(report,
                       "A step takes %s, as the mean of %zu%s. The median is %s, and they range "
                       "from %s to %s.",
                       tr_format_time(steps->lengths.mean).text, steps->lengths.count, on_devices,
                       tr_format_time(steps->lengths.median).text,
                       tr_format_time(steps->lengths.least).text,
                       tr_format_time(steps->lengths.most).text);
    else if (steps->lengths.count)
        tr_report_note(report, "The one step takes %s.", tr_format_time(steps->lengths.mean).text);
    else if (!steps->fragments)
        tr_report_note(report,
                       "No step is marked, so wall time is the span of the GPU's work: %s%s.",
                       tr_format_time(wall->total).text, on_devices);
    if (steps->fragments)
        tr_report_note(report,
                       "The filter cuts %zu step%s short, so only that part counts as wall time, "
                       "and not as a step's length.",
                       steps->fragments, tr_plural(steps->fragments));
    if (triage->study->selection.stream || triage->study->selection.annotation ||
        (triage->study->selection.phase && steps->fragments))
        tr_report_note(
            report,
            "The breakdown is of the whole device, with the work that the filter leaves out.");
    if (steps->incomplete)
        tr_report_note(report, "%zu step%s incomplete, since the trace lacks some of the work%s.",
                       steps->incomplete, steps->incomplete == 1 ? " is" : "s are",
                       steps->incomplete < wall->tiles.count
                           ? "; those figures leave it out"
                           : ". So all that follows rests on a fragment");
    show_outliers(report, triage);
    if (wall->unmarked_repeats)
        tr_report_note(report,
                       "The work seems to repeat %zu times. To mark steps, give torch.profiler a "
                       "schedule, and call prof.step() after each; or put a range around each, and "
                       "name it with --step-range.",
                       wall->unmarked_repeats);
}

/* So little work is rarely a whole step, and one slow call can decide its verdict. */
static bool is_thin(const struct tr_triage *triage) {
    enum {
        FEWEST_EVENTS = 20
    };
    return triage->schedule.all->order.count < FEWEST_EVENTS;
}

static void show_limit(struct tr_report *report, const struct tr_triage *triage) {
    static const char *const limits[TR_LIMITS] = {
        NULL,
        "compute",
        "communication that nothing overlaps",
        "copies that nothing overlaps",
        "input: the GPU waits for the data loader",
        "the host: the GPU waits for it",
        "gaps on the device: it idles though its work is launched"};
    const struct tr_judgement *judgement = &triage->judgement;
    int64_t unknown = judgement->counted[TR_CAUSE_UNKNOWN];
    if (unknown > judgement->judged / 5)
        tr_report_note(report,
                       "The limit is uncertain: the trace does not show why the GPU idles for %s "
                       "of the time. In the rest it is %s.",
                       tr_format_percent(tr_percent_value(unknown, judgement->judged)).text,
                       judgement->limit ? limits[judgement->limit] : "unknown");
    else
        tr_report_note(report, "The limit is %s, with %s of the time%s.", limits[judgement->limit],
                       tr_format_percent(
                           tr_percent_value(judgement->limits[judgement->limit], judgement->judged))
                           .text,
                       judgement->judged < triage->wall.total ? " that is not set aside below"
                                                              : "");
    if (is_thin(triage))
        tr_report_note(report,
                       "The evidence is thin: only %zu GPU event%s. Record several whole steps "
                       "before you act on it.",
                       triage->schedule.all->order.count,
                       tr_plural(triage->schedule.all->order.count));
}

/* For a reader who has never seen tracer. */
static void show_answer(struct tr_report *report, const struct tr_triage *triage) {
    static const char *const limits[TR_LIMITS] = {
        "something that the trace does not show",
        "its kernels: the GPU computes",
        "communication: the GPU does nothing else",
        "copies: the GPU does nothing else",
        "its input: the GPU waits for the data loader",
        "the host: the GPU waits",
        "gaps between kernels: the GPU idles with work launched"};
    const struct tr_judgement *judgement = &triage->judgement;
    int64_t unknown = judgement->counted[TR_CAUSE_UNKNOWN];
    if (unknown > judgement->judged / 5 || !judgement->limit)
        tr_report_answer(report,
                         "What limits this run is uncertain: the trace does not show why the GPU "
                         "idles for %s of the time.",
                         tr_format_percent(tr_percent_value(unknown, judgement->judged)).text);
    else
        tr_report_answer(
            report, "%s %s for %s of the time%s.",
            judgement->verdict == TR_MIXED ? "No one thing limits this run. Look first at"
                                           : "This run is limited by",
            limits[judgement->limit],
            tr_format_percent(
                tr_percent_value(judgement->limits[judgement->limit], judgement->judged))
                .text,
            judgement->judged < triage->wall.total ? " that is not set aside below" : "");
    if (is_thin(triage))
        tr_report_answer(
            report, "The evidence is thin, so record several whole steps before you act on it.");
    struct tr_table *bar = tr_cause_bars_new(report);
    size_t steps = count_steps(&triage->wall);
    tr_add_cause_bar(report, bar, steps > 1 ? TR_STR("The mean step") : TR_STR("Wall time"),
                     triage->wall.causes, TR_MAX(steps, 1));
    tr_report_chart(report, TR_STACKED, bar, NULL);
}

static void show_basis(struct tr_report *report, const struct tr_triage *triage) {
    const struct tr_judgement *judgement = &triage->judgement;
    const struct tr_triage_options *options = &triage->options;
    const struct {
        int64_t time;
        const char *words;
    } set_aside[] = {
        {judgement->long_gaps, "one long gap"},
        {judgement->counted[TR_CAUSE_PROFILER], "the profiler's pauses"},
        {judgement->counted[TR_CAUSE_OTHER_DEVICE], "the host's waits for another GPU"},
        {judgement->counted[TR_CAUSE_NO_REQUESTS],
         "the server's waits for requests, which are no part of a step's length"},
        {judgement->counted[TR_CAUSE_UNRECORDED], "gaps in which launched work was not recorded"}};
    tr_report_note(report,
                   "The GPU is busy for %.2f%% of the time. Kernel-bound needs %g%% and the limit "
                   "compute; host-bound, under %g%% and the limit host or input.",
                   judgement->busy_percent, options->kernel_bound, options->host_bound);
    for (size_t i = 0; i < TR_COUNT(set_aside); i++) {
        if (set_aside[i].time)
            tr_report_note(report, "The verdict and the limit set aside %s for %s.",
                           tr_format_time(set_aside[i].time).text, set_aside[i].words);
    }
    if (judgement->replays_missing)
        tr_report_note(
            report,
            "Some graph replays have no recorded work, so the model is never called host-bound.");
}

/* People see the causes from this share on. */
static size_t rows_to_show(const struct tr_wall_time *wall) {
    size_t rows = 0;
    for (size_t cause = 0; cause < TR_CAUSES; cause++)
        rows += wall->causes[cause] && wall->causes[cause] >= wall->total / 200;
    return rows;
}

struct tr_table *tr_view_answer(struct tr_report *report, const struct tr_triage *triage) {
    static const char *const titles[] = {NULL, "Verdict: host-bound", "Verdict: kernel-bound",
                                         "Verdict: mixed"};
    const struct tr_judgement *judgement = &triage->judgement;
    const struct tr_wall_time *wall = &triage->wall;
    const struct tr_step_spread *steps = &wall->steps;
    struct tr_table *breakdown =
        tr_cause_table(report, wall->causes, wall->total, count_steps(wall));
    const struct tr_table *basis = TR_RECORD_NEW(
        report, basis_columns,
        judgement->verdict ? tr_real_value(judgement->busy_percent) : TR_NULL,
        tr_integer_value(judgement->long_gaps),
        tr_integer_value(judgement->counted[TR_CAUSE_UNRECORDED]),
        tr_real_value(triage->options.kernel_bound), tr_real_value(triage->options.host_bound),
        tr_integer_value(judgement->counted[TR_CAUSE_PROFILER]),
        tr_integer_value(judgement->counted[TR_CAUSE_NO_REQUESTS]),
        tr_count_value(is_thin(triage)));
    const struct tr_table *spread =
        !steps->lengths.count
            ? NULL
            : TR_RECORD_NEW(
                  report, spread_columns, tr_count_value(steps->lengths.count),
                  tr_integer_value(steps->lengths.mean), tr_integer_value(steps->lengths.median),
                  tr_integer_value(steps->lengths.least), tr_integer_value(steps->lengths.most),
                  steps->lengths.count > 1 ? tr_integer_value(steps->lengths.deviation) : TR_NULL);
    tr_report_field(report, &tr_answer_fields, "verdict",
                    tr_words_value(tr_verdict_name(judgement->verdict)));
    tr_report_field(report, &tr_answer_fields, "verdict_basis", tr_table_value(basis));
    tr_report_field(report, &tr_answer_fields, "limit",
                    tr_words_value(tr_limit_name(judgement->limit)));
    tr_report_field(report, &tr_answer_fields, "wall_us", tr_integer_value(wall->total));
    tr_report_field(report, &tr_answer_fields, "breakdown", tr_table_value(breakdown));
    tr_report_field(report, &tr_answer_fields, "step_time", tr_table_value(spread));
    if (!judgement->verdict)
        return breakdown;
    tr_report_heading(report, titles[judgement->verdict]);
    show_answer(report, triage);
    show_step(report, triage);
    report->place.only = TR_ON_PAPER;
    show_limit(report, triage);
    tr_show_top(report, breakdown, rows_to_show(wall), "cause", "each is under 0.5%");
    report->place.only = TR_ANYWHERE;
    show_basis(report, triage);
    return breakdown;
}
