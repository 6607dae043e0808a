/* The memory that a process holds for itself: anonymous and shared pages, but not the page cache.
 * The kernel's own high-water mark counts mapped files too, so a thread samples instead. That
 * takes processor time: do not trust timings taken meanwhile. */
#ifndef BENCH_FOOTPRINT_H
#define BENCH_FOOTPRINT_H

#include <stdint.h>

struct footprint;

/* Starts sampling. `folder` holds the files that may get mapped. */
struct footprint *footprint_create(const char *folder);

/* The most by which the footprint has exceeded what it was at the start. */
int64_t footprint_peak_growth_bytes(const struct footprint *footprint);

/* Accepts NULL. */
void footprint_destroy(struct footprint *footprint);

#endif
