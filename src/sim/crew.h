/* Tasks that may fail, on several threads. */
#ifndef WEIR_SIM_CREW_H
#define WEIR_SIM_CREW_H

#include <stdint.h>

#include <weir/error.h>

typedef int crew_task(void *context, int64_t index, struct weir_error *err);

/* Like parallel_run, and shows their progress, in `unit`, on a terminal; none if `unit` is NULL.
 * After a failure it starts no more, and returns that failure. */
int crew_run(int threads, const char *unit, crew_task *task, void *context, int64_t count,
             struct weir_error *err);

#endif
