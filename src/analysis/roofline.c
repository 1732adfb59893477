#include "tracer/analysis/roofline.h"

const char *tr_basis_name(enum tr_basis basis) {
    return basis == TR_EXACT ? "exact" : basis == TR_ESTIMATE ? "estimate" : "bound";
}

enum tr_peak tr_compute_peak(const struct tr_cost *cost, unsigned traits, const double *peaks) {
    const struct tr_dtype *dtype = cost->dtype;
    bool floating = dtype && (dtype->kind == TR_FLOATING || dtype->kind == TR_COMPLEX);
    unsigned bytes = !dtype ? 0u : dtype->kind == TR_COMPLEX ? dtype->bytes / 2u : dtype->bytes;
    if (cost->is_recorded)
        return TR_BF16;
    if (floating && bytes == 8)
        return cost->on_matrix_units && peaks[TR_FP64_MATRIX] > 0 ? TR_FP64_MATRIX : TR_FP64_VECTOR;
    if (!cost->on_matrix_units)
        return TR_FP32_VECTOR;
    if (!floating)
        return bytes == 1 ? TR_INT8 : TR_PEAKS;
    if (bytes == 4 && traits & TR_USES_TF32)
        return TR_TF32;
    if (bytes == 4)
        return peaks[TR_FP32_MATRIX] > peaks[TR_FP32_VECTOR] ? TR_FP32_MATRIX : TR_FP32_VECTOR;
    if (bytes == 2)
        return strcmp(dtype->torch, "bfloat16") == 0 ? TR_BF16 : TR_FP16;
    return dtype->packing > 1 ? TR_FP4 : TR_FP8;
}

/* In seconds. */
static double computing(const struct tr_cost *cost, double tflops) {
    return tflops > 0 ? cost->flops / (tflops * 1e12) : 0;
}

static double moving(const struct tr_cost *cost, const double *peaks) {
    return cost->bytes / (peaks[TR_BANDWIDTH] * 1e9);
}

/* Until the roofline is closed, its shares hold sums of seconds. */
void tr_add_to_roofline(struct tr_roofline *roofline, struct tr_equal_calls calls,
                        const struct tr_roof *roof) {
    struct tr_cost *sum = &roofline->cost, *cost = &calls.cost;
    const char *lacks = cost->lacks ? cost->lacks : sum->lacks;
    double count = (double)calls.count;
    if (cost->model && !sum->model) {
        *sum = *cost;
        sum->flops = sum->bytes = 0;
        roofline->peak = tr_compute_peak(cost, calls.traits, roof->peaks);
    }
    sum->lacks = lacks;
    if (!cost->model)
        return;
    for (size_t i = 0; i < TR_COUNT(cost->assumptions); i++)
        tr_assume(sum, cost->basis, cost->assumptions[i]);
    if (calls.traits & TR_CROSSES_BUS && cost->flops == 0) /* the bytes cross the link once */
        cost->bytes = cost->written > 0 ? cost->written : cost->bytes / 2;
    roofline->crosses_bus |= (calls.traits & TR_CROSSES_BUS) != 0;
    roofline->calls += calls.count;
    roofline->time += calls.time;
    sum->flops += count * cost->flops;
    sum->bytes += count * cost->bytes;
    if (roof->peaks[TR_BANDWIDTH] <= 0)
        return;
    enum tr_peak peak = tr_compute_peak(cost, calls.traits, roof->peaks);
    double achievable[TR_PEAKS + 1] = {0},
                                 least = computing(cost, peak < TR_PEAKS ? roof->peaks[peak] : 0);
    for (size_t i = 0; i < TR_PEAKS; i++)
        achievable[i] = roof->achievable[i] > 0 ? roof->achievable[i] : roof->peaks[i];
    roofline->compute_share += count * least;
    roofline->share += count * TR_MAX(least, moving(cost, roof->peaks));
    roofline->achievable_share +=
        count * TR_MAX(computing(cost, achievable[peak]), moving(cost, achievable));
}

static enum tr_excuse excuse_for(const struct tr_roofline *roofline, const struct tr_roof *roof) {
    const struct tr_cost *cost = &roofline->cost;
    if (cost->basis == TR_ESTIMATE || cost->basis == TR_AT_MOST)
        return TR_WITHDRAWN;
    if (roofline->compute_share > 1)
        return (roofline->peak == TR_FP32_VECTOR || roofline->peak == TR_FP32_MATRIX) &&
                       cost->on_matrix_units && roof->peaks[TR_TF32] > 0 &&
                       computing(cost, roof->peaks[TR_TF32]) <= roofline->seconds
                   ? TR_PROBABLY_TF32
                   : TR_UNEXPLAINED;
    if (cost->bytes * (1 - 1 / roofline->share) <= roof->cache_megabytes * (1 << 20))
        return TR_FITS_CACHE;
    return roof->partitions > 1 ? TR_SHARES_MEMORY : TR_UNEXPLAINED;
}

void tr_close_roofline(struct tr_roofline *roofline, const struct tr_roof *roof) {
    struct tr_cost *cost = &roofline->cost;
    if (!roofline->calls) {
        roofline->peak = TR_PEAKS;
        return;
    }
    double seconds = (double)roofline->time / 1e9;
    cost->flops /= (double)roofline->calls;
    cost->bytes /= (double)roofline->calls;
    roofline->seconds = seconds / (double)roofline->calls;
    /* A copy to or from the host is held back by the bus, whose speed is not known. Off the matrix
     * units an op does a few FLOPs for each byte, so memory alone bounds it well. */
    bool lacks_peak =
        cost->on_matrix_units && (roofline->peak == TR_PEAKS || roof->peaks[roofline->peak] <= 0);
    if (seconds <= 0 || roofline->crosses_bus || roof->peaks[TR_BANDWIDTH] <= 0 || lacks_peak) {
        roofline->share = roofline->achievable_share = roofline->compute_share = 0;
        return;
    }
    roofline->share /= seconds;
    roofline->achievable_share /= seconds;
    roofline->compute_share /= seconds;
    roofline->bound = roofline->compute_share * roofline->seconds > moving(cost, roof->peaks)
                          ? "compute"
                          : "memory";
    roofline->excuse = roofline->share > 1 ? excuse_for(roofline, roof) : TR_UNDER_ROOF;
    if (roofline->excuse == TR_WITHDRAWN) {
        cost->model = NULL;
        *roofline = (struct tr_roofline){
            .cost = *cost, .share = roofline->share, .peak = TR_PEAKS, .excuse = TR_WITHDRAWN};
    }
}
