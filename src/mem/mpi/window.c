/* One-sided reads, where they finish without the owner. In many MPIs they wait until it calls MPI,
 * so a trial between the first two nodes decides. */
#include <unistd.h>

#include "mem/mpi/link.h"

enum {
    TRIAL_NAPS = 100,
    NAP_US = 200
};

static bool expose(struct exposer *exposer, char *bytes, char *low, char *high)
{
    struct link *link = (struct link *)exposer;

    WEIR_EACH (region, &link->regions) {
        if (region->low <= bytes && bytes < region->high)
            return true;
        if (region->high <= bytes && region->high > low)
            low = region->high;
        if (region->low > bytes && region->low < high)
            high = region->low;
    }
    if (link->regions.failed || MPI_Win_attach(link->window, low, high - low) != MPI_SUCCESS) {
        link->regions.failed = true;
        return false;
    }
    list_add(&link->regions, { low, high });
    return true;
}

static bool get(const struct link *link, int rank, uint64_t address, void *bytes, int size)
{
    return MPI_Get(bytes, size, MPI_BYTE, rank, (MPI_Aint)address, size, MPI_BYTE, link->window) ==
               MPI_SUCCESS &&
           MPI_Win_flush_local(rank, link->window) == MPI_SUCCESS;
}

static bool fetch(struct fabric *fabric, int node, uint64_t address, void *bytes, int size)
{
    const struct link *link = (struct link *)fabric;

    return get(link, link->leaders[node], address, bytes, size);
}

static bool all_agree(const struct link *link, int yes)
{
    MPI_Request request;

    MPI_Iallreduce(MPI_IN_PLACE, &yes, 1, MPI_INT, MPI_LAND, link->comm, &request);
    link_wait(&request);
    return yes;
}

/* The target stays out of MPI until the origin, after a read, has set its flag. */
static bool makes_progress(struct link *link, int rank)
{
    static const int64_t one = 1;
    static volatile int64_t flag;
    int origin = link->leaders[0], target = link->leaders[1];
    uint64_t address = (uintptr_t)&flag;
    int64_t copy;
    bool works =
        rank != target || MPI_Win_attach(link->window, (void *)&flag, sizeof(flag)) == MPI_SUCCESS;

    if (!all_agree(link, works))
        return false;
    MPI_Bcast(&address, 1, MPI_UINT64_T, target, link->comm);
    /* Making the connection may need the target. */
    works = all_agree(link, rank != origin || get(link, target, address, &copy, sizeof(copy)));
    if (works && rank == origin) {
        usleep(5 * NAP_US);
        works = get(link, target, address, &copy, sizeof(copy)) &&
                MPI_Put(&one, 1, MPI_INT64_T, target, (MPI_Aint)address, 1, MPI_INT64_T,
                        link->window) == MPI_SUCCESS &&
                MPI_Win_flush(target, link->window) == MPI_SUCCESS;
    }
    for (int naps = 0; works && rank == target && !flag && naps < TRIAL_NAPS; naps++)
        usleep(NAP_US);
    works = all_agree(link, works && (rank != target || flag));
    if (rank == target)
        MPI_Win_detach(link->window, (void *)&flag);
    return works;
}

void window_open(struct link *link)
{
    int rank;

    MPI_Comm_rank(link->comm, &rank);
    MPI_Comm_set_errhandler(link->comm, MPI_ERRORS_RETURN);
    bool made = MPI_Win_create_dynamic(MPI_INFO_NULL, link->comm, &link->window) == MPI_SUCCESS;

    MPI_Comm_set_errhandler(link->comm, MPI_ERRORS_ARE_FATAL);
    /* One that only some ranks have cannot be freed. */
    if (!all_agree(link, made)) {
        link->window = MPI_WIN_NULL;
        return;
    }
    MPI_Win_set_errhandler(link->window, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, link->window);
    if (!makes_progress(link, rank)) {
        window_close(link);
        return;
    }
    link->fabric.exposer.expose = expose;
    link->fabric.fetch = fetch;
}

void window_close(struct link *link)
{
    if (link->window == MPI_WIN_NULL)
        return;
    MPI_Win_unlock_all(link->window);
    WEIR_EACH (region, &link->regions)
        MPI_Win_detach(link->window, region->low);
    free(link->regions.at);
    MPI_Win_free(&link->window);
}
