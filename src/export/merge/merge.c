/* The merged file as a whole, and the arrows between its ranks. */
#include "rows.h"
#include "tracer/analysis/skew.h"
#include "tracer/json/writer.h"

#include <errno.h>
#include <inttypes.h>

enum {
    ID_FAMILIES = 4
};

struct tr_buf *tr_begin_event(struct tr_merger *merger, struct tr_merged_row row) {
    struct tr_buf *to = &merger->output.text;
    tr_output_drain(&merger->output);
    tr_buf_append(to, merger->has_events ? TR_STR(",\n{\"pid\":") : TR_STR("\n{\"pid\":"));
    tr_json_append_fixed(to, row.pid, 0);
    tr_buf_append(to, TR_STR(",\"tid\":"));
    tr_json_append_fixed(to, row.tid, 0);
    merger->has_events = true;
    return to;
}

void tr_append_time(struct tr_buf *to, const char *key, int64_t nanoseconds) {
    tr_buf_puts(to, key);
    tr_json_append_fixed(to, nanoseconds, 3);
}

static int64_t time_since_origin(const struct tr_merger *merger, size_t place, int64_t time) {
    time = TR_MAX(TR_MIN(time, 4 * TR_LONGEST_RANK), -4 * TR_LONGEST_RANK);
    return tr_common_time(&merger->job->ranks[place].clock, time) - merger->origin;
}

int64_t tr_merged_time(const struct tr_rows *rows, int64_t time) {
    return time_since_origin(rows->merger, rows->place,
                             TR_MIN(time - rows->cycle->origin, 4 * TR_LONGEST_RANK) +
                                 rows->cycle->start);
}

static int64_t id_stride(const struct tr_merger *merger) {
    return ID_FAMILIES * (int64_t)(merger->job->count + 1);
}

/* Ids stay under 2^53, which viewers can hold. */
int64_t tr_merged_id(const struct tr_merger *merger, size_t place, int64_t id, unsigned family) {
    int64_t stride = id_stride(merger), half = (INT64_C(1) << 52) / stride;
    if (id < 0 || id >= half)
        id = half +
             (int64_t)(tr_hash((struct tr_str){(const char *)&id, sizeof id}) % (uint64_t)half);
    return id * stride + ID_FAMILIES * (int64_t)place + family + 1;
}

bool tr_check_output(struct tr_merger *merger, struct tr_error *error) {
    if (merger->output.text.failed)
        return tr_out_of_memory(error);
    return !merger->output.failure || tr_fail(error, TR_IO, "the output failed");
}

static int64_t edge_time(const struct tr_merger *merger, struct tr_window_edge edge,
                         int64_t otherwise) {
    const struct tr_rank_set *job = merger->job;
    if (!edge.given || !edge.absolute)
        return edge.given ? edge.time : otherwise;
    return time_since_origin(merger, job->reference, edge.time - job->ranks[job->reference].origin);
}

bool tr_merge_open(struct tr_merger *merger, const char *path, struct tr_error *error) {
    const struct tr_rank_set *job = merger->job;
    size_t calls = 0, wanted = 0;
    bool has_framework_ops = false;
    merger->first_call = tr_array_new(job->count, sizeof *merger->first_call);
    merger->origin = INT64_MAX;
    for (size_t i = 0; merger->first_call && i < job->count; i++) {
        merger->first_call[i] = calls;
        calls += job->ranks[i].calls.count;
        wanted += merger->is_wanted[i];
        has_framework_ops |= merger->is_wanted[i] && job->ranks[i].traits.has_framework_ops;
        merger->origin = TR_MIN(merger->origin, tr_common_time(&job->ranks[i].clock, 0));
    }
    merger->call_rows =
        merger->first_call ? tr_array_new(2 * calls, sizeof *merger->call_rows) : NULL;
    if (!(merger->call_rows || tr_out_of_memory(error)) ||
        !tr_output_open(&merger->output, path, error)) {
        free(merger->first_call);
        free(merger->call_rows);
        return false;
    }
    merger->from = edge_time(merger, merger->filter->from, 0);
    merger->to = edge_time(merger, merger->filter->to, INT64_MAX);
    if (tr_str_ends_with(tr_str_of(path), ".gz"))
        tr_output_compress(&merger->output, merger->threads);
    tr_buf_printf(&merger->output.text,
                  "{\"" TR_MERGED_KEY "\":%zu,\"" TR_ID_STRIDE_KEY "\":%" PRId64
                  ",\"" TR_FRAMEWORK_OPS_KEY "\":%s,\"displayTimeUnit\":\"ns\",\"traceEvents\":[",
                  wanted, id_stride(merger), has_framework_ops ? "true" : "false");
    return true;
}

static struct tr_merged_row row_of(const struct tr_merger *merger, const struct tr_participant *one,
                                   bool at_end) {
    return merger->call_rows[2 * (merger->first_call[one->rank] +
                                  (size_t)(one->call - merger->job->ranks[one->rank].calls.items)) +
                             at_end];
}

static struct tr_buf *begin_inferred(struct tr_merger *merger, struct tr_merged_row row,
                                     int64_t time, const struct tr_collective *collective,
                                     const struct tr_participant *from) {
    struct tr_buf *to = tr_begin_event(merger, row);
    tr_append_time(to, ",\"ts\":", time);
    tr_buf_printf(
        to,
        ",\"cat\":\"cross_rank\",\"args\":{\"inferred\":true,\"kind\":\"%s\",\"from_rank\":%" PRId64
        "}",
        tr_comm_kind_name(collective->best_known->call->kind),
        merger->job->ranks[from->rank].number);
    return to;
}

static const char *doubt_unless(bool is_proven) {
    return is_proven ? "" : ", not proven";
}

/* An arrow must not run backwards, and the one who waits began first. So it runs between two marks
 * within the slices, at the moment when the wait could end. */
static void draw_arrows(struct tr_merger *merger, const struct tr_collective *collective) {
    const struct tr_participant *from = collective->last,
                                *end = collective->ranks + collective->count;
    bool is_message = from->call->sends != from->call->receives, is_marked = false;
    for (const struct tr_participant *one = collective->ranks; is_message && one < end; one++)
        from = one->call->sends ? one : from;
    struct tr_merged_row source = row_of(merger, from, false);
    int64_t sent = time_since_origin(merger, from->rank, from->call->start);
    for (const struct tr_participant *one = collective->ranks; source.pid && one < end; one++) {
        struct tr_merged_row target = row_of(merger, one, true);
        int64_t waits_from = time_since_origin(merger, one->rank, one->call->wait_start),
                arrived = TR_MAX(sent, waits_from);
        bool is_signal = is_message || one->call->kind == TR_NOTIFY_WAIT;
        if (one == from || !target.pid || !tr_is_aligned(merger->job, one) ||
            (!is_signal && waits_from >= sent) ||
            arrived >= time_since_origin(merger, one->rank, one->call->end))
            continue;
        int64_t id = tr_merged_id(merger, merger->job->count, (int64_t)merger->arrows++, 0);
        const char *doubt = doubt_unless(is_signal || tr_latest_start(merger->job, one) <
                                                          tr_earliest_start(merger->job, from));
        if (!is_marked)
            tr_buf_printf(begin_inferred(merger, source, sent, collective, from),
                          ",\"ph\":\"i\",\"s\":\"t\",\"name\":\"%s (inferred%s)\"}",
                          is_signal ? "notifies" : "last to arrive",
                          doubt_unless(is_signal || tr_last_is_proven(merger->job, collective)));
        is_marked = true;
        tr_buf_printf(begin_inferred(merger, target, arrived, collective, from),
                      ",\"ph\":\"i\",\"s\":\"t\",\"name\":\"waited for rank%" PRId64
                      " (inferred%s)\"}",
                      merger->job->ranks[from->rank].number, doubt);
        tr_buf_printf(begin_inferred(merger, source, sent, collective, from),
                      ",\"ph\":\"s\",\"id\":%" PRId64 ",\"name\":\"wait (inferred%s)\"}", id,
                      doubt);
        tr_buf_printf(begin_inferred(merger, target, arrived, collective, from),
                      ",\"ph\":\"f\",\"bp\":\"e\",\"id\":%" PRId64
                      ",\"name\":\"wait (inferred%s)\"}",
                      id, doubt);
    }
}

void tr_merge_end_events(struct tr_merger *merger) {
    for (size_t i = 0; i < merger->job->collectives.count; i++) {
        if (merger->job->collectives.items[i].aligned > 1)
            draw_arrows(merger, &merger->job->collectives.items[i]);
    }
    struct tr_buf *to = &merger->output.text;
    tr_buf_puts(to, "\n],\n\"deviceProperties\":[");
    tr_buf_append(to, tr_str_after(tr_buf_text(&merger->devices), merger->devices.count > 0));
    tr_buf_puts(to, "],\n\"metadata\":{\"alignment\":");
}

bool tr_merge_close(struct tr_merger *merger, struct tr_error *error) {
    struct tr_error own = {0};
    bool output_failed = merger->output.failure != 0;
    tr_buf_puts(&merger->output.text, "}}");
    if (error->code && !output_failed)
        merger->output.failure = ECANCELED;
    tr_output_close(&merger->output, &own);
    if (output_failed || !error->code)
        *error = own;
    free(merger->first_call);
    free(merger->call_rows);
    tr_buf_free(&merger->devices);
    return !error->code;
}
