/* The members of the records file, in all three generations. Times stay ticks here, since the
 * metadata that gives their rate may come last. */
#include "loader.h"

struct reader {
    struct tr_swimlane_loader *loader;
    struct tr_walker walker;
    size_t run_width, dispatch_width;
    bool has_dispatches;
};

enum {
    WIDEST_ROW = 7
};

/* The row's width, or 0 if it is lost. A task's id is the only number that may be negative. */
static size_t take_row(struct reader *reader, int64_t *numbers, uint64_t *task) {
    const char *row = tr_walk_value(&reader->walker);
    size_t width = 0;
    bool usable = true;
    for (const char *item = tr_json_first(row, '['); item;
         item = tr_json_next(&reader->walker.lexer, item), width++) {
        if (task && width == 1)
            usable &= tr_json_unsigned(item, task);
        else if (width < WIDEST_ROW)
            usable &= (numbers[width] = tr_json_natural(item)) >= 0;
    }
    usable &= width >= (task ? 5 : 4) && numbers[0] <= INT32_MAX;
    if (row && !usable)
        tr_defects_add(&reader->walker.defects, TR_UNUSABLE_RECORD, reader->walker.offset);
    return usable ? width : 0;
}

static bool check_width(struct reader *reader, size_t *known, size_t width) {
    *known = *known ? *known : width;
    return *known == width || tr_fail(reader->loader->error, TR_DAMAGED,
                                      "rows of %zu and of %zu columns are mixed", *known, width);
}

static bool is_well(struct reader *reader, bool had_memory) {
    struct tr_swimlane_loader *loader = reader->loader;
    size_t rows =
        loader->swimlane->runs.count + loader->swimlane->phases.count + loader->dispatches.count;
    loader->builder->failed |= !had_memory || loader->scratch.failed || loader->path.failed;
    return tr_builder_check(loader->builder, rows, 0, loader->error);
}

static bool read_runs(struct reader *reader) {
    bool done = true, open = tr_walk_into(&reader->walker, '[');
    while (open && done && tr_walk_items(&reader->walker)) {
        int64_t row[WIDEST_ROW] = {[6] = -1};
        uint64_t task = 0;
        size_t width = take_row(reader, row, &task);
        if (width && (!row[3] || row[4] < row[3])) {
            tr_defects_add(&reader->walker.defects, TR_UNUSABLE_RECORD, reader->walker.offset);
        } else if (width) {
            struct tr_task_run run = {
                task,   row[6], row[0],      row[2], TR_MAX(row[3] - row[5], 1),
                row[3], row[4], .kernel = -1};
            done = check_width(reader, &reader->run_width, width) &&
                   is_well(reader, TR_PUSH(&reader->loader->swimlane->runs, run));
        }
    }
    return done;
}

static bool read_dispatches(struct reader *reader) {
    if (reader->has_dispatches)
        return tr_fail(reader->loader->error, TR_DAMAGED,
                       "it has both aicpu_tasks and scheduler_tasks");
    bool done = true, open = reader->has_dispatches = tr_walk_into(&reader->walker, '[');
    while (open && done && tr_walk_items(&reader->walker)) {
        int64_t row[WIDEST_ROW] = {[4] = -1};
        size_t width = take_row(reader, row, NULL);
        done = !width || (check_width(reader, &reader->dispatch_width, width) &&
                          is_well(reader, TR_PUSH(&reader->loader->dispatches,
                                                  ((struct tr_dispatch_row){row[4], row[0], row[1],
                                                                            row[2], row[3]}))));
    }
    return done;
}

static void read_queues(struct tr_lexer *lexer, const char *list, struct tr_swimlane_phase *phase) {
    const char *item = tr_json_first(list, '[');
    for (size_t i = 0; i < TR_COUNT(phase->queues); i++, item = tr_json_next(lexer, item))
        phase->queues[i] = tr_json_natural(item);
}

static bool add_phase(struct reader *reader, const char *record, enum tr_phase_lane is,
                      int64_t lane) {
    enum {
        START = 1,
        END,
        HOST_START,
        HOST_END,
        KIND,
        UPLOAD,
        TASK,
        PROCESSED,
        QUEUES,
        PATHS
    };
    static const struct tr_json_path paths[PATHS] = {{0},
                                                     {0, "start_cycles"},
                                                     {0, "end_cycles"},
                                                     {0, "start_host_ns"},
                                                     {0, "end_host_ns"},
                                                     {0, "kind"},
                                                     {0, "phase"},
                                                     {0, "task_id"},
                                                     {0, "tasks_processed"},
                                                     {0, "shared_at_end"}};
    struct tr_swimlane_loader *loader = reader->loader;
    struct tr_lexer *lexer = &loader->lexer;
    const char *found[PATHS];
    tr_json_pick(lexer, record, paths, PATHS, found);
    struct tr_swimlane_phase phase = {
        .is = is,
        .lane = lane,
        .tasks_processed = TR_MAX(tr_json_natural(found[PROCESSED]), 0),
        .start = tr_json_natural(found[is >= TR_HOST_LANE ? HOST_START : START]),
        .end = tr_json_natural(found[is >= TR_HOST_LANE ? HOST_END : END])};
    phase.has_task = tr_json_unsigned(found[TASK], &phase.task);
    phase.kind = tr_add_text(
        loader->builder, tr_json_text(lexer, found[found[KIND] ? KIND : UPLOAD], &loader->scratch));
    read_queues(lexer, found[QUEUES], &phase);
    if (record && *record == '{' && loader->builder->options->needs & TR_NEED_DETAILS) {
        loader->path.count = 0;
        tr_json_append_canonical(
            &loader->path, tr_str_between(record, tr_json_value(lexer, record)), &loader->scratch);
        phase.record = tr_add_text(loader->builder, tr_buf_text(&loader->path));
    }
    return is_well(reader, TR_PUSH(&loader->swimlane->phases, phase));
}

static bool read_phases(struct reader *reader, enum tr_phase_lane is, int64_t lane) {
    bool done = true, open = tr_walk_into(&reader->walker, '[');
    while (open && done && tr_walk_items(&reader->walker))
        done = add_phase(reader, tr_walk_value(&reader->walker), is, lane);
    return done;
}

static bool read_lanes(struct reader *reader, enum tr_phase_lane is) {
    bool done = true, open = tr_walk_into(&reader->walker, '[');
    for (int64_t lane = 0; open && done && tr_walk_items(&reader->walker); lane++)
        done = read_phases(reader, is, lane);
    return done;
}

/* The queues' depths stand apart from the records that they belong to, before or after them. */
struct metric {
    int64_t record;
    struct tr_swimlane_phase phase;
};

static bool read_stream(struct reader *reader, int64_t lane) {
    struct tr_walker *walker = &reader->walker;
    struct tr_swimlane_loader *loader = reader->loader;
    size_t first = loader->swimlane->phases.count;
    TR_VEC(struct metric) metrics = {0};
    bool done = true, open = tr_walk_into(walker, '{');
    while (open && done && tr_walk_members(walker)) {
        if (tr_walk_key_is(walker, "records")) {
            done = read_phases(reader, TR_SCHEDULER_LANE, lane);
        } else if (tr_walk_key_is(walker, "scheduler_id")) {
            int64_t id = tr_json_natural(tr_walk_value(walker));
            lane = id >= 0 && id <= INT32_MAX ? id : lane;
        } else if (tr_walk_key_is(walker, "capture")) {
            int64_t dropped =
                tr_json_natural(tr_json_member(&loader->lexer, tr_walk_value(walker), "dropped"));
            done = is_well(reader, tr_warn(&loader->builder->trace.warnings, "phases_dropped",
                                           (uint64_t)TR_MAX(dropped, 0),
                                           "the runtime dropped records of a scheduler's phases"));
        } else if (!tr_walk_key_is(walker, "metrics")) {
            tr_walk_over(walker);
        } else if (tr_walk_into(walker, '[')) {
            while (done && tr_walk_items(walker)) {
                const char *item = tr_walk_value(walker);
                struct metric metric = {.record = tr_json_natural(
                                            tr_json_member(&loader->lexer, item, "record_index"))};
                read_queues(&loader->lexer, tr_json_member(&loader->lexer, item, "shared_at_end"),
                            &metric.phase);
                done = is_well(reader, TR_PUSH(&metrics, metric));
            }
        }
    }
    struct tr_swimlane_phase *phases = loader->swimlane->phases.items;
    for (size_t i = first; i < loader->swimlane->phases.count; i++)
        phases[i].lane = lane;
    for (size_t i = 0; i < metrics.count; i++) {
        if ((uint64_t)metrics.items[i].record < loader->swimlane->phases.count - first)
            memcpy(phases[first + (size_t)metrics.items[i].record].queues,
                   metrics.items[i].phase.queues, sizeof phases->queues);
    }
    free(metrics.items);
    return done;
}

static bool read_streams(struct reader *reader) {
    bool done = true, open = tr_walk_into(&reader->walker, '[');
    for (int64_t lane = 0; open && done && tr_walk_items(&reader->walker); lane++)
        done = read_stream(reader, lane);
    return done;
}

static bool read_within(struct reader *reader, const char *key,
                        bool (*read)(struct reader *reader)) {
    bool done = true, open = tr_walk_into(&reader->walker, '{');
    while (open && done && tr_walk_members(&reader->walker)) {
        if (tr_walk_key_is(&reader->walker, key))
            done = read(reader);
        else
            tr_walk_over(&reader->walker);
    }
    return done;
}

static bool keep_metadata(struct reader *reader) {
    struct tr_buf *kept = &reader->loader->metadata;
    const char *value = tr_walk_value(&reader->walker);
    kept->count = 0;
    if (value)
        tr_buf_append(kept, tr_str_between(value, tr_json_value(&reader->loader->lexer, value)));
    tr_buf_pad(kept, TR_PADDING);
    return is_well(reader, !kept->failed);
}

static bool read_member(struct reader *reader) {
    struct tr_walker *walker = &reader->walker;
    if (tr_walk_key_is(walker, "aicore_tasks"))
        return read_runs(reader);
    if (tr_walk_key_is(walker, "aicpu_tasks"))
        return read_dispatches(reader);
    if (tr_walk_key_is(walker, "scheduler_tasks"))
        return read_within(reader, "records", read_dispatches);
    if (tr_walk_key_is(walker, "scheduler_records"))
        return read_within(reader, "streams", read_streams);
    if (tr_walk_key_is(walker, "aicpu_scheduler_phases"))
        return read_lanes(reader, TR_SCHEDULER_LANE);
    if (tr_walk_key_is(walker, "aicpu_orchestrator_phases"))
        return read_lanes(reader, TR_ORCHESTRATOR_LANE);
    if (tr_walk_key_is(walker, "host_orchestrator_phases"))
        return read_lanes(reader, TR_HOST_LANE);
    if (tr_walk_key_is(walker, "host_device_uploads"))
        return read_phases(reader, TR_UPLOAD_LANE, 0);
    if (tr_walk_key_is(walker, "metadata"))
        return keep_metadata(reader);
    if (tr_walk_key_is(walker, "chip_swimlane_level") ||
        tr_walk_key_is(walker, "l2_swimlane_level"))
        tr_walk_value(walker); /* only checked for damage */
    else
        tr_walk_over(walker);
    return true;
}

bool tr_read_swimlane_records(struct tr_swimlane_loader *loader, struct tr_source *source) {
    struct tr_json_outcome outcome;
    struct reader reader = {.loader = loader};
    tr_walker_open(&reader.walker, source, &loader->builder->options->json);
    bool done = true, open = tr_walk_into(&reader.walker, '{');
    while (open && done && tr_walk_members(&reader.walker))
        done = read_member(&reader);
    done = tr_walker_close(&reader.walker, &outcome, loader->error) && done;
    tr_note_outcome(loader->builder, &outcome);
    return done;
}
