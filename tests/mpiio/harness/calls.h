/* Every data access function of MPI behind one signature. */
#ifndef WEIR_TESTS_CALLS_H
#define WEIR_TESTS_CALLS_H

#include <stdbool.h>

#include <mpi.h>

enum positioning {
    EXPLICIT,
    INDIVIDUAL,
    SHARED,
    ORDERED
};

enum synchronism {
    BLOCKING,
    NONBLOCKING,
    SPLIT
};

struct transfer {
    MPI_File file;
    MPI_Offset offset; /* for EXPLICIT calls */
    void *buffer;
    int count;
    MPI_Datatype type;
    MPI_Status *status;
};

struct call {
    const char *name;
    bool writes;
    bool collective;
    enum positioning positioning;
    enum synchronism synchronism;
    /* Starts the transfer and, if that succeeds, completes it. */
    int (*run)(struct transfer transfer);
};

/* Ends with a row without a name. */
extern const struct call calls[];

/* For EXPLICIT and INDIVIDUAL calls: runs at `transfer.offset` with either. */
int call_run_at(const struct call *call, struct transfer transfer);

/* Whether the ranks wait for each other, and so can agree on an error. */
bool call_synchronizes(const struct call *call);

#endif
