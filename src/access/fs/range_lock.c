#include "access/fs/range_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "access/fs/mark_timer.h"
#include "common/clock.h"

#define MARK_OFFSET (INT64_MAX - 1)

enum {
    BUSY_WRITES = 1,
    OWNER_QUERIES = 24,
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 5000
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

static void pause_longer(useconds_t *pause_us)
{
    usleep(*pause_us);
    *pause_us = (useconds_t)min64(2 * *pause_us, LONGEST_PAUSE_US);
}

static void drop_mark(struct range_lock *locks)
{
    if (locks->marked)
        set(locks, F_OFD_SETLK, F_UNLCK, MARK_OFFSET, MARK_OFFSET + 1);
    locks->marked = locks->unhindered = locks->timed = false;
    locks->exact_writes = 0;
}

void range_lock_unmark(struct range_lock *locks)
{
    if (locks->timed)
        mark_timer_remove(locks);
    drop_mark(locks);
}

bool range_lock_expire(struct range_lock *locks)
{
    bool idle = !locks->used;

    locks->used = false;
    if (idle)
        drop_mark(locks);
    return idle;
}

static bool take_mark(struct range_lock *locks)
{
    if (locks->policy != MARK_AT_ONCE && !locks->timed && !(locks->timed = mark_timer_add(locks)))
        return false;
    locks->marked = set(locks, F_OFD_SETLK, F_RDLCK, MARK_OFFSET, MARK_OFFSET + 1) == 0;
    return locks->marked;
}

static bool may_write_unlocked(struct range_lock *locks)
{
    if (locks->policy == MARK_NEVER)
        return false;
    locks->used = locks->wrote = true;
    if (locks->unhindered)
        return true;
    if (locks->must_lock || !locks->readable ||
        (locks->policy == MARK_WHEN_BUSY && locks->exact_writes++ < BUSY_WRITES))
        return false;
    struct flock anywhere = range(F_RDLCK, 0, MARK_OFFSET);

    locks->unhindered = (locks->marked || take_mark(locks)) && !blocked(locks, &anywhere);
    return locks->unhindered;
}

/* Where no pid is given, the process's own lock shows only in that F_GETLK overlooks it. Another's
 * could be given up and taken again between two queries, but not for so many in a row. */
static bool is_own(const struct range_lock *locks, const struct flock *obstacle)
{
    for (int i = 0; i < OWNER_QUERIES; i++) {
        struct flock others = range(F_WRLCK, obstacle->l_start, obstacle->l_start + 1),
                     any = others;

        others.l_type = any.l_type = obstacle->l_type == F_WRLCK ? F_RDLCK : F_WRLCK;
        if (fcntl(locks->fd, F_GETLK, &others) < 0 || others.l_type != F_UNLCK ||
            !blocked(locks, &any) || any.l_start != obstacle->l_start ||
            any.l_len != obstacle->l_len)
            return false;
    }
    return true;
}

/* The program's own lock would never go away, and one on the whole file may not. Either keeps
 * read-modify-write out, so the bytes under it can be written exactly with no lock of ours. */
static bool shelters(const struct range_lock *locks, const struct flock *obstacle)
{
    bool anonymous = locks->remote && obstacle->l_pid <= 0;

    if (obstacle->l_start == 0 && obstacle->l_len == 0)
        return anonymous || obstacle->l_pid != -1;
    return anonymous ? is_own(locks, obstacle) : obstacle->l_pid == getpid();
}

/* A server that knows locks only by process can see a deadlock where there is none. */
static int wait_for_lock(const struct range_lock *locks, short type, int64_t low, int64_t high)
{
    useconds_t pause_us = FIRST_PAUSE_US;
    int rc;

    while ((rc = set(locks, F_OFD_SETLKW, type, low, high)) == -EDEADLK &&
           (rc = set(locks, F_OFD_SETLK, type, low, high)) == -EAGAIN)
        pause_longer(&pause_us);
    return rc;
}

static int lock_range(struct range_lock *locks, short type, int64_t low, int64_t high)
{
    int rc = low < high ? set(locks, F_OFD_SETLK, type, low, high) : 0;
    struct flock obstacle = range(type, low, high);

    if (rc != -EAGAIN && rc != -EACCES)
        return rc;
    if (!blocked(locks, &obstacle) || !shelters(locks, &obstacle))
        return wait_for_lock(locks, type, low, high);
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
    bool usable = locks->usable || (locks->advisory && purpose == LOCK_FOR_EXACT_WRITE);

    if (locks->depth++ > 0 || !usable || (purpose == LOCK_FOR_READ && !locks->must_lock) ||
        (purpose == LOCK_FOR_EXACT_WRITE && may_write_unlocked(locks)))
        return 0;
    /* Exact writes need not keep out of each other's way. */
    bool exclusive = purpose == LOCK_FOR_EXCLUSIVE ||
                     (purpose == LOCK_FOR_EXACT_WRITE && (locks->must_lock || !locks->readable));
    int rc = lock(locks, exclusive ? F_WRLCK : F_RDLCK, low, high);

    if (!locks->usable)
        return 0;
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
    locks->claimed = false;
}

static bool others_have_marks(const struct range_lock *locks)
{
    struct flock mark = range(F_WRLCK, MARK_OFFSET, MARK_OFFSET + 1);

    return blocked(locks, &mark);
}

bool range_lock_may_rmw(struct range_lock *locks)
{
    /* A mark that has come since then waits behind the claim. */
    if (locks->claimed)
        return true;
    /* Others who want to rewrite gaps would be stopped by our mark, as we are by theirs. */
    if (locks->policy != MARK_AT_ONCE)
        range_lock_unmark(locks);
    return locks->high > 0 && !locks->sheltered && !others_have_marks(locks);
}

bool range_lock_claim(struct range_lock *locks, int64_t low, int64_t high)
{
    if (!locks->usable || locks->depth > 0 || set(locks, F_OFD_SETLK, F_WRLCK, low, high) < 0)
        return false;
    locks->depth = 1;
    locks->low = low;
    locks->high = high;
    locks->sheltered = false;
    if (!(locks->claimed = range_lock_may_rmw(locks)))
        range_lock_leave(locks);
    return locks->claimed;
}

void range_lock_await_marks(const struct range_lock *locks, int64_t patience_ns)
{
    int64_t deadline_ns = weir_clock_ns() + min64(patience_ns, 5 * MARK_IDLE_NS);
    useconds_t pause_us = FIRST_PAUSE_US;

    while (weir_clock_ns() < deadline_ns && !locks->sheltered && others_have_marks(locks))
        pause_longer(&pause_us);
}

void range_lock_set_policy(struct range_lock *locks, enum mark_policy policy)
{
    /* A mark without a timer would outlast the policy that it was taken under. */
    if (policy != MARK_AT_ONCE && locks->marked && !locks->timed)
        drop_mark(locks);
    locks->policy = policy;
    locks->wrote = false;
}
