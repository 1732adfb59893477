/* Applies the rules to a kernel, and checks a finding against another run. */
#include "rules.h"

enum {
    NOISE_PERCENT = 2
};

/* Under a roof, only waste is looked for. Stalls are then the roof's symptom, and can mislead: on
 * NVIDIA a full fp64 pipe shows as messages. */
enum role {
    ALWAYS,
    CAUSE
};

static const struct {
    tr_kernel_rule *apply;
    enum role role;
} rules[] = {
    {tr_rule_roof, ALWAYS},
    {tr_rule_second_roof, ALWAYS},
    {tr_rule_small_grid, CAUSE},
    {tr_rule_short_kernel, CAUSE},
    {tr_rule_uncoalesced, ALWAYS},
    {tr_rule_bank_conflicts, ALWAYS},
    {tr_rule_tail_wave, CAUSE},
    {tr_rule_low_occupancy, CAUSE},
    {tr_rule_unknown_stall, CAUSE},
    {tr_rule_latency, CAUSE},
    {tr_rule_stall, CAUSE},
    {tr_rule_low_cap, CAUSE},
    {tr_rule_main_loop_waits, CAUSE},
    {tr_rule_low_coissue, CAUSE},
    {tr_rule_near_roof, CAUSE},
    {tr_rule_read_amplification, ALWAYS},
    {tr_rule_write_amplification, ALWAYS},
    {tr_rule_amplification, ALWAYS},
    {tr_rule_cache_amplification, ALWAYS},
    {tr_rule_spill, ALWAYS},
    {tr_rule_private_traffic, ALWAYS},
    {tr_rule_scratch, ALWAYS},
    {tr_rule_tile_waste, ALWAYS},
    {tr_rule_wave_waste, ALWAYS},
};
_Static_assert(TR_COUNT(rules) <= TR_KF_CODES, "each rule needs a code of its own");

struct tr_kernel_findings tr_find_kernel_findings(const struct tr_counter_thresholds *thresholds,
                                                  const struct tr_kernel_diagnosis *kernel) {
    struct tr_kernel_case of = {thresholds, kernel, kernel->figures.values};
    struct tr_kernel_findings findings = {.count = 0};
    for (size_t i = 0; i < TR_COUNT(rules); i++) {
        if (kernel->fired <= TR_RULE_ROOFLINE && rules[i].role == CAUSE)
            continue;
        struct tr_kernel_finding finding = rules[i].apply(of);
        if (finding.code != TR_KF_NONE)
            findings.items[findings.count++] = finding;
    }
    return findings;
}

struct tr_finding_check tr_check_kernel_finding(const struct tr_kernel_finding *finding,
                                                const struct tr_kernel_diagnosis *before,
                                                const struct tr_kernel_diagnosis *after) {
    unsigned watched = finding->watched;
    struct tr_finding_check check = {.before = before->figures.values[watched],
                                     .after = after->figures.values[watched]};
    const char *old_source = before->figures.sources[watched],
               *new_source = after->figures.sources[watched];
    /* One run may count a stall in samples, and the other as a share of time. */
    bool is_stall = watched >= TR_Q_STALL && watched < TR_Q_STALL + TR_STALLS;
    if (is_stall && old_source && new_source && strcmp(old_source, new_source) != 0)
        check.after = (double)NAN;
    double gain = finding->should_rise ? check.after - check.before : check.before - check.after;
    check.is_known = tr_known(gain);
    check.moved = 100 * gain > NOISE_PERCENT * check.before;
    return check;
}
