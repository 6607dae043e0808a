/* The ways in which MPI orders one rank after another. */
#ifndef WEIR_TESTS_MPIIO_BUFFER_EDGES_H
#define WEIR_TESTS_MPIIO_BUFFER_EDGES_H

#include "harness/harness.h"

enum completion {
    WAIT,
    WAITALL,
    WAITANY,
    WAITSOME,
    TEST,
    TESTALL,
    TESTANY,
    TESTSOME,
    GET_STATUS
};

/* Calls that function until the request is complete. */
int complete(MPI_Request *request, enum completion how, MPI_Status *status);

/* What they need besides the ranks. Both functions are collective. */
struct channels {
    const struct test *test;
    MPI_Win window;
    long *flags;
    MPI_File pointer_file, atomic_file;
    long uses;
};

void channels_open(struct channels *channels, const struct test *test);
void channels_close(struct channels *channels);

/* All ranks call `run`, and those that have no part return at once. `to` calls `then` as soon as it
 * is ordered after `from`, before any further MPI call. */
struct crossing {
    struct channels *channels;
    int from, to;
    void (*then)(void *context);
    void *context;
    /* Outside MPI: `to` waits in the second until `from` has called the first. */
    void (*announce)(void *context);
    void (*await)(void *context);
};

struct edge {
    const char *name;
    void (*run)(const struct crossing *crossing, int variant);
    int variant;
};

extern const struct edge edges[];
extern const int edge_count;

#endif
