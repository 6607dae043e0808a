/* Runs that share nothing, side by side. */
#ifndef WEIR_SIM_PARALLEL_H
#define WEIR_SIM_PARALLEL_H

#include <stdint.h>

/* Calls `work` for each index below `count`, on so many threads; 0 for one on each core. */
void parallel_run(int threads, int64_t count, void (*work)(void *context, int64_t index),
                  void *context);

#endif
