/* The threads of one client, as they work through a phase of I/O. */
#ifndef WEIR_TUNE_SIMULATED_APPLICATION_H
#define WEIR_TUNE_SIMULATED_APPLICATION_H

#include "tune/simulated/mount.h"
#include "tune/workload.h"

/* A shared file is striped over all of a client's OSTs. A thread's own file lies on one. */
struct phase {
    struct workload workload;
    int64_t bytes;        /* of each client; it ends with a sync */
    double think_us;      /* before each request */
    int clients;          /* that take part; 0: all */
    double pause_seconds; /* of computing, after it */
};

/* Fill in the first five, and free `threads`. */
struct application {
    struct events *events;
    struct mount *mount;
    struct random_stream random;
    void (*finished)(void *owner);
    void *owner;
    const struct phase *phase;
    struct thread *threads;
    int running;
};

void application_start(struct application *application, const struct phase *phase,
                       int64_t delay_ns);

#endif
