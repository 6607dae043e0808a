/* An experiment's periods, and what a client did on one file system in one of them.
 *
 * Periods are counted on the wall clock and come in pairs, of which a coin picks the one that is
 * tuned. All clients toss the same coins: they share servers, so an untuned client beside tuned
 * ones would be no control. */
#ifndef WEIR_TUNE_PERIOD_H
#define WEIR_TUNE_PERIOD_H

#include "tune/client/traffic.h"

/* Told apart by the applications' calls, which no knob changes. */
enum work_kind {
    WORK_SMALL_READS,
    WORK_LARGE_READS,
    WORK_SMALL_WRITES,
    WORK_LARGE_WRITES,
    WORK_METADATA,
    WORK_KINDS
};

extern const char *const work_kind_names[WORK_KINDS];

/* Over the intervals that had such work. The amount is in bytes, or in metadata calls. */
struct work {
    double seconds;
    int64_t amount, rpcs, rpc_us;
};

struct period {
    int64_t number, length_ns;
    bool tuned;
    struct work work[WORK_KINDS];
    int64_t asked_bytes[WORK_KINDS]; /* by the applications' reads */
};

bool period_is_tuned(int64_t number);
/* At its end. What was read ahead in vain is no work, and neither is what the cache had. */
void period_settle(struct period *period);
bool period_has_work(const struct period *period);
void work_add(struct work *sum, const struct work *more);

/* What the devices of one mount did in one interval. Start from { 0 }. */
struct mount_interval {
    double seconds;
    struct work transfers[WAYS], metadata;
    bool transfers_pending, metadata_pending; /* RPCs are in flight at its end */
    bool has_calls;
    struct calls calls;
};

void mount_interval_add(struct mount_interval *interval, const struct traffic *device);

/* The kinds last seen, for intervals in which only the cache or a slow RPC is at work. */
struct work_history {
    int64_t request_bytes[WAYS];
    enum way way;
};

void period_add(struct period *period, struct work_history *history,
                const struct mount_interval *interval);

#endif
