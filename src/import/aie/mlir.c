/* The trace units that a design sets up: by its register writes, or else by its aie.trace blocks.
 */
#include "../importer.h"
#include "../plain_text.h"
#include "mlir_tokens.h"
#include "tracer/import/aie.h"

#define LARGEST_DESIGN ((size_t)1 << 30)

enum trace_register {
    CONTROL0,
    CONTROL1,
    EVENT0,
    EVENT1,
    REGISTERS
};

/* A constant, a tile, or the body of a block. */
struct value {
    uint32_t number, column, row;
    struct tr_str attributes, body;
    bool is_number, is_tile, is_started;
};

struct parser {
    struct tr_aie_design *design;
    struct tr_error *error;
    struct tr_pool names, units;
    TR_VEC(struct value) values; /* by the id of a name */
    TR_VEC(struct value) blocks;
    bool any_started;
    uint32_t declared, last_memtile_row;
};

static struct value value_of(const struct parser *parser, struct tr_str name) {
    uint32_t id = name.size ? tr_pool_find(&parser->names, name) : TR_NONE;
    return id && id <= parser->values.count ? parser->values.items[id - 1] : (struct value){0};
}

static void define(struct parser *parser, struct tr_str name, struct value value) {
    uint32_t id = name.size ? tr_pool_intern(&parser->names, name) : 0;
    if (name.size && (!id || (id > parser->values.count && !TR_PUSH(&parser->values, value))))
        tr_out_of_memory(parser->error);
    else if (id)
        parser->values.items[id - 1] = value;
}

static void read_device(struct parser *parser, struct tr_str operands) {
    struct tr_aie_design *design = parser->design;
    struct tr_str name = tr_mlir_take(&operands);
    if (design->device.size || !name.size)
        return;
    design->device = tr_pool_text(&design->texts, tr_pool_intern(&design->texts, name));
    design->architecture = tr_str_starts_with(name, "xcvc")   ? TR_AIE1
                           : tr_str_starts_with(name, "npu2") ? TR_AIE2P
                                                              : TR_AIE2;
    design->idle_shift = tr_str_starts_with(name, "npu1");
    parser->last_memtile_row = design->architecture == TR_AIE1 ? 0
                               : tr_str_is(name, "xcve2802")   ? 2
                                                               : 1;
}

/* NULL after an error. */
static struct tr_aie_setup *setup_at(struct parser *parser, enum tr_aie_unit_type type,
                                     uint32_t column, uint32_t row) {
    struct tr_aie_design *design = parser->design;
    uint32_t key[] = {type, column, row}, id = tr_pool_intern_key(&parser->units, key, sizeof key);
    struct tr_aie_setup fresh = {
        .type = type, .column = (int)column, .row = (int)row, .packet_type = type};
    if (column >= TR_AIE_COLUMNS || row >= TR_AIE_ROWS || id > TR_AIE_MOST_UNITS)
        tr_fail(parser->error, TR_DAMAGED, "no device has a trace unit at column %d, row %d",
                fresh.column, fresh.row);
    else if (!id || (id > design->setups.count && !TR_PUSH(&design->setups, fresh)))
        tr_out_of_memory(parser->error);
    else
        return &design->setups.items[id - 1];
    return NULL;
}

static void name_slot(struct parser *parser, struct tr_aie_setup *setup, size_t slot,
                      struct tr_str name) {
    struct tr_pool *texts = &parser->design->texts;
    uint32_t number;
    if (!setup->order) {
        setup->order = ++parser->declared;
        for (size_t i = 0; i < TR_AIE_SLOTS; i++)
            setup->names[i] = TR_STR("NONE");
    }
    name = tr_mlir_number(name, &number)
               ? tr_aie_event_name(parser->design->architecture, setup->type, number & 0xff)
               : tr_str_last_part(name);
    if (slot >= TR_AIE_SLOTS)
        return;
    setup->is_redefined |=
        !tr_str_is(setup->names[slot], "NONE") && !tr_str_equal(setup->names[slot], name);
    setup->names[slot] = tr_pool_text(texts, tr_pool_intern(texts, name));
}

static void set_register(struct parser *parser, struct tr_aie_setup *setup, unsigned which,
                         uint32_t value, uint32_t mask) {
    value = setup->registers[which] = (setup->registers[which] & ~mask) | (value & mask);
    if (which == CONTROL0 && setup->type == TR_AIE_CORE)
        setup->mode = value & 3;
    if (which == CONTROL1 && mask >> 12 & 7)
        setup->packet_type = value >> 12 & 7;
    for (unsigned i = 0; which >= EVENT0 && i < 4; i++)
        name_slot(
            parser, setup, 4 * (which - EVENT0) + i,
            tr_aie_event_name(parser->design->architecture, setup->type, value >> 8 * i & 0xff));
}

static enum tr_aie_unit_type type_of_row(const struct parser *parser, uint32_t row) {
    return !row ? TR_AIE_SHIM : row <= parser->last_memtile_row ? TR_AIE_MEMTILE : TR_AIE_CORE;
}

static void note_write(struct parser *parser, uint32_t column, uint32_t row, uint32_t offset,
                       uint32_t value, uint32_t mask) {
    static const uint32_t modules[TR_AIE_UNIT_TYPES] = {0x34000, 0x14000, 0x34000, 0x94000},
                          offsets[REGISTERS] = {0xd0, 0xd4, 0xe0, 0xe4};
    enum tr_aie_unit_type type = type_of_row(parser, row);
    type = type == TR_AIE_CORE && offset < modules[TR_AIE_CORE] ? TR_AIE_MEM : type;
    for (unsigned which = 0; which < REGISTERS; which++) {
        struct tr_aie_setup *setup =
            offset == modules[type] + offsets[which] ? setup_at(parser, type, column, row) : NULL;
        if (setup)
            set_register(parser, setup, which, value, mask);
    }
}

static void read_write(struct parser *parser, struct tr_str *text) {
    static const char *const keys[] = {"address", "value", "mask"};
    struct tr_str operands = tr_mlir_group(text, "(", ")");
    tr_mlir_accept(text, "<");
    struct tr_str attributes = tr_mlir_group(text, "{", "}");
    uint32_t numbers[] = {0, 0, UINT32_MAX}, column = 0, row = 0;
    for (size_t i = 0; i < TR_COUNT(keys); i++) {
        struct value operand = value_of(parser, tr_mlir_take(&operands));
        struct tr_str stated = tr_mlir_attribute(attributes, keys[i]);
        tr_mlir_accept(&operands, ",");
        numbers[i] = operand.is_number ? operand.number : numbers[i];
        if (!operand.is_number && !(stated.size && tr_mlir_number(stated, &numbers[i])) && i < 2)
            return; /* known only at run time */
    }
    bool has_column = tr_mlir_number(tr_mlir_attribute(attributes, "column"), &column),
         has_row = tr_mlir_number(tr_mlir_attribute(attributes, "row"), &row);
    unsigned row_shift = parser->design->architecture == TR_AIE1 ? 18 : 20;
    if (tr_mlir_attribute(attributes, "buffer").size)
        return;
    if (has_column != has_row)
        tr_fail(parser->error, TR_DAMAGED, "the write to address %u has a %s", numbers[0],
                has_row ? "row but no column" : "column but no row");
    else if (has_row)
        note_write(parser, column, row, numbers[0], numbers[1], numbers[2]);
    else
        note_write(parser, numbers[0] >> (row_shift + 5) & (TR_AIE_COLUMNS - 1),
                   numbers[0] >> row_shift & (TR_AIE_ROWS - 1),
                   numbers[0] & ((1U << row_shift) - 1), numbers[1], numbers[2]);
}

/* Takes the text up to the next op of a block. */
static struct tr_str take_op(struct tr_str *body) {
    const char *start = body->data;
    for (struct tr_str rest = *body, token;
         (token = tr_mlir_take(&rest)).data && !tr_str_starts_with(token, "aie.");)
        *body = rest;
    return tr_str_between(start, body->data);
}

static void set_mode(struct tr_aie_setup *setup, struct tr_str mode) {
    uint32_t number = tr_str_contains_nocase(mode, TR_STR("pc"))     ? TR_AIE_EVENT_PC
                      : tr_str_contains_nocase(mode, TR_STR("exec")) ? TR_AIE_EXECUTION
                                                                     : 0;
    if (mode.size && tr_is_digit(*mode.data))
        tr_mlir_number(mode, &number);
    setup->mode = setup->type == TR_AIE_CORE ? number & 3 : 0;
}

/* The form between aie.trace and the writes: a whole register, or one of its fields. */
static void read_register_op(struct parser *parser, struct tr_aie_setup *setup, struct tr_str op) {
    static const char *const names[REGISTERS] = {"Trace_Control0", "Trace_Control1", "Trace_Event0",
                                                 "Trace_Event1"};
    struct tr_str field = tr_mlir_attribute(op, "field"), value = tr_mlir_attribute(op, "value");
    uint32_t number;
    int64_t slot;
    if (tr_str_is(field, "Mode"))
        set_mode(setup, value);
    if (tr_str_starts_with(field, "Trace_Event") && tr_str_first_number(field, &slot))
        name_slot(parser, setup, (size_t)slot, value);
    for (unsigned which = 0; !field.size && which < REGISTERS; which++) {
        if (tr_str_is(tr_mlir_attribute(op, "register"), names[which]) &&
            tr_mlir_number(value, &number))
            set_register(parser, setup, which, number, UINT32_MAX);
    }
}

static void apply_block(struct parser *parser, const struct value *block) {
    enum tr_aie_unit_type type = type_of_row(parser, block->row);
    bool is_memory = tr_str_is(tr_mlir_attribute(block->attributes, "packet_type"), "mem") ||
                     tr_str_is(tr_mlir_attribute(block->body, "type"), "mem");
    struct tr_aie_setup *setup = setup_at(
        parser, type == TR_AIE_CORE && is_memory ? TR_AIE_MEM : type, block->column, block->row);
    struct tr_str body = block->body;
    size_t slot = 0;
    for (struct tr_str name; setup && (name = tr_mlir_take(&body)).data;) {
        struct tr_str op = take_op(&body);
        if (tr_str_is(name, "aie.trace.mode")) {
            set_mode(setup, op.size ? tr_mlir_take(&op) : op);
        } else if (tr_str_is(name, "aie.trace.reg")) {
            read_register_op(parser, setup, op);
        } else if (tr_str_is(name, "aie.trace.event")) {
            struct tr_str inside = tr_mlir_group(&op, "<", ">"), last = TR_STR("NONE");
            for (struct tr_str token; (token = tr_mlir_take(&inside)).data;)
                last = token;
            name_slot(parser, setup, slot++, last);
        }
    }
}

static void read_block(struct parser *parser, struct tr_str *text) {
    struct tr_str name = tr_mlir_take(text), operands = tr_mlir_group(text, "(", ")");
    struct value block = value_of(parser, tr_mlir_take(&operands));
    const char *start = text->data;
    while (text->size && !block.body.data) {
        struct tr_str rest = *text;
        block.attributes = tr_str_between(start, text->data);
        if (tr_mlir_accept(&rest, "{"))
            block.body = tr_mlir_group(text, "{", "}");
        else
            tr_mlir_take(text);
    }
    parser->design->has_unplaced_tiles |= !block.is_tile && block.body.data;
    if (!block.is_tile || !block.body.data)
        return;
    define(parser, name, block);
    if (!TR_PUSH(&parser->blocks, block))
        tr_out_of_memory(parser->error);
}

static void start_block(struct parser *parser, struct tr_str name) {
    struct value block = value_of(parser, name);
    block.is_started = true;
    parser->any_started |= block.body.data != NULL;
    if (block.body.data && !TR_PUSH(&parser->blocks, block))
        tr_out_of_memory(parser->error);
}

static void read_definition(struct parser *parser, struct tr_str name, struct tr_str *text) {
    struct value value = {0};
    if (tr_mlir_accept(text, "arith.constant")) {
        value.is_number = tr_mlir_number(tr_mlir_take(text), &value.number);
    } else if (tr_mlir_accept(text, "aie.tile") || tr_mlir_accept(text, "aie.logical_tile")) {
        tr_mlir_group(text, "<", ">"); /* a logical tile's kind */
        struct tr_str place = tr_mlir_group(text, "(", ")");
        value.is_tile = tr_mlir_number(tr_mlir_take(&place), &value.column) &&
                        tr_mlir_accept(&place, ",") &&
                        tr_mlir_number(tr_mlir_take(&place), &value.row);
    }
    define(parser, name, value);
}

static bool is_cut_short(struct tr_str text) {
    int64_t open = 0;
    while (text.size) {
        if (tr_mlir_accept(&text, "{"))
            open++;
        else if (tr_mlir_accept(&text, "}"))
            open--;
        else
            tr_mlir_take(&text);
    }
    return open > 0;
}

static void parse(struct parser *parser, struct tr_window *window) {
    tr_make_plain(window);
    struct tr_str text = tr_str_between(window->at, window->end);
    if (tr_str_find(text, "aie.") && is_cut_short(text))
        tr_fail(parser->error, TR_DAMAGED, "the design is cut short: a { is never closed");
    for (struct tr_str token; !parser->error->code && (token = tr_mlir_take(&text)).data;) {
        if (tr_str_starts_with(token, "%") && tr_mlir_accept(&text, "="))
            read_definition(parser, token, &text);
        else if (!tr_str_starts_with(token, "aie"))
            continue;
        else if (tr_str_is(token, "aie.device"))
            read_device(parser, tr_mlir_group(&text, "(", ")"));
        else if (tr_str_is_among(token, "aiex.npu.write32 aiex.npu.maskwrite32"))
            read_write(parser, &text);
        else if (tr_str_is_among(token, "aie.trace aie.trace.config"))
            read_block(parser, &text);
        else if (tr_str_is(token, "aie.trace.start_config"))
            start_block(parser, tr_mlir_take(&text));
    }
    for (size_t i = 0, is_written = parser->declared;
         !is_written && !parser->error->code && i < parser->blocks.count; i++) {
        if (parser->blocks.items[i].is_started == parser->any_started)
            apply_block(parser, &parser->blocks.items[i]);
    }
}

bool tr_load_aie_design(const char *path, struct tr_aie_design *design, struct tr_error *error) {
    struct parser parser = {.design = design, .error = error, .last_memtile_row = 1};
    struct tr_source source;
    struct tr_window window = {0};
    design->path = path;
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, path);
    if (tr_str_starts_with(source.head, "ML\xefR"))
        tr_fail(error, TR_UNSUPPORTED, "this is MLIR bytecode; turn it into text with aie-opt");
    else if (tr_read_whole_text(&source, LARGEST_DESIGN, &window, error) && tr_window_size(&window))
        parse(&parser, &window);
    if (design->texts.failed)
        tr_out_of_memory(error);
    if (!design->device.size && !design->setups.count)
        tr_fail(error, TR_UNRELATED, "this is no AI Engine design: it has no aie.device");
    tr_window_close(&window);
    tr_source_close(&source);
    tr_pool_free(&parser.names);
    tr_pool_free(&parser.units);
    free(parser.values.items);
    free(parser.blocks.items);
    return !error->code || tr_error_name_file(error, path);
}
