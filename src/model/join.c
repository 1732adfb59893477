/* Puts whole traces side by side in one, each as a process of its own. */
#include "tracer/model/processes.h"

/* Further versions and categories are listed once for each trace, which keeps the time linear. */
enum {
    MOST_COMPARED = 256
};

/* Machines reuse pids, so each gets a new one. A key ends with its own id, which makes it new. */
static bool add_threads(struct tr_trace *to, const struct tr_trace *from, tr_indexes *map) {
    int64_t first = (int64_t)tr_pool_size(&to->threads);
    struct tr_pool pids = {0};
    bool done =
        TR_PUSH(map, 0) && (to->thread_processes.count || TR_PUSH(&to->thread_processes, 0));
    for (uint32_t id = 1; done && id < tr_pool_size(&from->threads); id++) {
        struct tr_thread thread = tr_trace_thread(from, id);
        int64_t key[] = {first + tr_pool_intern_key(&pids, &thread.pid, sizeof thread.pid),
                         thread.tid, first + id};
        uint32_t process =
            (uint32_t)to->processes.count + tr_process_of(from, &(struct tr_span){.thread = id});
        done = TR_PUSH(map, tr_pool_intern_key(&to->threads, key, sizeof key)) &&
               TR_PUSH(&to->thread_processes, process);
    }
    done = done && !pids.failed;
    tr_pool_free(&pids);
    return done;
}

/* Each rank lists all the devices of its machine, and the same versions as the others. */
static void drop_needless_rows(const struct tr_trace *to, struct tr_trace *from) {
    size_t kept = 0;
    for (size_t i = 0; i < from->devices.count; i++) {
        size_t work = 0;
        while (work < from->work.count &&
               from->work.items[work].device != from->devices.items[i].id)
            work++;
        size_t event = 0;
        while (work == from->work.count && event < from->allocations.count &&
               from->allocations.items[event].device != from->devices.items[i].id)
            event++;
        if (work < from->work.count || event < from->allocations.count)
            from->devices.items[kept++] = from->devices.items[i];
    }
    from->devices.count = kept;
    kept = 0;
    for (size_t i = 0; i < from->versions.count; i++) {
        struct tr_version version = from->versions.items[i];
        uint32_t name = tr_pool_find(&to->strings, tr_text(from, version.name)),
                 value = tr_pool_find(&to->strings, tr_text(from, version.value));
        bool is_known = false;
        for (size_t k = 0; k < TR_MIN(to->versions.count, (size_t)MOST_COMPARED); k++)
            is_known |= to->versions.items[k].name == name && to->versions.items[k].value == value;
        if (!is_known)
            from->versions.items[kept++] = version;
    }
    from->versions.count = kept;
}

static bool add_categories(struct tr_trace *to, const struct tr_trace *from) {
    for (size_t i = 0; i < from->categories.count; i++) {
        struct tr_category category = from->categories.items[i];
        category.name = tr_import_text(to, from, category.name);
        size_t place = 0, end = TR_MIN(to->categories.count, (size_t)MOST_COMPARED);
        while (place < end && to->categories.items[place].name != category.name)
            place++;
        if (place < end)
            to->categories.items[place].events += category.events;
        else if (!TR_PUSH(&to->categories, category))
            return false;
    }
    return true;
}

bool tr_trace_join(struct tr_trace *to, struct tr_trace *from) {
    struct tr_translation translation = {0};
    struct tr_process only = tr_trace_process(from, 0);
    drop_needless_rows(to, from);
    /* Times are not moved, so a base holds only if all agree on it. */
    to->base_time = !to->format || to->base_time == from->base_time ? from->base_time : 0;
    if (!to->format || (from->work.count && !to->work.count)) {
        to->format = from->format;
        to->traits = from->traits;
        to->zero_is_a_time = from->zero_is_a_time;
    } else if (from->work.count) {
        to->zero_is_a_time &= from->zero_is_a_time;
        to->traits.is_chrome_json &= from->traits.is_chrome_json;
        to->traits.has_framework_ops &= from->traits.has_framework_ops;
    }
    to->events += from->events;
    to->world_size = TR_MAX(to->world_size, from->world_size);
    to->partial |= from->partial;
    bool done = (from->processes.count || TR_PUSH(&from->processes, only)) &&
                add_threads(to, from, &translation.threads) &&
                tr_trace_append_rows(to, from, &translation) && add_categories(to, from);
    tr_translation_free(&translation);
    return done && !tr_trace_failed(to);
}
