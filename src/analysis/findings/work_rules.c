/* What a device is busy with. Only work on the critical path is at stake. */
#include "rules.h"

#include "tracer/analysis/categories.h"

struct tr_finding tr_rule_exposed_comm(const struct tr_triage *triage) {
    return (struct tr_finding){TR_FOUND_EXPOSED_COMM, TR_COMPARE_RANKS,
                               triage->judgement.counted[TR_CAUSE_COMMUNICATION],
                               .cause = TR_CAUSE_COMMUNICATION};
}

struct tr_finding tr_rule_exposed_copies(const struct tr_triage *triage) {
    const struct tr_launch_stats *stats = &triage->launches;
    int64_t across = 0, within = 0;
    for (const struct tr_copy_stats *way = stats->copies; way < stats->copies + TR_DIRECTIONS;
         way++) {
        if (way->copies)
            *(strchr(way->direction, 'H') ? &across : &within) += way->time;
    }
    enum tr_lever lever = within >= across                    ? TR_AVOID_DEVICE_COPIES
                          : stats->pageable_time > across / 2 ? TR_PIN_MEMORY
                                                              : TR_COPY_ON_SIDE_STREAM;
    return (struct tr_finding){TR_FOUND_EXPOSED_COPIES, lever,
                               triage->judgement.counted[TR_CAUSE_COPY], .cause = TR_CAUSE_COPY};
}

struct tr_finding tr_rule_short_kernels(const struct tr_triage *triage) {
    enum tr_lever lever = tr_is_compiled(triage) || tr_is_mostly_replayed(triage)
                              ? TR_FUSE_BY_HAND
                              : TR_FUSE_BY_COMPILING;
    return (struct tr_finding){TR_FOUND_SHORT_KERNELS, lever, triage->stakes.short_time,
                               .count = triage->stakes.short_kernels};
}

struct tr_finding tr_rule_graph_replay(const struct tr_triage *triage) {
    const struct tr_stakes *stakes = &triage->stakes;
    return (struct tr_finding){TR_FOUND_GRAPH_REPLAY,
                               stakes->whole_graphs > stakes->replayed / 2 ? TR_TRACE_NODES
                                                                           : TR_GIVE_CAPTURE,
                               triage->study->selection.capture ? 0 : stakes->replayed, .count = 0};
}

struct tr_finding tr_rule_outside_op(const struct tr_triage *triage) {
    const struct tr_stakes *stakes = &triage->stakes;
    return (struct tr_finding){
        TR_FOUND_OUTSIDE_OP, triage->study->trace.ops.count ? TR_NAME_THE_KERNEL : TR_RECORD_OPS,
        stakes->without_op, tr_text(&triage->study->trace, stakes->largest_kernel),
        .part = stakes->largest_time};
}

struct tr_finding tr_rule_on_op(const struct tr_triage *triage, const struct tr_group *op) {
    const struct tr_op_time *time = &triage->ops[op - triage->study->ranking.groups.items];
    uint32_t name = tr_pool_find(&triage->study->trace.strings, op->name);
    struct tr_finding finding = {TR_FOUND_KERNEL_TIME, TR_TUNE_KERNEL, triage->stakes.by_op[name],
                                 op->name, .count = 0};
    int64_t on_host = triage->wall.short_idle_by_op[name];
    if (time->host_bound > op->tally.time / 2 && on_host > finding.time &&
        triage->judgement.limit == TR_LIMIT_HOST)
        return (struct tr_finding){TR_FOUND_HOST_BOUND_OP, TR_BATCH_CALLS, on_host, op->name,
                                   .count = op->calls};
    if (time->under_roof > op->tally.time / 2) {
        finding.percent = 100 * (1 - (double)time->recoverable / (double)time->under_roof);
        finding.code =
            finding.percent >= triage->options.at_roof ? TR_FOUND_AT_ROOF : TR_FOUND_UNDER_ROOF;
        finding.time =
            (int64_t)((double)finding.time * ((double)time->recoverable / (double)op->tally.time));
        finding.count = time->above_roof;
        finding.basis = time->basis;
        finding.against_achievable = time->against_achievable;
        finding.lever = finding.code == TR_FOUND_AT_ROOF ? TR_DO_LESS : TR_TUNE_KERNEL;
    } else if (time->modelled > op->tally.time / 2 &&
               triage->options.roof.peaks[TR_BANDWIDTH] <= 0) {
        finding.lever = TR_GIVE_PEAKS;
    } else if (triage->study->trace.traits.has_framework_ops && op->variant_count == 1 &&
               !op->variants->shapes.arrays[TR_DIMS] && tr_str_find(op->name, "::")) {
        finding.lever = TR_RECORD_SHAPES;
    }
    if (!triage->study->trace.traits.has_framework_ops && op->kernel_count > 1)
        finding.lever = TR_OPEN_RANGE;
    /* A kernel this short is mostly its start and its end, which no tuning removes. */
    if (finding.lever == TR_TUNE_KERNEL &&
        op->tally.time / (int64_t)op->tally.launches < triage->options.short_kernel)
        finding.lever = TR_BATCH_CALLS;
    enum tr_work_category category = tr_category_of_name(op->name);
    if (finding.lever == TR_TUNE_KERNEL && (category == TR_ELEMENTWISE || category == TR_COPY))
        finding.lever = TR_FUSE_STREAMING;
    return finding;
}
