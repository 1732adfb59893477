#include "step_ranges.h"

#include "tracer/base/buf.h"
#include "tracer/base/sort.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NAMES_OFFERED = 5
};

typedef TR_VEC(struct tr_span) spans;

/* "step" for "step 7", "step_7" and "step #7". */
static struct tr_str without_number(struct tr_str name) {
    size_t size = name.size;
    while (size && tr_is_digit(name.data[size - 1]))
        size--;
    while (size && size < name.size && name.data[size - 1] &&
           strchr(" _-#:=.", name.data[size - 1]))
        size--;
    return size ? (struct tr_str){name.data, size} : name;
}

static void collect(struct tr_builder *builder, struct tr_spans table, const char *wanted,
                    spans *found) {
    for (size_t i = 0; i < table.count; i++) {
        const struct tr_span *span = tr_span_at(table, i);
        struct tr_str name = tr_text(&builder->trace, span->name);
        if (span->thread && (tr_str_is(name, wanted) || tr_str_is(without_number(name), wanted)))
            TR_ADD_ROW(builder, found, *span);
    }
}

/* It offers the names that take the most time, among those that repeat. */
static bool refuse(const struct tr_trace *trace, const char *wanted, struct tr_error *error) {
    struct tr_pool names = {0};
    struct tally {
        int64_t time, count;
    } *tallies = tr_array_new(tr_pool_size(&trace->strings), sizeof *tallies);
    struct tr_buf list = {0};
    for (size_t i = 0; tallies && i < trace->annotations.count; i++) {
        const struct tr_span *span = &trace->annotations.items[i];
        struct tally *tally =
            &tallies[tr_pool_intern(&names, without_number(tr_text(trace, span->name)))];
        *tally = (struct tally){tr_capped_sum(tally->time, span->duration), tally->count + 1};
    }
    for (int shown = 0; tallies && shown < NAMES_OFFERED; shown++) {
        uint32_t best = 0;
        for (uint32_t id = 1; id < tr_pool_size(&names); id++)
            best = tallies[id].count > 1 && (!best || tallies[id].time > tallies[best].time) ? id
                                                                                             : best;
        if (!best)
            break;
        tr_buf_printf(&list, "%s'%.*s' (%" PRId64 " times)",
                      shown ? ", " : "; those that repeat include ",
                      TR_STR_ARGS(tr_pool_text(&names, best)), tallies[best].count);
        tallies[best].count = 0;
    }
    tr_fail(error, TR_NO_MATCH, "--step-range '%s' names no range%.*s", wanted,
            TR_STR_ARGS(tr_buf_text(&list)));
    tr_buf_free(&list);
    tr_pool_free(&names);
    free(tallies);
    return false;
}

static int64_t pid_of(const struct tr_trace *trace, const struct tr_span *span) {
    return tr_trace_thread(trace, span->thread).pid;
}

static int by_pid_and_start(const void *a, const void *b, void *trace) {
    const struct tr_span *x = a, *y = b;
    if (pid_of(trace, x) != pid_of(trace, y))
        return TR_ORDER(pid_of(trace, x), pid_of(trace, y));
    if (x->start != y->start)
        return TR_ORDER(x->start, y->start);
    return x->duration != y->duration ? TR_ORDER(y->duration, x->duration)
                                      : TR_ORDER(x->thread, y->thread);
}

static void drop_step_marks(struct tr_trace *trace) {
    size_t kept = 0;
    for (size_t i = 0; i < trace->annotations.count; i++) {
        if (!tr_str_starts_with(tr_text(trace, trace->annotations.items[i].name), TR_STEP_MARK))
            trace->annotations.items[kept++] = trace->annotations.items[i];
    }
    trace->annotations.count = kept;
}

bool tr_mark_step_ranges(struct tr_builder *builder, const char *name, struct tr_error *error) {
    struct tr_trace *trace = &builder->trace;
    spans found = {0};
    collect(builder, TR_SPANS(trace->annotations), name, &found);
    if (!found.count)
        collect(builder, TR_SPANS(trace->ops), name, &found);
    if (!found.count && !builder->failed)
        return !trace->work.count || refuse(trace, name, error);
    drop_step_marks(trace);
    TR_SORT_ITEMS(found, by_pid_and_start, trace);
    struct tr_span last = {0};
    for (size_t i = 0, number = 0; i < found.count; i++) {
        struct tr_span span = found.items[i];
        bool goes_on = i && pid_of(trace, &span) == pid_of(trace, &last);
        if (goes_on && span.start < tr_span_end(&last)) /* a range within a step is none */
            continue;
        char mark[48];
        snprintf(mark, sizeof mark, TR_STEP_MARK "%zu", number = goes_on ? number + 1 : 1);
        last = span;
        span.name = tr_add_text(builder, tr_str_of(mark));
        TR_ADD_ROW(builder, &trace->annotations, span);
    }
    free(found.items);
    return true;
}
