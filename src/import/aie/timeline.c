/* The Chrome JSON that mlir-aie's parser writes: a process for each unit, a thread for each slot,
 * and a B and an E for each span. Its times are cycles. */
#include "../importer.h"
#include "tracer/import/aie.h"
#include "tracer/json/number.h"
#include "tracer/json/walker.h"

enum member {
    PHASE = 1,
    NAME,
    PID,
    TID,
    TIME,
    ARGS,
    LABEL,
    MEMBERS
};

static const struct tr_json_path paths[MEMBERS] = {{0, NULL},   {0, "ph"},     {0, "name"},
                                                   {0, "pid"},  {0, "tid"},    {0, "ts"},
                                                   {0, "args"}, {ARGS, "name"}};

struct reader {
    struct tr_walker walker;
    struct tr_aie_design *design;
    tr_aie_edges *edges;
    struct tr_pool pids; /* by their id, less 1, the setups */
    struct tr_buf scratch;
    const char *found[MEMBERS];
    uint64_t lost;
    bool has_fractions, has_instants, failed;
};

bool tr_is_aie_timeline(struct tr_str head) {
    return tr_str_starts_with(tr_head_text(head), "[") && tr_str_find(head, "\"process_name\"") &&
           tr_str_find(head, "_trace for tile");
}

static struct tr_str text_of(struct reader *reader, enum member member) {
    return tr_json_text(&reader->walker.lexer, reader->found[member], &reader->scratch);
}

/* "core_trace for tile2,1" has the row first. Old versions call a shim "intfc". */
static bool add_unit(struct reader *reader, int64_t pid) {
    static const char *const types[TR_AIE_UNIT_TYPES] = {"core", "mem", "shim intfc", "memtile"};
    struct tr_str rest = text_of(reader, LABEL), name = tr_str_take(&rest, '_');
    int64_t row, column;
    unsigned type = 0;
    while (type < TR_AIE_UNIT_TYPES && !tr_str_is_among(name, types[type]))
        type++;
    if (type == TR_AIE_UNIT_TYPES || !tr_str_first_number(tr_str_take(&rest, ','), &row) ||
        !tr_str_first_number(rest, &column) || row >= TR_AIE_ROWS || column >= TR_AIE_COLUMNS ||
        reader->design->setups.count == TR_AIE_MOST_UNITS)
        return false;
    struct tr_aie_setup setup = {(enum tr_aie_unit_type)type, (int)column, (int)row, type,
                                 .order = tr_pool_intern_key(&reader->pids, &pid, sizeof pid)};
    for (size_t slot = 0; slot < TR_AIE_SLOTS; slot++)
        setup.names[slot] = TR_STR("NONE");
    bool is_new = setup.order > reader->design->setups.count;
    reader->failed |= !setup.order || (is_new && !TR_PUSH(&reader->design->setups, setup));
    return is_new;
}

static bool add_edge(struct reader *reader, struct tr_aie_edge edge) {
    const char *time = reader->found[TIME];
    edge.cycle = tr_json_natural(time);
    reader->has_fractions |= time && time[strspn(time, "0123456789")] == '.';
    reader->failed |= edge.cycle >= 0 && !TR_PUSH(reader->edges, edge);
    return edge.cycle >= 0;
}

/* False if it cannot be used. */
static bool read_record(struct reader *reader) {
    struct tr_aie_design *design = reader->design;
    int64_t pid = tr_json_natural(reader->found[PID]), slot = tr_json_natural(reader->found[TID]);
    struct tr_str text = text_of(reader, PHASE);
    char phase = (char)(text.size == 1 ? *text.data : 0);
    if (phase == 'M' && tr_str_is(text_of(reader, NAME), "process_name"))
        return add_unit(reader, pid);
    uint32_t id = tr_pool_find(&reader->pids, (struct tr_str){(const char *)&pid, sizeof pid});
    bool names_slot = phase == 'M' && tr_str_is(text_of(reader, NAME), "thread_name");
    reader->has_instants |= phase == 'i';
    if (!names_slot && phase != 'B' && phase != 'E')
        return phase == 'M' || phase == 'i';
    if (id > design->setups.count || slot < 0 || slot >= TR_AIE_SLOTS)
        return names_slot;
    if (!names_slot)
        return add_edge(reader, (struct tr_aie_edge){0, id - 1, (uint8_t)slot, phase == 'B'});
    design->setups.items[id - 1].names[slot] =
        tr_pool_text(&design->texts, tr_pool_intern(&design->texts, text_of(reader, LABEL)));
    return true;
}

bool tr_load_aie_timeline(struct tr_source *source, const struct tr_json_options *options,
                          struct tr_aie_design *design, tr_aie_edges *edges, uint64_t *lost,
                          struct tr_error *error) {
    struct reader reader = {.design = design, .edges = edges};
    struct tr_json_outcome outcome;
    tr_walker_open(&reader.walker, source, options);
    for (bool is_inside = tr_walk_into(&reader.walker, '[');
         is_inside && !reader.failed && tr_walk_items(&reader.walker);) {
        const char *record = tr_walk_value(&reader.walker);
        tr_json_pick(&reader.walker.lexer, record, paths, MEMBERS, reader.found);
        reader.lost += !record || !read_record(&reader);
    }
    bool done = tr_walker_close(&reader.walker, &outcome, error) &&
                (!(reader.failed || reader.scratch.failed || design->texts.failed) ||
                 tr_out_of_memory(error));
    *lost = reader.lost + (done && (outcome.defects.count[TR_CUT_SHORT] || outcome.damage.code));
    tr_pool_free(&reader.pids);
    tr_buf_free(&reader.scratch);
    if (done && reader.has_fractions)
        return tr_fail(error, TR_UNSUPPORTED,
                       "its times are not cycles; pass the buffer that it was made from");
    return done && (edges->count ||
                    tr_fail(error, TR_UNSUPPORTED, "%s",
                            reader.has_instants ? "this timeline has no spans, as in modes 1 and "
                                                  "2; pass the buffer that it was made from"
                                                : "this timeline has no events"));
}
