/* Files that people pass for a trace, each with the way to get a real one. */
#include "importer.h"
#include "tracer/import/aie.h"
#include "tracer/model/saved_database.h"

#define PACKED(advice)                                                                             \
    { advice, TR_UNSUPPORTED, NULL }
#define PICKLE                                                                                     \
    { "this is a Python pickle, such as a memory snapshot; " TR_HOW_TO_RECORD, TR_UNRELATED, NULL }
#define NSYS                                                                                       \
    {                                                                                              \
        "this is a report of Nsight Systems, whose format is not published; pass its export: "     \
        "nsys export --type sqlite --include-json true FILE",                                      \
            TR_UNSUPPORTED, "nsys"                                                                 \
    }

static const struct {
    size_t offset;
    const char *magic;
    struct tr_lookalike is;
} signatures[] = {
    {0, "PK\x03\x04", PACKED("this is a zip archive; unzip it and pass the trace inside")},
    {0, "PK\x05\x06", PACKED("this is an empty zip archive")},

    {0, "\3757zXZ", PACKED("this is xz-compressed; try: xz -dc FILE | tracer analyze -")},
    {0, "BZh", PACKED("this is bzip2-compressed; try: bzip2 -dc FILE | tracer analyze -")},
    {0, "\x04\x22\x4d\x18", PACKED("this is lz4-compressed; try: lz4 -dc FILE | tracer analyze -")},

    {257, "ustar", PACKED("this is a tar archive; unpack it and pass the trace inside")},
#ifndef TRACER_HAS_SQLITE
    {0,
     TR_SQLITE_MAGIC,
     {"this is a SQLite database, and this build of tracer lacks SQLite; install libsqlite3-dev "
      "and build it again",
      TR_UNSUPPORTED, "sqlite"}},
#endif
    {0, "NVIDIA Tegra Profiler Report", NSYS},
    {0,
     "version https://git-lfs",
     {"this is a Git LFS pointer, not the file itself; fetch it with: git lfs pull", TR_NOT_A_TRACE,
      NULL}},
    {0,
     "<",
     {"this is HTML or XML, perhaps the page around a download; fetch the raw file", TR_NOT_A_TRACE,
      NULL}},
    {0,
     "//.kernel",
     {"this is an assembly dump; pass it to 'tracer counters' with --asm", TR_UNRELATED, NULL}},
    {0, "\x80\x04", PICKLE},
    {0, "\x80\x05", PICKLE},
};

static const struct {
    const char *suffix;
    struct tr_lookalike is;
} suffixes[] = {
    {"l2_perf_records.json",
     {"these are swimlane records from before June 2026, which tracer does not read; capture again "
      "with a later runtime",
      TR_UNSUPPORTED, "l2_perf_records"}},
    {".nsys-rep", NSYS},
    {".qdrep", NSYS},
};

const char *tr_explain_by_name(const char *path, struct tr_error *error) {
    struct tr_str name = tr_without_packing_suffixes(tr_str_of(path));
    bool is_refusal = error->code == TR_NOT_A_TRACE || error->code == TR_UNRELATED ||
                      error->code == TR_UNSUPPORTED;
    for (size_t i = 0; is_refusal && i < TR_COUNT(suffixes); i++) {
        if (tr_str_ends_with(name, suffixes[i].suffix)) {
            error->code = TR_OK;
            tr_fail(error, suffixes[i].is.code, "%s", suffixes[i].is.advice);
            return suffixes[i].is.format;
        }
    }
    return NULL;
}

struct tr_str tr_head_text(struct tr_str head) {
    if (tr_str_starts_with(head, "\xef\xbb\xbf"))
        head = tr_str_after(head, 3);
    while (head.size && tr_json_is_space(head.data[0]))
        head = tr_str_after(head, 1);
    return head;
}

bool tr_opens_json(struct tr_str head) {
    head = tr_head_text(head);
    if (!tr_str_starts_with(head, "{") && !tr_str_starts_with(head, "["))
        return false;
    head = tr_head_text(tr_str_after(head, 1));
    return !head.size || head.data[0] == '"' || head.data[0] == '{';
}

/* Protobuf has no magic. Perfetto's and XLA's start with field 1, whose tag is a line feed. */
static bool is_protobuf(struct tr_str head) {
    if (!tr_str_starts_with(head, "\n") || tr_opens_json(head))
        return false;
    for (size_t i = 1; i < head.size && i < 256; i++) {
        if ((unsigned char)head.data[i] < ' ' && !tr_json_is_space(head.data[i]))
            return true;
    }
    return false;
}

static const char *other_json(struct tr_str head) {
    if (tr_str_find(head, "\"traceEvents\"") || tr_str_find(head, "\"schemaVersion\"") ||
        tr_str_find(head, "\"ph\""))
        return NULL;
    if (tr_str_find(head, "\"rocprofiler-sdk-tool\""))
        return NULL;
    if (tr_str_find(head, "\"schema\"") && tr_str_find(head, "\"command\""))
        return "this is a report that tracer wrote; pass the trace that it was made from";
    if (tr_str_find(head, "\"schema\"") && tr_str_find(head, "\"nodes\""))
        return "this is a PyTorch execution trace, which has no GPU times; pass the profiler "
               "trace that export_chrome_trace() wrote in the same run";
    return NULL;
}

/* A capture need not begin with a Start frame. */
static bool is_hex_words(struct tr_str head) {
    for (size_t i = 0; i < head.size; i++) {
        if (tr_hex_digit(head.data[i]) < 0 && !tr_json_is_space(head.data[i]) &&
            head.data[i] != 'x')
            return false;
    }
    return tr_head_text(head).size >= 64;
}

struct tr_lookalike tr_lookalike(struct tr_str head) {
    if (tr_is_saved_database(head))
        return (struct tr_lookalike){
            "this is a database that 'tracer query' saved, and only that command reads it",
            TR_UNRELATED, NULL};
    if (tr_opens_json(head))
        return (struct tr_lookalike){other_json(head), TR_UNRELATED, NULL};
    for (size_t i = 0; i < TR_COUNT(signatures); i++) {
        if (head.size > signatures[i].offset &&
            tr_str_starts_with(tr_str_after(head, signatures[i].offset), signatures[i].magic))
            return signatures[i].is;
    }
    if (tr_is_packed(head))
        return (struct tr_lookalike)PACKED(
            "this has more layers of gzip or zstd than tracer undoes; unpack it first");
    if (tr_looks_like_aie(head))
        return (struct tr_lookalike){
            "this is an AI Engine hardware trace; read it with: tracer aie FILE", TR_UNRELATED,
            NULL};
    if (is_hex_words(head))
        return (struct tr_lookalike){
            "these are hexadecimal words; read an AI Engine trace with: tracer aie FILE",
            TR_NOT_A_TRACE, NULL};
    if (tr_str_find(head, "[STRACE]"))
        return (struct tr_lookalike){
            "this is a host log; pass it beside swimlane records, with --host-log", TR_UNRELATED,
            NULL};
    if (is_protobuf(head) && !tr_pftrace_importer.sniff(head))
        return (struct tr_lookalike){
            "this seems to be protobuf, but neither an XPlane nor a Perfetto trace", TR_NOT_A_TRACE,
            NULL};
    return (struct tr_lookalike){0};
}
