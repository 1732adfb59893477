/* The rules behind findings. Each returns a finding, whose time is 0 if the rule does not apply. */
#ifndef TRACER_ANALYSIS_FINDINGS_RULES_H
#define TRACER_ANALYSIS_FINDINGS_RULES_H

#include "tracer/analysis/findings.h"

typedef struct tr_finding tr_rule(const struct tr_triage *triage);

/* Why a device idles. */
tr_rule tr_rule_data_loading, tr_rule_allocator, tr_rule_compilation, tr_rule_sync,
    tr_rule_host_idle, tr_rule_device_gaps, tr_rule_long_gap, tr_rule_unrecorded_work,
    tr_rule_unknown_idle, tr_rule_profiler, tr_rule_other_device, tr_rule_host_comm;
/* What it is busy with. */
tr_rule tr_rule_exposed_comm, tr_rule_exposed_copies, tr_rule_short_kernels, tr_rule_graph_replay,
    tr_rule_outside_op;
struct tr_finding tr_rule_on_op(const struct tr_triage *triage, const struct tr_group *op);
/* Gives that finding its collective, phase and lever. False when memory ran out. */
bool tr_explain_exposed_comm(const struct tr_triage *triage, struct tr_finding *finding);

/* Without a server's waits for requests, which would hide every finding. */
static inline double tr_percent_of_wall(const struct tr_triage *triage, int64_t time) {
    int64_t whole = triage->wall.total - triage->wall.causes[TR_CAUSE_NO_REQUESTS];
    return whole ? 100 * (double)time / (double)whole : 0;
}

static inline bool tr_is_mostly_replayed(const struct tr_triage *triage) {
    return triage->compilation.replayed > triage->study->ranking.total.time / 2;
}

/* Whether the user compiles already. Collectives, copies and the optimizer stay eager then too. */
static inline bool tr_is_compiled(const struct tr_triage *triage) {
    return triage->compilation.compiled > triage->study->ranking.total.time / 10;
}

#endif
