/* What --stats reports. */
#ifndef WEIR_MPIIO_STATS_H
#define WEIR_MPIIO_STATS_H

#include <pthread.h>

#include "access/buffer/buffer.h"
#include "mpiio/team.h"
#include "settings/settings.h"

struct stats {
    pthread_mutex_t mutex;
    struct stats_row {
        int64_t calls, bytes, time_ns;
        double predicted_ns;
        /* Of the largest call. */
        struct pattern in_file;
        int64_t memory_extents;
        int aggregators;
        const char *why, *why_independent;
    } rows[2][METHOD_KINDS];
};

/* How one call went. */
struct report {
    struct store_outcome outcome;
    int aggregators;
    const char *why_independent; /* of a collective call that was not aggregated */
};

void stats_note(struct stats *stats, const struct transfer *transfer, const struct report *report,
                int64_t time_ns);

/* Once, before printing. */
void stats_note_flushes(struct stats *stats, struct buffer_tally tally);

void stats_note_open(bool in_memory);

/* At the end, on rank 0: says if it has opened no file, could buffer none, or --mem matched none.
 */
void stats_print_misses(const struct settings *settings);

/* Collective. Rank 0 prints to standard error. */
void stats_print(const struct stats *stats, const struct team *team, const char *name,
                 const char *file_system, bool json);

#endif
