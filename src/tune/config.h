/* What a site asks of the tuner. */
#ifndef WEIR_TUNE_CONFIG_H
#define WEIR_TUNE_CONFIG_H

#include "tune/client/bounds.h"

enum policy {
    POLICY_WEIR,
    POLICY_DIAL,
    POLICY_RANDOM,
    POLICY_NONE
};

enum tuned_clients {
    SOME_CLIENTS, /* so no knob goes below its original value */
    ALL_CLIENTS
};

enum {
    MOST_SCOPES = 32
};

/* The file systems whose names match a shell pattern. */
struct scope {
    char pattern[DEVICE_NAME_BYTES];
    bool excluded;
    struct site_bounds bounds;
};

struct tuner_config {
    int policy, tuned_clients;
    int64_t interval_ns, latency_limit_ns, budget_bytes, budget_rpcs;
    int64_t period_ns;         /* of an experiment; 0: there is none */
    struct site_bounds bounds; /* of all file systems, if there are no scopes */
    struct scope scopes[MOST_SCOPES];
    int scope_count;
    bool dry_run;
    const struct sampler_floor *floor;
    int64_t seed;
};

/* The values that the options start from. */
#define TUNER_INTERVAL "500ms"
#define TUNER_LATENCY_LIMIT "1s"
#define TUNER_BUDGET "1G"
#define TUNER_RPC_BUDGET "512"

struct tuner_config config_default(void);

/* By the first scope that matches. NULL if the file system is not to be tuned. */
const struct site_bounds *config_bounds(const struct tuner_config *config, const char *filesystem);

#endif
