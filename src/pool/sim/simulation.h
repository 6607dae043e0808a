/* The pool's own engine in virtual time, on emulated NAND, under simulated tenants.
 *
 * A simulation repeats exactly from its seed, and shares nothing with others but the traces, which
 * it only reads. Use each on one thread. */
#ifndef WEIR_POOL_SIMULATION_H
#define WEIR_POOL_SIMULATION_H

#include "pool/engine/histogram.h"
#include "pool/policy/policy.h"
#include "pool/sim/source.h"

enum {
    SCENARIO_TENANTS = 64,
    SCENARIO_SEGMENT_BLOCKS = 1024
};

enum scenario_guard {
    SCENARIO_GUARD_AUTO, /* as the policy was published */
    SCENARIO_GUARD_ON,
    SCENARIO_GUARD_OFF,
};

/* Plain data. Start from scenario_default, and add tenants. */
struct scenario {
    int channels;
    int segments; /* in a channel; 0 for 128, or more where guarantees are small */
    double fill;  /* the share of each volume that holds data, to which its tenant keeps */
    int64_t warm_up_ns, duration_ns;
    uint64_t seed;
    enum scenario_guard guard;
    int64_t reclaim_ns; /* 0 for the engine's default */
    double slack;       /* see scenario_set_targets */
    int tenant_count;
    struct tenant tenants[SCENARIO_TENANTS];
};

struct tenant_outcome {
    struct tenant tenant;     /* as it last ran, with the defaults filled in */
    struct tally tally;       /* the engine's counts, whose latencies leave out any backlog */
    struct histogram latency; /* from arrival */
    double bandwidth;         /* bytes a second */
    double write_amplification;
    int64_t p99_ns, p999_ns;
    int64_t p999_collecting_ns, p999_calm_ns; /* inside collection and outside; 0 for no request */
    int64_t violations;                       /* of `tenant.target_ns`, known to within 1% */
    int64_t backlog_ns;                       /* how far an open loop is behind at the end */
};

/* Over the measured time. A write amplification is NaN if tenants wrote nothing. */
struct outcome {
    bool guarded;
    double seconds, cpu_seconds;
    int64_t requests;
    int64_t channel_bytes_per_s;
    double utilization; /* tenants' bytes / (channels x channel_bytes_per_s x seconds) */
    double write_amplification;
    int64_t erases[POOL_CHANNELS];
    int tenant_count;
    struct tenant_outcome tenants[];
};

struct scenario scenario_default(void);

/* Gives tenants without a guarantee equal shares of what is left, and chooses `segments`.
 * simulation_create does this to its own copy. */
int scenario_complete(struct scenario *scenario, struct weir_error *err);

/* Gives each latency tenant without a target its P99 in `isolated`, the scenario's outcome under
 * `hardware`, times the slack. Counts the violations in `isolated` anew. */
void scenario_set_targets(struct scenario *scenario, struct outcome *isolated);

/* --- A whole run --- */

/* `share` of the run is done, from 0 to 1. */
typedef void simulation_watcher(void *context, double share);

/* Warm-up and duration under a policy. `watcher` is optional. The caller frees the outcome. */
int scenario_run(const struct scenario *scenario, struct policy *policy,
                 simulation_watcher *watcher, void *context, struct outcome **out,
                 struct weir_error *err);

/* --- Window by window; rows and actions are in the order of the scenario's tenants --- */

struct simulation;

/* Fills and ages the volumes, and starts the tenants. `policy` only settles SCENARIO_GUARD_AUTO,
 * and NULL leaves the guard on. */
int simulation_create(const struct scenario *scenario, const struct policy *policy,
                      struct simulation **out, struct weir_error *err);
void simulation_destroy(struct simulation *simulation);

/* May go on past the scenario's duration. Fails if a request did. */
int simulation_window(struct simulation *simulation, int64_t window_ns, struct observation *rows,
                      struct weir_error *err);
void simulation_act(struct simulation *simulation, const struct action *actions);

/* Both, with the policy's decision between them. */
int simulation_steer(struct simulation *simulation, struct policy *policy, int64_t window_ns,
                     struct weir_error *err);

/* The tenant at `index` takes over another's work and target, and keeps its volume and guarantee.
 * A new target takes a few milliseconds of the clock to store. */
int simulation_swap(struct simulation *simulation, int index, const struct tenant *tenant,
                    struct weir_error *err);

/* Measures from now on. The end of the warm-up does this by itself. */
void simulation_measure(struct simulation *simulation);

/* The caller frees it. */
struct outcome *simulation_outcome(const struct simulation *simulation);

/* For its status and its audit. */
struct engine *simulation_engine(const struct simulation *simulation);

/* --- Reading outcomes --- */

/* NaN if `whole` is 0. */
double outcome_ratio(int64_t part, int64_t whole);

/* Blocks written for any cause, over those that the tenant wrote. */
double outcome_amplification(const struct tally *tally);

/* Requests that took longer than `target_ns`; none if that is 0. */
int64_t outcome_violations(const struct histogram *latency, int64_t target_ns);

/* The highest ratio of a latency tenant's P99 to its own in `isolated`; NaN if there is none. */
double outcome_worst_p99_ratio(const struct outcome *outcome, const struct outcome *isolated);

#endif
