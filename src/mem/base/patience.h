/* Waiting by polling, at a cost that falls as the wait grows: it adds about a sixteenth. */
#ifndef WEIR_MEM_BASE_PATIENCE_H
#define WEIR_MEM_BASE_PATIENCE_H

#include <sched.h>

#include "common/clock.h"
#include "common/units.h"

/* Call it after each poll that found nothing. *since_ns is 0 at the first. */
static inline void patience_pause(int64_t *since_ns)
{
    enum {
        SPIN_NS = 5000,
        YIELD_NS = 400000,
        LONGEST_NAP_NS = 4000000
    };
    int64_t now_ns = weir_clock_ns();

    if (*since_ns == 0)
        *since_ns = now_ns;
    int64_t waited_ns = now_ns - *since_ns;

    if (waited_ns > YIELD_NS)
        nanosleep(&(struct timespec){ 0, min64(waited_ns / 16, LONGEST_NAP_NS) }, NULL);
    else if (waited_ns > SPIN_NS)
        sched_yield();
}

#endif
