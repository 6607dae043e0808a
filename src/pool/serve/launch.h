/* Becoming nbdkit, and the settings that pass to our plugin on its command line.
 *
 * nbdkit would bind one socket itself, to the server's user alone. So we start it as systemd's
 * socket activation does, but with placeholders, which the plugin replaces once it has the pool. */
#ifndef WEIR_POOL_LAUNCH_H
#define WEIR_POOL_LAUNCH_H

#include <stdbool.h>

#include "common/option.h"

enum {
    /* The Unix socket's, and then TCP's; each only if it is asked for. */
    LAUNCH_FIRST_FD = 3
};

enum cache_mode {
    CACHE_NONE,
    CACHE_DEFAULT
};

extern const char *const cache_mode_names[];

struct server_settings {
    const char *pool, *policy, *model_folder;
    const char *unix_path, *address, *port, *metrics_path; /* each may be NULL */
    int cache;
    int64_t reclaim_ns;
};

extern const struct weir_option server_options[];

struct launch {
    struct server_settings server;
    int64_t threads; /* 0 to have it chosen */
    const char *tls_certificates, *tls_psk;
    bool tls_verify_peer;
};

/* Returns only if it fails. */
int launch_server(const struct launch *launch, const char *plugin, struct weir_error *err);

#endif
