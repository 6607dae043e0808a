#include "mpiio/order.h"

#include "access/buffer/buffer.h"

struct call_watch *order_watch;

void order_release(void)
{
    epoch_end(&order_watch->releases);
    if (order_watch->busy)
        buffers_flush();
}

int order_acquire(int result)
{
    epoch_end(&order_watch->acquires);
    return result;
}

void order_verify(MPI_Comm comm)
{
    static atomic_bool verified;

    if (verified || !order_watch->sees_mpi)
        return;
    uint64_t ticket = epoch_ticket(&order_watch->releases);

    MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, comm);
    if (order_watch->releases == ticket)
        order_watch->sees_mpi = false;
    verified = true;
}
