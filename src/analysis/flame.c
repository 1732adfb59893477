#include "tracer/analysis/flame.h"

enum {
    DEEPEST = 500
};

static uint32_t child_of(struct tr_flame *flame, uint32_t parent, uint32_t name) {
    if (parent && flame->frames.items[parent - 1].depth == DEEPEST)
        parent = flame->frames.items[parent - 1].parent;
    uint32_t key[] = {parent, name},
             frame = flame->failed ? 0 : tr_pool_intern_key(&flame->keys, key, sizeof key),
             depth = parent ? flame->frames.items[parent - 1].depth + 1 : 0;
    flame->failed |= !frame || flame->names.failed ||
                     (frame > flame->frames.count &&
                      !TR_PUSH(&flame->frames, ((struct tr_flame_frame){parent, name, depth, 0})));
    return flame->failed ? 0 : frame;
}

static uint32_t intern(struct tr_flame *flame, struct tr_str name) {
    return tr_pool_intern(&flame->names, name.size ? name : TR_STR("(unnamed)"));
}

uint32_t tr_flame_child(struct tr_flame *flame, uint32_t parent, struct tr_str name) {
    return child_of(flame, parent, intern(flame, name));
}

uint32_t tr_flame_trace_child(struct tr_flame *flame, uint32_t parent, const struct tr_trace *trace,
                              uint32_t name) {
    while (flame->trace_names.count <= name && !flame->failed)
        flame->failed = !TR_PUSH(&flame->trace_names, 0);
    if (flame->failed)
        return 0;
    uint32_t *known = &flame->trace_names.items[name];
    *known = *known ? *known : intern(flame, tr_text(trace, name));
    return child_of(flame, parent, *known);
}

void tr_flame_add_time(struct tr_flame *flame, uint32_t frame, int64_t time) {
    int64_t *self = frame ? &flame->frames.items[frame - 1].self : NULL;
    if (self)
        *self = time < 0 ? TR_MAX(*self + time, 0) : tr_capped_sum(*self, time);
}

void tr_flame_free(struct tr_flame *flame) {
    free(flame->frames.items);
    free(flame->trace_names.items);
    tr_pool_free(&flame->names);
    tr_pool_free(&flame->keys);
}
