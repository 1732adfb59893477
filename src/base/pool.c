#include "tracer/base/pool.h"

struct tr_pool_slot {
    uint32_t hash, id;
};

static uint64_t mix(uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 product = a ^ 0x9e3779b97f4a7c15U;
    product *= b ^ 0xd6e8feb86659fd93U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

TR_ALWAYS_INLINE uint64_t load(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

TR_ALWAYS_INLINE uint64_t hash_of(struct tr_str text) {
    const char *at = text.data;
    uint64_t state = text.size * 0xff51afd7ed558ccdU, first = 0, last = 0;
    if (text.size >= 16) {
        const char *tail = at + text.size - 16;
        /* Kernel names run to kilobytes, so the products do not wait for one another. */
        for (uint64_t salt = state; at < tail; at += 16, salt += 0xc4ceb9fe1a85ec53U)
            state += mix(load(at, 8) ^ salt, load(at + 8, 8) + salt);
        first = load(tail, 8);
        last = load(tail + 8, 8);
    } else if (text.size >= 8) {
        first = load(at, 8);
        last = load(at + text.size - 8, 8);
    } else if (text.size >= 4) {
        first = load(at, 4);
        last = load(at + text.size - 4, 4);
    } else if (text.size) {
        first = load(at, 1) << 8 | load(at + text.size / 2, 1);
        last = load(at + text.size - 1, 1);
    }
    return mix(mix(first, last ^ state), state);
}

uint64_t tr_hash(struct tr_str text) {
    return hash_of(text);
}

/* Most keys are too short to be worth a call of memcmp. */
TR_ALWAYS_INLINE bool is_same(struct tr_str a, struct tr_str b) {
    if (a.size != b.size || a.size < 8 || a.size > 16)
        return tr_str_equal(a, b);
    size_t tail = a.size - 8;
    return load(a.data, 8) == load(b.data, 8) && load(a.data + tail, 8) == load(b.data + tail, 8);
}

/* The slot that holds the text, or the empty one where it belongs. */
TR_ALWAYS_INLINE struct tr_pool_slot *probe(const struct tr_pool *pool, struct tr_str text,
                                            uint32_t hash) {
    for (size_t at = hash;; at++) {
        struct tr_pool_slot *slot = &pool->slots[at & (pool->slot_count - 1)];
        if (!slot->id || (slot->hash == hash && is_same(tr_pool_text(pool, slot->id), text)))
            return slot;
    }
}

static bool grow_slots(struct tr_pool *pool) {
    size_t count = pool->slot_count ? pool->slot_count * (pool->slot_count < 4096 ? 4 : 2) : 256;
    struct tr_pool_slot *slots = count <= UINT32_MAX ? tr_array_new(count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (size_t i = 0; i < pool->slot_count; i++) {
        if (!pool->slots[i].id)
            continue;
        size_t at = pool->slots[i].hash & (count - 1);
        while (slots[at].id)
            at = (at + 1) & (count - 1);
        slots[at] = pool->slots[i];
    }
    free(pool->slots);
    pool->slots = slots;
    pool->slot_count = count;
    return true;
}

uint32_t tr_pool_intern(struct tr_pool *pool, struct tr_str text) {
    if (!text.size || pool->failed)
        return 0;
    if (TR_UNLIKELY(pool->texts.count * 2 >= pool->slot_count) && !grow_slots(pool)) {
        pool->failed = true;
        return 0;
    }
    uint32_t hash = (uint32_t)hash_of(text);
    struct tr_pool_slot *slot = probe(pool, text, hash);
    if (TR_UNLIKELY(!slot->id)) {
        struct tr_str copy = {tr_arena_copy(&pool->arena, text), text.size};
        if (copy.data && TR_PUSH(&pool->texts, copy))
            *slot = (struct tr_pool_slot){hash, (uint32_t)pool->texts.count};
        else
            pool->failed = true;
    }
    return slot->id;
}

uint32_t tr_pool_find(const struct tr_pool *pool, struct tr_str text) {
    if (!text.size)
        return 0;
    uint32_t id = pool->slot_count ? probe(pool, text, (uint32_t)hash_of(text))->id : 0;
    return id ? id : TR_NONE;
}

void tr_pool_free(struct tr_pool *pool) {
    free(pool->texts.items);
    free(pool->slots);
    tr_arena_free(&pool->arena);
    *pool = (struct tr_pool){0};
}
