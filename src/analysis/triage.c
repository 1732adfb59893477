#include "tracer/analysis/triage.h"

#include "tracer/analysis/filter.h"
#include "tracer/analysis/launch_kinds.h"
#include "tracer/base/parallel.h"

static void sum_devices(struct tr_triage *triage) {
    for (size_t i = 0; i < triage->schedule.kept.devices.count; i++) {
        const struct tr_device_time *device = &triage->schedule.kept.devices.items[i];
        const struct tr_unions *unions = &device->unions;

        triage->span = tr_capped_sum(triage->span, tr_span_time(unions));
        triage->busy += unions->busy.length;
        for (size_t cause = 0; cause < TR_IDLE_CAUSES; cause++)
            triage->idle[cause] = tr_capped_sum(triage->idle[cause], device->idle[cause]);
    }
}

/* The ids in `keys` are then the variants' places in the ranking, from 1. `owners` gets each one's
 * op. */
static bool index_variants(const struct tr_study *study, struct tr_pool *keys, uint32_t *places,
                           uint32_t *owners) {
    for (size_t i = 0; i < study->ranking.groups.count; i++) {
        const struct tr_group *op = &study->ranking.groups.items[i];
        for (size_t k = 0; k < op->variant_count; k++) {
            struct tr_op_key key = {tr_pool_find(&study->trace.strings, op->name),
                                    op->variants[k].shapes};
            uint32_t place = (uint32_t)(op->variants + k - study->ranking.variants.items);
            places[tr_pool_intern_key(keys, &key, sizeof key)] = place;
            owners[place] = (uint32_t)i;
        }
    }
    return !keys->failed;
}

/* What is known of one op's call while its work is counted. */
struct call {
    uint32_t variant; /* its place */
    uint32_t device;  /* the place of that of its latest work, plus 1 */
    int64_t busy_until;
};

/* The time that the work adds to the union of the call's. Work comes by device, then by start. */
static int64_t cover(struct call *call, const struct tr_work *work, uint32_t device) {
    int64_t start = call->device == device ? TR_MAX(call->busy_until, work->span.start)
                                           : work->span.start,
            end = TR_MAX(start, tr_span_end(&work->span));
    *call = (struct call){call->variant, device, end};
    return end - start;
}

static void count_call(struct tr_triage *triage, uint32_t op, struct tr_variant_time *time) {
    const struct tr_span *span = &triage->study->trace.ops.items[op].span;
    if (op >= triage->study->attribution.recorded_ops || !span->thread ||
        !tr_is_timed(&triage->study->trace, span))
        return;
    time->measured_calls++;
    time->host_time =
        tr_capped_sum(time->host_time, span->duration - tr_time_waiting(&triage->schedule, span));
}

static bool time_variants(struct tr_triage *triage) {
    const struct tr_study *study = triage->study;
    const struct tr_trace *trace = &study->trace;
    struct tr_pool keys = {0};
    uint32_t *places = tr_array_new(study->ranking.variants.count + 1, sizeof *places);
    uint32_t *call_of = tr_indexes_new(trace->ops.count); /* most ops launch nothing */
    struct call *calls = tr_array_new(TR_MIN(trace->ops.count, trace->work.count), sizeof *calls);
    uint32_t call_count = 0;
    struct call *groups = tr_array_new(study->ranking.groups.count, sizeof *groups);
    uint32_t *owners = tr_array_new(study->ranking.variants.count, sizeof *owners);
    bool done = places && call_of && calls && groups && owners &&
                index_variants(study, &keys, places, owners);

    const struct tr_timeline *kept = &triage->schedule.kept;
    for (uint32_t i = 0, device = 0; done && i < kept->order.count; i++) {
        device += device < kept->devices.count && i == kept->devices.items[device].first;
        tr_prefetch_work_and_op(study, &kept->order, i);
        const struct tr_work *work = &trace->work.items[kept->order.items[i]];
        uint32_t op = study->attribution.links[kept->order.items[i]].op;
        if (op == TR_NONE)
            continue;
        if (call_of[op] == TR_NONE) {
            struct tr_op_key key = {trace->ops.items[op].span.name, trace->ops.items[op].shapes};
            uint32_t variant = places[tr_pool_intern_key(&keys, &key, sizeof key)];
            calls[call_of[op] = call_count++] = (struct call){.variant = variant};
            count_call(triage, op, &triage->variants[variant]);
        }
        struct call *call = &calls[call_of[op]];
        struct tr_variant_time *time = &triage->variants[call->variant];
        uint32_t group = owners[call->variant];
        int64_t fresh = cover(call, work, device);
        triage->ops[group].covered += cover(&groups[group], work, device);
        time->kernel_time += fresh;
        time->measured_kernel_time += op < study->attribution.recorded_ops ? fresh : 0;
    }
    tr_pool_free(&keys);
    free(places);
    free(call_of);
    free(calls);
    free(groups);
    free(owners);

    return done;
}

/* An upper bound on the work proves only that a kernel is far from its roof, and a lower bound only
 * that it is near. */
static bool tells_recoverable(const struct tr_roofline *roofline, double at_roof) {
    bool is_near = 100 * roofline->achievable_share >= at_roof;
    return roofline->bound && roofline->cost.basis != (is_near ? TR_AT_MOST : TR_AT_LEAST);
}

static void sum_rooflines(struct tr_triage *triage, const struct tr_group *op,
                          struct tr_op_time *sum) {
    int64_t by_basis[TR_BASES] = {0};
    for (size_t i = 0; i < op->variant_count; i++) {
        const struct tr_roofline *roofline = &tr_variant_rooflines(triage, op)[i];
        const struct tr_cost *cost = &roofline->cost;
        bool is_host_bound = tr_variant_verdict(&tr_variant_times(triage, op)[i]) == TR_HOST_BOUND;
        sum->host_bound += is_host_bound ? op->variants[i].tally.time : 0;
        sum->modelled += roofline->time;
        sum->above_roof |= roofline->bound && roofline->share > 1;
        triage->modelled_by_basis[cost->basis] += roofline->time;
        if (roofline->bound) {
            triage->utilization.bytes += cost->bytes * (double)roofline->calls;
            triage->utilization.matrix_flops +=
                cost->on_matrix_units ? cost->flops * (double)roofline->calls : 0;
            triage->utilization.computing +=
                cost->on_matrix_units ? roofline->compute_share * (double)roofline->time : 0;
        }
        if (!tells_recoverable(roofline, triage->options.at_roof))
            continue;
        sum->under_roof += roofline->time;
        sum->recoverable += roofline->time - (int64_t)((double)roofline->time *
                                                       TR_MIN(roofline->achievable_share, 1));
        sum->against_achievable |= roofline->achievable_share > roofline->share;
        by_basis[cost->basis] += roofline->time;
        sum->basis = by_basis[cost->basis] > by_basis[sum->basis] ? cost->basis : sum->basis;
    }
    triage->modelled += sum->modelled;
}

static void find_whole(struct tr_triage *triage) {
    int64_t in_steps = 0;
    for (size_t i = 0; i < triage->wall.tiles.count; i++) {
        const struct tr_unions *launched = triage->wall.tiles.items[i].launched;
        in_steps += launched ? launched->busy.length : 0;
    }
    triage->whole_is_span = (double)in_steps < 0.99 * (double)triage->busy;
    triage->whole = triage->whole_is_span
                        ? triage->span
                        : triage->wall.total - triage->wall.causes[TR_CAUSE_NO_REQUESTS];
}

static bool find_collectives(void *context) {
    struct tr_triage *triage = context;
    const struct tr_schedule *schedule = &triage->schedule;
    const bool *is_comm_name = triage->options.is_comm_name;
    return tr_find_study_calls(triage->study, &schedule->kept, is_comm_name, &triage->calls) &&
           tr_find_study_calls(triage->study, &schedule->unfiltered, is_comm_name,
                               &triage->unfiltered_calls) &&
           tr_sum_calls(&triage->calls.rank, &schedule->kept, &triage->comm);
}

static bool look_at_ops(void *context) {
    struct tr_triage *triage = context;
    const struct tr_ranking *ranking = &triage->study->ranking;
    triage->rooflines =
        tr_find_rooflines(triage->study, triage->options.models, &triage->options.roof, NULL);
    bool done = triage->rooflines && time_variants(triage);
    for (size_t i = 0; done && i < ranking->groups.count; i++)
        sum_rooflines(triage, &ranking->groups.items[i], &triage->ops[i]);
    return done;
}

static bool look_at_idle_time(void *context) {
    struct tr_triage *triage = context;
    tr_explain_idle_time(&triage->schedule);
    sum_devices(triage);
    return true;
}

static bool look_at_launches(void *context) {
    struct tr_triage *triage = context;
    return tr_find_launch_stats(&triage->schedule, triage->options.short_kernel, &triage->launches);
}

static bool find_window_origins(void *context) {
    struct tr_triage *triage = context;
    triage->window_origins = tr_window_origins(triage->study);
    return triage->window_origins != NULL;
}

static bool look_at_time(void *context) {
    struct tr_triage *triage = context;
    const struct tr_triage_options *options = &triage->options;
    if (!tr_find_wall_time(&triage->schedule, &triage->wall))
        return false;
    triage->judgement =
        tr_judge(&triage->schedule, &triage->wall,
                 (struct tr_verdict_thresholds){options->kernel_bound, options->host_bound,
                                                options->long_gap});
    triage->path.keeps_pieces = options->is_drawn;
    return tr_find_critical_path(&triage->schedule, &triage->wall, &triage->path) &&
           tr_find_stakes(&triage->schedule, &triage->path, options->short_kernel,
                          &triage->stakes) &&
           tr_find_syncs(&triage->schedule, &triage->wall, &triage->syncs) &&
           tr_find_batch_table(triage->study, &triage->wall, NULL, &triage->batches) &&
           tr_find_compilation(&triage->schedule, &triage->compilation);
}

bool tr_triage(struct tr_triage *triage) {
    const struct tr_study *study = triage->schedule.study = triage->study;
    triage->variants = tr_array_new(study->ranking.variants.count, sizeof *triage->variants);
    triage->ops = tr_array_new(study->ranking.groups.count, sizeof *triage->ops);
    /* On two threads, this order keeps both busy and the two that need most memory apart. */
    const struct tr_task tasks[] = {{find_collectives, triage}, {look_at_idle_time, triage},
                                    {look_at_launches, triage}, {find_window_origins, triage},
                                    {look_at_time, triage},     {look_at_ops, triage}};
    bool done = triage->variants && triage->ops &&
                tr_find_schedule(&triage->schedule, triage->options.is_comm_name) &&
                tr_run_tasks(tasks, TR_COUNT(tasks), TR_MIN(study->threads, 2U));
    if (done)
        find_whole(triage);
    return done;
}

void tr_triage_free(struct tr_triage *triage) {
    tr_schedule_free(&triage->schedule);
    tr_wall_time_free(&triage->wall);
    tr_batch_table_free(&triage->batches);
    tr_critical_path_free(&triage->path);
    tr_flame_free(&triage->flame);
    tr_comm_summary_free(&triage->comm);
    tr_study_calls_free(&triage->calls);
    tr_study_calls_free(&triage->unfiltered_calls);
    free(triage->syncs.items);
    free(triage->stakes.by_op);
    free(triage->window_origins);
    free(triage->variants);
    free(triage->rooflines);
    free(triage->ops);
}
