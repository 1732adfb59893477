#include "tracer/analysis/hot_code.h"

#include "tracer/base/sort.h"

enum tr_stall tr_largest_stall(const uint64_t *stalls) {
    unsigned largest = 0;
    for (unsigned i = 1; i < TR_STALLS; i++)
        largest = stalls[i] > stalls[largest] ? i : largest;
    return (enum tr_stall)largest;
}

static int hottest_ip_first(const void *first, const void *second, void *unused) {
    const struct tr_hot_ip *a = first, *b = second;
    (void)unused;
    return a->samples != b->samples ? TR_ORDER(b->samples, a->samples)
                                    : TR_ORDER(a->counts->ip, b->counts->ip);
}

static void rank_in_class(struct tr_hot_code *code, const struct tr_hot_ip *ip, size_t stall) {
    const struct tr_hot_ip **best = code->hottest[stall];
    uint64_t samples = ip->counts->stalls[stall];
    size_t at = TR_HOTTEST_IPS;
    for (; at && samples > (best[at - 1] ? best[at - 1]->counts->stalls[stall] : 0); at--)
        best[at] = best[at - 1];
    best[at] = ip;
    best[TR_HOTTEST_IPS] = NULL;
    code->stalls[stall] += samples;
    code->samples += samples;
}

bool tr_gather_samples(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                       struct tr_hot_code *code) {
    for (uint32_t at = kernel->first_ip; at != TR_NONE; at = counters->ips.items[at].next) {
        struct tr_hot_ip ip = {.counts = &counters->ips.items[at]};
        for (size_t i = 0; i < TR_STALLS; i++)
            ip.samples += ip.counts->stalls[i];
        if (!TR_PUSH(&code->ips, ip))
            return false;
    }
    TR_SORT_ITEMS(code->ips, hottest_ip_first, NULL);
    for (size_t i = 0; i < code->ips.count; i++) {
        for (size_t stall = 0; stall < TR_STALLS; stall++)
            rank_in_class(code, &code->ips.items[i], stall);
    }
    return true;
}

static const struct tr_instruction *instruction_at(const struct tr_dump *dump, uint64_t ip) {
    const struct tr_instruction *all = dump->instructions.items;
    size_t at = 0;
    TR_BISECT(at, dump->instructions.count, all[at].offset < ip);
    return at < dump->instructions.count && all[at].offset == ip ? &all[at] : NULL;
}

static const struct tr_hot_ip *stray_ip(const struct tr_hot_code *code,
                                        const struct tr_dump *dump) {
    for (size_t i = 0; i < code->ips.count; i++) {
        if (!instruction_at(dump, code->ips.items[i].counts->ip))
            return &code->ips.items[i];
    }
    return NULL;
}

/* 0 if the dump is of another kernel. A name without parameters has only its function to go by. */
static int likeness(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                    const struct tr_dump *dump) {
    struct tr_str key = tr_counter_text(counters, kernel->key),
                  dumped = tr_pool_text(&dump->strings, dump->key);
    if (tr_str_equal(key, dumped))
        return 2;
    struct tr_str function = tr_function_name(key), dumped_function = tr_function_name(dumped);
    return tr_str_equal(function, dumped) || tr_str_equal(key, dumped_function);
}

bool tr_index_dumps(const tr_dumps *dumps, struct tr_dump_index *index) {
    bool done = true;
    index->dumps = dumps;
    for (uint32_t i = 0; done && i < dumps->count; i++) {
        struct tr_str key = tr_pool_text(&dumps->items[i].strings, dumps->items[i].key);
        done = tr_post(&index->names, key, i) && tr_post(&index->names, tr_function_name(key), i);
    }
    return done;
}

static void choose_among(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                         const tr_dumps *dumps, tr_indexes rows, bool vouched,
                         struct tr_hot_code *code) {
    const struct tr_dump *best = NULL;
    int best_rank = 0;
    bool best_fits = false;
    for (size_t i = 0; i < rows.count; i++) {
        const struct tr_dump *dump = &dumps->items[rows.items[i]];
        int named = likeness(counters, kernel, dump);
        if (!named && !vouched)
            continue;
        bool fits = !dump->flaw[0] && !stray_ip(code, dump);
        int rank = 1 + 4 * named + 2 * fits + (dump->width == kernel->shape.width);
        if (rank > best_rank)
            code->fitting = fits;
        else if (rank == best_rank && best)
            code->fitting += fits && dump->instructions.count != best->instructions.count;
        /* A recompiled kernel gets a longer file name. */
        if (rank > best_rank ||
            (rank == best_rank && best && strlen(dump->path) >= strlen(best->path))) {
            best = dump;
            best_rank = rank;
            best_fits = fits;
        }
    }
    *(best_fits ? &code->dump : &code->refused) = best;
    const struct tr_hot_ip *stray = best ? stray_ip(code, best) : NULL;
    code->stray_ip = stray ? stray->counts->ip : 0;
}

bool tr_choose_dump(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                    const struct tr_dump_index *index, bool vouched, struct tr_hot_code *code) {
    if (code->was_matched)
        return true;
    code->was_matched = true;
    struct tr_str key = tr_counter_text(counters, kernel->key);
    tr_indexes named = tr_posted(&index->names, key),
               related = tr_posted(&index->names, tr_function_name(key)), rows = {0};
    bool done = true;
    for (uint32_t i = 0; done && vouched && i < index->dumps->count; i++)
        done = TR_PUSH(&rows, i);
    /* The two lists are merged in order, which decides between equal dumps. */
    for (size_t a = 0, b = 0; done && !vouched && (a < named.count || b < related.count);) {
        uint32_t first = a < named.count ? named.items[a] : TR_NONE,
                 second = b < related.count ? related.items[b] : TR_NONE;
        a += first <= second;
        b += second <= first;
        done = TR_PUSH(&rows, TR_MIN(first, second));
    }
    choose_among(counters, kernel, index->dumps, rows, vouched, code);
    free(rows.items);
    return done;
}

/* A search backwards through the blocks, for the instructions that last took a token. */
struct search {
    const struct tr_dump *dump;
    uint32_t *visited, *queue, stamp;
};

void tr_note_producer(struct tr_hot_ip *ip, const struct tr_instruction *found) {
    size_t at = 0;
    while (ip->producers[at] && ip->producers[at] != found)
        at++;
    if (ip->producers[at] || (at == TR_MOST_PRODUCERS && found->kind != TR_LOAD))
        return;
    at = TR_MIN(at, (size_t)TR_MOST_PRODUCERS - 1);
    for (; at && found->kind == TR_LOAD && ip->producers[at - 1]->kind != TR_LOAD; at--)
        ip->producers[at] = ip->producers[at - 1];
    ip->producers[at] = found;
}

static void find_producers(struct search *search, struct tr_hot_ip *ip, int token) {
    const struct tr_dump *dump = search->dump;
    const struct tr_instruction *all = dump->instructions.items;
    const struct tr_code_block *block = &dump->blocks.items[ip->instruction->block];
    size_t taken = 0, queued = 0;
    search->stamp++;
    for (size_t at = (size_t)(ip->instruction - all);; at = block->end) {
        while (at > block->first && (all[at - 1].token != token || all[at - 1].kind == TR_SYNC))
            at--;
        if (at > block->first)
            tr_note_producer(ip, &all[at - 1]);
        for (uint32_t i = block->first_entry; at <= block->first && i < block->entries_end; i++) {
            uint32_t entry = dump->entries.items[i];
            if (entry != TR_NONE && search->visited[entry] != search->stamp) {
                search->visited[entry] = search->stamp;
                search->queue[queued++] = entry;
            }
        }
        if (taken == queued)
            return;
        block = &dump->blocks.items[search->queue[taken++]];
    }
}

static void follow_waits(struct search *search, struct tr_hot_ip *ip) {
    const struct tr_instruction *waiter = ip->instruction;
    const uint64_t masks[] = {waiter->awaits_result, waiter->awaits_operands};
    for (size_t i = 0; i < TR_COUNT(masks); i++) {
        for (int token = 0; token < 64; token++) {
            if (masks[i] >> token & 1)
                find_producers(search, ip, token);
        }
    }
    /* Taking a token also waits for its last holder. */
    if (!ip->producers[0] && waiter->token >= 0)
        find_producers(search, ip, waiter->token);
}

static int hottest_line_first(const void *first, const void *second, void *unused) {
    const struct tr_hot_line *a = first, *b = second;
    (void)unused;
    return a->samples != b->samples ? TR_ORDER(b->samples, a->samples)
                                    : TR_ORDER(a->first, b->first);
}

static bool add_to_line(struct tr_hot_code *code, struct tr_pool *keys,
                        const struct tr_hot_ip *ip) {
    const struct tr_instruction *instruction = ip->instruction;
    uint32_t key[] = {instruction->source_file, instruction->source_line};
    uint32_t id = tr_pool_intern_key(keys, key, sizeof key);
    if (!id || (id > code->lines.count &&
                !TR_PUSH(&code->lines, ((struct tr_hot_line){.first = instruction}))))
        return false;
    struct tr_hot_line *line = &code->lines.items[id - 1];
    line->samples += ip->samples;
    code->has_source_lines |= instruction->source_line > 0;
    for (size_t i = 0; i < TR_STALLS; i++)
        line->stalls[i] += ip->counts->stalls[i];
    return true;
}

static bool place_in_dump(struct tr_hot_code *code) {
    const struct tr_dump *dump = code->dump;
    struct search search = {dump, tr_array_new(dump->blocks.count, sizeof(uint32_t)),
                            tr_array_new(dump->blocks.count, sizeof(uint32_t)), 0};
    bool done = search.visited && search.queue;
    for (size_t i = 0; done && i < code->ips.count; i++) {
        struct tr_hot_ip *ip = &code->ips.items[i];
        ip->instruction = instruction_at(dump, ip->counts->ip);
        if (ip->instruction && ip->counts->stalls[TR_STALL_SBID])
            follow_waits(&search, ip);
    }
    free(search.visited);
    free(search.queue);
    return done && tr_find_main_loop(code);
}

bool tr_place_samples(const struct tr_counters *counters, struct tr_hot_code *code) {
    if (code->was_placed)
        return true;
    code->was_placed = true;
    struct tr_pool keys = {0};
    bool done = code->dump ? place_in_dump(code) : tr_place_described_samples(counters, code);
    for (size_t i = 0; done && i < code->ips.count; i++) {
        const struct tr_hot_ip *ip = &code->ips.items[i];
        done = !ip->instruction || !ip->samples || add_to_line(code, &keys, ip);
    }
    TR_SORT_ITEMS(code->lines, hottest_line_first, NULL);
    tr_pool_free(&keys);
    return done;
}

void tr_hot_code_free(struct tr_hot_code *code) {
    free(code->ips.items);
    free(code->lines.items);
    tr_dump_free(&code->described);
}
