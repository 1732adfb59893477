/* Weighs the kinds of evidence, and gives each rank its clock. */
#include "evidence.h"

#include <inttypes.h>
#include <math.h>

/* A profiler's conversion of GPU stamps to wall time is off by about this. */
enum {
    CONVERSION_ERROR_NS = 2000,
    AS_GOOD_AS_SHARED_NS = 10000,
    TIGHT_HOST_BOUND_NS = 20000
};

struct aligner {
    struct tr_rank_set *job;
    bool by_collectives, by_host;
    int64_t middle; /* of the reference's capture, where bounds are worked out */
    bool *has_stamp;
    struct tr_estimate *estimates;
    struct tr_bounds *hosts, *of_collectives, *of_host, *of_both, *scratch;
};

const char *tr_align_name(enum tr_align align) {
    static const char *const names[] = {"auto", "shared", "host", "collective", "none"};
    return names[align];
}

const char *tr_clock_method_name(enum tr_clock_method method) {
    static const char *const names[] = {"unaligned", "shared", "host", "collective"};
    return names[method];
}

static struct tr_bounds stamp_at(const struct tr_host_stamp *stamp, int64_t time) {
    int64_t within = tr_clamp(time, (struct tr_bounds){stamp->from, stamp->to});
    int64_t gained = (int64_t)(stamp->drift * (double)(within - stamp->from));
    int64_t doubt =
        (int64_t)(TR_MAX(TR_USUAL_DRIFT, fabs(stamp->drift)) * (double)llabs(time - within)) + 1;
    return (struct tr_bounds){stamp->low + gained - doubt, stamp->high + gained + doubt};
}

static const struct tr_host_stamp *best_stamp(const struct tr_rank *rank) {
    const struct tr_host_stamp *best = rank->stamps.items;
    for (const struct tr_host_stamp *stamp = best; stamp < rank->stamps.items + rank->stamps.count;
         stamp++)
        best = stamp->high - stamp->low < best->high - best->low ? stamp : best;
    return best;
}

/* Monotonic clocks of different hosts or boots are unrelated. */
static bool find_stamps(struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    struct tr_str domain = TR_STR("");
    uint64_t elsewhere = 0;
    for (size_t i = 0; aligner->by_host && i < job->count; i++) {
        const struct tr_rank *rank = &job->ranks[i];
        struct tr_str own = tr_pool_text(&rank->texts, rank->stamps.domain);
        domain = rank->stamps.count && !domain.size ? own : domain;
        aligner->has_stamp[i] = rank->stamps.count && (!own.size || tr_str_equal(own, domain)) &&
                                llabs(best_stamp(rank)->estimate) < TR_LARGEST_SHIFT;
        elsewhere += rank->stamps.count && !aligner->has_stamp[i];
    }
    return tr_warn(&job->warnings, "other_host", elsewhere,
                   "the host stamps of %" PRIu64
                   " rank%s are from another host or boot, so they are not used",
                   elsewhere, tr_plural(elsewhere));
}

/* Through the host's time, from a rank that is placed already. */
static struct tr_clock clock_by_host(const struct aligner *aligner, size_t index, size_t base,
                                     const struct tr_clock *of_base) {
    const struct tr_host_stamp *own = best_stamp(&aligner->job->ranks[index]),
                               *other = best_stamp(&aligner->job->ranks[base]);
    int64_t to_host =
        other->estimate + (int64_t)(other->drift * (double)(of_base->at - other->from));
    struct tr_bounds range = {-TR_LARGEST_SHIFT / 2, TR_LARGEST_SHIFT / 2};
    struct tr_clock clock = {.method = TR_HOST_STAMPS,
                             .host_source = own->source,
                             .drift = own->drift - other->drift + of_base->drift,
                             .has_drift = own->to > own->from && other->to > other->from};
    clock.at = aligner->middle - tr_clamp(own->estimate - to_host + of_base->shift, range);
    clock.shift = tr_clamp(own->estimate + (int64_t)(own->drift * (double)(clock.at - own->from)) -
                               to_host + of_base->shift,
                           range);
    clock.drift = clock.has_drift ? clock.drift : 0;
    return clock;
}

/* The first rank that is placed and has a stamp, or the number of ranks. */
static size_t host_base(const struct aligner *aligner) {
    size_t base = 0;
    while (base < aligner->job->count &&
           !(aligner->has_stamp[base] && aligner->estimates[base].is_placed))
        base++;
    return base;
}

static bool estimate(struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    struct tr_estimate *estimates = aligner->estimates;
    estimates[job->reference] = (struct tr_estimate){
        .clock.at = aligner->middle, .is_placed = true, .reaches_reference = true};
    for (bool placed_more = true; placed_more;) {
        if (aligner->by_collectives &&
            !tr_estimate_from_collectives(job, aligner->middle, estimates))
            return false;
        size_t base = host_base(aligner);
        placed_more = false;
        for (size_t i = 0;
             base < job->count && i < job->count &&
             !(placed_more && job->ranks[i - 1].calls.count && aligner->by_collectives);
             i++) {
            if (!aligner->has_stamp[i] || estimates[i].is_placed)
                continue;
            estimates[i] = (struct tr_estimate){
                .clock = clock_by_host(aligner, i, base, &estimates[base].clock),
                .is_placed = true};
            placed_more = true;
        }
    }
    for (size_t i = 0; i < job->count; i++) {
        struct tr_clock *clock = &job->ranks[i].clock;
        *clock = estimates[i].is_placed ? estimates[i].clock : (struct tr_clock){0};
        clock->method = !estimates[i].is_placed ? TR_UNALIGNED
                        : clock->method         ? clock->method
                                                : TR_COLLECTIVES;
    }
    return true;
}

static double drift_allowance(const struct tr_rank_set *job) {
    double allowance = TR_USUAL_DRIFT;
    for (size_t i = 0; i < job->count; i++) {
        const struct tr_rank *rank = &job->ranks[i];
        allowance = TR_MAX(allowance, 1.25 * fabs(rank->clock.drift));
        if (rank->stamps.count && job->ranks[job->reference].stamps.count)
            allowance =
                TR_MAX(allowance, 1.25 * fabs(best_stamp(rank)->drift -
                                              best_stamp(&job->ranks[job->reference])->drift));
    }
    return allowance;
}

/* A collective that contradicts what most say was paired wrongly, and is set aside. */
static bool bound_by_collectives(struct aligner *aligner,
                                 const struct tr_constraints *constraints) {
    struct tr_rank_set *job = aligner->job;
    uint64_t rejected = 0;
    if (tr_bound_shifts(constraints, aligner->of_collectives))
        return true;
    for (size_t i = 0; i < job->collectives.count; i++)
        rejected += job->collectives.items[i].is_rejected =
            tr_violation(job, &job->collectives.items[i]) > 0;
    tr_bound_shifts(constraints, aligner->of_collectives);
    return tr_warn(&job->warnings, "anchors_rejected", TR_MAX(rejected, 1),
                   "the collectives contradict each other, and the bounds leave out %" PRIu64
                   " of them: a "
                   "clock jumped, or they were paired wrongly",
                   rejected);
}

static void intersect_stamps(struct aligner *aligner) {
    for (size_t i = 0; i < aligner->job->count; i++) {
        const struct tr_rank *rank = &aligner->job->ranks[i];
        struct tr_bounds *host = &aligner->hosts[i];
        *host = aligner->has_stamp[i] && rank->clock.method
                    ? stamp_at(best_stamp(rank), rank->clock.at)
                    : (struct tr_bounds){-TR_UNBOUNDED, TR_UNBOUNDED};
        for (size_t k = 0; tr_width(*host) < TR_UNBOUNDED && k < rank->stamps.count; k++) {
            struct tr_bounds other = stamp_at(&rank->stamps.items[k], rank->clock.at);
            if (other.low <= host->high && host->low <= other.high)
                *host = (struct tr_bounds){TR_MAX(host->low, other.low),
                                           TR_MIN(host->high, other.high)};
        }
    }
}

static bool bound(struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    struct tr_constraints constraints = {job, aligner->by_collectives, drift_allowance(job), NULL};
    intersect_stamps(aligner);
    if (!bound_by_collectives(aligner, &constraints))
        return false;
    tr_bound_shifts(&(struct tr_constraints){job, false, 0, aligner->hosts}, aligner->of_host);
    constraints.hosts = aligner->hosts;
    if (tr_bound_shifts(&constraints, aligner->of_both))
        return true;
    for (size_t i = 0; i < job->count; i++) {
        aligner->of_both[i] = aligner->of_collectives[i];
        aligner->of_host[i] = (struct tr_bounds){-TR_UNBOUNDED, TR_UNBOUNDED};
    }
    return tr_warn(&job->warnings, "host_stamps_contradicted", host_base(aligner) < job->count,
                   "the host stamps contradict the collectives, which are followed; the ranks may "
                   "be from different hosts or runs");
}

/* Ends that line up beat a loose interval, even where they prove nothing. */
static void take_tightest(struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    size_t base = host_base(aligner);
    for (size_t i = 0; i < job->count; i++) {
        struct tr_clock *clock = &job->ranks[i].clock;
        int64_t of_host = tr_width(aligner->of_host[i]),
                of_collectives = tr_width(aligner->of_collectives[i]);
        if (!clock->method || i == job->reference)
            continue;
        if (of_host < of_collectives &&
            (of_collectives < TR_UNBOUNDED || of_host <= TIGHT_HOST_BOUND_NS))
            *clock = clock_by_host(aligner, i, base, &job->ranks[base].clock);
        else if (!aligner->estimates[i].reaches_reference)
            clock->method = TR_HOST_STAMPS;
        clock->shift = tr_clamp(clock->shift, aligner->of_both[i]);
    }
    struct tr_constraints exact = {job, aligner->by_collectives, 0, NULL};
    if (!tr_bound_shifts(&exact, aligner->scratch))
        return;
    for (size_t i = 0; i < job->count; i++)
        job->ranks[i].clock.shift = job->ranks[i].clock.method
                                        ? tr_clamp(job->ranks[i].clock.shift, aligner->scratch[i])
                                        : 0;
    tr_restore_order(&exact, job->ranks, aligner->scratch);
}

/* The bounds hold at any time of the capture, so they widen by what the clocks may drift. */
static void record_bounds(const struct aligner *aligner, const struct tr_bounds *bounds,
                          double allowance) {
    struct tr_rank_set *job = aligner->job;
    for (size_t i = 0; i < job->count; i++) {
        struct tr_rank *rank = &job->ranks[i];
        struct tr_clock *clock = &rank->clock;
        double rate = i == job->reference ? 0 : allowance;
        if (rate > 0 && clock->method == TR_HOST_STAMPS && clock->has_drift) {
            const struct tr_host_stamp *stamp = best_stamp(rank);
            rate = TR_MIN(rate, fabs(clock->drift) + (double)tr_width(aligner->of_host[i]) /
                                                         (double)(stamp->to - stamp->from));
        }
        int64_t reach =
            TR_MAX(aligner->middle, TR_MAX(llabs(clock->at), llabs(rank->span - clock->at)));
        int64_t doubt = rate > 0 ? (int64_t)(rate * (double)reach) + 1 : 0;
        clock->has_low = clock->method && bounds[i].low > -TR_UNBOUNDED;
        clock->has_high = clock->method && bounds[i].high < TR_UNBOUNDED;
        clock->low = TR_MIN(bounds[i].low - doubt, clock->shift);
        clock->high = TR_MAX(bounds[i].high + doubt, clock->shift);
    }
}

static int64_t shared_shift(const struct tr_rank_set *job, size_t index) {
    return job->ranks[index].epoch - job->ranks[job->reference].epoch;
}

static void share_clock(struct tr_rank_set *job, size_t index) {
    job->ranks[index].clock = (struct tr_clock){.method = TR_SHARED_CLOCK,
                                                .shift = shared_shift(job, index),
                                                .is_assumed = job->align == TR_ALIGN_AUTO};
}

/* Without a collective, only captures that overlap make a shared clock believable. */
static bool overlaps_reference(const struct tr_rank_set *job, size_t index) {
    int64_t start = shared_shift(job, index);
    return start <= job->ranks[job->reference].span && start >= -job->ranks[index].span;
}

/* Leaves every rank on the shared clock. */
static bool shared_clock_holds(const struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    bool holds = true;
    for (size_t i = 0; i < job->count; i++) {
        const struct tr_estimate *estimate = &aligner->estimates[i];
        share_clock(job, i);
        holds &= !estimate->is_placed || (estimate->is_weak && overlaps_reference(job, i)) ||
                 llabs(estimate->clock.shift - shared_shift(job, i)) <=
                     estimate->usual_length + AS_GOOD_AS_SHARED_NS ||
                 i == job->reference;
    }
    for (size_t i = 0; i < job->collectives.count; i++)
        holds &= job->collectives.items[i].is_rejected ||
                 tr_violation(job, &job->collectives.items[i]) <= CONVERSION_ERROR_NS;
    return holds;
}

static bool try_shared_clock(struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    for (size_t i = 0; i < job->count; i++)
        aligner->estimates[i].clock = job->ranks[i].clock;
    bool holds = shared_clock_holds(aligner), declared = job->align == TR_ALIGN_SHARED;
    bool has_bounds =
        holds && tr_bound_shifts(&(struct tr_constraints){job, true, 0, NULL}, aligner->scratch);
    if (has_bounds)
        record_bounds(aligner, aligner->scratch, 0);
    for (size_t i = 0; !declared && i < job->count; i++) {
        const struct tr_clock *own = &aligner->estimates[i].clock;
        if (!holds || (!own->method && !overlaps_reference(job, i)))
            job->ranks[i].clock = *own;
    }
    return tr_warn(
        &job->warnings, declared ? "shared_clock_contradicted" : "clocks_differ", !holds, "%s",
        declared
            ? "the collectives contradict a shared clock; without --align, they would be followed"
            : "the ranks' own clocks contradict their collectives, so they were aligned by the "
              "collectives");
}

/* The reference is named after how the others reached it, and is aligned only if one did. */
static void name_reference(struct tr_rank_set *job) {
    struct tr_clock *clock = &job->ranks[job->reference].clock;
    size_t counts[TR_COLLECTIVES + 1] = {0};
    for (size_t i = 0; i < job->count; i++)
        counts[job->ranks[i].clock.method] += i != job->reference;
    clock->method = job->count == 1 ? TR_SHARED_CLOCK : TR_UNALIGNED;
    counts[TR_UNALIGNED] = 0;
    for (unsigned method = TR_SHARED_CLOCK; method <= TR_COLLECTIVES; method++)
        clock->method =
            counts[method] > counts[clock->method] ? (enum tr_clock_method)method : clock->method;
    clock->has_low = clock->has_high = clock->method != TR_UNALIGNED;
    clock->is_assumed &= job->count > 1 && clock->method == TR_SHARED_CLOCK;
    clock->low = clock->high = 0;
}

static bool conclude(struct tr_rank_set *job) {
    uint64_t unaligned = 0;
    name_reference(job);
    for (size_t i = 0; i < job->count; i++)
        unaligned += !job->ranks[i].clock.method;
    for (size_t i = 0; i < job->collectives.count; i++)
        job->violations += tr_violation(job, &job->collectives.items[i]) > CONVERSION_ERROR_NS;
    return tr_measure_errors(job) &&
           tr_warn(&job->warnings, "unaligned", unaligned,
                   "%" PRIu64
                   " of %zu ranks %s unaligned%s, and no conclusion is drawn across them",
                   unaligned, job->count, unaligned == 1 ? "is" : "are",
                   job->align == TR_ALIGN_NONE ? ", as asked"
                                               : " for lack of evidence: each starts at zero") &&
           tr_warn(&job->warnings, "order_violated", job->violations,
                   "on these clocks, a rank leaves %" PRIu64
                   " collective%s before another has joined",
                   job->violations, tr_plural(job->violations));
}

static bool weigh(struct aligner *aligner) {
    struct tr_rank_set *job = aligner->job;
    bool may_share = job->align == TR_ALIGN_AUTO;
    for (size_t i = 0; i < job->count; i++) {
        may_share &= job->ranks[i].has_wall_clock;
        if (job->align == TR_ALIGN_NONE)
            job->ranks[i].clock = (struct tr_clock){.shift = shared_shift(job, i)};
    }
    if (job->align == TR_ALIGN_NONE)
        return true;
    if (!find_stamps(aligner) ||
        !tr_choose_reference(job, aligner->by_collectives, aligner->has_stamp))
        return false;
    aligner->middle = job->ranks[job->reference].span / 2;
    if (!estimate(aligner) || !bound(aligner))
        return false;
    take_tightest(aligner);
    record_bounds(aligner, aligner->of_both, drift_allowance(job));
    return (!may_share && job->align != TR_ALIGN_SHARED) || try_shared_clock(aligner);
}

bool tr_align_clocks(struct tr_rank_set *job) {
    size_t count = job->count;
    struct tr_bounds *intervals = tr_array_new(5 * count, sizeof *intervals);
    struct aligner aligner = {.job = job,
                              .by_collectives = job->align != TR_ALIGN_HOST,
                              .by_host = job->align == TR_ALIGN_AUTO || job->align == TR_ALIGN_HOST,
                              .has_stamp = tr_array_new(count, sizeof(bool)),
                              .estimates = tr_array_new(count, sizeof(struct tr_estimate))};
    bool done = intervals && aligner.has_stamp && aligner.estimates;
    if (done && count) {
        aligner.hosts = intervals;
        aligner.of_collectives = intervals + count;
        aligner.of_host = intervals + 2 * count;
        aligner.of_both = intervals + 3 * count;
        aligner.scratch = intervals + 4 * count;
        done = weigh(&aligner) && conclude(job);
    }
    free(intervals);
    free(aligner.has_stamp);
    free(aligner.estimates);
    return done;
}
