/* The requests of nonblocking calls, and the threads that may carry them out. Those call no MPI
 * function, so any thread level will do; entry/completion.c hands their results to the MPI. */
#ifndef WEIR_MPIIO_BACKGROUND_H
#define WEIR_MPIIO_BACKGROUND_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include <weir/error.h>

struct task_failure {
    int class;
    MPI_File handle;
    struct weir_error err;
};

/* The work under way for one file, which is done in order. Start from { 0 }. */
struct background {
    int unfinished;
    struct task_failure failure; /* the first since the last sync */
};

/* Frees its context. */
typedef int background_work(void *context, int64_t *done_bytes, struct weir_error *err);

/* False if it cannot be done: Weir does not see the program's waits, or threads are short. */
bool background_start(struct background *background, MPI_File handle, background_work *work,
                      void *context, MPI_Request *request);

/* A request for work that is done already. */
int background_completed(int64_t done_bytes, MPI_Request *request, struct weir_error *err);

void background_wait(struct background *background);

/* Waits, and returns the first failure since the last time. */
int background_finish(struct background *background, struct weir_error *err);

/* Completes the requests whose work is done. Returns whether any others are left. */
bool background_tell_mpi(void);

/* If one of the requests is for work that a thread has in hand, sleeps a moment or until some work
 * is done. */
bool background_nap_for(const MPI_Request *requests, int count);

/* Whether the MPI has given this thread the status of failed work, since the last time. */
bool background_take_failure(struct task_failure *failure);

void status_set(MPI_Status *status, int64_t done_bytes);

/* The class with which the request's work failed, or MPI_SUCCESS. */
int status_take_failure(MPI_Status *status);

#endif
