/* Kinds of workload, by k-means over windows of requests (FleetIO, section 3.4). */
#ifndef WEIR_POOL_CLUSTERS_H
#define WEIR_POOL_CLUSTERS_H

#include <jansson.h>
#include <stdbool.h>

#include "sim/random.h"

enum {
    CLUSTERS = 3,
    TRAIT_COUNT = 4,
    TRAIT_REQUESTS = 10000 /* in a window */
};

/* Of one window. */
struct traits {
    double read_use, write_use; /* bandwidths, as shares of the guarantee */
    double address_entropy;     /* as in struct observation; the mean over the requests */
    double request_bytes;       /* the mean */
};

/* Plain data. */
struct clusters {
    double means[TRAIT_COUNT], spreads[TRAIT_COUNT]; /* that scale the traits */
    struct {
        char name[24];
        double centre[TRAIT_COUNT], radius;
        double alpha; /* the weight of violations in its agents' reward */
    } at[CLUSTERS];
};

/* Needs a window or more. Leaves the alphas at 0. The clusters are named for their centres, and
 * come in the order "bandwidth", "latency", "local latency"; a name that repeats gets a number. */
void clusters_fit(struct clusters *clusters, const struct traits *windows, int64_t count,
                  struct random_stream *stream);

/* -1 for a workload of a new kind. `distance`, if given, gets that to the nearest centre, in radii.
 */
int clusters_find(const struct clusters *clusters, const struct traits *traits, double *distance);

json_t *clusters_to_json(const struct clusters *clusters);
bool clusters_from_json(const json_t *json, struct clusters *clusters);

#endif
