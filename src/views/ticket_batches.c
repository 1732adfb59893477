/* The phase, batch and KV length of the steps in which the op ran. */
#include "ticket_parts.h"

static const struct tr_column batch_columns[] = {
    {"phase", "Phase", TR_WORDS, "prefill, decode or mixed, if the steps' names tell"},
    {"requests", "Requests", TR_COUNTED, "The requests in each of these steps"},
    {"tokens", "Tokens", TR_COUNTED, "The new tokens in each"},
    {"kv_tokens", "KV tokens", TR_COUNTED,
     "The sum of the requests' KV lengths, in the median step"},
    {"kv_length", "KV length", TR_COUNTED, "KV tokens divided by requests, rounded"},
    {"min_kv_tokens", "Least KV", TR_COUNTED, "The fewest KV tokens in one of these steps"},
    {"max_kv_tokens", "Most KV", TR_COUNTED, "The most"},
    {"steps", "Steps", TR_COUNTED, "The steps in which the op ran with this batch"},
    {"calls", "Calls", TR_COUNTED, "Its calls in them"},
    {"time_us", "Total", TR_TIME, "Their inclusive time"},
    {"mean_us", "Mean", TR_TIME, "Total divided by calls"},
};
const struct tr_columns tr_op_batch_columns = TR_COLUMNS(batch_columns);

struct tr_table *tr_op_batch_table(struct tr_report *report, const tr_step_calls_list *list,
                                   size_t variant) {
    struct tr_table *table = TR_TABLE_NEW(report, batch_columns);
    tr_op_batches batches = {0};
    report->failed |= !tr_sum_batches(list, variant, &batches);
    for (size_t i = 0; i < batches.count; i++) {
        const struct tr_op_batch *row = &batches.items[i];
        const struct tr_batch *batch = &row->typical.step->batch;
        TR_TABLE_ADD(report, table,
                     batch->phase ? tr_words_value(tr_phase_name(batch->phase)) : TR_NULL,
                     tr_known_value(batch->requests), tr_known_value(batch->tokens),
                     tr_known_value(batch->kv_tokens),
                     batch->kv_tokens >= 0 && batch->requests > 0
                         ? tr_mean_value(batch->kv_tokens, (uint64_t)batch->requests)
                         : TR_NULL,
                     tr_known_value(row->least_kv), tr_known_value(row->most_kv),
                     tr_count_value(row->steps), tr_count_value(row->calls),
                     tr_integer_value(row->time), tr_mean_value(row->time, row->calls));
    }
    free(batches.items);
    return table;
}
