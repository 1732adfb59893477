#include "tracer/analysis/comm_names.h"

#define DISPATCH                                                                                   \
    { TR_COLLECTIVE, .kind = TR_ALL_TO_ALL, .group = "expert dispatch" }
#define COMBINE                                                                                    \
    { TR_COLLECTIVE, .kind = TR_ALL_TO_ALL, .group = "expert combine" }
#define DEEP_EP "deep_ep", "dpsk::ep::internode", "dpsk::ep::intranode"
#define ALL_REDUCE "allreduce", "all_reduce", "all-reduce"
#define ALL_GATHER "allgather", "all_gather", "all-gather"
#define REDUCE_SCATTER "reducescatter", "reduce_scatter", "reduce-scatter"
#define ALL_TO_ALL "alltoall", "all_to_all", "all-to-all"

/* A row fits a name that has one of its words, and one of those after each "&". Case is ignored,
 * but they must start a word, so `small_gather` is no all-gather. The first row with a role gives
 * the role, and the first with a kind or a side gives the rest. */
static const struct {
    const char *words[19]; /* and a NULL */
    struct tr_comm_name meaning;
} rows[] = {
    /* Inductor names a kernel after the ops around it. FSDP copies before and after a gather. */
    {{"triton_poi_", "triton_red_", "triton_per_", "triton_tem_", "triton_for_", "fake_quant",
      "all_gather_copy", "get_dispatch_layout"},
     {.role = TR_LOCAL}},
    {{"gemm", "matmul", "scaled_mm", "&", ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL,
      "nvshmem", "rocshmem"},
     {.role = TR_FUSED_GEMM}},

    /* DeepEP. Its ranks wait for each other in a kernel that comes before the tokens move. */
    {{DEEP_EP, "&", "epilogue", "prologue", "clean_", "mask_buffer"}, {.role = TR_COMM_PART}},
    {{DEEP_EP, "hybrid_ep::", "&", "notify", "barrier", "device_sync"},
     {TR_COLLECTIVE, .kind = TR_BARRIER}},
    {{DEEP_EP, "hybrid_ep::", "&", "combine"}, COMBINE},
    {{DEEP_EP, "hybrid_ep::", "&", "dispatch"}, DISPATCH},
    /* MORI */
    {{"epcombineintranode", "epcombineinternode", "epcombinelowlatencyasyncrecvtransfer"}, COMBINE},
    {{"epdispatchintranode", "epdispatchinternode", "epdispatchlowlatencyasyncrecvtransfer"},
     DISPATCH},
    {{"epcombinesyncbarrier"}, {TR_COLLECTIVE, .kind = TR_BARRIER}},
    /* TensorRT-LLM and FlashInfer */
    {{"moea2acombine"}, COMBINE},
    {{"moea2adispatch"}, DISPATCH},
    /* pplx's names are plain, so their arguments count too. The last flag is for receiving. */
    {{"dispatchkernel<", "combinekernel<", "&", "std::byte", "&", "false>("},
     {.role = TR_COMM_PART}},
    {{"combinekernel<", "&", "std::byte"}, COMBINE},
    {{"dispatchkernel<", "&", "std::byte"}, DISPATCH},
    {{"a2a_combine_recv"}, COMBINE},
    {{"a2a_dispatch_recv"}, DISPATCH},
    {{DEEP_EP, "epdispatch", "epcombine", "moea2a", "a2a_dispatch_send", "a2a_combine_send"},
     {.role = TR_COMM_PART}},

    /* Transformer Engine's userbuffers */
    {{"userbuffers_fp16_sum", "&", "rs<", "rs_"}, {TR_COLLECTIVE, .kind = TR_REDUCE_SCATTER}},
    {{"userbuffers_fp16_sum", "&", "ag<", "ag_"}, {TR_COLLECTIVE, .kind = TR_ALL_GATHER}},
    {{"userbuffers_fp16_sum"}, {TR_COLLECTIVE, .kind = TR_ALL_REDUCE}},
    {{"kuserbuffers_"}, {.role = TR_COMM_PART}},

    /* NVSHMEM, rocSHMEM and PyTorch's symmetric memory */
    {{"barrier_on_stream_kernel", "sync_on_stream_kernel", "rocshmem_barrier"},
     {TR_COLLECTIVE, .kind = TR_BARRIER}},
    {{"fcollect_on_stream_kernel"}, {TR_COLLECTIVE, .kind = TR_ALL_GATHER}},
    {{"rdxn_on_stream_kernel"}, {TR_COLLECTIVE, .kind = TR_ALL_REDUCE}},
    {{"broadcast_on_stream_kernel", "rocshmem_broadcast"}, {TR_COLLECTIVE, .kind = TR_BROADCAST}},
    {{"c10d", "&", "put_signal", "wait_signal", "checkfornan"}, {.role = TR_COMM_PART}},

    /* Any library's, and the custom all-reduces of vLLM, SGLang, AITER and TensorRT-LLM */
    {{ALL_REDUCE, "cross_device_reduce", "quickreduce"}, {TR_COLLECTIVE, .kind = TR_ALL_REDUCE}},
    {{ALL_GATHER}, {TR_COLLECTIVE, .kind = TR_ALL_GATHER}},
    {{REDUCE_SCATTER}, {TR_COLLECTIVE, .kind = TR_REDUCE_SCATTER}},
    {{ALL_TO_ALL}, {TR_COLLECTIVE, .kind = TR_ALL_TO_ALL}},
    {{"collective-permute"}, {TR_COLLECTIVE, .side = TR_EITHER_SIDE}},
    {{"nccl", "pynccl", "rccl", "xccl", "hccl", "hcom_", "msccl", "gloo:", "c10d",
      "record_param_comms"},
     {.role = TR_COLLECTIVE}},
    {{"nvshmem", "rocshmem"}, {.role = TR_COMM_PART}},

    /* Words that compute kernels have too */
    {{"barrier"}, {.kind = TR_BARRIER}},
    {{"broadcast"}, {.kind = TR_BROADCAST}},
    {{"sendrecv", "send_recv"}, {.side = TR_EITHER_SIDE}},
    {{"send", "isend"}, {.kind = TR_SEND_RECV, .side = TR_SENDS}},
    {{"recv", "irecv", "receive"}, {.kind = TR_SEND_RECV, .side = TR_RECEIVES}},
    {{"reduce"}, {.kind = TR_REDUCE}},
    {{"gather"}, {.kind = TR_GATHER}},
    {{"scatter"}, {.kind = TR_SCATTER}},
};

enum {
    OPENING = 3, /* no word of the table is shorter */
    OPENINGS = 512,
    MOST_WORDS = UINT8_MAX /* of a name; the rest are template arguments */
};

/* Names are long and the table's words many, so a name's words are chained by how they open. They
 * are numbered from 1. */
struct indexed_name {
    const char *end, *words[MOST_WORDS + 1];
    uint8_t last_by_opening[OPENINGS], previous[MOST_WORDS + 1];
};

static size_t opening_of(const char *word) {
    return (size_t)((word[0] & 31) * 961 + (word[1] & 31) * 31 + (word[2] & 31)) % OPENINGS;
}

static unsigned is_capital(char byte) {
    return (unsigned char)(byte - 'A') < 26;
}

/* Words start as in "all_reduce", "oneShot" and "NCCLKernel". It has no branch, so that a loop over
 * it is vectorized. */
static bool starts_word(const char *at) {
    return (is_capital((char)(at[0] & ~32)) & !is_capital((char)(at[-1] & ~32))) |
           (is_capital(at[0]) & !(is_capital(at[-1]) & is_capital(at[1])));
}

static void index_name(struct indexed_name *name, struct tr_str text) {
    size_t count = 0, places = text.size < OPENING ? 0 : text.size - OPENING + 1;
    name->end = text.data + text.size;
    if (places && tr_is_letter(text.data[0]))
        name->words[++count] = text.data;
    for (size_t first = 1; first < places && count < MOST_WORDS; first += 64) {
        uint8_t starts[64] = {0};
        for (size_t i = 0, size = TR_MIN(places - first, sizeof starts); i < size; i++)
            starts[i] = starts_word(text.data + first + i);
        uint64_t bits = 0;
        for (size_t i = 0; i < sizeof starts; i += 8) {
            uint64_t eight;
            memcpy(&eight, starts + i, sizeof eight);
            bits |= eight * 0x0102040810204080U >> 56 << i; /* a bit for each byte */
        }
        for (; bits && count < MOST_WORDS; bits &= bits - 1)
            name->words[++count] = text.data + first + __builtin_ctzll(bits);
    }
    memset(name->last_by_opening, 0, sizeof name->last_by_opening);
    for (size_t i = 1; i <= count; i++) {
        uint8_t *last = &name->last_by_opening[opening_of(name->words[i])];
        name->previous[i] = *last;
        *last = (uint8_t)i;
    }
}

static bool has_word(const struct indexed_name *name, const char *word) {
    for (uint8_t i = name->last_by_opening[opening_of(word)]; i; i = name->previous[i]) {
        if (tr_str_starts_with_nocase(tr_str_between(name->words[i], name->end), word))
            return true;
    }
    return false;
}

static bool fits(const struct indexed_name *name, const char *const *words) {
    bool found = false;
    for (; *words; words++) {
        if (**words == '&' && !found)
            return false;
        found = **words != '&' && (found || has_word(name, *words));
    }
    return found;
}

static enum tr_comm_role role_of(const struct indexed_name *name) {
    for (size_t i = 0; i < TR_COUNT(rows); i++) {
        if (rows[i].meaning.role && fits(name, rows[i].words))
            return rows[i].meaning.role;
    }
    return TR_LOCAL;
}

enum tr_comm_role tr_comm_role_of(struct tr_str name) {
    /* These are most names, and the longest. */
    if (tr_str_starts_with(name, "aten::") || tr_str_starts_with(name, "void at::native::"))
        return TR_LOCAL;
    struct indexed_name indexed;
    index_name(&indexed, name);
    return role_of(&indexed);
}

struct tr_comm_name tr_read_comm_name(struct tr_str name) {
    struct indexed_name indexed;
    struct tr_comm_name read = {0};
    index_name(&indexed, name);
    for (size_t i = 0; !read.kind && !read.side && i < TR_COUNT(rows); i++) {
        if ((rows[i].meaning.kind || rows[i].meaning.side) && fits(&indexed, rows[i].words))
            read = rows[i].meaning;
    }
    read.role = role_of(&indexed);
    return read;
}
