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

/* Each may need the buffers of a transfer. */
enum {
    MOST_THREADS = 2
};

struct task {
    MPI_Request request;
    int64_t done_bytes;
    background_work *work;
    void *context;
    struct background *background;
    struct task *next;
    struct task_failure failure;
};

/* A task is queued, then running, then among the finished, and then the MPI's to free. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct task *queued, **queue_end, *running[MOST_THREADS], *finished;
    bool has_thread[MOST_THREADS];
    atomic_int untold; /* tasks whose requests are not complete */
} tasks = { .queue_end = &tasks.queued,
            .mutex = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER };

static _Thread_local struct task_failure queried;

void status_set(MPI_Status *status, int64_t done_bytes)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    MPI_Status_set_elements_x(status, MPI_BYTE, done_bytes);
    MPI_Status_set_cancelled(status, 0);
}

int status_take_failure(MPI_Status *status)
{
    if (status->MPI_SOURCE != FAILED_SOURCE)
        return MPI_SUCCESS;
    status->MPI_SOURCE = MPI_UNDEFINED;
    return status->MPI_TAG;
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

static bool is_served(const struct background *background)
{
    for (int i = 0; i < MOST_THREADS; i++)
        if (tasks.running[i] && tasks.running[i]->background == background)
            return true;
    return false;
}

/* The first whose file no other thread works on. */
static struct task *take_task(void)
{
    struct task **link = &tasks.queued, *task;

    while ((task = *link) && is_served(task->background))
        link = &task->next;
    if (task && !(*link = task->next))
        tasks.queue_end = link;
    return task;
}

static void *serve(void *context)
{
    struct task **running = context, *task;

    pthread_mutex_lock(&tasks.mutex);
    while ((task = *running = take_task())) {
        struct background *background = task->background;

        pthread_mutex_unlock(&tasks.mutex);
        task->failure.class = task->work(task->context, &task->done_bytes, &task->failure.err);
        pthread_mutex_lock(&tasks.mutex);
        if (background->failure.class == MPI_SUCCESS && task->failure.class != MPI_SUCCESS)
            background->failure = task->failure;
        background->unfinished--;
        task->next = tasks.finished;
        tasks.finished = task;
        *running = NULL;
        pthread_cond_broadcast(&tasks.changed);
    }
    tasks.has_thread[running - tasks.running] = false;
    pthread_mutex_unlock(&tasks.mutex);
    return NULL;
}

/* Whether some thread will come to a new task of the file. */
static bool provide_thread(const struct background *background)
{
    bool any = false;

    for (int i = 0; i < MOST_THREADS; i++) {
        if (!tasks.has_thread[i] && background->unfinished == 0 &&
            (tasks.has_thread[i] = weir_thread_start(serve, &tasks.running[i], NULL)))
            return true;
        any |= tasks.has_thread[i];
    }
    return any;
}

bool background_start(struct background *background, MPI_File handle, background_work *work,
                      void *context, MPI_Request *request)
{
    struct shared_task *shared = order_watch->sees_mpi ? malloc(sizeof(*shared)) : NULL;

    if (!shared)
        return false;
    struct task *task = &shared->task;

    *task = (struct task){
        .work = work, .context = context, .background = background, .failure.handle = handle
    };
    shared->holders = 2;
    order_watch->busy++;
    MPI_Grequest_start(on_query, let_go, on_cancel, shared, &task->request);
    *request = task->request;
    pthread_mutex_lock(&tasks.mutex);
    bool started = provide_thread(background);

    if (started) {
        *tasks.queue_end = task;
        tasks.queue_end = &task->next;
        background->unfinished++;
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

bool background_nap_for(const MPI_Request *requests, int count)
{
    struct timespec until = weir_timespec(weir_clock_wall_ns() + NAP_NS);
    bool found = false;

    pthread_mutex_lock(&tasks.mutex);
    for (int at = 0; at < count && !found; at++)
        for (int i = 0; i < MOST_THREADS; i++)
            found |= tasks.running[i] && requests[at] == tasks.running[i]->request;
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
    while (background->unfinished > 0)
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
