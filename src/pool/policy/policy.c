#include "pool/policy/policy.h"

#include <errno.h>
#include <strings.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"
#include "pool/policy/agents.h"
#include "pool/policy/baselines.h"
#include "pool/policy/rule.h"
#include "pool/policy/ssdkeeper.h"

/* Those with a model come last, in the order of enum model_kind. */
const char *const policy_names[] = { "hardware", "software", "adaptive",  "rule",
                                     "fleetio",  "weir",     "ssdkeeper", NULL };

static struct policy *(*const makers[])(const struct policy_setup *setup) = {
    hardware_create, software_create, adaptive_create, rule_create
};

static struct policy *create_learned(enum model_kind kind, const struct policy_setup *setup)
{
    struct weir_error err = { "no folder of models was given" };
    struct model *loaded = NULL;
    struct policy *policy;

    if (!setup->model &&
        (!setup->model_folder || model_load(setup->model_folder, kind, &loaded, &err) < 0)) {
        weir_warn("%s; rule takes the place of policy %s", err.text, model_names[kind]);
        return rule_create(setup);
    }

    const struct model *model = loaded ? loaded : setup->model;

    policy = kind == MODEL_SSDKEEPER ? ssdkeeper_create(setup, model)
                                     : agents_create(model_scheme(kind), setup, model);
    free(loaded);
    return policy;
}

int policy_find(const char *name, struct weir_error *err)
{
    for (int i = 0; policy_names[i]; i++) {
        if (strcasecmp(name, policy_names[i]) == 0)
            return i;
    }
    return weir_fail(err, -EINVAL, "there is no policy named '%s'; did you mean %s?", name,
                     weir_text_nearest(name, policy_names));
}

int policy_create(const char *name, const struct policy_setup *setup, struct policy **out,
                  struct weir_error *err)
{
    int index = policy_find(name, err);

    if (index < 0)
        return index;
    *out = index < WEIR_COUNT_OF(makers) ? makers[index](setup)
                                         : create_learned(index - WEIR_COUNT_OF(makers), setup);
    return 0;
}

void policy_destroy(struct policy *policy)
{
    if (policy && policy->destroy)
        policy->destroy(policy);
    free(policy);
}
