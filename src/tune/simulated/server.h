/* An OST. It serves RPCs one at a time, in order; each then waits out a latency that overlaps. The
 * length of its queue costs no throughput, as on real Lustre: see docs/tune-evidence.md. */
#ifndef WEIR_TUNE_SIMULATED_SERVER_H
#define WEIR_TUNE_SIMULATED_SERVER_H

#include "sim/events.h"
#include "sim/random.h"

struct server_model {
    double latency_us, rpc_us, piece_us, mb_per_s;
    double seek_us; /* for an RPC that does not start where the one before ended */
    double jitter;  /* a service time varies by up to this share, either way */
    double load;    /* the share of its time that goes to others, whose RPCs come at random */
};

struct server_request {
    const void *object;
    int64_t offset, end, bytes, pieces;
};

/* Fill in the first two. */
struct server {
    struct server_model model;
    struct random_stream random;
    int64_t busy_until_ns, next_foreign_ns;
    struct server_request last;
};

/* The time from now until the reply arrives. */
int64_t server_accept(struct server *server, int64_t now_ns, const struct server_request *request);

#endif
