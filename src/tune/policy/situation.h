/* What a policy is told about one device after each busy interval, and what it answers. */
#ifndef WEIR_TUNE_POLICY_SITUATION_H
#define WEIR_TUNE_POLICY_SITUATION_H

#include "tune/client/bounds.h"
#include "tune/policy/model.h"

struct situation {
    enum device_kind kind;
    const struct traffic *now, *previous; /* the same, just after a change */
    struct setting current, original;
    struct bounds bounds; /* narrowed by the device, by yielding and by the budgets */
    int64_t page_bytes;
    int64_t tick; /* intervals since 1970, and so the same on all clients */
    double interval_seconds, latency_limit_seconds;
    const struct model *model;
    bool all_clients; /* of the file system are tuned */
};

struct decision {
    const char *action; /* NULL: there is none */
    struct setting setting;
    char reason[200];
};

void decide(struct decision *decision, const char *action, const struct setting *setting,
            const char *reason, ...) __attribute__((format(printf, 4, 5)));

#endif
