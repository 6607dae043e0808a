/* The time of exact writes through a cache that fetches a page before it takes a part of it. */
#ifndef WEIR_ACCESS_PLAN_PARTIAL_PAGES_H
#define WEIR_ACCESS_PLAN_PARTIAL_PAGES_H

#include "access/plan/costs.h"

/* How many pages so many unaligned extents cover in part. */
double partial_pages_in(double extents, double span);

/* Fetching each by itself, with threads for several extents at once. */
double partial_pages_fetch_ns(const struct costs *costs, double extents, double partial_pages);

/* Fetching the span instead, with a request for each window's extent lock and one for its read. */
double partial_pages_prefetch_ns(const struct costs *costs, double span);

/* Storing into the fetched pages through a mapping. */
double partial_pages_store_ns(const struct costs *costs, double extents, double bytes, double span);

/* Unaligned direct writes, which leave the pages to the server. */
double partial_pages_direct_ns(const struct costs *costs, double extents, double bytes);

/* Whether a write's pages are better fetched by one read than each by itself. */
bool plan_prefetches(const struct costs *costs, const struct pattern *pattern);

/* The least time of writing so many extents within a span, and no other byte; on any storage. */
double plan_exact_write_ns(const struct costs *costs, double extents, double bytes, double span);

#endif
