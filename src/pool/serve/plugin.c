/* The nbdkit plugin: an export for each volume and snapshot. See nbdkit-plugin(3). Only launch.c
 * starts it. */
#define NBDKIT_API_VERSION 2
#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL
#include <nbdkit-plugin.h>

#include <inttypes.h>
#include <math.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/units.h"
#include "pool/serve/access.h"
#include "pool/serve/quota.h"
#include "pool/serve/server.h"

enum {
    LARGEST_REQUEST_BYTES = 64 * MIB, /* nbdkit's own limit */
    MOST_EXTENTS = 4096,              /* in one reply; the client asks again for the rest */
};

struct connection {
    struct peer peer;
    struct disk *disk;
    struct volume_settings volume; /* as it was at the handshake, */
    int64_t size_bytes;            /* which fixes the size */
    bool writable;
    atomic_int_least64_t admitted_epoch;
};

/* nbdkit passes no context to its callbacks. */
static struct server_settings settings;
static struct server *server;

/* --- The server's life --- */

static int plugin_config(const char *key, const char *value)
{
    const struct weir_option *option = weir_options_find(server_options, key);
    struct weir_error err;

    if (!option)
        weir_warn("the plugin has no setting '%s'", key);
    else if (weir_option_parse(option, value, &settings, &err) < 0)
        weir_warn("%s", err.text);
    else
        return 0;
    return -1;
}

static int plugin_config_complete(void)
{
    if (settings.pool && settings.policy)
        return 0;
    weir_warn("start this plugin with 'weir pool serve'");
    return -1;
}

static void on_signal(int number)
{
    (void)number;
    server_stop(server); /* NOLINT(bugprone-signal-handler): it only posts a semaphore */
}

/* nbdkit has set its own handlers by now, and we replace them. */
static int plugin_after_fork(void)
{
    static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
    struct weir_error err;

    if (server_open(&settings, &server, &err) < 0) {
        weir_warn("%s", err.text);
        _exit(EXIT_FAILURE); /* as server_stop does; p11-kit's destructor hangs under ASan */
    }
    for (int i = 0; i < WEIR_COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
    return 0;
}

/* Reached only after a signal that came during recovery. */
static void plugin_cleanup(void)
{
    server_stop(server);
    for (;;)
        pause();
}

/* --- The handshake --- */

static struct peer identify_peer(void)
{
    struct sockaddr_storage address = { 0 };
    socklen_t size = sizeof(address);
    bool local =
        nbdkit_peer_name((struct sockaddr *)&address, &size) == 0 && address.ss_family == AF_UNIX;

    return (struct peer){ .uid = local ? nbdkit_peer_uid() : -1 };
}

static int plugin_preconnect(int read_only)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_storage room;
    } address = { 0 };
    socklen_t size = sizeof(address);
    uint64_t host[2] = { 0 };

    (void)read_only;
    if (nbdkit_peer_name(&address.any, &size) == 0 && address.any.sa_family == AF_UNIX)
        return quota_admit(nbdkit_peer_uid()) ? 0 : -1;
    /* An IPv6 host may pick any address of its /64. */
    if (address.any.sa_family == AF_INET6)
        memcpy(host, &address.v6.sin6_addr,
               IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr) ? sizeof(host) : sizeof(host[0]));
    else
        host[0] = address.v4.sin_addr.s_addr;
    return quota_admit(-1 - (int64_t)(weir_mix(weir_mix(host[0]) ^ host[1]) >> 1)) ? 0 : -1;
}

/* Calls `visit` for each volume that the peer may open without a token. */
static int list_volumes(int (*visit)(void *context, const struct volume_status *volume),
                        void *context)
{
    struct peer peer = identify_peer();
    struct live_status *status = live_status(server_enter(server));
    int rc = 0;

    server_leave(server);
    for (int i = 0; i < status->volume_count && rc == 0; i++)
        if (!access_refusal(&peer, &status->volumes[i].settings))
            rc = visit(context, &status->volumes[i]);
    free(status);
    return rc;
}

static int add_exports(void *exports, const struct volume_status *volume)
{
    int rc =
        isnan(volume->cloned_share) ? nbdkit_add_export(exports, volume->settings.name, NULL) : 0;

    for (int i = 0; i < volume->snapshot_count && rc == 0; i++) {
        char name[EXPORT_NAME_BYTES];

        snprintf(name, sizeof(name), "%s%c%s", volume->settings.name, SNAPSHOT_SEPARATOR,
                 volume->snapshots[i].snapshot.name);
        rc = nbdkit_add_export(exports, name, NULL);
    }
    return rc;
}

static int plugin_list_exports(int read_only, int is_tls, struct nbdkit_exports *exports)
{
    (void)read_only, (void)is_tls;
    return list_volumes(add_exports, exports);
}

static int keep_only_name(void *context, const struct volume_status *volume)
{
    char *kept = context;

    if (*kept)
        return -1;
    strcpy(kept, volume->settings.name);
    return 0;
}

static const char *plugin_default_export(int read_only, int is_tls)
{
    char name[VOLUME_NAME_BYTES] = "";

    (void)read_only, (void)is_tls;
    return list_volumes(keep_only_name, name) == 0 ? nbdkit_strdup_intern(name) : "";
}

/* A name is logged only once it is known to be a volume's, since it might be a mistyped token. */
static void refuse(const struct connection *c, const char *reason)
{
    char who[32] = "a TCP client";

    if (!quota_may_log())
        return;
    if (c->peer.uid >= 0)
        snprintf(who, sizeof(who), "uid %" PRId64, c->peer.uid);
    if (c->volume.name[0])
        weir_warn("refused volume '%s' to %s: %s", c->volume.name, who, reason);
    else
        weir_warn("refused %s: %s", who, reason);
}

/* The check follows the attachment, so that the name cannot come to mean another volume. */
static bool attach(struct connection *c, struct live *live, const char *export)
{
    char name[EXPORT_NAME_BYTES];
    struct volume_status status;

    c->admitted_epoch = server_epoch(server);
    int rc = access_read_export(export, name, &c->peer) ? disk_attach(live, name, &c->disk, NULL)
                                                        : -ENOENT;
    const char *reason = !*export        ? "it must name a volume"
                         : rc == -EBUSY  ? "that volume is still being cloned"
                         : rc == -EINVAL ? "the older snapshot must come first"
                                         : "there is no volume or snapshot of that name";

    if (rc == 0) {
        disk_status(c->disk, &status);
        c->volume = status.settings;
        c->size_bytes = disk_size_bytes(c->disk);
        /* A lost volume gives EIO. Clients would report a read-only one as "Permission denied". */
        c->writable = status.health != VOLUME_READ_ONLY && !disk_is_view(c->disk);
        if (!(reason = access_refusal(&c->peer, &c->volume)))
            return true;
        disk_detach(c->disk);
    }
    refuse(c, reason);
    return false;
}

static void *plugin_open(int read_only)
{
    const char *export = nbdkit_export_name();

    (void)read_only;
    if (!export)
        return NULL;
    struct connection *c = weir_new(struct connection, 1);

    c->peer = identify_peer();
    c->peer.encrypted = nbdkit_is_tls() == 1;
    bool attached = attach(c, server_enter(server), export);

    server_leave(server);
    if (attached)
        return c;
    free(c);
    return NULL;
}

static void plugin_close(void *handle)
{
    struct connection *c = handle;

    server_enter(server);
    disk_detach(c->disk);
    server_leave(server);
    free(c);
}

static int64_t plugin_get_size(void *handle)
{
    return ((struct connection *)handle)->size_bytes;
}

static int plugin_can_write(void *handle)
{
    return ((struct connection *)handle)->writable;
}

static int plugin_can(void *handle)
{
    (void)handle;
    return 1;
}

static int plugin_block_size(void *handle, uint32_t *least, uint32_t *preferred, uint32_t *most)
{
    (void)handle;
    *least = 1;
    *preferred = BLOCK_BYTES;
    *most = LARGEST_REQUEST_BYTES;
    return 0;
}

/* --- Requests. nbdkit checks their bounds, and turns FUA into a flush. --- */

/* Pairs with `end`, even if it fails. A new owner or token shuts open connections out too. */
static int begin(struct connection *c)
{
    int64_t epoch = server_epoch(server);
    struct volume_status status;

    server_enter(server);
    if (c->admitted_epoch == epoch)
        return 0;
    disk_status(c->disk, &status);
    if (access_refusal(&c->peer, &status.settings))
        return -EPERM;
    c->admitted_epoch = epoch;
    return 0;
}

/* Failures are not logged, or any tenant could flood the log. The pool tells of their causes. */
static int end(int rc)
{
    server_leave(server);
    if (rc < 0)
        nbdkit_set_error(-rc);
    return rc < 0 ? -1 : 0;
}

static int plugin_pread(void *handle, void *bytes, uint32_t size, uint64_t offset, uint32_t flags)
{
    struct connection *c = handle;
    int rc = begin(c);

    (void)flags;
    return end(rc < 0 ? rc : disk_read(c->disk, bytes, size, (int64_t)offset));
}

static int plugin_pwrite(void *handle, const void *bytes, uint32_t size, uint64_t offset,
                         uint32_t flags)
{
    struct connection *c = handle;
    int rc = begin(c);

    (void)flags;
    return end(rc < 0 ? rc : disk_write(c->disk, bytes, size, (int64_t)offset));
}

/* Serves trim too. It is always fast, and a hole is as good as an allocation, because a pool is
 * never overcommitted. */
static int plugin_zero(void *handle, uint32_t size, uint64_t offset, uint32_t flags)
{
    struct connection *c = handle;
    int rc = begin(c);

    (void)flags;
    return end(rc < 0 ? rc : disk_zero(c->disk, size, (int64_t)offset));
}

static int plugin_flush(void *handle, uint32_t flags)
{
    struct connection *c = handle;
    int rc = begin(c);

    (void)flags;
    return end(rc < 0 ? rc : disk_flush(c->disk));
}

struct run {
    int64_t end;
    bool is_changed;
};

/* As in an image with a backing file: what has not changed is a hole, which is no promise of zeros.
 * What has changed is no hole, even if it is zeros now. */
static int64_t next_extent(struct disk *disk, int64_t size, int64_t offset, struct run *run,
                           uint32_t *type)
{
    int64_t length = run->end - offset;

    if (length <= 0 && (length = disk_changes(disk, size, offset, &run->is_changed)) < 0)
        return length;
    bool holds_data = run->is_changed;

    run->end = offset + length;
    if (disk_is_view(disk))
        length = disk_extent(disk, length, offset, &holds_data);
    *type = (run->is_changed ? 0 : NBDKIT_EXTENT_HOLE) | (holds_data ? 0 : NBDKIT_EXTENT_ZERO);
    return length;
}

static int plugin_extents(void *handle, uint32_t size, uint64_t offset, uint32_t flags,
                          struct nbdkit_extents *extents)
{
    struct connection *c = handle;
    struct run run = { 0 };
    int64_t at = (int64_t)offset, stop = at + size;
    int rc = begin(c), room = flags & NBDKIT_FLAG_REQ_ONE ? 1 : MOST_EXTENTS;

    while (rc == 0 && at < stop && room-- > 0) {
        uint32_t type;
        int64_t length = next_extent(c->disk, stop - at, at, &run, &type);

        if (length < 0)
            rc = (int)length;
        else if (nbdkit_add_extent(extents, at, length, type) < 0)
            rc = -errno;
        at += length;
    }
    return end(rc);
}

static struct nbdkit_plugin plugin = {
    .name = "weir",
    .longname = "Weir's flash pool",
    .config = plugin_config,
    .config_complete = plugin_config_complete,
    .after_fork = plugin_after_fork,
    .cleanup = plugin_cleanup,
    .preconnect = plugin_preconnect,
    .list_exports = plugin_list_exports,
    .default_export = plugin_default_export,
    .open = plugin_open,
    .close = plugin_close,
    .get_size = plugin_get_size,
    .block_size = plugin_block_size,
    .can_write = plugin_can_write,
    .can_multi_conn = plugin_can,
    .can_fast_zero = plugin_can,
    .pread = plugin_pread,
    .pwrite = plugin_pwrite,
    .zero = plugin_zero,
    .trim = plugin_zero,
    .flush = plugin_flush,
    .extents = plugin_extents,
};

NBDKIT_REGISTER_PLUGIN(plugin)
