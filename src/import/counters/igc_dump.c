/* The .asm files that IGC_ShaderDumpEnable writes. They state no addresses: an instruction takes 8
 * bytes if it is compacted and 16 if not, which the dump's own labels and count confirm. */
#include "../importer.h"
#include "../lines.h"
#include "../plain_text.h"
#include "tracer/import/counters.h"

#include <inttypes.h>
#include <stdio.h>

struct reader {
    struct tr_dump *dump;
    struct tr_line_reader lines;
    struct tr_instruction next; /* what carries over to the next instruction */
    struct tr_buf text;
    int64_t stated_count;
    uint64_t last_trailing_source; /* the line that had one */
    bool is_confirmed, failed;
};

/* What follows `key`, or nothing. */
static struct tr_str after(struct tr_str text, const char *key) {
    const char *found = tr_str_find(text, key);
    return found ? tr_str_between(found + strlen(key), text.data + text.size) : TR_STR("");
}

static uint32_t small_number(struct tr_str text) {
    int64_t number = 0;
    return text.size && tr_is_digit(*text.data) && tr_str_first_number(text, &number) &&
                   number < TR_NONE
               ? (uint32_t)number
               : 0;
}

static uint32_t intern(struct reader *reader, struct tr_str text) {
    return tr_pool_intern(&reader->dump->strings, tr_str_trim(text));
}

/* Entries hold block numbers until all blocks are known. */
static void open_block(struct reader *reader, struct tr_str line) {
    struct tr_dump *dump = reader->dump;
    struct tr_code_block block = {
        small_number(after(line, "// B")), (uint32_t)dump->instructions.count,
        (uint32_t)dump->instructions.count, (uint32_t)dump->entries.count, 0};
    struct tr_str rest = after(line, "Preds:{");
    for (struct tr_str list = tr_str_take(&rest, '}'); list.size;)
        reader->failed |=
            !TR_PUSH(&dump->entries, small_number(after(tr_str_take(&list, ','), "B")));
    block.entries_end = (uint32_t)dump->entries.count;
    reader->next.block = (uint32_t)dump->blocks.count;
    reader->failed |= !TR_PUSH(&dump->blocks, block);
}

/* A file and a line are each written only when they change. */
static void read_comment(struct reader *reader, struct tr_str line) {
    struct tr_dump *dump = reader->dump;
    if (tr_str_starts_with(line, "//.kernel ")) {
        struct tr_str name = tr_str_trim(after(line, "//.kernel "));
        dump->key = intern(reader, tr_kernel_key(&reader->text, name));
    } else if (tr_str_starts_with(line, "//.platform")) {
        dump->platform = intern(reader, after(line, "//.platform"));
    } else if (tr_str_starts_with(line, "//.thread_config")) {
        dump->registers = small_number(after(line, "numGRF="));
    } else if (tr_str_starts_with(line, "//.instCount")) {
        tr_str_first_number(line, &reader->stated_count);
    } else if (tr_str_starts_with(line, "//.spill size")) {
        tr_str_first_number(line, &dump->spill_bytes);
    } else if (tr_str_starts_with(line, "// File:")) {
        reader->next.source_file = intern(reader, after(line, "// File:"));
        reader->next.source_text = 0;
    } else if (tr_str_starts_with(line, "// Line ")) {
        reader->next.source_line = small_number(after(line, "// Line "));
        reader->next.source_text = intern(reader, after(line, ":"));
    } else if (tr_str_starts_with(line, "// B") && tr_str_find(line, "Preds:{")) {
        open_block(reader, line);
    }
}

static void read_label(struct reader *reader, struct tr_str line) {
    struct tr_str digits = {line.data + 1, line.size - 2};
    if (*line.data != 'L' || !digits.size || strspn(digits.data, "0123456789") != digits.size)
        return;
    reader->is_confirmed = true;
    if (small_number(digits) != reader->next.offset && !*reader->dump->flaw)
        snprintf(reader->dump->flaw, sizeof reader->dump->flaw,
                 "its label on line %" PRIu64 " is for byte %" PRIu32
                 ", and stands at byte %" PRIu64,
                 reader->lines.number, small_number(digits), reader->next.offset);
}

/* "$3" takes a token; "$3.dst" and "$3.src" await it, as do those that sync.allwr and allrd list.
 */
static void read_tokens(struct tr_instruction *instruction, struct tr_str code,
                        struct tr_str opcode) {
    enum {
        TOKENS = 64
    };
    for (struct tr_str rest = after(code, "$"); rest.size; rest = after(rest, "$")) {
        uint32_t token = small_number(rest);
        struct tr_str suffix =
            tr_str_after(rest, TR_MIN(strspn(rest.data, "0123456789"), rest.size));
        if (token >= TOKENS || suffix.size == rest.size)
            continue;
        bool is_bare = !tr_str_starts_with(suffix, ".");
        if (tr_str_starts_with(suffix, ".src") || (is_bare && tr_str_is(opcode, "sync.allrd")))
            instruction->awaits_operands |= UINT64_C(1) << token;
        else if (!is_bare || instruction->kind == TR_SYNC)
            instruction->awaits_result |= UINT64_C(1) << token;
        else
            instruction->token = (int)token;
    }
}

static enum tr_instruction_kind kind_of(struct tr_str opcode, struct tr_str comment) {
    bool loads = tr_str_starts_with(opcode, "load") || tr_str_starts_with(opcode, "atomic") ||
                 (tr_str_starts_with(opcode, "send") &&
                  (tr_str_find(comment, "load") || tr_str_find(comment, " read") ||
                   tr_str_find(comment, "atomic")));
    return tr_str_starts_with(opcode, "dpas")   ? TR_MATRIX_INSTRUCTION
           : tr_str_starts_with(opcode, "sync") ? TR_SYNC
           : loads                              ? TR_LOAD
                                                : TR_ARITHMETIC;
}

/* An older style ends an instruction with "// file.cpp:12". */
static void read_trailing_source(struct reader *reader, struct tr_str comment) {
    while (tr_str_find(comment, "//"))
        comment = after(comment, "//");
    comment = tr_str_trim(comment);
    const char *colon = memrchr(comment.data, ':', comment.size);
    struct tr_str file = tr_str_between(comment.data, colon ? colon : comment.data),
                  digits = tr_str_after(comment, colon ? file.size + 1 : comment.size);
    if (digits.size && strspn(digits.data, "0123456789") >= digits.size && tr_str_find(file, ".") &&
        !tr_str_find(file, " ")) {
        reader->next.source_file = intern(reader, file);
        reader->next.source_line = small_number(digits);
        reader->last_trailing_source = reader->lines.number;
        reader->next.source_text = 0;
    }
}

static struct tr_str take_offset(struct reader *reader, struct tr_str code) {
    if (!tr_str_starts_with(code, "/*") || !tr_str_find(code, "*/"))
        return code;
    struct tr_str digits = after(code, "[");
    digits = tr_str_after(digits, tr_str_starts_with(digits, "0x") ? 2 : 0);
    reader->next.offset = 0;
    for (size_t i = 0; i < TR_MIN(digits.size, (size_t)12) && tr_hex_digit(digits.data[i]) >= 0;
         i++)
        reader->next.offset = reader->next.offset << 4 | (unsigned)tr_hex_digit(digits.data[i]);
    reader->is_confirmed = true;
    return tr_str_trim(after(code, "*/"));
}

static void read_instruction(struct reader *reader, struct tr_str line) {
    struct tr_dump *dump = reader->dump;
    const char *slashes = tr_str_find(line, "//");
    struct tr_str comment = after(line, "//"),
                  code = take_offset(reader, slashes ? tr_str_between(line.data, slashes) : line);
    struct tr_str rest = tr_str_trim(tr_str_starts_with(code, "(") ? after(code, ")") : code),
                  opcode = tr_str_take(&rest, ' ');
    if (!dump->blocks.count)
        open_block(reader, TR_STR(""));
    read_trailing_source(reader, comment);
    reader->text.count = 0;
    for (size_t i = 0; i < code.size; i++) {
        if (code.data[i] != ' ' || (i && code.data[i - 1] != ' '))
            tr_buf_putc(&reader->text, code.data[i]);
    }
    struct tr_instruction instruction = reader->next;
    instruction.line = (uint32_t)reader->lines.number;
    instruction.text = intern(reader, tr_buf_text(&reader->text));
    instruction.kind = kind_of(opcode, comment);
    instruction.moves_spill =
        tr_str_find(comment, "spill to") || tr_str_find(comment, "fill from") ||
        tr_str_find(comment, "scratch space spill") || tr_str_find(comment, "scratch space fill");
    read_tokens(&instruction, code, opcode);
    reader->next.offset += tr_str_find(code, "Compacted") ? 8 : 16;
    reader->failed = reader->failed || !TR_PUSH(&dump->instructions, instruction);
    if (!reader->failed)
        dump->blocks.items[instruction.block].end = (uint32_t)dump->instructions.count;
}

static bool finish(struct reader *reader) {
    struct tr_dump *dump = reader->dump;
    struct tr_pool numbers = {0};
    tr_indexes places = {0};
    bool done = !reader->failed && !reader->text.failed && !dump->strings.failed;
    for (uint32_t i = 0; done && i < dump->blocks.count; i++)
        done = tr_pool_intern_key(&numbers, &dump->blocks.items[i].number, sizeof(int64_t)) <=
                   places.count ||
               TR_PUSH(&places, i);
    for (size_t i = 0; done && i < dump->entries.count; i++) {
        int64_t number = dump->entries.items[i];
        uint32_t place =
            tr_pool_find(&numbers, (struct tr_str){(const char *)&number, sizeof number}) - 1;
        dump->entries.items[i] = place < places.count ? places.items[place] : TR_NONE;
    }
    if (reader->stated_count && (size_t)reader->stated_count != dump->instructions.count &&
        !reader->is_confirmed)
        snprintf(dump->flaw, sizeof dump->flaw, "it states %" PRId64 " instructions, and holds %zu",
                 reader->stated_count, dump->instructions.count);
    if (reader->lines.is_cut && (reader->stated_count > (int64_t)dump->instructions.count ||
                                 reader->last_trailing_source == reader->lines.number))
        snprintf(dump->flaw, sizeof dump->flaw, "its last line has no end, so it may be cut short");
    dump->width = small_number(after(tr_base_name(dump->path), "_simd"));
    done &= !numbers.failed;
    tr_pool_free(&numbers);
    free(places.items);
    return done;
}

static bool opens_dump(struct tr_str head) {
    char plain[8 << 10];
    head = tr_str_trim(
        tr_copy_plain(plain, (struct tr_str){head.data, TR_MIN(head.size, sizeof plain)}));
    return tr_str_starts_with(head, "//") && tr_str_find(head, "//.kernel ");
}

bool tr_load_dump(const char *path, struct tr_dump *dump, struct tr_error *error) {
    struct tr_source source;
    struct reader reader = {.dump = dump, .next.token = -1};
    const struct tr_error *fault = &reader.lines.window.fault;
    *dump = (struct tr_dump){.path = path};
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, path);
    bool is_dump = opens_dump(source.head);
    tr_lines_open(&reader.lines, &source);
    while (is_dump && !reader.failed && tr_next_line(&reader.lines)) {
        struct tr_str line = tr_str_trim(reader.lines.line);
        if (tr_str_starts_with(line, "//.kernel ") && dump->instructions.count)
            break;
        if (tr_str_starts_with(line, "//"))
            read_comment(&reader, line);
        else if (tr_str_ends_with(line, ":") && !tr_str_find(line, " "))
            read_label(&reader, line);
        else if (tr_str_find(line, "//") || tr_str_starts_with(line, "/* ["))
            read_instruction(&reader, line);
    }
    bool done = (is_dump || tr_fail(error, TR_UNRELATED,
                                    "this is no assembly dump of IGC, which starts with //.kernel; "
                                    "pass an OCL_asm*_entry_*.asm or its folder")) &&
                (!fault->code || tr_fail(error, fault->code, "%s", fault->message)) &&
                (finish(&reader) || tr_out_of_memory(error));
    tr_lines_close(&reader.lines);
    tr_buf_free(&reader.text);
    tr_source_close(&source);
    return done || tr_error_name_file(error, path);
}
