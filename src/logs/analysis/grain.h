/* What fine-grained access cost a group of files, and how that shows. */
#ifndef WEIR_LOGS_ANALYSIS_GRAIN_H
#define WEIR_LOGS_ANALYSIS_GRAIN_H

#include "common/units.h"
#include "logs/file_group.h"

/* What a call costs, as the bytes that could move in that time. */
#define GRAIN_CALL_BYTES (256.0 * KIB)

enum {
    GRAIN_MANY_CALLS = 1000,
    GRAIN_SMALL_BYTES = 100 * KIB,
    GRAIN_SMALL_BINS = 4 /* of Darshan's histogram, up to that size */
};

static inline bool grain_is_fine(int64_t bytes, int64_t calls)
{
    return calls >= GRAIN_MANY_CALLS && bytes / calls <= GRAIN_SMALL_BYTES;
}

/* A few words, or NULL if nothing shows. */
const char *grain_sign(const struct file_group *group);

/* Its time in MPI-IO, beyond what its own bytes took in the file system. */
double grain_lost_seconds(const struct file_group *group);

#endif
