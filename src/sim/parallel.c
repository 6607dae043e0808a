#include "sim/parallel.h"

#include <sched.h>

#include "common/memory.h"
#include "common/thread.h"

struct shift {
    void (*work)(void *context, int64_t index);
    void *context;
    int64_t count;
    _Atomic int64_t next;
};

static void *take_work(void *shared)
{
    struct shift *shift = shared;

    for (int64_t index; (index = shift->next++) < shift->count;)
        shift->work(shift->context, index);
    return NULL;
}

void parallel_run(int threads, int64_t count, void (*work)(void *context, int64_t index),
                  void *context)
{
    struct shift shift = { work, context, count, 0 };
    cpu_set_t cores;
    int started = 0;

    if (threads == 0 && sched_getaffinity(0, sizeof(cores), &cores) == 0)
        threads = CPU_COUNT(&cores);

    pthread_t *helpers = weir_new(pthread_t, threads);

    while (started + 1 < threads && started + 1 < count &&
           weir_thread_start(take_work, &shift, &helpers[started]))
        started++;
    take_work(&shift);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
}
