/* What the ranks of a team say to each other. */
#include <sched.h>
#include <string.h>

#include "mpiio/error.h"
#include "mpiio/team.h"

enum {
    SPINS_BEFORE_YIELDING = 32,
    CLASS_BITS = 16
};

void team_relax(int *spins)
{
    if (*spins < SPINS_BEFORE_YIELDING)
        ++*spins;
    else
        sched_yield();
}

void team_wait(MPI_Request *requests, int count)
{
    for (int i = 0, spins = 0, done; i < count; i += done) {
        MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
        if (!done)
            team_relax(&spins);
    }
}

void team_reduce(const struct team *team, void *values, int count, MPI_Datatype type, MPI_Op op)
{
    MPI_Request request;

    if (team->comm == MPI_COMM_NULL)
        return;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, team->comm, &request);
    team_wait(&request, 1);
}

void team_broadcast(const struct team *team, void *bytes, int size, int root)
{
    MPI_Request request;

    if (team->comm == MPI_COMM_NULL)
        return;
    MPI_Ibcast(bytes, size, MPI_BYTE, root, team->comm, &request);
    team_wait(&request, 1);
}

int64_t team_sum_before(const struct team *team, int64_t value)
{
    MPI_Request request;
    int64_t including;

    if (team->comm == MPI_COMM_NULL)
        return 0;
    MPI_Iscan(&value, &including, 1, MPI_INT64_T, MPI_SUM, team->comm, &request);
    team_wait(&request, 1);
    return including - value;
}

void team_node_barrier(const struct team *team)
{
    MPI_Request request;

    if (team->node == MPI_COMM_NULL)
        return;
    /* The barrier orders the ranks, and the fences their use of shared memory. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    MPI_Ibarrier(team->node, &request);
    team_wait(&request, 1);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

int team_agree(const struct team *team, int class, int64_t *values, int count,
               struct weir_error *err)
{
    int64_t all[1 + TEAM_MOST_VALUES] = { 0 };

    if (class != MPI_SUCCESS)
        all[0] = (int64_t)(team->size - team->rank) << CLASS_BITS | class;
    for (int i = 0; i < count; i++)
        all[1 + i] = values[i];
    team_reduce(team, all, 1 + count, MPI_INT64_T, MPI_MAX);
    for (int i = 0; i < count; i++)
        values[i] = all[1 + i];
    if (all[0] == 0)
        return class;

    int first = team->size - (int)(all[0] >> CLASS_BITS);
    struct weir_error theirs = { "" };

    if (first == team->rank)
        strcpy(theirs.text, err->text);
    team_broadcast(team, &theirs, sizeof(theirs), first);
    if (class != MPI_SUCCESS)
        return class;
    return weir_fail(err, (int)(all[0] & ((1 << CLASS_BITS) - 1)), "%s (on rank %d)", theirs.text,
                     first);
}

int team_agree_on(const struct team *team, int class, int64_t value, const char *what,
                  struct weir_error *err)
{
    int64_t bounds[] = { value, ~value };

    if ((class = team_agree(team, class, bounds, 2, err)) == MPI_SUCCESS && bounds[0] != ~bounds[1])
        return weir_fail(err, MPI_ERR_NOT_SAME, "the ranks disagree on %s", what);
    return class;
}
