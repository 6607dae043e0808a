/* Forming teams, and keeping them between opens. */
#include "mpiio/team.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/units.h"
#include "mpiio/error.h"
#include "mpiio/native.h"

/* The attribute on a program's communicator. It lives while that does, or any team from it. */
struct home {
    struct team *idle;
    int64_t teams_formed;
    int users;
    bool orphaned;
};

struct housed_team {
    struct team team;
    struct home *home;
};

static pthread_mutex_t homes = PTHREAD_MUTEX_INITIALIZER;
static int home_key;

static void disband(struct team *team)
{
    if (!team)
        return;
    if (team->node != MPI_COMM_NULL && team->node != team->comm)
        MPI_Comm_free(&team->node);
    if (team->comm != MPI_COMM_NULL)
        MPI_Comm_free(&team->comm);
    free(team->members);
    free(team);
}

/* Gives up one use of the home, and leaves `team` there if it can. */
static void leave_home(struct home *home, struct team *team, bool orphan)
{
    pthread_mutex_lock(&homes);
    struct team *unwanted = home->idle;

    home->orphaned |= orphan;
    if (home->orphaned && team)
        unwanted = team;
    else
        home->idle = team;
    bool last = --home->users == 0;
    pthread_mutex_unlock(&homes);
    disband(unwanted);
    if (last)
        free(home);
}

static int on_comm_free(MPI_Comm comm, int key, void *home, void *unused)
{
    (void)comm, (void)key, (void)unused;
    leave_home(home, NULL, true);
    return MPI_SUCCESS;
}

/* Later in MPI_Finalize it may be too late to free communicators. */
static void clear_world(void)
{
    void *home;
    int found;

    MPI_Comm_get_attr(MPI_COMM_WORLD, home_key, &home, &found);
    if (found)
        MPI_Comm_delete_attr(MPI_COMM_WORLD, home_key);
}

static void create_key(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_comm_free, &home_key, NULL);
    native_at_finalize(clear_world);
}

/* Takes one use of the communicator's home, and its idle team. */
static struct home *enter_home(MPI_Comm comm, struct team **idle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct home *home;
    int found;

    pthread_once(&once, create_key);
    MPI_Comm_get_attr(comm, home_key, &home, &found);
    if (!found) {
        if (!(home = calloc(1, sizeof(*home))))
            return NULL;
        home->users = 1;
        MPI_Comm_set_attr(comm, home_key, home);
    }
    pthread_mutex_lock(&homes);
    home->users++;
    *idle = home->idle;
    home->idle = NULL;
    pthread_mutex_unlock(&homes);
    return home;
}

static void split_nodes(struct team *team)
{
    MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &team->node);
    if (team->ranks_per_node > 0) {
        MPI_Comm machine = team->node;

        MPI_Comm_split(machine, team->rank / team->ranks_per_node, team->rank, &team->node);
        MPI_Comm_free(&machine);
    }
    MPI_Comm_rank(team->node, &team->node_rank);
    MPI_Comm_size(team->node, &team->node_size);
}

/* Nodes are numbered in the order of their first ranks. `node_of` has room for every rank. */
static void list_members(struct team *team, int *node_of)
{
    MPI_Group node_group, group;
    MPI_Request request;
    int first = 0, leader;

    MPI_Comm_group(team->node, &node_group);
    MPI_Comm_group(team->comm, &group);
    MPI_Group_translate_ranks(node_group, 1, &first, group, &leader);
    MPI_Group_free(&node_group);
    MPI_Group_free(&group);
    MPI_Iallgather(&leader, 1, MPI_INT, node_of, 1, MPI_INT, team->comm, &request);
    team_wait(&request, 1);

    team->node_count = 0;
    team->node_starts[1] = 0;
    for (int rank = 0; rank < team->size; rank++) {
        node_of[rank] = node_of[rank] == rank ? team->node_count++ : node_of[node_of[rank]];
        team->node_starts[node_of[rank] + 2]++;
    }
    for (int node = 2; node <= team->node_count; node++)
        team->node_starts[node] += team->node_starts[node - 1];
    for (int rank = 0; rank < team->size; rank++)
        team->members[team->node_starts[node_of[rank] + 1]++] = rank;
    team->node_index = node_of[team->rank];
    for (int node = 0; node < team->node_count; node++)
        team->largest_node =
            (int)max64(team->largest_node, team->node_starts[node + 1] - team->node_starts[node]);
}

static int form(struct team *team, MPI_Comm comm, struct weir_error *err)
{
    MPI_Group group;

    /* Not MPI_Comm_dup, which would copy the program's attributes. */
    MPI_Comm_group(comm, &group);
    int rc = MPI_Comm_create(comm, group, &team->comm);
    MPI_Group_free(&group);
    if (rc != MPI_SUCCESS)
        return weir_fail(err, MPI_ERR_OTHER, "no communicator is left; close some files");
    MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_ARE_FATAL);
    split_nodes(team);
    list_members(team, team->node_starts + team->size + 2);
    /* MPICH has only some 2000 communicators. */
    if (team->node_size == 1 || team->node_count == 1)
        MPI_Comm_free(&team->node);
    if (team->node_count == 1)
        team->node = team->comm;
    return MPI_SUCCESS;
}

static struct team *allocate(MPI_Comm comm)
{
    struct housed_team *housed = calloc(1, sizeof(*housed));

    if (!housed)
        return NULL;
    struct team *team = &housed->team;
    team->comm = team->node = MPI_COMM_NULL;
    team->node_size = team->node_count = team->largest_node = 1;
    MPI_Comm_rank(comm, &team->rank);
    MPI_Comm_size(comm, &team->size);
    if (!(team->members = calloc(3 * (size_t)team->size + 2, sizeof(int)))) {
        free(housed);
        return NULL;
    }
    team->node_starts = team->members + team->size;
    team->node_starts[1] = 1;
    return team;
}

static int join_others(MPI_Comm comm, int ranks_per_node, bool declines, struct team **out,
                       struct weir_error *err)
{
    enum {
        DECLINES,
        NO_MEMORY,
        PER_NODE,
        NEWEST,
        OLDEST,
        VOTES
    };
    struct team *idle = NULL, *fresh = allocate(comm);
    struct home *home = enter_home(comm, &idle);
    int64_t id = idle ? idle->id : 0;
    int64_t votes[VOTES] = { declines, !fresh || !home, ranks_per_node, id, -id };
    int rc = MPI_SUCCESS;

    team_reduce(&(struct team){ .comm = comm }, votes, VOTES, MPI_INT64_T, MPI_MAX);
    if (!fresh || !home || votes[NO_MEMORY] || votes[DECLINES]) {
        disband(fresh);
        if (home)
            leave_home(home, idle, false);
        return votes[DECLINES] ? MPI_SUCCESS : error_no_memory(err);
    }
    /* Threads can close files in different orders, and so leave different teams idle. */
    if (idle && votes[NEWEST] == -votes[OLDEST] && idle->ranks_per_node == votes[PER_NODE]) {
        disband(fresh);
        *out = idle;
        return MPI_SUCCESS;
    }
    disband(idle);
    ((struct housed_team *)fresh)->home = home;
    fresh->id = ++home->teams_formed;
    fresh->ranks_per_node = (int)votes[PER_NODE];
    if ((rc = form(fresh, comm, err)) != MPI_SUCCESS) {
        disband(fresh);
        leave_home(home, NULL, false);
        return rc;
    }
    *out = fresh;
    return MPI_SUCCESS;
}

int team_join(MPI_Comm comm, int ranks_per_node, bool declines, struct team **out,
              struct weir_error *err)
{
    int size;

    *out = NULL;
    MPI_Comm_size(comm, &size);
    if (size > 1)
        return join_others(comm, ranks_per_node, declines, out, err);
    return declines || (*out = allocate(comm)) ? MPI_SUCCESS : error_no_memory(err);
}

void team_leave(struct team *team)
{
    struct home *home = team ? ((struct housed_team *)team)->home : NULL;

    if (home)
        leave_home(home, team, false);
    else
        disband(team);
}
