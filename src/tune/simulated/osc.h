/* How a client turns queued and cached I/O for one OST into RPCs. */
#ifndef WEIR_TUNE_SIMULATED_OSC_H
#define WEIR_TUNE_SIMULATED_OSC_H

#include "tune/client/reading.h"
#include "tune/simulated/server.h"

enum {
    SIM_PAGE_BYTES = 4096,
    SIM_FEWEST_PAGES = 16,
    SIM_MOST_PAGES = 1024
};

/* The client's own time. */
struct client_costs {
    double call_us, call_ns_per_byte, rpc_us, rpc_ns_per_byte;
};

/* Fitted to a real client by bench/calibrate.c. */
extern const struct client_costs CALIBRATED_COSTS;

struct waiter {
    /* With the bytes that were moved for it, or 0 when there may be room in the cache. */
    void (*resume)(struct waiter *waiter, int64_t bytes);
    struct waiter *next;
};

/* Fill in the first four, and call osc_start. */
struct osc {
    struct events *events;
    struct server *server;
    const struct client_costs *costs;
    struct setting setting;
    struct counters counters;
    int64_t in_flight[WAYS], queued_bytes[WAYS];
    int64_t loose_bytes;  /* cached, and not yet a whole extent */
    int64_t cached_bytes; /* loose, queued and in flight */
    int64_t direct_bytes, grant_bytes;
    struct object *objects;
    int object_count, turn;
    struct waiter *blocked, *last_blocked;
    struct extent *spare_extents;
    WEIR_ARRAY(void *) blocks;
    bool kicked;
};

void osc_start(struct osc *osc, int object_count);
void osc_release(struct osc *osc);

/* Adjacent bytes that someone waits for. */
void osc_submit(struct osc *osc, int object, enum way way, int64_t offset, int64_t bytes,
                struct waiter *waiter);

/* Dirties what there is room for, and returns that. `piece_bytes` is 0 for an append. */
int64_t osc_cache(struct osc *osc, int object, int64_t bytes, int64_t piece_bytes);

/* Until a write finishes. While anyone is blocked, all dirty data may be sent. */
void osc_block(struct osc *osc, struct waiter *waiter);

#endif
