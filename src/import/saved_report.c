/* With tracer's own lexer, since cJSON would round the times and cut names at a NUL. */
#include "tracer/import/saved_report.h"

#include "importer.h"
#include "tracer/json/cursor.h"
#include "tracer/json/number.h"

enum {
    SCHEMA = 1,
    LARGEST_REPORT = 1 << 30
};

/* The text is known to be valid, and a value is a pointer to its first byte, or NULL. */
struct reader {
    struct tr_lexer lexer;
    struct tr_op_totals *totals;
    struct tr_buf scratch, canonical;
    const char *missing; /* the first key that was needed, and had no usable value */
    bool out_of_memory;
};

static const char *member(struct reader *reader, const char *object, const char *key) {
    return tr_json_member(&reader->lexer, object, key);
}

static uint32_t text_of(struct reader *reader, const char *value) {
    return tr_pool_intern(reader->totals->texts,
                          tr_json_text(&reader->lexer, value, &reader->scratch));
}

static bool text_is(struct reader *reader, const char *object, const char *key,
                    const char *expected) {
    return tr_str_is(
        tr_pool_text(reader->totals->texts, text_of(reader, member(reader, object, key))),
        expected);
}

static int64_t number_in(struct reader *reader, const char *object, const char *key, int scale) {
    const char *value = member(reader, object, key);
    int64_t number = -1;
    if (value)
        tr_parse_decimal(tr_str_between(value, tr_json_value(&reader->lexer, value)), scale,
                         &number);
    if (number < 0 && !reader->missing)
        reader->missing = key;
    return TR_MAX(number, 0);
}

static uint32_t shape_in(struct reader *reader, const char *variant, const char *key) {
    const char *value = member(reader, variant, key);
    reader->canonical.count = 0;
    if (value && *value != 'n')
        tr_json_append_canonical(&reader->canonical,
                                 tr_str_between(value, tr_json_value(&reader->lexer, value)),
                                 &reader->scratch);
    return tr_pool_intern(reader->totals->texts, tr_buf_text(&reader->canonical));
}

/* The texts of a list, each followed by TR_JOINT. */
static uint32_t joined_texts(struct reader *reader, const char *list) {
    reader->canonical.count = 0;
    for (const char *text = tr_json_first(list, '['); text;
         text = tr_json_next(&reader->lexer, text)) {
        tr_buf_append(&reader->canonical, tr_json_text(&reader->lexer, text, &reader->scratch));
        tr_buf_puts(&reader->canonical, TR_JOINT);
    }
    return tr_pool_intern(reader->totals->texts, tr_buf_text(&reader->canonical));
}

static int64_t optional_number(struct reader *reader, const char *object, const char *key,
                               int scale, int64_t otherwise) {
    const char *value = member(reader, object, key);
    return value && *value != 'n' ? number_in(reader, object, key, scale) : otherwise;
}

/* Only ops tell how much of their time is inferred. */
static void add(struct reader *reader, tr_entries *entries, struct tr_entry_key key,
                const char *row) {
    struct tr_entry entry = {.key = key};
    struct tr_tally *tally = &entry.tally;
    const char *inferred = member(reader, row, "inferred");
    tally->time = number_in(reader, row, "time_us", 3);
    tally->launches = (uint64_t)number_in(reader, row, "launches", 0);
    if (key.kind == TR_KERNEL_ENTRY) {
        tally->min = number_in(reader, row, "min_us", 3);
        tally->max = number_in(reader, row, "max_us", 3);
        entry.median.time = optional_number(reader, row, "median_us", 3, -1);
        entry.median.is_known = entry.median.time >= 0;
        entry.work_kind = text_is(reader, row, "kind", "memcpy")   ? TR_MEMCPY
                          : text_is(reader, row, "kind", "memset") ? TR_MEMSET
                                                                   : TR_KERNEL;
    } else if (!key.unattributed) {
        entry.calls = (uint64_t)(entries == &reader->totals->groups
                                     ? optional_number(reader, row, "calls", 0, 0)
                                     : number_in(reader, row, "calls", 0));
    }
    if (inferred && *inferred == 't') {
        tally->inferred_time = optional_number(reader, row, "inferred_us", 3, tally->time);
        tally->inferred_launches = tally->inferred_time == tally->time ? tally->launches : 1;
    }
    reader->out_of_memory |= !TR_PUSH(entries, entry);
}

static void read_sets(struct reader *reader, const char *variant, struct tr_set_key key) {
    for (const char *row = tr_json_first(member(reader, variant, "kernel_sets"), '['); row;
         row = tr_json_next(&reader->lexer, row)) {
        key.names = joined_texts(reader, member(reader, row, "kernels"));
        struct tr_set_entry set = {.key = key, .time = number_in(reader, row, "time_us", 3)};
        set.calls = (uint64_t)number_in(reader, row, "calls", 0);
        reader->out_of_memory |= !TR_PUSH(&reader->totals->sets, set);
    }
}

static void read_rows(struct reader *reader, const char *report, const char *list,
                      tr_entries *entries) {
    static const char *const shape_keys[TR_SHAPE_ARRAYS] = {"input_dims", "input_type",
                                                            "input_strides", "concrete_inputs"};
    struct tr_lexer *lexer = &reader->lexer;
    const char *rows = member(reader, report, list);
    if ((!rows || *rows != '[') && !reader->missing)
        reader->missing = list;
    for (const char *row = tr_json_first(rows, '['); row; row = tr_json_next(lexer, row)) {
        uint32_t reason =
            strcmp(list, "ops") == 0 ? 0 : text_of(reader, member(reader, row, "reason"));
        struct tr_entry_key key = {TR_OP_ENTRY,
                                   reason ? reason : text_of(reader, member(reader, row, "name")),
                                   reason != 0,
                                   {{0}}};
        if (!reason && !member(reader, row, "name") && !reader->missing)
            reader->missing = "name";
        add(reader, entries, key, row);
        key.kind = TR_KERNEL_ENTRY;
        for (const char *kernel = tr_json_first(member(reader, row, "kernels"), '['); kernel;
             kernel = tr_json_next(lexer, kernel)) {
            key.texts.arrays[0] = text_of(reader, member(reader, kernel, "name"));
            add(reader, entries, key, kernel);
        }
        key.kind = TR_VARIANT_ENTRY;
        for (const char *variant = tr_json_first(member(reader, row, "variants"), '['); variant;
             variant = tr_json_next(lexer, variant)) {
            for (size_t i = 0; i < TR_SHAPE_ARRAYS; i++)
                key.texts.arrays[i] = shape_in(reader, variant, shape_keys[i]);
            add(reader, entries, key, variant);
            read_sets(reader, variant,
                      (struct tr_set_key){key, entries == &reader->totals->groups, 0});
        }
    }
}

static struct tr_tally tally_in(struct reader *reader, const char *report, const char *key) {
    const char *record = member(reader, report, key);
    return (struct tr_tally){
        .launches = (uint64_t)optional_number(reader, record, "launches", 0, 0),
        .time = optional_number(reader, record, "time_us", 3, 0),
        .inferred_launches = (uint64_t)optional_number(reader, record, "matched_launches", 0, 0),
        .inferred_time = optional_number(reader, record, "matched_us", 3, 0)};
}

static bool flag_in(struct reader *reader, const char *row, const char *key, bool otherwise) {
    const char *value = member(reader, row, key);
    return value ? *value == 't' : otherwise;
}

/* Release 0.1.0 saved no traits, so they follow from the formats that it knew. */
static struct tr_traits traits_in(struct reader *reader, const char *row, uint32_t format) {
    bool was_chrome = !tr_str_is_among(tr_pool_text(reader->totals->texts, format),
                                       "rocprofv3 rocprofv3_csv swimlane unitrace_timeline");
    return (struct tr_traits){flag_in(reader, row, "is_chrome_json", was_chrome),
                              flag_in(reader, row, "has_framework_ops", was_chrome)};
}

static void read_sources(struct reader *reader, const char *report) {
    struct tr_lexer *lexer = &reader->lexer;
    for (const char *row = tr_json_first(member(reader, report, "sources"), '['); row;
         row = tr_json_next(lexer, row)) {
        struct tr_source_row source = {.devices =
                                           joined_texts(reader, member(reader, row, "devices"))};
        source.path = text_of(reader, member(reader, row, "path"));
        source.format = text_of(reader, member(reader, row, "format"));
        source.events = (uint64_t)optional_number(reader, row, "events", 0, 0);
        source.rank = optional_number(reader, row, "rank", 0, -1);
        source.traits = traits_in(reader, row, source.format);
        reader->out_of_memory |= !TR_PUSH(&reader->totals->sources, source);
    }
}

static void read_warnings(struct reader *reader, const char *report) {
    enum {
        MOST_WARNINGS = 256
    };
    struct tr_op_totals *totals = reader->totals;
    for (const char *row = tr_json_first(member(reader, report, "warnings"), '[');
         row && totals->warnings.count < MOST_WARNINGS; row = tr_json_next(&reader->lexer, row)) {
        const char *code =
            tr_pool_text(totals->texts, text_of(reader, member(reader, row, "code"))).data;
        const char *message =
            tr_pool_text(totals->texts, text_of(reader, member(reader, row, "message"))).data;
        if (*code && !code[strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789_")])
            reader->out_of_memory |=
                !tr_warn(&totals->warnings, code,
                         (uint64_t)optional_number(reader, row, "count", 0, 1), "%s", message);
    }
    reader->out_of_memory |=
        !tr_warn(&totals->warnings, "partial_input", totals->partial && !totals->warnings.count,
                 "this report is partial");
}

static struct tr_step_kind kind_in(struct reader *reader, const char *row) {
    struct tr_step_kind kind = {.requests = optional_number(reader, row, "requests", 0, -1)};
    kind.tokens = optional_number(reader, row, "tokens", 0, -1);
    kind.phase = text_of(reader, member(reader, row, "phase"));
    return kind;
}

/* `triage` saves the ops of each batch, without their kernels and variants. */
static void read_mix(struct reader *reader, const char *report) {
    struct tr_step_mix *mix = &reader->totals->mix;
    struct tr_lexer *lexer = &reader->lexer;
    for (const char *row = tr_json_first(member(reader, report, "batches"), '['); row;
         row = tr_json_next(lexer, row)) {
        struct tr_kind_total total = {kind_in(reader, row), .first = mix->entries.count};
        total.steps = number_in(reader, row, "steps", 0);
        total.kv_length = (double)optional_number(reader, row, "kv_length", 3, 0) / 1000;
        for (const char *op = tr_json_first(member(reader, row, "ops"), '['); op;
             op = tr_json_next(lexer, op)) {
            uint32_t reason = text_of(reader, member(reader, op, "reason"));
            uint32_t name = reason ? reason : text_of(reader, member(reader, op, "name"));
            add(reader, &mix->entries, (struct tr_entry_key){TR_OP_ENTRY, name, reason != 0, {{0}}},
                op);
        }
        total.first_group = total.end = mix->entries.count;
        mix->has_only_ops = true;
        reader->out_of_memory |= total.steps && !TR_PUSH(&mix->kinds, total);
    }
}

/* `analyze` saves no wall time, and release 0.1.0 saved none in any report. */
static void read_step_times(struct reader *reader, const char *report) {
    struct tr_step_times *times = &reader->totals->step_times;
    struct tr_lexer *lexer = &reader->lexer;
    times->was_not_saved = !member(reader, report, "wall_us");
    const char *rows = times->was_not_saved ? NULL : member(reader, report, "steps");
    for (const char *row = tr_json_first(rows, '['); row; row = tr_json_next(lexer, row)) {
        if (flag_in(reader, row, "incomplete", false)) {
            times->incomplete++;
            continue;
        }
        struct tr_timed_step step = {.number = number_in(reader, row, "step", 0)};
        step.time = number_in(reader, row, "wall_us", 3);
        step.kind = kind_in(reader, row);
        for (const char *part = tr_json_first(member(reader, row, "breakdown"), '['); part;
             part = tr_json_next(lexer, part)) {
            struct tr_cause_time cause = {text_of(reader, member(reader, part, "cause")),
                                          number_in(reader, part, "time_us", 3), step.kind};
            if (text_is(reader, part, "cause", "no_requests"))
                step.time -= TR_MIN(cause.time, step.time);
            else
                reader->out_of_memory |= !TR_PUSH(&times->causes, cause);
        }
        reader->out_of_memory |= !TR_PUSH(&times->steps, step);
    }
}

static void read_peak(struct reader *reader, const char *memory) {
    struct tr_memory_peak *peak = &reader->totals->memory;
    for (const char *row = tr_json_first(member(reader, memory, "devices"), '['); row;
         row = tr_json_next(&reader->lexer, row)) {
        int64_t bytes = number_in(reader, row, "peak_allocated_bytes", 0);
        peak->bytes = TR_MAX(peak->bytes, bytes);
        peak->is_doubtful |= flag_in(reader, row, "lower_bound", false) || reader->totals->partial;
    }
}

static bool check_complete(const struct reader *reader, struct tr_error *error) {
    return !reader->missing ||
           tr_fail(error, TR_DAMAGED, "this report has no usable \"%s\" where one is needed",
                   reader->missing);
}

static bool read_report(struct reader *reader, const char *report, struct tr_error *error) {
    struct tr_op_totals *totals = reader->totals;
    if (!member(reader, report, "schema") || !member(reader, report, "command"))
        return tr_fail(error, TR_UNRELATED, "this is JSON without trace events; " TR_HOW_TO_RECORD);
    if (number_in(reader, report, "schema", 0) != SCHEMA)
        return tr_fail(error, TR_NOT_A_TRACE,
                       "this report has a schema that this version of tracer does not read");
    bool is_one_trace =
        text_is(reader, report, "command", "report") && member(reader, report, "total");
    totals->is_from_triage = text_is(reader, report, "command", "triage");
    totals->lacks_ops = text_is(reader, report, "command", "memory");
    if (!text_is(reader, report, "command", "analyze") && !is_one_trace &&
        !totals->is_from_triage && !(totals->lacks_ops && totals->memory.is_wanted))
        return tr_fail(error, TR_NOT_A_TRACE,
                       "this is the report of another command; save one with 'tracer analyze "
                       "--json' or 'tracer triage --json'");
    const char *total = member(reader, report, "total"),
               *selection = member(reader, report, "selection");
    totals->saved = true;
    totals->partial = text_is(reader, report, "status", "partial") ||
                      text_is(reader, report, "status", "failure");
    totals->total.time = number_in(reader, total, "time_us", 3);
    totals->total.launches = (uint64_t)number_in(reader, total, "launches", 0);
    totals->attributed = tally_in(reader, report, "attributed");
    totals->filtered_out = tally_in(reader, report, "filtered_out");
    totals->replayed = tally_in(reader, report, "replays");
    totals->recomputation = (struct tr_recomputation){
        tally_in(reader, report, "recomputed"),
        member(reader, member(reader, report, "recomputed"), "time_us") != NULL};
    totals->steps = optional_number(reader, report, "step_count", 0, 0);
    totals->by = text_of(reader, member(reader, report, "by"));
    read_sources(reader, report);
    read_warnings(reader, report);
    for (size_t i = 0; i < TR_SELECTIONS; i++)
        totals->selection[i] = text_of(reader, member(reader, selection, tr_selected_key(i)));
    if (flag_in(reader, selection, "steady", false))
        totals->selection[TR_SELECTED_STEADY] =
            tr_pool_intern(totals->texts, TR_STR(TR_FLAG_GIVEN));
    if (totals->memory.is_wanted)
        read_peak(reader, totals->lacks_ops ? report : member(reader, report, "memory"));
    totals->step_times.was_not_saved = totals->lacks_ops;
    if (totals->lacks_ops)
        return check_complete(reader, error);
    read_rows(reader, report, "ops", &totals->entries);
    read_rows(reader, report, "unattributed", &totals->entries);
    if (totals->by)
        read_rows(reader, report, "groups", &totals->groups);
    if (totals->step_times.is_wanted) {
        read_step_times(reader, report);
        read_mix(reader, report);
    }
    return check_complete(reader, error);
}

/* Keys may have been sorted since it was written. */
bool tr_is_saved_report(struct tr_str head) {
    return tr_str_find(head, "\"command\"") &&
           (tr_str_find(head, "\"schema\"") || tr_str_find(head, "\"attributed\"")) &&
           !tr_str_find(head, "\"traceEvents\"") && !tr_str_find(head, "\"schemaVersion\"");
}

enum tr_report_kind tr_report_kind_of(struct tr_source *source, const struct tr_simd *simd,
                                      bool takes_peaks, struct tr_error *error) {
    struct tr_pool texts = {0};
    struct tr_op_totals totals = {.texts = &texts, .memory.is_wanted = takes_peaks};
    tr_load_saved_report(source, simd, &totals, error);
    bool is_cut = error->code == TR_DAMAGED && tr_is_saved_report(source->head);
    bool is_triage = totals.is_from_triage || (is_cut && tr_str_find(source->head, "\"triage\""));
    enum tr_report_kind kind =
        is_triage                                                              ? TR_TRIAGE_REPORT
        : totals.saved || (is_cut && tr_str_find(source->head, "\"analyze\"")) ? TR_ANALYSIS_REPORT
        : is_cut || error->code == TR_NOT_A_TRACE                              ? TR_OTHER_REPORT
                                                                               : TR_NO_REPORT;
    tr_op_totals_free(&totals);
    tr_pool_free(&texts);
    return kind;
}

bool tr_load_saved_report(struct tr_source *source, const struct tr_simd *simd,
                          struct tr_op_totals *totals, struct tr_error *error) {
    struct reader reader = {.lexer = {.simd = simd}, .totals = totals};
    struct tr_window window;
    struct tr_error fault = {0};
    bool done = tr_read_whole_text(source, LARGEST_REPORT, &window, error);
    const char *report = tr_head_text(tr_str_between(window.at, window.end)).data;
    const char *end = done ? tr_json_value(&reader.lexer, report) : NULL;
    if (done && (!end || tr_json_skip_space(end) != window.end))
        done = tr_fail(error, TR_DAMAGED, "this report is not valid JSON at byte %td",
                       (end ? end : reader.lexer.failed_at) - window.at);
    done = done && read_report(&reader, report, &fault);
    if (reader.out_of_memory || reader.scratch.failed || reader.canonical.failed ||
        totals->texts->failed)
        done = tr_out_of_memory(error);
    else if (fault.code)
        tr_fail(error, fault.code, "%s", fault.message);
    tr_window_close(&window);
    tr_buf_free(&reader.scratch);
    tr_buf_free(&reader.canonical);
    return done;
}
