/* The functions in the symbol table of a core's program. */
#include "../importer.h"
#include "tracer/base/sort.h"
#include "tracer/import/aie.h"
#include "tracer/model/kernel_name.h"

#include <elf.h>
#include <stddef.h>

#define LARGEST_PROGRAM ((size_t)1 << 30)

/* A part of the file. It is empty if it lies outside. */
static struct tr_str part_of(struct tr_str whole, uint64_t offset, uint64_t size) {
    return offset <= whole.size && size <= whole.size - offset
               ? (struct tr_str){whole.data + offset, size}
               : TR_STR("");
}

static uint64_t number_in(struct tr_str record, size_t offset, size_t size) {
    struct tr_str bytes = part_of(record, offset, size);
    uint64_t number = 0;
    memcpy(&number, bytes.data, bytes.size);
    return number;
}

#define FIELD_OF(type, record, name) number_in(record, offsetof(type, name), sizeof((type){0}).name)
#define FIELD(file, type, record, name)                                                            \
    ((file).data[EI_CLASS] == ELFCLASS64 ? FIELD_OF(Elf64_##type, record, name)                    \
                                         : FIELD_OF(Elf32_##type, record, name))

static struct tr_str section_header(struct tr_str file, uint64_t index) {
    uint64_t size = FIELD(file, Ehdr, file, e_shentsize);
    return part_of(file, FIELD(file, Ehdr, file, e_shoff) + index * size, size);
}

static struct tr_str section_of(struct tr_str file, struct tr_str header) {
    return part_of(file, FIELD(file, Shdr, header, sh_offset), FIELD(file, Shdr, header, sh_size));
}

static bool read_symbols(struct tr_str file, struct tr_str header, struct tr_aie_program *program) {
    struct tr_str symbols = section_of(file, header),
                  names =
                      section_of(file, section_header(file, FIELD(file, Shdr, header, sh_link)));
    size_t size = file.data[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    struct tr_buf plain = {0};
    bool done = true;
    for (size_t at = 0; done && at + size <= symbols.size; at += size) {
        struct tr_str symbol = part_of(symbols, at, size);
        uint64_t start = FIELD(file, Sym, symbol, st_value),
                 name = FIELD(file, Sym, symbol, st_name);
        if (ELF32_ST_TYPE(FIELD(file, Sym, symbol, st_info)) != STT_FUNC ||
            FIELD(file, Sym, symbol, st_shndx) == SHN_UNDEF || name >= names.size)
            continue;
        struct tr_str rest = tr_str_after(names, name);
        struct tr_aie_function function = {
            start, start + FIELD(file, Sym, symbol, st_size),
            tr_pool_intern(&program->names, tr_demangled(&plain, tr_str_take(&rest, 0)))};
        done = TR_PUSH(&program->functions, function);
    }
    done &= !plain.failed && !program->names.failed;
    tr_buf_free(&plain);
    return done;
}

static int by_address(const void *first, const void *second, void *unused) {
    const struct tr_aie_function *a = first, *b = second;
    (void)unused;
    return a->start != b->start ? TR_ORDER(a->start, b->start)
           : a->end != b->end   ? TR_ORDER(a->end, b->end)
                                : TR_ORDER(b->name, a->name);
}

static bool read_program(struct tr_str file, struct tr_aie_program *program,
                         struct tr_error *error) {
    if (file.size < sizeof(Elf32_Ehdr) || !tr_str_starts_with(file, ELFMAG) ||
        file.data[EI_DATA] != ELFDATA2LSB)
        return tr_fail(
            error, TR_UNRELATED,
            "this is no little-endian ELF file; pass the core's program, such as core_0_2.elf");
    for (uint64_t i = 0; i < FIELD(file, Ehdr, file, e_shnum) && !program->functions.count; i++) {
        struct tr_str header = section_header(file, i);
        if (FIELD(file, Shdr, header, sh_type) == SHT_SYMTAB &&
            !read_symbols(file, header, program))
            return tr_out_of_memory(error);
    }
    TR_SORT_ITEMS(program->functions, by_address, NULL);
    /* A function without a size reaches to the next. */
    for (size_t i = 0; i < program->functions.count; i++) {
        struct tr_aie_function *function = &program->functions.items[i];
        if (function->end == function->start)
            function->end = i + 1 < program->functions.count ? function[1].start : TR_AIE_PCS;
    }
    return program->functions.count ||
           tr_fail(error, TR_DAMAGED, "this names no functions; it is stripped or cut short");
}

bool tr_load_aie_program(const char *path, struct tr_aie_program *program, struct tr_error *error) {
    struct tr_source source;
    struct tr_window window = {0};
    program->path = path;
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, path);
    bool done = tr_read_whole_text(&source, LARGEST_PROGRAM, &window, error) &&
                read_program(tr_str_between(window.at, window.end), program, error);
    tr_window_close(&window);
    tr_source_close(&source);
    return done || tr_error_name_file(error, path);
}
