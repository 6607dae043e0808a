#include "pool/sim/comparison.h"

#include "common/progress.h"

struct watch {
    struct weir_progress progress;
    double run_seconds;
    int64_t finished, runs;
};

static void show(void *context, double share)
{
    struct watch *watch = context;
    double done = (double)watch->finished + share;

    weir_progress_show(&watch->progress, (int64_t)(done * watch->run_seconds),
                       done / (double)watch->runs);
}

static struct entrant *find(const struct comparison *comparison, const char *name)
{
    WEIR_EACH (entrant, &comparison->entrants)
        if (strcmp(entrant->policy->name, name) == 0)
            return entrant;
    return NULL;
}

static int create_policy(const struct comparison *comparison, const char *name, struct policy **out,
                         struct weir_error *err)
{
    return policy_create(name,
                         &(struct policy_setup){ .seed = comparison->scenario.seed,
                                                 .model_folder = comparison->model_folder },
                         out, err);
}

int comparison_enter(struct comparison *comparison, const char *name, struct weir_error *err)
{
    struct policy *policy;
    int rc = create_policy(comparison, name, &policy, err);

    if (rc < 0)
        return rc;
    if (find(comparison, policy->name))
        policy_destroy(policy);
    else
        weir_push(&comparison->entrants)->policy = policy;
    return 0;
}

int comparison_run(struct comparison *c, struct weir_error *err)
{
    struct scenario *scenario = &c->scenario;
    struct entrant *entered = find(c, POLICY_ISOLATION);
    struct watch watch = { weir_progress_start("simulated seconds"),
                           (double)(scenario->warm_up_ns + scenario->duration_ns) / 1e9,
                           .runs = c->entrants.count + !entered };
    struct policy *isolation;
    int rc;

    if ((rc = scenario_complete(scenario, err)) < 0 ||
        (rc = create_policy(c, POLICY_ISOLATION, &isolation, err)) < 0)
        return rc;
    /* It lends nothing, so the targets that follow from this run would not have changed it. */
    if ((rc = scenario_run(scenario, isolation, show, &watch, &c->isolated, err)) == 0)
        scenario_set_targets(scenario, c->isolated);
    policy_destroy(isolation);
    WEIR_EACH (entrant, &c->entrants) {
        watch.finished += entrant != entered;
        if (entrant == entered)
            entrant->outcome = c->isolated;
        else if (rc == 0)
            rc = scenario_run(scenario, entrant->policy, show, &watch, &entrant->outcome, err);
    }
    weir_progress_end(&watch.progress);
    return rc;
}

void comparison_release(struct comparison *comparison)
{
    WEIR_EACH (entrant, &comparison->entrants) {
        policy_destroy(entrant->policy);
        if (entrant->outcome != comparison->isolated)
            free(entrant->outcome);
    }
    free(comparison->entrants.at);
    free(comparison->isolated);
}
