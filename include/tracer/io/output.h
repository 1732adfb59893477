/* An output that appears whole or not at all: it is written beside its place, then renamed.
 * A link keeps pointing at the new file. Descriptors, pipes and devices are written directly. */
#ifndef TRACER_IO_OUTPUT_H
#define TRACER_IO_OUTPUT_H

#include "tracer/base/buf.h"
#include "tracer/base/error.h"
#include "tracer/io/destination.h"

#include <signal.h>

struct tr_output {
    struct tr_buf text; /* append here, and call tr_output_drain now and then */
    const char *path;
    char *target, *temporary; /* NULL when written directly */
    int descriptor, failure;  /* the first errno */
    sigset_t held_signals;
    struct tr_gzip_writer *gzip;
};

/* A path of "-" is standard output. After a failure there is nothing to close. */
bool tr_output_open(struct tr_output *output, const char *path, struct tr_error *error);
/* Makes it gzip, before anything is written. */
void tr_output_compress(struct tr_output *output, unsigned threads);
/* Writes `text` out if it has grown large. */
void tr_output_drain(struct tr_output *output);
/* Puts the file in its place, or removes it if anything failed. A closed pipe is no failure. */
bool tr_output_close(struct tr_output *output, struct tr_error *error);

/* Makes Ctrl-C and its like wait, in this thread and those that it starts, until `held` is
 * unblocked. */
void tr_hold_signals(sigset_t *held);
bool tr_is_interrupted(const sigset_t *held);

bool tr_write_file(const char *path, struct tr_str text, struct tr_error *error);
/* Makes the folder and those above it, unless they exist. */
bool tr_make_folder(const char *path, struct tr_error *error);

#endif
