/* Collectives added up: by kind, group and size, and their exposed time by kind, group and phase.
 */
#ifndef TRACER_ANALYSIS_COMM_SUMMARY_H
#define TRACER_ANALYSIS_COMM_SUMMARY_H

#include "tracer/analysis/exposure.h"
#include "tracer/analysis/rank_set.h"

/* Numbers are -1 where they are not known. */
struct tr_size_sum {
    enum tr_comm_kind kind;
    struct tr_str group;
    int64_t group_size, bytes;
    uint64_t count, calls; /* a collective that ranks share counts once, and has a call on each */
    int64_t time, shortest;
    uint64_t measured; /* the collectives whose transfer is known, which these two sum */
    int64_t transfer, wait;
};

struct tr_exposed_sum {
    enum tr_comm_kind kind;
    struct tr_str group;
    enum tr_phase phase;
    uint64_t calls;
    int64_t time, exposed;
};

/* A zeroed one is empty. It borrows the ranks' texts. */
struct tr_comm_summary {
    TR_VEC(struct tr_size_sum) sizes;        /* by falling time */
    TR_VEC(struct tr_exposed_sum) exposures; /* by falling exposed time */
    int64_t exposed;                         /* of all the devices */
    int64_t outside_calls; /* the part of that in work that is no collective itself */
};

/* Both are false when memory ran out. Free the summary either way. */
bool tr_sum_job(const struct tr_rank_set *job, struct tr_comm_summary *summary);
/* For calls that are not matched across ranks. */
bool tr_sum_calls(const struct tr_rank *rank, const struct tr_timeline *timeline,
                  struct tr_comm_summary *summary);
void tr_comm_summary_free(struct tr_comm_summary *summary);

/* As recorded; else the world's size, or the `ranks` that have the call, if that is more. It is -1
 * if they are half of the job's `traces` or fewer, and so a group of unknown size. */
int64_t tr_group_size(const struct tr_rank *rank, const struct tr_call *call, size_t ranks,
                      size_t traces);
/* From algorithm bandwidth to bus bandwidth, as in nccl-tests. */
double tr_bus_factor(enum tr_comm_kind kind, int64_t group_size);
/* The rank's time in the collective less the transfer; -1 if that is not known. */
int64_t tr_known_wait(const struct tr_rank_set *job, const struct tr_collective *collective,
                      const struct tr_participant *one);

static inline bool tr_has_transfer(const struct tr_collective *collective) {
    return collective->aligned > 1 && collective->transfer < INT64_MAX;
}

#endif
