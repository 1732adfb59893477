/* A GPU's events name their HLO op. Its operands' shapes are in the program, which the profile
 * holds as a whole. */
#include "xplane.h"

#include <inttypes.h>

enum {
    PROTO_MODULE = 1,
    MODULE_COMPUTATIONS = 3,
    COMPUTATION_INSTRUCTIONS = 2,
    INSTRUCTION_NAME = 1,
    INSTRUCTION_SHAPE = 3,
    INSTRUCTION_ID = 35,
    INSTRUCTION_OPERANDS = 36,
    SHAPE_TYPE = 2,
    SHAPE_DIMENSIONS = 3,
    /* Past these, an op gets no shapes. */
    MOST_OPERANDS = 256,
    MOST_DIMENSIONS = 32
};

struct reader {
    struct tr_xspace *space;
    struct tr_pool ops;              /* of a program's id in the space, and an op's name */
    TR_VEC(struct tr_shapes) shapes; /* by id in `ops`, less 1 */
    struct tr_pool shape_texts;
};

/* A repeated number comes packed, or field by field. Gives the count, which may exceed `room`. */
static size_t read_numbers(struct tr_str message, uint32_t number, uint64_t *values, size_t room) {
    size_t count = 0;
    struct tr_proto_field field;
    for (struct tr_message rest = tr_message_of(message); tr_next_field(&rest, &field);) {
        if (field.number != number)
            continue;
        if (!field.has_bytes && count++ < room)
            values[count - 1] = field.value;
        for (uint64_t value; tr_take_varint(&field.bytes, &value);) {
            if (count++ < room)
                values[count - 1] = value;
        }
    }
    return count;
}

/* Such as "bf16[8,128]". */
static uint32_t add_shape_text(struct reader *reader, struct tr_str shape) {
    /* By XLA's enum PrimitiveType. */
    static const char *const types[] = {
        "",           "pred",       "s8",       "s16",      "s32",    "s64",
        "u8",         "u16",        "u32",      "u64",      "f16",    "f32",
        "f64",        "tuple",      "opaque",   "c64",      "bf16",   "token",
        "c128",       "f8e5m2",     "f8e4m3fn", "s4",       "u4",     "f8e4m3b11fnuz",
        "f8e5m2fnuz", "f8e4m3fnuz", "s2",       "u2",       "f8e4m3", "f8e3m4",
        "s1",         "u1",         "f4e2m1fn", "f8e8m0fnu"};
    uint64_t type = tr_field_in(shape, SHAPE_TYPE).value, sizes[MOST_DIMENSIONS];
    size_t rank = read_numbers(shape, SHAPE_DIMENSIONS, sizes, TR_COUNT(sizes));
    struct tr_buf *text = &reader->space->text;
    if (rank > TR_COUNT(sizes))
        return 0;
    text->count = 0;
    tr_buf_printf(text, "%s[", type < TR_COUNT(types) ? types[type] : "");
    for (size_t i = 0; i < rank; i++)
        tr_buf_printf(text, "%s%" PRId64, i ? "," : "", (int64_t)sizes[i]);
    tr_buf_putc(text, ']');
    return tr_pool_intern(&reader->shape_texts, tr_buf_text(text));
}

static struct tr_shapes operand_shapes(struct reader *reader, struct tr_str instruction,
                                       struct tr_id_table *results) {
    uint64_t operands[MOST_OPERANDS];
    size_t count = read_numbers(instruction, INSTRUCTION_OPERANDS, operands, TR_COUNT(operands));
    struct tr_buf *list = &reader->space->text;
    list->count = 0;
    for (size_t i = 0; count <= TR_COUNT(operands) && i < count; i++) {
        uint32_t shape = (uint32_t)tr_id_table_find(results, (int64_t)operands[i], 0);
        tr_buf_append(list, tr_pool_text(&reader->shape_texts, shape));
        tr_buf_putc(list, ';');
    }
    return tr_shapes_of_operands(&reader->space->recording, tr_buf_text(list));
}

/* Where the op that ran under this name keeps its shapes; NULL if none did. */
static struct tr_shapes *shapes_for(struct reader *reader, int64_t program, uint32_t name) {
    int64_t key[] = {program, name};
    uint32_t id = tr_pool_find(&reader->ops, (struct tr_str){(const char *)key, sizeof key});
    return id && id <= reader->shapes.count ? &reader->shapes.items[id - 1] : NULL;
}

static struct tr_shapes *wanted_by(struct reader *reader, uint32_t program,
                                   struct tr_proto_field field) {
    const struct tr_pool *strings = &reader->space->recording.builder->trace.strings;
    return field.number != COMPUTATION_INSTRUCTIONS
               ? NULL
               : shapes_for(
                     reader, program,
                     tr_pool_find(strings, tr_field_in(field.bytes, INSTRUCTION_NAME).bytes));
}

/* Most computations are the insides of fusions, and none of their ops ran by itself. */
static void read_computation(struct reader *reader, uint32_t program, struct tr_str computation) {
    struct tr_proto_field field;
    bool is_wanted = false;
    for (struct tr_message rest = tr_message_of(computation);
         !is_wanted && tr_next_field(&rest, &field);)
        is_wanted = wanted_by(reader, program, field) != NULL;
    if (!is_wanted)
        return;
    struct tr_id_table results = {0};
    for (struct tr_message rest = tr_message_of(computation); tr_next_field(&rest, &field);) {
        if (field.number == COMPUTATION_INSTRUCTIONS)
            tr_id_table_add(
                &results, (int64_t)tr_field_in(field.bytes, INSTRUCTION_ID).value,
                add_shape_text(reader, tr_field_in(field.bytes, INSTRUCTION_SHAPE).bytes));
    }
    for (struct tr_message rest = tr_message_of(computation); tr_next_field(&rest, &field);) {
        struct tr_shapes *shapes = wanted_by(reader, program, field);
        if (shapes)
            *shapes = operand_shapes(reader, field.bytes, &results);
    }
    reader->space->recording.builder->failed |= !tr_id_table_free(&results);
}

/* A program's event type is named as in "jit_f(7)". TR_NONE if none of its ops ran. */
static uint32_t program_named(const struct tr_xspace *space, struct tr_str name) {
    const char *open = name.size ? memrchr(name.data, '(', name.size) : NULL;
    if (!open)
        return TR_NONE;
    uint64_t id = 0;
    for (const char *at = open + 1; at < name.data + name.size && tr_is_digit(*at); at++)
        id = 10 * id + (uint64_t)(*at - '0');
    struct tr_program program = {tr_hash(tr_str_between(name.data, open)), (int64_t)id};
    return tr_pool_find(&space->programs, (struct tr_str){(const char *)&program, sizeof program});
}

static void read_program(struct reader *reader, struct tr_plane *plane, struct tr_str type) {
    uint32_t program = program_named(reader->space, tr_field_in(type, 2).bytes);
    struct tr_stats stats = {0};
    if (program == TR_NONE)
        return;
    tr_add_stats(plane, type, TR_TYPE_STATS, &stats);
    struct tr_message module =
        tr_message_of(tr_field_in(tr_stat(&stats, TR_STAT_HLO_PROTO).text, PROTO_MODULE).bytes);
    for (struct tr_proto_field field; tr_next_field(&module, &field);) {
        if (field.number == MODULE_COMPUTATIONS)
            read_computation(reader, program, field.bytes);
    }
}

void tr_read_hlo_programs(struct tr_plane *plane) {
    struct tr_builder *builder = plane->space->recording.builder;
    struct tr_op *ops = builder->trace.ops.items;
    size_t count = builder->trace.ops.count;
    struct reader reader = {.space = plane->space};
    for (size_t i = 0; i < count && !builder->failed; i++) {
        int64_t key[] = {ops[i].external_id, ops[i].span.name};
        if (key[0] && tr_pool_intern_key(&reader.ops, key, sizeof key) > reader.shapes.count)
            TR_ADD_ROW(builder, &reader.shapes, (struct tr_shapes){0});
    }
    tr_read_stat_names(plane);
    struct tr_str entry;
    for (struct tr_extent rest = plane->extent;
         tr_next_message(plane, &rest, TR_PLANE_EVENT_TYPES, &entry);)
        read_program(&reader, plane, tr_field_in(entry, 2).bytes);
    for (size_t i = 0; i < count; i++) {
        const struct tr_shapes *shapes = shapes_for(&reader, ops[i].external_id, ops[i].span.name);
        ops[i].shapes = shapes ? *shapes : ops[i].shapes;
    }
    builder->failed |= reader.ops.failed || reader.shape_texts.failed;
    tr_pool_free(&reader.ops);
    tr_pool_free(&reader.shape_texts);
    free(reader.shapes.items);
}
