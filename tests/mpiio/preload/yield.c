/* Ranks spin while they wait, and the tests have more ranks than cores. Preloaded, this gives the
 * core away when polls find nothing, and turns a long series of yields into naps. */
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/slice.h"
#include "common/units.h"

enum {
    POLLS_PER_YIELD = 8,
    YIELDS_BEFORE_NAPS = 24,
    LONGEST_POLL_NS = 2000, /* more between two yields was work */
    LONGEST_NAP_NS = 400000
};

static _Thread_local struct {
    int polls, yields;
    int64_t since_ns, last_ns;
} idle;

/* For an MPI that polls without UCX. */
__attribute__((constructor)) static void shorten_slices(void)
{
    if (getenv("TEST_SHORT_SLICES"))
        weir_ask_for_slices(100000);
}

/* A rank that only yields still gets its share of the cores. */
int sched_yield(void)
{
    int64_t now_ns = weir_clock_ns();

    if (idle.yields == 0 || now_ns - idle.last_ns > LONGEST_POLL_NS) {
        idle.yields = 0;
        idle.since_ns = now_ns;
    }
    if (idle.yields < YIELDS_BEFORE_NAPS) {
        idle.yields++;
        syscall(SYS_sched_yield);
    } else {
        nanosleep(&(struct timespec){ 0, min64((now_ns - idle.since_ns) / 16, LONGEST_NAP_NS) },
                  NULL);
    }
    idle.last_ns = weir_clock_ns();
    return 0;
}

/* MPICH over UCX never yields by itself. */
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*_Atomic next)(void *);

    if (!next)
        next = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);

    if (events > 0) {
        idle.polls = idle.yields = 0;
    } else if (++idle.polls == POLLS_PER_YIELD) {
        idle.polls = 0;
        sched_yield();
    }
    return events;
}
