#include "tracer/base/stopwatch.h"

#include <time.h>

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t tr_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

struct tr_times tr_thread_times(void) {
    return (struct tr_times){tr_now(), read_clock(CLOCK_THREAD_CPUTIME_ID)};
}

static struct tr_times process_times(void) {
    return (struct tr_times){tr_now(), read_clock(CLOCK_PROCESS_CPUTIME_ID)};
}

static void add(struct tr_times *sum, struct tr_times start, struct tr_times end, int sign) {
    sum->wall += sign * (end.wall - start.wall);
    sum->cpu += sign * (end.cpu - start.cpu);
}

void tr_stopwatch_start(struct tr_stopwatch *watch) {
    *watch = (struct tr_stopwatch){.since = process_times()};
    pthread_mutex_init(&watch->lock, NULL);
}

static void end_lap(struct tr_stopwatch *watch) {
    unsigned stage = TR_PARSING;
    while (stage < TR_REPORTING && !watch->threads_in[stage])
        stage++;
    struct tr_times now = process_times();
    add(&watch->spent[stage], watch->since, now, 1);
    watch->since = now;
}

static void move_thread(struct tr_stopwatch *watch, enum tr_stage stage, int change) {
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    end_lap(watch);
    watch->threads_in[stage] += (unsigned)change;
    pthread_mutex_unlock(&watch->lock);
}

void tr_enter_stage(struct tr_stopwatch *watch, enum tr_stage stage) {
    move_thread(watch, stage, 1);
}

void tr_leave_stage(struct tr_stopwatch *watch, enum tr_stage stage) {
    move_thread(watch, stage, -1);
}

void tr_charge_stage(struct tr_stopwatch *watch, enum tr_stage stage, struct tr_times start,
                     int sign) {
    struct tr_times end = tr_thread_times();
    pthread_mutex_lock(&watch->lock);
    add(&watch->spent[stage], start, end, sign);
    pthread_mutex_unlock(&watch->lock);
}

void tr_stopwatch_stop(struct tr_stopwatch *watch) {
    end_lap(watch);
    watch->spent[TR_PARSING].cpu -= watch->spent[TR_READING].cpu + watch->spent[TR_INFLATING].cpu;
    pthread_mutex_destroy(&watch->lock);
}
