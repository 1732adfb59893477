#include "tracer/analysis/categories.h"

#include "tracer/analysis/comm_names.h"

/* Communication has its own table, in comm_names.c, and comes before these.
 * The first row that fits decides. `parts` are sought anywhere in the name, in any case. `ops` are
 * whole names, after the namespace and without a trailing underscore. */
static const struct {
    enum tr_work_category category;
    const char *parts, *ops;
} rules[] = {
    /* Inductor names a pointwise kernel after all the ops that it fused, such as a convolution's
       bias. */
    {TR_ELEMENTWISE, "triton_poi_ fake_quant", ""},

    {TR_MOE, "moe topk_softmax topkgating grouped_topk fused_experts matmul_ogs _routing_", ""},
    {TR_ATTENTION,
     "attention attn fmha flash_fwd flash_bwd flashinfer::batch sdpa mha_ mla_ ::pa_ sage_fwd", ""},
    {TR_CONVOLUTION,
     "convolution conv1d conv2d conv3d _conv_ conv_transpose fprop dgrad wgrad winograd igemm_",
     ""},
    {TR_NORM,
     "norm2d layer_norm layernorm rms_norm rmsnorm batch_norm batchnorm group_norm groupnorm "
     "instance_norm "
     "bn_fw bn_bw mean_mul_pow_rsqrt",
     ""},
    {TR_GEMM, "gemm gemv matmul cijk_ nvjet scaled_mm wvsplitk splitkreduce triton_tem_ grouped_mm",
     "mm bmm addmm baddbmm addbmm addmv mv linear _int_mm _addmm_activation"},
    {TR_COPY, "memcpy memset copybuffer fillbuffer copy_kernel catarray",
     "copy _to_copy to clone contiguous cat _local_scalar_dense _foreach_copy"},
    {TR_ELEMENTWISE,
     "elementwise _foreach_ multi_tensor_apply act_and_mul silu_and_mul gelu_and_mul "
     "rotary_embedding",
     "add sub mul div neg abs pow exp log sqrt rsqrt sin cos tanh sigmoid relu gelu silu clamp "
     "clamp_min where fill threshold threshold_backward"},
};

/* The first row that fits decides. A library's kernels often have another's types as parameters,
 * so the rows that go by the start of a name come first. */
static const struct {
    const char *source, *parts;
} sources[] = {
    {"TensorRT-LLM",
     "^bmm_*_sm1 ^fmhaSm1 ^moe::dev:: ^_ZN3moe3dev ^tensorrt_llm:: ^_ZN12tensorrt_llm"},
    {"AITER", "^aiter:: ^_ZN5aiter ^fmoe_ ^f4gemm_ ^fp8gemm_ ^bf16gemm_"},
    {"vLLM", "^vllm:: ^_ZN4vllm"},
    {"SGLang", "^sglang:: ^_ZN6sglang ^sgl_hip:: ^_ZN7sgl_hip"},
    {"DeepGEMM", "^deep_gemm:: ^_ZN9deep_gemm"},
    {"FlashInfer", "^flashinfer:: ^_ZN10flashinfer"},
    {"Triton", "^_matmul_ogs_ ^_p_matmul_ogs_ ^kernel_unified_attention_"},
    {"Triton/Inductor", "triton_"},
    {"NCCL or RCCL", "nccl rccl"},
    {"cuDNN", "cudnn"},
    {"MIOpen", "miopen igemm_ naive_conv"},
    {"FlashAttention", "flash_fwd flash_bwd flash::"},
    {"cuBLAS", "cublas nvjet xmma_gemm ampere_ volta_ turing_ maxwell_ gemv2 gemvx gemvnsp"},
    {"hipBLASLt or rocBLAS", "cijk_ rocblas hipblaslt"},
    {"TensorRT-LLM", "moe::dev:: tensorrt_llm::"},
    {"CK", "ck_tile ^ck:: <ck:: _zn2ck"},
    {"vLLM", "vllm::"},
    {"DeepGEMM", "deep_gemm::"},
    {"FlashInfer", "flashinfer::"},
    {"CUTLASS", "cutlass"},
    {"oneDNN", "onednn dnnl ^gen_conv ^gemm_kernel"},
    {"native", "at::native at_cuda_detail _zn2at6native at::cuda"},
};

/* `start*part` has `part` anywhere after `start`. */
static bool opens_with(struct tr_str name, struct tr_str word) {
    struct tr_str start = tr_str_take(&word, '*');
    return name.size >= start.size && memcmp(name.data, start.data, start.size) == 0 &&
           (!word.size || tr_str_contains_nocase(tr_str_after(name, start.size), word));
}

/* A word that starts with ^ must start the name, after any "void ". */
static bool has_any(struct tr_str name, const char *words) {
    struct tr_str start =
        tr_str_after(name, tr_str_starts_with(name, "void ") ? strlen("void ") : 0);
    for (struct tr_str parts = tr_str_of(words); parts.size;) {
        struct tr_str part = tr_str_take(&parts, ' ');
        if (*part.data == '^' ? opens_with(start, tr_str_after(part, 1))
                              : tr_str_contains_nocase(name, part))
            return true;
    }
    return false;
}

const char *tr_kernel_source(struct tr_str name) {
    for (size_t i = 0; i < TR_COUNT(sources); i++) {
        if (has_any(name, sources[i].parts))
            return sources[i].source;
    }
    return NULL;
}

const char *tr_category_name(enum tr_work_category category) {
    static const char *const names[] = {[TR_GEMM] = "GEMM",
                                        [TR_ATTENTION] = "attention",
                                        [TR_MOE] = "MoE",
                                        [TR_CONVOLUTION] = "convolution",
                                        [TR_NORM] = "norm",
                                        [TR_ELEMENTWISE] = "elementwise",
                                        [TR_COMMUNICATION] = "communication",
                                        [TR_COPY] = "copy",
                                        [TR_OTHER] = "other"};
    return names[category];
}

enum tr_work_category tr_category_of_name(struct tr_str name) {
    enum tr_comm_role role = tr_comm_role_of(name);
    if (role != TR_LOCAL)
        return role == TR_FUSED_GEMM ? TR_GEMM : TR_COMMUNICATION;
    struct tr_str op = tr_str_last_part(name);
    op.size -= tr_str_ends_with(op, "_");
    for (size_t i = 0; i < TR_COUNT(rules); i++) {
        if (has_any(name, rules[i].parts) || tr_str_is_among(op, rules[i].ops))
            return rules[i].category;
    }
    return TR_OTHER;
}

/* A name's byte has its role in the low bits, and its category above them. */
enum {
    ROLES = 8
};

static enum tr_comm_role role_of(const struct tr_trace *trace, uint8_t *by_name, uint32_t name) {
    if (!(by_name[name] % ROLES))
        by_name[name] |= (uint8_t)tr_comm_role_of(tr_text(trace, name));
    return (enum tr_comm_role)(by_name[name] % ROLES);
}

/* A user's marker may say "all_reduce" around any work, and NCCL's own calls also set it up. */
static enum tr_comm_role role_of_op(const struct tr_trace *trace, uint8_t *by_name, uint32_t op) {
    uint32_t name = trace->ops.items[op].span.name;
    enum tr_comm_role role = role_of(trace, by_name, name);
    if (role == TR_LOCAL)
        return role;
    struct tr_str text = tr_text(trace, name);
    bool tells = tr_str_starts_with(text, "nccl") ? !tr_str_starts_with(text, "ncclComm")
                                                  : trace->traits.has_framework_ops;
    return tells ? role : TR_LOCAL;
}

static enum tr_work_category remembered(const struct tr_trace *trace, uint8_t *by_name,
                                        uint32_t name) {
    if (by_name[name] < ROLES)
        by_name[name] |= (uint8_t)(ROLES * tr_category_of_name(tr_text(trace, name)));
    return (enum tr_work_category)(by_name[name] / ROLES);
}

static bool is_math(enum tr_work_category category) {
    return category == TR_GEMM || category == TR_ATTENTION || category == TR_CONVOLUTION ||
           category == TR_NORM;
}

bool tr_is_copy(const struct tr_trace *trace, const struct tr_work *work) {
    return work->kind == TR_MEMCPY ||
           tr_str_starts_with(tr_text(trace, work->span.name), "__amd_rocclr_copyBuffer");
}

/* A collective also stages its data with `aten::copy_`. So a copy further down counts only if it
 * goes to another GPU. */
static bool copy_communicates(const struct tr_study *study, uint8_t *by_name,
                              const struct tr_work *copy, uint32_t op) {
    const struct tr_trace *trace = &study->trace;
    if (op == TR_NONE)
        return false;
    if (role_of_op(trace, by_name, op) >= TR_COMM_PART)
        return true;
    if (!tr_str_find(tr_text(trace, copy->span.name), "PtoP"))
        return false;
    for (size_t depth = 0; op != TR_NONE && depth < TR_MOST_COMM_ANCESTORS; depth++) {
        if (role_of_op(trace, by_name, op) != TR_LOCAL)
            return true;
        op = op < study->parents.count ? study->parents.items[op] : TR_NONE;
    }
    return false;
}

bool tr_work_communicates(const struct tr_study *study, uint8_t *by_name, uint32_t work) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_work *row = &trace->work.items[work];
    uint32_t op = study->attribution.links[work].op;
    if (tr_is_copy(trace, row))
        return row->is_collective || copy_communicates(study, by_name, row, op);
    if (row->kind != TR_KERNEL)
        return false;
    if (role_of(trace, by_name, row->span.name) >= TR_COMM_PART)
        return true;
    return (row->is_collective ||
            (op != TR_NONE && role_of_op(trace, by_name, op) >= TR_COMM_PART)) &&
           !is_math(remembered(trace, by_name, row->span.name));
}

uint32_t tr_communicating_op(const struct tr_study *study, uint32_t work) {
    const struct tr_trace *trace = &study->trace;
    uint32_t own = study->attribution.links[work].op,
             op = tr_is_copy(trace, &trace->work.items[work]) ? own : TR_NONE;
    for (size_t depth = 0; op != TR_NONE && depth < TR_MOST_COMM_ANCESTORS; depth++) {
        if (tr_comm_role_of(tr_text(trace, trace->ops.items[op].span.name)) != TR_LOCAL)
            return op;
        op = op < study->parents.count ? study->parents.items[op] : TR_NONE;
    }
    return own;
}

/* The op knows the purpose, so it comes first; but a collective is one under any op. */
enum tr_work_category tr_category_of_work(const struct tr_study *study, uint8_t *by_name,
                                          uint32_t work) {
    const struct tr_trace *trace = &study->trace;
    const struct tr_work *row = &trace->work.items[work];
    uint32_t op = study->attribution.links[work].op;
    if (tr_work_communicates(study, by_name, work))
        return TR_COMMUNICATION;
    if (row->kind != TR_KERNEL)
        return TR_COPY;
    enum tr_work_category by_op =
        op == TR_NONE ? TR_OTHER : remembered(trace, by_name, trace->ops.items[op].span.name);
    return by_op == TR_OTHER || by_op == TR_COMMUNICATION
               ? remembered(trace, by_name, row->span.name)
               : by_op;
}
