/* The ranks that opened a file together, on a communicator of their own.
 *
 * Making one costs more than a small file's I/O, so a team that is left stays with the program's
 * communicator for the next open. Calls are collective unless they say otherwise. Their waits
 * yield the processor, since the rank waited for may need it.
 */
#ifndef WEIR_MPIIO_TEAM_H
#define WEIR_MPIIO_TEAM_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include <weir/error.h>

struct team {
    MPI_Comm comm; /* MPI_COMM_NULL for a single rank */
    MPI_Comm self; /* MPI_COMM_SELF; under MPI sessions its like for a single rank, or else null */
    /* Several files have it, so it is no place for nonblocking calls, whose order may differ. */
    bool shared;
    bool one_host; /* though perhaps as several simulated nodes */
    int rank, size;
    int node_rank, node_size;
    int node_count, largest_node;
    int *members;     /* the ranks, node by node */
    int *node_starts; /* node_count + 1 indices into members */
    int node_index;

    int64_t id; /* the same on all ranks */
    int ranks_per_node;
    int64_t segment_token; /* of the outboxes that its node used last; 0: none */
    struct team *second;
};

/* On the program's communicator. If any rank `declines`, all get NULL and MPI_SUCCESS. */
int team_join(MPI_Comm comm, int ranks_per_node, bool declines, struct team **out,
              struct weir_error *err);

/* Accepts NULL. */
void team_leave(struct team *team);

/* The same ranks on another communicator, which lasts as long as the team; NULL if the MPI has none
 * left. The first function is local, and must be true on all ranks. */
bool team_may_have_second(const struct team *team);
struct team *team_second(struct team *team);

/* For team_join: fills in the nodes. False if the MPI has no communicator left. */
bool team_find_nodes(struct team *team);

/* Local. */
bool team_may_have_threads(void);
void team_wait(MPI_Request *requests, int count);
void team_relax(int *spins);

/* For the first meeting of the ranks of `comm`, in the function `call`. If it takes long, a few of
 * them say that all ranks must do what `duty` says. The second is a barrier. */
void team_wait_for_all(MPI_Request *request, MPI_Comm comm, const char *call, const char *duty);
void team_await_all(MPI_Comm comm, const char *call, const char *duty);

/* A barrier that, if it takes long, leaves the processor to those who still work. */
void team_nap_until_all(const struct team *team);

void team_reduce(const struct team *team, void *values, int count, MPI_Datatype type, MPI_Op op);
void team_broadcast(const struct team *team, void *bytes, int size, int root);
int64_t team_sum_before(const struct team *team, int64_t value);

enum {
    TEAM_MOST_VALUES = 7,
    TEAM_NODE_TAG = 100 /* not for other messages */
};

/* Among the ranks of this node. Each of `values` becomes the greatest. */
void team_node_max(const struct team *team, int64_t *values, int count);
void team_node_barrier(const struct team *team);

/* If any rank failed, all do: with their own error or that of the first. Each of `values` becomes
 * the greatest among the ranks. */
int team_agree(const struct team *team, int class, int64_t *values, int count,
               struct weir_error *err);

/* Also fails, with MPI_ERR_NOT_SAME, unless `value` is the same on all ranks. */
int team_agree_on(const struct team *team, int class, int64_t value, const char *what,
                  struct weir_error *err);

#endif
