/* Why a device idles. */
#include "rules.h"

#include "tracer/analysis/host_names.h"

static struct tr_finding on_cause(const struct tr_triage *triage, enum tr_finding_code code,
                                  enum tr_cause cause, enum tr_lever lever) {
    return (struct tr_finding){code, lever, triage->judgement.counted[cause],
                               tr_text(&triage->study->trace, triage->wall.culprits[cause]),
                               .cause = cause};
}

/* The steps in which the cause takes a hundredth of their time, on the device that has most. */
static uint64_t steps_with(const struct tr_triage *triage, enum tr_cause cause) {
    uint64_t most = 0, count = 0;
    for (size_t i = 0; i < triage->wall.tiles.count; i++) {
        const struct tr_tile *tile = &triage->wall.tiles.items[i];
        count = i && tile->device == tile[-1].device ? count : 0;
        count += tile->step != TR_NONE && tile->causes[cause] > (tile->end - tile->start) / 100;
        most = TR_MAX(most, count);
    }
    return most;
}

/* One step of several waits, as the first of an epoch does while the workers start. */
static bool is_start_up(const struct tr_triage *triage) {
    return triage->wall.devices.count && triage->wall.devices.items->count >= 3 &&
           steps_with(triage, TR_CAUSE_DATA_LOADING) == 1;
}

struct tr_finding tr_rule_data_loading(const struct tr_triage *triage) {
    struct tr_finding finding =
        on_cause(triage, TR_FOUND_DATA_LOADING, TR_CAUSE_DATA_LOADING, TR_ADD_WORKERS);
    if (tr_str_find(finding.subject, "MultiProcessing"))
        finding.lever = is_start_up(triage) ? TR_KEEP_WORKERS : TR_FEED_WORKERS;
    return finding;
}

struct tr_finding tr_rule_allocator(const struct tr_triage *triage) {
    uint64_t steps = steps_with(triage, TR_CAUSE_ALLOCATOR);
    struct tr_finding finding = on_cause(triage, TR_FOUND_ALLOCATOR, TR_CAUSE_ALLOCATOR,
                                         steps > 1 ? TR_KEEP_MEMORY : TR_WARM_UP);
    finding.count = steps;
    return finding;
}

struct tr_finding tr_rule_compilation(const struct tr_triage *triage) {
    const struct tr_compilation *compilation = &triage->compilation;
    uint64_t steps = steps_with(triage, TR_CAUSE_COMPILATION);
    struct tr_finding finding =
        on_cause(triage, TR_FOUND_COMPILATION, TR_CAUSE_COMPILATION,
                 steps > 1 && compilation->compilations ? TR_STOP_RECOMPILING : TR_WARM_UP);
    finding.count = steps;
    if (compilation->graph_builds && compilation->building >= compilation->compiling / 2) {
        finding.code = TR_FOUND_GRAPH_BUILD;
        finding.lever = steps > 1 ? TR_REUSE_GRAPH : TR_WARM_UP;
    }
    return finding;
}

static int64_t host_work(const struct tr_triage *triage) {
    const int64_t *counted = triage->judgement.counted;
    return tr_capped_sum(tr_capped_sum(counted[TR_CAUSE_PYTHON], counted[TR_CAUSE_DISPATCH]),
                         counted[TR_CAUSE_LAUNCH]);
}

/* The idle time after waits, which a host that had run ahead would have hidden. In a long gap the
 * host's work is a finding too. */
static int64_t cost_of_syncs(const struct tr_triage *triage, bool in_short_gaps) {
    int64_t cost = 0;
    for (size_t i = 0; i < triage->syncs.count; i++)
        cost = tr_capped_sum(cost, in_short_gaps ? triage->syncs.items[i].cost_in_short_gaps
                                                 : triage->syncs.items[i].cost);
    return TR_MIN(cost, host_work(triage));
}

struct tr_finding tr_rule_sync(const struct tr_triage *triage) {
    static const enum tr_lever levers[TR_SYNC_KINDS] = {[TR_SYNC_ITEM] = TR_READ_LATER,
                                                        [TR_SYNC_PAGEABLE_COPY] = TR_PIN_MEMORY,
                                                        [TR_SYNC_COPY] = TR_COPY_WITHOUT_BLOCKING,
                                                        [TR_SYNC_FREE] = TR_KEEP_MEMORY,
                                                        [TR_SYNC_IN_OP] = TR_AVOID_SYNCING_OP,
                                                        [TR_SYNC_EXPLICIT] = TR_DROP_SYNC,
                                                        [TR_SYNC_FULL_QUEUE] = TR_FIND_HIDDEN_WAIT};
    const struct tr_sync *worst = triage->syncs.items;
    if (!triage->syncs.count || !worst->cost)
        return (struct tr_finding){0};
    return (struct tr_finding){TR_FOUND_SYNC,
                               levers[worst->kind],
                               cost_of_syncs(triage, false),
                               tr_text(&triage->study->trace, worst->name),
                               .count = worst->count,
                               .part = worst->waited};
}

static uint32_t idlest_range(const struct tr_triage *triage) {
    const int64_t *times = triage->wall.host_idle_by_range;
    uint32_t idlest = 0;
    for (uint32_t name = 1; name < tr_pool_size(&triage->study->trace.strings); name++)
        idlest = times[name] > (idlest ? times[idlest] : 0) ? name : idlest;
    return idlest;
}

/* Compiling and graphs help with many small gaps between ops, and with nothing else. */
static enum tr_lever lever_for_host(const struct tr_triage *triage,
                                    const struct tr_finding *finding) {
    const int64_t *set_aside = triage->judgement.long_gap.parts;
    int64_t in_long_gaps = triage->wall.long_host_gaps - set_aside[TR_CAUSE_PYTHON] -
                           set_aside[TR_CAUSE_DISPATCH] - set_aside[TR_CAUSE_LAUNCH];
    if (finding->subject.size && tr_range_kind_of(finding->subject) == TR_OPTIMIZER_RANGE)
        return in_long_gaps > host_work(triage) / 2 &&
                       tr_str_find(finding->subject, "Optimizer.step")
                   ? TR_OPTIMIZE_ON_GPU
                   : TR_FUSE_OPTIMIZER;
    if (tr_is_mostly_replayed(triage))
        return TR_OVERLAP_HOST_WORK;
    if (in_long_gaps > host_work(triage) / 2 && finding->cause == TR_CAUSE_LAUNCH &&
        steps_with(triage, TR_CAUSE_LAUNCH) <= 1)
        return TR_WARM_UP; /* a kernel's first launch loads its code */
    if (in_long_gaps > host_work(triage) / 2)
        return finding->cause == TR_CAUSE_PYTHON
                   ? (triage->study->trace.traits.is_chrome_json ? TR_LOOK_AT_PYTHON
                                                                 : TR_ADD_RANGES)
                   : TR_LOOK_AT_GAP;
    if (triage->compilation.graph_breaks)
        return TR_MEND_GRAPH_BREAKS;
    return !tr_is_compiled(triage)        ? TR_COMPILE
           : triage->compilation.replayed ? TR_OVERLAP_HOST_WORK
                                          : TR_REPLAY_GRAPHS;
}

struct tr_finding tr_rule_host_idle(const struct tr_triage *triage) {
    const int64_t *counted = triage->judgement.counted;
    struct tr_finding finding = {TR_FOUND_IDLE,
                                 .time = host_work(triage) - cost_of_syncs(triage, true),
                                 .cause = TR_CAUSE_PYTHON};
    for (unsigned cause = TR_CAUSE_DISPATCH; cause <= TR_CAUSE_LAUNCH; cause++)
        finding.cause =
            counted[cause] > counted[finding.cause] ? (enum tr_cause)cause : finding.cause;
    uint32_t range = idlest_range(triage);
    if (range && !triage->judgement.long_gaps &&
        triage->wall.host_idle_by_range[range] > host_work(triage) / 2) {
        finding.subject = tr_text(&triage->study->trace, range);
        finding.part = triage->wall.host_idle_by_range[range];
    }
    finding.lever = lever_for_host(triage, &finding);
    return finding;
}

struct tr_finding tr_rule_device_gaps(const struct tr_triage *triage) {
    struct tr_finding finding =
        on_cause(triage, TR_FOUND_DEVICE_GAPS, TR_CAUSE_KERNEL_GAPS, TR_FIND_HIDDEN_WAIT);
    finding.part =
        TR_MIN(finding.time, triage->wall.long_kernel_gaps -
                                 TR_MIN(triage->wall.long_kernel_gaps,
                                        triage->judgement.long_gap.parts[TR_CAUSE_KERNEL_GAPS]));
    finding.count = finding.part > 0;
    if (finding.part > finding.time / 2)
        return finding;
    /* Each launch takes microseconds to reach an idle device. That is the host's finding. */
    if (host_work(triage) > finding.time)
        return (struct tr_finding){0};
    finding.lever = tr_is_mostly_replayed(triage) ? TR_FUSE_BY_HAND
                    : tr_is_compiled(triage)      ? TR_REPLAY_GRAPHS
                                                  : TR_COMPILE;
    return finding;
}

struct tr_finding tr_rule_long_gap(const struct tr_triage *triage) {
    const struct tr_gap_story *story = &triage->judgement.long_gap;
    bool is_set_up = story->cause == TR_CAUSE_ALLOCATOR || story->cause == TR_CAUSE_COMPILATION;
    return (struct tr_finding){TR_FOUND_LONG_GAP, is_set_up ? TR_WARM_UP : TR_LEAVE_GAP_OUT,
                               triage->judgement.long_gaps,
                               tr_text(&triage->study->trace, story->op ? story->op : story->range),
                               .cause = story->cause};
}

struct tr_finding tr_rule_unrecorded_work(const struct tr_triage *triage) {
    return on_cause(triage, TR_FOUND_UNRECORDED_WORK, TR_CAUSE_UNRECORDED,
                    triage->study->trace.counter_ranges ? TR_RECORD_WITHOUT_COUNTERS
                                                        : TR_RECORD_LESS);
}

struct tr_finding tr_rule_unknown_idle(const struct tr_triage *triage) {
    return on_cause(triage, TR_FOUND_UNKNOWN_IDLE, TR_CAUSE_UNKNOWN, TR_RECORD_LAUNCHES);
}

struct tr_finding tr_rule_profiler(const struct tr_triage *triage) {
    return (struct tr_finding){TR_FOUND_PROFILER, TR_IGNORE_PROFILER,
                               triage->judgement.counted[TR_CAUSE_PROFILER],
                               .cause = TR_CAUSE_PROFILER};
}

struct tr_finding tr_rule_other_device(const struct tr_triage *triage) {
    return on_cause(triage, TR_FOUND_OTHER_DEVICE, TR_CAUSE_OTHER_DEVICE, TR_SHARE_WORK);
}

struct tr_finding tr_rule_host_comm(const struct tr_triage *triage) {
    return (struct tr_finding){TR_FOUND_HOST_COMM, TR_LEAVE_GLOO,
                               triage->judgement.counted[TR_CAUSE_HOST_COMM],
                               .cause = TR_CAUSE_HOST_COMM};
}
