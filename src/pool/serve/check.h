/* Checking a pool that is not served. It changes nothing. */
#ifndef WEIR_POOL_CHECK_H
#define WEIR_POOL_CHECK_H

#include <jansson.h>

#include <weir/error.h>

/* Recovers the pool, audits its counts, and reads every block that holds data, with a progress bar.
 * Damage is no failure of the call; weir-pool(1) lists the fields of the findings. */
int check_pool(const char *pool, json_t **findings, struct weir_error *err);

#endif
