/* The ways to move bytes, and the kinds of cluster, over which a case can be repeated. */
#ifndef WEIR_TESTS_SETUPS_H
#define WEIR_TESTS_SETUPS_H

#include <stdbool.h>

enum {
    METHOD_AUTO,
    METHOD_PLAIN,
    METHOD_SIEVE,
    METHOD_SIEVE_SMALL,
    METHOD_MAP,
    METHOD_DIRECT,
    METHOD_AGGREGATE,
    METHOD_AGGREGATE_SMALL,
    METHOD_COUNT
};

enum {
    SITE_LOCAL,
    SITE_LOCAL_UNLOCKED,
    SITE_CLUSTER,
    SITE_CLUSTER_UNLOCKED,
    SITE_COUNT
};

struct method {
    const char *name;
    const char *hints;
    bool aggregates;     /* so only collective calls differ from auto */
    bool small_buffers;  /* so a large request takes very many rounds */
    bool call_per_piece; /* so very many pieces take long */
};

struct site {
    const char *name;
    const char *hints;
    bool has_locks;
};

extern const struct method methods[METHOD_COUNT];
extern const struct site sites[SITE_COUNT];

/* The second count if TEST_SLOW_CALLS says that each system call goes to a server. */
int affordable(int count, int slow_count);

#endif
