/* A generalized request cannot fail politely: the MPI would raise the error on a communicator and
 * abort. So a failure shows as a count of zero, a warning, and an error at the next sync or close.
 */
#include "mpiio/background.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/thread.h"
#include "mpiio/error.h"
#include "mpiio/native.h"
#include "mpiio/quirks.h"

enum {
    MOST_THREADS = 16
};

struct task {
    atomic_int holders; /* the request, and the thread */
    atomic_bool finished;
    bool polled; /* the MPI asks; otherwise the thread tells it */
    MPI_Request request;
    int64_t done_bytes;
    struct background *background;
    background_work *work;
    void *context;
};

void status_set(MPI_Status *status, int64_t done_bytes)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    MPI_Status_set_elements_x(status, MPI_BYTE, done_bytes);
    MPI_Status_set_cancelled(status, 0);
}

static int on_query(void *task, MPI_Status *status)
{
    status_set(status, ((struct task *)task)->done_bytes);
    status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_SUCCESS;
}

static int let_go(void *task)
{
    if (--((struct task *)task)->holders == 0)
        free(task);
    return MPI_SUCCESS;
}

static int on_cancel(void *task, int complete)
{
    (void)task, (void)complete;
    return MPI_SUCCESS;
}

int background_completed(int64_t done_bytes, MPI_Request *request, struct weir_error *err)
{
    struct task *task = malloc(sizeof(*task));

    if (!task)
        return error_no_memory(err);
    *task = (struct task){ .holders = 1, .done_bytes = done_bytes };
    MPI_Grequest_start(on_query, let_go, on_cancel, task, request);
    MPI_Grequest_complete(*request);
    return MPI_SUCCESS;
}

static int on_poll(void *context, MPI_Status *status)
{
    struct task *task = context;

    (void)status;
    if (!task->finished) {
        sched_yield();
    } else if (task->request != MPI_REQUEST_NULL) {
        MPI_Request request = task->request;

        task->request = MPI_REQUEST_NULL;
        MPI_Grequest_complete(request);
    }
    return MPI_SUCCESS;
}

static int on_wait(int count, void **tasks, double timeout, MPI_Status *status)
{
    (void)timeout;
    for (int i = 0; i < count; i++)
        while (((struct task *)tasks[i])->request != MPI_REQUEST_NULL)
            on_poll(tasks[i], status);
    return MPI_SUCCESS;
}

static void start_request(struct task *task)
{
    if (task->polled)
        quirks()->grequest_start_polled(on_query, let_go, on_cancel, on_poll, on_wait, task,
                                        &task->request);
    else
        MPI_Grequest_start(on_query, let_go, on_cancel, task, &task->request);
}

static void *run(void *context)
{
    struct task *task = context;
    struct background *background = task->background;
    struct weir_error err;
    int rc = task->work(task->context, &task->done_bytes, &err);

    if (rc != MPI_SUCCESS)
        weir_warn("%s", err.text);
    /* Under the mutex, so that a sync or close that follows the wait finds the failure. */
    pthread_mutex_lock(&background->mutex);
    if (rc != MPI_SUCCESS && background->first_failure == MPI_SUCCESS) {
        background->first_failure = rc;
        background->err = err;
    }
    if (!task->polled)
        MPI_Grequest_complete(task->request);
    task->finished = true;
    background->running--;
    pthread_cond_broadcast(&background->changed);
    pthread_mutex_unlock(&background->mutex);
    let_go(task);
    return NULL;
}

bool background_start(struct background *background, background_work *work, void *context,
                      MPI_Request *request)
{
    struct task *task = malloc(sizeof(*task));
    int level = MPI_THREAD_SINGLE;

    if (native_has_world())
        MPI_Query_thread(&level);
    if (!task || (level != MPI_THREAD_MULTIPLE && !quirks()->grequest_start_polled)) {
        free(task);
        return false;
    }
    *task = (struct task){ .holders = 2,
                           .polled = level != MPI_THREAD_MULTIPLE,
                           .background = background,
                           .work = work,
                           .context = context };
    /* The thread cannot finish, and so touch the request, before the mutex is free. */
    pthread_mutex_lock(&background->mutex);
    bool started = background->running < MOST_THREADS && weir_thread_start(run, task, NULL);
    if (started) {
        background->running++;
        start_request(task);
        *request = task->request;
    } else {
        free(task);
    }
    pthread_mutex_unlock(&background->mutex);
    return started;
}

void background_wait(struct background *background)
{
    pthread_mutex_lock(&background->mutex);
    while (background->running > 0)
        pthread_cond_wait(&background->changed, &background->mutex);
    pthread_mutex_unlock(&background->mutex);
}

int background_finish(struct background *background, struct weir_error *err)
{
    background_wait(background);
    pthread_mutex_lock(&background->mutex);
    int rc = background->first_failure;

    if (rc != MPI_SUCCESS)
        *err = background->err;
    background->first_failure = MPI_SUCCESS;
    pthread_mutex_unlock(&background->mutex);
    return rc;
}
