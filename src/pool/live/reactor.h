/* Real time, real I/O and many threads, for an engine that knows none of them. */
#ifndef WEIR_POOL_REACTOR_H
#define WEIR_POOL_REACTOR_H

#include <pthread.h>
#include <semaphore.h>

#include "pool/engine/engine.h"
#include "pool/live/ring.h"

struct backlog {
    struct operation *first, *last;
};

/* A thread that waits for the engine. Start from { reactor }; it serves for one wait. */
struct waiter {
    struct reactor *reactor;
    bool done, asleep;
    int error;
    struct backlog operations; /* that this thread is to perform */
    sem_t alarm;
    struct waiter *next;
};

struct reactor {
    struct medium medium; /* these two are for the engine */
    struct events events;

    struct devices *devices;
    struct ring *ring;
    bool cached;
    pthread_t thread;
    /* A discard is an ioctl, which no ring takes and which may last. */
    pthread_t discarder;
    struct waiter discards;
    bool has_discarder;
    int doorbell;
    int64_t epoch_ns; /* when the engine's clock read zero */

    pthread_mutex_t mutex;
    struct backlog backlog;  /* for the ring */
    struct waiter *roused;   /* to be woken once the lock is free */
    int64_t asleep_until_ns; /* the thread's; 0 while it is awake, or has been called */
    bool running;
};

/* The engine can then be opened. Its clock stands still until reactor_start. */
void reactor_init(struct reactor *reactor, struct devices *devices, bool cached);
int reactor_start(struct reactor *reactor, struct weir_error *err);
/* No operation may be under way. No event runs afterwards. */
void reactor_release(struct reactor *reactor);

/* Whoever touches the engine does so between these two. */
void reactor_enter(struct reactor *reactor);
void reactor_leave(struct reactor *reactor);

/* The rest is called from inside. Other threads enter while one waits. */

/* An engine_done. */
void waiter_finish(void *waiter, int error);
/* Finishes it later, with 0. It must last until then, or until the reactor is released. */
void waiter_finish_after(struct waiter *waiter, int64_t delay_ns);
/* Returns the error that it was finished with. */
int waiter_wait(struct waiter *waiter);

/* Submits the request, waits for it and returns its error. */
int reactor_serve(struct reactor *reactor, struct volume *volume, struct request *request);

#endif
