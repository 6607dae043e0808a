#include "sim/parallel.h"

#include <sched.h>

#include "common/memory.h"
#include "common/thread.h"

struct range {
    void (*work)(void *context, int64_t index);
    void *context;
    int64_t count;
    _Atomic int64_t next;
};

static void *take_work(void *shared)
{
    struct range *range = shared;

    for (int64_t index; (index = range->next++) < range->count;)
        range->work(range->context, index);
    return NULL;
}

void parallel_run(int threads, int64_t count, void (*work)(void *context, int64_t index),
                  void *context)
{
    struct range range = { work, context, count, 0 };
    cpu_set_t cores;
    int started = 0;

    if (threads == 0 && sched_getaffinity(0, sizeof(cores), &cores) == 0)
        threads = CPU_COUNT(&cores);

    pthread_t *helpers = weir_new(pthread_t, threads);

    while (started + 1 < threads && started + 1 < count &&
           weir_thread_start(take_work, &range, &helpers[started]))
        started++;
    take_work(&range);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
}
