/* Saved reports that hold a trace which another input holds too. A report names its traces. */
#include "survey_parts.h"
#include "tracer/base/sort.h"
#include "tracer/import/saved_report.h"

/* What tells one trace from another in a report. */
struct source_key {
    uint64_t path_hash, selection_hash, events;
    int64_t rank;
};

struct saved {
    struct tr_found_file *file;
    size_t first, count; /* of its sources */
    int64_t time;
};

struct reports {
    struct tr_survey *survey;
    TR_VEC(struct saved) list;
    TR_VEC(struct source_key) sources;
    struct tr_claims holders; /* by source, as places in `list` */
};

/* 0 if the report is of whole traces. */
static uint64_t hash_selection(const struct tr_op_totals *totals) {
    uint64_t hash = 0;
    for (size_t i = 0; i < TR_SELECTIONS; i++)
        hash =
            31 * hash +
            (totals->selection[i] ? tr_hash(tr_pool_text(totals->texts, totals->selection[i])) : 0);
    return hash;
}

/* The first of the report's traces, if all of them are inputs themselves. */
static const struct tr_found_file *find_traces(const struct tr_survey *survey,
                                               const struct tr_op_totals *totals) {
    const struct tr_found_file *trace = NULL;
    for (size_t i = totals->sources.count; i--;) {
        trace =
            tr_survey_find(survey, tr_pool_text(totals->texts, totals->sources.items[i].path).data);
        if (!trace || !tr_still_counts(trace, TR_TRACE_FILE))
            return NULL;
    }
    return trace;
}

/* One that cannot be read is passed over here. Loading it later says why. */
static bool read_sources(struct reports *reports, struct tr_found_file *file) {
    struct tr_pool texts = {0};
    struct tr_op_totals totals = {.texts = &texts};
    struct tr_source source;
    struct tr_error error = {0};
    if (tr_source_open(&source, file->path, &error)) {
        tr_load_saved_report(&source, reports->survey->simd, &totals, &error);
        tr_source_close(&source);
    }
    struct saved saved = {file, reports->sources.count, totals.sources.count, totals.total.time};
    uint64_t selection = hash_selection(&totals);
    const struct tr_found_file *trace =
        error.code || selection ? NULL : find_traces(reports->survey, &totals);
    file->is_left_out = trace;
    bool done = trace ? tr_note_repeat(reports->survey, file->path, "a report on", trace->path)
                : error.code ? error.code != TR_NO_MEMORY
                             : TR_PUSH(&reports->list, saved);
    for (size_t i = 0; done && !error.code && i < totals.sources.count; i++) {
        const struct tr_source_row *row = &totals.sources.items[i];
        done = TR_PUSH(&reports->sources,
                       ((struct source_key){tr_hash(tr_pool_text(&texts, row->path)), selection,
                                            row->events, row->rank}));
    }
    tr_op_totals_free(&totals);
    tr_pool_free(&texts);
    return done;
}

static int most_sources_first(const void *a, const void *b, void *unused) {
    const struct saved *x = a, *y = b;
    (void)unused;
    return x->count != y->count ? TR_ORDER(y->count, x->count) : TR_ORDER(x->first, y->first);
}

static struct tr_str key_of(const struct reports *reports, const struct saved *saved,
                            size_t source) {
    return (struct tr_str){(const char *)&reports->sources.items[saved->first + source],
                           sizeof(struct source_key)};
}

/* Ranks that were piped in share a path, so reports of as many traces must also agree in time. */
static const struct saved *holder_of(const struct reports *reports, const struct saved *saved,
                                     size_t source) {
    uint32_t place = tr_claimant(&reports->holders, key_of(reports, saved, source));
    const struct saved *holder = place == TR_NONE ? NULL : &reports->list.items[place];
    return holder && (holder->count > 1 || holder->time == saved->time) ? holder : NULL;
}

static bool judge(struct reports *reports, size_t place) {
    const struct saved *saved = &reports->list.items[place], *holder = NULL;
    size_t held = 0;
    for (size_t i = 0; i < saved->count; i++) {
        const struct saved *found = holder_of(reports, saved, i);
        held += found != NULL;
        holder = holder ? holder : found;
    }
    if (holder && held == saved->count) {
        saved->file->is_left_out = true;
        return tr_note_repeat(reports->survey, saved->file->path, "counted in", holder->file->path);
    }
    for (size_t i = 0; i < saved->count; i++) {
        if (tr_claim(&reports->holders, key_of(reports, saved, i), place) == TR_NONE)
            return false;
    }
    return !holder ||
           tr_warn(&reports->survey->warnings, "counted_twice", held,
                   "%s and %s are sums that share %zu trace%s, so the figures hold those twice",
                   holder->file->path, saved->file->path, held, tr_plural(held));
}

bool tr_leave_out_saved_repeats(struct tr_survey *survey) {
    struct reports reports = {.survey = survey};
    bool done = true;
    for (size_t i = 0; done && survey->files.count > 1 && i < survey->files.count; i++)
        done = !tr_still_counts(&survey->files.items[i], TR_SAVED_ANALYSIS) ||
               read_sources(&reports, &survey->files.items[i]);
    TR_SORT_ITEMS(reports.list, most_sources_first, NULL);
    for (size_t place = 0; done && place < reports.list.count; place++)
        done = judge(&reports, place);
    free(reports.list.items);
    free(reports.sources.items);
    tr_claims_free(&reports.holders);
    return done;
}
