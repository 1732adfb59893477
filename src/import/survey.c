#include "tracer/import/survey.h"

#include "survey_parts.h"
#include "tracer/base/parallel.h"
#include "tracer/import/aie.h"
#include "tracer/io/output.h"

#include <sys/stat.h>

struct inode {
    uint64_t device, number;
};

static struct tr_str inode_key(const struct stat *status, struct inode *key) {
    *key = (struct inode){status->st_dev, status->st_ino};
    return (struct tr_str){(const char *)key, sizeof *key};
}

/* As profilers and job scripts name their traces. */
static bool is_named_like_trace(const struct tr_found_file *file) {
    static const char *const words[] = {"trace",  "kineto",   "profil",   "rank",
                                        "worker", "swimlane", "_results."};
    struct tr_str name = tr_base_name(file->path);
    bool is_json = tr_str_ends_with(name, ".json") || tr_str_ends_with(name, ".jsonl"),
         has_word = false;
    for (size_t i = 0; i < TR_COUNT(words); i++)
        has_word |= tr_str_contains_nocase(name, tr_str_of(words[i]));
    bool is_packed = tr_str_ends_with(name, ".json.xz") || tr_str_ends_with(name, ".json.bz2") ||
                     tr_str_ends_with(name, ".json.lz4") || tr_str_ends_with(name, ".json.zip");
    struct tr_str unpacked = tr_without_packing_suffixes(name);
    bool is_native = tr_str_ends_with(unpacked, ".xplane.pb") ||
                     tr_str_ends_with(unpacked, ".pftrace") || tr_str_ends_with(unpacked, ".rpd") ||
                     tr_str_ends_with(unpacked, "_results.db") ||
                     tr_str_ends_with(unpacked, ".sqlite");
    return is_native || tr_str_ends_with(name, ".json.gz") || tr_str_ends_with(name, ".json.zst") ||
           tr_str_ends_with(name, "kernel_trace.csv") ||
           (has_word && tr_str_find(name, ".jsonl.")) ||
           ((has_word || file->was_named) && (is_json || is_packed));
}

static bool is_named_like_counters(const char *path) {
    struct tr_str name = tr_without_packing_suffixes(tr_base_name(path)), suffix = name;
    while (name.size)
        suffix = tr_str_take(&name, '.');
    return tr_str_is_among_nocase(suffix, "csv tsv xlsx ncu-rep nsight-cuprof-report db");
}

/* A file that holds no trace may still have been meant to. */
static bool was_meant_as_trace(const struct tr_found_file *file) {
    struct tr_str name = tr_base_name(file->path);
    if (file->code == TR_UNRELATED)
        return false;
    bool is_unseen = file->code == TR_IO && (file->was_named || tr_str_ends_with(name, ".json"));
    bool is_broken = file->code != TR_NOT_A_TRACE && file->code != TR_UNSUPPORTED &&
                     (file->was_named || tr_str_find(name, "trace"));
    return is_unseen || is_broken || is_named_like_trace(file);
}

/* In a folder, only a design beside it shows that some words are a capture. */
static bool has_design(const char *path, struct tr_error *error) {
    struct tr_buf design = {0};
    bool found = tr_find_design_beside(path, &design);
    if (design.failed)
        *error = (struct tr_error){TR_NO_MEMORY, "out of memory"};
    tr_buf_free(&design);
    return found;
}

/* Sets the file's kind and status. False if it is plainly none of the command's business. */
static bool judge(unsigned wanted, struct tr_identity *identity, struct tr_found_file *file) {
    unsigned kinds = identity->kinds & wanted;
    if (!file->was_named && kinds != TR_SAVED_ANALYSIS &&
        (identity->is_own || (identity->kinds & TR_AIE_TIMELINE)))
        return false;
    if (kinds == TR_AIE_CAPTURE && !file->was_named && !has_design(file->path, &identity->refusal))
        return false;
    file->kind = (enum tr_file_kind)(kinds & -kinds);
    file->format = file->kind == TR_AIE_CAPTURE ? "aie" : identity->format;
    file->is_swimlane = identity->is_swimlane;
    file->is_from_triage = identity->is_from_triage;
    if (file->kind)
        return true;
    file->code = identity->refusal.code;
    file->reason = identity->refusal.message;
    if (!(wanted & TR_TRACE_FILE)) /* loading explains what is wrong with it */
        return file->was_named || file->code == TR_IO ||
               (wanted == TR_COUNTER_FILE && is_named_like_counters(file->path));
    bool was_meant = !file->format && was_meant_as_trace(file);
    file->status = was_meant ? TR_UNREADABLE : TR_NOT_SUPPORTED;
    return was_meant || file->format || file->was_named;
}

static void note_output(struct tr_survey *survey, const char *path) {
    struct stat status;
    struct inode key;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        tr_pool_intern(&survey->output_inodes, inode_key(&status, &key));
}

static bool note_outputs(struct tr_survey *survey) {
    for (size_t i = 0; i < survey->outputs.count; i++)
        note_output(survey, survey->outputs.items[i]);
    note_output(survey, "/dev/stdout");
    note_output(survey, "/dev/stderr");
    return !survey->output_inodes.failed;
}

/* `status` is NULL for a link to a file that does not exist yet. */
static bool is_output(const struct tr_survey *survey, const char *path, const struct stat *status) {
    struct inode key;
    if (status)
        return tr_pool_find(&survey->output_inodes, inode_key(status, &key)) != TR_NONE;
    for (size_t i = 0; i < survey->outputs.count; i++) {
        if (tr_same_file(survey->outputs.items[i], path))
            return true;
    }
    return false;
}

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* A file's own name may hold its rank, so it is kept in place of a link's. */
static bool add_other_path(struct tr_survey *survey, uint32_t index, const char *path) {
    if (index == TR_NONE)
        return true;
    struct tr_found_file *file = &survey->files.items[index];
    const char *other = path;
    if (!file->was_named && is_link(file->path) && !is_link(path)) {
        other = file->path;
        file->path = path;
    }
    return tr_note_repeat(survey, other, "the same file as", file->path);
}

/* `seen` is its identity, if that is known already. */
static bool add_file(struct tr_survey *survey, const char *path, bool was_named,
                     const struct tr_identity *seen) {
    struct tr_found_file file = {.path = path, .operand = survey->operands, .was_named = was_named};
    struct tr_identity identity = {0};
    struct stat status;
    struct inode key;
    bool is_stdin = was_named && strcmp(path, "-") == 0,
         exists = stat(is_stdin ? "/dev/stdin" : path, &status) == 0;

    if (!was_named && is_output(survey, path, exists ? &status : NULL))
        return true;
    uint32_t id = exists ? tr_pool_intern(&survey->inodes, inode_key(&status, &key)) : 0;
    if (id && id <= survey->file_of_inode.count)
        return add_other_path(survey, survey->file_of_inode.items[id - 1], path);
    if (exists && (!id || !TR_PUSH(&survey->file_of_inode, TR_NONE)))
        return false;
    file.size = exists ? (uint64_t)status.st_size : 0;
    if (!is_stdin && (!exists || S_ISREG(status.st_mode))) {
        if (seen)
            identity = *seen;
        else
            tr_identify(path, survey->wanted | survey->noted, survey->simd, &identity);
        bool is_passed_over =
            !was_named && (identity.kinds & survey->noted) && !(identity.kinds & survey->wanted);
        if (is_passed_over)
            return tr_warn(
                &survey->warnings, "counter_file", 1,
                "%s: passed over, since it holds counters; read it with 'tracer counters'", path);
        if (!judge(survey->wanted, &identity, &file)) {
            tr_note_other(survey, path);
            return identity.refusal.code != TR_NO_MEMORY;
        }
    }
    if (exists)
        survey->file_of_inode.items[id - 1] = (uint32_t)survey->files.count;
    if (exists && file.code != TR_UNRELATED)
        tr_pool_intern(&survey->input_inodes, inode_key(&status, &key));
    if (file.reason && !(file.reason = tr_arena_copy(&survey->paths.arena, tr_str_of(file.reason))))
        return false;
    return identity.refusal.code != TR_NO_MEMORY && !survey->input_inodes.failed &&
           TR_PUSH(&survey->files, file);
}

/* Saved reports beside traces were probably made from them, and would count twice. So would those
 * of `triage` beside other reports. */
static void prefer_traces(struct tr_survey *survey, size_t first) {
    bool has_traces = false, has_analyses = false;
    for (size_t i = first; i < survey->files.count; i++) {
        const struct tr_found_file *file = &survey->files.items[i];
        has_traces |= file->kind == TR_TRACE_FILE;
        has_analyses |= file->kind == TR_SAVED_ANALYSIS && !file->is_from_triage;
    }
    for (size_t i = first; i < survey->files.count; i++) {
        struct tr_found_file *file = &survey->files.items[i];
        file->is_left_out = file->kind == TR_SAVED_ANALYSIS &&
                            (has_traces || (has_analyses && file->is_from_triage));
        if (file->is_left_out)
            tr_note_other(survey, file->path);
    }
}

struct listing {
    struct tr_survey *survey;
    size_t first_path;
    bool failed;
};

static void *identify_listed(void *context, size_t index) {
    const struct listing *listing = context;
    const struct tr_survey *survey = listing->survey;
    const char *path = survey->paths.list.items[listing->first_path + index];
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    struct tr_identity *identity = is_file ? malloc(sizeof *identity) : NULL;
    if (identity)
        tr_identify(path, survey->wanted | survey->noted, survey->simd, identity);
    return identity;
}

static bool add_listed(void *context, size_t index, void *identity) {
    struct listing *listing = context;
    const char *path = listing->survey->paths.list.items[listing->first_path + index];
    listing->failed = listing->failed || !add_file(listing->survey, path, false, identity);
    free(identity);
    return !listing->failed;
}

static bool add_folder(struct tr_survey *survey, const char *path) {
    struct tr_error error = {0};
    size_t first_path = survey->paths.list.count, first_file = survey->files.count;
    bool done =
        note_outputs(survey) && tr_list_files(path, &survey->paths, &survey->warnings, &error);
    if (error.code == TR_IO) {
        struct tr_found_file folder = {
            .path = path,
            .reason =
                tr_arena_copy(&survey->paths.arena, tr_str_of(error.message + strlen(path) + 2)),
            .operand = survey->operands,
            .code = TR_IO,
            .status = TR_UNREADABLE,
            .was_named = true};
        return folder.reason && TR_PUSH(&survey->files, folder);
    }
    struct listing listing = {survey, first_path, false};
    if (done)
        tr_run_in_order(survey->paths.list.count - first_path, survey->threads,
                        (struct tr_ordered_jobs){identify_listed, add_listed, &listing});
    prefer_traces(survey, first_file);
    return done && !listing.failed && tr_mark_captures(survey, path, first_file);
}

bool tr_survey_path(struct tr_survey *survey, const char *path) {
    bool done = tr_is_folder(path) ? add_folder(survey, path) : add_file(survey, path, true, NULL);
    survey->operands++;
    return done;
}

bool tr_survey_finish(struct tr_survey *survey) {
    bool done = tr_set_captures_aside(survey) && tr_leave_out_repeats(survey);
    size_t kept = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!survey->files.items[i].is_left_out)
            survey->files.items[kept++] = survey->files.items[i];
    }
    survey->files.count = kept;
    return done &&
           tr_warn(&survey->warnings, "files_left_out", survey->others,
                   "%zu other file%s not counted%s %s", survey->others,
                   survey->others == 1 ? " is" : "s are", survey->others == 1 ? ":" : ", such as",
                   survey->first_other ? survey->first_other : "");
}

bool tr_check_found(const struct tr_found_file *file, struct tr_error *error) {
    return file->status == TR_TO_LOAD ||
           tr_fail(error, file->code, "%s: %s", file->path, file->reason);
}

bool tr_set_unsupported_aside(struct tr_survey *survey) {
    size_t kept = 0;
    bool done = true;
    for (size_t i = 0; i < survey->files.count; i++) {
        struct tr_found_file file = survey->files.items[i];
        if (file.status == TR_NOT_SUPPORTED && !file.was_named)
            done = done && tr_warn(&survey->warnings, "unsupported_file", 1, "%s: %s", file.path,
                                   file.reason);
        else
            survey->files.items[kept++] = file;
    }
    survey->files.count = kept;
    return done;
}

const struct tr_found_file *tr_survey_find(const struct tr_survey *survey, const char *path) {
    struct stat status;
    struct inode key;
    uint32_t id = stat(path, &status) == 0 ? tr_pool_find(&survey->inodes, inode_key(&status, &key))
                                           : TR_NONE;
    uint32_t index = id == TR_NONE ? TR_NONE : survey->file_of_inode.items[id - 1];
    return index == TR_NONE ? NULL : &survey->files.items[index];
}

bool tr_survey_has_input(const struct tr_survey *survey, const char *path) {
    struct stat status;
    struct inode key;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           tr_pool_find(&survey->input_inodes, inode_key(&status, &key)) != TR_NONE;
}

void tr_survey_free(struct tr_survey *survey) {
    free(survey->files.items);
    free(survey->warnings.items);
    free(survey->file_of_inode.items);
    tr_paths_free(&survey->paths);
    tr_pool_free(&survey->inodes);
    tr_pool_free(&survey->input_inodes);
    tr_pool_free(&survey->output_inodes);
}
