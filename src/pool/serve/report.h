/* A pool's status as JSON, from which the tables and the metrics are made too. weir-pool(1) lists
 * the fields. Tokens are left out. */
#ifndef WEIR_POOL_REPORT_H
#define WEIR_POOL_REPORT_H

#include <jansson.h>

#include "pool/live/live.h"

json_t *report_pool(struct live *live);

/* Leaves only the volumes of that owner, and nothing of the channels. */
void report_keep_own(json_t *report, int64_t uid);

/* Any bytes, as a string that is safe to show. */
json_t *report_text(const char *text);

/* `path` is "key" or "key.key". Borrowed; NULL if there is none. */
json_t *report_field(const json_t *object, const char *path);

/* False and true count as 0 and 1. */
double report_number(const json_t *object, const char *path);

/* Empty if the field is no string. */
const char *report_string(const json_t *object, const char *path);

/* NULL if there is none. */
const json_t *report_volume(const json_t *report, const char *name);

#endif
