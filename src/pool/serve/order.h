/* What an administrator asks of a pool, and its form on the control socket. */
#ifndef WEIR_POOL_ORDER_H
#define WEIR_POOL_ORDER_H

#include <jansson.h>
#include <limits.h>

#include <weir/error.h>

#include "pool/engine/settings.h"

enum order_verb {
    ORDER_STATUS,
    ORDER_ADD,
    ORDER_SET,
    ORDER_REMOVE,
    ORDER_TOKEN,
    ORDER_ADD_CHANNEL, /* `channel` is the one that it replaces, if any */
    ORDER_SET_CHANNEL,
    ORDER_SCRUB,
    ORDER_SNAPSHOT,
    ORDER_ROLL_BACK,
    ORDER_CLONE
};

enum {
    ORDER_UNSET = -1,
    ORDER_MOST_BYTES = 8 * PATH_MAX
};

struct order {
    enum order_verb verb;
    char name[VOLUME_NAME_BYTES];
    char snapshot[EXPORT_NAME_BYTES]; /* NAME@SNAPSHOT. It is removed if `name` is no volume's */
    /* As in struct volume_settings, or ORDER_UNSET to leave one as it is. */
    int64_t size_bytes, parts, target_ns, ceiling_bytes_per_s, lend, borrow, owner_uid;
    int64_t read_ops_per_s, write_ops_per_s, mirrored;
    int64_t channel, state;
    char path[PATH_MAX]; /* of a new channel: absolute */
    /* 1 to go on where that may destroy data; 1 to replace a token. */
    int64_t force, renew;
};

/* One that sets nothing. */
struct order order_blank(enum order_verb verb);

/* Refuses a name that is too long or not UTF-8. The engine judges the rest. */
int order_name(struct order *order, const char *name, struct weir_error *err);

int order_snapshot(struct order *order, const char *snapshot, struct weir_error *err);

int order_path(struct order *order, const char *path, struct weir_error *err);

bool order_sets_anything(const struct order *order);
void order_apply(const struct order *order, struct volume_settings *settings);

/* A JSON object. The caller frees it. */
char *order_encode(const struct order *order);
int order_decode(const char *text, size_t size_bytes, struct order *order, struct weir_error *err);

#endif
