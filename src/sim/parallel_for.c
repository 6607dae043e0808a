#include "sim/parallel_for.h"

#include <pthread.h>

#include "common/fail.h"
#include "common/progress.h"
#include "sim/parallel.h"

struct loop {
    parallel_task *task;
    void *context;
    int64_t count;
    pthread_mutex_t lock; /* for changing the rest */
    _Atomic int rc;
    int64_t done;
    struct weir_error *err;
    struct weir_progress progress;
};

static void work(void *context, int64_t index)
{
    struct loop *loop = context;
    struct weir_error err;

    if (loop->rc < 0)
        return;
    int rc = loop->task(loop->context, index, &err);

    pthread_mutex_lock(&loop->lock);
    if (rc < 0 && loop->rc == 0)
        loop->rc = weir_fail(loop->err, rc, "%s", err.text);
    loop->done++;
    if (loop->progress.unit)
        weir_progress_show(&loop->progress, loop->done, (double)loop->done / (double)loop->count);
    pthread_mutex_unlock(&loop->lock);
}

int parallel_for(int threads, const char *unit, parallel_task *task, void *context, int64_t count,
                 struct weir_error *err)
{
    struct loop loop = { task,       context,
                         count,      PTHREAD_MUTEX_INITIALIZER,
                         .err = err, .progress = weir_progress_start(unit) };

    parallel_run(threads, count, work, &loop);
    weir_progress_end(&loop.progress);
    return loop.rc;
}
