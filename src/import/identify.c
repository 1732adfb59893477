#include "tracer/import/identify.h"

#include "importer.h"
#include "own_output.h"
#include "tracer/import/aie.h"
#include "tracer/import/counters.h"
#include "tracer/import/saved_report.h"
#include "tracer/model/saved_database.h"

#include <sys/stat.h>

static bool is_binary(const struct tr_source *source) {
    for (size_t i = 0; i < source->head.size && !source->decoded; i++) {
        unsigned char byte = (unsigned char)source->head.data[i];
        if (byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033'))
            return true;
    }
    return source->decoded;
}

/* Reads up to the first event, for a file whose first bytes prove nothing. */
static bool holds_events(struct tr_source *source, const struct tr_simd *simd,
                         struct tr_identity *identity) {
    struct tr_load_options options = tr_load_defaults(simd, 1);
    struct tr_trace trace;
    options.event_limit = 0;
    tr_load_source(source, &options, &trace, &identity->refusal);
    tr_trace_free(&trace);
    if (identity->refusal.code == TR_LIMIT)
        identity->refusal.code = TR_OK;
    return !identity->refusal.code;
}

static void look_for_trace(struct tr_source *source, const struct tr_simd *simd,
                           struct tr_identity *identity) {
    enum tr_likeness likeness;
    const struct tr_importer *importer = tr_importer_for(source->head, &likeness);
    if (identity->is_own && !tr_is_merged_trace(source->head)) { /* it may quote anything */
        tr_explain_unknown(source, &identity->refusal);
        identity->refusal.code = TR_UNRELATED;
    } else if (likeness == TR_CERTAINLY) {
        identity->kinds |= TR_TRACE_FILE;
        identity->format = importer->name;
        identity->is_swimlane = importer == &tr_swimlane_importer;
    } else if (holds_events(source, simd, identity)) {
        identity->kinds |= TR_TRACE_FILE;
    } else {
        const char *named = tr_explain_by_name(source->path, &identity->refusal);
        identity->format = named ? named
                           : importer && identity->refusal.code == TR_UNSUPPORTED
                               ? importer->name
                               : tr_lookalike(source->head).format;
    }
}

/* Each search reads on in the file, so it starts from a new source. */
static void look_further(const char *path, bool is_json, unsigned wanted,
                         const struct tr_simd *simd, struct tr_identity *identity) {
    struct tr_source source;
    struct tr_error error = {0};
    if (tr_source_open(&source, path, &error)) {
        enum tr_report_kind report =
            is_json ? tr_report_kind_of(&source, simd, wanted & TR_SAVED_PEAKS, &error)
                    : TR_NO_REPORT;
        identity->is_own |= report != TR_NO_REPORT;
        identity->kinds |= report >= TR_ANALYSIS_REPORT ? TR_SAVED_ANALYSIS : 0;
        identity->is_from_triage = report == TR_TRIAGE_REPORT;
        identity->kinds |= !is_json && tr_holds_counters(&source, &error) ? TR_COUNTER_FILE : 0;
        if (report == TR_OTHER_REPORT) {
            identity->refusal = error;
            identity->refusal.code = TR_UNRELATED;
        }
        tr_source_close(&source);
    }
    if (error.code == TR_NO_MEMORY)
        identity->refusal = error;
}

void tr_identify(const char *path, unsigned wanted, const struct tr_simd *simd,
                 struct tr_identity *identity) {
    struct tr_source source;
    *identity = (struct tr_identity){0};
    if (!tr_source_open(&source, path, &identity->refusal))
        return;
    struct tr_str head = source.head;
    bool is_json = tr_opens_json(head), is_text = !is_json && tr_opens_text(head);
    identity->is_own = tr_is_own_output(&source);
    identity->is_recognized = is_binary(&source) || tr_lookalike(head).advice;
    identity->kinds = (!is_json && tr_looks_like_aie(head) ? TR_AIE_CAPTURE : 0) |
                      (tr_is_aie_timeline(head) ? TR_AIE_TIMELINE : 0);
    if (wanted == TR_COUNTER_FILE && tr_may_hold_counter_ranges(head))
        identity->kinds |= TR_COUNTER_FILE;
    if (wanted & TR_TRACE_FILE)
        look_for_trace(&source, simd, identity);
    tr_source_close(&source);
    if (is_json ? (wanted & TR_SAVED_ANALYSIS) && !(identity->kinds & TR_TRACE_FILE)
                : is_text && (wanted & TR_COUNTER_FILE) && !identity->is_own)
        look_further(path, is_json, wanted, simd, identity);
    identity->is_recognized |=
        identity->kinds || identity->format || identity->refusal.code == TR_DAMAGED;
}

bool tr_is_saved_database_file(const char *path) {
    struct stat status;
    struct tr_source source;
    struct tr_error ignored = {0};
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !tr_source_open(&source, path, &ignored))
        return false;
    bool is_saved = tr_is_saved_database(source.head) && !source.decoded;
    tr_source_close(&source);
    return is_saved;
}

bool tr_may_replace(const char *path, unsigned kinds, const struct tr_simd *simd) {
    struct stat status;
    struct tr_identity identity;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !status.st_size)
        return true;
    tr_identify(path, TR_ANY_KIND, simd, &identity);
    bool was_seen = identity.refusal.code != TR_IO && identity.refusal.code != TR_NO_MEMORY;
    return identity.is_own || (identity.kinds & kinds) || (was_seen && !identity.is_recognized);
}
