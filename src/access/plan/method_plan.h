/* The plan for one rank's transfer: the method with the least predicted time, its window and how
 * many calls it keeps in flight. Pure functions: no system call, no MPI and no state. */
#ifndef WEIR_ACCESS_PLAN_METHOD_PLAN_H
#define WEIR_ACCESS_PLAN_METHOD_PLAN_H

#include "access/plan/costs.h"

/* No plan needs more buffer than this, for all its calls in flight. */
#define PLAN_BUFFER_BYTES (8 * MIB)

/* Behind read-ahead a call is cheap, and a window can stay in the processor's cache. */
#define READ_AHEAD_WINDOW_BYTES (1 * MIB)

enum residency {
    RESIDENCY_UNKNOWN,
    RESIDENCY_CACHED,
    RESIDENCY_COLD
};

/* What the user asked for, in one direction. */
struct method_hints {
    enum weir_method method;
    bool no_sieving;
    int64_t window_limit_bytes; /* 0: none */
};

struct circumstances {
    enum direction direction;
    struct method_hints hints;
    int ranks;  /* that have the file open together */
    bool tiled; /* and they are writing the gaps */
    enum residency residency;
};

struct method_plan {
    enum weir_method method;
    const char *why;
    int64_t gap_bytes;    /* a wider gap parts two clusters */
    int64_t window_bytes; /* no call crosses a multiple of this */
    int64_t batch_bytes;  /* of the transfer, under one lock */
    int depth;
    bool prefills;
    bool prefetches;     /* a write fetches each window into the cache first */
    bool unaligned;      /* a direct write of the exact bytes */
    bool asks_residency; /* the answer may change the method, and is worth its price */

    double predicted_ns;
    double serial_ns; /* the part that the ranks of a node cannot do side by side */
    double exact_ns;  /* of plain calls, which can always take over */
};

/* The gap beyond which two extents are better served apart. */
int64_t plan_cluster_gap(const struct storage *storage, enum direction direction);

/* How many bytes at the start of a selection get one plan. Where the file may be mapped, a dense
 * cluster gets its own. Elsewhere all do, since sieving judges each cluster as it comes to it. */
int64_t plan_stretch(const struct storage *storage, enum direction direction,
                     const struct selection *in_file);

/* The selection is not empty. */
struct method_plan plan_method(const struct storage *storage, const struct circumstances *how,
                               const struct selection *in_file);

/* Whether a cluster is better moved whole than with a call for each extent. */
bool plan_sieves(const struct costs *costs, enum direction direction,
                 const struct pattern *cluster);

/* Of moving so many spans whole: a read, and for a write the read-modify-write. */
double plan_sieving_ns(const struct costs *costs, enum direction direction, double spans,
                       double bytes);

/* Whether the pattern, with its like from other writers, is likely to leave no page untouched. */
bool pattern_fills_pages(const struct pattern *pattern);

/* Whether so many extents lie so close that a page fault serves more than a call would. */
bool pattern_is_fine(const struct pattern *pattern);

#endif
