/* The parameters of the request generator, and the presets that are rows of them. */
#ifndef WEIR_POOL_WORKLOAD_H
#define WEIR_POOL_WORKLOAD_H

#include <stdbool.h>

enum {
    WORKLOAD_PHASES = 6
};

struct phase {
    double seconds; /* 0 ends the list */
    /* What it asks for, as a share of the tenant's guaranteed bandwidth; 0 idles. In a closed loop
     * this is the pace of the application's computing, which storage may hold back. */
    double load;
    double read_share;       /* of requests */
    double sequential_share; /* those that go on where the last read, or the last write, ended */
};

struct workload {
    bool closed_loop;
    bool flushes; /* a flush follows each write, which lasts until that is done */
    double depth; /* of a closed loop: requests in flight, for each guaranteed channel */
    /* A request has the least size, doubled with this chance, again and again, up to the most. */
    int least_blocks, most_blocks;
    double doubling;
    double skew;   /* Zipf's exponent over addresses, from 0 (uniform) to below 1 */
    double jitter; /* a phase lasts its seconds, give or take this share of them; below 1 */
    struct phase phases[WORKLOAD_PHASES]; /* they repeat; at least one has a load */
};

struct preset {
    const char *name, *summary;
    struct workload workload;
};

/* Ends with a row whose name is NULL. */
extern const struct preset presets[];

#endif
