/* Where a run's time goes. Any thread may use a stopwatch, and NULL is one that measures nothing.
 */
#ifndef TRACER_BASE_STOPWATCH_H
#define TRACER_BASE_STOPWATCH_H

#include "tracer/base/common.h"

#include <pthread.h>

/* The first two happen within parsing, in one thread's calls. The others take the whole process.
 * Where several files are in hand, the earliest of their stages gets the time. */
enum tr_stage {
    TR_READING,
    TR_INFLATING,
    TR_PARSING,
    TR_LINKING,
    TR_REPORTING, /* all the rest */
    TR_STAGES
};

/* Nanoseconds. */
struct tr_times {
    int64_t wall, cpu;
};

struct tr_stopwatch {
    pthread_mutex_t lock;
    struct tr_times spent[TR_STAGES], since;
    unsigned threads_in[TR_STAGES];
};

/* Monotonic nanoseconds. */
int64_t tr_now(void);
struct tr_times tr_thread_times(void);

void tr_stopwatch_start(struct tr_stopwatch *watch);
void tr_enter_stage(struct tr_stopwatch *watch, enum tr_stage stage);
void tr_leave_stage(struct tr_stopwatch *watch, enum tr_stage stage);
/* Adds this thread's time since `start` to a stage. A `sign` of -1 takes it off. */
void tr_charge_stage(struct tr_stopwatch *watch, enum tr_stage stage, struct tr_times start,
                     int sign);
/* Completes `spent`. The CPU time of parsing is then without that of the stages within it. */
void tr_stopwatch_stop(struct tr_stopwatch *watch);

#endif
