/* An OST. It serves RPCs one at a time, in order; each then waits out a latency that overlaps. */
#ifndef WEIR_TUNE_SIMULATED_SERVER_H
#define WEIR_TUNE_SIMULATED_SERVER_H

#include "sim/events.h"
#include "sim/random.h"

struct server_model {
    double latency_us, rpc_us, piece_us, mb_per_s;
    double jitter; /* a service time varies by up to this share, either way */
    double load;   /* the share of its time that goes to others, whose RPCs come at random */
    bool swamps;
};

/* Fill in the first two, and free `finishes.at`. */
struct server {
    struct server_model model;
    struct random_stream random;
    int64_t busy_until_ns, next_foreign_ns;
    WEIR_ARRAY(int64_t) finishes; /* from `served` on, those of the RPCs in its queue */
    int64_t served;
};

/* The time from now until the reply arrives. */
int64_t server_accept(struct server *server, int64_t now_ns, int64_t bytes, int64_t pieces);

#endif
