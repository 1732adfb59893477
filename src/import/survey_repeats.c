/* Files that hold a recording which another file holds too. */
#include "survey_parts.h"

#include <stdio.h>

bool tr_note_repeat(struct tr_survey *survey, const char *path, const char *relation,
                    const char *kept) {
    enum {
        MOST_NAMED = 8
    };
    if (++survey->repeats <= MOST_NAMED)
        return tr_warn(&survey->warnings, "counted_once", 1, "%s is left out, since it is %s %s",
                       path, relation, kept);
    tr_note_other(survey, path);
    return true;
}

static bool leave_out(struct tr_survey *survey, struct tr_found_file *file, const char *relation,
                      const struct tr_found_file *kept) {
    file->is_left_out = true;
    return tr_note_repeat(survey, file->path, relation, kept->path);
}

/* Never empty, since it serves as a key. */
static struct tr_str unpacked_path(const char *path) {
    struct tr_str stem = tr_without_packing_suffixes(tr_str_of(path));
    return stem.size ? stem : tr_str_of(path);
}

enum overlap {
    DIFFERENT,
    FIRST_HOLDS_ALL,
    SECOND_HOLDS_MORE
};

/* Packing or unpacking may have been stopped halfway, and a name may have been used again. */
static enum overlap compare_streams(struct tr_stream *first, struct tr_stream *second,
                                    struct tr_error *fault) {
    char a[16 << 10], b[sizeof a];
    for (;;) {
        size_t a_size = tr_stream_fill(first, a, sizeof a, fault),
               b_size = tr_stream_fill(second, b, sizeof b, fault);
        if (memcmp(a, b, TR_MIN(a_size, b_size)) != 0)
            return DIFFERENT;
        if (a_size < sizeof a || b_size < sizeof b)
            return b_size > a_size ? SECOND_HOLDS_MORE : FIRST_HOLDS_ALL;
    }
}

static enum overlap compare_files(const struct tr_found_file *first,
                                  const struct tr_found_file *second, struct tr_error *fault) {
    struct tr_source a, b;
    enum overlap overlap = DIFFERENT;
    if (tr_source_open(&a, first->path, fault)) {
        if (tr_source_open(&b, second->path, fault)) {
            overlap = compare_streams(a.stream, b.stream, fault);
            tr_source_close(&b);
        }
        tr_source_close(&a);
    }
    return overlap;
}

/* A copy under another name may be meant, so it counts, with a warning of the first. */
static bool warn_of_copies(struct tr_survey *survey) {
    struct tr_claims sizes = {0};
    struct tr_error fault = {0};
    const struct tr_found_file *files = survey->files.items;
    uint32_t first = 0;
    for (size_t i = 0; first != TR_NONE && i < survey->files.count; i++) {
        if (!tr_still_counts(&files[i], TR_TRACE_FILE) || files[i].was_named)
            continue;
        first = tr_claim(&sizes,
                         (struct tr_str){(const char *)&files[i].size, sizeof files[i].size}, i);
        if (first != TR_NONE && first != i &&
            compare_files(&files[first], &files[i], &fault) != DIFFERENT) {
            first = tr_warn(&survey->warnings, "identical_files", 1,
                            "%s and %s have the same content, and both are counted",
                            files[first].path, files[i].path)
                        ? first
                        : TR_NONE;
            break;
        }
    }
    tr_claims_free(&sizes);
    return first != TR_NONE && fault.code != TR_NO_MEMORY;
}

static bool keep_one_of(struct tr_survey *survey, struct tr_found_file *first,
                        struct tr_found_file *second) {
    struct tr_error fault = {0};
    enum overlap overlap = compare_files(first, second, &fault);
    if (overlap == SECOND_HOLDS_MORE) {
        const char *longer = second->path;
        second->path = first->path;
        first->path = longer;
        first->size = second->size;
    }
    return fault.code != TR_NO_MEMORY &&
           (overlap == DIFFERENT || leave_out(survey, second, "a copy of", first));
}

/* x.json beside x.json.gz. Fills `paths` with every path, without the suffix of its packing. */
static bool leave_out_packed_copies(struct tr_survey *survey, struct tr_claims *paths) {
    struct tr_found_file *files = survey->files.items;
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!files[i].kind || files[i].is_left_out)
            continue;
        uint32_t first = tr_claim(paths, unpacked_path(files[i].path), i);
        if (first == TR_NONE || (first != i && !keep_one_of(survey, &files[first], &files[i])))
            return false;
    }
    return true;
}

/* SGLang's merged-ID.trace.json.gz beside ID-TP-0.trace.json.gz, and JAX's perfetto_trace.json.gz
 * beside HOST.trace.json.gz or HOST.xplane.pb. */
static const struct tr_found_file *find_part(const struct tr_survey *survey,
                                             const struct tr_found_file *whole) {
    struct tr_str name = tr_base_name(whole->path);
    const char *merged = tr_str_find(name, "merged-"), *suffix = tr_str_find(name, ".trace.json");
    bool is_merged = merged && suffix && suffix > merged + strlen("merged-");
    if (!is_merged && !tr_str_starts_with(name, "perfetto_trace.json"))
        return NULL;
    char mark[256] = ".trace.json";
    if (is_merged)
        snprintf(mark, sizeof mark, "%.*s-TP-",
                 TR_STR_ARGS(tr_str_between(merged + strlen("merged-"), suffix)));
    for (const struct tr_found_file *file = survey->files.items;
         file < survey->files.items + survey->files.count; file++) {
        if (file != whole && tr_still_counts(file, TR_TRACE_FILE) &&
            tr_str_equal(tr_folder_of(file->path), tr_folder_of(whole->path)) &&
            (tr_str_find(tr_base_name(file->path), mark) ||
             (!is_merged && tr_str_find(tr_base_name(file->path), ".xplane.pb"))))
            return file;
    }
    return NULL;
}

/* Some profilers write a recording in several forms, whose paths differ in their ends. Each row has
 * the fullest first. JAX's JSON has no shapes, and stops at a million events. */
static const char *const forms[][4] = {
    {"_results.json", "_results.db", "_results.pftrace", "_kernel_trace.csv"},
    {".xplane.pb", ".trace.json"},
    {".rpd", ".json"},
};

/* The fullest other form of the recording, or TR_NONE. */
static uint32_t find_fuller_form(const struct tr_claims *paths, struct tr_str path,
                                 struct tr_buf *fuller) {
    const char *msprof = tr_str_find(path, "/mindstudio_profiler_output/msprof_"),
               *run = tr_str_find(path, "PROF_");
    uint32_t found = TR_NONE;
    fuller->count = 0;
    if (msprof && run && run < msprof) {
        tr_buf_printf(fuller, "%.*sASCEND_PROFILER_OUTPUT/trace_view.json",
                      TR_STR_ARGS(tr_str_between(path.data, run)));
        return tr_claimant(paths, tr_buf_text(fuller));
    }
    for (size_t row = 0; row < TR_COUNT(forms); row++) {
        const char *const *ends = forms[row];
        size_t own = 0;
        while (own < TR_COUNT(*forms) && ends[own] && !tr_str_ends_with(path, ends[own]))
            own++;
        for (size_t i = 0; own < TR_COUNT(*forms) && ends[own] && i < own && found == TR_NONE;
             i++) {
            fuller->count = 0;
            tr_buf_printf(fuller, "%.*s%s", (int)(path.size - strlen(ends[own])), path.data,
                          ends[i]);
            found = tr_claimant(paths, tr_buf_text(fuller));
        }
    }
    return found;
}

static bool leave_out_other_forms(struct tr_survey *survey, const struct tr_claims *paths) {
    struct tr_buf fuller = {0};
    bool done = true;
    for (size_t i = 0; done && i < survey->files.count; i++) {
        struct tr_found_file *file = &survey->files.items[i];
        if (!tr_still_counts(file, TR_TRACE_FILE))
            continue;
        uint32_t other = find_fuller_form(paths, unpacked_path(file->path), &fuller);
        const struct tr_found_file *part = find_part(survey, file);
        if (other != TR_NONE)
            done = leave_out(survey, file, "another form of", &survey->files.items[other]);
        else if (part)
            done = leave_out(survey, file, "made from traces beside it, such as", part);
    }
    done &= !fuller.failed;
    tr_buf_free(&fuller);
    return done;
}

bool tr_leave_out_repeats(struct tr_survey *survey) {
    struct tr_claims paths = {0};
    bool done = leave_out_packed_copies(survey, &paths) && leave_out_other_forms(survey, &paths);
    tr_claims_free(&paths);
    return done && (!survey->adds_up || warn_of_copies(survey)) &&
           tr_leave_out_saved_repeats(survey);
}
