#include "access/fs/range_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "access/fs/mark_timer.h"
#include "common/clock.h"
#include "common/hash.h"

#define SHADOW_OFFSET (INT64_C(1) << 62)
#define SLEEPER_BYTES (INT64_C(1) << 40)
#define SLEEPER_OFFSET (SHADOW_OFFSET - SLEEPER_BYTES)
#define MARK_OFFSET (INT64_MAX - 1)
#define SHADOW_END (INT64_MAX - 2)
/* For a lock on the range that may be a passing one: of an exact write, or of ROMIO's sieving. */
#define PATIENCE_NS (500 * MILLISECOND_NS)
/* Likewise for one on the whole file, under which a write has less protection. */
#define COVER_PATIENCE_NS (100 * MILLISECOND_NS)
#define MARK_REST_NS MILLISECOND_NS
#define IMPATIENCE_NS (10 * SECOND_NS)

enum {
    BUSY_WRITES = 1,
    LOOKS_PER_MARK = 16,
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 5000,
    LONGEST_POLL_US = 100000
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
    locks->exact_writes = locks->looks = 0;
}

void range_lock_unmark(struct range_lock *locks)
{
    if (locks->timed)
        mark_timer_remove(locks);
    drop_mark(locks);
}

/* A busy writer pauses its mark too, or a program that waits for the whole file would starve. */
bool range_lock_expire(struct range_lock *locks)
{
    bool expires = !locks->used || ++locks->looks == LOOKS_PER_MARK;

    if (expires && locks->used)
        locks->unmarked_until_ns = weir_clock_ns() + MARK_REST_NS;
    locks->used = false;
    if (expires)
        drop_mark(locks);
    return expires;
}

static bool take_mark(struct range_lock *locks)
{
    if (!locks->timed && !(locks->timed = mark_timer_add(locks)))
        return false;
    locks->marked = set(locks, F_OFD_SETLK, F_RDLCK, MARK_OFFSET, MARK_OFFSET + 1) == 0;
    return locks->marked;
}

static bool may_write_unlocked(struct range_lock *locks)
{
    if (!locks->may_mark)
        return false;
    locks->used = locks->wrote = true;
    if (locks->unhindered)
        return true;
    if (locks->must_lock || !locks->readable || locks->exact_writes++ < BUSY_WRITES ||
        weir_clock_ns() < locks->unmarked_until_ns)
        return false;
    struct flock anywhere = range(F_RDLCK, 0, MARK_OFFSET);

    locks->unhindered = (locks->marked || take_mark(locks)) && !blocked(locks, &anywhere);
    return locks->unhindered;
}

static int64_t shadow_of(int64_t offset)
{
    return SHADOW_OFFSET + min64(offset, SHADOW_END - SHADOW_OFFSET);
}

static int64_t shadow_low(const struct range_lock *locks)
{
    return min64(shadow_of(locks->low), SHADOW_END - 1);
}

static bool is_refusal(int rc)
{
    return rc == -EAGAIN || rc == -EACCES;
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

/* Takes the sleeper's byte, or finds the file covered by a lock that does not pass. */
static int lock_sleeper_byte(struct range_lock *locks, short type)
{
    int64_t own = locks->sleeper_byte = SLEEPER_OFFSET + (int64_t)(weir_random() % SLEEPER_BYTES);
    int64_t start_ns = weir_clock_ns();
    useconds_t pause_us = FIRST_PAUSE_US;
    int rc = set(locks, F_OFD_SETLK, type, own, own + 1);
    bool waits = is_refusal(rc) && start_ns >= locks->covered_until_ns &&
                 range_lock_of_program(locks) == F_UNLCK;

    while (waits && is_refusal(rc) && weir_clock_ns() < start_ns + COVER_PATIENCE_NS) {
        pause_longer(&pause_us);
        rc = set(locks, F_OFD_SETLK, type, own, own + 1);
    }
    if (!(locks->covered = is_refusal(rc)))
        return rc;
    if (waits || start_ns < locks->covered_until_ns)
        locks->covered_until_ns = start_ns + IMPATIENCE_NS;
    return 0;
}

static int poll_for_shadow(struct range_lock *locks)
{
    useconds_t pause_us = FIRST_PAUSE_US;
    int rc;

    do {
        if ((rc = lock_sleeper_byte(locks, F_RDLCK)) < 0 || locks->covered)
            return rc;
        set(locks, F_OFD_SETLK, F_UNLCK, locks->sleeper_byte, locks->sleeper_byte + 1);
        usleep(pause_us);
        pause_us = (useconds_t)min64(2 * pause_us, LONGEST_POLL_US);
        rc = set(locks, F_OFD_SETLK, F_RDLCK, shadow_low(locks), shadow_of(locks->high));
    } while (is_refusal(rc));
    return rc;
}

static int lock_shadow(struct range_lock *locks, short type)
{
    int rc = set(locks, F_OFD_SETLK, type, shadow_low(locks), shadow_of(locks->high));

    if (!is_refusal(rc))
        return rc;
    if (locks->sparing && type == F_RDLCK)
        return poll_for_shadow(locks);
    if ((rc = lock_sleeper_byte(locks, type)) < 0 || locks->covered)
        return rc;
    return wait_for_lock(locks, type, shadow_low(locks), shadow_of(locks->high));
}

static int try_range(struct range_lock *locks, short type)
{
    int rc = set(locks, F_OFD_SETLK, type, locks->low, locks->high);

    locks->has_range = rc == 0;
    return is_refusal(rc) ? 0 : rc;
}

static int lock_shadow_and_range(struct range_lock *locks, short type)
{
    useconds_t pause_us = FIRST_PAUSE_US;
    int rc = lock_shadow(locks, type);

    if (rc < 0 || locks->covered || locks->sparing || (rc = try_range(locks, type)) < 0 ||
        locks->has_range)
        return rc;
    int64_t start_ns = weir_clock_ns();

    if (start_ns < locks->impatient_until_ns)
        return 0;
    while (rc == 0 && !locks->has_range && weir_clock_ns() < start_ns + PATIENCE_NS) {
        pause_longer(&pause_us);
        rc = try_range(locks, type);
    }
    if (!locks->has_range)
        locks->impatient_until_ns = start_ns + IMPATIENCE_NS;
    return rc;
}

void range_lock_bypass_cache(const struct range_lock *locks)
{
    fcntl(locks->fd, F_SETFL, fcntl(locks->fd, F_GETFL) | O_DIRECT);
}

static void begin(struct range_lock *locks, int64_t low, int64_t high)
{
    locks->low = low;
    locks->high = high;
    locks->has_range = locks->covered = false;
}

static bool is_exact_write(enum lock_purpose purpose)
{
    return purpose == LOCK_FOR_EXACT_WRITE || purpose == LOCK_FOR_EXACT_WRITE_UNMARKED;
}

static int lock(struct range_lock *locks, enum lock_purpose purpose)
{
    bool exact = is_exact_write(purpose);
    /* Exact writes need not keep out of each other's way. */
    short type = purpose == LOCK_FOR_EXCLUSIVE || (exact && (locks->must_lock || !locks->readable))
                     ? F_WRLCK
                     : F_RDLCK;
    int rc = 0;

    locks->purpose = purpose;
    /* The range alone keeps read-modify-write out, and any lock makes a client's cache coherent. */
    if ((exact || purpose == LOCK_FOR_READ) &&
        ((rc = try_range(locks, type)) < 0 || locks->has_range))
        return rc;
    rc = lock_shadow_and_range(locks, type);
    if (locks->covered && locks->must_lock)
        range_lock_bypass_cache(locks);
    return rc;
}

int range_lock_enter(struct range_lock *locks, enum lock_purpose purpose, int64_t low, int64_t high)
{
    bool usable = locks->usable || (locks->advisory && purpose == LOCK_FOR_EXACT_WRITE);

    if (locks->depth++ > 0 || !usable || (purpose == LOCK_FOR_READ && !locks->must_lock) ||
        (is_exact_write(purpose) && locks->sparing) ||
        (purpose == LOCK_FOR_EXACT_WRITE && may_write_unlocked(locks)))
        return 0;
    begin(locks, low, high);
    int rc = lock(locks, purpose);

    if (!locks->usable)
        return 0;
    if (rc < 0)
        range_lock_leave(locks);
    return rc;
}

static bool is_uncovered(struct range_lock *locks)
{
    struct flock probe = range(F_WRLCK, locks->sleeper_byte, locks->sleeper_byte + 1);

    if (!locks->covered || blocked(locks, &probe))
        return false;
    locks->covered_until_ns = 0;
    return true;
}

int range_lock_recheck(struct range_lock *locks)
{
    bool was_uncovered = locks->uncovered;

    locks->uncovered = false;
    if (locks->depth == 0 || !is_uncovered(locks))
        return was_uncovered;
    locks->covered = false;
    int rc = lock(locks, locks->purpose);

    return rc < 0 ? rc : 1;
}

void range_lock_leave(struct range_lock *locks)
{
    if (--locks->depth > 0 || locks->high == 0)
        return;
    if (locks->covered)
        locks->uncovered |= is_uncovered(locks);
    else
        set(locks, F_OFD_SETLK, F_UNLCK, min64(locks->low, SLEEPER_OFFSET), shadow_of(locks->high));
    locks->low = locks->high = 0;
    locks->claimed = false;
}

static bool others_have_marks(const struct range_lock *locks)
{
    struct flock mark = range(F_WRLCK, MARK_OFFSET, MARK_OFFSET + 1);

    return blocked(locks, &mark);
}

/* F_GETLK overlooks the process's own lockf locks, and also a lock that has just gone. */
short range_lock_of_program(const struct range_lock *locks)
{
    struct flock found = range(F_WRLCK, 0, SLEEPER_OFFSET);

    if (fcntl(locks->fd, F_OFD_GETLK, &found) < 0 || found.l_type == F_UNLCK)
        return F_UNLCK;
    struct flock others = range(F_WRLCK, found.l_start, found.l_start + 1), again = others;

    if (fcntl(locks->fd, F_GETLK, &others) < 0 || others.l_type != F_UNLCK ||
        !blocked(locks, &again))
        return F_UNLCK;
    return found.l_type;
}

bool range_lock_may_rmw(struct range_lock *locks)
{
    /* A mark that has come since then waits behind the claim. */
    if (locks->claimed)
        return true;
    /* Others who want to rewrite gaps would be stopped by our mark, as we are by theirs. */
    range_lock_unmark(locks);
    return locks->high > 0 && locks->has_range && !others_have_marks(locks);
}

bool range_lock_claim(struct range_lock *locks, int64_t low, int64_t high)
{
    if (!locks->usable || locks->depth > 0)
        return false;
    locks->depth = 1;
    begin(locks, low, high);
    if (set(locks, F_OFD_SETLK, F_WRLCK, shadow_low(locks), shadow_of(high)) == 0)
        try_range(locks, F_WRLCK);
    if (!(locks->claimed = range_lock_may_rmw(locks)))
        range_lock_leave(locks);
    return locks->claimed;
}

void range_lock_await_marks(const struct range_lock *locks, int64_t patience_ns)
{
    int64_t deadline_ns = weir_clock_ns() + min64(patience_ns, 5 * MARK_IDLE_NS);
    useconds_t pause_us = FIRST_PAUSE_US;

    while (weir_clock_ns() < deadline_ns && locks->has_range && others_have_marks(locks))
        pause_longer(&pause_us);
}
