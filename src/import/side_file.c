#include "tracer/import/side_file.h"

#include "importer.h"
#include "tracer/base/tree.h"

#include <errno.h>
#include <unistd.h>

enum {
    LARGEST_SIDE_FILE = 16 << 20
};

bool tr_read_whole_text(struct tr_source *source, size_t limit, struct tr_window *window,
                        struct tr_error *error) {
    tr_window_open(window, source->stream, 0, 64 << 10);
    while (!window->final && tr_window_size(window) <= limit)
        tr_window_extend(window);
    if (window->fault.code)
        return tr_fail(error, window->fault.code, "%s", window->fault.message);
    return tr_window_size(window) <= limit ||
           tr_fail(error, TR_LIMIT, "longer than the limit of %zu bytes", limit);
}

static cJSON *parse(struct tr_source *source, struct tr_error *error) {
    struct tr_window window;
    bool whole = tr_read_whole_text(source, LARGEST_SIDE_FILE, &window, error);
    struct tr_str text = tr_head_text(tr_str_between(window.at, window.end));
    const char *end = text.data;
    errno = 0;
    cJSON *tree = whole ? tr_parse_tree((struct tr_str){text.data, text.size + 1}, &end) : NULL;
    if (!tree && errno == ENOMEM)
        tr_out_of_memory(error);
    else if (!tree)
        tr_fail(error, TR_DAMAGED, "not valid JSON at byte %td", end - window.at);
    tr_window_close(&window);
    return tree;
}

bool tr_read_side_text(const char *path, struct tr_buf *text, struct tr_error *error) {
    struct tr_source source;
    struct tr_window window;
    if (!tr_source_open(&source, path, error))
        return tr_error_name_file(error, tr_input_name(path));
    bool done = tr_read_whole_text(&source, LARGEST_SIDE_FILE, &window, error);
    tr_buf_append(text, tr_head_text(tr_str_between(window.at, window.end)));
    tr_buf_putc(text, '\0');
    tr_window_close(&window);
    tr_source_close(&source);
    done = done && (!text->failed || tr_out_of_memory(error)) &&
           (strlen(text->items) + 1 == text->count ||
            tr_fail(error, TR_USAGE, "this is not a text file"));
    return done || tr_error_name_file(error, tr_input_name(path));
}

cJSON *tr_read_side_file(const char *path, struct tr_error *error) {
    struct tr_source source;
    cJSON *tree = NULL;
    if (tr_source_open(&source, path, error)) {
        tree = parse(&source, error);
        tr_source_close(&source);
    }
    if (!tree)
        tr_error_name_file(error, path);
    return tree;
}

int64_t tr_side_number(const cJSON *object, const char *key) {
    double number = cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
    return number >= 0 && number < 9e15 ? (int64_t)number : -1;
}

static int64_t batch_in(const cJSON *entries, const char *name) {
    const cJSON *entry;
    cJSON_ArrayForEach(entry, entries) {
        const char *file = cJSON_GetStringValue(cJSON_GetObjectItem(entry, "file"));
        const cJSON *size = cJSON_GetObjectItem(entry, "batch_size");
        int64_t batch = cJSON_IsNumber(size) ? size->valueint : 0;
        if (cJSON_IsString(size))
            tr_str_first_number(tr_str_of(size->valuestring), &batch);
        if (file && tr_str_is(tr_base_name(file), name))
            return TR_MAX(batch, 0);
    }
    return 0;
}

/* SGLang writes RUNNER_bs_8_rank0.json.gz, or bs_8_rank0.json.gz. */
static int64_t batch_in_name(const char *name) {
    int64_t batch = 0;
    for (const char *at = name; !batch && (at = strstr(at, "bs_")); at++) {
        if ((at == name || !tr_is_letter(at[-1])) && tr_is_digit(at[strlen("bs_")]))
            tr_str_first_number(tr_str_of(at), &batch);
    }
    return batch;
}

bool tr_read_capture_batch(const char *capture_path, int64_t *batch, struct tr_error *error) {
    const char *name = tr_base_name(capture_path).data;
    struct tr_buf path = {0};
    tr_buf_printf(&path, "%.*sexecution_details.json%c", (int)(name - capture_path), capture_path,
                  0);
    bool exists = !path.failed && access(path.items, F_OK) == 0;
    cJSON *entries = exists ? tr_read_side_file(path.items, error) : NULL;
    bool done = path.failed ? tr_out_of_memory(error) : !exists || entries;
    *batch = batch_in(entries, name);
    *batch = *batch ? *batch : batch_in_name(name);
    cJSON_Delete(entries);
    tr_buf_free(&path);
    return done;
}
