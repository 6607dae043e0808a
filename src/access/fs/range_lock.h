/* Keeps a read-modify-write from undoing another writer's bytes, and never waits for long behind a
 * lock that is not Weir's.
 *
 * A read-modify-write reads a range, changes some of it and writes all of it back, under an
 * exclusive lock. An exact write must keep out of that range meanwhile, in one of two ways. It can
 * lock its own range, which triples the calls of a small write. Or its file can hold the
 * unlocked-writer mark: a shared lock on one byte past any real offset.
 *
 *     to rewrite gaps:     lock the range, then look for marks; go on only if there is none
 *     to write unlocked:   take the mark, then look for exclusive locks; go on only if there is
 * none
 *
 * Each side announces itself before it looks, so at least one sees the other, and each can do
 * without what it asked for.
 *
 * A lock in the way may be the program's own, which never goes away, and a server does not say
 * whose it is. So an exclusive section first locks the range's shadow, 2^62 bytes further on, and
 * nobody sleeps on anything but a shadow. Who holds the shadow and still cannot have the range
 * waits only briefly, and then writes exact bytes. A lock up to the end of the file covers all
 * shadows, and is waited for only briefly: it keeps read-modify-write out by itself. A write under
 * one is repeated if the lock has gone by its end. A sleeper holds a random byte just below the
 * shadows, so that no such lock can be granted ahead of it.
 *
 * Where locks are spared, no gap is rewritten. An exact write then takes no lock, and a section
 * only its shadow. It never holds two shared locks, of which Lustre 2.15 can lose one (LU-17871).
 *
 * The locks belong to the open file, not to the process, so all this holds between opens within a
 * process as it does between nodes and jobs. Every call needs the owner's mutex.
 */
#ifndef WEIR_ACCESS_FS_RANGE_LOCK_H
#define WEIR_ACCESS_FS_RANGE_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/units.h"

enum lock_purpose {
    LOCK_FOR_READ,
    LOCK_FOR_EXACT_WRITE,
    LOCK_FOR_EXACT_WRITE_UNMARKED,
    LOCK_FOR_SHARED, /* against exclusive sections, even those that rewrite nothing */
    LOCK_FOR_EXCLUSIVE
};

struct range_lock {
    int fd;
    pthread_mutex_t *owner_mutex;
    bool usable;    /* if not, nothing is locked and no gap may be rewritten */
    bool advisory;  /* exact writes lock all the same, for opens that have found locks usable */
    bool sparing;   /* they are spared, on this file system */
    bool readable;  /* a shared lock needs that */
    bool must_lock; /* the file system keeps its caches coherent only around locks */
    /* It takes the mark at its second exact write, and until the file is idle. Not where others are
     * expected to rewrite gaps, since a mark would stop them. */
    bool may_mark;

    bool wrote;      /* exactly; the owner clears this */
    bool marked;     /* the mark is held */
    bool unhindered; /* and no read-modify-write from before it is still under way */
    bool timed;      /* the mark timer has it on its list */
    bool used;       /* since the timer last looked */
    int exact_writes, looks;
    int64_t unmarked_until_ns;
    struct range_lock *next_marked;

    int depth; /* of nested sections; only the outermost locks, and it covers the others */
    int64_t low, high, sleeper_byte;
    enum lock_purpose purpose;
    bool claimed;
    bool has_range; /* and not only its shadow */
    bool covered;   /* by another's lock up to the end of the file, so that it has neither */
    bool uncovered; /* such a lock went during a section */
    int64_t impatient_until_ns, covered_until_ns; /* after a wait in vain, for a range or for all */
};

/* Starts a section on a range, and waits for a lock if the purpose needs one. 0 or -errno. */
int range_lock_enter(struct range_lock *locks, enum lock_purpose purpose, int64_t low,
                     int64_t high);
void range_lock_leave(struct range_lock *locks);

/* After a write: 1 if it must be repeated, since the lock that covered it has gone. A section that
 * is still open then has its own lock. Otherwise 0 or -errno. */
int range_lock_recheck(struct range_lock *locks);

/* The type of a lockf lock that this process is seen to hold on the file, or F_UNLCK. */
short range_lock_of_program(const struct range_lock *locks);

/* Within a LOCK_FOR_EXCLUSIVE section: whether its gaps may be rewritten. */
bool range_lock_may_rmw(struct range_lock *locks);

/* Starts an exclusive section in which gaps may be rewritten, if that can be had without waiting.
 */
bool range_lock_claim(struct range_lock *locks, int64_t low, int64_t high);

/* Waits until the others' marks are gone: for `patience_ns` at most, and no longer than an idle one
 * takes to expire. */
void range_lock_await_marks(const struct range_lock *locks, int64_t patience_ns);

/* Without locks, only this keeps an NFS client from writing back whole pages. NFS asks no alignment
 * for it. */
void range_lock_bypass_cache(const struct range_lock *locks);

void range_lock_unmark(struct range_lock *locks);

/* For the mark timer. True if the mark is now gone. */
bool range_lock_expire(struct range_lock *locks);

#endif
