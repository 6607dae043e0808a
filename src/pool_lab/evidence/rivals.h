/* Policies too simple to ship, which ask whether the others are needed. Under each, volumes with a
 * target offer everything, and the rest harvest everything.
 *
 * `plain-1`, `plain-2` and `plain-4` decide nothing: guests have that fixed cap.
 * `aimd` raises the cap slowly while the target holds, and cuts it by a factor when it does not. */
#ifndef WEIR_POOL_RIVALS_H
#define WEIR_POOL_RIVALS_H

#include "pool/policy/policy.h"

/* NULL-terminated. */
extern const char *const rival_names[];

/* Like policy_create, which it asks for any other name. */
int rival_create(const char *name, const struct policy_setup *setup, struct policy **out,
                 struct weir_error *err);

#endif
