/* MPICH over UCX spins while it waits. With more ranks than cores, each message then costs a whole
 * time slice. Preloaded, this gives the core away whenever a poll finds nothing. */
#include <dlfcn.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For an MPI that polls without UCX. Linux 6.12 and later take a runtime for the length of a slice.
 */
__attribute__((constructor)) static void shorten_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = { .size = sizeof(attributes), .runtime_ns = 100000 };

    if (getenv("TEST_SHORT_SLICES"))
        syscall(SYS_sched_setattr, 0, &attributes, 0);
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
