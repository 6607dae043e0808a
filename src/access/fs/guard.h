/* Keeps a writer that rewrites gaps from undoing another writer's bytes.
 *
 * A padded write reads a range, changes some of it and writes all of it back, under an exclusive
 * lock. An exact write must keep out of that range meanwhile, in one of two ways. It can lock its
 * own range, which triples the system calls of a small write. Or its file can hold a lease: a
 * lasting shared lock on one byte past any real offset, which says that someone writes unlocked.
 *
 *     padding:  lock the range, then look for leases; pad only if there is none
 *     leasing:  take the lease, then look for exclusive locks; stop locking once there is none
 *
 * Each side announces itself before it looks, so at least one sees the other, and neither
 * waits for a lease. The locks belong to the open file, not to the process, so this holds between
 * opens within a process as it does between nodes and jobs. The caller serialises its threads.
 */
#ifndef WEIR_ACCESS_FS_GUARD_H
#define WEIR_ACCESS_FS_GUARD_H

#include <stdbool.h>
#include <stdint.h>

enum lease_policy {
    LEASE_AT_ONCE,   /* nobody is expected to pad */
    LEASE_WHEN_BUSY, /* after several exact writes in a row */
    LEASE_NEVER,     /* others are expected to pad, and a lease would stop them */
};

struct guard {
    int fd;
    bool usable;     /* if not, nothing is locked and nothing may be padded */
    bool readable;   /* a shared lock needs that */
    bool must_lock;  /* the file system keeps its caches coherent only around locks */
    bool leased;     /* the lease is held */
    bool unhindered; /* and no padded write from before it is still under way */
    bool sheltered;  /* part of the section lies under a lock of the program instead of ours */
    enum lease_policy policy;
    int exact_writes;
    int depth; /* of nested sections; only the outermost locks, and it covers the others */
    int64_t low, high;
};

enum guard_purpose {
    GUARD_READ,
    GUARD_EXACT_WRITE,
    GUARD_SHARED,
    GUARD_EXCLUSIVE
};

/* Starts a section on a range, and waits for a lock if the purpose needs one. 0 or -errno. */
int guard_enter(struct guard *guard, enum guard_purpose purpose, int64_t low, int64_t high);
void guard_leave(struct guard *guard);

/* Within a GUARD_EXCLUSIVE section: whether its gaps may be rewritten. */
bool guard_may_pad(struct guard *guard);

/* Gives the lease up. */
void guard_set_policy(struct guard *guard, enum lease_policy policy);

#endif
