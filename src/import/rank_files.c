#include "tracer/import/rank_files.h"

#include "tracer/base/pool.h"
#include "tracer/import/side_file.h"

#include <stdio.h>
#include <strings.h>

/* The number of a word such as "tp3" or "TP-3" at the start of `text`; else -1. */
static int32_t number_after(struct tr_str text, const char *word) {
    if (text.size < 3 || strncasecmp(text.data, word, 2) != 0)
        return -1;
    size_t at = text.data[2] && strchr("-_=[", text.data[2]) ? 3 : 2, digits = 0;
    int32_t number = 0;
    for (; at < text.size && tr_is_digit(text.data[at]) && ++digits <= 4; at++)
        number = 10 * number + (text.data[at] - '0');
    return digits && digits <= 4 ? number : -1;
}

struct tr_coordinates tr_coordinates_in(struct tr_str path) {
    static const char *const words[TR_AXES] = {"dp", "pp", "tp"};
    const struct tr_coordinates none = {{-1, -1, -1}, false, false};
    struct tr_coordinates found = none;
    bool is_new_part = false, has_sizes = false;
    for (size_t at = 0; at < path.size; at++) {
        is_new_part |= path.data[at] == '/';
        struct tr_str rest = tr_str_after(path, at);
        for (size_t axis = 0; (!at || !tr_is_letter(path.data[at - 1])) && axis < TR_AXES; axis++) {
            int32_t number = number_after(rest, words[axis]);
            if (number < 0)
                continue;
            /* SGLang puts a place after the run's name, which may hold sizes. */
            bool is_sglangs = at && path.data[at - 1] == '-' && tr_str_starts_with(rest, "TP-");
            found = is_new_part || (is_sglangs && has_sizes) ? none : found;
            has_sizes = tr_is_digit(rest.data[2]) && number && (has_sizes || !found.has_any);
            is_new_part = false;
            found.along[axis] = number;
            found.has_any = true;
            found.are_places |= !number || is_sglangs;
        }
    }
    return found;
}

static int64_t lone_tensor_rank(const char *path) {
    struct tr_str name = tr_base_name(path);
    struct tr_coordinates place = tr_coordinates_in(name);
    return tr_str_find(name, "-TP-") && place.along[TR_DATA_AXIS] < 0 &&
                   place.along[TR_PIPELINE_AXIS] < 0
               ? place.along[TR_TENSOR_AXIS]
               : -1;
}

int64_t tr_rank_in_path(const char *path) {
    int64_t rank = -1;
    for (const char *at = path; *at; at++) {
        if (strncasecmp(at, "rank", 4) != 0 || (at > path && tr_is_letter(at[-1]) && at[0] != 'R'))
            continue;
        const char *digits = at + 4 + (at[4] && strchr("-_=.[(#: ", at[4]));
        size_t count = strspn(digits, "0123456789");
        /* Longer numbers are times or pids. */
        if (count && count <= 6)
            tr_str_first_number((struct tr_str){digits, count}, &rank);
    }
    return rank >= 0 ? rank : lone_tensor_rank(path);
}

static cJSON *read_beside(struct tr_str folder, const char *name, bool *had_memory) {
    char path[8192];
    struct tr_error error = {0};
    snprintf(path, sizeof path, "%.*s%s", TR_STR_ARGS(folder), name);
    cJSON *tree = tr_read_side_file(path, &error);
    *had_memory &= error.code != TR_NO_MEMORY;
    return tree;
}

bool tr_read_dispatch(const char *records_path, struct tr_dispatch *dispatch) {
    const char *slash = strrchr(records_path, '/'), *digits = slash;
    struct tr_str folder = tr_folder_of(records_path);
    *dispatch = (struct tr_dispatch){-1, -1, -1, -1, 0};
    while (digits && digits > records_path && tr_is_digit(digits[-1]))
        digits--;
    if (digits && digits > records_path && digits[-1] == 'd' &&
        (digits - 1 == records_path || digits[-2] == '/'))
        tr_str_first_number(tr_str_between(digits, slash), &dispatch->number);
    bool had_memory = true;
    cJSON *identity = read_beside(folder, "dispatch_identity.json", &had_memory),
          *program = read_beside(folder, "dispatch_program.json", &had_memory);
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(program, "program"));
    dispatch->program = name ? tr_hash(tr_str_of(name)) | 1 : 0;
    dispatch->rank = tr_side_number(identity, "chip_rank");
    if (tr_side_number(identity, "group_size") > 1) {
        dispatch->run = tr_side_number(identity, "run_id");
        dispatch->slot = tr_side_number(identity, "task_slot");
    }
    cJSON_Delete(identity);
    cJSON_Delete(program);
    return had_memory;
}
