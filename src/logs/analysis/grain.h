/* How fine-grained access shows in a group of files. */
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

static inline bool grain_is_fine(int64_t bytes, int64_t calls, int64_t many_calls)
{
    return calls >= many_calls && bytes / calls <= GRAIN_SMALL_BYTES;
}

#define GRAIN_EXCHANGE "datatypes and exchange"

/* A few words, or NULL if nothing shows. Fewer calls than `many_calls` are no sign. */
const char *grain_sign(const struct file_group *group, int64_t many_calls);

/* Whether its collective calls reached the file system as they were, and small. */
bool grain_is_unmerged(const struct file_group *group, int way);

/* Whether a file system of that type, which may be NULL, is one where merging them pays. */
bool grain_is_network(const char *type);

#endif
