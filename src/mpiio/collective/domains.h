/* Who aggregates what. The file is cut into chunks of whole stripes, dealt round-robin to the
 * aggregators, so that a stripe always has the same single writer. */
#ifndef WEIR_MPIIO_COLLECTIVE_DOMAINS_H
#define WEIR_MPIIO_COLLECTIVE_DOMAINS_H

#include "access/fs/lustre.h"
#include "mpiio/team.h"
#include "settings/settings.h"

enum {
    MOST_AGGREGATORS = 1024
};

struct domains {
    const struct settings *settings;
    const struct striping *striping;
    int count;
    int own; /* this rank's number as an aggregator; -1 if it is none */
    int ranks[MOST_AGGREGATORS];
    int nodes[MOST_AGGREGATORS];
};

/* The stretch of the file that is exchanged in one step: at most one chunk for each aggregator. */
struct round {
    int64_t low, high;
    int64_t chunk_bytes;
    int chunks;      /* 0: the transfer is over */
    int aggregators; /* those in use in this part of the file */
};

struct chunk {
    int64_t low, high;
    int aggregator;
};

int domains_aggregator_count(const struct settings *settings, const struct team *team);

/* 0 if the file has no stripes and no hint gives a unit. */
int64_t domains_stripe_bytes(const struct settings *settings, const struct striping *striping,
                             int64_t offset);

void domains_init(struct domains *domains, const struct settings *settings,
                  const struct striping *striping, const struct team *team);
int64_t domains_largest_chunk(const struct domains *domains);

/* From `low` to `limit` at most; `limit` is `end` if that is where all data ends. */
struct round domains_round(const struct domains *domains, int64_t low, int64_t limit, int64_t end);

struct chunk round_chunk(const struct round *round, int index);

/* The index of an aggregator's chunk; -1 if it has none in this round. */
int round_index_of(const struct round *round, int aggregator);

#endif
