/* The evaluation, as it was fixed before any training. docs/pool-evidence.md has it in words. */
#ifndef WEIR_POOL_SUITE_H
#define WEIR_POOL_SUITE_H

#define SUITE_SLACK 1.15

enum {
    SUITE_CHANNELS = 16,
    SUITE_SEEDS = 5, /* from 1 */
    SUITE_CAST = 4
};

enum suite_group {
    SUITE_PAPER,
    SUITE_NEVER_IDLE,
    SUITE_TRACES,
    SUITE_CROWD
};

/* Half of the tenants are taken from each list, in rotation. A name with a dot is a trace's. */
struct suite_mix {
    enum suite_group group;
    int tenants;
    const char *bandwidth[SUITE_CAST], *latency[SUITE_CAST];
};

/* Ends with a row without tenants. */
extern const struct suite_mix suite_mixes[];

#endif
