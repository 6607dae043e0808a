#include "access/plan/partial_pages.h"

#include <float.h>

double partial_pages_in(double extents, double span)
{
    return cost_min(span / PLAN_PAGE_BYTES + 1, 2 * extents);
}

double partial_pages_fetch_ns(const struct costs *costs, double extents, double partial_pages)
{
    return partial_pages * costs->partial_page_ns /
           cost_min(extents, cost_max(costs->device_depth, 1));
}

double partial_pages_prefetch_ns(const struct costs *costs, double span)
{
    return 2 * costs->device_call_ns * (span / LARGEST_WINDOW_BYTES + 1) +
           span * (costs->device_byte_ns + costs->byte_ns[DIRECTION_READ]);
}

double partial_pages_store_ns(const struct costs *costs, double extents, double bytes, double span)
{
    double pages = cost_min(span / PLAN_PAGE_BYTES, bytes / PLAN_PAGE_BYTES + extents);

    return costs->fault_ns > 0 ? pages * costs->fault_ns + extents * COST_EXTENT_NS : DBL_MAX;
}

/* The server reads a page for each end. */
double partial_pages_direct_ns(const struct costs *costs, double extents, double bytes)
{
    return costs->device_call_ns * (1 + 2 * extents / costs->device_depth) +
           bytes * costs->device_byte_ns;
}

bool plan_prefetches(const struct costs *costs, const struct pattern *pattern)
{
    double extents = (double)pattern->extents, span = (double)pattern_span(pattern);

    return partial_pages_prefetch_ns(costs, span) <
           partial_pages_fetch_ns(costs, extents, partial_pages_in(extents, span));
}

double plan_exact_write_ns(const struct costs *costs, double extents, double bytes, double span)
{
    double calls_ns = costs_time_ns(costs, DIRECTION_WRITE, extents, bytes);

    if (costs->partial_page_ns == 0)
        return calls_ns;
    return cost_min(calls_ns +
                        partial_pages_fetch_ns(costs, extents, partial_pages_in(extents, span)),
                    partial_pages_prefetch_ns(costs, span) +
                        cost_min(calls_ns, partial_pages_store_ns(costs, extents, bytes, span)));
}
