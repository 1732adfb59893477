/* NVTX and ROCTx ranges as ops. */
#include "recording.h"

#include "tracer/io/window.h"
#include "tracer/json/lexer.h"

enum {
    UNSEEN,
    OP_RANGE,
    USER_RANGE
};

/* XLA writes "Thunk:#name=jit(f)/dot,hlo_op=gemm.1#". A value may hold commas, but no key. */
static struct tr_str xla_value(struct tr_str pairs, const char *key) {
    const char *end = pairs.data + pairs.size, *found;
    while ((found = tr_str_find(pairs, key)) && found[-1] != '#' && found[-1] != ',')
        pairs = tr_str_between(found + 1, end);
    if (!found)
        return TR_STR("");
    const char *start = found + strlen(key), *at = start;
    for (size_t depth = 0; at < end && *at != '#' && (*at != ',' || depth); at++) {
        if (*at == '(' || *at == '[')
            depth++;
        else if ((*at == ')' || *at == ']') && depth)
            depth--;
    }
    return tr_str_between(start, at);
}

static struct tr_range_text read_xla_text(struct tr_str text, const char *mark) {
    struct tr_str pairs = tr_str_between(mark + 1, text.data + text.size),
                  op = xla_value(pairs, "hlo_op="), module = xla_value(pairs, "hlo_module=");
    struct tr_str kind = tr_str_between(text.data, mark - (mark[-1] == ':'));
    return (struct tr_range_text){.name = op.size       ? op
                                          : module.size ? module
                                                        : kind,
                                  .module = op.size ? xla_value(pairs, "name=") : TR_STR(""),
                                  .sequence = -1,
                                  .is_framework = op.size > 0,
                                  .is_op = op.size > 0};
}

/* emit_nvtx() writes "aten::mm, seq = 7, op_id = 9, sizes = [[2, 3]], input_op_ids = [(1,0)]". */
struct tr_range_text tr_read_range_text(struct tr_str text) {
    const char *end = text.data + text.size,
               *mark = text.size && end[-1] == '#' ? memchr(text.data, '#', text.size - 1) : NULL;
    if (mark && mark > text.data && memchr(mark, '=', (size_t)(end - mark)))
        return read_xla_text(text, mark);
    struct tr_range_text range = {.name = text, .sequence = -1};
    const char *sizes = NULL;
    for (const char *at = text.data; at < end && (at = memchr(at, ',', (size_t)(end - at))); at++) {
        struct tr_str rest = tr_str_between(at, end);
        bool has_sequence = tr_str_starts_with(rest, ", seq = ") ||
                            tr_str_starts_with(rest, ", stashed seq = "),
             has_sizes = tr_str_starts_with(rest, ", sizes = ");
        if (!has_sequence && !has_sizes && !tr_str_starts_with(rest, ", op_id = ") &&
            !tr_str_starts_with(rest, ", input_op_ids = "))
            continue;
        range.name = range.is_framework ? range.name : tr_str_between(text.data, at);
        range.is_framework = true;
        range.sizes = sizes ? tr_str_between(sizes, at) : range.sizes;
        sizes = has_sizes ? at + strlen(", sizes = ") : NULL;
        if (has_sequence && range.sequence < 0)
            range.is_op = tr_str_first_number(
                tr_str_take(&(struct tr_str){at + 1, rest.size - 1}, ','), &range.sequence);
    }
    range.sizes = sizes ? tr_str_between(sizes, end) : range.sizes;
    range.is_framework |= tr_str_starts_with(text, "aten::");
    return range;
}

/* Such as "aten::mm", "cub::DeviceScan" and "ncclAllReduce". */
bool tr_names_an_op(struct tr_str name) {
    static const char *const libraries[] = {"nccl", "rccl", "cublas", "cudnn"};
    size_t word = 0;
    while (word < name.size && (tr_is_digit(name.data[word]) || name.data[word] == '_' ||
                                (name.data[word] >= 'a' && name.data[word] <= 'z')))
        word++;
    struct tr_str rest = tr_str_after(name, word);
    bool found = word && tr_str_starts_with(rest, "::");
    for (size_t i = 0; i < TR_COUNT(libraries); i++)
        found |= rest.size && tr_is_letter(*rest.data) &&
                 tr_str_is((struct tr_str){name.data, word}, libraries[i]);
    return found || tr_str_is_among(name, "record_param_comms detach detach_");
}

bool tr_names_a_call(struct tr_str name) {
    static const char *const runtimes[] = {"cu", "cuda", "hip"};
    bool found = false;
    for (size_t i = 0; i < TR_COUNT(runtimes); i++) {
        size_t size = strlen(runtimes[i]);
        found |= tr_str_starts_with(name, runtimes[i]) && name.size > size &&
                 name.data[size] >= 'A' && name.data[size] <= 'Z';
    }
    return found || tr_str_starts_with(name, "hsa_") || tr_str_starts_with(name, "__hip");
}

static bool is_users(struct tr_recording *recording, uint32_t name) {
    while (recording->range_kinds.count <= name && !recording->builder->failed)
        TR_ADD_ROW(recording->builder, &recording->range_kinds, UNSEEN);
    if (recording->builder->failed)
        return false;
    uint8_t *kind = &recording->range_kinds.items[name];
    if (*kind == UNSEEN)
        *kind = tr_names_an_op(tr_text(&recording->builder->trace, name)) ? OP_RANGE : USER_RANGE;
    return *kind == USER_RANGE;
}

/* 0 unless it is a JSON array. */
static uint32_t add_sizes(struct tr_recording *recording, struct tr_str sizes) {
    struct tr_buf *text = &recording->scratch;
    if (!tr_str_starts_with(sizes, "["))
        return 0;
    text->count = recording->canonical.count = 0;
    tr_buf_append(text, sizes);
    tr_buf_pad(text, TR_PADDING);
    struct tr_lexer lexer = {.simd = recording->builder->options->json.simd};
    if (text->failed || tr_json_value(&lexer, text->items) != text->items + sizes.size)
        return 0;
    tr_json_append_canonical(&recording->canonical, sizes, text);
    return tr_add_text(recording->builder, tr_buf_text(&recording->canonical));
}

/* A backward op has the number of its forward op, but does not name that op's thread. */
static void note_origin(struct tr_builder *builder, const struct tr_range_text *text) {
    bool is_backward = tr_str_find(text->name, "Backward") != NULL;
    struct tr_op_note note = {.op = (uint32_t)builder->trace.ops.count - 1,
                              .has_sequence = true,
                              .is_backward = is_backward,
                              .sequence = text->sequence,
                              .forward_thread = is_backward};
    if (text->sequence >= 0 && !builder->failed)
        TR_ADD_ROW(builder, &builder->trace.op_notes, note);
    else
        tr_note_module(builder, tr_add_text(builder, text->module));
}

struct tr_op *tr_record_range(struct tr_recording *recording, struct tr_span span,
                              const struct tr_range_text *text) {
    struct tr_builder *builder = recording->builder;
    span.name = tr_add_text(builder, text->name.size ? text->name : TR_STR("(unnamed range)"));
    builder->trace.traits.has_framework_ops |= text->is_framework;
    if (!text->is_op && is_users(recording, span.name))
        TR_ADD_ROW(builder, &builder->trace.annotations, span);
    struct tr_op *op = tr_add_op(builder, span);
    op->shapes.arrays[TR_DIMS] = add_sizes(recording, text->sizes);
    if (builder->options->needs & TR_NEED_STACKS)
        note_origin(builder, text);
    if ((builder->options->needs & TR_NEED_COMMS) && tr_is_collective_range(text->name)) {
        struct tr_comm comm = {.span = span, .shapes = op->shapes, .is_annotation = true};
        tr_clear_comm(&comm);
        TR_ADD_ROW(builder, &builder->trace.comms, comm);
    }
    return op;
}
