/* The verdict of `tracer ranks`, as people read it. */
#include "stragglers.h"
#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"

#include <inttypes.h>

enum {
    MOST_EXPLAINED = 3,
    MOST_LISTED = 16,
    ADVISED_STEPS = 5
};

static struct tr_figure share_of(const struct tr_straggling *found, int64_t time) {
    return tr_format_percent(tr_percent_value(time, found->length));
}

static struct tr_figure per_step(const struct tr_straggling *found, int64_t time) {
    return tr_format_time(time / (int64_t)TR_MAX(found->steps.count, 1));
}

static const char *period(const struct tr_straggling *found) {
    return found->steps.count ? "a step" : "in all";
}

static void say_cause(struct tr_report *report, const struct tr_rank *rank,
                      const struct tr_straggling *found, const struct tr_straggler *one) {
    struct tr_figure extra = per_step(found, TR_MAX(one->explained, 0));
    if (one->cause == TR_MORE_WORK)
        tr_report_note(
            report,
            "It has more work, %s %s: more calls, larger shapes, or more data in ops whose time "
            "depends on it. Balance the batches, sequences, experts or layers.",
            extra.text, period(found));
    else if (one->cause == TR_SLOWER_GPU && one->is_in_copies)
        tr_report_note(report,
                       "Its copies are slower: the same bytes take %s more %s. Check its PCIe "
                       "link, and that it runs on the CPU socket next to its GPU.",
                       extra.text, period(found));
    else if (one->cause == TR_SLOWER_GPU)
        tr_report_note(report,
                       "Its GPU is slower: the same kernels take %.0f%% longer%s. Check its "
                       "clocks, temperature and power limit, and what else runs on it.",
                       100 * one->slowdown,
                       one->has_shapes
                           ? " for their shapes"
                           : " (without record_shapes=True, larger inputs cannot be ruled out)");
    else if (one->cause == TR_LATE_INPUT)
        tr_report_note(report,
                       "It waits for its input: %s more %s in the data loader. Check its shard, "
                       "its storage and its workers.",
                       extra.text, period(found));
    else if (one->explained >= one->cost / 2)
        tr_report_note(report,
                       "Its host is behind: %s for %s more %s. Look for work that only "
                       "this rank does, and check its CPU's load and affinity.",
                       rank->unions.busy.length ? "its GPU idles" : "it is outside the collectives",
                       extra.text, period(found));
    else
        tr_report_note(report, "Neither its GPU work nor its loader explains that, which leaves "
                               "its host. The trace does not show where.");
}

static void explain(struct tr_report *report, const struct tr_rank_set *job,
                    const struct tr_straggling *found, const struct tr_table *table, size_t row) {
    const struct tr_straggler *one = &found->stragglers.items[row];
    int64_t number = job->ranks[one->rank].number;
    if (one->cause == TR_LATE_START) {
        tr_report_note(report,
                       "Rank %" PRId64
                       " reaches the first collective %s after the median rank. Profilers start at "
                       "different times, so that alone is no sign of a slow node.",
                       number, tr_format_time(one->cost).text);
        const struct tr_excess *gap = one->gaps.items;
        if (gap->time - gap->usual > one->cost / 2)
            tr_report_rows(report, tr_cell(report, table, row, "gaps").table, 1);
        return;
    }
    struct tr_str when = one->rounds
                             ? tr_report_printf(report, " in %zu of %zu step%s", one->times_late,
                                                one->rounds, tr_plural(one->rounds))
                             : TR_STR("");
    tr_report_note(report, "Rank %" PRId64 " is late%.*s, and costs the others %s %s (%s).", number,
                   TR_STR_ARGS(when), per_step(found, one->cost).text, period(found),
                   share_of(found, one->cost).text);
    say_cause(report, &job->ranks[one->rank], found, one);
    if (one->cause == TR_MORE_WORK && found->steps.count && found->steps.count < TR_ENOUGH_STEPS)
        tr_report_note(report,
                       "So few steps do not show whether it always has, or only drew the "
                       "larger batches here. Record %d steps or more.",
                       ADVISED_STEPS);
    if (!one->ops.count && !one->gaps.count)
        return;
    if (found->steps.count > 1)
        tr_report_note(report, "Against the median rank, summed over the steps:");
    tr_report_rows(report, tr_cell(report, table, row, one->gaps.count ? "gaps" : "ops").table,
                   SIZE_MAX);
}

static void say_named(struct tr_report *report, const struct tr_rank_set *job,
                      const struct tr_straggling *found, const struct tr_table *table) {
    bool is_once = found->pattern == TR_ONE_LATE_START;
    size_t count = 0;
    struct tr_buf title = {0};
    while (count < found->stragglers.count &&
           (is_once || found->stragglers.items[count].cause != TR_LATE_START))
        count++;
    tr_buf_printf(&title, "%s%s: rank%s", is_once ? "Late start" : "Straggler", tr_plural(count),
                  tr_plural(count));
    for (size_t i = 0; i < count && i <= MOST_LISTED; i++)
        tr_buf_printf(&title, i == MOST_LISTED ? ", ..." : "%s %" PRId64, i ? "," : "",
                      job->ranks[found->stragglers.items[i].rank].number);
    tr_report_say(report, TR_HEADING, tr_report_take(report, &title), TR_STR(""));
    if (found->stragglers.count > MOST_EXPLAINED)
        tr_show_top(report, table, MOST_LISTED, "straggler", "the JSON has all");
    for (size_t i = 0; i < found->stragglers.count && i < MOST_EXPLAINED; i++)
        explain(report, job, found, table, i);
}

static void say_turns(struct tr_report *report, const struct tr_straggling *found) {
    tr_report_heading(report, "Ranks take turns being slow");
    tr_report_note(report,
                   "No one rank is to blame, so replacing a node will not help. Waiting for the "
                   "slowest costs %s %s (%s).",
                   per_step(found, found->saving).text, period(found),
                   share_of(found, found->saving).text);
    tr_report_note(report, "%s",
                   found->rotating_in == TR_SPENT_WORKING
                       ? "Its GPU works for longer than the others', as with uneven sequence "
                         "lengths or experts."
                   : found->rotating_in == TR_SPENT_ON_INPUT
                       ? "It waits for its data loader, as with slow samples or too few workers."
                       : "Its GPU idles while its host is busy, as with garbage collections that "
                         "each rank starts on its own.");
}

static void say_doubt(struct tr_report *report, const struct tr_rank_set *job,
                      const struct tr_straggling *found) {
    int64_t number = job->ranks[found->doubt.rank].number;
    if (found->doubt.kind == TR_WAITS_FOR_MISSING)
        tr_report_note(
            report,
            "The others wait for rank %" PRId64 ", %s %s. But it spends that time in "
            "collectives that no other trace here has, so the slow rank may be one of "
            "its partners in those. Check that their traces are here, and cover the same steps.",
            number, per_step(found, found->doubt.time).text, period(found));
    else
        tr_report_note(
            report,
            "The GPU of rank %" PRId64 " idles for its host or its input %s more %s "
            "than the others'. A pipeline's stage may do so for free while it has "
            "nothing to do, so it is not named. 'tracer triage' on its trace shows the gaps.",
            number, per_step(found, found->doubt.time).text, period(found));
}

static void say_evidence(struct tr_report *report, const struct tr_straggling *found) {
    struct tr_str basis = found->steps.count
                              ? tr_report_printf(report, "%zu step%s", found->steps.count,
                                                 tr_plural(found->steps.count))
                              : tr_report_printf(report, "%zu collective%s without step marks",
                                                 found->collectives, tr_plural(found->collectives));
    if (found->has_enough_evidence)
        tr_report_note(report,
                       "Over %.*s, no rank is late again and again. One that was always %.1f%% "
                       "late would stand out.",
                       TR_STR_ARGS(basis), 100 * found->resolution);
    else if (found->is_spread_steady && found->steps.count >= ADVISED_STEPS)
        tr_report_note(report,
                       "Over %.*s, the ranks differ in the same way each time, and none stands "
                       "apart from the rest. %s Compare their mean steps below.",
                       TR_STR_ARGS(basis),
                       found->is_pipeline ? "A pipeline's stages do so by design."
                                          : "Most of them may be slow.");
    else if (found->steps.count >= ADVISED_STEPS)
        tr_report_note(report,
                       "The ranks vary so much that, over %.*s, one would have to be %.0f%% late "
                       "to stand out. Record more steps.",
                       TR_STR_ARGS(basis), 100 * found->resolution);
    else
        tr_report_note(
            report, "With %.*s, a slow rank cannot be told from noise. Record %d steps or more%s.",
            TR_STR_ARGS(basis), ADVISED_STEPS,
            found->steps.count ? "" : ", and mark each with prof.step() or --step-range");
}

/* A hiccup names no straggler, but it is worth a look. */
static void say_worst_step(struct tr_report *report, const struct tr_rank_set *job,
                           const struct tr_straggling *found) {
    const struct tr_slowest_rank *worst = NULL;
    for (size_t i = found->pattern == TR_ONE_LATE_START; i < found->steps.count; i++) {
        const struct tr_slowest_rank *step = &found->steps.items[i];
        worst = step->stands_out && (!worst || step->lateness > worst->lateness) ? step : worst;
    }
    if (worst)
        tr_report_note(report,
                       "The longest single delay is rank %" PRId64 "'s, by %s in step %" PRId64 ".",
                       job->ranks[worst->rank].number, tr_format_time(worst->lateness).text,
                       worst->step->number);
}

static void say_estimate(struct tr_report *report, const struct tr_rank_set *job,
                         const struct tr_straggling *found) {
    tr_report_note(
        report, "Estimate: without %s, %s would take %s instead of %s%s.",
        found->pattern == TR_ROTATING ? "that waiting"
        : found->stragglers.count > 1 ? "the stragglers"
                                      : "the straggler",
        found->steps.count ? "a step" : "the capture",
        per_step(found, found->length - found->saving).text, per_step(found, found->length).text,
        job->ranks->world_size > (int64_t)job->count ? ", if none of the missing ranks is as late"
                                                     : "");
    if (found->is_pipeline)
        tr_report_note(report, "In a pipeline, cost and estimate are rough: its bubble hides a "
                               "part of some delays, and passes others on to every stage.");
}

static void say_answer(struct tr_report *report, const struct tr_rank_set *job,
                       const struct tr_straggling *found) {
    const struct tr_straggler *first = found->stragglers.items;
    if (found->pattern == TR_ROTATING)
        tr_report_answer(report, "The ranks take turns being slow, so no one node is to blame.");
    else if (found->pattern && found->pattern != TR_ONE_LATE_START)
        tr_report_answer(report, "Rank %" PRId64 " holds the others back by %s %s%s.",
                         job->ranks[first->rank].number, per_step(found, first->cost).text,
                         period(found),
                         found->stragglers.count > 1 ? ", and it is not the only late one" : "");
    else
        tr_report_answer(report, found->has_enough_evidence
                                     ? "No rank holds the others back again and again."
                                     : "There is too little evidence to name a slow rank.");
}

void tr_say_stragglers(struct tr_report *report, const struct tr_rank_set *job,
                       const struct tr_straggling *found, const struct tr_table *stragglers) {
    say_answer(report, job, found);
    if (!found->collectives) {
        tr_report_heading(report, "Too little evidence for a straggler");
        tr_report_note(report, "%s",
                       !job->ranks[job->reference].clock.method
                           ? "The ranks are unaligned, so none is named."
                           : "No collective has waits to compare across ranks; --anchor and --pair "
                             "name what a trace does not mark.");
        return;
    }
    if (found->pattern == TR_ROTATING)
        say_turns(report, found);
    else if (found->pattern)
        say_named(report, job, found, stragglers);
    else
        tr_report_heading(report, found->has_enough_evidence
                                      ? "No straggler"
                                      : "Too little evidence for a straggler");
    if (found->pattern == TR_NO_PATTERN || found->pattern == TR_ONE_LATE_START) {
        if (!found->doubt.kind)
            say_evidence(report, found);
        say_worst_step(report, job, found);
    } else
        say_estimate(report, job, found);
    if (found->doubt.kind)
        say_doubt(report, job, found);
}
