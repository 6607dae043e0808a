/* Policies: once in each window, an action for every volume. They never touch the engine, so they
 * can run on any thread, and none can get past admission or the SLO monitor. */
#ifndef WEIR_POOL_POLICY_H
#define WEIR_POOL_POLICY_H

#include <weir/error.h>

#include "pool/engine/steering.h"

#define PAPER_WINDOW_NS INT64_C(2000000000)

/* Zeros give each agent as it ships. The others are for experiments, and apply to training too. */
struct agent_options {
    bool frozen; /* no fine-tuning */
    /* Of `fleetio`: */
    bool fixed_alpha; /* for every volume with a target, in place of its cluster's */
    double alpha;
    double beta;          /* 0 for 0.6 */
    bool averaged_inputs; /* the neighbours' mean, in place of their sum */
    bool partners_only;   /* the shared reward leaves out those who neither lend nor borrow */
    bool central_critic;  /* in training, the critic also sees the neighbours' inputs */
    /* Of `weir`: */
    double
        wear_budget; /* guests' writes, as a share of the lender's guarantee; 0 for the default */
    bool no_credit;
};

struct model;

struct policy_setup {
    uint64_t seed;
    /* A policy that learns takes `model`, or else its file in `model_folder`. If that is missing
     * or damaged, or if learning diverges, it warns and acts as `rule`, whose name it then takes.
     */
    const char *model_folder;
    const struct model *model;
    struct agent_options options;
};

struct policy {
    const char *_Atomic name; /* `decide` may change this and the window */
    int64_t window_ns;
    bool published_unguarded; /* a baseline, which a simulation runs without the SLO monitor */
    /* `actions` come zeroed. Volumes may come and go between calls; their ids tell. */
    void (*decide)(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions);
    /* Optional: frees what the policy holds, but not the policy. */
    void (*destroy)(struct policy *policy);
};

/* NULL-terminated. */
extern const char *const policy_names[];

#define POLICY_DEFAULT "rule"
#define POLICY_ISOLATION "hardware" /* against which the others are measured */

/* Its index among the names. Ignores letter case. For an unknown name the error gives the nearest.
 */
int policy_find(const char *name, struct weir_error *err);

int policy_create(const char *name, const struct policy_setup *setup, struct policy **out,
                  struct weir_error *err);
void policy_destroy(struct policy *policy);

#endif
