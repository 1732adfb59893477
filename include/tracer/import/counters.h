/* Loads hardware counters and assembly dumps. Formats are told by content. */
#ifndef TRACER_IMPORT_COUNTERS_H
#define TRACER_IMPORT_COUNTERS_H

#include "tracer/base/error.h"
#include "tracer/io/source.h"
#include "tracer/model/assembly.h"
#include "tracer/model/counters.h"

/* Reads the source up to its first table of counters. */
bool tr_holds_counters(struct tr_source *source, struct tr_error *error);

/* Whether these are the first bytes of a trace, which may have Kineto's ranges of counters. */
bool tr_may_hold_counter_ranges(struct tr_str head);

/* For a file of another kind, the error of these two is TR_UNRELATED. */

/* Adds the counters of the file `name` to those that are there. */
bool tr_load_counters(struct tr_source *source, const char *name, bool strict,
                      struct tr_counters *counters, struct tr_error *error);
/* Names the file in the error. Free the dump either way. */
bool tr_load_dump(const char *path, struct tr_dump *dump, struct tr_error *error);

#endif
