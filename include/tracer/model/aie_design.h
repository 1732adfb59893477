/* How an AI Engine design sets up its trace units, and what its programs' functions are. */
#ifndef TRACER_MODEL_AIE_DESIGN_H
#define TRACER_MODEL_AIE_DESIGN_H

#include "tracer/base/pool.h"

enum tr_aie_architecture {
    TR_AIE2,
    TR_AIE2P,
    TR_AIE1
};

/* As a packet's header has it, by convention. */
enum tr_aie_unit_type {
    TR_AIE_CORE,
    TR_AIE_MEM,
    TR_AIE_SHIM,
    TR_AIE_MEMTILE,
    TR_AIE_UNIT_TYPES
};

enum {
    TR_AIE_SLOTS = 8,
    TR_AIE_COLUMNS = 128,
    TR_AIE_ROWS = 32,
    TR_AIE_PACKET_TYPES = 8,
    TR_AIE_MOST_UNITS = 4096
};

struct tr_aie_setup {
    enum tr_aie_unit_type type;
    int column, row;      /* the first is relative to the design */
    unsigned packet_type; /* that its packets carry */
    unsigned mode;
    uint32_t registers[4]; /* Trace_Control0 and 1, Trace_Event0 and 1 */
    struct tr_str names[TR_AIE_SLOTS];
    uint32_t order; /* of its first event, from 1; 0 if it has none */
    bool is_redefined;
};

/* A zeroed design sets up nothing. */
struct tr_aie_design {
    const char *path;
    struct tr_str device;
    enum tr_aie_architecture architecture;
    int idle_shift;          /* the column at which an idle device places it */
    bool has_unplaced_tiles; /* with a trace block */
    TR_VEC(struct tr_aie_setup) setups;
    struct tr_pool texts;
};

struct tr_aie_function {
    uint64_t start, end;
    uint32_t name;
};

/* Where a slot turns on or off, in a timeline of mlir-aie's parser. */
struct tr_aie_edge {
    int64_t cycle;
    uint32_t setup; /* its place in the design */
    uint8_t slot;
    bool rises;
};

typedef TR_VEC(struct tr_aie_edge) tr_aie_edges;

struct tr_aie_program {
    const char *path;
    int column, row; /* of the core that runs it; the row is negative for any */
    TR_VEC(struct tr_aie_function) functions; /* by address */
    struct tr_pool names;
};

/* "Unknown" for a number that has none. */
struct tr_str tr_aie_event_name(enum tr_aie_architecture architecture, enum tr_aie_unit_type type,
                                unsigned number);

static inline void tr_aie_design_free(struct tr_aie_design *design) {
    free(design->setups.items);
    tr_pool_free(&design->texts);
    *design = (struct tr_aie_design){0};
}

static inline void tr_aie_program_free(struct tr_aie_program *program) {
    free(program->functions.items);
    tr_pool_free(&program->names);
}

#endif
