/* Carrying out a request on this process's node. */
#ifndef WEIR_MEM_SERVER_SERVER_H
#define WEIR_MEM_SERVER_SERVER_H

#include "mem/node/fragment.h"
#include "mem/rpc/cluster.h"

struct answer {
    struct reply reply;
    const void *body; /* in one of the next two */
    byte_list list;
    struct image image;
};

/* The same thread releases the answer, and soon: it may hold a fragment's lock. */
void serve(struct cluster *cluster, const struct request *request, const void *payload,
           struct answer *answer);
void answer_release(struct answer *answer);

/* Both steps, with a copy of the body. */
void serve_rpc(struct cluster *cluster, struct rpc *rpc);

#endif
