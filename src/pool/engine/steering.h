/* What the engine shows to those who steer it, and what they may ask of it. */
#ifndef WEIR_POOL_STEERING_H
#define WEIR_POOL_STEERING_H

#include "pool/engine/settings.h"

/* Why a block was written. */
enum cause {
    CAUSE_TENANT,
    CAUSE_COLLECTION,
    CAUSE_HOMECOMING, /* borrowed data, moved to its volume's own channels */
    CAUSE_LEVELLING,
    CAUSE_METADATA,
    CAUSES
};

/* "tenant", "collection", "homecoming", "levelling", "metadata". */
extern const char *const cause_names[CAUSES];

/* Counts that only grow. Every field is an int64_t. */
struct tally {
    int64_t requests, reads; /* reads and writes; those of them that read */
    int64_t read_bytes, write_bytes;
    int64_t violations;           /* requests slower than the target */
    int64_t latency_ns, queue_ns; /* sums; queueing lasts until a request's first operation */
    int64_t written_blocks[CAUSES];
    int64_t borrowed_bytes, lent_bytes; /* its traffic on others' channels; theirs on its own */
    int64_t beside_bytes, beside_write_bytes; /* of the lent, on channels that it still uses */
    int64_t erases;                           /* of segments that it wrote, wherever they lie */
    int64_t borrowed_erases, lent_erases;
    int64_t cuts; /* of its loans to others, by the SLO monitor */
};

struct tally tally_since(const struct tally *now, const struct tally *before);

/* A borrower may keep 1, 2 or 4 operations in flight on a lent channel, as its priority rises;
 * a lender allows 4, 2 or 1. The lower number holds. On real drives each is 4 times as many. */
enum priority {
    PRIORITY_LOW,
    PRIORITY_MEDIUM,
    PRIORITY_HIGH,
    PRIORITY_PEER, /* for baselines: a borrower without a cap, and scheduled like an owner */
};

/* It stands until the next one. Admission drops what the volume's settings forbid. */
struct action {
    int64_t offer_bytes_per_s;   /* Make_Harvestable */
    int64_t harvest_bytes_per_s; /* Harvest */
    enum priority priority;      /* Set_Priority */
    /* It moves its data off so many of the channels that it offers, if the rest can hold it. Guests
     * then have those without cap or pace. If that is all it offers, it lends no others. */
    int vacate;
    int vacate_goal; /* it may go on to so many, so data is moved to those only if it must be */
    bool linger;     /* it moves none of that data for now */
    bool trade; /* a lane of its offer goes only to one that gives it a lane of the same size */
    /* Guests write no faster than this on each of its channels; 0 for no limit. A write holds a
     * chip far longer than a read, and so does nearly all the harm. */
    int64_t pace_bytes_per_s;
    int64_t wear_bytes_per_s;  /* the same, but it holds on vacated channels too */
    int64_t limit_bytes_per_s; /* a token bucket, beside the volume's ceiling; 0 for none */
    double credit;             /* from 0 to 1: raises its claim when offers are short */
};

/* A volume over one window. */
struct observation {
    uint32_t id;
    int home_channels; /* those that it owns, or has a fraction of */
    int lent_channels, borrowed_channels;
    int traded_channels;    /* of the borrowed */
    int vacatable_channels; /* that neither its data nor its log needs */
    int deserted_channels;  /* vacated, and none of its data is left there */
    bool may_lend, may_borrow, collecting;
    bool guarded; /* the SLO monitor has cut its loans, and still bars new ones */
    int64_t window_ns;
    struct tally tally;
    int64_t p99_ns, target_ns;
    int64_t guaranteed_bytes_per_s;
    int64_t channel_bytes_per_s; /* the mean over the pool */
    int64_t pool_bytes_per_s, segment_bytes;
    double free_share; /* of its size */
    double busy_share; /* of the window: some request of its own was under way */
    /* Of its latest requests, in this window or before: from 0 to 1, as in spread.h. */
    double address_entropy;
    struct action action;
};

#endif
