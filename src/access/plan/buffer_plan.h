/* Where write-behind and read-ahead are predicted to gain. Pure functions. */
#ifndef WEIR_ACCESS_PLAN_BUFFER_PLAN_H
#define WEIR_ACCESS_PLAN_BUFFER_PLAN_H

#include "access/plan/method_plan.h"

/* So many calls of a burst are made as they come, before the next is held or reads ahead. */
enum {
    BURST_CALLS = 3
};

/* Whether calls that start so far apart spend enough of their time on the file to be a burst. */
bool plan_continues_burst(const struct costs *costs, enum direction direction, int64_t since_ns);

/* Whether copying a write costs clearly less than the call that it may save. */
bool plan_holds(const struct costs *costs, const struct pattern *pattern);

/* What one more extent adds to the time of writing a log alone, if it comes so far after the last
 * one. It errs on the long side. */
double plan_held_extent_ns(const struct storage *storage, int64_t size_bytes, int64_t gap_bytes);

/* Whether a log should be written now: it must not take long, and should stay in the cache where
 * calls cost only the processor's time. */
bool plan_log_is_full(const struct costs *costs, int64_t size_bytes, double alone_ns);

/* How long a rank would take to write the selection alone, if two-phase I/O could save at least
 * half of that; otherwise 0. */
int64_t plan_meeting_patience_ns(const struct storage *storage, const struct circumstances *how,
                                 const struct selection *in_file);

/* A burst of reads that move forwards. */
struct read_burst {
    int64_t calls;
    int64_t record_bytes; /* from the first byte of the last call to its last */
    int64_t step_bytes;   /* from the call before */
    bool regular;         /* so were those of the one before */
};

/* What to read, from where the last call starts. A count of 0: nothing. */
struct read_ahead_plan {
    int64_t count, record_bytes, stride_bytes;
};

/* Whether any read can gain. */
bool plan_may_read_ahead(const struct storage *storage);

struct read_ahead_plan plan_read_ahead(const struct costs *costs, const struct read_burst *burst,
                                       int64_t room_bytes);

#endif
