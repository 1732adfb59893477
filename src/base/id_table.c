#include "tracer/base/id_table.h"

#include "tracer/base/sort.h"

void tr_id_table_add(struct tr_id_table *table, int64_t id, int64_t value) {
    size_t count = table->entries.count;
    table->is_unsorted |= count && id < table->entries.items[count - 1].id;
    table->failed |=
        count >= UINT32_MAX || !TR_PUSH(&table->entries, ((struct tr_id_entry){id, value}));
}

static int by_id(const void *context, uint32_t a, uint32_t b) {
    const struct tr_id_entry *entries = context;
    return TR_ORDER(entries[a].id, entries[b].id);
}

/* The entries move in cycles, so that they need no second array. */
static void sort_entries(struct tr_id_table *table) {
    struct tr_id_entry *entries = table->entries.items;
    uint32_t *order = tr_sorted_indexes(table->entries.count, by_id, entries);
    for (uint32_t first = 0; order && first < table->entries.count; first++) {
        struct tr_id_entry held = entries[first];
        for (uint32_t to = first, from; (from = order[to]) != to; to = from) {
            entries[to] = from == first ? held : entries[from];
            order[to] = to;
        }
    }
    table->failed |= !order;
    table->is_unsorted = false;
    free(order);
}

int64_t tr_id_table_find(struct tr_id_table *table, int64_t id, int64_t otherwise) {
    if (table->is_unsorted)
        sort_entries(table);
    const struct tr_id_entry *entries = table->entries.items;
    size_t count = table->entries.count;
    if (!count)
        return otherwise;
    uint64_t if_dense = (uint64_t)id - (uint64_t)entries[0].id;
    if (if_dense < count && entries[if_dense].id == id &&
        (!if_dense || entries[if_dense - 1].id != id))
        return entries[if_dense].value;
    size_t low = table->last_found;
    TR_BISECT_NEAR(low, count, entries[low].id < id);
    table->last_found = low;
    return low < count && entries[low].id == id ? entries[low].value : otherwise;
}

bool tr_id_table_free(struct tr_id_table *table) {
    bool was_whole = !table->failed;
    free(table->entries.items);
    *table = (struct tr_id_table){0};
    return was_whole;
}
