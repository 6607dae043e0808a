#include "mem/client/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/descriptor.h"
#include "common/fail.h"
#include "common/thread.h"
#include "mem/base/backoff.h"
#include "mem/base/own_calls.h"
#include "mem/client/io.h"
#include "mem/node/watch.h"

#define ENDING_PATIENCE_NS (20 * SECOND_NS)

struct drain {
    struct cluster *cluster;
    struct node *node;
    const struct record *job;
    pthread_t thread;
    sem_t work;
    atomic_bool stopping;
    void (*_Atomic last)(void);
};

static bool is_being_written_back(struct node *node)
{
    for (struct watch watch = { 0 }; watch_copy_next(node, 0, &watch);)
        if (watch.record.state == WATCH_BUSY || watch.record.state == WATCH_PENDING)
            return true;
    return false;
}

/* One process of a node serves all that have asked by then, with one sync. */
static void serve(const struct drain *drain, uint64_t key)
{
    struct watch_record asked;
    struct weir_error err;

    for (uint32_t round; watch_take_requests(drain->node, key, &asked, &round);) {
        int rc = io_sync(drain->cluster, (struct mem_ticket){ key, asked.session }, round, &err);

        if (rc < 0)
            weir_warn("%s", err.text);
        watch_answer(drain->node, key, &asked, rc < 0);
    }
}

static void *run(void *context)
{
    struct drain *drain = context;

    backoff_as_helper();
    prctl(PR_SET_NAME, "weir-drain");
    for (int64_t since_ns = 0; !drain->stopping;) {
        if (drain->last)
            backoff_pause(&since_ns);
        else
            sem_wait(&drain->work);
        for (struct watch watch = { 0 }; watch_copy_next(drain->node, 0, &watch);)
            serve(drain, watch.key);
        if (drain->last && !is_being_written_back(drain->node))
            drain->last();
    }
    if (drain->last)
        drain->last();
    return NULL;
}

bool drain_start(struct cluster *cluster)
{
    struct drain *drain = calloc(1, sizeof(*drain));

    if (drain && cluster_node(cluster, &drain->node, NULL) == 0 &&
        (drain->job = watch_begin(drain->node))) {
        drain->cluster = cluster;
        sem_init(&drain->work, 0, 0);
        if (weir_thread_start(run, drain, &drain->thread)) {
            cluster->drain = drain;
            return true;
        }
    }
    free(drain);
    return false;
}

/* Whoever counts as a user from before the look at `drain` may rely on it. */
static struct drain *enter(struct cluster *cluster)
{
    cluster->drain_users++;
    return cluster->drain;
}

void drain_stop(struct cluster *cluster)
{
    struct drain *drain = atomic_exchange(&cluster->drain, NULL);

    if (!drain)
        return;
    for (int64_t since_ns = 0; cluster->drain_users > 0;)
        backoff_pause(&since_ns);
    drain->stopping = true;
    sem_post(&drain->work);
    pthread_join(drain->thread, NULL);
    free(drain);
}

static bool await(struct drain *drain, struct watch watch, enum drain_limit limit)
{
    uint64_t session = watch.record.session;
    uint32_t request = watch_request_sync(drain->node, watch.key);
    int64_t deadline_ns = weir_clock_ns() + ENDING_PATIENCE_NS;

    sem_post(&drain->work);
    for (int64_t since_ns = 0; watch_copy(drain->node, &watch); backoff_pause(&since_ns)) {
        const struct watch_record *now = &watch.record;

        if (now->state == WATCH_FAILED)
            return false;
        /* A later session's writes came after the call. */
        if (now->state != WATCH_PENDING &&
            (now->session != session || request == 0 || now->served >= request))
            return now->session != session || !now->failed;
        if (limit == DRAIN_AT_END && now->state != WATCH_OPEN)
            deadline_ns = weir_clock_ns() + ENDING_PATIENCE_NS;
        if (limit != DRAIN_PATIENTLY && weir_clock_ns() > deadline_ns)
            return now->state == WATCH_OPEN && !watch.touched;
    }
    return true;
}

static bool path_of(struct node *node, uint64_t key, char path[PATH_MAX])
{
    struct manifest *manifest = NULL;

    table_lock(&node->table);
    const struct record *file = table_find(&node->table, RECORD_FILE, key, 0);
    bool found = file && manifest_load(&node->table, file, &manifest) == 0;
    table_unlock(&node->table);
    if (found)
        strcpy(path, manifest_path(manifest));
    free(manifest);
    return found;
}

/* Inode numbers are the same on all nodes, and those of devices are not. An open file may have lost
 * its name, and a closed one its number. */
static bool is_watched(struct node *node, const struct watch *watch, const struct stat *status)
{
    char path[PATH_MAX];
    struct stat watched;

    if (path_of(node, watch->key, path) && stat(path, &watched) == 0 &&
        watched.st_ino == status->st_ino)
        return watched.st_dev == status->st_dev;
    return watch->record.state != WATCH_FAILED;
}

static bool drain_file(struct drain *drain, const struct stat *status, uint64_t except)
{
    bool sound = true;

    for (struct watch watch = { 0 }; watch_copy_next(drain->node, status->st_ino, &watch);)
        if (watch.key != except && is_watched(drain->node, &watch, status))
            sound &= await(drain, watch, DRAIN_PATIENTLY);
    return sound;
}

static bool drain_folder(struct drain *drain, int folder, const char *name)
{
    char top[PATH_MAX], path[PATH_MAX];
    int fd = openat(folder, name, O_PATH | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : readlink(descriptor_link(fd).path, top, sizeof(top));
    bool sound = true;

    if (fd >= 0)
        close(fd);
    for (struct watch watch = { 0 }; length > 0 && watch_copy_next(drain->node, 0, &watch);)
        if (watch.record.state >= WATCH_PENDING && path_of(drain->node, watch.key, path) &&
            strncmp(path, top, length) == 0 && (length == 1 || path[length] == '/'))
            sound &= await(drain, watch, DRAIN_PATIENTLY) || access(path, F_OK) < 0;
    return sound;
}

bool drain_name(struct cluster *cluster, int folder, const char *name, enum posix_use use,
                uint64_t except)
{
    OWN_CALLS;
    struct drain *drain = enter(cluster);
    struct stat status;
    bool sound = true;

    if (drain && drain->job->first_child && fstatat(folder, name, &status, 0) == 0) {
        if (S_ISREG(status.st_mode))
            sound = drain_file(drain, &status, except) || use == POSIX_REMOVES;
        else if (S_ISDIR(status.st_mode) && use != POSIX_LOOKS)
            sound = drain_folder(drain, folder, name) || use != POSIX_MOVES;
    }
    cluster->drain_users--;
    return sound;
}

bool drain_all(struct cluster *cluster, enum drain_limit limit)
{
    OWN_CALLS;
    struct drain *drain = enter(cluster);
    bool sound = true;

    for (struct watch watch = { 0 }; drain && watch_copy_next(drain->node, 0, &watch);)
        sound &= await(drain, watch, limit);
    cluster->drain_users--;
    return sound;
}

bool drain_has_work(struct cluster *cluster)
{
    const struct drain *drain = enter(cluster);
    bool has_work = drain && drain->job->first_child;

    cluster->drain_users--;
    return has_work;
}

void drain_then(struct cluster *cluster, void (*last)(void))
{
    struct drain *drain = enter(cluster);

    if (drain) {
        drain->last = last;
        sem_post(&drain->work);
    } else {
        last();
    }
    cluster->drain_users--;
}
