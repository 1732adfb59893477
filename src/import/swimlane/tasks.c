/* The records name no kernel: deps.json gives each task's kernel ids, and a name map their names.
 */
#include "loader.h"
#include "tracer/base/sort.h"
#include "tracer/base/utf8.h"
#include "tracer/import/side_file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

const char *tr_beside_records(struct tr_swimlane_loader *loader, const char *name) {
    loader->path.count = 0;
    if (loader->folder.data)
        tr_buf_printf(&loader->path, "%.*s%s%c", TR_STR_ARGS(loader->folder), name, 0);
    return loader->path.count && !loader->path.failed && access(loader->path.items, F_OK) == 0
               ? loader->path.items
               : NULL;
}

static int by_text(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool tr_match_files(struct tr_str folder, const char *pattern, struct tr_paths *paths) {
    char path[8192];
    snprintf(path, sizeof path, "%.*s.", TR_STR_ARGS(folder));
    DIR *listing = opendir(path);
    bool done = listing || errno != ENOMEM;
    for (const struct dirent *entry; done && listing && (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        snprintf(path, sizeof path, "%.*s%s", TR_STR_ARGS(folder), entry->d_name);
        const char *copy = tr_arena_copy(&paths->arena, tr_str_of(path));
        done = copy && TR_PUSH(&paths->list, copy);
    }
    if (listing)
        closedir(listing);
    TR_SORT_ITEMS(paths->list, by_text, NULL);
    return done;
}

struct task {
    int64_t kernels[3], blocks; /* for a matrix core, then for the two vector cores */
    bool is_listed;
};

struct graph {
    struct tr_swimlane_loader *loader;
    struct tr_pool ids;
    TR_VEC(struct task) tasks; /* by id in `ids`, less 1 */
};

static struct task *task_of(struct graph *graph, uint64_t id) {
    uint32_t place = tr_pool_intern_key(&graph->ids, &id, sizeof id);
    bool there = place && (place <= graph->tasks.count ||
                           TR_PUSH(&graph->tasks, ((struct task){{-1, -1, -1}, 0, false})));
    return there ? &graph->tasks.items[place - 1] : NULL;
}

static bool read_item(struct graph *graph, const char *item, bool is_edge) {
    enum {
        ID = 1,
        KERNELS,
        BLOCKS,
        FROM,
        TO,
        PATHS
    };
    static const struct tr_json_path paths[PATHS] = {
        {0}, {0, "task_id"}, {0, "kernel_ids"}, {0, "block_num"}, {0, "pred"}, {0, "succ"}};
    struct tr_lexer *lexer = &graph->loader->lexer;
    const char *found[PATHS];
    struct tr_task_edge edge;
    uint64_t id;
    tr_json_pick(lexer, item, paths, PATHS, found);
    if (is_edge)
        return !tr_json_unsigned(found[FROM], &edge.from) ||
               !tr_json_unsigned(found[TO], &edge.to) ||
               TR_PUSH(&graph->loader->swimlane->edges, edge);
    if (!tr_json_unsigned(found[ID], &id))
        return true;
    struct task *task = task_of(graph, id);
    if (!task)
        return false;
    const char *kernel = tr_json_first(found[KERNELS], '[');
    for (size_t i = 0; i < TR_COUNT(task->kernels); i++, kernel = tr_json_next(lexer, kernel))
        task->kernels[i] = tr_json_natural(kernel);
    task->blocks = tr_json_natural(found[BLOCKS]);
    task->is_listed = true;
    return true;
}

static int by_ends(const void *a, const void *b, void *unused) {
    const struct tr_task_edge *x = a, *y = b;
    (void)unused;
    return x->from != y->from ? TR_ORDER(x->from, y->from) : TR_ORDER(x->to, y->to);
}

static bool read_graph(struct graph *graph, const char *path) {
    struct tr_swimlane_loader *loader = graph->loader;
    struct tr_source source;
    struct tr_walker walker;
    struct tr_json_outcome outcome;
    if (!tr_source_open(&source, path, loader->error))
        return tr_error_name_file(loader->error, path);
    tr_walker_open(&walker, &source, &loader->builder->options->json);
    bool done = true, open = tr_walk_into(&walker, '{');
    while (open && done && tr_walk_members(&walker)) {
        bool is_edge = tr_walk_key_is(&walker, "edges");
        if (!is_edge && !tr_walk_key_is(&walker, "tasks"))
            tr_walk_over(&walker);
        else if (tr_walk_into(&walker, '['))
            while (done && tr_walk_items(&walker))
                done = read_item(graph, tr_walk_value(&walker), is_edge);
    }
    bool is_broken = walker.stopped || !open || walker.defects.count[TR_BROKEN_EVENT];
    done = tr_walker_close(&walker, &outcome, loader->error) && done &&
           tr_warn(&loader->builder->trace.warnings, "bad_side_file", is_broken,
                   "%s is damaged, so some tasks may lack names and arrows", path);
    tr_source_close(&source);
    struct tr_swimlane *swimlane = loader->swimlane;
    size_t kept = 0;
    TR_SORT_ITEMS(swimlane->edges, by_ends, NULL);
    for (size_t i = 0; i < swimlane->edges.count; i++) {
        if (!kept || by_ends(&swimlane->edges.items[i], &swimlane->edges.items[kept - 1], NULL))
            swimlane->edges.items[kept++] = swimlane->edges.items[i];
    }
    swimlane->edges.count = kept;
    return done || tr_out_of_memory(loader->error);
}

/* Ids restart in each program, so of several maps none is known to be the right one. */
static bool read_name_map(struct tr_swimlane_loader *loader, cJSON **map) {
    struct tr_paths paths = {0};
    struct tr_error fault = {0};
    bool done = !loader->folder.data || tr_match_files(loader->folder, "name_map*.json", &paths);
    if (done && paths.list.count == 1)
        *map = tr_read_side_file(paths.list.items[0], &fault);
    done = done && fault.code != TR_NO_MEMORY &&
           tr_warn(&loader->builder->trace.warnings, "bad_side_file", fault.code != TR_OK,
                   "%s, so kernels are numbered", fault.message) &&
           tr_warn(&loader->builder->trace.warnings, "several_name_maps", paths.list.count > 1,
                   "several name maps lie beside the records, so none is used");
    tr_paths_free(&paths);
    return done || tr_out_of_memory(loader->error);
}

static void append_letters(struct tr_buf *to, int64_t number) {
    if (number >= 26)
        append_letters(to, number / 26 - 1);
    tr_buf_putc(to, (char)('a' + number % 26));
}

static uint32_t name_of(struct tr_swimlane_loader *loader, const cJSON *names, int64_t kernel,
                        bool is_spmd) {
    struct tr_buf *name = &loader->scratch;
    char key[24];
    snprintf(key, sizeof key, "%" PRId64, kernel);
    const char *known = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(names, key));
    name->count = 0;
    if (known || kernel < 0) {
        for (struct tr_str rest = tr_str_of(known ? known : "task"); rest.size;) {
            struct tr_char next = tr_utf8_decode(rest);
            tr_utf8_append(name, next.code);
            rest = tr_str_after(rest, next.size);
        }
    } else {
        tr_buf_printf(name, "func_%s_", key);
        append_letters(name, kernel);
    }
    if (is_spmd && !tr_str_contains_nocase(tr_buf_text(name), TR_STR("spmd")))
        tr_buf_puts(name, "_spmd");
    return tr_add_text(loader->builder, tr_buf_text(name));
}

/* A task that deps.json lacks is taken for SPMD if it ran on several cores of one kind. */
static bool count_blocks(struct graph *graph) {
    struct tr_pool seen = {0};
    bool done = true;
    for (size_t i = 0; done && i < graph->loader->swimlane->runs.count; i++) {
        const struct tr_task_run *run = &graph->loader->swimlane->runs.items[i];
        struct task *task = task_of(graph, run->task);
        uint64_t key[] = {(uint64_t)run->epoch, run->task, run->is_matrix};
        size_t known = tr_pool_size(&seen);
        done = task != NULL;
        if (done && !task->is_listed && tr_pool_intern_key(&seen, key, sizeof key) < known)
            task->blocks = 2;
    }
    done &= !seen.failed;
    tr_pool_free(&seen);
    return done || tr_out_of_memory(graph->loader->error);
}

bool tr_name_tasks(struct tr_swimlane_loader *loader) {
    struct graph graph = {.loader = loader};
    cJSON *map = NULL;
    const char *deps = tr_beside_records(loader, "deps.json");
    bool done =
        (!deps || read_graph(&graph, deps)) && read_name_map(loader, &map) && count_blocks(&graph);
    const cJSON *names = cJSON_GetObjectItem(map, "callable_id_to_name");
    const char *orchestrator = cJSON_GetStringValue(cJSON_GetObjectItem(map, "orchestrator_name"));
    loader->swimlane->orchestrator =
        tr_add_text(loader->builder, tr_str_of(orchestrator ? orchestrator : ""));
    for (size_t i = 0; done && i < loader->swimlane->runs.count; i++) {
        struct tr_task_run *run = &loader->swimlane->runs.items[i];
        const struct task *task = task_of(&graph, run->task);
        done = task || tr_out_of_memory(loader->error);
        if (task) {
            run->kernel = task->kernels[run->is_matrix ? 0 : task->kernels[1] >= 0 ? 1 : 2];
            run->name = name_of(loader, names, run->kernel, task->blocks > 1);
        }
    }
    cJSON_Delete(map);
    tr_pool_free(&graph.ids);
    free(graph.tasks.items);
    return done;
}
