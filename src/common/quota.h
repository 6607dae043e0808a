/* A few places that a process's files compete for. Each file notes in `held` whether it has one. */
#ifndef WEIR_COMMON_QUOTA_H
#define WEIR_COMMON_QUOTA_H

#include <stdatomic.h>
#include <stdbool.h>

struct quota {
    atomic_int taken;
    int most;
};

static inline bool quota_take(struct quota *quota, bool *held)
{
    if (!*held && !(*held = ++quota->taken <= quota->most))
        quota->taken--;
    return *held;
}

static inline void quota_return(struct quota *quota, bool *held)
{
    quota->taken -= *held;
    *held = false;
}

#endif
