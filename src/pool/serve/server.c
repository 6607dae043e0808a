#include "pool/serve/server.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/thread.h"
#include "common/units.h"
#include "pool/serve/access.h"
#include "pool/serve/admin.h"
#include "pool/serve/control.h"
#include "pool/serve/metrics.h"
#include "pool/serve/quota.h"
#include "pool/serve/report.h"

enum {
    METRICS_SECONDS = 1,
    DRAIN_SECONDS = 2,
    ACCEPT_RETRY_US = 100000,
    /* Any user may connect, since the uid decides what for. A folder's mode can narrow that. */
    TENANT_SOCKET_MODE = 0666,
};

struct server {
    struct server_settings settings;
    struct policy *policy;
    struct live *live;
    struct listener *control, *local, *remote;
    pthread_rwlock_t gate;   /* read: the pool is in use; written: it is closed for good */
    pthread_mutex_t changes; /* an order reads a volume's settings, and writes them back */
    atomic_int_least64_t epoch;
    atomic_bool stopping;
    sem_t stop;
};

struct visit {
    struct server *server;
    int connection;
};

struct live *server_enter(struct server *server)
{
    pthread_rwlock_rdlock(&server->gate);
    return server->live;
}

void server_leave(struct server *server)
{
    pthread_rwlock_unlock(&server->gate);
    while (server->stopping)
        pause();
}

int64_t server_epoch(const struct server *server)
{
    return server->epoch;
}

void server_stop(struct server *server)
{
    sem_post(&server->stop);
}

static void obey(struct server *server, const struct order *order, json_t **answer,
                 struct weir_error *err)
{
    struct live *live = server_enter(server);

    if (order->verb == ORDER_STATUS) {
        admin_obey(live, order, answer, err);
    } else {
        pthread_mutex_lock(&server->changes);
        admin_obey(live, order, answer, err);
        server->epoch++;
        pthread_mutex_unlock(&server->changes);
    }
    server_leave(server);
}

static void *attend(void *context)
{
    struct visit *visit = context;
    struct weir_error err;
    struct order order;
    json_t *answer = NULL;
    int64_t uid = control_peer_uid(visit->connection);

    if (!access_is_administrator(uid) && !quota_admit(uid))
        weir_error_format(&err, "you have too many connections to the server");
    else if (control_receive(visit->connection, &order, &err) == 0)
        obey(visit->server, &order, &answer, &err);
    if (answer && !access_is_administrator(uid))
        report_keep_own(answer, uid);
    control_reply(visit->connection, answer, &err);
    free(visit);
    return NULL;
}

/* A thread for each, so that status is answered while a change moves data. */
static void *admit_administrators(void *context)
{
    struct server *server = context;

    for (;;) {
        int connection = accept4(listener_fd(server->control), NULL, NULL, SOCK_CLOEXEC);

        if (connection < 0) {
            usleep(ACCEPT_RETRY_US); /* descriptors may come free */
            continue;
        }
        struct visit *visit = weir_new(struct visit, 1);

        *visit = (struct visit){ server, connection };
        if (weir_thread_start(attend, visit, NULL))
            continue;
        if (access_is_administrator(control_peer_uid(connection))) {
            attend(visit);
        } else {
            close(connection);
            free(visit);
        }
    }
    return NULL;
}

static int save_metrics(const struct server *server, bool up, struct weir_error *err)
{
    const struct server_settings *s = &server->settings;

    return s->metrics_path ? metrics_save(s->metrics_path, s->pool, server->live, up, err) : 0;
}

static struct timespec in_seconds(int seconds)
{
    return weir_timespec(weir_clock_wall_ns() + seconds * SECOND_NS);
}

static int flush_volumes(struct live *live, struct weir_error *err)
{
    struct live_status *status = live_status(live);
    int rc = 0;

    for (int i = 0; i < status->volume_count; i++) {
        const char *name = status->volumes[i].settings.name;
        struct disk *disk;

        if (status->volumes[i].health == VOLUME_LOST || disk_attach(live, name, &disk, NULL) < 0)
            continue;
        if (disk_flush(disk) < 0)
            rc = weir_fail(err, -EIO, "volume '%s': writes since its last flush may be lost", name);
        disk_detach(disk);
    }
    free(status);
    return rc;
}

/* A request under a low ceiling can take hours. Then the pool cannot be closed, but flushing it
 * is enough, as nothing is acknowledged any more. */
static void finish(struct server *server)
{
    struct timespec deadline = in_seconds(DRAIN_SECONDS);
    struct weir_error err;

    server->stopping = true;
    /* While we hold the pool, these cannot be our successor's. */
    listener_withdraw(server->local);
    listener_withdraw(server->control);
    bool drained = pthread_rwlock_timedwrlock(&server->gate, &deadline) == 0;

    if (save_metrics(server, false, &err) < 0)
        weir_warn("%s", err.text);
    if ((drained ? live_close(server->live, &err) : flush_volumes(server->live, &err)) == 0)
        _exit(EXIT_SUCCESS);
    weir_warn("%s", err.text);
    _exit(EXIT_FAILURE);
}

static bool wait_for_stop(struct server *server)
{
    struct timespec deadline = in_seconds(METRICS_SECONDS);

    return sem_timedwait(&server->stop, &deadline) == 0;
}

static void *keep_house(void *context)
{
    struct server *server = context;
    struct weir_error err;

    for (int rc = 0, before = 0; !wait_for_stop(server); before = rc) {
        live_tidy(server->live);
        if ((rc = save_metrics(server, true, &err)) < 0 && rc != before)
            weir_warn("%s", err.text);
    }
    finish(server);
    return NULL;
}

static int take_pool(struct server *server, struct weir_error *err)
{
    const struct server_settings *s = &server->settings;
    int rc = policy_create(s->policy,
                           &(struct policy_setup){ .seed = 1, .model_folder = s->model_folder },
                           &server->policy, err);
    struct live_setup setup = { .cached = s->cache == CACHE_DEFAULT,
                                .reclaim_ns = s->reclaim_ns,
                                .policy = server->policy };

    return rc < 0 ? rc : control_open_pool(s->pool, setup, &server->live, err);
}

static int open_sockets(struct server *server, struct weir_error *err)
{
    const struct server_settings *s = &server->settings;
    int rc = control_listen(s->pool, &server->control, err);

    if (rc == 0 && s->port)
        rc = listener_open_tcp(s->address, s->port, &server->remote, err);
    if (rc == 0 && s->unix_path)
        rc = listener_open_unix(s->unix_path, TENANT_SOCKET_MODE, &server->local, err);
    return rc;
}

static int hand_sockets_over(const struct server *server, struct weir_error *err)
{
    const struct listener *listeners[] = { server->local, server->remote };

    for (int i = 0, fd = LAUNCH_FIRST_FD; i < WEIR_COUNT_OF(listeners); i++) {
        if (!listeners[i])
            continue;
        if (dup3(listener_fd(listeners[i]), fd++, O_CLOEXEC) < 0)
            return weir_fail_errno(err, -errno, listener_name(listeners[i]), "pass it to nbdkit");
        weir_warn("serving %s on %s", server->settings.pool, listener_name(listeners[i]));
    }
    return 0;
}

static void abandon(struct server *server)
{
    listener_close(server->local);
    listener_close(server->remote);
    listener_close(server->control);
    live_close(server->live, NULL);
    if (server->policy)
        policy_destroy(server->policy);
    free(server);
}

int server_open(const struct server_settings *settings, struct server **out, struct weir_error *err)
{
    int rc = settings->metrics_path ? metrics_check_path(settings->metrics_path, err) : 0;

    if (rc < 0)
        return rc;
    struct server *server = weir_new(struct server, 1);

    /* Busy tenants must not keep the writer waiting. */
    *server = (struct server){ .settings = *settings,
                               .gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                               .changes = PTHREAD_MUTEX_INITIALIZER };
    sem_init(&server->stop, 0, 0);
    quota_begin();
    if ((rc = take_pool(server, err)) < 0 || (rc = open_sockets(server, err)) < 0 ||
        (rc = save_metrics(server, true, err)) < 0 || (rc = hand_sockets_over(server, err)) < 0) {
        abandon(server);
        return rc;
    }
    if (!weir_thread_start(admit_administrators, server, NULL) ||
        !weir_thread_start(keep_house, server, NULL))
        weir_need(NULL);
    *out = server;
    return 0;
}
