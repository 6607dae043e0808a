/* Carrying out an order on an open pool, be it a server's or one opened for this alone. */
#ifndef WEIR_POOL_ADMIN_H
#define WEIR_POOL_ADMIN_H

#include "pool/live/live.h"
#include "pool/serve/order.h"

/* The answer is the pool's report afterwards (report.h), or {"name", "export"} for ORDER_TOKEN.
 * The caller keeps orders other than ORDER_STATUS from overlapping. */
int admin_obey(struct live *live, const struct order *order, json_t **answer,
               struct weir_error *err);

#endif
