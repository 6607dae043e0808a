/* What an administrator asks of a pool, and its form on the control socket. */
#ifndef WEIR_POOL_ORDER_H
#define WEIR_POOL_ORDER_H

#include <jansson.h>

#include <weir/error.h>

#include "pool/engine/settings.h"

enum order_verb {
    ORDER_STATUS,
    ORDER_ADD,
    ORDER_SET,
    ORDER_REMOVE,
    ORDER_TOKEN
};

enum {
    ORDER_UNSET = -1,
    ORDER_MOST_BYTES = 4096
};

struct order {
    enum order_verb verb;
    char name[VOLUME_NAME_BYTES];
    /* As in struct volume_settings, or ORDER_UNSET to leave one as it is. */
    int64_t size_bytes, parts, target_ns, ceiling_bytes_per_s, lend, borrow, owner_uid;
    /* 1 to remove a volume that holds data; 1 to replace its token. */
    int64_t force, renew;
};

/* One that sets nothing. */
struct order order_blank(enum order_verb verb);

/* Refuses a name that is too long or not UTF-8. The engine judges the rest. */
int order_name(struct order *order, const char *name, struct weir_error *err);

bool order_sets_anything(const struct order *order);
void order_apply(const struct order *order, struct volume_settings *settings);

/* A JSON object. The caller frees it. */
char *order_encode(const struct order *order);
int order_decode(const char *text, size_t size_bytes, struct order *order, struct weir_error *err);

#endif
