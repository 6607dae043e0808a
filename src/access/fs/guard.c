#include "access/fs/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LEASE_OFFSET (INT64_MAX - 1)

enum {
    BUSY_WRITES = 8
};

static struct flock range(short type, int64_t low, int64_t high)
{
    return (
        struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = low, .l_len = high - low };
}

static int set(const struct guard *guard, int command, short type, int64_t low, int64_t high)
{
    struct flock lock = range(type, low, high);

    while (fcntl(guard->fd, command, &lock) < 0)
        if (errno != EINTR)
            return -errno;
    return 0;
}

/* Whether another's lock stands in the way of this one, which then describes it. In doubt, yes. */
static bool blocked(const struct guard *guard, struct flock *lock)
{
    return fcntl(guard->fd, F_OFD_GETLK, lock) < 0 || lock->l_type != F_UNLCK;
}

static void drop_lease(struct guard *guard)
{
    if (guard->leased)
        set(guard, F_OFD_SETLK, F_UNLCK, LEASE_OFFSET, LEASE_OFFSET + 1);
    guard->leased = guard->unhindered = false;
    guard->exact_writes = 0;
}

static bool may_write_unlocked(struct guard *guard)
{
    if (guard->unhindered)
        return true;
    if (guard->must_lock || !guard->readable || guard->policy == LEASE_NEVER ||
        (guard->policy == LEASE_WHEN_BUSY && guard->exact_writes++ < BUSY_WRITES))
        return false;
    if (!guard->leased)
        guard->leased = set(guard, F_OFD_SETLK, F_RDLCK, LEASE_OFFSET, LEASE_OFFSET + 1) == 0;
    struct flock anywhere = range(F_RDLCK, 0, LEASE_OFFSET);

    guard->unhindered = guard->leased && !blocked(guard, &anywhere);
    return guard->unhindered;
}

/* The program's own lock would never go away, and one on the whole file may not. Either keeps
 * padding writers out, so the bytes under it can be written exactly with no lock of ours. */
static bool shelters(const struct flock *obstacle)
{
    return obstacle->l_pid == getpid() ||
           (obstacle->l_pid != -1 && obstacle->l_start == 0 && obstacle->l_len == 0);
}

static int lock_range(struct guard *guard, short type, int64_t low, int64_t high)
{
    int rc = low < high ? set(guard, F_OFD_SETLK, type, low, high) : 0;
    struct flock obstacle = range(type, low, high);

    if (rc != -EAGAIN && rc != -EACCES)
        return rc;
    if (!blocked(guard, &obstacle) || !shelters(&obstacle))
        return set(guard, F_OFD_SETLKW, type, low, high);
    guard->sheltered = true;
    if ((rc = lock_range(guard, type, low, obstacle.l_start)) < 0 || obstacle.l_len == 0)
        return rc;
    return lock_range(guard, type, obstacle.l_start + obstacle.l_len, high);
}

static int lock(struct guard *guard, short type, int64_t low, int64_t high)
{
    guard->sheltered = false;
    guard->low = low;
    guard->high = high;
    return lock_range(guard, type, low, high);
}

int guard_enter(struct guard *guard, enum guard_purpose purpose, int64_t low, int64_t high)
{
    if (guard->depth++ > 0 || !guard->usable || (purpose == GUARD_READ && !guard->must_lock) ||
        (purpose == GUARD_EXACT_WRITE && may_write_unlocked(guard)))
        return 0;
    /* Exact writes need not keep out of each other's way. */
    bool exclusive = purpose == GUARD_EXCLUSIVE ||
                     (purpose == GUARD_EXACT_WRITE && (guard->must_lock || !guard->readable));
    int rc = lock(guard, exclusive ? F_WRLCK : F_RDLCK, low, high);

    if (rc < 0)
        guard_leave(guard);
    return rc;
}

void guard_leave(struct guard *guard)
{
    if (--guard->depth > 0 || guard->high == 0)
        return;
    set(guard, F_OFD_SETLK, F_UNLCK, guard->low, guard->high);
    guard->low = guard->high = 0;
}

bool guard_may_pad(struct guard *guard)
{
    struct flock lease = range(F_WRLCK, LEASE_OFFSET, LEASE_OFFSET + 1);

    /* Others who want to pad would be stopped by our lease, as we are by theirs. */
    if (guard->policy != LEASE_AT_ONCE)
        drop_lease(guard);
    return guard->high > 0 && !guard->sheltered && !blocked(guard, &lease);
}

void guard_set_policy(struct guard *guard, enum lease_policy policy)
{
    drop_lease(guard);
    guard->policy = policy;
}
