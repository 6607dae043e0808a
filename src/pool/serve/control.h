/* Reaching a pool, served or not. A server listens at POOL.control. A connection there carries one
 * order and then its answer, each a JSON object that ends where its sender stops writing. */
#ifndef WEIR_POOL_CONTROL_H
#define WEIR_POOL_CONTROL_H

#include "pool/live/live.h"
#include "pool/serve/listener.h"
#include "pool/serve/order.h"

/* Has the pool's server obey the order, or else opens the pool to do so. See admin_obey. It
 * `waits` for data that is moved or rebuilt; without a server it always does, for an order that
 * begins such work. */
int control_submit(const char *pool, const struct order *order, bool waits, json_t **answer,
                   struct weir_error *err);

/* The same, but fails with -ESRCH if the pool is not served. */
int control_ask_server(const char *pool, const struct order *order, json_t **answer,
                       struct weir_error *err);

/* As live_open, but waits a little for a command that has the pool for a moment, and fails with
 * -EALREADY if a server has it. Notices become warnings, unless it is only to be looked at. */
int control_open_pool(const char *pool, struct live_setup setup, struct live **out,
                      struct weir_error *err);

/* --- The server's side --- */

int control_listen(const char *pool, struct listener **out, struct weir_error *err);

/* -1 if it is not known. */
int64_t control_peer_uid(int connection);

/* Peers other than root and this process's user may ask only for the status. */
int control_receive(int connection, struct order *order, struct weir_error *err);

/* Sends `answer`, which it takes over, or `err` if that is NULL. Closes the connection. */
void control_reply(int connection, json_t *answer, const struct weir_error *err);

#endif
