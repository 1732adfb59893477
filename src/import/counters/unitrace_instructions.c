/* What a section of unitrace's stall samples says of each instruction: its source line, its text,
 * and the instructions whose results it reads. */
#include "unitrace.h"

/* Instructions lie 8 bytes apart or more. */
bool tr_read_code_address(struct tr_str cell, uint64_t *address) {
    cell = tr_str_after(cell, tr_str_starts_with_nocase(cell, "0x") ? 2 : 0);
    *address = 0;
    for (size_t i = 0; i < cell.size; i++) {
        int digit = tr_hex_digit(cell.data[i]);
        if (digit < 0 || *address >> 48)
            return false;
        *address = *address << 4 | (unsigned)digit;
    }
    return cell.size && *address % 8 == 0;
}

/* Takes ":12" off the end. */
static bool cut_number(struct tr_str *text, int64_t *number) {
    size_t size = text->size;
    while (size && tr_is_digit(text->data[size - 1]))
        size--;
    if (!size || text->data[size - 1] != ':' ||
        !tr_str_first_number(tr_str_after(*text, size), number) || *number > UINT32_MAX)
        return false;
    text->size = size - 1;
    return true;
}

/* `source` is "file:line", "file:line:column" or "NA". */
static void add_instruction(struct tr_counters *counters, uint64_t offset, struct tr_str source,
                            struct tr_str text) {
    struct tr_sampled_instruction instruction = {.offset = offset};
    int64_t last, before;
    if (cut_number(&source, &last)) {
        instruction.source_line = (uint32_t)(cut_number(&source, &before) ? before : last);
        instruction.source_file = tr_pool_intern(&counters->strings, source);
    }
    if (!tr_str_is(text, "unknown"))
        instruction.text = tr_pool_intern(&counters->strings, text);
    counters->failed |= !TR_PUSH(&counters->instructions, instruction);
}

/* Each is "0x90 (source)" and perhaps ": text". They are joined by " | ". */
static void add_dependencies(struct tr_counters *counters, struct tr_str rest) {
    while (rest.size) {
        const char *joint = tr_str_find(rest, " | ");
        struct tr_str item = joint ? tr_str_between(rest.data, joint) : rest;
        rest = tr_str_after(rest, item.size + (joint ? strlen(" | ") : 0));
        uint64_t offset;
        if (!tr_read_code_address(tr_str_trim(tr_str_take(&item, '(')), &offset) || !item.size)
            continue;
        const char *end = item.data + item.size, *text = tr_str_find(item, "): ");
        add_instruction(counters, offset, tr_str_between(item.data, text ? text : end - 1),
                        tr_str_between(text ? text + strlen("): ") : end, end));
    }
}

void tr_describe_sampled_instruction(struct tr_unitrace_reader *reader,
                                     struct tr_ip_samples *samples) {
    struct tr_counters *counters = reader->loader->counters;
    struct tr_str cells[DEPENDENCIES + 1] = {{0}};
    for (size_t i = 0; i < reader->columns.count; i++) {
        if (reader->columns.items[i].role <= DEPENDENCIES)
            cells[reader->columns.items[i].role] = reader->cells.items[i];
    }
    if (!cells[SOURCE].size && !cells[INSTRUCTION].size)
        return;
    samples->first_instruction = (uint32_t)counters->instructions.count;
    add_instruction(counters, samples->ip, cells[SOURCE], cells[INSTRUCTION]);
    add_dependencies(counters, cells[DEPENDENCIES]);
    samples->instructions_end = (uint32_t)counters->instructions.count;
}
