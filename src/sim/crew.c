#include "sim/crew.h"

#include <pthread.h>

#include "common/fail.h"
#include "common/progress.h"
#include "sim/parallel.h"

struct crew {
    crew_task *task;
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
    struct crew *crew = context;
    struct weir_error err;

    if (crew->rc < 0)
        return;
    int rc = crew->task(crew->context, index, &err);

    pthread_mutex_lock(&crew->lock);
    if (rc < 0 && crew->rc == 0)
        crew->rc = weir_fail(crew->err, rc, "%s", err.text);
    crew->done++;
    if (crew->progress.unit)
        weir_progress_show(&crew->progress, crew->done, (double)crew->done / (double)crew->count);
    pthread_mutex_unlock(&crew->lock);
}

int crew_run(int threads, const char *unit, crew_task *task, void *context, int64_t count,
             struct weir_error *err)
{
    struct crew crew = { task,       context,
                         count,      PTHREAD_MUTEX_INITIALIZER,
                         .err = err, .progress = weir_progress_start(unit) };

    parallel_run(threads, count, work, &crew);
    weir_progress_end(&crew.progress);
    return crew.rc;
}
