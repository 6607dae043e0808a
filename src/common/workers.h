/* The process's threads for calls that block. They start at first need, and call no MPI. */
#ifndef WEIR_COMMON_WORKERS_H
#define WEIR_COMMON_WORKERS_H

#include <stdbool.h>

enum {
    WEIR_MOST_WORKERS = 16
};

/* Set `run` and `context`; the rest is zero at first. A task may be started again after its wait.
 */
struct weir_task {
    void (*run)(void *context);
    void *context;
    enum {
        WEIR_TASK_IDLE,
        WEIR_TASK_QUEUED,
        WEIR_TASK_RUNNING
    } state;
    struct weir_task *next;
};

void weir_task_start(struct weir_task *task);

/* Runs the task itself if no thread has taken it, so tasks may wait for tasks, and none needs a
 * thread. Returns at once for a task that was not started. */
void weir_task_wait(struct weir_task *task);

/* Calls `run` with 0 on this thread and with 1 to count - 1 on others, and waits for all.
 * `count` is at most WEIR_MOST_WORKERS. */
void weir_workers_run(int count, void (*run)(void *context, int worker), void *context);

#endif
