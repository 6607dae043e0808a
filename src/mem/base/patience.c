#include "mem/base/patience.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/units.h"

enum {
    SPIN_NS = 5000,
    YIELD_NS = 400000,
    SHORTEST_NAP_NS = 15000,
    LONGEST_NAP_NS = 4000000,
    SHORTEST_SLICE_NS = 100000
};

static _Thread_local bool is_helper;

void patience_pause(int64_t *since_ns)
{
    int64_t now_ns = weir_clock_ns();

    if (*since_ns == 0)
        *since_ns = now_ns;
    int64_t waited_ns = now_ns - *since_ns;
    int64_t nap_ns = max64(min64(waited_ns / 16, LONGEST_NAP_NS), SHORTEST_NAP_NS);

    if (waited_ns > (is_helper ? SPIN_NS : YIELD_NS))
        nanosleep(&(struct timespec){ 0, nap_ns }, NULL);
    else if (waited_ns > SPIN_NS)
        sched_yield();
}

/* From Linux 6.12 on, a thread that asks for short slices preempts others when it wakes. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = { 0 };

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime_ns = SHORTEST_SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

void patience_as_helper(void)
{
    is_helper = true;
    /* The default would add 50 us to every nap. */
    prctl(PR_SET_TIMERSLACK, 1000);
    ask_for_short_slices();
}
