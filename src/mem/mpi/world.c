#include "mem/mpi/world.h"

#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"
#include "mem/client/drain.h"
#include "mem/mpi/link.h"
#include "mem/site.h"

static bool are_equal(const char *variable, const char *other)
{
    const char *a = getenv(variable), *b = getenv(other);

    return a && b && strcmp(a, b) == 0;
}

bool world_may_span_nodes(const struct settings *settings)
{
    const char *slurm_nodes = getenv("SLURM_STEP_NUM_NODES");

    if (settings->ranks_per_node > 0 || strstr(settings->mem_dir, "%n"))
        return true;
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return !are_equal("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE");
    if (getenv("MPI_LOCALNRANKS"))
        return !are_equal("PMI_SIZE", "MPI_LOCALNRANKS");
    if (slurm_nodes)
        return strcmp(slurm_nodes, "1") != 0;
    return getenv("PMI_RANK") || getenv("PMIX_RANK") || getenv("PMI_ID") || getenv("PALS_RANKID") ||
           getenv("ALPS_APP_PE");
}

/* What each rank tells all. */
struct rank_card {
    uint64_t host;
    int64_t leader; /* the first rank of its node */
};

static int first_rank_of_node(MPI_Comm comm, int rank, int64_t ranks_per_node)
{
    MPI_Comm machine, node;
    int leader = rank;

    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, ranks_per_node ? (int)(rank / ranks_per_node) : 0, rank, &node);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    MPI_Comm_free(&machine);
    return leader;
}

/* Nodes are numbered in the order of their first ranks. Returns the twin number of our own. */
static int find_nodes(struct link *link, struct rank_card *cards, int64_t ranks_per_node)
{
    struct cluster *cluster = link->cluster;
    char host[HOST_NAME_MAX + 1] = "";
    int rank, size, twin = 0;

    MPI_Comm_rank(link->comm, &rank);
    MPI_Comm_size(link->comm, &size);
    gethostname(host, sizeof(host) - 1);
    struct rank_card own = { weir_hash_text(0, host),
                             first_rank_of_node(link->comm, rank, ranks_per_node) };

    MPI_Allgather(&own, sizeof(own), MPI_BYTE, cards, sizeof(own), MPI_BYTE, link->comm);
    cluster->node_count = 0;
    for (int other = 0; other < size; other++) {
        if (cards[other].leader != other)
            continue;
        twin += other < own.leader && cards[other].host == own.host;
        if (other == own.leader)
            cluster->self = cluster->node_count;
        link->leaders[cluster->node_count++] = other;
    }
    return twin;
}

static void unlink_nodes(struct link *link)
{
    MPI_Comm_free(&link->comm);
    link->cluster->fabric = NULL;
    free(link->leaders);
    free(link);
}

enum vote {
    JOB,
    RANKS_PER_NODE,
    MAY_SPAN,
    UNTHREADED,
    NO_WINDOW,
    NO_MEMORY,
    VOTES
};

static void start_serving(struct link *link, const uint64_t *votes)
{
    struct cluster *cluster = link->cluster;
    int rank, failed;

    if (votes[UNTHREADED] || cluster->node_count > MOST_NODES) {
        weir_error_format(&cluster->refusal, "%s",
                          votes[UNTHREADED]
                              ? "memory files on several nodes need a service thread, but the MPI "
                                "runs without MPI_THREAD_MULTIPLE (see 'man weir-mem')"
                              : "the job has too many nodes for memory files");
        return;
    }
    cluster->fabric = &link->fabric;
    cluster->options.networked = true;
    if (!votes[NO_WINDOW])
        window_open(link);
    MPI_Comm_rank(link->comm, &rank);
    failed = rank == link->leaders[cluster->self] && !service_start(link);
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, link->comm);
    if (failed)
        weir_error_format(&cluster->refusal, "a node could not start its service thread");
}

static void link_nodes(const struct settings *settings, struct link *link, struct rank_card *cards,
                       const uint64_t *votes)
{
    MPI_Comm_dup(MPI_COMM_WORLD, &link->comm);
    MPI_Comm_set_errhandler(link->comm, MPI_ERRORS_ARE_FATAL);
    int twin = find_nodes(link, cards, (int64_t)votes[RANKS_PER_NODE]);

    site_configure(settings, link->cluster, twin);
    if (link->cluster->node_count > 1)
        start_serving(link, votes);
    if (!link->cluster->fabric)
        unlink_nodes(link);
}

void world_start(const struct settings *settings, bool threaded, bool interposed,
                 struct cluster *cluster)
{
    int size;

    MPI_Comm_size(MPI_COMM_WORLD, &size);
    struct link *link = calloc(1, sizeof(*link));
    struct rank_card *cards = calloc(size, sizeof(*cards));
    int *leaders = calloc(size, sizeof(*leaders));
    uint64_t votes[VOTES] = { weir_random() >> 1,
                              settings->ranks_per_node,
                              world_may_span_nodes(settings),
                              !threaded,
                              settings->mem_transport != TRANSPORT_AUTO,
                              !link || !cards || !leaders };

    MPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    site_alone(settings, votes[JOB] << 1 | 1, cluster);
    if (votes[NO_MEMORY])
        weir_error_format(&cluster->refusal, "a rank was out of memory at MPI_Init");
    if (link && cards && leaders && !votes[NO_MEMORY] && votes[MAY_SPAN] && size > 1) {
        link->fabric.exchange = link_exchange;
        link->cluster = cluster;
        link->leaders = leaders;
        link->window = MPI_WIN_NULL;
        link_nodes(settings, link, cards, votes);
    } else {
        free(link);
        free(leaders);
    }
    free(cards);
    int drains = drain_start(cluster) && interposed;

    MPI_Allreduce(MPI_IN_PLACE, &drains, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    cluster->sees_posix_calls = drains;
}

static void meet(void)
{
    MPI_Request request;

    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    link_wait(&request);
}

bool world_stop(struct cluster *cluster)
{
    struct link *link = (struct link *)cluster->fabric;

    meet();
    bool sound = mem_finish(cluster);

    meet();
    drain_stop(cluster);
    if (link) {
        service_stop(link);
        window_close(link);
        unlink_nodes(link);
    }
    site_detach(cluster);
    return sound;
}
