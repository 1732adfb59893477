/* Small files that go with a trace or with a command. */
#ifndef TRACER_IMPORT_SIDE_FILE_H
#define TRACER_IMPORT_SIDE_FILE_H

#include "tracer/base/buf.h"
#include "tracer/base/error.h"

#include <cjson/cJSON.h>

/* The caller deletes the tree. The error names the file. */
cJSON *tr_read_side_file(const char *path, struct tr_error *error);
/* Any text, with a NUL after it. The error names the file. */
bool tr_read_side_text(const char *path, struct tr_buf *text, struct tr_error *error);

/* A member that is a whole number from 0 up, or else -1. `object` may be NULL. */
int64_t tr_side_number(const cJSON *object, const char *key);
/* Sets the batch size that an execution_details.json beside the capture gives for it, else the one
 * in its name, or 0. */
bool tr_read_capture_batch(const char *capture_path, int64_t *batch, struct tr_error *error);

#endif
