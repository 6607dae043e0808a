/* What a device did over one interval or several, and the metrics that follow from it. */
#ifndef WEIR_TUNE_CLIENT_TRAFFIC_H
#define WEIR_TUNE_CLIENT_TRAFFIC_H

#include "tune/client/reading.h"

/* The applications', on one mount. */
struct calls {
    int64_t bytes[WAYS], transfers[WAYS], opens, getattrs, metadata, misses;
};

/* An MDC's RPCs count as one byte each, and those that modify as writes. A mount's RPCs are the
 * reads of its OSCs. */
struct traffic {
    double seconds;
    enum device_kind kind;
    int64_t bytes[WAYS], rpcs[WAYS], rpc_us[WAYS];
    struct calls calls;
    int64_t read_ahead_bytes, metadata_rpcs, metadata_us, fastest_metadata_us; /* of a mount */
    int64_t probes, full_slot_probes, full_cache_probes, full_modify_probes;
    int64_t most_in_flight;
    /* At its end. An OSC keeps one RPC more in flight than max_rpcs_in_flight says. */
    int64_t slots, rpc_limit_bytes;
    int64_t fastest_us[WAYS]; /* of any RPC since the mount */
    int64_t in_flight, pending_bytes[WAYS], dirty_bytes, dirty_limit_bytes;
};

/* False if the interval means nothing, because a counter was cleared or the OSC reconnected. */
bool traffic_between(enum device_kind kind, const struct reading *start, const struct reading *end,
                     double seconds, int64_t page_bytes, struct traffic *traffic);

/* `later` follows `sum` in time. */
void traffic_append(struct traffic *sum, const struct traffic *later);

/* Adds what an OSC or an MDC did to its mount's traffic in the same interval. */
void traffic_add_to_mount(struct traffic *mount, const struct traffic *part);

/* A mount's metadata RPCs, in place of its reads. */
struct traffic traffic_of_metadata(const struct traffic *mount);

/* The direction that moved more bytes. */
enum way traffic_way(const struct traffic *traffic);

/* Of both directions; 0 without RPCs. */
int64_t traffic_rpcs(const struct traffic *traffic);
double traffic_rate(const struct traffic *traffic);
double traffic_latency(const struct traffic *traffic);
double traffic_rpc_bytes(const struct traffic *traffic);
double traffic_mean_in_flight(const struct traffic *traffic);

/* Whether the limit on RPCs in flight held it back. */
bool traffic_fills_slots(const struct traffic *traffic);

#endif
