/* [STRACE] lines. None pairs a tick with a host time, but the span in which the host waited for
 * the chip holds all that the chip did. */
#include "../plain_text.h"
#include "loader.h"
#include "tracer/import/side_file.h"

enum {
    LARGEST_LOG = 1 << 30,
    IDENTITY_PARTS = 4,
    CLEARLY_NARROWER = 4
};

/* One run of a program by one process. Numbers are -1 where no line gives them. */
struct invocation {
    int64_t pid, number, identity[IDENTITY_PARTS];
    int64_t start, length, launch, device_length, scheduler_length, first_tick, last_tick;
};

struct logs {
    struct tr_pool keys;
    uint64_t cut_records;
    bool are_own;                          /* they lie beside the records */
    TR_VEC(struct invocation) invocations; /* by id in `keys`, less 1 */
};

static struct tr_str attribute(struct tr_str record, const char *key) {
    const char *found = tr_str_find(record, key);
    struct tr_str rest =
        found ? tr_str_between(found + strlen(key), record.data + record.size) : TR_STR("");
    return tr_str_take(&rest, ' ');
}

static int64_t number_in(struct tr_str record, const char *key) {
    struct tr_str text = attribute(record, key);
    int64_t number = -1;
    if (text.size && tr_is_digit(*text.data))
        tr_str_first_number(text, &number);
    return number;
}

static bool read_record(struct logs *logs, struct tr_str record) {
    static const char *const identity_keys[IDENTITY_PARTS] = {
        " run_id=", " dispatch_id=", " slot_id=", " generation="};
    int64_t key[] = {number_in(record, " pid="), number_in(record, " inv=")};
    struct tr_str name = attribute(record, " name=");
    uint32_t id = tr_pool_intern_key(&logs->keys, key, sizeof key);
    struct invocation fresh = {key[0], key[1], {-1, -1, -1, -1}, -1, -1, -1, -1, -1, -1, -1};
    if (!id || (id > logs->invocations.count && !TR_PUSH(&logs->invocations, fresh)))
        return false;
    struct invocation *run = &logs->invocations.items[id - 1];
    int64_t start = number_in(record, " ts="), length = number_in(record, " dur=");
    for (size_t i = 0; tr_str_is(name, "chip.run") && i < IDENTITY_PARTS; i++)
        run->identity[i] = number_in(record, identity_keys[i]);
    if (tr_str_ends_with(name, ".runner_run")) {
        run->start = start;
        run->length = length;
    } else if (tr_str_ends_with(name, ".aicpu_launch")) {
        run->launch = start;
    } else if (tr_str_ends_with(name, ".device_wall.sched")) {
        run->scheduler_length = length;
    } else if (tr_str_ends_with(name, ".device_wall")) {
        run->device_length = length;
        run->first_tick = number_in(record, " dev_start_cycle=");
        run->last_tick = number_in(record, " dev_end_cycle=");
    }
    return true;
}

/* Other output is mixed in, and two records may share a line. */
static bool read_log(struct logs *logs, const char *path, struct tr_error *error) {
    struct tr_source source;
    struct tr_window window;
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, path);
    bool done = tr_read_whole_text(&source, LARGEST_LOG, &window, error);
    tr_make_plain(&window);
    for (const char *at = window.at;
         done && (at = tr_str_find(tr_str_between(at, window.end), "[STRACE]"));) {
        at += strlen("[STRACE]");
        struct tr_str record = {at, strcspn(at, "[\r\n")};
        bool may_be_cut = at + record.size == window.end && tr_is_digit(window.end[-1]);
        logs->cut_records += may_be_cut;
        done = may_be_cut || read_record(logs, record) || tr_out_of_memory(error);
    }
    tr_window_close(&window);
    tr_source_close(&source);
    return done || tr_error_name_file(error, path);
}

static bool read_logs_in(struct logs *logs, struct tr_str folder, struct tr_error *error) {
    struct tr_paths paths = {0};
    bool done = tr_match_files(folder, "host*.log", &paths) || tr_out_of_memory(error);
    for (size_t i = 0; done && i < paths.list.count; i++)
        done = read_log(logs, paths.list.items[i], error);
    tr_paths_free(&paths);
    return done;
}

/* What names the invocation, by the user's word or by dispatch_identity.json. */
static bool read_wanted(struct tr_swimlane_loader *loader, struct invocation *wanted) {
    static const char *const keys[IDENTITY_PARTS] = {"run_id", "endpoint_dispatch_id",
                                                     "pipeline_slot", "pipeline_generation"};
    struct tr_error fault = {0};
    const char *path = loader->builder->options->host_pid
                           ? NULL
                           : tr_beside_records(loader, "dispatch_identity.json");
    cJSON *identity = path ? tr_read_side_file(path, &fault) : NULL;
    wanted->pid = loader->builder->options->host_pid ? loader->builder->options->host_pid
                                                     : tr_side_number(identity, "host_pid");
    wanted->number = loader->builder->options->host_invocation;
    for (size_t i = 0; i < IDENTITY_PARTS; i++)
        wanted->identity[i] = tr_side_number(identity, keys[i]);
    cJSON_Delete(identity);
    return fault.code != TR_NO_MEMORY || tr_out_of_memory(loader->error);
}

static bool agrees(int64_t a, int64_t b) {
    return a < 0 || b < 0 || a == b;
}

/* How much longer the invocation ran than the records; -1 if it cannot be theirs. */
static int64_t slack_of(const struct tr_swimlane_loader *loader, const struct invocation *run,
                        const struct invocation *wanted) {
    bool fits = run->start >= 0 &&
                run->length >=
                    loader->last - loader->first - loader->swimlane->tick - run->length / 10000 &&
                agrees(run->pid, wanted->pid) && agrees(run->number, wanted->number);
    for (size_t i = 0; i < IDENTITY_PARTS; i++)
        fits &= agrees(run->identity[i], wanted->identity[i]);
    if (fits && run->first_tick > 0 && run->last_tick > 0)
        return tr_tick_time(loader, run->first_tick) <= loader->last &&
                       loader->first <= tr_tick_time(loader, run->last_tick)
                   ? 0
                   : -1;
    bool by_scheduler = run->scheduler_length >= 0 && loader->first_scheduled;
    int64_t length = by_scheduler              ? run->scheduler_length
                     : run->device_length >= 0 ? run->device_length
                                               : run->length;
    int64_t slack = length - (by_scheduler ? loader->last_scheduled - loader->first_scheduled
                                           : loader->last - loader->first);
    /* A span that is a little too short may be theirs, but any that holds them is likelier. */
    return !fits                                  ? -1
           : slack >= -2 * loader->swimlane->tick ? TR_MAX(slack, 0) + 1
                                                  : INT64_MAX / 8 + TR_MIN(-slack, INT64_MAX / 16);
}

static struct tr_host_stamp stamp_of(const struct tr_swimlane_loader *loader,
                                     const struct invocation *run) {
    int64_t first = loader->first, last = loader->last, tick = loader->swimlane->tick;
    if (run->first_tick > 0 && run->last_tick > 0) {
        first = TR_MIN(first, tr_tick_time(loader, run->first_tick));
        last = TR_MAX(last, tr_tick_time(loader, run->last_tick));
    }
    int64_t end = run->start + run->length;
    int64_t low =
        (run->launch >= run->start && run->launch <= end ? run->launch : run->start) - first;
    int64_t high = end - last + (last - first) / 10000; /* the chip's clock may be 100 ppm fast */
    return (struct tr_host_stamp){"host log", first, first, low - tick, high + tick, low, 0};
}

static bool is_rival(int64_t slack, int64_t least) {
    return slack >= 0 && (least || !slack) && slack / CLEARLY_NARROWER <= least;
}

/* The bound takes in each run of the process that fits about as well; their number is returned.
 * In the records' own log the timed run is the last, which only a scheduler's span outweighs. */
static uint64_t add_stamp(struct tr_swimlane_loader *loader, const struct logs *logs,
                          const struct invocation *wanted, const struct invocation *best) {
    struct tr_host_stamp stamp = stamp_of(loader, best);
    int64_t least = slack_of(loader, best, wanted);
    bool takes_last = logs->are_own && (best->scheduler_length < 0 || !loader->first_scheduled);
    uint64_t rivals = 0;
    for (size_t i = 0; i < logs->invocations.count; i++) {
        const struct invocation *run = &logs->invocations.items[i];
        if (run == best || run->pid != best->pid || (logs->are_own && run->start < best->start) ||
            !is_rival(slack_of(loader, run, wanted), least))
            continue;
        struct tr_host_stamp other = stamp_of(loader, run);
        stamp.low = TR_MIN(stamp.low, other.low);
        stamp.high = TR_MAX(stamp.high, other.high);
        stamp.estimate = takes_last ? TR_MAX(stamp.estimate, other.estimate) : stamp.estimate;
        rivals++;
    }
    struct tr_host_stamps *stamps = &loader->swimlane->stamps;
    if (stamp.estimate <= stamp.high)
        stamps->items[stamps->count++] = stamp;
    return rivals;
}

/* Of equals the later is taken, since a run for the graph comes before the one that is timed. */
static bool choose(struct tr_swimlane_loader *loader, const struct logs *logs) {
    struct invocation wanted;
    const struct invocation *best = NULL, *runs = logs->invocations.items;
    int64_t least = INT64_MAX, rival = INT64_MAX;
    if (!read_wanted(loader, &wanted))
        return false;
    for (size_t i = 0; i < logs->invocations.count; i++) {
        int64_t slack = slack_of(loader, &runs[i], &wanted);
        if (slack >= 0 &&
            (slack < least || (best && slack == least && runs[i].start > best->start))) {
            best = &runs[i];
            least = slack;
        }
    }
    for (size_t i = 0; best && i < logs->invocations.count; i++) {
        int64_t slack = runs[i].pid == best->pid ? -1 : slack_of(loader, &runs[i], &wanted);
        rival = slack >= 0 ? TR_MIN(rival, slack) : rival;
    }
    bool is_clear = best && (rival == INT64_MAX || !is_rival(rival, least));
    uint64_t other_runs = is_clear ? add_stamp(loader, logs, &wanted, best) : 0;
    tr_warnings *warnings = &loader->builder->trace.warnings;
    return (tr_warn(warnings, "host_log_unmatched", !best,
                    "no run in the host log fits these records") &&
            tr_warn(warnings, "host_log_ambiguous", best && !is_clear,
                    "runs of several processes in the host log fit these records; name one with "
                    "--rank-pid RANK=PID") &&
            tr_warn(warnings, "host_log_several_runs", other_runs,
                    "several runs of one process in the host log fit these records, so the bound "
                    "holds them all; name one with --rank-pid RANK=PID:INV") &&
            tr_warn(warnings, "host_log_by_length", is_clear && least && rival != INT64_MAX,
                    "its run in a shared host log was told by its length alone; --rank-pid "
                    "RANK=PID names it")) ||
           tr_out_of_memory(loader->error);
}

bool tr_read_host_logs(struct tr_swimlane_loader *loader) {
    struct logs logs = {0};
    bool done = true;
    for (size_t i = 0; done && i < loader->builder->options->host_log_count; i++)
        done = read_log(&logs, loader->builder->options->host_logs[i], loader->error);
    if (done && !logs.invocations.count && loader->folder.data) {
        done = read_logs_in(&logs, loader->folder, loader->error);
        logs.are_own = logs.invocations.count > 0;
    }
    if (done && !logs.invocations.count && tr_str_find(loader->folder, "rank") &&
        tr_beside_records(loader, "../../"))
        done = read_logs_in(&logs, tr_str_of(loader->path.items), loader->error);
    loader->builder->trace.partial |= logs.cut_records > 0;
    done = done && (tr_warn(&loader->builder->trace.warnings, "host_log_cut", logs.cut_records,
                            "a host log ends in a number without a line end, so it may be cut "
                            "short; that record is left out") ||
                    tr_out_of_memory(loader->error));
    done = done && (!logs.invocations.count || !loader->first || choose(loader, &logs));
    tr_pool_free(&logs.keys);
    free(logs.invocations.items);
    return done;
}
