/* A row is `OPS | FAMILY | ITEM; ITEM; ...`. */
#include "../lines.h"
#include "arithmetic.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_OPS = 4096,
    LARGEST_FILE = 1 << 20
};

static const char built_in[] = {
#include "built_in.txt.inc"
};

/* Each list has settings and flags. */
static const struct {
    const char *name, *needs, *takes;
} formulas[TR_FORMULAS] = {
    [TR_BY_ARITHMETIC] = {"arithmetic", "bytes", "flops x matrix"},
    [TR_NO_FORMULA] = {"none", "", ""},
    [TR_BY_GEMM] = {"gemm", "x weight", "bias transposed quantized fp4 keeps_type sizes_listed"},
    [TR_BY_CONVOLUTION] = {"convolution", "stride padding dilation", "output_padding transposed"},
    [TR_BY_CONVOLUTION_BACKWARD] = {"convolution_backward", "", ""},
    [TR_BY_ATTENTION] = {"attention", "x causal", "heads_first mask_from_top backward"},
    [TR_BY_PAGED_ATTENTION] =
        {"paged_attention", "x kv_heads kv_size",
         "out qk_width v_width causal window requests longest_q longest_k keys "
         "decodes latent backward"},
    [TR_BY_EXPERTS] = {"experts", "x weight top_k", "down out"},
    [TR_BY_HIDDEN_EXPERTS] = {"hidden_experts", "", ""},
    [TR_BY_POINTWISE] = {"pointwise", "inputs", "gives_bool"},
    [TR_BY_REDUCTION] = {"reduction", "", "gives_bool"},
    [TR_BY_COPY] = {"copy", "", "x"},
    [TR_BY_INDUCTOR] = {"inductor", "counts", ""},
    [TR_BY_INDUCTOR_GEMM] = {"inductor_gemm", "", ""},
};

/* These three are in the order of their enums. */
static const char settings[] =
    "flops bytes x weight down bias out stride padding dilation output_padding inputs counts top_k "
    "causal window requests longest_q longest_k keys kv_heads kv_size qk_width v_width";
static const char flags[] = "matrix transposed quantized fp4 keeps_type sizes_listed heads_first "
                            "mask_from_top backward decodes latent gives_bool may_wrap";
static const char bases[] = "exact estimate at_most at_least";

/* -1 if it is none of the words. */
static int place_among(struct tr_str word, const char *words) {
    struct tr_str rest = tr_str_of(words);
    for (int place = 0; rest.size; place++) {
        struct tr_str known = tr_str_take(&rest, ' ');
        if (known.size == word.size && tr_str_contains_nocase(known, word))
            return place;
    }
    return -1;
}

static const char *keep(struct tr_op_models *models, struct tr_str text) {
    return tr_pool_text(&models->texts, tr_pool_intern(&models->texts, text)).data;
}

static bool read_item(struct tr_str item, struct tr_op_model *row, struct tr_op_models *models,
                      struct tr_error *error) {
    bool has_value = tr_str_find(item, "=") != NULL;
    struct tr_str key = tr_str_trim(tr_str_take(&item, '='));
    const char *needs = formulas[row->formula].needs, *takes = formulas[row->formula].takes;
    int basis = place_among(key, bases), flag = place_among(key, flags),
        setting = place_among(key, settings);
    if (basis >= 0) {
        row->basis = (enum tr_basis)basis;
        row->assumes = tr_str_trim(item).size ? keep(models, tr_str_trim(item)) : NULL;
        return row->assumes || !basis ||
               tr_fail(error, TR_DAMAGED, "say what is assumed, as in '%.*s = routing is uniform'",
                       TR_STR_ARGS(key));
    }
    if (place_among(key, needs) < 0 && place_among(key, takes) < 0 &&
        !tr_str_is_nocase(key, "may_wrap"))
        return tr_fail(error, TR_DAMAGED, "'%.*s' is no formula, and no setting of %s (%s%s%s)",
                       TR_STR_ARGS(key), formulas[row->formula].name, needs,
                       *needs && *takes ? " " : "", *needs || *takes ? takes : "it has none");
    if (flag >= 0) {
        row->flags |= 1u << flag;
        return !has_value || tr_fail(error, TR_DAMAGED, "'%.*s' takes no value", TR_STR_ARGS(key));
    }
    if (row->settings[setting].count)
        return tr_fail(error, TR_DAMAGED, "'%.*s' is set twice", TR_STR_ARGS(key));
    row->settings[setting].first = (uint32_t)models->terms.count;
    bool done = has_value ? tr_parse_arithmetic(item, models, error)
                          : tr_fail(error, TR_DAMAGED, "'%.*s' needs a value", TR_STR_ARGS(key));
    row->settings[setting].count = (uint32_t)models->terms.count - row->settings[setting].first;
    return done;
}

static bool read_items(struct tr_str items, struct tr_op_model *row, struct tr_op_models *models,
                       struct tr_error *error) {
    struct tr_str rest = items, first = tr_str_trim(tr_str_take(&rest, ';'));
    for (enum tr_formula_id formula = 0; formula < TR_FORMULAS; formula++) {
        if (tr_str_is_nocase(first, formulas[formula].name)) {
            row->formula = formula;
            items = rest;
        }
    }
    while (items.size) {
        struct tr_str item = tr_str_trim(tr_str_take(&items, ';'));
        if (item.size && !read_item(item, row, models, error))
            return false;
    }
    for (struct tr_str needs = tr_str_of(formulas[row->formula].needs); needs.size;) {
        struct tr_str key = tr_str_take(&needs, ' ');
        if (!row->settings[place_among(key, settings)].count)
            return tr_fail(error, TR_DAMAGED, "'%.*s = ...' is missing", TR_STR_ARGS(key));
    }
    return true;
}

static bool read_ops(struct tr_str ops, struct tr_op_models *models, struct tr_error *error) {
    for (const char *at = ops.data, *end = at + ops.size, *word = at; at <= end; at++) {
        if (at < end && *at != ' ' && *at != '\t' && *at != ',')
            continue;
        struct tr_str name = tr_str_between(word, at);
        bool is_pattern = tr_str_find(name, "*") || tr_str_find(name, "?");
        word = at + 1;
        struct tr_modelled_op op = {
            tr_pool_intern(&models->texts, is_pattern ? name : tr_modelled_name(name)),
            (uint32_t)models->rows.count, is_pattern};
        if (name.size && !TR_PUSH(&models->ops, op))
            return tr_out_of_memory(error);
    }
    return true;
}

static bool read_row(struct tr_str line, bool is_built_in, struct tr_op_models *models,
                     struct tr_error *error) {
    line = tr_str_trim(tr_str_take(&line, '#'));
    if (!line.size)
        return true;
    struct tr_str ops = tr_str_trim(tr_str_take(&line, '|')),
                  family = tr_str_trim(tr_str_take(&line, '|'));
    if (!ops.size || !family.size || !line.size)
        return tr_fail(error, TR_DAMAGED, "a row is like 'my::op | norm | bytes = tensors'");
    struct tr_op_model row = {.family = keep(models, family), .is_built_in = is_built_in};
    return read_items(line, &row, models, error) && read_ops(ops, models, error) &&
           ((TR_PUSH(&models->rows, row) && !models->texts.failed) || tr_out_of_memory(error)) &&
           (is_built_in || models->ops.count <= MOST_OPS ||
            tr_fail(error, TR_LIMIT, "more than the limit of %d ops", MOST_OPS));
}

static bool read_file(const char *path, struct tr_op_models *models, struct tr_error *error) {
    struct tr_source source;
    struct tr_line_reader reader;
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, path);
    tr_lines_open(&reader, &source);
    while (!error->code && tr_next_line(&reader)) {
        char place[32];
        if (reader.offset + reader.line.size > LARGEST_FILE) {
            tr_fail(error, TR_LIMIT, "longer than the limit of %d bytes", LARGEST_FILE);
        } else if (!read_row(reader.line, false, models, error)) {
            (void)snprintf(place, sizeof place, "line %" PRIu64, reader.number);
            tr_error_name_file(error, place);
        }
    }
    if (reader.window.fault.code)
        tr_fail(error, reader.window.fault.code, "%s", reader.window.fault.message);
    tr_lines_close(&reader);
    tr_source_close(&source);
    return !error->code || tr_error_name_file(error, path);
}

bool tr_read_op_models(const char *path, struct tr_op_models *models, struct tr_error *error) {
    bool done = !path || read_file(path, models, error);
    for (struct tr_str rest = {built_in, sizeof built_in}; done && rest.size;)
        done = read_row(tr_str_take(&rest, '\n'), true, models, error);
    return done;
}
