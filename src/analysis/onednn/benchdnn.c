/* The command line of benchdnn, oneDNN's own benchmark, for a logged primitive. */
#include "tracer/analysis/primitives.h"

/* `options` are those of types and layouts. In each, a letter stands for that of a tensor:
 * s the source, S all sources, w the weights, b the bias, d the destination. An option without
 * any of its tensors is left out. Layouts are those that the caller asked for. */
static const struct driver {
    const char *kind, *name, *options;
    const char *settings; /* the keys of the auxiliary field that are options too */
    bool keeps_prefix;    /* of its algorithm's name, as in "eltwise_relu" */
    bool has_no_direction;
} drivers[] = {
    {"convolution", "conv", "dt=swd bia-dt=b stag=s wtag=w dtag=d", "alg", false, false},
    {"deconvolution", "deconv", "dt=swd bia-dt=b stag=s wtag=w dtag=d", "alg", false, false},
    {"inner_product", "ip", "dt=swd bia-dt=b stag=s wtag=w dtag=d", "", false, false},
    {"matmul", "matmul", "dt=swd bia-dt=b stag=s wtag=w dtag=d", "runtime_dims_masks", false, true},
    {"reorder", "reorder", "sdt=s ddt=d stag=s dtag=d", "runtime-dim-mask", false, true},
    {"eltwise", "eltwise", "dt=s tag=s", "alg alpha beta", true, false},
    {"pooling", "pool", "dt=sd tag=s", "alg", true, false},
    {"pooling_v2", "pool", "dt=sd tag=s", "alg", true, false},
    {"softmax", "softmax", "sdt=s ddt=d stag=s dtag=d", "alg axis", true, false},
    {"softmax_v2", "softmax", "sdt=s ddt=d stag=s dtag=d", "alg axis", true, false},
    {"batch_normalization", "bnorm", "dt=s tag=s", "flags", false, false},
    {"layer_normalization", "lnorm", "dt=sd tag=sd", "flags", false, false},
    {"group_normalization", "gnorm", "dt=sd tag=sd", "flags", false, false},
    {"binary", "binary", "sdt=S ddt=d stag=S dtag=d", "alg", false, true},
    {"sum", "sum", "sdt=S ddt=d stag=S dtag=d", "", false, true},
    {"concat", "concat", "sdt=s ddt=d stag=S dtag=d", "axis", false, true},
    {"reduction", "reduction", "sdt=s ddt=d stag=s dtag=d", "alg p eps", false, true},
    {"resampling", "resampling", "sdt=s ddt=d tag=s", "alg", false, false},
    {"prelu", "prelu", "sdt=sw stag=sw", "", false, false},
    {"shuffle", "shuffle", "dt=s tag=s", "axis group", false, false},
    {"zero_pad", "zeropad", "dt=s tag=s", "", false, true},
};

struct line {
    struct tr_buf *to, word;
    const struct driver *driver;
    struct tr_str fields[TR_PRIMITIVE_FIELDS];
    bool is_whole;
};

static void end_word(struct line *line) {
    tr_buf_shell_word(line->to, tr_buf_text(&line->word));
    line->word.count = 0;
}

static void add_option(struct line *line, struct tr_str name, struct tr_str value) {
    tr_buf_printf(&line->word, "--%.*s=%.*s", TR_STR_ARGS(name), TR_STR_ARGS(value));
    end_word(line);
}

static bool plays(const struct tr_logged_tensor *tensor, char letter) {
    const char *roles = letter == 'w'   ? "wei diff_wei"
                        : letter == 'b' ? "bia diff_bia"
                        : letter == 'd' ? "dst diff_dst"
                                        : "src data diff_src";
    return tr_str_is_among(tensor->role, roles);
}

static bool has_compensation(const struct tr_logged_tensor *tensor) {
    return tensor->flags.size && !tr_str_starts_with(tensor->flags, "f0");
}

static void add_tensor_option(struct line *line, struct tr_str option) {
    struct tr_str name = tr_str_take(&option, '=');
    struct tr_logged_tensor tensor;
    for (size_t i = 0; i < option.size; i++) {
        for (struct tr_str rest = line->fields[TR_PRIMITIVE_TENSORS];
             tr_take_logged_tensor(&rest, &tensor);) {
            if (!plays(&tensor, option.data[i]))
                continue;
            if (line->word.count)
                tr_buf_putc(&line->word, ':');
            else
                tr_buf_printf(&line->word, "--%.*s=", TR_STR_ARGS(name));
            tr_buf_append(&line->word, tr_str_ends_with(name, "dt") ? tensor.type
                                       : tensor.is_chosen || has_compensation(&tensor)
                                           ? TR_STR("any")
                                           : tensor.layout);
            if (option.data[i] != 'S')
                break;
        }
    }
    if (line->word.count)
        end_word(line);
}

/* A tensor with gaps needs --strides in place of its layout, and a reorder that adds a
 * compensation needs its mask. Neither is passed on. */
static void add_tensors(struct line *line) {
    struct tr_logged_tensor tensor;
    for (struct tr_str rest = tr_str_of(line->driver->options); rest.size;)
        add_tensor_option(line, tr_str_take(&rest, ' '));
    for (struct tr_str rest = line->fields[TR_PRIMITIVE_TENSORS];
         tr_take_logged_tensor(&rest, &tensor);) {
        const char *mask = tr_str_find(tensor.flags, "_mask");
        line->is_whole &=
            !tensor.strides.size && !(has_compensation(&tensor) && !plays(&tensor, 'w'));
        if (mask && plays(&tensor, 'b'))
            add_option(
                line, TR_STR("bia_mask"),
                tr_str_between(mask + strlen("_mask"), tensor.flags.data + tensor.flags.size));
    }
}

static void add_direction(struct line *line) {
    static const char *const directions[][2] = {{"forward_training", "FWD_D"},
                                                {"forward_inference", "FWD_I"},
                                                {"backward_data", "BWD_D"},
                                                {"backward_weights", "BWD_W"},
                                                {"backward", "BWD_DW"}};
    for (size_t i = 0; !line->driver->has_no_direction && i < TR_COUNT(directions); i++) {
        if (tr_str_is(line->fields[TR_PRIMITIVE_PROPAGATION], directions[i][0]))
            add_option(line, TR_STR("dir"), tr_str_of(directions[i][1]));
    }
}

static void add_settings(struct line *line) {
    for (struct tr_str rest = line->fields[TR_PRIMITIVE_AUXILIARY]; rest.size;) {
        struct tr_str value = tr_str_take(&rest, ' '), key = tr_str_take(&value, ':');
        if (tr_str_is(key, "alg") && !line->driver->keeps_prefix)
            tr_str_take(&value, '_');
        if (value.size && tr_str_is_among(key, line->driver->settings))
            add_option(line, key, value);
    }
}

/* "src0:0:f32+wei:1:f32" has a mask for each tensor. The log does not have a common value, and the
 * time does not depend on it. */
static void add_quantization(struct line *line, struct tr_str key, struct tr_str masks) {
    bool has_channels = tr_str_is_among(tr_str_of(line->driver->name), "conv deconv ip matmul");
    tr_buf_printf(&line->word, "--%.*s=", TR_STR_ARGS(key));
    while (masks.size) {
        struct tr_str item = tr_str_take(&masks, '+'), tensor = tr_str_take(&item, ':'),
                      mask = tr_str_take(&item, ':'), type = tr_str_take(&item, ':');
        bool is_common = !mask.size || tr_str_is(mask, "0");
        line->is_whole &=
            !item.size && (is_common || (has_channels && tr_str_is_among(mask, "1 2")));
        tr_buf_printf(&line->word, "%.*s:%s%s%.*s%s", TR_STR_ARGS(tensor),
                      is_common ? "common:1" : "per_oc", type.size ? ":" : "", TR_STR_ARGS(type),
                      masks.size ? "+" : "");
    }
    end_word(line);
}

static void add_attributes(struct line *line) {
    for (struct tr_str rest = line->fields[TR_PRIMITIVE_ATTRIBUTES]; rest.size;) {
        struct tr_str value = tr_str_take(&rest, ' '), key = tr_str_take(&value, ':');
        if (tr_str_is_among(key, "attr-scales attr-zero-points"))
            add_quantization(line, key, value);
        else if (tr_str_is_among(key, "attr-scratchpad attr-fpmath attr-acc-mode "
                                      "attr-deterministic attr-rounding-mode attr-post-ops") &&
                 !tr_str_find(value, "prelu:") && !tr_str_find(value, "dw:"))
            add_option(line, key, value);
        else
            line->is_whole &= !key.size;
    }
}

bool tr_append_benchdnn(struct tr_buf *to, const struct tr_counters *counters,
                        const struct tr_primitive *primitive) {
    struct line line = {.to = to};
    for (size_t i = 0; i < TR_PRIMITIVE_FIELDS; i++)
        line.fields[i] = tr_counter_text(counters, primitive->fields[i]);
    for (size_t i = 0; i < TR_COUNT(drivers); i++)
        line.driver =
            tr_str_is(line.fields[TR_PRIMITIVE_KIND], drivers[i].kind) ? &drivers[i] : line.driver;
    if (!line.driver)
        return false;
    struct tr_str engine = line.fields[TR_PRIMITIVE_ENGINE],
                  problem = tr_str_take(&line.fields[TR_PRIMITIVE_PROBLEM], ' ');
    bool crosses = tr_str_is_among(engine, "cpu2gpu gpu2cpu");
    line.is_whole = problem.size && !tr_str_starts_with(problem, "-");
    tr_buf_printf(to, "benchdnn --%s --mode=P --allow-enum-tags-only=0", line.driver->name);
    add_option(&line, TR_STR("engine"), crosses ? TR_STR("gpu") : engine);
    if (crosses)
        add_option(&line, TR_STR("cross-engine"), engine);
    add_direction(&line);
    add_settings(&line);
    add_tensors(&line);
    add_attributes(&line);
    tr_buf_shell_word(to, problem);
    to->failed |= line.word.failed;
    tr_buf_free(&line.word);
    return line.is_whole;
}
