/* The length of a thread's time slice. */
#ifndef WEIR_COMMON_SLICE_H
#define WEIR_COMMON_SLICE_H

#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Linux 6.12 on, a thread that asks for short slices preempts others when it wakes. */
static inline void weir_ask_for_slices(uint64_t slice_ns)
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
        attributes.runtime_ns = slice_ns;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

#endif
