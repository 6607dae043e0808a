#include "mem/base/backoff.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/slice.h"
#include "common/units.h"
#include "mem/base/own_calls.h"

enum {
    SPIN_NS = 5000,
    HELPER_SPIN_NS = 20000, /* a rank in a loop of small calls comes back within that */
    YIELD_NS = 400000,
    SHORTEST_NAP_NS = 15000,
    LONGEST_NAP_NS = 4000000,
    SHORTEST_SLICE_NS = 100000
};

static _Thread_local bool is_helper;

void backoff_pause(int64_t *since_ns)
{
    int64_t now_ns = weir_clock_ns();

    if (*since_ns == 0)
        *since_ns = now_ns;
    int64_t waited_ns = now_ns - *since_ns;
    int64_t nap_ns = max64(min64(waited_ns / 16, LONGEST_NAP_NS), SHORTEST_NAP_NS);

    if (waited_ns > (is_helper ? HELPER_SPIN_NS : YIELD_NS))
        nanosleep(&(struct timespec){ 0, nap_ns }, NULL);
    else if (waited_ns > SPIN_NS && !is_helper)
        sched_yield();
}

void backoff_as_helper(void)
{
    is_helper = true;
    own_calls_depth++;
    /* The default would add 50 us to every nap. */
    prctl(PR_SET_TIMERSLACK, 1000);
    weir_ask_for_slices(SHORTEST_SLICE_NS);
}
