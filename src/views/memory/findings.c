/* Refused requests and steady growth, in words. */
#include "parts.h"
#include "tracer/report/format.h"

static const struct tr_column columns[] = {
    TR_HEAP_COLUMNS,
    {"code", NULL, TR_WORDS, "out_of_memory or steady_growth"},
    {"title", NULL, TR_WORDS, "What was found"},
    {"bytes", NULL, TR_BYTES, "The last refused request, or the median growth of a step"},
    {"op", NULL, TR_NAME, "The op that asked, or the one whose blocks make most of the growth"},
    {"evidence", NULL, TR_WORDS, "The figures behind it"},
    {"advice", NULL, TR_WORDS, "What to try"},
};
const struct tr_columns tr_memory_finding_columns = TR_COLUMNS(columns);

struct finding {
    const char *code;
    struct tr_str title, op;
    int64_t bytes;
    struct tr_buf evidence;
    const char *advice;
};

static void add_finding(struct tr_report *report, struct tr_table *table,
                        const struct tr_trace *trace, const struct tr_heap *heap,
                        struct finding *finding) {
    struct tr_str evidence = tr_report_take(report, &finding->evidence);
    if (table && !table->row_count)
        tr_report_heading(report, "Memory findings");
    tr_add_heap_row(report, table, trace, heap,
                    TR_VALUES(tr_words_value(finding->code), tr_text_value(finding->title),
                              tr_integer_value(finding->bytes), tr_optional_text(finding->op),
                              tr_text_value(evidence), tr_words_value(finding->advice)));
    tr_report_say(report, TR_SUBHEADING, finding->title, TR_STR(""));
    tr_report_say(report, TR_NOTE, evidence, TR_STR(""));
    tr_report_say(report, TR_NOTE, tr_str_of(finding->advice), TR_STR(""));
}

static struct finding describe_refusal(struct tr_report *report, const struct tr_study *study,
                                       const struct tr_heap *heap) {
    const struct tr_memory_moment *last = &heap->refusals.items[heap->refusals.count - 1];
    const struct tr_allocation *event = last->event;
    struct tr_str name = tr_name_heap(report, &study->trace, heap),
                  when = tr_describe_moment(report, study, last);
    struct finding finding = {
        "out_of_memory",
        tr_report_printf(report, "A request for %s was refused on %.*s",
                         tr_format_bytes(event->bytes).text, TR_STR_ARGS(name)),
        tr_text(&study->trace,
                last->op == TR_NONE ? 0 : study->trace.ops.items[last->op].span.name),
        event->bytes,
        .advice = "Make that op's tensors smaller, or free what is alive at the peak."};
    tr_buf_printf(&finding.evidence, "It came %.*s.", TR_STR_ARGS(when));
    if (event->allocated >= 0 && event->reserved >= 0)
        tr_buf_printf(&finding.evidence, " Tensors held %s, and the allocator %s.",
                      tr_format_bytes(event->allocated).text,
                      tr_format_bytes(event->reserved).text);
    if (heap->refusals.count > 1)
        tr_buf_printf(&finding.evidence, " It is the last of %s refusals.",
                      tr_format_count(heap->refusals.count).text);
    if (event->allocated >= 0 && event->reserved - event->allocated >= event->bytes)
        finding.advice = "The cache held enough bytes, but not in one piece. Try "
                         "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.";
    return finding;
}

static struct finding describe_growth(struct tr_report *report, const struct tr_trace *trace,
                                      const struct tr_heap *heap) {
    const struct tr_growth *growth = &heap->growth;
    struct tr_str name = tr_name_heap(report, trace, heap);
    bool has_culprit = growth->op && heap->has_addresses && growth->op_bytes > growth->total / 2;
    struct finding finding = {
        "steady_growth",
        tr_report_printf(report, "Memory on %.*s grows by %s a step", TR_STR_ARGS(name),
                         tr_format_bytes(growth->median).text),
        tr_text(trace, has_culprit ? growth->op : 0), growth->median,
        .advice = "A KV cache grows so by design. Otherwise look for tensors that outlive their "
                  "step, such as a loss that is kept without .item() or .detach()."};
    tr_buf_printf(&finding.evidence, "The %s steps after the first left %s behind.",
                  tr_format_count(growth->steps).text, tr_format_bytes(growth->total).text);
    if (has_culprit)
        tr_buf_printf(&finding.evidence, " The blocks of %.*s grew by %s.", TR_STR_ARGS(finding.op),
                      tr_format_bytes(growth->op_bytes).text);
    if (heap->is_host)
        tr_buf_puts(&finding.evidence, " The host's older tensors are freed unseen, so a long "
                                       "queue that turns over looks the same.");
    int64_t room = tr_heap_size(trace, heap) - heap->peak;
    if (room > 0 && heap->has_totals)
        tr_buf_printf(&finding.evidence, " At this rate the device is full within %s steps.",
                      tr_format_count((uint64_t)(room / growth->median) + 1).text);
    return finding;
}

struct tr_table *tr_view_memory_findings(struct tr_report *report, const struct tr_memory *memory) {
    const struct tr_trace *trace = &memory->study->trace;
    struct tr_table *table = TR_TABLE_NEW(report, columns);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < memory->heaps.count; i++) {
            const struct tr_heap *heap = &memory->heaps.items[i];
            if (pass ? !heap->growth.steps : !heap->refusals.count)
                continue;
            struct finding finding = pass ? describe_growth(report, trace, heap)
                                          : describe_refusal(report, memory->study, heap);
            add_finding(report, table, trace, heap, &finding);
        }
    }
    return table;
}
