#include "access/fs/range_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MARK_OFFSET (INT64_MAX - 1)

enum {
    BUSY_WRITES = 8
};

static struct flock range(short type, int64_t low, int64_t high)
{
    return (
        struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = low, .l_len = high - low };
}

static int set(const struct range_lock *locks, int command, short type, int64_t low, int64_t high)
{
    struct flock lock = range(type, low, high);

    while (fcntl(locks->fd, command, &lock) < 0)
        if (errno != EINTR)
            return -errno;
    return 0;
}

/* Whether another's lock stands in the way of this one, which then describes it. In doubt, yes. */
static bool blocked(const struct range_lock *locks, struct flock *lock)
{
    return fcntl(locks->fd, F_OFD_GETLK, lock) < 0 || lock->l_type != F_UNLCK;
}

static void drop_mark(struct range_lock *locks)
{
    if (locks->marked)
        set(locks, F_OFD_SETLK, F_UNLCK, MARK_OFFSET, MARK_OFFSET + 1);
    locks->marked = locks->unhindered = false;
    locks->exact_writes = 0;
}

static bool may_write_unlocked(struct range_lock *locks)
{
    if (locks->unhindered)
        return true;
    if (locks->must_lock || !locks->readable || locks->policy == MARK_NEVER ||
        (locks->policy == MARK_WHEN_BUSY && locks->exact_writes++ < BUSY_WRITES))
        return false;
    if (!locks->marked)
        locks->marked = set(locks, F_OFD_SETLK, F_RDLCK, MARK_OFFSET, MARK_OFFSET + 1) == 0;
    struct flock anywhere = range(F_RDLCK, 0, MARK_OFFSET);

    locks->unhindered = locks->marked && !blocked(locks, &anywhere);
    return locks->unhindered;
}

/* The program's own lock would never go away, and one on the whole file may not. Either keeps
 * padding writers out, so the bytes under it can be written exactly with no lock of ours. */
static bool shelters(const struct flock *obstacle)
{
    return obstacle->l_pid == getpid() ||
           (obstacle->l_pid != -1 && obstacle->l_start == 0 && obstacle->l_len == 0);
}

static int lock_range(struct range_lock *locks, short type, int64_t low, int64_t high)
{
    int rc = low < high ? set(locks, F_OFD_SETLK, type, low, high) : 0;
    struct flock obstacle = range(type, low, high);

    if (rc != -EAGAIN && rc != -EACCES)
        return rc;
    if (!blocked(locks, &obstacle) || !shelters(&obstacle))
        return set(locks, F_OFD_SETLKW, type, low, high);
    locks->sheltered = true;
    if ((rc = lock_range(locks, type, low, obstacle.l_start)) < 0 || obstacle.l_len == 0)
        return rc;
    return lock_range(locks, type, obstacle.l_start + obstacle.l_len, high);
}

static int lock(struct range_lock *locks, short type, int64_t low, int64_t high)
{
    locks->sheltered = false;
    locks->low = low;
    locks->high = high;
    return lock_range(locks, type, low, high);
}

int range_lock_enter(struct range_lock *locks, enum lock_purpose purpose, int64_t low, int64_t high)
{
    if (locks->depth++ > 0 || !locks->usable || (purpose == LOCK_FOR_READ && !locks->must_lock) ||
        (purpose == LOCK_FOR_EXACT_WRITE && may_write_unlocked(locks)))
        return 0;
    /* Exact writes need not keep out of each other's way. */
    bool exclusive = purpose == LOCK_FOR_EXCLUSIVE ||
                     (purpose == LOCK_FOR_EXACT_WRITE && (locks->must_lock || !locks->readable));
    int rc = lock(locks, exclusive ? F_WRLCK : F_RDLCK, low, high);

    if (rc < 0)
        range_lock_leave(locks);
    return rc;
}

void range_lock_leave(struct range_lock *locks)
{
    if (--locks->depth > 0 || locks->high == 0)
        return;
    set(locks, F_OFD_SETLK, F_UNLCK, locks->low, locks->high);
    locks->low = locks->high = 0;
}

bool range_lock_may_rmw(struct range_lock *locks)
{
    struct flock mark = range(F_WRLCK, MARK_OFFSET, MARK_OFFSET + 1);

    /* Others who want to pad would be stopped by our mark, as we are by theirs. */
    if (locks->policy != MARK_AT_ONCE)
        drop_mark(locks);
    return locks->high > 0 && !locks->sheltered && !blocked(locks, &mark);
}

void range_lock_set_policy(struct range_lock *locks, enum mark_policy policy)
{
    drop_mark(locks);
    locks->policy = policy;
}
