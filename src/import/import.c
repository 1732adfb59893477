#include "importer.h"
#include "step_ranges.h"
#include "tracer/import/saved_report.h"

static const struct tr_importer *const importers[] = {
#ifdef TRACER_HAS_SQLITE
    &tr_sqlite_importer,
#endif
    &tr_xplane_importer,      &tr_pftrace_importer,  &tr_rocprof_json_importer,
    &tr_rocprof_csv_importer, &tr_swimlane_importer, &tr_unitrace_timeline_importer,
    &tr_chrome_importer};

struct tr_load_options tr_load_defaults(const struct tr_simd *simd, unsigned threads) {
    return (struct tr_load_options){.json = {.simd = simd,
                                             .threads = threads,
                                             .block_size = 256 << 10,
                                             /* It is parsed while it is in the L2 cache. */
                                             .part_size = 512 << 10,
                                             .value_limit = 64 << 20},
                                    .event_limit = 1000000000,
                                    .name_limit = 50000000,
                                    .host_invocation = -1};
}

const struct tr_importer *tr_importer_for(struct tr_str head, enum tr_likeness *likeness) {
    const struct tr_importer *best = NULL;
    *likeness = TR_UNLIKE;
    for (size_t i = 0; i < TR_COUNT(importers); i++) {
        enum tr_likeness found = importers[i]->sniff(head);
        if (found > *likeness) {
            best = importers[i];
            *likeness = found;
        }
    }
    return best;
}

/* A file with no text may be empty, unreadable, or packed data that ends before its first byte. */
static bool explain_no_text(struct tr_source *source, struct tr_error *error) {
    char byte;
    source->stream->read(source->stream, &byte, 1, error);
    return tr_fail(error, TR_NOT_A_TRACE,
                   "the file is empty; the profiler may have been killed before it wrote anything");
}

bool tr_explain_unknown(struct tr_source *source, struct tr_error *error) {
    struct tr_str head = source->head;
    struct tr_lookalike lookalike = tr_lookalike(head);
    if (!head.size)
        return explain_no_text(source, error);
    if (lookalike.advice)
        return tr_fail(error, lookalike.code, "%s", lookalike.advice);
    if (!head.data[0] && memcmp(head.data, head.data + 1, head.size - 1) == 0)
        return tr_fail(
            error, TR_NOT_A_TRACE,
            "the file starts with zero bytes only; its writing or copying did not finish");
    if (tr_str_find(head, "KERNEL_DISPATCH") && !tr_opens_json(head) && tr_opens_text(head))
        return tr_fail(error, TR_NOT_A_TRACE,
                       "a kernel trace of rocprofv3 needs the columns Kernel_Name, Start_Timestamp "
                       "and End_Timestamp, and this lacks one");
    if (tr_str_find(head, "GpuTime[ns]") || tr_str_find(head, "IP[Address]") ||
        tr_str_find(head, "Device Timing Summary") || tr_str_find(head, "Kernel Name") ||
        tr_str_find(head, "Counter_Name"))
        return tr_fail(error, TR_NOT_A_TRACE,
                       "these are counters or totals, not a trace; pass them to 'tracer counters'");
    return tr_fail(error, TR_NOT_A_TRACE, "this is %s, not a trace; " TR_HOW_TO_RECORD,
                   memchr(head.data, 0, head.size) ? "binary data" : "text of an unknown kind");
}

static bool build(const struct tr_importer *importer, struct tr_source *source,
                  const struct tr_load_options *options, struct tr_trace *trace,
                  struct tr_error *error) {
    struct tr_builder builder = {.trace = {.format = importer->name, .traits = importer->traits},
                                 .options = options};
    bool built =
        importer->load(source, &builder, error) &&
        (!options->step_range || tr_mark_step_ranges(&builder, options->step_range, error)) &&
        tr_builder_finish(&builder, error);
    if (!built)
        tr_trace_free(&builder.trace);
    *trace = builder.trace;
    return built || tr_out_of_memory(error);
}

bool tr_load_source(struct tr_source *source, const struct tr_load_options *options,
                    struct tr_trace *trace, struct tr_error *error) {
    enum tr_likeness likeness;
    const struct tr_importer *importer = tr_importer_for(source->head, &likeness);
    *trace = (struct tr_trace){0};
    if (options->saved && (options->is_saved || tr_is_saved_report(source->head)))
        return tr_load_saved_report(source, options->json.simd, options->saved, error);
    /* A timeline may start after any amount of the program's own output. */
    if (!importer && !memchr(source->head.data, 0, source->head.size))
        importer = &tr_unitrace_timeline_importer;
    if (likeness != TR_CERTAINLY && tr_lookalike(source->head).advice)
        importer = NULL;
    if (!importer || !source->head.size)
        return tr_explain_unknown(source, error);
    return build(importer, source, options, trace, error);
}

const char *tr_input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool tr_load_trace(const char *path, const struct tr_load_options *options, struct tr_trace *trace,
                   struct tr_error *error) {
    struct tr_source source;
    *trace = (struct tr_trace){0};
    tr_enter_stage(options->stopwatch, TR_PARSING);
    bool loaded =
        tr_source_open_watched(&source, path, options->progress, options->stopwatch, error);
    if (loaded) {
        loaded = tr_load_source(&source, options, trace, error);
        if (!loaded && source.path)
            tr_explain_by_name(path, error);
        tr_source_close(&source);
    }
    tr_leave_stage(options->stopwatch, TR_PARSING);
    return loaded || tr_error_name_file(error, tr_input_name(path));
}
