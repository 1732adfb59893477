/* The ops whose arguments are not all that they read. */
#include "tracer/export/reproducer.h"

static const char attention[] = "it takes its KV cache and lengths from the server's context";
static const char experts[] = "it takes its layer and weights from the server's context";
static const char state[] = "it takes its layer and state from the server's context";
static const char group[] = "it needs the other ranks and their process group";

/* The first row that fits a name's start, and has a part of the rest, holds. */
static const struct {
    const char *start, *part, *reason;
} contexts[] = {
    {"sglang_profiler::", "",
     "it is a Python function that only a profiling server wraps as an op"},
    {"vllm::unified_", "", attention},
    {"vllm::maybe_calc_kv_scales", "", attention},
    {"vllm::", "sparse_attn_indexer", attention},
    {"sglang::unified_", "", attention},
    {"aiter::unified_attention_with_output", "", attention},
    {"vllm::moe_forward", "", experts},
    {"sglang::moe_forward", "", experts},
    {"aiter::moe_forward", "", experts},
    {"vllm::", "mamba_mixer", state},
    {"vllm::short_conv", "", state},
    {"vllm::linear_attention", "", state},
    {"vllm::kda_attention", "", state},
    {"", "::gdn_", state},
    {"c10d", "::", group},
    {"_c10d", "::", group},
    {"symm_mem::", "", group},
    {"_C_custom_ar::", "", group},
    {"", "all_reduce", group},
    {"", "allreduce", group},
    {"", "all_gather", group},
    {"", "reduce_scatter", group},
    {"", "all_to_all", group},
};

const char *tr_context_needed_by(struct tr_str op) {
    /* Inductor names a kernel after the ops that it fused, or that were near. */
    for (size_t i = 0; !tr_str_starts_with(op, "triton_") && i < TR_COUNT(contexts); i++) {
        if (tr_str_starts_with(op, contexts[i].start) &&
            (!*contexts[i].part || tr_str_find(op, contexts[i].part)))
            return contexts[i].reason;
    }
    return NULL;
}
