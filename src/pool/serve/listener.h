/* Listening sockets. Those in the file system may have paths of any length. */
#ifndef WEIR_POOL_LISTENER_H
#define WEIR_POOL_LISTENER_H

#include <sys/types.h>

#include <weir/error.h>

struct listener;

/* The file appears with its mode, and already listening. It replaces a socket on which nobody
 * listens, and nothing else. */
int listener_open_unix(const char *path, mode_t mode, struct listener **out,
                       struct weir_error *err);

/* Port 0 is any that is free. */
int listener_open_tcp(const char *address, const char *port, struct listener **out,
                      struct weir_error *err);

int listener_fd(const struct listener *listener);

/* The path, or "ADDRESS port N". */
const char *listener_name(const struct listener *listener);

/* Removes the file, unless another has taken its place. Accepts NULL. */
void listener_withdraw(const struct listener *listener);
/* Withdraws it too. */
void listener_close(struct listener *listener);

/* A connection to a Unix socket, or a negative errno: -ECONNREFUSED if nobody listens. */
int listener_connect(const char *path);

#endif
