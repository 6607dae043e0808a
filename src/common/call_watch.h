/* What the loader, which sees the program's calls (run/watch.c), shares with the MPI-IO library.
 * While Weir holds nothing, a watched call only reads three of these words. */
#ifndef WEIR_COMMON_CALL_WATCH_H
#define WEIR_COMMON_CALL_WATCH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* An epoch tells whether a call of some kind was made since a ticket was taken. It is odd while a
 * ticket is out, so that the calls need to write it only then. */
typedef _Atomic uint64_t call_epoch;

static inline uint64_t epoch_ticket(call_epoch *counter)
{
    uint64_t now = *counter;

    return now & 1 ? now : atomic_fetch_or(counter, 1) | 1;
}

static inline void epoch_end(call_epoch *counter)
{
    uint64_t now = *counter;

    if (now & 1)
        atomic_compare_exchange_strong(counter, &now, now + 1);
}

/* Through a call that *releases*, others may learn what this process did before it. Through one
 * that *acquires*, this process may learn what others did. */
enum call_kind {
    CALL_UNKNOWN, /* is taken to do both */
    CALL_LOCAL,   /* neither, so it is not watched */
    CALL_RELEASES,
    CALL_ORDERS, /* both */
    CALL_MEETS,  /* both, and it returns only when all ranks of its communicator have made it */
    CALL_NAMES,  /* reaches a file by its name */
    CALL_STARTS, /* another process */
    CALL_EXECS,
    CALL_EXITS,
    CALL_ACQUIRES, /* so do all that follow, which may also complete requests */
    CALL_TEST,
    CALL_TESTALL,
    CALL_TESTANY,
    CALL_TESTSOME,
    CALL_WAIT,
    CALL_WAITALL,
    CALL_WAITANY,
    CALL_WAITSOME,
};

/* No watched function has more, and each is an integer or a pointer. */
enum {
    CALL_ARGUMENTS = 13
};

typedef intptr_t call_function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                               intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

/* Arguments count from 1, and 0 means that there is none. */
struct call_class {
    enum call_kind kind;
    int8_t comm, count;  /* of CALL_MEETS */
    int8_t folder, name; /* of CALL_NAMES */
};

struct watched_call {
    call_function *function;
    call_epoch *ends; /* once it has returned */
    struct call_class class;
};

static inline intptr_t call_make(const struct watched_call *call, const intptr_t *a)
{
    return call->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                          a[12]);
}

/* The values of the setting weir_buffer. */
enum buffering {
    BUFFERING_AUTO,
    BUFFERING_ALWAYS,
    BUFFERING_NEVER
};

struct call_watch {
    /* Counts files with held writes or an untold error, and the requests of calls on a thread. */
    _Atomic uint64_t busy;
    call_epoch releases, acquires, posix_calls;

    /* The library sets these before it uses the words above. While it is busy, or has a ticket for
     * `releases`, the first makes each call. The second follows one that would end an epoch. */
    intptr_t (*around)(const struct watched_call *call, intptr_t *arguments);
    void (*after)(const struct watched_call *call);

    atomic_bool sees_mpi;
    /* Starts to watch the C library, unless it has. False if it cannot. */
    bool (*see_posix)(void);
};

#endif
