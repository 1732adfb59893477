/* Stall samples, placed on a kernel's instructions and source lines. */
#ifndef TRACER_ANALYSIS_HOT_CODE_H
#define TRACER_ANALYSIS_HOT_CODE_H

#include "tracer/analysis/quantities.h"
#include "tracer/base/postings.h"
#include "tracer/model/assembly.h"

enum {
    TR_MOST_PRODUCERS = 32, /* one instruction can await every token */
    TR_HOTTEST_IPS = 10
};

struct tr_hot_ip {
    const struct tr_ip_samples *counts;
    uint64_t samples;                                              /* of all stalls */
    const struct tr_instruction *instruction;                      /* NULL without a dump */
    const struct tr_instruction *producers[TR_MOST_PRODUCERS + 1]; /* loads first; ends with NULL */
};

struct tr_hot_line {
    const struct tr_instruction *first; /* which gives the file, the line and its text */
    uint64_t samples, stalls[TR_STALLS];
};

typedef TR_VEC(struct tr_dump) tr_dumps;

/* Lists each dump under its kernel's name and under its function's. */
struct tr_dump_index {
    const tr_dumps *dumps;
    struct tr_postings names;
};

/* The hottest innermost loop with matrix instructions. */
struct tr_main_loop {
    uint64_t instructions; /* 0 if there is none */
    uint64_t matrix_instructions, waits;
    double load_to_use;
};

/* All lists have the most samples first. A zeroed one is empty. */
struct tr_hot_code {
    TR_VEC(struct tr_hot_ip) ips;
    TR_VEC(struct tr_hot_line) lines;
    uint64_t samples, stalls[TR_STALLS];                            /* of all addresses */
    const struct tr_hot_ip *hottest[TR_STALLS][TR_HOTTEST_IPS + 1]; /* each ends with NULL */
    struct tr_main_loop loop;
    bool has_source_lines; /* among `lines` */
    bool was_matched, was_placed;
    const struct tr_dump *dump;    /* that fits */
    struct tr_dump described;      /* the sampled instructions alone; `dump` may point here */
    const struct tr_dump *refused; /* if none does */
    uint64_t stray_ip;             /* which is why, unless it has a flaw */
    size_t fitting;                /* different dumps of this name that fit */
};

/* These are false when memory ran out. */
bool tr_gather_samples(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                       struct tr_hot_code *code);
bool tr_index_dumps(const tr_dumps *dumps, struct tr_dump_index *index);
/* With `vouched`, a dump need not have the kernel's name. This and the next work once on a `code`.
 */
bool tr_choose_dump(const struct tr_counters *counters, const struct tr_counted_kernel *kernel,
                    const struct tr_dump_index *index, bool vouched, struct tr_hot_code *code);
bool tr_place_samples(const struct tr_counters *counters, struct tr_hot_code *code);
/* Steps of placing. The first goes by what the table of samples says, where there is no dump. */
bool tr_place_described_samples(const struct tr_counters *counters, struct tr_hot_code *code);
/* Puts it among the producers, with loads first. */
void tr_note_producer(struct tr_hot_ip *ip, const struct tr_instruction *found);
bool tr_find_main_loop(struct tr_hot_code *code);

void tr_note_main_loop(const struct tr_hot_code *code, struct tr_figures *figures);
void tr_hot_code_free(struct tr_hot_code *code);

/* The class with the most samples. */
enum tr_stall tr_largest_stall(const uint64_t *stalls);

#endif
