#include "kernel_runs.h"
#include "tracer/base/postings.h"
#include "tracer/base/sort.h"

#include <math.h>

/* Without shapes, equal kernels stand for equal work only if nearly all of them are equal. */
#define LEAST_SHARE_IN_COMMON 0.98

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

/* Of the numbers over 0 in the text; 0 if there is none. */
static double product_of(struct tr_str dims) {
    double product = 0, number = 0;
    for (size_t i = 0; i < dims.size; i++) {
        bool is_digit = tr_is_digit(dims.data[i]);
        product = is_digit || number == 0 ? product : TR_MAX(product, 1) * number;
        number = is_digit ? 10 * number + (dims.data[i] - '0') : 0;
    }
    return product;
}

static struct tr_kernel_runs first_run(const struct tr_trace *trace, struct known_texts *texts,
                                       const struct likeness *like) {
    const struct known_text *kernel = know(trace, texts, like->kernel),
                            *op = know(trace, texts, like->op);
    uint64_t parts[] = {kernel->hash, op->hash, (uint64_t)like->bytes,
                        tr_hash(tr_text(trace, like->dims)), tr_hash(tr_text(trace, like->grid))};
    return (struct tr_kernel_runs){
        .key = tr_hash((struct tr_str){(const char *)parts, sizeof parts}),
        .family = tr_hash((struct tr_str){(const char *)parts, 2 * sizeof *parts}),
        .size = like->bytes ? (double)like->bytes : product_of(tr_text(trace, like->dims)),
        .is_copy = like->bytes > 0,
        .has_shapes = like->dims || like->bytes,
        .depends_on_data = kernel->kind == DATA_DEPENDENT || op->kind == DATA_DEPENDENT};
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

/* All runs of one kernel under one op, at any shapes. */
struct family {
    struct family_totals {
        double time, size, count;
    } own, usual;
    double lost; /* at the shapes that both ranks ran */
    bool is_copy, has_own_shapes;
};

struct families {
    struct tr_pool keys;
    TR_VEC(struct family) all; /* by id in `keys`, less 1 */
};

/* NULL when memory ran out. */
static struct family *add_to_family(struct families *families, const struct tr_kernel_runs *runs,
                                    bool is_own) {
    uint32_t id = tr_pool_intern_key(&families->keys, &runs->family, sizeof runs->family);
    if (!id || (id > families->all.count &&
                !TR_PUSH(&families->all, (struct family){.is_copy = runs->is_copy})))
        return NULL;
    struct family *family = &families->all.items[id - 1];
    struct family_totals *totals = is_own ? &family->own : &family->usual;
    totals->time += (double)runs->time;
    totals->size += runs->size * runs->count;
    totals->count += runs->count;
    return family;
}

/* Where shapes vary, few are the same on two ranks. Then time is lost if it is more than the calls
 * and the sizes can explain. */
static double lost_by(const struct family *family) {
    const struct family_totals *own = &family->own, *usual = &family->usual;
    if (!family->has_own_shapes || usual->size == 0 || !isfinite(own->size + usual->size))
        return family->lost;
    double growth = fmax(fmax(own->size / usual->size, own->count / usual->count), 1);
    return fmax(family->lost, own->time - growth * usual->time);
}

bool tr_compare_kernel_runs(const struct tr_rank_profile *own, const struct tr_rank_profile *usual,
                            struct tr_slowdown *slowdown) {
    struct tr_postings places = {0};
    struct families families = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < usual->kernels.count; i++)
        done = tr_post(&places, key_text(&usual->kernels.items[i]), i) &&
               add_to_family(&families, &usual->kernels.items[i], false);
    double all = 0, shaped = 0, common = 0, lost_without_shapes = 0, lost = 0, in_copies = 0;
    for (size_t i = 0; done && i < own->kernels.count; i++) {
        const struct tr_kernel_runs *runs = &own->kernels.items[i];
        tr_indexes same = tr_posted(&places, key_text(runs));
        struct family *family = add_to_family(&families, runs, true);
        done = family != NULL;
        all += (double)runs->time;
        shaped += runs->has_shapes ? (double)runs->time : 0;
        common += same.count ? (double)runs->time : 0;
        if (!family || runs->depends_on_data)
            continue;
        const struct tr_kernel_runs *other =
            same.count ? &usual->kernels.items[same.items[0]] : NULL;
        family->has_own_shapes |= !other && runs->has_shapes;
        if (other)
            *(runs->has_shapes ? &family->lost : &lost_without_shapes) +=
                (double)runs->time - (double)other->time / other->count * runs->count;
    }
    for (size_t i = 0; i < families.all.count; i++) {
        lost += lost_by(&families.all.items[i]);
        in_copies += families.all.items[i].is_copy ? lost_by(&families.all.items[i]) : 0;
    }
    lost += common >= LEAST_SHARE_IN_COMMON * all ? lost_without_shapes : 0;
    *slowdown = all == 0 ? (struct tr_slowdown){0, 0, 0}
                         : (struct tr_slowdown){lost / all, in_copies / all, shaped / all};
    tr_postings_free(&places);
    tr_pool_free(&families.keys);
    free(families.all.items);
    return done;
}
