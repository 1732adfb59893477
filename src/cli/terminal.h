/* Messages and progress on stderr, and what a terminal can show. */
#ifndef TRACER_CLI_TERMINAL_H
#define TRACER_CLI_TERMINAL_H

#include "tracer/io/stream.h"

#include <pthread.h>

/* Prints "tracer: kind: message" with control characters spelled out. Only a terminal wraps it. */
void tr_tell(const char *kind, const char *format, ...) TR_PRINTF(2, 3);

/* Prints a line for each stage. */
void tr_tell_times(const struct tr_stopwatch *watch);

bool tr_wants_colour(int descriptor);
/* 0 if it is no terminal. */
size_t tr_terminal_width(int descriptor);

struct tr_progress_bar {
    struct tr_progress progress;
    pthread_mutex_t lock;
    uint64_t bytes, total; /* the total is 0 for one file */
    int64_t next_draw;     /* monotonic nanoseconds */
    bool drawn;
};

/* Returns what a reader reports to, or NULL if stderr is no terminal. Short reads draw nothing. */
struct tr_progress *tr_progress_bar_init(struct tr_progress_bar *bar);

#endif
