/* Likenesses of the workloads in FleetIO (Sun et al., ASPLOS 2025, section 4), whose traces are not
 * public. The shapes follow how each application works. The intensities are set so that, alone on 8
 * channels, the batch jobs move the paper's 172 to 277 MB/s and vdi and ycsb have about its P99. */
#include "pool/sim/workload.h"

/* clang-format off */
const struct preset presets[] = {
    { "terasort", "a sort that reads its input, spills runs and merges them", {
        .closed_loop = true, .depth = 4, .least_blocks = 64, .most_blocks = 256, .doubling = 0.3,
        .jitter = 0.25, .phases = {
            /* seconds, load, reads, sequential */
            { 3.0, 2.00, 0.55, 0.9 },   /* map: read, and spill */
            { 4.0, 0.10, 0.50, 0.5 },   /* sort in memory */
            { 3.0, 2.00, 0.35, 0.7 },   /* merge, and write the output */
            { 2.0, 0.05, 0.50, 0.5 },   /* between tasks */
        } } },
    { "mlprep", "images read, transformed and written as training shards", {
        .closed_loop = true, .depth = 4, .least_blocks = 32, .most_blocks = 128, .doubling = 0.4,
        .jitter = 0.25, .phases = {
            { 2.5, 2.00, 0.80, 0.3 },   /* load a batch of files */
            { 7.0, 0.10, 0.70, 0.3 },   /* decode and augment */
            { 1.5, 2.00, 0.10, 0.9 },   /* write the shards */
        } } },
    { "pagerank", "an out-of-core graph engine that sweeps its shards", {
        .closed_loop = true, .depth = 4, .least_blocks = 64, .most_blocks = 256, .doubling = 0.5,
        .jitter = 0.15, .phases = {
            { 2.0, 2.00, 0.90, 0.8 },   /* load a shard and its windows */
            { 3.5, 0.08, 0.90, 0.5 },   /* update the ranks */
            { 1.5, 2.00, 0.20, 0.8 },   /* write the edges back */
        } } },
    { "vdi", "virtual desktops: bursts of mixed sizes, with many writes", {
        .least_blocks = 1, .most_blocks = 16, .doubling = 0.4, .skew = 0.6,
        .jitter = 0.8, .phases = {
            { 3.0, 0.010, 0.60, 0.2 },  /* people read and type */
            { 0.5, 0.080, 0.85, 0.4 },  /* an application starts */
            { 2.0, 0.020, 0.70, 0.2 },
            { 0.3, 0.030, 0.40, 0.4 },  /* caches are written back */
        } } },
    { "ycsb", "YCSB-B on a key-value store: 95% reads of Zipfian keys, never idle", {
        .least_blocks = 1, .most_blocks = 4, .doubling = 0.3, .skew = 0.99,
        .phases = { { 1.0, 0.05, 0.95, 0 } } } },
    { "search", "a web index: reads of posting lists, as queries swell and ebb", {
        .least_blocks = 2, .most_blocks = 16, .doubling = 0.45, .skew = 0.5,
        .jitter = 0.5, .phases = {
            { 4.0, 0.05, 0.999, 0.05 },
            { 2.0, 0.10, 0.999, 0.05 },
        } } },
    { "tpce", "a brokerage's database: random page reads, and checkpoints", {
        .least_blocks = 2, .most_blocks = 8, .doubling = 0.05, .skew = 0.3,
        .jitter = 0.2, .phases = {
            { 9.0, 0.06, 0.93, 0.02 },
            { 1.0, 0.08, 0.65, 0.10 },  /* a checkpoint */
        } } },
    { 0 },
};
/* clang-format on */
