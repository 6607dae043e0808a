#include "mem/client/ledger.h"

#include <errno.h>

#include "common/fail.h"
#include "common/thread.h"
#include "mem/base/backoff.h"

struct failure {
    char *path; /* NULL where a later write-back succeeded */
    enum fate fate;
};

struct ledger {
    pthread_mutex_t mutex;
    pthread_cond_t idle;
    bool running;
    struct mem_file *open, *queue;
    void (*finish)(struct mem_file *file);
    LIST(struct failure) failed;
};

int ledger_prepare(struct cluster *cluster, struct weir_error *err)
{
    pthread_mutex_lock(&cluster->mutex);
    if (!cluster->ledger && (cluster->ledger = malloc(sizeof(struct ledger))))
        *cluster->ledger =
            (struct ledger){ .mutex = PTHREAD_MUTEX_INITIALIZER, .idle = PTHREAD_COND_INITIALIZER };
    bool prepared = cluster->ledger;
    pthread_mutex_unlock(&cluster->mutex);
    return prepared ? 0 : mem_no_memory(err);
}

void ledger_add_open(struct mem_file *file)
{
    struct ledger *ledger = file->cluster->ledger;

    pthread_mutex_lock(&ledger->mutex);
    file->next = ledger->open;
    ledger->open = file;
    pthread_mutex_unlock(&ledger->mutex);
}

static struct mem_file **link_to(struct mem_file **link, const struct mem_file *file)
{
    while (*link != file)
        link = &(*link)->next;
    return link;
}

void ledger_remove_open(struct mem_file *file)
{
    struct ledger *ledger = file->cluster->ledger;

    pthread_mutex_lock(&ledger->mutex);
    *link_to(&ledger->open, file) = file->next;
    pthread_mutex_unlock(&ledger->mutex);
}

struct mem_file *ledger_any_open(struct cluster *cluster)
{
    return cluster->ledger ? cluster->ledger->open : NULL;
}

static void work(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->mutex);
    for (struct mem_file *file; (file = ledger->queue);) {
        ledger->queue = file->next;
        pthread_mutex_unlock(&ledger->mutex);
        ledger->finish(file);
        pthread_mutex_lock(&ledger->mutex);
    }
    ledger->running = false;
    pthread_cond_broadcast(&ledger->idle);
    pthread_mutex_unlock(&ledger->mutex);
}

static void *work_as_helper(void *ledger)
{
    backoff_as_helper();
    work(ledger);
    return NULL;
}

void ledger_defer(struct mem_file *file, void (*finish)(struct mem_file *file))
{
    struct ledger *ledger = file->cluster->ledger;

    pthread_mutex_lock(&ledger->mutex);
    bool was_running = ledger->running;

    file->next = NULL;
    *link_to(&ledger->queue, NULL) = file;
    ledger->finish = finish;
    ledger->running = true;
    pthread_mutex_unlock(&ledger->mutex);
    if (!was_running && !weir_thread_start(work_as_helper, ledger, NULL))
        work(ledger);
}

void ledger_note(const struct mem_file *file, enum fate fate)
{
    struct ledger *ledger = file->cluster->ledger;

    pthread_mutex_lock(&ledger->mutex);
    WEIR_EACH (failure, &ledger->failed)
        if (failure->path && failure->fate != FATE_LOST && strcmp(failure->path, file->path) == 0) {
            free(failure->path);
            failure->path = NULL;
        }
    if (fate != FATE_ON_DISK) {
        char *path = strdup(file->path);

        list_add(&ledger->failed, { path, fate });
        ledger->failed.failed |= !path;
    }
    pthread_mutex_unlock(&ledger->mutex);
}

bool ledger_close(struct cluster *cluster,
                  bool (*mend)(struct cluster *cluster, const char *path, enum fate fate))
{
    struct ledger *ledger = cluster->ledger;
    bool sound = true;

    if (!ledger)
        return true;
    pthread_mutex_lock(&ledger->mutex);
    while (ledger->running)
        pthread_cond_wait(&ledger->idle, &ledger->mutex);
    __typeof__(ledger->failed) failed = ledger->failed;
    memset(&ledger->failed, 0, sizeof(ledger->failed));
    pthread_mutex_unlock(&ledger->mutex);
    WEIR_EACH (failure, &failed) {
        sound &= !failure->path || mend(cluster, failure->path, failure->fate);
        free(failure->path);
    }
    free(failed.at);
    free(ledger);
    cluster->ledger = NULL;
    return sound && !failed.failed;
}
