#include <mpi.h>
#include <unistd.h>

#include "logs/ranks.h"

/* A rank that is through may wait long, and must leave its core to the others. */
static void add_up(int64_t *values, int count)
{
    MPI_Request request;

    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        usleep(1000);
}

static void finish(void)
{
    MPI_Finalize();
}

void weir_ranks_start(struct ranks *ranks)
{
    MPI_Comm node;
    int provided;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &ranks->node_size);
    MPI_Comm_free(&node);
    ranks->add_up = add_up;
    ranks->finish = finish;
}
