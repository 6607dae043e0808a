/* Which ranks of a team share a node. */
#include "common/units.h"
#include "mpiio/team.h"

/* Also notes whether all ranks are on one host. -1 if the MPI has no communicator left. */
static int first_rank_of_node(struct team *team)
{
    int group = team->ranks_per_node > 0 ? team->rank / team->ranks_per_node : 0;
    int leader = team->rank, host_size;
    MPI_Comm host, node;

    if (MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &host))
        return -1;
    MPI_Comm_size(host, &host_size);
    team->one_host = host_size == team->size;
    node = host;
    if (team->ranks_per_node > 0) {
        int rc = MPI_Comm_split(host, group, team->rank, &node);

        MPI_Comm_free(&host);
        if (rc != MPI_SUCCESS)
            return -1;
    }
    team_broadcast(&(struct team){ .comm = node }, &leader, sizeof(leader), 0);
    MPI_Comm_free(&node);
    return leader;
}

/* Nodes are numbered in the order of their first ranks, which `node_of` holds at first. */
static void list_members(struct team *team, int *node_of)
{
    team->node_count = 0;
    team->node_starts[1] = 0;
    for (int rank = 0; rank < team->size; rank++) {
        node_of[rank] = node_of[rank] == rank ? team->node_count++ : node_of[node_of[rank]];
        team->node_starts[node_of[rank] + 2]++;
    }
    team->node_index = node_of[team->rank];
    team->node_size = team->node_starts[team->node_index + 2];
    for (int node = 2; node <= team->node_count; node++)
        team->node_starts[node] += team->node_starts[node - 1];
    for (int rank = 0; rank < team->size; rank++) {
        team->members[team->node_starts[node_of[rank] + 1]++] = rank;
        team->node_rank += rank < team->rank && node_of[rank] == team->node_index;
    }
    for (int node = 0; node < team->node_count; node++)
        team->largest_node =
            (int)max64(team->largest_node, team->node_starts[node + 1] - team->node_starts[node]);
}

bool team_find_nodes(struct team *team)
{
    int *node_of = team->node_starts + team->size + 2;
    MPI_Request request;

    MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_RETURN);
    int leader = first_rank_of_node(team);

    MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Iallgather(&leader, 1, MPI_INT, node_of, 1, MPI_INT, team->comm, &request);
    team_wait(&request, 1);
    for (int rank = 0; rank < team->size; rank++)
        if (node_of[rank] < 0)
            return false;
    list_members(team, node_of);
    return true;
}
