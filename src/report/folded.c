/* The report's flame graph as folded stacks: a line for each, with its nanoseconds. */
#include "tracer/base/utf8.h"
#include "tracer/report/reporter.h"

enum {
    FRAME,
    DEPTH,
    TOTAL,
    SELF
};

/* A semicolon would end the frame. */
static void append_frame(struct tr_buf *stack, struct tr_str name) {
    size_t start = stack->count;
    tr_append_visible(stack, name);
    for (size_t i = start; i < stack->count; i++) {
        if (stack->items[i] == ';')
            stack->items[i] = ':';
    }
}

/* flamegraph.pl takes a number after the stack's last space for a second count. */
static void append_line(struct tr_buf *to, struct tr_str stack, int64_t time) {
    size_t end = stack.size;
    while (end && (tr_is_digit(stack.data[end - 1]) || stack.data[end - 1] == '.'))
        end--;
    bool joins = end && stack.data[end - 1] == ' ';
    tr_buf_append(to, (struct tr_str){stack.data, end - joins});
    tr_buf_puts(to, joins ? "_" : "");
    tr_buf_append(to, tr_str_after(stack, end));
    tr_buf_printf(to, " %lld\n", (long long)time);
}

static void write_stacks(const struct tr_table *frames, struct tr_output *output) {
    struct tr_buf stack = {0};
    TR_VEC(size_t) ends = {0}; /* of the frames in the stack */
    for (size_t i = 0; i < frames->row_count && !stack.failed; i++) {
        const struct tr_value *row = tr_table_row(frames, i);
        ends.count = TR_MIN((size_t)row[DEPTH].integer, ends.count);
        stack.count = ends.count ? ends.items[ends.count - 1] : 0;
        tr_buf_puts(&stack, ends.count ? ";" : "");
        append_frame(&stack, tr_value_text(row[FRAME]));
        stack.failed |= !TR_PUSH(&ends, stack.count);
        if (!row[SELF].integer)
            continue;
        append_line(&output->text, tr_buf_text(&stack), row[SELF].integer);
        tr_output_drain(output);
    }
    output->text.failed |= stack.failed;
    tr_buf_free(&stack);
    free(ends.items);
}

static void write_folded(const struct tr_report *report, const struct tr_style *style,
                         struct tr_output *output) {
    (void)style;
    for (size_t i = 0; i < report->blocks.count; i++) {
        const struct tr_block *block = &report->blocks.items[i];
        if (block->kind == TR_CHART && block->chart == TR_FLAME)
            write_stacks(block->table, output);
    }
}

const struct tr_reporter tr_folded_reporter = {"folded", ".folded", write_folded, TR_ON_SCREEN};
