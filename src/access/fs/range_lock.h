/* Keeps a writer that rewrites gaps from undoing another writer's bytes.
 *
 * A padded write reads a range, changes some of it and writes all of it back, under an exclusive
 * lock. An exact write must keep out of that range meanwhile, in one of two ways. It can lock its
 * own range, which triples the system calls of a small write. Or its file can hold a mark: a
 * lasting shared lock on one byte past any real offset, which says that someone writes unlocked.
 *
 *     padding:  lock the range, then look for marks; pad only if there is none
 *     marking:  take the mark, then look for exclusive locks; stop locking once there is none
 *
 * Each side announces itself before it looks, so at least one sees the other, and neither
 * waits for a mark. The locks belong to the open file, not to the process, so this holds between
 * opens within a process as it does between nodes and jobs. The caller serialises its threads.
 */
#ifndef WEIR_ACCESS_FS_RANGE_LOCK_H
#define WEIR_ACCESS_FS_RANGE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

enum mark_policy {
    MARK_AT_ONCE,   /* nobody is expected to pad */
    MARK_WHEN_BUSY, /* after several exact writes in a row */
    MARK_NEVER,     /* others are expected to pad, and a mark would stop them */
};

struct range_lock {
    int fd;
    bool usable;     /* if not, nothing is locked and nothing may be padded */
    bool readable;   /* a shared lock needs that */
    bool must_lock;  /* the file system keeps its caches coherent only around locks */
    bool marked;     /* the mark is held */
    bool unhindered; /* and no padded write from before it is still under way */
    bool sheltered;  /* part of the section lies under a lock of the program instead of ours */
    enum mark_policy policy;
    int exact_writes;
    int depth; /* of nested sections; only the outermost locks, and it covers the others */
    int64_t low, high;
};

enum lock_purpose {
    LOCK_FOR_READ,
    LOCK_FOR_EXACT_WRITE,
    LOCK_FOR_SHARED,
    LOCK_FOR_EXCLUSIVE
};

/* Starts a section on a range, and waits for a lock if the purpose needs one. 0 or -errno. */
int range_lock_enter(struct range_lock *locks, enum lock_purpose purpose, int64_t low,
                     int64_t high);
void range_lock_leave(struct range_lock *locks);

/* Within a LOCK_FOR_EXCLUSIVE section: whether its gaps may be rewritten. */
bool range_lock_may_rmw(struct range_lock *locks);

/* Gives the mark up. */
void range_lock_set_policy(struct range_lock *locks, enum mark_policy policy);

#endif
