#include "pool/serve/order.h"

#include <errno.h>
#include <stddef.h>

#include "common/fail.h"
#include "common/memory.h"

#define FIELD(name) #name, offsetof(struct order, name)

enum {
    VERSION = 1
};

static const char *const VERBS[] = {
    [ORDER_STATUS] = "status",
    [ORDER_ADD] = "add",
    [ORDER_SET] = "set",
    [ORDER_REMOVE] = "remove",
    [ORDER_TOKEN] = "token",
    [ORDER_ADD_CHANNEL] = "add_channel",
    [ORDER_SET_CHANNEL] = "set_channel",
    [ORDER_SCRUB] = "scrub",
    [ORDER_SNAPSHOT] = "snapshot",
    [ORDER_ROLL_BACK] = "roll_back",
    [ORDER_CLONE] = "clone",
};

static const struct field {
    const char *key;
    size_t offset;
    int64_t most;
} FIELDS[] = {
    { FIELD(size_bytes), INT64_MAX },
    { FIELD(parts), INT32_MAX },
    { FIELD(target_ns), INT64_MAX },
    { FIELD(ceiling_bytes_per_s), INT64_MAX },
    { FIELD(lend), 1 },
    { FIELD(borrow), 1 },
    { FIELD(owner_uid), UINT32_MAX - 1 },
    { FIELD(read_ops_per_s), INT64_MAX },
    { FIELD(write_ops_per_s), INT64_MAX },
    { FIELD(mirrored), 1 },
    { FIELD(channel), POOL_CHANNELS - 1 },
    { FIELD(state), CHANNEL_LEAVING },
    { FIELD(force), 1 },
    { FIELD(renew), 1 },
};

static int64_t *value_of(const struct order *order, const struct field *field)
{
    return (int64_t *)((const char *)order + field->offset);
}

struct order order_blank(enum order_verb verb)
{
    struct order order = { .verb = verb };

    for (int i = 0; i < WEIR_COUNT_OF(FIELDS); i++)
        *value_of(&order, &FIELDS[i]) = ORDER_UNSET;
    return order;
}

static int set_name(char *field, size_t bytes, const char *name, const char *whose,
                    struct weir_error *err)
{
    if (strlen(name) >= bytes)
        return weir_fail(err, -EINVAL, "'%.40s...': a %s's name has at most %d bytes", name, whose,
                         VOLUME_NAME_BYTES - 1);
    json_t *as_text = json_string(name);

    if (!as_text)
        return weir_fail(err, -EINVAL, "'%s': a %s's name must be UTF-8", name, whose);
    json_decref(as_text);
    strcpy(field, name);
    return 0;
}

int order_name(struct order *order, const char *name, struct weir_error *err)
{
    return set_name(order->name, sizeof(order->name), name, "volume", err);
}

int order_snapshot(struct order *order, const char *snapshot, struct weir_error *err)
{
    return set_name(order->snapshot, sizeof(order->snapshot), snapshot, "snapshot", err);
}

int order_path(struct order *order, const char *path, struct weir_error *err)
{
    json_t *as_text = json_string(path);

    if (!as_text || path[0] != '/' || strlen(path) >= sizeof(order->path)) {
        json_decref(as_text);
        return weir_fail(err, -EINVAL,
                         "%.200s: the path of a channel must be UTF-8, absolute and under 4 KiB",
                         path);
    }
    json_decref(as_text);
    strcpy(order->path, path);
    return 0;
}

bool order_sets_anything(const struct order *order)
{
    for (int i = 0; i < WEIR_COUNT_OF(FIELDS); i++)
        if (*value_of(order, &FIELDS[i]) != ORDER_UNSET)
            return true;
    return false;
}

static int64_t given_or(int64_t given, int64_t present)
{
    return given == ORDER_UNSET ? present : given;
}

void order_apply(const struct order *order, struct volume_settings *s)
{
    s->size_bytes = given_or(order->size_bytes, s->size_bytes);
    s->parts = (int)given_or(order->parts, s->parts);
    s->is_granted_anew = order->parts == 0;
    s->target_ns = given_or(order->target_ns, s->target_ns);
    s->ceiling_bytes_per_s = given_or(order->ceiling_bytes_per_s, s->ceiling_bytes_per_s);
    s->read_ops_per_s = given_or(order->read_ops_per_s, s->read_ops_per_s);
    s->write_ops_per_s = given_or(order->write_ops_per_s, s->write_ops_per_s);
    s->mirrored = given_or(order->mirrored, s->mirrored);
    s->lend = given_or(order->lend, s->lend);
    s->borrow = given_or(order->borrow, s->borrow);
    s->owner_uid = given_or(order->owner_uid, s->owner_uid);
}

char *order_encode(const struct order *order)
{
    json_t *message = weir_need(json_pack("{si ss ss}", "version", VERSION, "verb",
                                          VERBS[order->verb], "name", order->name));

    for (const struct field *f = FIELDS; f < FIELDS + WEIR_COUNT_OF(FIELDS); f++)
        if (*value_of(order, f) != ORDER_UNSET)
            json_object_set_new(message, f->key, json_integer(*value_of(order, f)));
    if (*order->snapshot)
        json_object_set_new(message, "snapshot", json_string(order->snapshot));
    if (*order->path)
        json_object_set_new(message, "path", json_string(order->path));
    char *text = weir_need(json_dumps(message, JSON_COMPACT));

    json_decref(message);
    return text;
}

static int decode_verb(const char *verb, struct order *order, struct weir_error *err)
{
    for (int i = 0; i < WEIR_COUNT_OF(VERBS); i++)
        if (strcmp(verb, VERBS[i]) == 0) {
            *order = order_blank(i);
            return 0;
        }
    return weir_fail(err, -EPROTO, "the server knows no command '%.60s'", verb);
}

static int decode_field(const char *key, const json_t *value, struct order *order,
                        struct weir_error *err)
{
    int64_t number = json_is_integer(value) ? json_integer_value(value) : -1;

    for (const struct field *f = FIELDS; f < FIELDS + WEIR_COUNT_OF(FIELDS); f++) {
        if (strcmp(key, f->key) != 0)
            continue;
        if (number < 0 || number > f->most)
            return weir_fail(err, -EPROTO, "%s is out of range", key);
        *value_of(order, f) = number;
        return 0;
    }
    return weir_fail(err, -EPROTO, "the server knows no setting '%.60s'", key);
}

/* Takes the message apart. */
static int decode_message(json_t *message, struct order *order, struct weir_error *err)
{
    const char *verb, *name, *key;
    json_int_t version;
    json_t *value;
    int rc;

    if (json_unpack(message, "{sI}", "version", &version) == 0 && version != VERSION)
        return weir_fail(err, -EPROTO, "the server is of another release of Weir; restart it");
    if (json_unpack(message, "{sI ss ss}", "version", &version, "verb", &verb, "name", &name) < 0)
        return weir_fail(err, -EPROTO, "the server got a message that is no command");
    if ((rc = decode_verb(verb, order, err)) < 0 || (rc = order_name(order, name, err)) < 0)
        return rc;
    if (json_unpack(message, "{ss}", "path", &name) == 0 && (rc = order_path(order, name, err)) < 0)
        return rc;
    if (json_unpack(message, "{ss}", "snapshot", &name) == 0 &&
        (rc = order_snapshot(order, name, err)) < 0)
        return rc;
    json_object_del(message, "snapshot");
    json_object_del(message, "path");
    json_object_del(message, "version");
    json_object_del(message, "verb");
    json_object_del(message, "name");
    json_object_foreach (message, key, value)
        if ((rc = decode_field(key, value, order, err)) < 0)
            return rc;
    return 0;
}

int order_decode(const char *text, size_t size_bytes, struct order *order, struct weir_error *err)
{
    json_t *message = json_loadb(text, size_bytes, JSON_REJECT_DUPLICATES, NULL);
    int rc = decode_message(message, order, err);

    json_decref(message);
    return rc;
}
