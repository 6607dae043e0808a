#include "mem/site.h"

#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"
#include "mem/client/drain.h"
#include "mem/client/tasks.h"
#include "mem/node/folder.h"
#include "mem/node/session.h"

enum {
    MOST_SIMULATED = 256
};

struct host_nodes {
    struct fabric fabric;
    struct cluster nodes[];
};

void site_configure(const struct settings *settings, struct cluster *cluster, int twin)
{
    cluster->options.budget_bytes = settings->mem_budget_bytes;
    cluster->options.expiry_ns = settings->mem_expiry_ns;
    folder_name(settings->mem_dir, cluster->self, twin, cluster->options.folder, &cluster->refusal);
}

void site_alone(const struct settings *settings, uint64_t job, struct cluster *cluster)
{
    *cluster = (struct cluster){ 1, .options.job = job, .run_task = tasks_run,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER };
    site_configure(settings, cluster, 0);
}

void site_abandon(struct cluster *cluster)
{
    if (!cluster->node)
        return;
    session_sweep(cluster->node, SWEEP_AT_END);
    node_release_pages(cluster->node);
}

void site_detach(struct cluster *cluster)
{
    drain_stop(cluster);
    if (cluster->node)
        session_sweep(cluster->node, SWEEP_AT_END);
    node_detach(cluster->node);
    cluster->node = NULL;
    weir_error_format(&cluster->refusal, "memory files end with MPI_Finalize");
}

static void exchange_by_call(struct fabric *fabric, struct rpc **rpcs, int count)
{
    for (int i = 0; i < count; i++)
        cluster_serve_rpc(&((struct host_nodes *)fabric)->nodes[rpcs[i]->node], rpcs[i]);
}

static int count_folders(const struct settings *settings)
{
    char folder[PATH_MAX];
    int count = MOST_SIMULATED;

    while (count > 1 && (folder_name(settings->mem_dir, count - 1, count - 1, folder, NULL) < 0 ||
                         access(folder, F_OK) < 0))
        count--;
    return count;
}

struct cluster *site_open_host(const struct settings *settings, int count)
{
    count = count ? count : count_folders(settings);
    struct host_nodes *host = calloc(1, sizeof(*host) + count * sizeof(struct cluster));
    uint64_t job = weir_random();

    if (!host)
        return NULL;
    host->fabric.exchange = exchange_by_call;
    for (int node = 0; node < count; node++) {
        struct cluster *cluster = &host->nodes[node];

        site_alone(settings, job, cluster);
        cluster->node_count = count;
        cluster->self = node;
        cluster->sees_posix_calls = true; /* there is no program that could make any */
        cluster->fabric = &host->fabric;
        site_configure(settings, cluster, node);
    }
    return host->nodes;
}

void site_close_host(struct cluster *first)
{
    for (int node = 0; node < first->node_count; node++)
        site_detach(&first[node]);
    free(first->fabric);
}
