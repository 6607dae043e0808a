/* What a storage system allows and what it costs: all that the planner knows of it. */
#ifndef WEIR_ACCESS_PLAN_COSTS_H
#define WEIR_ACCESS_PLAN_COSTS_H

#include "access/transfer.h"

/* Arrays of two are indexed by direction. The first three members follow the calls made. */
struct costs {
    /* An ordinary call: its latency, and the client's time for each byte. */
    double call_ns[2], byte_ns[2];
    double lock_ns; /* taking a range lock and giving it up */

    int depth[2];          /* calls that one client serves at once */
    bool reads_ahead;      /* it keeps its own calls in flight for a reader that goes in order */
    int64_t block_bytes;   /* the unit of the storage's own locks and objects */
    int64_t request_bytes; /* a larger write goes out as several, one after another; 0: no limit */
    double handover_ns;    /* a node writes a block that another node has written */
    /* Of a striped file. An object changes hands like a block, unless locks are asked for ahead. */
    double object_byte_ns; /* a server's time for each byte */
    double lockahead_ns;   /* asking for one; 0: that cannot be done */
    /* How many times faster a client writes while no other has the file open; 0 if no faster. */
    double sole_writer_gain;

    /* Below a page cache whose misses direct I/O can avoid; all 0 otherwise. */
    double device_call_ns, device_byte_ns;
    int device_depth;
    double partial_page_ns; /* a cached write of part of a page fetches the page first */
    double fault_ns;        /* a store into a mapped page that it holds; 0: it is not mapped */
    bool follows_strides;   /* read-ahead does, and so fetches no gaps */
};

/* Each text is a static string that says why a method cannot be had; NULL if it can. */
struct storage {
    struct costs costs;
    bool local;    /* all ranks share one page cache, whose work runs on their own cores */
    bool reserves; /* allocating or pre-filling a range at once makes writing it faster */
    const char *no_map, *no_rmw, *no_direct;
    const char *no_unaligned; /* direct writes of parts of pages */
};

/* The processor's share, the same on all storage: a copy, and one more extent in a layout. */
#define COST_COPY_BYTE_NS 0.045
#define COST_EXTENT_NS 2.0

/* The planner's; a machine's own may be larger. */
#define PLAN_PAGE_BYTES (4 * KIB)

/* Of a sieve or a prefetch. */
#define LARGEST_WINDOW_BYTES (4 * MIB)

/* Whether calls spend their time waiting for a server, so that threads are worth their price. */
bool costs_are_remote(const struct costs *costs, enum direction direction);

/* How many calls to keep in flight. */
int costs_depth(const struct costs *costs, enum direction direction);

/* What one call among many adds. */
double costs_call_ns(const struct costs *costs, enum direction direction);

/* Of so many calls, as many at once as the storage takes. */
double costs_time_ns(const struct costs *costs, enum direction direction, double calls,
                     double bytes);

/* Corrects the costs by a call that took `elapsed_ns`, as one of `in_flight`. They never fall far
 * below `row`, since a hit in a cache says little of the next miss. */
void costs_observe(struct costs *costs, const struct costs *row, enum direction direction,
                   int64_t bytes, int in_flight, int64_t elapsed_ns);

/* Takes the worse of each. */
void costs_merge(struct costs *into, const struct costs *other);

static inline double cost_min(double a, double b)
{
    return a < b ? a : b;
}

static inline double cost_max(double a, double b)
{
    return a > b ? a : b;
}

/* The greatest power of two that is at most `bytes`, within limits that are such powers. */
static inline int64_t power_of_two_within(double bytes, int64_t least, int64_t most)
{
    while (least < most && 2 * (double)least <= bytes)
        least *= 2;
    return least;
}

#endif
