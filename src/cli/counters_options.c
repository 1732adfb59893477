#include "counters_options.h"

#include "request.h"
#include "tracer/json/number.h"

static bool refuse(const struct tr_command_line *line, enum tr_option_id id, const char *example,
                   struct tr_error *error) {
    return tr_fail(error, TR_USAGE, "--%s takes %s, as in %s, not '%s'", tr_options[id].name,
                   tr_options[id].value_name, example, line->values[id]);
}

static const struct tr_dtype *dtype_typed(struct tr_str typed) {
    static const struct {
        const char *spellings, *recorded;
    } types[] = {{"fp64 f64 float64 double", "double"},
                 {"fp32 f32 float32 float tf32", "float"},
                 {"fp16 f16 float16 half", "Half"},
                 {"bf16 bfloat16", "BFloat16"},
                 {"fp8 f8", "Float8_e4m3fn"},
                 {"fp4", "Float4_e2m1fn_x2"},
                 {"int8 i8", "signed char"}};
    for (size_t i = 0; i < TR_COUNT(types); i++) {
        if (tr_str_is_among_nocase(typed, types[i].spellings))
            return tr_dtype_named(tr_str_of(types[i].recorded));
    }
    return NULL;
}

/* A whole number, which may be written as 2.5e9. */
static bool parse_amount(struct tr_str text, double *amount) {
    int64_t number = 0;
    bool is_amount = text.size && tr_is_digit(*text.data) && tr_parse_decimal(text, 0, &number);
    *amount = (double)number;
    return is_amount;
}

static bool parse_sizes(struct tr_str text, double *sizes, size_t count) {
    if (tr_str_ends_with(text, "x"))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct tr_str size = tr_str_take(&text, 'x');
        if (!parse_amount(size, &sizes[i]) || sizes[i] < 1 || tr_str_find(size, "."))
            return false;
    }
    return !text.size;
}

static bool parse_type(struct tr_str typed, struct tr_expectation *stated) {
    stated->cost.dtype = dtype_typed(typed);
    stated->traits = tr_str_is_nocase(typed, "tf32") ? TR_USES_TF32 : 0;
    return stated->cost.dtype;
}

static bool parse_gemm(struct tr_str text, struct tr_expectation *stated) {
    struct tr_cost *cost = &stated->cost;
    double sizes[3];
    if (!parse_sizes(tr_str_take(&text, ':'), sizes, 3) || !parse_type(text, stated))
        return false;
    double width = (double)cost->dtype->bytes / cost->dtype->packing;
    cost->rows = sizes[0];
    cost->columns = sizes[1];
    cost->depth = sizes[2];
    cost->on_matrix_units = true;
    cost->flops = 2 * cost->rows * cost->columns * cost->depth;
    stated->read = width * (cost->rows + cost->columns) * cost->depth;
    stated->written = width * cost->rows * cost->columns;
    cost->bytes = stated->read + stated->written;
    return true;
}

static bool parse_bytes(struct tr_str text, struct tr_expectation *stated) {
    stated->read = stated->written = NAN;
    if (!tr_str_find(text, ":"))
        return parse_amount(text, &stated->cost.bytes) && stated->cost.bytes > 0;
    bool done = parse_amount(tr_str_take(&text, ':'), &stated->read) &&
                parse_amount(text, &stated->written);
    stated->cost.bytes = stated->read + stated->written;
    return done && stated->cost.bytes > 0;
}

static bool parse_flops(struct tr_str text, struct tr_expectation *stated) {
    return parse_amount(tr_str_take(&text, ':'), &stated->cost.flops) &&
           (!text.size || parse_type(text, stated));
}

static bool parse_expectation(const struct tr_command_line *line, struct tr_expectation *stated,
                              struct tr_error *error) {
    static const struct {
        enum tr_option_id id;
        bool (*parse)(struct tr_str, struct tr_expectation *);
        const char *origin, *example;
    } forms[] = {{TR_OPT_GEMM, parse_gemm, "--gemm",
                  "4096x4096x1024:bf16 (or fp64, fp32, tf32, fp16, fp8, fp4, int8)"},
                 {TR_OPT_BYTES, parse_bytes, "--bytes", "3e9 or 2e9:1e9"},
                 {TR_OPT_FLOPS, parse_flops, "--flops", "5e11 or 5e11:fp16"}};
    *stated = tr_no_expectation();
    for (size_t i = 0; i < TR_COUNT(forms); i++) {
        const char *value = line->values[forms[i].id];
        if (value && !forms[i].parse(tr_str_of(value), stated))
            return refuse(line, forms[i].id, forms[i].example, error);
        stated->origin = value && !stated->origin ? forms[i].origin : stated->origin;
    }
    return true;
}

static bool parse_tiling(const struct tr_command_line *line, struct tr_counter_options *options,
                         struct tr_error *error) {
    const char *tile = line->values[TR_OPT_TILE];
    double sizes[2] = {0};

    if (tile && !parse_sizes(tr_str_of(tile), sizes, 2))
        return refuse(line, TR_OPT_TILE, "256x128", error);
    if (tile && !line->values[TR_OPT_GEMM] && !line->values[TR_OPT_TRACE])
        return tr_fail(error, TR_USAGE, "--tile needs the GEMM's size, from --gemm or --trace");

    options->tile_rows = sizes[0];
    options->tile_columns = sizes[1];
    options->cores = line->numbers[TR_OPT_CORES];
    return true;
}

bool tr_parse_counter_options(const struct tr_command_line *line,
                              struct tr_counter_options *options, struct tr_error *error) {
    const double *numbers = line->numbers;
    *options =
        (struct tr_counter_options){.thresholds = {.at_roof = numbers[TR_OPT_AT_ROOF],
                                                   .low_occupancy = numbers[TR_OPT_LOW_OCCUPANCY],
                                                   .high_occupancy = numbers[TR_OPT_HIGH_OCCUPANCY],
                                                   .stalled = numbers[TR_OPT_STALLED],
                                                   .low_coissue = numbers[TR_OPT_LOW_COISSUE],
                                                   .amplification = numbers[TR_OPT_AMPLIFICATION]}};
    if (line->values[TR_OPT_ANNOTATE] && !line->repeated[TR_OPT_ASM].count)
        return tr_fail(error, TR_USAGE, "--annotate needs the assembly: --asm FILE|DIR");
    return parse_expectation(line, &options->stated, error) && parse_tiling(line, options, error) &&
           tr_parse_roof(line, &options->roof, error);
}
