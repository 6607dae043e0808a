/* What one probe of a device finds, and the formats of the files that it comes from. */
#ifndef WEIR_TUNE_CLIENT_READING_H
#define WEIR_TUNE_CLIENT_READING_H

#include "tune/client/node.h"

enum way {
    WAY_READ,
    WAY_WRITE,
    WAYS
};

extern const char *const way_names[WAYS];

enum {
    UNKNOWN = -1
};

/* A value for each knob; those that the device lacks are UNKNOWN. */
struct setting {
    int64_t of[KNOBS];
};

/* They only grow, until someone clears them. A mount's are the applications' calls. An MDC has
 * all its RPCs under WAY_READ. */
struct counters {
    int64_t bytes[WAYS], rpcs[WAYS], rpc_us[WAYS];
    int64_t fastest_us[WAYS], largest_bytes; /* of any one RPC */
    int64_t start_seconds;
    int64_t upkeep_rpcs, upkeep_us;          /* of an MDC's, those that no application waits for */
    int64_t data_rpcs;                       /* of an MDC, for Data-on-MDT */
    int64_t opens, getattrs, metadata_calls; /* of a mount */
};

/* What a missing file would have told is UNKNOWN. */
struct reading {
    struct counters counters;
    struct setting setting;
    int64_t in_flight[WAYS], pending_pages[WAYS], dirty_bytes, grant_bytes;
    int64_t max_rpc_bytes, block_bytes, generation, active;
    int64_t rpc_limit_kib[WAYS]; /* where a release sets them apart */
    int64_t largest_pages;       /* of any one RPC, rounded up to a power of two */
    int64_t read_ahead_pages;    /* that a mount's readers found fetched */
    int64_t read_ahead_misses;
    int64_t modify_in_flight, modify_rpcs, server_modify_limit; /* of an MDC */
    char state[16];
};

struct reading reading_unknown(void);

/* Raising an MDC's max_rpcs_in_flight can crash the client while reads of Data-on-MDT are queued:
 * from 2.15 to at least 2.17, obd_set_max_rpcs_in_flight() takes them for threads that wait. */
static inline bool reading_shows_data_on_mdt(const struct reading *mdc)
{
    return mdc->counters.data_rpcs > 0 || mdc->pending_pages[WAY_READ] > 0;
}

/* Returns 0, or -EINVAL if the text is not such a file. */
int reading_parse(struct reading *reading, enum device_kind kind, enum node_file file,
                  const char *text);

#endif
