#include "host_tables.h"

#include "tracer/base/sort.h"
#include "tracer/model/processes.h"
#include "tracer/report/format.h"

#include <inttypes.h>

/* The figures of every row that has a name, and their values. */
#define TIME_COLUMNS                                                                               \
    {"self_us", "Self", TR_TIME, "Its time, less what the events directly inside it cover"},       \
        {"total_us", "Total", TR_TIME,                                                             \
         "Its time with all that is inside it; a recursion counts once"},                          \
        {"wait_us", NULL, TR_TIME, "The part of its self time spent waiting for a GPU"},           \
        {"total_wait_us", NULL, TR_TIME, "The part of its total time spent waiting for a GPU"},    \
        {NULL, "Waiting", TR_TIME, "The part of its total time spent waiting for a GPU"}, {        \
        "calls", "Calls", TR_COUNTED, "How often it ran"                                           \
    }
#define TIME_VALUES(times)                                                                         \
    tr_integer_value((times).self), tr_integer_value((times).total),                               \
        tr_integer_value((times).self_wait), tr_integer_value((times).total_wait),                 \
        unless_zero((times).total_wait), tr_count_value((times).calls)

static const struct tr_column variant_columns[] = {
    {NULL, "Variant", TR_NUMBER, "Its place by self time, from 1"},
    TIME_COLUMNS,
    {"input_dims", "Input Dims", TR_JSON, "Each argument's sizes, as recorded"},
    {"input_type", "Input type", TR_JSON, "Each argument's type, as recorded"},
    {"input_strides", "Input Strides", TR_JSON, "Each argument's strides, as recorded"},
    {"concrete_inputs", "Concrete Inputs", TR_JSON, "Each scalar argument's value, as recorded"},
};

#define OP_COLUMNS                                                                                 \
    {"name", "Name", TR_NAME, "The op, annotation or call"},                                       \
        {"percent", "Share", TR_PERCENT, "Its self time as a share of the host's time"},           \
        TIME_COLUMNS, {"kind", NULL, TR_WORDS, "op, annotation, runtime or driver"}, {             \
        NULL, "Kind", TR_WORDS,                                                                    \
            "op, annotation, runtime or driver; wait if most of its self time is waiting"          \
    }

static const struct tr_column op_columns[] = {
    OP_COLUMNS,
    {"variants", NULL, TR_TABLE, "For an op, its distinct arguments by self time",
     TR_COLUMNS_OF(variant_columns)},
};
const struct tr_columns tr_host_op_columns = TR_COLUMNS(op_columns);

static const struct tr_column thread_op_columns[] = {OP_COLUMNS};

static const struct tr_column thread_columns[] = {
    {"thread", "Thread", TR_NAME, "Its process and its tid, as in 90/91"},
    {"percent", "Share", TR_PERCENT, "Its share of the host's time"},
    {"self_us", "Self", TR_TIME, "The sum of its events' self times"},
    {"wait_us", NULL, TR_TIME, "The part of that spent waiting for a GPU"},
    {NULL, "Waiting", TR_TIME, "The part of that spent waiting for a GPU"},
    {"calls", "Calls", TR_COUNTED, "Its events"},
    {"pid", NULL, TR_NUMBER, "Its pid; null for a folder, or if it is no number"},
    {"tid", NULL, TR_NUMBER, "Its tid; null if it is no number"},
    {"rank", NULL, TR_NUMBER, "The rank of its process"},
    {"process", NULL, TR_NAME, "The name of its process, if there are several"},
    {"ops", NULL, TR_TABLE, "Its ops, annotations and calls by self time",
     TR_COLUMNS_OF(thread_op_columns)},
};
const struct tr_columns tr_host_thread_columns = TR_COLUMNS(thread_columns);

static const struct tr_column function_columns[] = {
    {"name", "Function", TR_NAME, "The function with the line that defines it, or an nn.Module"},
    {"percent", "Share", TR_PERCENT, "Its share of the self time in this table"},
    TIME_COLUMNS,
};
const struct tr_columns tr_host_function_columns = TR_COLUMNS(function_columns);

static struct tr_value unless_zero(int64_t time) {
    return time ? tr_integer_value(time) : TR_NULL;
}

static struct tr_value text_value(const struct tr_host_time *time, uint32_t id) {
    return tr_text_value(tr_text(&time->study->trace, id));
}

static struct tr_value shape_value(const struct tr_host_time *time, const struct tr_host_row *row,
                                   size_t array) {
    return tr_optional_text(tr_text(&time->study->trace, row->shapes.arrays[array]));
}

bool tr_host_op_has_shapes(const struct tr_host_time *time, uint32_t name) {
    static const struct tr_shapes none;
    struct tr_host_slice variants = tr_host_variants(time, name);
    return variants.count > 1 ||
           (variants.count && memcmp(&variants.items->shapes, &none, sizeof none) != 0);
}

static struct tr_table *variant_table(struct tr_report *report, const struct tr_host_time *time,
                                      uint32_t name) {
    struct tr_table *table = TR_TABLE_NEW(report, variant_columns);
    struct tr_host_slice variants = tr_host_variants(time, name);
    for (size_t i = 0; i < variants.count; i++) {
        const struct tr_host_row *row = &variants.items[i];
        TR_TABLE_ADD(report, table, tr_count_value(i + 1), TIME_VALUES(row->times),
                     shape_value(time, row, TR_DIMS), shape_value(time, row, TR_TYPES),
                     shape_value(time, row, TR_STRIDES), shape_value(time, row, TR_SCALARS));
    }
    return table;
}

/* `tail` is the values after OP_COLUMNS. */
static void add_op(struct tr_report *report, struct tr_table *table,
                   const struct tr_host_time *time, const struct tr_host_row *row,
                   struct tr_values tail) {
    const char *kind = tr_host_kind_name(row->kind);
    bool is_wait = row->times.self_wait > row->times.self / 2;
    tr_table_add_joined(report, table,
                        TR_VALUES(text_value(time, row->name),
                                  tr_percent_value(row->times.self, time->all.self),
                                  TIME_VALUES(row->times), tr_words_value(kind),
                                  tr_words_value(is_wait ? "wait" : kind)),
                        tail);
}

static size_t count_shown(struct tr_host_slice rows, int64_t whole, double threshold) {
    size_t shown = 0;
    TR_BISECT(shown, rows.count,
              100 * (double)rows.items[shown].times.self >= threshold * (double)whole);
    return shown;
}

/* One row for those from `first` on. Their totals overlap, so it has none. */
static void add_rest(struct tr_report *report, struct tr_table *table, struct tr_host_slice rows,
                     size_t first, int64_t whole, double threshold) {
    struct tr_host_times rest = {0};
    struct tr_value cells[TR_COUNT(op_columns) + 1] = {0};
    if (first == rows.count || !table)
        return;
    for (size_t i = first; i < rows.count; i++)
        tr_host_times_add(&rest, &rows.items[i].times);
    cells[tr_column_index(report, table, "name")] = tr_text_value(tr_report_printf(
        report, "(%s more, each under %g%%)", tr_format_count(rows.count - first).text, threshold));
    cells[tr_column_index(report, table, "percent")] = tr_percent_value(rest.self, whole);
    cells[tr_column_index(report, table, "self_us")] = tr_integer_value(rest.self);
    cells[tr_column_index(report, table, "calls")] = tr_count_value(rest.calls);
    tr_table_add(report, table, cells, table->column_count);
}

struct tr_table *tr_host_op_table(struct tr_report *report, const struct tr_host_time *time,
                                  struct tr_host_slice rows, double threshold) {
    struct tr_table *table = TR_TABLE_NEW(report, op_columns);
    size_t shown = count_shown(rows, time->all.self, threshold);
    for (size_t i = 0; i < shown; i++) {
        struct tr_value variants =
            threshold > 0 ? TR_NULL
                          : tr_table_value(variant_table(report, time, rows.items[i].name));
        add_op(report, table, time, &rows.items[i], (struct tr_values){&variants, 1});
    }
    add_rest(report, table, rows, shown, time->all.self, threshold);
    return table;
}

struct tr_table *tr_host_function_table(struct tr_report *report, const struct tr_host_time *time,
                                        const tr_host_rows *functions, double threshold) {
    struct tr_table *table = TR_TABLE_NEW(report, function_columns);
    struct tr_host_slice rows = {functions->items, functions->count};
    int64_t whole = 0;
    for (size_t i = 0; i < rows.count; i++)
        whole = tr_capped_sum(whole, rows.items[i].times.self);
    size_t shown = count_shown(rows, whole, threshold);
    for (size_t i = 0; i < shown; i++) {
        const struct tr_host_row *row = &rows.items[i];
        TR_TABLE_ADD(report, table, text_value(time, row->name),
                     tr_percent_value(row->times.self, whole), TIME_VALUES(row->times));
    }
    add_rest(report, table, rows, shown, whole, threshold);
    return table;
}

/* An id that was a text in the trace is kept as a hash, below all numbers that a trace may have. */
static struct tr_value id_value(int64_t id) {
    return id < -(INT64_MAX / 2) ? TR_NULL : tr_integer_value(id);
}

/* Joining files replaces their pids. */
static struct tr_value pid_value(const struct tr_study *study, struct tr_thread key) {
    return study->files.count ? TR_NULL : id_value(key.pid);
}

static struct tr_value thread_name(struct tr_report *report, const struct tr_study *study,
                                   struct tr_thread key, struct tr_str process, size_t place) {
    struct tr_buf name = {0};
    if (process.size)
        tr_buf_printf(&name, "%.*s/", TR_STR_ARGS(process));
    else if (pid_value(study, key).present)
        tr_buf_printf(&name, "%" PRId64 "/", key.pid);
    if (id_value(key.tid).present)
        tr_buf_printf(&name, "%" PRId64, key.tid);
    else
        tr_buf_printf(&name, "thread %zu", place + 1);
    return tr_text_value(tr_report_take(report, &name));
}

struct tr_table *tr_host_thread_table(struct tr_report *report, const struct tr_host_time *time,
                                      const struct tr_host_row *only) {
    struct tr_table *table = TR_TABLE_NEW(report, thread_columns);
    for (size_t place = 0; place < time->threads.count; place++) {
        const struct tr_thread_time *thread = &time->threads.items[place];
        const struct tr_host_times *times = only ? NULL : &thread->times;
        struct tr_table *ops = TR_TABLE_NEW(report, thread_op_columns);
        for (size_t i = 0; i < thread->ops.count; i++) {
            const struct tr_host_row *row = &thread->ops.items[i];
            if (only && row->name != only->name)
                continue;
            add_op(report, ops, time, row, (struct tr_values){0});
            times = only ? &row->times : times;
        }
        const struct tr_trace *trace = &time->study->trace;
        struct tr_process process = tr_trace_process(
            trace, tr_process_of(trace, &(struct tr_span){.thread = thread->ops.items->thread}));
        struct tr_str process_name = tr_text(trace, process.name);
        if (times)
            TR_TABLE_ADD(
                report, table, thread_name(report, time->study, thread->key, process_name, place),
                tr_percent_value(times->self, time->all.self), tr_integer_value(times->self),
                tr_integer_value(times->self_wait), unless_zero(times->self_wait),
                tr_count_value(times->calls), pid_value(time->study, thread->key),
                id_value(thread->key.tid), tr_known_value(process.rank),
                tr_optional_text(process_name), tr_table_value(ops));
    }
    return table;
}
