#include "mpiio/lock_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/units.h"

enum {
    PHASES = 3,
    STEPS_PER_PHASE = 12, /* of all nodes together, but at least one of each */
    COUNTER_OFFSET = 3,   /* direct reads must need no alignment */
    MOUNTS = 13
};

/* In this order, so that the greatest among the ranks counts. */
enum verdict {
    PASSED = 1,
    UNTRIED,
    FAILED
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    dev_t device;
    enum verdict verdict; /* 0: the place is empty */
} verdicts[MOUNTS];

struct trial {
    const struct team *team;
    bool takes_part;
    int fd, direct_fd;
};

static bool all_say(const struct team *team, bool yes)
{
    int64_t no = !yes;

    team_reduce(team, &no, 1, MPI_INT64_T, MPI_MAX);
    return !no;
}

static bool set_lock(const struct trial *t, int command, short type)
{
    struct flock lock = { .l_type = type, .l_len = 64 };

    while (fcntl(t->fd, command, &lock) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

static bool open_both(struct trial *t, const char *path, int flags)
{
    flags |= O_RDWR | O_NOFOLLOW | O_CLOEXEC;
    return (t->fd = open(path, flags, 0600)) >= 0 &&
           (t->direct_fd = open(path, O_RDONLY | O_DIRECT | O_NOFOLLOW | O_CLOEXEC)) >= 0;
}

/* The file grows by a byte with each step, since read-modify-write relies on its size too. */
static bool add(const struct trial *t, int64_t step, int64_t *counter)
{
    ssize_t size = sizeof(*counter);
    struct statx status;
    bool done = set_lock(t, F_OFD_SETLKW, F_WRLCK) &&
                statx(t->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) == 0 &&
                pread(t->direct_fd, counter, size, COUNTER_OFFSET) == size &&
                (int64_t)status.stx_size == COUNTER_OFFSET + size + *counter;

    *counter += step;
    done = done && pwrite(t->fd, counter, size, COUNTER_OFFSET) == size &&
           (step == 0 || pwrite(t->fd, "", 1, (off_t)status.stx_size) == 1);
    return set_lock(t, F_OFD_SETLK, F_UNLCK) && done;
}

static bool lock_stops_others(struct trial *t, const char *path)
{
    bool first = t->team->rank == 0;
    int64_t zero = 0;

    if (!all_say(t->team,
                 !first ||
                     (open_both(t, path, O_CREAT | O_EXCL) && set_lock(t, F_OFD_SETLK, F_WRLCK) &&
                      pwrite(t->fd, &zero, sizeof(zero), COUNTER_OFFSET) == sizeof(zero))))
        return false;
    bool stopped = first || !t->takes_part ||
                   (open_both(t, path, 0) && !set_lock(t, F_OFD_SETLK, F_WRLCK) &&
                    (errno == EAGAIN || errno == EACCES));

    return all_say(t->team, stopped) &&
           all_say(t->team, !first || set_lock(t, F_OFD_SETLK, F_UNLCK));
}

static bool no_step_is_lost(const struct trial *t)
{
    int64_t steps = divide_up(STEPS_PER_PHASE, t->team->node_count), counter = 0;
    bool sound = true;

    for (int phase = 0; phase < PHASES && sound; phase++) {
        for (int step = 0; t->takes_part && step < steps && sound; step++)
            sound = add(t, 1, &counter);
        sound = all_say(t->team, sound);
    }
    return sound &&
           all_say(t->team, !t->takes_part || (add(t, 0, &counter) &&
                                               counter == PHASES * steps * t->team->node_count));
}

static bool run_trial(const struct team *team, const char *folder, uint64_t token)
{
    struct trial t = { team, team->node_rank == 0, -1, -1 };
    char path[PATH_MAX + 32];

    snprintf(path, sizeof(path), "%s/.weir-%016" PRIx64 ".trial", folder, token);
    bool passed = lock_stops_others(&t, path) && no_step_is_lost(&t);

    if (t.direct_fd >= 0)
        close(t.direct_fd);
    if (t.fd >= 0)
        close(t.fd);
    all_say(team, true);
    if (team->rank == 0 && t.fd >= 0)
        unlink(path);
    return passed;
}

bool lock_trial_passes(const struct team *team, const char *folder, uint64_t token)
{
    struct stat status = { 0 };
    bool found = folder && stat(folder, &status) == 0;
    int place = (int)(status.st_dev % MOUNTS);
    int64_t verdict = found ? UNTRIED : FAILED;

    pthread_mutex_lock(&mutex);
    if (found && verdicts[place].verdict && verdicts[place].device == status.st_dev)
        verdict = verdicts[place].verdict;
    pthread_mutex_unlock(&mutex);
    team_reduce(team, &verdict, 1, MPI_INT64_T, MPI_MAX);
    if (!found || verdict != UNTRIED)
        return verdict == PASSED;
    bool passed = run_trial(team, folder, token);

    pthread_mutex_lock(&mutex);
    verdicts[place].device = status.st_dev;
    verdicts[place].verdict = passed ? PASSED : FAILED;
    pthread_mutex_unlock(&mutex);
    return passed;
}
