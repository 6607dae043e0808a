/* The requests of nonblocking calls, and the threads that may carry them out. */
#ifndef WEIR_MPIIO_BACKGROUND_H
#define WEIR_MPIIO_BACKGROUND_H

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include <weir/error.h>

/* The work under way for one file. */
struct background {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    int running;
    int first_failure;
    struct weir_error err;
};

#define BACKGROUND_INITIALIZER                                                                     \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                    \
    }

/* Calls no MPI function, and frees its context. */
typedef int background_work(void *context, int64_t *done_bytes, struct weir_error *err);

/* False if it cannot be done: the MPI has no way to learn of the completion, or threads are short.
 */
bool background_start(struct background *background, background_work *work, void *context,
                      MPI_Request *request);

/* A request for work that is done already. */
int background_completed(int64_t done_bytes, MPI_Request *request, struct weir_error *err);

void background_wait(struct background *background);

/* Waits, and returns the first failure since the last time. */
int background_finish(struct background *background, struct weir_error *err);

void status_set(MPI_Status *status, int64_t done_bytes);

#endif
