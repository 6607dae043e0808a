#include "mpiio/background.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/thread.h"
#include "common/units.h"
#include "mpiio/error.h"
#include "mpiio/order.h"

/* Between two naps, the MPI makes progress. */
#define NAP_NS (MILLISECOND_NS / 5)
/* The status of a file call has no source or tag, so these can tell of its failure. */
#define FAILED_SOURCE INT_MIN

enum {
    MOST_THREADS = 16
};

struct task {
    MPI_Request request;
    int64_t done_bytes;
    background_work *work;
    void *context;
    struct task *next;
    struct task_failure failure;
};

/* A task is in its file's queue, then among the finished, and then the MPI's to free. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct background *served[MOST_THREADS];
    struct task *finished;
    atomic_int untold; /* tasks whose requests are not complete */
} tasks = { .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static _Thread_local struct task_failure queried;

void status_set(MPI_Status *status, int64_t done_bytes)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    MPI_Status_set_elements_x(status, MPI_BYTE, done_bytes);
    MPI_Status_set_cancelled(status, 0);
}

int status_failure(const MPI_Status *status)
{
    return status->MPI_SOURCE == FAILED_SOURCE ? status->MPI_TAG : MPI_SUCCESS;
}

static int on_query(void *context, MPI_Status *status)
{
    const struct task *task = context;
    bool failed = task->failure.class != MPI_SUCCESS;

    status_set(status, task->done_bytes);
    status->MPI_SOURCE = failed ? FAILED_SOURCE : MPI_UNDEFINED;
    status->MPI_TAG = failed ? task->failure.class : MPI_UNDEFINED;
    status->MPI_ERROR = MPI_SUCCESS;
    if (failed)
        queried = task->failure;
    return MPI_SUCCESS;
}

static int on_cancel(void *task, int complete)
{
    (void)task, (void)complete;
    return MPI_SUCCESS;
}

/* MPICH frees the state at MPI_Request_free, even of a request that is not complete. So a task has
 * two holders, and keeps the process busy until both are gone: a failure is yet to be returned. */
struct shared_task {
    struct task task;
    atomic_int holders;
};

static int let_go(void *context)
{
    struct shared_task *shared = context;

    if (--shared->holders > 0)
        return MPI_SUCCESS;
    if (shared->task.work)
        order_watch->busy--;
    free(shared);
    return MPI_SUCCESS;
}

int background_completed(int64_t done_bytes, MPI_Request *request, struct weir_error *err)
{
    struct shared_task *shared = calloc(1, sizeof(*shared));

    if (!shared)
        return error_no_memory(err);
    shared->holders = 1;
    shared->task.done_bytes = done_bytes;
    MPI_Grequest_start(on_query, let_go, on_cancel, shared, request);
    MPI_Grequest_complete(*request);
    return MPI_SUCCESS;
}

static void *serve(void *context)
{
    struct background **place = context;

    pthread_mutex_lock(&tasks.mutex);
    for (struct background *background = *place; background->first;) {
        struct task *task = background->first;

        pthread_mutex_unlock(&tasks.mutex);
        task->failure.class = task->work(task->context, &task->done_bytes, &task->failure.err);
        pthread_mutex_lock(&tasks.mutex);
        if (background->failure.class == MPI_SUCCESS && task->failure.class != MPI_SUCCESS)
            background->failure = task->failure;
        background->first = task->next;
        task->next = tasks.finished;
        tasks.finished = task;
        pthread_cond_broadcast(&tasks.changed);
    }
    *place = NULL;
    pthread_mutex_unlock(&tasks.mutex);
    return NULL;
}

static bool start_thread(struct background *background)
{
    for (struct background **place = tasks.served; place < tasks.served + MOST_THREADS; place++)
        if (!*place)
            return (*place = weir_thread_start(serve, place, NULL) ? background : NULL);
    return false;
}

bool background_start(struct background *background, MPI_File handle, background_work *work,
                      void *context, MPI_Request *request)
{
    struct shared_task *shared = order_watch->sees_mpi ? malloc(sizeof(*shared)) : NULL;

    if (!shared)
        return false;
    struct task *task = &shared->task;

    *task = (struct task){ .work = work, .context = context, .failure.handle = handle };
    shared->holders = 2;
    order_watch->busy++;
    MPI_Grequest_start(on_query, let_go, on_cancel, shared, &task->request);
    *request = task->request;
    pthread_mutex_lock(&tasks.mutex);
    bool started = background->first || start_thread(background);

    if (started) {
        *(background->first ? &background->last->next : &background->first) = task;
        background->last = task;
        tasks.untold++;
    }
    pthread_mutex_unlock(&tasks.mutex);
    if (!started) {
        MPI_Grequest_complete(*request);
        MPI_Request_free(request);
        let_go(shared);
    }
    return started;
}

bool background_tell_mpi(void)
{
    if (tasks.untold == 0)
        return false;
    pthread_mutex_lock(&tasks.mutex);
    struct task *task = tasks.finished;

    tasks.finished = NULL;
    pthread_mutex_unlock(&tasks.mutex);
    for (struct task *next; task; task = next) {
        next = task->next;
        MPI_Grequest_complete(task->request);
        let_go(task);
        tasks.untold--;
    }
    return tasks.untold > 0;
}

/* Only the work in hand is looked for: whoever waits for later work is likely to wait for that. */
bool background_nap_for(const MPI_Request *requests, int count)
{
    struct timespec until = weir_timespec(weir_clock_wall_ns() + NAP_NS);
    bool found = false;

    pthread_mutex_lock(&tasks.mutex);
    for (int i = 0; i < MOST_THREADS; i++)
        for (int at = 0; tasks.served[i] && at < count && !found; at++)
            found = requests[at] == tasks.served[i]->first->request ||
                    requests[at] == tasks.served[i]->last->request;
    if (found && !tasks.finished)
        pthread_cond_timedwait(&tasks.changed, &tasks.mutex, &until);
    pthread_mutex_unlock(&tasks.mutex);
    return found;
}

bool background_take_failure(struct task_failure *failure)
{
    if (queried.class == MPI_SUCCESS)
        return false;
    *failure = queried;
    queried.class = MPI_SUCCESS;
    return true;
}

void background_wait(struct background *background)
{
    pthread_mutex_lock(&tasks.mutex);
    while (background->first)
        pthread_cond_wait(&tasks.changed, &tasks.mutex);
    pthread_mutex_unlock(&tasks.mutex);
    background_tell_mpi();
}

int background_finish(struct background *background, struct weir_error *err)
{
    background_wait(background);
    pthread_mutex_lock(&tasks.mutex);
    int class = background->failure.class;

    if (class != MPI_SUCCESS)
        *err = background->failure.err;
    background->failure.class = MPI_SUCCESS;
    pthread_mutex_unlock(&tasks.mutex);
    return class;
}
