/* MPICH over UCX spins while it waits. With more ranks than cores, each message then costs a whole
 * time slice. Preloaded, this gives the core away whenever a poll finds nothing. */
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

#include "common/slice.h"

/* For an MPI that polls without UCX. */
__attribute__((constructor)) static void shorten_slices(void)
{
    if (getenv("TEST_SHORT_SLICES"))
        weir_ask_for_slices(100000);
}

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*_Atomic next)(void *);

    if (!next)
        next = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);
    if (events == 0)
        sched_yield();
    return events;
}
