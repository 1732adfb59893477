#include "tracer/import/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool tr_is_folder(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool visit(const char *folder, const struct dirent *entry, struct tr_paths *paths,
                  tr_warnings *unlisted, struct tr_error *error) {
    struct tr_buf joined = {0};
    tr_buf_printf(&joined, "%s%s%s", folder, tr_str_ends_with(tr_str_of(folder), "/") ? "" : "/",
                  entry->d_name);
    const char *path = joined.failed ? NULL : tr_arena_copy(&paths->arena, tr_buf_text(&joined));
    tr_buf_free(&joined);
    if (!path)
        return tr_out_of_memory(error);
    if (entry->d_type == DT_REG)
        return TR_PUSH(&paths->list, path) || tr_out_of_memory(error);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
               TR_PUSH(&paths->list, path) || tr_out_of_memory(error);
    if (tr_list_files(path, paths, unlisted, error))
        return true;
    if (!unlisted || error->code != TR_IO)
        return false;
    error->code = TR_OK;
    return tr_warn(unlisted, "unlisted_folder", 1, "%s", error->message) || tr_out_of_memory(error);
}

bool tr_list_files(const char *folder, struct tr_paths *paths, tr_warnings *unlisted,
                   struct tr_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, by_name);
    if (count < 0)
        return tr_fail(error, TR_IO, "%s: cannot list: %s", folder, strerror(errno));
    bool done = true;
    for (int i = 0; i < count; i++) {
        done = done && visit(folder, entries[i], paths, unlisted, error);
        free(entries[i]);
    }
    free((void *)entries);
    return done;
}

void tr_paths_free(struct tr_paths *paths) {
    free((void *)paths->list.items);
    tr_arena_free(&paths->arena);
    *paths = (struct tr_paths){0};
}
