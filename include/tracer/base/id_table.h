/* Values by id, for ids that come nearly in order and are looked up so. A zeroed table is empty. */
#ifndef TRACER_BASE_ID_TABLE_H
#define TRACER_BASE_ID_TABLE_H

#include "tracer/base/vec.h"

struct tr_id_entry {
    int64_t id, value;
};

struct tr_id_table {
    TR_VEC(struct tr_id_entry) entries;
    size_t last_found;
    bool is_unsorted;
    bool failed; /* memory ran out, so entries are missing */
};

void tr_id_table_add(struct tr_id_table *table, int64_t id, int64_t value);
/* The first value that was added for the id. Add all entries first, or each call sorts them. */
int64_t tr_id_table_find(struct tr_id_table *table, int64_t id, int64_t otherwise);
/* Leaves it empty. False if it had failed. */
bool tr_id_table_free(struct tr_id_table *table);

#endif
