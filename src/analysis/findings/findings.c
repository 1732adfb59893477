#include "rules.h"

#include "tracer/base/sort.h"

/* Percent of wall time. A cause with one cure is worth less than one that every healthy run has
 * some of. */
enum {
    SPECIFIC = 2,
    COMMON = 5,
    MERELY_LARGE = 10
};

static const struct {
    tr_rule *apply;
    double least_percent;
} rules[] = {
    {tr_rule_data_loading, SPECIFIC},     {tr_rule_allocator, SPECIFIC},
    {tr_rule_compilation, SPECIFIC},      {tr_rule_sync, SPECIFIC},
    {tr_rule_long_gap, COMMON},           {tr_rule_host_idle, COMMON},
    {tr_rule_device_gaps, MERELY_LARGE},  {tr_rule_unrecorded_work, SPECIFIC},
    {tr_rule_unknown_idle, MERELY_LARGE}, {tr_rule_profiler, COMMON},
    {tr_rule_other_device, MERELY_LARGE}, {tr_rule_exposed_comm, COMMON},
    {tr_rule_exposed_copies, COMMON},     {tr_rule_short_kernels, COMMON},
    {tr_rule_graph_replay, COMMON},       {tr_rule_outside_op, MERELY_LARGE},
    {tr_rule_host_comm, COMMON},
};

static int most_time_first(const void *a, const void *b, void *unused) {
    const struct tr_finding *x = a, *y = b;
    (void)unused;
    return x->time != y->time   ? TR_ORDER(y->time, x->time)
           : x->code != y->code ? TR_ORDER(x->code, y->code)
                                : tr_str_compare(x->subject, y->subject);
}

bool tr_find_findings(const struct tr_triage *triage, const struct tr_group *chosen,
                      tr_findings *findings) {
    const struct tr_ranking *ranking = &triage->study->ranking;
    if (!triage->judgement.verdict)
        return true;
    if (chosen)
        return TR_PUSH(findings, tr_rule_on_op(triage, chosen));
    bool done = true;
    for (size_t i = 0; done && i < TR_COUNT(rules); i++) {
        struct tr_finding finding = rules[i].apply(triage);
        done =
            tr_percent_of_wall(triage, finding.time) < rules[i].least_percent ||
            ((finding.code != TR_FOUND_EXPOSED_COMM || tr_explain_exposed_comm(triage, &finding)) &&
             TR_PUSH(findings, finding));
    }
    for (size_t i = 0; done && i < ranking->groups.count; i++) {
        const struct tr_group *op = &ranking->groups.items[i];
        if (op->reason != TR_ATTRIBUTED)
            continue;
        struct tr_finding finding = tr_rule_on_op(triage, op);
        double least_percent = finding.code == TR_FOUND_KERNEL_TIME ? MERELY_LARGE : COMMON;
        done = finding.code == TR_FOUND_AT_ROOF ||
               tr_percent_of_wall(triage, finding.time) < least_percent ||
               TR_PUSH(findings, finding);
    }
    TR_SORT_ITEMS(*findings, most_time_first, NULL);
    return done;
}
