#include "database.h"

#include <inttypes.h>
#include <stdio.h>

void tr_load_strings(struct tr_database *database, const char *table, const char *columns,
                     struct tr_string_table *strings) {
    struct tr_builder *builder = database->recording->builder;
    for (struct tr_scan scan = tr_scan_table(database, table, columns); tr_next_row(&scan);) {
        struct tr_str text = tr_text_at(&scan, 1);
        struct tr_stored_string string = {{tr_arena_copy(&strings->arena, text), text.size}, 0};
        if (string.text.data && TR_PUSH(&strings->strings, string))
            tr_id_table_add(&strings->places, tr_number_at(&scan, 0),
                            (int64_t)strings->strings.count - 1);
        else
            builder->failed = true;
    }
}

static struct tr_stored_string *find(struct tr_string_table *strings, int64_t id) {
    int64_t place = id == TR_ABSENT ? -1 : tr_id_table_find(&strings->places, id, -1);
    return place < 0 ? NULL : &strings->strings.items[place];
}

struct tr_str tr_string_of(struct tr_string_table *strings, int64_t id) {
    const struct tr_stored_string *string = find(strings, id);
    return string ? string->text : TR_STR("");
}

uint32_t tr_name_of_string(struct tr_builder *builder, struct tr_string_table *strings, int64_t id,
                           uint32_t (*add)(struct tr_builder *builder, struct tr_str text)) {
    struct tr_stored_string *string = find(strings, id);
    if (string && !string->name)
        string->name = add(builder, string->text);
    if (string && string->name)
        return string->name;
    char missing[48] = "(unnamed)";
    if (id != TR_ABSENT)
        snprintf(missing, sizeof missing, "(name %" PRId64 ")", id);
    return tr_add_text(builder, tr_str_of(missing));
}

void tr_string_table_free(struct tr_builder *builder, struct tr_string_table *strings) {
    builder->failed |= !tr_id_table_free(&strings->places);
    tr_arena_free(&strings->arena);
    free(strings->strings.items);
    *strings = (struct tr_string_table){0};
}
