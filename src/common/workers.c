#include "common/workers.h"

#include <stddef.h>

#include "common/thread.h"

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER, .queued = PTHREAD_COND_INITIALIZER,                    \
        .finished = PTHREAD_COND_INITIALIZER                                                       \
    }

static struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t queued, finished;
    struct weir_task *queue;
    int threads, unfinished;
} pool = EMPTY_POOL;

/* With the mutex held, which it lets go of meanwhile. */
static void execute(struct weir_task *task)
{
    struct weir_task **link = &pool.queue;

    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    task->state = WEIR_TASK_RUNNING;
    pthread_mutex_unlock(&pool.mutex);
    task->run(task->context);
    pthread_mutex_lock(&pool.mutex);
    task->state = WEIR_TASK_IDLE;
    pool.unfinished--;
    pthread_cond_broadcast(&pool.finished);
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&pool.mutex);
    for (;;) {
        while (!pool.queue)
            pthread_cond_wait(&pool.queued, &pool.mutex);
        execute(pool.queue);
    }
    return unused;
}

static void forget_threads(void)
{
    pool = (struct pool)EMPTY_POOL;
}

static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}

void weir_task_start(struct weir_task *task)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&pool.mutex);
    task->state = WEIR_TASK_QUEUED;
    task->next = pool.queue;
    pool.queue = task;
    if (++pool.unfinished > pool.threads && pool.threads < WEIR_MOST_WORKERS)
        pool.threads += weir_thread_start(serve, NULL, NULL);
    pthread_cond_signal(&pool.queued);
    pthread_mutex_unlock(&pool.mutex);
}

void weir_task_wait(struct weir_task *task)
{
    pthread_mutex_lock(&pool.mutex);
    if (task->state == WEIR_TASK_QUEUED)
        execute(task);
    while (task->state != WEIR_TASK_IDLE)
        pthread_cond_wait(&pool.finished, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}

struct share {
    struct weir_task task;
    void (*run)(void *context, int worker);
    void *context;
    int worker;
};

static void run_share(void *context)
{
    const struct share *share = context;

    share->run(share->context, share->worker);
}

void weir_workers_run(int count, void (*run)(void *context, int worker), void *context)
{
    struct share shares[WEIR_MOST_WORKERS];

    for (int i = 1; i < count; i++) {
        shares[i] = (struct share){ { .run = run_share, .context = &shares[i] }, run, context, i };
        weir_task_start(&shares[i].task);
    }
    run(context, 0);
    for (int i = 1; i < count; i++)
        weir_task_wait(&shares[i].task);
}
