/* A served pool: its sockets, its metrics, and the threads that answer administrators. */
#ifndef WEIR_POOL_SERVER_H
#define WEIR_POOL_SERVER_H

#include "pool/live/live.h"
#include "pool/serve/launch.h"

struct server;

/* Takes the pool, and only then makes the sockets, over the placeholders of launch.h. */
int server_open(const struct server_settings *settings, struct server **out,
                struct weir_error *err);

/* The pool stays open until the matching server_leave. Do not nest them. Once the server is
 * stopping they never return, so that nothing is acknowledged after its last flush. */
struct live *server_enter(struct server *server);
void server_leave(struct server *server);

/* Grows with each order that may have changed who can use a volume. */
int64_t server_epoch(const struct server *server);

/* The server makes what it has acknowledged durable, and ends the process: with 0 if that went
 * well. nbdkit's own way to stop would wait for idle clients, and always exits with 0.
 * Safe in a signal handler. */
void server_stop(struct server *server);

#endif
