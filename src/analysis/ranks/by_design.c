#include "by_design.h"

#include "excesses.h"

/* Of the time in all calls. */
#define MUCH_UNANSWERED 0.25

/* Stages that lack their neighbours show only in the time of messages that nobody answers. */
bool tr_find_design(struct tr_design *design) {
    const struct tr_rank_set *job = design->job;
    size_t comparable = 0, messages = 0;
    double all = 0, unanswered = 0;
    for (size_t i = 0; i < job->collectives.count; i++) {
        const struct tr_collective *collective = &job->collectives.items[i];
        const struct tr_call *call = collective->best_known->call;
        comparable += tr_is_comparable(job, collective);
        messages += collective->aligned >= 2 && call->kind == TR_SEND_RECV;
        for (size_t k = 0; k < collective->count; k++)
            all += (double)tr_time_in_call(collective->ranks[k].call);
        if (collective->count == 1 && call->kind == TR_SEND_RECV)
            unanswered += (double)tr_time_in_call(call);
    }
    bool done = tr_find_stages(job, &design->stages);
    design->is_pipeline =
        design->stages.count || 2 * messages > comparable || unanswered > MUCH_UNANSWERED * all;
    return done;
}

/* Some of a stage's waiting is in the host's calls. */
static bool is_unexplained(enum tr_spending spending, const double *extra, double lateness) {
    return spending == TR_SPENT_ON_HOST || extra[spending] < lateness / 2;
}

bool tr_is_round_by_design(const struct tr_design *design, const double *extra, double lateness) {
    return design->is_pipeline && is_unexplained(tr_most_of(extra), extra, lateness);
}

static const struct tr_pipeline_stage *stage_of(const struct tr_design *design, uint32_t rank) {
    for (size_t i = 0; i < design->stages.count; i++) {
        if (design->stages.items[i].rank == rank)
            return &design->stages.items[i];
    }
    return NULL;
}

/* The ranks of one stage share what is by design. */
static bool is_behind_its_copies(const struct tr_design *design,
                                 const struct tr_rank_judgement *judgement,
                                 const struct tr_pipeline_stage *stage) {
    const struct tr_record *own = &judgement->records[stage->rank];
    enum tr_spending spending = tr_spending_of(own);
    double copies = 0, lateness = 0, extra = 0; /* over theirs, summed */
    for (size_t i = 0; i < design->stages.count; i++) {
        const struct tr_pipeline_stage *other = &design->stages.items[i];
        if (other == stage || other->number != stage->number)
            continue;
        copies++;
        lateness += own->lateness - judgement->records[other->rank].lateness;
        extra += own->extra[spending] - judgement->records[other->rank].extra[spending];
    }
    return copies > 0 && lateness >= copies * own->lateness / 2 && extra >= lateness / 2;
}

/* Over as many steps as both captures have. */
static double extra_work(const struct tr_rank *rank, const struct tr_rank *usual) {
    double own = (double)rank->profile.steps.count, other = (double)usual->profile.steps.count,
           common = TR_MIN(own, other);
    return (double)tr_work_time(rank) * (common > 0 ? common / own : 1) -
           (double)tr_work_time(usual) * (common > 0 ? common / other : 1);
}

bool tr_is_late_by_design(const struct tr_design *design, const struct tr_rank_judgement *judgement,
                          uint32_t rank) {
    if (!design->is_pipeline)
        return false;
    const struct tr_rank *ranks = design->job->ranks;
    const struct tr_record *record = &judgement->records[rank];
    const struct tr_pipeline_stage *stage = stage_of(design, rank);
    enum tr_spending spending = tr_spending_of(record);
    double half = record->lateness * (double)record->rounds / 2;
    /* A later stage loads its input for free while the pipeline fills. */
    if (spending == TR_SPENT_ON_INPUT && stage && stage->number &&
        (double)stage->feeder_waited < half)
        return true;
    if (stage && is_behind_its_copies(design, judgement, stage))
        return false;
    /* Meanwhile the first stage is ahead in work without having more of it. */
    return is_unexplained(spending, record->extra, record->lateness) ||
           (spending == TR_SPENT_WORKING &&
            extra_work(&ranks[rank], &ranks[judgement->median_rank]) < half);
}
