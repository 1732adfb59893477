#include "kernel_runs.h"
#include "tracer/base/postings.h"
#include "tracer/base/sort.h"

#include <math.h>

/* Without shapes, equal kernels stand for equal work only if nearly all of them are equal. */
#define LEAST_SHARE_IN_COMMON 0.98
/* Shapes are nearly the same if the logarithms of their sizes and girths are this close. */
#define NEAR_SIZE 0.2F
#define NEAR_GIRTH 0.1F

/* Their time follows the values in their tensors, such as routed tokens and lengths. */
static const char *const data_words[] = {
    "moe",        "expert",        "grouped",      "groupproblem",
    "embedding",  "lookup",        "varlen",       "paged",
    "ragged",     "jagged",        "sparse",       "unified_attention",
    "matmul_ogs", "batch_prefill", "batchprefill", "batchdecode",
    "mla_decode", "unique",        "nonzero"};

/* Names are long, so all words are sought at once. A bit stands for each word that has this byte,
 * in any case, as its first, second or third. */
struct openings {
    uint32_t words[3][32];
};
_Static_assert(TR_COUNT(data_words) <= 32, "a bit for each word");

static struct openings list_openings(void) {
    struct openings openings = {0};
    for (size_t i = 0; i < TR_COUNT(data_words); i++) {
        for (size_t place = 0; place < TR_COUNT(openings.words); place++)
            openings.words[place][data_words[i][place] & 31] |= UINT32_C(1) << i;
    }
    return openings;
}

static bool depends_on_data(const struct openings *openings, struct tr_str name) {
    if (tr_str_starts_with(name, "void at::native::")) /* its long template arguments do not tell */
        name = tr_str_take(&name, '<');
    for (size_t i = 0; i + 2 < name.size; i++) {
        const char *at = name.data + i;
        for (uint32_t words = openings->words[0][at[0] & 31] & openings->words[1][at[1] & 31] &
                              openings->words[2][at[2] & 31];
             words; words &= words - 1) {
            if (tr_str_starts_with_nocase(tr_str_after(name, i), data_words[__builtin_ctz(words)]))
                return true;
        }
    }
    return false;
}

/* What makes two pieces of work alike, as ids of one trace. */
struct likeness {
    int64_t bytes;
    uint32_t kernel, op, dims, grid;
};

static struct likeness likeness_of(const struct tr_study *study, uint32_t row) {
    const struct tr_work *work = &study->trace.work.items[row];
    const struct tr_link *link = &study->attribution.links[row];
    const struct tr_op *op = link->op == TR_NONE ? NULL : &study->trace.ops.items[link->op];
    uint32_t config = work->config || link->launch == TR_NONE
                          ? work->config
                          : study->trace.launches.items[link->launch].config;
    return (struct likeness){work->bytes, work->span.name, op ? op->span.name : 0,
                             op ? op->shapes.arrays[TR_DIMS] : 0,
                             tr_trace_config(&study->trace, config).grid};
}

enum {
    UNSEEN,
    FIXED_WORK,
    DATA_DEPENDENT
};

struct known_text {
    uint64_t hash;
    uint8_t kind;
};

struct known_texts {
    struct known_text *by_id;
    struct openings openings;
};

static const struct known_text *know(const struct tr_trace *trace, struct known_texts *texts,
                                     uint32_t id) {
    struct tr_str text = tr_text(trace, id);
    if (texts->by_id[id].kind == UNSEEN)
        texts->by_id[id] = (struct known_text){
            tr_hash(text), depends_on_data(&texts->openings, text) ? DATA_DEPENDENT : FIXED_WORK};
    return &texts->by_id[id];
}

/* Both stay 0 without dims. */
static void measure_dims(struct tr_str dims, struct tr_kernel_runs *runs) {
    double product = 1, sum = 0, number = 0;
    for (size_t i = 0; i < dims.size; i++) {
        bool is_digit = tr_is_digit(dims.data[i]);
        product *= is_digit || number == 0 ? 1 : number;
        sum += is_digit ? 0 : number;
        number = is_digit ? 10 * number + (dims.data[i] - '0') : 0;
    }
    if (sum > 0 && isfinite(product)) {
        runs->size = (float)log(product);
        runs->girth = (float)log(sum);
    }
}

static struct tr_kernel_runs first_run(const struct tr_trace *trace, struct known_texts *texts,
                                       const struct likeness *like) {
    const struct known_text *kernel = know(trace, texts, like->kernel),
                            *op = know(trace, texts, like->op);
    uint64_t parts[] = {kernel->hash, op->hash, (uint64_t)like->bytes,
                        tr_hash(tr_text(trace, like->dims)), tr_hash(tr_text(trace, like->grid))};
    struct tr_kernel_runs runs = {
        .key = tr_hash((struct tr_str){(const char *)parts, sizeof parts}),
        .family = (uint32_t)tr_hash((struct tr_str){(const char *)parts, 2 * sizeof *parts}),
        .is_copy = like->bytes > 0,
        .has_shapes = like->dims || like->bytes,
        .depends_on_data = kernel->kind == DATA_DEPENDENT || op->kind == DATA_DEPENDENT};
    if (!runs.is_copy)
        measure_dims(tr_text(trace, like->dims), &runs);
    return runs;
}

static int by_key(const void *a, const void *b, void *unused) {
    (void)unused;
    return TR_ORDER(((const struct tr_kernel_runs *)a)->key,
                    ((const struct tr_kernel_runs *)b)->key);
}

static void add_runs(struct tr_kernel_runs *runs, uint32_t count, int64_t time) {
    runs->count += TR_MIN(count, UINT32_MAX - runs->count);
    runs->time = tr_capped_sum(runs->time, time);
}

bool tr_list_kernel_runs(const struct tr_study *study, const struct tr_timeline *timeline,
                         const struct tr_device_time *device, struct tr_rank_profile *profile) {
    struct known_texts texts = {
        tr_array_new(tr_pool_size(&study->trace.strings), sizeof *texts.by_id), list_openings()};
    struct tr_pool likes = {0};
    bool done = texts.by_id != NULL;
    for (size_t place = device->first; done && place < device->first + device->count; place++) {
        if (timeline->classes[place] == TR_COMM_WORK)
            continue;
        uint32_t row = timeline->order.items[place];
        struct likeness like = likeness_of(study, row);
        uint32_t id = tr_pool_intern_key(&likes, &like, sizeof like);
        done = id && (id <= profile->kernels.count ||
                      TR_PUSH(&profile->kernels, first_run(&study->trace, &texts, &like)));
        if (done)
            add_runs(&profile->kernels.items[id - 1], 1,
                     study->trace.work.items[row].span.duration);
    }
    tr_pool_free(&likes);
    free(texts.by_id);
    return done;
}

bool tr_append_kernel_runs(struct tr_rank_profile *to, const struct tr_rank_profile *from) {
    for (size_t i = 0; i < from->kernels.count; i++) {
        if (!TR_PUSH(&to->kernels, from->kernels.items[i]))
            return false;
    }
    TR_SORT_ITEMS(to->kernels, by_key, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < to->kernels.count; i++) {
        struct tr_kernel_runs runs = to->kernels.items[i];
        if (kept && to->kernels.items[kept - 1].key == runs.key)
            add_runs(&to->kernels.items[kept - 1], runs.count, runs.time);
        else
            to->kernels.items[kept++] = runs;
    }
    to->kernels.count = kept;
    return true;
}

static struct tr_str key_text(const struct tr_kernel_runs *runs) {
    return (struct tr_str){(const char *)&runs->key, sizeof runs->key};
}

static int size_order(const struct tr_kernel_runs *a, const struct tr_kernel_runs *b) {
    return a->family != b->family ? TR_ORDER(a->family, b->family) : TR_ORDER(a->size, b->size);
}

static int by_size(const void *kernels, uint32_t a, uint32_t b) {
    return size_order((const struct tr_kernel_runs *)kernels + a,
                      (const struct tr_kernel_runs *)kernels + b);
}

/* The runs of the same kernel and op whose size is nearest, if their shapes are nearly the same. */
static const struct tr_kernel_runs *nearest(const struct tr_rank_profile *usual,
                                            const uint32_t *order,
                                            const struct tr_kernel_runs *runs) {
    const struct tr_kernel_runs *best = NULL, *all = usual->kernels.items;
    float least = NEAR_SIZE;
    size_t at = 0;
    TR_BISECT(at, usual->kernels.count, size_order(&all[order[at]], runs) < 0);
    for (size_t i = at - (at > 0); runs->size > 0 && i <= at && i < usual->kernels.count; i++) {
        const struct tr_kernel_runs *other = &all[order[i]];
        float apart = fabsf(other->size - runs->size);
        if (other->family == runs->family && apart < least &&
            fabsf(other->girth - runs->girth) < NEAR_GIRTH) {
            best = other;
            least = apart;
        }
    }
    return best;
}

static double time_beyond(const struct tr_kernel_runs *runs, const struct tr_kernel_runs *other,
                          double growth) {
    return (double)runs->time - growth * (double)other->time / other->count * runs->count;
}

/* Where batches vary, few shapes are the same on two ranks. Then those that are nearly the same
 * count. Their whole difference in size may be more work, whichever is larger. */
bool tr_compare_kernel_runs(const struct tr_rank_profile *own, const struct tr_rank_profile *usual,
                            struct tr_slowdown *slowdown) {
    struct tr_postings places = {0};
    uint32_t *order = tr_sorted_indexes(usual->kernels.count, by_size, usual->kernels.items);
    bool done = order != NULL;
    for (uint32_t i = 0; done && i < usual->kernels.count; i++)
        done = tr_post(&places, key_text(&usual->kernels.items[i]), i);
    double all = 0, shaped = 0, common = 0, lost[2] = {0, 0}; /* without shapes, and with them */
    double lost_nearby = 0, in_copies = 0;
    for (size_t i = 0; done && i < own->kernels.count; i++) {
        const struct tr_kernel_runs *runs = &own->kernels.items[i];
        tr_indexes same = tr_posted(&places, key_text(runs));
        all += (double)runs->time;
        shaped += runs->has_shapes ? (double)runs->time : 0;
        common += same.count ? (double)runs->time : 0;
        if (runs->depends_on_data)
            continue;
        const struct tr_kernel_runs *other =
            same.count ? &usual->kernels.items[same.items[0]] : nearest(usual, order, runs);
        if (same.count) {
            lost[runs->has_shapes] += time_beyond(runs, other, 1);
            in_copies += runs->is_copy ? time_beyond(runs, other, 1) : 0;
        } else if (other &&
                   other->size != runs->size) { /* else the grid differs, and so the work */
            lost_nearby += time_beyond(runs, other, expf(fabsf(other->size - runs->size)));
        }
    }
    tr_postings_free(&places);
    free(order);
    double lost_in_all = lost[true] + fmax(lost_nearby, 0) +
                         (common >= LEAST_SHARE_IN_COMMON * all ? lost[false] : 0);
    *slowdown = all == 0 ? (struct tr_slowdown){0, 0, 0}
                         : (struct tr_slowdown){lost_in_all / all, in_copies / all, shaped / all};
    return done;
}
