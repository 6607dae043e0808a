#include "tune/policy/contrast.h"

#include <math.h>

#include "common/units.h"

/* In a window that is short against the latency, the mean in flight says little. */
static bool is_always_full(const struct traffic *t)
{
    return t->kind == DEVICE_OSC && t->full_slot_probes == t->probes && t->slots > 0 &&
           traffic_latency(t) > 0 &&
           (traffic_latency(t) > t->seconds ||
            fabs(traffic_mean_in_flight(t) / (double)t->slots - 1) < 0.5);
}

/* With every slot taken, Little's law gives the rate without the error of counting whole RPCs. */
double contrast_gain(const struct traffic *after, const struct traffic *before)
{
    double ratio = traffic_rate(after) / fmax(traffic_rate(before), 1);

    if (is_always_full(after) && is_always_full(before))
        ratio *= ((double)after->slots / traffic_mean_in_flight(after)) /
                 ((double)before->slots / traffic_mean_in_flight(before));
    return ratio - 1;
}

double contrast_doubt(const struct traffic *a, const struct traffic *b)
{
    return 1 / fmax((double)min64(traffic_rpcs(a) + a->metadata_rpcs,
                                  traffic_rpcs(b) + b->metadata_rpcs),
                    1);
}

double contrast_latency(const struct traffic *after, const struct traffic *before)
{
    return traffic_latency(after) / fmax(traffic_latency(before), 1e-6);
}

static double read_share(const struct traffic *t)
{
    return (double)t->bytes[WAY_READ] / fmax((double)(t->bytes[WAY_READ] + t->bytes[WAY_WRITE]), 1);
}

static double spread(double a, double b)
{
    return a > 0 && b > 0 ? fmax(a / b, b / a) : 1;
}

static double request_bytes(const struct traffic *t)
{
    return (double)t->calls.bytes[WAY_READ] / fmax((double)t->calls.transfers[WAY_READ], 1);
}

/* RPCs change their size with their limit, and up to 4 times with the slots that they merge in. */
bool contrast_is_other_phase(const struct traffic *a, const struct traffic *b)
{
    double explained = fmax(4, spread((double)a->rpc_limit_bytes, (double)b->rpc_limit_bytes));

    if (a->kind == DEVICE_MOUNT) /* whose knobs may change the RPCs at will */
        return spread(request_bytes(a), request_bytes(b)) > 4;
    return traffic_rpcs(a) > 0 && traffic_rpcs(b) > 0 &&
           (fabs(read_share(a) - read_share(b)) > 0.6 ||
            spread(traffic_rpc_bytes(a), traffic_rpc_bytes(b)) > 1.5 * explained);
}
