/* Rules that find traffic or work that a kernel does not need. */
#include "rules.h"

enum {
    EXCESS_PERCENT = 20,
    PRIVATE_PERCENT = 10
};

static bool is_gemm(struct tr_kernel_case of) {
    return of.kernel->expected.cost.rows > 0;
}

/* Figures: the bytes moved and the bytes expected. The caveat is that the matrix pipe is full, so
 * the extra bytes cost little time. */
static struct tr_kernel_finding on_traffic(struct tr_kernel_case of,
                                           enum tr_kernel_finding_code code,
                                           enum tr_kernel_lever lever, unsigned watched,
                                           double expected) {
    double bytes = of.values[watched];
    if (tr_ratio(bytes, expected) > of.thresholds->amplification)
        return (struct tr_kernel_finding){code, lever, watched, .amounts = {bytes, expected},
                                          .has_caveat = of.kernel->fired == TR_RULE_MATRIX_PIPE};
    return TR_NOTHING_FOUND;
}

struct tr_kernel_finding tr_rule_read_amplification(struct tr_kernel_case of) {
    return on_traffic(of, TR_KF_READ_AMPLIFICATION,
                      is_gemm(of) ? TR_KL_LARGER_TILES : TR_KL_READ_CONTIGUOUSLY,
                      TR_Q_LEVEL_READ + TR_DRAM, of.kernel->expected.read);
}

struct tr_kernel_finding tr_rule_write_amplification(struct tr_kernel_case of) {
    return on_traffic(of, TR_KF_WRITE_AMPLIFICATION, TR_KL_WRITE_WHOLE_LINES,
                      TR_Q_LEVEL_WRITTEN + TR_DRAM, of.kernel->expected.written);
}

/* Only where reads and writes cannot be told apart. */
struct tr_kernel_finding tr_rule_amplification(struct tr_kernel_case of) {
    if (tr_known(of.kernel->expected.read) && tr_known(of.values[TR_Q_LEVEL_READ + TR_DRAM]))
        return TR_NOTHING_FOUND;
    return on_traffic(of, TR_KF_AMPLIFICATION, TR_KL_ACCESS_CONTIGUOUSLY,
                      TR_Q_LEVEL_BYTES + TR_DRAM, of.kernel->expected.cost.bytes);
}

/* A GEMM rereads its operands by design. */
struct tr_kernel_finding tr_rule_cache_amplification(struct tr_kernel_case of) {
    if (is_gemm(of))
        return TR_NOTHING_FOUND;
    return on_traffic(of, TR_KF_CACHE_AMPLIFICATION, TR_KL_KEEP_DATA_CLOSE,
                      TR_Q_LEVEL_READ + TR_SHARED_CACHE, of.kernel->expected.read);
}

/* Figures: the share of the sectors that is excess, their number, and that of all sectors. The
 * caveat is that another unit is the roof. */
struct tr_kernel_finding tr_rule_uncoalesced(struct tr_kernel_case of) {
    double excess = of.values[TR_Q_EXCESS_SECTORS], all = of.values[TR_Q_SECTORS],
           share = 100 * tr_ratio(excess, all);
    if (share >= EXCESS_PERCENT)
        return (struct tr_kernel_finding){TR_KF_UNCOALESCED,
                                          TR_KL_COALESCE,
                                          TR_Q_EXCESS_SECTORS,
                                          .percents = {share},
                                          .amounts = {excess, all},
                                          .has_caveat = of.kernel->fired == TR_RULE_MATRIX_PIPE ||
                                                        of.kernel->fired == TR_RULE_COMPUTE};
    return TR_NOTHING_FOUND;
}

/* NVIDIA's private memory holds both spills and arrays. Figures: its share of L1's sectors, and the
 * requests that spills make. */
struct tr_kernel_finding tr_rule_private_traffic(struct tr_kernel_case of) {
    double share = of.values[TR_Q_PRIVATE_SHARE], requests = of.values[TR_Q_SPILL_REQUESTS];
    if (requests > 0)
        return (struct tr_kernel_finding){TR_KF_SPILL_REQUESTS, TR_KL_SMALLER_TILE,
                                          TR_Q_SPILL_REQUESTS, .percents = {0, share},
                                          .amounts = {requests}};
    if (share >= PRIVATE_PERCENT)
        return (struct tr_kernel_finding){TR_KF_PRIVATE_TRAFFIC, TR_KL_NO_PRIVATE_ARRAYS,
                                          TR_Q_PRIVATE_SHARE, .percents = {share}};
    return TR_NOTHING_FOUND;
}

/* Figure: the bytes of each thread. */
struct tr_kernel_finding tr_rule_spill(struct tr_kernel_case of) {
    double bytes = of.values[TR_Q_SPILL];
    if (bytes > 0)
        return (struct tr_kernel_finding){TR_KF_SPILL, TR_KL_FEWER_REGISTERS, TR_Q_SPILL,
                                          .amounts = {bytes}};
    return TR_NOTHING_FOUND;
}

/* AMD's scratch memory holds both spills and private arrays. Figure: the bytes of each work-item.
 */
struct tr_kernel_finding tr_rule_scratch(struct tr_kernel_case of) {
    double bytes = of.values[TR_Q_PRIVATE_MEMORY];
    if (of.kernel->kernel->vendor == TR_AMD && bytes > 0)
        return (struct tr_kernel_finding){TR_KF_SCRATCH, TR_KL_NO_PRIVATE_ARRAYS,
                                          TR_Q_PRIVATE_MEMORY, .amounts = {bytes}};
    return TR_NOTHING_FOUND;
}

/* Figure: how much of the tiles the result fills. */
struct tr_kernel_finding tr_rule_tile_waste(struct tr_kernel_case of) {
    double filled = of.values[TR_Q_TILE_EFFICIENCY];
    if (filled < of.thresholds->at_roof)
        return (struct tr_kernel_finding){TR_KF_TILE_WASTE, TR_KL_DIVIDING_TILE, TR_Q_TIME,
                                          .percents = {filled}};
    return TR_NOTHING_FOUND;
}

/* Figures: how much of the waves the tiles fill, and the numbers of tiles and cores. */
struct tr_kernel_finding tr_rule_wave_waste(struct tr_kernel_case of) {
    double filled = of.values[TR_Q_WAVE_EFFICIENCY];
    if (filled < of.thresholds->at_roof)
        return (struct tr_kernel_finding){
            TR_KF_WAVE_WASTE, TR_KL_FILL_WAVES, TR_Q_TIME, .percents = {filled},
            .amounts = {of.values[TR_Q_TILES], of.values[TR_Q_CORES]}};
    return TR_NOTHING_FOUND;
}
