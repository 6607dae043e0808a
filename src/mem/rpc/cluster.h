/* The nodes of a job, as one process reaches them. Thread-safe.
 *
 * Locks are taken in this order:
 *
 *   1. a file's latch, which is job-wide
 *   2. the mutex of an open file
 *   3. a fragment's lock; a second one is only tried
 *   4. the mutex of a process's backing handles, and then a file store's
 *   5. the node's table
 *
 * A request is sent with at most the first two held. The server takes only the last three, and
 * sends none. A task is a client on a thread of its own, which takes no latch.
 */
#ifndef WEIR_MEM_RPC_CLUSTER_H
#define WEIR_MEM_RPC_CLUSTER_H

#include "mem/server/server.h"

/* A request to a node, and then its reply. */
struct rpc {
    int node;
    struct request request;
    const void *payload;
    struct reply reply;
    void *body; /* with `room` bytes for the reply's; or NULL, and then the caller frees it */
    int64_t room;
};

/* What carries requests to other nodes: MPI, or plain calls between folders of one host. */
struct fabric {
    struct exposer exposer; /* optional, as a pair with `fetch` */
    /* Returns when all have their replies. At most 8 go to one node, and those are adjacent. */
    void (*exchange)(struct fabric *fabric, struct rpc **rpcs, int count);
    bool (*fetch)(struct fabric *fabric, int node, uint64_t address, void *bytes, int size);
};

struct drain;
struct ledger;

struct cluster {
    int node_count, self;
    struct fabric *fabric; /* NULL for a single node */
    struct node_options options;
    int (*run_task)(struct cluster *cluster, const struct request *request, const void *payload,
                    struct weir_error *err);
    bool sees_posix_calls;     /* of every rank, so that a write-back may follow its close */
    struct weir_error refusal; /* if not empty, why there can be no memory files */

    pthread_mutex_t mutex;
    struct node *_Atomic node; /* NULL until it is needed: most jobs have no memory file */
    struct ledger *ledger;
    struct drain *_Atomic drain;
    atomic_int drain_users;
};

int cluster_node(struct cluster *cluster, struct node **node, struct weir_error *err);

/* Carries out a request that has come to this node. Release the answer. */
void cluster_serve(struct cluster *cluster, const struct request *request, const void *payload,
                   struct answer *answer);

/* The same, with a copy of the body. */
void cluster_serve_rpc(struct cluster *cluster, struct rpc *rpc);

/* Returns the first failure, which is an -EAGAIN only if there is no other. */
int cluster_ask(struct cluster *cluster, struct rpc *rpcs, int count, struct weir_error *err);

/* Sends one request to every node. If `out` is given, release what it gets, whatever the result. */
int cluster_ask_all(struct cluster *cluster, struct request request, const void *payload,
                    struct rpc **out, struct weir_error *err);
void cluster_release(const struct cluster *cluster, struct rpc *rpcs);

/* Whether any process on the nodes has a descriptor of the file, or the job a forked child. In
 * doubt, yes. */
bool cluster_finds_holder(struct cluster *cluster, const char *path);

/* One request with a payload of its own for each node. */
struct rpc_scatter {
    struct cluster *cluster;
    byte_list *payloads; /* NULL if memory was short */
};

struct rpc_scatter rpc_scatter_begin(struct cluster *cluster);
void rpc_scatter_add(struct rpc_scatter *scatter, int node, const void *bytes, int64_t size);

/* Ends it. Nodes without a payload are left out, unless `to_all`. */
int rpc_scatter_send(struct rpc_scatter *scatter, struct request request, bool to_all,
                     struct weir_error *err);

/* Metadata is hash-partitioned across the nodes. */
static inline int cluster_metadata_owner(const struct cluster *cluster, uint64_t number)
{
    return (int)(number % cluster->node_count);
}

/* A job-wide lock with a value. Taking it waits. */
int cluster_take_latch(struct cluster *cluster, uint64_t name, void *value, size_t size,
                       struct weir_error *err);
void cluster_give_latch(struct cluster *cluster, uint64_t name, const void *value, size_t size);

#define mem_no_memory(err) weir_fail(err, -ENOMEM, "out of memory")

#endif
