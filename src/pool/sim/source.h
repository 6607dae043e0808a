/* A tenant's endless stream of requests, generated or replayed. It takes no memory as it goes. */
#ifndef WEIR_POOL_SOURCE_H
#define WEIR_POOL_SOURCE_H

#include "pool/sim/tenant.h"
#include "sim/random.h"

enum {
    SOURCE_QUANTILES = 1024
};

struct arrival {
    int64_t time_ns, block, blocks;
    bool write;
};

/* What a source aims at. */
struct source_setup {
    int64_t blocks; /* every request lies below this */
    int64_t guaranteed_bytes_per_s;
    uint64_t seed;
};

struct source {
    struct tenant tenant;
    int64_t blocks;
    double clock_ns; /* of the last arrival */
    int64_t at;      /* the next access of the trace, or the current phase */
    /* The rest is the generator's. Phases draw apart from requests, so that their times do not
     * depend on how many requests a policy lets through. */
    struct random_stream for_requests, for_phases;
    double phase_end_ns, full_rate; /* requests in a nanosecond, at a load of 1 */
    int64_t cursors[2];             /* where the last read and the last write ended */
    int64_t places;                 /* at which a request may start */
    double ranks[SOURCE_QUANTILES + 1];
};

/* `tenant` is settled. The seed also picks where in its trace or phases it starts. */
void source_start(struct source *source, const struct tenant *tenant,
                  const struct source_setup *setup, int64_t now_ns);
struct arrival source_next(struct source *source);

/* A closed loop had to wait until now for its last request to be taken. */
void source_hold(struct source *source, int64_t now_ns);

/* The first `requests` of a generated workload. A closed loop keeps within its guarantee. */
struct trace *workload_trace(const struct workload *workload, const struct source_setup *setup,
                             int64_t requests);

#endif
