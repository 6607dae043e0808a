/* A progress bar on standard error, if that is a terminal. The caller serialises its threads. */
#ifndef WEIR_COMMON_PROGRESS_H
#define WEIR_COMMON_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct weir_progress {
    const char *unit;
    int64_t start_ns, drawn_ns;
    bool visible;
};

struct weir_progress weir_progress_start(const char *unit);

/* `share` is the part of the work that is done, from 0 to 1. */
void weir_progress_show(struct weir_progress *progress, int64_t count, double share);
void weir_progress_end(const struct weir_progress *progress);

#endif
