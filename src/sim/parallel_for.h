/* Tasks that may fail, on several threads. */
#ifndef WEIR_SIM_PARALLEL_FOR_H
#define WEIR_SIM_PARALLEL_FOR_H

#include <stdint.h>

#include <weir/error.h>

typedef int parallel_task(void *context, int64_t index, struct weir_error *err);

/* Like parallel_run, and shows their progress, in `unit`, on a terminal; none if `unit` is NULL.
 * After a failure it starts no more, and returns that failure. */
int parallel_for(int threads, const char *unit, parallel_task *task, void *context, int64_t count,
                 struct weir_error *err);

#endif
