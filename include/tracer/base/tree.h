/* Parses small JSON texts into cJSON trees, from any thread. */
#ifndef TRACER_BASE_TREE_H
#define TRACER_BASE_TREE_H

#include "tracer/base/str.h"

#include <cjson/cJSON.h>

/* NULL on failure, with errno ENOMEM if memory ran out. If `end` is given, `text` must end with a
 * NUL that nothing but the value precedes, and `*end` is where parsing stopped. */
cJSON *tr_parse_tree(struct tr_str text, const char **end);
/* The same for a text that may not be JSON. Sets `*failed` only if memory ran out. */
cJSON *tr_try_tree(struct tr_str text, bool *failed);

#endif
