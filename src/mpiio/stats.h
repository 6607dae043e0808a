/* What --stats reports. */
#ifndef WEIR_MPIIO_STATS_H
#define WEIR_MPIIO_STATS_H

#include <pthread.h>

#include "access/transfer.h"
#include "mpiio/team.h"

/* The engine's methods, and two more. */
enum {
    METHOD_AGGREGATE = WEIR_METHOD_DIRECT + 1,
    METHOD_MEMORY,
    STATS_METHODS
};

struct stats {
    pthread_mutex_t mutex;
    struct stats_row {
        int64_t calls, bytes, time_ns;
        /* Of the largest call. */
        struct pattern in_file;
        int64_t memory_extents;
        const char *why, *why_independent;
    } rows[2][STATS_METHODS];
};

/* How one call went. */
struct report {
    int64_t done_bytes;
    int method;
    const char *why;
    const char *why_independent; /* of a collective call that was not aggregated */
};

void stats_note(struct stats *stats, const struct transfer *transfer, const struct report *report,
                int64_t time_ns);

/* Collective. Rank 0 prints to standard error. */
void stats_print(const struct stats *stats, const struct team *team, const char *name,
                 const char *file_system, bool json);

#endif
