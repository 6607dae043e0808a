/* A job's time in I/O, taken as that of its slowest process: for the files that all ranks share,
 * the slowest rank of each; for the others, the rank with the largest sum. */
#ifndef WEIR_LOGS_READ_TIMING_H
#define WEIR_LOGS_READ_TIMING_H

#include "common/hash.h"
#include "common/memory.h"
#include "logs/run.h"

/* Pairs are by direction. */
enum timer {
    TIMER_TRANSFER,
    TIMER_WITH_META = TIMER_TRANSFER + 2,
    TIMER_MPIIO = TIMER_WITH_META + 2,
    TIMER_META = TIMER_MPIIO + 2,
    TIMER_STDIO,
    TIMER_ALL,
    TIMERS
};

struct rank_time {
    int64_t rank;
    double bytes, seconds[TIMERS];
};

/* Start from { 0 }. */
struct timing {
    struct weir_index rank_index;
    WEIR_ARRAY(struct rank_time) ranks;
    double shared_seconds[TIMERS], summed_seconds;
    double wait_seconds; /* of the mean rank for the slowest */
    double longest_wait_seconds, slowest_load;
    int64_t slowest_rank;
};

/* Returns the seconds of the record's slowest rank, or NaN if they are unsound. That also flags the
 * run, except for DARSHAN_MPIIO. */
double timing_add(struct timing *timing, struct run *run, enum darshan_module_id id,
                  const struct darshan_module *module, const struct darshan_record *record);

/* Sets the run's times, unless they are impossible. */
void timing_finish(struct timing *timing, struct run *run);
void timing_release(struct timing *timing);

#endif
