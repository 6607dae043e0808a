/* What the ranks of a team say to each other. */
#include <sched.h>
#include <string.h>

#include "common/clock.h"
#include "common/units.h"
#include "mem/base/backoff.h"
#include "mpiio/error.h"
#include "mpiio/team.h"

enum {
    SPINS_BEFORE_YIELDING = 32,
    PATIENCE_SECONDS = 10,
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

void team_wait_for_all(MPI_Request *request, MPI_Comm comm, const char *call, const char *duty)
{
    int64_t deadline_ns = weir_clock_ns() + PATIENCE_SECONDS * SECOND_NS;
    int done = false, rank, size;

    for (int spins = 0; !done && weir_clock_ns() < deadline_ns; team_relax(&spins))
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    if (done)
        return;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    /* Nobody knows which ranks are here, and all of them would be too many. */
    if ((rank & (rank - 1)) == 0 || rank == size - 1)
        weir_warn("rank %d has waited %d s in %s for the others; it waits for ever unless all %d "
                  "ranks %s",
                  rank, PATIENCE_SECONDS, call, size, duty);
    team_wait(request, 1);
}

void team_await_all(MPI_Comm comm, const char *call, const char *duty)
{
    MPI_Request request;

    MPI_Ibarrier(comm, &request);
    team_wait_for_all(&request, comm, call, duty);
}

void team_nap_until_all(const struct team *team)
{
    MPI_Request request;
    int64_t since_ns = 0, naps_from_ns = weir_clock_ns() + 10 * MILLISECOND_NS;

    if (team->comm == MPI_COMM_NULL)
        return;
    MPI_Ibarrier(team->comm, &request);
    for (int done, spins = 0;
         MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
        if (weir_clock_ns() < naps_from_ns)
            team_relax(&spins);
        else
            backoff_pause(&since_ns);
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

/* By dissemination, which spares each file a second communicator. */
void team_node_max(const struct team *team, int64_t *values, int count)
{
    const int *members = team->members + team->node_starts[team->node_index];
    int64_t theirs[TEAM_MOST_VALUES];
    MPI_Request requests[2];
    int size = team->node_size;

    for (int distance = 1; distance < size; distance *= 2) {
        MPI_Irecv(theirs, count, MPI_INT64_T, members[(team->node_rank + size - distance) % size],
                  TEAM_NODE_TAG, team->comm, &requests[0]);
        MPI_Isend(values, count, MPI_INT64_T, members[(team->node_rank + distance) % size],
                  TEAM_NODE_TAG, team->comm, &requests[1]);
        team_wait(requests, 2);
        for (int i = 0; i < count; i++)
            values[i] = max64(values[i], theirs[i]);
    }
}

void team_node_barrier(const struct team *team)
{
    /* The messages order the ranks, and the fences their use of shared memory. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    team_node_max(team, &(int64_t){ 0 }, 0);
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
