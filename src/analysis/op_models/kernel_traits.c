#include "tracer/analysis/op_costs.h"

/* As in "CatArrayBatchedCopy<at::native::OpaqueType<2u>, ..." or "CatArrayBatchedCopy<float, ...".
 */
static unsigned concatenated_size(struct tr_str kernel) {
    const char *start = tr_str_find(kernel, "CatArrayBatchedCopy");
    if (!start)
        return 0;
    struct tr_str rest = tr_str_between(start, kernel.data + kernel.size);
    tr_str_take(&rest, '<');
    struct tr_str type = tr_str_take(&rest, ',');
    const struct tr_dtype *dtype = tr_dtype_named(type);
    int64_t size;
    return dtype ? dtype->bytes
           : tr_str_find(type, "OpaqueType<") && tr_str_first_number(type, &size) && size <= 16
               ? (unsigned)size
               : 0;
}

static unsigned operand_traits(struct tr_str kernel) {
    return (tr_str_contains_any_nocase(kernel, "e4m3 fp8") ? TR_HAS_FP8 : 0u) |
           (tr_str_contains_any_nocase(kernel, "e2m1 fp4") ? TR_HAS_FP4 : 0u) |
           (tr_str_contains_any_nocase(kernel, "e2m1e2m1 e2m1mxe2m1 fp4xmxfp4") ? TR_HAS_ONLY_FP4
                                                                                : 0u) |
           (tr_str_contains_any_nocase(kernel, "mxfp4 mxe2m1") ? TR_HAS_MX_SCALES : 0u) |
           (tr_str_starts_with(kernel, "bmm_") ? TR_IS_TRT_LLM : 0u);
}

unsigned tr_kernel_traits(struct tr_str kernel) {
    if (tr_str_starts_with(kernel, "Memcpy"))
        return tr_str_find(kernel, "DtoD") || tr_str_find(kernel, "D2D") ? 0 : TR_CROSSES_BUS;
    bool multiplies = tr_str_starts_with(kernel, "bmm_") || tr_str_find(kernel, "matmul") ||
                      tr_str_find(kernel, "gemm") || tr_str_find(kernel, "Gemm") ||
                      tr_str_find(kernel, "fused_moe_kernel") || tr_str_find(kernel, "marlin_moe");
    return (tr_str_find(kernel, "tf32") || tr_str_find(kernel, "tensorop_s1688gemm_") ? TR_USES_TF32
                                                                                      : 0u) |
           (tr_str_find(kernel, "Sliding") ? TR_SLIDES : 0u) |
           (multiplies ? TR_MULTIPLIES | operand_traits(kernel) : 0u) |
           concatenated_size(kernel) * TR_ONE_BYTE_ELEMENTS;
}
