/* Samples whose table describes their instructions need no dump. */
#include "tracer/analysis/hot_code.h"

static struct tr_instruction *add_instruction(const struct tr_counters *counters,
                                              struct tr_dump *dump, uint32_t index) {
    const struct tr_sampled_instruction *sampled = &counters->instructions.items[index];
    struct tr_str text = tr_counter_text(counters, sampled->text);
    struct tr_instruction *instruction = &dump->instructions.items[dump->instructions.count++];
    /* A send whose result is read is a load. */
    bool loads = tr_str_find(text, "load") || tr_str_find(text, "send");
    *instruction = (struct tr_instruction){.offset = sampled->offset,
                                           .text = tr_pool_intern(&dump->strings, text),
                                           .source_line = sampled->source_line,
                                           .kind = loads ? TR_LOAD : TR_ARITHMETIC};
    instruction->source_file =
        tr_pool_intern(&dump->strings, tr_counter_text(counters, sampled->source_file));
    return instruction;
}

bool tr_place_described_samples(const struct tr_counters *counters, struct tr_hot_code *code) {
    struct tr_dump *dump = &code->described;
    size_t count = 0;
    for (size_t i = 0; i < code->ips.count; i++)
        count += code->ips.items[i].counts->instructions_end -
                 code->ips.items[i].counts->first_instruction;
    if (!count)
        return true;
    if (!TR_RESERVE(&dump->instructions, count))
        return false;
    code->dump = dump;
    for (size_t i = 0; i < code->ips.count; i++) {
        struct tr_hot_ip *ip = &code->ips.items[i];
        for (uint32_t at = ip->counts->first_instruction; at < ip->counts->instructions_end; at++) {
            const struct tr_instruction *instruction = add_instruction(counters, dump, at);
            if (!ip->instruction)
                ip->instruction = instruction;
            else if (ip->counts->stalls[TR_STALL_SBID] && instruction->kind == TR_LOAD)
                tr_note_producer(ip, instruction);
        }
    }
    return !dump->strings.failed;
}
