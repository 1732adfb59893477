/* What oneDNN's verbose log records. Texts are ids in the strings of the counters that hold it. */
#ifndef TRACER_MODEL_PRIMITIVES_H
#define TRACER_MODEL_PRIMITIVES_H

#include "tracer/base/pool.h"

/* The fields of a line, in their order. */
enum tr_primitive_field {
    TR_PRIMITIVE_ENGINE,
    TR_PRIMITIVE_KIND,
    TR_PRIMITIVE_IMPLEMENTATION,
    TR_PRIMITIVE_PROPAGATION,
    TR_PRIMITIVE_TENSORS,
    TR_PRIMITIVE_ATTRIBUTES,
    TR_PRIMITIVE_AUXILIARY,
    TR_PRIMITIVE_PROBLEM,
    TR_PRIMITIVE_FIELDS
};

struct tr_primitive {
    uint32_t fields[TR_PRIMITIVE_FIELDS];
};

struct tr_primitive_run {
    int64_t start, duration; /* ns; the start is since 1970, or 0 if it is not logged */
    uint32_t primitive;      /* an id in `primitives` */
    uint32_t op, op_dims;    /* that ran it, once a trace tells */
};

/* A zeroed log is empty. */
struct tr_primitive_log {
    struct tr_pool primitives;
    TR_VEC(struct tr_primitive_run) runs;
};

static inline struct tr_primitive tr_logged_primitive(const struct tr_primitive_log *log,
                                                      uint32_t id) {
    struct tr_primitive primitive;
    memcpy(&primitive, tr_pool_text(&log->primitives, id).data, sizeof primitive);
    return primitive;
}

/* One of a primitive's tensors. What is not logged is empty. */
struct tr_logged_tensor {
    struct tr_str role, type, layout, strides, flags;
    bool is_chosen; /* the caller left its layout to oneDNN */
};

/* Takes the next off the field of tensors. False at its end. */
bool tr_take_logged_tensor(struct tr_str *field, struct tr_logged_tensor *tensor);

#endif
