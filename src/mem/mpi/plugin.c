#include "mem/mpi/plugin.h"

#include <mpi.h>

#include "mem/mpi/world.h"

static void finish(struct cluster *cluster)
{
    world_stop(cluster);
    MPI_Finalize();
}

void weir_nodes_start(const struct settings *settings, struct cluster *cluster,
                      struct launched *launched)
{
    int provided;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &launched->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &launched->size);
    launched->finish = finish;
    world_start(settings, provided == MPI_THREAD_MULTIPLE, false, cluster);
}
