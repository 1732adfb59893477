/* The few keys of a Hugging Face config.json that op models use. */
#include "tracer/import/op_models.h"

#include "tracer/import/side_file.h"

struct reader {
    const cJSON *top, *text; /* a multimodal model has its language model's keys one level down */
    struct tr_error *error;
};

static const cJSON *find(const struct reader *reader, const char *key) {
    const cJSON *item = cJSON_GetObjectItem(reader->text, key);
    item = item ? item : cJSON_GetObjectItem(reader->top, key);
    return cJSON_IsNull(item) ? NULL : item;
}

static double number_in(const struct reader *reader, const cJSON *item) {
    if (!item || (cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble < 1e12))
        return item ? item->valuedouble : 0;
    tr_fail(reader->error, TR_DAMAGED, "\"%s\" must be a number from 0 up", item->string);
    return 0;
}

/* Under the first of the keys that the config has. Some models give a figure for each layer. */
static double number_of(const struct reader *reader, const char *const *keys) {
    const cJSON *item = NULL;
    for (; *keys && !item; keys++)
        item = find(reader, *keys);
    if (item && cJSON_IsArray(item) && cJSON_IsNumber(item->child) &&
        item->child->valuedouble < 1e12)
        return TR_MAX(item->child->valuedouble, 0);
    return number_in(reader, item);
}

#define NUMBER(reader, ...) number_of(reader, (const char *const[]){__VA_ARGS__, NULL})

static double windowed_share(const struct reader *reader) {
    const cJSON *types = find(reader, "layer_types"), *type;
    double layers = NUMBER(reader, "num_hidden_layers"), windowed = 0, attending = 0;
    if (types && !cJSON_IsArray(types))
        tr_fail(reader->error, TR_DAMAGED, "\"layer_types\" must be a list of texts");
    cJSON_ArrayForEach(type, types) {
        const char *name = cJSON_IsString(type) ? type->valuestring : "";
        windowed += strcmp(name, "sliding_attention") == 0;
        attending += tr_str_is_among(tr_str_of(name), "sliding_attention full_attention");
    }
    if (attending > 0)
        return windowed / attending;
    if (cJSON_IsFalse(find(reader, "use_sliding_window")))
        return 0;
    double full = NUMBER(reader, "max_window_layers");
    if (full > 0 && layers > 0)
        return TR_MAX(1 - full / layers, 0);
    /* Every so many layers is a full one. Gemma 2 does not say that it alternates. */
    const char *kind = cJSON_GetStringValue(find(reader, "model_type"));
    double period = kind && strcmp(kind, "gemma2") == 0
                        ? 2
                        : cJSON_GetNumberValue(find(reader, "sliding_window_pattern"));
    return period >= 1 ? 1 - 1 / period : 1;
}

static double weight_bytes(const struct reader *reader) {
    const cJSON *quantization = find(reader, "quantization_config");
    const char *method = cJSON_GetStringValue(cJSON_GetObjectItem(quantization, "quant_method"));
    if (method && strcmp(method, "mxfp4") == 0)
        return 0.5 + 1.0 / 32;
    if (method && strcmp(method, "fp8") == 0)
        return 1;
    const cJSON *bits = cJSON_GetObjectItem(quantization, "bits");
    return cJSON_IsNull(bits) ? 0 : number_in(reader, bits) / 8;
}

bool tr_read_model_config(const char *path, struct tr_model_config *config,
                          struct tr_error *error) {
    cJSON *tree = tr_read_side_file(path, error);
    if (!tree)
        return false;
    struct reader reader = {tree, cJSON_GetObjectItem(tree, "text_config"), error};
    config->is_given = true;
    config->top_k = NUMBER(&reader, "num_experts_per_tok", "experts_per_token", "moe_topk", "moe_k",
                           "top_k_experts");
    config->expert_width = NUMBER(&reader, "moe_intermediate_size", "intermediate_size");
    config->weight_bytes = weight_bytes(&reader);
    config->latent_width = NUMBER(&reader, "kv_lora_rank");
    config->window = NUMBER(&reader, "sliding_window");
    config->windowed_share = config->window > 0 ? windowed_share(&reader) : 0;
    double experts = NUMBER(&reader, "num_local_experts", "num_experts", "n_routed_experts");
    if (experts > 0 && config->top_k > experts)
        tr_fail(error, TR_DAMAGED,
                "\"num_experts_per_tok\" (%g) is above the number of experts (%g)", config->top_k,
                experts);
    if (!find(&reader, "model_type") && !find(&reader, "hidden_size") && config->top_k <= 0 &&
        config->window <= 0 && config->latent_width <= 0)
        tr_fail(
            error, TR_DAMAGED,
            "not a Hugging Face config: it has no key such as \"model_type\" or \"hidden_size\"");
    cJSON_Delete(tree);
    return !error->code || tr_error_name_file(error, path);
}
