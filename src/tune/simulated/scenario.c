/* Sizes are such that the best setting takes one to three minutes. */
#include "tune/simulated/scenario.h"

#include "common/units.h"

/* clang-format off */
#define ARRAY(share) { 8000, 200, 50, 500, .jitter = 0.3, .load = (share) }
#define SINGLE_DISK { 1000, 4000, 500, 400, .jitter = 0.3 }
#define SEEKING_DISK { 1000, 100, 0, 200, .seek_us = 8000, .jitter = 0.3 }
#define FAR_AWAY { 150000, 200, 50, 500, .jitter = 0.3 }

/* Each rank moves its slab of one particle property to or from a shared file. */
#define PARTICLES(way, slab) { way, .direct = true, .request_bytes = (slab), .threads = 32, .shared = true }
/* Loaders pick records from their own shards; or short token sequences from one indexed file. */
#define RECORDS { WAY_READ, .random = true, .request_bytes = 32 * KIB, .threads = 128 }
#define TOKENS { WAY_READ, .random = true, .request_bytes = 4 * KIB, .threads = 32, .shared = true }
#define STREAM(way, ranks) { way, .request_bytes = 4 * MIB, .threads = (ranks), .shared = (ranks) == 1 }
#define PER_RANK { WAY_WRITE, .direct = true, .request_bytes = MIB, .threads = 32 }

#define AT_LOAD(percent) \
    { "bert-input-" #percent, "128 loaders of 1 node read records at random; OSTs " #percent "% busy", \
      ARRAY((percent) / 100.0), 2, 2, USUAL_DEFAULTS, \
      .jobs = { { 1, 1, .phases = { { RECORDS, .bytes = 14 * GIB * (100 - (percent)) / 100, .think_us = 1000 } } } } }, \
    { "bert-checkpoint-" #percent, "1 rank writes a checkpoint 4 times; OSTs " #percent "% busy", \
      ARRAY((percent) / 100.0), 2, 2, USUAL_DEFAULTS, \
      .jobs = { { 1, 4, .phases = { { STREAM(WAY_WRITE, 1), .bytes = 8 * GIB, .pause_seconds = 10 } } } } }, \
    { "megatron-input-" #percent, "4 nodes read tokens from one file; OSTs " #percent "% busy", \
      ARRAY((percent) / 100.0), 2, 2, USUAL_DEFAULTS, \
      .jobs = { { 4, 1, .phases = { { TOKENS, .bytes = 600 * MIB * (100 - (percent)) / 100, .think_us = 1000 } } } } }, \
    { "megatron-checkpoint-" #percent, "16 nodes of 8 ranks checkpoint 3 times; OSTs " #percent "% busy", \
      ARRAY((percent) / 100.0), 2, 2, USUAL_DEFAULTS, \
      .jobs = { { 16, 3, .phases = { { STREAM(WAY_WRITE, 8), .bytes = 2 * GIB, .pause_seconds = 10 } } } } }

const struct scenario scenarios[] = {
    { "vpic-io", "2 nodes of 32 ranks write 3 time steps", ARRAY(0), 4, 4, USUAL_DEFAULTS,
      .jobs = { { 2, 3, .phases = { { PARTICLES(WAY_WRITE, 32 * MIB), .bytes = 24 * GIB, .pause_seconds = 10 } } } } },
    { "bdcats-io", "2 nodes of 32 ranks read 3 time steps", ARRAY(0), 4, 4, USUAL_DEFAULTS,
      .jobs = { { 2, 3, .phases = { { PARTICLES(WAY_READ, 32 * MIB), .bytes = 24 * GIB, .pause_seconds = 10 } } } } },
    { "vpic-io-64", "64 nodes write 3 time steps", ARRAY(0), 2, 2, USUAL_DEFAULTS,
      .jobs = { { 64, 3, .phases = { { PARTICLES(WAY_WRITE, 16 * MIB), .bytes = 512 * MIB, .pause_seconds = 10 } } } } },
    { "bdcats-io-64", "64 nodes read 3 time steps", ARRAY(0), 2, 2, USUAL_DEFAULTS,
      .jobs = { { 64, 3, .phases = { { PARTICLES(WAY_READ, 16 * MIB), .bytes = 512 * MIB, .pause_seconds = 10 } } } } },
    AT_LOAD(0), AT_LOAD(30), AT_LOAD(60),
    { "phases", "1 node reads records, then 64 write a file for each rank; twice", ARRAY(0), 2, 2, USUAL_DEFAULTS,
      .jobs = { { 64, 2, .phases = { { RECORDS, .bytes = 7 * GIB, .think_us = 1000, .clients = 1, .pause_seconds = 2 },
                                     { PER_RANK, .bytes = 512 * MIB, .pause_seconds = 2 } } } } },
    { "phases-3", "1 node reads records, 128 read particles, 4 read tokens", ARRAY(0), 2, 2, USUAL_DEFAULTS,
      .jobs = { { 128, 1, .phases = { { RECORDS, .bytes = 10 * GIB, .think_us = 1000, .clients = 1 },
                                      { PARTICLES(WAY_READ, 16 * MIB), .bytes = 512 * MIB },
                                      { TOKENS, .bytes = 200 * MIB, .think_us = 1000, .clients = 4 } } } } },
    { "mixed", "a loader, a particle writer and 16 checkpointing nodes share the OSTs", ARRAY(0), 2, 2, USUAL_DEFAULTS,
      .jobs = { { 1, 1, .phases = { { RECORDS, .bytes = 4 * GIB, .think_us = 1000 } } },
                { 2, 2, .phases = { { PARTICLES(WAY_WRITE, 32 * MIB), .bytes = 8 * GIB, .pause_seconds = 25 } } },
                { 16, 2, .phases = { { STREAM(WAY_WRITE, 8), .bytes = GIB, .pause_seconds = 40 } } } } },
    { "far-read", "a stream from 150 ms away, with Lustre 2.10's defaults", FAR_AWAY, 1, 1, LUSTRE_2_10_DEFAULTS,
      .jobs = { { 1, 1, .phases = { { STREAM(WAY_READ, 1), .bytes = 40 * GIB } } } } },
    { "far-write", "a stream to 150 ms away, with Lustre 2.10's defaults", FAR_AWAY, 1, 1, LUSTRE_2_10_DEFAULTS,
      .jobs = { { 1, 1, .phases = { { STREAM(WAY_WRITE, 1), .bytes = 40 * GIB } } } } },
    { "small-rpcs", "a stream to disks, at a site that set 1 MiB RPCs", SINGLE_DISK, 2, 2, SMALL_RPC_DEFAULTS,
      .jobs = { { 1, 1, .phases = { { STREAM(WAY_WRITE, 1), .bytes = 48 * GIB } } } } },
    { "seeks", "16 nodes stream to a disk that seeks", SEEKING_DISK, 1, 1, USUAL_DEFAULTS,
      .jobs = { { 16, 1, .phases = { { STREAM(WAY_WRITE, 1), .bytes = GIB } } } } },
    { "clients-16", "16 nodes write a file for each rank", ARRAY(0), 1, 1, USUAL_DEFAULTS,
      .jobs = { { 16, 1, .phases = { { PER_RANK, .bytes = 3 * GIB } } } } },
    { "clients-256", "256 nodes write a file for each rank", ARRAY(0), 2, 1, USUAL_DEFAULTS,
      .jobs = { { 256, 1, .phases = { { PER_RANK, .bytes = 256 * MIB } } } } },
    { "clients-1024", "1,024 nodes write a file for each rank", ARRAY(0), 8, 1, USUAL_DEFAULTS,
      .jobs = { { 1024, 1, .phases = { { PER_RANK, .bytes = 192 * MIB } } } } },
    { "clocks-apart", "32 such nodes, whose clocks differ by up to a minute", ARRAY(0), 1, 1, USUAL_DEFAULTS,
      .jobs = { { 32, 1, .phases = { { PER_RANK, .bytes = 2 * GIB } } } }, .clock_error_seconds = 30 },
    { "half-tuned", "256 such nodes, of which half keep the default", ARRAY(0), 2, 1, USUAL_DEFAULTS,
      .jobs = { { 128, 1, .phases = { { PER_RANK, .bytes = 256 * MIB } } },
                { 128, 1, .phases = { { PER_RANK, .bytes = 256 * MIB } }, .untuned = true } } },
    { "half-tuned-16", "16 such nodes, of which half keep the default", ARRAY(0), 1, 1, USUAL_DEFAULTS,
      .jobs = { { 8, 1, .phases = { { PER_RANK, .bytes = 3 * GIB } } },
                { 8, 1, .phases = { { PER_RANK, .bytes = 3 * GIB } }, .untuned = true } } },
    { "canaries", "32 such nodes, of which 2 are tuned", ARRAY(0), 1, 1, USUAL_DEFAULTS,
      .jobs = { { 2, 1, .phases = { { PER_RANK, .bytes = GIB } } },
                { 30, 1, .phases = { { PER_RANK, .bytes = GIB } }, .untuned = true } } },
};
/* clang-format on */

const int scenario_count = WEIR_COUNT_OF(scenarios);
