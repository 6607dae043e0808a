#include "access/fs/mark_timer.h"

#include "common/clock.h"
#include "common/thread.h"

/* Owners take this mutex while they hold their own, so the thread only tries theirs. */
static struct timer {
    pthread_mutex_t mutex;
    struct range_lock *listed;
    bool running;
} timer = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static bool expire(struct range_lock *locks)
{
    if (pthread_mutex_trylock(locks->owner_mutex) != 0)
        return false;
    bool expired = range_lock_expire(locks);

    pthread_mutex_unlock(locks->owner_mutex);
    return expired;
}

static void *run(void *unused)
{
    const struct timespec pause = weir_timespec(MARK_IDLE_NS);

    for (bool running = true; running;) {
        nanosleep(&pause, NULL);
        pthread_mutex_lock(&timer.mutex);
        for (struct range_lock **link = &timer.listed; *link;) {
            /* Once it has expired, its owner may free it. */
            struct range_lock *next = (*link)->next_marked;

            if (expire(*link))
                *link = next;
            else
                link = &(*link)->next_marked;
        }
        running = timer.running = timer.listed != NULL;
        pthread_mutex_unlock(&timer.mutex);
    }
    return unused;
}

static void hold_for_fork(void)
{
    pthread_mutex_lock(&timer.mutex);
}

static void resume_in_parent(void)
{
    pthread_mutex_unlock(&timer.mutex);
}

/* The marks are the parent's to expire. */
static void forget_in_child(void)
{
    timer = (struct timer){ .mutex = PTHREAD_MUTEX_INITIALIZER };
}

static void prepare_for_forks(void)
{
    pthread_atfork(hold_for_fork, resume_in_parent, forget_in_child);
}

bool mark_timer_add(struct range_lock *locks)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&timer.mutex);
    bool running = timer.running = timer.running || weir_thread_start(run, NULL, NULL);

    if (running) {
        locks->next_marked = timer.listed;
        timer.listed = locks;
    }
    pthread_mutex_unlock(&timer.mutex);
    return running;
}

void mark_timer_remove(struct range_lock *locks)
{
    struct range_lock **link = &timer.listed;

    pthread_mutex_lock(&timer.mutex);
    while (*link && *link != locks)
        link = &(*link)->next_marked;
    if (*link)
        *link = locks->next_marked;
    pthread_mutex_unlock(&timer.mutex);
}
