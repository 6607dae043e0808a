/* The fabric over MPI. A node's first rank runs its service thread, which any rank may ask.
 *
 * A request has tag 0, and names a tag of its own for its payload. The next tag is for the reply
 * and then its body.
 */
#ifndef WEIR_MEM_MPI_LINK_H
#define WEIR_MEM_MPI_LINK_H

#include <mpi.h>

#include "mem/rpc/cluster.h"

enum {
    TAG_REQUEST = 0,
    TAG_LEASES = 1024
};

struct region {
    char *low, *high;
};

struct link {
    struct fabric fabric;
    struct cluster *cluster;
    MPI_Comm comm;
    int *leaders; /* by node */
    atomic_bool leased[TAG_LEASES];

    pthread_t service;
    bool serves;
    atomic_bool stopping;
    atomic_int tasks;

    MPI_Win window; /* MPI_WIN_NULL unless one-sided calls make progress */
    LIST(struct region) regions;
};

void link_exchange(struct fabric *fabric, struct rpc **rpcs, int count);

/* Leaves the processor to others if that takes long. */
void link_wait(MPI_Request *request);

/* Ends the job, for a message that there is no room for. */
void link_abort(const struct link *link, int source, int tag);

bool service_start(struct link *link);
void service_stop(struct link *link);

/* Collective. */
void window_open(struct link *link);
void window_close(struct link *link);

#endif
