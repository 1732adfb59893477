/* The section of `triage` on a server's steps, by phase and by batch. */
#include "triage_parts.h"

#include "tracer/base/sort.h"
#include "tracer/report/format.h"
#include "tracer/views/work_tables.h"

enum {
    TOP_OPS = 3,
    TOP_BATCHES = 8
};

static const struct tr_column op_columns[] = {
    {"name", NULL, TR_NAME, "The op; null for unattributed work"},
    {"reason", NULL, TR_WORDS, "Why there is no op"},
    {"time_us", NULL, TR_TIME, "Its GPU time in these steps"},
    {"percent", NULL, TR_PERCENT, "Of their GPU time"},
    {"launches", NULL, TR_COUNTED, "GPU events"},
    {"calls", NULL, TR_COUNTED, "Calls that launched work"},
};

static const struct tr_column columns[] = {
    {"phase", "Phase", TR_WORDS,
     "prefill, decode, mixed, draft or empty; null if the name does not say"},
    {"requests", "Requests", TR_COUNTED, "In each step; null for a whole phase"},
    {"tokens", "Tokens", TR_COUNTED, "New tokens in each step; likewise"},
    {"steps", "Steps", TR_COUNTED, "Complete steps that launched work, counted in each process"},
    {"p50_us", "p50", TR_TIME, "The median step, without waits for requests"},
    {"p99_us", "p99", TR_TIME, "The shortest step that 99% do not exceed"},
    {"tokens_per_s", NULL, TR_REAL, "Their tokens over their length"},
    {NULL, "Tokens/s", TR_COUNTED, "Their tokens over their length"},
    {"kv_length", NULL, TR_REAL, "The mean KV length of a request"},
    {NULL, "KV length", TR_COUNTED, "The mean KV length of a request"},
    {"time_us", "GPU time", TR_TIME, "The sum of the durations of their work"},
    {"launches", NULL, TR_COUNTED, "GPU events"},
    {NULL, "Top ops", TR_NAME, "With their shares of that GPU time"},
    {"ops", NULL, TR_TABLE, "Their GPU time by op", TR_COLUMNS_OF(op_columns)},
};

static const struct tr_column fields[] = {
    {"phases", NULL, TR_TABLE, "A server's steps by phase", TR_COLUMNS_OF(columns)},
    {"batches", NULL, TR_TABLE, "The same by phase, requests and tokens, the most GPU time first",
     TR_COLUMNS_OF(columns)},
};
const struct tr_columns tr_batch_fields = TR_COLUMNS(fields);

struct tr_value tr_ratio_value(double part, double whole) {
    return whole > 0 && part >= 0 ? tr_real_value(part / whole) : TR_NULL;
}

static struct tr_value whole_number(struct tr_value real) {
    return real.present ? tr_integer_value(tr_rounded(real.real)) : TR_NULL;
}

static void add_row(struct tr_report *report, struct tr_table *table,
                    const struct tr_batch_table *batches, const struct tr_batch_row *row) {
    struct tr_table *ops = TR_TABLE_NEW(report, op_columns);
    struct tr_buf top = {0};
    for (size_t i = 0; i < row->op_count; i++) {
        const struct tr_batch_op *op = &batches->ops.items[row->first_op + i];
        bool has_op = op->reason == TR_ATTRIBUTED;
        struct tr_value name = tr_text_value(op->name),
                        share = tr_percent_value(op->tally.time, row->work.time);
        TR_TABLE_ADD(report, ops, has_op ? name : TR_NULL, has_op ? TR_NULL : name,
                     tr_integer_value(op->tally.time), share, tr_count_value(op->tally.launches),
                     has_op ? tr_count_value(op->calls) : TR_NULL);
        if (i >= TOP_OPS || !share.present || (i && share.real < 1))
            continue;
        tr_buf_printf(&top, "%s%s", i ? ", " : "", has_op ? "" : "(");
        tr_buf_append(&top, op->name);
        tr_buf_printf(&top, "%s %.0f%%", has_op ? "" : ")", share.real);
    }
    struct tr_value rate = tr_ratio_value(1e9 * row->timed_tokens, row->token_time),
                    kv_length = tr_ratio_value(row->kv_tokens, row->kv_requests);
    bool is_timed = row->lengths.count > 0;
    TR_TABLE_ADD(report, table, tr_words_value(row->phase ? tr_phase_name(row->phase) : NULL),
                 tr_known_value(row->requests), tr_known_value(row->tokens),
                 tr_count_value(row->steps),
                 is_timed ? tr_integer_value(row->lengths.median) : TR_NULL,
                 is_timed ? tr_integer_value(row->lengths.p99) : TR_NULL, rate, whole_number(rate),
                 kv_length, whole_number(kv_length), tr_integer_value(row->work.time),
                 tr_count_value(row->work.launches), tr_optional_text(tr_report_take(report, &top)),
                 tr_table_value(ops));
}

static int most_time_first(const void *rows, uint32_t a, uint32_t b) {
    return TR_ORDER(((const struct tr_batch_row *)rows)[b].work.time,
                    ((const struct tr_batch_row *)rows)[a].work.time);
}

struct tr_batch_tables tr_view_batches(struct tr_report *report,
                                       const struct tr_batch_table *table) {
    struct tr_table *phases = TR_TABLE_NEW(report, columns),
                    *batches = TR_TABLE_NEW(report, columns);
    uint32_t *order = tr_sorted_indexes(table->batch_count, most_time_first, table->rows.items);
    report->failed |= !order;
    for (size_t i = 0; order && i < table->batch_count; i++)
        add_row(report, batches, table, &table->rows.items[order[i]]);
    free(order);
    for (size_t i = table->batch_count; i < table->rows.count; i++)
        add_row(report, phases, table, &table->rows.items[i]);
    tr_report_field(report, &tr_batch_fields, "phases", tr_table_value(phases));
    tr_report_field(report, &tr_batch_fields, "batches", tr_table_value(batches));
    if (table->rows.count < 2 * table->batch_count) { /* some phase has several batches */
        tr_report_heading(report, "Steps by phase");
        tr_report_caption(report, "A server's steps: prefill reads prompts, and decode makes one "
                                  "token for each request.");
        tr_report_rows(report, phases, SIZE_MAX);
    }
    if (table->batch_count) {
        tr_report_heading(report, "Steps by phase and batch");
        tr_report_caption(report,
                          "Steps that are alike, the most GPU time first. Open a row for its ops.");
        tr_show_top(report, batches, TOP_BATCHES, "row", "the JSON has all");
    }
    return (struct tr_batch_tables){phases, batches};
}
