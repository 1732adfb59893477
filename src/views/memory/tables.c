#include "parts.h"
#include "tracer/report/format.h"
#include "tracer/views/overview.h"

#include <inttypes.h>

static const struct tr_column heap_columns[] = {
    TR_HEAP_COLUMNS,
    {NULL, "Memory of", TR_WORDS, "A device, or the host"},
    {"peak_allocated_bytes", "Peak allocated", TR_BYTES, "The most that tensors held at once"},
    {"peak_reserved_bytes", "Peak reserved", TR_BYTES,
     "The most that the allocator held of the device"},
    {"cache_bytes", "Cache", TR_BYTES, "Peak reserved less peak allocated"},
    {"size_bytes", "Device size", TR_BYTES, "All the device's memory"},
    {"reserved_percent", "Reserved", TR_PERCENT, "Peak reserved, of the device's size"},
    {"name", NULL, TR_NAME, "The device's name"},
    {"peak_us", NULL, TR_TIME, "When the peak came, as --window counts"},
    {"peak_step", NULL, TR_NUMBER, "Its step, as --step takes it"},
    {"peak_phase", NULL, TR_WORDS, "Its phase"},
    {"peak_op", NULL, TR_NAME, "The op that reached it; null if it stood before the first event"},
    {"allocations", "Allocations", TR_COUNTED, "Blocks that were allocated"},
    {"frees", NULL, TR_COUNTED, "Blocks that were freed"},
    {"lower_bound", NULL, TR_FLAG, "Whether its levels lack older blocks that were never freed"},
    {"estimated_owners", NULL, TR_FLAG, "Whether frees were paired by size, for lack of addresses"},
};

static const struct tr_column holder_columns[] = {
    TR_HEAP_COLUMNS,
    {"name", "Allocated by", TR_NAME, "The op, or what --by asks for"},
    {"percent", "Share", TR_PERCENT, "Of the peak"},
    {"bytes", "Alive", TR_BYTES, "Its bytes at the peak"},
    {"blocks", "Blocks", TR_COUNTED, "The blocks that hold them"},
    {"largest_bytes", "Largest", TR_BYTES, "The largest of those"},
    {"kind", NULL, TR_WORDS, "allocated, older_than_trace or without_events"},
    {"input_dims", "Input Dims", TR_JSON, "With --by shape, those of the op"},
    {"input_type", "Input type", TR_JSON, "Likewise"},
};

static const struct tr_column step_columns[] = {
    TR_HEAP_COLUMNS,
    {"step", "Step", TR_NUMBER, "As --step takes it"},
    {"start_bytes", "At start", TR_BYTES, "Allocated before its first event"},
    {"peak_bytes", "Peak", TR_BYTES, "The most that was allocated in it"},
    {"end_bytes", "At end", TR_BYTES, "Allocated after its last event"},
    {"left_bytes", "Left behind", TR_BYTES, "At end less at start"},
    {"allocations", "Allocations", TR_COUNTED, "Blocks that it allocated"},
};

static const struct tr_column refusal_columns[] = {
    TR_HEAP_COLUMNS,
    {"bytes", "Request", TR_BYTES, "What was asked for"},
    {"allocated_bytes", "Allocated", TR_BYTES, "What tensors held then"},
    {"reserved_bytes", "Reserved", TR_BYTES, "What the allocator held then"},
    {"time_us", "At", TR_TIME, "As --window counts"},
    {"step", "Step", TR_NUMBER, "As --step takes it"},
    {"phase", "Phase", TR_WORDS, "Its phase"},
    {"op", "Op", TR_NAME, "The op that asked"},
};

const struct tr_columns tr_heap_columns = TR_COLUMNS(heap_columns),
                        tr_holder_columns = TR_COLUMNS(holder_columns),
                        tr_memory_step_columns = TR_COLUMNS(step_columns),
                        tr_refusal_columns = TR_COLUMNS(refusal_columns);

struct tr_str tr_name_heap(struct tr_report *report, const struct tr_trace *trace,
                           const struct tr_heap *heap) {
    struct tr_str process = tr_text(trace, tr_trace_process(trace, heap->gpu.process).name);
    if (heap->is_host)
        return tr_report_printf(report, "the host%s%s", process.size ? " of " : "", process.data);
    struct tr_str number = tr_name_gpu(report, trace, heap->gpu);
    return tr_report_printf(report, "GPU %.*s", TR_STR_ARGS(number));
}

int64_t tr_heap_size(const struct tr_trace *trace, const struct tr_heap *heap) {
    const struct tr_device *device = heap->is_host ? NULL : tr_trace_device(trace, heap->gpu);
    return device ? TR_MAX(device->memory, 0) : 0;
}

void tr_add_heap_row(struct tr_report *report, struct tr_table *table, const struct tr_trace *trace,
                     const struct tr_heap *heap, struct tr_values rest) {
    struct tr_process process = tr_trace_process(trace, heap->gpu.process);
    tr_table_add_joined(report, table,
                        TR_VALUES(tr_known_value(heap->gpu.number), tr_known_value(process.rank),
                                  tr_optional_text(tr_text(trace, process.name))),
                        rest);
}

static struct tr_value step_value(const struct tr_study *study, uint32_t step) {
    return step == TR_NONE ? TR_NULL : tr_integer_value(study->steps.items[step].number);
}

static struct tr_value phase_value(enum tr_phase phase) {
    return tr_words_value(phase ? tr_phase_name(phase) : NULL);
}

static struct tr_value op_value(const struct tr_trace *trace, uint32_t op) {
    return op == TR_NONE ? TR_NULL : tr_text_value(tr_text(trace, trace->ops.items[op].span.name));
}

struct tr_str tr_describe_moment(struct tr_report *report, const struct tr_study *study,
                                 const struct tr_memory_moment *moment) {
    struct tr_buf text = {0};
    tr_buf_printf(&text, "%s into the trace", tr_format_time(moment->time).text);
    if (moment->step != TR_NONE)
        tr_buf_printf(&text, ", in step %" PRId64, study->steps.items[moment->step].number);
    if (moment->phase)
        tr_buf_printf(&text, ", in the %s phase", tr_phase_name(moment->phase));
    if (moment->op != TR_NONE) {
        tr_buf_puts(&text, ", in ");
        tr_buf_append(&text, tr_value_text(op_value(&study->trace, moment->op)));
    }
    return tr_report_take(report, &text);
}

void tr_add_heap(struct tr_report *report, struct tr_table *table, const struct tr_study *study,
                 const struct tr_heap *heap) {
    const struct tr_trace *trace = &study->trace;
    int64_t size = tr_heap_size(trace, heap), reserved = heap->peak_reserved;
    tr_add_heap_row(
        report, table, trace, heap,
        TR_VALUES(
            tr_text_value(tr_name_heap(report, trace, heap)),
            tr_uncertain_if(!heap->has_totals, tr_integer_value(heap->peak)),
            tr_known_value(reserved), tr_known_value(reserved < 0 ? -1 : reserved - heap->peak),
            size ? tr_integer_value(size) : TR_NULL,
            reserved < 0 ? TR_NULL : tr_percent_value(reserved, size),
            heap->is_host ? TR_NULL : tr_optional_text(tr_trace_device_name(trace, heap->gpu)),
            tr_integer_value(heap->at_peak.time), step_value(study, heap->at_peak.step),
            phase_value(heap->at_peak.phase),
            heap->peak_precedes_event ? TR_NULL : op_value(trace, heap->at_peak.op),
            tr_count_value(heap->allocations), tr_count_value(heap->frees),
            tr_integer_value(!heap->has_totals), tr_integer_value(!heap->has_addresses)));
}

static struct tr_str holder_name(const struct tr_memory *memory, const struct tr_holder *holder) {
    if (holder->kind != TR_ALLOCATED_IN_TRACE)
        return holder->kind == TR_OLDER_THAN_TRACE ? TR_STR("(allocated before the trace)")
                                                   : TR_STR("(changes without an event)");
    if (memory->by == TR_MEMORY_BY_PHASE)
        return tr_str_of(tr_phase_name((enum tr_phase)holder->key.name));
    return holder->key.name                    ? tr_text(&memory->study->trace, holder->key.name)
           : memory->by == TR_MEMORY_BY_MODULE ? TR_STR("(no module)")
           : memory->by == TR_MEMORY_BY_LINE   ? TR_STR("(no Python line)")
                                               : TR_STR("(outside any op)");
}

static void add_holder(struct tr_report *report, struct tr_table *table,
                       const struct tr_trace *trace, const struct tr_heap *heap,
                       const struct tr_holder *holder, struct tr_str name) {
    static const char *const kinds[] = {"allocated", "older_than_trace", "without_events"};
    tr_add_heap_row(
        report, table, trace, heap,
        TR_VALUES(tr_text_value(name), tr_percent_value(holder->bytes, heap->peak),
                  tr_uncertain_if(!heap->has_addresses, tr_integer_value(holder->bytes)),
                  holder->blocks ? tr_count_value(holder->blocks) : TR_NULL,
                  holder->blocks ? tr_integer_value(holder->largest) : TR_NULL,
                  tr_words_value(kinds[holder->kind]),
                  tr_optional_text(tr_text(trace, holder->key.dims)),
                  tr_optional_text(tr_text(trace, holder->key.types))));
}

void tr_add_holders(struct tr_report *report, struct tr_table *table,
                    const struct tr_memory *memory, const struct tr_heap *heap, double threshold) {
    enum {
        ALWAYS_SHOWN = 6
    };
    const struct tr_trace *trace = &memory->study->trace;
    struct tr_holder rest = {0};
    size_t folded = 0;
    for (size_t i = 0; i < heap->holders.count; i++) {
        const struct tr_holder *holder = &heap->holders.items[i];
        if (i < ALWAYS_SHOWN || holder->kind != TR_ALLOCATED_IN_TRACE ||
            100 * (double)holder->bytes >= threshold * (double)heap->peak) {
            add_holder(report, table, trace, heap, holder, holder_name(memory, holder));
            continue;
        }
        folded++;
        rest.bytes = tr_capped_sum(rest.bytes, holder->bytes);
        rest.largest = TR_MAX(rest.largest, holder->largest);
        rest.blocks += holder->blocks;
    }
    if (folded)
        add_holder(report, table, trace, heap, &rest,
                   tr_report_printf(report, "(%s more, each under %g%%)",
                                    tr_format_count(folded).text, threshold));
}

void tr_add_memory_steps(struct tr_report *report, struct tr_table *table,
                         const struct tr_study *study, const struct tr_heap *heap) {
    for (size_t i = 0; i < heap->steps.count; i++) {
        const struct tr_memory_step *step = &heap->steps.items[i];
        tr_add_heap_row(report, table, &study->trace, heap,
                        TR_VALUES(step_value(study, step->step), tr_integer_value(step->start),
                                  tr_uncertain_if(!heap->has_totals, tr_integer_value(step->peak)),
                                  tr_integer_value(step->end),
                                  tr_integer_value(step->end - step->start),
                                  tr_count_value(step->allocations)));
    }
}

void tr_add_refusals(struct tr_report *report, struct tr_table *table, const struct tr_study *study,
                     const struct tr_heap *heap) {
    for (size_t i = 0; i < heap->refusals.count; i++) {
        const struct tr_memory_moment *at = &heap->refusals.items[i];
        tr_add_heap_row(report, table, &study->trace, heap,
                        TR_VALUES(tr_integer_value(at->event->bytes),
                                  tr_known_value(at->event->allocated),
                                  tr_known_value(at->event->reserved), tr_integer_value(at->time),
                                  step_value(study, at->step), phase_value(at->phase),
                                  op_value(&study->trace, at->op)));
    }
}
