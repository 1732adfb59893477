/* One Chrome trace from many, written as it is read. docs/merge.md has Perfetto's rules. */
#ifndef TRACER_EXPORT_MERGE_H
#define TRACER_EXPORT_MERGE_H

#include "tracer/analysis/critical_path.h"
#include "tracer/analysis/filter.h"
#include "tracer/analysis/rank_set.h"
#include "tracer/import/import.h"
#include "tracer/io/output.h"
#include "tracer/io/stamp.h"
#include "tracer/model/split.h"

/* The work of a thread, or the host's events, that start from `from` and before `to`. */
struct tr_kept_stretch {
    struct tr_thread row;
    int64_t from, to;
};

/* Where all the work of a row ran. A number is INT64_MIN if its work differs in it. */
struct tr_row_place {
    int64_t device, stream;
};

/* A device that ran work on the rows of `pid`. */
struct tr_planned_device {
    int64_t pid;
    struct tr_device device; /* its name is an id in the plan's `texts` */
};

/* A stretch of a step's critical path. */
struct tr_path_slice {
    int64_t start, end;
    int64_t step;  /* its number, or -1 */
    uint32_t row;  /* a place in the plan's `path_rows` */
    uint32_t name; /* an id in the plan's `texts`, or 0 */
    enum tr_path_kind kind;
};

/* What the first reading of a trace learns for the second. A zeroed plan changes nothing. */
struct tr_merge_plan {
    struct tr_pool moved; /* slices by row, start and duration; and flows, with a duration of -1 */
    tr_indexes lanes;     /* by id in `moved`, less 1 */
    struct tr_pool device_pids, work_rows, texts;
    TR_VEC(struct tr_row_place) places; /* by id in `work_rows`, less 1 */
    TR_VEC(struct tr_planned_device) devices;
    TR_VEC(struct tr_kept_stretch) stretches; /* sorted */
    tr_indexes path_rows;                     /* their names, as ids in `texts` */
    TR_VEC(struct tr_path_slice) path;        /* by row, then time, from the last back */
    bool cuts_work, cuts_host;
};

/* From a study that is filtered, and was loaded with its slices. False when memory ran out. */
bool tr_plan_merge(const struct tr_study *study, const struct tr_filter *filter,
                   struct tr_merge_plan *plan);
/* Adds the critical path to that plan. The study is also ranked, has parents, and was loaded with
 * TR_NEED_HOST. False when memory ran out. */
bool tr_plan_critical_path(const struct tr_study *study, struct tr_merge_plan *plan);
void tr_merge_plan_free(struct tr_merge_plan *plan);

struct tr_merged_row {
    uint32_t pid, tid;
};

/* Set the first five, and zero the rest. */
struct tr_merger {
    const struct tr_rank_set *job;
    const struct tr_filter *filter;
    const bool *is_wanted; /* for each rank */
    bool keeps_stacks;
    unsigned threads; /* that may compress */
    struct tr_output output;
    int64_t origin, from, to; /* the common time of 0, and the window in the merged trace */
    uint64_t events, left_out, arrows, moved;
    uint32_t last_id, processes;
    bool has_events;
    struct tr_buf devices;           /* the items of "deviceProperties", each after a comma */
    struct tr_merged_row *call_rows; /* two for each call of each rank */
    size_t *first_call;
};

/* A path that ends with .gz is compressed. After a failure there is nothing to close. */
bool tr_merge_open(struct tr_merger *merger, const char *path, struct tr_error *error);
/* One cycle of one rank. */
struct tr_merge_piece {
    size_t place; /* of the rank */
    const struct tr_cycle *cycle;
    uint32_t process; /* in its file, if that holds several ranks */
    bool is_cut;      /* the filters match nothing in it */
    const struct tr_merge_plan *plan;
};

/* How to read a file again. */
struct tr_merge_source {
    struct tr_load_options options;
    struct tr_file_stamp stamp;         /* from before the first reading */
    const struct tr_row_owners *owners; /* NULL unless it holds several ranks */
    TR_VEC(struct tr_merge_piece) pieces;
};

/* Writes the wanted ranks, and reads each source once. Fails if a file has changed. */
bool tr_merge_ranks(struct tr_merger *merger, const struct tr_merge_source *sources, size_t count,
                    unsigned threads, struct tr_error *error);
/* Draws the arrows between ranks, and leaves the output where the value of metadata.alignment goes.
 */
void tr_merge_end_events(struct tr_merger *merger);
/* Puts the file in its place, unless `error` is set already. */
bool tr_merge_close(struct tr_merger *merger, struct tr_error *error);

#endif
