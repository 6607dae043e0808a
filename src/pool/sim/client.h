/* Submits a source's requests to a volume, and times them.
 *
 * At most `depth` are in flight. An open loop that falls behind keeps no queue: its source simply
 * yields arrivals that lie in the past, and their latency counts from there. */
#ifndef WEIR_POOL_CLIENT_H
#define WEIR_POOL_CLIENT_H

#include "pool/engine/engine.h"
#include "pool/engine/histogram.h"
#include "pool/sim/source.h"

struct flight {
    struct request request;
    int64_t arrival_ns;
};

/* Start from zeros, and set the first three fields. */
struct client {
    struct events *events;
    struct volume *volume;
    struct source_setup setup;

    int64_t quota; /* requests that it may still submit; 0 stops it */
    int in_flight;
    int error;                   /* of a request that failed, after which it stops */
    struct histogram latency[2]; /* outside collection, and inside */

    struct source source;
    struct arrival next;
    int64_t alarm_ns;
    bool submitting;
    int spare_count;
    struct flight *spares[TENANT_MOST_DEPTH], flights[TENANT_MOST_DEPTH];
};

/* Begins a tenant's work, in place of any earlier one, whose requests in flight still finish. */
void client_start(struct client *client, const struct tenant *tenant, int64_t quota);

/* For how long the oldest request that was not yet submitted has waited; 0 in a closed loop. */
int64_t client_backlog_ns(const struct client *client);

#endif
