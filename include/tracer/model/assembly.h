/* A kernel's machine code, as the Intel graphics compiler dumps it. */
#ifndef TRACER_MODEL_ASSEMBLY_H
#define TRACER_MODEL_ASSEMBLY_H

#include "tracer/base/pool.h"

enum tr_instruction_kind {
    TR_ARITHMETIC,
    TR_MATRIX_INSTRUCTION,
    TR_LOAD,
    TR_SYNC
};

struct tr_instruction {
    uint64_t offset;
    uint64_t awaits_result, awaits_operands;        /* a bit for each scoreboard token */
    int token;                                      /* that it takes, or -1 */
    uint32_t line, text;                            /* in the dump, from 1; without its comment */
    uint32_t source_file, source_line, source_text; /* 0 if not recorded */
    uint32_t block;
    enum tr_instruction_kind kind;
    bool moves_spill;
};

struct tr_code_block {
    int64_t number;
    uint32_t first, end;               /* its instructions */
    uint32_t first_entry, entries_end; /* the blocks that lead to it, in `entries` */
};

/* Texts are ids in `strings`. A zeroed dump is empty. */
struct tr_dump {
    const char *path; /* NULL if it only holds what a table of samples says */
    struct tr_pool strings;
    uint32_t key, platform; /* the first is its kernel's, as tr_kernel_key gives it */
    int64_t registers, spill_bytes, width; /* 0 if not recorded */
    TR_VEC(struct tr_instruction) instructions;
    TR_VEC(struct tr_code_block) blocks;
    tr_indexes entries;
    char flaw[160]; /* why its addresses cannot be trusted; else empty */
};

static inline void tr_dump_free(struct tr_dump *dump) {
    tr_pool_free(&dump->strings);
    free(dump->instructions.items);
    free(dump->blocks.items);
    free(dump->entries.items);
}

#endif
