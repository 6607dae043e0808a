/* A socket's address holds only 107 bytes of path, so we name files through /proc/self/fd. */
#include "pool/serve/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/replace.h"
#include "common/same.h"

enum {
    CONNECT_SECONDS = 5
};

struct listener {
    int fd;
    char *name;
    struct stat file; /* zeros if there is none */
};

int listener_connect(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct timeval patience = { .tv_sec = CONNECT_SECONDS };
    int file = open(path, O_PATH | O_CLOEXEC);

    if (file < 0)
        return -errno;
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), rc = fd;

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        rc = -errno;
    if (rc < 0 && fd >= 0)
        close(fd);
    close(file);
    return rc;
}

static int check_vacant(const char *path, struct weir_error *err)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : weir_fail_errno(err, -errno, path, "listen");
    if (!S_ISSOCK(status.st_mode))
        return weir_fail(err, -EEXIST, "%.200s: not a socket, so it is left alone", path);
    int fd = listener_connect(path);

    if (fd < 0)
        return fd == -ECONNREFUSED ? 0 : weir_fail_errno(err, fd, path, "tell if it is in use");
    close(fd);
    return weir_fail(err, -EADDRINUSE, "%.200s: another server listens there", path);
}

static int publish(struct listener *listener, int folder, mode_t mode)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    char *draft = address.sun_path;

    snprintf(draft, sizeof(address.sun_path), "/proc/self/fd/%d/" WEIR_DRAFT_PREFIX "%llx", folder,
             (long long)weir_clock_ns());
    if ((listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        return -errno;
    /* A chmod afterwards could be led astray by a link. */
    mode_t mask = umask(~mode & 0777);
    int rc = bind(listener->fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? -errno : 0;

    umask(mask);
    if (rc == 0 && (listen(listener->fd, SOMAXCONN) < 0 || lstat(draft, &listener->file) < 0 ||
                    rename(draft, listener->name) < 0)) {
        rc = -errno;
        unlink(draft);
    }
    return rc;
}

int listener_open_unix(const char *path, mode_t mode, struct listener **out, struct weir_error *err)
{
    int rc = check_vacant(path, err);

    if (rc < 0)
        return rc;
    struct listener *listener = weir_new(struct listener, 1);
    char *copy = weir_copy(path);
    int folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);

    rc = folder < 0 ? -errno : 0;
    free(copy);
    *listener = (struct listener){ .fd = -1, .name = weir_copy(path) };
    if (folder >= 0) {
        rc = publish(listener, folder, mode);
        close(folder);
    }
    if (rc < 0) {
        listener_close(listener);
        return weir_fail_errno(err, rc, path, "listen");
    }
    *out = listener;
    return 0;
}

static int bind_tcp(struct listener *listener, const struct addrinfo *to)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof(bound);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

    if ((listener->fd = socket(to->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0 ||
        setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
        bind(listener->fd, to->ai_addr, to->ai_addrlen) < 0 ||
        listen(listener->fd, SOMAXCONN) < 0 ||
        getsockname(listener->fd, (struct sockaddr *)&bound, &size) < 0)
        return -errno;
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    listener->name = weir_print("%s port %s", host, port);
    return 0;
}

int listener_open_tcp(const char *address, const char *port, struct listener **out,
                      struct weir_error *err)
{
    struct addrinfo *found, hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    int rc = getaddrinfo(address, port, &hints, &found);

    if (rc != 0)
        return weir_fail(err, -EINVAL, "%.200s: cannot listen: %s", address, gai_strerror(rc));
    struct listener *listener = weir_new(struct listener, 1);

    rc = bind_tcp(listener, found);
    freeaddrinfo(found);
    if (rc < 0) {
        listener_close(listener);
        return weir_fail(err, rc, "%.200s port %s: cannot listen: %s", address, port,
                         strerror(-rc));
    }
    *out = listener;
    return 0;
}

int listener_fd(const struct listener *listener)
{
    return listener->fd;
}

const char *listener_name(const struct listener *listener)
{
    return listener->name;
}

void listener_withdraw(const struct listener *listener)
{
    struct stat now;

    if (listener && S_ISSOCK(listener->file.st_mode) && lstat(listener->name, &now) == 0 &&
        weir_same_inode(&now, &listener->file))
        unlink(listener->name);
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    listener_withdraw(listener);
    if (listener->fd >= 0)
        close(listener->fd);
    free(listener->name);
    free(listener);
}
