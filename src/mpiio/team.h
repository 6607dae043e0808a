/* The ranks that opened a file together, on communicators of their own.
 *
 * Making those costs more than a small file's I/O, so a team that is left stays with the program's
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
    MPI_Comm node; /* likewise for a single rank on the node */
    int rank, size;
    int node_rank, node_size;
    int node_count, largest_node;
    int *members;     /* the ranks, node by node */
    int *node_starts; /* node_count + 1 indices into members */
    int node_index;

    int64_t id; /* the same on all ranks */
    int ranks_per_node;
    int64_t segment_token; /* of the outboxes that its node used last; 0: none */
};

/* On the program's communicator. If any rank `declines`, all get NULL and MPI_SUCCESS. */
int team_join(MPI_Comm comm, int ranks_per_node, bool declines, struct team **out,
              struct weir_error *err);

/* Accepts NULL. */
void team_leave(struct team *team);

/* Local. */
void team_wait(MPI_Request *requests, int count);
void team_relax(int *spins);

void team_reduce(const struct team *team, void *values, int count, MPI_Datatype type, MPI_Op op);
void team_broadcast(const struct team *team, void *bytes, int size, int root);
int64_t team_sum_before(const struct team *team, int64_t value);
void team_node_barrier(const struct team *team);

enum {
    TEAM_MOST_VALUES = 7
};

/* If any rank failed, all do: with their own error or that of the first. Each of `values` becomes
 * the greatest among the ranks. */
int team_agree(const struct team *team, int class, int64_t *values, int count,
               struct weir_error *err);

/* Also fails, with MPI_ERR_NOT_SAME, unless `value` is the same on all ranks. */
int team_agree_on(const struct team *team, int class, int64_t value, const char *what,
                  struct weir_error *err);

#endif
