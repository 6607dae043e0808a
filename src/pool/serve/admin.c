#include "pool/serve/admin.h"

#include <errno.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "pool/serve/access.h"
#include "pool/serve/report.h"

static int look_up(struct live *live, const char *name, struct volume_status *volume, int *clients,
                   struct weir_error *err)
{
    struct live_status *status = live_status(live);
    const char *names[POOL_VOLUMES + 1] = { 0 };
    int rc = -ENOENT;

    for (int i = 0; i < status->volume_count; i++) {
        names[i] = status->volumes[i].settings.name;
        if (strcmp(names[i], name) == 0) {
            *volume = status->volumes[i];
            *clients = status->attachments[i];
            rc = 0;
        }
    }
    if (rc < 0 && names[0])
        weir_error_format(err, "there is no volume '%s'; the nearest is '%s'", name,
                          weir_text_nearest(name, names));
    else if (rc < 0)
        weir_error_format(err, "there is no volume '%s', nor any other", name);
    free(status);
    return rc;
}

static int add_volume(struct live *live, const struct order *order, struct weir_error *err)
{
    struct volume_settings settings = { 0 };
    int rc = access_make_token(settings.token, err);

    strcpy(settings.name, order->name);
    order_apply(order, &settings);
    return rc < 0 ? rc : live_add(live, &settings, err);
}

/* A file system that has not yet written near its end still counts on it. */
static int change_volume(struct live *live, const struct order *order,
                         const struct volume_status *volume, int clients, struct weir_error *err)
{
    struct volume_settings settings = volume->settings;

    order_apply(order, &settings);
    if (settings.size_bytes < volume->settings.size_bytes && order->force != 1 &&
        volume->snapshot_count == 0 && (clients > 0 || volume->used_bytes > 0))
        return weir_fail(err, -EBUSY,
                         "volume '%s' %s; once what is on it fits the new size, --force shrinks it",
                         order->name,
                         clients > 0 ? "has a client, which keeps the old size"
                                     : "holds data, and perhaps a file system of the old size");
    return live_change(live, order->name, &settings, err);
}

static int remove_volume(struct live *live, const struct volume_status *volume, bool force,
                         struct weir_error *err)
{
    const char *name = volume->settings.name;

    if (!force && volume->snapshot_count > 0)
        return weir_fail(err, -ENOTEMPTY, "volume '%s' has snapshots; --force removes them with it",
                         name);
    if (!force && volume->used_bytes > 0)
        return weir_fail(err, -ENOTEMPTY, "volume '%s' holds %s of data; --force removes it", name,
                         weir_size_format(volume->used_bytes).text);
    if (!force && volume->health == VOLUME_LOST)
        return weir_fail(err, -ENOTEMPTY,
                         "volume '%s' cannot be read, and may hold data; --force removes it", name);
    return live_remove(live, name, err);
}

/* The answer has a notice if that changed its guarantee. */
static int take_snapshot(struct live *live, const struct order *order, json_t **answer,
                         struct weir_error *err)
{
    const char *at = strrchr(order->snapshot, SNAPSHOT_SEPARATOR);
    char *name = weir_print("%.*s", at ? (int)(at - order->snapshot) : 0, order->snapshot);
    struct volume_status before, after;
    int clients, rc = look_up(live, name, &before, &clients, err);

    if (rc == 0 && (rc = live_snapshot(live, order->snapshot, err)) == 0 &&
        (rc = look_up(live, name, &after, &clients, err)) == 0)
        *answer = report_pool(live);
    if (rc == 0 && (after.parts != before.parts || after.home != before.home))
        json_object_set_new(
            *answer, "notice",
            json_sprintf(
                "to hold its snapshots, the guarantee of '%s' went from %.3g to %.3g channels%s",
                name, (double)before.parts / CHANNEL_PARTS, (double)after.parts / CHANNEL_PARTS,
                before.home & ~after.home ? ", and its data is moving to other ones" : ""));
    free(name);
    return rc;
}

static int roll_back(struct live *live, const struct order *order, struct weir_error *err)
{
    struct volume_status volume;
    int index, rc = live_look_up_snapshot(live, order->snapshot, &volume, &index, err);

    if (rc == 0 && index + 1 < volume.snapshot_count && order->force != 1)
        return weir_fail(err, -ENOTEMPTY,
                         "%.130s has later snapshots, from '%s' on; --force removes them",
                         order->snapshot, volume.snapshots[index + 1].snapshot.name);
    return rc < 0 ? rc : live_roll_back(live, order->snapshot, err);
}

/* It has the origin's settings, but the snapshot's size and the least guarantee that holds it. */
static int clone_volume(struct live *live, const struct order *order, struct weir_error *err)
{
    struct volume_status origin;
    int index, rc = live_look_up_snapshot(live, order->snapshot, &origin, &index, err);

    if (rc < 0 || (rc = access_make_token(origin.settings.token, err)) < 0)
        return rc;
    strcpy(origin.settings.name, order->name);
    origin.settings.size_bytes = origin.snapshots[index].snapshot.size_bytes;
    origin.settings.parts = 0;
    order_apply(order, &origin.settings);
    return live_clone(live, order->snapshot, &origin.settings, err);
}

static int tell_token(struct live *live, struct volume_settings *settings, bool renew,
                      json_t **answer, struct weir_error *err)
{
    int rc;

    if (renew && ((rc = access_make_token(settings->token, err)) < 0 ||
                  (rc = live_change(live, settings->name, settings, err)) < 0))
        return rc;
    *answer = weir_need(json_pack("{ss ss++}", "name", settings->name, "export", settings->name,
                                  TOKEN_SEPARATOR, settings->token));
    return 0;
}

int admin_obey(struct live *live, const struct order *order, json_t **answer,
               struct weir_error *err)
{
    bool names_a_volume =
        order->verb == ORDER_SET || order->verb == ORDER_REMOVE || order->verb == ORDER_TOKEN;
    struct volume_status volume = { 0 };
    int clients = 0, rc = names_a_volume ? look_up(live, order->name, &volume, &clients, err) : 0;
    bool removes_snapshot = rc < 0 && order->verb == ORDER_REMOVE && *order->snapshot;

    if (rc < 0 && !removes_snapshot)
        return rc;
    switch (order->verb) {
    case ORDER_STATUS:
        break;
    case ORDER_ADD:
        rc = add_volume(live, order, err);
        break;
    case ORDER_SET:
        rc = change_volume(live, order, &volume, clients, err);
        break;
    case ORDER_ADD_CHANNEL:
        rc = live_add_channel(live, order->path, max64(order->size_bytes, 0), (int)order->channel,
                              order->force == 1, err);
        break;
    case ORDER_SET_CHANNEL:
        rc = live_set_channel(live, (int)order->channel, (enum channel_state)max64(order->state, 0),
                              err);
        break;
    case ORDER_SCRUB:
        rc = live_scrub(live, order->name, err);
        break;
    case ORDER_REMOVE:
        rc = removes_snapshot ? live_remove_snapshot(live, order->snapshot, err)
                              : remove_volume(live, &volume, order->force == 1, err);
        break;
    case ORDER_SNAPSHOT:
        return take_snapshot(live, order, answer, err);
    case ORDER_ROLL_BACK:
        rc = roll_back(live, order, err);
        break;
    case ORDER_CLONE:
        rc = clone_volume(live, order, err);
        break;
    case ORDER_TOKEN:
        return tell_token(live, &volume.settings, order->renew == 1, answer, err);
    }
    if (rc == 0)
        *answer = report_pool(live);
    return rc;
}
