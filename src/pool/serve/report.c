#include "pool/serve/report.h"

#include <errno.h>
#include <math.h>
#include <time.h>

#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "document/document.h"

static const char *const HEALTHS[] = {
    [VOLUME_WELL] = "well",
    [VOLUME_READ_ONLY] = "read-only",
    [VOLUME_LOST] = "lost",
};

static const char *const STATES[] = {
    [CHANNEL_IN_USE] = "in use",
    [CHANNEL_DRAINING] = "draining",
    [CHANNEL_LEAVING] = "leaving",
};

static const char *const PRIORITIES[] = {
    [PRIORITY_LOW] = "low",
    [PRIORITY_MEDIUM] = "medium",
    [PRIORITY_HIGH] = "high",
    [PRIORITY_PEER] = "peer",
};

json_t *report_text(const char *text)
{
    char *safe = weir_copy(text);

    weir_text_defuse(safe);
    json_t *value = weir_need(json_string(safe));

    free(safe);
    return value;
}

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, weir_need(value));
}

static void put_count(json_t *object, const char *key, int64_t count)
{
    put(object, key, json_integer(count));
}

/* null if there is nothing to divide by. */
static void put_ratio(json_t *object, const char *key, int64_t amount, double divisor)
{
    put(object, key, divisor > 0 ? document_real((double)amount / divisor) : json_null());
}

static json_t *list_channels(uint64_t bits)
{
    json_t *list = json_array();

    for (int channel = 0; channel < POOL_CHANNELS; channel++)
        if (bits >> channel & 1)
            json_array_append_new(list, json_integer(channel));
    return list;
}

static json_t *describe_total(const struct tally *t)
{
    json_t *total = json_object(), *written = json_object();
    int64_t blocks = 0;

    put_count(total, "requests", t->requests);
    put_count(total, "reads", t->reads);
    put_count(total, "read_bytes", t->read_bytes);
    put_count(total, "write_bytes", t->write_bytes);
    put_count(total, "violations", t->violations);
    put_ratio(total, "latency_seconds", t->latency_ns, 1e9);
    put_ratio(total, "queue_seconds", t->queue_ns, 1e9);
    put_count(total, "borrowed_bytes", t->borrowed_bytes);
    put_count(total, "lent_bytes", t->lent_bytes);
    put_count(total, "cuts", t->cuts);
    for (int cause = 0; cause < CAUSES; cause++) {
        put_count(written, cause_names[cause], t->written_blocks[cause] * BLOCK_BYTES);
        blocks += t->written_blocks[cause];
    }
    put(total, "flash_bytes", written);
    put_ratio(total, "write_amplification", blocks, (double)t->written_blocks[CAUSE_TENANT]);
    return total;
}

static json_t *describe_window(const struct observation *o)
{
    double seconds = (double)o->window_ns / 1e9;
    json_t *window = json_object();

    put_ratio(window, "requests_per_s", o->tally.requests, seconds);
    put_ratio(window, "read_bytes_per_s", o->tally.read_bytes, seconds);
    put_ratio(window, "write_bytes_per_s", o->tally.write_bytes, seconds);
    put_ratio(window, "borrowed_bytes_per_s", o->tally.borrowed_bytes, seconds);
    put_ratio(window, "lent_bytes_per_s", o->tally.lent_bytes, seconds);
    put_ratio(window, "p99_us", o->p99_ns, o->tally.requests ? 1e3 : 0);
    put_ratio(window, "violation_share", o->tally.violations, (double)o->tally.requests);
    put(window, "collecting", json_boolean(o->collecting));
    put(window, "guarded", json_boolean(o->guarded));
    return window;
}

/* Without what admission drops. */
static json_t *describe_action(const struct observation *o)
{
    const struct action *a = &o->action;
    json_t *action = json_object();

    put_count(action, "offer_bytes_per_s", o->may_lend ? a->offer_bytes_per_s : 0);
    put_count(action, "harvest_bytes_per_s", o->may_borrow ? a->harvest_bytes_per_s : 0);
    put_count(action, "pace_bytes_per_s", a->pace_bytes_per_s);
    put_count(action, "vacate", min64(a->vacate, o->home_channels));
    put_count(action, "traded_channels", o->traded_channels);
    put_count(action, "limit_bytes_per_s", a->limit_bytes_per_s);
    put(action, "priority", json_string(PRIORITIES[a->priority]));
    return action;
}

static const char *health_of(const struct volume_status *v)
{
    if (v->health == VOLUME_WELL && !isnan(v->cloned_share))
        return "cloning";
    return v->health == VOLUME_WELL && v->sound_copies <= v->settings.mirrored ? "degraded"
                                                                               : HEALTHS[v->health];
}

static json_t *limit_or_null(int64_t limit)
{
    return limit ? json_integer(limit) : json_null();
}

static json_t *share_or_null(double share)
{
    return isnan(share) ? json_null() : document_real(share);
}

static json_t *describe_snapshots(const struct volume_status *v)
{
    json_t *snapshots = json_array();

    for (const struct snapshot_status *s = v->snapshots; s < v->snapshots + v->snapshot_count;
         s++) {
        json_t *snapshot = json_object();
        char *export = weir_print("%s%c%s", v->settings.name, SNAPSHOT_SEPARATOR, s->snapshot.name);
        char taken[32] = "";
        struct tm parts;

        if (gmtime_r(&(time_t){ s->snapshot.time_s }, &parts))
            strftime(taken, sizeof(taken), "%FT%TZ", &parts);
        put(snapshot, "name", report_text(s->snapshot.name));
        put(snapshot, "export", report_text(export));
        put(snapshot, "taken", json_string(taken));
        put_count(snapshot, "size_bytes", s->snapshot.size_bytes);
        put_count(snapshot, "written_bytes", s->written_bytes);
        json_array_append_new(snapshots, snapshot);
        free(export);
    }
    return snapshots;
}

static json_t *describe_volume(const struct live_status *status, int index)
{
    const struct volume_status *v = &status->volumes[index];
    const struct volume_settings *s = &v->settings;
    json_t *volume = json_object();

    put(volume, "name", report_text(s->name));
    put_count(volume, "size_bytes", s->size_bytes);
    put(volume, "used_bytes", v->health == VOLUME_LOST ? json_null() : json_integer(v->used_bytes));
    put_ratio(volume, "channels", v->parts, CHANNEL_PARTS);
    put(volume, "automatic", json_boolean(s->parts == 0));
    put_count(volume, "guaranteed_bytes_per_s", v->guaranteed_bytes_per_s);
    put_ratio(volume, "target_us", s->target_ns, s->target_ns ? 1e3 : 0);
    put(volume, "ceiling_bytes_per_s", limit_or_null(s->ceiling_bytes_per_s));
    put(volume, "read_ops_per_s", limit_or_null(s->read_ops_per_s));
    put(volume, "write_ops_per_s", limit_or_null(s->write_ops_per_s));
    put_count(volume, "copies", 1 + s->mirrored);
    put_count(volume, "sound_copies", v->sound_copies);
    put(volume, "rebuilt_share", share_or_null(v->rebuilt_share));
    put(volume, "scrubbed_share", share_or_null(v->scrubbed_share));
    put(volume, "cloned_share", share_or_null(v->cloned_share));
    put(volume, "snapshots", describe_snapshots(v));
    put_count(volume, "snapshot_bytes", v->snapshot_bytes);
    put_count(volume, "merging_bytes", v->merging_blocks * BLOCK_BYTES);
    put_count(volume, "mended_bytes", v->mended_bytes);
    put_count(volume, "lost_bytes", v->lost_bytes);
    put(volume, "lend", json_boolean(s->lend));
    put(volume, "borrow", json_boolean(s->borrow));
    put_count(volume, "owner_uid", s->owner_uid);
    put(volume, "health", json_string(health_of(v)));
    put(volume, "remark", report_text(v->remark));
    put_count(volume, "connections", status->attachments[index] + status->view_attachments[index]);
    put(volume, "home_channels", list_channels(v->home));
    put(volume, "lent_channels", list_channels(v->lent));
    put(volume, "borrowed_channels", list_channels(v->borrowed));
    put(volume, "reclaimed_channels", list_channels(v->reclaimed));
    put_count(volume, "away_bytes", v->away_bytes);
    put_count(volume, "moving_bytes", v->moving_bytes);
    put_count(volume, "unreadable_bytes", v->unreadable_bytes);
    put_count(volume, "corrupt_reads", status->corrupt_reads[index]);
    put_count(volume, "map_bytes", v->map_bytes);
    put_count(volume, "log_bytes", v->log_blocks * BLOCK_BYTES);
    put_count(volume, "most_log_bytes", v->most_log_blocks * BLOCK_BYTES);
    put_count(volume, "repaired_log_blocks", v->repaired_log_blocks);
    put_count(volume, "erases", v->lifetime_erases);
    put(volume, "total", describe_total(&v->total));
    put(volume, "last", describe_window(&v->last));
    put(volume, "action", describe_action(&v->last));
    return volume;
}

static json_t *describe_death(int error, int64_t size_bytes)
{
    switch (-error) {
    case ENODATA:
        return json_sprintf("it is shorter than its %s", weir_size_format(size_bytes).text);
    case EMEDIUMTYPE:
        return json_string("it holds another channel, of this pool or another; correct the paths "
                           "in the pool's file");
    case EBADMSG:
        return json_string("it holds no sound catalog");
    default:
        return report_text(strerror(-error));
    }
}

static json_t *describe_channel(const struct live_status *status, int index)
{
    const struct channel_status *c = &status->channels[index];
    int64_t size_bytes = status->layout.channels[index].blocks * BLOCK_BYTES;
    enum channel_state state = status->layout.channels[index].state;
    json_t *channel = json_object();

    put_count(channel, "index", index);
    put(channel, "path", report_text(status->channel_paths[index]));
    put(channel, "dead", json_boolean(c->dead));
    put(channel, "error", c->dead ? describe_death(c->error, size_bytes) : json_null());
    put(channel, "state",
        json_string(state == CHANNEL_DRAINING && c->is_empty ? "drained"
                    : state == CHANNEL_IN_USE && c->dead     ? "dead"
                                                             : STATES[state]));
    put(channel, "discard_error",
        status->discard_errors[index] ? report_text(strerror(-status->discard_errors[index]))
                                      : json_null());
    put_count(channel, "size_bytes", size_bytes);
    put_count(channel, "used_bytes", c->used_bytes);
    put_count(channel, "bytes_per_s", status->layout.channels[index].bytes_per_s);
    put_ratio(channel, "granted_share",
              state != CHANNEL_IN_USE && c->is_empty ? 0 : CHANNEL_PARTS - c->free_parts,
              CHANNEL_PARTS);
    put_count(channel, "segments", c->segments);
    put(channel, "free_segments", c->dead ? json_null() : json_integer(c->free_segments));
    put_count(channel, "erases", c->erases);
    put_count(channel, "least_erases", c->least_erases);
    put_count(channel, "most_erases", c->most_erases);
    put_count(channel, "read_bytes", c->read_bytes);
    put_count(channel, "write_bytes", c->write_bytes);
    return channel;
}

json_t *report_pool(struct live *live)
{
    struct live_status *status = live_status(live);
    json_t *pool = json_object(), *channels = json_array(), *volumes = json_array();

    for (int i = 0; i < status->layout.channel_count; i++)
        if (status->layout.channels[i].state != CHANNEL_REMOVED)
            json_array_append_new(channels, describe_channel(status, i));
    for (int i = 0; i < status->volume_count; i++)
        json_array_append_new(volumes, describe_volume(status, i));
    /* Only a server runs a policy. */
    put(pool, "served", json_boolean(status->policy));
    put(pool, "policy", status->policy ? json_string(status->policy) : json_null());
    put(pool, "emulated", json_boolean(status->layout.slowdown));
    put_count(pool, "slowdown", status->layout.slowdown);
    put_count(pool, "segment_bytes", (int64_t)status->layout.segment_blocks * BLOCK_BYTES);
    put_ratio(pool, "uptime_seconds", status->uptime_ns, status->policy ? 1e9 : 0);
    put_ratio(pool, "load_seconds", status->load_ns, 1e9);
    put_ratio(pool, "unowned_channels", status->unowned_parts, CHANNEL_PARTS);
    put_count(pool, "largest_new_volume_bytes", status->largest_volume_bytes);
    put(pool, "channels", channels);
    put(pool, "volumes", volumes);
    free(status);
    return pool;
}

const json_t *report_volume(const json_t *report, const char *name)
{
    const json_t *volume;
    size_t i;

    json_array_foreach (report_field(report, "volumes"), i, volume)
        if (strcmp(report_string(volume, "name"), name) == 0)
            return volume;
    return NULL;
}

void report_keep_own(json_t *report, int64_t uid)
{
    json_t *volumes = report_field(report, "volumes");

    for (size_t i = json_array_size(volumes); i-- > 0;)
        if (report_number(json_array_get(volumes, i), "owner_uid") != (double)uid)
            json_array_remove(volumes, i);
    json_array_clear(report_field(report, "channels"));
    json_object_del(report, "unowned_channels");
    json_object_del(report, "largest_new_volume_bytes");
}

json_t *report_field(const json_t *object, const char *path)
{
    const char *dot = strchr(path, '.');
    char outer[64];

    if (!dot)
        return json_object_get(object, path);
    snprintf(outer, sizeof(outer), "%.*s", (int)(dot - path), path);
    return report_field(json_object_get(object, outer), dot + 1);
}

double report_number(const json_t *object, const char *path)
{
    const json_t *value = report_field(object, path);

    return json_is_true(value) ? 1 : json_number_value(value);
}

const char *report_string(const json_t *object, const char *path)
{
    const char *text = json_string_value(report_field(object, path));

    return text ? text : "";
}
