/* Policies: once in each window, an action for every volume. They never touch the engine, so they
 * can run on any thread, and none can get past admission or the guard. */
#ifndef WEIR_POOL_POLICY_H
#define WEIR_POOL_POLICY_H

#include <weir/error.h>

#include "pool/engine/steering.h"

#define PAPER_WINDOW_NS INT64_C(2000000000)

struct policy_setup {
    uint64_t seed;
};

struct policy {
    const char *name;
    int64_t window_ns;
    bool published_unguarded; /* a baseline, which a simulation runs without the guard */
    /* `actions` come zeroed. Volumes may come and go between calls; their ids tell. */
    void (*decide)(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions);
    /* Optional: frees what the policy holds, but not the policy. */
    void (*destroy)(struct policy *policy);
};

/* NULL-terminated. */
extern const char *const policy_names[];

#define POLICY_DEFAULT "rule"

/* Ignores letter case. For an unknown name the error gives the nearest. */
int policy_create(const char *name, const struct policy_setup *setup, struct policy **out,
                  struct weir_error *err);
void policy_destroy(struct policy *policy);

#endif
