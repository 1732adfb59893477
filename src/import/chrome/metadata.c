/* The members beside "traceEvents". */
#include "part.h"

#include "tracer/json/cursor.h"

/* Keeps `*number` unless the value is one. Tools that save a trace again may write 8.0 for 8. */
static bool take_number(const char *value, int64_t most, int64_t *number) {
    const char *digits = value ? value + (*value == '"') : "";
    int64_t found;
    if (!tr_parse_decimal((struct tr_str){digits, strspn(digits, "0123456789+-.eE")}, 0, &found) ||
        found < 0 || found > most)
        return false;
    *number = found;
    return true;
}

static int32_t small_number(const char *value, int64_t otherwise) {
    take_number(value, INT32_MAX, &otherwise);
    return (int32_t)otherwise;
}

static void read_device(struct tr_part *part, struct tr_lexer *lexer, const char *properties) {
    enum {
        ID = 1,
        NAME,
        MAJOR,
        MINOR,
        SMS,
        COMPUTE_UNITS,
        MEMORY,
        PID,
        PATHS
    };
    static const struct tr_json_path paths[PATHS] = {{0},
                                                     {0, "id"},
                                                     {0, "name"},
                                                     {0, "computeMajor"},
                                                     {0, "computeMinor"},
                                                     {0, "numSms"},
                                                     {0, "maxComputeUnits"},
                                                     {0, "totalGlobalMem"},
                                                     {0, "pid"}};
    struct tr_builder *builder = &part->builder;
    const char *found[PATHS];
    tr_json_pick(lexer, properties, paths, PATHS, found);
    struct tr_device device = {
        .id = small_number(found[ID], (int64_t)builder->trace.devices.count),
        .name = tr_add_text(builder, tr_json_text(lexer, found[NAME], &part->parser.decoded)),
        .major = small_number(found[MAJOR], 0),
        .minor = small_number(found[MINOR], 0),
        .units = small_number(found[SMS], small_number(found[COMPUTE_UNITS], 0))};
    take_number(found[MEMORY], TR_MAX_TIME, &device.memory);
    if (builder->trace.merged_ranks > 0) /* until the processes are known */
        device.process = (uint32_t)small_number(found[PID], 0);
    tr_add_device(builder, device);
}

static void read_rank(struct tr_part *part, struct tr_lexer *lexer, const char *info) {
    enum {
        RANK = 1,
        WORLD_SIZE,
        NCCL,
        PATHS
    };
    static const struct tr_json_path paths[PATHS] = {
        {0}, {0, "rank"}, {0, "world_size"}, {0, "nccl_version"}};
    struct tr_trace *trace = &part->builder.trace;
    const char *found[PATHS];
    tr_json_pick(lexer, info, paths, PATHS, found);
    trace->has_rank = take_number(found[RANK], INT32_MAX, &trace->rank);
    trace->world_size = small_number(found[WORLD_SIZE], 0);
    tr_add_version(&part->builder, TR_STR("nccl_version"),
                   tr_json_text(lexer, found[NCCL], &part->parser.decoded));
}

bool tr_part_keep_member(void *whole, struct tr_str key, struct tr_str value,
                         struct tr_error *error) {
    struct tr_part *part = whole;
    if (tr_str_ends_with(key, "_version") && value.size < 100 && !strchr("{[n", *value.data)) {
        bool quoted = *value.data == '"';
        struct tr_json_string text = {{value.data + quoted, value.size - 2 * (size_t)quoted},
                                      quoted};
        tr_add_version(&part->builder, key, tr_json_decode(text, &part->parser.decoded));
    }
    if (tr_str_is(key, "baseTimeNanoseconds"))
        tr_set_base_time(&part->builder, tr_json_natural(value.data));
    if (tr_str_is(key, TR_MERGED_KEY))
        part->builder.trace.merged_ranks = tr_json_natural(value.data);
    if (tr_str_is(key, TR_ID_STRIDE_KEY))
        part->id_stride = tr_json_natural(value.data);
    if (tr_str_is(key, TR_FRAMEWORK_OPS_KEY))
        part->builder.trace.traits.has_framework_ops = *value.data != 'f';
    struct tr_lexer lexer = {.simd = part->builder.options->json.simd};
    bool is_devices = tr_str_is(key, "deviceProperties");
    if ((!is_devices && !tr_str_is(key, "distributedInfo")) || !tr_json_value(&lexer, value.data))
        return true;
    if (!is_devices)
        read_rank(part, &lexer, value.data);
    for (const char *device = tr_json_first(value.data, '['); is_devices && device;
         device = tr_json_next(&lexer, device))
        read_device(part, &lexer, device);
    return !part->parser.decoded.failed || tr_out_of_memory(error);
}
