#include "harness/setups.h"

#include <stdlib.h>

#define INDEPENDENT " romio_cb_read=disable romio_cb_write=disable"
#define AGGREGATED " romio_cb_read=enable romio_cb_write=enable"

/* The small buffers have odd sizes, so that their edges fall inside pieces. */
const struct method methods[METHOD_COUNT] = {
    [METHOD_AUTO] = { "auto", .hints = "" },
    [METHOD_PLAIN] = { "plain", "weir_method=plain" INDEPENDENT, .call_per_piece = true },
    [METHOD_SIEVE] = { "sieve", .hints = "weir_method=sieve" INDEPENDENT },
    [METHOD_SIEVE_SMALL] = { "sieve-small",
                             "weir_method=sieve ind_rd_buffer_size=1001 "
                             "ind_wr_buffer_size=777" INDEPENDENT,
                             .small_buffers = true },
    [METHOD_MAP] = { "map", .hints = "weir_method=map" INDEPENDENT },
    [METHOD_DIRECT] = { "direct", "weir_method=direct" INDEPENDENT, .call_per_piece = true },
    [METHOD_AGGREGATE] = { "aggregate", AGGREGATED, .aggregates = true },
    [METHOD_AGGREGATE_SMALL] = { "aggregate-small",
                                 "cb_buffer_size=20001 cb_nodes=3 cb_config_list=*:*" AGGREGATED,
                                 .aggregates = true, .small_buffers = true },
};

const struct site sites[SITE_COUNT] = {
    [SITE_LOCAL] = { "local", "", .has_locks = true },
    [SITE_LOCAL_UNLOCKED] = { "local-unlocked", "weir_locks=none", .has_locks = false },
    [SITE_CLUSTER] = { "cluster", "weir_fs=network weir_ranks_per_node=2", .has_locks = true },
    [SITE_CLUSTER_UNLOCKED] = { "cluster-unlocked",
                                "weir_fs=network weir_ranks_per_node=1 weir_locks=none",
                                .has_locks = false },
};

int affordable(int count, int slow_count)
{
    return getenv("TEST_SLOW_CALLS") ? slow_count : count;
}
