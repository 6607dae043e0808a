/* Carrying out a request on this process's node. The server asks no other node for anything. */
#ifndef WEIR_MEM_SERVER_SERVER_H
#define WEIR_MEM_SERVER_SERVER_H

#include "mem/node/fragment.h"

/* Lets other nodes fetch the slot at `bytes`, perhaps with more of the memory from low to high. */
struct exposer {
    bool (*expose)(struct exposer *exposer, char *bytes, char *low, char *high);
};

struct answer {
    struct reply reply;
    const void *body; /* in one of the next two */
    byte_list list;
    struct image image;
};

enum pace {
    PACE_QUICK, /* the service thread runs it */
    PACE_SLOW,  /* a thread of its own does, so that the node goes on serving */
    PACE_TASK,  /* likewise; it asks other nodes, and so is not the server's but a client's work */
};

enum pace server_pace(const struct request *request);

/* `answer` starts as zeros. The same thread releases it, and soon: it may hold a fragment's lock.
 */
void server_handle(struct node *node, struct exposer *exposer, const struct request *request,
                   const void *payload, struct answer *answer);
void answer_release(struct answer *answer);

#endif
