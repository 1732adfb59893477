/* The mark of a database that `tracer query` saved. */
#ifndef TRACER_MODEL_SAVED_DATABASE_H
#define TRACER_MODEL_SAVED_DATABASE_H

#include "tracer/base/str.h"

enum {
    TR_DATABASE_ID = 0x54524352, /* SQLite's application id: "TRCR" */
    TR_DATABASE_ID_AT = 68
};

static inline bool tr_is_saved_database(struct tr_str head) {
    return tr_str_starts_with(head, "SQLite format 3") && head.size > TR_DATABASE_ID_AT &&
           tr_str_starts_with(tr_str_after(head, TR_DATABASE_ID_AT), "TRCR");
}

#endif
