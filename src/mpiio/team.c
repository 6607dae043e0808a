/* Forming teams, sharing them between files, and keeping them between opens. */
#include "mpiio/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "mpiio/error.h"
#include "mpiio/native.h"

/* Further files on one communicator share a team. MPICH has only some 2000 communicators. */
enum {
    MOST_OWN_TEAMS = 16,
    MOST_SECOND_TEAMS = 16
};

/* The attribute on a program's communicator. It lives while that does, or any team from it. */
struct home {
    struct team *idle, *shared;
    int64_t teams_formed;
    int users, sharers;
    bool orphaned;
};

struct housed_team {
    struct team team, second;
    struct home *home;
};

static pthread_mutex_t homes = PTHREAD_MUTEX_INITIALIZER;
static int home_key;
static atomic_int second_teams;

static void disband(struct team *team)
{
    if (!team)
        return;
    if (team->second) {
        MPI_Comm_free(&team->second->comm);
        second_teams--;
    }
    if (team->comm != MPI_COMM_NULL)
        MPI_Comm_free(&team->comm);
    if (team->self != MPI_COMM_SELF && team->self != MPI_COMM_NULL)
        MPI_Comm_free(&team->self);
    free(team->members);
    free(team);
}

/* Gives up one use of the home, and leaves `team` there if it can. */
static void leave_home(struct home *home, struct team *team, bool orphan)
{
    pthread_mutex_lock(&homes);
    if (team && team->shared && --home->sharers > 0) {
        home->users--;
        pthread_mutex_unlock(&homes);
        return;
    }
    struct team *unwanted = home->idle;

    if (team && team->shared) {
        team->shared = false;
        home->shared = NULL;
    }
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

static int no_communicator(struct weir_error *err)
{
    return weir_fail(err, MPI_ERR_OTHER, "the MPI has no communicator left; close some files");
}

static int form(struct team *team, MPI_Comm comm, struct weir_error *err)
{
    MPI_Group group;

    /* Not MPI_Comm_dup, which would copy the program's attributes. */
    MPI_Comm_group(comm, &group);
    int rc = MPI_Comm_create(comm, group, &team->comm);

    MPI_Group_free(&group);
    return rc == MPI_SUCCESS && team_find_nodes(team) ? MPI_SUCCESS : no_communicator(err);
}

static struct team *allocate(MPI_Comm comm)
{
    struct housed_team *housed = calloc(1, sizeof(*housed));

    if (!housed)
        return NULL;
    struct team *team = &housed->team;
    team->comm = MPI_COMM_NULL;
    team->self = native_has_world() ? MPI_COMM_SELF : MPI_COMM_NULL;
    team->node_size = team->node_count = team->largest_node = 1;
    team->one_host = true;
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

bool team_may_have_threads(void)
{
    int level = MPI_THREAD_MULTIPLE;

    /* Each session has a level of its own. */
    if (native_has_world())
        MPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
}

enum vote {
    DECLINES,
    NO_MEMORY,
    PER_NODE,
    NEWEST,
    OLDEST,
    CROWDED,
    THREADED,
    LAST_RANK,
    FIRST_RANK, /* negated */
    VOTES
};

/* Returns the one of the three teams that it takes. */
static struct team *choose(struct home *home, struct team *idle, struct team *fresh,
                           const int64_t *votes)
{
    /* Threads may make collective calls on two files at once, so each file needs its own. */
    bool shares = votes[CROWDED] && !votes[THREADED];
    struct team *team = fresh;

    if (shares && home->shared && home->shared->ranks_per_node == votes[PER_NODE])
        team = home->shared;
    /* Threads can close files in different orders, and so leave different teams idle. */
    else if (idle && votes[NEWEST] == -votes[OLDEST] && idle->ranks_per_node == votes[PER_NODE])
        team = idle;
    if (shares && !home->shared)
        home->shared = team;
    if ((team->shared = team == home->shared))
        home->sharers++;
    return team;
}

/* Under MPI sessions there is no home, since nothing may outlast the session. */
static int join_others(MPI_Comm comm, int ranks_per_node, bool declines, struct team **out,
                       struct weir_error *err)
{
    int rank, size;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct team *idle = NULL, *fresh = allocate(comm);
    bool housed = native_has_world();
    struct home *home = housed ? enter_home(comm, &idle) : NULL;
    int64_t id = idle ? idle->id : 0;
    int64_t votes[VOTES] = { declines,
                             !fresh || (housed && !home),
                             ranks_per_node,
                             id,
                             -id,
                             home && home->users > 1 + MOST_OWN_TEAMS,
                             team_may_have_threads(),
                             rank,
                             -rank };
    MPI_Request request;

    MPI_Iallreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT64_T, MPI_MAX, comm, &request);
    if (home && home->teams_formed > 0)
        team_wait(&request, 1);
    else
        team_wait_for_all(&request, comm, "MPI_File_open", "run under Weir");
    /* Open MPI may match the reduction with one of the native MPI-IO's, and give it up. */
    bool met = votes[LAST_RANK] == size - 1 && votes[FIRST_RANK] == 0;

    if (!met)
        weir_warn("rank %d did not meet the others in MPI_File_open; all must run under Weir",
                  rank);
    if (!met || !fresh || votes[NO_MEMORY] || votes[DECLINES]) {
        disband(fresh);
        if (home)
            leave_home(home, idle, false);
        if (!met)
            return weir_fail(err, MPI_ERR_NOT_SAME, "some ranks do not run under Weir");
        return votes[DECLINES] ? MPI_SUCCESS : error_no_memory(err);
    }
    struct team *team = home ? choose(home, idle, fresh, votes) : fresh;

    if (team != idle)
        disband(idle);
    *out = team;
    if (team != fresh) {
        disband(fresh);
        return MPI_SUCCESS;
    }
    ((struct housed_team *)team)->home = home;
    team->id = home ? ++home->teams_formed : 0;
    team->ranks_per_node = (int)votes[PER_NODE];
    return form(team, comm, err);
}

/* Under MPI sessions, a rank alone has no other communicator to give MPI_Pack. */
static int create_self(struct team *team, MPI_Comm comm, struct weir_error *err)
{
    return MPI_Comm_split(comm, 0, 0, &team->self) == MPI_SUCCESS ? MPI_SUCCESS
                                                                  : no_communicator(err);
}

/* For one that could not be formed, and so has no other user. */
static void give_up(struct team *team)
{
    struct home *home = ((struct housed_team *)team)->home;

    if (team->shared) {
        home->shared = NULL;
        home->sharers = 0;
    }
    disband(team);
    if (home)
        leave_home(home, NULL, false);
}

int team_join(MPI_Comm comm, int ranks_per_node, bool declines, struct team **out,
              struct weir_error *err)
{
    int size, rc = MPI_SUCCESS;

    *out = NULL;
    MPI_Comm_size(comm, &size);
    if (size > 1)
        rc = join_others(comm, ranks_per_node, declines, out, err);
    else if (!declines && !(*out = allocate(comm)))
        rc = error_no_memory(err);
    if (*out && size == 1 && (*out)->self == MPI_COMM_NULL)
        rc = create_self(*out, comm, err);
    if (*out && rc != MPI_SUCCESS) {
        give_up(*out);
        *out = NULL;
    }
    return rc;
}

bool team_may_have_second(const struct team *team)
{
    return team->size > 1 && !team->shared && (team->second || second_teams < MOST_SECOND_TEAMS);
}

struct team *team_second(struct team *team)
{
    struct team *second = &((struct housed_team *)team)->second;
    MPI_Errhandler handler;

    if (team->second)
        return second;
    *second = *team;
    MPI_Comm_get_errhandler(team->comm, &handler);
    MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_RETURN);
    if (MPI_Comm_dup(team->comm, &second->comm) == MPI_SUCCESS) {
        MPI_Comm_set_errhandler(second->comm, handler);
        team->second = second;
        second_teams++;
    }
    MPI_Comm_set_errhandler(team->comm, handler);
    MPI_Errhandler_free(&handler);
    return team->second;
}

void team_leave(struct team *team)
{
    struct home *home = team ? ((struct housed_team *)team)->home : NULL;

    if (home)
        leave_home(home, team, false);
    else
        disband(team);
}
