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
    TIMER_ALL_MPIIO,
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
    double shared_bytes;
    /* Of the records that are left out, since their timers are unsound. */
    char *first_fault;
    int64_t faults;
    double untimed_bytes[2];
};

/* Of a record's rank, or of the slowest if all share it. */
struct record_time {
    double parts[3], bytes; /* reads, writes and metadata calls */
    int64_t slot;           /* among the timing's ranks; -1 if all share it, and then: */
    int64_t slowest_rank;
    double summed_seconds, all_bytes;
};

/* False if the record's timers are unsound. */
bool timing_add(struct timing *timing, const struct run *run, enum darshan_module_id id,
                const struct darshan_module *module, const struct darshan_record *record,
                struct record_time *time);

/* Sets the run's times, and its bad_timers if they are impossible or lack much of its bytes. */
void timing_finish(struct timing *timing, struct run *run);
void timing_release(struct timing *timing);

#endif
