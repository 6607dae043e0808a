#include "pool/serve/control.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "pool/serve/access.h"
#include "pool/serve/admin.h"
#include "pool/serve/completion.h"
#include "pool/serve/report.h"

enum {
    ANSWER_MOST_BYTES = 4 * MIB,
    PATIENCE_SECONDS = 5,
    STATUS_SECONDS = 30,
    RETRY_US = 20000,
};

/* Every name of the pool's file leads to the same socket. */
static int locate(const char *pool, char **path, struct weir_error *err)
{
    char real[PATH_MAX];

    if (!realpath(pool, real)) {
        int rc = -errno;

        weir_fail_errno(err, rc, pool, "open the pool");
        return rc < 0 ? rc : -EIO;
    }
    *path = weir_print("%s.control", real);
    return 0;
}

int64_t control_peer_uid(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ? -1
                                                                             : (int64_t)peer.uid;
}

static bool owns(int64_t uid, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == uid;
}

/* In a folder like /tmp anyone could listen at that name. We believe only those who could as well
 * have replaced the pool's file. */
static int connect_server(const char *pool, struct weir_error *err)
{
    char *path;
    int fd = locate(pool, &path, err);

    if (fd < 0)
        return fd;
    fd = listener_connect(path);
    if (fd == -ENOENT || fd == -ECONNREFUSED || fd == -ENAMETOOLONG)
        fd = -ESRCH;
    else if (fd == -EACCES)
        weir_error_format(err, "%.200s: only root and the server's user may control it", pool);
    else if (fd < 0)
        weir_fail_errno(err, fd, path, "reach the server");
    if (fd >= 0) {
        int64_t uid = control_peer_uid(fd);

        if (!access_is_administrator(uid) && !owns(uid, pool) && !owns(uid, dirname(path))) {
            close(fd);
            fd = -ESRCH;
        }
    }
    free(path);
    return fd == -ESRCH
               ? weir_fail(err, fd, "%.200s: not being served; start 'weir pool serve' first", pool)
               : fd;
}

/* 0 seconds is for ever. */
static void set_patience(int connection, int option, int seconds)
{
    setsockopt(connection, SOL_SOCKET, option, &(struct timeval){ .tv_sec = seconds },
               sizeof(struct timeval));
}

static void send_all(int connection, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = send(connection, text, left, MSG_NOSIGNAL);

        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            break; /* the peer will miss the rest, and say so */
        text += sent;
        left -= sent;
    }
    shutdown(connection, SHUT_WR);
}

/* The length, or a negative errno. */
static ssize_t receive_all(int connection, char *text, size_t most_bytes)
{
    for (size_t length = 0; length < most_bytes;) {
        ssize_t got = recv(connection, text + length, most_bytes - length, 0);

        if (got == 0)
            return (ssize_t)length;
        if (got < 0 && errno != EINTR)
            return errno == EAGAIN ? -ETIMEDOUT : -errno;
        length += max64(got, 0);
    }
    return -EMSGSIZE;
}

static int read_answer(int connection, const char *pool, json_t **answer, struct weir_error *err)
{
    char *text = weir_need(malloc(ANSWER_MOST_BYTES));
    ssize_t length = receive_all(connection, text, ANSWER_MOST_BYTES);
    json_t *message = length > 0 ? json_loadb(text, length, 0, NULL) : NULL;
    int rc = 0;

    free(text);
    if (length == -ETIMEDOUT)
        rc = weir_fail(err, -ETIMEDOUT, "%.200s: the server does not answer", pool);
    else if (!message)
        rc = weir_fail(err, -ECONNRESET, "%.200s: the server stopped before it answered", pool);
    else if (*report_string(message, "error"))
        rc = weir_fail(err, -EREMOTEIO, "%s", report_string(message, "error"));
    else
        *answer = json_incref(message);
    json_decref(message);
    return rc;
}

int control_ask_server(const char *pool, const struct order *order, json_t **answer,
                       struct weir_error *err)
{
    int connection = connect_server(pool, err);

    if (connection < 0)
        return connection;
    char *text = order_encode(order);

    send_all(connection, text);
    free(text);
    /* A change may have to move data first. */
    set_patience(connection, SO_RCVTIMEO, order->verb == ORDER_STATUS ? STATUS_SECONDS : 0);
    int rc = read_answer(connection, pool, answer, err);

    close(connection);
    return rc;
}

static void tell(void *listener, const char *sentence)
{
    (void)listener;
    weir_warn("%s", sentence);
}

int control_open_pool(const char *pool, struct live_setup setup, struct live **out,
                      struct weir_error *err)
{
    int64_t deadline_ns = weir_clock_ns() + PATIENCE_SECONDS * SECOND_NS;

    setup.notice = setup.read_only ? NULL : tell;
    for (;; usleep(RETRY_US)) {
        int rc = connect_server(pool, err);

        if (rc >= 0) {
            close(rc);
            return weir_fail(err, -EALREADY, "%.200s: in use by a server; stop that first", pool);
        }
        if (rc == -ESRCH || rc == -EACCES) /* which a stale socket gives too */
            rc = live_open(pool, &setup, out, err);
        if (rc != -EBUSY || weir_clock_ns() > deadline_ns)
            return rc;
    }
}

static enum background_work work_of(const struct order *order)
{
    if (order->verb == ORDER_CLONE)
        return WORK_CLONING;
    if (order->verb == ORDER_SET)
        return WORK_CHANGING;
    if (order->verb == ORDER_SCRUB)
        return WORK_SCRUBBING;
    return *order->snapshot ? WORK_MERGING : WORK_MOVING;
}

/* After its work has been waited for. */
static int check_outcome(const struct order *order, const json_t *report, struct weir_error *err)
{
    const json_t *volume = report_volume(report, order->name);

    if (order->verb == ORDER_SET && order->mirrored == 1 &&
        report_number(volume, "sound_copies") < 2)
        return weir_fail(err, -EIO, "volume '%s' lacks its second copy: %.280s", order->name,
                         report_string(volume, "remark"));
    if (order->verb == ORDER_CLONE && !volume)
        return weir_fail(err, -ENOENT, "volume '%s' was removed meanwhile", order->name);
    if (order->verb == ORDER_CLONE && report_number(volume, "lost_bytes") > 0)
        return weir_fail(
            err, -EIO, "volume '%s' is made, but %s of it are lost, as in %.130s", order->name,
            weir_size_format((int64_t)report_number(volume, "lost_bytes")).text, order->snapshot);
    return 0;
}

static int submit(const char *pool, const struct order *order, bool waits, json_t **answer,
                  struct weir_error *err)
{
    bool moves =
        order->verb == ORDER_ADD_CHANNEL || order->verb == ORDER_SET_CHANNEL ||
        (order->verb == ORDER_SET && (order->mirrored == 1 || order->parts != ORDER_UNSET ||
                                      order->size_bytes != ORDER_UNSET)) ||
        (*order->snapshot && order->verb != ORDER_SNAPSHOT);
    bool reads = order->verb == ORDER_STATUS || (order->verb == ORDER_TOKEN && order->renew != 1);
    struct live *live = NULL;

    *answer = NULL;
    int rc = control_ask_server(pool, order, answer, err);

    if (rc == -ESRCH &&
        (rc = control_open_pool(pool, (struct live_setup){ .read_only = reads }, &live, err)) == 0)
        rc = admin_obey(live, order, answer, err);
    else if (rc == -EALREADY)
        rc = control_ask_server(pool, order, answer, err);
    if (rc < 0) {
        live_close(live, NULL);
        return rc;
    }
    if ((waits || (live && moves)) &&
        (rc = completion_await(pool, live, work_of(order), order->name, answer, err)) == 0)
        rc = check_outcome(order, *answer, err);
    else if (rc < 0 && order->verb == ORDER_CLONE)
        weir_warn("volume '%s' exists, and its copying goes on while the pool is served",
                  order->name);
    int closed = live_close(live, rc < 0 ? NULL : err);

    if (rc < 0 || closed < 0)
        json_decref(*answer);
    return rc < 0 ? rc : closed;
}

/* A second copy may hold the only sound version of a block, so it mends the first before it goes.
 */
static int scrub_before_drop(const char *pool, const char *name, struct weir_error *err)
{
    struct order order = order_blank(ORDER_STATUS);
    json_t *report = NULL;
    int rc = submit(pool, &order, false, &report, err);

    if (rc < 0)
        return rc;
    bool has_two = report_number(report_volume(report, name), "copies") == 2;

    json_decref(report);
    order = order_blank(ORDER_SCRUB);
    if (has_two && (rc = order_name(&order, name, err)) == 0 &&
        (rc = submit(pool, &order, true, &report, err)) == 0)
        json_decref(report);
    return rc;
}

int control_submit(const char *pool, const struct order *order, bool waits, json_t **answer,
                   struct weir_error *err)
{
    int rc = order->verb == ORDER_SET && order->mirrored == 0
                 ? scrub_before_drop(pool, order->name, err)
                 : 0;

    return rc < 0 ? rc : submit(pool, order, waits, answer, err);
}

int control_listen(const char *pool, struct listener **out, struct weir_error *err)
{
    char *path;
    int rc = locate(pool, &path, err);

    if (rc < 0)
        return rc;
    rc = listener_open_unix(path, 0666, out, err);
    free(path);
    return rc;
}

int control_receive(int connection, struct order *order, struct weir_error *err)
{
    char text[ORDER_MOST_BYTES];

    set_patience(connection, SO_RCVTIMEO, PATIENCE_SECONDS);
    ssize_t length = receive_all(connection, text, sizeof(text));

    if (length < 0)
        return weir_fail_errno(err, (int)length, "the server", "read the command");
    int rc = order_decode(text, length, order, err);

    if (!access_is_administrator(control_peer_uid(connection)) &&
        (rc < 0 || order->verb != ORDER_STATUS))
        return weir_fail(err, -EPERM, "only root and the server's user may control the pool");
    return rc;
}

void control_reply(int connection, json_t *answer, const struct weir_error *err)
{
    json_t *message = answer ? answer : json_pack("{so}", "error", report_text(err->text));
    char *text = weir_need(json_dumps(message, JSON_COMPACT));

    set_patience(connection, SO_SNDTIMEO, PATIENCE_SECONDS);
    send_all(connection, text);
    close(connection);
    free(text);
    json_decref(message);
}
